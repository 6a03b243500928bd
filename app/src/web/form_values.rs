//! Reads the values of form fields that serde has no type for, through `deserialize_with`.

use serde::{Deserialize, Deserializer};

/// Reads whether a checkbox is checked.
///
/// A plain `bool` would not do inside an enum that is tagged by `intent`, because serde buffers
/// such a form's values as text, and then refuses to convert them.
pub fn checkbox<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    Ok(String::deserialize(deserializer)? == "true")
}

/// Reads an untrimmed text, or `None` if it is blank.
pub fn non_blank<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let text = String::deserialize(deserializer)?;
    Ok(Some(text).filter(|text| !text.trim().is_empty()))
}
