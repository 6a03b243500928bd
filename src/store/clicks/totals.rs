//! SQL for `link_counts` and `workspace_counts`, which hold the all-time totals of visits. Their
//! rows also serve as the locks for all other statistics of a link or a workspace.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::imported_counts::read_undated;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::{ClickMetrics, Counts, LinkClicks, Scope, Subject, Totals};
use crate::model::links::{LinkId, tags};
use crate::store::db::query::{Row, insert_rows, query};
use crate::store::{Connection, MAX_ROWS, Result};

/// The assignments of an upsert that add its clicks and bots to those of the existing row.
const ADD_COUNTS: &str = "clicks = old.clicks + excluded.clicks, bots = old.bots + excluded.bots";

/// The start of a query that sums the totals of some links. A `WHERE` clause is to follow.
const SELECT_SUMS: &str = "SELECT COUNT(*) AS links,
         CAST(COALESCE(SUM(clicks), 0) AS BIGINT) AS clicks,
         CAST(COALESCE(SUM(bots), 0) AS BIGINT) AS bots,
         CAST(COALESCE(SUM(undated_clicks), 0) AS BIGINT) AS undated_clicks,
         CAST(COALESCE(SUM(undated_bots), 0) AS BIGINT) AS undated_bots
     FROM link_counts";

/// A link together with the workspace whose totals include it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LinkInWorkspace {
    pub workspace: WorkspaceId,
    pub link: LinkId,
}

/// The amounts to add to the totals of some links. They are negative when clicks are erased.
pub type TotalsChanges = BTreeMap<LinkInWorkspace, ClickMetrics>;

/// Locks the totals of those links that still exist, and then those of their workspaces, and
/// returns each link's workspace. If the links are about to move, `target_workspace` is locked too.
///
/// Every transaction that changes statistics calls this first, so that all take their locks in one
/// order and none deadlock.
pub async fn lock(
    db: &mut Connection,
    links: &[LinkId],
    target_workspace: Option<WorkspaceId>,
) -> Result<HashMap<LinkId, WorkspaceId>> {
    let mut workspace_by_link = HashMap::default();
    for chunk in links.chunks(MAX_ROWS) {
        let entries = query("SELECT link_id, workspace_id FROM link_counts WHERE link_id IN ")
            .list(chunk.iter().map(|link| link.0))
            .sql(" ORDER BY link_id")
            .sql(db.row_lock_clause())
            .all(db, |row| {
                let link = LinkId(row.get("link_id")?);
                let workspace = WorkspaceId(row.get("workspace_id")?);
                Ok((link, workspace))
            })
            .await?;
        workspace_by_link.extend(entries);
    }
    // SQLite has one writer at a time, and needs no row locks.
    if db.is_postgres() {
        let workspace_ids: BTreeSet<i64> = workspace_by_link
            .values()
            .chain(&target_workspace)
            .map(|workspace| workspace.0)
            .collect();
        query("SELECT 1 FROM workspace_counts WHERE workspace_id IN ")
            .list(workspace_ids)
            .sql(" ORDER BY workspace_id")
            .sql(db.row_lock_clause())
            .execute(db)
            .await?;
    }
    Ok(workspace_by_link)
}

/// Adds `changes` to the totals of the links and of their workspaces.
pub async fn add(db: &mut Connection, changes: &TotalsChanges) -> Result<()> {
    let mut link_rows = Vec::with_capacity(changes.len());
    let mut workspace_changes: BTreeMap<WorkspaceId, ClickMetrics> = BTreeMap::new();
    for (LinkInWorkspace { workspace, link }, change) in changes {
        link_rows.push([link.0, workspace.0, change.clicks, change.bots].map(Into::into));
        *workspace_changes.entry(*workspace).or_default() += *change;
    }
    insert_rows(
        db,
        "INSERT INTO link_counts AS old (link_id, workspace_id, clicks, bots)",
        link_rows,
        &format!("ON CONFLICT (link_id) DO UPDATE SET {ADD_COUNTS}"),
    )
    .await?;

    let workspace_rows = workspace_changes
        .iter()
        .map(|(workspace, change)| [workspace.0, change.clicks, change.bots].map(Into::into))
        .collect();
    insert_rows(
        db,
        "INSERT INTO workspace_counts AS old (workspace_id, clicks, bots)",
        workspace_rows,
        &format!("ON CONFLICT (workspace_id) DO UPDATE SET {ADD_COUNTS}"),
    )
    .await
}

/// Returns the all-time totals of a link, a tag or a workspace.
pub async fn for_subject(db: &mut Connection, subject: &Subject) -> Result<Totals> {
    let select = match &subject.scope {
        Scope::Link(link) => query(SELECT_SUMS).sql(" WHERE link_id = $1").bind(link.0),
        Scope::Tag(tag) => query(SELECT_SUMS)
            .sql(" WHERE link_id IN")
            .sql(" (SELECT link_id FROM link_tags WHERE workspace_id = $1 AND tag_key = $2)")
            .bind(subject.workspace.0)
            .bind(tags::key(tag).as_str()),
        Scope::Workspace => query(
            "SELECT w.link_count AS links, c.*
             FROM workspaces w JOIN workspace_counts c ON c.workspace_id = w.id
             WHERE w.id = $1",
        )
        .bind(subject.workspace.0),
    };
    select.one(db, read_totals).await
}

/// Returns the workspace's links with the most clicks of all time, in descending order.
pub async fn most_clicked(
    db: &mut Connection,
    workspace: WorkspaceId,
    limit: usize,
) -> Result<Vec<LinkClicks>> {
    query(
        "SELECT link_id, clicks FROM link_counts
         WHERE workspace_id = $1
         ORDER BY clicks DESC, link_id DESC
         LIMIT $2",
    )
    .bind(workspace.0)
    .bind(limit as i64)
    .all(db, |row| {
        Ok(LinkClicks {
            link: LinkId(row.get("link_id")?),
            clicks: row.get("clicks")?,
        })
    })
    .await
}

fn read_totals(row: &Row) -> Result<Totals> {
    Ok(Totals {
        links: row.get("links")?,
        counts: Counts {
            clicks: row.get("clicks")?,
            bots: row.get("bots")?,
        },
        undated: read_undated(row)?,
    })
}
