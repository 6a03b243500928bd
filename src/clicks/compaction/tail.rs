//! Compacts the tail: its clicks go into the sightings of visitors, the roll-ups and the blocks.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::blocks::append_clicks;
use super::read_backlog;
use crate::clicks::append::TailWriter;
use crate::clicks::sightings;
use crate::model::clicks::batch::{EnrichedClick, Interner};
use crate::model::clicks::block::Block;
use crate::model::clicks::removal::Removals;
use crate::model::clicks::rollup::{Addition, LinkAddition};
use crate::store::clicks::tail::{self, Partition, TailBlock, TailRow};
use crate::store::clicks::visitors::Access;
use crate::store::clicks::{
    KEYS_PER_READ, count_tail, link_rollups, locks, removals, workspace_rollups,
};
use crate::store::{self, Connection};
use crate::webhooks::cursors;
use crate::{Duan, Error, Result};

// These limits bound the memory and the duration of one transaction. The more clicks it has, the
// more of them share the rewriting of a page.
pub(super) const VISITS_PER_STEP: usize = 250_000;
const BYTES_PER_STEP: usize = 8 << 20;
const ROWS_PER_STEP: usize = 4096;
const PARTITIONS_PER_STEP: usize = 128;

/// A workspace's rows in the tail of counts are merged once it has more than this many.
const MAX_COUNT_ROWS: i64 = 3;

/// Compacts the rows that the tail has at this moment.
pub async fn compact_tail(duan: &Duan) -> Result<()> {
    let last_row = read_backlog(duan).await?.last_tail_row;
    let mut has_more = last_row > 0;
    while has_more {
        let mut db = locks::begin_compacting(&duan.store).await?;
        let rows = tail::list(&mut db, last_row, ROWS_PER_STEP as i64 + 1).await?;
        let chosen = choose_rows(&rows);
        has_more = chosen.len() < rows.len();

        let blocks = tail::take(&mut db, chosen).await?;
        Compaction::load(&mut db, blocks)
            .await?
            .store(&mut db)
            .await?;
        count_tail::merge_rows(&mut db, MAX_COUNT_ROWS).await?;
        db.commit().await?;
    }
    Ok(())
}

/// Returns the ids of as many of the first rows as one transaction takes.
fn choose_rows(rows: &[TailRow]) -> Vec<i64> {
    let mut ids = Vec::new();
    let mut visits = 0;
    let mut bytes = 0;
    let mut partitions = BTreeSet::new();
    for row in rows.iter().take(ROWS_PER_STEP) {
        if visits >= VISITS_PER_STEP
            || bytes >= BYTES_PER_STEP
            || partitions.len() >= PARTITIONS_PER_STEP
        {
            break;
        }
        ids.push(row.id);
        visits += row.visits;
        bytes += row.bytes;
        partitions.insert(row.partition);
    }
    ids
}

/// The clicks that one transaction compacts.
#[derive(Default)]
struct Compaction {
    interner: Interner,
    /// The clicks of each partition, in order of arrival.
    partitions: BTreeMap<Partition, Vec<EnrichedClick>>,
    /// The clicks that go back into the tail, because their links' older ones await a sweep.
    held_back: TailWriter,
}

impl Compaction {
    async fn load(db: &mut Connection, blocks: Vec<TailBlock>) -> Result<Self> {
        let removals = load_removals(db, &blocks).await?;
        let mut compaction = Self::default();
        // A list that grew step by step would need half as much memory again.
        let mut visits: BTreeMap<Partition, usize> = BTreeMap::new();
        for TailBlock { row, .. } in &blocks {
            *visits.entry(row.partition).or_default() += row.visits;
        }
        for (partition, visits) in visits {
            compaction
                .partitions
                .insert(partition, Vec::with_capacity(visits));
        }
        for TailBlock { row, data } in blocks {
            let clicks = Block::read(&data)?.clicks(&mut compaction.interner);
            if removals.is_empty() {
                let partition = compaction.partitions.entry(row.partition);
                partition.or_default().extend(clicks);
            } else {
                compaction
                    .follow_removals(db, &row, clicks, &removals)
                    .await?;
            }
        }
        Ok(compaction)
    }

    /// Leaves out the erased clicks of a row, and gives those of moved links to their new workspace.
    /// The webhooks of the row's workspace are still sent both.
    async fn follow_removals(
        &mut self,
        db: &mut Connection,
        row: &TailRow,
        clicks: Vec<EnrichedClick>,
        removals: &Removals,
    ) -> Result<()> {
        let Partition {
            workspace,
            day,
            is_for_webhooks,
        } = row.partition;
        let mut departed = Vec::new();
        for click in clicks {
            let owner = removals.owner(click.link, row.place());
            let stays = owner == Some(workspace);
            if !stays && is_for_webhooks {
                departed.push(click);
            }
            let Some(owner) = owner else {
                continue;
            };
            let partition = Partition {
                workspace: owner,
                day,
                is_for_webhooks: stays && is_for_webhooks,
            };
            if removals.is_being_erased(click.link) {
                self.held_back.push(partition, click, &self.interner);
            } else {
                self.partitions.entry(partition).or_default().push(click);
            }
        }
        cursors::add_departed(db, workspace, day, &departed, &self.interner).await
    }

    async fn store(mut self, db: &mut Connection) -> Result<()> {
        self.partitions.retain(|_, clicks| !clicks.is_empty());
        self.add_sightings(db).await?;
        let mut for_webhooks = Vec::new();
        for (partition, clicks) in self.partitions {
            let Partition { workspace, day, .. } = partition;
            add_to_rollups(db, partition, &clicks, &self.interner)
                .await
                .map_err(|error| name_partition(error, partition))?;
            let appended = append_clicks(db, workspace, day, &clicks, &mut self.interner).await?;
            if partition.is_for_webhooks {
                for_webhooks.extend(appended);
            }
        }
        cursors::extend(db, &for_webhooks).await?;
        self.held_back.finish(db, &self.interner).await
    }

    async fn add_sightings(&mut self, db: &mut Connection) -> Result<()> {
        let mut by_day: BTreeMap<i64, Vec<&mut EnrichedClick>> = BTreeMap::new();
        for (partition, clicks) in &mut self.partitions {
            by_day.entry(partition.day).or_default().extend(clicks);
        }
        for (day, clicks) in by_day {
            sightings::mark(db, day, clicks, Access::Write).await?;
        }
        Ok(())
    }
}

/// Says where the data is that is damaged, so that an operator can find it.
fn name_partition(error: Error, Partition { workspace, day, .. }: Partition) -> Error {
    if store::is_database_error(&error) {
        return error;
    }
    Error::with_context(
        format!("the roll-ups of workspace {workspace} on day {day}"),
        error,
    )
}

/// Returns the marks on the links that were clicked in these blocks.
async fn load_removals(db: &mut Connection, blocks: &[TailBlock]) -> Result<Removals> {
    if !removals::exist(db).await? {
        return Ok(Removals::default());
    }
    let mut links = HashSet::default();
    for block in blocks {
        links.extend(Block::read(&block.data)?.rows().map(|row| row.link()));
    }
    Ok(removals::of_links(db, links).await?)
}

/// Adds the clicks of one partition to the roll-ups of their links and of their workspace.
async fn add_to_rollups(
    db: &mut Connection,
    partition: Partition,
    clicks: &[EnrichedClick],
    interner: &Interner,
) -> Result<()> {
    let Partition { workspace, day, .. } = partition;
    let mut by_link = Vec::new();
    let mut additions = Addition::by_link(clicks, interner);
    loop {
        let chunk: Vec<LinkAddition> = additions.by_ref().take(KEYS_PER_READ).collect();
        if chunk.is_empty() {
            break;
        }
        link_rollups::add(db, workspace, day, &chunk).await?;
        by_link.extend(chunk.iter().map(LinkAddition::link_count));
    }
    let sum = Addition::of_clicks(clicks, interner);
    workspace_rollups::add(db, workspace, day, &sum, by_link).await?;
    Ok(())
}
