//! The history of each link.

use jiff::Timestamp;

use super::sizes;
use crate::model::accounts::UserId;
use crate::model::links::{Edit, LinkId, Version};
use crate::model::paging::{PAGE_SIZE, Paged, Window};
use crate::store::db::query::{Row, Value, insert_rows, query};
use crate::store::{Connection, Result};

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
    insert_rows(
        db,
        "INSERT INTO link_edits (link_id, made_by, made_at, old_version, new_version)",
        vec![row],
        "",
    )
    .await
}

/// It ends early where the versions are very large.
pub async fn page(db: &mut Connection, link: LinkId, window: Window) -> Result<Paged<Edit>> {
    let sizes = query(
        "SELECT id, CAST(octet_length(old_version) + octet_length(new_version) AS BIGINT) AS bytes
         FROM link_edits WHERE link_id = $1 AND id <= $2 ORDER BY id DESC LIMIT $3",
    )
    .bind(link.0)
    .bind(window.latest)
    .bind(Window::ROWS)
    .all(db, |row| {
        Ok((row.get::<i64>("id")?, row.get::<i64>("bytes")?))
    })
    .await?;
    let count = sizes::count_that_fit(sizes.iter().take(PAGE_SIZE).map(|(_, bytes)| *bytes));
    let next = sizes.get(count).map(|(id, _)| id.to_string());
    let newest = sizes.first().map_or(0, |(id, _)| *id);

    let version = |row: &Row, column: &str| row.json(column)?.ok_or(sqlx::Error::RowNotFound);
    let items = query(
        "SELECT e.*, u.email FROM link_edits e LEFT JOIN users u ON u.id = e.made_by
         WHERE e.link_id = $1 AND e.id <= $2 ORDER BY e.id DESC LIMIT $3",
    )
    .bind(link.0)
    .bind(newest)
    .bind(count as i64)
    .all(db, |row| {
        Ok(Edit {
            id: row.get("id")?,
            made_by: row.get("email")?,
            made_at: row.time("made_at")?,
            old: version(row, "old_version")?,
            new: version(row, "new_version")?,
        })
    })
    .await?;
    Ok(Paged { items, next })
}
