//! Counting the links that each user has created, so that quotas can be enforced.
//!
//! A user's row counts the creations of one clock hour only, whose number is in `creation_hour`.

use crate::model::accounts::UserId;
use crate::store::db::query::{Row, query};
use crate::store::{Connection, Result};

/// How much of their quotas a user has used.
#[derive(Clone, Copy)]
pub struct Usage {
    /// How many of the links that the user created still exist.
    pub links: i64,
    /// How many links the user has created in the current clock hour.
    pub this_hour: i64,
}

/// Returns the user's usage in the clock hour with the number `hour`.
pub async fn usage(db: &mut Connection, user: UserId, hour: i64) -> Result<Usage> {
    query(
        "SELECT link_count,
                CASE WHEN creation_hour = $2 THEN hourly_creations ELSE 0 END AS hourly_creations
         FROM users
         WHERE id = $1",
    )
    .bind(user.0)
    .bind(hour)
    .one(db, read_usage)
    .await
}

/// Counts `count` new links, and returns the usage that results, or `None` if the user has been
/// deleted meanwhile.
///
/// It locks the user's row, so call it late in a transaction, and after the workspace's link count
/// has been changed.
pub async fn add_creations(
    db: &mut Connection,
    user: UserId,
    hour: i64,
    count: i64,
) -> Result<Option<Usage>> {
    query(
        "UPDATE users
         SET link_count = link_count + $3,
             creation_hour = $2,
             hourly_creations = CASE WHEN creation_hour = $2 THEN hourly_creations ELSE 0 END + $3
         WHERE id = $1
         RETURNING link_count, hourly_creations",
    )
    .bind(user.0)
    .bind(hour)
    .bind(count)
    .optional(db, read_usage)
    .await
}

/// Changes the user's number of existing links, but not the creations of this hour.
pub(super) async fn add_to_link_count(
    db: &mut Connection,
    user: UserId,
    change: i64,
) -> Result<()> {
    query("UPDATE users SET link_count = link_count + $2 WHERE id = $1")
        .bind(user.0)
        .bind(change)
        .execute(db)
        .await?;
    Ok(())
}

fn read_usage(row: &Row) -> Result<Usage> {
    Ok(Usage {
        links: row.get("link_count")?,
        this_hour: row.get("hourly_creations")?,
    })
}
