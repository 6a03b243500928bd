//! The section of the edit form for routing rules and for a weighted split.
//!
//! Each rule and each part of the split is a row of fields. The buttons that add, remove and
//! reorder rows need no script: they post the form with an `intent` such as `remove rules 2`.

use std::collections::BTreeMap;

use duan_core::model::clicks::Dimension;
use duan_core::model::links::Link;
use duan_core::model::links::options::{DEVICES, SYSTEMS};
use leptos::prelude::*;

use super::options::{DEFAULT_WEIGHT, split_part_to_row};
use super::rule_tester::render_rule_tester;
use super::sections::CollapsibleSection;
use super::{LinkForm, describe};
use crate::components::{
    CheckboxGroup, Choice, Field, FieldMessage, IntentButton, conflict_notice,
};
use crate::pages::stats::labels;
use crate::web::Fields;
use crate::web::text::t;

const ADD_RULE: &str = "add rules";
const ADD_SPLIT_PART: &str = "add split";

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

/// Changes the posted rows as the pressed button asks. Its intent is `<action> <list> [<index>]`.
///
/// The index is the one that the row had on the page, so this must run before empty rows are
/// dropped. A row that is added is empty and has no fields yet: [`RoutingSection`] just draws it.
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
            rows.insert(0, split_part_to_row(fields.get("url"), DEFAULT_WEIGHT));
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

/// How many rows of a list to draw: those that are filled in, and an empty one if the button with
/// `add_intent` was pressed.
fn count_rows_to_draw(form: &LinkForm, list: &str, add_intent: &str) -> usize {
    let filled_rows = form.rows(list).len();
    if form.intent() == add_intent {
        filled_rows + 1
    } else {
        filled_rows
    }
}

/// The rules, the split, and a tester for the rules.
///
/// `dry_run` is the link as saving the form would leave it, or the message of the error that saving
/// would give.
#[component]
pub fn RoutingSection(form: LinkForm, dry_run: Result<Link, String>) -> impl IntoView {
    let rule_count = count_rows_to_draw(&form, "rules", ADD_RULE);
    let part_count = count_rows_to_draw(&form, "split", ADD_SPLIT_PART);
    let open = rule_count + part_count > 0 || form.needs_showing(&["rules", "split"]);
    let rule_tester = (rule_count > 0).then(|| render_rule_tester(&form, dry_run));
    view! {
        <CollapsibleSection id="routing" title=t!("routing") open>
            {render_rules(&form, rule_count)}
            {render_split(&form, part_count)}
            {rule_tester}
        </CollapsibleSection>
    }
}

fn render_rules(form: &LinkForm, row_count: usize) -> AnyView {
    let conflict_notice = conflict_notice("rules", |form| describe::rule_rows(&form.rows("rules")));
    let rows = (0..row_count)
        .map(|index| render_rule(form, index))
        .collect_view();
    view! {
        <p class="hint">{t!("rules-intro")}</p>
        {conflict_notice}
        {rows}
        <FieldMessage name="rules" hint=None />
        <div id="rules"><IntentButton intent=ADD_RULE label=t!("rule-add") anchor="rules" /></div>
    }
    .into_any()
}

fn render_rule(form: &LinkForm, index: usize) -> AnyView {
    let url_name = format!("rules[{index}].url");
    let url = form.value(&url_name);
    let raise_button = (index > 0).then(|| {
        let intent = format!("raise rules {index}");
        view! { <IntentButton intent label=t!("rule-raise") anchor="routing" /> }
    });
    let remove_intent = format!("remove rules {index}");
    view! {
        <fieldset class="row stack">
            <legend>{t!("rule-number", number = index + 1)}</legend>
            <FieldMessage name=format!("rules[{index}].when") hint=None />
            <div class="field-grid">
                {render_conditions(form, index)}
                <Field name=url_name label=t!("rule-url") value=url keyboard="url" />
            </div>
            <div class="actions">
                {raise_button}
                <IntentButton intent=remove_intent label=t!("remove") anchor="routing" />
            </div>
        </fieldset>
    }
    .into_any()
}

/// Renders the fields that say which visitors the rule with this index applies to.
fn render_conditions(form: &LinkForm, index: usize) -> AnyView {
    let field = |condition: &str| format!("rules[{index}].when.{condition}");
    view! {
        <CheckboxGroup
            name=field("system")
            label=t!("dimension-system")
            choices=system_choices()
            chosen=form.all(&field("system"))
        />
        <CheckboxGroup
            name=field("device")
            label=t!("dimension-device")
            choices=device_choices()
            chosen=form.all(&field("device"))
        />
        {form.text_field(&field("browser"), t!("dimension-browser"), t!("rule-browser-hint"))}
        {form.text_field(&field("country"), t!("dimension-country"), t!("rule-country-hint"))}
        {form.text_field(&field("language"), t!("language"), t!("rule-language-hint"))}
        {form.time_field(&field("after"), t!("range-from"))}
        {form.time_field(&field("before"), t!("rule-before"))}
        {form.text_field(&field("query"), t!("rule-query"), t!("rule-query-hint"))}
    }
    .into_any()
}

fn render_split(form: &LinkForm, row_count: usize) -> AnyView {
    let conflict_notice =
        conflict_notice("split", |form| describe::split_rows(&form.rows("split")));
    let rows = (0..row_count)
        .map(|index| render_split_part(form, index))
        .collect_view();
    view! {
        <p class="hint">{t!("split-intro")}</p>
        {conflict_notice}
        {rows}
        <FieldMessage name="split" hint=None />
        <div id="split">
            <IntentButton intent=ADD_SPLIT_PART label=t!("split-add") anchor="split" />
        </div>
    }
    .into_any()
}

fn render_split_part(form: &LinkForm, index: usize) -> AnyView {
    let url_name = format!("split[{index}].url");
    let url = form.value(&url_name);
    let url_label = t!("split-side", number = index + 1);
    let weight_name = format!("split[{index}].weight");
    let weight = form.value(&weight_name);
    let remove_intent = format!("remove split {index}");
    view! {
        <div class="side">
            <Field name=url_name label=url_label value=url keyboard="url" />
            <Field
                name=weight_name
                label=t!("split-weight")
                value=weight
                placeholder=DEFAULT_WEIGHT.to_string()
                keyboard="numeric"
            />
            <IntentButton intent=remove_intent label=t!("remove") anchor="split" />
        </div>
    }
    .into_any()
}

/// The operating systems that a rule can match.
pub(super) fn system_choices() -> Vec<Choice> {
    SYSTEMS
        .into_iter()
        .zip(SYSTEM_LABELS)
        .map(|(value, label)| Choice::new(value, label.to_owned()))
        .collect()
}

/// The kinds of device that a rule can match.
pub(super) fn device_choices() -> Vec<Choice> {
    DEVICES
        .into_iter()
        .map(|device| Choice::new(device, labels::value(Dimension::Device, device)))
        .collect()
}
