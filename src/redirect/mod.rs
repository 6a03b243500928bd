//! Serves visits to short links.
//!
//! A visit goes through three steps: `resolve` finds the link, `decision` chooses the outcome, and
//! `respond` counts the click and builds the response. For a link without options, none of them
//! reads a session, renders a page or writes to the database. If such a link is cached,
//! `shortcut` takes the same steps without waiting.

mod admission;
mod client;
mod decision;
mod departure;
mod gate;
mod header_memo;
mod methods;
mod pages;
mod resolve;
mod respond;
mod shortcut;
mod unknown;
mod visit;

pub use decision::PERMANENT_LIFETIME_SECONDS;
pub use pages::{EDITOR_COOKIE, GateForm, Notice, VisitorPage, VisitorPages};
pub(crate) use shortcut::UncountedRedirect;
pub use visit::Redirector;

use tokio::sync::Semaphore;

use self::admission::RecentPasses;
use self::unknown::UnknownSlugs;
use crate::model::links::{RequestedSlug, SlugEntry};
use crate::runtime::batcher::Batcher;
use crate::store;

/// Visits to links with a click cap or a form write to the database. Only this many do so at once,
/// so that other work gets SQLite's single writer connection in between.
const MAX_CONCURRENT_WRITES: usize = 4;

/// The state that a process needs for serving visits, besides its cache.
pub(crate) struct VisitState {
    /// Combines concurrent cache misses into one query.
    lookups: Batcher<RequestedSlug, Vec<SlugEntry>>,
    pub unknown_slugs: UnknownSlugs,
    recent_passes: RecentPasses,
    /// A visit holds one of these permits while it writes to the database.
    write_permits: Semaphore,
}

impl Default for VisitState {
    fn default() -> Self {
        Self {
            lookups: Batcher::new(store::MAX_ROWS),
            unknown_slugs: UnknownSlugs::default(),
            recent_passes: RecentPasses::default(),
            write_permits: Semaphore::new(MAX_CONCURRENT_WRITES),
        }
    }
}
