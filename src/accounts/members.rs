//! The members of a shared workspace. Its links stay, whoever leaves.

use super::{keepers, workspaces};
use crate::model::accounts::{Actor, Member, Role, UserId};
use crate::model::audit::Action;
use crate::model::paging::{PageRequest, Paged, TextKey};
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message};

/// In the order of their addresses.
pub async fn list(duan: &Duan, actor: Actor, page: PageRequest<TextKey>) -> Result<Paged<Member>> {
    actor.check_unconfined()?;
    let members = store::accounts::members::of_workspace(
        &mut duan.store.read().await?,
        actor.workspace,
        &page,
    )
    .await?;
    Ok(page.cut(members, |member| TextKey(member.email.clone())))
}

/// For work that outlasts the request which began it.
pub async fn is_still_active(duan: &Duan, actor: Actor) -> Result<bool> {
    let member =
        store::accounts::members::find(&mut duan.store.read().await?, actor.workspace, actor.user)
            .await?;
    Ok(member.is_some_and(|member| !member.suspended))
}

pub async fn set_role(duan: &Duan, actor: Actor, user: UserId, role: Role) -> Result<Member> {
    change_role(duan, actor, user, |_| Ok(role)).await
}

/// Stores what `change` makes of the member's role.
pub async fn change_role(
    duan: &Duan,
    actor: Actor,
    user: UserId,
    change: impl FnOnce(Role) -> Result<Role>,
) -> Result<Member> {
    let (mut db, name) = workspaces::begin_managing(duan, actor).await?;
    let (_, old_role) = workspaces::team(&mut db, Actor { user, ..actor }).await?;
    let role = change(old_role)?;
    let member = step_down(&mut db, actor, user, Some(role)).await?;
    if member.role != role {
        store::accounts::members::put(&mut db, actor.workspace, user, role).await?;
        audit::record(
            duan,
            &mut db,
            Some(actor.user),
            Action::MemberSet,
            &member.email,
            &format!("{name}: {}", role.name()),
        )
        .await?;
    }
    let paused = keepers::pause_unkept(&mut db, actor.workspace).await?;
    db.commit().await?;
    paused.tell_owners(duan).await;
    Ok(Member { role, ..member })
}

/// An owner may remove anyone, and anyone may leave. Their keys to the workspace go too, and
/// their webhooks and shared statistics pause.
pub async fn remove(duan: &Duan, actor: Actor, user: UserId) -> Result<()> {
    actor.check_unconfined()?;
    let mut db = store::accounts::begin_change(&duan.store).await?;
    let (name, role) = workspaces::team(&mut db, actor).await?;
    if user != actor.user {
        Actor { role, ..actor }.check_owner()?;
    }
    let member = step_down(&mut db, actor, user, None).await?;
    store::accounts::members::delete(&mut db, actor.workspace, user).await?;
    audit::record(
        duan,
        &mut db,
        Some(actor.user),
        Action::MemberRemoved,
        &member.email,
        &name,
    )
    .await?;
    let paused = keepers::pause_unkept(&mut db, actor.workspace).await?;
    db.commit().await?;
    paused.tell_owners(duan).await;
    Ok(())
}

/// Finds the member. If they will be no owner, another must stay, and their invitations end.
async fn step_down(
    db: &mut Connection,
    actor: Actor,
    user: UserId,
    new_role: Option<Role>,
) -> Result<Member> {
    let member = store::accounts::members::find(db, actor.workspace, user)
        .await?
        .ok_or_else(Error::not_found)?;
    if new_role != Some(Role::Owner) {
        if member.role == Role::Owner
            && !store::accounts::members::has_other_owner(db, actor.workspace, user).await?
        {
            return Err(Error::conflict(message!("last-owner")));
        }
        store::accounts::invitations::delete_made_by(db, user, Some(actor.workspace)).await?;
    }
    Ok(member)
}
