//! The counters that sequence numbers are leased from.

use std::collections::HashSet;
use std::ops::Range;

use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// Takes `count` permanent numbers for good: from `lowest` and `proposed` on, and above every number that a
/// slug has, which mends a counter that was lost.
pub async fn lease_permanent(
    db: &mut Connection,
    lowest: u64,
    proposed: u64,
    count: u64,
) -> Result<Range<u64>> {
    let highest_used: Option<i64> = query(
        "SELECT MAX(sequence_number) AS highest FROM slugs WHERE sequence_number IS NOT NULL",
    )
    .one(db, |row| row.get("highest"))
    .await?;
    // A jump must still hold if the lowest number is raised after it.
    let jumped: i64 =
        query("SELECT CAST(COALESCE(SUM(jump), 0) AS BIGINT) AS jumped FROM skipped_numbers")
            .one(db, |row| row.get("jumped"))
            .await?;
    let end: i64 = query(
        "INSERT INTO code_counters AS old (name, next_number) VALUES ('permanent', $1 + $2) ON CONFLICT (name)
         DO UPDATE SET next_number = CASE WHEN old.next_number > $1 THEN old.next_number ELSE $1 END + $2
         RETURNING next_number",
    )
    .bind(highest_used.map_or(0, |highest| highest + 1).max(lowest as i64 + jumped).max(proposed as i64))
    .bind(count as i64)
    .one(db, |row| row.get("next_number"))
    .await?;
    Ok(end as u64 - count..end as u64)
}

/// How many numbers a temporary range has gone through, over all of its laps.
pub async fn position(db: &mut Connection, name: &str) -> Result<u64> {
    let position: Option<i64> = query("SELECT next_number FROM code_counters WHERE name = $1")
        .bind(name)
        .optional(db, |row| row.get("next_number"))
        .await?;
    Ok(position.unwrap_or(0) as u64)
}

/// False if another process has moved the counter from `from` meanwhile.
pub async fn advance(db: &mut Connection, name: &str, from: u64, to: u64) -> Result<bool> {
    let upsert = query(
        "INSERT INTO code_counters AS old (name, next_number) VALUES ($1, $2)
         ON CONFLICT (name) DO UPDATE SET next_number = $2 WHERE old.next_number = $3",
    );
    Ok(upsert
        .bind(name)
        .bind(to as i64)
        .bind(from as i64)
        .execute(db)
        .await?
        == 1)
}

pub async fn skip(db: &mut Connection, name: &str, count: u64) -> Result<()> {
    let upsert = query(
        "INSERT INTO code_counters AS old (name, next_number) VALUES ($1, $2)
         ON CONFLICT (name) DO UPDATE SET next_number = old.next_number + $2",
    );
    upsert
        .bind(name)
        .bind(count as i64)
        .execute(db)
        .await
        .map(drop)
}

pub async fn record_jump(db: &mut Connection, numbers: Range<u64>, jump: u64) -> Result<()> {
    let insert = query(
        "INSERT INTO skipped_numbers (first_number, end_number, jump) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
    );
    insert
        .bind(numbers.start as i64)
        .bind(numbers.end as i64)
        .bind(jump as i64)
        .execute(db)
        .await
        .map(drop)
}

pub async fn jumped_over(db: &mut Connection) -> Result<Vec<Range<u64>>> {
    query("SELECT first_number, end_number FROM skipped_numbers")
        .all(db, |row| {
            Ok(row.get::<i64>("first_number")? as u64..row.get::<i64>("end_number")? as u64)
        })
        .await
}

pub async fn numbers_in_use(db: &mut Connection, numbers: &Range<u64>) -> Result<HashSet<u64>> {
    let select = query(
        "SELECT sequence_number FROM slugs WHERE sequence_number >= $1 AND sequence_number < $2",
    );
    let select = select.bind(numbers.start as i64).bind(numbers.end as i64);
    Ok(HashSet::from_iter(
        select
            .all(db, |row| Ok(row.get::<i64>("sequence_number")? as u64))
            .await?,
    ))
}

/// How many links there are, in all workspaces.
pub async fn link_count(db: &mut Connection) -> Result<u64> {
    let count: i64 =
        query("SELECT CAST(COALESCE(SUM(link_count), 0) AS BIGINT) AS links FROM workspaces")
            .one(db, |row| row.get("links"))
            .await?;
    Ok(count.max(0) as u64)
}
