//! Keeps a page of statistics current. When the server sends new totals as a server-sent event,
//! every `data-live` part is replaced from one freshly loaded page, so that the parts still agree
//! with each other.

use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{EventSource, MessageEvent};

use crate::fetch::{fetch_page, join_url, replace_live_parts, split_url};

/// After a refresh, the next one waits this many times as long as that took. A page that is
/// expensive to render thus puts little load on the server.
const COOLDOWN_FACTOR: f64 = 5.0;
const MIN_COOLDOWN: Duration = Duration::from_secs(1);

#[derive(Default)]
struct State {
    /// The URL of the server-sent events.
    events_url: String,
    /// The totals that the page shows. They are only ever compared with `latest_totals`.
    shown_totals: String,
    /// The totals in the last event.
    latest_totals: String,
    /// Whether a refresh, or the cooldown after it, is under way.
    is_busy: bool,
    /// The connection to the server, which is `None` while updates are off or the tab is hidden.
    connection: Option<EventSource>,
}

type SharedState = StoredValue<State, LocalStorage>;

/// A checkbox that turns live updates on and off. `source` is the URL that sends the totals as
/// events, and `totals` are those that the page was rendered with.
#[island]
pub fn LiveStats(source: String, totals: String, label: String) -> impl IntoView {
    let (is_on, set_on) = signal(true);
    let (is_visible, set_visible) = signal(true);
    Effect::new(move || {
        let state: SharedState = StoredValue::new_local(State {
            events_url: source.clone(),
            shown_totals: totals.clone(),
            ..State::default()
        });
        let events_url = source.clone();
        // Browsers allow few connections to a host, so a tab in the background closes its own.
        window_event_listener_untyped("visibilitychange", move |_| {
            set_visible.set(!document().hidden())
        });
        set_visible.set(!document().hidden());
        Effect::new(move || {
            let connection = if is_on.get() && is_visible.get() {
                connect(&events_url, state)
            } else {
                None
            };
            let previous = std::mem::replace(&mut state.write_value().connection, connection);
            if let Some(previous) = previous {
                previous.close();
            }
        });
    });
    let on_toggle = move |event: leptos::ev::Event| set_on.set(event_target_checked(&event));
    view! {
        <label class="check live needs-script">
            <input type="checkbox" checked on:change=on_toggle />
            {label}
        </label>
    }
}

/// Subscribes to the server's events, and refreshes the page when one brings new totals.
fn connect(events_url: &str, state: SharedState) -> Option<EventSource> {
    let connection = EventSource::new(events_url).ok()?;
    let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
        state.write_value().latest_totals = event.data().as_string().unwrap_or_default();
        refresh_if_outdated(state);
    });
    connection.set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
    Some(connection)
}

/// Returns this page's URL, with the workspace that `events_url` names. The URL in the address bar
/// may name none, and would then lead to whichever workspace another tab has switched to.
fn page_url(events_url: &str) -> Option<String> {
    let location = window().location().href().ok()?;
    let url = split_url(&location)?;
    let workspace = split_url(events_url)?.query.get("workspace")?;
    url.query.set("workspace", &workspace);
    Some(join_url(url.base, &url.query))
}

/// Starts a refresh if updates are on, the totals have changed and no refresh is under way.
fn refresh_if_outdated(state: SharedState) {
    let should_refresh = state.with_value(|state| {
        !state.is_busy && state.connection.is_some() && state.shown_totals != state.latest_totals
    });
    if should_refresh {
        state.write_value().is_busy = true;
        spawn_local(refresh(state));
    }
}

/// Reloads the page's live parts. After the cooldown, it checks whether they are outdated again.
async fn refresh(state: SharedState) {
    let totals = state.read_value().latest_totals.clone();
    let started_at_millis = js_sys::Date::now();
    let url = page_url(&state.read_value().events_url).unwrap_or_default();
    if let Some(page) = fetch_page(&url).await {
        let replaced = replace_live_parts(&page);
        if replaced.is_some() {
            state.write_value().shown_totals = totals;
        }
    }
    let elapsed_millis = js_sys::Date::now() - started_at_millis;
    let cooldown = Duration::from_millis((elapsed_millis * COOLDOWN_FACTOR) as u64);
    let end_cooldown = move || {
        state.write_value().is_busy = false;
        refresh_if_outdated(state);
    };
    set_timeout(end_cooldown, cooldown.max(MIN_COOLDOWN));
}
