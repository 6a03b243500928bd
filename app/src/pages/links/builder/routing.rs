//! The builder's fields for routing rules and for a weighted split.

use leptos::prelude::*;

use super::rule_tester::render_rule_tester;
use super::{Builder, text_field, time_field};
use crate::components::{
    CheckboxGroup, Chip, ChipsField, Choice, Field, FieldMessage, IntentButton, SharedSuggestions,
    Suggestions, conflict_notice,
};
use crate::pages::links::form::LinkForm;
use crate::pages::links::form::describe::{self, device_choices, system_choices};
use crate::pages::links::form::rows::{
    ADD_RULE, ADD_SPLIT_PART, DEFAULT_WEIGHT, RuleRow, SplitRow,
};
use crate::web::geography;
use crate::web::text::t;

const BROWSERS_ID: &str = "browsers";
const COUNTRIES_ID: &str = "countries";
const LANGUAGES_ID: &str = "languages";

/// Renders the rules, the split, and a tester for the rules.
pub(super) fn render(builder: &Builder) -> AnyView {
    let form = &builder.form;
    let mut rules = form.rules.clone();
    if form.intent == ADD_RULE {
        rules.push(RuleRow::default());
    }
    let mut split = form.split.clone();
    if form.intent == ADD_SPLIT_PART {
        split.push(SplitRow::default());
    }
    let rule_tester = (!rules.is_empty()).then(|| render_rule_tester(form, &builder.dry_run));
    view! {
        {render_rules(form, &rules)}
        {render_split(&split)}
        {rule_tester}
    }
    .into_any()
}

fn render_rules(form: &LinkForm, rules: &[RuleRow]) -> AnyView {
    let conflict = conflict_notice("rules", |fields| {
        describe::rule_rows(&LinkForm::from_merged(fields).rules)
    });
    let rows = rules
        .iter()
        .enumerate()
        .map(|(index, row)| render_rule(form, index, row))
        .collect_view();
    let suggestions = (!rules.is_empty()).then(|| {
        view! {
            <SharedSuggestions id=BROWSERS_ID choices=describe::browser_choices() />
            <SharedSuggestions id=COUNTRIES_ID choices=describe::country_choices() />
            <SharedSuggestions id=LANGUAGES_ID choices=describe::language_choices() />
        }
    });
    view! {
        {suggestions}
        <p id="rules-intro" class="hint">{t!("rules-intro")}</p>
        {conflict}
        {rows}
        <FieldMessage name="rules" hint=None />
        <div id="rules"><IntentButton intent=ADD_RULE label=t!("rule-add") anchor="rules" /></div>
    }
    .into_any()
}

fn render_rule(form: &LinkForm, index: usize, row: &RuleRow) -> AnyView {
    let raise_button = (index > 0).then(|| {
        let intent = format!("raise rules {index}");
        view! { <IntentButton intent label=t!("rule-raise") anchor="routing" /> }
    });
    let remove_intent = format!("remove rules {index}");
    view! {
        <fieldset id=format!("rule-{index}") class="row stack">
            <legend>{t!("rule-number", number = index + 1)}</legend>
            <FieldMessage name=format!("rules[{index}].when") hint=None />
            <div class="field-grid">
                {render_conditions(form, index, row)}
                <div class="wide">
                    {text_field(&format!("rules[{index}].url"), t!("rule-url"), &row.url, String::new())}
                </div>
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
fn render_conditions(form: &LinkForm, index: usize, row: &RuleRow) -> AnyView {
    let field = |condition: &str| format!("rules[{index}].when.{condition}");
    view! {
        <CheckboxGroup
            name=field("system")
            label=t!("dimension-system")
            choices=system_choices()
            chosen=row.systems.clone()
        />
        <CheckboxGroup
            name=field("device")
            label=t!("dimension-device")
            choices=device_choices()
            chosen=row.devices.clone()
        />
        <ChipsField
            name=field("browser")
            label=t!("dimension-browser")
            chosen=chips(row.browser_values(), describe::browser_name)
            suggestions=Suggestions::Shared(BROWSERS_ID)
            placeholder=t!("rule-any")
        />
        <ChipsField
            name=field("country")
            label=t!("dimension-country")
            chosen=chips(row.country_values(), describe::country_name)
            suggestions=Suggestions::Shared(COUNTRIES_ID)
            placeholder=t!("rule-any")
        />
        <ChipsField
            name=field("language")
            label=t!("language")
            chosen=chips(row.language_values(), geography::language_name)
            suggestions=Suggestions::Shared(LANGUAGES_ID)
            placeholder=t!("rule-any")
            hint=t!("rule-language-hint")
        />
        {text_field(&field("query"), t!("rule-query"), &row.query, t!("rule-query-hint"))}
        {time_field(form, &field("after"), t!("range-from"), &row.after)}
        {time_field(form, &field("before"), t!("rule-before"), &row.before)}
    }
    .into_any()
}

fn chips(values: Vec<String>, name: fn(&str) -> String) -> Vec<Chip> {
    values
        .iter()
        .map(|value| Choice::new(value, name(value)).into())
        .collect()
}

fn render_split(split: &[SplitRow]) -> AnyView {
    let conflict = conflict_notice("split", |fields| {
        describe::split_rows(&LinkForm::from_merged(fields).split)
    });
    let rows = split
        .iter()
        .enumerate()
        .map(|(index, row)| render_split_part(index, row))
        .collect_view();
    view! {
        <p id="split-intro" class="hint">{t!("split-intro")}</p>
        {conflict}
        {rows}
        <FieldMessage name="split" hint=None />
        <div id="split"><IntentButton intent=ADD_SPLIT_PART label=t!("split-add") anchor="split" /></div>
    }
    .into_any()
}

fn render_split_part(index: usize, row: &SplitRow) -> AnyView {
    let url_label = t!("split-side", number = index + 1);
    let remove_intent = format!("remove split {index}");
    view! {
        <div id=format!("side-{index}") class="side">
            {text_field(&format!("split[{index}].url"), url_label, &row.url, String::new())}
            <Field
                name=format!("split[{index}].weight")
                label=t!("split-weight")
                value=row.weight.clone()
                placeholder=DEFAULT_WEIGHT.to_string()
                keyboard="numeric"
            />
            <IntentButton intent=remove_intent label=t!("remove") anchor="split" />
        </div>
    }
    .into_any()
}
