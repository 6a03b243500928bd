//! The history of each link.

use jiff::Timestamp;

use super::query::{Row, Value, insert_rows, query};
use super::{Connection, Result};
use crate::accounts::UserId;
use crate::links::LinkId;
use crate::links::history::{Edit, Version};
use crate::paging::Window;

pub async fn insert(
    db: &mut Connection,
    link: LinkId,
    user: UserId,
    now: Timestamp,
    old: &Version,
    new: &Version,
) -> Result<()> {
    let row = [link.0.into(), user.0.into(), now.into(), Value::json(Some(old))?, Value::json(Some(new))?];
    insert_rows(
        db,
        "INSERT INTO link_edits (link_id, made_by, made_at, old_version, new_version)",
        vec![row],
        "",
    )
    .await
}

pub async fn page(db: &mut Connection, link: LinkId, window: Window) -> Result<Vec<Edit>> {
    let version = |row: &Row, column: &str| row.json(column)?.ok_or(sqlx::Error::RowNotFound);
    query(
        "SELECT e.*, u.email FROM link_edits e LEFT JOIN users u ON u.id = e.made_by
         WHERE e.link_id = $1 AND e.id <= $2 ORDER BY e.id DESC LIMIT $3",
    )
    .bind(link.0)
    .bind(window.latest)
    .bind(Window::ROWS)
    .all(db, |row| {
        Ok(Edit {
            id: row.get("id")?,
            made_by: row.get("email")?,
            made_at: row.time("made_at")?,
            old: version(row, "old_version")?,
            new: version(row, "new_version")?,
        })
    })
    .await
}
