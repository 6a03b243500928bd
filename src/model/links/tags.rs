//! The tags of a link.

use unicode_normalization::UnicodeNormalization;

use crate::model::text::line;
use crate::{Error, Result, message};

pub(crate) const MAX_TAGS: usize = 50;
pub(crate) const MAX_CHARACTERS: usize = 100;
const SEPARATORS: [char; 2] = [',', '，'];

/// Trims the tags, and drops empty ones and repeats.
pub fn parse(typed: &[String]) -> Result<Vec<String>> {
    let mut tags: Vec<String> = Vec::new();
    for text in typed {
        let Some(tag) = line::parse("tags", text, MAX_CHARACTERS)? else {
            continue;
        };
        if tag.contains(SEPARATORS) {
            return Err(Error::invalid("tags", message!("tag-comma", tag = tag)));
        }
        if !tags.iter().any(|known| key(known) == key(&tag)) {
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

/// The tags in one line of text, such as `print, spring sale`.
pub fn split(text: &str) -> Vec<String> {
    text.split(SEPARATORS).map(str::to_owned).collect()
}

/// Tags that differ only in case are one tag.
pub fn key(tag: &str) -> String {
    caseless::default_case_fold_str(tag.trim()).nfc().collect()
}
