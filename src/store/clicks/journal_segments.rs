//! SQL for `journal_segments`, which records for each file of a click journal the offset up to
//! which its clicks have been counted.

use jiff::Timestamp;

use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// Returns the offset up to which the segment has been counted, which is 0 for a new segment.
pub async fn counted_bytes(db: &mut Connection, segment_id: &str) -> Result<u64> {
    let counted: Option<i64> = query("SELECT counted_bytes FROM journal_segments WHERE id = $1")
        .bind(segment_id)
        .optional(db, |row| row.get("counted_bytes"))
        .await?;
    Ok(counted.unwrap_or(0) as u64)
}

/// Moves the segment's offset from `from` to `to` by compare-and-set. Returns false if the offset
/// was not at `from`, which means that the batch has already been counted.
pub async fn advance_offset(
    db: &mut Connection,
    segment_id: &str,
    from: u64,
    to: u64,
) -> Result<bool> {
    let changed_rows = query(
        "INSERT INTO journal_segments (id, counted_bytes) VALUES ($1, $2)
         ON CONFLICT (id) DO UPDATE SET counted_bytes = $2
         WHERE journal_segments.counted_bytes = $3",
    )
    .bind(segment_id)
    .bind(to as i64)
    .bind(from as i64)
    .execute(db)
    .await?;
    Ok(changed_rows == 1)
}

/// Records that the segment's file has been deleted. Its row stays, in case the file is restored.
pub async fn mark_deleted(db: &mut Connection, segment_id: &str, now: Timestamp) -> Result<()> {
    query("UPDATE journal_segments SET deleted_at = $2 WHERE id = $1")
        .bind(segment_id)
        .bind(now)
        .execute(db)
        .await?;
    Ok(())
}

/// Removes the rows of the segments whose files were deleted before `time`.
pub async fn purge_deleted_before(db: &mut Connection, time: Timestamp) -> Result<()> {
    query("DELETE FROM journal_segments WHERE deleted_at < $1")
        .bind(time)
        .execute(db)
        .await?;
    Ok(())
}
