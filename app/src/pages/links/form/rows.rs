//! The routing rules and the parts of a weighted split, each of which is a row of fields with names
//! such as `rules[0].when.country` and `split[1].weight`.
//!
//! The buttons that add, remove and reorder rows need no script: they post the form with an `intent`
//! such as `remove rules 2`.

use std::collections::{BTreeMap, HashMap};

use duan_core::Result;
use duan_core::model::links::options::{self, Condition, Rule, SplitPart};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use url::form_urlencoded;

use super::options::read_number;
use super::split_list;
use crate::web::local_time::{format_time, read_time};
use crate::web::{Fields, geography};

pub const ADD_RULE: &str = "add rules";
pub const ADD_SPLIT_PART: &str = "add split";
/// The weight of a split's part if its field is left empty.
pub const DEFAULT_WEIGHT: i64 = 50;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RuleRow {
    #[serde(rename = "when.system")]
    pub systems: Vec<String>,
    #[serde(rename = "when.device")]
    pub devices: Vec<String>,
    #[serde(rename = "when.browser")]
    pub browsers: Vec<String>,
    #[serde(rename = "when.country")]
    pub countries: Vec<String>,
    #[serde(rename = "when.language")]
    pub languages: Vec<String>,
    #[serde(rename = "when.after")]
    pub after: String,
    #[serde(rename = "when.before")]
    pub before: String,
    #[serde(rename = "when.query")]
    pub query: String,
    pub url: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SplitRow {
    pub url: String,
    pub weight: String,
}

impl RuleRow {
    /// Returns the row of a rule, with its times in `zone`.
    pub fn new(rule: &Rule, zone: &TimeZone) -> Self {
        let when = &rule.when;
        Self {
            systems: when.system.clone(),
            devices: when.device.clone(),
            browsers: when.browser.clone(),
            countries: when.country.clone(),
            languages: when.language.clone(),
            after: format_time(when.after, zone),
            before: format_time(when.before, zone),
            query: format_query_condition(&when.query),
            url: rule.url.clone(),
        }
    }

    pub fn browser_values(&self) -> Vec<String> {
        let browsers = options::browsers();
        read_values(&self.browsers, |typed| {
            let mut known = browsers.iter();
            known.find_map(|(value, name)| {
                name.eq_ignore_ascii_case(typed).then_some(value.as_str())
            })
        })
    }

    pub fn country_values(&self) -> Vec<String> {
        read_values(&self.countries, geography::country_code)
    }

    pub fn language_values(&self) -> Vec<String> {
        read_values(&self.languages, geography::language_code)
    }

    /// Reads the rule as it was typed. Errors name the row by its `index`.
    fn read(&self, index: usize, zone: &TimeZone) -> Result<Rule> {
        let when = Condition {
            system: self.systems.clone(),
            device: self.devices.clone(),
            browser: self.browser_values(),
            country: self.country_values(),
            language: self.language_values(),
            after: read_time(&format!("rules[{index}].when.after"), &self.after, zone)?,
            before: read_time(&format!("rules[{index}].when.before"), &self.before, zone)?,
            query: parse_query_condition(&self.query),
        };
        let url = self.url.clone();
        Ok(Rule { when, url })
    }
}

/// Reads a list whose entries are values, or names between commas. `value_of` knows the names.
fn read_values<'a>(entries: &[String], value_of: impl Fn(&str) -> Option<&'a str>) -> Vec<String> {
    let read_part = |part: &str| match value_of(part.trim()) {
        Some(value) => vec![value.to_owned()],
        None => split_list(part),
    };
    let parts = entries.iter().flat_map(|entry| entry.split([',', '，']));
    parts.flat_map(read_part).collect()
}

impl SplitRow {
    pub fn new(part: &SplitPart) -> Self {
        Self {
            url: part.url.clone(),
            weight: part.weight.to_string(),
        }
    }
}

/// Returns a text that is the same for all rows with the same values.
fn canonical(row: &impl Serialize) -> String {
    Fields::from_struct(row).canonical()
}

pub(super) fn differ<Row: Serialize>(typed: &[Row], stored: &[Row]) -> bool {
    typed.iter().map(canonical).ne(stored.iter().map(canonical))
}

/// Reads the rules.
///
/// The form shows times only to the minute. So that saving does not round them, a rule or a time that
/// the user left alone is taken from `stored_rules`.
pub(super) fn read_rules(
    rows: &[RuleRow],
    stored_rules: &[Rule],
    zone: &TimeZone,
) -> Result<Vec<Rule>> {
    let mut stored_by_row: HashMap<String, &Rule> = HashMap::new();
    let mut stored_after_times = Vec::new();
    let mut stored_before_times = Vec::new();
    for rule in stored_rules {
        stored_by_row
            .entry(canonical(&RuleRow::new(rule, zone)))
            .or_insert(rule);
        stored_after_times.extend(rule.when.after);
        stored_before_times.extend(rule.when.before);
    }

    let mut rules = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        if let Some(&unchanged_rule) = stored_by_row.get(&canonical(row)) {
            rules.push(unchanged_rule.clone());
            continue;
        }
        let mut rule = row.read(index, zone)?;
        rule.when.after = prefer_stored_time(rule.when.after, &stored_after_times, zone);
        rule.when.before = prefer_stored_time(rule.when.before, &stored_before_times, zone);
        rules.push(rule);
    }
    Ok(rules)
}

pub(super) fn read_split(rows: &[SplitRow]) -> Result<Vec<SplitPart>> {
    let mut parts = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let weight = read_number(&format!("split[{index}].weight"), &row.weight)?;
        parts.push(SplitPart {
            url: row.url.clone(),
            weight: weight.unwrap_or(DEFAULT_WEIGHT),
        });
    }
    Ok(parts)
}

/// Changes the posted rows as the pressed button asks. Its intent is `<action> <list> [<index>]`.
///
/// The index is the one that the row had on the page, so this must run before empty rows are
/// dropped. A row that is added is empty and has no fields yet: the page just draws it.
pub fn apply_row_button(fields: &mut Fields) {
    let intent = fields.value("intent");
    let mut words = intent.split(' ');
    let action = words.next().unwrap_or_default();
    let Some(list @ ("rules" | "split")) = words.next() else {
        return;
    };
    let index = words.next().and_then(|word| word.parse::<usize>().ok());

    let mut rows = fields.numbered_rows(list);
    match (action, index) {
        ("remove", Some(index)) => {
            rows.remove(&index);
        }
        ("raise", Some(index)) if index > 0 => swap_rows(&mut rows, index - 1, index),
        // A split replaces the destination, so a new split starts with that as its first part.
        _ if intent == ADD_SPLIT_PART && rows.is_empty() => {
            let first = SplitRow {
                url: fields.value("url"),
                weight: DEFAULT_WEIGHT.to_string(),
            };
            rows.insert(0, Fields::from_struct(&first));
        }
        _ => {}
    }
    fields.set_rows(list, rows.into_values());
}

/// Swaps two rows. Either may be absent, since the map holds no empty rows.
fn swap_rows(rows: &mut BTreeMap<usize, Fields>, first_index: usize, second_index: usize) {
    let first_row = rows.remove(&first_index);
    let second_row = rows.remove(&second_index);
    if let Some(row) = second_row {
        rows.insert(first_index, row);
    }
    if let Some(row) = first_row {
        rows.insert(second_index, row);
    }
}

/// Returns the first stored time that the form would show as the typed one, or else the typed one.
fn prefer_stored_time(
    typed: Option<Timestamp>,
    stored_times: &[Timestamp],
    zone: &TimeZone,
) -> Option<Timestamp> {
    let typed_text = format_time(typed, zone);
    stored_times
        .iter()
        .copied()
        .find(|&time| format_time(Some(time), zone) == typed_text)
        .or(typed)
}

/// Formats the query parameters that a rule requires, as [`parse_query_condition`] reads them.
fn format_query_condition(parameters: &BTreeMap<String, Option<String>>) -> String {
    let mut query = form_urlencoded::Serializer::new(String::new());
    for (name, value) in parameters {
        match value {
            Some(value) => query.append_pair(name, value),
            None => query.append_key_only(name),
        };
    }
    query.finish()
}

/// Parses the query parameters that a rule requires, such as `ref=mail&beta`. A name without `=`
/// gets `None`, which matches any value.
fn parse_query_condition(typed: &str) -> BTreeMap<String, Option<String>> {
    let mut parameters = BTreeMap::new();
    for pair in typed.trim().trim_start_matches('?').split('&') {
        let mut decoded = form_urlencoded::parse(pair.as_bytes()).into_owned();
        if let Some((name, value)) = decoded.next() {
            let has_value = pair.contains('=');
            parameters.insert(name, has_value.then_some(value));
        }
    }
    parameters
}
