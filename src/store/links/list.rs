//! Searching, filtering and paging links.

use std::collections::HashMap;

use jiff::Timestamp;

use super::{moderation, search_index, sizes};
use crate::model::accounts::{UserId, WorkspaceId};
use crate::model::links::{
    Cursor, Gram, Link, LinkId, LinkLabel, ListRequest, Page, Sort, Status, search, tags, trigrams,
};
use crate::store::db::query::{Query, Row, query};
use crate::store::{Connection, MAX_ROWS, Result, links};

/// So many links are searched in the list's order before an index is asked. What is common is
/// found among them, and what is rare is what an index is quick at.
const NEAR: i64 = 3000;

#[derive(Clone, Copy, PartialEq)]
pub enum Among {
    Workspace(WorkspaceId),
    /// By id, whatever the request's order.
    All {
        made_by: Option<UserId>,
    },
}

/// The links after the request's cursor: as many as it asks for, or fewer if they are very large.
/// `short_url_base` is what precedes every slug.
pub async fn page(
    db: &mut Connection,
    among: Among,
    request: &ListRequest,
    short_url_base: &str,
    now: Timestamp,
) -> Result<Page> {
    // One more than a page, to learn whether another follows.
    let list = List {
        among,
        request,
        base: crate::model::text::fold::fold(short_url_base),
        now,
        limit: request.limit + 1,
    };
    let found = find_matches(db, &list).await?;
    let count = sizes::count_that_fit(found.iter().take(request.limit).map(|found| found.bytes));
    let (on_page, beyond) = found.split_at(count);
    let last = on_page.last().filter(|_| !beyond.is_empty());
    let next = last.map(|last| Cursor::after(request.sort, last.rank, last.id));

    let ids: Vec<LinkId> = on_page.iter().map(|found| found.id).collect();
    let links = match among {
        Among::Workspace(workspace) => links::find(db, workspace, &ids).await?,
        Among::All { .. } => moderation::find(db, &ids).await?,
    };
    let mut by_id: HashMap<LinkId, Link> = links.into_iter().map(|link| (link.id, link)).collect();
    Ok(Page {
        links: ids.iter().filter_map(|id| by_id.remove(id)).collect(),
        next,
    })
}

/// A link that belongs in the list, before it is read.
struct Match {
    id: LinkId,
    rank: i64,
    bytes: i64,
}

fn read_match(row: &Row) -> Result<Match> {
    Ok(Match {
        id: LinkId(row.get("id")?),
        rank: row.get("list_rank")?,
        bytes: row.get("bytes")?,
    })
}

async fn find_matches(db: &mut Connection, list: &List<'_>) -> Result<Vec<Match>> {
    let request = list.request;
    let grams = trigrams::wanted_grams(&request.words, &list.base);
    let status = request.status.filter(|status| *status != Status::Active);
    let others = [
        request.external_id.as_deref().map(Index::ExternalId),
        request.only_broken.then_some(Index::Broken),
        request.tag.as_deref().map(Index::Tag),
        status.map(Index::Status),
    ];
    let has_an_index = !grams.is_empty() || others.iter().any(Option::is_some);
    if !has_an_index
        || !list
            .in_order(query(""))
            .sql(&format!(" LIMIT 1 OFFSET {NEAR}"))
            .any(db)
            .await?
    {
        return list.select(db, &[]).all(db, read_match).await;
    }
    let near = list.select(db, &[Index::Near]).all(db, read_match).await?;
    if near.len() == list.limit {
        return Ok(near);
    }

    let grams = trigrams::telling_grams(grams, &search_index::sample(db).await?);
    let indexes = Vec::from_iter(
        others
            .into_iter()
            .chain([(!grams.is_empty()).then_some(Index::Text(&grams))])
            .flatten(),
    );
    for index in indexes.iter().filter(|_| indexes.len() > 1) {
        let beyond_a_few = list
            .candidates(query(""), db, *index)
            .sql(&format!(" LIMIT 1 OFFSET {NEAR}"));
        if !beyond_a_few.any(db).await? {
            return list.select(db, &[*index]).all(db, read_match).await;
        }
    }
    list.select(db, &indexes).all(db, read_match).await
}

/// A source of ids, among which are all the links that are looked for.
#[derive(Clone, Copy)]
enum Index<'a> {
    /// Unless they are further down the list.
    Near,
    Text(&'a [Gram]),
    Tag(&'a str),
    Status(Status),
    ExternalId(&'a str),
    Broken,
}

struct List<'a> {
    among: Among,
    request: &'a ListRequest,
    base: String,
    now: Timestamp,
    limit: usize,
}

impl List<'_> {
    /// A table, and its columns for the workspace, the rank and the id.
    fn order(&self) -> (&str, &str, &str, &str) {
        match self.request.sort {
            _ if matches!(self.among, Among::All { .. }) => ("links l", "", "l.id", "l.id"),
            Sort::Created => ("links l", "l.workspace_id", "l.created_at", "l.id"),
            Sort::Clicks => ("link_counts c", "c.workspace_id", "c.clicks", "c.link_id"),
        }
    }

    /// Appends the conditions for the workspace and the cursor, with `plus` before the first column.
    fn onwards(&self, select: Query, plus: &str) -> Query {
        let (_, owner, rank, id) = self.order();
        match (self.among, self.request.cursor) {
            (Among::All { .. }, cursor) => select
                .sql(&format!("{plus}{id} < "))
                .value(cursor.map_or(i64::MAX, |cursor| cursor.id.0)),
            (Among::Workspace(workspace), cursor) => {
                let select = select.sql(&format!("{plus}{owner} = ")).value(workspace.0);
                match cursor {
                    Some(cursor) => select
                        .sql(&format!(" AND ({rank}, {id}) < "))
                        .tuple([cursor.rank, cursor.id.0]),
                    None => select,
                }
            }
        }
    }

    /// Appends a query for the ids of the whole list, before any filter.
    fn in_order(&self, select: Query) -> Query {
        let (table, _, rank, id) = self.order();
        self.onwards(select.sql(&format!("SELECT {id} FROM {table} WHERE ")), "")
            .sql(&format!(" ORDER BY {rank} DESC, {id} DESC"))
    }

    /// Checks and sorts the links that all of the indexes give, or without any walks the list.
    fn select(&self, db: &Connection, indexes: &[Index]) -> Query {
        let (_, _, rank, id) = self.order();
        let join = if self.request.sort == Sort::Clicks {
            "JOIN link_counts c ON c.link_id = l.id"
        } else {
            ""
        };
        // The plus and the array leave a planner no other way. Its guesses about an index can be so wrong that a search takes minutes.
        let (plus, (open, close)) = (
            if indexes.is_empty() { "" } else { "+" },
            if db.is_postgres() {
                ("= ANY(ARRAY(", "))")
            } else {
                ("IN (", ")")
            },
        );
        let columns = format!("l.id, {rank} AS list_rank, {}", sizes::BYTES);
        let mut select = self.onwards(
            query(format!("SELECT {columns} FROM links l {join} WHERE ")),
            plus,
        );
        for (place, index) in indexes.iter().enumerate() {
            select = if place == 0 {
                select.sql(" AND l.id ").sql(open)
            } else {
                select.sql(" INTERSECT ")
            };
            select = self
                .candidates(select.sql("SELECT * FROM ("), db, *index)
                .sql(") AS candidates");
        }
        let select = self.filters(select.sql(if indexes.is_empty() { "" } else { close }), db);
        select.sql(&format!(
            " ORDER BY {plus}{rank} DESC, {id} DESC LIMIT {}",
            self.limit
        ))
    }

    fn candidates(&self, select: Query, db: &Connection, index: Index) -> Query {
        let in_workspace = |select: Query| match self.among {
            Among::Workspace(workspace) => select.sql(" AND workspace_id = ").value(workspace.0),
            Among::All { .. } => select,
        };
        match index {
            Index::Near => self.in_order(select).sql(&format!(" LIMIT {NEAR}")),
            Index::Text(grams) => search_index::select_candidates(select, db, grams),
            Index::Tag(tag) => in_workspace(
                select
                    .sql("SELECT link_id FROM link_tags WHERE tag_key = ")
                    .value(tags::key(tag).as_str()),
            ),
            Index::ExternalId(id) => in_workspace(
                select
                    .sql("SELECT id FROM links WHERE external_id = ")
                    .value(id),
            ),
            Index::Broken => {
                select.sql("SELECT link_id FROM link_checks WHERE broken_because IS NOT NULL")
            }
            Index::Status(Status::Expired) => select
                .sql("SELECT id FROM links WHERE expires_at <= ")
                .value(self.now)
                .sql(" UNION ALL SELECT id FROM links WHERE is_ended_by_hand AND expires_at > ")
                .value(self.now),
            Index::Status(Status::Disabled) => {
                select.sql("SELECT id FROM links WHERE disabled_reason IS NOT NULL OR is_blocked")
            }
            Index::Status(_) => in_workspace(select.sql(
                "SELECT id FROM links WHERE (starts_at IS NOT NULL OR max_clicks IS NOT NULL)",
            )),
        }
    }

    fn filters(&self, mut select: Query, db: &Connection) -> Query {
        if let Among::All {
            made_by: Some(user),
        } = self.among
        {
            select = select.sql(" AND l.created_by = ").value(user.0);
        }
        for (condition, value) in [
            (" AND l.external_id = ", &self.request.external_id),
            (" AND l.url = ", &self.request.url),
        ] {
            if let Some(value) = value {
                select = select.sql(condition).value(value.as_str());
            }
        }
        if self.request.only_broken {
            select = select.sql(
                " AND (SELECT broken_because FROM link_checks WHERE link_id = l.id) IS NOT NULL",
            );
        }
        // As `Link::status` has it.
        if let Some(status) = self.request.status {
            select = (select.sql(" AND CASE WHEN l.disabled_reason IS NOT NULL OR l.is_blocked THEN 'disabled' WHEN l.is_ended_by_hand OR l.expires_at <= ").value(self.now))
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
        let position = format!(" AND {}(", db.position());
        for word in &self.request.words {
            select = select
                .sql(&position)
                .sql("replace(l.search_text, ")
                .value(search::PUBLIC_URL_MARK)
                .sql(", ");
            select = select
                .value(self.base.as_str())
                .sql("), ")
                .value(word.as_str())
                .sql(") > 0");
        }
        select
    }
}

/// The workspace's first tags, in alphabetical order. It hops along the index from one to the
/// next, so its time does not grow with the number of links.
pub async fn tag_names(
    db: &mut Connection,
    workspace: WorkspaceId,
    limit: i64,
) -> Result<Vec<String>> {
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

pub async fn ids_with_tag(
    db: &mut Connection,
    workspace: WorkspaceId,
    tag: &str,
) -> Result<Vec<LinkId>> {
    let select = query("SELECT link_id FROM link_tags WHERE workspace_id = $1 AND tag_key = $2");
    select
        .bind(workspace.0)
        .bind(tags::key(tag).as_str())
        .all(db, |row| row.get("link_id").map(LinkId))
        .await
}

/// The labels of those of the links that the workspace holds.
pub async fn labels(
    db: &mut Connection,
    workspace: WorkspaceId,
    ids: &[LinkId],
) -> Result<HashMap<LinkId, LinkLabel>> {
    let read = |row: &Row| {
        Ok(LinkLabel {
            id: LinkId(row.get("id")?),
            host: row.get("host")?,
            slug: row.get("slug")?,
            title: row.get("title")?,
            url: row.get("url")?,
            created_at: row.time("created_at")?,
            clicks: row.get("clicks")?,
        })
    };
    let mut labels = HashMap::new();
    for chunk in ids.chunks(MAX_ROWS) {
        let select = query(
            "SELECT l.id, l.slug, l.title, l.url, l.created_at, c.clicks,
                    (SELECT host FROM domains WHERE id = l.domain_id) AS host
             FROM links l JOIN link_counts c ON c.link_id = l.id WHERE l.id IN ",
        );
        // The plus keeps SQLite from walking the workspace's whole index instead of using the ids.
        let select = select
            .list(chunk.iter().map(|id| id.0))
            .sql(" AND +l.workspace_id = ")
            .value(workspace.0);
        labels.extend(
            select
                .all(db, read)
                .await?
                .into_iter()
                .map(|label| (label.id, label)),
        );
    }
    Ok(labels)
}
