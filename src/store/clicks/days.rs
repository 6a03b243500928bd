//! The packed summaries of each UTC day, for links and for workspaces.

use std::ops::RangeInclusive;

use crate::model::accounts::WorkspaceId;
use crate::model::clicks::{Scope, Subject};
use crate::model::links::{LinkId, tags};
use crate::store::db::query::{Value, insert_rows, query};
use crate::store::{Connection, MAX_ROWS, ReportConnection, Result};

pub struct StoredDay<'a> {
    pub day: i64,
    /// `None` for a workspace's own summary.
    pub link: Option<LinkId>,
    pub summary: &'a [u8],
    /// A workspace's clicks by link, if they were asked for.
    pub by_link: Option<&'a [u8]>,
}

/// Hands over the subject's summaries one by one: a tag's may not fit in memory.
pub async fn each(
    db: &mut ReportConnection,
    subject: &Subject,
    days: RangeInclusive<i64>,
    with_links: bool,
    mut take: impl FnMut(StoredDay) -> crate::Result<()>,
) -> crate::Result<()> {
    let of_links = "SELECT day, link_id, summary FROM link_days WHERE link_id";
    let is_workspace = subject.scope == Scope::Workspace;
    let select = match &subject.scope {
        Scope::Link(link) => query(of_links).sql(" = ").value(link.0),
        Scope::Tag(tag) => query(of_links)
            .sql(" IN (SELECT link_id FROM link_tags WHERE workspace_id = $1 AND tag_key = $2)")
            .bind(subject.workspace.0)
            .bind(tags::key(tag).as_str()),
        Scope::Workspace => query("SELECT day, summary")
            .sql(if with_links { ", by_link" } else { "" })
            .sql(" FROM workspace_days WHERE workspace_id = ")
            .value(subject.workspace.0),
    };
    let select = select
        .sql(" AND day BETWEEN ")
        .value(*days.start())
        .sql(" AND ")
        .value(*days.end());
    select
        .each(db, &mut |row| {
            take(StoredDay {
                day: row.get("day")?,
                link: (!is_workspace)
                    .then(|| row.get("link_id").map(LinkId))
                    .transpose()?,
                summary: row.bytes("summary")?,
                by_link: (is_workspace && with_links)
                    .then(|| row.bytes("by_link"))
                    .transpose()?,
            })
        })
        .await
}

pub async fn of_links(
    db: &mut Connection,
    links: &[LinkId],
    day: i64,
) -> Result<Vec<(LinkId, Vec<u8>)>> {
    let mut summaries = Vec::new();
    for chunk in links.chunks(MAX_ROWS) {
        let select = query("SELECT link_id, summary FROM link_days WHERE day = $1 AND link_id IN ")
            .bind(day);
        let select = select.list(chunk.iter().map(|link| link.0));
        summaries.extend(
            select
                .all(db, |row| {
                    Ok((LinkId(row.get("link_id")?), row.get("summary")?))
                })
                .await?,
        );
    }
    Ok(summaries)
}

pub async fn of_links_since(
    db: &mut Connection,
    links: &[LinkId],
    day: i64,
) -> Result<Vec<(LinkId, i64, Vec<u8>)>> {
    query("SELECT link_id, day, summary FROM link_days WHERE day >= $1 AND link_id IN ")
        .bind(day)
        .list(links.iter().map(|link| link.0))
        .all(db, |row| {
            Ok((
                LinkId(row.get("link_id")?),
                row.get("day")?,
                row.get("summary")?,
            ))
        })
        .await
}

pub async fn days_of(db: &mut Connection, links: &[LinkId]) -> Result<Vec<(LinkId, i64)>> {
    query("SELECT link_id, day FROM link_days WHERE link_id IN ")
        .list(links.iter().map(|link| link.0))
        .all(db, |row| Ok((LinkId(row.get("link_id")?), row.get("day")?)))
        .await
}

pub async fn put_links(
    db: &mut Connection,
    day: i64,
    summaries: Vec<(LinkId, Vec<u8>)>,
) -> Result<()> {
    let rows = summaries
        .into_iter()
        .map(|(link, summary)| [link.0.into(), day.into(), Value::Bytes(Some(summary))]);
    let replace = "ON CONFLICT (link_id, day) DO UPDATE SET summary = excluded.summary";
    insert_rows(
        db,
        "INSERT INTO link_days (link_id, day, summary)",
        rows.collect(),
        replace,
    )
    .await
}

pub async fn delete_of(db: &mut Connection, links: &[LinkId]) -> Result<()> {
    query("DELETE FROM link_days WHERE link_id IN ")
        .list(links.iter().map(|link| link.0))
        .execute(db)
        .await
        .map(drop)
}

/// The summary, and the clicks by link.
pub async fn of_workspace(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
) -> Result<Option<(Vec<u8>, Vec<u8>)>> {
    query("SELECT summary, by_link FROM workspace_days WHERE workspace_id = $1 AND day = $2")
        .bind(workspace.0)
        .bind(day)
        .optional(db, |row| Ok((row.get("summary")?, row.get("by_link")?)))
        .await
}

pub async fn put_workspace(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    summary: &[u8],
    by_link: &[u8],
) -> Result<()> {
    let row = [
        workspace.0.into(),
        day.into(),
        summary.into(),
        by_link.into(),
    ];
    let replace = "ON CONFLICT (workspace_id, day) DO UPDATE SET summary = excluded.summary, by_link = excluded.by_link";
    insert_rows(
        db,
        "INSERT INTO workspace_days (workspace_id, day, summary, by_link)",
        vec![row],
        replace,
    )
    .await
}
