//! The checkbox that selects every link on the page.

use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlInputElement;

/// A checkbox that checks or clears the checkbox of every row, and is checked while they all are.
#[island]
pub fn SelectAll(label: String) -> impl IntoView {
    let (is_checked, set_checked) = signal(false);
    let toggle = move |event: ev::Event| {
        let checked = event_target_checked(&event);
        for checkbox in row_checkboxes() {
            checkbox.set_checked(checked);
        }
        set_checked.set(checked);
    };
    Effect::new(move || {
        window_event_listener(ev::input, move |event| {
            let field = event_target::<HtmlInputElement>(&event);
            if field.id() == "select-all" {
                return;
            }
            // Any field but a row's checkbox belongs to the search, which loads unselected rows.
            let is_row_checkbox = field.name() == "id";
            let all_checked =
                is_row_checkbox && row_checkboxes().iter().all(HtmlInputElement::checked);
            set_checked.set(all_checked);
        });
    });
    view! {
        <label class="check needs-script">
            <input
                id="select-all"
                type="checkbox"
                autocomplete="off"
                prop:checked=is_checked
                on:change=toggle
            />
            {label}
        </label>
    }
}

/// Finds the checkboxes of the rows that are on the page at this moment.
fn row_checkboxes() -> Vec<HtmlInputElement> {
    let Ok(nodes) = document().query_selector_all("input[type=checkbox][name=id]") else {
        return Vec::new();
    };
    (0..nodes.length())
        .filter_map(|index| nodes.item(index))
        .map(JsCast::unchecked_into)
        .collect()
}
