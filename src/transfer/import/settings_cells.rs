//! Reading the settings that only Duan's own exports have.
//!
//! A CSV export has them as JSON in one column, without those that are at their defaults. A JSON
//! export has each under a key of its own.

use serde_json::{Map, Value};

use crate::i18n::Message;
use crate::model::imports::Field;
use crate::model::links::Options;
use crate::model::text::line;
use crate::tables::Record;
use crate::transfer::settings::Settings;
use crate::{Error, Result, message};

/// The settings that are not among a link's options.
const OTHER_KEYS: [&str; 7] = [
    "redirect_status",
    "qr_style",
    "uses",
    "disabled_reason",
    "case_twin",
    "counted_by",
    "blocked",
];
/// The options that can have a column of their own. The others are ordinary fields of an import.
const OPTION_KEYS: [&str; 6] = [
    "password_hash",
    "awaits_password",
    "preview",
    "rules",
    "split",
    "track_conversions",
];
/// The settings that are not among a link's options, but are ordinary fields of an import.
const FIELD_KEYS: [&str; 2] = ["notes", "archived"];
/// The settings whose cell holds plain text and not JSON.
const TEXT_KEYS: [&str; 3] = ["password_hash", "disabled_reason", "counted_by"];

/// The settings of one row.
#[derive(Default)]
pub struct RowSettings {
    pub values: Settings,
    /// Whether the row has the column for all settings, in which a missing one is at its default.
    has_all: bool,
    /// The settings that have a column of their own.
    keys: Vec<String>,
}

impl RowSettings {
    /// Reads the row's settings, and adds a note on each that is not known.
    pub fn read(record: &Record, notes: &mut Vec<Message>) -> Result<Self> {
        let mut settings = Self::default();
        let mut object = Map::new();
        for (column, text) in record.cells_of(Field::Settings) {
            let key = column.name.as_str();
            let has_one_setting = OTHER_KEYS.contains(&key) || OPTION_KEYS.contains(&key);
            if has_one_setting {
                settings.keys.push(key.to_owned());
            } else {
                settings.has_all = true;
            }
            if text.is_empty() {
                continue;
            }
            if TEXT_KEYS.contains(&key) {
                object.insert(key.to_owned(), text.into());
            } else if has_one_setting {
                object.insert(
                    key.to_owned(),
                    serde_json::from_str(text).map_err(not_json)?,
                );
            } else {
                object.append(&mut serde_json::from_str(text).map_err(not_json)?);
            }
        }
        if !object.is_empty() {
            let object = Value::from(object);
            note_unknown_keys(&object, notes)?;
            settings.values = serde_json::from_value(object).map_err(not_json)?;
        }
        Ok(settings)
    }

    /// Returns whether the row says what this setting is, even if that is its default.
    pub fn has(&self, key: &str) -> bool {
        self.has_all || self.keys.iter().any(|given| given == key)
    }
}

fn note_unknown_keys(object: &Value, notes: &mut Vec<Message>) -> Result<()> {
    let note = |path: serde_ignored::Path| {
        let name = path.to_string();
        if !OTHER_KEYS.contains(&name.as_str()) && !FIELD_KEYS.contains(&name.as_str()) {
            notes.push(message!("setting-left-out", name = line::excerpt(&name)));
        }
    };
    let _: Options = serde_ignored::deserialize(object, note).map_err(not_json)?;
    Ok(())
}

fn not_json(error: serde_json::Error) -> Error {
    Error::invalid(
        "settings",
        message!("file-not-json", cause = error.to_string()),
    )
}
