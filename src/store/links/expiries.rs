//! Two flags on expired links: whether a user ended the link by hand, and whether its expiry has
//! been announced to webhooks.

use jiff::Timestamp;

use crate::model::links::LinkId;
use crate::store::db::query::query;
use crate::store::{Connection, MAX_ROWS, Result};

/// Selects the links that expired by the time `$1` and have not been announced, oldest first.
const SELECT_UNANNOUNCED: &str = "
    SELECT id
    FROM links
    WHERE expires_at <= $1 AND NOT is_expiry_announced
    ORDER BY expires_at";

/// Sets whether the link was ended by hand. Such a link stays expired even if the clock is set
/// back.
pub async fn set_ended_by_hand(db: &mut Connection, link: LinkId, is_ended: bool) -> Result<()> {
    query("UPDATE links SET is_expired_manually = $2 WHERE id = $1")
        .bind(link.0)
        .bind(is_ended)
        .execute(db)
        .await?;
    Ok(())
}

/// Sets whether the links' expiry has been announced to webhooks.
pub async fn set_announced(
    db: &mut Connection,
    links: &[LinkId],
    is_announced: bool,
) -> Result<()> {
    for chunk in links.chunks(MAX_ROWS) {
        query("UPDATE links SET is_expiry_announced = $1 WHERE id IN ")
            .bind(is_announced)
            .list(chunk.iter().map(|link| link.0))
            .execute(db)
            .await?;
    }
    Ok(())
}

/// Returns whether any link has expired without having been announced.
pub async fn any_unannounced(db: &mut Connection, now: Timestamp) -> Result<bool> {
    query(format!("{SELECT_UNANNOUNCED} LIMIT 1"))
        .bind(now)
        .any(db)
        .await
}

/// Locks and returns a batch of links that have expired without having been announced. A link that
/// another transaction is changing is left for later.
pub async fn lock_unannounced(db: &mut Connection, now: Timestamp) -> Result<Vec<LinkId>> {
    query(format!("{SELECT_UNANNOUNCED} LIMIT {MAX_ROWS}"))
        .sql(db.skip_locked_clause())
        .bind(now)
        .all(db, |row| row.get("id").map(LinkId))
        .await
}

/// Clears the announced flag of links that work again because the clock went back to `time`, which
/// is before their expiry.
pub async fn clear_announced_after(db: &mut Connection, time: Timestamp) -> Result<()> {
    query(
        "UPDATE links
         SET is_expiry_announced = FALSE
         WHERE expires_at > $1 AND is_expiry_announced AND NOT is_expired_manually",
    )
    .bind(time)
    .execute(db)
    .await?;
    Ok(())
}
