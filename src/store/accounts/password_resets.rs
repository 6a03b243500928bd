//! SQL for password reset links, which are stored under the hash of their token.

use jiff::Timestamp;

use crate::model::accounts::UserId;
use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// Stores a reset link for `user`. `created_by` is the admin who issued it, if one did.
pub async fn insert(
    db: &mut Connection,
    token_hash: &[u8],
    user: UserId,
    created_by: Option<UserId>,
    expires_at: Timestamp,
) -> Result<()> {
    query(
        "INSERT INTO password_resets (token_hash, user_id, created_by, expires_at)
         VALUES ($1, $2, $3, $4)",
    )
    .bind(token_hash)
    .bind(user.0)
    .bind(created_by.map(|user| user.0))
    .bind(expires_at)
    .execute(db)
    .await?;
    Ok(())
}

/// Returns the user whose password the token may reset, unless the token has expired.
pub async fn find_user(
    db: &mut Connection,
    token_hash: &[u8],
    now: Timestamp,
) -> Result<Option<UserId>> {
    query("SELECT user_id FROM password_resets WHERE token_hash = $1 AND expires_at > $2")
        .bind(token_hash)
        .bind(now)
        .optional(db, |row| row.get("user_id").map(UserId))
        .await
}

/// Deletes a token that is being used. Returns false if another request has used it meanwhile.
pub async fn consume(db: &mut Connection, token_hash: &[u8]) -> Result<bool> {
    let deleted = query("DELETE FROM password_resets WHERE token_hash = $1")
        .bind(token_hash)
        .execute(db)
        .await?;
    Ok(deleted == 1)
}

/// Deletes the links that would reset this user's password.
pub async fn delete_of_user(db: &mut Connection, user: UserId) -> Result<()> {
    query("DELETE FROM password_resets WHERE user_id = $1")
        .bind(user.0)
        .execute(db)
        .await?;
    Ok(())
}

/// Deletes the links that this user issued as an admin.
pub async fn delete_created_by(db: &mut Connection, user: UserId) -> Result<()> {
    query("DELETE FROM password_resets WHERE created_by = $1")
        .bind(user.0)
        .execute(db)
        .await?;
    Ok(())
}

/// Deletes every link that has expired by `now`.
pub async fn delete_expired(db: &mut Connection, now: Timestamp) -> Result<()> {
    query("DELETE FROM password_resets WHERE expires_at <= $1")
        .bind(now)
        .execute(db)
        .await?;
    Ok(())
}
