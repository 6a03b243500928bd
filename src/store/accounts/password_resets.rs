//! Links that set a new password, under the hash of their token.

use jiff::Timestamp;

use crate::model::accounts::UserId;
use crate::store::db::query::query;
use crate::store::{Connection, Result};

pub async fn insert(
    db: &mut Connection,
    token_hash: &[u8],
    user: UserId,
    by: Option<UserId>,
    expires_at: Timestamp,
) -> Result<()> {
    let insert = query(
        "INSERT INTO password_resets (token_hash, user_id, created_by, expires_at) VALUES ($1, $2, $3, $4)",
    );
    insert
        .bind(token_hash)
        .bind(user.0)
        .bind(by.map(|user| user.0))
        .bind(expires_at)
        .execute(db)
        .await
        .map(drop)
}

pub async fn user(
    db: &mut Connection,
    token_hash: &[u8],
    now: Timestamp,
) -> Result<Option<UserId>> {
    let select =
        query("SELECT user_id FROM password_resets WHERE token_hash = $1 AND expires_at > $2");
    select
        .bind(token_hash)
        .bind(now)
        .optional(db, |row| row.get("user_id").map(UserId))
        .await
}

/// False if it was used meanwhile.
pub async fn spend(db: &mut Connection, token_hash: &[u8]) -> Result<bool> {
    Ok(query("DELETE FROM password_resets WHERE token_hash = $1")
        .bind(token_hash)
        .execute(db)
        .await?
        == 1)
}

pub async fn delete_for(db: &mut Connection, user: UserId) -> Result<()> {
    query("DELETE FROM password_resets WHERE user_id = $1")
        .bind(user.0)
        .execute(db)
        .await
        .map(drop)
}

pub async fn delete_made_by(db: &mut Connection, user: UserId) -> Result<()> {
    query("DELETE FROM password_resets WHERE created_by = $1")
        .bind(user.0)
        .execute(db)
        .await
        .map(drop)
}

pub async fn delete_expired(db: &mut Connection, now: Timestamp) -> Result<()> {
    query("DELETE FROM password_resets WHERE expires_at <= $1")
        .bind(now)
        .execute(db)
        .await
        .map(drop)
}
