//! Opens the closed `details` elements around a field that fails the browser's validation. The
//! browser cannot point at a hidden field, so the form would otherwise fail without a message.

use leptos::prelude::{document, event_target};
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, Event};

/// Listens for invalid fields for as long as the page lives.
pub fn reveal_invalid_fields() {
    let listener = Closure::<dyn Fn(Event)>::new(open_enclosing_details).into_js_value();
    // The `invalid` event does not bubble, so it is caught in the capture phase.
    let use_capture = true;
    _ = document().add_event_listener_with_callback_and_bool(
        "invalid",
        listener.unchecked_ref(),
        use_capture,
    );
}

fn open_enclosing_details(event: Event) {
    let field = event_target::<Element>(&event);
    while let Ok(Some(details)) = field.closest("details:not([open])") {
        let opened = details.set_attribute("open", "");
        if opened.is_err() {
            break;
        }
    }
}
