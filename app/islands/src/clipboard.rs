//! Makes every `data-copy` button on the page copy its text, and confirms that in a toast. A
//! `data-share` button opens the device's share sheet, where there is one.

use std::time::Duration;

use leptos::ev;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Element, HtmlDocument, HtmlElement, HtmlTextAreaElement};

const TOAST_DURATION: Duration = Duration::from_secs(2);

/// Handles the page's copy and share buttons. After a copy, its toast says `copied` or `failed`.
///
/// One listener serves the whole page, so that the buttons in rows that a search loads later work
/// too.
#[island]
pub fn Clipboard(copied: String, failed: String) -> impl IntoView {
    // The signal says whether the last copy succeeded, and is `None` while the toast is hidden.
    let (outcome, set_outcome) = signal(None::<bool>);
    Effect::new(move || {
        window_event_listener(ev::click, move |event| handle_click(&event, set_outcome));
        mark_root_element();
    });
    let message = move || {
        let succeeded = outcome.get()?;
        Some(if succeeded {
            copied.clone()
        } else {
            failed.clone()
        })
    };
    let is_shown = move || outcome.get().is_some();
    view! { <div class="toast" role="status" class:shown=is_shown>{message}</div> }
}

fn handle_click(event: &ev::MouseEvent, set_outcome: WriteSignal<Option<bool>>) {
    let target = event_target::<Element>(event);
    if let Some(url) = closest_attribute(&target, "data-share") {
        open_share_sheet(&url);
    }
    if let Some(text) = closest_attribute(&target, "data-copy") {
        spawn_local(async move {
            let succeeded = copy(&text).await;
            set_outcome.set(Some(succeeded));
            set_timeout(move || set_outcome.set(None), TOAST_DURATION);
        });
    }
}

/// Returns the attribute `name` of the element, or of its nearest ancestor that has it.
fn closest_attribute(element: &Element, name: &str) -> Option<String> {
    let holder = element.closest(&format!("[{name}]")).ok().flatten()?;
    holder.get_attribute(name)
}

/// Notes on the `html` element that the islands run, and whether the device has a share sheet.
fn mark_root_element() {
    let Some(root) = document().document_element() else {
        return;
    };
    let has_share_sheet =
        js_sys::Reflect::has(&window().navigator(), &"share".into()).unwrap_or(false);
    let _ = root.toggle_attribute_with_force("data-share-sheet", has_share_sheet);
    let _ = root.set_attribute("data-hydrated", "");
}

fn open_share_sheet(url: &str) {
    let data = web_sys::ShareData::new();
    data.set_url(url);
    let sharing = JsFuture::from(window().navigator().share_with_data(&data));
    spawn_local(async move {
        // Sharing fails when the user closes the sheet, which needs no message.
        let _ = sharing.await;
    });
}

/// Copies `text` to the clipboard, and returns whether that succeeded.
async fn copy(text: &str) -> bool {
    // Over plain HTTP, as on a local network, browsers do not offer the Clipboard API.
    if window().is_secure_context() {
        let writing = JsFuture::from(window().navigator().clipboard().write_text(text));
        let outcome = writing.await;
        if outcome.is_ok() {
            return true;
        }
    }
    copy_by_selecting(text).unwrap_or(false)
}

/// Copies without the Clipboard API, by selecting the text in a temporary field. Returns whether
/// the browser copied it, or `None` if a DOM call fails.
fn copy_by_selecting(text: &str) -> Option<bool> {
    let focused = document().active_element()?.unchecked_into::<HtmlElement>();
    let field = document()
        .create_element("textarea")
        .ok()?
        .unchecked_into::<HtmlTextAreaElement>();
    field.set_class_name("visually-hidden");
    field.set_value(text);
    focused.after_with_node_1(&field).ok()?;
    field.select();
    let copied = document()
        .unchecked_into::<HtmlDocument>()
        .exec_command("copy")
        .ok();
    field.remove();
    focused.focus().ok()?;
    copied
}
