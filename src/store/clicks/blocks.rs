//! SQL for `click_blocks`, which holds individual clicks in packed blocks. Blocks are numbered
//! within each workspace and UTC day.

use std::ops::Range;

use crate::model::accounts::WorkspaceId;
use crate::model::clicks::batch::{EnrichedClick, Interner};
use crate::model::clicks::block;
use crate::store::db::query::{Row, query};
use crate::store::{Connection, Result};

/// One transaction deletes at most this many blocks, so that pruning years of clicks does not keep
/// other writers waiting.
const PRUNE_BATCH_SIZE: i64 = 500;

/// A block as the database holds it.
pub struct StoredBlock {
    pub number: i64,
    /// The packed clicks, which `Block::read` decodes.
    pub data: Vec<u8>,
}

/// The direction in which blocks are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    OldestFirst,
    NewestFirst,
}

impl Order {
    /// Returns how many blocks a page has. Callers that start at the newest want only a few clicks.
    pub fn page_size(self) -> usize {
        match self {
            Self::OldestFirst => 32,
            Self::NewestFirst => 2,
        }
    }
}

/// Returns a page of the day's blocks that may hold clicks within `seconds`. The page goes on from
/// the block numbered `after`, or is the first page if that is `None`.
pub async fn list_page(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    seconds: &Range<i64>,
    after: Option<i64>,
    order: Order,
) -> Result<Vec<StoredBlock>> {
    let (comparison, direction, before_first_page) = match order {
        Order::OldestFirst => (">", "ASC", -1),
        Order::NewestFirst => ("<", "DESC", i64::MAX),
    };
    let page_size = order.page_size();
    query(format!(
        "SELECT number, data FROM click_blocks
         WHERE workspace_id = $1 AND day = $2 AND ends_at > $3 AND starts_at < $4
           AND number {comparison} $5
         ORDER BY number {direction}
         LIMIT {page_size}"
    ))
    .bind(workspace.0)
    .bind(day)
    .bind(seconds.start)
    .bind(seconds.end)
    .bind(after.unwrap_or(before_first_page))
    .all(db, read_block)
    .await
}

/// Passes the packed clicks of the day's blocks that may hold clicks within `seconds` to `visit`.
pub async fn for_each(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    seconds: &Range<i64>,
    mut visit: impl FnMut(&[u8]) -> crate::Result<()> + Send,
) -> crate::Result<()> {
    query(
        "SELECT data FROM click_blocks
         WHERE workspace_id = $1 AND day = $2 AND ends_at > $3 AND starts_at < $4",
    )
    .bind(workspace.0)
    .bind(day)
    .bind(seconds.start)
    .bind(seconds.end)
    .each(db, &mut |row| visit(row.bytes("data")?))
    .await
}

/// Returns the day's block with this number.
pub async fn find(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    number: i64,
) -> Result<Option<StoredBlock>> {
    query(
        "SELECT number, data FROM click_blocks
         WHERE workspace_id = $1 AND day = $2 AND number = $3",
    )
    .bind(workspace.0)
    .bind(day)
    .bind(number)
    .optional(db, read_block)
    .await
}

/// Returns the day's block with the highest number, to which new clicks are appended.
pub async fn find_last(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
) -> Result<Option<StoredBlock>> {
    query(
        "SELECT number, data FROM click_blocks
         WHERE workspace_id = $1 AND day = $2
         ORDER BY number DESC
         LIMIT 1",
    )
    .bind(workspace.0)
    .bind(day)
    .optional(db, read_block)
    .await
}

/// Packs clicks as the day's block with this number. Without any click, it deletes that block.
pub async fn save(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    number: i64,
    clicks: &[EnrichedClick],
    interner: &Interner,
) -> Result<()> {
    let statement = |sql: &str| query(sql).bind(workspace.0).bind(day).bind(number);
    let seconds = || clicks.iter().map(|click| click.second);
    let statement = match (seconds().min(), seconds().max()) {
        (Some(earliest), Some(latest)) => statement(
            "INSERT INTO click_blocks (workspace_id, day, number, starts_at, ends_at, data)
             VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (workspace_id, day, number) DO UPDATE
             SET starts_at = excluded.starts_at, ends_at = excluded.ends_at, data = excluded.data",
        )
        .bind(earliest)
        .bind(latest + 1)
        .bind(block::pack(clicks, interner)),
        _ => statement(
            "DELETE FROM click_blocks WHERE workspace_id = $1 AND day = $2 AND number = $3",
        ),
    };
    statement.execute(db).await?;
    Ok(())
}

/// Returns the first day whose blocks are retained. Earlier ones are pruned, or about to be.
pub async fn first_retained_day(db: &mut Connection) -> Result<i64> {
    query("SELECT first_kept_day FROM click_retention")
        .one(db, |row| row.get("first_kept_day"))
        .await
}

/// Moves the first retained day forward, deletes a limited number of the blocks before it, and
/// returns how many it deleted. A block stays for as long as a webhook has a cursor in it.
pub async fn prune_batch(db: &mut Connection, first_retained_day: i64) -> Result<u64> {
    query("UPDATE click_retention SET first_kept_day = $1 WHERE first_kept_day < $1")
        .bind(first_retained_day)
        .execute(db)
        .await?;
    query(
        "DELETE FROM click_blocks WHERE (workspace_id, day, number) IN
             (SELECT workspace_id, day, number FROM click_blocks b
              WHERE day < $1 AND NOT EXISTS (
                  SELECT 1 FROM webhooks w JOIN click_cursors c ON c.webhook_id = w.id
                  WHERE w.workspace_id = b.workspace_id AND c.day = b.day AND c.block = b.number)
              LIMIT $2)",
    )
    .bind(first_retained_day)
    .bind(PRUNE_BATCH_SIZE)
    .execute(db)
    .await
}

fn read_block(row: &Row) -> Result<StoredBlock> {
    Ok(StoredBlock {
        number: row.get("number")?,
        data: row.get("data")?,
    })
}
