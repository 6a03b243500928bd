//! The command palette, which is the dialog `#palette`. Ctrl-K and any `data-palette` link open it.
//! The server finds its results as the user types, and names what it searched for in `data-query`.

use leptos::task::spawn_local;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, HtmlDialogElement, KeyboardEvent};

use super::navigation::Busy;
use super::{dom, listbox, live_form};

const FIELD: &str = "#palette [role=combobox]";

pub fn listen() {
    dom::on("keydown", |event: &KeyboardEvent| {
        let is_shortcut = (event.ctrl_key() || event.meta_key()) && event.key() == "k";
        (is_shortcut && dom::find("#dialog[open]").is_none()).then(|| open(event))?
    });
    dom::on("click", |event: &Event| {
        dom::target(event, "[data-palette]").and_then(|_| open(event))
    });
    dom::on("click", close_after_click);
    dom::on("keydown", |event: &KeyboardEvent| {
        let field = dom::target(event, FIELD).filter(|_| !event.is_composing())?;
        let step = dom::vertical_step(&event.key())?;
        event.prevent_default();
        // The first option looks active from the start.
        if listbox::active_option(&field).is_none() {
            listbox::step(&field, 1);
        }
        listbox::step(&field, step);
        Some(())
    });
    dom::on("input", |event: &Event| {
        listbox::activate(&dom::target(event, FIELD)?, None);
        Some(())
    });
    dom::on("submit", |event: &Event| {
        let form = dom::target(event, "#palette form")?;
        event.prevent_default();
        spawn_local(async move { _ = follow_active_result(form).await });
        Some(())
    });
}

fn palette() -> Option<HtmlDialogElement> {
    Some(dom::by_id("palette")?.unchecked_into())
}

fn open(event: &Event) -> Option<()> {
    palette()?.show_modal().ok()?;
    event.prevent_default();
    dom::input(&dom::find(FIELD)?).select();
    Some(())
}

/// Closes the palette after a click on a result, or on the backdrop, which counts as the dialog itself.
fn close_after_click(event: &Event) -> Option<()> {
    let clicked = dom::target(event, "#palette, #palette > *, #palette a")?;
    dom::matches(&clicked, "dialog, a").then_some(())?;
    palette()?.close();
    Some(())
}

/// Someone who types quickly presses Enter before the results for their text have come.
async fn follow_active_result(form: Element) -> Option<()> {
    let _busy = Busy::begin();
    let field = dom::find(FIELD)?;
    let searched_for = dom::attribute(&listbox::list_of(&field)?, "data-query");
    if searched_for != dom::input(&field).value() && !live_form::update_preview(&form).await {
        return None;
    }
    let result =
        listbox::active_option(&field).or(listbox::visible_options(&field).first().cloned())?;
    dom::html(&result).click();
    Some(())
}
