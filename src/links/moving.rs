//! Moving links to another workspace, with their statistics.

use super::save::lock_links;
use crate::accounts::keepers::{self, NewlyPaused};
use crate::accounts::workspaces;
use crate::model::accounts::{Actor, WorkspaceId};
use crate::model::audit::Action;
use crate::model::links::{Link, LinkId};
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, clicks, message};

/// Checks that the actor may move these links to the workspace `to`.
///
/// Only an owner may move links out. An editor could otherwise keep control of a team's link after
/// leaving the team.
pub async fn check_move(duan: &Duan, actor: Actor, links: &[Link], to: WorkspaceId) -> Result<()> {
    actor.check_owner()?;
    let actor_in_target = workspaces::enter_from_input(duan, actor, to).await?;
    actor_in_target.check_editor()?;
    check_movable(duan, links, to)
}

/// Moves all of the links or none, and returns how many were moved.
pub async fn move_to(duan: &Duan, actor: Actor, ids: &[LinkId], to: WorkspaceId) -> Result<usize> {
    // Only the permissions are checked here. The links are checked once they are locked.
    check_move(duan, actor, &[], to).await?;
    let mut db = duan.store.write().await?;
    let links = lock_links(&mut db, actor, ids).await?;
    if to == actor.workspace {
        return Ok(0);
    }
    check_movable(duan, &links, to)?;
    let ids: Vec<LinkId> = links.iter().map(|link| link.id).collect();
    let paused = move_locked(duan, &mut db, &ids, actor.workspace, to).await?;
    audit_move(duan, &mut db, actor, &links, to).await?;
    db.commit().await?;
    paused.notify_owners(duan).await;
    Ok(links.len())
}

/// Moves links that the transaction has locked, without checking any permission.
///
/// A link's shared statistics page is paused unless the user who is responsible for it may edit in
/// `to`. The caller uses the result to notify the workspace's owners after the commit.
pub(crate) async fn move_locked(
    duan: &Duan,
    db: &mut Connection,
    ids: &[LinkId],
    from: WorkspaceId,
    to: WorkspaceId,
) -> Result<NewlyPaused> {
    if ids.is_empty() {
        return Ok(NewlyPaused::default());
    }
    clicks::move_to_workspace(db, ids, to).await?;
    store::links::moves::move_links(db, ids, from, to, duan.now()).await?;
    keepers::pause_orphaned(db, to).await
}

/// Refuses links that are disabled, or that are on a domain which the workspace `to` may not use.
fn check_movable(duan: &Duan, links: &[Link], to: WorkspaceId) -> Result<()> {
    let site = duan.site();
    for link in links {
        link.check_changeable()?;
        if let Some(domain) = site.domain(link.domain)
            && !domain.is_open_to(to)
        {
            let reason = message!("domain-closed-there", host = domain.host.as_str());
            return Err(Error::invalid("workspace", reason));
        }
    }
    Ok(())
}

/// Records the move in the audit log, with the names of both workspaces and the links' slugs.
async fn audit_move(
    duan: &Duan,
    db: &mut Connection,
    actor: Actor,
    links: &[Link],
    to: WorkspaceId,
) -> Result<()> {
    let workspaces = store::accounts::workspaces::find(db, &[actor.workspace, to]).await?;
    let name_of = |id: WorkspaceId| match workspaces.iter().find(|workspace| workspace.id == id) {
        // A personal workspace has no name, and goes by its owner's email address.
        Some(workspace) => workspace.name.as_deref().unwrap_or(&workspace.owner_email),
        None => "",
    };
    let subject = format!("{} → {}", name_of(actor.workspace), name_of(to));
    let slugs: Vec<&str> = links.iter().map(|link| link.slug.as_str()).collect();
    let details = slugs.join(" ");
    audit::record(
        duan,
        db,
        Some(actor.user),
        Action::LinksMoved,
        &subject,
        &details,
    )
    .await?;
    Ok(())
}
