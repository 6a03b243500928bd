//! Purging links that expired long ago, which is also how temporary codes are recycled.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use crate::cache::Changes;
use crate::model::links::{LinkId, PurgedLink};
use crate::runtime::leases;
use crate::{Duan, Error, Result, store};

const BATCH: i64 = 200;
const INTERVAL: SignedDuration = SignedDuration::from_hours(1);

/// One run of the job, a batch at a time, so that other writers get their turns.
pub struct Purge<'a> {
    duan: &'a Duan,
    ended_by: Timestamp,
    is_dry_run: bool,
    last: Option<PurgedLink>,
}

impl<'a> Purge<'a> {
    pub fn new(duan: &'a Duan, quarantine: SignedDuration, is_dry_run: bool) -> Result<Self> {
        Ok(Self {
            duan,
            ended_by: duan
                .now()
                .checked_sub(quarantine)
                .map_err(Error::internal)?,
            is_dry_run,
            last: None,
        })
    }

    /// The links that were purged, or would be. `None` when no more are due.
    pub async fn next_batch(&mut self) -> Result<Option<Vec<PurgedLink>>> {
        let (duan, is_real) = (self.duan, !self.is_dry_run);
        let mut db = if is_real {
            duan.store.write().await?
        } else {
            duan.store.read().await?
        };
        let mut links = store::links::purge::expired_before(
            &mut db,
            self.ended_by,
            self.last.as_ref(),
            BATCH,
            is_real,
        )
        .await?;
        let recycles = !duan.codes().shape().ranges.is_empty();
        links
            .iter_mut()
            .for_each(|link| drop(link.recycled_code.take_if(|_| !recycles)));

        if is_real {
            let ids: Vec<LinkId> = links.iter().map(|link| link.id).collect();
            let changes = Changes::to_links(&mut db, &ids).await?;
            if recycles {
                store::links::purge::free_codes(&mut db, &ids).await?;
            }
            super::change::remove(duan, &mut db, &ids).await?;
            changes.commit(duan, db).await?;
        }
        let Some(last) = links.last() else {
            return Ok(None);
        };
        self.last = Some(last.clone());
        Ok(Some(links))
    }
}

async fn purge_all(duan: &Duan, quarantine: SignedDuration) -> Result<()> {
    let mut purge = Purge::new(duan, quarantine, false)?;
    while let Some(links) = purge.next_batch().await? {
        tracing::info!(links = links.len(), "purged expired links");
    }
    Ok(())
}

/// Never returns.
pub async fn purge_regularly(duan: Arc<Duan>, quarantine: SignedDuration) {
    leases::run_regularly(&duan, "purge", INTERVAL, || purge_all(&duan, quarantine)).await
}
