//! Where a link leads: the text that was typed, changed only where it has to be.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};
use url::{Host, ParseError, Position, Url};

use crate::i18n::Message;
use crate::model::text::line;
use crate::{Error, Result, message};

const MAX_BYTES: usize = 32 * 1024;
/// These run or read something on the visitor's side, so no policy can allow them.
const DANGEROUS_SCHEMES: [&str; 8] = [
    "javascript",
    "vbscript",
    "data",
    "file",
    "blob",
    "filesystem",
    "about",
    "view-source",
];
/// With these, all bytes outside ASCII are escaped too.
const UNFIT_FOR_A_HEADER: &AsciiSet = &CONTROLS.add(b' ');

/// Printable ASCII, sent as the `Location` header byte for byte.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Destination(String);

impl Destination {
    pub fn parse(typed: &str) -> Result<Self> {
        Self::parse_at("url", typed).map(Self)
    }

    /// The same checks and conversions, for a destination in another input.
    pub(crate) fn parse_at(field: &str, typed: &str) -> Result<String> {
        convert(typed).map_err(|reason| Error::invalid(field, reason))
    }

    /// For an address that another shortener has served, which may hold a user name and password.
    pub(crate) fn parse_with_credentials(typed: &str) -> Result<Self> {
        convert_allowing(typed, true)
            .map(Self)
            .map_err(|reason| Error::invalid("url", reason))
    }

    /// For an input that only http and https suit.
    pub(crate) fn parse_web(field: &str, typed: &str) -> Result<String> {
        let address = Self::parse_at(field, typed)?;
        let is_web = address.split(':').next().is_some_and(|scheme| {
            ["http", "https"]
                .iter()
                .any(|web| scheme.eq_ignore_ascii_case(web))
        });
        if is_web {
            Ok(address)
        } else {
            Err(Error::invalid(field, message!("url-not-web")))
        }
    }

    /// A scheme that an admin allows, perhaps typed with its colon.
    pub(crate) fn parse_scheme(field: &str, typed: &str) -> Result<String> {
        let scheme = typed
            .trim()
            .trim_end_matches([':', '/'])
            .to_ascii_lowercase();
        if !Url::parse(&format!("{scheme}://host")).is_ok_and(|url| url.scheme() == scheme) {
            return Err(Error::invalid(
                field,
                message!("scheme-invalid", scheme = line::excerpt(typed)),
            ));
        }
        check_scheme(&scheme)
            .map_err(|reason| Error::invalid(field, reason))
            .map(|()| scheme)
    }

    /// Trusts text that [`Destination::parse`] produced earlier.
    pub fn from_stored(location: String) -> Self {
        Self(location)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// For people to read, not to follow: with its own script in place of escapes.
    pub fn readable(&self) -> String {
        super::readable_url::readable(&self.0)
    }
}

fn convert(typed: &str) -> Result<String, Message> {
    convert_allowing(typed, false)
}

fn convert_allowing(typed: &str, credentials: bool) -> Result<String, Message> {
    let is_padding =
        |c: char| c <= ' ' || c.is_whitespace() || c.general_category() == GeneralCategory::Format;
    let trimmed = typed.trim_matches(is_padding);
    if trimmed.is_empty() {
        return Err(message!("url-empty"));
    }
    check_length(trimmed)?;
    if is_pasted_twice(trimmed) {
        return Err(message!("url-pasted-twice"));
    }
    // Browsers skip these wherever they stand, which mends an address that a mail has wrapped.
    let text = with_scheme(trimmed.replace(['\t', '\n', '\r'], ""))?;

    let url = Url::parse(&text).map_err(|error| match error {
        ParseError::InvalidPort => message!("url-bad-port"),
        _ => message!("url-bad-host"),
    })?;
    check_scheme(url.scheme())?;
    if !credentials && (!url.username().is_empty() || url.password().is_some()) {
        return Err(message!("url-credentials"));
    }
    if url[Position::BeforeHost..].is_empty() {
        return Err(message!("url-not-an-address"));
    }

    let location = (closest_to_typed(&text, &url))
        .filter(|location| Url::parse(location).is_ok_and(|resolved| resolved == url))
        .unwrap_or_else(|| url.into());
    check_length(&location)?;
    Ok(location)
}

/// `https://https://…`, or an address on each of two lines. The standard would join them into one.
fn is_pasted_twice(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let after_scheme = text.split_once("://").map_or("", |(_, rest)| rest);
    let host_end = after_scheme.find(['/', '?', '#']).unwrap_or(0);
    ["http", "https"].into_iter().any(|scheme| {
        let runs_into_scheme = after_scheme[..host_end].ends_with(&format!("{scheme}:"))
            && after_scheme[host_end..].starts_with("//");
        runs_into_scheme
            || text
                .lines()
                .skip(1)
                .any(|line| line.trim_start().starts_with(&format!("{scheme}://")))
    })
}

fn check_scheme(scheme: &str) -> Result<(), Message> {
    if DANGEROUS_SCHEMES.contains(&scheme) {
        Err(message!("url-scheme-dangerous", scheme = scheme))
    } else {
        Ok(())
    }
}

fn check_length(text: &str) -> Result<(), Message> {
    if text.len() > MAX_BYTES {
        Err(message!("url-too-long", limit = MAX_BYTES / 1024))
    } else {
        Ok(())
    }
}

/// Puts `https://` before an address that starts with its host, as a browser's address bar does.
fn with_scheme(text: String) -> Result<String, Message> {
    let rest = text.strip_prefix("//").unwrap_or(&text);
    let authority = rest.split(['/', '\\', '?', '#']).next().unwrap_or_default();
    let host = match authority.rsplit_once(':') {
        Some((host, port))
            if !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit()) =>
        {
            host
        }
        _ => authority,
    };
    let starts_with_host = match Host::parse(host) {
        Ok(Host::Domain(name)) => {
            name == "localhost"
                || (name.trim_end_matches('.').contains('.') && !name.starts_with('.'))
        }
        // `3.14` would parse as 3.0.0.14.
        Ok(Host::Ipv4(address)) => address.to_string() == host,
        Ok(Host::Ipv6(_)) => true,
        Err(_) => false,
    };
    if starts_with_host {
        Ok(format!("https://{rest}"))
    } else if Url::parse(&text) != Err(ParseError::RelativeUrlWithoutBase) {
        Ok(text)
    } else if authority.contains('@') {
        Err(message!("url-mail-address"))
    } else {
        Err(message!("url-not-an-address"))
    }
}

/// The typed text, less what a header cannot carry and what clients read differently: hosts in
/// other scripts or number forms, backslashes, and missing or extra slashes after the scheme.
fn closest_to_typed(text: &str, url: &Url) -> Option<String> {
    let escaped = |part: &str| utf8_percent_encode(part, UNFIT_FOR_A_HEADER).to_string();
    if !url.is_special() {
        return Some(escaped(text));
    }
    let (scheme, rest) = text.split_once(':')?;
    let rest = rest.trim_start_matches(['/', '\\']);
    let (typed_authority, rest) =
        rest.split_at(rest.find(['/', '\\', '?', '#']).unwrap_or(rest.len()));
    let (path, tail) = rest.split_at(rest.find(['?', '#']).unwrap_or(rest.len()));

    let with_port = format!("{}:{}", url.host_str()?, url.port_or_known_default()?);
    let is_canonical = [url.authority(), &with_port]
        .iter()
        .any(|form| form.eq_ignore_ascii_case(typed_authority));
    let authority = if is_canonical {
        typed_authority
    } else {
        url.authority()
    };
    Some(format!(
        "{scheme}://{authority}{}{}",
        escaped(&path.replace('\\', "/")),
        escaped(tail)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_a_header_can_carry_is_kept() {
        for typed in [
            "https://example.com",
            "HTTP://Example.COM:80/a/../b?",
            "https://example.com/{id}|x?q='a'&r=\"b\"#",
            "https://example.com/100%?a=%zz",
            "https://[2001:db8::1]:8443/",
            "https://example.com/web/2020/https://example.org/",
            "ftp://example.com/file.txt",
            "sms:+15555550100?body=hi",
            "tel:112",
            "tel:+1 555 555 0100",
        ] {
            assert_eq!(convert(typed).as_deref(), Ok(typed));
        }
    }

    #[test]
    fn only_what_clients_would_read_differently_is_converted() {
        for (typed, location) in [
            ("https:example.com\\a?b\\c", "https://example.com/a?b\\c"),
            ("http://0x7f.1/", "http://127.0.0.1/"),
            (
                "https://example.com/a\r\nb?é",
                "https://example.com/ab?%C3%A9",
            ),
            (
                "\u{FEFF}example.com:8443/a\u{3000}",
                "https://example.com:8443/a",
            ),
            (
                "\u{202A}https://example.com/a\u{200E}\u{2060}",
                "https://example.com/a",
            ),
            ("//example.com", "https://example.com"),
            ("localhost:3000", "https://localhost:3000"),
            ("例子。测试/a", "https://xn--fsqu00a.xn--0zwm56d/a"),
            (
                "example.com/?next=https://example.org",
                "https://example.com/?next=https://example.org",
            ),
            (
                "mailto:a@example.com?subject=Hi there",
                "mailto:a@example.com?subject=Hi%20there",
            ),
        ] {
            assert_eq!(convert(typed).as_deref(), Ok(location), "{typed}");
        }
    }

    #[test]
    fn a_refusal_gives_its_reason() {
        let too_long_once_escaped = format!("https://example.com/{}", "春".repeat(4000));
        for (typed, reason) in [
            (" ", "url-empty"),
            ("hello", "url-not-an-address"),
            ("two words.com", "url-not-an-address"),
            ("3.14", "url-not-an-address"),
            ("/relative/path", "url-not-an-address"),
            ("mailto:", "url-not-an-address"),
            ("team@example.com", "url-mail-address"),
            ("https://https://example.com", "url-pasted-twice"),
            ("https://example.comhttp://example.com", "url-pasted-twice"),
            (
                "https://example.com/1\r\nhttps://example.com/2",
                "url-pasted-twice",
            ),
            ("https://", "url-bad-host"),
            ("https://exa mple.com", "url-bad-host"),
            ("https://example.com:99999", "url-bad-port"),
            ("javascript:1", "url-scheme-dangerous"),
            (" JaVa\tScRiPt:alert(1)", "url-scheme-dangerous"),
            ("data:text/html,hi", "url-scheme-dangerous"),
            ("file:///etc/hosts", "url-scheme-dangerous"),
            ("https://example.com@example.org/", "url-credentials"),
            (&too_long_once_escaped, "url-too-long"),
        ] {
            assert_eq!(
                convert(typed).map_err(|message| message.id),
                Err(reason),
                "{typed}"
            );
        }
    }
}
