//! The two sides of a link search: the words of a query, and the stored text of each link.
//!
//! Both are folded, so that letter case and accents make no difference.

use percent_encoding::percent_decode_str;

use super::readable_url::{readable, unescape_letters};
use super::{Link, Options};
use crate::model::text::fold::fold;
use crate::{Error, Result, message};

/// A placeholder for the public URL before a slug in the stored text. A search substitutes the real
/// URL, which can therefore change without every link's text being rewritten.
pub const PUBLIC_URL_MARK: &str = "\u{2}";
const MAX_WORDS: usize = 50;

/// Splits a query into the folded words that a link must all contain.
///
/// Percent-encoded letters in a pasted URL are decoded, as they are in the stored text.
pub(crate) fn parse_words(typed: &str) -> Result<Vec<String>> {
    let words: Vec<String> = fold(&unescape_letters(typed))
        .split_whitespace()
        .take(MAX_WORDS + 1)
        .map(str::to_owned)
        .collect();
    if words.len() > MAX_WORDS {
        return Err(Error::invalid(
            "q",
            message!("too-many-words", limit = MAX_WORDS),
        ));
    }
    Ok(words)
}

/// Builds the folded text in which a search looks for this link, with one value to a line.
///
/// The text has the short URLs, every destination, the title, the tags and the notes. The short URLs
/// of aliases are included, because they may have been printed.
pub fn searchable_text(link: &Link) -> String {
    let content = &link.content;
    let base = match &link.host {
        Some(host) => format!("{host}/"),
        None => PUBLIC_URL_MARK.to_owned(),
    };
    let mut lines: Vec<String> = link.slugs().map(|slug| format!("{base}{slug}")).collect();

    lines.extend(content.destinations().flat_map(|each| spellings(each.url)));

    lines.extend(content.title.iter().chain(&content.tags).cloned());
    lines.extend(content.notes.clone());
    fold(&lines.join("\n"))
}

/// Adds those destinations of a link's options to its stored text that are missing there.
pub(crate) fn with_destinations_of(mut text: String, options: &Options) -> String {
    for line in options.destinations().flat_map(|each| spellings(each.url)) {
        let line = fold(&line);
        if !text.contains(&line) {
            text = format!("{text}\n{line}");
        }
    }
    text
}

/// Returns the ways in which a user may type a destination. The three are often the same.
fn spellings(url: &str) -> Vec<String> {
    let with_ascii_host = unescape_letters(url);
    let with_unicode_host = readable(url);
    let fully_decoded = percent_decode_str(&with_unicode_host)
        .decode_utf8_lossy()
        .replace(char::is_control, " ");
    let mut spellings = vec![with_ascii_host, with_unicode_host, fully_decoded];
    spellings.dedup();
    spellings
}

/// Returns a part of `word` that is in the stored text of every link that matches it, if any is.
///
/// A search also matches `short_url_base`, the public URL before each slug, which is not stored.
pub(super) fn stored_part<'a>(word: &'a str, short_url_base: &str) -> Option<&'a str> {
    if short_url_base.contains(word) {
        return None;
    }
    Some(strip_base_overlap(word, short_url_base))
}

/// Removes the longest start of `word` that `base` ends with, but never the whole word.
///
/// With the base `example.com/`, the word `com/menu` becomes `menu`.
fn strip_base_overlap<'a>(word: &'a str, base: &str) -> &'a str {
    for (position, _) in word.char_indices().rev() {
        let (start, rest) = word.split_at(position);
        if base.ends_with(start) {
            return rest;
        }
    }
    word
}
