//! Adds and looks up users, and changes their passwords and preferences.
//!
//! A `by` parameter is the user whom the audit log names as the author of a change. It is `None`
//! if nobody is signed in, as on the command line.

use crate::model::accounts::{NewUser, Preferences, Role, User, UserId};
use crate::model::audit::Action;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message};

const MAX_EMAIL_BYTES: usize = 254;

/// Adds a user from the command line. Any set-up link stops working.
pub async fn add(duan: &Duan, email: &str, password: &str, is_admin: bool) -> Result<User> {
    let new_user = NewUser {
        is_admin,
        is_verified: true,
        ..NewUser::with_password(duan, email, password).await?
    };
    let mut db = duan.store.write().await?;
    store::accounts::users::delete_setup_tokens(&mut db).await?;
    let user = new_user.insert(duan, &mut db, None, "command line").await?;
    db.commit().await?;
    Ok(user)
}

impl NewUser {
    /// Validates the email address and the password of an unverified user who is not an admin.
    /// Hashing the password is slow, so call this before beginning a transaction.
    pub(super) async fn with_password(duan: &Duan, email: &str, password: &str) -> Result<Self> {
        let email = parse_email(email)?;
        let password_hash = duan.limits.passwords.hash("password", password).await?;
        Ok(Self {
            email,
            password_hash: Some(password_hash),
            is_admin: false,
            is_verified: false,
        })
    }

    /// Stores the user with a personal workspace. `method` tells the audit log how they joined.
    pub(super) async fn insert(
        self,
        duan: &Duan,
        db: &mut Connection,
        by: Option<UserId>,
        method: &str,
    ) -> Result<User> {
        if !self.is_verified {
            check_email_not_reserved(duan, db, &self.email).await?;
        }
        let workspace = store::accounts::workspaces::insert(db, None, duan.now()).await?;
        let user = store::accounts::users::insert(db, &self, workspace, duan.now())
            .await?
            .ok_or_else(|| email_taken_error(&self.email))?;
        store::accounts::members::upsert(db, workspace, user.id, Role::Owner).await?;
        store::accounts::invitations::delete_fulfilled(db, &user.email, user.is_admin).await?;
        let detail = if user.is_admin {
            format!("{method}, admin")
        } else {
            method.to_owned()
        };
        audit::record(duan, db, by, Action::UserAdded, &user.email, &detail).await?;
        Ok(user)
    }
}

/// Refuses an email address that an admin has invited, so that someone who has not proved to own
/// it cannot take it first.
async fn check_email_not_reserved(duan: &Duan, db: &mut Connection, email: &str) -> Result<()> {
    let invitations = store::accounts::invitations::by_email(db, email, duan.now()).await?;
    if invitations
        .iter()
        .any(|invitation| invitation.terms.is_by_admin)
    {
        return Err(Error::invalid("email", message!("email-reserved")));
    }
    Ok(())
}

/// Returns the user with this email address, in whatever letter case it is given.
pub async fn by_email(duan: &Duan, email: &str) -> Result<Option<User>> {
    let mut db = duan.store.read().await?;
    Ok(store::accounts::users::by_email(&mut db, &normalize_email(email)).await?)
}

/// Loads the user with this id, or fails with "not found".
pub(crate) async fn load(db: &mut Connection, id: UserId) -> Result<User> {
    store::accounts::users::by_id(db, id)
        .await?
        .ok_or_else(Error::not_found)
}

/// Returns every user, oldest first.
pub async fn all(duan: &Duan) -> Result<Vec<User>> {
    let mut db = duan.store.read().await?;
    Ok(store::accounts::users::all(&mut db).await?)
}

/// Sets the user's password and ends all of their sessions. An error names the input `field`.
pub async fn set_password(
    duan: &Duan,
    by: Option<UserId>,
    user: UserId,
    field: &str,
    password: &str,
) -> Result<User> {
    let hash = duan.limits.passwords.hash(field, password).await?;
    let mut db = duan.store.write().await?;
    let user = set_password_hash(duan, &mut db, by, user, &hash).await?;
    db.commit().await?;
    Ok(user)
}

/// Stores a new password hash, and ends the user's sessions and password reset links.
pub(super) async fn set_password_hash(
    duan: &Duan,
    db: &mut Connection,
    by: Option<UserId>,
    user: UserId,
    hash: &str,
) -> Result<User> {
    store::accounts::users::set_password(db, user, hash).await?;
    store::accounts::password_resets::delete_of_user(db, user).await?;
    let user = end_sessions(db, user).await?;
    audit::record(duan, db, by, Action::PasswordChanged, &user.email, "").await?;
    Ok(user)
}

/// Signs the user out everywhere. Returns the user with the new password version, which any later
/// session has to carry.
pub(crate) async fn end_sessions(db: &mut Connection, user: UserId) -> Result<User> {
    let user = store::accounts::users::increment_password_version(db, user).await?;
    store::accounts::sessions::delete_of_user(db, user.id).await?;
    Ok(user)
}

/// Replaces the user's language and time zone.
pub async fn set_preferences(duan: &Duan, user: UserId, preferences: &Preferences) -> Result<()> {
    let mut db = duan.store.write().await?;
    store::accounts::users::set_preferences(&mut db, user, preferences).await?;
    db.commit().await?;
    Ok(())
}

/// Stores the preferences that `change` computes from the current ones, within one transaction.
pub async fn change_preferences(
    duan: &Duan,
    user: UserId,
    change: impl FnOnce(Preferences) -> Result<Preferences>,
) -> Result<()> {
    let mut db = store::accounts::begin_change(&duan.store).await?;
    let current = load(&mut db, user).await?.preferences;
    let preferences = change(current)?;
    store::accounts::users::set_preferences(&mut db, user, &preferences).await?;
    db.commit().await?;
    Ok(())
}

/// Returns an email address in the form in which it is stored and compared.
pub(crate) fn normalize_email(input: &str) -> String {
    input.trim().to_lowercase()
}

/// Normalizes an email address, and refuses it unless it looks like one `name@host`.
pub(crate) fn parse_email(input: &str) -> Result<String> {
    let email = normalize_email(input);
    let is_valid = email.len() <= MAX_EMAIL_BYTES
        && email
            .split_once('@')
            .is_some_and(|(name, host)| is_valid_email_part(name) && is_valid_email_part(host));
    if is_valid {
        Ok(email)
    } else {
        Err(Error::invalid("email", message!("email-invalid")))
    }
}

fn is_valid_email_part(part: &str) -> bool {
    let is_forbidden = |character: char| {
        "@<>,;".contains(character) || character.is_whitespace() || character.is_control()
    };
    !part.is_empty() && !part.contains(is_forbidden)
}

pub(super) fn email_taken_error(email: &str) -> Error {
    Error::invalid("email", message!("email-taken", email = email))
}
