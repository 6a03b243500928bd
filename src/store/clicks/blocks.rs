//! Packed blocks of single clicks, numbered within each workspace and UTC day.

use std::ops::Range;

use crate::model::accounts::WorkspaceId;
use crate::store::db::query::{Row, insert_rows, query};
use crate::store::{Connection, Result};

/// So that pruning years at once does not keep other writers waiting.
const PRUNED_AT_ONCE: i64 = 500;

pub struct StoredBlock {
    pub number: i64,
    pub data: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    OldestFirst,
    NewestFirst,
}

impl Order {
    /// Those who start at the newest want only a few clicks.
    pub fn page_size(self) -> usize {
        if self == Self::OldestFirst { 32 } else { 2 }
    }
}

fn read_block(row: &Row) -> Result<StoredBlock> {
    Ok(StoredBlock {
        number: row.get("number")?,
        data: row.get("data")?,
    })
}

/// The day's next blocks after number `after`, of those that may hold clicks within `seconds`.
pub async fn page(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    seconds: &Range<i64>,
    after: Option<i64>,
    order: Order,
) -> Result<Vec<StoredBlock>> {
    let (onwards, start) = match order {
        Order::OldestFirst => ("number > $5 ORDER BY number", -1),
        Order::NewestFirst => ("number < $5 ORDER BY number DESC", i64::MAX),
    };
    query(format!(
        "SELECT number, data FROM click_blocks
         WHERE workspace_id = $1 AND day = $2 AND ends_at > $3 AND starts_at < $4 AND {onwards} LIMIT {}",
        order.page_size()
    ))
    .bind(workspace.0)
    .bind(day)
    .bind(seconds.start)
    .bind(seconds.end)
    .bind(after.unwrap_or(start))
    .all(db, read_block)
    .await
}

pub async fn find(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    number: i64,
) -> Result<Option<StoredBlock>> {
    query("SELECT number, data FROM click_blocks WHERE workspace_id = $1 AND day = $2 AND number = $3")
        .bind(workspace.0)
        .bind(day)
        .bind(number)
        .optional(db, read_block)
        .await
}

pub async fn last(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
) -> Result<Option<StoredBlock>> {
    query("SELECT number, data FROM click_blocks WHERE workspace_id = $1 AND day = $2 ORDER BY number DESC LIMIT 1")
        .bind(workspace.0)
        .bind(day)
        .optional(db, read_block)
        .await
}

pub async fn put(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    block: &StoredBlock,
    seconds: Range<i64>,
) -> Result<()> {
    let row = [
        workspace.0.into(),
        day.into(),
        block.number.into(),
        seconds.start.into(),
        seconds.end.into(),
        block.data.as_slice().into(),
    ];
    insert_rows(
        db,
        "INSERT INTO click_blocks (workspace_id, day, number, starts_at, ends_at, data)",
        vec![row],
        "ON CONFLICT (workspace_id, day, number)
         DO UPDATE SET starts_at = excluded.starts_at, ends_at = excluded.ends_at, data = excluded.data",
    )
    .await
}

pub async fn delete(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    number: i64,
) -> Result<()> {
    let delete =
        query("DELETE FROM click_blocks WHERE workspace_id = $1 AND day = $2 AND number = $3");
    delete
        .bind(workspace.0)
        .bind(day)
        .bind(number)
        .execute(db)
        .await
        .map(drop)
}

/// Before this day, single clicks have been pruned or are about to be.
pub async fn first_kept_day(db: &mut Connection) -> Result<i64> {
    query("SELECT first_kept_day FROM click_retention")
        .one(db, |row| row.get("first_kept_day"))
        .await
}

/// Moves the first kept day forward, and returns how many of the blocks before it were deleted.
/// A block stays for as long as a webhook has a cursor in it.
pub async fn prune_some(db: &mut Connection, first_kept_day: i64) -> Result<u64> {
    query("UPDATE click_retention SET first_kept_day = $1 WHERE first_kept_day < $1")
        .bind(first_kept_day)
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
    .bind(first_kept_day)
    .bind(PRUNED_AT_ONCE)
    .execute(db)
    .await
}
