//! SQL for `click_tail`, which holds the blocks of clicks that have not been compacted yet. Its ids
//! only ever rise.

use std::ops::RangeInclusive;

use crate::model::accounts::WorkspaceId;
use crate::model::clicks::removal::Place;
use crate::store::db::query::{Row, Value, insert_rows, query};
use crate::store::{Connection, Result};

const ROW_COLUMNS: &str =
    "id, workspace_id, day, is_for_webhooks, visits, CAST(octet_length(data) AS BIGINT) AS bytes";

/// Clicks that are compacted together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Partition {
    pub workspace: WorkspaceId,
    pub day: i64,
    /// Whether the workspace's webhooks are to be sent the clicks.
    pub is_for_webhooks: bool,
}

/// A block that is about to be appended.
pub struct NewBlock {
    pub partition: Partition,
    pub visits: usize,
    pub data: Vec<u8>,
}

/// A row of the tail, without its clicks.
pub struct TailRow {
    pub id: i64,
    pub partition: Partition,
    pub visits: usize,
    pub bytes: usize,
}

/// A row of the tail with its packed clicks, which `Block::read` decodes.
pub struct TailBlock {
    pub row: TailRow,
    pub data: Vec<u8>,
}

impl TailRow {
    pub fn place(&self) -> Place {
        Place {
            workspace: self.partition.workspace,
            tail_row: self.id,
        }
    }
}

pub async fn append(db: &mut Connection, blocks: Vec<NewBlock>) -> Result<()> {
    let rows = blocks.into_iter().map(|block| {
        [
            block.partition.workspace.0.into(),
            block.partition.day.into(),
            block.partition.is_for_webhooks.into(),
            (block.visits as i64).into(),
            block.data.into(),
        ]
    });
    let insert = "INSERT INTO click_tail (workspace_id, day, is_for_webhooks, visits, data)";
    insert_rows(db, insert, rows.collect(), "").await
}

/// Lists up to `limit` of the rows up to the id `last_id`, by workspace, day and id.
pub async fn list(db: &mut Connection, last_id: i64, limit: i64) -> Result<Vec<TailRow>> {
    // The plus makes the database walk the index that has this order.
    query(format!(
        "SELECT {ROW_COLUMNS} FROM click_tail
         WHERE +id <= $1
         ORDER BY workspace_id, day, id
         LIMIT $2"
    ))
    .bind(last_id)
    .bind(limit)
    .all(db, read_row)
    .await
}

/// Deletes rows, and returns them in order of id.
pub async fn take(db: &mut Connection, ids: Vec<i64>) -> Result<Vec<TailBlock>> {
    let wanted = db.integer_table("$1", "wanted");
    let mut blocks = query(format!(
        "DELETE FROM click_tail WHERE id IN (SELECT value FROM {wanted})
         RETURNING {ROW_COLUMNS}, data"
    ))
    .bind(Value::integers(ids))
    .all(db, read_block)
    .await?;
    blocks.sort_unstable_by_key(|block| block.row.id);
    Ok(blocks)
}

/// Returns a workspace's blocks of some days, by day and then by id.
pub async fn of_days(
    db: &mut Connection,
    workspace: WorkspaceId,
    days: &RangeInclusive<i64>,
) -> Result<Vec<TailBlock>> {
    query(format!(
        "SELECT {ROW_COLUMNS}, data FROM click_tail
         WHERE workspace_id = $1 AND day BETWEEN $2 AND $3
         ORDER BY day, id"
    ))
    .bind(workspace.0)
    .bind(*days.start())
    .bind(*days.end())
    .all(db, read_block)
    .await
}

fn read_row(row: &Row) -> Result<TailRow> {
    Ok(TailRow {
        id: row.get("id")?,
        partition: Partition {
            workspace: WorkspaceId(row.get("workspace_id")?),
            day: row.get("day")?,
            is_for_webhooks: row.get("is_for_webhooks")?,
        },
        visits: row.get::<i64>("visits")? as usize,
        bytes: row.get::<i64>("bytes")? as usize,
    })
}

fn read_block(row: &Row) -> Result<TailBlock> {
    Ok(TailBlock {
        row: read_row(row)?,
        data: row.get("data")?,
    })
}
