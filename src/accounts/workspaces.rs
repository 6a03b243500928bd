//! Lists, enters, creates, renames and deletes workspaces. Each user has a personal workspace,
//! which has no name, and may belong to named ones that a team shares.

use crate::model::accounts::{
    Actor, Admin, Role, UserId, Workspace, WorkspaceId, WorkspaceListing,
};
use crate::model::audit::Action;
use crate::model::error::RefusalKind;
use crate::model::links::LinkId;
use crate::model::paging::{PageRequest, Paged};
use crate::model::qr_style::QrStyle;
use crate::model::text::line;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message};

const MAX_NAME_CHARACTERS: usize = 100;
/// A user who belongs to this many workspaces cannot create another.
const MAX_PER_USER: usize = 100;

/// A transaction in which the actor is known to be an owner of their shared workspace.
pub(super) struct OwnerTransaction {
    pub db: Connection,
    pub workspace_name: String,
}

/// A user's membership of a shared workspace.
pub(super) struct SharedMembership {
    pub workspace_name: String,
    pub role: Role,
}

/// Lists the workspaces that the actor can enter: the personal one first, and the others by name.
/// An actor whose API key is confined to one workspace sees only that one.
pub async fn list(duan: &Duan, actor: Actor) -> Result<Vec<Workspace>> {
    let mut db = duan.store.read().await?;
    let mut workspaces = store::accounts::workspaces::of_user(&mut db, actor.user).await?;
    if actor.is_confined_to_workspace {
        workspaces.retain(|workspace| workspace.id == actor.workspace);
    }
    for workspace in &mut workspaces {
        workspace.qr_style = workspace
            .qr_style
            .with_absolute_logo_url(&duan.config.public_url);
    }
    Ok(workspaces)
}

/// Returns the workspace that the actor is acting in.
pub async fn current(duan: &Duan, actor: Actor) -> Result<Workspace> {
    list(duan, actor)
        .await?
        .into_iter()
        .find(|workspace| workspace.id == actor.workspace)
        .ok_or_else(Error::not_found)
}

/// Searches all workspaces by name and by their owner's email address. Shared ones come first.
pub async fn search(
    duan: &Duan,
    _: Admin,
    search: &str,
    page: PageRequest<WorkspaceId>,
) -> Result<Paged<WorkspaceListing>> {
    let mut db = duan.store.read().await?;
    let listings = store::accounts::workspaces::page(&mut db, search.trim(), &page).await?;
    Ok(page.build_page(listings, |listing| listing.id))
}

/// Returns the workspaces with these ids, whoever owns them. An unknown id is skipped.
pub async fn find(duan: &Duan, _: Admin, ids: &[WorkspaceId]) -> Result<Vec<WorkspaceListing>> {
    let mut db = duan.store.read().await?;
    Ok(store::accounts::workspaces::find(&mut db, ids).await?)
}

/// Returns the same user as an actor in another of their workspaces. A workspace that they do not
/// belong to is "not found".
pub async fn enter(duan: &Duan, actor: Actor, workspace: WorkspaceId) -> Result<Actor> {
    if workspace == actor.workspace {
        return Ok(actor);
    }
    actor.check_unconfined()?;
    let mut db = duan.store.read().await?;
    let role = store::accounts::members::find_role(&mut db, workspace, actor.user)
        .await?
        .ok_or_else(Error::not_found)?;
    Ok(Actor {
        workspace,
        role,
        ..actor
    })
}

/// Does the same as [`enter`] for an id from the input field `workspace`, so an unknown workspace
/// is reported as an error in that field.
pub async fn enter_from_input(duan: &Duan, actor: Actor, workspace: WorkspaceId) -> Result<Actor> {
    match enter(duan, actor, workspace).await {
        Err(Error::Refused(refusal)) if refusal.kind == RefusalKind::NotFound => {
            Err(Error::invalid("workspace", message!("workspace-unknown")))
        }
        outcome => outcome,
    }
}

/// Returns the actor in the link's workspace if they can enter that, and otherwise unchanged.
pub async fn enter_for_link(duan: &Duan, actor: Actor, link: LinkId) -> Result<Actor> {
    if actor.is_confined_to_workspace {
        return Ok(actor);
    }
    let mut db = duan.store.read().await?;
    let membership = store::accounts::members::find_for_link(&mut db, link, actor.user).await?;
    Ok(match membership {
        Some(membership) => Actor {
            workspace: membership.workspace,
            role: membership.role,
            ..actor
        },
        None => actor,
    })
}

/// Creates a shared workspace with the actor as its owner.
pub async fn create(duan: &Duan, actor: Actor, name: &str) -> Result<Workspace> {
    actor.check_unconfined()?;
    let name = parse_name(name)?;
    let mut db = store::accounts::begin_change(&duan.store).await?;
    let existing = store::accounts::workspaces::of_user(&mut db, actor.user).await?;
    if existing.len() >= MAX_PER_USER {
        let message = message!("too-many-workspaces", limit = MAX_PER_USER);
        return Err(Error::invalid("name", message));
    }
    let id = store::accounts::workspaces::insert(&mut db, Some(&name), duan.now()).await?;
    store::accounts::members::upsert(&mut db, id, actor.user, Role::Owner).await?;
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
        default_domain: None,
        qr_style: QrStyle::default(),
        track_conversions: false,
        yourls_unique_urls: true,
        has_paused: false,
    })
}

/// Renames the actor's shared workspace. Only an owner may do this.
pub async fn rename(duan: &Duan, actor: Actor, name: &str) -> Result<Workspace> {
    change_name(duan, actor, |_| Ok(name.to_owned())).await
}

/// Stores the name that `change` computes from the workspace's current one, within one transaction.
pub async fn change_name(
    duan: &Duan,
    actor: Actor,
    change: impl FnOnce(&str) -> Result<String>,
) -> Result<Workspace> {
    let OwnerTransaction {
        mut db,
        workspace_name: old_name,
    } = begin_as_owner(duan, actor).await?;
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

/// Deletes the actor's shared workspace. It must be empty, so that no link stops by accident.
pub async fn delete(duan: &Duan, actor: Actor) -> Result<()> {
    let OwnerTransaction {
        mut db,
        workspace_name,
    } = begin_as_owner(duan, actor).await?;
    let was_empty = store::accounts::workspaces::delete_if_empty(&mut db, actor.workspace).await?;
    if !was_empty {
        return Err(Error::conflict(message!("workspace-has-links")));
    }
    audit::record(
        duan,
        &mut db,
        Some(actor.user),
        Action::WorkspaceDeleted,
        &workspace_name,
        "",
    )
    .await?;
    db.commit().await?;
    Ok(())
}

/// Begins a transaction for a change that only an owner of a shared workspace may make.
pub(super) async fn begin_as_owner(duan: &Duan, actor: Actor) -> Result<OwnerTransaction> {
    actor.check_owner()?;
    let mut db = store::accounts::begin_change(&duan.store).await?;
    // The role may have changed while the transaction waited for its lock, so it is checked again.
    let SharedMembership {
        workspace_name,
        role,
    } = shared_membership(&mut db, actor.workspace, actor.user).await?;
    Actor { role, ..actor }.check_owner()?;
    Ok(OwnerTransaction { db, workspace_name })
}

/// Reads the user's current membership. It fails if they are not a member, or if the workspace is
/// a personal one.
pub(super) async fn shared_membership(
    db: &mut Connection,
    workspace: WorkspaceId,
    user: UserId,
) -> Result<SharedMembership> {
    let Workspace { name, role, .. } = store::accounts::workspaces::of_user(db, user)
        .await?
        .into_iter()
        .find(|candidate| candidate.id == workspace)
        .ok_or_else(Error::not_found)?;
    let workspace_name = name.ok_or_else(|| Error::conflict(message!("workspace-personal")))?;
    Ok(SharedMembership {
        workspace_name,
        role,
    })
}

fn parse_name(input: &str) -> Result<String> {
    line::parse_required("name", input, MAX_NAME_CHARACTERS)
}
