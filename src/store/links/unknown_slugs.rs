//! The most visited slugs that no link has.

use jiff::Timestamp;

use crate::model::links::{UnknownSlug, slug};
use crate::model::site::DomainId;
use crate::store::db::query::{insert_rows, query};
use crate::store::{Connection, Result};

/// Their keys must differ.
pub async fn add(db: &mut Connection, slugs: &[UnknownSlug], now: Timestamp) -> Result<()> {
    db.take_turn("unknown slugs").await?;
    let rows = slugs.iter().map(|unknown| {
        [
            unknown.domain.0.into(),
            slug::key(&unknown.slug).as_str().into(),
            unknown.slug.as_str().into(),
            unknown.visits.into(),
            now.into(),
        ]
    });
    insert_rows(
        db,
        "INSERT INTO unknown_slugs AS old (domain_id, slug_key, slug, visits, visited_at)",
        rows.collect(),
        "ON CONFLICT (domain_id, slug_key) DO UPDATE SET visits = old.visits + excluded.visits, visited_at = excluded.visited_at",
    )
    .await
}

/// Keeps the most visited of those that were visited since `since`.
pub async fn trim(db: &mut Connection, since: Timestamp, kept: i64) -> Result<()> {
    let delete = query(
        "DELETE FROM unknown_slugs WHERE (domain_id, slug_key) NOT IN (SELECT domain_id, slug_key FROM unknown_slugs
         WHERE visited_at >= $1 ORDER BY visits DESC, visited_at DESC LIMIT $2)",
    );
    delete.bind(since).bind(kept).execute(db).await.map(drop)
}

/// Without those that are taken by now, in any letter case.
pub async fn most_visited(db: &mut Connection, limit: i64) -> Result<Vec<UnknownSlug>> {
    query(
        "SELECT u.* FROM unknown_slugs u JOIN domains d ON d.id = u.domain_id
         WHERE NOT EXISTS (SELECT 1 FROM slugs WHERE slug_key = u.slug_key AND domain_id = u.domain_id)
         ORDER BY u.visits DESC, u.slug_key LIMIT $1",
    )
    .bind(limit)
    .all(db, |row| {
        Ok(UnknownSlug {
            domain: DomainId(row.get("domain_id")?),
            slug: row.get("slug")?,
            visits: row.get("visits")?,
        })
    })
    .await
}
