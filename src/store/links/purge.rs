//! Finding links that expired long ago, and freeing their short codes for reuse.

use jiff::Timestamp;

use crate::model::links::{LinkId, PurgedLink};
use crate::store::db::query::{Row, query};
use crate::store::{Connection, Result};

/// Returns up to `limit` links that expired by `time`, longest ago first, going on from `after`.
///
/// A link that was changed after `time` is left out. Otherwise setting an expiry in the past would
/// skip the quarantine that a code must pass before it is reused. A link in the trash stays until
/// its time there is over.
///
/// With `locks_rows`, none of the links can be brought back until the transaction ends.
pub async fn expired_before(
    db: &mut Connection,
    time: Timestamp,
    after: Option<&PurgedLink>,
    limit: i64,
    locks_rows: bool,
) -> Result<Vec<PurgedLink>> {
    let mut select = query(
        "SELECT id, slug, expires_at,
                (SELECT host FROM domains WHERE id = domain_id) AS host,
                (SELECT slug FROM slugs WHERE link_id = links.id AND recyclable) AS recyclable
         FROM links
         WHERE expires_at <= $1 AND (changed_at IS NULL OR changed_at <= $1)
           AND trashed_at IS NULL",
    )
    .bind(time);
    if let Some(last) = after {
        select = select
            .sql(" AND (expires_at, id) > ")
            .tuple([last.expired_at.as_second(), last.id.0]);
    }
    select = select.sql(" ORDER BY expires_at, id LIMIT ").value(limit);
    if locks_rows {
        // A link that someone is changing is left for the next run, which also rules out a
        // deadlock.
        select = select.sql(db.skip_locked_clause());
    }
    select.all(db, read_purged_link).await
}

/// Deletes the links' recyclable codes outright, so that they can be issued again.
pub async fn free_codes(db: &mut Connection, links: &[LinkId]) -> Result<()> {
    query("DELETE FROM slugs WHERE recyclable AND link_id IN ")
        .list(links.iter().map(|link| link.0))
        .execute(db)
        .await?;
    Ok(())
}

fn read_purged_link(row: &Row) -> Result<PurgedLink> {
    Ok(PurgedLink {
        id: LinkId(row.get("id")?),
        host: row.get("host")?,
        slug: row.get("slug")?,
        expired_at: row.time("expires_at")?,
        recycled_code: row.get("recyclable")?,
    })
}
