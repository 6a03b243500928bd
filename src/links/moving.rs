//! Moving links to another workspace, with their statistics.

use super::change::lock;
use crate::accounts::keepers::{self, NewlyPaused};
use crate::accounts::workspaces;
use crate::model::accounts::{Actor, WorkspaceId};
use crate::model::audit::Action;
use crate::model::links::{Link, LinkId};
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, clicks, message};

/// It takes an owner: an editor could otherwise keep a team's link in their hands after leaving.
pub async fn check_move(duan: &Duan, actor: Actor, links: &[Link], to: WorkspaceId) -> Result<()> {
    actor.check_owner()?;
    workspaces::enter_named(duan, actor, to)
        .await?
        .check_editor()?;
    check_links(duan, links, to)
}

fn check_links(duan: &Duan, links: &[Link], to: WorkspaceId) -> Result<()> {
    let site = duan.site();
    for link in links {
        link.check_enabled()?;
        if let Some(domain) = site
            .domain(link.domain)
            .filter(|domain| !domain.is_open_to(to))
        {
            return Err(Error::invalid(
                "workspace",
                message!("domain-closed-there", host = domain.host.as_str()),
            ));
        }
    }
    Ok(())
}

/// Moves all of the links or none, and returns how many.
pub async fn move_to(duan: &Duan, actor: Actor, ids: &[LinkId], to: WorkspaceId) -> Result<usize> {
    check_move(duan, actor, &[], to).await?;
    let mut db = duan.store.write().await?;
    let links = lock(&mut db, actor, ids).await?;
    if to == actor.workspace {
        return Ok(0);
    }
    check_links(duan, &links, to)?;
    let ids: Vec<LinkId> = links.iter().map(|link| link.id).collect();
    let paused = relocate(&mut db, &ids, actor.workspace, to).await?;
    let names = store::accounts::workspaces::find(&mut db, &[actor.workspace, to]).await?;
    let name = |id: WorkspaceId| {
        names
            .iter()
            .find(|known| known.id == id)
            .map_or("", |known| {
                known.name.as_ref().unwrap_or(&known.owner_email)
            })
    };
    let slugs = Vec::from_iter(links.iter().map(|link| link.slug.as_str())).join(" ");
    audit::record(
        duan,
        &mut db,
        Some(actor.user),
        Action::LinksMoved,
        &format!("{} → {}", name(actor.workspace), name(to)),
        &slugs,
    )
    .await?;
    db.commit().await?;
    paused.tell_owners(duan).await;
    Ok(links.len())
}

/// The links must be locked. Their shared statistics pause unless the keeper may edit in `to`.
pub(crate) async fn relocate(
    db: &mut Connection,
    ids: &[LinkId],
    from: WorkspaceId,
    to: WorkspaceId,
) -> Result<NewlyPaused> {
    if ids.is_empty() {
        return Ok(NewlyPaused::default());
    }
    clicks::relocate(db, ids, to).await?;
    store::links::moves::move_links(db, ids, from, to).await?;
    keepers::pause_unkept(db, to).await
}
