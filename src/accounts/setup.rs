//! First-run set-up: while there are no users, a one-time link creates the first admin.

use crate::model::accounts::{NewUser, User};
use crate::model::secret;
use crate::{Duan, Error, Result, message, store};

/// Returns whether the site still has to be set up, because it has no users.
pub async fn is_needed(duan: &Duan) -> Result<bool> {
    let mut db = duan.store.read().await?;
    let has_users = store::accounts::users::any_exists(&mut db).await?;
    Ok(!has_users)
}

/// Returns a new token for a set-up link, or `None` if the site has users. All tokens stop working
/// once the first user exists.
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

/// Refuses a token that is unknown, and any token once the site has users.
pub async fn check_token(duan: &Duan, token: &str) -> Result<()> {
    let mut db = duan.store.read().await?;
    let is_known = store::accounts::users::has_setup_token(&mut db, &secret::sha256(token)).await?;
    drop(db);
    if is_known && is_needed(duan).await? {
        Ok(())
    } else {
        Err(invalid_token_error())
    }
}

/// Creates the first admin for the holder of a valid token, and deletes all set-up tokens.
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
        ..NewUser::with_password(duan, email, password).await?
    };
    let mut db = duan.store.write().await?;
    // Of two concurrent set-ups, only the first finds its token among the deleted ones.
    let deleted_hashes = store::accounts::users::delete_setup_tokens(&mut db).await?;
    if !deleted_hashes.contains(&secret::sha256(token)) {
        return Err(invalid_token_error());
    }
    let user = new_user.insert(duan, &mut db, None, "set-up link").await?;
    db.commit().await?;
    Ok(user)
}

fn invalid_token_error() -> Error {
    Error::forbidden(message!("setup-link-spent"))
}
