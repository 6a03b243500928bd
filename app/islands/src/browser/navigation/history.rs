//! Keeps the address bar and the browser's history in step with what is shown.
//!
//! A page has one entry, whose state is its scroll position. The dialog has one more while it is open,
//! so that Back closes it.

use std::cell::RefCell;

use leptos::prelude::window;
use wasm_bindgen::JsValue;
use web_sys::PopStateEvent;

use super::{Busy, Cause, Visit, dialog, start_get, supersede_visits};
use crate::browser::dom;
use crate::browser::fetch::{LoadedPage, parse_url};

#[derive(Default)]
struct State {
    /// The URL of the page that is shown, which may lie beneath the dialog.
    page_url: String,
    dialog_url: String,
    /// Whether the current entry was made by typing. More typing then replaces it.
    is_typed_entry: bool,
    /// It is set while the dialog's entry is being left, which the browser does a moment later.
    going_back: Option<Busy>,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

pub fn listen() {
    let url = current_url();
    STATE.with_borrow_mut(|state| state.page_url = url);
    dom::on("popstate", follow_history);
}

pub fn page_url() -> String {
    STATE.with_borrow(|state| state.page_url.clone())
}

pub fn is_going_back() -> bool {
    STATE.with_borrow(|state| state.going_back.is_some())
}

/// Leaves the dialog's entry for that of the page beneath it.
pub fn go_back() {
    if window()
        .history()
        .and_then(|history| history.back())
        .is_ok()
    {
        STATE.with_borrow_mut(|state| state.going_back = Some(Busy::begin()));
    }
}

/// Records that a visit has opened the dialog, or has changed what is in it.
pub fn show_dialog(visit: &Visit, page: &LoadedPage, was_open: bool) {
    let url = if has_own_url(visit, page) {
        lasting_url(&page.url)
    } else {
        current_url()
    };
    STATE.with_borrow_mut(|state| state.dialog_url.clone_from(&url));
    if was_open || matches!(visit.cause, Cause::History { .. }) {
        replace(&url);
    } else {
        push(&url);
    }
}

/// Records that a visit shows a page. The current entry is the dialog's if `had_dialog_entry`.
pub fn show_page(visit: &Visit, page: &LoadedPage, had_dialog_entry: bool) {
    let previous = page_url();
    let url = if has_own_url(visit, page) {
        lasting_url(&page.url)
    } else {
        previous.clone()
    };
    let is_typing = visit.cause == Cause::Typing;
    let was_typing = STATE.with_borrow_mut(|state| {
        state.page_url.clone_from(&url);
        std::mem::replace(&mut state.is_typed_entry, is_typing)
    });
    let is_same_page = without_workspace(&url) == without_workspace(&previous);
    let keeps_entry = matches!(visit.cause, Cause::History { .. } | Cause::Refresh);
    if had_dialog_entry && is_same_page {
        go_back();
    } else if had_dialog_entry || is_same_page || keeps_entry || (is_typing && was_typing) {
        replace(&url);
    } else {
        push(&url);
    }
}

/// Whether loading the page's URL would give the page again. That is not so for a form that has come
/// back from a post.
fn has_own_url(visit: &Visit, page: &LoadedPage) -> bool {
    visit.request.body.is_none() || page.is_redirected
}

fn follow_history(event: &PopStateEvent) -> Option<()> {
    let going_back = STATE.with_borrow_mut(|state| {
        state.is_typed_entry = false;
        state.going_back.take()
    });
    let url = current_url();
    let is_same_page = without_workspace(&url) == without_workspace(&page_url());
    if going_back.is_some() && is_same_page {
        return replace(&page_url());
    }
    if is_same_page && dialog::warn_of_input() {
        return push(&STATE.with_borrow(|state| state.dialog_url.clone()));
    }
    supersede_visits();
    if is_same_page {
        return dialog::close_for_history();
    }
    let scroll = event.state().as_f64().unwrap_or_default();
    start_get(url, Cause::History { scroll });
    Some(())
}

fn push(url: &str) -> Option<()> {
    let history = window().history().ok()?;
    let scroll = JsValue::from(window().scroll_y().ok()?);
    history.replace_state(&scroll, "").ok()?;
    history
        .push_state_with_url(&JsValue::NULL, "", Some(url))
        .ok()
}

fn replace(url: &str) -> Option<()> {
    let history = window().history().ok()?;
    history
        .replace_state_with_url(&history.state().ok()?, "", Some(url))
        .ok()
}

fn current_url() -> String {
    lasting_url(&window().location().href().unwrap_or_default())
}

/// Removes the fragment, and the parameter that names a notice which has been shown by now.
fn lasting_url(url: &str) -> String {
    without_parameter(url, "notice")
}

/// A page that was opened without naming its workspace is the same as the one that its forms lead to.
fn without_workspace(url: &str) -> String {
    without_parameter(url, "workspace")
}

fn without_parameter(url: &str, name: &str) -> String {
    let Some(url) = parse_url(url) else {
        return String::new();
    };
    url.search_params().delete(name);
    url.set_hash("");
    url.href()
}
