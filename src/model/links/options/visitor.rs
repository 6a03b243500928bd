//! The facts about a visitor by which a link's rules and split choose a destination.

use jiff::Timestamp;
use serde::Deserialize;
use utoipa::ToSchema;

use super::Condition;
use crate::Result;
use crate::model::time;

/// What is known about the visitor behind one request. An unknown value is an empty string.
#[derive(Clone, Debug, Default)]
pub struct Visitor<'a> {
    /// The operating system.
    pub system: &'a str,
    /// A second system whose rules match too: Android, for a HarmonyOS that is built on it.
    pub base_system: &'a str,
    pub device: &'a str,
    /// The browser's name, either as in statistics (`Samsung Internet`) or as in rules
    /// (`samsung-internet`).
    pub browser: &'a str,
    /// The two-letter ISO code of the country.
    pub country: &'a str,
    /// The value of the `Accept-Language` header.
    pub languages: &'a str,
    /// The request's query, without the `?`.
    pub query: &'a str,
    pub time: Timestamp,
    /// The split bucket, which decides the visitor's part of a split. It is spread evenly over all
    /// visitors, and is the same on each of this visitor's visits to the link.
    pub split_bucket: u32,
}

/// A made-up visitor, to try a link's rules on. What is left out is unknown.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
pub struct SampleVisitor {
    #[serde(default)]
    pub system: String,
    #[serde(default)]
    pub device: String,
    #[serde(default)]
    pub browser: String,
    #[serde(default)]
    pub country: String,
    /// As in `Accept-Language`.
    #[serde(default)]
    pub language: String,
    /// What follows the `?`.
    #[serde(default)]
    pub query: String,
    /// Now, unless given.
    #[serde(default, with = "time::rfc3339")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub time: Option<Timestamp>,
}

impl SampleVisitor {
    /// Fails if the system, device, browser or country is one that no rule could name.
    pub fn check(&self) -> Result<()> {
        let mut condition = Condition {
            system: list_unless_empty(&self.system),
            device: list_unless_empty(&self.device),
            browser: list_unless_empty(&self.browser),
            country: list_unless_empty(&self.country),
            // An empty condition is invalid, but an empty visitor is not, so a time is filled in.
            after: Some(Timestamp::MIN),
            ..Condition::default()
        };
        condition.check("").map_err(|error| {
            // With the empty prefix above, the error names an input such as `.system`.
            let dotted_field = error.field().unwrap_or_default();
            let field = dotted_field.trim_start_matches('.').to_owned();
            error.with_field(&field)
        })
    }

    /// Returns the sample as a visitor with a random split bucket.
    pub fn visitor(&self, now: Timestamp) -> Visitor<'_> {
        Visitor {
            system: &self.system,
            base_system: "",
            device: &self.device,
            browser: self.browser.trim(),
            country: self.country.trim(),
            languages: &self.language,
            query: self.query.trim().trim_start_matches('?'),
            time: self.time.unwrap_or(now),
            split_bucket: fastrand::u32(..),
        }
    }
}

fn list_unless_empty(value: &str) -> Vec<String> {
    if value.is_empty() {
        Vec::new()
    } else {
        vec![value.to_owned()]
    }
}
