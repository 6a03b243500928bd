//! Removes links' clicks from their workspace's statistics, either to erase them or to move them to
//! another workspace.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::blocks::{append_clicks, save_block};
use super::summaries::save_workspace_summary;
use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::batch::{ClickBatch, EnrichedClick};
use crate::model::clicks::{Block, ClicksByLink, Summary};
use crate::model::links::LinkId;
use crate::store::clicks::blocks::Order;
use crate::store::clicks::days::{self, ActiveDay};
use crate::store::clicks::totals::{LinkInWorkspace, TotalsChanges};
use crate::store::{self, Connection};
use crate::webhooks::cursors;

/// Erases all statistics of the links, within the caller's transaction.
pub async fn erase(db: &mut Connection, links: &[LinkId]) -> Result<()> {
    let losses = remove_from_workspaces(db, links, None).await?;
    store::clicks::totals::add(db, &losses).await?;
    store::clicks::imported_counts::erase(db, links).await?;
    days::delete_link_summaries(db, links).await?;
    store::clicks::visitors::delete_for_links(db, links).await?;
    Ok(())
}

/// Moves the links' clicks into the summaries and blocks of the workspace `target`. The all-time
/// totals are not touched here, because they move with the links themselves.
pub async fn move_to_workspace(
    db: &mut Connection,
    links: &[LinkId],
    target: WorkspaceId,
) -> Result<()> {
    remove_from_workspaces(db, links, Some(target)).await?;
    Ok(())
}

/// Removes the links' clicks from their workspaces' summaries and blocks, and adds them to those of
/// `target` if there is one. Returns what each link's workspace has lost, as negative metrics.
async fn remove_from_workspaces(
    db: &mut Connection,
    links: &[LinkId],
    target: Option<WorkspaceId>,
) -> Result<TotalsChanges> {
    let workspace_by_link = store::clicks::totals::lock(db, links, target).await?;
    let mut links_by_workspace_and_day: BTreeMap<WorkspaceId, BTreeMap<i64, Vec<LinkId>>> =
        BTreeMap::new();
    for ActiveDay { link, day } in days::active_days(db, links).await? {
        let workspace = workspace_by_link[&link];
        let links_by_day = links_by_workspace_and_day.entry(workspace).or_default();
        links_by_day.entry(day).or_default().push(link);
    }

    let mut losses = TotalsChanges::new();
    for (workspace, links_by_day) in links_by_workspace_and_day {
        for (day, links) in links_by_day {
            remove_from_day(db, workspace, day, links, target, &mut losses).await?;
        }
    }
    Ok(losses)
}

/// Does the work of [`remove_from_workspaces`] for one workspace and day, and adds to `losses`.
async fn remove_from_day(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    links: Vec<LinkId>,
    target: Option<WorkspaceId>,
    losses: &mut TotalsChanges,
) -> Result<()> {
    let link_summaries = days::link_summaries(db, &links, day).await?;
    let Some(stored) = days::find_workspace_summary(db, workspace, day).await? else {
        return Ok(());
    };
    let links: BTreeSet<LinkId> = links.into_iter().collect();

    let mut remaining = Summary::read(&stored.summary)?;
    let mut removed = Summary::default();
    for stored_link in &link_summaries {
        let link = stored_link.link;
        let summary = Summary::read(&stored_link.summary)?;
        removed.add(&summary);
        let key = LinkInWorkspace { workspace, link };
        *losses.entry(key).or_default() += summary.total().negated();
    }
    remaining.subtract(&removed);

    let mut remaining_by_link = ClicksByLink::default();
    let mut removed_by_link = ClicksByLink::default();
    for entry in ClicksByLink::read(&stored.by_link)?.entries {
        if links.contains(&entry.link) {
            removed_by_link.entries.push(entry);
        } else {
            remaining_by_link.entries.push(entry);
        }
    }

    save_workspace_summary(db, workspace, day, &remaining, &remaining_by_link).await?;
    remove_from_blocks(db, workspace, day, removed.time_span(day), &links, target).await?;
    if let Some(target) = target {
        merge_into_workspace_summary(db, target, day, removed, removed_by_link).await?;
    }
    Ok(())
}

/// Adds the summary of links that are new to the workspace to its own summary of that day.
async fn merge_into_workspace_summary(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    summary: Summary<'_>,
    mut by_link: ClicksByLink,
) -> Result<()> {
    let stored = days::find_workspace_summary(db, workspace, day).await?;
    // The new binding has a shorter lifetime than the parameter, so it can borrow from `stored`.
    let mut merged: Summary = summary;
    if let Some(stored) = &stored {
        merged.add(&Summary::read(&stored.summary)?);
        let stored_by_link = ClicksByLink::read(&stored.by_link)?;
        by_link.entries.extend(stored_by_link.entries);
        by_link.entries.sort_unstable();
    }
    save_workspace_summary(db, workspace, day, &merged, &by_link).await
}

/// Removes the links' rows from the day's blocks, a page at a time, and appends them to the blocks
/// of `target` if there is one. All of those rows lie within the Unix times `seconds`.
async fn remove_from_blocks(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    seconds: Range<i64>,
    links: &BTreeSet<LinkId>,
    target: Option<WorkspaceId>,
) -> Result<()> {
    let webhooks = cursors::click_subscribers(db, &[workspace]).await?;
    let order = Order::OldestFirst;
    let mut after = None;
    loop {
        let page =
            store::clicks::blocks::list_page(db, workspace, day, &seconds, after, order).await?;
        let Some(last) = page.last() else {
            return Ok(());
        };
        after = Some(last.number);

        let mut removed = ClickBatch::default();
        for stored in &page {
            let mut block = Block::read(&stored.data)?;
            let copied = copy_clicks_of_links(&block, day, links, &mut removed);
            if copied > 0 {
                // Webhooks point at rows by their index, which the removal changes.
                cursors::adjust_before_removal(db, &webhooks, day, stored, links).await?;
                block.retain(|row| !links.contains(&row.link()));
                save_block(db, workspace, day, stored.number, &block).await?;
            }
        }
        if let Some(target) = target {
            append_clicks(db, target, day, &removed.clicks, &removed.interner).await?;
        }
    }
}

/// Copies the block's clicks on `links` into `batch`, and returns how many there were.
fn copy_clicks_of_links(
    block: &Block,
    day: i64,
    links: &BTreeSet<LinkId>,
    batch: &mut ClickBatch,
) -> usize {
    let count_before = batch.clicks.len();
    let unpack = block.unpacker(day);
    for row in block.rows().filter(|row| links.contains(&row.link())) {
        let click = unpack(row);
        let values = click.values.map(|value| batch.interner.intern(&value));
        batch.clicks.push(EnrichedClick {
            is_scan: click.is_scan,
            is_first: click.is_first,
            ..EnrichedClick::new(click.link, click.second, click.is_bot, values)
        });
    }
    batch.clicks.len() - count_before
}
