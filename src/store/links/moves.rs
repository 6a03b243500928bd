//! Giving links to another workspace, or another maker.

use std::collections::BTreeMap;

use super::{quotas, sizes};
use crate::model::accounts::{UserId, WorkspaceId};
use crate::model::links::LinkId;
use crate::store::db::query::query;
use crate::store::{Connection, Result, links};

/// Their summaries and single clicks are moved apart from this.
pub async fn move_links(
    db: &mut Connection,
    ids: &[LinkId],
    from: WorkspaceId,
    to: WorkspaceId,
) -> crate::Result<()> {
    let list = || ids.iter().map(|id| id.0);
    // The new workspace may have a reusable link to the same URL.
    query("UPDATE links SET workspace_id = $1, former_url_hash = COALESCE(former_url_hash, url_hash), url_hash = NULL WHERE id IN ")
        .bind(to.0)
        .list(list())
        .execute(db)
        .await?;
    super::checks::forget(db, ids).await?;
    for table in ["slugs", "link_tags", "link_counts", "shares"] {
        query(format!(
            "UPDATE {table} SET workspace_id = $1 WHERE link_id IN "
        ))
        .bind(to.0)
        .list(list())
        .execute(db)
        .await?;
    }
    for (workspace, sign) in BTreeMap::from([(from, -1), (to, 1)]) {
        query(
            "UPDATE workspace_counts AS old SET (clicks, bots, undated_clicks, undated_bots) =
             (SELECT old.clicks + $2 * SUM(clicks), old.bots + $2 * SUM(bots),
                     old.undated_clicks + $2 * SUM(undated_clicks), old.undated_bots + $2 * SUM(undated_bots)
              FROM link_counts WHERE link_id IN ",
        )
        .bind(workspace.0)
        .bind(sign)
        .list(list())
        .sql(") WHERE workspace_id = $1")
        .execute(db)
        .await?;
        links::add_to_count(db, workspace, sign * ids.len() as i64).await?;
    }
    Ok(())
}

/// From now on, those that `from` made count against the quota of `to`.
pub async fn change_maker(
    db: &mut Connection,
    ids: &[LinkId],
    from: UserId,
    to: UserId,
) -> Result<()> {
    let update = query("UPDATE links SET created_by = $2 WHERE created_by = $1 AND id IN ")
        .bind(from.0)
        .bind(to.0);
    let count = update.list(ids.iter().map(|id| id.0)).execute(db).await? as i64;
    for (user, change) in BTreeMap::from([(from, -count), (to, count)]) {
        quotas::add_links(db, user.0, change).await?;
    }
    Ok(())
}

/// The slugs that its deleted links have left behind.
pub async fn move_left_slugs(
    db: &mut Connection,
    from: WorkspaceId,
    to: WorkspaceId,
) -> Result<()> {
    let update =
        query("UPDATE slugs SET workspace_id = $2 WHERE link_id IS NULL AND workspace_id = $1");
    update.bind(from.0).bind(to.0).execute(db).await.map(drop)
}

/// Up to `limit` of the workspace's links, or fewer if they are very large.
pub async fn some_ids(
    db: &mut Connection,
    workspace: WorkspaceId,
    limit: usize,
) -> Result<Vec<LinkId>> {
    let select = query(format!(
        "SELECT l.id, {} FROM links l WHERE l.workspace_id = $1 ORDER BY l.created_at, l.id LIMIT $2",
        sizes::BYTES
    ));
    let links = select
        .bind(workspace.0)
        .bind(limit as i64)
        .all(db, sizes::read_sized)
        .await?;
    Ok(sizes::first_batch(&links))
}
