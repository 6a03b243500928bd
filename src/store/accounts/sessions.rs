//! SQL for browser sessions. They are in the table `logins`, under the hash of their cookie.

use jiff::Timestamp;

use crate::model::accounts::UserId;
use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// The contents and the expiry of a session, as they are stored.
pub struct StoredSession {
    /// The session's values, as a JSON object.
    pub data: String,
    pub expires_at: Timestamp,
}

/// One row in the list of a user's sessions.
pub struct UserSession {
    /// The hash of the session id, which is the value of the cookie.
    pub id_hash: Vec<u8>,
    /// The session's values, as a JSON object.
    pub data: String,
}

/// Stores a new session. `user` is `None` if nobody is signed in to it.
pub async fn insert(
    db: &mut Connection,
    id_hash: &[u8],
    user: Option<UserId>,
    session: &StoredSession,
) -> Result<()> {
    query(
        "INSERT INTO logins (id_hash, user_id, data, expires_at)
         VALUES ($1, $2, $3, $4)",
    )
    .bind(id_hash)
    .bind(user.map(|user| user.0))
    .bind(session.data.as_str())
    .bind(session.expires_at)
    .execute(db)
    .await?;
    Ok(())
}

/// Overwrites a session. It never inserts, so a request in flight cannot revive a session that was
/// ended.
pub async fn update(db: &mut Connection, id_hash: &[u8], session: &StoredSession) -> Result<()> {
    query("UPDATE logins SET data = $2, expires_at = $3 WHERE id_hash = $1")
        .bind(id_hash)
        .bind(session.data.as_str())
        .bind(session.expires_at)
        .execute(db)
        .await?;
    Ok(())
}

/// Returns the session with this hash, unless it has expired.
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

/// Deletes one session.
pub async fn delete(db: &mut Connection, id_hash: &[u8]) -> Result<()> {
    query("DELETE FROM logins WHERE id_hash = $1")
        .bind(id_hash)
        .execute(db)
        .await?;
    Ok(())
}

/// Deletes all sessions of the user, which signs them out everywhere.
pub async fn delete_of_user(db: &mut Connection, user: UserId) -> Result<()> {
    query("DELETE FROM logins WHERE user_id = $1")
        .bind(user.0)
        .execute(db)
        .await?;
    Ok(())
}

/// Deletes every session that has expired by `now`.
pub async fn delete_expired(db: &mut Connection, now: Timestamp) -> Result<()> {
    query("DELETE FROM logins WHERE expires_at <= $1")
        .bind(now)
        .execute(db)
        .await?;
    Ok(())
}

/// Returns the user's sessions that have not expired.
pub async fn of_user(
    db: &mut Connection,
    user: UserId,
    now: Timestamp,
) -> Result<Vec<UserSession>> {
    query("SELECT id_hash, data FROM logins WHERE user_id = $1 AND expires_at > $2")
        .bind(user.0)
        .bind(now)
        .all(db, |row| {
            Ok(UserSession {
                id_hash: row.get("id_hash")?,
                data: row.get("data")?,
            })
        })
        .await
}
