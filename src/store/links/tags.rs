//! A workspace's tags as a whole. A tag exists while a link has it, and is spelled as on the oldest
//! such link. Only its colour has a row of its own.

use super::sizes::{self, LINK_SIZE};
use crate::model::accounts::WorkspaceId;
use crate::model::links::LinkId;
use crate::model::links::tags::{self, Tag, TagColors};
use crate::store::db::query::{Row, query};
use crate::store::{Connection, Result};

/// Returns up to `limit` tags in order of their keys, from the key `start` on. Their keys
/// contain `part`.
pub async fn list(
    db: &mut Connection,
    workspace: WorkspaceId,
    start: &str,
    part: &str,
    limit: i64,
) -> Result<Vec<Tag>> {
    let position = db.strpos_function();
    query(format!(
        "WITH counted AS (
             SELECT tag_key, MIN(link_id) AS oldest_link, COUNT(*) AS links
             FROM link_tags
             WHERE workspace_id = $1 AND tag_key >= $2 AND ($4 = '' OR {position}(tag_key, $4) > 0)
             GROUP BY tag_key
             ORDER BY tag_key
             LIMIT $3
         ), trashed AS (
             SELECT t.tag_key, COUNT(*) AS links
             FROM links l CROSS JOIN link_tags t
             WHERE l.workspace_id = $1 AND l.trashed_at IS NOT NULL AND t.link_id = l.id
             GROUP BY t.tag_key
         )
         SELECT counted.tag_key, counted.links - COALESCE(trashed.links, 0) AS links,
                (SELECT name FROM link_tags
                 WHERE link_id = oldest_link AND tag_key = counted.tag_key) AS name,
                (SELECT color FROM tag_colors
                 WHERE workspace_id = $1 AND tag_key = counted.tag_key) AS color
         FROM counted
         LEFT JOIN trashed ON trashed.tag_key = counted.tag_key
         ORDER BY counted.tag_key",
    ))
    .bind(workspace.0)
    .bind(start)
    .bind(limit)
    .bind(part)
    .all(db, read_tag)
    .await
}

/// Returns the tag with this key, if any link has it.
pub async fn find(db: &mut Connection, workspace: WorkspaceId, key: &str) -> Result<Option<Tag>> {
    let next = list(db, workspace, key, "", 1).await?.pop();
    Ok(next.filter(|tag| tags::key(&tag.name) == key))
}

/// Returns the next links after `after` that have the tag: up to `limit`, or fewer if they are large.
pub async fn next_links(
    db: &mut Connection,
    workspace: WorkspaceId,
    key: &str,
    after: LinkId,
    limit: i64,
) -> Result<Vec<LinkId>> {
    let links = query(format!(
        "SELECT l.id, {LINK_SIZE}
         FROM link_tags t CROSS JOIN links l
         WHERE t.workspace_id = $1 AND t.tag_key = $2 AND t.link_id > $3 AND l.id = t.link_id
         ORDER BY t.link_id
         LIMIT $4"
    ))
    .bind(workspace.0)
    .bind(key)
    .bind(after.0)
    .bind(limit)
    .all(db, sizes::read_sized)
    .await?;
    Ok(sizes::first_batch(&links))
}

/// Returns the colours that have been chosen for the workspace's tags.
pub async fn colors(db: &mut Connection, workspace: WorkspaceId) -> Result<TagColors> {
    let chosen = query("SELECT tag_key, color FROM tag_colors WHERE workspace_id = $1")
        .bind(workspace.0)
        .all(db, |row| Ok((row.get("tag_key")?, row.get("color")?)))
        .await?;
    Ok(TagColors(chosen.into_iter().collect()))
}

pub async fn set_color(
    db: &mut Connection,
    workspace: WorkspaceId,
    key: &str,
    color: &str,
) -> Result<()> {
    query(
        "INSERT INTO tag_colors (workspace_id, tag_key, color) VALUES ($1, $2, $3)
         ON CONFLICT (workspace_id, tag_key) DO UPDATE SET color = excluded.color",
    )
    .bind(workspace.0)
    .bind(key)
    .bind(color)
    .execute(db)
    .await?;
    Ok(())
}

pub async fn delete_color(db: &mut Connection, workspace: WorkspaceId, key: &str) -> Result<()> {
    query("DELETE FROM tag_colors WHERE workspace_id = $1 AND tag_key = $2")
        .bind(workspace.0)
        .bind(key)
        .execute(db)
        .await?;
    Ok(())
}

fn read_tag(row: &Row) -> Result<Tag> {
    let key: String = row.get("tag_key")?;
    let color: Option<String> = row.get("color")?;
    Ok(Tag {
        name: row.get("name")?,
        color: color.unwrap_or_else(|| tags::default_color(&key).to_owned()),
        links: row.get("links")?,
    })
}
