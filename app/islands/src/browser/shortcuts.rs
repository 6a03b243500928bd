//! Single keys that act on a page with `data-shortcuts`. A key presses the element that names it in
//! `data-shortcut`: the one in the `data-row` that has the focus, or else one outside the rows.

use web_sys::{Element, KeyboardEvent};

use super::{dom, menus};

const TEXT_FIELDS: &str = "input:not([type=checkbox], [type=radio]), select, textarea";

pub fn listen() {
    dom::on("keydown", handle_key);
}

fn handle_key(event: &KeyboardEvent) -> Option<()> {
    let has_modifier = event.ctrl_key() || event.meta_key() || event.alt_key();
    let is_covered = dom::find("dialog[open], :popover-open").is_some();
    if has_modifier || is_covered || event.is_composing() || event.default_prevented() {
        return None;
    }
    dom::find("[data-shortcuts]")?;
    let key = event.key();
    if dom::target(event, TEXT_FIELDS).is_some() {
        // Escape leaves a field, so that the other keys work.
        (key == "Escape").then_some(())?;
        dom::focus_without_scrolling(&dom::find("main")?);
    } else if key == "j" || key == "k" {
        move_to_row(if key == "j" { 1 } else { -1 })?;
    } else {
        let control = find_control(&key)?;
        if dom::matches(&control, TEXT_FIELDS) {
            dom::focus(&control);
        } else {
            dom::html(&control).click();
        }
    }
    event.prevent_default();
    Some(())
}

fn current_row() -> Option<Element> {
    dom::closest(&dom::focused()?, "[data-row]")
}

fn move_to_row(step: isize) -> Option<()> {
    let rows = dom::find_all(&dom::root(), "[data-row]");
    let row = dom::step_through(&rows, current_row().as_ref(), step)?;
    dom::focus(&dom::find_in(&row, "[data-row-link]")?);
    Some(())
}

fn find_control(key: &str) -> Option<Element> {
    let find_in = |parent: &Element, selector: &str| {
        let mut controls = dom::find_all(parent, selector).into_iter();
        controls.find(|control| dom::attribute(control, "data-shortcut") == key)
    };
    let in_row = current_row().and_then(|row| {
        find_in(&row, "[data-shortcut]").or_else(|| {
            let menu = menus::fill_shared_menu(&dom::find_in(&row, "[data-link]")?)?;
            find_in(&menu, "[data-shortcut]:not([hidden])")
        })
    });
    in_row.or_else(|| {
        find_in(
            &dom::root(),
            "[data-shortcut]:not([data-row] *, [data-url])",
        )
    })
}
