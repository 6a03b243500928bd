//! A link's optional features: a schedule, a click cap, a password, forwarding and routing.

mod card;
pub mod forwarding;
pub(crate) mod rules;
pub(crate) mod split;
mod visitor;

pub use card::Card;
pub use rules::{Condition, DEVICES, Rule, SYSTEMS, browsers};
pub use split::SplitPart;
pub use visitor::{SampleVisitor, Visitor};

use std::collections::HashSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::time;

/// The optional features of a link, which the database holds as JSON. A plain link has the default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The link does not redirect before this time.
    #[serde(with = "time::rfc3339")]
    pub starts_at: Option<Timestamp>,
    /// The click cap: the link stops redirecting after this many clicks.
    pub max_clicks: Option<i64>,
    pub password_hash: Option<String>,
    /// Whether the link was imported without the password that it had. It then does not work until
    /// its owner sets a password or waives it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub awaits_password: bool,
    /// Whether a visitor must press a button to go on, which keeps mail scanners out.
    pub confirm: bool,
    /// Where visitors are sent once the link has ended, instead of being shown a notice.
    pub expired_url: Option<String>,
    /// Whether the request's query is added to the destination.
    pub forward_query: bool,
    /// Whether the part of the request's path after the slug is added to the destination.
    pub forward_path: bool,
    /// The card that social networks and chat apps show for the link.
    pub preview: Option<Card>,
    /// Conditional destinations, of which the first that matches the visitor wins.
    pub rules: Vec<Rule>,
    /// Weighted destinations, which replace the main one for visitors that no rule matches.
    pub split: Vec<SplitPart>,
    /// Whether a person's redirect to a web page carries a click id.
    pub track_conversions: bool,
}

/// Which of a link's destinations a visitor gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DestinationSource {
    /// The link's main destination.
    Main,
    /// The destination at this index of [`Options::rules`].
    Rule(usize),
    /// The destination at this index of [`Options::split`].
    Split(usize),
}

/// The destination that was chosen for a visitor.
#[derive(Clone, Copy)]
pub struct ChosenDestination<'a> {
    pub source: DestinationSource,
    pub url: &'a str,
}

/// One of a link's destinations, with the input field that it is entered in.
#[derive(PartialEq, Eq)]
pub struct DestinationField<'a> {
    /// The name of the field, such as `rules[0].url`, by which an error refers to it.
    pub field: String,
    pub url: &'a str,
}

impl Options {
    /// Whether a visitor must first submit a form, with a password or just a confirm button.
    pub fn has_gate(&self) -> bool {
        self.password_hash.is_some() || self.confirm
    }

    /// Whether the destination may be revealed only to visitors who are actually redirected.
    pub fn hides_destination(&self) -> bool {
        self.has_gate() || self.max_clicks.is_some()
    }

    /// Whether different visitors may get different destinations.
    pub fn has_rules_or_split(&self) -> bool {
        !self.rules.is_empty() || !self.split.is_empty()
    }

    /// Chooses the visitor's destination.
    ///
    /// The first matching rule wins, then the visitor's part of the split, and then `main_url`.
    pub fn choose_destination<'a>(
        &'a self,
        main_url: &'a str,
        visitor: &Visitor,
    ) -> ChosenDestination<'a> {
        if let Some(index) = rules::first_match(&self.rules, visitor) {
            return ChosenDestination {
                source: DestinationSource::Rule(index),
                url: &self.rules[index].url,
            };
        }
        if let Some(index) = split::choose_part(&self.split, visitor.split_bucket) {
            return ChosenDestination {
                source: DestinationSource::Split(index),
                url: &self.split[index].url,
            };
        }
        ChosenDestination {
            source: DestinationSource::Main,
            url: main_url,
        }
    }

    /// Returns every URL that the short link can lead to at the time `now`, without duplicates.
    ///
    /// This list is shown to visitors. The URL of a rule that applies at another time, or that
    /// needs a query parameter, is left out so that it stays secret.
    pub fn reachable_urls(&self, main_url: &str, now: Timestamp) -> Vec<String> {
        let main_url = self.split.is_empty().then_some(main_url);
        let split_urls = self
            .split
            .iter()
            .filter(|part| part.weight > 0)
            .map(|part| part.url.as_str());
        let rule_urls = self
            .rules
            .iter()
            .filter(|rule| rule.when.query.is_empty() && rule.when.matches_time(now))
            .map(|rule| rule.url.as_str());

        let mut seen = HashSet::new();
        let mut urls = Vec::new();
        for url in main_url.into_iter().chain(split_urls).chain(rule_urls) {
            let is_new = seen.insert(url);
            if is_new {
                urls.push(url.to_owned());
            }
        }
        urls
    }

    /// Returns every destination in the options.
    pub fn destinations(&self) -> impl Iterator<Item = DestinationField<'_>> {
        let rules = self
            .rules
            .iter()
            .enumerate()
            .map(|(index, rule)| DestinationField {
                field: format!("rules[{index}].url"),
                url: &rule.url,
            });
        let split = self
            .split
            .iter()
            .enumerate()
            .map(|(index, part)| DestinationField {
                field: format!("split[{index}].url"),
                url: &part.url,
            });
        let expired = self.expired_url.as_deref().map(|url| DestinationField {
            field: "expired_url".to_owned(),
            url,
        });
        rules.chain(split).chain(expired)
    }

    /// Returns the URLs of [`Self::destinations`], in the same order, to be changed.
    pub(super) fn destinations_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let rules = self.rules.iter_mut().map(|rule| &mut rule.url);
        let split = self.split.iter_mut().map(|part| &mut part.url);
        rules.chain(split).chain(&mut self.expired_url)
    }

    /// Returns the preview card's image: a path if it was uploaded, or else an absolute URL.
    pub(crate) fn image(&self) -> Option<&str> {
        self.preview.as_ref()?.image.as_deref()
    }
}
