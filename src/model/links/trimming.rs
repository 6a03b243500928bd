//! Finding the slug in a path that has text stuck to its end.
//!
//! Chat apps and careless copying produce paths such as `/menu，欢迎光临` or `/menu&ref=x`.

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use super::{RequestedSlug, slug};
use crate::model::site::DomainId;

/// The most positions at which a path is cut, which bounds the lookups that one request causes.
const MAX_CUTS: usize = 16;
/// Only this much of a path matters: the longest slug, the character at the cut, and the one after
/// that, which decides what a `+` at the cut means.
const MAX_SCANNED_CHARACTERS: usize = slug::MAX_CHARACTERS + 2;

/// A candidate slug: the start of a path, up to a character that is not allowed in slugs.
pub struct TrimmedSlug {
    pub slug: RequestedSlug,
    /// Whether the visitor appended a `+`, which asks to see the destination without going there.
    pub is_peek: bool,
}

/// Returns the slugs that `route` may start with, for when the whole route has matched no link.
///
/// The longest comes first. Only the shortest can be a slug that Duan would create, but imported
/// slugs may contain any character, and a request for `a&b` plus junk must not lead to `a`.
pub fn trimmed_slugs(domain: DomainId, route: &str) -> Vec<TrimmedSlug> {
    let decoded: Vec<u8> = percent_decode_str(route.trim_start_matches('/')).collect();
    let ends_with_plus = decoded.ends_with(b"+");
    // Invalid UTF-8 may be half of a letter, so the path is never cut at it or after it.
    let text: String = valid_utf8_prefix(&decoded)
        .nfc()
        .take(MAX_SCANNED_CHARACTERS)
        .collect();

    let mut slugs = Vec::new();
    for (cut, _) in text.match_indices(slug::is_boundary).take(MAX_CUTS) {
        let (candidate, appended) = text.split_at(cut);
        if let Some(slug) = RequestedSlug::from_text(domain, candidate.to_owned()) {
            slugs.push(TrimmedSlug {
                slug,
                is_peek: ends_with_plus || starts_with_lone_plus(appended),
            });
        }
    }
    slugs.reverse();
    slugs
}

fn valid_utf8_prefix(bytes: &[u8]) -> &str {
    bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid())
}

/// Whether `text` starts with a `+` that no word follows. Before a word, `+` stands for a space.
fn starts_with_lone_plus(text: &str) -> bool {
    text.strip_prefix('+')
        .is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
}
