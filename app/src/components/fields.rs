//! Form fields for text and files, and the messages beside them.
//!
//! When a form comes back with an error, the field that the error names shows it and takes the
//! focus.

use duan_core::images;
use leptos::prelude::*;
use serde::Serialize;

use super::forms::FormAction;
use super::{Icon, Symbol, conflict_notice};
use crate::web::text::{self, t};
use crate::web::{Fields, FormError};

/// A labelled one-line input. `kind` is its HTML `type`.
#[component]
pub fn Field(
    #[prop(into)] name: String,
    label: String,
    #[prop(optional)] value: String,
    #[prop(default = "text")] kind: &'static str,
    #[prop(default = "off")] autocomplete: &'static str,
    #[prop(optional)] hint: Option<String>,
    #[prop(optional)] placeholder: Option<String>,
    #[prop(optional)] required: bool,
    #[prop(optional)] autofocus: bool,
    /// The on-screen keyboard: `url`, `email` or `numeric`. Setting it also keeps a phone from
    /// capitalising or correcting the text.
    #[prop(optional)]
    keyboard: Option<&'static str>,
    /// The id of a `datalist` whose values the browser suggests.
    #[prop(optional)]
    list: Option<String>,
) -> impl IntoView {
    let hint = hint.filter(|hint| !hint.is_empty());
    let has_error = FormError::message_for(Some(&name)).is_some();
    let form_has_error = use_context::<FormError>().is_some();
    let has_focus = has_error || (autofocus && !form_has_error);
    let autocapitalize = keyboard.is_some().then_some("none");
    let spellcheck = keyboard.is_some().then_some("false");
    let aria_invalid = has_error.then_some("true");
    let described_by = (has_error || hint.is_some()).then(|| message_id(&name));
    let conflict = conflict_notice(&name, |form| match kind {
        "datetime-local" => format_local_time(form.get(&name)),
        _ => form.value(&name),
    });
    view! {
        <div class="field">
            <label for=name.clone()>{label}</label>
            <input
                id=name.clone()
                name=name.clone()
                type=kind
                value=value
                placeholder=placeholder
                autocomplete=autocomplete
                required=required
                autofocus=has_focus
                inputmode=keyboard
                list=list
                autocapitalize=autocapitalize
                spellcheck=spellcheck
                aria-invalid=aria_invalid
                aria-describedby=described_by
            />
            {conflict}
            <FieldMessage name=name.clone() hint />
        </div>
    }
}

/// Formats the value of a `datetime-local` input as the pages write times. A value that does not
/// parse is returned as it is.
pub fn format_local_time(value: &str) -> String {
    match value.parse::<jiff::civil::DateTime>() {
        Ok(time) => time.strftime(&t!("format-date-time")).to_string(),
        Err(_) => value.to_owned(),
    }
}

/// Shows the error for the field `name`, or else its hint.
#[component]
pub fn FieldMessage(#[prop(into)] name: String, hint: Option<String>) -> impl IntoView {
    let error = FormError::message_for(Some(&name));
    let class = if error.is_some() { "error" } else { "hint" };
    let role = error.is_some().then_some("alert");
    let text = error.or(hint).filter(|text| !text.is_empty())?;
    Some(view! { <p id=message_id(&name) class=class role=role>{text}</p> })
}

/// Returns the element id of a field's [`FieldMessage`], to which `aria-describedby` points.
pub(super) fn message_id(field_name: &str) -> String {
    format!("{field_name}-message")
}

/// Shows the form's error, if it is not about one particular field.
#[component]
pub fn FormAlert() -> impl IntoView {
    FormError::message_for(None)
        .map(|text| view! { <p class="notice danger" role="alert">{text}</p> })
}

/// A hidden input.
#[component]
pub fn Hidden(#[prop(into)] name: String, #[prop(into)] value: String) -> impl IntoView {
    view! { <input type="hidden" name=name value=value /> }
}

/// Renders a hidden input for each value of a struct that is not empty, so that a form keeps them.
pub fn hidden_fields(values: &impl Serialize) -> AnyView {
    let fields = Fields::from_struct(values);
    let filled = fields.pairs().iter().filter(|(_, value)| !value.is_empty());
    filled
        .map(|(name, value)| view! { <Hidden name=name.clone() value=value.clone() /> })
        .collect_view()
        .into_any()
}

/// The field `q` of a form that searches a list. The key `/` leads to it.
#[component]
pub fn SearchField(value: String) -> impl IntoView {
    let has_error = FormError::message_for(Some("q")).is_some();
    view! {
        <div class="search">
            <Icon symbol=Symbol::Search />
            <input
                id="q"
                name="q"
                type="search"
                value=value
                aria-label=t!("search")
                placeholder=t!("search")
                autocomplete="off"
                aria-invalid=has_error.then_some("true")
                aria-describedby=has_error.then(|| message_id("q"))
                data-shortcut="/"
            />
        </div>
    }
}

/// A button that posts its form for another purpose than saving, such as adding a row. The page
/// that comes back is scrolled to the element with the id `anchor`.
#[component]
pub fn IntentButton(
    #[prop(into)] intent: String,
    label: String,
    anchor: &'static str,
    #[prop(default = "")] class: &'static str,
) -> impl IntoView {
    let FormAction(action) = use_context::<FormAction>().unwrap_or_default();
    let action = format!("{action}#{anchor}");
    view! {
        <button class=class name="intent" value=intent formaction=action formnovalidate>
            {label}
        </button>
    }
}

/// An area on which an image is dropped, or which is clicked to choose one. Where scripts run, the
/// image is uploaded at once, and otherwise by a button.
#[component]
pub fn Upload(label: String, anchor: &'static str) -> impl IntoView {
    let hint = t!("upload-hint", limit = images::MAX_MEBIBYTES);
    let has_error = FormError::message_for(Some("upload")).is_some();
    view! {
        <div class="field upload">
            <label for="upload">{label}</label>
            <div class="drop-area">
                <Icon symbol=Symbol::Upload />
                <span class="needs-script" aria-hidden="true">{t!("upload-drop")}</span>
                <input
                    id="upload"
                    type="file"
                    name="upload"
                    accept="image/png,image/jpeg,image/webp"
                    autofocus=has_error
                    aria-invalid=has_error.then_some("true")
                    aria-describedby="upload-message"
                />
                <IntentButton intent="upload" label=t!("upload") anchor class="without-script" />
            </div>
            <FieldMessage name="upload" hint=Some(hint) />
        </div>
    }
}

/// A labelled input for several lines of text.
#[component]
pub fn TextArea(
    name: &'static str,
    label: String,
    value: String,
    hint: String,
    #[prop(default = 4)] rows: u8,
) -> impl IntoView {
    let has_error = FormError::message_for(Some(name)).is_some();
    let aria_invalid = has_error.then_some("true");
    let conflict = conflict_notice(name, |form| form.value(name));
    view! {
        <div class="field">
            <label for=name>{label}</label>
            <textarea
                id=name
                name=name
                rows=rows
                spellcheck="false"
                autofocus=has_error
                aria-invalid=aria_invalid
                aria-describedby=message_id(name)
                inner_html=text::escaped(&value)
            ></textarea>
            {conflict}
            <FieldMessage name hint=Some(hint) />
        </div>
    }
}

/// The field for a user's email address. It is a plain text input, because in `type="email"`
/// browsers refuse or rewrite addresses in non-Latin scripts.
#[component]
pub fn EmailField(value: String) -> impl IntoView {
    view! {
        <Field
            name="email"
            label=t!("email")
            value
            autocomplete="username"
            keyboard="email"
            required=true
            autofocus=true
        />
    }
}

/// The field in which a user chooses a new password.
#[component]
pub fn NewPassword(
    label: String,
    #[prop(default = "password")] name: &'static str,
) -> impl IntoView {
    view! {
        <Field
            name
            label
            kind="password"
            autocomplete="new-password"
            hint=t!("password-hint")
            required=true
        />
    }
}
