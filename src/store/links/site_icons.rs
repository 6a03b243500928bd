//! SQL for the icons of the sites that a workspace's links lead to.

use std::collections::HashSet;

use jiff::Timestamp;

use crate::model::accounts::WorkspaceId;
use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// Returns those of the hosts that have an icon.
pub async fn known_hosts(
    db: &mut Connection,
    workspace: WorkspaceId,
    hosts: &HashSet<String>,
) -> Result<HashSet<String>> {
    let known: Vec<String> =
        query("SELECT host FROM site_icons WHERE workspace_id = $1 AND host IN ")
            .bind(workspace.0)
            .list(hosts.iter().map(String::as_str))
            .all(db, |row| row.get("host"))
            .await?;
    Ok(known.into_iter().collect())
}

pub async fn find(
    db: &mut Connection,
    workspace: WorkspaceId,
    host: &str,
) -> Result<Option<Vec<u8>>> {
    query("SELECT png FROM site_icons WHERE workspace_id = $1 AND host = $2")
        .bind(workspace.0)
        .bind(host)
        .optional(db, |row| row.get("png"))
        .await
}

/// Returns whether the host has an icon that was fetched after `time`.
pub async fn is_newer_than(
    db: &mut Connection,
    workspace: WorkspaceId,
    host: &str,
    time: Timestamp,
) -> Result<bool> {
    query("SELECT 1 FROM site_icons WHERE workspace_id = $1 AND host = $2 AND fetched_at > $3")
        .bind(workspace.0)
        .bind(host)
        .bind(time)
        .any(db)
        .await
}

pub async fn put(
    db: &mut Connection,
    workspace: WorkspaceId,
    host: &str,
    png: Vec<u8>,
    now: Timestamp,
) -> Result<()> {
    query(
        "INSERT INTO site_icons (workspace_id, host, png, fetched_at) VALUES ($1, $2, $3, $4)
         ON CONFLICT (workspace_id, host) DO UPDATE
         SET png = excluded.png, fetched_at = excluded.fetched_at",
    )
    .bind(workspace.0)
    .bind(host)
    .bind(png)
    .bind(now)
    .execute(db)
    .await?;
    Ok(())
}
