//! The day's salt, and the salted hashes of those who have clicked today.

use super::query::{inserts, query};
use super::{Connection, Result};
use crate::links::LinkId;

/// The day's salt, which is `proposal` unless another node was first.
pub async fn salt(db: &mut Connection, day: i64, proposal: &[u8]) -> Result<Vec<u8>> {
    query("INSERT INTO visitor_salts (day, salt) VALUES ($1, $2) ON CONFLICT DO NOTHING")
        .bind(day)
        .bind(proposal)
        .execute(db)
        .await?;
    query("SELECT salt FROM visitor_salts WHERE day = $1").bind(day).one(db, |row| row.get("salt")).await
}

/// Returns those of the visitors who were not known yet.
pub async fn insert_new(
    db: &mut Connection,
    day: i64,
    visitors: &[(LinkId, i64)],
) -> Result<Vec<(LinkId, i64)>> {
    let mut new = Vec::new();
    let rows = visitors.iter().map(|(link, hash)| [link.0, day, *hash]).collect();
    for insert in inserts("INSERT INTO visitors (link_id, day, hash)", rows) {
        let insert = insert.sql(" ON CONFLICT DO NOTHING RETURNING link_id, hash");
        new.extend(insert.all(db, |row| Ok((LinkId(row.get("link_id")?), row.get("hash")?))).await?);
    }
    Ok(new)
}

pub async fn delete_of(db: &mut Connection, links: &[LinkId]) -> Result<()> {
    query("DELETE FROM visitors WHERE link_id IN ")
        .list(links.iter().map(|link| link.0))
        .execute(db)
        .await
        .map(drop)
}

pub async fn forget_before(db: &mut Connection, day: i64) -> Result<()> {
    // Hashes exist only beside a salt, so their large table is read once a day.
    if query("DELETE FROM visitor_salts WHERE day < $1").bind(day).execute(db).await? > 0 {
        query("DELETE FROM visitors WHERE day < $1").bind(day).execute(db).await?;
    }
    Ok(())
}
