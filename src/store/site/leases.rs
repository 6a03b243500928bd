//! The leases under which regular work is done once.

use jiff::{SignedDuration, Timestamp};

use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// False if it is held, or was done within `interval`. A time far ahead comes from a clock that was wrong.
pub async fn claim(
    db: &mut Connection,
    name: &str,
    holder: i64,
    now: Timestamp,
    lease: SignedDuration,
    interval: SignedDuration,
) -> Result<bool> {
    let upsert = query(
        "INSERT INTO jobs AS old (name, holder, held_until) VALUES ($1, $2, $3 + $4)
         ON CONFLICT (name) DO UPDATE SET holder = $2, held_until = $3 + $4
         WHERE (old.held_until <= $3 OR old.held_until > $3 + 2 * $4) AND ABS(old.finished_at - $3) >= $5",
    );
    Ok(upsert
        .bind(name)
        .bind(holder)
        .bind(now)
        .bind(lease.as_secs())
        .bind(interval.as_secs())
        .execute(db)
        .await?
        == 1)
}

/// False if another process has taken it over.
pub async fn renew(db: &mut Connection, name: &str, holder: i64, until: Timestamp) -> Result<bool> {
    let update = query("UPDATE jobs SET held_until = $3 WHERE name = $1 AND holder = $2");
    Ok(update
        .bind(name)
        .bind(holder)
        .bind(until)
        .execute(db)
        .await?
        == 1)
}

pub async fn finish(db: &mut Connection, name: &str, holder: i64, now: Timestamp) -> Result<()> {
    let update =
        query("UPDATE jobs SET held_until = 0, finished_at = $3 WHERE name = $1 AND holder = $2");
    update
        .bind(name)
        .bind(holder)
        .bind(now)
        .execute(db)
        .await
        .map(drop)
}
