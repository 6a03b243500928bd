//! Invitations to an account, or into a workspace.

use jiff::{SignedDuration, Timestamp};

use super::{Ticket, users, workspaces};
use crate::i18n::Language;
use crate::model::accounts::{
    Actor, Admin, Invitation, InvitationId, NewUser, Offer, Role, User, UserId, WorkspaceId,
};
use crate::model::audit::Action;
use crate::model::paging::{PageRequest, Paged};
use crate::model::secret;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message};

pub const ROUTE: &str = "/-/join";
pub const DAYS: i64 = 7;

/// Stores it, and gives its id and its link. Earlier ones stay, until it is known to reach someone.
pub(super) async fn issue(
    duan: &Duan,
    db: &mut Connection,
    offer: &Offer,
) -> Result<(InvitationId, String, Timestamp)> {
    let (token, expires_at) = (
        secret::random_token()?,
        duan.now() + SignedDuration::from_hours(24 * DAYS),
    );
    let proves_email = offer.is_by_admin || duan.config.mail.is_some();
    let id = store::accounts::invitations::insert(
        db,
        &secret::sha256(&token),
        offer,
        proves_email,
        expires_at,
    )
    .await?;
    Ok((
        id,
        format!("{}{ROUTE}?token={token}", duan.config.public_url),
        expires_at,
    ))
}

/// Ends the issuing of an invitation whose link goes out by mail alone. If the mail was sent, it
/// replaces the earlier ones. If not, it is withdrawn and they go on working.
pub(super) async fn settle_mailed(
    duan: &Duan,
    id: InvitationId,
    offer: &Offer,
    was_sent: bool,
) -> Result<()> {
    let mut db = duan.store.write().await?;
    if was_sent {
        store::accounts::invitations::delete_replaced(&mut db, id, offer).await?;
    } else {
        store::accounts::invitations::delete(&mut db, id, offer.workspace()).await?;
    }
    db.commit().await?;
    if was_sent {
        Ok(())
    } else {
        Err(Error::invalid("email", message!("mail-failed")))
    }
}

pub async fn invite_user(
    duan: &Duan,
    admin: Admin,
    email: &str,
    makes_admin: bool,
) -> Result<Ticket> {
    let offer = Offer {
        email: users::parse_email(email)?,
        makes_admin,
        seat: None,
        by: admin.user(),
        is_by_admin: true,
    };
    let mut db = store::accounts::begin_change(&duan.store).await?;
    if store::accounts::users::by_email(&mut db, &offer.email)
        .await?
        .is_some()
    {
        return Err(users::email_taken(&offer.email));
    }
    if !makes_admin {
        // Even if the new mail fails: this is how a mistaken role is corrected.
        store::accounts::invitations::delete_making_admin(&mut db, &offer.email).await?;
    }
    send(duan, db, offer, None).await
}

pub async fn invite_member(duan: &Duan, actor: Actor, email: &str, role: Role) -> Result<Ticket> {
    let (mut db, name) = workspaces::begin_managing(duan, actor).await?;
    let email = users::parse_email(email)?;
    if let Some((user, _)) = store::accounts::users::by_email(&mut db, &email).await?
        && store::accounts::members::role(&mut db, actor.workspace, user.id)
            .await?
            .is_some()
    {
        return Err(Error::invalid(
            "email",
            message!("already-a-member", email = email),
        ));
    }
    if !actor.is_admin {
        duan.limits
            .throttles
            .invitations
            .take(actor.user, duan.now())
            .await?;
    }
    let offer = Offer {
        email,
        makes_admin: false,
        seat: Some((actor.workspace, role)),
        by: Some(actor.user),
        is_by_admin: actor.is_admin,
    };
    if !actor.is_admin && duan.config.mail.is_some() {
        // Or any user could have the server write to any stranger.
        let policy = &duan.site().policy;
        let provider_admits = duan.config.provider.is_some()
            && policy.provider_sign_up
            && policy.check_mail_domain(&offer.email, true).is_ok();
        if !provider_admits
            && offer.check_opens_account(policy, true).is_err()
            && store::accounts::users::by_email(&mut db, &offer.email)
                .await?
                .is_none()
        {
            return Err(Error::invalid("email", message!("invitee-needs-account")));
        }
        duan.limits
            .throttles
            .mails_by_recipient
            .take(offer.email.clone(), duan.now())
            .await?;
    }
    send(duan, db, offer, Some(name)).await
}

/// Where there is mail, only an admin sees the link: anyone else could take another's address with it.
async fn send(
    duan: &Duan,
    mut db: Connection,
    offer: Offer,
    team: Option<String>,
) -> Result<Ticket> {
    let sender = users::stored(&mut db, offer.by.ok_or_else(Error::not_found)?).await?;
    let (id, url, expires_at) = issue(duan, &mut db, &offer).await?;
    let detail = match (&team, offer.seat) {
        (Some(name), Some((_, role))) => format!("{name}: {}", role.name()),
        _ => if offer.makes_admin { "admin" } else { "" }.to_owned(),
    };
    audit::record(
        duan,
        &mut db,
        offer.by,
        Action::UserInvited,
        &offer.email,
        &detail,
    )
    .await?;
    if duan.config.mail.is_none() {
        store::accounts::invitations::delete_replaced(&mut db, id, &offer).await?;
    }
    db.commit().await?;

    let mut ticket = Ticket {
        email: offer.email.clone(),
        url: Some(url.clone()),
        was_mailed: false,
        expires_at,
    };
    let Some(mail) = &duan.config.mail else {
        return Ok(ticket);
    };
    let (language, site): (Language, _) = (sender.language(), duan.config.public_url.host());
    let body = match team {
        // Without the team's name, which could carry any message.
        Some(_) => {
            message!(
                "mail-team-invitation",
                sender = sender.email,
                site = site,
                url = url,
                days = DAYS
            )
        }
        None => message!(
            "mail-invitation",
            sender = sender.email,
            site = site,
            url = url,
            days = DAYS
        ),
    };
    ticket.was_mailed = mail
        .send(
            &ticket.email,
            language,
            message!("mail-invitation-subject", site = site),
            body,
        )
        .await;
    ticket.url.take_if(|_| !offer.is_by_admin);
    // If the mail failed, an admin has the new link to hand over, and the earlier one must still work.
    if ticket.was_mailed || ticket.url.is_none() {
        settle_mailed(duan, id, &offer, ticket.was_mailed).await?;
    }
    Ok(ticket)
}

/// Whose invitations are meant.
#[derive(Clone, Copy)]
pub enum Inviter {
    Admin(Admin),
    Owner(Actor),
}

impl Inviter {
    fn user_and_workspace(self) -> Result<(Option<UserId>, Option<WorkspaceId>)> {
        match self {
            Self::Admin(admin) => Ok((admin.user(), None)),
            Self::Owner(actor) => actor
                .check_owner()
                .map(|()| (Some(actor.user), Some(actor.workspace))),
        }
    }
}

/// Those that are still open, newest first.
pub async fn list(
    duan: &Duan,
    inviter: Inviter,
    page: PageRequest<InvitationId>,
) -> Result<Paged<Invitation>> {
    let (_, workspace) = inviter.user_and_workspace()?;
    let mut db = duan.store.read().await?;
    let invitations =
        store::accounts::invitations::into(&mut db, workspace, duan.now(), &page).await?;
    Ok(page.cut(invitations, |invitation| invitation.id))
}

pub async fn revoke(duan: &Duan, inviter: Inviter, id: InvitationId) -> Result<()> {
    let (by, workspace) = inviter.user_and_workspace()?;
    let mut db = duan.store.write().await?;
    let email = store::accounts::invitations::delete(&mut db, id, workspace)
        .await?
        .ok_or_else(Error::not_found)?;
    audit::record(duan, &mut db, by, Action::InvitationRevoked, &email, "").await?;
    Ok(db.commit().await?)
}

fn spent() -> Error {
    Error::forbidden(message!("invitation-spent"))
}

pub async fn by_token(duan: &Duan, token: &str) -> Result<Invitation> {
    store::accounts::invitations::by_token(
        &mut duan.store.read().await?,
        &secret::sha256(token),
        duan.now(),
    )
    .await?
    .ok_or_else(spent)
}

/// Those that the user can accept without their link. An address that nobody vouched for has none.
pub async fn waiting_for(duan: &Duan, user: &User) -> Result<Vec<Invitation>> {
    let mut invitations = store::accounts::invitations::to_address(
        &mut duan.store.read().await?,
        &user.email,
        duan.now(),
    )
    .await?;
    invitations.retain(|invitation| user.is_verified && invitation.offer.seat.is_some());
    Ok(invitations)
}

/// For someone who has an account.
pub async fn accept(duan: &Duan, user: &User, invitation: &Invitation) -> Result<()> {
    invitation.check_is_for(user)?;
    let mut db = store::accounts::begin_change(&duan.store).await?;
    spend(&mut db, invitation).await?;
    if invitation.proves_email {
        store::accounts::users::set_verified(&mut db, user.id).await?;
    }
    if invitation.offer.makes_admin {
        promote(duan, &mut db, user.id, invitation.offer.by).await?;
    }
    seat(duan, &mut db, user, invitation).await?;
    Ok(db.commit().await?)
}

/// For someone who was invited as an admin, and first opened their account in another way.
async fn promote(duan: &Duan, db: &mut Connection, id: UserId, by: Option<UserId>) -> Result<()> {
    let user = User {
        is_admin: true,
        ..users::stored(db, id).await?
    };
    store::accounts::users::set_standing(db, &user).await?;
    store::accounts::invitations::delete_making_admin(db, &user.email).await?;
    audit::record(duan, db, by, Action::RoleChanged, &user.email, "admin").await
}

pub async fn open_account(duan: &Duan, invitation: &Invitation, password: &str) -> Result<User> {
    invitation.check_opens_account(&duan.site().policy)?;
    let new_user = NewUser {
        is_verified: invitation.proves_email,
        ..NewUser::check(duan, &invitation.offer.email, password).await?
    };
    let mut db = store::accounts::begin_change(&duan.store).await?;
    let user = redeem(duan, &mut db, invitation, new_user).await?;
    Ok(db.commit().await.map(|()| user)?)
}

pub(super) async fn redeem(
    duan: &Duan,
    db: &mut Connection,
    invitation: &Invitation,
    new_user: NewUser,
) -> Result<User> {
    spend(db, invitation).await?;
    let Offer {
        makes_admin, by, ..
    } = invitation.offer;
    let user = NewUser {
        is_admin: makes_admin,
        ..new_user
    }
    .insert(
        duan,
        db,
        by,
        if by.is_some() {
            "invitation"
        } else {
            "sign-up"
        },
    )
    .await?;
    seat(duan, db, &user, invitation).await.map(|()| user)
}

async fn spend(db: &mut Connection, invitation: &Invitation) -> Result<()> {
    store::accounts::invitations::delete(db, invitation.id, invitation.offer.workspace())
        .await?
        .map(drop)
        .ok_or_else(spent)
}

/// A member keeps the role that they have.
async fn seat(
    duan: &Duan,
    db: &mut Connection,
    user: &User,
    invitation: &Invitation,
) -> Result<()> {
    let Some((workspace, role)) = invitation.offer.seat else {
        return Ok(());
    };
    if store::accounts::members::role(db, workspace, user.id)
        .await?
        .is_some()
    {
        return Ok(());
    }
    store::accounts::members::put(db, workspace, user.id, role).await?;
    let detail = format!(
        "{}: {}",
        invitation.workspace_name.as_deref().unwrap_or_default(),
        role.name()
    );
    audit::record(
        duan,
        db,
        invitation.offer.by,
        Action::MemberSet,
        &user.email,
        &detail,
    )
    .await
}
