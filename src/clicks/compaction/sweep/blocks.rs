//! The part of a sweep that takes individual clicks out of a day's blocks.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Progress, Step};
use crate::Result;
use crate::clicks::compaction::blocks::append_clicks;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::batch::{EnrichedClick, Interner};
use crate::model::clicks::block::Block;
use crate::model::clicks::visitors::VisitorId;
use crate::store::Connection;
use crate::store::clicks::blocks::{self, Order, StoredBlock};
use crate::store::clicks::removals::SweepPosition;
use crate::store::clicks::visitors;
use crate::webhooks::cursors;

impl Step {
    /// Takes the leaving clicks, all of which lie within `seconds`, out of the day's blocks.
    pub(super) async fn sweep_blocks(
        &mut self,
        db: &mut Connection,
        seconds: &Range<i64>,
    ) -> Result<Progress> {
        let SweepPosition { workspace, day, .. } = self.position;
        let order = Order::OldestFirst;
        let mut erased_visitors = Vec::new();
        let mut after = self.position.block - 1;
        let mut is_first_page = true;
        let progress = loop {
            let page = blocks::list_page(db, workspace, day, seconds, Some(after), order).await?;
            let (Some(first), Some(last)) = (page.first(), page.last()) else {
                break Progress::Done;
            };
            // A step pauses only at a block that exists, so no click is added before it meanwhile.
            if self.budget == 0 && !is_first_page {
                self.position.block = first.number;
                break Progress::Paused;
            }
            self.sweep_page(db, &page, &mut erased_visitors).await?;
            self.spend(page.iter().map(|block| block.data.len()).sum());
            after = last.number;
            is_first_page = false;
        };
        // Whoever comes back after their clicks were erased is a new visitor.
        if !erased_visitors.is_empty() && visitors::has_day(db, day).await? {
            erased_visitors.sort_unstable();
            visitors::remove(db, day, &erased_visitors).await?;
        }
        Ok(progress)
    }

    async fn sweep_page(
        &self,
        db: &mut Connection,
        page: &[StoredBlock],
        erased_visitors: &mut Vec<i64>,
    ) -> Result<()> {
        let SweepPosition { workspace, day, .. } = self.position;
        let webhooks = cursors::click_subscribers(db, &[workspace]).await?;
        let mut interner = Interner::default();
        let mut moved: BTreeMap<WorkspaceId, Vec<EnrichedClick>> = BTreeMap::new();
        for StoredBlock { number, data } in page {
            let block = Block::read(data)?;
            if !block.rows().any(|row| self.leaves(row.link())) {
                continue;
            }
            let mut clicks = block.clicks(&mut interner);
            let leaves = |click: &EnrichedClick| self.leaves(click.link);
            // Webhooks point at rows by their index, which the removal changes.
            cursors::adjust_before_removal(db, &webhooks, day, *number, &clicks, &interner, leaves)
                .await?;
            for click in clicks.extract_if(.., |click| leaves(click)) {
                match self.target_of(click.link) {
                    Some(target) => moved.entry(target).or_default().push(click),
                    None => erased_visitors.extend(click.visitor.map(VisitorId::number)),
                }
            }
            blocks::save(db, workspace, day, *number, &clicks, &interner).await?;
        }
        for (target, clicks) in moved {
            append_clicks(db, target, day, &clicks, &mut interner).await?;
        }
        Ok(())
    }
}
