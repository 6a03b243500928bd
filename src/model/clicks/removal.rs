//! The marks that say which links' clicks have left a workspace, until a sweep has taken them out.
//!
//! A mark covers all of its link's clicks that were stored when it was made: those that had been
//! compacted, and those in the tail up to a row that the mark names.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use crate::model::accounts::WorkspaceId;
use crate::model::links::LinkId;

/// A mark that a link's clicks were erased, or moved to another workspace.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Removal {
    pub link: LinkId,
    /// The workspace that had the link.
    pub source: WorkspaceId,
    /// The workspace that the link went to, or `None` if its clicks were erased.
    pub target: Option<WorkspaceId>,
    /// The id of the newest row that the tail had at the time.
    pub last_tail_row: i64,
}

/// Where some clicks are stored.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub workspace: WorkspaceId,
    /// The id of their row in the tail. It is 0 once they are compacted, which every mark covers.
    pub tail_row: i64,
}

impl Place {
    pub fn compacted(workspace: WorkspaceId) -> Self {
        Self {
            workspace,
            tail_row: 0,
        }
    }
}

/// Marks that have not been swept yet.
#[derive(Default)]
pub(crate) struct Removals {
    /// Each link's marks, oldest first.
    by_link: HashMap<LinkId, Vec<Removal>>,
}

impl Removals {
    /// Takes marks in the order in which they were made.
    pub fn new(marks: Vec<Removal>) -> Self {
        let mut removals = Self::default();
        for mark in marks {
            removals.by_link.entry(mark.link).or_default().push(mark);
        }
        removals
    }

    pub fn is_empty(&self) -> bool {
        self.by_link.is_empty()
    }

    /// Returns the workspace that a link's clicks in `place` belong to, or `None` if they are erased.
    #[inline]
    pub fn owner(&self, link: LinkId, place: Place) -> Option<WorkspaceId> {
        let mut owner = place.workspace;
        for mark in self.marks_of(link) {
            if mark.last_tail_row >= place.tail_row {
                owner = mark.target?;
            }
        }
        Some(owner)
    }

    /// Whether the link's compacted clicks are erased. Its newer clicks must then stay in the tail,
    /// or the sweep would take them along.
    pub fn is_being_erased(&self, link: LinkId) -> bool {
        self.marks_of(link).iter().any(|mark| mark.target.is_none())
    }

    /// Returns, for each workspace that has been left, the links whose clicks may still lie there.
    pub fn links_by_source(&self) -> BTreeMap<WorkspaceId, BTreeSet<LinkId>> {
        let mut links: BTreeMap<WorkspaceId, BTreeSet<LinkId>> = BTreeMap::new();
        for mark in self.by_link.values().flatten() {
            links.entry(mark.source).or_default().insert(mark.link);
        }
        links
    }

    #[inline]
    fn marks_of(&self, link: LinkId) -> &[Removal] {
        self.by_link.get(&link).map_or(&[], Vec::as_slice)
    }
}
