//! SQL for `click_removals`, the marks on links whose clicks have left a workspace, and for
//! `click_sweep`, which says how far the sweep of the oldest marks has come.

use std::collections::HashMap;

use crate::model::accounts::WorkspaceId;
use crate::model::clicks::removal::{Removal, Removals};
use crate::model::links::{ClickedLink, LinkId};
use crate::store::db::query::{Query, Value, query};
use crate::store::{Connection, Result};

const SELECT_MARKS: &str = "SELECT link_id, source_id, target_id, last_tail_id FROM click_removals";

/// Where the sweep goes on. It takes workspaces, days and blocks in order.
#[derive(Clone, Copy)]
pub struct SweepPosition {
    /// The sweep covers all marks up to this id.
    pub last_removal: i64,
    pub workspace: WorkspaceId,
    pub day: i64,
    pub block: i64,
}

/// Marks the clicks of links as moved to `target`, or as erased if that is `None`. A link that has
/// neither clicks nor a mark needs none. The caller has locked the links' totals.
pub async fn mark(
    db: &mut Connection,
    links: &[LinkId],
    target: Option<WorkspaceId>,
) -> Result<()> {
    query(
        "INSERT INTO click_removals (link_id, source_id, target_id, last_tail_id, slug, external_id)
         SELECT l.id, l.workspace_id, $1, (SELECT COALESCE(MAX(id), 0) FROM click_tail),
                l.slug, l.external_id
         FROM links l
         JOIN link_counts c ON c.link_id = l.id
         WHERE (c.clicks > c.undated_clicks OR c.bots > c.undated_bots
                OR (SELECT MIN(link_id) FROM click_removals WHERE link_id = l.id) IS NOT NULL)
           AND l.id IN ",
    )
    .bind(target.map(|target| target.0))
    .list(links.iter().map(|link| link.0))
    .execute(db)
    .await?;
    Ok(())
}

pub async fn exist(db: &mut Connection) -> Result<bool> {
    query("SELECT 1 FROM click_removals ORDER BY id LIMIT 1")
        .any(db)
        .await
}

/// Returns all marks of the links that have left the workspace or come to it.
pub async fn of_workspace(db: &mut Connection, workspace: WorkspaceId) -> Result<Removals> {
    let select = query(SELECT_MARKS)
        .sql(" WHERE link_id IN")
        .sql(" (SELECT link_id FROM click_removals WHERE source_id = $1 OR target_id = $1)")
        .bind(workspace.0);
    read(db, select).await
}

/// Returns all marks of these links.
pub async fn of_links(
    db: &mut Connection,
    links: impl IntoIterator<Item = LinkId>,
) -> Result<Removals> {
    let wanted = db.integer_table("$1", "wanted");
    let select = query(SELECT_MARKS)
        .sql(&format!(" WHERE link_id IN (SELECT value FROM {wanted})"))
        .bind(Value::integers(links.into_iter().map(|link| link.0)));
    read(db, select).await
}

/// Returns the marks up to an id.
pub async fn up_to(db: &mut Connection, last_id: i64) -> Result<Removals> {
    read(db, query(SELECT_MARKS).sql(" WHERE id <= $1").bind(last_id)).await
}

async fn read(db: &mut Connection, select: Query) -> Result<Removals> {
    let marks = select
        .sql(" ORDER BY id")
        .all(db, |row| {
            Ok(Removal {
                link: LinkId(row.get("link_id")?),
                source: WorkspaceId(row.get("source_id")?),
                target: row.get::<Option<i64>>("target_id")?.map(WorkspaceId),
                last_tail_row: row.get("last_tail_id")?,
            })
        })
        .await?;
    Ok(Removals::new(marks))
}

/// Returns the slug and external id that each of the links had when it was last marked.
pub async fn describe_links(
    db: &mut Connection,
    links: &[LinkId],
) -> Result<HashMap<LinkId, ClickedLink>> {
    let entries = query("SELECT link_id, slug, external_id FROM click_removals WHERE link_id IN ")
        .list(links.iter().map(|link| link.0))
        .sql(" ORDER BY id")
        .all(db, |row| {
            let link = ClickedLink {
                slug: row.get("slug")?,
                external_id: row.get("external_id")?,
            };
            Ok((LinkId(row.get("link_id")?), link))
        })
        .await?;
    Ok(entries.into_iter().collect())
}

/// Returns the id of the last of the oldest `limit` marks, as far as those can be swept. A mark
/// cannot while the tail has a row that it covers, and then no later one can.
pub async fn last_sweepable(db: &mut Connection, limit: i64) -> Result<Option<i64>> {
    query(
        "WITH oldest AS (SELECT id, last_tail_id FROM click_removals ORDER BY id LIMIT $1)
         SELECT MAX(id) AS id FROM oldest
         WHERE id < COALESCE(
             (SELECT MIN(id) FROM oldest WHERE last_tail_id >= (SELECT MIN(id) FROM click_tail)),
             $2
         )",
    )
    .bind(limit)
    .bind(i64::MAX)
    .one(db, |row| row.get("id"))
    .await
}

/// Returns where the sweep goes on, if one is under way.
pub async fn sweep_position(db: &mut Connection) -> Result<Option<SweepPosition>> {
    query("SELECT * FROM click_sweep")
        .optional(db, |row| {
            Ok(SweepPosition {
                last_removal: row.get("last_removal_id")?,
                workspace: WorkspaceId(row.get("workspace_id")?),
                day: row.get("day")?,
                block: row.get("block")?,
            })
        })
        .await
}

pub async fn save_sweep_position(db: &mut Connection, position: SweepPosition) -> Result<()> {
    query(
        "INSERT INTO click_sweep (only_row, last_removal_id, workspace_id, day, block)
         VALUES (1, $1, $2, $3, $4)
         ON CONFLICT (only_row) DO UPDATE SET workspace_id = $2, day = $3, block = $4",
    )
    .bind(position.last_removal)
    .bind(position.workspace.0)
    .bind(position.day)
    .bind(position.block)
    .execute(db)
    .await?;
    Ok(())
}

/// Ends the sweep, and deletes the marks up to the id `last_removal`, which it has covered.
pub async fn finish_sweep(db: &mut Connection, last_removal: i64) -> Result<()> {
    query("DELETE FROM click_sweep").execute(db).await?;
    query("DELETE FROM click_removals WHERE id <= $1")
        .bind(last_removal)
        .execute(db)
        .await?;
    Ok(())
}
