//! One line of a user's own words: a title, a tag, a key's name.

use crate::{Error, Result, message};

/// Trims `text` and turns line breaks and tabs into spaces. `None` if nothing is left.
pub fn parse(field: &str, text: &str, max_characters: usize) -> Result<Option<String>> {
    let text = text.trim();
    if text.chars().nth(max_characters).is_some() {
        return Err(Error::invalid(
            field,
            message!("text-too-long", limit = max_characters),
        ));
    }
    let line = text.replace("\r\n", " ").replace(['\r', '\n', '\t'], " ");
    if let Some(control) = line.chars().find(|character| character.is_control()) {
        return Err(Error::invalid(
            field,
            message!("text-control", character = name_character(control)),
        ));
    }
    Ok((!line.is_empty()).then_some(line))
}

/// Names a character so that it can be found even if it cannot be seen.
pub fn name_character(character: char) -> String {
    let code_point = format!("U+{:04X}", u32::from(character));
    if character.is_control() {
        code_point
    } else {
        format!("“{character}” ({code_point})")
    }
}

/// The start of `text`, short and plain enough to quote in a message.
pub fn excerpt(text: &str) -> String {
    const LENGTH: usize = 60;
    let mut start: String = text
        .chars()
        .take(LENGTH)
        .filter(|character| !character.is_control())
        .collect();
    if text.chars().nth(LENGTH).is_some() {
        start.push('…');
    }
    start
}
