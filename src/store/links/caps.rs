//! Click caps. A link with a cap stops redirecting once its `uses` reach its `max_clicks`.

use crate::model::links::LinkId;
use crate::store::clicks::totals;
use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// One use that was taken from a cap.
pub struct SpentUse {
    /// Whether the link is used up after this use.
    pub was_last: bool,
    /// How many edits have given the link a cap while it had none.
    pub caps_added: i64,
}

/// Takes one of a link's uses. Returns `None` if none is left.
pub async fn spend(db: &mut Connection, link: LinkId) -> Result<Option<SpentUse>> {
    query(
        "UPDATE links
         SET uses = uses + 1
         WHERE id = $1 AND (max_clicks IS NULL OR uses < max_clicks)
         RETURNING COALESCE(uses >= max_clicks, FALSE) AS was_last, caps_added",
    )
    .bind(link.0)
    .optional(db, |row| {
        Ok(SpentUse {
            was_last: row.get("was_last")?,
            caps_added: row.get("caps_added")?,
        })
    })
    .await
}

/// Records that an edit gives the link a cap, and returns its counted clicks. No more of its clicks
/// can be counted until the transaction ends.
pub async fn record_added_cap(db: &mut Connection, link: LinkId) -> Result<i64> {
    query("UPDATE links SET caps_added = caps_added + 1 WHERE id = $1")
        .bind(link.0)
        .execute(db)
        .await?;
    totals::lock_statistics(db, &[link]).await?;
    query("UPDATE link_counts SET has_had_cap = TRUE WHERE link_id = $1 RETURNING clicks")
        .bind(link.0)
        .one(db, |row| row.get("clicks"))
        .await
}

/// Counts clicks that got through without spending a use against the link's cap. Returns whether it
/// was these clicks that used the link up.
pub async fn add_uses(db: &mut Connection, link: LinkId, clicks: i64) -> Result<bool> {
    query(
        "UPDATE links
         SET uses = uses + $2
         WHERE id = $1
         RETURNING COALESCE(uses >= max_clicks AND uses - $2 < max_clicks, FALSE) AS is_used_up",
    )
    .bind(link.0)
    .bind(clicks)
    .one(db, |row| row.get("is_used_up"))
    .await
}

/// Returns whether the change feed's entries after the number `after`, up to `last`, touch a link
/// that got its cap by an edit and has uses left.
pub async fn is_added_cap_among_changes(
    db: &mut Connection,
    after: i64,
    last: i64,
) -> Result<bool> {
    // CROSS JOIN makes SQLite start from the few changes rather than from all links.
    query(
        "SELECT 1
         FROM changes c CROSS JOIN slugs s CROSS JOIN links l
         WHERE c.number > $1 AND c.number <= $2
           AND s.slug_key = c.slug_key AND l.id = s.link_id
           AND l.caps_added > 0 AND l.uses < l.max_clicks
         LIMIT 1",
    )
    .bind(after)
    .bind(last)
    .any(db)
    .await
}
