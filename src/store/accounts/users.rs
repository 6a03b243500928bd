//! Users, and the tokens that admit the first of them.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::i18n::Language;
use crate::model::accounts::{NewUser, Preferences, User, UserId, WorkspaceId};
use crate::model::paging::Window;
use crate::store::db::query::{Row, query};
use crate::store::{Connection, Result};

fn read_user(row: &Row) -> Result<User> {
    Ok(User {
        id: UserId(row.get("id")?),
        email: row.get("email")?,
        is_admin: row.get("is_admin")?,
        is_suspended: row.get("is_suspended")?,
        is_verified: row.get("is_verified")?,
        has_password: row.get::<Option<String>>("password_hash")?.is_some(),
        has_two_factor: row.get::<Option<Vec<u8>>>("totp_secret")?.is_some(),
        link_count: row.get("link_count")?,
        signed_in_at: row.optional_time("signed_in_at")?,
        preferences: Preferences {
            language: row
                .get::<Option<String>>("language")?
                .and_then(|tag| Language::from_tag(&tag)),
            time_zone: row
                .get::<Option<String>>("time_zone")?
                .and_then(|name| TimeZone::get(&name).ok()),
        },
        personal_workspace: WorkspaceId(row.get("personal_workspace_id")?),
        password_version: row.get("password_version")?,
        created_at: row.time("created_at")?,
    })
}

/// `None` if the address is taken, and then the transaction must not be committed.
pub async fn insert(
    db: &mut Connection,
    user: &NewUser,
    workspace: WorkspaceId,
    now: Timestamp,
) -> Result<Option<User>> {
    query(
        "INSERT INTO users (email, password_hash, is_admin, is_verified, personal_workspace_id, created_at)
         VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING RETURNING *",
    )
    .bind(user.email.as_str())
    .bind(user.password_hash.as_deref())
    .bind(user.is_admin)
    .bind(user.is_verified)
    .bind(workspace.0)
    .bind(now)
    .optional(db, read_user)
    .await
}

pub async fn by_id(db: &mut Connection, id: UserId) -> Result<Option<User>> {
    query("SELECT * FROM users WHERE id = $1")
        .bind(id.0)
        .optional(db, read_user)
        .await
}

/// The user and their password's hash.
pub async fn by_email(db: &mut Connection, email: &str) -> Result<Option<(User, Option<String>)>> {
    query("SELECT * FROM users WHERE email = $1")
        .bind(email)
        .optional(db, |row| Ok((read_user(row)?, row.get("password_hash")?)))
        .await
}

pub async fn all(db: &mut Connection) -> Result<Vec<User>> {
    query("SELECT * FROM users ORDER BY id")
        .all(db, read_user)
        .await
}

/// Those whose address holds `search`.
pub async fn page(db: &mut Connection, search: &str, window: Window) -> Result<Vec<User>> {
    query(format!(
        "SELECT * FROM users WHERE id <= $1 AND {}(email, $2) > 0 ORDER BY id DESC LIMIT $3",
        db.position()
    ))
    .bind(window.latest)
    .bind(search)
    .bind(Window::ROWS)
    .all(db, read_user)
    .await
}

pub async fn find(db: &mut Connection, ids: &[UserId]) -> Result<Vec<User>> {
    query("SELECT * FROM users WHERE id IN ")
        .list(ids.iter().map(|id| id.0))
        .all(db, read_user)
        .await
}

/// Those who are not suspended.
pub async fn admins(db: &mut Connection) -> Result<Vec<User>> {
    query("SELECT * FROM users WHERE is_admin AND NOT is_suspended ORDER BY id")
        .all(db, read_user)
        .await
}

pub async fn set_standing(db: &mut Connection, user: &User) -> Result<()> {
    let update = query("UPDATE users SET is_admin = $2, is_suspended = $3 WHERE id = $1");
    update
        .bind(user.id.0)
        .bind(user.is_admin)
        .bind(user.is_suspended)
        .execute(db)
        .await
        .map(drop)
}

pub async fn set_verified(db: &mut Connection, id: UserId) -> Result<()> {
    query("UPDATE users SET is_verified = TRUE WHERE id = $1")
        .bind(id.0)
        .execute(db)
        .await
        .map(drop)
}

/// Voids the user's logins, also one that is just beginning.
pub async fn raise_password_version(db: &mut Connection, id: UserId) -> Result<User> {
    let update =
        query("UPDATE users SET password_version = password_version + 1 WHERE id = $1 RETURNING *");
    update.bind(id.0).one(db, read_user).await
}

pub async fn note_sign_in(db: &mut Connection, id: UserId, now: Timestamp) -> Result<()> {
    query("UPDATE users SET signed_in_at = $2 WHERE id = $1")
        .bind(id.0)
        .bind(now)
        .execute(db)
        .await
        .map(drop)
}

pub async fn delete(db: &mut Connection, id: UserId) -> Result<()> {
    query("DELETE FROM users WHERE id = $1")
        .bind(id.0)
        .execute(db)
        .await
        .map(drop)
}

pub async fn any_exists(db: &mut Connection) -> Result<bool> {
    query("SELECT EXISTS (SELECT 1 FROM users) AS found")
        .one(db, |row| row.get("found"))
        .await
}

pub async fn set_password(db: &mut Connection, id: UserId, password_hash: &str) -> Result<()> {
    query("UPDATE users SET password_hash = $2 WHERE id = $1")
        .bind(id.0)
        .bind(password_hash)
        .execute(db)
        .await
        .map(drop)
}

pub async fn set_preferences(
    db: &mut Connection,
    id: UserId,
    preferences: &Preferences,
) -> Result<()> {
    query("UPDATE users SET language = $2, time_zone = $3 WHERE id = $1")
        .bind(id.0)
        .bind(preferences.language.map(Language::tag))
        .bind(preferences.time_zone.as_ref().and_then(TimeZone::iana_name))
        .execute(db)
        .await
        .map(drop)
}

pub async fn insert_setup_token(db: &mut Connection, token_hash: &[u8]) -> Result<()> {
    query("INSERT INTO setup_tokens (token_hash) VALUES ($1)")
        .bind(token_hash)
        .execute(db)
        .await
        .map(drop)
}

pub async fn has_setup_token(db: &mut Connection, token_hash: &[u8]) -> Result<bool> {
    query("SELECT EXISTS (SELECT 1 FROM setup_tokens WHERE token_hash = $1) AS found")
        .bind(token_hash)
        .one(db, |row| row.get("found"))
        .await
}

/// Returns the hashes that it deleted, so that of two racing set-ups only one sees its token.
pub async fn delete_setup_tokens(db: &mut Connection) -> Result<Vec<Vec<u8>>> {
    query("DELETE FROM setup_tokens RETURNING token_hash")
        .all(db, |row| row.get("token_hash"))
        .await
}
