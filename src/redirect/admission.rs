//! Letting a visitor through: spending one use of a cap and counting one click, however often a form is posted.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use quick_cache::unsync::Cache;
use tokio::sync::SemaphorePermit;
use tokio::time::timeout;

use super::Redirector;
use crate::cache::Changes;
use crate::clicks::{self, AddedCap, CapUse, JournalRecord};
use crate::model::links::LinkId;
use crate::store::links::gate_passes::GatePass;
use crate::store::{self, Connection, Purpose};
use crate::{Duan, Error, Result};

/// How long a visitor to a link without a cap waits for the database, which only keeps the count true.
const RECORDING_WAIT: Duration = Duration::from_secs(3);
const REMEMBERED_PASSES: usize = 10_000;

/// How an attempt to spend a use has ended.
enum Spending {
    /// The transaction holds the use, and is still to be committed.
    Spent {
        db: Box<Connection>,
        changes: Changes,
    },
    /// The same form has spent one already.
    Repeat,
    UsedUp,
    /// This process may hold clicks from before the cap that are not counted yet.
    Unsettled(AddedCap),
}

impl Redirector {
    /// Spends a use of the link's cap and counts the click, or does neither for a repeat. Returns false if
    /// the link is used up.
    pub(super) async fn admit_within_cap(
        &self,
        click: &JournalRecord<'_>,
        pass: Option<GatePass>,
    ) -> Result<bool> {
        loop {
            let permit = write_permit(&self.duan).await?;
            match try_spending(&self.duan, click.link, pass).await? {
                Spending::Repeat => return Ok(true),
                Spending::UsedUp => return Ok(false),
                Spending::Spent { db, changes } => {
                    return self
                        .commit_and_count(*db, changes, click)
                        .await
                        .map(|()| true);
                }
                Spending::Unsettled(cap) => {
                    drop(permit);
                    let settling = clicks::settle_cap(&self.duan, &self.journal, cap);
                    timeout(store::db::ACQUIRE_TIMEOUT, settling)
                        .await
                        .map_err(Error::internal)??;
                }
            }
        }
    }

    /// A second tap makes the browser abort the first request, which drops its future. A task of its own
    /// keeps that from falling between the commit and the count.
    async fn commit_and_count(
        &self,
        db: Connection,
        changes: Changes,
        click: &JournalRecord<'_>,
    ) -> Result<()> {
        let duan = self.duan.clone();
        let count = self.journal.deferred_append(&JournalRecord {
            cap_use: CapUse::Spent,
            ..click.clone()
        });
        let task = tokio::spawn(async move {
            changes.commit(&duan, db).await?;
            count.await;
            Ok::<(), Error>(())
        });
        task.await.map_err(Error::internal)?
    }

    /// Counts a click on a link without a cap, unless its form has just been counted. If the database
    /// cannot tell in time, only this process's memory decides.
    pub(super) async fn count_once(&self, click: &JournalRecord<'_>, pass: GatePass) -> Result<()> {
        if !self.duan.visits.recent_passes.claim(&pass) {
            return Ok(());
        }
        let duan = self.duan.clone();
        let count = self.journal.deferred_append(click);
        // The count goes on if the request is aborted, and the recording if it takes too long.
        let task = tokio::spawn(async move {
            let recording = tokio::spawn(record_pass(duan.clone(), pass));
            if matches!(timeout(RECORDING_WAIT, recording).await, Ok(Ok(Ok(false)))) {
                duan.visits.recent_passes.release(&pass);
            } else {
                count.await;
            }
        });
        task.await.map_err(Error::internal)
    }
}

async fn try_spending(duan: &Duan, link: LinkId, pass: Option<GatePass>) -> Result<Spending> {
    let mut db = duan.store.write_for(Purpose::CappedVisit).await?;
    if let Some(pass) = &pass
        && !store::links::gate_passes::record(&mut db, pass).await?
    {
        return Ok(Spending::Repeat);
    }
    let Some(spent) = store::links::caps::spend(&mut db, link).await? else {
        return Ok(Spending::UsedUp);
    };
    let cap = AddedCap {
        link,
        number: spent.caps_added,
    };
    if spent.caps_added > 0 && !duan.clicks.added_caps.is_settled(cap) {
        return Ok(Spending::Unsettled(cap));
    }
    // The last use is a change, so that caches stop asking.
    let changes = if spent.was_last {
        Changes::to_links(&mut db, &[link]).await?
    } else {
        Changes::default()
    };
    Ok(Spending::Spent {
        db: Box::new(db),
        changes,
    })
}

/// Returns false for a repeat.
async fn record_pass(duan: Arc<Duan>, pass: GatePass) -> Result<bool> {
    let _permit = write_permit(&duan).await?;
    let mut db = duan.store.write_for(Purpose::CappedVisit).await?;
    let is_first = store::links::gate_passes::record(&mut db, &pass).await?;
    db.commit().await?;
    Ok(is_first)
}

async fn write_permit(duan: &Duan) -> Result<SemaphorePermit<'_>> {
    let permit = timeout(
        store::db::ACQUIRE_TIMEOUT,
        duan.visits.capped_permits.acquire(),
    )
    .await
    .map_err(Error::internal)?;
    permit.map_err(Error::internal)
}

type PassTimes = Cache<(LinkId, [u8; 32]), Timestamp>;

/// The forms of links without a cap that this process has counted lately.
pub(crate) struct RecentPasses(Mutex<PassTimes>);

impl Default for RecentPasses {
    fn default() -> Self {
        Self(Mutex::new(Cache::new(REMEMBERED_PASSES)))
    }
}

impl RecentPasses {
    /// Remembers the pass, unless it is a repeat. Returns whether it did.
    fn claim(&self, pass: &GatePass) -> bool {
        let mut times = self.lock();
        let key = (pass.link, pass.form_hash);
        if times
            .get(&key)
            .is_some_and(|time| *time >= pass.window_start())
        {
            return false;
        }
        times.insert(key, pass.time);
        true
    }

    /// Forgets a pass that another node had counted, since the minute began there.
    fn release(&self, pass: &GatePass) {
        self.lock().remove(&(pass.link, pass.form_hash));
    }

    fn lock(&self) -> MutexGuard<'_, PassTimes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
