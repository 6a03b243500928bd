//! The forms that were posted lately, and the encrypted answers that they got.

use jiff::Timestamp;

use crate::store::db::query::query;
use crate::store::{Connection, Result};

pub enum Stored {
    /// The form's handler is still running.
    Pending,
    Answered(Vec<u8>),
}

/// Returns false if the id is taken. A new row is pending.
pub async fn insert(
    db: &mut Connection,
    id: &[u8],
    page: &str,
    expires_at: Timestamp,
) -> Result<bool> {
    let insert = query(
        "INSERT INTO form_answers (id, page, expires_at) VALUES ($1, $2, $3)
         ON CONFLICT (id) DO NOTHING",
    );
    Ok(insert
        .bind(id)
        .bind(page)
        .bind(expires_at)
        .execute(db)
        .await?
        == 1)
}

pub async fn set_answer(
    db: &mut Connection,
    id: &[u8],
    answer: &[u8],
    expires_at: Timestamp,
) -> Result<()> {
    let update = query("UPDATE form_answers SET answer = $2, expires_at = $3 WHERE id = $1");
    update
        .bind(id)
        .bind(answer)
        .bind(expires_at)
        .execute(db)
        .await
        .map(drop)
}

pub async fn find(db: &mut Connection, id: &[u8], now: Timestamp) -> Result<Option<Stored>> {
    query("SELECT answer FROM form_answers WHERE id = $1 AND expires_at > $2")
        .bind(id)
        .bind(now)
        .optional(db, |row| {
            let answer: Option<Vec<u8>> = row.get("answer")?;
            Ok(answer.map_or(Stored::Pending, Stored::Answered))
        })
        .await
}

pub async fn delete(db: &mut Connection, id: &[u8]) -> Result<()> {
    query("DELETE FROM form_answers WHERE id = $1")
        .bind(id)
        .execute(db)
        .await
        .map(drop)
}

pub async fn delete_answered_of_page(db: &mut Connection, page: &str) -> Result<()> {
    let delete = query("DELETE FROM form_answers WHERE page = $1 AND answer IS NOT NULL");
    delete.bind(page).execute(db).await.map(drop)
}

pub async fn delete_expired(db: &mut Connection, now: Timestamp) -> Result<()> {
    query("DELETE FROM form_answers WHERE expires_at <= $1")
        .bind(now)
        .execute(db)
        .await
        .map(drop)
}
