//! Lists the members of a shared workspace, changes their roles and removes them. The workspace's
//! links stay, whoever leaves.

use super::keepers;
use super::workspaces::{self, OwnerTransaction};
use crate::model::accounts::{Actor, Member, Role, UserId, WorkspaceId};
use crate::model::audit::Action;
use crate::model::paging::{PageRequest, Paged, TextKey};
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message};

/// Returns a page of the members of the actor's workspace, ordered by email address.
pub async fn list(duan: &Duan, actor: Actor, page: PageRequest<TextKey>) -> Result<Paged<Member>> {
    actor.check_unconfined()?;
    let mut db = duan.store.read().await?;
    let members = store::accounts::members::of_workspace(&mut db, actor.workspace, &page).await?;
    Ok(page.build_page(members, |member| TextKey(member.email.clone())))
}

/// Returns whether the actor is still a member of their workspace and not suspended. Work that
/// outlasts the request which began it has to check this again.
pub async fn is_still_active(duan: &Duan, actor: Actor) -> Result<bool> {
    let mut db = duan.store.read().await?;
    let member = store::accounts::members::find(&mut db, actor.workspace, actor.user).await?;
    Ok(member.is_some_and(|member| !member.suspended))
}

/// Gives a member a new role. Only an owner may do this.
pub async fn set_role(duan: &Duan, actor: Actor, user: UserId, role: Role) -> Result<Member> {
    change_role(duan, actor, user, |_| Ok(role)).await
}

/// Gives a member the role that `change` computes from their current one, within one transaction.
/// Their webhooks and statistics shares are paused if the new role could not create them.
pub async fn change_role(
    duan: &Duan,
    actor: Actor,
    user: UserId,
    change: impl FnOnce(Role) -> Result<Role>,
) -> Result<Member> {
    let OwnerTransaction {
        mut db,
        workspace_name,
    } = workspaces::begin_as_owner(duan, actor).await?;
    let membership = workspaces::shared_membership(&mut db, actor.workspace, user).await?;
    let role = change(membership.role)?;
    let member = find_member(&mut db, actor.workspace, user).await?;
    if role != Role::Owner {
        give_up_ownership(&mut db, actor.workspace, &member).await?;
    }
    if member.role != role {
        store::accounts::members::upsert(&mut db, actor.workspace, user, role).await?;
        let detail = format!("{workspace_name}: {}", role.name());
        audit::record(
            duan,
            &mut db,
            Some(actor.user),
            Action::MemberSet,
            &member.email,
            &detail,
        )
        .await?;
    }
    let paused = keepers::pause_orphaned(&mut db, actor.workspace).await?;
    db.commit().await?;
    paused.notify_owners(duan).await;
    Ok(Member { role, ..member })
}

/// Removes a member. An owner may remove anyone, and anyone may leave. The member's API keys for
/// the workspace are deleted, and their webhooks and statistics shares are paused.
pub async fn remove(duan: &Duan, actor: Actor, user: UserId) -> Result<()> {
    actor.check_unconfined()?;
    let mut db = store::accounts::begin_change(&duan.store).await?;
    let membership = workspaces::shared_membership(&mut db, actor.workspace, actor.user).await?;
    if user != actor.user {
        // The actor's role may have changed since the request was authenticated.
        let current_actor = Actor {
            role: membership.role,
            ..actor
        };
        current_actor.check_owner()?;
    }
    let member = find_member(&mut db, actor.workspace, user).await?;
    give_up_ownership(&mut db, actor.workspace, &member).await?;
    store::accounts::members::delete(&mut db, actor.workspace, user).await?;
    audit::record(
        duan,
        &mut db,
        Some(actor.user),
        Action::MemberRemoved,
        &member.email,
        &membership.workspace_name,
    )
    .await?;
    let paused = keepers::pause_orphaned(&mut db, actor.workspace).await?;
    db.commit().await?;
    paused.notify_owners(duan).await;
    Ok(())
}

async fn find_member(db: &mut Connection, workspace: WorkspaceId, user: UserId) -> Result<Member> {
    store::accounts::members::find(db, workspace, user)
        .await?
        .ok_or_else(Error::not_found)
}

/// Prepares a change after which the member is not an owner. It refuses if they are the last
/// active owner, and deletes their invitations into the workspace, since only owners may invite.
async fn give_up_ownership(
    db: &mut Connection,
    workspace: WorkspaceId,
    member: &Member,
) -> Result<()> {
    if member.role == Role::Owner
        && !store::accounts::members::has_other_owner(db, workspace, member.id).await?
    {
        return Err(Error::conflict(message!("last-owner")));
    }
    store::accounts::invitations::delete_created_by(db, member.id, Some(workspace)).await?;
    Ok(())
}
