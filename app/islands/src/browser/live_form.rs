//! Acts on a form while it is being filled in.
//!
//! A form with `data-filters` is submitted. One with `data-preview` is sent without being saved, for
//! the `data-live` parts of the response. A file input in `.upload` sends its file at once.

use std::cell::Cell;
use std::time::Duration;

use leptos::task::spawn_local;
use wasm_bindgen::JsCast;
use web_sys::SubmitEvent;
use web_sys::{Element, Event, FormData};

use super::dom;
use super::fetch::{Request, parse_url};
use super::navigation::{self, Busy, Cause, Visit};

/// How long typing must pause before the server is asked.
const DEBOUNCE_DELAY: Duration = Duration::from_millis(200);

thread_local! {
    /// Input events are numbered, so that only the last of a series leads to a request.
    static LATEST_INPUT: Cell<u32> = const { Cell::new(0) };
}

pub fn listen() {
    dom::on("input", handle_input);
    dom::on("submit", |event: &SubmitEvent| {
        // A download leaves the form as it is, so its preview is still wanted.
        let is_download = event
            .submitter()
            .is_some_and(|button| button.has_attribute("data-reload"));
        if !is_download {
            next_input_number();
        }
        Some(())
    });
}

fn next_input_number() -> u32 {
    LATEST_INPUT.set(LATEST_INPUT.get().wrapping_add(1));
    LATEST_INPUT.get()
}

fn handle_input(event: &Event) -> Option<()> {
    let field = dom::target(event, "[name]")?;
    if let Some(upload) = dom::closest(&field, ".upload") {
        // The file is sent only once, and the form comes back with the stored image's URL.
        dom::html(&dom::find_in(&upload, "button")?).click();
        return Some(());
    }
    let form = dom::closest(&field, "form[data-filters], form[data-preview]")?;
    let is_typing = !dom::matches(&field, "select, [type=checkbox], [type=radio]");
    let number = next_input_number();
    let busy = Busy::begin();
    spawn_local(async move {
        if is_typing {
            dom::sleep(DEBOUNCE_DELAY).await;
        }
        if LATEST_INPUT.get() == number && form.is_connected() {
            if form.has_attribute("data-preview") {
                update_preview(&form).await;
            } else {
                apply_filters(form, is_typing);
            }
        }
        drop(busy);
    });
    Some(())
}

fn apply_filters(form: Element, is_typing: bool) -> Option<()> {
    navigation::start(Visit {
        request: Request::of_form(&form, None)?,
        cause: if is_typing {
            Cause::Typing
        } else {
            Cause::Action
        },
        form: Some(form),
    });
    Some(())
}

/// Returns whether the preview is shown, which it is not if the user has typed on.
pub async fn update_preview(form: &Element) -> bool {
    let number = LATEST_INPUT.get();
    let Some(request) = preview_request(form) else {
        return false;
    };
    navigation::update_live_parts(&request, || LATEST_INPUT.get() == number).await
}

fn preview_request(form: &Element) -> Option<Request> {
    let mut request = Request::of_form(form, None)?;
    if let Some(body) = &request.body {
        // Both kinds of body have these methods.
        let fields = body.unchecked_ref::<FormData>();
        fields.set_with_str("intent", "preview").ok()?;
        fields.delete("upload");
        // A preview changes nothing, so it goes without the token under which posts are recorded.
        let url = parse_url(&request.url)?;
        url.search_params().delete("once");
        request.url = url.href();
    }
    Some(request)
}
