//! The full-text index of links' grams, and the backlog of links that it has yet to see.

use crate::model::links::{Gram, LinkId};
use crate::store::db::query::{Query, insert_rows, query};
use crate::store::{Connection, Result};

const SAMPLE: i64 = 32;

/// Each change gets a row of its own, so that one which commits late is not lost with an earlier one.
pub(crate) async fn note_changes(db: &mut Connection, links: Vec<LinkId>) -> Result<()> {
    insert_rows(
        db,
        "INSERT INTO search_backlog (link_id)",
        links.into_iter().map(|link| [link.0.into()]).collect(),
        "",
    )
    .await
}

/// Its length, or more where ids have gaps.
pub async fn backlog(db: &mut Connection) -> Result<i64> {
    query("SELECT COALESCE((SELECT MAX(id) FROM search_backlog) - (SELECT MIN(id) FROM search_backlog) + 1, 0) AS length").one(db, |row| row.get("length")).await
}

/// Takes up to `limit` links out of the backlog and out of the index. Returns the text of those
/// that still exist.
pub async fn take_backlog(db: &mut Connection, limit: usize) -> Result<Vec<(LinkId, String)>> {
    db.take_turn("search index").await?;
    let take = query(
        "DELETE FROM search_backlog WHERE id IN (SELECT id FROM search_backlog ORDER BY id LIMIT $1) RETURNING link_id",
    );
    let links: Vec<i64> = take
        .bind(limit as i64)
        .all(db, |row| row.get("link_id"))
        .await?;
    query("DELETE FROM search_index WHERE rowid IN ")
        .list(links.iter().copied())
        .execute(db)
        .await?;
    let select = query("SELECT id, search_text FROM links WHERE id IN ")
        .list(links.iter().copied())
        .sql(" ORDER BY id");
    select
        .all(db, |row| {
            Ok((LinkId(row.get("id")?), row.get("search_text")?))
        })
        .await
}

/// Each link's grams are separated by spaces.
pub async fn insert(db: &mut Connection, documents: Vec<(LinkId, String)>) -> Result<()> {
    let (start, end) = match db.is_postgres() {
        true => (
            "INSERT INTO search_index SELECT column1, column2::tsvector FROM (",
            ") AS documents",
        ),
        false => ("INSERT INTO search_index (rowid, grams)", ""),
    };
    insert_rows(
        db,
        start,
        documents
            .iter()
            .map(|(link, grams)| [link.0.into(), grams.as_str().into()])
            .collect(),
        end,
    )
    .await
}

/// The text of a few links of all ages.
pub(crate) async fn sample(db: &mut Connection) -> Result<Vec<String>> {
    let highest: i64 = query("SELECT COALESCE(MAX(id), 0) AS highest FROM links")
        .one(db, |row| row.get("highest"))
        .await?;
    // Ids have wide gaps, so each place stands for the first link from there on. The consecutive
    // ids of an installation's first links may all lie below the lowest place.
    let mut select = query(
        "SELECT search_text FROM links WHERE id IN
         (SELECT id FROM (SELECT id FROM links ORDER BY id LIMIT 16) AS oldest",
    );
    for place in 0..SAMPLE {
        let from = highest - place * (highest / SAMPLE);
        select = select
            .sql(" UNION SELECT MIN(id) FROM links WHERE id >= ")
            .value(from);
    }
    select.sql(")").all(db, |row| row.get("search_text")).await
}

/// Appends a query for the ids of all links that may have all of the grams.
pub(crate) fn select_candidates(select: Query, db: &Connection, grams: &[Gram]) -> Query {
    let (condition, and, any_ending, cast) = if db.is_postgres() {
        ("grams @@ ", " & ", ":*", "::tsquery")
    } else {
        ("search_index MATCH ", " AND ", "*", "")
    };
    let terms = grams.iter().map(|gram| {
        format!(
            "{}{}",
            gram.hex,
            if gram.is_prefix { any_ending } else { "" }
        )
    });
    let select = select
        .sql("SELECT link_id FROM search_backlog UNION ALL SELECT rowid FROM search_index WHERE ");
    select
        .sql(condition)
        .value(Vec::from_iter(terms).join(and).as_str())
        .sql(cast)
}

/// For a database whose index is empty.
pub async fn note_all(db: &mut Connection) -> Result<()> {
    query("INSERT INTO search_backlog (link_id) SELECT id FROM links ORDER BY id")
        .execute(db)
        .await
        .map(drop)
}
