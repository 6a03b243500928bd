//! API keys, under the hash of their secret.

use jiff::Timestamp;

use crate::model::accounts::{Actor, ApiKey, NewKey, Role, UserId, WorkspaceId};
use crate::store::db::query::query;
use crate::store::{Connection, Result};

pub async fn insert(
    db: &mut Connection,
    actor: Actor,
    key: &NewKey,
    hint: &str,
    secret_hash: &[u8],
    now: Timestamp,
) -> Result<()> {
    query(
        "INSERT INTO api_keys (user_id, workspace_id, name, hint, secret_hash, access, expires_at, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
    )
    .bind(actor.user.0).bind(actor.workspace.0).bind(key.name.as_str()).bind(hint).bind(secret_hash)
    .bind(key.access.name()).bind(key.expires_at).bind(now)
    .execute(db).await.map(drop)
}

const SELECT_KEYS: &str = "SELECT k.*, m.role, u.is_admin FROM api_keys k JOIN users u ON u.id = k.user_id
    JOIN members m ON m.user_id = k.user_id AND m.workspace_id = k.workspace_id WHERE NOT u.is_suspended AND ";

fn read_key(row: &crate::store::db::query::Row) -> Result<ApiKey> {
    Ok(ApiKey {
        id: row.get("id")?,
        workspace: WorkspaceId(row.get("workspace_id")?),
        name: row.get("name")?,
        hint: row.get("hint")?,
        access: row.choice("access")?,
        created_at: row.time("created_at")?,
        expires_at: row.optional_time("expires_at")?,
        last_used_at: row.optional_time("last_used_at")?,
    })
}

/// The key, and its user with all that they may do in its workspace.
pub async fn find(db: &mut Connection, secret_hash: &[u8]) -> Result<Option<(ApiKey, Actor)>> {
    (query(SELECT_KEYS)
        .sql("k.secret_hash = $1")
        .bind(secret_hash))
    .optional(db, |row| {
        let (key, role): (_, Role) = (read_key(row)?, row.choice("role")?);
        let actor = Actor {
            user: UserId(row.get("user_id")?),
            workspace: key.workspace,
            role,
            is_admin: row.get("is_admin")?,
            is_confined: false,
        };
        Ok((key, actor))
    })
    .await
}

pub async fn of_user(db: &mut Connection, user: UserId) -> Result<Vec<ApiKey>> {
    query(SELECT_KEYS)
        .sql("k.user_id = $1 ORDER BY k.id DESC")
        .bind(user.0)
        .all(db, read_key)
        .await
}

pub async fn note_use(db: &mut Connection, id: i64, now: Timestamp) -> Result<()> {
    query("UPDATE api_keys SET last_used_at = $2 WHERE id = $1")
        .bind(id)
        .bind(now)
        .execute(db)
        .await
        .map(drop)
}

pub async fn delete(db: &mut Connection, user: UserId, id: i64) -> Result<Option<ApiKey>> {
    query("DELETE FROM api_keys WHERE id = $1 AND user_id = $2 RETURNING *")
        .bind(id)
        .bind(user.0)
        .optional(db, read_key)
        .await
}

/// With their YOURLS token.
pub async fn delete_of_user(db: &mut Connection, user: UserId) -> Result<()> {
    super::yourls::delete_token(db, user).await?;
    query("DELETE FROM api_keys WHERE user_id = $1")
        .bind(user.0)
        .execute(db)
        .await
        .map(drop)
}
