//! Turning the URL that a user typed into the value of a `Location` header.
//!
//! The typed text is kept wherever possible. It is changed only where a header cannot carry it, or
//! where clients would disagree about its meaning.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};
use url::{Host, ParseError, Position, Url};

use crate::i18n::Message;
use crate::message;

const MAX_KIBIBYTES: usize = 32;
const MAX_BYTES: usize = MAX_KIBIBYTES * 1024;
/// These schemes run code or read data on the visitor's device, so no policy can allow them.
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
/// The ASCII characters that are percent-encoded. All bytes outside ASCII are always encoded.
const ESCAPED_IN_HEADER: &AsciiSet = &CONTROLS.add(b' ');
/// The characters that end a URL's authority: its credentials, host and port.
const AUTHORITY_TERMINATORS: [char; 4] = ['/', '\\', '?', '#'];

/// Whether a URL may contain a user name or a password.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Credentials {
    Allow,
    Refuse,
}

/// Validates a typed URL, and returns it as printable ASCII or gives the reason for refusing it.
pub(super) fn normalize(typed: &str, credentials: Credentials) -> Result<String, Message> {
    let trimmed = typed.trim_matches(is_padding);
    if trimmed.is_empty() {
        return Err(message!("url-empty"));
    }
    check_length(trimmed)?;
    // Browsers skip tabs and line breaks anywhere in a URL, which mends one that a mail wrapped.
    let single_line = trimmed.replace(['\t', '\n', '\r'], "");
    if is_pasted_twice(trimmed) || is_pasted_twice(&single_line) {
        return Err(message!("url-pasted-twice"));
    }
    if has_sentence_beside(trimmed) {
        return Err(message!("url-with-text"));
    }
    let text = add_missing_scheme(single_line)?;
    let url = parse_and_check(&text, credentials)?;

    // The spelling closest to the typed one is used only if it means exactly the same URL.
    let location = match closest_to_typed(&text, &url) {
        Some(spelling) if Url::parse(&spelling).as_ref() == Ok(&url) => spelling,
        _ => String::from(url),
    };
    // Escaping may have made the URL longer.
    check_length(&location)?;
    Ok(location)
}

/// Refuses a scheme, given in lower case, that is never safe to redirect to.
pub(super) fn check_scheme(scheme: &str) -> Result<(), Message> {
    if DANGEROUS_SCHEMES.contains(&scheme) {
        return Err(message!("url-scheme-dangerous", scheme = scheme));
    }
    Ok(())
}

/// Whether `character` is a space or is invisible, as is often copied along with a URL.
fn is_padding(character: char) -> bool {
    character <= ' '
        || character.is_whitespace()
        || character.general_category() == GeneralCategory::Format
}

fn check_length(text: &str) -> Result<(), Message> {
    if text.len() > MAX_BYTES {
        return Err(message!("url-too-long", limit = MAX_KIBIBYTES));
    }
    Ok(())
}

/// Whether `text` is two URLs, which the URL standard would silently join into one.
///
/// The second may run into the host of the first, as in `https://https://…`, or follow white space.
fn is_pasted_twice(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let after_scheme = text.split_once("://").map_or("", |(_, rest)| rest);
    let host_end = after_scheme.find(['/', '?', '#']).unwrap_or(0);
    let (host, after_host) = after_scheme.split_at(host_end);

    let host_ends_in_scheme = host.ends_with("http:") || host.ends_with("https:");
    if host_ends_in_scheme && after_host.starts_with("//") {
        return true;
    }
    // The text of a message, as in `sms:…?body=see https://…`, may well mention a URL.
    let is_message = !text.starts_with("http") && text.contains("body=") && !text.contains('\n');
    let is_separator = |character: char| character.is_whitespace() || "，、；".contains(character);
    let mut words = text.split(is_separator);
    let first_word = words.next().unwrap_or_default();
    let starts_with_url = first_word.trim_end_matches(':').contains(['.', ':']);
    starts_with_url && !is_message && words.any(starts_url)
}

/// Whether `text` is a URL with a Chinese sentence before or after it, as apps copy for sharing.
///
/// A path may hold a space too, so only the punctuation of a sentence tells the two apart.
fn has_sentence_beside(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let (urls, others): (Vec<&str>, Vec<&str>) =
        text.split_whitespace().partition(|word| starts_url(word));
    let is_message = text.contains("body=") || text.contains("text=");
    let is_sentence = |word: &&str| word.contains(['，', '。', '！', '？']);
    !urls.is_empty() && !is_message && others.iter().any(is_sentence)
}

/// Whether a word after white space is a URL of its own, and not the rest of a path with a space.
fn starts_url(word: &str) -> bool {
    let word = word.trim_start_matches(['(', '<', '"', ',', ';', '|']);
    let host = word.split_once('/').map_or("", |(host, _)| host);
    let has_top_level_domain = host.rsplit_once('.').is_some_and(|(name, last)| {
        !name.is_empty() && last.len() > 1 && last.bytes().all(|byte| byte.is_ascii_alphabetic())
    });
    let is_host = has_top_level_domain && !host.contains(['?', '=', '&', '#', '%', '_']);
    is_host
        || ["http://", "https://", "www.", "mailto:"]
            .iter()
            .any(|start| word.starts_with(start))
}

/// Puts `https://` before a URL that starts with its host, as a browser's address bar does.
///
/// Fails if the text starts with neither a host nor a scheme.
fn add_missing_scheme(text: String) -> Result<String, Message> {
    let without_slashes = text.strip_prefix("//").unwrap_or(&text);
    let authority = without_slashes
        .split(AUTHORITY_TERMINATORS)
        .next()
        .unwrap_or_default();
    if looks_like_host(without_port(authority)) {
        return Ok(format!("https://{without_slashes}"));
    }
    let has_scheme = Url::parse(&text) != Err(ParseError::RelativeUrlWithoutBase);
    if has_scheme {
        Ok(text)
    } else if authority.contains('@') {
        Err(message!("url-mail-address"))
    } else {
        Err(message!("url-not-an-address"))
    }
}

/// Removes a final colon and number, such as the `:8080` of `example.com:8080`.
fn without_port(authority: &str) -> &str {
    let Some((host, port)) = authority.rsplit_once(':') else {
        return authority;
    };
    let is_number = !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    if is_number { host } else { authority }
}

/// Whether `text` is `localhost`, a name with a dot inside it, or an IP address.
fn looks_like_host(text: &str) -> bool {
    match Host::parse(text) {
        Ok(Host::Domain(name)) => {
            let has_inner_dot = name.trim_end_matches('.').contains('.') && !name.starts_with('.');
            name == "localhost" || has_inner_dot
        }
        // Only the usual notation counts, because `3.14` would parse as 3.0.0.14.
        Ok(Host::Ipv4(ipv4)) => ipv4.to_string() == text,
        Ok(Host::Ipv6(_)) => true,
        Err(_) => false,
    }
}

/// Parses an absolute URL, and refuses a dangerous scheme, unwanted credentials or a bare scheme.
fn parse_and_check(text: &str, credentials: Credentials) -> Result<Url, Message> {
    let url = Url::parse(text).map_err(|error| match error {
        ParseError::InvalidPort => message!("url-bad-port"),
        _ => message!("url-bad-host"),
    })?;
    check_scheme(url.scheme())?;
    let has_credentials = !url.username().is_empty() || url.password().is_some();
    if has_credentials && credentials == Credentials::Refuse {
        return Err(message!("url-credentials"));
    }
    if url[Position::BeforeHost..].is_empty() {
        return Err(message!("url-not-an-address"));
    }
    Ok(url)
}

/// Returns `text`, which parses as `url`, with as few changes as will make it safe to send.
///
/// Characters that a header cannot carry are escaped. What clients read differently is rewritten:
/// hosts in other scripts or number forms, backslashes, and too few or too many slashes after the
/// scheme.
fn closest_to_typed(text: &str, url: &Url) -> Option<String> {
    // Browsers apply such repairs only to the "special" schemes, such as http, https and ftp.
    if !url.is_special() {
        return Some(escape_for_header(text));
    }
    let (scheme, rest) = text.split_once(':')?;
    let rest = rest.trim_start_matches(['/', '\\']);
    let authority_end = rest.find(AUTHORITY_TERMINATORS).unwrap_or(rest.len());
    let (typed_authority, rest) = rest.split_at(authority_end);
    let path_end = rest.find(['?', '#']).unwrap_or(rest.len());
    let (path, query_and_fragment) = rest.split_at(path_end);

    // The typed authority stays if it differs only in letter case or by naming the default port.
    let host_and_port = format!("{}:{}", url.host_str()?, url.port_or_known_default()?);
    let is_unambiguous = typed_authority.eq_ignore_ascii_case(url.authority())
        || typed_authority.eq_ignore_ascii_case(&host_and_port);
    let authority = if is_unambiguous {
        typed_authority
    } else {
        url.authority()
    };
    let path = escape_for_header(&path.replace('\\', "/"));
    let query_and_fragment = escape_for_header(query_and_fragment);
    Some(format!("{scheme}://{authority}{path}{query_and_fragment}"))
}

fn escape_for_header(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED_IN_HEADER).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_space_alone_does_not_make_two_urls() {
        for typed in [
            "https://example.com/our menu.pdf",
            "https://example.com/version 1.2/notes",
            "sms:+15555550100?body=see https://example.com/",
        ] {
            let escaped = typed.replace(' ', "%20");
            assert_eq!(normalize(typed, Credentials::Refuse), Ok(escaped));
        }
    }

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
            assert_eq!(normalize(typed, Credentials::Refuse).as_deref(), Ok(typed));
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
            assert_eq!(
                normalize(typed, Credentials::Refuse).as_deref(),
                Ok(location),
                "{typed}"
            );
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
            ("https://htt\nps://example.com", "url-pasted-twice"),
            ("https://example.comhttp://example.com", "url-pasted-twice"),
            (
                "https://example.com/1\r\nhttps://example.com/2",
                "url-pasted-twice",
            ),
            (
                "https://example.com/1 https://example.com/2",
                "url-pasted-twice",
            ),
            (
                "https://example.com/?a=1\thttp://example.org",
                "url-pasted-twice",
            ),
            (
                "https://example.com/1，https://example.com/2",
                "url-pasted-twice",
            ),
            ("example.com/1, example.org/2", "url-pasted-twice"),
            (
                "https://example.com/1\u{3000}www.example.org",
                "url-pasted-twice",
            ),
            (
                "mailto:team@example.com https://example.com/",
                "url-pasted-twice",
            ),
            (
                "https://example.com/a 复制此链接，打开应用",
                "url-with-text",
            ),
            ("example.com/a 快来看？", "url-with-text"),
            ("好物推荐，快来看 https://example.com/a", "url-with-text"),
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
                normalize(typed, Credentials::Refuse).map_err(|message| message.id),
                Err(reason),
                "{typed}"
            );
        }
    }
}
