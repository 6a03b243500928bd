//! The list of suggestions beneath a field with the role `combobox`, which names it in `aria-controls`.
//! The focus stays in the field, and one option at a time is marked as active.

use web_sys::Element;

use super::dom;

pub fn list_of(field: &Element) -> Option<Element> {
    dom::by_id(&dom::attribute(field, "aria-controls"))
}

pub fn visible_options(field: &Element) -> Vec<Element> {
    let options = |list| dom::find_all(&list, "[role=option]:not([hidden])");
    list_of(field).map(options).unwrap_or_default()
}

pub fn active_option(field: &Element) -> Option<Element> {
    dom::find_in(&list_of(field)?, "[aria-selected=true]:not([hidden])")
}

pub fn activate(field: &Element, option: Option<&Element>) {
    let list = list_of(field);
    if let Some(previous) = list.and_then(|list| dom::find_in(&list, "[aria-selected=true]")) {
        dom::set_flag(&previous, "aria-selected", false);
    }
    dom::set_flag(field, "aria-activedescendant", false);
    if let Some(option) = option {
        dom::set(option, "aria-selected", "true");
        dom::set(field, "aria-activedescendant", &option.id());
        dom::reveal(option);
    }
}

pub fn step(field: &Element, step: isize) {
    let next = dom::step_through(&visible_options(field), active_option(field).as_ref(), step);
    activate(field, next.as_ref());
}

/// Hides the options whose text does not contain `typed`, in any letter case.
pub fn narrow(options: &[Element], typed: &str) {
    let wanted = lowercase(typed.trim());
    for option in options {
        let text = lowercase(&option.text_content().unwrap_or_default());
        dom::set_flag(option, "hidden", !text.contains(&wanted));
    }
}

/// The browser does this, since Rust's tables for it would make the wasm larger.
pub fn lowercase(text: &str) -> String {
    js_sys::JsString::from(text).to_lower_case().into()
}
