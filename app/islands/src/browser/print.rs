//! Prints the page when a button with `data-print` is pressed.

use leptos::prelude::window;
use web_sys::Event;

use super::dom;

pub fn listen() {
    dom::on("click", |event: &Event| {
        dom::target(event, "[data-print]")?;
        window().print().ok()
    });
}
