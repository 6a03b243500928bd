//! API keys, under the hash of their secret.

use jiff::Timestamp;

use super::query::query;
use super::{Connection, Result};
use crate::accounts::api_keys::ApiKey;
use crate::accounts::{Actor, UserId, WorkspaceId};

pub async fn insert(
    db: &mut Connection,
    actor: Actor,
    name: &str,
    hint: &str,
    secret_hash: &[u8],
    now: Timestamp,
) -> Result<()> {
    query(
        "INSERT INTO api_keys (user_id, workspace_id, name, hint, secret_hash, created_at)
         VALUES ($1, $2, $3, $4, $5, $6)",
    )
    .bind(actor.user.0)
    .bind(actor.workspace.0)
    .bind(name)
    .bind(hint)
    .bind(secret_hash)
    .bind(now)
    .execute(db)
    .await
    .map(drop)
}

pub async fn actor(db: &mut Connection, secret_hash: &[u8]) -> Result<Option<Actor>> {
    query("SELECT user_id, workspace_id FROM api_keys WHERE secret_hash = $1")
        .bind(secret_hash)
        .optional(db, |row| {
            Ok(Actor { user: UserId(row.get("user_id")?), workspace: WorkspaceId(row.get("workspace_id")?) })
        })
        .await
}

pub async fn of_user(db: &mut Connection, user: UserId) -> Result<Vec<ApiKey>> {
    query("SELECT id, name, hint, created_at FROM api_keys WHERE user_id = $1 ORDER BY id DESC")
        .bind(user.0)
        .all(db, |row| {
            Ok(ApiKey {
                id: row.get("id")?,
                name: row.get("name")?,
                hint: row.get("hint")?,
                created_at: row.time("created_at")?,
            })
        })
        .await
}

pub async fn delete(db: &mut Connection, user: UserId, id: i64) -> Result<bool> {
    Ok(query("DELETE FROM api_keys WHERE id = $1 AND user_id = $2").bind(id).bind(user.0).execute(db).await?
        == 1)
}
