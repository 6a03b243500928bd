//! Login sessions, under the hash of their cookie.

use jiff::Timestamp;

use crate::model::accounts::UserId;
use crate::store::db::query::query;
use crate::store::{Connection, Result};

pub struct StoredSession {
    pub data: String,
    pub expires_at: Timestamp,
}

pub async fn insert(
    db: &mut Connection,
    id_hash: &[u8],
    user: Option<UserId>,
    login: &StoredSession,
) -> Result<()> {
    query("INSERT INTO logins (id_hash, user_id, data, expires_at) VALUES ($1, $2, $3, $4)")
        .bind(id_hash)
        .bind(user.map(|user| user.0))
        .bind(login.data.as_str())
        .bind(login.expires_at)
        .execute(db)
        .await
        .map(drop)
}

/// Never inserts, so a request in flight cannot revive a login that was ended.
pub async fn update(db: &mut Connection, id_hash: &[u8], login: &StoredSession) -> Result<()> {
    query("UPDATE logins SET data = $2, expires_at = $3 WHERE id_hash = $1")
        .bind(id_hash)
        .bind(login.data.as_str())
        .bind(login.expires_at)
        .execute(db)
        .await
        .map(drop)
}

pub async fn find(
    db: &mut Connection,
    id_hash: &[u8],
    now: Timestamp,
) -> Result<Option<StoredSession>> {
    query("SELECT data, expires_at FROM logins WHERE id_hash = $1 AND expires_at > $2")
        .bind(id_hash)
        .bind(now)
        .optional(db, |row| {
            Ok(StoredSession {
                data: row.get("data")?,
                expires_at: row.time("expires_at")?,
            })
        })
        .await
}

pub async fn delete(db: &mut Connection, id_hash: &[u8]) -> Result<()> {
    query("DELETE FROM logins WHERE id_hash = $1")
        .bind(id_hash)
        .execute(db)
        .await
        .map(drop)
}

pub async fn delete_of_user(db: &mut Connection, user: UserId) -> Result<()> {
    query("DELETE FROM logins WHERE user_id = $1")
        .bind(user.0)
        .execute(db)
        .await
        .map(drop)
}

pub async fn delete_expired(db: &mut Connection, now: Timestamp) -> Result<()> {
    query("DELETE FROM logins WHERE expires_at <= $1")
        .bind(now)
        .execute(db)
        .await
        .map(drop)
}

/// Each with the hash of its cookie.
pub async fn of_user(
    db: &mut Connection,
    user: UserId,
    now: Timestamp,
) -> Result<Vec<(Vec<u8>, String)>> {
    let select = query("SELECT id_hash, data FROM logins WHERE user_id = $1 AND expires_at > $2");
    select
        .bind(user.0)
        .bind(now)
        .all(db, |row| Ok((row.get("id_hash")?, row.get("data")?)))
        .await
}
