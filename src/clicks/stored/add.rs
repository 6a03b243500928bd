//! Adds a batch of enriched clicks to the visitor hashes, the daily summaries, the blocks of
//! individual clicks and the all-time totals.

use foldhash::HashSet;
use jiff::Timestamp;

use super::link_group::{LINKS_PER_CHUNK, group_by_link, positions_by_link};
use super::{blocks, summaries, visitors};
use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::batch::{ClickBatch, EnrichedClick};
use crate::model::clicks::click::day_of;
use crate::model::links::LinkId;
use crate::store::clicks::totals::{LinkInWorkspace, TotalsChanges};
use crate::store::webhooks::cursors::AppendedRows;
use crate::store::{self, Connection};

/// The unit in which summaries and blocks are stored: one UTC day of one workspace.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Partition {
    day: i64,
    workspace: WorkspaceId,
}

impl Partition {
    fn of(click: &EnrichedClick) -> Self {
        Self {
            day: day_of(click.second),
            workspace: click.workspace,
        }
    }
}

/// Stores a batch within the caller's transaction, and returns the rows that it appended to blocks.
/// Clicks on links that have been deleted meanwhile are left out.
pub async fn add(
    db: &mut Connection,
    batch: ClickBatch,
    now: Timestamp,
) -> Result<Vec<AppendedRows>> {
    let interner = batch.interner;
    let mut clicks = batch.clicks;
    lock_and_assign_workspaces(db, &mut clicks).await?;

    let mut totals = TotalsChanges::new();
    let mut appended = Vec::new();
    for clicks in split_into_partitions(&mut clicks) {
        // A partition is never empty.
        let Partition { day, workspace } = Partition::of(&clicks[0]);
        let positions = positions_by_link(clicks);
        let groups = group_by_link(&positions);

        // The order matters: each of the first two steps changes the clicks that the next stores.
        for chunk in groups.chunks(LINKS_PER_CHUNK) {
            visitors::mark_first_clicks(db, day, chunk, clicks, now).await?;
        }
        let gains = summaries::add_clicks(db, workspace, day, &groups, clicks, &interner).await?;
        appended.extend(blocks::append_clicks(db, workspace, day, clicks, &interner).await?);

        for summaries::LinkGain { link, metrics } in gains {
            let key = LinkInWorkspace { workspace, link };
            *totals.entry(key).or_default() += metrics;
        }
    }
    store::clicks::totals::add(db, &totals).await?;
    Ok(appended)
}

/// Locks the statistics of the clicked links, sets each click's workspace, and removes the clicks
/// whose link no longer exists.
async fn lock_and_assign_workspaces(
    db: &mut Connection,
    clicks: &mut Vec<EnrichedClick>,
) -> Result<()> {
    let distinct_links: HashSet<LinkId> = clicks.iter().map(|click| click.link).collect();
    let mut links: Vec<LinkId> = distinct_links.into_iter().collect();
    links.sort_unstable();
    let workspace_by_link = store::clicks::totals::lock(db, &links, None).await?;
    clicks.retain_mut(|click| match workspace_by_link.get(&click.link) {
        Some(workspace) => {
            click.workspace = *workspace;
            true
        }
        None => false,
    });
    Ok(())
}

/// Returns a slice for each partition, within which the clicks keep their order of arrival.
fn split_into_partitions(clicks: &mut [EnrichedClick]) -> Vec<&mut [EnrichedClick]> {
    // Most batches are in order already, and a stable sort would allocate a large buffer.
    if !clicks.is_sorted_by_key(Partition::of) {
        clicks.sort_by_key(Partition::of);
    }
    clicks
        .chunk_by_mut(|one, next| Partition::of(one) == Partition::of(next))
        .collect()
}
