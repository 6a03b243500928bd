//! Finding the slug in an address that has text stuck to it, such as `/menu，欢迎光临` or `/menu&ref=x`.

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use super::{RequestedSlug, slug};
use crate::model::site::DomainId;

/// Bounds the lookups that one request can cause.
const MAX_CUTS: usize = 16;

/// The start of a route, up to a character that no slug can hold.
pub struct TrimmedSlug {
    pub slug: RequestedSlug,
    /// The visitor has added a plus, which asks where the link leads.
    pub is_peek: bool,
}

/// The slugs that a route may start with, for when it has led nowhere as a whole.
///
/// They come longest first. Only the last can be a slug that Duan makes, but imported slugs may hold any
/// character, and a damaged `a&b` must not lead to `a`.
pub fn trimmed_slugs(domain: DomainId, route: &str) -> Vec<TrimmedSlug> {
    let decoded: Vec<u8> = percent_decode_str(route.trim_start_matches('/')).collect();
    // Bytes that are no UTF-8 may be half of a letter, so they are no place for a cut.
    let readable = decoded
        .utf8_chunks()
        .next()
        .map_or("", |chunk| chunk.valid());
    let text: String = readable.nfc().take(slug::MAX_CHARACTERS + 2).collect();
    let ends_with_plus = decoded.ends_with(b"+");

    let mut slugs = Vec::new();
    for (cut, _) in text.match_indices(slug::is_boundary).take(MAX_CUTS) {
        let (start, rest) = text.split_at(cut);
        if let Some(slug) = RequestedSlug::from_text(domain, start.to_owned()) {
            slugs.push(TrimmedSlug {
                slug,
                is_peek: ends_with_plus || starts_with_lone_plus(rest),
            });
        }
    }
    slugs.reverse();
    slugs
}

/// A plus that a word follows stands for a space.
fn starts_with_lone_plus(text: &str) -> bool {
    text.strip_prefix('+')
        .is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
}
