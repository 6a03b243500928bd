//! SQL for users, and for the set-up tokens with which the first user is created.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::i18n::Language;
use crate::model::accounts::{NewUser, Preferences, User, UserId, WorkspaceId};
use crate::model::paging::IdWindow;
use crate::store::db::query::{Row, query};
use crate::store::{Connection, Result};

/// A user together with what their password is checked against.
pub struct Credentials {
    pub user: User,
    /// The hash is `None` if the user has only ever signed in through an OpenID provider.
    pub password_hash: Option<String>,
}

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
        preferences: read_preferences(row)?,
        personal_workspace: WorkspaceId(row.get("personal_workspace_id")?),
        password_version: row.get("password_version")?,
        created_at: row.time("created_at")?,
    })
}

/// Reads a user's preferences. A language or time zone that is not known counts as not chosen.
fn read_preferences(row: &Row) -> Result<Preferences> {
    let language: Option<String> = row.get("language")?;
    let time_zone: Option<String> = row.get("time_zone")?;
    Ok(Preferences {
        language: language.and_then(|tag| Language::from_tag(&tag)),
        time_zone: time_zone.and_then(|name| TimeZone::get(&name).ok()),
        has_shortcuts_off: row.get("has_shortcuts_off")?,
    })
}

/// Inserts a user whose personal workspace is `workspace`. Returns `None` if the email address is
/// taken. The transaction must then not be committed, since the workspace would have no owner.
pub async fn insert(
    db: &mut Connection,
    user: &NewUser,
    workspace: WorkspaceId,
    now: Timestamp,
) -> Result<Option<User>> {
    query(
        "INSERT INTO users
             (email, password_hash, is_admin, is_verified, personal_workspace_id, created_at)
         VALUES ($1, $2, $3, $4, $5, $6)
         ON CONFLICT DO NOTHING
         RETURNING *",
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

/// Returns the user with this id.
pub async fn by_id(db: &mut Connection, id: UserId) -> Result<Option<User>> {
    query("SELECT * FROM users WHERE id = $1")
        .bind(id.0)
        .optional(db, read_user)
        .await
}

/// Returns the user with this email address, which must be normalized already.
pub async fn by_email(db: &mut Connection, email: &str) -> Result<Option<User>> {
    let credentials = find_credentials(db, email).await?;
    Ok(credentials.map(|credentials| credentials.user))
}

/// Returns the user with this normalized email address, and the hash of their password.
pub async fn find_credentials(db: &mut Connection, email: &str) -> Result<Option<Credentials>> {
    query("SELECT * FROM users WHERE email = $1")
        .bind(email)
        .optional(db, |row| {
            Ok(Credentials {
                user: read_user(row)?,
                password_hash: row.get("password_hash")?,
            })
        })
        .await
}

/// Returns every user, oldest first.
pub async fn all(db: &mut Connection) -> Result<Vec<User>> {
    query("SELECT * FROM users ORDER BY id")
        .all(db, read_user)
        .await
}

/// Returns the rows for one page of the users whose email address contains `search`, newest first.
pub async fn page(db: &mut Connection, search: &str, window: IdWindow) -> Result<Vec<User>> {
    // SQLite and Postgres have different names for the function that finds a substring.
    let position = db.strpos_function();
    query(format!(
        "SELECT * FROM users
         WHERE id <= $1 AND {position}(email, $2) > 0
         ORDER BY id DESC
         LIMIT $3"
    ))
    .bind(window.max_id)
    .bind(search)
    .bind(IdWindow::ROWS)
    .all(db, read_user)
    .await
}

/// Returns the users with these ids. An unknown id is skipped.
pub async fn find(db: &mut Connection, ids: &[UserId]) -> Result<Vec<User>> {
    query("SELECT * FROM users WHERE id IN ")
        .list(ids.iter().map(|id| id.0))
        .all(db, read_user)
        .await
}

/// Returns the admins who are not suspended.
pub async fn active_admins(db: &mut Connection) -> Result<Vec<User>> {
    query("SELECT * FROM users WHERE is_admin AND NOT is_suspended ORDER BY id")
        .all(db, read_user)
        .await
}

/// Stores the user's `is_admin` and `is_suspended`.
pub async fn set_role_and_suspension(db: &mut Connection, user: &User) -> Result<()> {
    query("UPDATE users SET is_admin = $2, is_suspended = $3 WHERE id = $1")
        .bind(user.id.0)
        .bind(user.is_admin)
        .bind(user.is_suspended)
        .execute(db)
        .await?;
    Ok(())
}

/// Records that the email address is known to belong to the user.
pub async fn set_verified(db: &mut Connection, id: UserId) -> Result<()> {
    query("UPDATE users SET is_verified = TRUE WHERE id = $1")
        .bind(id.0)
        .execute(db)
        .await?;
    Ok(())
}

/// Invalidates the user's sessions, even one that is just being created: a session is valid only
/// for the password version under which it began. Returns the updated user.
pub async fn increment_password_version(db: &mut Connection, id: UserId) -> Result<User> {
    query(
        "UPDATE users SET password_version = password_version + 1
         WHERE id = $1
         RETURNING *",
    )
    .bind(id.0)
    .one(db, read_user)
    .await
}

/// Stores `now` as the time of the user's last sign-in.
pub async fn record_sign_in(db: &mut Connection, id: UserId, now: Timestamp) -> Result<()> {
    query("UPDATE users SET signed_in_at = $2 WHERE id = $1")
        .bind(id.0)
        .bind(now)
        .execute(db)
        .await?;
    Ok(())
}

/// Deletes the user's row.
pub async fn delete(db: &mut Connection, id: UserId) -> Result<()> {
    query("DELETE FROM users WHERE id = $1")
        .bind(id.0)
        .execute(db)
        .await?;
    Ok(())
}

/// Returns whether there is at least one user.
pub async fn any_exists(db: &mut Connection) -> Result<bool> {
    query("SELECT EXISTS (SELECT 1 FROM users) AS found")
        .one(db, |row| row.get("found"))
        .await
}

/// Stores a new password hash for the user.
pub async fn set_password(db: &mut Connection, id: UserId, password_hash: &str) -> Result<()> {
    query("UPDATE users SET password_hash = $2 WHERE id = $1")
        .bind(id.0)
        .bind(password_hash)
        .execute(db)
        .await?;
    Ok(())
}

/// Stores how the user wants pages to be shown.
pub async fn set_preferences(
    db: &mut Connection,
    id: UserId,
    preferences: &Preferences,
) -> Result<()> {
    query("UPDATE users SET language = $2, time_zone = $3, has_shortcuts_off = $4 WHERE id = $1")
        .bind(id.0)
        .bind(preferences.language.map(Language::tag))
        .bind(preferences.time_zone.as_ref().and_then(TimeZone::iana_name))
        .bind(preferences.has_shortcuts_off)
        .execute(db)
        .await?;
    Ok(())
}

/// Stores the hash of a token that may create the first admin.
pub async fn insert_setup_token(db: &mut Connection, token_hash: &[u8]) -> Result<()> {
    query("INSERT INTO setup_tokens (token_hash) VALUES ($1)")
        .bind(token_hash)
        .execute(db)
        .await?;
    Ok(())
}

/// Returns whether a set-up token with this hash is stored.
pub async fn has_setup_token(db: &mut Connection, token_hash: &[u8]) -> Result<bool> {
    query("SELECT EXISTS (SELECT 1 FROM setup_tokens WHERE token_hash = $1) AS found")
        .bind(token_hash)
        .one(db, |row| row.get("found"))
        .await
}

/// Deletes all set-up tokens. Returns their hashes, so that of two racing set-ups only one finds
/// its token among them.
pub async fn delete_setup_tokens(db: &mut Connection) -> Result<Vec<Vec<u8>>> {
    query("DELETE FROM setup_tokens RETURNING token_hash")
        .all(db, |row| row.get("token_hash"))
        .await
}
