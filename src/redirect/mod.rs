//! The visitor's path: from a slug, through the cache and a pure decision, to the reply.
//!
//! No session, no page rendering and no database write lie on that of a plain link.

mod admission;
mod client;
mod decision;
mod gate;
mod methods;
mod pages;
mod resolve;
mod unknown;
mod visit;

pub(crate) use admission::RecentPasses;
pub use decision::PERMANENT_LIFETIME_SECONDS;
pub use pages::{GateForm, Notice, VisitorPage, VisitorPages};
pub(crate) use unknown::UnknownSlugs;
pub use visit::Redirector;

use tokio::sync::Semaphore;

use crate::model::links::{RequestedSlug, SlugEntry};
use crate::runtime::batcher::Batcher;
use crate::store;

/// Visits to capped links write to the database. Only this many do so at once, which leaves
/// SQLite's one writer to other work in between.
const CAPPED_VISITS_AT_ONCE: usize = 4;

/// What a process needs to answer visitors, besides its cache.
pub(crate) struct VisitState {
    /// Joins the lookups of slugs that the cache lacks into one query.
    lookups: Batcher<RequestedSlug, Vec<SlugEntry>>,
    pub unknown_slugs: UnknownSlugs,
    recent_passes: RecentPasses,
    capped_permits: Semaphore,
}

impl Default for VisitState {
    fn default() -> Self {
        Self {
            lookups: Batcher::new(store::MAX_ROWS),
            unknown_slugs: UnknownSlugs::default(),
            recent_passes: RecentPasses::default(),
            capped_permits: Semaphore::new(CAPPED_VISITS_AT_ONCE),
        }
    }
}
