//! Appends a batch of clicks to the tail. That rewrites no row, so its cost goes by the clicks and
//! not by their links, and any number of nodes can do it at the same time.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::Timestamp;

use super::placement_cache::PlacementCache;
use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::batch::{ClickBatch, EnrichedClick, Interner};
use crate::model::clicks::block::{self, MAX_ROWS};
use crate::model::clicks::click::day_of;
use crate::model::clicks::link_counts::{LinkCount, LinkCounts};
use crate::model::links::LinkId;
use crate::store::Connection;
use crate::store::clicks::count_tail::{self, WorkspaceCounts};
use crate::store::clicks::placement::Placement;
use crate::store::clicks::tail::{self, NewBlock, Partition};
use crate::store::clicks::{locks, totals};

/// A batch with no more links than this adds to their totals at once, if nobody else is at it. Lists
/// that are sorted by clicks then lag only under heavy traffic.
const MAX_LINKS_TOTALLED_AT_ONCE: usize = 256;

/// A batch whose links have been looked up. Until the transaction ends, none of them can be moved,
/// deleted, erased or given a click cap.
pub(super) struct PlacedBatch<'a> {
    interner: &'a Interner,
    clicks: Cow<'a, [EnrichedClick]>,
    by_link: LinkCounts,
    pub placement: Placement,
}

impl<'a> PlacedBatch<'a> {
    pub async fn look_up(
        db: &mut Connection,
        batch: &'a ClickBatch,
        cache: &mut PlacementCache,
    ) -> Result<Self> {
        let by_link = count_by_link(&batch.clicks);
        let links: Vec<LinkId> = by_link.entries().iter().map(|entry| entry.link).collect();
        locks::share_appending(db).await?;
        Ok(Self {
            interner: &batch.interner,
            clicks: Cow::Borrowed(&batch.clicks),
            by_link,
            placement: cache.find(db, &links).await?,
        })
    }

    /// Leaves out the clicks that were still in a journal when their links' statistics were erased.
    pub fn leave_out_erased(&mut self, now: Timestamp) {
        let erased_at = &self.placement.erased_at;
        // An erasure in the future was timed by a wrong clock, and must not stop the counting.
        let is_erased = |click: &EnrichedClick| {
            let erased_at = erased_at.get(&click.link);
            erased_at.is_some_and(|&second| click.second < second && second <= now.as_second())
        };
        if self.clicks.iter().any(is_erased) {
            self.clicks.to_mut().retain(|click| !is_erased(click));
            self.by_link = count_by_link(&self.clicks);
        }
    }

    /// Stores the clicks, apart from those on links that have been deleted.
    pub async fn append(&self, db: &mut Connection, is_for_webhooks: bool) -> Result<()> {
        let mut writer = TailWriter::default();
        for click in self.clicks.iter() {
            if let Some(&workspace) = self.placement.workspaces.get(&click.link) {
                let partition = Partition {
                    workspace,
                    day: day_of(click.second),
                    is_for_webhooks,
                };
                writer.push(partition, *click, self.interner);
            }
        }
        writer.finish(db, self.interner).await?;
        self.add_to_totals(db).await
    }

    async fn add_to_totals(&self, db: &mut Connection) -> Result<()> {
        let mut entries: BTreeMap<WorkspaceId, Vec<LinkCount>> = BTreeMap::new();
        for entry in self.by_link.entries() {
            if let Some(workspace) = self.placement.workspaces.get(&entry.link) {
                entries.entry(*workspace).or_default().push(*entry);
            }
        }
        let by_workspace: Vec<WorkspaceCounts> = entries
            .into_iter()
            .map(|(workspace, entries)| WorkspaceCounts {
                workspace,
                by_link: LinkCounts::new(entries),
            })
            .collect();

        let is_small = self.by_link.entries().len() <= MAX_LINKS_TOTALLED_AT_ONCE;
        if is_small && locks::try_lock_compaction(db).await? {
            for visits in &by_workspace {
                totals::add(db, visits).await?;
            }
        } else {
            count_tail::append(db, &by_workspace).await?;
        }
        Ok(())
    }
}

/// Returns each link's visits among the clicks.
fn count_by_link(clicks: &[EnrichedClick]) -> LinkCounts {
    let mut by_link: HashMap<LinkId, LinkCount> = HashMap::default();
    for click in clicks {
        let visit = click.link_count();
        by_link
            .entry(click.link)
            .and_modify(|entry| entry.add(visit))
            .or_insert(visit);
    }
    LinkCounts::new(by_link.into_values().collect())
}

/// Sorts clicks into the blocks of their partitions, and packs each block as soon as it is full.
#[derive(Default)]
pub(super) struct TailWriter {
    unpacked: BTreeMap<Partition, Vec<EnrichedClick>>,
    packed: Vec<NewBlock>,
}

impl TailWriter {
    pub fn push(&mut self, partition: Partition, click: EnrichedClick, interner: &Interner) {
        let clicks = self.unpacked.entry(partition).or_default();
        if clicks.len() == MAX_ROWS {
            self.packed.push(pack(partition, clicks, interner));
            clicks.clear();
        }
        clicks.push(click);
    }

    /// Appends all blocks to the tail.
    pub async fn finish(mut self, db: &mut Connection, interner: &Interner) -> Result<()> {
        for (partition, clicks) in self.unpacked {
            self.packed.push(pack(partition, &clicks, interner));
        }
        Ok(tail::append(db, self.packed).await?)
    }
}

fn pack(partition: Partition, clicks: &[EnrichedClick], interner: &Interner) -> NewBlock {
    NewBlock {
        partition,
        visits: clicks.len(),
        data: block::pack(clicks, interner),
    }
}
