//! Adds to popovers with the class `menu` what the browser does not: arrow keys, closing on a choice,
//! and a field with `data-narrows` that hides the options which lack its text.
//!
//! All rows of a list share one menu. A row's button has the id of its link in `data-link`, and the
//! names of its items in `data-items`. An item has its name in `data-item`, and its URL in `data-url`.

use web_sys::{Element, Event, KeyboardEvent};

use super::{dom, listbox};

pub fn listen() {
    dom::on_capture("click", |event: &Event| {
        fill_shared_menu(&dom::target(event, "[data-link]")?).map(drop)
    });
    dom::on("click", |event: &Event| {
        let item = dom::target(event, ".menu :is(a[href], button:not([type=button]))")?;
        dom::html(&dom::closest(&item, ":popover-open")?)
            .hide_popover()
            .ok()
    });
    dom::on("keydown", move_by_arrow);
    dom::on("input", |event: &Event| {
        let field = dom::target(event, "[data-narrows]")?;
        let options = dom::find_all(&dom::closest(&field, ".menu")?, ".option");
        listbox::narrow(&options, &dom::input(&field).value());
        Some(())
    });
}

/// Makes the shared menu that of the button's link, and returns the menu.
pub fn fill_shared_menu(button: &Element) -> Option<Element> {
    let menu = dom::by_id(&dom::attribute(button, "popovertarget"))?;
    let id = dom::attribute(button, "data-link");
    let offered = dom::attribute(button, "data-items");
    for item in dom::find_all(&menu, "[data-item]") {
        let name = dom::attribute(&item, "data-item");
        dom::set_flag(
            &item,
            "hidden",
            !offered.split(' ').any(|each| each == name),
        );
        let url = dom::attribute(&item, "data-url").replace("{id}", &id);
        if item.tag_name() == "A" {
            dom::set(&item, "href", &url);
        } else {
            dom::set(&item, "formaction", &url);
            dom::set(&item, "value", &id);
        }
    }
    Some(menu)
}

fn move_by_arrow(event: &KeyboardEvent) -> Option<()> {
    let key = event.key();
    let is_typing = dom::target(event, "[type=text]").is_some();
    // A step that starts at no item ends at the first or the last.
    let (start, step) = match key.as_str() {
        "Home" if !is_typing => (None, 1),
        "End" if !is_typing => (None, -1),
        _ => (dom::focused(), dom::vertical_step(&key)?),
    };
    // These have a use of their own for the arrow keys.
    if event.default_prevented()
        || dom::target(event, "select, [type=radio], [type=date]").is_some()
    {
        return None;
    }
    let menu = dom::find(".menu:popover-open")?;
    let mut items = dom::find_all(&menu, "a[href], button, input, select");
    items.retain(dom::is_visible);
    event.prevent_default();
    dom::focus(&dom::step_through(&items, start.as_ref(), step)?);
    Some(())
}
