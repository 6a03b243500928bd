//! What search looks for, and the text that it looks in.

use percent_encoding::percent_decode_str;

use super::Link;
use super::readable_url::unescape_letters;
use crate::model::text::fold::fold;
use crate::{Error, Result, message};

/// Stands for the public URL before a slug, since that can change while the text stays.
pub const PUBLIC_URL_MARK: &str = "\u{2}";
const MAX_WORDS: usize = 50;

/// The words that a link must all hold. A pasted address has its letters unescaped, as the text has.
pub(crate) fn words(typed: &str) -> Result<Vec<String>> {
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

/// Everything that finds a link, a line each. Its aliases count too: they may be in print.
pub fn searchable_text(link: &Link) -> String {
    let content = &link.content;
    let location = unescape_letters(content.destination.as_str());
    let readable = content.destination.readable();
    let unescaped = percent_decode_str(&readable)
        .decode_utf8_lossy()
        .replace(char::is_control, " ");

    let base = link
        .host
        .as_ref()
        .map_or_else(|| PUBLIC_URL_MARK.to_owned(), |host| format!("{host}/"));
    let mut lines: Vec<String> = link.slugs().map(|slug| format!("{base}{slug}")).collect();
    lines.extend([location, readable, unescaped]);
    lines.dedup();
    lines.extend(content.title.iter().chain(&content.tags).cloned());
    fold(&lines.join("\n"))
}
