//! SQL for `link_days` and `workspace_days`, which hold a packed `Summary` of the clicks on each
//! UTC day. Days are counted from 1970.

use std::ops::RangeInclusive;

use crate::model::accounts::WorkspaceId;
use crate::model::clicks::{Scope, Subject};
use crate::model::links::{LinkId, tags};
use crate::store::db::query::{Query, Value, insert_rows, query};
use crate::store::{Connection, MAX_ROWS, ReportConnection, Result};

/// A summary of a link or a workspace, borrowed from the row that is being read.
pub struct StoredDay<'a> {
    pub day: i64,
    /// The link that the summary is about, or `None` for a workspace's summary.
    pub link: Option<LinkId>,
    pub summary: &'a [u8],
    /// A workspace's packed `ClicksByLink`, if the caller requested it.
    pub by_link: Option<&'a [u8]>,
}

/// The packed summary of one link on one day.
pub struct LinkSummary {
    pub link: LinkId,
    pub day: i64,
    pub summary: Vec<u8>,
}

/// The packed summary of one workspace on one day.
pub struct WorkspaceSummary {
    pub summary: Vec<u8>,
    /// The packed `ClicksByLink`.
    pub by_link: Vec<u8>,
}

/// A day on which a link had visits.
pub struct ActiveDay {
    pub link: LinkId,
    pub day: i64,
}

/// Passes the subject's summaries within `days` to `visit` one by one. A tag has a summary for each
/// of its links and days, and those may not fit in memory together.
pub async fn for_each_summary(
    db: &mut ReportConnection,
    subject: &Subject,
    days: RangeInclusive<i64>,
    with_clicks_by_link: bool,
    mut visit: impl FnMut(StoredDay) -> crate::Result<()>,
) -> crate::Result<()> {
    select_summaries(subject, with_clicks_by_link)
        .sql(" AND day BETWEEN ")
        .value(*days.start())
        .sql(" AND ")
        .value(*days.end())
        .each(db, &mut |row| {
            let mut stored = StoredDay {
                day: row.get("day")?,
                link: None,
                summary: row.bytes("summary")?,
                by_link: None,
            };
            if subject.scope != Scope::Workspace {
                stored.link = Some(LinkId(row.get("link_id")?));
            } else if with_clicks_by_link {
                stored.by_link = Some(row.bytes("by_link")?);
            }
            visit(stored)
        })
        .await
}

/// Builds a query for all of the subject's summaries, which ends within its `WHERE` clause.
fn select_summaries(subject: &Subject, with_clicks_by_link: bool) -> Query {
    match &subject.scope {
        Scope::Link(link) => {
            query("SELECT day, link_id, summary FROM link_days WHERE link_id = $1").bind(link.0)
        }
        Scope::Tag(tag) => query(
            "SELECT day, link_id, summary FROM link_days
             WHERE link_id IN
                 (SELECT link_id FROM link_tags WHERE workspace_id = $1 AND tag_key = $2)",
        )
        .bind(subject.workspace.0)
        .bind(tags::key(tag).as_str()),
        Scope::Workspace => query("SELECT day, summary")
            .sql(if with_clicks_by_link { ", by_link" } else { "" })
            .sql(" FROM workspace_days WHERE workspace_id = $1")
            .bind(subject.workspace.0),
    }
}

/// Returns the summaries of those links that had visits on `day`.
pub async fn link_summaries(
    db: &mut Connection,
    links: &[LinkId],
    day: i64,
) -> Result<Vec<LinkSummary>> {
    let mut summaries = Vec::new();
    for chunk in links.chunks(MAX_ROWS) {
        let found = query("SELECT link_id, summary FROM link_days WHERE day = $1 AND link_id IN ")
            .bind(day)
            .list(chunk.iter().map(|link| link.0))
            .all(db, |row| {
                Ok(LinkSummary {
                    link: LinkId(row.get("link_id")?),
                    day,
                    summary: row.get("summary")?,
                })
            })
            .await?;
        summaries.extend(found);
    }
    Ok(summaries)
}

/// Returns the links' summaries of `first_day` and all later days.
pub async fn link_summaries_since(
    db: &mut Connection,
    links: &[LinkId],
    first_day: i64,
) -> Result<Vec<LinkSummary>> {
    query("SELECT link_id, day, summary FROM link_days WHERE day >= $1 AND link_id IN ")
        .bind(first_day)
        .list(links.iter().map(|link| link.0))
        .all(db, |row| {
            Ok(LinkSummary {
                link: LinkId(row.get("link_id")?),
                day: row.get("day")?,
                summary: row.get("summary")?,
            })
        })
        .await
}

/// Returns every day for which one of the links has a summary.
pub async fn active_days(db: &mut Connection, links: &[LinkId]) -> Result<Vec<ActiveDay>> {
    query("SELECT link_id, day FROM link_days WHERE link_id IN ")
        .list(links.iter().map(|link| link.0))
        .all(db, |row| {
            Ok(ActiveDay {
                link: LinkId(row.get("link_id")?),
                day: row.get("day")?,
            })
        })
        .await
}

/// Inserts or replaces summaries of links.
pub async fn upsert_link_summaries(db: &mut Connection, summaries: Vec<LinkSummary>) -> Result<()> {
    let rows = summaries
        .into_iter()
        .map(|LinkSummary { link, day, summary }| {
            [link.0.into(), day.into(), Value::Bytes(Some(summary))]
        })
        .collect();
    insert_rows(
        db,
        "INSERT INTO link_days (link_id, day, summary)",
        rows,
        "ON CONFLICT (link_id, day) DO UPDATE SET summary = excluded.summary",
    )
    .await
}

/// Deletes the links' summaries of all days.
pub async fn delete_link_summaries(db: &mut Connection, links: &[LinkId]) -> Result<()> {
    query("DELETE FROM link_days WHERE link_id IN ")
        .list(links.iter().map(|link| link.0))
        .execute(db)
        .await?;
    Ok(())
}

/// Returns the workspace's summary of `day`, if it has one.
pub async fn find_workspace_summary(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
) -> Result<Option<WorkspaceSummary>> {
    query("SELECT summary, by_link FROM workspace_days WHERE workspace_id = $1 AND day = $2")
        .bind(workspace.0)
        .bind(day)
        .optional(db, |row| {
            Ok(WorkspaceSummary {
                summary: row.get("summary")?,
                by_link: row.get("by_link")?,
            })
        })
        .await
}

/// Inserts or replaces the workspace's summary of `day`.
pub async fn upsert_workspace_summary(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    packed: WorkspaceSummary,
) -> Result<()> {
    let row = [
        workspace.0.into(),
        day.into(),
        Value::Bytes(Some(packed.summary)),
        Value::Bytes(Some(packed.by_link)),
    ];
    insert_rows(
        db,
        "INSERT INTO workspace_days (workspace_id, day, summary, by_link)",
        vec![row],
        "ON CONFLICT (workspace_id, day) DO UPDATE
         SET summary = excluded.summary, by_link = excluded.by_link",
    )
    .await
}
