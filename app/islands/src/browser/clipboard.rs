//! Makes every `data-copy` button copy its text, and confirms that in a toast. A `data-share` button
//! opens the device's share sheet, where there is one.

use leptos::prelude::{document, window};
use leptos::task::spawn_local;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Event, HtmlDocument, HtmlElement, HtmlTextAreaElement};

use super::{dom, texts, toast};

pub fn listen() {
    let has_share_sheet = js_sys::Reflect::has(&window().navigator(), &"share".into());
    dom::set_flag(
        &dom::root(),
        "data-share-sheet",
        has_share_sheet == Ok(true),
    );
    dom::on("click", |event: &Event| {
        open_share_sheet(&dom::attribute(
            &dom::target(event, "[data-share]")?,
            "data-share",
        ));
        Some(())
    });
    dom::on("click", |event: &Event| {
        let text = dom::attribute(&dom::target(event, "[data-copy]")?, "data-copy");
        spawn_local(async move {
            if copy(&text).await {
                toast::show(&texts().copied);
            } else {
                toast::show_failure(&texts().copy_failed);
            }
        });
        Some(())
    });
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
