//! Roll-ups: the clicks of a link or a workspace on one UTC day, added up.
//!
//! A [`Rollup`] has a [`Timeline`] of metrics, and a count for each value of each dimension. The
//! roll-ups of neighbouring links are stored together in a [`RollupPage`], where they share one
//! dictionary of values. A workspace's roll-up is a page with a single entry.

mod addition;
mod format;
mod page;
#[cfg(test)]
mod tests;
mod timeline;
mod writing;

pub(crate) use addition::{Addition, LinkAddition, ValueCount};
pub(crate) use format::{PackedRollups, PageReader};
pub(crate) use page::{RollupPage, amend_page};
pub(crate) use timeline::{Return, Timeline};

use super::Dimension;
use super::frequent::Counted;
use crate::model::links::LinkId;

/// How many values of each dimension a link keeps apart on one day. The rare ones count as "other",
/// so that an endless supply of made-up referrers cannot bloat a roll-up.
pub(crate) const LINK_CAPACITY: usize = 500;
/// The same limit for a whole workspace.
pub(crate) const WORKSPACE_CAPACITY: usize = 2000;
/// The key of the one entry in a workspace's page. No link has this id.
pub(crate) const WHOLE_WORKSPACE: LinkId = LinkId(0);

/// The roll-up of one link or workspace.
#[derive(Default)]
pub(crate) struct Rollup {
    pub timeline: Timeline,
    /// How often each value occurred. In a [`RollupPage`] they are sorted by id.
    pub values: Vec<Counted<ValueId>>,
}

impl Rollup {
    /// Empties the roll-up, and keeps its allocations.
    fn clear(&mut self) {
        self.timeline.quarters.clear();
        self.timeline.returns.clear();
        self.values.clear();
    }
}

/// Refers to a value in the dictionaries of a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ValueId {
    pub dimension: Dimension,
    pub index: u32,
}
