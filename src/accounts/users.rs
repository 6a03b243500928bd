//! Adding users and changing what is stored about them.

use super::{Preferences, User, UserId};
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, message};

const MAX_EMAIL_BYTES: usize = 254;

/// An address as it is stored and compared.
pub(super) fn email_key(typed: &str) -> String {
    typed.trim().to_lowercase()
}

/// Checked details of a user who is about to be added.
pub(super) struct NewUser {
    email: String,
    password_hash: String,
}

impl NewUser {
    pub async fn check(duan: &Duan, email: &str, password: &str) -> Result<Self> {
        let email = email_key(email);
        let is_part = |part: &str| {
            !part.is_empty() && !part.contains(|c: char| c == '@' || c.is_whitespace() || c.is_control())
        };
        if email.len() > MAX_EMAIL_BYTES
            || !email.split_once('@').is_some_and(|(name, host)| is_part(name) && is_part(host))
        {
            return Err(Error::invalid("email", message!("email-invalid")));
        }
        Ok(Self { email, password_hash: duan.passwords.hash("password", password).await? })
    }

    pub async fn insert(self, duan: &Duan, mut db: Connection, is_admin: bool) -> Result<User> {
        let user =
            store::users::insert(&mut db, &self.email, &self.password_hash, is_admin, duan.now()).await?;
        let user =
            user.ok_or_else(|| Error::invalid("email", message!("email-taken", email = self.email)))?;
        db.commit().await?;
        Ok(user)
    }
}

/// Adds a user with a workspace of their own. Set-up links stop working.
pub async fn add(duan: &Duan, email: &str, password: &str, is_admin: bool) -> Result<User> {
    let new_user = NewUser::check(duan, email, password).await?;
    let mut db = duan.store.write().await?;
    store::users::delete_setup_tokens(&mut db).await?;
    new_user.insert(duan, db, is_admin).await
}

pub async fn by_email(duan: &Duan, email: &str) -> Result<Option<User>> {
    let found = store::users::by_email(&mut duan.store.read().await?, &email_key(email)).await?;
    Ok(found.map(|(user, _)| user))
}

pub async fn all(duan: &Duan) -> Result<Vec<User>> {
    Ok(store::users::all(&mut duan.store.read().await?).await?)
}

/// Sets a password, given in the input `field`, and ends all of the user's logins.
pub async fn set_password(duan: &Duan, user: UserId, field: &str, password: &str) -> Result<User> {
    let hash = duan.passwords.hash(field, password).await?;
    let mut db = duan.store.write().await?;
    let user = store::users::set_password(&mut db, user, &hash).await?;
    store::logins::delete_of_user(&mut db, user.id).await?;
    db.commit().await?;
    Ok(user)
}

pub async fn set_preferences(duan: &Duan, user: UserId, preferences: &Preferences) -> Result<()> {
    let mut db = duan.store.write().await?;
    store::users::set_preferences(&mut db, user, preferences).await?;
    Ok(db.commit().await?)
}
