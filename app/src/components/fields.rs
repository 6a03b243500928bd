//! Form fields. Each shows the error that names it, and then takes the focus.

use leptos::prelude::*;

use crate::web::FormError;

#[component]
pub fn Field(
    name: &'static str,
    label: String,
    #[prop(optional)] value: String,
    #[prop(default = "text")] kind: &'static str,
    #[prop(default = "off")] autocomplete: &'static str,
    #[prop(optional)] hint: Option<String>,
    #[prop(optional)] placeholder: Option<String>,
    #[prop(optional)] required: bool,
    #[prop(optional)] autofocus: bool,
    /// `url`, `email` or `numeric`: text that a phone must not capitalise or correct.
    #[prop(optional)]
    keyboard: Option<&'static str>,
) -> impl IntoView {
    let is_wrong = FormError::at(Some(name)).is_some();
    let has_focus = is_wrong || (autofocus && use_context::<FormError>().is_none());
    view! {
        <div class="field">
            <label for=name>{label}</label>
            <input
                id=name
                name=name
                type=kind
                value=value
                placeholder=placeholder
                autocomplete=autocomplete
                required=required
                autofocus=has_focus
                inputmode=keyboard
                autocapitalize=keyboard.and(Some("none"))
                spellcheck=keyboard.and(Some("false"))
                aria-invalid=is_wrong.then_some("true")
                aria-describedby=(is_wrong || hint.is_some()).then(|| format!("{name}-message"))
            />
            <FieldMessage name hint />
        </div>
    }
}

/// An option's value and its label.
pub type Choice = (String, String);

#[component]
pub fn Select(
    name: &'static str,
    label: String,
    choices: Vec<Choice>,
    value: String,
    #[prop(optional)] hint: Option<String>,
) -> impl IntoView {
    let is_wrong = FormError::at(Some(name)).is_some();
    let options = choices.into_iter().map(|(choice, label)| {
        let is_chosen = choice == value;
        view! { <option value=choice selected=is_chosen>{label}</option> }
    });
    view! {
        <div class="field">
            <label for=name>{label}</label>
            <select
                id=name
                name=name
                autofocus=is_wrong
                aria-invalid=is_wrong.then_some("true")
                aria-describedby=(is_wrong || hint.is_some()).then(|| format!("{name}-message"))
            >
                {options.collect_view()}
            </select>
            <FieldMessage name hint />
        </div>
    }
}

/// Posts `true` when it is ticked.
#[component]
pub fn Checkbox(name: &'static str, label: String, checked: bool, hint: String) -> impl IntoView {
    view! {
        <div class="stack tight">
            <label class="check">
                <input type="checkbox" name=name value="true" checked=checked aria-describedby=format!("{name}-message") />
                {label}
            </label>
            <FieldMessage name hint=Some(hint) />
        </div>
    }
}

/// The error for a field, or else its hint.
#[component]
fn FieldMessage(name: &'static str, hint: Option<String>) -> impl IntoView {
    let error = FormError::at(Some(name));
    let (class, role) = if error.is_some() { ("error", Some("alert")) } else { ("hint", None) };
    error.or(hint).map(|text| view! { <p id=format!("{name}-message") class=class role=role>{text}</p> })
}

/// An error that belongs to no one field.
#[component]
pub fn FormAlert() -> impl IntoView {
    FormError::at(None).map(|text| view! { <p class="notice danger" role="alert">{text}</p> })
}

#[component]
pub fn Hidden(name: &'static str, #[prop(into)] value: String) -> impl IntoView {
    view! { <input type="hidden" name=name value=value /> }
}
