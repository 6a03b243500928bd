//! The form for a QR code's style, which a link, a workspace and a sheet share: its buttons, and the
//! conversions between its fields and a [`QrStyle`].

use duan_core::model::qr_style::{QrParameters, QrStyle};
use duan_core::qr::Format;
use duan_core::{Result, message};
use serde_json::Value;

use super::presets::Preset;
use crate::web::merge::Input;
use crate::web::text::CATALOGUE;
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
    Input::value("corners"),
    Input::checkbox("frame"),
    Input::value("logo"),
    Input::value("caption"),
    Input::checkbox("smallest"),
];

/// What the button that was pressed asks for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Intent {
    Save,
    /// The form is only shown again, as the button has changed it.
    Redraw,
    Download(Format),
}

/// Changes a posted form as its button asks, and returns what is to be done with it then.
pub(super) fn apply_button(viewer: &SignedIn, form: &mut Fields) -> Intent {
    // A browser does not post an unticked checkbox, and an absent field would keep its stored value.
    for name in ["smallest", "frame"] {
        form.set(name, form.is_checked(name));
    }
    let intent = form.value("intent");
    let preset = Preset::ALL
        .into_iter()
        .find(|preset| intent == preset.name());
    if let Some(preset) = preset {
        for (name, value) in Fields::from_struct(&preset.parameters()).pairs() {
            form.set(name, value);
        }
    } else if intent.starts_with('#') {
        form.set("foreground", &intent);
    } else if intent == REMOVE_LOGO {
        form.set("logo", "");
    }

    // A frame says "Scan me" unless it has a caption, and that text goes when the frame does.
    let scan_me = scan_me(viewer);
    if form.is_checked("frame") && form.non_blank("caption").is_none() {
        form.set("caption", scan_me);
    } else if preset.is_some() && !form.is_checked("frame") && form.get("caption") == scan_me {
        form.set("caption", "");
    }
    match intent.as_str() {
        "" => Intent::Save,
        other => other.parse().map_or(Intent::Redraw, Intent::Download),
    }
}

fn scan_me(viewer: &SignedIn) -> String {
    CATALOGUE.format(viewer.language, &message!("qr-scan-me"))
}

/// Reads the style that the form holds. An absent field keeps its value in `stored`.
pub(super) fn read_style(viewer: &SignedIn, stored: &QrStyle, form: &Fields) -> Result<QrStyle> {
    let parameters: QrParameters = form.parse()?;
    parameters.apply_to(stored, &viewer.duan.config.public_url)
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
