//! Counting visits to slugs that no link has, so that the most visited ones can be shown.

use jiff::Timestamp;

use crate::model::links::{UnknownSlug, slug};
use crate::model::site::DomainId;
use crate::store::db::query::{insert_rows, query};
use crate::store::{Connection, Result};

/// Adds to the visits of each slug. No two slugs of one domain may have the same key, which is the
/// slug without letter case or trailing punctuation.
pub async fn add(db: &mut Connection, slugs: &[UnknownSlug], now: Timestamp) -> Result<()> {
    db.advisory_lock("unknown slugs").await?;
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
        "ON CONFLICT (domain_id, slug_key) DO UPDATE
         SET visits = old.visits + excluded.visits, visited_at = excluded.visited_at",
    )
    .await
}

/// Deletes all but the `limit` most visited of the slugs that have had a visit since `since`.
pub async fn trim(db: &mut Connection, since: Timestamp, limit: i64) -> Result<()> {
    query(
        "DELETE FROM unknown_slugs
         WHERE (domain_id, slug_key) NOT IN (
             SELECT domain_id, slug_key
             FROM unknown_slugs
             WHERE visited_at >= $1
             ORDER BY visits DESC, visited_at DESC
             LIMIT $2
         )",
    )
    .bind(since)
    .bind(limit)
    .execute(db)
    .await?;
    Ok(())
}

/// Returns the most visited slugs, without those that have since been taken in any letter case.
pub async fn most_visited(db: &mut Connection, limit: i64) -> Result<Vec<UnknownSlug>> {
    query(
        "SELECT u.*
         FROM unknown_slugs u
         JOIN domains d ON d.id = u.domain_id
         WHERE NOT EXISTS (
             SELECT 1 FROM slugs WHERE slug_key = u.slug_key AND domain_id = u.domain_id
         )
         ORDER BY u.visits DESC, u.slug_key
         LIMIT $1",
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
