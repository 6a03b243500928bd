//! The part of a sweep that takes links out of a day's roll-ups.

use std::collections::BTreeMap;

use super::Step;
use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::rollup::{
    Addition, LINK_CAPACITY, LinkAddition, PackedRollups, RollupPage, WHOLE_WORKSPACE,
    WORKSPACE_CAPACITY,
};
use crate::model::links::LinkId;
use crate::store::Connection;
use crate::store::clicks::link_rollups::{self, PageChanges};
use crate::store::clicks::removals::SweepPosition;
use crate::store::clicks::{KEYS_PER_READ, workspace_rollups};

/// A workspace's roll-up is rebuilt from this many pages of its links at a time.
const PAGES_PER_REBUILD: i64 = 256;

impl Step {
    /// Takes the links' roll-ups of the day out of the workspace, and adds those that are not erased
    /// to their new ones.
    pub(super) async fn sweep_rollups(
        &mut self,
        db: &mut Connection,
        links: &[LinkId],
    ) -> Result<()> {
        let SweepPosition { workspace, day, .. } = self.position;
        let mut has_unknown_values = false;
        for links in links.chunks(KEYS_PER_READ) {
            let pages = link_rollups::find(db, workspace, day, links).await?;
            let mut changes = PageChanges::default();
            let mut taken = Vec::new();
            for stored in &pages {
                self.spend(stored.size());
                let mut page = RollupPage::read(Some(stored), LINK_CAPACITY)?;
                let from_page = page.take(|link| self.leaves(link));
                if !from_page.is_empty() {
                    changes.replace(stored.last_link, page);
                    taken.extend(from_page);
                }
            }
            changes.save(db, workspace, day).await?;

            let lost = Addition::sum(&taken).negated();
            has_unknown_values |= lost.has_overflowed();
            let by_link = taken
                .iter()
                .map(|each| each.link_count().negated())
                .collect();
            self.spend(workspace_rollups::add(db, workspace, day, &lost, by_link).await?);
            self.add_to_targets(db, taken).await?;
        }
        if has_unknown_values {
            self.rebuild_workspace_rollup(db).await?;
        }
        Ok(())
    }

    async fn add_to_targets(
        &mut self,
        db: &mut Connection,
        taken: Vec<LinkAddition<'_>>,
    ) -> Result<()> {
        let day = self.position.day;
        let mut by_target: BTreeMap<WorkspaceId, Vec<LinkAddition>> = BTreeMap::new();
        for addition in taken {
            if let Some(target) = self.target_of(addition.link) {
                by_target.entry(target).or_default().push(addition);
            }
        }
        for (target, additions) in by_target {
            link_rollups::add(db, target, day, &additions).await?;
            let sum = Addition::sum(&additions);
            let by_link = additions.iter().map(LinkAddition::link_count).collect();
            self.spend(workspace_rollups::add(db, target, day, &sum, by_link).await?);
        }
        Ok(())
    }

    /// Makes the workspace's roll-up the sum of its links' again. Subtracting is not enough when a
    /// link has counted values as "other", since the workspace may know those by name.
    async fn rebuild_workspace_rollup(&mut self, db: &mut Connection) -> Result<()> {
        let SweepPosition { workspace, day, .. } = self.position;
        let Some(mut row) = workspace_rollups::find(db, workspace, day).await? else {
            return Ok(());
        };
        row.rollup = PackedRollups::empty();
        let mut after = 0;
        loop {
            let pages =
                link_rollups::list_after(db, workspace, day, after, PAGES_PER_REBUILD).await?;
            let Some(last) = pages.last() else {
                return Ok(workspace_rollups::upsert(db, workspace, day, row).await?);
            };
            after = last.last_link;
            let mut additions = Vec::new();
            for page in &pages {
                self.spend(page.size());
                additions.extend(RollupPage::read(Some(page), LINK_CAPACITY)?.take(|_| true));
            }
            let mut sum = RollupPage::read(Some(&row.rollup), WORKSPACE_CAPACITY)?;
            sum.add(WHOLE_WORKSPACE, &Addition::sum(&additions));
            if let Some(rollup) = sum.pack().pop() {
                row.rollup = rollup;
            }
        }
    }
}
