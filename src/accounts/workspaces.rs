//! Workspaces: each user's personal one, and those that teams share.

use crate::model::accounts::{Actor, Admin, Listing, Role, Workspace, WorkspaceId};
use crate::model::audit::Action;
use crate::model::links::LinkId;
use crate::model::paging::{PageRequest, Paged};
use crate::model::text::line;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message};

const MAX_NAME_CHARACTERS: usize = 100;
/// A user who is in so many makes no more.
const MAX_PER_USER: usize = 100;

/// Those that the actor can enter: the personal one first, and the others by name.
pub async fn list(duan: &Duan, actor: Actor) -> Result<Vec<Workspace>> {
    let mut workspaces =
        store::accounts::workspaces::of_user(&mut duan.store.read().await?, actor.user).await?;
    workspaces.retain(|workspace| !actor.is_confined || workspace.id == actor.workspace);
    Ok(workspaces)
}

pub async fn current(duan: &Duan, actor: Actor) -> Result<Workspace> {
    list(duan, actor)
        .await?
        .into_iter()
        .find(|workspace| workspace.id == actor.workspace)
        .ok_or_else(Error::not_found)
}

/// Those whose name or owner's address holds `search`, shared ones first.
pub async fn search(
    duan: &Duan,
    _: Admin,
    search: &str,
    page: PageRequest<WorkspaceId>,
) -> Result<Paged<Listing>> {
    let listings =
        store::accounts::workspaces::page(&mut duan.store.read().await?, search.trim(), &page)
            .await?;
    Ok(page.cut(listings, |listing| listing.id))
}

/// Those of the ids that exist.
pub async fn find(duan: &Duan, _: Admin, ids: &[WorkspaceId]) -> Result<Vec<Listing>> {
    Ok(store::accounts::workspaces::find(&mut duan.store.read().await?, ids).await?)
}

/// The same user in another of their workspaces. Anyone else's is absent.
pub async fn enter(duan: &Duan, actor: Actor, workspace: WorkspaceId) -> Result<Actor> {
    if workspace == actor.workspace {
        return Ok(actor);
    }
    actor.check_unconfined()?;
    let role = store::accounts::members::role(&mut duan.store.read().await?, workspace, actor.user)
        .await?;
    Ok(Actor {
        workspace,
        role: role.ok_or_else(Error::not_found)?,
        ..actor
    })
}

/// As [`enter`], for the input `workspace`.
pub async fn enter_named(duan: &Duan, actor: Actor, workspace: WorkspaceId) -> Result<Actor> {
    enter(duan, actor, workspace)
        .await
        .map_err(|error| match error.status_and_code().1 {
            "not_found" => Error::invalid("workspace", message!("workspace-unknown")),
            _ => error,
        })
}

/// The actor in the link's workspace if they can enter that, or else as they were.
pub async fn at_link(duan: &Duan, actor: Actor, link: LinkId) -> Result<Actor> {
    if actor.is_confined {
        return Ok(actor);
    }
    let seat =
        store::accounts::members::at_link(&mut duan.store.read().await?, link, actor.user).await?;
    Ok(seat.map_or(actor, |(workspace, role)| Actor {
        workspace,
        role,
        ..actor
    }))
}

fn parse_name(typed: &str) -> Result<String> {
    line::parse("name", typed, MAX_NAME_CHARACTERS)?
        .ok_or_else(|| Error::invalid("name", message!("field-missing")))
}

/// The actor becomes its owner.
pub async fn create(duan: &Duan, actor: Actor, name: &str) -> Result<Workspace> {
    actor.check_unconfined()?;
    let name = parse_name(name)?;
    let mut db = store::accounts::begin_change(&duan.store).await?;
    if store::accounts::workspaces::of_user(&mut db, actor.user)
        .await?
        .len()
        >= MAX_PER_USER
    {
        return Err(Error::invalid(
            "name",
            message!("too-many-entries", limit = MAX_PER_USER),
        ));
    }
    let id = store::accounts::workspaces::insert(&mut db, Some(&name), duan.now()).await?;
    store::accounts::members::put(&mut db, id, actor.user, Role::Owner).await?;
    audit::record(
        duan,
        &mut db,
        Some(actor.user),
        Action::WorkspaceCreated,
        &name,
        "",
    )
    .await?;
    db.commit().await?;
    Ok(Workspace {
        id,
        name: Some(name),
        role: Role::Owner,
        links: 0,
        check_links: false,
        has_paused: false,
    })
}

pub async fn rename(duan: &Duan, actor: Actor, name: &str) -> Result<Workspace> {
    change_name(duan, actor, |_| Ok(name.to_owned())).await
}

/// Stores what `change` makes of the workspace's name.
pub async fn change_name(
    duan: &Duan,
    actor: Actor,
    change: impl FnOnce(&str) -> Result<String>,
) -> Result<Workspace> {
    let (mut db, old_name) = begin_managing(duan, actor).await?;
    let name = parse_name(&change(&old_name)?)?;
    if name != old_name {
        store::accounts::workspaces::rename(&mut db, actor.workspace, &name).await?;
        audit::record(
            duan,
            &mut db,
            Some(actor.user),
            Action::WorkspaceRenamed,
            &old_name,
            &name,
        )
        .await?;
    }
    db.commit().await?;
    current(duan, actor).await
}

/// Only an empty one, so that no link stops by accident.
pub async fn delete(duan: &Duan, actor: Actor) -> Result<()> {
    let (mut db, name) = begin_managing(duan, actor).await?;
    if !store::accounts::workspaces::dissolve(&mut db, actor.workspace).await? {
        return Err(Error::conflict(message!("workspace-has-links")));
    }
    audit::record(
        duan,
        &mut db,
        Some(actor.user),
        Action::WorkspaceDeleted,
        &name,
        "",
    )
    .await?;
    Ok(db.commit().await?)
}

/// For what only a team's owner may do. Gives the transaction and the team's name.
pub(super) async fn begin_managing(duan: &Duan, actor: Actor) -> Result<(Connection, String)> {
    actor.check_owner()?;
    let mut db = store::accounts::begin_change(&duan.store).await?;
    let (name, role) = team(&mut db, actor).await?;
    Actor { role, ..actor }.check_owner().map(|()| (db, name))
}

/// Its name, and the role that the actor has there by now.
pub(super) async fn team(db: &mut Connection, actor: Actor) -> Result<(String, Role)> {
    let workspace = store::accounts::workspaces::of_user(db, actor.user)
        .await?
        .into_iter()
        .find(|own| own.id == actor.workspace);
    let Workspace { name, role, .. } = workspace.ok_or_else(Error::not_found)?;
    Ok((
        name.ok_or_else(|| Error::conflict(message!("workspace-personal")))?,
        role,
    ))
}
