//! Shows short messages of the browser's own beside the server's, and closes any toast whose
//! `data-dismiss` button is pressed.

use std::time::Duration;

use leptos::prelude::document;
use leptos::task::spawn_local;
use web_sys::Event;

use super::dom;

pub const DURATION: Duration = Duration::from_secs(3);
const FAILURE_DURATION: Duration = Duration::from_secs(10);

pub fn listen() {
    dom::on("click", |event: &Event| {
        dom::closest(&dom::target(event, "[data-dismiss]")?, ".toast")?.remove();
        Some(())
    });
}

pub fn show(text: &str) {
    add(text, "toast brief", DURATION);
}

pub fn show_failure(text: &str) {
    add(text, "toast brief danger", FAILURE_DURATION);
}

fn add(text: &str, class: &str, duration: Duration) -> Option<()> {
    // The page's own toasts lie beneath an open dialog.
    let toasts = dom::find("#dialog[open] .toasts").or_else(|| dom::find("#page .toasts"))?;
    if let Some(previous) = dom::find_in(&toasts, ".brief") {
        previous.remove();
    }
    let toast = document().create_element("div").ok()?;
    toast.set_class_name(class);
    toast.set_text_content(Some(text));
    toasts.append_child(&toast).ok()?;
    spawn_local(async move {
        dom::sleep(duration).await;
        toast.remove();
    });
    Some(())
}
