//! Routing rules, which send visitors who match a condition to a destination of their own.
//!
//! The doc comments of the two structs are published in the OpenAPI document.

mod matching;
mod validation;

pub(super) use matching::first_match;
pub(crate) use validation::check;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::model::clicks::Agent;
use crate::model::time;

/// The most rules that a link may have, and also the most parts of a split.
pub(crate) const MAX_RULES: usize = 50;
/// The operating systems that a condition may name.
pub const SYSTEMS: [&str; 7] = [
    "ios",
    "android",
    "harmonyos",
    "windows",
    "macos",
    "linux",
    "chromeos",
];
/// The kinds of device that a condition may name.
pub const DEVICES: [&str; 5] = ["desktop", "mobile", "tablet", "tv", "console"];

/// The first rule that holds decides where a visitor goes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Rule {
    pub when: Condition,
    pub url: String,
}

/// All that is given must hold. A list holds if any of its values does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Condition {
    /// `ios`, `android`, `harmonyos`, `windows`, `macos`, `linux` or `chromeos`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub system: Vec<String>,
    /// `desktop`, `mobile`, `tablet`, `tv` or `console`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub device: Vec<String>,
    /// A browser or an app, such as `safari`, `samsung-internet`, `wechat` or `instagram`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub browser: Vec<String>,
    /// ISO codes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub country: Vec<String>,
    /// Such as `pt`, which covers `pt-BR`. A visitor's is their most wanted that any rule names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub language: Vec<String>,
    /// From this second on.
    #[serde(
        default,
        with = "time::rfc3339",
        skip_serializing_if = "Option::is_none"
    )]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub after: Option<Timestamp>,
    /// Until just before this second.
    #[serde(
        default,
        with = "time::rfc3339",
        skip_serializing_if = "Option::is_none"
    )]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub before: Option<Timestamp>,
    /// Parameters that the visit must have, each with its value, or `null` for any.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub query: BTreeMap<String, Option<String>>,
}

/// Returns the display name of each browser and app that a condition may name, by its value.
pub fn browsers() -> BTreeMap<String, &'static str> {
    Agent::browser_names()
        .map(|name| (normalize_browser_name(name), name))
        .collect()
}

/// Converts a browser's name to the form that rules use: `Samsung Internet` to `samsung-internet`.
fn normalize_browser_name(name: &str) -> String {
    name.to_ascii_lowercase().replace([' ', '_'], "-")
}
