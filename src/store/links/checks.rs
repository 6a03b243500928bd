//! The health checks of links' destinations: when each link is due, and how its checks went.

use jiff::Timestamp;

use crate::model::accounts::WorkspaceId;
use crate::model::links::LinkId;
use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// Turns a workspace's checks on or off. Turning them off deletes their results.
pub async fn set_for_workspace(
    db: &mut Connection,
    workspace: WorkspaceId,
    is_enabled: bool,
) -> Result<()> {
    query("UPDATE workspaces SET checks_links = $2 WHERE id = $1")
        .bind(workspace.0)
        .bind(is_enabled)
        .execute(db)
        .await?;
    query(
        "DELETE FROM link_checks
         WHERE NOT $2 AND link_id IN (SELECT id FROM links WHERE workspace_id = $1)",
    )
    .bind(workspace.0)
    .bind(is_enabled)
    .execute(db)
    .await?;
    Ok(())
}

/// Returns up to `limit` links that should be checked and have no due time yet.
pub async fn find_unscheduled(db: &mut Connection, limit: i64) -> Result<Vec<LinkId>> {
    query(
        "SELECT id
         FROM links l
         WHERE workspace_id IN (SELECT id FROM workspaces WHERE checks_links)
           AND NOT EXISTS (SELECT 1 FROM link_checks WHERE link_id = l.id)
         LIMIT $1",
    )
    .bind(limit)
    .all(db, |row| row.get("id").map(LinkId))
    .await
}

/// Sets when the links are checked next, for those whose workspace has checks turned on.
pub async fn schedule(db: &mut Connection, links: &[LinkId], due_at: Timestamp) -> Result<()> {
    query(
        "INSERT INTO link_checks (link_id, due_at)
         SELECT l.id, $1
         FROM links l
         JOIN workspaces w ON w.id = l.workspace_id
         WHERE w.checks_links AND l.id IN ",
    )
    .bind(due_at)
    .list(links.iter().map(|link| link.0))
    .sql(" ON CONFLICT (link_id) DO UPDATE SET due_at = excluded.due_at")
    .execute(db)
    .await?;
    Ok(())
}

/// A link that this process has claimed to check.
pub struct ClaimedCheck {
    pub link: LinkId,
    /// How many checks the link has failed in a row.
    pub failures: i64,
}

/// Claims up to `limit` links that are due, by putting them off until `lease_ends` so that no other
/// process checks them.
pub async fn claim_due(
    db: &mut Connection,
    now: Timestamp,
    lease_ends: Timestamp,
    limit: i64,
) -> Result<Vec<ClaimedCheck>> {
    query(
        "UPDATE link_checks
         SET due_at = $2
         WHERE due_at <= $1
           AND link_id IN (
               SELECT link_id FROM link_checks WHERE due_at <= $1 ORDER BY due_at LIMIT $3
           )
         RETURNING link_id, failures",
    )
    .bind(now)
    .bind(lease_ends)
    .bind(limit)
    .all(db, |row| {
        Ok(ClaimedCheck {
            link: LinkId(row.get("link_id")?),
            failures: row.get("failures")?,
        })
    })
    .await
}

/// Stores the result of checking `url`, and when the next check is due. It does nothing if the link
/// has been given another destination meanwhile.
pub async fn record_result(
    db: &mut Connection,
    link: LinkId,
    url: &str,
    due_at: Timestamp,
    failures: i64,
    broken_because: Option<&str>,
) -> Result<()> {
    query(
        "UPDATE link_checks
         SET due_at = $3, failures = $4, broken_because = $5, is_announced = is_announced AND CAST($5 AS TEXT) IS NOT NULL
         WHERE link_id = $1 AND (SELECT url FROM links WHERE id = $1) = $2",
    )
    .bind(link.0)
    .bind(url)
    .bind(due_at)
    .bind(failures)
    .bind(broken_because)
    .execute(db)
    .await?;
    Ok(())
}

/// Returns the workspaces with broken links of which their owners have not been told.
pub async fn workspaces_to_tell(db: &mut Connection) -> Result<Vec<WorkspaceId>> {
    query(
        "SELECT DISTINCT l.workspace_id
         FROM link_checks c
         JOIN links l ON l.id = c.link_id
         WHERE c.broken_because IS NOT NULL AND NOT c.is_announced",
    )
    .all(db, |row| row.get("workspace_id").map(WorkspaceId))
    .await
}

/// Returns up to `limit` of a workspace's broken links of which its owners have not been told.
pub async fn unannounced(
    db: &mut Connection,
    workspace: WorkspaceId,
    limit: usize,
) -> Result<Vec<LinkId>> {
    query(
        "SELECT l.id
         FROM link_checks c
         JOIN links l ON l.id = c.link_id
         WHERE c.broken_because IS NOT NULL AND NOT c.is_announced AND l.workspace_id = $1
         ORDER BY l.id
         LIMIT $2",
    )
    .bind(workspace.0)
    .bind(limit as i64)
    .all(db, |row| row.get("id").map(LinkId))
    .await
}

/// Records that the owners have been told of these broken links.
pub async fn set_announced(db: &mut Connection, links: &[LinkId]) -> Result<()> {
    query("UPDATE link_checks SET is_announced = TRUE WHERE broken_because IS NOT NULL AND link_id IN ")
        .list(links.iter().map(|link| link.0))
        .execute(db)
        .await?;
    Ok(())
}

/// Deletes the links' due times and results.
pub async fn delete(db: &mut Connection, links: &[LinkId]) -> Result<()> {
    query("DELETE FROM link_checks WHERE link_id IN ")
        .list(links.iter().map(|link| link.0))
        .execute(db)
        .await?;
    Ok(())
}
