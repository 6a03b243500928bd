//! Turns clicks on links and submissions of forms into visits, and ignores the second click of a
//! double click.

use std::cell::Cell;

use leptos::prelude::window;
use web_sys::{Element, Event, MouseEvent, SubmitEvent};

use super::{Cause, Visit, dialog, start};
use crate::browser::dom;
use crate::browser::fetch::{Request, parse_url};

/// A second click within this time and distance belongs to the first.
const DOUBLE_CLICK_MILLIS: f64 = 600.0;
const DOUBLE_CLICK_PIXELS: i32 = 12;

#[derive(Clone, Copy)]
struct Click {
    time: f64,
    x: i32,
    y: i32,
    /// Whether it has done what can move something else under the pointer, with more at stake.
    has_acted: bool,
}

thread_local! {
    static LAST_CLICK: Cell<Option<Click>> = const { Cell::new(None) };
}

pub fn listen() {
    dom::on_capture("click", ignore_second_click);
    dom::on("click", follow_link);
    dom::on("submit", submit_form);
    // What is typed into a dialog while it is being saved would be lost when it closes.
    dom::on("beforeinput", |event: &Event| {
        dom::target(event, "[data-dialog] form[aria-busy]")?;
        event.prevent_default();
        Some(())
    });
}

/// Makes a second click at the place of the last one do nothing.
pub fn guard_last_click() {
    let click = LAST_CLICK.get().map(|click| Click {
        has_acted: true,
        ..click
    });
    LAST_CLICK.set(click);
}

/// Starts the guard's time anew. On a slow line, an impatient second tap comes just as the answer
/// to the first puts another button in its place.
pub fn renew_guard() {
    if let Some((click, clock)) = LAST_CLICK.get().zip(window().performance()) {
        let time = clock.now();
        LAST_CLICK.set(Some(Click { time, ..click }));
    }
}

fn ignore_second_click(event: &MouseEvent) -> Option<()> {
    let is_by_pointer = event.detail() > 0 && event.is_trusted();
    is_by_pointer.then_some(())?;
    let click = Click {
        time: event.time_stamp(),
        x: event.client_x(),
        y: event.client_y(),
        has_acted: false,
    };
    let is_second = LAST_CLICK.get().is_some_and(|first| {
        let distance = (click.x - first.x).abs().max((click.y - first.y).abs());
        first.has_acted
            && click.time - first.time < DOUBLE_CLICK_MILLIS
            && distance < DOUBLE_CLICK_PIXELS
    });
    if is_second {
        event.prevent_default();
        event.stop_immediate_propagation();
    } else {
        LAST_CLICK.set(Some(click));
    }
    Some(())
}

fn is_in_place(element: &Element) -> bool {
    dom::closest(element, "[data-in-place], #dialog").is_some()
        && !element.has_attribute("data-reload")
}

fn follow_link(event: &MouseEvent) -> Option<()> {
    let link = dom::target(event, "a[href]:not([download], [target])")?;
    let opens_elsewhere =
        event.ctrl_key() || event.meta_key() || event.shift_key() || event.alt_key();
    if event.default_prevented() || opens_elsewhere || !is_in_place(&link) {
        return None;
    }
    if dom::matches(&link, "#dialog [data-close]") {
        event.prevent_default();
        return dialog::close();
    }
    let reference = dom::attribute(&link, "href");
    let url = parse_url(&reference)?;
    let dashboard = dom::attribute(&dom::by_id("page")?, "data-in-place");
    let is_ours = url.origin() == window().location().origin().ok()?
        && url.pathname().starts_with(&dashboard);
    if !is_ours || reference.starts_with('#') {
        return None;
    }
    event.prevent_default();
    let is_paging = dom::matches(&link, "[rel=next], [rel=prev]");
    start(Visit {
        request: Request::get(url.href()),
        cause: if is_paging {
            Cause::Paging
        } else {
            Cause::Action
        },
        form: None,
    });
    Some(())
}

fn submit_form(event: &SubmitEvent) -> Option<()> {
    let form = dom::target(event, "form")?;
    let button: Option<Element> = event.submitter().map(Into::into);
    if event.default_prevented() || !is_in_place(&form) || !button.iter().all(is_in_place) {
        return None;
    }
    let request = Request::of_form(&form, button.as_ref())?;
    event.prevent_default();
    if request.body.is_some() {
        guard_last_click();
    }
    start(Visit {
        request,
        cause: Cause::Action,
        form: Some(form),
    });
    Some(())
}
