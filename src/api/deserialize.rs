//! Deserializes JSON objects strictly, with errors that name the field that is wrong.

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::model::error::RefusalKind;
use crate::model::text::line;
use crate::model::time;
use crate::{Error, Result, message};

const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// Deserializes an object into `T`, and refuses a field that is unknown, missing or mistyped.
pub(super) fn from_object<T: DeserializeOwned>(value: Value) -> Result<T> {
    check_is_object(&value)?;
    let mut unknown_field = None;
    let mut record_unknown_field = |path: serde_ignored::Path| {
        unknown_field = Some(field_name(&path));
    };
    let deserializer = serde_ignored::Deserializer::new(value, &mut record_unknown_field);
    let outcome = serde_path_to_error::deserialize(deserializer);

    if let Some(field) = unknown_field {
        return Err(Error::at_field(
            RefusalKind::UnknownField,
            &line::excerpt(&field),
            message!("field-unknown"),
        ));
    }
    outcome.map_err(field_error)
}

/// Works like [`from_object`], but passes over unknown fields.
pub(super) fn from_object_leniently<T: DeserializeOwned>(value: Value) -> Result<T> {
    check_is_object(&value)?;
    serde_path_to_error::deserialize(value).map_err(field_error)
}

fn check_is_object(value: &Value) -> Result<()> {
    if value.is_object() {
        return Ok(());
    }
    Err(Error::refused(
        RefusalKind::InvalidField,
        message!("not-an-object"),
    ))
}

/// Returns `current` with the top-level fields in `patch` replaced, as a `PATCH` request asks.
pub(super) fn apply_patch<T: Serialize + DeserializeOwned>(
    current: T,
    patch: Map<String, Value>,
) -> Result<T> {
    let mut fields: Map<String, Value> = serde_json::to_value(current)
        .and_then(serde_json::from_value)
        .map_err(|error| Error::with_context("encoding the settings to patch", error))?;
    fields.extend(patch);
    from_object(fields.into())
}

/// Writes the path to a field, as in `rules[0].when`.
fn field_name(path: &serde_ignored::Path) -> String {
    use serde_ignored::Path;
    match path {
        Path::Root => String::new(),
        Path::Seq { parent, index } => format!("{}[{index}]", field_name(parent)),
        Path::Map {
            parent: Path::Root,
            key,
        } => key.clone(),
        Path::Map { parent, key } => format!("{}.{key}", field_name(parent)),
        Path::Some { parent }
        | Path::NewtypeStruct { parent }
        | Path::NewtypeVariant { parent } => field_name(parent),
    }
}

/// Turns serde's error into one about a missing or mistyped field. Only its text tells which.
fn field_error(error: serde_path_to_error::Error<serde_json::Error>) -> Error {
    let path = error.path().to_string();
    let cause = error.inner().to_string();
    match cause.strip_prefix("missing field `") {
        Some(name) => {
            // The path is that of the object that lacks the field, and is `.` at the top level.
            let field = format!("{path}.{}", name.trim_end_matches('`'));
            Error::invalid(field.trim_start_matches('.'), message!("field-missing"))
        }
        None => {
            let expected = expected_json_type(&cause);
            Error::invalid(&path, message!("field-type", expected = expected))
        }
    }
}

/// Takes the expected type from serde's error text, and names it in terms of JSON and not of Rust.
fn expected_json_type(cause: &str) -> &str {
    let expected = cause
        .rsplit_once(", expected ")
        .map_or(cause, |(_, expected)| expected);
    match expected {
        "a sequence" => "an array",
        "i64" | "usize" => "a whole number",
        "a map" => "an object",
        other if other.starts_with("struct") => "an object",
        other => other,
    }
}

/// Wraps the value of a field in `Some`, even if it is `null`. Serde calls this only for a field
/// that is present, so an absent one keeps its default of `None`.
pub(super) fn deserialize_present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// Parses an optional time. `field` is the name that an error gives.
pub(super) fn parse_time(field: &str, text: Option<String>) -> Result<Option<Timestamp>> {
    let Some(text) = text else {
        return Ok(None);
    };
    match time::parse(&text) {
        Some(time) => Ok(Some(time)),
        None => Err(Error::invalid(field, message!("time-format"))),
    }
}

/// Parses JSON that may start with a byte order mark.
pub(super) fn parse_json(bytes: &[u8]) -> Result<Value> {
    let json = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    serde_json::from_slice(json).map_err(|error| {
        let reason = message!("not-json", cause = error.to_string());
        Error::refused(RefusalKind::Unreadable, reason)
    })
}
