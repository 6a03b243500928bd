//! Search as you type: submits a search form in the background, and replaces the page's `#results`
//! element by that of the response.

use std::time::Duration;

use leptos::ev;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Element, FormData, HtmlElement, HtmlFormElement, UrlSearchParams};

use crate::fetch::{fetch_page, join_url};

/// How long typing must pause before a search is sent.
const DEBOUNCE_DELAY: Duration = Duration::from_millis(150);
const RESULTS_ID: &str = "results";

/// Wraps a search form, and updates the results after every change.
#[island]
pub fn LiveSearch(children: Children) -> impl IntoView {
    // Input events are numbered, so that a slow response cannot replace a newer one.
    let latest_input = StoredValue::new(0_u32);
    let on_input = move |event: ev::Event| {
        let Ok(Some(form)) = event_target::<Element>(&event).closest("form") else {
            return;
        };
        let this_input = latest_input.get_value().wrapping_add(1);
        latest_input.set_value(this_input);
        let is_latest = move || latest_input.get_value() == this_input;
        set_timeout(
            move || spawn_local(update_results(form.unchecked_into(), is_latest)),
            DEBOUNCE_DELAY,
        );
    };
    Effect::new(|| {
        window_event_listener(ev::keydown, focus_search_on_slash);
    });
    view! { <div on:input=on_input>{children()}</div> }
}

/// Runs the search, shows its results and puts its URL into the address bar. It gives up as soon as
/// `is_latest` says that the user has typed on.
async fn update_results(form: HtmlFormElement, is_latest: impl Fn() -> bool) {
    let Some(url) = search_url(&form) else {
        return;
    };
    if !is_latest() {
        return;
    }
    let page = fetch_page(&url).await;
    if !is_latest() {
        return;
    }
    let new_results = page.and_then(|page| page.get_element_by_id(RESULTS_ID));
    if let Some(new_results) = new_results
        && let Some(old_results) = document().get_element_by_id(RESULTS_ID)
    {
        let _ = old_results.replace_with_with_node_1(&new_results);
        if let Ok(history) = window().history() {
            let _ = history.replace_state_with_url(&JsValue::NULL, "", Some(&url));
        }
    } else {
        // A full page load shows the user what went wrong, such as that their session has ended.
        let _ = form.submit();
    }
}

/// Returns the URL that submitting the form would load.
fn search_url(form: &HtmlFormElement) -> Option<String> {
    let fields = FormData::new_with_form(form).ok()?;
    let query = UrlSearchParams::new_with_str_sequence_sequence(&fields).ok()?;
    Some(join_url(&form.action(), &query))
}

/// Moves the focus to the search field when `/` is pressed outside any field.
fn focus_search_on_slash(event: ev::KeyboardEvent) {
    let is_typing = event_target::<Element>(&event)
        .matches("input, select, textarea")
        .unwrap_or(true);
    if !is_typing
        && event.key() == "/"
        && let Ok(Some(field)) = document().query_selector("input[type=search]")
    {
        event.prevent_default();
        let _ = field.unchecked_into::<HtmlElement>().focus();
    }
}
