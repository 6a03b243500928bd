//! The section of the settings page for a user's language and time zone.

use duan_core::Result;
use duan_core::accounts::users;
use duan_core::i18n::Language;
use duan_core::model::accounts::Preferences;
use duan_core::model::time;
use jiff::tz::TimeZone;
use leptos::prelude::*;
use serde::Deserialize;

use crate::components::{Choice, PostForm, Select, fingerprints_field, time_zone_choices};
use crate::web::merge::Input;
use crate::web::text::t;
use crate::web::{Fields, SignedIn, routes};

/// These inputs are merged with concurrent edits when the form is saved.
const INPUTS: &[Input] = &[Input::value("language"), Input::value("time_zone")];

#[derive(Default, Deserialize)]
#[serde(default)]
struct PreferencesForm {
    language: String,
    time_zone: String,
}

/// Fills the form with stored preferences.
fn preferences_to_form(preferences: &Preferences) -> Fields {
    let language = preferences.language.map(Language::tag);
    let time_zone = preferences.time_zone.as_ref().and_then(TimeZone::iana_name);
    let mut form = Fields::default();
    form.push("language", language.unwrap_or_default());
    form.push("time_zone", time_zone.unwrap_or("UTC"));
    form.record_fingerprints(INPUTS);
    form
}

/// Saves what the user changed in the form, and keeps what was changed elsewhere in the meantime.
pub(super) async fn save(viewer: &SignedIn, form: &mut Fields) -> Result<()> {
    let change = |stored: Preferences| {
        form.merge(&preferences_to_form(&stored), INPUTS)?;
        let merged: PreferencesForm = form.parse()?;
        let time_zone = time::parse_time_zone("time_zone", &merged.time_zone)?;
        Ok(Preferences {
            language: Language::from_tag(&merged.language),
            time_zone: Some(time_zone),
            ..stored
        })
    };
    users::change_preferences(&viewer.duan, viewer.user.id, change).await
}

/// The form for the preferences. It shows the stored values, unless it was itself just rejected.
#[component]
pub(super) fn PreferencesSection(
    stored: Preferences,
    /// The rejected form may be any form of the settings page, and is empty if there is none.
    rejected_form: Fields,
) -> impl IntoView {
    let is_this_form = rejected_form.non_blank("time_zone").is_some();
    let form = if is_this_form {
        rejected_form
    } else {
        preferences_to_form(&stored)
    };
    // This lets each field below show a conflict with a concurrent edit.
    form.provide_conflicts();
    view! {
        <PostForm route=routes::SETTINGS class="card stack">
            <h2>{t!("language-and-time")}</h2>
            <div class="field-grid">
                <Select
                    name="language"
                    label=t!("language")
                    choices=language_choices()
                    value=form.value("language")
                />
                <Select
                    name="time_zone"
                    label=t!("time-zone")
                    choices=time_zone_choices()
                    value=form.value("time_zone")
                />
                {fingerprints_field(&form)}
            </div>
            // The whole page is loaded, since the texts of the island may have to change too.
            <div class="actions"><button data-reload>{t!("save")}</button></div>
        </PostForm>
    }
}

fn language_choices() -> Vec<Choice> {
    let mut choices = vec![Choice::new("", t!("language-of-browser"))];
    for language in Language::all() {
        choices.push(Choice::new(
            language.tag(),
            language.native_name().to_owned(),
        ));
    }
    choices
}
