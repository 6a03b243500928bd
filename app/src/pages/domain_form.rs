//! The form with a domain's settings, which admins and the owners of a workspace's own domain share.

use duan_core::Error;
use duan_core::model::site::DomainSettings;
use leptos::prelude::*;
use serde::Deserialize;

use crate::components::{Field, TextArea};
use crate::web::merge::Input;
use crate::web::text::t;
use crate::web::{Fields, form_values};

/// These inputs of the settings form are merged with concurrent edits when the form is saved.
const INPUTS: &[Input] = &[
    Input::value("home_url"),
    Input::value("not_found_url"),
    Input::value("apple_app_site_association"),
    Input::value("asset_links"),
    Input::checkbox("is_limited"),
    Input::checkbox_group("workspaces"),
];

/// The values of the settings form, as they were typed.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SettingsValues {
    #[serde(deserialize_with = "form_values::non_blank")]
    home_url: Option<String>,
    #[serde(deserialize_with = "form_values::non_blank")]
    not_found_url: Option<String>,
    #[serde(deserialize_with = "form_values::non_blank")]
    apple_app_site_association: Option<String>,
    #[serde(deserialize_with = "form_values::non_blank")]
    asset_links: Option<String>,
    #[serde(deserialize_with = "form_values::checkbox")]
    pub is_limited: bool,
    /// The ids of the workspaces that are checked.
    pub workspaces: Vec<String>,
    /// The text with which more workspaces are searched for.
    pub q: String,
}

/// Fills the settings form with stored values.
pub fn settings_to_form(settings: DomainSettings) -> Fields {
    let mut form = Fields::default();
    form.push("home_url", settings.home_url.unwrap_or_default());
    form.push("not_found_url", settings.not_found_url.unwrap_or_default());
    form.push(
        "apple_app_site_association",
        settings.apple_app_site_association.unwrap_or_default(),
    );
    form.push("asset_links", settings.asset_links.unwrap_or_default());
    form.push("is_limited", settings.workspaces.is_some());
    for workspace in settings.workspaces.unwrap_or_default() {
        form.push("workspaces", workspace);
    }
    form.record_fingerprints(INPUTS);
    form
}

/// Applies what was changed in the form to the stored settings. It fails if someone else has
/// changed the same setting differently in the meantime.
pub fn merge_settings(form: &mut Fields, stored: DomainSettings) -> Result<DomainSettings, Error> {
    form.merge(&settings_to_form(stored), INPUTS)?;
    let values: SettingsValues = form.parse()?;
    let workspaces = if values.is_limited {
        let ids = values.workspaces.iter().map(|id| id.parse());
        Some(ids.collect::<Result<_, _>>()?)
    } else {
        None
    };
    Ok(DomainSettings {
        home_url: values.home_url,
        not_found_url: values.not_found_url,
        apple_app_site_association: values.apple_app_site_association,
        asset_links: values.asset_links,
        workspaces,
    })
}

/// Renders the fields that say where the bare domain and unknown slugs redirect to.
pub fn render_fallback_url_fields(values: &SettingsValues) -> AnyView {
    view! {
        <Field
            name="home_url"
            label=t!("home-page")
            value=values.home_url.clone().unwrap_or_default()
            hint=t!("home-page-hint")
            keyboard="url"
        />
        <Field
            name="not_found_url"
            label=t!("not-found-address")
            value=values.not_found_url.clone().unwrap_or_default()
            hint=t!("not-found-address-hint")
            keyboard="url"
        />
    }
    .into_any()
}

/// Renders the fields for the two files that let iOS and Android apps open the domain's links.
pub fn render_app_link_fields(values: &SettingsValues) -> AnyView {
    view! {
        <TextArea
            name="apple_app_site_association"
            label=t!("apple-file")
            value=values.apple_app_site_association.clone().unwrap_or_default()
            hint="/.well-known/apple-app-site-association".to_owned()
        />
        <TextArea
            name="asset_links"
            label=t!("android-file")
            value=values.asset_links.clone().unwrap_or_default()
            hint="/.well-known/assetlinks.json".to_owned()
        />
    }
    .into_any()
}
