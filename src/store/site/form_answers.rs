//! The encrypted responses to forms that were posted lately.
//!
//! A post claims a row before its handler runs. If the same form is posted again, that request gets
//! the stored response instead of acting a second time.

use jiff::Timestamp;

use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// The state of a form that has been posted.
pub enum PostState {
    /// The form's handler is still running.
    Pending,
    /// The handler has ended, with this encrypted response.
    Answered(Vec<u8>),
}

/// Claims `id` for a post, which is then pending. Returns false if the id is taken. `page` is the
/// id of the page that showed the form.
pub async fn insert(
    db: &mut Connection,
    id: &[u8],
    page: &str,
    expires_at: Timestamp,
) -> Result<bool> {
    let inserted = query(
        "INSERT INTO form_answers (id, page, expires_at)
         VALUES ($1, $2, $3)
         ON CONFLICT (id) DO NOTHING",
    )
    .bind(id)
    .bind(page)
    .bind(expires_at)
    .execute(db)
    .await?;
    Ok(inserted == 1)
}

/// Stores the encrypted response to a post, and how long it is kept.
pub async fn set_response(
    db: &mut Connection,
    id: &[u8],
    response: &[u8],
    expires_at: Timestamp,
) -> Result<()> {
    query("UPDATE form_answers SET answer = $2, expires_at = $3 WHERE id = $1")
        .bind(id)
        .bind(response)
        .bind(expires_at)
        .execute(db)
        .await?;
    Ok(())
}

/// Returns the state of a post, or `None` if it is unknown or has expired.
pub async fn find(db: &mut Connection, id: &[u8], now: Timestamp) -> Result<Option<PostState>> {
    query("SELECT answer FROM form_answers WHERE id = $1 AND expires_at > $2")
        .bind(id)
        .bind(now)
        .optional(db, |row| {
            let response: Option<Vec<u8>> = row.get("answer")?;
            Ok(response.map_or(PostState::Pending, PostState::Answered))
        })
        .await
}

/// Forgets a post, so that posting the form again runs its handler.
pub async fn delete(db: &mut Connection, id: &[u8]) -> Result<()> {
    query("DELETE FROM form_answers WHERE id = $1")
        .bind(id)
        .execute(db)
        .await?;
    Ok(())
}

/// Deletes the stored responses to one page's forms. Pending posts stay.
pub async fn delete_answered_of_page(db: &mut Connection, page: &str) -> Result<()> {
    query("DELETE FROM form_answers WHERE page = $1 AND answer IS NOT NULL")
        .bind(page)
        .execute(db)
        .await?;
    Ok(())
}

/// Deletes all expired posts, whether they are pending or not.
pub async fn delete_expired(db: &mut Connection, now: Timestamp) -> Result<()> {
    query("DELETE FROM form_answers WHERE expires_at <= $1")
        .bind(now)
        .execute(db)
        .await?;
    Ok(())
}
