//! Getting an account without being invited, where the policy allows it.

use std::sync::Arc;

use super::{invitations, users};
use crate::http::client_address::ClientAddress;
use crate::i18n::Language;
use crate::model::accounts::{NewUser, Offer, User};
use crate::model::site::SignUp;
use crate::{Duan, Error, Result, message, store};

pub fn check_open(duan: &Duan) -> Result<()> {
    if duan.site().policy.sign_up == SignUp::Open {
        Ok(())
    } else {
        Err(Error::forbidden(message!("sign-up-closed")))
    }
}

/// Where there is mail, the password is chosen later, through a mailed link, and there is no user yet.
pub async fn sign_up(
    duan: &Arc<Duan>,
    email: &str,
    password: &str,
    client: ClientAddress,
    language: Language,
) -> Result<Option<User>> {
    check_open(duan)?;
    let email = users::parse_email(email)?;
    duan.site()
        .policy
        .check_mail_domain(&email, duan.config.mail.is_some())?;
    duan.limits
        .throttles
        .requests_by_address
        .take(client.subscriber(), duan.now())
        .await?;
    if duan.config.mail.is_some() {
        duan.limits
            .throttles
            .mails_by_recipient
            .take(email.clone(), duan.now())
            .await?;
        return send_link(duan, email, language).await.map(|()| None);
    }
    let new_user = NewUser::check(duan, &email, password).await?;
    let mut db = duan.store.write().await?;
    let user = new_user.insert(duan, &mut db, None, "sign-up").await?;
    Ok(db.commit().await.map(|()| Some(user))?)
}

/// Only the mail tells whether the address has an account already.
async fn send_link(duan: &Duan, email: String, language: Language) -> Result<()> {
    let (public_url, offer) = (
        &duan.config.public_url,
        Offer {
            email,
            makes_admin: false,
            seat: None,
            by: None,
            is_by_admin: false,
        },
    );
    let (site, mut db) = (public_url.host(), duan.store.write().await?);
    let (id, url, _) = invitations::issue(duan, &mut db, &offer).await?;
    let body = if store::accounts::users::by_email(&mut db, &offer.email)
        .await?
        .is_some()
    {
        store::accounts::invitations::delete(&mut db, id, None).await?;
        message!(
            "mail-has-account",
            site = site,
            url = format!("{public_url}/-/login")
        )
    } else {
        message!(
            "mail-sign-up",
            site = site,
            url = url,
            days = invitations::DAYS
        )
    };
    db.commit().await?;
    let subject = message!("mail-sign-up-subject", site = site);
    let was_sent = match &duan.config.mail {
        Some(mail) => mail.send(&offer.email, language, subject, body).await,
        None => false,
    };
    invitations::settle_mailed(duan, id, &offer, was_sent).await
}
