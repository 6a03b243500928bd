//! Adding users and changing what is stored about them.

use crate::model::accounts::{NewUser, Preferences, Role, User, UserId};
use crate::model::audit::Action;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message};

const MAX_EMAIL_BYTES: usize = 254;

/// An address as it is stored and compared.
pub(crate) fn email_key(typed: &str) -> String {
    typed.trim().to_lowercase()
}

pub(crate) fn parse_email(typed: &str) -> Result<String> {
    let email = email_key(typed);
    let is_part = |part: &str| {
        !part.is_empty()
            && !part.contains(|c: char| "@<>,;".contains(c) || c.is_whitespace() || c.is_control())
    };
    let is_an_address = email.len() <= MAX_EMAIL_BYTES
        && email
            .split_once('@')
            .is_some_and(|(name, host)| is_part(name) && is_part(host));
    if is_an_address {
        Ok(email)
    } else {
        Err(Error::invalid("email", message!("email-invalid")))
    }
}

pub(super) fn email_taken(email: &str) -> Error {
    Error::invalid("email", message!("email-taken", email = email))
}

impl NewUser {
    /// Hashing takes a while, so this comes before any transaction.
    pub(super) async fn check(duan: &Duan, email: &str, password: &str) -> Result<Self> {
        let email = parse_email(email)?;
        let password_hash = Some(duan.limits.passwords.hash("password", password).await?);
        Ok(Self {
            email,
            password_hash,
            is_admin: false,
            is_verified: false,
        })
    }

    /// With a workspace of their own. `means` is for the audit log.
    pub(super) async fn insert(
        self,
        duan: &Duan,
        db: &mut Connection,
        by: Option<UserId>,
        means: &str,
    ) -> Result<User> {
        if !self.is_verified
            && store::accounts::invitations::to_address(db, &self.email, duan.now())
                .await?
                .iter()
                .any(|open| open.offer.is_by_admin)
        {
            return Err(Error::invalid("email", message!("email-reserved")));
        }
        let workspace = store::accounts::workspaces::insert(db, None, duan.now()).await?;
        let user = store::accounts::users::insert(db, &self, workspace, duan.now())
            .await?
            .ok_or_else(|| email_taken(&self.email))?;
        store::accounts::members::put(db, workspace, user.id, Role::Owner).await?;
        store::accounts::invitations::delete_needless(db, &user.email, user.is_admin).await?;
        let detail = if user.is_admin {
            format!("{means}, admin")
        } else {
            means.to_owned()
        };
        audit::record(duan, db, by, Action::UserAdded, &user.email, &detail)
            .await
            .map(|()| user)
    }
}

/// For the operator. Set-up links stop working.
pub async fn add(duan: &Duan, email: &str, password: &str, is_admin: bool) -> Result<User> {
    let new_user = NewUser {
        is_admin,
        is_verified: true,
        ..NewUser::check(duan, email, password).await?
    };
    let mut db = duan.store.write().await?;
    store::accounts::users::delete_setup_tokens(&mut db).await?;
    let user = new_user.insert(duan, &mut db, None, "command line").await?;
    Ok(db.commit().await.map(|()| user)?)
}

pub async fn by_email(duan: &Duan, email: &str) -> Result<Option<User>> {
    let found =
        store::accounts::users::by_email(&mut duan.store.read().await?, &email_key(email)).await?;
    Ok(found.map(|(user, _)| user))
}

pub(crate) async fn stored(db: &mut Connection, id: UserId) -> Result<User> {
    store::accounts::users::by_id(db, id)
        .await?
        .ok_or_else(Error::not_found)
}

pub async fn all(duan: &Duan) -> Result<Vec<User>> {
    Ok(store::accounts::users::all(&mut duan.store.read().await?).await?)
}

/// Sets a password, given in the input `field`, and ends all of the user's logins.
pub async fn set_password(
    duan: &Duan,
    by: Option<UserId>,
    user: UserId,
    field: &str,
    password: &str,
) -> Result<User> {
    let hash = duan.limits.passwords.hash(field, password).await?;
    let mut db = duan.store.write().await?;
    let user = store_password(duan, &mut db, by, user, &hash).await?;
    Ok(db.commit().await.map(|()| user)?)
}

pub(super) async fn store_password(
    duan: &Duan,
    db: &mut Connection,
    by: Option<UserId>,
    user: UserId,
    hash: &str,
) -> Result<User> {
    store::accounts::users::set_password(db, user, hash).await?;
    store::accounts::password_resets::delete_for(db, user).await?;
    let user = end_logins(db, user).await?;
    audit::record(duan, db, by, Action::PasswordChanged, &user.email, "")
        .await
        .map(|()| user)
}

pub(crate) async fn end_logins(db: &mut Connection, user: UserId) -> Result<User> {
    let user = store::accounts::users::raise_password_version(db, user).await?;
    Ok(store::accounts::sessions::delete_of_user(db, user.id)
        .await
        .map(|()| user)?)
}

pub async fn set_preferences(duan: &Duan, user: UserId, preferences: &Preferences) -> Result<()> {
    let mut db = duan.store.write().await?;
    store::accounts::users::set_preferences(&mut db, user, preferences).await?;
    Ok(db.commit().await?)
}

/// Stores what `change` makes of the user's preferences.
pub async fn change_preferences(
    duan: &Duan,
    user: UserId,
    change: impl FnOnce(Preferences) -> Result<Preferences>,
) -> Result<()> {
    let mut db = store::accounts::begin_change(&duan.store).await?;
    let preferences = change(stored(&mut db, user).await?.preferences)?;
    store::accounts::users::set_preferences(&mut db, user, &preferences).await?;
    Ok(db.commit().await?)
}
