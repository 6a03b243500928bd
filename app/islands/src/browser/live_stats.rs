//! Keeps counts current. When the server sends new totals as an event, all `data-live` parts are
//! taken from one freshly loaded page, so that they still agree with each other.
//!
//! The checkbox that turns this on has the URL of the events in `data-events`, that of the page in
//! `data-page`, and the totals that the page shows in `data-totals`.

use std::cell::RefCell;
use std::time::Duration;

use leptos::prelude::document;
use leptos::task::spawn_local;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, Event, EventSource, MessageEvent};

use super::dom;
use super::fetch::Request;
use super::navigation::{self, Busy};

/// After a refresh, the next one waits this many times as long as that took. A page that is
/// expensive to render thus puts little load on the server.
const COOLDOWN_FACTOR: f64 = 5.0;
const MIN_COOLDOWN: Duration = Duration::from_secs(1);

#[derive(Default)]
struct State {
    connection: Option<Connection>,
    /// The totals of an event that has not yet led to a refresh.
    new_totals: Option<String>,
    /// Whether a refresh, or the cooldown after it, is under way.
    is_refreshing: bool,
}

struct Connection {
    url: String,
    source: EventSource,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

pub fn listen() {
    for name in ["change", "visibilitychange"] {
        dom::on(name, |_: &Event| {
            connect_as_wanted();
            Some(())
        });
    }
}

fn switch_if_on() -> Option<Element> {
    dom::find("[data-events]:checked")
}

/// Opens, changes or closes the connection to suit the page. Browsers allow few connections to a
/// host, so a tab in the background has none.
pub fn connect_as_wanted() {
    let switch = switch_if_on().filter(|_| !document().hidden());
    let wanted_url = switch.map(|switch| dom::attribute(&switch, "data-events"));
    STATE.with_borrow_mut(|state| {
        if state.connection.as_ref().map(|connection| &connection.url) == wanted_url.as_ref() {
            return;
        }
        if let Some(previous) = state.connection.take() {
            previous.source.close();
        }
        state.new_totals = None;
        state.connection = wanted_url.and_then(connect);
    });
}

fn connect(url: String) -> Option<Connection> {
    let source = EventSource::new(&url).ok()?;
    let on_message = Closure::<dyn Fn(MessageEvent)>::new(|event: MessageEvent| {
        let was_refreshing = STATE.with_borrow_mut(|state| {
            state.new_totals = event.data().as_string();
            std::mem::replace(&mut state.is_refreshing, true)
        });
        if !was_refreshing {
            spawn_local(refresh_until_current());
        }
    });
    source.set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
    Some(Connection { url, source })
}

async fn refresh_until_current() {
    while let Some(totals) = STATE.with_borrow_mut(|state| state.new_totals.take())
        && let Some(switch) = switch_if_on()
        && dom::attribute(&switch, "data-totals") != totals
    {
        let began_at_millis = js_sys::Date::now();
        let request = Request::get(dom::attribute(&switch, "data-page"));
        if !Busy::is_any() && navigation::update_live_parts(&request, || true).await {
            dom::set(&switch, "data-totals", &totals);
        } else {
            STATE.with_borrow_mut(|state| _ = state.new_totals.get_or_insert(totals));
        }
        let elapsed_millis = js_sys::Date::now() - began_at_millis;
        let cooldown = Duration::from_millis((elapsed_millis * COOLDOWN_FACTOR) as u64);
        dom::sleep(cooldown.max(MIN_COOLDOWN)).await;
    }
    STATE.with_borrow_mut(|state| state.is_refreshing = false);
}
