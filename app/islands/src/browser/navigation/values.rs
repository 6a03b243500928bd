//! Gives fields the values that the server has rendered, as loading the page would. Morphing alone
//! leaves a field as it is once the user has changed it.

use std::cell::RefCell;

use js_sys::Reflect;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event};

use super::{Cause, Visit};
use crate::browser::dom;

thread_local! {
    /// The fields that the user has changed since the latest visit began. The server has not seen that.
    static CHANGED: RefCell<Vec<Element>> = RefCell::default();
}

pub fn listen() {
    dom::on_capture("input", |event: &Event| {
        let field = dom::target(event, "[name]")?;
        CHANGED.with_borrow_mut(|fields| {
            if !fields.contains(&field) {
                fields.push(field);
            }
        });
        Some(())
    });
}

/// Notes that a visit begins, which takes the fields as they are now.
pub fn note_visit() {
    CHANGED.with_borrow_mut(Vec::clear);
}

pub fn reset(within: &Element, visit: &Visit) {
    let changed = CHANGED.with_borrow(Clone::clone);
    let is_post = visit.request.body.is_some();
    // A dialog that acts on the selection ends it, as the selection's own form does.
    let ends_selection = visit
        .form
        .as_ref()
        .is_some_and(|form| dom::find_in(form, ".selected-links").is_some());
    for field in dom::find_all(within, "input[name], select[name], textarea[name]") {
        let Some(form) = form_of(&field) else {
            continue;
        };
        let was_sent = visit.form.as_ref() == Some(&form)
            || (ends_selection && dom::matches(&field, "[data-selects]"));
        let is_used_up = is_post && was_sent;
        let keeps = form.has_attribute("data-keeps") && !is_used_up;
        let is_typed_in = visit.cause == Cause::Refresh && dom::focused().as_ref() == Some(&field);
        if !keeps && !is_typed_in && !changed.contains(&field) {
            reset_field(&field);
        }
    }
}

fn form_of(field: &Element) -> Option<Element> {
    Reflect::get(field, &"form".into()).ok()?.dyn_into().ok()
}

fn reset_field(field: &Element) {
    if dom::matches(field, "[type=checkbox], [type=radio]") {
        dom::input(field).set_checked(field.has_attribute("checked"));
        return;
    }
    let value = match field.tag_name().as_str() {
        "SELECT" => dom::find_in(field, "[selected]")
            .or_else(|| dom::find_in(field, "option"))
            .map(|option| dom::attribute(&option, "value")),
        "TEXTAREA" => field.text_content(),
        _ => field.get_attribute("value"),
    };
    // Setting even the same value would move the caret.
    let value = value.unwrap_or_default().into();
    if Reflect::get(field, &"value".into()).is_ok_and(|current| current != value) {
        _ = Reflect::set(field, &"value".into(), &value);
    }
}
