//! SQL for `count_tail`, which holds the visits that have yet to be added to the all-time totals.
//! A row has a packed list of links, so a batch appends one however many links it has.
//!
//! Whoever deletes rows must hold the lock for compaction.

use crate::model::accounts::WorkspaceId;
use crate::model::clicks::link_counts::LinkCounts;
use crate::store::db::query::{Row, insert_rows, query};
use crate::store::{Connection, Result};

const WORKSPACES_PER_MERGE: i64 = 32;

/// The visits of some of a workspace's links.
pub struct WorkspaceCounts {
    pub workspace: WorkspaceId,
    pub by_link: LinkCounts,
}

/// Appends a row for each workspace that has visits.
pub async fn append(db: &mut Connection, workspaces: &[WorkspaceCounts]) -> Result<()> {
    let mut rows = Vec::new();
    for WorkspaceCounts { workspace, by_link } in workspaces {
        if !by_link.is_empty() {
            let total = by_link.total();
            rows.push([
                workspace.0.into(),
                total.clicks.into(),
                total.bots.into(),
                by_link.pack().into(),
            ]);
        }
    }
    let insert = "INSERT INTO count_tail (workspace_id, clicks, bots, by_link)";
    insert_rows(db, insert, rows, "").await
}

/// Returns the sum of a workspace's rows.
pub async fn read(db: &mut Connection, workspace: WorkspaceId) -> Result<LinkCounts> {
    let lists = query("SELECT by_link FROM count_tail WHERE workspace_id = $1")
        .bind(workspace.0)
        .all(db, read_list)
        .await?;
    sum(&lists)
}

/// Deletes a workspace's rows, and returns their sum.
pub async fn take(db: &mut Connection, workspace: WorkspaceId) -> Result<WorkspaceCounts> {
    let lists = query("DELETE FROM count_tail WHERE workspace_id = $1 RETURNING by_link")
        .bind(workspace.0)
        .all(db, read_list)
        .await?;
    Ok(WorkspaceCounts {
        workspace,
        by_link: sum(&lists)?,
    })
}

/// Returns the first workspace from `start` on that has rows.
pub async fn next_workspace(
    db: &mut Connection,
    start: WorkspaceId,
) -> Result<Option<WorkspaceId>> {
    query("SELECT MIN(workspace_id) AS id FROM count_tail WHERE workspace_id >= $1")
        .bind(start.0)
        .one(db, |row| Ok(row.get::<Option<i64>>("id")?.map(WorkspaceId)))
        .await
}

/// Replaces the rows of the busiest workspaces that have more than `max_rows` by their sum. Many
/// rows name the same links, so that leaves less for readers to go through.
pub async fn merge_rows(db: &mut Connection, max_rows: i64) -> Result<()> {
    let workspaces = query(
        "SELECT workspace_id FROM count_tail
         GROUP BY workspace_id
         HAVING COUNT(*) > $1
         ORDER BY SUM(clicks + bots) DESC
         LIMIT $2",
    )
    .bind(max_rows)
    .bind(WORKSPACES_PER_MERGE)
    .all(db, |row| row.get("workspace_id").map(WorkspaceId))
    .await?;
    for workspace in workspaces {
        let merged = take(db, workspace).await?;
        append(db, &[merged]).await?;
    }
    Ok(())
}

fn read_list(row: &Row) -> Result<Vec<u8>> {
    row.get("by_link")
}

fn sum(lists: &[Vec<u8>]) -> Result<LinkCounts> {
    let sum = LinkCounts::sum_packed(lists).and_then(|packed| LinkCounts::read(&packed));
    sum.map_err(sqlx::Error::decode)
}
