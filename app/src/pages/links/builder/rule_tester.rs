//! The part of the builder that tests the routing rules: the user describes a sample visitor, and
//! sees where the rules, as they are typed, would send that visitor.

use duan_core::model::links::options::SampleVisitor;
use duan_core::model::links::{Destination, DestinationSource, Link};
use leptos::prelude::*;

use super::{text_field, time_field};
use crate::components::{Choice, IntentButton, Select};
use crate::pages::links::form::LinkForm;
use crate::pages::links::form::describe::{
    browser_choices, country_choices, device_choices, language_choices, system_choices,
};
use crate::web::local_time::read_time;
use crate::web::text::t;
use crate::web::viewer;

/// Renders the sample visitor's fields and the result, which is redrawn as the user types.
///
/// `dry_run` is the link as saving the form would leave it. If saving would fail, it holds the
/// error's message, which then takes the place of the result.
pub(super) fn render_rule_tester(form: &LinkForm, dry_run: &Result<Link, String>) -> AnyView {
    let sample = &form.sample;
    let result = match dry_run {
        Ok(link) => describe_routing(form, link),
        Err(message) => message.clone(),
    };
    view! {
        <fieldset id="trial" class="row stack">
            <legend>{t!("trial")}</legend>
            <div class="field-grid">
                {render_select("sample.system", t!("dimension-system"), &sample.system, system_choices())}
                {render_select("sample.device", t!("dimension-device"), &sample.device, device_choices())}
                {render_select("sample.browser", t!("dimension-browser"), &sample.browser, browser_choices())}
                {render_select("sample.country", t!("dimension-country"), &sample.country, country_choices())}
                {render_select("sample.language", t!("language"), &sample.language, language_choices())}
                {time_field(form, "sample.time", t!("trial-time"), &sample.time)}
                {text_field("sample.query", t!("rule-query"), &sample.query, String::new())}
            </div>
            <div>
                <IntentButton
                    intent="try"
                    label=t!("trial-run")
                    anchor="trial"
                    class="without-script"
                />
            </div>
            <div role="status">
                <p id="trial-result" class="notice" data-live>{result}</p>
            </div>
        </fieldset>
    }
    .into_any()
}

/// Renders a select that offers "unknown" before the given choices.
fn render_select(
    name: &'static str,
    label: String,
    value: &str,
    mut choices: Vec<Choice>,
) -> AnyView {
    choices.insert(0, Choice::new("", t!("value-unknown")));
    view! { <Select name label choices value=value.to_owned() /> }.into_any()
}

/// Says where `link` would send the form's sample visitor, and which rule decides that.
fn describe_routing(form: &LinkForm, link: &Link) -> String {
    let viewer = viewer();
    let sample = SampleVisitor {
        system: form.sample.system.clone(),
        device: form.sample.device.clone(),
        browser: form.sample.browser.clone(),
        country: form.sample.country.clone(),
        language: form.sample.language.clone(),
        query: form.sample.query.clone(),
        // An invalid time counts as none, for which the current time is used.
        time: read_time("sample.time", &form.sample.time, &form.zone(&viewer))
            .ok()
            .flatten(),
    };
    let visitor = sample.visitor(viewer.duan.now());
    let destination = link.content.destination.as_str();
    let chosen = link
        .content
        .options
        .choose_destination(destination, &visitor);
    let url = Destination::from_stored(chosen.url.to_owned()).readable();
    match chosen.source {
        DestinationSource::Main => t!("trial-main", url = url),
        DestinationSource::Rule(index) => t!("trial-rule", number = index + 1, url = url),
        DestinationSource::Split(_) => t!("trial-split"),
    }
}
