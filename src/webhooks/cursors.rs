//! Tracks which stored clicks each webhook has yet to be sent.
//!
//! Clicks are stored in *blocks*, each of which packs many rows for one workspace and day. This is
//! the only part of the webhook code that knows about blocks. A webhook has a *cursor*, a range of
//! rows, in each block that holds clicks which it has not been sent.
//!
//! A cursor is created or extended in the transaction that puts the clicks into a block, so neither
//! the clicks' times nor the order of commits can make one be missed. Clicks that are imported, or
//! moved from another workspace, get no cursor.

use std::collections::{BTreeSet, HashMap};

use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::Click;
use crate::model::clicks::batch::{EnrichedClick, Interner};
use crate::model::clicks::block::{self, Block};
use crate::model::links::{ClickedLink, LinkId};
use crate::model::webhook::{Event, Webhook, WebhookId};
use crate::store::webhooks::cursors::{self, AppendedRows, Cursor, CursorSource};
use crate::store::{self, Connection};

/// How many cursors are read at most to fill one batch.
const MAX_CURSORS_PER_BATCH: i64 = 16;

/// The clicks for one webhook message.
#[derive(Default)]
pub(super) struct ClickBatch {
    /// The clicks by people. Those by bots are not sent.
    pub clicks: Vec<Click>,
    pub links: HashMap<LinkId, ClickedLink>,
    /// How many more clicks the cursors expected, but did not find because their rows were pruned
    /// while they were being counted.
    pub pruned_count: i64,
}

/// Returns the webhooks of these workspaces that subscribe to clicks, including paused ones. They
/// cannot be deleted until the transaction ends.
pub(crate) async fn click_subscribers(
    db: &mut Connection,
    workspaces: &[WorkspaceId],
) -> Result<Vec<Webhook>> {
    let mut webhooks = store::webhooks::list_and_prevent_deletion(db, workspaces).await?;
    webhooks.retain(|webhook| webhook.events.contains(&Event::Clicks));
    Ok(webhooks)
}

/// Adds rows that have just been stored to the cursors of their workspace's webhooks.
pub async fn extend(db: &mut Connection, appended: &[AppendedRows]) -> Result<()> {
    let mut by_workspace: HashMap<WorkspaceId, Vec<&AppendedRows>> = HashMap::new();
    for rows in appended {
        by_workspace.entry(rows.workspace).or_default().push(rows);
    }
    let workspaces: Vec<WorkspaceId> = by_workspace.keys().copied().collect();
    for webhook in click_subscribers(db, &workspaces).await? {
        let Some(appended_in_workspace) = by_workspace.get(&webhook.workspace) else {
            continue;
        };
        for rows in appended_in_workspace {
            cursors::extend(db, webhook.id, rows).await?;
        }
    }
    Ok(())
}

/// Returns up to `limit` of the webhook's oldest unsent clicks, and moves its cursors past them.
pub(super) async fn take_unsent(
    db: &mut Connection,
    webhook: &Webhook,
    limit: usize,
) -> Result<ClickBatch> {
    let mut batch = ClickBatch::default();
    for mut cursor in cursors::lock_oldest(db, webhook.id, MAX_CURSORS_PER_BATCH).await? {
        let block_data = match &cursor.source {
            CursorSource::Block(number) => {
                let stored =
                    store::clicks::blocks::find(db, webhook.workspace, cursor.day, *number).await?;
                stored.map(|stored| stored.data)
            }
            CursorSource::Saved { data, links } => {
                batch.links.extend(links.clone());
                Some(data.clone())
            }
        };
        let block = match &block_data {
            Some(data) => Block::read(data)?,
            // The block has been pruned.
            None => Block::default(),
        };
        advance_cursor(&mut cursor, &block, limit, &mut batch);
        cursors::update(db, &cursor).await?;
        if batch.clicks.len() == limit {
            break;
        }
    }
    load_missing_links(db, &mut batch).await?;
    Ok(batch)
}

/// Reads the cursor's rows into `batch`, until they end or the batch has `limit` clicks.
fn advance_cursor(cursor: &mut Cursor, block: &Block, limit: usize, batch: &mut ClickBatch) {
    let unpack = block.unpacker();
    for row in block.rows().skip(cursor.rows.start).take(cursor.rows.len()) {
        if batch.clicks.len() == limit {
            return;
        }
        cursor.rows.start += 1;
        let click = unpack(row);
        if !click.is_bot {
            batch.clicks.push(click);
            cursor.clicks -= 1;
        }
    }
    // All rows have been read, so any clicks that the cursor still expects no longer exist.
    batch.pruned_count += cursor.clicks.max(0);
    cursor.clicks = 0;
}

/// Looks up the clicked links that the batch does not describe yet.
async fn load_missing_links(db: &mut Connection, batch: &mut ClickBatch) -> Result<()> {
    let clicked_links: BTreeSet<LinkId> = batch.clicks.iter().map(|click| click.link).collect();
    let missing: Vec<LinkId> = clicked_links
        .into_iter()
        .filter(|link| !batch.links.contains_key(link))
        .collect();
    batch.links.extend(describe_links(db, &missing).await?);
    Ok(())
}

/// Describes links, those that have been deleted but not yet swept included.
async fn describe_links(
    db: &mut Connection,
    ids: &[LinkId],
) -> Result<HashMap<LinkId, ClickedLink>> {
    let mut links = HashMap::new();
    for (id, name) in store::links::short_names(db, ids).await? {
        links.insert(
            id,
            ClickedLink {
                slug: name.slug,
                external_id: name.external_id,
            },
        );
    }
    let mut deleted = ids.to_vec();
    deleted.retain(|id| !links.contains_key(id));
    if !deleted.is_empty() {
        links.extend(store::clicks::removals::describe_links(db, &deleted).await?);
    }
    Ok(links)
}

/// Adjusts the webhooks' cursors in the block `number`, before those of its clicks that `leaves`
/// accepts are removed from it.
///
/// The cursors are renumbered to match the rows that remain. Removed clicks that have not been sent
/// yet are copied to a cursor of their own, so that they are still delivered.
pub(crate) async fn adjust_before_removal(
    db: &mut Connection,
    webhooks: &[Webhook],
    day: i64,
    number: i64,
    clicks: &[EnrichedClick],
    interner: &Interner,
    leaves: impl Fn(&EnrichedClick) -> bool,
) -> Result<()> {
    let index_after_removal = |index: usize| {
        let earlier = clicks.iter().take(index);
        earlier.filter(|click| !leaves(click)).count()
    };
    for webhook in webhooks {
        for mut cursor in cursors::lock_in_block(db, webhook.id, day, number).await? {
            let mut unsent = clicks.get(cursor.rows.clone()).unwrap_or_default().to_vec();
            unsent.retain(&leaves);
            cursor.clicks -= save_unsent_clicks(db, webhook.id, day, unsent, interner).await?;
            cursor.rows =
                index_after_removal(cursor.rows.start)..index_after_removal(cursor.rows.end);
            cursors::update(db, &cursor).await?;
        }
    }
    Ok(())
}

/// Has a workspace's webhooks sent clicks that never reach its blocks, because their links have
/// left since they were counted. There must be no more of them than a block holds.
pub(crate) async fn add_departed(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    clicks: &[EnrichedClick],
    interner: &Interner,
) -> Result<()> {
    if clicks.is_empty() {
        return Ok(());
    }
    for webhook in click_subscribers(db, &[workspace]).await? {
        save_unsent_clicks(db, webhook.id, day, clicks.to_vec(), interner).await?;
    }
    Ok(())
}

/// Gives a webhook a new cursor over a private copy of the clicks by people, and returns how many
/// those are. The links are described there too, as they may be gone by the time of sending.
async fn save_unsent_clicks(
    db: &mut Connection,
    webhook: WebhookId,
    day: i64,
    mut clicks: Vec<EnrichedClick>,
    interner: &Interner,
) -> Result<i64> {
    clicks.retain(|click| !click.is_bot);
    let count = clicks.len() as i64;
    if count == 0 {
        return Ok(0);
    }
    let distinct_links: BTreeSet<LinkId> = clicks.iter().map(|click| click.link).collect();
    let links: Vec<LinkId> = distinct_links.into_iter().collect();
    let described = describe_links(db, &links).await?;
    let data = block::pack(&clicks, interner);
    cursors::insert_saved(db, webhook, day, &data, &described, count).await?;
    Ok(count)
}
