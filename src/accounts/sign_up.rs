//! Lets someone open an account without an invitation, where the site's policy allows it.

use std::sync::Arc;

use super::{invitations, users};
use crate::http::client_address::ClientAddress;
use crate::i18n::Language;
use crate::model::accounts::{InvitationTerms, NewUser, User};
use crate::model::site::SignUp;
use crate::{Duan, Error, Result, message, store};

/// Refuses unless the policy lets anyone sign up.
pub fn check_open(duan: &Duan) -> Result<()> {
    if duan.site().policy.sign_up == SignUp::Open {
        Ok(())
    } else {
        Err(Error::forbidden(message!("sign-up-closed")))
    }
}

/// Opens an account and returns its user, if the server sends no mail.
///
/// A server that sends mail ignores `password`, mails a confirmation link and returns `None`. The
/// user is created when they open that link and choose a password.
pub async fn sign_up(
    duan: &Arc<Duan>,
    email: &str,
    password: &str,
    client: ClientAddress,
    language: Language,
) -> Result<Option<User>> {
    check_open(duan)?;
    let email = users::parse_email(email)?;
    let verifies_email = duan.config.mail.is_some();
    duan.site()
        .policy
        .check_mail_domain(&email, verifies_email)?;
    let throttles = &duan.limits.throttles;
    throttles
        .account_requests_by_ip
        .take(client.subscriber(), duan.now())
        .await?;

    if verifies_email {
        throttles
            .mails_by_recipient
            .take(email.clone(), duan.now())
            .await?;
        mail_confirmation_link(duan, email, language).await?;
        return Ok(None);
    }
    let new_user = NewUser::with_password(duan, &email, password).await?;
    let mut db = duan.store.write().await?;
    let user = new_user.insert(duan, &mut db, None, "sign-up").await?;
    db.commit().await?;
    Ok(Some(user))
}

/// Mails a link that opens the account, which is an invitation without an inviter. An email address
/// that has an account gets a reminder instead, so only the mail reveals which is the case.
async fn mail_confirmation_link(duan: &Duan, email: String, language: Language) -> Result<()> {
    let public_url = &duan.config.public_url;
    let site = public_url.host();
    let terms = InvitationTerms {
        email,
        makes_admin: false,
        membership: None,
        invited_by: None,
        is_by_admin: false,
    };

    let mut db = duan.store.write().await?;
    let invitation = invitations::create(duan, &mut db, &terms).await?;
    let existing_user = store::accounts::users::by_email(&mut db, &terms.email).await?;
    let body = if existing_user.is_some() {
        store::accounts::invitations::delete(&mut db, invitation.id, None).await?;
        let sign_in_url = format!("{public_url}/-/login");
        message!("mail-has-account", site = site, url = sign_in_url)
    } else {
        let days = invitations::LIFETIME_DAYS;
        message!(
            "mail-sign-up",
            site = site,
            url = invitation.url,
            days = days
        )
    };
    db.commit().await?;

    let subject = message!("mail-sign-up-subject", site = site);
    let was_sent = match &duan.config.mail {
        Some(mailer) => mailer.send(&terms.email, language, subject, body).await,
        None => false,
    };
    invitations::settle_after_mail(duan, invitation.id, &terms, was_sent).await
}
