//! The feed of changed slug keys, which every process follows to keep its cache true.

use crate::store::db::query::{insert_rows, query};
use crate::store::{Connection, Result};

/// A process that falls further behind than this drops its whole cache.
pub const KEPT: i64 = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Position {
    pub epoch: i64,
    pub number: i64,
    pub site_version: i64,
}

pub async fn latest(db: &mut Connection) -> Result<Position> {
    query("SELECT epoch, last_change, site_version FROM instance")
        .one(db, |row| {
            Ok(Position {
                epoch: row.get("epoch")?,
                number: row.get("last_change")?,
                site_version: row.get("site_version")?,
            })
        })
        .await
}

/// Must come last in its transaction: the counter's row lock makes numbers follow commit order.
/// Returns the last of them.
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
    let rows = (last - count + 1..)
        .zip(slug_keys)
        .map(|(number, key)| [number.into(), key.as_str().into()]);
    insert_rows(
        db,
        "INSERT INTO changes (number, slug_key)",
        rows.collect(),
        "",
    )
    .await?;
    query("DELETE FROM changes WHERE number <= $1")
        .bind(last - KEPT)
        .execute(db)
        .await
        .map(|_| last)
}

/// The keys of the changes that are still kept, after `after` and up to `last`, in order.
pub async fn between(db: &mut Connection, after: i64, last: i64) -> Result<Vec<String>> {
    query("SELECT slug_key FROM changes WHERE number > $1 AND number <= $2 ORDER BY number")
        .bind(after)
        .bind(last)
        .all(db, |row| row.get("slug_key"))
        .await
}

/// Makes every process drop its cache and leased numbers, and read the settings again.
pub async fn begin_epoch(db: &mut Connection) -> Result<()> {
    // At random, so that two futures of one backup never share an epoch.
    query("UPDATE instance SET epoch = $1")
        .bind(fastrand::i64(..))
        .execute(db)
        .await
        .map(drop)
}

/// Makes every process read the policy and the domains again, and drop its cache.
pub async fn record_site_change(db: &mut Connection) -> Result<()> {
    query("UPDATE instance SET site_version = site_version + 1")
        .execute(db)
        .await
        .map(drop)
}
