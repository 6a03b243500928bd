//! The full-text index that narrows a search of links down to a few candidates.
//!
//! The index holds the trigrams of each link's search text, in FTS5 on SQLite and in a
//! `tsvector` on Postgres. A background job keeps it up to date from `search_backlog`, which lists
//! the links that were created, changed or deleted since the index last saw them.

use crate::model::links::{LinkId, Trigram};
use crate::store::db::query::{Query, insert_rows, query};
use crate::store::{Connection, Result};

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

/// Adds links to the backlog. Each change gets a row of its own, so that one which commits late is
/// not removed together with an earlier change to the same link.
pub(super) async fn add_to_backlog(db: &mut Connection, links: Vec<LinkId>) -> Result<()> {
    let rows = links.into_iter().map(|link| [link.0.into()]).collect();
    insert_rows(db, "INSERT INTO search_backlog (link_id)", rows, "").await
}

/// Adds every link to the backlog, for a database whose index is empty.
pub async fn add_all_to_backlog(db: &mut Connection) -> Result<()> {
    query("INSERT INTO search_backlog (link_id) SELECT id FROM links ORDER BY id")
        .execute(db)
        .await?;
    Ok(())
}

/// Returns the length of the backlog, which is overestimated where its ids have gaps.
pub async fn backlog_length(db: &mut Connection) -> Result<i64> {
    query(
        "SELECT COALESCE(
             (SELECT MAX(id) FROM search_backlog) - (SELECT MIN(id) FROM search_backlog) + 1,
             0
         ) AS length",
    )
    .one(db, |row| row.get("length"))
    .await
}

/// The text by which a search finds a link.
pub struct SearchText {
    pub link: LinkId,
    pub text: String,
}

/// A link's entry in the index.
pub struct Document {
    pub link: LinkId,
    /// The trigrams of the link's search text, separated by spaces.
    pub trigrams: String,
}

/// Takes up to `limit` links out of the backlog and out of the index. Returns the search text of
/// those that still exist, for the caller to index again.
pub async fn take_backlog(db: &mut Connection, limit: usize) -> Result<Vec<SearchText>> {
    db.advisory_lock("search index").await?;
    let links: Vec<i64> = query(
        "DELETE FROM search_backlog
         WHERE id IN (SELECT id FROM search_backlog ORDER BY id LIMIT $1)
         RETURNING link_id",
    )
    .bind(limit as i64)
    .all(db, |row| row.get("link_id"))
    .await?;
    query("DELETE FROM search_index WHERE rowid IN ")
        .list(links.iter().copied())
        .execute(db)
        .await?;
    query("SELECT id, search_text FROM links WHERE id IN ")
        .list(links.iter().copied())
        .sql(" ORDER BY id")
        .all(db, |row| {
            Ok(SearchText {
                link: LinkId(row.get("id")?),
                text: row.get("search_text")?,
            })
        })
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
    // The first links of an installation have consecutive ids, which may all lie below the lowest
    // sample point. So the oldest links are sampled separately.
    let mut select = query(format!(
        "SELECT search_text
         FROM links
         WHERE id IN (
             SELECT id FROM (SELECT id FROM links ORDER BY id LIMIT {SAMPLE_OLDEST}) AS oldest"
    ));
    // Later ids have wide gaps, so each point stands for the first link from there on.
    let spacing = highest_id / SAMPLE_POINTS;
    for point in 0..SAMPLE_POINTS {
        select = select
            .sql(" UNION SELECT MIN(id) FROM links WHERE id >= ")
            .value(highest_id - point * spacing);
    }
    select.sql(")").all(db, |row| row.get("search_text")).await
}

/// Appends a `SELECT` for the ids of all links that may contain all of the trigrams: those that
/// the index finds, and those that it has yet to see.
pub(super) fn append_candidates(select: Query, db: &Connection, grams: &[Trigram]) -> Query {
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
        .sql("SELECT link_id FROM search_backlog")
        .sql(" UNION ALL SELECT rowid FROM search_index WHERE ")
        .sql(syntax.operator)
        .value(terms.join(syntax.and).as_str())
        .sql(syntax.cast)
}
