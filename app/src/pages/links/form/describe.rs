//! Describes a link's routing rules and its weighted split as text, with the form's labels.
//!
//! The edit history and the notices about merge conflicts show these descriptions.

use duan_core::model::links::options::{Rule, SplitPart};
use duan_core::model::links::readable_url::readable;

use super::options::{DEFAULT_WEIGHT, rule_to_row, split_part_to_row};
use super::routing::{device_choices, system_choices};
use crate::components::{Choice, format_local_time, label_of};
use crate::web::text::{self, t};
use crate::web::{Fields, viewer};

/// Describes stored rules, one to a line, with times in the viewer's time zone.
pub fn rules(rules: &[Rule]) -> String {
    let zone = viewer().time_zone();
    let rows: Vec<Fields> = rules.iter().map(|rule| rule_to_row(rule, &zone)).collect();
    rule_rows(&rows)
}

/// Describes a stored split, one part to a line.
pub fn split(parts: &[SplitPart]) -> String {
    let rows: Vec<Fields> = parts
        .iter()
        .map(|part| split_part_to_row(&part.url, part.weight))
        .collect();
    split_rows(&rows)
}

/// Describes the form's rows of rules, in lines such as `1. Country: DE → https://example.com/de`.
pub(super) fn rule_rows(rows: &[Fields]) -> String {
    let mut lines = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let number = index + 1;
        let conditions = describe_conditions(row);
        let url = readable(row.get("url"));
        lines.push(format!("{number}. {conditions} → {url}"));
    }
    lines.join("\n")
}

/// Describes the form's rows of a split, in lines such as `50 × https://example.com/a`.
pub(super) fn split_rows(rows: &[Fields]) -> String {
    let mut lines = Vec::new();
    for row in rows {
        let weight = row
            .non_blank("weight")
            .unwrap_or_else(|| DEFAULT_WEIGHT.to_string());
        let url = readable(row.get("url"));
        lines.push(format!("{weight} × {url}"));
    }
    lines.join("\n")
}

/// Lists the conditions that a rule's row sets, on one line.
fn describe_conditions(row: &Fields) -> String {
    let systems = join_labels(&row.all("when.system"), &system_choices());
    let devices = join_labels(&row.all("when.device"), &device_choices());
    text::join_with_dots([
        labelled(t!("dimension-system"), &systems),
        labelled(t!("dimension-device"), &devices),
        labelled(t!("dimension-browser"), row.get("when.browser")),
        labelled(t!("dimension-country"), row.get("when.country")),
        labelled(t!("language"), row.get("when.language")),
        labelled(t!("range-from"), &format_local_time(row.get("when.after"))),
        labelled(
            t!("rule-before"),
            &format_local_time(row.get("when.before")),
        ),
        labelled(t!("rule-query"), row.get("when.query")),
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
