//! The periodic job that deletes expired data about visits: gate passes, the salts and sightings of
//! visitors, and individual clicks that are past their retention. Roll-ups and totals stay.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::salts::first_day_with_salt;
use crate::model::clicks::click::day_of;
use crate::runtime::leases;
use crate::store::clicks::locks;
use crate::{Duan, Result, store, webhooks};

const INTERVAL: SignedDuration = SignedDuration::from_mins(10);

/// Runs [`delete_expired`] at intervals, on one node at a time, until the future is dropped.
pub async fn delete_expired_regularly(duan: Arc<Duan>, retention: Option<SignedDuration>) {
    leases::run_regularly(&duan, "clicks", INTERVAL, || {
        delete_expired(&duan, retention)
    })
    .await
}

/// Deletes all that has expired. Individual clicks are deleted by whole UTC days, once all of a day
/// is older than `retention`. Without a retention they are never deleted.
pub async fn delete_expired(duan: &Duan, retention: Option<SignedDuration>) -> Result<()> {
    let now = duan.now();
    delete_expired_visitor_data(duan, now).await?;
    if let Some(retention) = retention {
        let first_retained_day = day_of(now.as_second() - retention.as_secs());
        webhooks::give_up_old_clicks(duan, first_retained_day).await?;
        prune_blocks(duan, first_retained_day).await?;
    }
    Ok(())
}

async fn delete_expired_visitor_data(duan: &Duan, now: Timestamp) -> Result<()> {
    let mut db = duan.store.write().await?;
    store::links::gate_passes::delete_expired(&mut db, now).await?;
    let first_day = first_day_with_salt(now);
    store::clicks::visitors::delete_salts_before(&mut db, first_day).await?;
    db.commit().await?;
    loop {
        let mut db = locks::begin_compacting(&duan.store).await?;
        let deleted = store::clicks::visitors::delete_pages_before(&mut db, first_day).await?;
        db.commit().await?;
        if deleted == 0 {
            return Ok(());
        }
    }
}

/// Deletes the blocks of clicks before a day, in short transactions, until none is left.
async fn prune_blocks(duan: &Duan, first_retained_day: i64) -> Result<()> {
    loop {
        let mut db = locks::begin_compacting(&duan.store).await?;
        let pruned = store::clicks::blocks::prune_batch(&mut db, first_retained_day).await?;
        db.commit().await?;
        if pruned == 0 {
            return Ok(());
        }
    }
}
