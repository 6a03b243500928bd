//! Passing a visit's query, and the rest of its path, on to the destination.

use std::borrow::Cow;
use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use url::form_urlencoded;

use crate::model::qr_style::SCAN_MARK;

/// The most segments that the slug of a link which forwards its path may have.
pub const MAX_SEGMENTS: usize = 4;

/// An address in its three parts, each but the first with its leading `?` or `#`, or empty.
pub(crate) fn parts(address: &str) -> (&str, &str, &str) {
    let (rest, fragment) = address.split_at(address.find('#').unwrap_or(address.len()));
    let (base, query) = rest.split_at(rest.find('?').unwrap_or(rest.len()));
    (base, query, fragment)
}

pub(crate) fn name_of(pair: &str) -> Cow<'_, str> {
    form_urlencoded::parse(pair.as_bytes())
        .next()
        .unwrap_or_default()
        .0
}

/// Adds the pairs byte for byte, except those that the destination has a value for.
pub fn with_query(destination: &str, incoming: &str) -> String {
    let (base, stored, fragment) = parts(destination);
    let taken: HashSet<Cow<str>> = stored
        .get(1..)
        .unwrap_or_default()
        .split('&')
        .map(name_of)
        .collect();
    let mut address = format!("{base}{stored}");
    for pair in incoming.split('&').filter(|pair| {
        !pair.is_empty() && name_of(pair) != SCAN_MARK && !taken.contains(&name_of(pair))
    }) {
        if address.len() == base.len() {
            address.push('?');
        } else if address.len() > base.len() + 1 && !address.ends_with('&') {
            address.push('&');
        }
        address.push_str(pair);
    }
    address + fragment
}

/// Adds `rest` beneath the destination's path. A destination without a host is left alone.
pub fn with_path(destination: &str, rest: &str) -> String {
    let ((base, query, fragment), rest) = (parts(destination), rest.trim_start_matches('/'));
    // Directly after the two slashes, the rest would be read as the host.
    let from_host = base
        .split_once(':')
        .and_then(|(_, rest)| rest.strip_prefix("//"));
    if rest.is_empty() || from_host.is_none_or(str::is_empty) {
        return destination.to_owned();
    }
    // Browsers read a backslash as a slash.
    format!(
        "{}/{}{query}{fragment}",
        base.strip_suffix('/').unwrap_or(base),
        rest.replace('\\', "%5C")
    )
}

/// The ways to read a path as a slug and a rest, shortest slug first. There are none if it could
/// climb out of the destination's folder.
pub fn splits(path: &str) -> impl Iterator<Item = (&str, &str)> {
    let climbs = {
        percent_decode_str(path)
            .decode_utf8_lossy()
            .split(['/', '\\', ';'])
            .any(|segment| segment == "..")
    };
    let slashes = path
        .match_indices('/')
        .filter(|(at, _)| *at > 0)
        .take(if climbs { 0 } else { MAX_SEGMENTS });
    slashes.map(|(at, _)| (&path[..at], &path[at + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_are_added_byte_for_byte_before_the_fragment() {
        for (destination, incoming, expected) in [
            (
                "/map?id=7#!z/3?k=1",
                "utm_source=mail",
                "/map?id=7&utm_source=mail#!z/3?k=1",
            ),
            (
                "/?ref=mine",
                "ref=blog&r%65f=x&b=a%2Bb+c&b=2&flag",
                "/?ref=mine&b=a%2Bb+c&b=2&flag",
            ),
            ("/#a?b", "qr&qr=1&qrs=2", "/?qrs=2#a?b"),
            ("/?", "&a=?&b", "/?a=?&b"),
            ("/?a=1&", "b", "/?a=1&b"),
            ("/", "qr", "/"),
        ] {
            assert_eq!(with_query(destination, incoming), expected);
        }
    }

    #[test]
    fn the_rest_of_a_path_stays_beneath_the_destination() {
        for (destination, rest, expected) in [
            (
                "https://example.com",
                "@example.org",
                "https://example.com/@example.org",
            ),
            (
                "https://example.com?a#b",
                ".example.org/x",
                "https://example.com/.example.org/x?a#b",
            ),
            (
                "https://example.com/",
                "/\\example.org",
                "https://example.com/%5Cexample.org",
            ),
            (
                "https://example.com/docs/",
                "a%20b/",
                "https://example.com/docs/a%20b/",
            ),
            ("mailto:team@example.com", "x", "mailto:team@example.com"),
            ("app://?open=1", "example.org", "app://?open=1"),
            ("app:///", "example.org", "app:///example.org"),
        ] {
            assert_eq!(with_path(destination, rest), expected);
        }
        assert_eq!(
            Vec::from_iter(splits("/a/b/c")),
            [("/a", "b/c"), ("/a/b", "c")]
        );
        for path in [
            "/a/..",
            "/a/%2e%2E",
            "/a/b%2F..%2F..",
            "/a/..\\b",
            "/a/..;x",
            "/a/../b",
        ] {
            assert_eq!(splits(path).next(), None, "{path}");
        }
    }
}
