//! Shows a page's `data-dialog` content in the modal dialog, over the page that stays beneath it.

use std::cell::Cell;

use wasm_bindgen::JsCast;
use web_sys::{Element, Event, HtmlDialogElement};

use super::focus::{self, Focus};
use super::{Cause, Visit, events, history, start_get, supersede_visits, values};
use crate::browser::fetch::LoadedPage;
use crate::browser::{dom, morph, texts, toast};

thread_local! {
    /// Whether the current entry in the history is the dialog's.
    static HAS_ENTRY: Cell<bool> = const { Cell::new(false) };
    /// Whether a post has changed what the page beneath shows.
    static IS_PAGE_STALE: Cell<bool> = const { Cell::new(false) };
    /// Whether something was typed that Escape or Back would discard without a warning.
    static HAS_INPUT: Cell<bool> = const { Cell::new(false) };
}

pub fn listen() {
    dom::on("input", |event: &Event| {
        dom::target(event, "#dialog form[method=post]")?;
        HAS_INPUT.set(true);
        Some(())
    });
    dom::on_capture("cancel", warn_of_discarding);
    dom::on_capture("close", |event: &Event| {
        let closed: Element = event.target()?.dyn_into().ok()?;
        let is_closed_by_browser =
            closed.id() == "dialog" && !closed.has_attribute("open") && HAS_ENTRY.get();
        is_closed_by_browser.then(close)?
    });
}

fn element() -> Option<HtmlDialogElement> {
    Some(dom::by_id("dialog")?.unchecked_into())
}

pub fn show(visit: &Visit, page: &LoadedPage, content: Element) -> Option<()> {
    let dialog = element()?;
    let holder = dom::by_id("dialog-content")?;
    let was_open = dialog.open();
    let focus = Focus::remember();
    let old_content = holder.first_element_child();
    history::show_dialog(visit, page, was_open);
    HAS_ENTRY.set(true);
    if visit.request.body.is_some() && page.is_redirected {
        IS_PAGE_STALE.set(true);
        HAS_INPUT.set(false);
    }

    hide_clashing_ids(&content);
    morph::morph_children(&holder, vec![content.into()]);
    values::reset(&holder, visit);
    if let Some(toasts) = dom::find_in(&dialog, ".toasts") {
        let new_toasts = dom::find_all(&page.root, ".toasts > *");
        morph::morph_children(&toasts, new_toasts.into_iter().map(Into::into).collect());
    }
    if !was_open {
        events::guard_last_click();
        dialog.show_modal().ok()?;
    }
    let is_new = holder.first_element_child() != old_content;
    if is_new || page.is_error {
        focus::focus_start(&holder, dom::by_id("dialog-title"));
    } else {
        focus.restore(&holder);
    }
    focus::reveal_fragment(&visit.request.url);
    Some(())
}

/// Closes the dialog because the user has asked for that.
pub fn close() -> Option<()> {
    supersede_visits();
    let is_page_stale = IS_PAGE_STALE.get();
    if close_quietly() {
        history::go_back();
    }
    is_page_stale.then(|| start_get(history::page_url(), Cause::Refresh))
}

/// Closes the dialog because the user has gone back to the page beneath it.
pub fn close_for_history() -> Option<()> {
    HAS_ENTRY.set(false);
    close()
}

/// Closes the dialog, and leaves the history and the page to the caller. Returns whether the current
/// entry in the history is the dialog's.
pub fn close_quietly() -> bool {
    IS_PAGE_STALE.set(false);
    HAS_INPUT.set(false);
    if let Some(dialog) = element() {
        dialog.close();
        for part in dom::find_all(&dialog, ":scope > *") {
            part.set_text_content(None);
        }
    }
    for element in dom::find_all(&dom::root(), "[data-hidden-id]") {
        element.set_id(&dom::attribute(&element, "data-hidden-id"));
        dom::set_flag(&element, "data-hidden-id", false);
    }
    HAS_ENTRY.replace(false)
}

/// Takes from the page the ids that the dialog's content has too, or its labels would name the page's
/// fields.
fn hide_clashing_ids(content: &Element) {
    for element in dom::find_all(content, "[id]") {
        let id = element.id();
        if let Some(clashing) = dom::by_id(&id).filter(|other| dom::matches(other, "#page *")) {
            dom::set(&clashing, "data-hidden-id", &id);
            dom::set_flag(&clashing, "id", false);
        }
    }
}

fn warn_of_discarding(event: &Event) -> Option<()> {
    // A file input has an event of this name too.
    let target: Element = event.target()?.dyn_into().ok()?;
    if target.id() == "dialog" && event.cancelable() && warn_of_input() {
        event.prevent_default();
    }
    Some(())
}

/// Warns if closing the dialog would discard what was typed, and returns whether it has. It warns once.
pub fn warn_of_input() -> bool {
    let has_input = HAS_INPUT.replace(false);
    if has_input {
        toast::show(&texts().confirm_discarding);
    }
    has_input
}
