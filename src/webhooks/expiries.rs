//! Announcing each expiry once. The mark is on the link and is no time, so no clock can skip it.

use super::announce;
use crate::model::links::Link;
use crate::model::webhook::Event;
use crate::store::{self, Connection};
use crate::{Duan, Result};

/// Announces an edit as `link.expired` if it has ended the link, and otherwise as `link.changed`.
pub(crate) async fn announce_edit(
    duan: &Duan,
    db: &mut Connection,
    link: &Link,
    before: &Link,
) -> Result<()> {
    let now = duan.now();
    let is_ended_by_edit = link.has_expired(now) && !before.has_expired(now);
    let has_new_life =
        !link.has_expired(now) && link.content.expires_at != before.content.expires_at;
    if is_ended_by_edit || has_new_life {
        store::links::expiries::set_announced(db, &[link.id], is_ended_by_edit).await?;
    }
    let event = if is_ended_by_edit {
        Event::Expired
    } else {
        Event::Changed
    };
    announce(duan, db, Some(link.workspace), event, &[link.id]).await
}

/// Announces the links whose time has run out. While there are none, it costs one read.
pub(super) async fn announce_run_out(duan: &Duan) -> Result<()> {
    loop {
        let now = duan.now();
        if !store::links::expiries::any_unannounced(&mut duan.store.read().await?, now).await? {
            return Ok(());
        }
        let mut db = duan.store.write().await?;
        let links = store::links::expiries::lock_unannounced(&mut db, now).await?;
        if links.is_empty() {
            return Ok(());
        }
        store::links::expiries::set_announced(&mut db, &links, true).await?;
        announce(duan, &mut db, None, Event::Expired, &links).await?;
        db.commit().await?;
    }
}
