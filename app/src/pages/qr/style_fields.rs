//! The inputs for a QR code's style.

use duan_core::model::qr_style::{Corners, LEVELS, QrParameters, SHAPES, SWATCHES};
use leptos::prelude::*;

use super::presets::Preset;
use super::style_form::REMOVE_LOGO;
use crate::components::{
    Checkbox, Choice, Field, FieldMessage, Hidden, Select, Upload, choices, conflict_notice,
    label_of,
};
use crate::web::merge::Conflicts;
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Fields, FormError};

const PRINT_FIELDS: [&str; 5] = ["size", "millimetres", "margin", "level", "smallest"];

/// The inputs for all parts of the style. A form that is sent with GET cannot upload a logo.
#[component]
pub fn StyleFields(form: Fields, may_upload: bool) -> impl IntoView {
    form.provide_conflicts();
    let style: QrParameters = form.parse().unwrap_or_default();
    let has_frame = style.frame.as_deref() == Some("true");
    view! {
        {render_presets(&style)}
        {render_colours(&style)}
        <div class="field-grid">
            {render_segments("shape", t!("qr-shape"), shape_choices(), &style.shape)}
            {render_segments("corners", t!("qr-corners"), corner_choices(), &style.corners)}
        </div>
        <div class="field-and-check">
            <Field name="caption" label=t!("qr-caption") value=style.caption.clone().unwrap_or_default() />
            <Checkbox name="frame" label=t!("qr-frame") checked=has_frame hint=String::new() />
        </div>
        {render_logo(&style, may_upload)}
        {render_print_fields(&style)}
    }
}

fn render_presets(style: &QrParameters) -> AnyView {
    let render_preset = |preset: Preset| {
        let parameters = preset.parameters();
        let is_current = [
            &parameters.foreground,
            &parameters.background,
            &parameters.shape,
            &parameters.corners,
            &parameters.frame,
        ] == [
            &style.foreground,
            &style.background,
            &style.shape,
            &style.corners,
            &style.frame,
        ];
        let caption = (preset == Preset::Framed).then(|| t!("qr-scan-me"));
        let route = routes::with_query(
            routes::QR_SAMPLE,
            &QrParameters {
                caption,
                ..parameters
            },
        );
        view! {
            <button name="intent" value=preset.name() aria-pressed=is_current.to_string() formnovalidate>
                <img src=href(&route) alt="" width="64" height="64" />
                {preset.label()}
            </button>
        }
    };
    let buttons = Preset::ALL.map(render_preset);
    view! {
        <div id="presets" class="presets" role="group" aria-label=t!("qr-presets") data-live>
            {buttons}
        </div>
    }
    .into_any()
}

fn render_colours(style: &QrParameters) -> AnyView {
    let foreground = style.foreground.clone().unwrap_or_default();
    // The labels are in the order of `SWATCHES`.
    let labels = [
        t!("color-black"),
        t!("color-indigo"),
        t!("color-blue"),
        t!("color-teal"),
        t!("color-green"),
        t!("color-orange"),
        t!("color-red"),
        t!("color-purple"),
    ];
    let render_swatch = |(colour, label): (&'static str, String)| {
        let is_current = (foreground == colour).to_string();
        view! {
            <button name="intent" value=colour aria-label=label aria-pressed=is_current formnovalidate>
                <svg viewBox="0 0 2 2" aria-hidden="true"><circle cx="1" cy="1" r="1" fill=colour /></svg>
            </button>
        }
    };
    let swatches = SWATCHES
        .into_iter()
        .zip(labels)
        .map(render_swatch)
        .collect_view();
    let background = style.background.clone().unwrap_or_default();
    view! {
        <div class="colours">
            <div id="swatches" class="swatches" role="group" aria-label=t!("qr-swatches") data-live>
                {swatches}
            </div>
            <Field name="foreground" label=t!("qr-foreground") value=foreground kind="color" />
            <Field name="background" label=t!("qr-background") value=background kind="color" />
        </div>
    }
    .into_any()
}

/// Renders radio buttons that look like one control.
fn render_segments(
    name: &'static str,
    label: String,
    choices: Vec<Choice>,
    value: &Option<String>,
) -> AnyView {
    let conflict = conflict_notice(name, |form| label_of(&choices, form.get(name)));
    let render_segment = |choice: Choice| {
        let is_checked = value.as_ref() == Some(&choice.value);
        view! {
            <label>
                <input type="radio" name=name value=choice.value checked=is_checked />
                {choice.label}
            </label>
        }
    };
    let segments = choices.into_iter().map(render_segment).collect_view();
    view! {
        <fieldset>
            <legend>{label}</legend>
            <div class="segments">{segments}</div>
            {conflict}
            <FieldMessage name hint=None />
        </fieldset>
    }
    .into_any()
}

fn render_logo(style: &QrParameters, may_upload: bool) -> AnyView {
    let logo = style.logo.clone().unwrap_or_default();
    let upload = may_upload.then(|| view! { <Upload label=t!("qr-logo") anchor="preview" /> });
    let remove_button = (!logo.is_empty()).then(|| {
        view! {
            <div>
                <button name="intent" value=REMOVE_LOGO formnovalidate>
                    {t!("qr-logo-remove")}
                </button>
            </div>
        }
    });
    view! {
        {upload}
        <Hidden name="logo" value=logo />
        {conflict_notice("logo", |form| form.value("logo"))}
        <FieldMessage name="logo" hint=None />
        {remove_button}
    }
    .into_any()
}

fn render_print_fields(style: &QrParameters) -> AnyView {
    let number_field = |name: &'static str, label: String, value: &Option<String>| {
        view! { <Field name label value=value.clone().unwrap_or_default() keyboard="numeric" /> }
    };
    let size = number_field("size", t!("qr-size"), &style.size);
    let millimetres = number_field("millimetres", t!("qr-millimetres"), &style.millimetres);
    let margin = number_field("margin", t!("qr-margin"), &style.margin);
    let level = style.level.clone().unwrap_or_default();
    let is_smallest = style.smallest.as_deref() == Some("true");
    let has_conflict = PRINT_FIELDS
        .iter()
        .any(|name| Conflicts::for_input(name).is_some());
    view! {
        <details id="print" open=has_conflict || FormError::is_in_groups(&PRINT_FIELDS)>
            <summary>{t!("qr-print-options")}</summary>
            <div class="stack">
                <div class="field-grid pairs">
                    {size}
                    {millimetres}
                    {margin}
                    <Select
                        name="level"
                        label=t!("qr-level")
                        choices=error_correction_choices()
                        value=level
                    />
                </div>
                <Checkbox
                    name="smallest"
                    label=t!("qr-smallest")
                    checked=is_smallest
                    hint=t!("qr-smallest-hint")
                />
            </div>
        </details>
    }
    .into_any()
}

fn corner_choices() -> Vec<Choice> {
    let label = |corners: Corners| match corners {
        Corners::Plain => t!("qr-corners-plain"),
        Corners::Rounded => t!("qr-rounded"),
        Corners::Dot => t!("qr-corners-dot"),
        Corners::Leaf => t!("qr-preset-leaf"),
    };
    choices(Corners::ALL, Corners::name, label)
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
