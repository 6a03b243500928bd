//! Moving links to another workspace, or handing them to another user as their creator.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{checks, quotas, sizes};
use crate::model::accounts::{UserId, WorkspaceId};
use crate::model::links::LinkId;
use crate::store::db::query::query;
use crate::store::{Connection, Result, links};

/// Moves links with their slugs, tags, shares and click totals to another workspace. The caller
/// has locked those totals, and marks the links' clicks as moved.
pub async fn move_links(
    db: &mut Connection,
    ids: &[LinkId],
    from: WorkspaceId,
    to: WorkspaceId,
    now: Timestamp,
) -> crate::Result<()> {
    // Clearing `url_hash` stops the links from being reused for their URLs. The hash must be unique
    // in a workspace, and the new one may already have a link to the same URL. A link leaves its
    // campaign, unless that has been moved there first.
    query(
        "UPDATE links
         SET workspace_id = $1,
             changed_at = $2,
             campaign_id = (SELECT id FROM campaigns WHERE id = campaign_id AND workspace_id = $1),
             former_url_hash = COALESCE(former_url_hash, url_hash),
             url_hash = NULL
         WHERE id IN ",
    )
    .bind(to.0)
    .bind(now)
    .list(ids.iter().map(|id| id.0))
    .execute(db)
    .await?;
    checks::delete(db, ids).await?;
    for table in ["slugs", "link_tags", "link_counts", "shares"] {
        let update = format!("UPDATE {table} SET workspace_id = $1 WHERE link_id IN ");
        query(update)
            .bind(to.0)
            .list(ids.iter().map(|id| id.0))
            .execute(db)
            .await?;
    }
    // The map has the two workspaces locked in order of id, so that two moves cannot deadlock.
    for (workspace, sign) in BTreeMap::from([(from, -1), (to, 1)]) {
        adjust_click_totals(db, workspace, ids, sign).await?;
        links::add_to_workspace_count(db, workspace, sign * ids.len() as i64).await?;
    }
    Ok(())
}

/// Makes `to` the creator of those of the links that `from` created, so that they count against
/// the quota of `to`.
pub async fn change_creator(
    db: &mut Connection,
    ids: &[LinkId],
    from: UserId,
    to: UserId,
) -> Result<()> {
    let count = query("UPDATE links SET created_by = $2 WHERE created_by = $1 AND id IN ")
        .bind(from.0)
        .bind(to.0)
        .list(ids.iter().map(|id| id.0))
        .execute(db)
        .await? as i64;
    // The map has the two users locked in order of id, so that two changes cannot deadlock.
    for (user, change) in BTreeMap::from([(from, -count), (to, count)]) {
        quotas::add_to_link_count(db, user, change).await?;
    }
    Ok(())
}

/// Moves the slugs that deleted links have left behind in one workspace to another.
pub async fn move_orphaned_slugs(
    db: &mut Connection,
    from: WorkspaceId,
    to: WorkspaceId,
) -> Result<()> {
    query("UPDATE slugs SET workspace_id = $2 WHERE link_id IS NULL AND workspace_id = $1")
        .bind(from.0)
        .bind(to.0)
        .execute(db)
        .await?;
    Ok(())
}

/// Gives one workspace's campaigns, tag colours and shares to another. The caller then moves all of
/// its links. A share is deleted if it would show links that the other workspace has already.
pub async fn move_all_but_links(
    db: &mut Connection,
    from: WorkspaceId,
    to: WorkspaceId,
) -> Result<()> {
    for statement in [
        "UPDATE campaigns SET workspace_id = $2 WHERE workspace_id = $1",
        "UPDATE shares SET workspace_id = $2 WHERE workspace_id = $1 AND campaign_id IS NOT NULL",
        "UPDATE shares SET workspace_id = $2
         WHERE workspace_id = $1 AND tag IS NOT NULL AND COALESCE(tag_key, merged_key) NOT IN (
             SELECT tag_key FROM link_tags WHERE workspace_id = $2
             UNION
             SELECT COALESCE(tag_key, merged_key) FROM shares
             WHERE workspace_id = $2 AND tag IS NOT NULL
         )",
        "DELETE FROM shares WHERE workspace_id = $1 AND workspace_id <> $2 AND link_id IS NULL",
        "INSERT INTO tag_colors (workspace_id, tag_key, color)
         SELECT $2, tag_key, color FROM tag_colors WHERE workspace_id = $1
         ON CONFLICT DO NOTHING",
    ] {
        query(statement).bind(from.0).bind(to.0).execute(db).await?;
    }
    Ok(())
}

/// Returns the ids of the workspace's oldest `limit` links, or of fewer if they are very large.
pub async fn oldest_batch(
    db: &mut Connection,
    workspace: WorkspaceId,
    limit: usize,
) -> Result<Vec<LinkId>> {
    let size = sizes::LINK_SIZE;
    let links = query(format!(
        "SELECT l.id, {size}
         FROM links l
         WHERE l.workspace_id = $1
         ORDER BY l.created_at, l.id
         LIMIT $2"
    ))
    .bind(workspace.0)
    .bind(limit as i64)
    .all(db, sizes::read_sized)
    .await?;
    Ok(sizes::first_batch(&links))
}

/// Adds the links' click totals to the workspace's if `sign` is 1, or subtracts them if it is -1.
async fn adjust_click_totals(
    db: &mut Connection,
    workspace: WorkspaceId,
    ids: &[LinkId],
    sign: i64,
) -> Result<()> {
    query(
        "UPDATE workspace_counts AS old
         SET (clicks, bots, undated_clicks, undated_bots) = (
             SELECT old.clicks + $2 * SUM(clicks),
                    old.bots + $2 * SUM(bots),
                    old.undated_clicks + $2 * SUM(undated_clicks),
                    old.undated_bots + $2 * SUM(undated_bots)
             FROM link_counts
             WHERE link_id IN ",
    )
    .bind(workspace.0)
    .bind(sign)
    .list(ids.iter().map(|id| id.0))
    .sql(") WHERE workspace_id = $1")
    .execute(db)
    .await?;
    Ok(())
}
