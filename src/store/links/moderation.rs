//! What admins read and change of links, whoever owns them.

use super::{SELECT_LINKS, read_link, sizes};
use crate::model::accounts::UserId;
use crate::model::links::{Link, LinkId, Options};
use crate::store::db::query::query;
use crate::store::{Connection, Result};

pub async fn find(db: &mut Connection, ids: &[LinkId]) -> Result<Vec<Link>> {
    query(SELECT_LINKS)
        .sql("WHERE l.id IN ")
        .list(ids.iter().map(|id| id.0))
        .sql(" ORDER BY l.id")
        .all(db, read_link)
        .await
}

/// `None` enables them again. Either way they are no longer reused, and their codes never recycled.
pub async fn set_disabled(db: &mut Connection, ids: &[LinkId], reason: Option<&str>) -> Result<()> {
    let list = || ids.iter().map(|id| id.0);
    query("UPDATE links SET disabled_reason = $1, former_url_hash = COALESCE(former_url_hash, url_hash), url_hash = NULL WHERE id IN ")
        .bind(reason)
        .list(list())
        .execute(db)
        .await?;
    query("UPDATE slugs SET recyclable = FALSE WHERE link_id IN ")
        .list(list())
        .execute(db)
        .await
        .map(drop)
}

/// Some of those that the user made and that are not disabled, after the id `after`.
pub async fn made_by(
    db: &mut Connection,
    user: UserId,
    after: LinkId,
    limit: usize,
) -> Result<Vec<LinkId>> {
    query("SELECT id FROM links WHERE id > $2 AND created_by = $1 AND disabled_reason IS NULL ORDER BY id LIMIT $3")
        .bind(user.0).bind(after.0).bind(limit as i64).all(db, |row| row.get("id").map(LinkId)).await
}

pub struct Destinations {
    pub link: LinkId,
    pub url: String,
    pub options: Option<Options>,
    pub is_blocked: bool,
}

/// Of up to `limit` links after the id `after`, or of fewer if they are very large.
pub async fn destinations(
    db: &mut Connection,
    after: LinkId,
    limit: usize,
) -> Result<Vec<Destinations>> {
    let select = format!(
        "SELECT l.id, {} FROM links l WHERE l.id > $1 ORDER BY l.id LIMIT $2",
        sizes::BYTES
    );
    let sizes = query(select)
        .bind(after.0)
        .bind(limit as i64)
        .all(db, sizes::read_sized)
        .await?;
    let count = sizes::first_batch(&sizes).len();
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

pub async fn set_blocked(db: &mut Connection, ids: &[LinkId], is_blocked: bool) -> Result<()> {
    let update = query("UPDATE links SET is_blocked = $1 WHERE id IN ").bind(is_blocked);
    update
        .list(ids.iter().map(|id| id.0))
        .execute(db)
        .await
        .map(drop)
}
