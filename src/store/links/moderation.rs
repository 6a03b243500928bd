//! The queries with which admins read, disable and block links, whichever workspace owns them.

use super::read::{SELECT_LINKS, read_links};
use super::sizes;
use crate::model::accounts::UserId;
use crate::model::links::{Link, LinkId, Options};
use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// All that is needed to check a link against the site's lists of allowed and blocked hosts.
pub struct Destinations {
    pub link: LinkId,
    pub url: String,
    /// The options may hold further destinations, such as those of redirect rules.
    pub options: Option<Options>,
    pub is_blocked: bool,
}

/// Returns those of the links that exist, in order of id.
pub async fn find(db: &mut Connection, ids: &[LinkId]) -> Result<Vec<Link>> {
    let select = query(SELECT_LINKS)
        .sql("WHERE l.id IN ")
        .list(ids.iter().map(|id| id.0))
        .sql(" ORDER BY l.id");
    read_links(db, select).await
}

/// Disables the links for `reason`, or enables them again if it is `None`.
///
/// Either way, shortening their URLs again no longer returns them, and their codes are never
/// recycled.
pub async fn set_disabled(db: &mut Connection, ids: &[LinkId], reason: Option<&str>) -> Result<()> {
    query(
        "UPDATE links
         SET disabled_reason = $1,
             former_url_hash = COALESCE(former_url_hash, url_hash),
             url_hash = NULL
         WHERE id IN ",
    )
    .bind(reason)
    .list(ids.iter().map(|id| id.0))
    .execute(db)
    .await?;
    query("UPDATE slugs SET recyclable = FALSE WHERE link_id IN ")
        .list(ids.iter().map(|id| id.0))
        .execute(db)
        .await?;
    Ok(())
}

/// Returns up to `limit` links after the id `after` that the user created and that are not
/// disabled.
pub async fn enabled_ids_created_by(
    db: &mut Connection,
    user: UserId,
    after: LinkId,
    limit: usize,
) -> Result<Vec<LinkId>> {
    query(
        "SELECT id
         FROM links
         WHERE id > $2 AND created_by = $1 AND disabled_reason IS NULL
         ORDER BY id
         LIMIT $3",
    )
    .bind(user.0)
    .bind(after.0)
    .bind(limit as i64)
    .all(db, |row| row.get("id").map(LinkId))
    .await
}

/// Returns the destinations of up to `limit` links after the id `after`, or of fewer links if they
/// are very large.
pub async fn destinations(
    db: &mut Connection,
    after: LinkId,
    limit: usize,
) -> Result<Vec<Destinations>> {
    let size = sizes::LINK_SIZE;
    let sized_links = query(format!(
        "SELECT l.id, {size}
         FROM links l
         WHERE l.id > $1
         ORDER BY l.id
         LIMIT $2"
    ))
    .bind(after.0)
    .bind(limit as i64)
    .all(db, sizes::read_sized)
    .await?;
    let count = sizes::first_batch(&sized_links).len();

    query("SELECT id, url, options, is_blocked FROM links WHERE id > $1 ORDER BY id LIMIT $2")
        .bind(after.0)
        .bind(count as i64)
        .all(db, |row| {
            Ok(Destinations {
                link: LinkId(row.get("id")?),
                url: row.get("url")?,
                options: row.json("options")?,
                is_blocked: row.get("is_blocked")?,
            })
        })
        .await
}

/// Stores whether the site's policy blocks the links. The flag serves only lists, since a visit is
/// checked against the policy itself.
pub async fn set_blocked(db: &mut Connection, ids: &[LinkId], is_blocked: bool) -> Result<()> {
    query("UPDATE links SET is_blocked = $1 WHERE id IN ")
        .bind(is_blocked)
        .list(ids.iter().map(|id| id.0))
        .execute(db)
        .await?;
    Ok(())
}
