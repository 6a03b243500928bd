//! Expiring, reactivating, archiving, retagging and deleting a selection of links, all of them or none.

use std::collections::HashMap;

use super::joining;
use super::list::check_selection_size;
use super::save::{lock_links, save_edit};
use crate::cache::Changes;
use crate::model::accounts::Actor;
use crate::model::campaigns::CampaignId;
use crate::model::links::job::{BulkAction, BulkChange};
use crate::model::links::{Edit, Link, LinkId, tags};
use crate::model::paging::IdWindow;
use crate::model::webhook::Event;
use crate::store::{self, Connection};
use crate::{Duan, Result, clicks, webhooks};

/// The result of an operation on a selection of links.
pub struct BulkOutcome {
    /// All selected links, as they are after the operation.
    pub links: Vec<Link>,
    /// The links that the operation changed. The others were already as requested.
    pub changed: Vec<LinkId>,
}

/// Refuses a change that no link could get, because of its input or the actor's role.
pub(super) async fn check_change(duan: &Duan, actor: Actor, change: &BulkChange) -> Result<()> {
    actor.check_editor()?;
    match change {
        BulkChange::Action(_) | BulkChange::Campaign(_) => Ok(()),
        BulkChange::Retag { add, .. } => tags::parse(add).map(drop),
        BulkChange::Move { to } => super::check_move(duan, actor, &[], *to).await,
    }
}

/// Makes a change to all of the links or none, and returns those that were not yet as requested.
pub async fn change_many(
    duan: &Duan,
    actor: Actor,
    ids: &[LinkId],
    change: &BulkChange,
) -> Result<Vec<LinkId>> {
    let outcome = match change {
        BulkChange::Action(BulkAction::Expire) => expire(duan, actor, ids).await?,
        BulkChange::Action(BulkAction::Reactivate) => reactivate(duan, actor, ids).await?,
        BulkChange::Action(BulkAction::Unexpire) => unexpire(duan, actor, ids).await?,
        BulkChange::Action(BulkAction::Reexpire) => reexpire(duan, actor, ids).await?,
        BulkChange::Action(BulkAction::Archive) => set_archived(duan, actor, ids, true).await?,
        BulkChange::Action(BulkAction::Unarchive) => set_archived(duan, actor, ids, false).await?,
        BulkChange::Action(BulkAction::Trash) => super::trash::put(duan, actor, ids).await?,
        BulkChange::Action(BulkAction::Restore) => super::trash::restore(duan, actor, ids).await?,
        BulkChange::Retag { add, remove } => retag(duan, actor, ids, add, remove).await?,
        BulkChange::Campaign(campaign) => set_campaign(duan, actor, ids, *campaign).await?,
        BulkChange::Action(BulkAction::Delete) => {
            let count = delete(duan, actor, ids).await?;
            return Ok(ids.iter().copied().take(count).collect());
        }
        BulkChange::Move { to } => {
            let count = super::move_to(duan, actor, ids, *to).await?;
            return Ok(ids.iter().copied().take(count).collect());
        }
    };
    Ok(outcome.changed)
}

/// Makes the links expire now. A link that has already expired keeps its expiry time.
pub async fn expire(duan: &Duan, actor: Actor, ids: &[LinkId]) -> Result<BulkOutcome> {
    let now = duan.now();
    change_all(duan, actor, ids, |link| {
        link.expire(now);
        Ok(())
    })
    .await
}

/// Reactivates expired links. Each gets its planned expiry back, if that is still in the future.
pub async fn reactivate(duan: &Duan, actor: Actor, ids: &[LinkId]) -> Result<BulkOutcome> {
    let now = duan.now();
    change_all(duan, actor, ids, |link| {
        link.reactivate(now);
        Ok(())
    })
    .await
}

async fn unexpire(duan: &Duan, actor: Actor, ids: &[LinkId]) -> Result<BulkOutcome> {
    change_all(duan, actor, ids, |link| {
        link.unexpire();
        Ok(())
    })
    .await
}

async fn reexpire(duan: &Duan, actor: Actor, ids: &[LinkId]) -> Result<BulkOutcome> {
    let mut db = duan.store.read().await?;
    check_selection_size(&mut db, actor, ids).await?;
    let mut former_expiries = HashMap::new();
    for &id in ids {
        let edits = store::links::edits::page(&mut db, id, IdWindow::from_cursor("")?).await?;
        let changes_expiry = |edit: &&Edit| edit.old.expires_at != edit.new.expires_at;
        if let Some(reactivation) = edits.items.iter().find(changes_expiry) {
            former_expiries.insert(id, reactivation.old.expires_at);
        }
    }
    drop(db);
    let now = duan.now();
    change_all(duan, actor, ids, |link| {
        link.reexpire(former_expiries.get(&link.id).copied().flatten(), now);
        Ok(())
    })
    .await
}

/// Archives the links, or takes them out of the archive.
pub async fn set_archived(
    duan: &Duan,
    actor: Actor,
    ids: &[LinkId],
    is_archived: bool,
) -> Result<BulkOutcome> {
    change_all(duan, actor, ids, |link| {
        link.content.is_archived = is_archived;
        Ok(())
    })
    .await
}

/// Removes the tags in `remove` from every link, and adds those in `add`.
pub async fn retag(
    duan: &Duan,
    actor: Actor,
    ids: &[LinkId],
    add: &[String],
    remove: &[String],
) -> Result<BulkOutcome> {
    let removed_keys: Vec<String> = remove.iter().map(|tag| tags::key(tag)).collect();
    let added = tags::parse(add)?;
    change_all(duan, actor, ids, |link| {
        let link_tags = &mut link.content.tags;
        link_tags.retain(|tag| !removed_keys.contains(&tags::key(tag)));
        link_tags.extend_from_slice(&added);
        *link_tags = tags::parse(link_tags)?;
        Ok(())
    })
    .await
}

/// Deletes links and their statistics, and returns how many there were. Their slugs respond with
/// 410 Gone, and stay reserved for the workspace.
pub async fn delete(duan: &Duan, actor: Actor, ids: &[LinkId]) -> Result<usize> {
    let mut db = duan.store.write().await?;
    let ids: Vec<LinkId> = lock_links(&mut db, actor, ids)
        .await?
        .iter()
        .map(|link| link.id)
        .collect();
    let changes = Changes::for_links(&mut db, &ids).await?;
    delete_locked(duan, &mut db, &ids).await?;
    changes.commit(duan, db).await?;
    Ok(ids.len())
}

/// Deletes links that the transaction has locked, with their statistics, and queues their webhooks.
pub(super) async fn delete_locked(duan: &Duan, db: &mut Connection, ids: &[LinkId]) -> Result<()> {
    webhooks::queue_link_events(duan, db, None, Event::Deleted, ids).await?;
    clicks::erase(db, ids).await?;
    store::links::delete(db, ids).await
}

/// Turns the tracking of conversions on or off for a campaign's links, and commits. A link that is
/// disabled or in the trash gets the change too, so that it is right when it works again.
pub(crate) async fn commit_with_tracking(
    duan: &Duan,
    mut db: Connection,
    actor: Actor,
    ids: &[LinkId],
    is_on: bool,
) -> Result<()> {
    for before in store::links::find_for_update(&mut db, actor.workspace, ids).await? {
        if before.content.options.track_conversions != is_on {
            let mut link = before.clone();
            link.content.options.track_conversions = is_on;
            save_edit(duan, &mut db, actor, &mut link, &before).await?;
        }
    }
    Changes::for_links(&mut db, ids)
        .await?
        .commit(duan, db)
        .await
}

async fn set_campaign(
    duan: &Duan,
    actor: Actor,
    ids: &[LinkId],
    id: Option<CampaignId>,
) -> Result<BulkOutcome> {
    let mut db = duan.store.write().await?;
    // A change to a campaign locks it before its links, so the other order could deadlock.
    let campaign = match id {
        Some(id) => store::campaigns::lock(&mut db, actor.workspace, id).await?,
        None => None,
    };
    let campaign_tracks = campaign.is_some_and(|campaign| campaign.tracks_conversions);
    let join = |link: &mut Link| {
        joining::join(&mut link.content, id, campaign_tracks);
        Ok(())
    };
    change_all_and_commit(duan, db, actor, ids, join).await
}

/// Applies `change` to all of the links in one transaction, or to none if one is refused.
async fn change_all(
    duan: &Duan,
    actor: Actor,
    ids: &[LinkId],
    change: impl Fn(&mut Link) -> Result<()>,
) -> Result<BulkOutcome> {
    change_all_and_commit(duan, duan.store.write().await?, actor, ids, change).await
}

async fn change_all_and_commit(
    duan: &Duan,
    mut db: Connection,
    actor: Actor,
    ids: &[LinkId],
    change: impl Fn(&mut Link) -> Result<()>,
) -> Result<BulkOutcome> {
    let mut links = lock_links(&mut db, actor, ids).await?;
    let mut changed = Vec::new();
    let mut only_flagged = Vec::new();
    for link in &mut links {
        let before = link.clone();
        change(link)?;
        if link.content != before.content {
            link.check_changeable()?;
            save_edit(duan, &mut db, actor, link, &before).await?;
            changed.push(link.id);
        } else if link.is_expired_manually != before.is_expired_manually {
            // The link had expired already, but perhaps only by a clock that runs fast. The flag
            // keeps it expired if the clock is corrected.
            store::links::expiries::set_ended_by_hand(&mut db, link.id, link.is_expired_manually)
                .await?;
            only_flagged.push(link.id);
        }
    }
    let written = [changed.as_slice(), &only_flagged].concat();
    let changes = Changes::for_links(&mut db, &written).await?;
    changes.commit(duan, db).await?;
    Ok(BulkOutcome { links, changed })
}
