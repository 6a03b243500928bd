//! The interactive parts of the dashboard, as Leptos islands: components that the server renders
//! and that wasm then brings to life in the browser. Every page also works without them.

#[cfg(feature = "hydrate")]
mod browser;
mod interactions;
mod time_zone;

pub use interactions::{Interactions, Texts};
pub use time_zone::TimeZoneField;

/// Starts the islands. The page calls this once the wasm has loaded.
#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    leptos::mount::hydrate_islands();
}
