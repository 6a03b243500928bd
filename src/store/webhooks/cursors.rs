//! Queries for the `click_cursors` table, which tracks the clicks that are still to be sent to each
//! webhook.
//!
//! Clicks are stored in *blocks*, each of which packs many rows for one workspace and day. A cursor
//! is a range of rows in one block, so that the clicks need not be copied for every webhook.

use std::collections::HashMap;
use std::ops::Range;

use crate::model::accounts::WorkspaceId;
use crate::model::links::{ClickedLink, LinkId};
use crate::model::webhook::WebhookId;
use crate::store::db::query::{Row, Value, query};
use crate::store::{Connection, Result};

/// The rows of one block that a webhook has not been sent yet.
pub struct Cursor {
    pub id: i64,
    pub webhook: WebhookId,
    /// The block's UTC day, counted from the Unix epoch.
    pub day: i64,
    pub source: CursorSource,
    /// The indexes of the rows that are still to be sent.
    pub rows: Range<usize>,
    /// How many of those rows are clicks by people. The others are by bots, and are skipped.
    pub clicks: i64,
}

/// Where the block that a cursor points into is stored.
pub enum CursorSource {
    /// The number of a block in `click_blocks`.
    Block(i64),
    /// A private block in the cursor's row. It holds clicks that were removed from the workspace's
    /// blocks before they were sent, together with what names their links.
    Saved {
        data: Vec<u8>,
        links: HashMap<LinkId, ClickedLink>,
    },
}

/// Rows that one batch of clicks has added to the end of a block.
pub struct AppendedRows {
    pub workspace: WorkspaceId,
    pub day: i64,
    /// The number of the block in `click_blocks`.
    pub block: i64,
    pub rows: Range<usize>,
    /// How many of the rows are clicks by people.
    pub clicks: i64,
}

fn read_cursor(row: &Row) -> Result<Cursor> {
    let source = match row.get("block")? {
        Some(number) => CursorSource::Block(number),
        None => CursorSource::Saved {
            data: row.get("saved_block")?,
            links: row.json("saved_links")?.unwrap_or_default(),
        },
    };
    let next_row: i64 = row.get("next_row")?;
    let end_row: i64 = row.get("end_row")?;
    Ok(Cursor {
        id: row.get("id")?,
        webhook: WebhookId(row.get("webhook_id")?),
        day: row.get("day")?,
        source,
        rows: next_row as usize..end_row as usize,
        clicks: row.get("clicks")?,
    })
}

/// Adds new rows to what the webhook is to be sent. It extends the cursor that ends where they
/// begin. If there is none, it starts a new cursor, unless all the rows are by bots.
pub async fn extend(
    db: &mut Connection,
    webhook: WebhookId,
    appended: &AppendedRows,
) -> Result<()> {
    let statement = |sql: &str| {
        query(sql)
            .bind(webhook.0)
            .bind(appended.day)
            .bind(appended.block)
            .bind(appended.rows.start as i64)
            .bind(appended.rows.end as i64)
            .bind(appended.clicks)
    };
    let update = statement(
        "UPDATE click_cursors
         SET end_row = $5, clicks = clicks + $6
         WHERE webhook_id = $1 AND day = $2 AND block = $3 AND end_row = $4",
    );
    let extended_cursors = update.execute(db).await?;
    if extended_cursors == 0 && appended.clicks > 0 {
        let insert = statement(
            "INSERT INTO click_cursors (webhook_id, day, block, next_row, end_row, clicks)
             VALUES ($1, $2, $3, $4, $5, $6)",
        );
        insert.execute(db).await?;
    }
    Ok(())
}

/// Starts a cursor over the private block `data`, which has `clicks` rows, none of them by bots.
pub async fn insert_saved(
    db: &mut Connection,
    webhook: WebhookId,
    day: i64,
    data: &[u8],
    links: &HashMap<LinkId, ClickedLink>,
    clicks: i64,
) -> Result<()> {
    query(
        "INSERT INTO click_cursors
             (webhook_id, day, saved_block, saved_links, next_row, end_row, clicks)
         VALUES ($1, $2, $3, $4, 0, $5, $5)",
    )
    .bind(webhook.0)
    .bind(day)
    .bind(data)
    .bind(Value::json(Some(links))?)
    .bind(clicks)
    .execute(db)
    .await?;
    Ok(())
}

/// Reads and locks the webhook's oldest cursors. Those that another transaction has locked are
/// skipped, so that sending never waits for compaction.
pub async fn lock_oldest(
    db: &mut Connection,
    webhook: WebhookId,
    limit: i64,
) -> Result<Vec<Cursor>> {
    let locking = if db.is_postgres() {
        " FOR UPDATE SKIP LOCKED"
    } else {
        ""
    };
    query(
        "SELECT * FROM click_cursors
         WHERE webhook_id = $1
         ORDER BY day, block, end_row
         LIMIT $2",
    )
    .sql(locking)
    .bind(webhook.0)
    .bind(limit)
    .all(db, read_cursor)
    .await
}

/// Reads and locks the webhook's cursors in one block.
pub async fn lock_in_block(
    db: &mut Connection,
    webhook: WebhookId,
    day: i64,
    block: i64,
) -> Result<Vec<Cursor>> {
    query(
        "SELECT * FROM click_cursors
         WHERE webhook_id = $1 AND day = $2 AND block = $3
         ORDER BY end_row",
    )
    .sql(db.row_lock_clause())
    .bind(webhook.0)
    .bind(day)
    .bind(block)
    .all(db, read_cursor)
    .await
}

/// Stores the cursor's rows and count. A cursor with no click left is deleted.
pub async fn update(db: &mut Connection, cursor: &Cursor) -> Result<()> {
    let statement = if cursor.clicks > 0 && !cursor.rows.is_empty() {
        query(
            "UPDATE click_cursors
             SET next_row = $2, end_row = $3, clicks = $4
             WHERE id = $1",
        )
        .bind(cursor.id)
        .bind(cursor.rows.start as i64)
        .bind(cursor.rows.end as i64)
        .bind(cursor.clicks)
    } else {
        query("DELETE FROM click_cursors WHERE id = $1").bind(cursor.id)
    };
    statement.execute(db).await?;
    Ok(())
}

/// Lists the webhooks that have unsent clicks from before `day`.
pub async fn webhooks_with_clicks_before(db: &mut Connection, day: i64) -> Result<Vec<WebhookId>> {
    query("SELECT DISTINCT webhook_id FROM click_cursors WHERE day < $1")
        .bind(day)
        .all(db, |row| row.get("webhook_id").map(WebhookId))
        .await
}

/// Deletes the webhook's cursors before `day`, and returns how many clicks they had left.
pub async fn delete_before(db: &mut Connection, webhook: WebhookId, day: i64) -> Result<i64> {
    let counts = query(
        "DELETE FROM click_cursors
         WHERE webhook_id = $1 AND day < $2
         RETURNING clicks",
    )
    .bind(webhook.0)
    .bind(day)
    .all(db, |row| row.get::<i64>("clicks"))
    .await?;
    Ok(counts.into_iter().sum())
}
