//! Creates invitations, and delivers their links by mail or through the inviter.
//!
//! A new invitation replaces the earlier ones for the same email address and workspace, but only
//! once it is known to reach someone. A mail that fails leaves the earlier links working.

use jiff::{SignedDuration, Timestamp};

use super::{LIFETIME_DAYS, ROUTE};
use crate::accounts::workspaces::{self, OwnerTransaction};
use crate::accounts::{Ticket, users};
use crate::clients::mail::Mailer;
use crate::model::accounts::{
    Actor, Admin, Invitation, InvitationId, InvitationTerms, Membership, Role, User,
};
use crate::model::audit::Action;
use crate::model::secret;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message};

/// An invitation that has just been stored.
pub struct CreatedInvitation {
    pub id: InvitationId,
    /// The link with the secret token, of which only the hash is stored.
    pub url: String,
    pub expires_at: Timestamp,
}

/// Invites someone who has no account yet to open one, as an admin if `makes_admin` is set.
pub async fn invite_user(
    duan: &Duan,
    admin: Admin,
    email: &str,
    makes_admin: bool,
) -> Result<Ticket> {
    let terms = InvitationTerms {
        email: users::parse_email(email)?,
        makes_admin,
        membership: None,
        invited_by: admin.user(),
        is_by_admin: true,
    };
    let mut db = store::accounts::begin_change(&duan.store).await?;
    let existing_user = store::accounts::users::by_email(&mut db, &terms.email).await?;
    if existing_user.is_some() {
        return Err(users::email_taken_error(&terms.email));
    }
    if !makes_admin {
        // Inviting again is how a mistaken role is corrected, so an earlier invitation to be an
        // admin ends even if the new mail fails.
        store::accounts::invitations::delete_admin_invitations(&mut db, &terms.email).await?;
    }
    commit_and_deliver(duan, db, terms, None).await
}

/// Invites someone into the actor's shared workspace. Only an owner may do this.
pub async fn invite_member(duan: &Duan, actor: Actor, email: &str, role: Role) -> Result<Ticket> {
    let OwnerTransaction {
        mut db,
        workspace_name,
    } = workspaces::begin_as_owner(duan, actor).await?;
    let email = users::parse_email(email)?;
    check_not_a_member(&mut db, actor, &email).await?;
    let terms = InvitationTerms {
        email,
        makes_admin: false,
        membership: Some(Membership {
            workspace: actor.workspace,
            role,
        }),
        invited_by: Some(actor.user),
        is_by_admin: actor.is_admin,
    };
    if !actor.is_admin {
        let throttles = &duan.limits.throttles;
        throttles.invitations.take(actor.user, duan.now()).await?;
        if duan.config.mail.is_some() {
            // Without this check, any user could make the server send mail to any stranger.
            let proves_email = true;
            if !can_invitee_join(duan, &mut db, &terms, proves_email).await? {
                return Err(Error::invalid("email", message!("invitee-needs-account")));
            }
            throttles
                .mails_by_recipient
                .take(terms.email.clone(), duan.now())
                .await?;
        }
    }
    commit_and_deliver(duan, db, terms, Some(&workspace_name)).await
}

async fn check_not_a_member(db: &mut Connection, actor: Actor, email: &str) -> Result<()> {
    let Some(user) = store::accounts::users::by_email(db, email).await? else {
        return Ok(());
    };
    let role = store::accounts::members::find_role(db, actor.workspace, user.id).await?;
    if role.is_some() {
        let message = message!("already-a-member", email = email);
        return Err(Error::invalid("email", message));
    }
    Ok(())
}

/// Returns the email addresses of the invitees who cannot accept for now, because they have no
/// account and the policy would give them none.
pub async fn find_refused_invitees(duan: &Duan, invitations: &[Invitation]) -> Result<Vec<String>> {
    let mut db = duan.store.read().await?;
    let mut refused = Vec::new();
    for invitation in invitations {
        let terms = &invitation.terms;
        if !can_invitee_join(duan, &mut db, terms, invitation.proves_email).await? {
            refused.push(terms.email.clone());
        }
    }
    Ok(refused)
}

/// Whether the invitee has an account or could get one. `proves_email` says whether the
/// invitation's link verifies their email address.
async fn can_invitee_join(
    duan: &Duan,
    db: &mut Connection,
    terms: &InvitationTerms,
    proves_email: bool,
) -> Result<bool> {
    let site = duan.site();
    let policy = &site.policy;
    // The OpenID provider verifies the email address.
    let is_verified = true;
    let can_sign_up_by_provider = duan.config.provider.is_some()
        && policy.provider_sign_up
        && policy.check_mail_domain(&terms.email, is_verified).is_ok();
    if can_sign_up_by_provider || terms.check_allows_sign_up(policy, proves_email).is_ok() {
        return Ok(true);
    }
    let existing_user = store::accounts::users::by_email(db, &terms.email).await?;
    Ok(existing_user.is_some())
}

/// Stores the invitation, commits the transaction, and mails the link if the server sends mail.
///
/// On a server that sends mail, only an admin also gets the link back. Opening it verifies the
/// email address, so anyone else could use it to take over another person's address.
async fn commit_and_deliver(
    duan: &Duan,
    mut db: Connection,
    terms: InvitationTerms,
    workspace_name: Option<&str>,
) -> Result<Ticket> {
    let sender_id = terms.invited_by.ok_or_else(Error::not_found)?;
    let sender = users::load(&mut db, sender_id).await?;
    let CreatedInvitation {
        id,
        url,
        expires_at,
    } = create(duan, &mut db, &terms).await?;
    let detail = audit_detail(&terms, workspace_name);
    audit::record(
        duan,
        &mut db,
        terms.invited_by,
        Action::UserInvited,
        &terms.email,
        &detail,
    )
    .await?;

    let Some(mailer) = &duan.config.mail else {
        // The inviter hands the link over, so it replaces the earlier ones at once.
        store::accounts::invitations::delete_replaced(&mut db, id, &terms).await?;
        db.commit().await?;
        return Ok(Ticket {
            email: terms.email,
            url: Some(url),
            was_mailed: false,
            expires_at,
        });
    };
    db.commit().await?;

    let was_mailed = mail_invitation(duan, mailer, &sender, &terms, &url).await;
    // If an admin's mail fails, both links stay: the admin can hand over the new one, and the
    // earlier one must still work.
    if was_mailed || !terms.is_by_admin {
        settle_after_mail(duan, id, &terms, was_mailed).await?;
    }
    Ok(Ticket {
        email: terms.email,
        url: terms.is_by_admin.then_some(url),
        was_mailed,
        expires_at,
    })
}

/// Describes for the audit log what an invitation offers besides an account.
fn audit_detail(terms: &InvitationTerms, workspace_name: Option<&str>) -> String {
    match (workspace_name, terms.membership) {
        (Some(name), Some(membership)) => format!("{name}: {}", membership.role.name()),
        _ if terms.makes_admin => "admin".to_owned(),
        _ => String::new(),
    }
}

/// Mails the link to the invitee, in the sender's language. Returns whether the mail was sent.
async fn mail_invitation(
    duan: &Duan,
    mailer: &Mailer,
    sender: &User,
    terms: &InvitationTerms,
    url: &str,
) -> bool {
    let site = duan.config.public_url.host();
    let subject = message!("mail-invitation-subject", site = site);
    let body = if terms.workspace().is_some() {
        // The mail leaves out the workspace's name, in which a spammer could put any message.
        message!(
            "mail-team-invitation",
            sender = sender.email.as_str(),
            site = site,
            url = url,
            days = LIFETIME_DAYS
        )
    } else {
        message!(
            "mail-invitation",
            sender = sender.email.as_str(),
            site = site,
            url = url,
            days = LIFETIME_DAYS
        )
    };
    mailer
        .send(&terms.email, sender.language(), subject, body)
        .await
}

/// Stores an invitation under a new token. It leaves the earlier invitations in place.
pub async fn create(
    duan: &Duan,
    db: &mut Connection,
    terms: &InvitationTerms,
) -> Result<CreatedInvitation> {
    let token = secret::random_token()?;
    let token_hash = secret::sha256(&token);
    let expires_at = duan.now() + SignedDuration::from_hours(24 * LIFETIME_DAYS);
    // The link verifies the email address if it travels only by mail or through an admin's hands.
    let proves_email = terms.is_by_admin || duan.config.mail.is_some();
    let id = store::accounts::invitations::insert(db, &token_hash, terms, proves_email, expires_at)
        .await?;
    Ok(CreatedInvitation {
        id,
        url: format!("{}{ROUTE}?token={token}", duan.config.public_url),
        expires_at,
    })
}

/// Acts on the outcome of mailing an invitation. If the mail was sent, the invitation replaces the
/// earlier ones. If not, the invitation is deleted, they go on working, and this returns an error.
pub async fn settle_after_mail(
    duan: &Duan,
    id: InvitationId,
    terms: &InvitationTerms,
    was_sent: bool,
) -> Result<()> {
    let mut db = duan.store.write().await?;
    if was_sent {
        store::accounts::invitations::delete_replaced(&mut db, id, terms).await?;
        db.commit().await?;
        Ok(())
    } else {
        store::accounts::invitations::delete(&mut db, id, terms.workspace()).await?;
        db.commit().await?;
        Err(Error::invalid("email", message!("mail-failed")))
    }
}
