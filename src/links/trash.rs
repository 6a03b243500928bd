//! The trash. To visitors a link in it is deleted, but it keeps its slugs and statistics, and can be
//! restored until its time there is over.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::BulkOutcome;
use super::bulk::delete_locked;
use super::save::lock_links;
use crate::cache::Changes;
use crate::model::accounts::Actor;
use crate::model::links::LinkId;
use crate::model::links::link::TRASH_DURATION;
use crate::model::webhook::Event;
use crate::runtime::leases;
use crate::{Duan, Result, store, webhooks};

/// How many links one transaction deletes.
const BATCH_SIZE: i64 = 200;
const INTERVAL: SignedDuration = SignedDuration::from_hours(1);

/// Moves links to the trash. One that is there already keeps its time.
pub async fn put(duan: &Duan, actor: Actor, ids: &[LinkId]) -> Result<BulkOutcome> {
    set_trashed_at(duan, actor, ids, Some(duan.now())).await
}

/// Takes links out of the trash, as they were before.
pub async fn restore(duan: &Duan, actor: Actor, ids: &[LinkId]) -> Result<BulkOutcome> {
    set_trashed_at(duan, actor, ids, None).await
}

/// Returns how many links are in the workspace's trash.
pub async fn count(duan: &Duan, actor: Actor) -> Result<i64> {
    let mut db = duan.store.read().await?;
    Ok(store::links::trash::count(&mut db, actor.workspace).await?)
}

async fn set_trashed_at(
    duan: &Duan,
    actor: Actor,
    ids: &[LinkId],
    trashed_at: Option<Timestamp>,
) -> Result<BulkOutcome> {
    let mut db = duan.store.write().await?;
    let mut links = lock_links(&mut db, actor, ids).await?;
    let mut changed = Vec::new();
    for link in &mut links {
        if link.trashed_at.is_some() != trashed_at.is_some() {
            link.trashed_at = trashed_at;
            changed.push(link.id);
        }
    }
    store::links::trash::set_trashed_at(&mut db, &changed, trashed_at, duan.now()).await?;
    let workspace = Some(actor.workspace);
    webhooks::queue_link_events(duan, &mut db, workspace, Event::Changed, &changed).await?;
    let changes = Changes::for_links(&mut db, &changed).await?;
    changes.commit(duan, db).await?;
    Ok(BulkOutcome { links, changed })
}

/// Deletes the links whose time in the trash is over.
pub async fn delete_overdue(duan: &Duan) -> Result<()> {
    let cutoff = duan.now() - TRASH_DURATION;
    loop {
        let mut db = duan.store.write().await?;
        let ids = store::links::trash::lock_trashed_by(&mut db, cutoff, BATCH_SIZE).await?;
        if ids.is_empty() {
            return Ok(());
        }
        let changes = Changes::for_links(&mut db, &ids).await?;
        delete_locked(duan, &mut db, &ids).await?;
        changes.commit(duan, db).await?;
        tracing::info!(links = ids.len(), "deleted links from the trash");
    }
}

/// Deletes overdue links at regular intervals, for as long as the server runs.
pub async fn delete_overdue_regularly(duan: Arc<Duan>) {
    leases::run_regularly(&duan, "trash", INTERVAL, || delete_overdue(&duan)).await
}
