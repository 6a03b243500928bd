//! The counters from which processes lease the sequence numbers behind short codes.
//!
//! The counter `permanent` only ever grows. Each range of temporary codes has a counter too, which
//! goes through its range again and again. After a rollback of the database, the counters *jump*
//! ahead, since people may hold codes with numbers that the database no longer knows about.

use std::collections::HashSet;
use std::ops::Range;

use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// Leases `count` permanent numbers, which are never leased again.
///
/// They start no lower than `lowest` and `proposed`. They also lie above every number that a slug
/// has, which repairs a counter that was lost.
pub async fn lease_permanent(
    db: &mut Connection,
    lowest: u64,
    proposed: u64,
    count: u64,
) -> Result<Range<u64>> {
    let above_used = highest_number_in_use(db).await?.map_or(0, |used| used + 1);
    // Adding the jumps keeps them in force even if the lowest number is raised after them.
    let above_jumps = lowest as i64 + total_of_jumps(db).await?;
    let min_start = above_used.max(above_jumps).max(proposed as i64);

    let end: i64 = query(
        "INSERT INTO code_counters AS old (name, next_number)
         VALUES ('permanent', $1 + $2)
         ON CONFLICT (name) DO UPDATE
         SET next_number = CASE WHEN old.next_number > $1 THEN old.next_number ELSE $1 END + $2
         RETURNING next_number",
    )
    .bind(min_start)
    .bind(count as i64)
    .one(db, |row| row.get("next_number"))
    .await?;
    let end = end as u64;
    Ok(end - count..end)
}

/// Returns how many numbers a temporary range's counter has gone through, over all of its laps.
pub async fn position(db: &mut Connection, name: &str) -> Result<u64> {
    let position: Option<i64> = query("SELECT next_number FROM code_counters WHERE name = $1")
        .bind(name)
        .optional(db, |row| row.get("next_number"))
        .await?;
    Ok(position.unwrap_or(0) as u64)
}

/// Moves a counter from `from` to `to`. Returns false if another process has moved it meanwhile.
pub async fn advance(db: &mut Connection, name: &str, from: u64, to: u64) -> Result<bool> {
    let changed = query(
        "INSERT INTO code_counters AS old (name, next_number)
         VALUES ($1, $2)
         ON CONFLICT (name) DO UPDATE SET next_number = $2
         WHERE old.next_number = $3",
    )
    .bind(name)
    .bind(to as i64)
    .bind(from as i64)
    .execute(db)
    .await?;
    Ok(changed == 1)
}

/// Moves a counter ahead by `count`, wherever it is.
pub async fn skip(db: &mut Connection, name: &str, count: u64) -> Result<()> {
    query(
        "INSERT INTO code_counters AS old (name, next_number)
         VALUES ($1, $2)
         ON CONFLICT (name) DO UPDATE SET next_number = old.next_number + $2",
    )
    .bind(name)
    .bind(count as i64)
    .execute(db)
    .await?;
    Ok(())
}

/// Records that the permanent counter has jumped ahead by `jump`, and that people may hold a code
/// with any of `numbers`.
pub async fn record_jump(db: &mut Connection, numbers: Range<u64>, jump: u64) -> Result<()> {
    query(
        "INSERT INTO skipped_numbers (first_number, end_number, jump)
         VALUES ($1, $2, $3)
         ON CONFLICT DO NOTHING",
    )
    .bind(numbers.start as i64)
    .bind(numbers.end as i64)
    .bind(jump as i64)
    .execute(db)
    .await?;
    Ok(())
}

/// Returns the ranges of numbers that [`record_jump`] has recorded, which must not be issued.
pub async fn skipped_ranges(db: &mut Connection) -> Result<Vec<Range<u64>>> {
    query("SELECT first_number, end_number FROM skipped_numbers")
        .all(db, |row| {
            let start: i64 = row.get("first_number")?;
            let end: i64 = row.get("end_number")?;
            Ok(start as u64..end as u64)
        })
        .await
}

/// Returns those of the numbers that a slug has.
pub async fn numbers_in_use(db: &mut Connection, numbers: &Range<u64>) -> Result<HashSet<u64>> {
    let in_use: Vec<i64> = query(
        "SELECT sequence_number
         FROM slugs
         WHERE sequence_number >= $1 AND sequence_number < $2",
    )
    .bind(numbers.start as i64)
    .bind(numbers.end as i64)
    .all(db, |row| row.get("sequence_number"))
    .await?;
    Ok(in_use.into_iter().map(|number| number as u64).collect())
}

/// Returns how many links there are in all workspaces together.
pub async fn link_count(db: &mut Connection) -> Result<u64> {
    let count: i64 =
        query("SELECT CAST(COALESCE(SUM(link_count), 0) AS BIGINT) AS links FROM workspaces")
            .one(db, |row| row.get("links"))
            .await?;
    Ok(count.max(0) as u64)
}

async fn highest_number_in_use(db: &mut Connection) -> Result<Option<i64>> {
    query("SELECT MAX(sequence_number) AS highest FROM slugs WHERE sequence_number IS NOT NULL")
        .one(db, |row| row.get("highest"))
        .await
}

async fn total_of_jumps(db: &mut Connection) -> Result<i64> {
    query("SELECT CAST(COALESCE(SUM(jump), 0) AS BIGINT) AS jumped FROM skipped_numbers")
        .one(db, |row| row.get("jumped"))
        .await
}
