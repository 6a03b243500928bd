//! The part of the edit form that tests the routing rules: the user describes a sample visitor, and
//! sees where the rules, as they are typed, would send that visitor.

use duan_core::model::links::options::SampleVisitor;
use duan_core::model::links::{Destination, DestinationSource, Link};
use leptos::prelude::*;

use super::LinkForm;
use super::routing::{device_choices, system_choices};
use crate::components::{Choice, Field, IntentButton, Select};
use crate::web::text::t;
use crate::web::viewer;

/// Renders the sample visitor's fields and the result, which is redrawn as the user types.
///
/// `dry_run` is the link as saving the form would leave it. If saving would fail, it holds the
/// error's message, which then takes the place of the result.
pub(super) fn render_rule_tester(form: &LinkForm, dry_run: Result<Link, String>) -> AnyView {
    let result = match dry_run {
        Ok(link) => describe_routing(form, &link),
        Err(message) => message,
    };
    view! {
        <fieldset id="trial" class="row stack">
            <legend>{t!("trial")}</legend>
            <div class="field-grid">
                {render_select(form, "sample.system", t!("dimension-system"), system_choices())}
                {render_select(form, "sample.device", t!("dimension-device"), device_choices())}
                {render_input(form, "sample.browser", t!("dimension-browser"))}
                {render_input(form, "sample.country", t!("dimension-country"))}
                {render_input(form, "sample.language", t!("language"))}
                {form.time_field("sample.time", t!("trial-time"))}
                {render_input(form, "sample.query", t!("rule-query"))}
            </div>
            <div>
                <IntentButton
                    intent="preview"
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
    form: &LinkForm,
    name: &'static str,
    label: String,
    mut choices: Vec<Choice>,
) -> AnyView {
    choices.insert(0, Choice::new("", t!("value-unknown")));
    view! { <Select name label choices value=form.value(name) /> }.into_any()
}

fn render_input(form: &LinkForm, name: &'static str, label: String) -> AnyView {
    view! { <Field name label value=form.value(name) keyboard="url" /> }.into_any()
}

/// Says where `link` would send the form's sample visitor, and which rule decides that.
fn describe_routing(form: &LinkForm, link: &Link) -> String {
    let viewer = viewer();
    let sample = SampleVisitor {
        system: form.value("sample.system"),
        device: form.value("sample.device"),
        browser: form.value("sample.browser"),
        country: form.value("sample.country"),
        language: form.value("sample.language"),
        query: form.value("sample.query"),
        // An invalid time counts as none, for which the current time is used.
        time: form.read_time("sample.time", &viewer).ok().flatten(),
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
