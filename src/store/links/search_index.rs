//! The full-text index that narrows a search of links down to a few candidates.
//!
//! The index holds the trigrams of each link's search text, in FTS5 on SQLite and in a
//! `tsvector` on Postgres. A background job keeps it up to date from `search_backlog`, which lists
//! the links that were created, changed or deleted since the index last saw them.
//!
//! A row of the backlog stands for a small group of links, and holds the distinct tokens of their
//! texts. A search scans those, and so reads only the links of groups that may match.

use crate::model::links::{LinkId, Trigram, search_tokens};
use crate::store::db::query::{Query, Row, Value, insert_rows, query};
use crate::store::{Connection, Result};

/// The most links in one row of the backlog. Larger groups are quicker to scan, but a search must
/// read all links of a group in which one matches.
const GROUP_SIZE: usize = 16;
/// How many links are read at once to add all of them to the backlog.
const LINKS_PER_READ: i64 = 2048;
/// How many evenly spaced points in the range of link ids are sampled.
const SAMPLE_POINTS: i64 = 32;
/// How many of the oldest links are added to the sample.
const SAMPLE_OLDEST: i64 = 16;

/// The pieces of full-text query syntax in which the two databases differ.
struct MatchSyntax {
    operator: &'static str,
    and: &'static str,
    prefix_wildcard: &'static str,
    cast: &'static str,
}

const POSTGRES_SYNTAX: MatchSyntax = MatchSyntax {
    operator: "grams @@ ",
    and: " & ",
    prefix_wildcard: ":*",
    cast: "::tsquery",
};

const SQLITE_SYNTAX: MatchSyntax = MatchSyntax {
    operator: "search_index MATCH ",
    and: " AND ",
    prefix_wildcard: "*",
    cast: "",
};

/// Adds links to the backlog, with the text that they have from now on.
///
/// Each change gets a new row, so that one which commits late is not removed together with an
/// earlier change to the same link.
pub(super) async fn add_to_backlog(db: &mut Connection, links: &[SearchText]) -> Result<()> {
    let mut rows = Vec::new();
    for group in links.chunks(GROUP_SIZE) {
        let ids: Vec<i64> = group.iter().map(|entry| entry.link.0).collect();
        let tokens = search_tokens::distinct_tokens(group.iter().map(|entry| entry.text.as_str()));
        rows.push([
            Value::from(group.len() as i64),
            Value::from(tokens.as_str()),
            Value::json(Some(&ids))?,
        ]);
    }
    let insert = "INSERT INTO search_backlog (link_count, tokens, link_ids)";
    insert_rows(db, insert, rows, "").await
}

/// Adds deleted links to the backlog, so that they are taken out of the index.
pub(super) async fn add_deleted_to_backlog(db: &mut Connection, links: &[LinkId]) -> Result<()> {
    let without_text = |&link| SearchText {
        link,
        text: String::new(),
    };
    let links: Vec<SearchText> = links.iter().map(without_text).collect();
    add_to_backlog(db, &links).await
}

/// Adds every link to the backlog, for a database whose index is empty.
pub async fn add_all_to_backlog(db: &mut Connection) -> Result<()> {
    let mut after = LinkId(0);
    loop {
        let links = query("SELECT id, search_text FROM links WHERE id > $1 ORDER BY id LIMIT $2")
            .bind(after.0)
            .bind(LINKS_PER_READ)
            .all(db, read_search_text)
            .await?;
        let Some(last) = links.last() else {
            return Ok(());
        };
        after = last.link;
        add_to_backlog(db, &links).await?;
    }
}

/// Returns whether any link waits in the backlog.
pub async fn has_backlog(db: &mut Connection) -> Result<bool> {
    query("SELECT 1 FROM search_backlog LIMIT 1").any(db).await
}

/// Returns how many links wait in the backlog. A link counts once for each change.
pub async fn backlog_length(db: &mut Connection) -> Result<i64> {
    query("SELECT CAST(COALESCE(SUM(link_count), 0) AS BIGINT) AS length FROM search_backlog")
        .one(db, |row| row.get("length"))
        .await
}

/// The text by which a search finds a link.
pub struct SearchText {
    pub link: LinkId,
    pub text: String,
}

/// What a search looks for in the index and in its backlog.
#[derive(Clone, Copy)]
pub(super) struct TextLookup<'a> {
    pub grams: &'a [Trigram],
    pub tokens: &'a [&'a str],
}

/// A link's entry in the index.
pub struct Document {
    pub link: LinkId,
    /// The trigrams of the link's search text, separated by spaces.
    pub trigrams: String,
}

/// Takes up to `limit` links out of the backlog and out of the index. Returns the search text of
/// those that still exist, for the caller to index again.
///
/// Groups are taken whole, so `limit` must be at least the size of one.
pub async fn take_backlog(db: &mut Connection, limit: usize) -> Result<Vec<SearchText>> {
    db.advisory_lock("search index").await?;
    let groups: Vec<Option<Vec<i64>>> = query(
        "DELETE FROM search_backlog
         WHERE id IN (
             SELECT id
             FROM (
                 SELECT id, SUM(link_count) OVER (ORDER BY id) AS links_so_far
                 FROM (SELECT id, link_count FROM search_backlog ORDER BY id LIMIT $1) AS oldest
             ) AS counted
             WHERE links_so_far <= $1
         )
         RETURNING link_ids",
    )
    .bind(limit as i64)
    .all(db, |row| row.json("link_ids"))
    .await?;
    let links: Vec<i64> = groups.into_iter().flatten().flatten().collect();
    query("DELETE FROM search_index WHERE rowid IN ")
        .list(links.iter().copied())
        .execute(db)
        .await?;
    query("SELECT id, search_text FROM links WHERE id IN ")
        .list(links.iter().copied())
        .sql(" ORDER BY id")
        .all(db, read_search_text)
        .await
}

/// Adds links to the index.
pub async fn insert(db: &mut Connection, documents: Vec<Document>) -> Result<()> {
    let rows = documents
        .iter()
        .map(|document| [document.link.0.into(), document.trigrams.as_str().into()])
        .collect();
    if db.is_postgres() {
        // The `VALUES` list becomes a subquery, so that its text can be cast to a `tsvector`.
        let insert = "INSERT INTO search_index SELECT column1, column2::tsvector FROM (";
        insert_rows(db, insert, rows, ") AS documents").await
    } else {
        insert_rows(db, "INSERT INTO search_index (rowid, grams)", rows, "").await
    }
}

/// Returns the search text of a few links of all ages, which shows what trigrams are common.
pub(super) async fn sample_texts(db: &mut Connection) -> Result<Vec<String>> {
    let highest_id: i64 = query("SELECT COALESCE(MAX(id), 0) AS highest FROM links")
        .one(db, |row| row.get("highest"))
        .await?;
    // Ids have wide gaps, so each point stands for the first link from there on.
    let spacing = highest_id / SAMPLE_POINTS;
    let points = (0..SAMPLE_POINTS).map(|point| highest_id - point * spacing);
    let point_table = db.integer_table("$1", "points");
    // The first links of an installation have consecutive ids, which may all lie below the lowest
    // sample point. So the oldest links are sampled separately.
    query(format!(
        "SELECT (SELECT search_text FROM links WHERE id = sample.id) AS search_text
         FROM (
             SELECT id FROM (SELECT id FROM links ORDER BY id LIMIT {SAMPLE_OLDEST}) AS oldest
             UNION
             SELECT (SELECT MIN(l.id) FROM links l WHERE l.id >= points.value) FROM {point_table}
         ) AS sample
         WHERE sample.id IS NOT NULL"
    ))
    .bind(Value::integers(points))
    .all(db, |row| row.get("search_text"))
    .await
}

/// Appends a `SELECT` for the ids of all links that may match: those that the index finds, and
/// those that it has yet to see.
pub(super) fn append_candidates(select: Query, db: &Connection, lookup: TextLookup) -> Query {
    let select = append_waiting(select, db, lookup.tokens).sql(" UNION ALL ");
    append_indexed(select, db, lookup.grams)
}

/// Appends a `SELECT` for the links of those groups in the backlog that contain all of the tokens.
fn append_waiting(mut select: Query, db: &Connection, tokens: &[&str]) -> Query {
    let each_link = if db.is_postgres() {
        "json_array_elements_text(link_ids::json)"
    } else {
        "json_each(link_ids)"
    };
    select = select.sql(&format!(
        "SELECT CAST(value AS BIGINT) AS link_id FROM search_backlog, {each_link} WHERE TRUE"
    ));
    let find_substring = db.strpos_function();
    for &token in tokens {
        select = select
            .sql(&format!(" AND {find_substring}(tokens, "))
            .value(token)
            .sql(") > 0");
    }
    select
}

/// Appends a `SELECT` for the links that have all of the trigrams in the index.
fn append_indexed(select: Query, db: &Connection, grams: &[Trigram]) -> Query {
    let syntax = if db.is_postgres() {
        POSTGRES_SYNTAX
    } else {
        SQLITE_SYNTAX
    };
    let mut terms = Vec::new();
    for gram in grams {
        let mut term = gram.hex.clone();
        if gram.is_prefix {
            term.push_str(syntax.prefix_wildcard);
        }
        terms.push(term);
    }
    select
        .sql("SELECT rowid FROM search_index WHERE ")
        .sql(syntax.operator)
        .value(terms.join(syntax.and).as_str())
        .sql(syntax.cast)
}

fn read_search_text(row: &Row) -> Result<SearchText> {
    Ok(SearchText {
        link: LinkId(row.get("id")?),
        text: row.get("search_text")?,
    })
}
