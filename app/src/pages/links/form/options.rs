//! Converts a link's options to the fields of its form, and back.
//!
//! The routing rules and the parts of a weighted split are lists. Each item is a row of fields,
//! with names such as `rules[0].when.country` and `split[1].weight`.

use std::collections::{BTreeMap, HashMap};

use duan_core::links::LinkPatch;
use duan_core::model::links::Options;
use duan_core::model::links::options::{Card, Condition, Rule, SplitPart};
use duan_core::{Error, Result, message};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use url::form_urlencoded;

use super::times::format_time;
use super::{LinkForm, split_list};
use crate::web::{Fields, Viewer};

/// The names of the fields for all options except the password, whose stored value is never shown.
pub(super) const FIELD_NAMES: [&str; 9] = [
    "starts_at",
    "max_clicks",
    "confirm",
    "expired_url",
    "forward_query",
    "forward_path",
    "preview",
    "rules",
    "split",
];

/// The weight of a split's part if its field is left empty.
pub(super) const DEFAULT_WEIGHT: i64 = 50;

impl LinkForm {
    /// Fills the fields of all options except the password.
    pub(super) fn write_options(&mut self, options: &Options, viewer: &Viewer) {
        let zone = self.zone(viewer);
        let max_clicks = options.max_clicks.map(|limit| limit.to_string());
        let expired_url = options.expired_url.as_deref();
        self.push("starts_at", format_time(options.starts_at, &zone));
        self.push("max_clicks", max_clicks.unwrap_or_default());
        self.push("expired_url", expired_url.unwrap_or_default());
        self.push("confirm", checkbox_value(options.confirm));
        self.push("forward_query", checkbox_value(options.forward_query));
        self.push("forward_path", checkbox_value(options.forward_path));

        let card = options.preview.clone().unwrap_or_default();
        self.write_card(card.with_absolute_image_url(&viewer.duan.config.public_url));

        let rule_rows = options.rules.iter().map(|rule| rule_to_row(rule, &zone));
        self.set_rows("rules", rule_rows);
        let split_rows = options
            .split
            .iter()
            .map(|part| split_part_to_row(&part.url, part.weight));
        self.set_rows("split", split_rows);
    }

    /// Replaces the fields of the preview card.
    pub fn write_card(&mut self, card: Card) {
        self.set("preview.title", card.title.unwrap_or_default());
        self.set("preview.description", card.description.unwrap_or_default());
        self.set("preview.image", card.image.unwrap_or_default());
    }

    /// Reads the fields of the preview card.
    pub(super) fn read_card(&self) -> Card {
        Card {
            title: self.non_blank("preview.title"),
            description: self.non_blank("preview.description"),
            image: self.non_blank("preview.image"),
        }
    }

    /// Reads the options that differ from the stored ones. `stored_form` holds `stored_options`
    /// as fields, so that the two sides can be compared as text.
    pub(super) fn read_changed_options(
        &self,
        viewer: &Viewer,
        stored_form: &Self,
        stored_options: &Options,
    ) -> Result<LinkPatch> {
        let is_changed = |name: &str| self.differs_from(stored_form, name);
        let changed_checkbox = |name: &str| is_changed(name).then(|| self.is_checked(name));
        Ok(LinkPatch {
            starts_at: is_changed("starts_at")
                .then(|| self.read_time("starts_at", viewer))
                .transpose()?,
            max_clicks: is_changed("max_clicks")
                .then(|| self.read_number("max_clicks"))
                .transpose()?,
            password: self.read_password(),
            confirm: changed_checkbox("confirm"),
            expired_url: is_changed("expired_url").then(|| self.non_blank("expired_url")),
            forward_query: changed_checkbox("forward_query"),
            forward_path: changed_checkbox("forward_path"),
            preview: is_changed("preview").then(|| Some(self.read_card())),
            rules: is_changed("rules")
                .then(|| self.read_rules(viewer, &stored_options.rules))
                .transpose()?,
            split: is_changed("split").then(|| self.read_split()).transpose()?,
            ..LinkPatch::default()
        })
    }

    /// Reads the new password. `None` leaves the password as it is, and `Some(None)` removes it.
    fn read_password(&self) -> Option<Option<String>> {
        let typed = self.value("password");
        if !typed.is_empty() {
            Some(Some(typed))
        } else if self.is_checked("remove_password") {
            Some(None)
        } else {
            None
        }
    }

    /// Reads the rules.
    ///
    /// The form shows times only to the minute. So that saving does not round them, a rule or a
    /// time that the user left alone is taken from `stored_rules`.
    fn read_rules(&self, viewer: &Viewer, stored_rules: &[Rule]) -> Result<Vec<Rule>> {
        let zone = self.zone(viewer);
        let mut stored_by_row: HashMap<String, &Rule> = HashMap::new();
        let mut stored_after_times = Vec::new();
        let mut stored_before_times = Vec::new();
        for rule in stored_rules {
            let row_text = rule_to_row(rule, &zone).canonical();
            stored_by_row.entry(row_text).or_insert(rule);
            stored_after_times.extend(rule.when.after);
            stored_before_times.extend(rule.when.before);
        }

        let mut rules = Vec::new();
        for (index, row) in self.rows("rules").iter().enumerate() {
            if let Some(&unchanged_rule) = stored_by_row.get(&row.canonical()) {
                rules.push(unchanged_rule.clone());
                continue;
            }
            let mut rule = self.read_rule(index, viewer)?;
            rule.when.after = prefer_stored_time(rule.when.after, &stored_after_times, &zone);
            rule.when.before = prefer_stored_time(rule.when.before, &stored_before_times, &zone);
            rules.push(rule);
        }
        Ok(rules)
    }

    /// Reads the rule in the row with this index, as it was typed.
    fn read_rule(&self, index: usize, viewer: &Viewer) -> Result<Rule> {
        let field = |condition: &str| format!("rules[{index}].when.{condition}");
        let when = Condition {
            system: self.all(&field("system")),
            device: self.all(&field("device")),
            browser: split_list(self.get(&field("browser"))),
            country: split_list(self.get(&field("country"))),
            language: split_list(self.get(&field("language"))),
            after: self.read_time(&field("after"), viewer)?,
            before: self.read_time(&field("before"), viewer)?,
            query: parse_query_condition(self.get(&field("query"))),
        };
        let url = self.value(&format!("rules[{index}].url"));
        Ok(Rule { when, url })
    }

    fn read_split(&self) -> Result<Vec<SplitPart>> {
        let mut parts = Vec::new();
        for index in 0..self.rows("split").len() {
            let weight = self.read_number(&format!("split[{index}].weight"))?;
            parts.push(SplitPart {
                url: self.value(&format!("split[{index}].url")),
                weight: weight.unwrap_or(DEFAULT_WEIGHT),
            });
        }
        Ok(parts)
    }

    /// Reads the field `name` as a whole number. It is `None` if the field is empty.
    fn read_number(&self, name: &str) -> Result<Option<i64>> {
        let Some(typed) = self.non_blank(name) else {
            return Ok(None);
        };
        match typed.trim().parse() {
            Ok(number) => Ok(Some(number)),
            Err(_) => Err(Error::invalid(name, message!("number-format"))),
        }
    }
}

/// The value that a posted form has for a checkbox.
fn checkbox_value(is_ticked: bool) -> &'static str {
    if is_ticked { "true" } else { "" }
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

/// The row of fields for one part of a split.
pub(super) fn split_part_to_row(url: &str, weight: i64) -> Fields {
    let mut row = Fields::default();
    row.push("url", url);
    row.push("weight", weight);
    row
}

/// The row of fields for one rule, with its times in `zone`.
pub(super) fn rule_to_row(rule: &Rule, zone: &TimeZone) -> Fields {
    let when = &rule.when;
    let mut row = Fields::default();
    for system in &when.system {
        row.push("when.system", system);
    }
    for device in &when.device {
        row.push("when.device", device);
    }
    row.push("when.browser", when.browser.join(", "));
    row.push("when.country", when.country.join(", "));
    row.push("when.language", when.language.join(", "));
    row.push("when.after", format_time(when.after, zone));
    row.push("when.before", format_time(when.before, zone));
    row.push("when.query", format_query_condition(&when.query));
    row.push("url", &rule.url);
    row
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
