//! Which links were ended by hand, and whose expiry webhooks have been told of.

use jiff::Timestamp;

use crate::model::links::LinkId;
use crate::store::db::query::query;
use crate::store::{Connection, MAX_ROWS, Result};

const UNANNOUNCED: &str = "SELECT id FROM links WHERE expires_at <= $1 AND NOT is_expiry_announced
                           ORDER BY expires_at";

pub async fn set_ended_by_hand(db: &mut Connection, link: LinkId, is_ended: bool) -> Result<()> {
    let update = query("UPDATE links SET is_ended_by_hand = $2 WHERE id = $1");
    update
        .bind(link.0)
        .bind(is_ended)
        .execute(db)
        .await
        .map(drop)
}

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

pub async fn any_unannounced(db: &mut Connection, now: Timestamp) -> Result<bool> {
    query(UNANNOUNCED).sql(" LIMIT 1").bind(now).any(db).await
}

/// Locks some links that have run out unannounced. One that someone is changing is left for later.
pub async fn lock_unannounced(db: &mut Connection, now: Timestamp) -> Result<Vec<LinkId>> {
    let locking = if db.is_postgres() {
        " FOR NO KEY UPDATE SKIP LOCKED"
    } else {
        ""
    };
    query(format!("{UNANNOUNCED} LIMIT {MAX_ROWS}{locking}"))
        .bind(now)
        .all(db, |row| row.get("id").map(LinkId))
        .await
}

/// Takes back the mark from links that work again because their expiry lies after `time`.
pub async fn unmark_after(db: &mut Connection, time: Timestamp) -> Result<()> {
    query(
        "UPDATE links SET is_expiry_announced = FALSE
         WHERE expires_at > $1 AND is_expiry_announced AND NOT is_ended_by_hand",
    )
    .bind(time)
    .execute(db)
    .await
    .map(drop)
}
