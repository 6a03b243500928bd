//! Host names: as people type them, and as lists that cover their subdomains.

use std::collections::BTreeSet;

use url::{Host, Url};

use crate::model::text::line;
use crate::{Error, Result, message};

const MAX_BYTES: usize = 253;

/// In lower-case ASCII, from a name, `*.name`, `@name`, an IP address or a site's address.
/// One with a path or a user is refused: it would stand for much more than was meant.
pub fn parse(field: &str, typed: &str) -> Result<String> {
    let typed = typed.trim();
    let bare = typed
        .split_once("://")
        .map_or(typed, |(_, rest)| rest)
        .trim_start_matches(['*', '.', '@']);
    let is_name = |host: &String| {
        let is_label = |label: &str| {
            !label.is_empty()
                && label
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        host.len() <= MAX_BYTES && (host.starts_with('[') || host.split('.').all(is_label))
    };
    (of_address(&format!("http://{bare}")).or_else(|| of_address(&format!("http://[{bare}]"))))
        .filter(|host| is_name(host) && !bare.trim_end_matches('/').contains(['/', '@', '?']))
        .ok_or_else(|| Error::invalid(field, message!("host-invalid", host = line::excerpt(typed))))
}

/// As a browser would understand it, whatever the scheme. `None` for an address such as `tel:…`.
pub fn of_address(address: &str) -> Option<String> {
    let host = match Host::parse(Url::parse(address).ok()?.host_str()?).ok()? {
        Host::Ipv6(address) => address
            .to_ipv4_mapped()
            .map_or(Host::Ipv6(address), Host::Ipv4),
        other => other,
    };
    Some(host.to_string().trim_end_matches('.').to_owned())
}

pub fn covers(list: &BTreeSet<String>, host: &str) -> bool {
    list.contains(host)
        || host
            .match_indices('.')
            .any(|(dot, _)| list.contains(&host[dot + 1..]))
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
        for (address, is_covered) in [
            ("https://a.b.BAD.example./", true),
            ("app://B%41D.example/x", true),
            ("http://3221225985/", true),
            ("http://[::ffff:192.0.2.1]/", true),
            ("https://notbad.example/", false),
            ("https://bad.example.org/bad.example", false),
        ] {
            assert_eq!(
                covers(&list, &of_address(address).unwrap()),
                is_covered,
                "{address}"
            );
        }
    }
}
