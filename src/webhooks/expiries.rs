//! Queues one `link.expired` event for each time that a link expires.
//!
//! Each link has a flag that says whether its expiry has been announced. Unlike a "checked up to"
//! timestamp, a flag cannot make an expiry be skipped when the clock jumps.

use super::queue_link_events;
use crate::model::links::Link;
use crate::model::webhook::Event;
use crate::store::{self, Connection};
use crate::{Duan, Result};

/// Queues the event for an edit that turned `before` into `link`. It is `link.expired` if the edit
/// made the link expire, and otherwise `link.changed`.
pub(crate) async fn queue_edit_event(
    duan: &Duan,
    db: &mut Connection,
    link: &Link,
    before: &Link,
) -> Result<()> {
    let now = duan.now();
    let is_expired_by_edit = link.has_expired(now) && !before.has_expired(now);
    let is_expiry_rescheduled =
        !link.has_expired(now) && link.content.expires_at != before.content.expires_at;
    if is_expired_by_edit || is_expiry_rescheduled {
        // A rescheduled expiry clears the flag, so that it is announced when its time comes.
        let is_announced = is_expired_by_edit;
        store::links::expiries::set_announced(db, &[link.id], is_announced).await?;
    }
    let event = if is_expired_by_edit {
        Event::Expired
    } else {
        Event::Changed
    };
    queue_link_events(duan, db, Some(link.workspace), event, &[link.id]).await
}

/// Queues `link.expired` for all links whose expiry has passed unannounced, a batch at a time.
/// While there are none, this costs one read and no write transaction.
pub(super) async fn announce_expired_links(duan: &Duan) -> Result<()> {
    loop {
        let now = duan.now();
        let has_unannounced =
            store::links::expiries::any_unannounced(&mut duan.store.read().await?, now).await?;
        if !has_unannounced {
            return Ok(());
        }
        let mut db = duan.store.write().await?;
        let links = store::links::expiries::lock_unannounced(&mut db, now).await?;
        if links.is_empty() {
            return Ok(());
        }
        let is_announced = true;
        store::links::expiries::set_announced(&mut db, &links, is_announced).await?;
        queue_link_events(duan, &mut db, None, Event::Expired, &links).await?;
        db.commit().await?;
    }
}
