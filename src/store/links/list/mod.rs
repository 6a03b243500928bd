//! Searching, filtering and paging lists of links.
//!
//! A page is read in two steps: first the ids and sizes of the links that match, and then as many
//! of those links as fit into memory. This file decides how the matches are found, and `sql` builds
//! the queries.

pub mod numbered;
mod sql;

use std::collections::HashMap;

use jiff::Timestamp;

use self::sql::{CandidateSource, Direction, ListQueries};
use super::search_index::{self, TextLookup};
use super::{moderation, sizes};
use crate::model::accounts::WorkspaceId;
use crate::model::links::{
    Cursor, Link, LinkId, LinkSummary, ListRequest, Page, Status, Trigram, search_tokens, tags,
    trigrams,
};
use crate::model::site::DomainId;
use crate::store::db::query::{Row, query};
use crate::store::{Connection, MAX_ROWS, Result, links};

/// How many links are scanned in the list's order before an index is used. What is common is found
/// among those, and what is rare is what an index is quick at.
const SCAN_LIMIT: i64 = 3000;

/// The links that a list is drawn from.
#[derive(Clone, Copy, PartialEq)]
pub enum ListScope {
    Workspace(WorkspaceId),
    /// The links of all workspaces. They are ordered by id, whatever order the request asks for.
    All,
}

/// A link that belongs in the list, before it is read in full.
struct Match {
    id: LinkId,
    /// The link's value in the column that the list is sorted by.
    rank: i64,
    bytes: i64,
}

/// Returns the links after the request's cursor: as many as it asks for, or fewer if they are very
/// large. `short_url_base` is what precedes every slug in a short URL.
pub async fn page(
    db: &mut Connection,
    scope: ListScope,
    request: &ListRequest,
    short_url_base: &str,
    now: Timestamp,
) -> Result<Page> {
    let queries = ListQueries::new(scope, request, short_url_base, now);
    let matches = find_matches(db, &queries).await?;

    let link_sizes = matches.iter().take(request.limit).map(|link| link.bytes);
    let (on_page, after_page) = matches.split_at(sizes::count_that_fit(link_sizes));
    let next = match on_page.last() {
        Some(last) if !after_page.is_empty() => {
            Some(Cursor::after(request.sort, last.rank, last.id))
        }
        _ => None,
    };

    let ids: Vec<LinkId> = on_page.iter().map(|link| link.id).collect();
    let mut links = load_in_order(db, scope, &ids).await?;
    // Under heavy traffic the query has not seen the latest clicks, but the links' counts have them.
    if request.is_clicked == Some(false) {
        links.retain(|link| link.counts.clicks == 0);
    }
    Ok(Page { links, next })
}

/// Returns the cursor of the page that ends where the request's page begins, or `None` if that is
/// the first page.
pub async fn previous_cursor(
    db: &mut Connection,
    scope: ListScope,
    request: &ListRequest,
    short_url_base: &str,
    now: Timestamp,
) -> Result<Option<Cursor>> {
    let mut queries = ListQueries::new(scope, request, short_url_base, now);
    queries.direction = Direction::Backwards;
    let matches = find_matches(db, &queries).await?;
    let link_sizes = matches.iter().take(request.limit).map(|link| link.bytes);
    let link_before_page = matches.get(sizes::count_that_fit(link_sizes));
    Ok(link_before_page.map(|link| Cursor::after(request.sort, link.rank, link.id)))
}

/// Counts the links after the request's cursor that pass its filters.
pub async fn count(
    db: &mut Connection,
    scope: ListScope,
    request: &ListRequest,
    short_url_base: &str,
    now: Timestamp,
) -> Result<i64> {
    let queries = ListQueries::new(scope, request, short_url_base, now);
    let terms = SearchTerms::choose(db, &queries).await?;
    let mut indexes = indexed_filters(request);
    indexes.extend(terms.source());
    let select = queries.select_count(db, &indexes);
    select.one(db, |row| row.get("links")).await
}

/// Returns the workspace's first `limit` tags, in alphabetical order.
///
/// The query hops along the index from one tag to the next, so its time does not grow with the
/// number of links. A tag is spelled as on the oldest link that has it.
pub async fn tag_names(
    db: &mut Connection,
    workspace: WorkspaceId,
    limit: i64,
) -> Result<Vec<String>> {
    query(
        "WITH RECURSIVE found (tag_key, place) AS (
             SELECT (SELECT MIN(tag_key) FROM link_tags WHERE workspace_id = $1), 1
             UNION ALL
             SELECT (SELECT MIN(tag_key)
                     FROM link_tags
                     WHERE workspace_id = $1 AND tag_key > found.tag_key),
                    place + 1
             FROM found
             WHERE tag_key IS NOT NULL AND place < $2
         )
         SELECT (SELECT name
                 FROM link_tags
                 WHERE tag_key = found.tag_key
                   AND link_id = (SELECT MIN(link_id)
                                  FROM link_tags
                                  WHERE workspace_id = $1 AND tag_key = found.tag_key)) AS name
         FROM found
         WHERE tag_key IS NOT NULL
         ORDER BY place",
    )
    .bind(workspace.0)
    .bind(limit)
    .all(db, |row| row.get("name"))
    .await
}

/// Returns the ids of all of the workspace's links that have the tag, in order.
pub async fn ids_with_tag(
    db: &mut Connection,
    workspace: WorkspaceId,
    tag: &str,
) -> Result<Vec<LinkId>> {
    let mut ids = query(
        "SELECT string_agg(CAST(link_id AS TEXT), ',') AS ids FROM link_tags
         WHERE workspace_id = $1 AND tag_key = $2",
    )
    .bind(workspace.0)
    .bind(tags::key(tag).as_str())
    .one(db, |row| row.integers("ids"))
    .await?;
    ids.sort_unstable();
    Ok(ids.into_iter().map(LinkId).collect())
}

/// Returns the ids of all of the workspace's links on a domain, in order.
pub async fn ids_on_domain(
    db: &mut Connection,
    workspace: WorkspaceId,
    domain: DomainId,
) -> Result<Vec<LinkId>> {
    query("SELECT id FROM links WHERE workspace_id = $1 AND domain_id = $2 ORDER BY id")
        .bind(workspace.0)
        .bind(domain.0)
        .all(db, |row| row.get("id").map(LinkId))
        .await
}

/// Returns the few fields that name a link in a report, for those of the links that belong to the
/// workspace.
pub async fn labels(
    db: &mut Connection,
    workspace: WorkspaceId,
    ids: &[LinkId],
) -> Result<HashMap<LinkId, LinkSummary>> {
    let mut labels = HashMap::new();
    for chunk in ids.chunks(MAX_ROWS) {
        let found = query(
            "SELECT l.id, l.slug, l.title, l.url, l.created_at, c.clicks,
                    (SELECT host FROM domains WHERE id = l.domain_id) AS host
             FROM links l
             JOIN link_counts c ON c.link_id = l.id
             WHERE l.id IN ",
        )
        .list(chunk.iter().map(|id| id.0))
        // The plus keeps SQLite from walking the workspace's whole index instead of using the ids.
        .sql(" AND +l.workspace_id = ")
        .value(workspace.0)
        .all(db, read_label)
        .await?;
        labels.extend(found.into_iter().map(|label| (label.id, label)));
    }
    Ok(labels)
}

/// Finds the next links that pass the request's filters, in the cheapest way that will do.
async fn find_matches(db: &mut Connection, queries: &ListQueries<'_>) -> Result<Vec<Match>> {
    let grams = trigrams::query_trigrams(&queries.request.words, &queries.folded_base_url);
    let mut indexes = indexed_filters(queries.request);

    // A list that is short, or has no filter with an index, is simply scanned.
    let has_index = !grams.is_empty() || !indexes.is_empty();
    if !has_index || !queries.select_link_past_scan_limit().any(db).await? {
        return fetch_matches(db, queries, &[]).await;
    }

    // Common matches fill a page from the first links of the list.
    let first_matches = fetch_matches(db, queries, &[CandidateSource::FirstInOrder]).await?;
    if first_matches.len() == queries.limit {
        return Ok(first_matches);
    }

    // The matches are rare, so indexes find them.
    let terms = SearchTerms::choose(db, queries).await?;
    indexes.extend(terms.source());
    // If one index alone leaves few candidates, checking those is cheaper than intersecting all.
    if indexes.len() > 1 {
        for &index in &indexes {
            let past_limit = queries.select_candidate_past_scan_limit(db, index);
            if !past_limit.any(db).await? {
                return fetch_matches(db, queries, &[index]).await;
            }
        }
    }
    fetch_matches(db, queries, &indexes).await
}

/// What the search index is asked for.
struct SearchTerms<'a> {
    grams: Vec<Trigram>,
    tokens: Vec<&'a str>,
}

impl<'a> SearchTerms<'a> {
    /// Takes the terms from the request's words. Trigrams that most links have would not help.
    async fn choose(db: &mut Connection, queries: &ListQueries<'a>) -> Result<Self> {
        let words = &queries.request.words;
        let mut grams = trigrams::query_trigrams(words, &queries.folded_base_url);
        if !grams.is_empty() {
            grams = trigrams::drop_common_trigrams(grams, &search_index::sample_texts(db).await?);
        }
        let tokens = search_tokens::query_tokens(words, &queries.folded_base_url);
        Ok(Self { grams, tokens })
    }

    fn source(&self) -> Option<CandidateSource<'_>> {
        let lookup = TextLookup {
            grams: &self.grams,
            tokens: &self.tokens,
        };
        (!self.grams.is_empty()).then_some(CandidateSource::Text(lookup))
    }
}

/// Lists the request's filters that have an index, apart from its search words.
fn indexed_filters(request: &ListRequest) -> Vec<CandidateSource<'_>> {
    let mut indexes = Vec::new();
    indexes.extend(request.ids.as_deref().map(CandidateSource::Ids));
    if let Some(external_id) = &request.external_id {
        indexes.push(CandidateSource::ExternalId(external_id));
    }
    if request.only_broken {
        indexes.push(CandidateSource::Broken);
    }
    indexes.extend(request.tags.iter().map(|tag| CandidateSource::Tag(tag)));
    if request.is_archived == Some(true) {
        indexes.push(CandidateSource::Archived);
    }
    if let Some(status) = request.status
        && status != Status::Active
    {
        indexes.push(CandidateSource::Status(status));
    }
    indexes
}

/// Returns the matches among the links that all `sources` give, or among all links if there is no
/// source.
async fn fetch_matches(
    db: &mut Connection,
    queries: &ListQueries<'_>,
    sources: &[CandidateSource<'_>],
) -> Result<Vec<Match>> {
    queries
        .select_matches(db, sources)
        .all(db, |row| {
            Ok(Match {
                id: LinkId(row.get("id")?),
                rank: row.get("list_rank")?,
                bytes: row.get("bytes")?,
            })
        })
        .await
}

/// Reads the links in full, in the order of `ids`. Any that have gone meanwhile are left out.
pub async fn load_in_order(
    db: &mut Connection,
    scope: ListScope,
    ids: &[LinkId],
) -> Result<Vec<Link>> {
    let links = match scope {
        ListScope::Workspace(workspace) => links::find(db, workspace, ids).await?,
        ListScope::All => moderation::find(db, ids).await?,
    };
    let mut by_id: HashMap<LinkId, Link> = links.into_iter().map(|link| (link.id, link)).collect();
    let mut ordered = Vec::with_capacity(ids.len());
    for id in ids {
        if let Some(link) = by_id.remove(id) {
            ordered.push(link);
        }
    }
    Ok(ordered)
}

fn read_label(row: &Row) -> Result<LinkSummary> {
    Ok(LinkSummary {
        id: LinkId(row.get("id")?),
        host: row.get("host")?,
        slug: row.get("slug")?,
        title: row.get("title")?,
        url: row.get("url")?,
        created_at: row.time("created_at")?,
        clicks: row.get("clicks")?,
    })
}
