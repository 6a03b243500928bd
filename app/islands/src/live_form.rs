//! Previews as you type: posts a form without saving it, and replaces the page's `data-live` parts
//! by those of the response.

use std::time::Duration;

use leptos::ev;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsCast;
use web_sys::{Element, FormData, HtmlElement, HtmlFormElement, RequestInit};

use crate::fetch::{join_url, replace_live_parts, send, split_url};

/// How long typing must pause before a preview is requested.
const DEBOUNCE_DELAY: Duration = Duration::from_millis(250);

/// Wraps a form, and updates its preview after every change.
#[island]
pub fn LiveForm(children: Children) -> impl IntoView {
    // Input events are numbered, so that a slow response cannot replace a newer one.
    let latest_input = StoredValue::new(0_u32);
    let on_input = move |event: ev::Event| {
        let field = event_target::<Element>(&event);
        let this_input = latest_input.get_value().wrapping_add(1);
        latest_input.set_value(this_input);
        if let Ok(Some(upload)) = field.closest(".upload") {
            submit_upload(&upload);
        } else if let Ok(Some(form)) = field.closest("form") {
            let is_latest = move || latest_input.get_value() == this_input;
            let update = async move {
                _ = update_preview(form.unchecked_into(), is_latest).await;
            };
            set_timeout(move || spawn_local(update), DEBOUNCE_DELAY);
        }
    };
    view! { <div on:input=on_input>{children()}</div> }
}

/// Clicks the button of an upload field. The file is thus sent only once, with a full page load,
/// and the form comes back with the stored image's URL.
fn submit_upload(upload: &Element) {
    if let Ok(Some(button)) = upload.query_selector("button") {
        button.unchecked_ref::<HtmlElement>().click();
    }
}

/// Posts the form as a preview and shows the result. Returns `None` if that fails, or if
/// `is_latest` says that the user has typed on.
async fn update_preview(form: HtmlFormElement, is_latest: impl Fn() -> bool) -> Option<()> {
    let fields = FormData::new_with_form(&form).ok()?;
    if !is_latest() {
        return None;
    }
    fields.set_with_str("intent", "preview").ok()?;
    let request = RequestInit::new();
    request.set_method("POST");
    request.set_body(&fields);

    // A preview changes nothing, so it goes without the token under which the server records posts.
    let action = form.action();
    let url = split_url(&action)?;
    url.query.delete("once");

    let response = send(&join_url(url.base, &url.query), &request).await?;
    if !is_latest() {
        return None;
    }
    replace_live_parts(&response.page)
}
