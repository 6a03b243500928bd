//! Sweeps the clicks of marked links out of the workspaces that they have left.
//!
//! A sweep covers the oldest marks, so a block is rewritten once for any number of links. It goes
//! through each workspace day by day, and takes first a day's blocks and then its roll-ups. Every
//! click and every roll-up is in exactly one workspace at each commit, and readers look in both.

mod blocks;
mod rollups;

use std::ops::Range;

use foldhash::HashMap;

use crate::model::accounts::WorkspaceId;
use crate::model::clicks::removal::{Place, Removals};
use crate::model::clicks::rollup::{PageReader, Rollup};
use crate::model::links::LinkId;
use crate::store::Connection;
use crate::store::clicks::removals::{self, SweepPosition};
use crate::store::clicks::{link_rollups, locks, workspace_rollups};
use crate::{Duan, Result};

/// One transaction goes through about this many bytes of blocks and roll-ups.
pub(super) const BYTES_PER_STEP: usize = 6 << 20;
/// Looking at a day takes about as long as going through this many bytes.
const DAY_BYTES: usize = 16 << 10;
/// The same for the statements that change a day.
const CHANGED_DAY_BYTES: usize = 96 << 10;
/// One sweep covers at most this many marks, which every step holds in memory.
const MARKS_PER_SWEEP: i64 = 50_000;

/// Does one transaction's part of a sweep, and begins one if none is under way. Returns false if
/// there was nothing to do. Marks wait until the tail has been compacted past them.
pub async fn sweep_step(duan: &Duan, bytes_per_step: usize) -> Result<bool> {
    let mut db = locks::begin_compacting(&duan.store).await?;
    let position = match removals::sweep_position(&mut db).await? {
        Some(position) => position,
        None => match removals::last_sweepable(&mut db, MARKS_PER_SWEEP).await? {
            Some(last_removal) => start_of(last_removal, WorkspaceId(0)),
            None => return Ok(false),
        },
    };
    let marks = removals::up_to(&mut db, position.last_removal).await?;
    let mut step = Step {
        position,
        targets: HashMap::default(),
        budget: bytes_per_step,
    };
    match step.sweep_workspaces(&mut db, &marks).await? {
        Progress::Done => removals::finish_sweep(&mut db, position.last_removal).await?,
        Progress::Paused => removals::save_sweep_position(&mut db, step.position).await?,
    }
    db.commit().await?;
    Ok(true)
}

fn start_of(last_removal: i64, workspace: WorkspaceId) -> SweepPosition {
    SweepPosition {
        last_removal,
        workspace,
        day: i64::MIN,
        block: 0,
    }
}

#[derive(PartialEq)]
enum Progress {
    Done,
    /// The step's budget has run out.
    Paused,
}

/// One transaction's part of a sweep.
struct Step {
    /// The workspace, day and block that are being swept.
    position: SweepPosition,
    /// The links that leave that workspace. Each has the one that it goes to, unless it is erased.
    targets: HashMap<LinkId, Option<WorkspaceId>>,
    /// How many more bytes this step may go through.
    budget: usize,
}

/// The leaving links that had visits on one day.
struct Visits {
    links: Vec<LinkId>,
    /// The Unix times within which those visits lie.
    seconds: Range<i64>,
}

impl Step {
    fn leaves(&self, link: LinkId) -> bool {
        self.targets.contains_key(&link)
    }

    /// Returns the workspace that a leaving link goes to, or `None` if its clicks are erased.
    fn target_of(&self, link: LinkId) -> Option<WorkspaceId> {
        self.targets.get(&link).copied().flatten()
    }

    fn spend(&mut self, bytes: usize) {
        self.budget = self.budget.saturating_sub(bytes);
    }

    async fn sweep_workspaces(
        &mut self,
        db: &mut Connection,
        marks: &Removals,
    ) -> Result<Progress> {
        let mut sources = marks.links_by_source();
        for (workspace, marked_links) in sources.split_off(&self.position.workspace) {
            if workspace != self.position.workspace {
                self.position = start_of(self.position.last_removal, workspace);
            }
            // Only links with a mark in this very workspace leave it. One that has a mark elsewhere
            // may have come here since, by a mark that this sweep does not cover.
            let mut links = Vec::new();
            self.targets.clear();
            for link in marked_links {
                let owner = marks.owner(link, Place::compacted(workspace));
                if owner != Some(workspace) {
                    self.targets.insert(link, owner);
                    links.push(link);
                }
            }

            let remaining_days = self.position.day..=i64::MAX;
            for day in workspace_rollups::days(db, workspace, &remaining_days).await? {
                if day != self.position.day {
                    self.position.day = day;
                    self.position.block = 0;
                }
                if self.budget == 0 || self.sweep_day(db, &links).await? == Progress::Paused {
                    return Ok(Progress::Paused);
                }
            }
        }
        Ok(Progress::Done)
    }

    async fn sweep_day(&mut self, db: &mut Connection, links: &[LinkId]) -> Result<Progress> {
        self.spend(DAY_BYTES);
        let visits = self.find_visits(db, links).await?;
        if visits.links.is_empty() {
            return Ok(Progress::Done);
        }
        self.spend(CHANGED_DAY_BYTES);
        let progress = self.sweep_blocks(db, &visits.seconds).await?;
        if progress == Progress::Done {
            self.sweep_rollups(db, &visits.links).await?;
        }
        Ok(progress)
    }

    /// Finds out which of the links had visits on the day, and when.
    async fn find_visits(&mut self, db: &mut Connection, links: &[LinkId]) -> Result<Visits> {
        let SweepPosition { workspace, day, .. } = self.position;
        let mut visited = Vec::new();
        let mut start = i64::MAX;
        let mut end = i64::MIN;
        let mut rollup = Rollup::default();
        link_rollups::for_each_page(db, workspace, &[day], Some(links), false, |page| {
            self.spend(page.timelines.len());
            let mut reader = PageReader::open(page.timelines, None)?;
            while let Some(link) = reader.read_next(|link| self.leaves(link), &mut rollup)? {
                let span = rollup.timeline.time_span(day);
                start = start.min(span.start);
                end = end.max(span.end);
                visited.push(link);
            }
            Ok(())
        })
        .await?;
        visited.sort_unstable();
        Ok(Visits {
            links: visited,
            seconds: start..end,
        })
    }
}
