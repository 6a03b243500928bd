//! When each link's destination is to be checked, and how that went.

use jiff::Timestamp;

use crate::model::accounts::WorkspaceId;
use crate::model::links::LinkId;
use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// Turning it off forgets what was found.
pub async fn set_for_workspace(
    db: &mut Connection,
    workspace: WorkspaceId,
    is_on: bool,
) -> Result<()> {
    query("UPDATE workspaces SET checks_links = $2 WHERE id = $1")
        .bind(workspace.0)
        .bind(is_on)
        .execute(db)
        .await?;
    let delete = query(
        "DELETE FROM link_checks WHERE NOT $2 AND link_id IN (SELECT id FROM links WHERE workspace_id = $1)",
    );
    delete
        .bind(workspace.0)
        .bind(is_on)
        .execute(db)
        .await
        .map(drop)
}

/// Links that should be checked and have no date yet.
pub async fn unscheduled(db: &mut Connection, limit: i64) -> Result<Vec<LinkId>> {
    let select = query(
        "SELECT id FROM links l WHERE workspace_id IN (SELECT id FROM workspaces WHERE checks_links)
         AND NOT EXISTS (SELECT 1 FROM link_checks WHERE link_id = l.id) LIMIT $1",
    );
    select
        .bind(limit)
        .all(db, |row| row.get("id").map(LinkId))
        .await
}

pub async fn schedule(db: &mut Connection, links: &[LinkId], time: Timestamp) -> Result<()> {
    let insert = query(
        "INSERT INTO link_checks (link_id, due_at) SELECT l.id, $1 FROM links l
         JOIN workspaces w ON w.id = l.workspace_id WHERE w.checks_links AND l.id IN ",
    );
    let insert = insert.bind(time).list(links.iter().map(|link| link.0));
    insert
        .sql(" ON CONFLICT (link_id) DO UPDATE SET due_at = excluded.due_at")
        .execute(db)
        .await
        .map(drop)
}

/// Takes some that are due, with their failures so far, and keeps other processes from them until `lease_ends`.
pub async fn claim(
    db: &mut Connection,
    now: Timestamp,
    lease_ends: Timestamp,
    limit: i64,
) -> Result<Vec<(LinkId, i64)>> {
    let update = query(
        "UPDATE link_checks SET due_at = $2 WHERE due_at <= $1 AND link_id IN
         (SELECT link_id FROM link_checks WHERE due_at <= $1 ORDER BY due_at LIMIT $3) RETURNING link_id, failures",
    );
    update
        .bind(now)
        .bind(lease_ends)
        .bind(limit)
        .all(db, |row| {
            Ok((LinkId(row.get("link_id")?), row.get("failures")?))
        })
        .await
}

/// It does nothing if the link has got another destination meanwhile.
pub async fn record(
    db: &mut Connection,
    link: LinkId,
    url: &str,
    due_at: Timestamp,
    failures: i64,
    broken_because: Option<&str>,
) -> Result<()> {
    query(
        "UPDATE link_checks SET due_at = $3, failures = $4, broken_because = $5
         WHERE link_id = $1 AND (SELECT url FROM links WHERE id = $1) = $2",
    )
    .bind(link.0)
    .bind(url)
    .bind(due_at)
    .bind(failures)
    .bind(broken_because)
    .execute(db)
    .await
    .map(drop)
}

pub async fn forget(db: &mut Connection, links: &[LinkId]) -> Result<()> {
    query("DELETE FROM link_checks WHERE link_id IN ")
        .list(links.iter().map(|link| link.0))
        .execute(db)
        .await
        .map(drop)
}
