//! Normalizing and showing host names, and matching them against lists that cover subdomains.

use std::collections::BTreeSet;

use unicode_security::{RestrictionLevel, RestrictionLevelDetection};
use url::{Host, Url};

use crate::model::text::line;
use crate::{Error, Result, message};

/// The longest name that DNS allows.
const MAX_HOST_BYTES: usize = 253;

/// Parses a host that a user typed into the input `field`, and returns it in lower-case ASCII.
///
/// The input may be a name, `*.name`, `@name`, an IP address or a site's URL. A URL with a path or
/// a user name is refused, because its host alone would cover much more than the user meant.
pub fn parse(field: &str, typed: &str) -> Result<String> {
    let typed = typed.trim();
    let without_scheme = typed.split_once("://").map_or(typed, |(_, rest)| rest);
    let bare = without_scheme.trim_start_matches(['*', '.', '@']);
    let is_only_a_host = !bare.trim_end_matches('/').contains(['/', '@', '?']);

    // The second attempt is for an IPv6 address that was typed without its brackets.
    let host =
        host_of_url(&format!("http://{bare}")).or_else(|| host_of_url(&format!("http://[{bare}]")));
    match host {
        Some(host) if is_only_a_host && is_well_formed(&host) => Ok(host),
        _ => Err(Error::invalid(
            field,
            message!("host-invalid", host = line::excerpt(typed)),
        )),
    }
}

/// Returns the host of `url` as a browser would understand it, whatever the scheme.
///
/// Returns `None` for a URL without a host, such as `tel:112`.
pub fn host_of_url(url: &str) -> Option<String> {
    let url = Url::parse(url).ok()?;
    // `Url` normalizes the host only for schemes that it knows, so the host is parsed again.
    let mut host = Host::parse(url.host_str()?).ok()?;
    if let Host::Ipv6(ipv6) = host
        && let Some(ipv4) = ipv6.to_ipv4_mapped()
    {
        host = Host::Ipv4(ipv4);
    }
    Some(host.to_string().trim_end_matches('.').to_owned())
}

/// Decodes a Punycode host, unless a label mixes scripts, like `pаypal` with a Cyrillic `а`.
pub fn readable(host: &str) -> String {
    let (unicode_host, validity) = idna::domain_to_unicode(host);
    let has_no_mixed_scripts = unicode_host
        .split('.')
        .filter(|label| !label.is_ascii())
        .all(|label| label.check_restriction_level(RestrictionLevel::HighlyRestrictive));
    if validity.is_ok() && !unicode_host.is_ascii() && has_no_mixed_scripts {
        unicode_host
    } else {
        host.to_owned()
    }
}

/// Whether a normalized host is a name, and not an IP address.
pub fn is_name(host: &str) -> bool {
    matches!(Host::parse(host), Ok(Host::Domain(_)))
}

/// Whether `list` contains `host` or one of its parent domains.
pub fn covers(list: &BTreeSet<String>, host: &str) -> bool {
    let mut parent_domains = host.match_indices('.').map(|(dot, _)| &host[dot + 1..]);
    list.contains(host) || parent_domains.any(|parent| list.contains(parent))
}

/// Whether a normalized host is an IPv6 address, or consists of valid labels between dots.
fn is_well_formed(host: &str) -> bool {
    let is_ipv6 = host.starts_with('[');
    host.len() <= MAX_HOST_BYTES && (is_ipv6 || host.split('.').all(is_valid_label))
}

fn is_valid_label(label: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    !label.is_empty() && label.bytes().all(is_allowed)
}

/// Returns `host` with `www.` removed, or added if it has none.
pub(crate) fn www_variant(host: &str) -> String {
    host.strip_prefix("www.")
        .map_or_else(|| format!("www.{host}"), str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_read_as_people_type_it() {
        for (typed, host) in [
            (" Example.COM. ", Some("example.com")),
            ("*.example.com", Some("example.com")),
            ("https://example.com:8443/", Some("example.com")),
            ("example.com/bad/path", None),
            ("name@example.com", None),
            ("10.0.0.0/8", None),
            ("bücher.example", Some("xn--bcher-kva.example")),
            ("2001:db8::1", Some("[2001:db8::1]")),
            ("", None),
            ("a b", None),
            ("a..b", None),
            ("ex*ample.com", None),
        ] {
            assert_eq!(parse("host", typed).ok().as_deref(), host, "{typed}");
        }
    }

    #[test]
    fn a_list_covers_subdomains_and_other_spellings_but_no_lookalike() {
        let list = BTreeSet::from(["bad.example", "192.0.2.1"].map(str::to_owned));
        for (url, is_covered) in [
            ("https://a.b.BAD.example./", true),
            ("app://B%41D.example/x", true),
            ("http://3221225985/", true),
            ("http://[::ffff:192.0.2.1]/", true),
            ("https://notbad.example/", false),
            ("https://bad.example.org/bad.example", false),
        ] {
            let host = host_of_url(url).unwrap();
            assert_eq!(covers(&list, &host), is_covered, "{url}");
        }
    }
}
