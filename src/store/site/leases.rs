//! The leases that let only one process at a time run each periodic job.
//!
//! A job is known by its `name`, and `holder` is a random id that each attempt to run it draws.

use jiff::{SignedDuration, Timestamp};

use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// Takes a job's lease for `lease_duration`. Returns false if the lease is held, or if the job was
/// finished within `interval` of `now`.
///
/// A stored time that lies far ahead comes from a clock that was wrong, and is disregarded.
pub async fn claim(
    db: &mut Connection,
    name: &str,
    holder: i64,
    now: Timestamp,
    lease_duration: SignedDuration,
    interval: SignedDuration,
) -> Result<bool> {
    let changed = query(
        "INSERT INTO jobs AS old (name, holder, held_until)
         VALUES ($1, $2, $3 + $4)
         ON CONFLICT (name) DO UPDATE SET holder = $2, held_until = $3 + $4
         WHERE (old.held_until <= $3 OR old.held_until > $3 + 2 * $4)
           AND ABS(old.finished_at - $3) >= $5",
    )
    .bind(name)
    .bind(holder)
    .bind(now)
    .bind(lease_duration.as_secs())
    .bind(interval.as_secs())
    .execute(db)
    .await?;
    Ok(changed == 1)
}

/// Extends a lease. Returns false if another process has taken it over.
pub async fn renew(db: &mut Connection, name: &str, holder: i64, until: Timestamp) -> Result<bool> {
    let updated = query("UPDATE jobs SET held_until = $3 WHERE name = $1 AND holder = $2")
        .bind(name)
        .bind(holder)
        .bind(until)
        .execute(db)
        .await?;
    Ok(updated == 1)
}

/// Releases a lease and records that the job is finished, unless another process has taken it over.
pub async fn finish(db: &mut Connection, name: &str, holder: i64, now: Timestamp) -> Result<()> {
    query("UPDATE jobs SET held_until = 0, finished_at = $3 WHERE name = $1 AND holder = $2")
        .bind(name)
        .bind(holder)
        .bind(now)
        .execute(db)
        .await?;
    Ok(())
}
