//! Rules that send some visitors elsewhere.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::form_urlencoded;
use utoipa::ToSchema;

use crate::i18n::{Message, ranked_tags};
use crate::model::clicks::Agent;
use crate::model::links::Destination;
use crate::model::text::line;
use crate::model::time;
use crate::{Error, Result, message};

pub(super) const MAX_RULES: usize = 50;
const MAX_VALUES: usize = 250;
const MAX_QUERY_CHARACTERS: usize = 200;
pub const SYSTEMS: [&str; 7] = [
    "ios",
    "android",
    "harmonyos",
    "windows",
    "macos",
    "linux",
    "chromeos",
];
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

/// What rules and splits go by. What is not known is empty.
#[derive(Clone, Debug, Default)]
pub struct Visitor<'a> {
    pub system: &'a str,
    /// A second system whose rules hold too: Android, for a HarmonyOS that is built on it.
    pub base_system: &'a str,
    pub device: &'a str,
    /// As statistics name it, or as a rule does.
    pub browser: &'a str,
    pub country: &'a str,
    /// As in `Accept-Language`.
    pub languages: &'a str,
    pub query: &'a str,
    pub time: Timestamp,
    /// Evenly spread, and the same on each of this visitor's visits to the link.
    pub lot: u32,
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
    pub fn check(&self) -> Result<()> {
        let given =
            |value: &String| Vec::from_iter(Some(value.clone()).filter(|value| !value.is_empty()));
        let mut as_rule = Condition {
            system: given(&self.system),
            device: given(&self.device),
            browser: given(&self.browser),
            country: given(&self.country),
            after: Some(Timestamp::MIN),
            ..Condition::default()
        };
        as_rule.check("").map_err(|error| {
            let field = error
                .field()
                .unwrap_or_default()
                .trim_start_matches('.')
                .to_owned();
            error.moved_to(&field)
        })
    }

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
            lot: fastrand::u32(..),
        }
    }
}

pub(super) fn first_that_holds(rules: &[Rule], visitor: &Visitor) -> Option<usize> {
    let is_named = |tag: &&str| {
        rules
            .iter()
            .flat_map(|rule| &rule.when.language)
            .any(|range| covers(range, tag))
    };
    let language = ranked_tags(visitor.languages)
        .into_iter()
        .find(is_named)
        .unwrap_or_default();
    rules
        .iter()
        .position(|rule| rule.when.holds(visitor, language))
}

/// `zh-TW` covers `zh-Hant-TW`, and `zh` covers both.
fn covers(range: &str, tag: &str) -> bool {
    // Browsers name the region of Chinese, and leave its script to be understood.
    let tag = match tag.to_ascii_lowercase().split_once('-') {
        Some(("zh", region @ ("tw" | "hk" | "mo"))) => format!("zh-Hant-{region}"),
        Some(("zh", region @ ("cn" | "sg"))) => format!("zh-Hans-{region}"),
        _ => tag.to_owned(),
    };
    let (mut wanted, mut given) = (range.split('-'), tag.split(['-', '_']));
    wanted
        .next()
        .zip(given.next())
        .is_some_and(|(one, other)| one.eq_ignore_ascii_case(other))
        && wanted.all(|part| given.any(|other| part.eq_ignore_ascii_case(other)))
}

impl Condition {
    pub(super) fn holds_at(&self, time: Timestamp) -> bool {
        self.after.is_none_or(|after| time >= after)
            && self.before.is_none_or(|before| time < before)
    }

    fn holds(&self, visitor: &Visitor, language: &str) -> bool {
        let is_among = |list: &[String], value: &str| {
            list.is_empty() || list.iter().any(|entry| entry.eq_ignore_ascii_case(value))
        };
        let is_in_query = |(name, value): (&String, &Option<String>)| {
            form_urlencoded::parse(visitor.query.as_bytes()).any(|pair| {
                pair.0 == **name && value.as_ref().is_none_or(|value| pair.1 == **value)
            })
        };
        (is_among(&self.system, visitor.system) || is_among(&self.system, visitor.base_system))
            && is_among(&self.device, visitor.device)
            && (self.browser.is_empty() || self.browser.contains(&browser_value(visitor.browser)))
            && is_among(&self.country, visitor.country)
            && (self.language.is_empty()
                || self.language.iter().any(|range| covers(range, language)))
            && self.holds_at(visitor.time)
            && self.query.iter().all(is_in_query)
    }

    fn check(&mut self, field: &str) -> Result<()> {
        check_list(&format!("{field}.system"), &mut self.system, |typed| {
            one_of(&SYSTEMS, typed)
        })?;
        check_list(&format!("{field}.device"), &mut self.device, |typed| {
            one_of(&DEVICES, typed)
        })?;
        check_list(&format!("{field}.browser"), &mut self.browser, browser)?;
        check_list(&format!("{field}.country"), &mut self.country, country)?;
        check_list(&format!("{field}.language"), &mut self.language, language)?;
        let query_field = format!("{field}.query");
        check_length(&query_field, self.query.len())?;
        for text in self.query.keys().chain(self.query.values().flatten()) {
            line::parse(&query_field, text, MAX_QUERY_CHARACTERS)?;
        }
        if self
            .after
            .zip(self.before)
            .is_some_and(|(after, before)| before <= after)
        {
            return Err(Error::invalid(
                &format!("{field}.before"),
                message!("range-backwards"),
            ));
        }
        if *self == Self::default() {
            Err(Error::invalid(field, message!("rule-without-condition")))
        } else {
            Ok(())
        }
    }
}

pub(crate) fn check(rules: &mut [Rule]) -> Result<()> {
    if rules.len() > MAX_RULES {
        return Err(Error::invalid(
            "rules",
            message!("too-many-entries", limit = MAX_RULES),
        ));
    }
    for (index, rule) in rules.iter_mut().enumerate() {
        rule.url = Destination::parse_at(&format!("rules[{index}].url"), &rule.url)?;
        rule.when.check(&format!("rules[{index}].when"))?;
    }
    Ok(())
}

fn check_length(field: &str, length: usize) -> Result<()> {
    if length > MAX_VALUES {
        Err(Error::invalid(
            field,
            message!("too-many-entries", limit = MAX_VALUES),
        ))
    } else {
        Ok(())
    }
}

fn check_list(
    field: &str,
    list: &mut [String],
    parse: impl Fn(&str) -> Result<String, Message>,
) -> Result<()> {
    check_length(field, list.len())?;
    for value in list {
        *value = parse(value.trim()).map_err(|reason| Error::invalid(field, reason))?;
    }
    Ok(())
}

fn one_of(choices: &[&str], typed: &str) -> Result<String, Message> {
    let value = typed.to_ascii_lowercase();
    if choices.contains(&value.as_str()) {
        Ok(value)
    } else {
        Err(message!("not-a-choice", choices = choices.join(", ")))
    }
}

fn browser(typed: &str) -> Result<String, Message> {
    let values: BTreeSet<String> = Agent::browser_names().map(browser_value).collect();
    let choices: Vec<&str> = values.iter().map(String::as_str).collect();
    one_of(&choices, &browser_value(typed))
}

/// A browser's name as rules hold it: `Samsung Internet` is `samsung-internet`.
fn browser_value(name: &str) -> String {
    name.to_ascii_lowercase().replace([' ', '_'], "-")
}

fn country(typed: &str) -> Result<String, Message> {
    let code = typed.to_ascii_uppercase();
    // No visitor is ever from "UK": its code is GB.
    let is_a_code =
        code.len() == 2 && code.bytes().all(|byte| byte.is_ascii_uppercase()) && code != "UK";
    if is_a_code {
        Ok(code)
    } else {
        Err(message!("country-format", value = line::excerpt(typed)))
    }
}

fn language(typed: &str) -> Result<String, Message> {
    let tag = typed.replace('_', "-");
    let is_part = |(index, part): (usize, &str)| {
        (2..=if index == 0 { 3 } else { 8 }).contains(&part.len())
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    if tag.len() <= 35 && tag.split('-').enumerate().all(is_part) {
        Ok(tag)
    } else {
        Err(message!("language-format", value = line::excerpt(typed)))
    }
}
