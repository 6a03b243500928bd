//! Shorthands for the DOM calls that all interactions need. The calls fail only for a selector or a
//! name that is malformed, and ours are constants, so their errors are dropped here.

use std::time::Duration;

use leptos::prelude::{document, window};
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Element, Event, EventTarget, FocusOptions, HtmlElement, HtmlInputElement};

/// Calls `handler` for each such event that reaches the window.
pub fn on<E: JsCast + 'static>(name: &str, handler: impl Fn(&E) -> Option<()> + 'static) {
    listen(&window(), name, false, handler);
}

/// Calls `handler` before the event reaches its target. That also catches events that do not bubble.
pub fn on_capture<E: JsCast + 'static>(name: &str, handler: impl Fn(&E) -> Option<()> + 'static) {
    listen(&window(), name, true, handler);
}

/// A handler returns `None` as soon as it finds that an event is not for it.
fn listen<E: JsCast + 'static>(
    target: &EventTarget,
    name: &str,
    is_capturing: bool,
    handler: impl Fn(&E) -> Option<()> + 'static,
) {
    let closure = Closure::<dyn Fn(Event)>::new(move |event: Event| {
        handler(event.unchecked_ref());
    });
    let function = closure.into_js_value();
    _ = target.add_event_listener_with_callback_and_bool(
        name,
        function.unchecked_ref(),
        is_capturing,
    );
}

/// Returns the event's target or its nearest ancestor that matches the selector.
pub fn target(event: &Event, selector: &str) -> Option<Element> {
    closest(event.target()?.dyn_ref()?, selector)
}

pub fn closest(element: &Element, selector: &str) -> Option<Element> {
    element.closest(selector).ok()?
}

pub fn matches(element: &Element, selector: &str) -> bool {
    element.matches(selector).unwrap_or(false)
}

/// Returns the `html` element.
pub fn root() -> Element {
    document().document_element().expect("a page has a root")
}

pub fn find(selector: &str) -> Option<Element> {
    find_in(&root(), selector)
}

pub fn find_in(parent: &Element, selector: &str) -> Option<Element> {
    parent.query_selector(selector).ok()?
}

pub fn find_all(parent: &Element, selector: &str) -> Vec<Element> {
    let Ok(nodes) = parent.query_selector_all(selector) else {
        return Vec::new();
    };
    (0..nodes.length())
        .filter_map(|index| nodes.item(index))
        .map(JsCast::unchecked_into)
        .collect()
}

pub fn by_id(id: &str) -> Option<Element> {
    document().get_element_by_id(id)
}

pub fn attribute(element: &Element, name: &str) -> String {
    element.get_attribute(name).unwrap_or_default()
}

pub fn set(element: &Element, name: &str, value: &str) {
    _ = element.set_attribute(name, value);
}

/// Adds or removes an attribute without a value.
pub fn set_flag(element: &Element, name: &str, is_set: bool) {
    _ = element.toggle_attribute_with_force(name, is_set);
}

pub fn input(element: &Element) -> &HtmlInputElement {
    element.unchecked_ref()
}

pub fn html(element: &Element) -> &HtmlElement {
    element.unchecked_ref()
}

pub fn is_visible(element: &Element) -> bool {
    element.get_bounding_client_rect().width() > 0.0
}

pub fn focused() -> Option<Element> {
    document()
        .active_element()
        .filter(|element| element.tag_name() != "BODY")
}

pub fn focus(element: &Element) {
    _ = html(element).focus();
}

pub fn focus_without_scrolling(element: &Element) {
    let options = FocusOptions::new();
    options.set_prevent_scroll(true);
    _ = html(element).focus_with_options(&options);
}

/// Scrolls no further than it takes to show the element.
pub fn reveal(element: &Element) {
    let options = web_sys::ScrollIntoViewOptions::new();
    options.set_block(web_sys::ScrollLogicalPosition::Nearest);
    element.scroll_into_view_with_scroll_into_view_options(&options);
}

/// Tells the page's listeners that a field has changed, as if the user had typed.
pub fn announce_input(field: &Element) {
    if let Ok(event) = Event::new("input") {
        event.init_event_with_bubbles("input", true);
        _ = field.dispatch_event(&event);
    }
}

/// Returns the item that lies `step` places from `current`, going round at the ends. Without a
/// current item, a step forwards gives the first, and a step back the last.
pub fn step_through(items: &[Element], current: Option<&Element>, step: isize) -> Option<Element> {
    let position = current.and_then(|current| items.iter().position(|item| item == current));
    let next = match position {
        Some(position) => position as isize + step,
        None => step.min(0),
    };
    let index = next.checked_rem_euclid(items.len() as isize)?;
    items.get(index as usize).cloned()
}

/// Returns the step through a list that an arrow key stands for.
pub fn vertical_step(key: &str) -> Option<isize> {
    match key {
        "ArrowDown" => Some(1),
        "ArrowUp" => Some(-1),
        _ => None,
    }
}

pub async fn sleep(duration: Duration) {
    let timer = js_sys::Promise::new(&mut |resolve, _| {
        let millis = duration.as_millis() as i32;
        _ = window().set_timeout_with_callback_and_timeout_and_arguments_0(&resolve, millis);
    });
    _ = JsFuture::from(timer).await;
}
