//! Validating and comparing the tags by which users group their links.

use unicode_normalization::UnicodeNormalization;

use crate::model::text::line;
use crate::{Error, Result, message};

pub(crate) const MAX_TAGS: usize = 50;
pub(crate) const MAX_CHARACTERS: usize = 100;
/// The commas that separate tags in one line of text: the ASCII one and the full-width one.
const SEPARATORS: [char; 2] = [',', '，'];

/// Validates and trims the tags of a link, and drops empty ones and duplicates.
pub fn parse(typed: &[String]) -> Result<Vec<String>> {
    let mut tags: Vec<String> = Vec::new();
    for text in typed {
        let Some(tag) = line::parse("tags", text, MAX_CHARACTERS)? else {
            continue;
        };
        if tag.contains(SEPARATORS) {
            return Err(Error::invalid("tags", message!("tag-comma", tag = tag)));
        }
        let is_duplicate = tags.iter().any(|earlier| key(earlier) == key(&tag));
        if !is_duplicate {
            tags.push(tag);
        }
        if tags.len() > MAX_TAGS {
            return Err(Error::invalid(
                "tags",
                message!("too-many-tags", limit = MAX_TAGS),
            ));
        }
    }
    Ok(tags)
}

/// Splits a line such as `print, spring sale` into tags, which [`parse`] has yet to clean up.
pub fn split(text: &str) -> Vec<String> {
    text.split(SEPARATORS).map(str::to_owned).collect()
}

/// Returns the form in which tags are compared. Tags that differ only in letter case are one tag.
pub fn key(tag: &str) -> String {
    caseless::default_case_fold_str(tag.trim()).nfc().collect()
}
