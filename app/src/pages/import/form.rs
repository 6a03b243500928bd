//! What the form beneath an import's preview posts.

use serde::Deserialize;

use crate::web::form_values::non_blank;

/// The form's fields, apart from those for the columns, whose number depends on the file. An option
/// is `None` if the user has left it for the importer to detect.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PreviewFields {
    pub intent: Intent,
    /// The number of the dry run whose preview the form was part of.
    #[serde(deserialize_with = "non_blank")]
    pub run: Option<String>,
    /// Whether that dry run updated existing links.
    pub update: bool,
    #[serde(deserialize_with = "non_blank")]
    pub sheet: Option<String>,
    #[serde(deserialize_with = "non_blank")]
    pub encoding: Option<String>,
    #[serde(deserialize_with = "non_blank")]
    pub delimiter: Option<String>,
    #[serde(deserialize_with = "non_blank")]
    pub date_order: Option<String>,
    #[serde(deserialize_with = "non_blank")]
    pub time_zone: Option<String>,
    #[serde(deserialize_with = "non_blank")]
    pub domain: Option<String>,
}

/// The button that was pressed.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Intent {
    Cancel,
    Import,
    /// The next dry run is to update existing links.
    Update,
    /// The next dry run is to leave existing links as they are.
    Keep,
    /// A dry run stores nothing, so it is also the answer to an intent that is missing or unknown.
    #[default]
    #[serde(other)]
    Check,
}
