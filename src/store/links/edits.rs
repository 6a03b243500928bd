//! The edit history of each link. An edit holds the whole link before and after, as JSON.

use jiff::Timestamp;

use super::sizes;
use crate::model::accounts::{UserId, WorkspaceId};
use crate::model::links::{Edit, LinkId, Version};
use crate::model::paging::{IdWindow, PAGE_SIZE, Paged};
use crate::store::db::query::{Row, Value, insert_rows, query};
use crate::store::{Connection, Result};

const SELECT_EDITS: &str =
    "SELECT e.*, u.email FROM link_edits e LEFT JOIN users u ON u.id = e.made_by";
const EDIT_SIZE: &str =
    "CAST(octet_length(old_version) + octet_length(new_version) AS BIGINT) AS bytes";

/// Adds an edit to the link's history.
pub async fn insert(
    db: &mut Connection,
    link: LinkId,
    user: UserId,
    now: Timestamp,
    old: &Version,
    new: &Version,
) -> Result<()> {
    let row = [
        link.0.into(),
        user.0.into(),
        now.into(),
        Value::json(Some(old))?,
        Value::json(Some(new))?,
    ];
    let insert = "INSERT INTO link_edits (link_id, made_by, made_at, old_version, new_version)";
    insert_rows(db, insert, vec![row], "").await
}

/// Returns a page of the link's edits, newest first. The page ends early if they are very large.
pub async fn page(db: &mut Connection, link: LinkId, window: IdWindow) -> Result<Paged<Edit>> {
    let sized_edits = query(format!(
        "SELECT id, {EDIT_SIZE}
         FROM link_edits
         WHERE link_id = $1 AND id <= $2
         ORDER BY id DESC
         LIMIT $3"
    ))
    .bind(link.0)
    .bind(window.max_id)
    .bind(IdWindow::ROWS)
    .all(db, sizes::read_sized)
    .await?;
    let count = sizes::count_that_fit(sized_edits.iter().take(PAGE_SIZE).map(|edit| edit.bytes));
    let next = sized_edits.get(count).map(|edit| edit.id.to_string());
    // Starting from this id keeps out an edit that is made between the two queries.
    let newest_id = sized_edits.first().map_or(0, |edit| edit.id);

    let items = query(SELECT_EDITS)
        .sql(" WHERE e.link_id = $1 AND e.id <= $2 ORDER BY e.id DESC LIMIT $3")
        .bind(link.0)
        .bind(newest_id)
        .bind(count as i64)
        .all(db, read_edit)
        .await?;
    Ok(Paged { items, next })
}

/// Marks the link's latest edit as a part of a replacement of text.
pub async fn mark_replacement(db: &mut Connection, link: LinkId, replacement: &str) -> Result<()> {
    query(
        "UPDATE link_edits SET replacement = $2
         WHERE id = (SELECT MAX(id) FROM link_edits WHERE link_id = $1)",
    )
    .bind(link.0)
    .bind(replacement)
    .execute(db)
    .await?;
    Ok(())
}

/// Returns those of the links that a replacement of text has edited.
pub async fn in_replacement(
    db: &mut Connection,
    links: &[LinkId],
    replacement: &str,
) -> Result<Vec<LinkId>> {
    // The concatenation keeps the planner from walking all edits of the replacement.
    query("SELECT link_id FROM link_edits WHERE replacement || '' = $1 AND link_id IN ")
        .bind(replacement)
        .list(links.iter().map(|link| link.0))
        .all(db, |row| row.get("link_id").map(LinkId))
        .await
}

/// An edit, with the link that it changed.
pub struct EditOfLink {
    pub link: LinkId,
    pub edit: Edit,
}

/// Returns the next edits after the id `after` that a replacement made to the workspace's links: up
/// to `limit`, or fewer if they are very large.
pub async fn of_replacement(
    db: &mut Connection,
    workspace: WorkspaceId,
    replacement: &str,
    after: i64,
    limit: i64,
) -> Result<Vec<EditOfLink>> {
    let sized_edits = query(format!(
        "SELECT id, {EDIT_SIZE}
         FROM link_edits
         WHERE replacement = $1 AND id > $2
           AND (SELECT workspace_id FROM links WHERE id = link_id) = $3
         ORDER BY id
         LIMIT $4"
    ))
    .bind(replacement)
    .bind(after)
    .bind(workspace.0)
    .bind(limit)
    .all(db, sizes::read_sized)
    .await?;
    let count = sizes::count_that_fit(sized_edits.iter().map(|edit| edit.bytes));
    query(SELECT_EDITS)
        .sql(" WHERE e.id IN ")
        .list(sized_edits[..count].iter().map(|edit| edit.id))
        .sql(" ORDER BY e.id")
        .all(db, |row| {
            Ok(EditOfLink {
                link: LinkId(row.get("link_id")?),
                edit: read_edit(row)?,
            })
        })
        .await
}

fn read_edit(row: &Row) -> Result<Edit> {
    Ok(Edit {
        id: row.get("id")?,
        editor: row.get("email")?,
        made_at: row.time("made_at")?,
        old: row.json("old_version")?.ok_or(sqlx::Error::RowNotFound)?,
        new: row.json("new_version")?.ok_or(sqlx::Error::RowNotFound)?,
    })
}
