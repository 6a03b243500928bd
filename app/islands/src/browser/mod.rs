//! The code that runs only in the browser. Each module looks after the elements that the server has
//! marked for it, and says at its top how they are marked.

mod calendar;
mod chips;
mod clipboard;
mod dom;
mod fetch;
mod fields;
mod listbox;
mod live_form;
mod live_stats;
mod menus;
mod morph;
mod navigation;
mod palette;
mod print;
mod selection;
mod shortcuts;
mod toast;
mod tooltip;

use std::cell::OnceCell;

use crate::Texts;

thread_local! {
    static TEXTS: OnceCell<Texts> = const { OnceCell::new() };
}

/// Attaches all listeners, for as long as the page lives.
pub fn start(texts: Texts) {
    TEXTS.with(|cell| drop(cell.set(texts)));
    // These come before navigation, which leaves alone an event that one of them has handled.
    calendar::listen();
    chips::listen();
    clipboard::listen();
    fields::listen();
    live_form::listen();
    live_stats::listen();
    menus::listen();
    palette::listen();
    print::listen();
    selection::listen();
    shortcuts::listen();
    toast::listen();
    tooltip::listen();
    navigation::listen();
    after_update();
    dom::set_flag(&dom::root(), "data-hydrated", true);
}

/// Brings what the browser adds to a page in line with content that has just been shown.
fn after_update() {
    live_stats::connect_as_wanted();
    selection::show_state();
    navigation::load_deferred_parts();
}

fn texts() -> Texts {
    TEXTS.with(|cell| cell.get().cloned().unwrap_or_default())
}
