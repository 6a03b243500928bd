//! The links that are in the trash. They keep their rows, and have a `trashed_at`.

use jiff::Timestamp;

use crate::model::accounts::WorkspaceId;
use crate::model::links::{Link, LinkId};
use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// Moves links into the trash, or out of it if `trashed_at` is `None`. Like an edit, that stops
/// them from being reused for their URLs.
pub async fn set_trashed_at(
    db: &mut Connection,
    links: &[LinkId],
    trashed_at: Option<Timestamp>,
    now: Timestamp,
) -> Result<()> {
    query(
        "UPDATE links
         SET trashed_at = $1,
             changed_at = $2,
             former_url_hash = COALESCE(former_url_hash, url_hash),
             url_hash = NULL
         WHERE id IN ",
    )
    .bind(trashed_at)
    .bind(now)
    .list(links.iter().map(|link| link.0))
    .execute(db)
    .await?;
    Ok(())
}

pub async fn count(db: &mut Connection, workspace: WorkspaceId) -> Result<i64> {
    query("SELECT COUNT(*) AS links FROM links WHERE workspace_id = $1 AND trashed_at IS NOT NULL")
        .bind(workspace.0)
        .one(db, |row| row.get("links"))
        .await
}

/// Returns whether a link in the trash has a slug with this key, in the workspace and on the domain
/// of `link`.
pub async fn has_slug(db: &mut Connection, key: &str, link: &Link) -> Result<bool> {
    query(
        "SELECT 1 FROM slugs s
         WHERE slug_key = $1 AND domain_id = $2 AND workspace_id = $3
           AND (SELECT trashed_at FROM links WHERE id = s.link_id) IS NOT NULL",
    )
    .bind(key)
    .bind(link.domain.0)
    .bind(link.workspace.0)
    .any(db)
    .await
}

/// Locks and returns up to `limit` links that were in the trash by `time`. A link that another
/// transaction is restoring is left out.
pub async fn lock_trashed_by(
    db: &mut Connection,
    time: Timestamp,
    limit: i64,
) -> Result<Vec<LinkId>> {
    query("SELECT id FROM links WHERE trashed_at <= $1 LIMIT $2")
        .sql(db.skip_locked_clause())
        .bind(time)
        .bind(limit)
        .all(db, |row| row.get("id").map(LinkId))
        .await
}

/// Treats the links that were moved to the trash before `earliest` as moved there at that time.
pub async fn postpone_to(db: &mut Connection, earliest: Timestamp) -> Result<()> {
    query("UPDATE links SET trashed_at = $1 WHERE trashed_at < $1")
        .bind(earliest)
        .execute(db)
        .await?;
    Ok(())
}
