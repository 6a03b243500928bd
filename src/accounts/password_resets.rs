//! One-time links that let a user set a new password. An admin issues one, or a user requests one
//! by mail. Such a link does not replace the second factor at sign-in.

use std::sync::Arc;

use jiff::SignedDuration;

use super::{Ticket, two_factor, users};
use crate::http::client_address::ClientAddress;
use crate::i18n::Language;
use crate::model::accounts::{Admin, User, UserId};
use crate::model::audit::Action;
use crate::model::secret;
use crate::{Duan, Error, Result, audit, message, store};

/// The page that a reset link opens.
pub const ROUTE: &str = "/-/reset";
/// A link from an admin lasts longer, since the admin may have to pass it on by hand.
const ADMIN_LINK_HOURS: i64 = 24;
const REQUESTED_LINK_HOURS: i64 = 1;

/// Issues a reset link on an admin's behalf, and mails it if the server can. The user's earlier
/// links stop working. Their old password works until this link is used.
pub async fn issue(duan: &Duan, admin: Admin, user: UserId) -> Result<Ticket> {
    let user = users::load(&mut duan.store.read().await?, user).await?;
    create_and_mail(duan, &user, Some(admin), user.language()).await
}

/// Handles "forgot my password": mails a link if the email address has an account with a password.
/// The work is done in the background, so that the response does not reveal whether it has.
pub async fn request(
    duan: &Arc<Duan>,
    email: &str,
    client: ClientAddress,
    language: Language,
) -> Result<()> {
    check_self_service(duan)?;
    let email = users::parse_email(email)?;
    let throttles = &duan.limits.throttles;
    throttles
        .account_requests_by_ip
        .take(client.subscriber(), duan.now())
        .await?;
    throttles
        .mails_by_recipient
        .take(email.clone(), duan.now())
        .await?;

    let duan = duan.clone();
    tokio::spawn(async move {
        if let Err(error) = mail_if_eligible(&duan, &email, language).await {
            tracing::warn!(%error, "could not send a link for a new password");
        }
    });
    Ok(())
}

/// Refuses if users cannot request a link by themselves, because the server sends no mail.
pub fn check_self_service(duan: &Duan) -> Result<()> {
    if duan.config.mail.is_none() {
        return Err(Error::forbidden(message!("reset-needs-admin")));
    }
    Ok(())
}

/// Returns the user whose password the token may reset, without using the token up.
pub async fn find_user(duan: &Duan, token: &str) -> Result<User> {
    let token_hash = secret::sha256(token);
    let mut db = duan.store.read().await?;
    let user = store::accounts::password_resets::find_user(&mut db, &token_hash, duan.now())
        .await?
        .ok_or_else(invalid_token_error)?;
    users::load(&mut db, user).await
}

/// Uses up the token to set a new password, which ends all of the user's sessions.
pub async fn redeem(duan: &Duan, token: &str, password: &str) -> Result<User> {
    let user = find_user(duan, token).await?;
    let password_hash = duan.limits.passwords.hash("password", password).await?;
    let token_hash = secret::sha256(token);

    let mut db = duan.store.write().await?;
    let was_unused = store::accounts::password_resets::consume(&mut db, &token_hash).await?;
    if !was_unused {
        return Err(invalid_token_error());
    }
    if !user.is_verified {
        // The link proves the email address for the first time. Whoever signed up with it may have
        // been someone else, so the credentials that they could have added are removed.
        store::accounts::api_keys::delete_of_user(&mut db, user.id).await?;
        store::accounts::identities::delete_of_user(&mut db, user.id).await?;
        two_factor::remove(duan, &mut db, Some(user.id), &user).await?;
        store::accounts::users::set_verified(&mut db, user.id).await?;
    }
    let user =
        users::set_password_hash(duan, &mut db, Some(user.id), user.id, &password_hash).await?;
    db.commit().await?;
    Ok(user)
}

/// Mails a link if the email address belongs to a user who has a password and is not suspended.
async fn mail_if_eligible(duan: &Duan, email: &str, language: Language) -> Result<()> {
    if let Some(user) = users::by_email(duan, email).await?
        && user.has_password
        && !user.is_suspended
    {
        create_and_mail(duan, &user, None, language).await?;
    }
    Ok(())
}

/// Stores a new link, and mails it if the server can. `admin` is `None` if the link was requested
/// through the public form.
async fn create_and_mail(
    duan: &Duan,
    user: &User,
    admin: Option<Admin>,
    language: Language,
) -> Result<Ticket> {
    let by = admin.and_then(Admin::user);
    let hours = if admin.is_some() {
        ADMIN_LINK_HOURS
    } else {
        REQUESTED_LINK_HOURS
    };
    let token = secret::random_token()?;
    let token_hash = secret::sha256(&token);
    let expires_at = duan.now() + SignedDuration::from_hours(hours);

    let mut db = duan.store.write().await?;
    // Only an admin's link replaces the earlier ones. Anybody can use the public form, and a
    // stranger's request must not invalidate the link that the user is about to open.
    if admin.is_some() {
        store::accounts::password_resets::delete_of_user(&mut db, user.id).await?;
    }
    store::accounts::password_resets::insert(&mut db, &token_hash, user.id, by, expires_at).await?;
    let detail = if admin.is_some() { "" } else { "on request" };
    audit::record(duan, &mut db, by, Action::ResetIssued, &user.email, detail).await?;
    db.commit().await?;

    let url = format!("{}{ROUTE}?token={token}", duan.config.public_url);
    let was_mailed = mail_link(duan, &user.email, language, &url, hours).await;
    Ok(Ticket {
        email: user.email.clone(),
        url: Some(url),
        was_mailed,
        expires_at,
    })
}

/// Mails a link that is valid for `hours`. Returns false if the server sends no mail, or failed to.
async fn mail_link(duan: &Duan, email: &str, language: Language, url: &str, hours: i64) -> bool {
    let Some(mailer) = &duan.config.mail else {
        return false;
    };
    let site = duan.config.public_url.host();
    let subject = message!("mail-reset-subject", site = site);
    let body = message!("mail-reset", site = site, url = url, hours = hours);
    mailer.send(email, language, subject, body).await
}

fn invalid_token_error() -> Error {
    Error::forbidden(message!("reset-spent"))
}
