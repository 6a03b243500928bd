//! How many links each user has made.

use crate::model::accounts::UserId;
use crate::store::db::query::{Row, query};
use crate::store::{Connection, Result};

#[derive(Clone, Copy)]
pub struct Usage {
    /// That still exist.
    pub links: i64,
    pub this_hour: i64,
}

fn read_usage(row: &Row) -> Result<Usage> {
    Ok(Usage {
        links: row.get("link_count")?,
        this_hour: row.get("hourly_creations")?,
    })
}

pub async fn usage(db: &mut Connection, user: UserId, hour: i64) -> Result<Usage> {
    query("SELECT link_count, CASE WHEN creation_hour = $2 THEN hourly_creations ELSE 0 END AS hourly_creations FROM users WHERE id = $1")
        .bind(user.0).bind(hour).one(db, read_usage).await
}

/// Late in a transaction, and after the workspace's count. `None` if the user was deleted meanwhile.
pub async fn add_creations(
    db: &mut Connection,
    user: UserId,
    hour: i64,
    count: i64,
) -> Result<Option<Usage>> {
    query(
        "UPDATE users SET link_count = link_count + $3, creation_hour = $2,
         hourly_creations = CASE WHEN creation_hour = $2 THEN hourly_creations ELSE 0 END + $3
         WHERE id = $1 RETURNING link_count, hourly_creations",
    )
    .bind(user.0)
    .bind(hour)
    .bind(count)
    .optional(db, read_usage)
    .await
}

pub(crate) async fn add_links(db: &mut Connection, user: i64, change: i64) -> Result<()> {
    query("UPDATE users SET link_count = link_count + $2 WHERE id = $1")
        .bind(user)
        .bind(change)
        .execute(db)
        .await
        .map(drop)
}
