//! The form fields for a QR code's style, and the conversions between them and a [`QrStyle`].

use duan_core::Result;
use duan_core::model::links::Link;
use duan_core::model::qr_style::{LEVELS, QrParameters, QrStyle, SHAPES};
use leptos::prelude::*;
use serde_json::Value;

use super::saving;
use crate::components::{
    Checkbox, Choice, Field, FieldMessage, Hidden, IntentButton, Select, Upload, conflict_notice,
};
use crate::web::merge::Input;
use crate::web::text::t;
use crate::web::{Fields, SignedIn};

/// The `intent` of the button that clears the logo in the form, without saving.
pub(super) const REMOVE_LOGO: &str = "remove_logo";

/// The inputs that are merged with changes that someone else saved while the form was open.
pub(super) const INPUTS: &[Input] = &[
    Input::value("size"),
    Input::value("millimetres"),
    Input::value("margin"),
    Input::value("level"),
    Input::value("foreground"),
    Input::value("background"),
    Input::value("shape"),
    Input::value("logo"),
    Input::value("caption"),
    Input::checkbox("smallest"),
];

/// Reads the style that the form holds. An absent field keeps its value in the link's stored style.
pub(super) fn read_style(viewer: &SignedIn, link: &Link, form: &Fields) -> Result<QrStyle> {
    let parameters: QrParameters = form.parse()?;
    parameters.apply_to(&link.qr_style, &viewer.duan.config.public_url)
}

/// Fills a form with the style, and with fingerprints from which a merge tells what was changed.
pub(super) fn style_to_form(viewer: &SignedIn, style: &QrStyle) -> Fields {
    let mut form = Fields::from(style_to_pairs(viewer, style));
    form.record_fingerprints(INPUTS);
    form
}

/// Lists the style's fields as names and values for a form or a query string. The logo is given by
/// its full URL.
pub(super) fn style_to_pairs(viewer: &SignedIn, style: &QrStyle) -> Vec<(String, String)> {
    let published = style.with_absolute_logo_url(&viewer.duan.config.public_url);
    let Ok(Value::Object(fields)) = serde_json::to_value(published) else {
        return Vec::new();
    };
    fields
        .into_iter()
        .map(|(name, value)| (name, json_to_field_value(value)))
        .collect()
}

fn json_to_field_value(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        other => other.to_string(),
    }
}

/// The inputs for all parts of the style.
#[component]
pub fn StyleFields(form: Fields) -> impl IntoView {
    form.provide_conflicts();
    let remove_logo_button = form.non_blank("logo").is_some().then(|| {
        let label = t!("qr-logo-remove");
        view! { <div><IntentButton intent=REMOVE_LOGO label anchor="preview" /></div> }
    });
    view! {
        <div class="field-grid pairs">
            {render_colour_input(&form, "foreground", t!("qr-foreground"))}
            {render_colour_input(&form, "background", t!("qr-background"))}
            {render_select(&form, "shape", t!("qr-shape"), shape_choices())}
            {render_select(&form, "level", t!("qr-level"), error_correction_choices())}
            {render_number_input(&form, "size", t!("qr-size"))}
            {render_number_input(&form, "millimetres", t!("qr-millimetres"))}
            {render_number_input(&form, "margin", t!("qr-margin"))}
            <Field name="caption" label=t!("qr-caption") value=form.value("caption") />
        </div>
        <Upload label=t!("qr-logo") anchor="preview" />
        <Hidden name="logo" value=form.value("logo") />
        {saving::render_hidden_fields(&form)}
        {conflict_notice("logo", |form| form.value("logo"))}
        <FieldMessage name="logo" hint=None />
        {remove_logo_button}
        <Checkbox
            name="smallest"
            label=t!("qr-smallest")
            checked=form.is_checked("smallest")
            hint=t!("qr-smallest-hint")
        />
    }
}

fn render_colour_input(form: &Fields, name: &'static str, label: String) -> AnyView {
    view! { <Field name label value=form.value(name) kind="color" /> }.into_any()
}

fn render_number_input(form: &Fields, name: &'static str, label: String) -> AnyView {
    view! { <Field name label value=form.value(name) keyboard="numeric" /> }.into_any()
}

fn render_select(
    form: &Fields,
    name: &'static str,
    label: String,
    choices: Vec<Choice>,
) -> AnyView {
    view! { <Select name label choices value=form.value(name) /> }.into_any()
}

fn shape_choices() -> Vec<Choice> {
    // The labels are in the order of `SHAPES`.
    let labels = [t!("qr-square"), t!("qr-rounded")];
    SHAPES
        .into_iter()
        .zip(labels)
        .map(|(value, label)| Choice::new(value, label))
        .collect()
}

/// The levels of error correction, each with the share of a code that may be damaged.
fn error_correction_choices() -> Vec<Choice> {
    // The labels are in the order of `LEVELS`.
    let labels = [
        t!("qr-level-auto"),
        "L (7%)".to_owned(),
        "M (15%)".to_owned(),
        "Q (25%)".to_owned(),
        "H (30%)".to_owned(),
    ];
    LEVELS
        .into_iter()
        .zip(labels)
        .map(|(value, label)| Choice::new(value, label))
        .collect()
}
