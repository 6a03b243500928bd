//! Validating and quoting one line of user input, such as a title, a tag or an API key's name.

use crate::{Error, Result, message};

const EXCERPT_CHARACTERS: usize = 60;

/// Works like [`parse`], and refuses a blank text.
pub fn parse_required(field: &str, text: &str, max_characters: usize) -> Result<String> {
    parse(field, text, max_characters)?
        .ok_or_else(|| Error::invalid(field, message!("field-missing")))
}

/// Trims `text` and turns line breaks and tabs into spaces. Returns `None` if nothing is left.
///
/// Text that is too long or has another control character is an error about the input `field`.
pub fn parse(field: &str, text: &str, max_characters: usize) -> Result<Option<String>> {
    let text = text.trim();
    if is_longer_than(text, max_characters) {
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
    if line.is_empty() {
        return Ok(None);
    }
    Ok(Some(line))
}

/// Describes a character for an error message. The code point identifies even an invisible one.
pub fn name_character(character: char) -> String {
    let code_point = format!("U+{:04X}", u32::from(character));
    if character.is_control() {
        code_point
    } else {
        format!("“{character}” ({code_point})")
    }
}

/// Returns the start of `text` without control characters, to be quoted in an error message.
pub fn excerpt(text: &str) -> String {
    let mut start: String = text
        .chars()
        .take(EXCERPT_CHARACTERS)
        .filter(|character| !character.is_control())
        .collect();
    if is_longer_than(text, EXCERPT_CHARACTERS) {
        start.push('…');
    }
    start
}

/// Compares the length in characters, without reading a long text to its end.
fn is_longer_than(text: &str, max_characters: usize) -> bool {
    text.chars().nth(max_characters).is_some()
}
