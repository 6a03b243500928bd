//! Finds an invitee's invitations and accepts them, with an existing account or by opening one.

use crate::accounts::users;
use crate::model::accounts::{Invitation, Membership, NewUser, User, UserId};
use crate::model::audit::Action;
use crate::model::secret;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message};

/// Returns the invitation that a link's token stands for, without using it up.
pub async fn by_token(duan: &Duan, token: &str) -> Result<Invitation> {
    let mut db = duan.store.read().await?;
    store::accounts::invitations::by_token(&mut db, &secret::sha256(token), duan.now())
        .await?
        .ok_or_else(invalid_invitation_error)
}

/// Returns the workspace invitations that the user can accept without having their links. A user
/// whose email address is not verified gets none, since they may not be the intended invitee.
pub async fn pending_for_user(duan: &Duan, user: &User) -> Result<Vec<Invitation>> {
    let mut db = duan.store.read().await?;
    let mut invitations =
        store::accounts::invitations::by_email(&mut db, &user.email, duan.now()).await?;
    invitations.retain(|invitation| user.is_verified && invitation.terms.membership.is_some());
    Ok(invitations)
}

/// Accepts an invitation for a user who has an account already.
pub async fn accept(duan: &Duan, user: &User, invitation: &Invitation) -> Result<()> {
    invitation.check_is_for(user)?;
    let mut db = store::accounts::begin_change(&duan.store).await?;
    consume(&mut db, invitation).await?;
    if invitation.proves_email {
        store::accounts::users::set_verified(&mut db, user.id).await?;
    }
    if invitation.terms.makes_admin {
        promote_to_admin(duan, &mut db, user.id, invitation.terms.invited_by).await?;
    }
    join_workspace(duan, &mut db, user, invitation).await?;
    db.commit().await?;
    Ok(())
}

/// Accepts an invitation by opening an account with this password.
pub async fn open_account(duan: &Duan, invitation: &Invitation, password: &str) -> Result<User> {
    invitation.check_allows_sign_up(&duan.site().policy)?;
    let new_user = NewUser {
        is_verified: invitation.proves_email,
        ..NewUser::with_password(duan, &invitation.terms.email, password).await?
    };
    let mut db = store::accounts::begin_change(&duan.store).await?;
    let user = create_invited_user(duan, &mut db, invitation, new_user).await?;
    db.commit().await?;
    Ok(user)
}

/// Uses up the invitation, and stores the new user with the rights and membership that it offers.
pub async fn create_invited_user(
    duan: &Duan,
    db: &mut Connection,
    invitation: &Invitation,
    mut new_user: NewUser,
) -> Result<User> {
    consume(db, invitation).await?;
    new_user.is_admin = invitation.terms.makes_admin;
    let inviter = invitation.terms.invited_by;
    // The confirmation link of a sign-up is an invitation without an inviter.
    let method = if inviter.is_some() {
        "invitation"
    } else {
        "sign-up"
    };
    let user = new_user.insert(duan, db, inviter, method).await?;
    join_workspace(duan, db, &user, invitation).await?;
    Ok(user)
}

/// Deletes the invitation, and fails if another request has used or revoked it meanwhile.
async fn consume(db: &mut Connection, invitation: &Invitation) -> Result<()> {
    let workspace = invitation.terms.workspace();
    let deleted = store::accounts::invitations::delete(db, invitation.id, workspace).await?;
    if deleted.is_none() {
        return Err(invalid_invitation_error());
    }
    Ok(())
}

/// Makes an admin of a user who was invited as one, but first opened their account in another way.
async fn promote_to_admin(
    duan: &Duan,
    db: &mut Connection,
    id: UserId,
    inviter: Option<UserId>,
) -> Result<()> {
    let mut user = users::load(db, id).await?;
    user.is_admin = true;
    store::accounts::users::set_role_and_suspension(db, &user).await?;
    store::accounts::invitations::delete_admin_invitations(db, &user.email).await?;
    audit::record(duan, db, inviter, Action::RoleChanged, &user.email, "admin").await
}

/// Adds the user to the invitation's workspace, if it has one. A user who is a member already
/// keeps their role.
async fn join_workspace(
    duan: &Duan,
    db: &mut Connection,
    user: &User,
    invitation: &Invitation,
) -> Result<()> {
    let Some(Membership { workspace, role }) = invitation.terms.membership else {
        return Ok(());
    };
    let current_role = store::accounts::members::find_role(db, workspace, user.id).await?;
    if current_role.is_some() {
        return Ok(());
    }
    store::accounts::members::upsert(db, workspace, user.id, role).await?;
    let inviter = invitation.terms.invited_by;
    let workspace_name = invitation.workspace_name.as_deref().unwrap_or_default();
    let detail = format!("{workspace_name}: {}", role.name());
    audit::record(duan, db, inviter, Action::MemberSet, &user.email, &detail).await
}

fn invalid_invitation_error() -> Error {
    Error::forbidden(message!("invitation-spent"))
}
