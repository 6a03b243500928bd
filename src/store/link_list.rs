//! Searching, filtering and paging a workspace's links.

use jiff::Timestamp;

use super::links::{SELECT_LINKS, read_link};
use super::query::query;
use super::{Connection, Result};
use crate::accounts::WorkspaceId;
use crate::links::{Link, LinkId, ListRequest, Sort, Status, search, tags};

/// Up to `limit` links after the request's cursor. `short_url_base` is what precedes every slug.
pub async fn page(
    db: &mut Connection,
    workspace: WorkspaceId,
    request: &ListRequest,
    short_url_base: &str,
    now: Timestamp,
    limit: usize,
) -> Result<Vec<Link>> {
    let (owner, rank, id) = match request.sort {
        Sort::Created => ("l.workspace_id", "l.created_at", "l.id"),
        Sort::Clicks => ("c.workspace_id", "c.clicks", "c.link_id"),
    };
    let mut select = query(format!("{SELECT_LINKS} WHERE {owner} = ")).value(workspace.0);

    if let Some(cursor) = request.cursor {
        select = select.sql(&format!(" AND ({rank}, {id}) < ")).tuple([cursor.rank, cursor.id.0]);
    }
    select = match request.status {
        None => select,
        Some(Status::Disabled) => return Ok(Vec::new()),
        // As `Status::at` has it.
        Some(status) => (select.sql(" AND CASE WHEN l.expires_at <= ").value(now))
            .sql(" THEN 'expired' WHEN l.uses >= l.max_clicks THEN 'used_up' WHEN l.starts_at > ")
            .value(now)
            .sql(" THEN 'scheduled' ELSE 'active' END = ")
            .value(status.name()),
    };
    if let Some(tag) = &request.tag {
        select = (select
            .sql(" AND l.id IN (SELECT link_id FROM link_tags WHERE workspace_id = $1 AND tag_key = "))
        .value(tags::key(tag).as_str())
        .sql(")");
    }
    // Unlike LIKE, these give no character a meaning.
    let position = if db.is_postgres() { " AND strpos(" } else { " AND instr(" };
    let base = search::fold(short_url_base);
    for word in &request.words {
        select = select.sql(position).sql("replace(l.search_text, ").value(search::PUBLIC_URL_MARK).sql(", ");
        select = select.value(base.as_str()).sql("), ").value(word.as_str()).sql(") > 0");
    }
    select
        .sql(&format!(" ORDER BY {rank} DESC, {id} DESC LIMIT "))
        .value(limit as i64)
        .all(db, read_link)
        .await
}

/// The workspace's first tags, in alphabetical order. It hops along the index from one to the
/// next, so its time does not grow with the number of links.
pub async fn tag_names(db: &mut Connection, workspace: WorkspaceId, limit: i64) -> Result<Vec<String>> {
    query(
        "WITH RECURSIVE found (tag_key, place) AS (
             SELECT (SELECT MIN(tag_key) FROM link_tags WHERE workspace_id = $1), 1
             UNION ALL
             SELECT (SELECT MIN(tag_key) FROM link_tags WHERE workspace_id = $1 AND tag_key > found.tag_key), place + 1
             FROM found WHERE tag_key IS NOT NULL AND place < $2
         )
         SELECT (SELECT name FROM link_tags WHERE workspace_id = $1 AND tag_key = found.tag_key
                 ORDER BY workspace_id, tag_key, link_id LIMIT 1) AS name
         FROM found WHERE tag_key IS NOT NULL ORDER BY place",
    )
    .bind(workspace.0)
    .bind(limit)
    .all(db, |row| row.get("name"))
    .await
}

pub async fn ids_with_tag(db: &mut Connection, workspace: WorkspaceId, tag: &str) -> Result<Vec<LinkId>> {
    let select = query("SELECT link_id FROM link_tags WHERE workspace_id = $1 AND tag_key = $2");
    select.bind(workspace.0).bind(tags::key(tag).as_str()).all(db, |row| row.get("link_id").map(LinkId)).await
}
