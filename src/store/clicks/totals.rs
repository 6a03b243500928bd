//! The all-time totals of links and workspaces.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use crate::model::accounts::WorkspaceId;
use crate::model::clicks::{ClickMetrics, Counts, Scope, Subject, Totals};
use crate::model::links::{LinkId, tags};
use crate::store::db::query::{insert_rows, query};
use crate::store::{Connection, MAX_ROWS, Result};

/// Locks the totals of those links that still exist, and then of their workspaces, and returns
/// each link's workspace. Whoever changes any statistics comes here first, so all lock in one order.
/// `also` is a workspace that the links are about to move to.
pub async fn lock(
    db: &mut Connection,
    links: &[LinkId],
    also: Option<WorkspaceId>,
) -> Result<HashMap<LinkId, WorkspaceId>> {
    let mut workspaces = HashMap::default();
    for chunk in links.chunks(MAX_ROWS) {
        let select = query("SELECT link_id, workspace_id FROM link_counts WHERE link_id IN ")
            .list(chunk.iter().map(|link| link.0))
            .sql(" ORDER BY link_id")
            .sql(db.lock_rows());
        workspaces.extend(
            select
                .all(db, |row| {
                    Ok((
                        LinkId(row.get("link_id")?),
                        WorkspaceId(row.get("workspace_id")?),
                    ))
                })
                .await?,
        );
    }
    if db.is_postgres() {
        let ids: BTreeSet<i64> = workspaces
            .values()
            .chain(&also)
            .map(|workspace| workspace.0)
            .collect();
        let select = query("SELECT 1 FROM workspace_counts WHERE workspace_id IN ").list(ids);
        select
            .sql(" ORDER BY workspace_id")
            .sql(db.lock_rows())
            .execute(db)
            .await?;
    }
    Ok(workspaces)
}

pub async fn add(
    db: &mut Connection,
    amounts: &BTreeMap<(WorkspaceId, LinkId), ClickMetrics>,
) -> Result<()> {
    const ADD: &str =
        "DO UPDATE SET clicks = old.clicks + excluded.clicks, bots = old.bots + excluded.bots";
    let mut workspaces: BTreeMap<WorkspaceId, ClickMetrics> = BTreeMap::new();
    amounts.iter().for_each(|((workspace, _), figures)| {
        *workspaces.entry(*workspace).or_default() += *figures
    });

    let rows = amounts.iter().map(|((workspace, link), sum)| {
        [link.0, workspace.0, sum.clicks, sum.bots].map(Into::into)
    });
    let insert = "INSERT INTO link_counts AS old (link_id, workspace_id, clicks, bots)";
    insert_rows(
        db,
        insert,
        rows.collect(),
        &format!("ON CONFLICT (link_id) {ADD}"),
    )
    .await?;
    let rows = workspaces
        .iter()
        .map(|(workspace, sum)| [workspace.0, sum.clicks, sum.bots].map(Into::into));
    let insert = "INSERT INTO workspace_counts AS old (workspace_id, clicks, bots)";
    insert_rows(
        db,
        insert,
        rows.collect(),
        &format!("ON CONFLICT (workspace_id) {ADD}"),
    )
    .await
}

pub async fn of(db: &mut Connection, subject: &Subject) -> Result<Totals> {
    let sums = "SELECT COUNT(*) AS links, CAST(COALESCE(SUM(clicks), 0) AS BIGINT) AS clicks,
                       CAST(COALESCE(SUM(bots), 0) AS BIGINT) AS bots,
         CAST(COALESCE(SUM(undated_clicks), 0) AS BIGINT) AS undated_clicks,
         CAST(COALESCE(SUM(undated_bots), 0) AS BIGINT) AS undated_bots FROM link_counts WHERE link_id";
    let select = match &subject.scope {
        Scope::Link(link) => query(sums).sql(" = ").value(link.0),
        Scope::Tag(tag) => query(sums)
            .sql(" IN (SELECT link_id FROM link_tags WHERE workspace_id = $1 AND tag_key = $2)")
            .bind(subject.workspace.0)
            .bind(tags::key(tag).as_str()),
        Scope::Workspace => query(
            "SELECT w.link_count AS links, c.* FROM workspaces w JOIN workspace_counts c ON c.workspace_id = w.id WHERE w.id = $1",
        )
        .bind(subject.workspace.0),
    };
    select
        .one(db, |row| {
            Ok(Totals {
                links: row.get("links")?,
                counts: Counts {
                    clicks: row.get("clicks")?,
                    bots: row.get("bots")?,
                },
                undated: Counts {
                    clicks: row.get("undated_clicks")?,
                    bots: row.get("undated_bots")?,
                },
            })
        })
        .await
}

pub async fn most_clicked(
    db: &mut Connection,
    workspace: WorkspaceId,
    limit: usize,
) -> Result<Vec<(LinkId, i64)>> {
    query("SELECT link_id, clicks FROM link_counts WHERE workspace_id = $1 ORDER BY clicks DESC, link_id DESC LIMIT $2")
        .bind(workspace.0)
        .bind(limit as i64)
        .all(db, |row| Ok((LinkId(row.get("link_id")?), row.get("clicks")?)))
        .await
}
