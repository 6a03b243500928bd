//! The island that makes a whole page interactive.
//!
//! It lies outside the content that it swaps, and listens at the document for events on elements
//! with certain `data-` attributes. So whatever the server renders later works without hydration.

use leptos::prelude::*;
use serde::{Deserialize, Serialize};

/// What the island itself has to say, in the viewer's language.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Texts {
    pub copied: String,
    pub copy_failed: String,
    pub unreachable: String,
    pub confirm_discarding: String,
}

/// Starts all interactions, and holds the dialog and the tooltip that they use.
#[island]
pub fn Interactions(texts: Texts) -> impl IntoView {
    #[cfg(feature = "hydrate")]
    crate::browser::start(texts);
    #[cfg(not(feature = "hydrate"))]
    drop(texts);
    view! {
        <dialog id="dialog" aria-labelledby="dialog-title">
            <div id="dialog-content"></div>
            <div class="toasts" role="status"></div>
        </dialog>
        <div id="tip" hidden></div>
    }
}
