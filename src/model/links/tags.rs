//! The tags by which users group their links: validating and comparing them, and their colours.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use crate::model::secret;
use crate::model::text::line;
use crate::{Error, Result, message};

pub(crate) const MAX_TAGS: usize = 50;
pub(crate) const MAX_CHARACTERS: usize = 100;
/// The commas that separate tags in one line of text: the ASCII one and the full-width one.
const SEPARATORS: [char; 2] = [',', '，'];

/// The colours that have a name.
pub const PALETTE: [&str; 8] = [
    "gray", "red", "orange", "yellow", "green", "blue", "purple", "pink",
];

// A tag that some of a workspace's links have.
#[derive(Clone, serde::Serialize, utoipa::ToSchema)]
pub struct Tag {
    pub name: String,
    /// `gray`, `red`, `orange`, `yellow`, `green`, `blue`, `purple`, `pink`, or `#rrggbb`.
    pub color: String,
    /// How many links have it, apart from those in the trash.
    pub links: i64,
}

/// The colours that a workspace has chosen for its tags, by key.
#[derive(Clone, Default)]
pub struct TagColors(pub(crate) HashMap<String, String>);

impl TagColors {
    pub fn of(&self, tag: &str) -> &str {
        let key = key(tag);
        self.0
            .get(&key)
            .map_or_else(|| default_color(&key), String::as_str)
    }
}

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

/// Validates a new name for a tag.
pub(crate) fn parse_name(typed: &str) -> Result<String> {
    let mut names = parse(&[typed.to_owned()]).map_err(|error| error.with_field("name"))?;
    names
        .pop()
        .ok_or_else(|| Error::invalid("name", message!("field-missing")))
}

/// Validates a colour, and returns it in lower case.
pub(crate) fn parse_color(typed: &str) -> Result<String> {
    let color = typed.trim().to_ascii_lowercase();
    let is_hex = color.strip_prefix('#').is_some_and(|digits| {
        digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
    });
    if !is_hex && !PALETTE.contains(&color.as_str()) {
        let choices = format!("{}, #rrggbb", PALETTE.join(", "));
        return Err(Error::not_a_choice("color", &choices));
    }
    Ok(color)
}

/// Returns the colour of a tag that has not been given one. It follows from the tag's key.
pub fn default_color(key: &str) -> &'static str {
    PALETTE[usize::from(secret::sha256(key)[0]) % PALETTE.len()]
}
