//! SQL for API keys, which are stored under the hash of their secret.

use jiff::Timestamp;

use crate::model::accounts::{Actor, ApiKey, NewKey, UserId, WorkspaceId};
use crate::store::db::query::{Row, query};
use crate::store::{Connection, Result};

/// Selects the keys whose user is not suspended and is still a member of the key's workspace.
/// The caller appends `AND` conditions.
const SELECT_KEYS: &str = "
    SELECT k.*, m.role, u.is_admin FROM api_keys k
    JOIN users u ON u.id = k.user_id
    JOIN members m ON m.user_id = k.user_id AND m.workspace_id = k.workspace_id
    WHERE NOT u.is_suspended";

/// An API key and the user it belongs to.
pub struct KeyWithOwner {
    pub key: ApiKey,
    /// The user with all their rights in the key's workspace, not yet limited by the key's access.
    pub owner: Actor,
}

/// Stores a key for the actor's user and workspace. `hint` is the key's first characters.
pub async fn insert(
    db: &mut Connection,
    actor: Actor,
    key: &NewKey,
    hint: &str,
    secret_hash: &[u8],
    now: Timestamp,
) -> Result<()> {
    query(
        "INSERT INTO api_keys
             (user_id, workspace_id, name, hint, secret_hash, access, expires_at, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
    )
    .bind(actor.user.0)
    .bind(actor.workspace.0)
    .bind(key.name.as_str())
    .bind(hint)
    .bind(secret_hash)
    .bind(key.access.name())
    .bind(key.expires_at)
    .bind(now)
    .execute(db)
    .await?;
    Ok(())
}

/// Returns the key with this hash, even if it has expired.
pub async fn find(db: &mut Connection, secret_hash: &[u8]) -> Result<Option<KeyWithOwner>> {
    query(SELECT_KEYS)
        .sql(" AND k.secret_hash = $1")
        .bind(secret_hash)
        .optional(db, read_key_with_owner)
        .await
}

/// Returns the user's keys in all workspaces, newest first.
pub async fn of_user(db: &mut Connection, user: UserId) -> Result<Vec<ApiKey>> {
    query(SELECT_KEYS)
        .sql(" AND k.user_id = $1 ORDER BY k.id DESC")
        .bind(user.0)
        .all(db, read_key)
        .await
}

/// Stores `now` as the time at which the key was last used.
pub async fn record_use(db: &mut Connection, id: i64, now: Timestamp) -> Result<()> {
    query("UPDATE api_keys SET last_used_at = $2 WHERE id = $1")
        .bind(id)
        .bind(now)
        .execute(db)
        .await?;
    Ok(())
}

/// Deletes a key and returns it, or returns `None` if the user has no key with this id.
pub async fn delete(db: &mut Connection, user: UserId, id: i64) -> Result<Option<ApiKey>> {
    query("DELETE FROM api_keys WHERE id = $1 AND user_id = $2 RETURNING *")
        .bind(id)
        .bind(user.0)
        .optional(db, read_key)
        .await
}

/// Deletes all of the user's API keys, and their YOURLS token too.
pub async fn delete_of_user(db: &mut Connection, user: UserId) -> Result<()> {
    super::yourls::delete_token(db, user).await?;
    query("DELETE FROM api_keys WHERE user_id = $1")
        .bind(user.0)
        .execute(db)
        .await?;
    Ok(())
}

fn read_key(row: &Row) -> Result<ApiKey> {
    Ok(ApiKey {
        id: row.get("id")?,
        workspace: WorkspaceId(row.get("workspace_id")?),
        name: row.get("name")?,
        hint: row.get("hint")?,
        access: row.parse("access")?,
        created_at: row.time("created_at")?,
        expires_at: row.optional_time("expires_at")?,
        last_used_at: row.optional_time("last_used_at")?,
    })
}

fn read_key_with_owner(row: &Row) -> Result<KeyWithOwner> {
    let key = read_key(row)?;
    let owner = Actor {
        user: UserId(row.get("user_id")?),
        workspace: key.workspace,
        role: row.parse("role")?,
        is_admin: row.get("is_admin")?,
        is_confined_to_workspace: false,
    };
    Ok(KeyWithOwner { key, owner })
}
