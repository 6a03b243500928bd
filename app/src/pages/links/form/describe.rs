//! Puts a link's routing rules, its weighted split and its kind of redirect into words.

use duan_core::model::clicks::Dimension;
use duan_core::model::links::RedirectStatus;
use duan_core::model::links::options::{self, DEVICES, Rule, SYSTEMS, SplitPart};
use duan_core::model::links::readable_url::readable;

use super::rows::{DEFAULT_WEIGHT, RuleRow, SplitRow};
use crate::components::{Choice, format_local_time, label_of, sorted_choices};
use crate::pages::stats::labels;
use crate::web::text::{self, t};
use crate::web::{geography, viewer};

/// The display names of [`SYSTEMS`], in the same order.
const SYSTEM_LABELS: [&str; SYSTEMS.len()] = [
    "iOS",
    "Android",
    "HarmonyOS",
    "Windows",
    "macOS",
    "Linux",
    "ChromeOS",
];

/// Describes stored rules, one to a line, with times in the viewer's time zone.
pub fn rules(rules: &[Rule]) -> String {
    let zone = viewer().time_zone();
    let rows: Vec<RuleRow> = rules.iter().map(|rule| RuleRow::new(rule, &zone)).collect();
    rule_rows(&rows)
}

/// Describes a stored split, one part to a line.
pub fn split(parts: &[SplitPart]) -> String {
    let rows: Vec<SplitRow> = parts.iter().map(SplitRow::new).collect();
    split_rows(&rows)
}

/// Describes rows of rules, in lines such as `1. Country: Germany → https://example.com/de`.
pub fn rule_rows(rows: &[RuleRow]) -> String {
    let mut lines = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let number = index + 1;
        let conditions = describe_conditions(row);
        let url = readable(&row.url);
        lines.push(format!("{number}. {conditions} → {url}"));
    }
    lines.join("\n")
}

/// Describes the rows of a split, in lines such as `50 × https://example.com/a`.
pub fn split_rows(rows: &[SplitRow]) -> String {
    let describe_row = |row: &SplitRow| {
        let weight = super::non_blank(&row.weight).unwrap_or_else(|| DEFAULT_WEIGHT.to_string());
        format!("{weight} × {}", readable(&row.url))
    };
    let lines: Vec<String> = rows.iter().map(describe_row).collect();
    lines.join("\n")
}

/// Lists the conditions that a rule's row sets, on one line.
fn describe_conditions(row: &RuleRow) -> String {
    let names = |values: Vec<String>, name: fn(&str) -> String| {
        let names: Vec<String> = values.iter().map(|value| name(value)).collect();
        names.join(", ")
    };
    text::join_with_dots([
        labelled(
            t!("dimension-system"),
            &join_labels(&row.systems, &system_choices()),
        ),
        labelled(
            t!("dimension-device"),
            &join_labels(&row.devices, &device_choices()),
        ),
        labelled(
            t!("dimension-browser"),
            &names(row.browser_values(), browser_name),
        ),
        labelled(
            t!("dimension-country"),
            &names(row.country_values(), country_name),
        ),
        labelled(
            t!("language"),
            &names(row.language_values(), geography::language_name),
        ),
        labelled(t!("range-from"), &format_local_time(&row.after)),
        labelled(t!("rule-before"), &format_local_time(&row.before)),
        labelled(t!("rule-query"), &row.query),
    ])
}

/// Joins the labels of the chosen values with commas.
fn join_labels(chosen: &[String], choices: &[Choice]) -> String {
    let labels: Vec<String> = chosen
        .iter()
        .map(|value| label_of(choices, value))
        .collect();
    labels.join(", ")
}

/// Returns `label: value`, or `None` if the value is empty.
fn labelled(label: String, value: &str) -> Option<String> {
    (!value.is_empty()).then(|| format!("{label}: {value}"))
}

/// Names a redirect status by its HTTP code and by whether it is permanent.
pub fn redirect_status_label(status: RedirectStatus) -> String {
    let code = status.code().to_string();
    if status.is_permanent() {
        t!("redirect-permanent", code = code)
    } else {
        t!("redirect-temporary", code = code)
    }
}

/// The operating systems that a rule can match.
pub fn system_choices() -> Vec<Choice> {
    SYSTEMS
        .into_iter()
        .zip(SYSTEM_LABELS)
        .map(|(value, label)| Choice::new(value, label.to_owned()))
        .collect()
}

/// The kinds of device that a rule can match.
pub fn device_choices() -> Vec<Choice> {
    DEVICES
        .into_iter()
        .map(|device| Choice::new(device, labels::value(Dimension::Device, device)))
        .collect()
}

pub fn browser_name(value: &str) -> String {
    let name = options::browsers().get(value).copied();
    labels::value(Dimension::Browser, name.unwrap_or(value))
}

/// Names a country by its code in either case.
pub fn country_name(code: &str) -> String {
    match code.len() {
        2 => geography::country_name(&code.to_ascii_uppercase()),
        _ => code.to_owned(),
    }
}

/// The browsers and apps that a rule can match.
pub fn browser_choices() -> Vec<Choice> {
    let to_choice = |(value, name): (String, &str)| {
        Choice::new(&value, labels::value(Dimension::Browser, name))
    };
    options::browsers().into_iter().map(to_choice).collect()
}

pub fn country_choices() -> Vec<Choice> {
    sorted_choices(geography::country_codes(), geography::country_name)
}

pub fn language_choices() -> Vec<Choice> {
    sorted_choices(geography::language_codes(), geography::language_name)
}
