//! Users, their personal workspaces, and the tokens that admit the first of them.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::query::{Row, query};
use super::{Connection, Result};
use crate::accounts::{Preferences, User, UserId, WorkspaceId};
use crate::text::Language;

fn read_user(row: &Row) -> Result<User> {
    Ok(User {
        id: UserId(row.get("id")?),
        email: row.get("email")?,
        is_admin: row.get("is_admin")?,
        preferences: Preferences {
            language: row.get::<Option<String>>("language")?.and_then(|tag| Language::from_tag(&tag)),
            time_zone: row.get::<Option<String>>("time_zone")?.and_then(|name| TimeZone::get(&name).ok()),
        },
        personal_workspace: WorkspaceId(row.get("personal_workspace_id")?),
        password_version: row.get("password_version")?,
        created_at: row.time("created_at")?,
    })
}

/// `None` if the address is taken, and then the transaction must not be committed.
pub async fn insert(
    db: &mut Connection,
    email: &str,
    password_hash: &str,
    is_admin: bool,
    now: Timestamp,
) -> Result<Option<User>> {
    let workspace: i64 = query("INSERT INTO workspaces (created_at) VALUES ($1) RETURNING id")
        .bind(now)
        .one(db, |row| row.get("id"))
        .await?;
    query("INSERT INTO workspace_counts (workspace_id) VALUES ($1)").bind(workspace).execute(db).await?;
    query(
        "INSERT INTO users (email, password_hash, is_admin, personal_workspace_id, created_at)
         VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING RETURNING *",
    )
    .bind(email)
    .bind(password_hash)
    .bind(is_admin)
    .bind(workspace)
    .bind(now)
    .optional(db, read_user)
    .await
}

pub async fn by_id(db: &mut Connection, id: UserId) -> Result<Option<User>> {
    query("SELECT * FROM users WHERE id = $1").bind(id.0).optional(db, read_user).await
}

/// The user and their password's hash.
pub async fn by_email(db: &mut Connection, email: &str) -> Result<Option<(User, String)>> {
    query("SELECT * FROM users WHERE email = $1")
        .bind(email)
        .optional(db, |row| Ok((read_user(row)?, row.get("password_hash")?)))
        .await
}

pub async fn all(db: &mut Connection) -> Result<Vec<User>> {
    query("SELECT * FROM users ORDER BY id").all(db, read_user).await
}

pub async fn any_exists(db: &mut Connection) -> Result<bool> {
    query("SELECT EXISTS (SELECT 1 FROM users) AS found").one(db, |row| row.get("found")).await
}

pub async fn set_password(db: &mut Connection, id: UserId, password_hash: &str) -> Result<User> {
    query("UPDATE users SET password_hash = $2, password_version = password_version + 1 WHERE id = $1 RETURNING *")
        .bind(id.0)
        .bind(password_hash)
        .one(db, read_user)
        .await
}

pub async fn set_preferences(db: &mut Connection, id: UserId, preferences: &Preferences) -> Result<()> {
    query("UPDATE users SET language = $2, time_zone = $3 WHERE id = $1")
        .bind(id.0)
        .bind(preferences.language.map(Language::tag))
        .bind(preferences.time_zone.as_ref().and_then(TimeZone::iana_name))
        .execute(db)
        .await
        .map(drop)
}

pub async fn insert_setup_token(db: &mut Connection, token_hash: &[u8]) -> Result<()> {
    query("INSERT INTO setup_tokens (token_hash) VALUES ($1)").bind(token_hash).execute(db).await.map(drop)
}

pub async fn has_setup_token(db: &mut Connection, token_hash: &[u8]) -> Result<bool> {
    query("SELECT EXISTS (SELECT 1 FROM setup_tokens WHERE token_hash = $1) AS found")
        .bind(token_hash)
        .one(db, |row| row.get("found"))
        .await
}

/// Returns the hashes that it deleted, so that of two racing set-ups only one sees its token.
pub async fn delete_setup_tokens(db: &mut Connection) -> Result<Vec<Vec<u8>>> {
    query("DELETE FROM setup_tokens RETURNING token_hash").all(db, |row| row.get("token_hash")).await
}
