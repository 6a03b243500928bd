//! Form fields with a fixed set of values: drop-down lists and checkboxes.

use leptos::prelude::*;

use super::fields::message_id;
use super::{FieldMessage, conflict_notice};
use crate::web::text::{self, t};
use crate::web::{FormError, geography};

/// One option of a drop-down list or a group of checkboxes.
#[derive(Clone)]
pub struct Choice {
    /// The value that the form posts.
    pub value: String,
    /// The text that the user sees.
    pub label: String,
}

impl Choice {
    /// Creates a choice that posts `value` and is shown as `label`.
    pub fn new(value: &str, label: String) -> Self {
        Self {
            value: value.to_owned(),
            label,
        }
    }
}

/// A labelled drop-down list with `value` selected. It takes the focus if it has an error.
#[component]
pub fn Select(
    #[prop(into)] name: String,
    label: String,
    choices: Vec<Choice>,
    value: String,
    #[prop(optional)] hint: Option<String>,
) -> impl IntoView {
    let has_error = FormError::message_for(Some(&name)).is_some();
    let aria_invalid = has_error.then_some("true");
    let described_by = (has_error || hint.is_some()).then(|| message_id(&name));
    let conflict = conflict_notice(&name, |form| label_of(&choices, form.get(&name)));
    let options = choices
        .into_iter()
        .map(|choice| {
            let is_selected = choice.value == value;
            view! { <option value=choice.value selected=is_selected>{choice.label}</option> }
        })
        .collect_view();
    view! {
        <div class="field">
            <label for=name.clone()>{label}</label>
            <select
                id=name.clone()
                name=name.clone()
                autofocus=has_error
                aria-invalid=aria_invalid
                aria-describedby=described_by
            >
                {options}
            </select>
            {conflict}
            <FieldMessage name=name.clone() hint />
        </div>
    }
}

/// A labelled checkbox, which posts `true` when it is checked.
#[component]
pub fn Checkbox(name: &'static str, label: String, checked: bool, hint: String) -> impl IntoView {
    let conflict = conflict_notice(name, |form| {
        if form.is_checked(name) {
            t!("on")
        } else {
            t!("off")
        }
    });
    view! {
        <div class="stack tight">
            <label class="check">
                <input
                    type="checkbox"
                    name=name
                    value="true"
                    checked=checked
                    aria-describedby=(!hint.is_empty()).then(|| message_id(name))
                />
                {label}
            </label>
            {conflict}
            <FieldMessage name hint=Some(hint) />
        </div>
    }
}

/// A group of checkboxes that post under one name. Those with a value in `chosen` are checked.
#[component]
pub fn CheckboxGroup(
    name: String,
    label: String,
    choices: Vec<Choice>,
    chosen: Vec<String>,
) -> impl IntoView {
    let checkboxes = choices
        .into_iter()
        .map(|Choice { value, label }| {
            let is_checked = chosen.contains(&value);
            view! {
                <label class="check">
                    <input type="checkbox" name=name.clone() value=value checked=is_checked />
                    {label}
                </label>
            }
        })
        .collect_view();
    view! {
        <fieldset class="ticks">
            <legend>{label}</legend>
            {checkboxes}
            <FieldMessage name=name.clone() hint=None />
        </fieldset>
    }
}

/// Returns the label of the choice with this value, or the value itself if no choice has it.
pub fn label_of(choices: &[Choice], value: &str) -> String {
    match choices.iter().find(|choice| choice.value == value) {
        Some(choice) => choice.label.clone(),
        None => value.to_owned(),
    }
}

/// Makes a choice of each item in `all`. `name` gives the posted value, and `label` the label.
pub fn choices<T: Copy>(
    all: &[T],
    name: fn(T) -> &'static str,
    label: fn(T) -> String,
) -> Vec<Choice> {
    all.iter()
        .map(|item| Choice::new(name(*item), label(*item)))
        .collect()
}

/// Lists the time zones to choose from: those named after a place, UTC, and the viewer's own.
pub fn time_zone_choices() -> Vec<Choice> {
    let available = jiff::tz::db().available().map(|name| name.to_string());
    let mut names: Vec<String> = available
        .filter(|name| name.contains('/') && !name.starts_with("Etc/"))
        .collect();
    let translated = geography::translated_zones();
    if !translated.is_empty() {
        names.retain(|name| translated.contains(&name.as_str()));
    }
    names.extend(["UTC".to_owned(), text::zone_name()]);
    names.sort();
    names.dedup();
    sorted_choices(names.iter().map(String::as_str), geography::zone_name)
}

/// Makes a choice of each value, in the order of their labels.
pub fn sorted_choices<'a>(
    values: impl IntoIterator<Item = &'a str>,
    label: impl Fn(&str) -> String,
) -> Vec<Choice> {
    let to_choice = |value| Choice::new(value, label(value));
    let mut choices: Vec<Choice> = values.into_iter().map(to_choice).collect();
    choices.sort_by(|one, other| one.label.cmp(&other.label));
    choices
}
