//! Deleting links that expired long ago, which also frees their temporary codes for new links.
//!
//! The *quarantine* is how long a link must have been expired before it is purged.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::bulk::delete_locked;
use crate::cache::Changes;
use crate::model::links::{LinkId, PurgedLink};
use crate::runtime::leases;
use crate::{Duan, Error, Result, store};

const BATCH_SIZE: i64 = 200;
const INTERVAL: SignedDuration = SignedDuration::from_hours(1);

/// One run of the purge. It works a batch at a time, so that other writers are not held up.
pub struct Purge<'a> {
    duan: &'a Duan,
    /// Links that expired before this time are purged.
    cutoff: Timestamp,
    is_dry_run: bool,
    /// The last link of the previous batch, after which the next batch starts.
    cursor: Option<PurgedLink>,
}

impl<'a> Purge<'a> {
    /// Starts a run. A dry run only lists the links that it would purge.
    pub fn new(duan: &'a Duan, quarantine: SignedDuration, is_dry_run: bool) -> Result<Self> {
        let cutoff = duan
            .now()
            .checked_sub(quarantine)
            .map_err(|error| Error::with_context("cannot apply the quarantine period", error))?;
        Ok(Self {
            duan,
            cutoff,
            is_dry_run,
            cursor: None,
        })
    }

    /// Purges the next batch and returns its links, or `None` when no more are due.
    pub async fn next_batch(&mut self) -> Result<Option<Vec<PurgedLink>>> {
        let duan = self.duan;
        let mut db = if self.is_dry_run {
            duan.store.read().await?
        } else {
            duan.store.write().await?
        };
        let locks_rows = !self.is_dry_run;
        let after = self.cursor.as_ref();
        let mut links = store::links::purge::expired_before(
            &mut db,
            self.cutoff,
            after,
            BATCH_SIZE,
            locks_rows,
        )
        .await?;

        // Codes are recycled only while ranges of temporary codes are configured.
        let recycles_codes = !duan.codes().shape().ranges.is_empty();
        if !recycles_codes {
            for link in &mut links {
                link.recycled_code = None;
            }
        }

        if !self.is_dry_run {
            let ids: Vec<LinkId> = links.iter().map(|link| link.id).collect();
            let changes = Changes::for_links(&mut db, &ids).await?;
            if recycles_codes {
                store::links::purge::free_codes(&mut db, &ids).await?;
            }
            delete_locked(duan, &mut db, &ids).await?;
            changes.commit(duan, db).await?;
        }

        let Some(last) = links.last() else {
            return Ok(None);
        };
        self.cursor = Some(last.clone());
        Ok(Some(links))
    }
}

/// Purges expired links at regular intervals, for as long as the server runs.
pub async fn purge_regularly(duan: Arc<Duan>, quarantine: SignedDuration) {
    leases::run_regularly(&duan, "purge", INTERVAL, || purge_all(&duan, quarantine)).await
}

async fn purge_all(duan: &Duan, quarantine: SignedDuration) -> Result<()> {
    let is_dry_run = false;
    let mut purge = Purge::new(duan, quarantine, is_dry_run)?;
    while let Some(links) = purge.next_batch().await? {
        tracing::info!(links = links.len(), "purged expired links");
    }
    Ok(())
}
