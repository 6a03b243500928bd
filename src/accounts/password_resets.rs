//! Links that set a new password. They do not take the place of the second step.

use std::sync::Arc;

use jiff::SignedDuration;

use super::{Ticket, users};
use crate::http::client_address::ClientAddress;
use crate::i18n::Language;
use crate::model::accounts::{Admin, User, UserId};
use crate::model::audit::Action;
use crate::model::secret;
use crate::{Duan, Error, Result, audit, message, store};

pub const ROUTE: &str = "/-/reset";
/// An admin may have to pass the link on by hand.
const HOURS_FROM_AN_ADMIN: i64 = 24;
const HOURS_ON_REQUEST: i64 = 1;

/// Earlier links stop working. The old password works until this one is used.
pub async fn issue(duan: &Duan, admin: Admin, user: UserId) -> Result<Ticket> {
    let user = users::stored(&mut duan.store.read().await?, user).await?;
    send(duan, &user, Some(admin), user.language()).await
}

/// Mails a link if the address has an account with a password, and does not tell whether it has.
pub async fn request(
    duan: &Arc<Duan>,
    email: &str,
    client: ClientAddress,
    language: Language,
) -> Result<()> {
    check_offered(duan)?;
    let (duan, email) = (duan.clone(), users::parse_email(email)?);
    duan.limits
        .throttles
        .requests_by_address
        .take(client.subscriber(), duan.now())
        .await?;
    duan.limits
        .throttles
        .mails_by_recipient
        .take(email.clone(), duan.now())
        .await?;
    tokio::spawn(async move {
        let sending = async {
            match users::by_email(&duan, &email)
                .await?
                .filter(|user| user.has_password && !user.is_suspended)
            {
                Some(user) => send(&duan, &user, None, language).await.map(drop),
                None => Ok(()),
            }
        };
        sending
            .await
            .inspect_err(|error| tracing::warn!(%error, "could not send a link for a new password"))
    });
    Ok(())
}

pub fn check_offered(duan: &Duan) -> Result<()> {
    duan.config
        .mail
        .as_ref()
        .map(drop)
        .ok_or_else(|| Error::forbidden(message!("reset-needs-admin")))
}

async fn send(
    duan: &Duan,
    user: &User,
    admin: Option<Admin>,
    language: Language,
) -> Result<Ticket> {
    let (by, hours) = admin.map_or((None, HOURS_ON_REQUEST), |admin| {
        (admin.user(), HOURS_FROM_AN_ADMIN)
    });
    let (token, expires_at) = (
        secret::random_token()?,
        duan.now() + SignedDuration::from_hours(hours),
    );
    let mut db = duan.store.write().await?;
    // A stranger's request must not void the link that the user is about to open.
    if admin.is_some() {
        store::accounts::password_resets::delete_for(&mut db, user.id).await?;
    }
    store::accounts::password_resets::insert(
        &mut db,
        &secret::sha256(&token),
        user.id,
        by,
        expires_at,
    )
    .await?;
    audit::record(
        duan,
        &mut db,
        by,
        Action::ResetIssued,
        &user.email,
        if admin.is_some() { "" } else { "on request" },
    )
    .await?;
    db.commit().await?;

    let (url, site) = (
        format!("{}{ROUTE}?token={token}", duan.config.public_url),
        duan.config.public_url.host(),
    );
    let body = message!("mail-reset", site = site, url = url.as_str(), hours = hours);
    let was_mailed = match &duan.config.mail {
        Some(mail) => {
            mail.send(
                &user.email,
                language,
                message!("mail-reset-subject", site = site),
                body,
            )
            .await
        }
        None => false,
    };
    Ok(Ticket {
        email: user.email.clone(),
        url: Some(url),
        was_mailed,
        expires_at,
    })
}

fn spent() -> Error {
    Error::forbidden(message!("reset-spent"))
}

pub async fn user_of(duan: &Duan, token: &str) -> Result<User> {
    let db = &mut duan.store.read().await?;
    let user = store::accounts::password_resets::user(db, &secret::sha256(token), duan.now())
        .await?
        .ok_or_else(spent)?;
    users::stored(db, user).await
}

/// Ends all of the user's logins.
pub async fn redeem(duan: &Duan, token: &str, password: &str) -> Result<User> {
    let user = user_of(duan, token).await?;
    let hash = duan.limits.passwords.hash("password", password).await?;
    let mut db = duan.store.write().await?;
    if !store::accounts::password_resets::spend(&mut db, &secret::sha256(token)).await? {
        return Err(spent());
    }
    if !user.is_verified {
        // Whoever signed up with this address may have been someone else.
        store::accounts::api_keys::delete_of_user(&mut db, user.id).await?;
        super::two_factor::remove(duan, &mut db, Some(user.id), &user).await?;
        store::accounts::users::set_verified(&mut db, user.id).await?;
    }
    let user = users::store_password(duan, &mut db, Some(user.id), user.id, &hash).await?;
    Ok(db.commit().await.map(|()| user)?)
}
