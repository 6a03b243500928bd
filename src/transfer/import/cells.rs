//! Parsing the simple cells of an imported row: flags, counts, titles and tags.

use super::numbers;
use crate::i18n::Message;
use crate::model::imports::{Field, Source};
use crate::model::links::link::MAX_TITLE_CHARACTERS;
use crate::model::links::tags;
use crate::model::text::line;
use crate::tables::Record;
use crate::{Error, Result, message};

/// The texts, in lower case, that mean "no" in a flag's cell. Any other text means "yes".
const FALSE_TEXTS: [&str; 8] = ["", "false", "no", "0", "-", "null", "否", "无"];
/// The texts that mean that a count is not given.
const MISSING_COUNT_TEXTS: [&str; 3] = ["", "-", "null"];

/// A text that was made to fit on one line of limited length.
pub struct FittedLine {
    /// The line, or `None` if it is empty.
    pub text: Option<String>,
    pub was_truncated: bool,
}

/// Replaces control characters with spaces, trims the text, and truncates it to `max_characters`.
pub fn fit_to_line(text: &str, max_characters: usize) -> FittedLine {
    let text = text.replace(char::is_control, " ");
    let text = text.trim();
    let truncated: String = text.chars().take(max_characters).collect();
    let line = truncated.trim_end();
    FittedLine {
        text: (!line.is_empty()).then(|| line.to_owned()),
        was_truncated: truncated.len() < text.len(),
    }
}

/// Fails if a URL or slug had bytes that are invalid in the file's encoding. With the replacement
/// character in their place, the link would lead astray.
pub fn check_decoded(field_name: &str, text: &str) -> Result<()> {
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return Err(Error::invalid(field_name, message!("import-bad-bytes")));
    }
    Ok(())
}

/// Returns whether the title or the tags had bytes that are invalid in the file's encoding.
pub fn has_garbled_text(record: &Record) -> bool {
    [Field::Title, Field::Tags]
        .into_iter()
        .any(|field| record.get(field).contains(char::REPLACEMENT_CHARACTER))
}

/// Reads a yes-or-no cell.
pub fn read_flag(record: &Record, field: Field) -> bool {
    let text = record.get(field).to_lowercase();
    !FALSE_TEXTS.contains(&text.as_str())
}

/// Reads a cell that holds a count. Returns `None` if the count is not given.
pub fn read_count(record: &Record, field: Field) -> Result<Option<i64>> {
    let text = record.get(field);
    if MISSING_COUNT_TEXTS.contains(&text) {
        return Ok(None);
    }
    let count = numbers::parse_count(text).ok_or_else(|| {
        let reason = message!("import-count", value = line::excerpt(text));
        Error::invalid(field.name(), reason)
    })?;
    Ok(Some(count))
}

/// Reads the title, and adds a note if it had to be truncated.
pub fn read_title(record: &Record, notes: &mut Vec<Message>) -> Option<String> {
    let title = fit_to_line(record.get(Field::Title), MAX_TITLE_CHARACTERS);
    if title.was_truncated {
        notes.push(message!("title-cut", limit = MAX_TITLE_CHARACTERS));
    }
    title.text
}

/// Reads the tags, and adds a note if there were too many or one was too long.
pub fn read_tags(record: &Record, notes: &mut Vec<Message>) -> Vec<String> {
    let text = record.get(Field::Tags);
    let separators: &[char] = match record.source {
        Source::Sheet if !text.contains('\n') => &[',', '，', ';', '；', '|', '、'],
        Source::Shlink => &['\n', ',', '，', '|'],
        _ => &['\n', ',', '，'],
    };
    let entries = text.split(separators).filter(|tag| !tag.trim().is_empty());

    let mut fitted_tags = Vec::new();
    let mut was_truncated = false;
    for (index, entry) in entries.enumerate() {
        if index >= tags::MAX_TAGS {
            was_truncated = true;
            break;
        }
        let tag = fit_to_line(entry, tags::MAX_CHARACTERS);
        was_truncated |= tag.was_truncated;
        fitted_tags.extend(tag.text);
    }
    if was_truncated {
        notes.push(message!(
            "tags-cut",
            count = tags::MAX_TAGS,
            limit = tags::MAX_CHARACTERS
        ));
    }
    tags::parse(&fitted_tags).unwrap_or_default()
}
