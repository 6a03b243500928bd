//! The one-time link that makes the first admin.

use crate::model::accounts::{NewUser, User};
use crate::model::secret;
use crate::{Duan, Error, Result, message, store};

pub async fn is_needed(duan: &Duan) -> Result<bool> {
    Ok(!store::accounts::users::any_exists(&mut duan.store.read().await?).await?)
}

/// A new token, while no user exists. Every token dies with the first user.
pub async fn issue_token(duan: &Duan) -> Result<Option<String>> {
    if !is_needed(duan).await? {
        return Ok(None);
    }
    let token = secret::random_token()?;
    let mut db = duan.store.write().await?;
    store::accounts::users::insert_setup_token(&mut db, &secret::sha256(&token)).await?;
    db.commit().await?;
    Ok(Some(token))
}

pub async fn check_token(duan: &Duan, token: &str) -> Result<()> {
    let is_known = store::accounts::users::has_setup_token(
        &mut duan.store.read().await?,
        &secret::sha256(token),
    )
    .await?;
    if is_known && is_needed(duan).await? {
        Ok(())
    } else {
        Err(spent())
    }
}

pub async fn create_first_admin(
    duan: &Duan,
    token: &str,
    email: &str,
    password: &str,
) -> Result<User> {
    check_token(duan, token).await?;
    let new_user = NewUser {
        is_admin: true,
        is_verified: true,
        ..NewUser::check(duan, email, password).await?
    };
    let mut db = duan.store.write().await?;
    if !store::accounts::users::delete_setup_tokens(&mut db)
        .await?
        .contains(&secret::sha256(token))
    {
        return Err(spent());
    }
    let user = new_user.insert(duan, &mut db, None, "set-up link").await?;
    Ok(db.commit().await.map(|()| user)?)
}

fn spent() -> Error {
    Error::forbidden(message!("setup-link-spent"))
}
