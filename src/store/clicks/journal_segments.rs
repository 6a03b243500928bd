//! How far each segment of a click journal has been counted.

use jiff::Timestamp;

use crate::store::db::query::query;
use crate::store::{Connection, Result};

pub async fn counted_bytes(db: &mut Connection, segment: &str) -> Result<u64> {
    let counted: Option<i64> = query("SELECT counted_bytes FROM journal_segments WHERE id = $1")
        .bind(segment)
        .optional(db, |row| row.get("counted_bytes"))
        .await?;
    Ok(counted.unwrap_or(0) as u64)
}

/// False while another node is storing a batch. Its rows may be the very ones that ours needs.
pub async fn try_turn_at_counting(db: &mut Connection) -> Result<bool> {
    db.try_turn("counting").await
}

/// Moves the mark from `from` to `to`. False if it stood elsewhere: that batch is already counted.
pub async fn advance(db: &mut Connection, segment: &str, from: u64, to: u64) -> Result<bool> {
    let changed = query(
        "INSERT INTO journal_segments (id, counted_bytes) VALUES ($1, $2)
         ON CONFLICT (id) DO UPDATE SET counted_bytes = $2 WHERE journal_segments.counted_bytes = $3",
    )
    .bind(segment)
    .bind(to as i64)
    .bind(from as i64)
    .execute(db)
    .await?;
    Ok(changed == 1)
}

pub async fn mark_deleted(db: &mut Connection, segment: &str, now: Timestamp) -> Result<()> {
    query("UPDATE journal_segments SET deleted_at = $2 WHERE id = $1")
        .bind(segment)
        .bind(now)
        .execute(db)
        .await
        .map(drop)
}

pub async fn forget_deleted_before(db: &mut Connection, time: Timestamp) -> Result<()> {
    query("DELETE FROM journal_segments WHERE deleted_at < $1")
        .bind(time)
        .execute(db)
        .await
        .map(drop)
}
