//! The steps that changes to existing links share: locking the links, and saving an edited one.

use super::joining;
use super::list::check_selection_size;
use crate::model::accounts::Actor;
use crate::model::links::{Link, LinkId, Version};
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, webhooks};

/// Loads the actor's links among `ids`, and locks them until the transaction ends. It fails if the
/// actor may not edit, or if there are no such links.
pub(super) async fn lock_links(
    db: &mut Connection,
    actor: Actor,
    ids: &[LinkId],
) -> Result<Vec<Link>> {
    actor.check_editor()?;
    check_selection_size(db, actor, ids).await?;
    let links = store::links::find_for_update(db, actor.workspace, ids).await?;
    if links.is_empty() {
        return Err(Error::not_found());
    }
    Ok(links)
}

/// Stores a locked link that differs from `before`, records the edit in its history, and queues
/// its webhooks. It also updates the fields of `link` that depend on the edited ones.
pub(super) async fn save_edit(
    duan: &Duan,
    db: &mut Connection,
    actor: Actor,
    link: &mut Link,
    before: &Link,
) -> Result<()> {
    if link.content.campaign != before.content.campaign {
        joining::admit(db, link).await?;
    }
    let now = duan.now();
    let old = &before.content;
    let new = &link.content;

    // Someone who postpones an expiry may have shared the link for longer than its temporary code
    // was meant to last, so the code must never be recycled.
    let is_expiry_postponed = match (old.expires_at, new.expires_at) {
        (None, _) => false,
        (Some(_), None) => true,
        (Some(old_expiry), Some(new_expiry)) => new_expiry > old_expiry,
    };
    if is_expiry_postponed {
        store::links::slugs::make_permanent(db, link.id).await?;
    }
    // A click limit covers all of the link's clicks, including those from before it had a limit.
    if old.options.max_clicks.is_none() && new.options.max_clicks.is_some() {
        let clicks_so_far = store::links::caps::record_added_cap(db, link.id).await?;
        link.uses = link.uses.max(clicks_so_far);
    }
    super::split_tests::close_if_changed(db, before, new, now).await?;
    // The fetched card and the health checks describe the old destination.
    if old.destination != new.destination {
        link.fetched_card = None;
        link.broken_reason = None;
        store::links::checks::delete(db, &[link.id]).await?;
    }

    let old_version = Version::from_link(before);
    let new_version = Version::from_link(link);
    store::links::edits::insert(db, link.id, actor.user, now, &old_version, &new_version).await?;
    store::links::update(db, link, now).await?;
    if old.expires_at != new.expires_at {
        link.is_expired_manually = new.has_expired(now);
        store::links::expiries::set_ended_by_hand(db, link.id, link.is_expired_manually).await?;
    }
    webhooks::queue_edit_event(duan, db, link, before).await
}
