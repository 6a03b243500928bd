//! What a link can do beyond leading everyone to one place.

mod card;
pub mod forwarding;
pub(crate) mod rules;
pub(crate) mod split;

pub use card::Card;
pub use rules::{Condition, DEVICES, Rule, SYSTEMS, SampleVisitor, Visitor};
pub use split::SplitPart;

use std::collections::HashSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::time;

/// All at their defaults for a plain link. The database holds them as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    #[serde(with = "time::rfc3339")]
    pub starts_at: Option<Timestamp>,
    pub max_clicks: Option<i64>,
    pub password_hash: Option<String>,
    /// It was imported without the password that it had, and does not work until one is set or waived.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub awaits_password: bool,
    /// A visitor must press a button, as mail scanners do not.
    pub confirm: bool,
    pub expired_url: Option<String>,
    pub forward_query: bool,
    pub forward_path: bool,
    pub preview: Option<Card>,
    pub rules: Vec<Rule>,
    pub split: Vec<SplitPart>,
}

/// Why a visitor gets a destination. A number is a place in its list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Main,
    Rule(usize),
    Split(usize),
}

impl Options {
    /// Whether a visitor has to post a form first.
    pub fn has_gate(&self) -> bool {
        self.password_hash.is_some() || self.confirm
    }

    /// Whether only those who get through may learn the destination.
    pub fn is_secretive(&self) -> bool {
        self.has_gate() || self.max_clicks.is_some()
    }

    pub fn has_routes(&self) -> bool {
        !self.rules.is_empty() || !self.split.is_empty()
    }

    /// The first rule that holds, or else the visitor's side of the split, or else `main`.
    pub fn route<'a>(&'a self, main: &'a str, visitor: &Visitor) -> (Route, &'a str) {
        let by_rule = rules::first_that_holds(&self.rules, visitor)
            .map(|index| (Route::Rule(index), &*self.rules[index].url));
        let by_split = || {
            split::side(&self.split, visitor.lot)
                .map(|index| (Route::Split(index), &*self.split[index].url))
        };
        by_rule.or_else(by_split).unwrap_or((Route::Main, main))
    }

    /// Everywhere that the bare link can lead now, each once. A rule for another time or for a query stays secret.
    pub fn reachable(&self, main: &str, now: Timestamp) -> Vec<String> {
        let rules = self
            .rules
            .iter()
            .filter(|rule| rule.when.query.is_empty() && rule.when.holds_at(now));
        let sides = self
            .split
            .iter()
            .filter(|part| part.weight > 0)
            .map(|part| &*part.url);
        let all = self
            .split
            .is_empty()
            .then_some(main)
            .into_iter()
            .chain(sides)
            .chain(rules.map(|rule| &*rule.url));
        let mut seen = HashSet::new();
        all.filter(|url| seen.insert(*url))
            .map(str::to_owned)
            .collect()
    }

    /// Each with the name of its input.
    pub fn destinations(&self) -> impl Iterator<Item = (String, &str)> {
        let rules = self
            .rules
            .iter()
            .enumerate()
            .map(|(index, rule)| (format!("rules[{index}].url"), &*rule.url));
        let split = self
            .split
            .iter()
            .enumerate()
            .map(|(index, part)| (format!("split[{index}].url"), &*part.url));
        rules.chain(split).chain(
            self.expired_url
                .as_deref()
                .map(|url| ("expired_url".to_owned(), url)),
        )
    }

    pub(crate) fn image(&self) -> Option<&str> {
        self.preview.as_ref()?.image.as_deref()
    }
}
