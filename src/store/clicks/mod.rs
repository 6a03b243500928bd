//! SQL for counted clicks and statistics. Days are UTC days, counted from 1970.

pub(crate) mod backlog;
pub(crate) mod blocks;
pub(crate) mod count_tail;
pub mod imported_counts;
pub mod journal_segments;
pub(crate) mod link_rollups;
pub(crate) mod locks;
mod pages;
pub(crate) mod placement;
pub(crate) mod removals;
pub mod shares;
pub(crate) mod tail;
pub(crate) mod totals;
pub(super) mod upgrade;
pub(crate) mod visitors;
pub(crate) mod workspace_rollups;

pub(crate) use pages::KEYS_PER_READ;
