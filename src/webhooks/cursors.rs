//! How webhooks follow stored clicks. This is all that they know of blocks.
//!
//! A webhook has a cursor in each block that holds clicks which it has not been sent. A cursor is
//! made or extended in the transaction that counts the clicks, so neither their times nor the order
//! of commits matter. Imported and moved clicks get none.

use std::collections::{BTreeSet, HashMap};

use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::{Block, Click};
use crate::model::links::LinkId;
use crate::model::webhook::{Event, Webhook};
use crate::store::clicks::blocks::StoredBlock;
use crate::store::webhooks::cursors::{Appended, Cursor, Source};
use crate::store::{self, Connection};

const CURSORS_READ_AT_ONCE: i64 = 16;

/// Clicks by people that a webhook's cursors have just passed.
#[derive(Default)]
pub struct Taken {
    pub clicks: Vec<Click>,
    pub slugs: HashMap<LinkId, String>,
    /// How many more were pruned while they were being counted.
    pub missing: i64,
}

/// The webhooks that take the clicks of these workspaces, whether they are paused or not.
pub(crate) async fn followers(
    db: &mut Connection,
    workspaces: &[WorkspaceId],
) -> Result<Vec<Webhook>> {
    let mut hooks = store::webhooks::hold_all_of(db, workspaces).await?;
    hooks.retain(|hook| hook.events.contains(&Event::Clicks));
    Ok(hooks)
}

/// Has the webhooks of their workspaces follow rows that were just counted.
pub async fn extend(db: &mut Connection, appended: &[Appended]) -> Result<()> {
    let mut by_workspace: HashMap<WorkspaceId, Vec<&Appended>> = HashMap::new();
    for rows in appended {
        by_workspace.entry(rows.workspace).or_default().push(rows);
    }
    let workspaces: Vec<WorkspaceId> = by_workspace.keys().copied().collect();
    for hook in followers(db, &workspaces).await? {
        for rows in &by_workspace[&hook.workspace] {
            store::webhooks::cursors::extend(db, hook.id, rows).await?;
        }
    }
    Ok(())
}

/// Moves the webhook's cursors past up to `limit` clicks, and returns those.
pub async fn take(db: &mut Connection, hook: &Webhook, limit: usize) -> Result<Taken> {
    let mut taken = Taken::default();
    for mut cursor in
        store::webhooks::cursors::lock_oldest(db, hook.id, CURSORS_READ_AT_ONCE).await?
    {
        let data = match &cursor.source {
            Source::Block(number) => {
                let stored =
                    store::clicks::blocks::find(db, hook.workspace, cursor.day, *number).await?;
                stored.map(|stored| stored.data)
            }
            Source::Saved { data, slugs } => {
                taken.slugs.extend(slugs.clone());
                Some(data.clone())
            }
        };
        let block = data
            .as_deref()
            .map(Block::read)
            .transpose()?
            .unwrap_or_default();
        advance(&mut cursor, &block, limit, &mut taken);
        store::webhooks::cursors::update(db, &cursor).await?;
        if taken.clicks.len() == limit {
            break;
        }
    }
    let links: BTreeSet<LinkId> = taken.clicks.iter().map(|click| click.link).collect();
    let unnamed: Vec<LinkId> = links
        .into_iter()
        .filter(|link| !taken.slugs.contains_key(link))
        .collect();
    taken
        .slugs
        .extend(store::links::slugs_of(db, &unnamed).await?);
    Ok(taken)
}

fn advance(cursor: &mut Cursor, block: &Block, limit: usize, taken: &mut Taken) {
    let unpack = block.unpacker(cursor.day);
    for row in block.rows().skip(cursor.rows.start).take(cursor.rows.len()) {
        if taken.clicks.len() == limit {
            return;
        }
        cursor.rows.start += 1;
        let single = unpack(row);
        if !single.is_bot {
            taken.clicks.push(single);
            cursor.clicks -= 1;
        }
    }
    taken.missing += std::mem::take(&mut cursor.clicks).max(0);
}

/// Keeps the cursors in a block true while the rows of `links` are taken out of it. Such rows that
/// have not been sent are saved with their slugs, which may be gone by the time that they are.
pub(crate) async fn before_removal(
    db: &mut Connection,
    followers: &[Webhook],
    day: i64,
    stored: &StoredBlock,
    links: &BTreeSet<LinkId>,
) -> Result<()> {
    for hook in followers {
        for mut cursor in
            store::webhooks::cursors::lock_in_block(db, hook.id, day, stored.number).await?
        {
            let mut block = Block::read(&stored.data)?;
            let place_after_removal = |place: usize| {
                block
                    .rows()
                    .take(place)
                    .filter(|row| !links.contains(&row.link()))
                    .count()
            };
            let rows = place_after_removal(cursor.rows.start)..place_after_removal(cursor.rows.end);

            block.narrow_to(&cursor.rows);
            block.retain(|row| links.contains(&row.link()) && row.figures().clicks > 0);
            cursor.clicks -= save(db, &cursor, &block).await?;
            cursor.rows = rows;
            store::webhooks::cursors::update(db, &cursor).await?;
        }
    }
    Ok(())
}

/// Gives the cursor's webhook a cursor over its own copy of `unsent`. Returns how many clicks that has.
async fn save(db: &mut Connection, cursor: &Cursor, unsent: &Block<'_>) -> Result<i64> {
    let clicks = unsent.rows().len() as i64;
    if clicks > 0 {
        let links: BTreeSet<LinkId> = unsent.rows().map(|row| row.link()).collect();
        let links: Vec<LinkId> = links.into_iter().collect();
        let slugs = store::links::slugs_of(db, &links).await?;
        let data = unsent.to_bytes()?;
        store::webhooks::cursors::insert_saved(db, cursor.hook, cursor.day, &data, &slugs, clicks)
            .await?;
    }
    Ok(clicks)
}
