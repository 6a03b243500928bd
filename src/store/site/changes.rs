//! The change feed, which every process polls to learn which of its cached links are stale.
//!
//! Each change is the key of one slug (its text without letter case or trailing punctuation), and
//! is numbered from a counter in the one row of the table `instance`.

use crate::store::db::query::{insert_rows, query};
use crate::store::{Connection, Result};

/// How many changes the feed retains. A process that falls further behind drops its whole cache.
pub const RETAINED_CHANGES: i64 = 10_000;

/// A point in the change feed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct FeedPosition {
    /// A random number, which is replaced when every process must forget all that it has cached.
    pub epoch: i64,
    /// The number of the last change.
    pub number: i64,
    /// This is raised whenever the policy or a domain changes.
    pub site_version: i64,
}

/// Returns the feed's current position.
pub async fn latest(db: &mut Connection) -> Result<FeedPosition> {
    query("SELECT epoch, last_change, site_version FROM instance")
        .one(db, |row| {
            Ok(FeedPosition {
                epoch: row.get("epoch")?,
                number: row.get("last_change")?,
                site_version: row.get("site_version")?,
            })
        })
        .await
}

/// Appends a change for each key, and returns the number of the last, or 0 if there is no key.
///
/// It must come last in its transaction, because the lock on the counter's row is what makes the
/// numbers follow the order of commits.
pub async fn record(db: &mut Connection, slug_keys: &[String]) -> Result<i64> {
    if slug_keys.is_empty() {
        return Ok(0);
    }
    let count = slug_keys.len() as i64;
    let last: i64 =
        query("UPDATE instance SET last_change = last_change + $1 RETURNING last_change")
            .bind(count)
            .one(db, |row| row.get("last_change"))
            .await?;

    let first = last - count + 1;
    let rows = (first..)
        .zip(slug_keys)
        .map(|(number, key)| [number.into(), key.as_str().into()])
        .collect();
    insert_rows(db, "INSERT INTO changes (number, slug_key)", rows, "").await?;

    query("DELETE FROM changes WHERE number <= $1")
        .bind(last - RETAINED_CHANGES)
        .execute(db)
        .await?;
    Ok(last)
}

/// Returns the keys of the retained changes after the number `after` and up to `last`, in order.
pub async fn keys_between(db: &mut Connection, after: i64, last: i64) -> Result<Vec<String>> {
    query("SELECT slug_key FROM changes WHERE number > $1 AND number <= $2 ORDER BY number")
        .bind(after)
        .bind(last)
        .all(db, |row| row.get("slug_key"))
        .await
}

/// Starts a new epoch, which makes every process drop its cache and its leased sequence numbers,
/// and read the settings again.
pub async fn begin_epoch(db: &mut Connection) -> Result<()> {
    // The epoch is random, so that two databases restored from one backup never get the same one.
    query("UPDATE instance SET epoch = $1")
        .bind(fastrand::i64(..))
        .execute(db)
        .await?;
    Ok(())
}

/// Makes every process read the policy and the domains again, and drop its cache.
pub async fn record_site_change(db: &mut Connection) -> Result<()> {
    query("UPDATE instance SET site_version = site_version + 1")
        .execute(db)
        .await?;
    Ok(())
}
