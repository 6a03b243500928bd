//! Forwarding a request's query, and the part of its path after the slug, to the destination.
//!
//! URLs are handled as text and never parsed, so that the destination keeps its exact bytes.

use std::borrow::Cow;
use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use url::form_urlencoded;

use crate::model::qr_style::SCAN_QUERY;

/// The most segments that the slug of a link which forwards its path may have.
pub const MAX_SEGMENTS: usize = 4;

/// A URL cut into three parts, which give the URL again when they are joined.
pub(crate) struct UrlParts<'a> {
    /// The scheme, host and path.
    pub base: &'a str,
    /// The query with its leading `?`, or an empty string.
    pub query: &'a str,
    /// The fragment with its leading `#`, or an empty string.
    pub fragment: &'a str,
}

impl<'a> UrlParts<'a> {
    /// Cuts `url` at its first `#`, and at the first `?` before that.
    pub fn split(url: &'a str) -> Self {
        let fragment_start = url.find('#').unwrap_or(url.len());
        let (before_fragment, fragment) = url.split_at(fragment_start);
        let query_start = before_fragment.find('?').unwrap_or(before_fragment.len());
        let (base, query) = before_fragment.split_at(query_start);
        Self {
            base,
            query,
            fragment,
        }
    }

    /// Returns the query without its leading `?`.
    pub fn parameters(&self) -> &'a str {
        self.query.strip_prefix('?').unwrap_or_default()
    }
}

/// Returns the decoded name of one query parameter, which is given as `name=value` or `name`.
pub(crate) fn parameter_name(parameter: &str) -> Cow<'_, str> {
    let mut decoded = form_urlencoded::parse(parameter.as_bytes());
    let (name, _value) = decoded.next().unwrap_or_default();
    name
}

/// Returns the URL with the parameter `name` at the end of its query, and nowhere else. `write_value`
/// appends the value, which must need no escaping.
pub(crate) fn with_last_parameter<E>(
    url: &str,
    name: &str,
    write_value: impl FnOnce(&mut String) -> Result<(), E>,
) -> Result<String, E> {
    /// Most values fit into this.
    const ROOM_BYTES: usize = 256;
    let parts = UrlParts::split(url);
    let mut output = String::with_capacity(url.len() + ROOM_BYTES);
    output.push_str(parts.base);
    output.push('?');
    for parameter in parts.parameters().split_terminator('&') {
        let is_same = parameter
            .strip_prefix(name)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('='));
        if !is_same {
            output.push_str(parameter);
            output.push('&');
        }
    }
    output.push_str(name);
    output.push('=');
    write_value(&mut output)?;
    output.push_str(parts.fragment);
    Ok(output)
}

/// Appends the parameters of `request_query` to the destination's query, byte for byte.
///
/// Two kinds are left out: those that the destination already has, so that a visitor cannot
/// override them, and the one that marks the scan of a QR code.
pub fn with_query(destination: &str, request_query: &str) -> String {
    let parts = UrlParts::split(destination);
    let existing_names: HashSet<Cow<str>> =
        parts.parameters().split('&').map(parameter_name).collect();

    let mut url = format!("{}{}", parts.base, parts.query);
    for parameter in request_query.split('&') {
        let name = parameter_name(parameter);
        if parameter.is_empty() || name == SCAN_QUERY || existing_names.contains(&name) {
            continue;
        }
        let query_so_far = &url[parts.base.len()..];
        if query_so_far.is_empty() {
            url.push('?');
        } else if query_so_far != "?" && !query_so_far.ends_with('&') {
            url.push('&');
        }
        url.push_str(parameter);
    }
    url.push_str(parts.fragment);
    url
}

/// Appends `extra_path` to the destination's path. A destination without a host is left alone.
pub fn with_path(destination: &str, extra_path: &str) -> String {
    let UrlParts {
        base,
        query,
        fragment,
    } = UrlParts::split(destination);
    let extra_path = extra_path.trim_start_matches('/');
    if extra_path.is_empty() || !can_append_path(base) {
        return destination.to_owned();
    }
    let base = base.strip_suffix('/').unwrap_or(base);
    // Browsers read a backslash as a slash, so it is escaped.
    let extra_path = extra_path.replace('\\', "%5C");
    format!("{base}/{extra_path}{query}{fragment}")
}

/// Whether `base` starts with `scheme://` and goes on after that.
///
/// A path that was appended directly after the two slashes would be read as the host.
fn can_append_path(base: &str) -> bool {
    let Some((_scheme, rest)) = base.split_once(':') else {
        return false;
    };
    rest.starts_with("//") && rest != "//"
}

/// One way to read a request's path: as a slug, followed by a path to forward.
#[derive(Debug, PartialEq, Eq)]
pub struct PathSplit<'a> {
    /// The start of the path, including its leading slash.
    pub slug: &'a str,
    /// The rest of the path, without the slash that separates it from the slug.
    pub extra_path: &'a str,
}

/// Returns each way to read `path` as a slug and an extra path, shortest slug first.
///
/// For `/a/b/c` these are `/a` with `b/c`, and `/a/b` with `c`. There are none for a path that
/// could climb out of the destination's folder.
pub fn slug_and_path_splits(path: &str) -> impl Iterator<Item = PathSplit<'_>> {
    let max_splits = if has_parent_segment(path) {
        0
    } else {
        MAX_SEGMENTS
    };
    path.match_indices('/')
        .map(|(slash, _)| slash)
        .filter(|slash| *slash > 0)
        .take(max_splits)
        .map(|slash| PathSplit {
            slug: &path[..slash],
            extra_path: &path[slash + 1..],
        })
}

/// Whether `path` has a `..` segment, in any spelling that the destination's server might accept.
fn has_parent_segment(path: &str) -> bool {
    percent_decode_str(path)
        .decode_utf8_lossy()
        .split(['/', '\\', ';'])
        .any(|segment| segment == "..")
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
            slug_and_path_splits("/a/b/c").collect::<Vec<_>>(),
            [
                PathSplit {
                    slug: "/a",
                    extra_path: "b/c"
                },
                PathSplit {
                    slug: "/a/b",
                    extra_path: "c"
                }
            ]
        );
        for path in [
            "/a/..",
            "/a/%2e%2E",
            "/a/b%2F..%2F..",
            "/a/..\\b",
            "/a/..;x",
            "/a/../b",
        ] {
            assert_eq!(slug_and_path_splits(path).next(), None, "{path}");
        }
    }
}
