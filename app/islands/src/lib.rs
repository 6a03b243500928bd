//! The interactive parts of the dashboard, as Leptos islands: components that the server renders
//! and that wasm then brings to life in the browser. Every page also works without them.

mod clipboard;
mod fetch;
#[cfg(feature = "hydrate")]
mod invalid_fields;
mod live_form;
mod live_search;
mod live_stats;
mod select_all;
mod time_zone;

pub use clipboard::Clipboard;
pub use live_form::LiveForm;
pub use live_search::LiveSearch;
pub use live_stats::LiveStats;
pub use select_all::SelectAll;
pub use time_zone::TimeZoneField;

/// Starts the islands. The page calls this once the wasm has loaded.
#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    invalid_fields::reveal_invalid_fields();
    leptos::mount::hydrate_islands();
}
