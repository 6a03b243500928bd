//! Searching, filtering and paging a workspace's links.

use jiff::Timestamp;

use super::links::{SELECT_LINKS, read_link};
use super::query::{Query, query};
use super::{Connection, Result, search_index};
use crate::accounts::WorkspaceId;
use crate::links::search::Gram;
use crate::links::{Link, LinkId, ListRequest, Sort, Status, search, tags};

/// So many links are searched in the list's order before an index is asked. What is common is
/// found among them, and what is rare is what an index is quick at.
const NEAR: i64 = 3000;

/// Up to `limit` links after the request's cursor. `short_url_base` is what precedes every slug.
pub async fn page(
    db: &mut Connection,
    workspace: WorkspaceId,
    request: &ListRequest,
    short_url_base: &str,
    now: Timestamp,
    limit: usize,
) -> Result<Vec<Link>> {
    let list = List { workspace, request, base: search::fold(short_url_base), now, limit };
    let grams = search::wanted_grams(&request.words, &list.base);
    let indexes = [
        (!grams.is_empty()).then_some(Index::Text(&grams)),
        request.tag.as_deref().map(Index::Tag),
        request.status.filter(|status| *status != Status::Active).map(Index::Status),
    ];
    let indexes = Vec::from_iter(indexes.into_iter().flatten());
    let (table, owner, rank, id) = list.order();
    let horizon = list.after_cursor(
        query(format!("SELECT {rank} AS rank, {id} AS id FROM {table} WHERE {owner} = ")).value(workspace.0),
    );
    let horizon = horizon.sql(&format!(" ORDER BY {rank} DESC, {id} DESC LIMIT 1 OFFSET {NEAR}"));
    let horizon = if !indexes.is_empty() {
        horizon.optional(db, |row| Ok([row.get("rank")?, row.get("id")?])).await?
    } else {
        None
    };
    let near = list.select(db, Reach::InOrder(horizon)).all(db, read_link).await?;
    if horizon.is_none() || near.len() == limit {
        return Ok(near);
    }
    let mut reach = Reach::InOrderAmong(indexes[0]);
    for index in indexes {
        let count = list.candidates(query("SELECT COUNT(*) AS found FROM (SELECT 1 FROM ("), db, index);
        let count = count.sql(&format!(") AS candidates LIMIT {NEAR}) AS few"));
        if count.one(db, |row| row.get::<i64>("found")).await? < NEAR {
            reach = Reach::ByIndex(index);
            break;
        }
    }
    list.select(db, reach).all(db, read_link).await
}

#[derive(Clone, Copy)]
enum Index<'a> {
    Text(&'a [Gram]),
    Tag(&'a str),
    Status(Status),
}

struct List<'a> {
    workspace: WorkspaceId,
    request: &'a ListRequest,
    base: String,
    now: Timestamp,
    limit: usize,
}

enum Reach<'a> {
    /// Up to this rank and id, or to the end.
    InOrder(Option<[i64; 2]>),
    ByIndex(Index<'a>),
    /// For many candidates, which would take long to read and sort.
    InOrderAmong(Index<'a>),
}

impl List<'_> {
    /// A table, and its columns for the workspace, the rank and the id.
    fn order(&self) -> (&str, &str, &str, &str) {
        match self.request.sort {
            Sort::Created => ("links l", "l.workspace_id", "l.created_at", "l.id"),
            Sort::Clicks => ("link_counts c", "c.workspace_id", "c.clicks", "c.link_id"),
        }
    }

    fn after_cursor(&self, select: Query) -> Query {
        let (_, _, rank, id) = self.order();
        match self.request.cursor {
            Some(cursor) => select.sql(&format!(" AND ({rank}, {id}) < ")).tuple([cursor.rank, cursor.id.0]),
            None => select,
        }
    }

    /// Ids are chosen first, so that tags and aliases are read only for the page.
    fn select(&self, db: &Connection, reach: Reach) -> Query {
        let (_, owner, rank, id) = self.order();
        let join =
            if self.request.sort == Sort::Clicks { "JOIN link_counts c ON c.link_id = l.id" } else { "" };
        // A plus keeps either database from walking the index of the order.
        let plus = if matches!(reach, Reach::ByIndex(_)) { "+" } else { "" };
        let select = query(format!(
            "{SELECT_LINKS} WHERE l.id IN (SELECT l.id FROM links l {join} WHERE {plus}{owner} = "
        ))
        .value(self.workspace.0);
        let select = match reach {
            Reach::InOrder(None) => select,
            Reach::InOrderAmong(index) => {
                self.candidates(select.sql(&format!(" AND +{id} IN (")), db, index).sql(")")
            }
            Reach::InOrder(Some(horizon)) => select.sql(&format!(" AND ({rank}, {id}) > ")).tuple(horizon),
            Reach::ByIndex(index) if db.is_postgres() => {
                self.candidates(select.sql(" AND l.id = ANY(ARRAY("), db, index).sql("))")
            }
            Reach::ByIndex(index) => self.candidates(select.sql(" AND l.id IN ("), db, index).sql(")"),
        };
        let select = self
            .filters(self.after_cursor(select), db)
            .sql(&format!(" ORDER BY {plus}{rank} DESC, {id} DESC LIMIT {})", self.limit));
        select.sql(&format!(" ORDER BY +{rank} DESC, {id} DESC"))
    }

    fn candidates(&self, select: Query, db: &Connection, index: Index) -> Query {
        match index { Index::Text(grams) => search_index::select_candidates(select, db, grams),
            Index::Tag(tag) => select.sql("SELECT link_id FROM link_tags WHERE workspace_id = ").value(self.workspace.0).sql(" AND tag_key = ").value(tags::key(tag).as_str()),
            Index::Status(Status::Expired) => select.sql("SELECT id FROM links WHERE expires_at <= ").value(self.now),
            Index::Status(_) => select.sql("SELECT id FROM links WHERE (starts_at IS NOT NULL OR max_clicks IS NOT NULL) AND workspace_id = ").value(self.workspace.0),
        }
    }

    fn filters(&self, mut select: Query, db: &Connection) -> Query {
        // As `Status::at` has it.
        if let Some(status) = self.request.status {
            select = (select.sql(" AND CASE WHEN l.expires_at <= ").value(self.now))
                .sql(" THEN 'expired' WHEN l.uses >= l.max_clicks THEN 'used_up' WHEN l.starts_at > ")
                .value(self.now)
                .sql(" THEN 'scheduled' ELSE 'active' END = ")
                .value(status.name());
        }
        // Not EXISTS, which a planner may turn into a walk over all of the tag's links.
        if let Some(tag) = &self.request.tag {
            select = select
                .sql(" AND (SELECT 1 FROM link_tags WHERE link_id = l.id AND tag_key = ")
                .value(tags::key(tag).as_str())
                .sql(") = 1");
        }
        // Unlike LIKE, these give no character a meaning.
        let position = if db.is_postgres() { " AND strpos(" } else { " AND instr(" };
        for word in &self.request.words {
            select =
                select.sql(position).sql("replace(l.search_text, ").value(search::PUBLIC_URL_MARK).sql(", ");
            select = select.value(self.base.as_str()).sql("), ").value(word.as_str()).sql(") > 0");
        }
        select
    }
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
         SELECT (SELECT name FROM link_tags WHERE tag_key = found.tag_key AND link_id =
                    (SELECT MIN(link_id) FROM link_tags WHERE workspace_id = $1 AND tag_key = found.tag_key)) AS name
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
