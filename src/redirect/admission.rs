//! Counts a visitor's click and enforces the link's *cap*, its maximum number of clicks.
//!
//! A visit spends one use of the cap and counts one click, however often the visitor posts the
//! link's password or confirmation form. Each accepted post is recorded as a [`GatePass`], by which
//! its repeats are recognised.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use quick_cache::unsync::Cache;
use tokio::sync::SemaphorePermit;
use tokio::time::timeout;

use super::Redirector;
use super::visit::{Visit, VisitorAction};
use crate::cache::Changes;
use crate::clicks::{self, AddedCap, CapUse, JournalRecord};
use crate::model::links::LinkId;
use crate::store::db::ACQUIRE_TIMEOUT;
use crate::store::links::gate_passes::{self, GatePass};
use crate::store::{self, Connection, Purpose};
use crate::{Duan, Error, Result};

/// How long a visitor to a link without a cap waits for their pass to be recorded. The record only
/// prevents a double count, so the redirect goes ahead without it.
const RECORD_PASS_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_RECENT_PASSES: usize = 10_000;

/// Whether a visitor may be redirected to the destination.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Admission {
    Admitted,
    /// The link's cap has no use left.
    UsedUp,
}

/// The outcome of trying to spend one use of a cap.
enum SpendOutcome {
    /// The use is spent in the transaction `db`, which is still to be committed.
    Spent {
        db: Box<Connection>,
        changes: Changes,
    },
    /// The same form has spent a use already.
    Repeat,
    UsedUp,
    /// The cap was added by an edit, and this process's journal may hold earlier clicks that have
    /// not been counted against it yet.
    Unsettled(AddedCap),
}

impl Redirector {
    /// Counts the click, unless it repeats a posted form or the link's cap has no use left for it.
    pub(super) async fn admit(
        &self,
        visit: &Visit<'_>,
        click: &JournalRecord<'_>,
    ) -> Result<Admission> {
        if visit.action == VisitorAction::RepeatedForm {
            return Ok(Admission::Admitted);
        }
        let pass = visit.token.map(|token| token.to_pass(click));
        // The branches that use the database are boxed, to keep the future of a plain visit small.
        if visit.target.has_cap() {
            return Box::pin(self.admit_within_cap(click, pass)).await;
        }
        match pass {
            Some(pass) => Box::pin(self.count_unless_repeat(click, pass)).await?,
            None => self.journal.append(click).await,
        }
        Ok(Admission::Admitted)
    }

    /// Spends a use of the link's cap and counts the click, or does neither for a repeat.
    async fn admit_within_cap(
        &self,
        click: &JournalRecord<'_>,
        pass: Option<GatePass>,
    ) -> Result<Admission> {
        // The loop runs again only after the clicks from before the cap have been counted.
        loop {
            let permit = acquire_write_permit(&self.duan).await?;
            match try_spend_use(&self.duan, click.link, pass).await? {
                SpendOutcome::Repeat => return Ok(Admission::Admitted),
                SpendOutcome::UsedUp => return Ok(Admission::UsedUp),
                SpendOutcome::Spent { db, changes } => {
                    self.commit_and_count(*db, changes, click).await?;
                    return Ok(Admission::Admitted);
                }
                SpendOutcome::Unsettled(cap) => {
                    drop(permit);
                    let count_earlier_clicks = clicks::settle_cap(&self.duan, &self.journal, cap);
                    timeout(ACQUIRE_TIMEOUT, count_earlier_clicks)
                        .await
                        .map_err(|_| Error::timed_out("earlier clicks to be counted"))??;
                }
            }
        }
    }

    /// Commits the spent use and then appends the click to the journal.
    ///
    /// A second tap makes the browser abort the first request, which drops its future. Both steps
    /// run in a spawned task, so that this cannot happen between the commit and the append.
    async fn commit_and_count(
        &self,
        db: Connection,
        changes: Changes,
        click: &JournalRecord<'_>,
    ) -> Result<()> {
        let duan = self.duan.clone();
        let append_click = self.journal.deferred_append(&JournalRecord {
            cap_use: CapUse::Spent,
            ..click.clone()
        });
        let task = tokio::spawn(async move {
            changes.commit(&duan, db).await?;
            append_click.await;
            Ok::<(), Error>(())
        });
        task.await.map_err(Error::internal)?
    }

    /// Counts a click on a link without a cap, unless the same form has just been counted. If the
    /// database fails or is too slow to tell, this process's memory alone decides.
    async fn count_unless_repeat(&self, click: &JournalRecord<'_>, pass: GatePass) -> Result<()> {
        let is_new_to_this_process = self.duan.visits.recent_passes.insert_if_new(&pass);
        if !is_new_to_this_process {
            return Ok(());
        }
        let duan = self.duan.clone();
        let append_click = self.journal.deferred_append(click);
        // The outer task counts the click even if the request is aborted. The inner task records
        // the pass even if that takes longer than the timeout.
        let task = tokio::spawn(async move {
            let recording = tokio::spawn(record_pass(duan.clone(), pass));
            let is_repeat = match timeout(RECORD_PASS_TIMEOUT, recording).await {
                Ok(Ok(Ok(is_first))) => !is_first,
                // The recording timed out, panicked or failed.
                _ => false,
            };
            if is_repeat {
                // Another node counted the form, and the window for repeats runs from that time.
                duan.visits.recent_passes.remove(&pass);
            } else {
                append_click.await;
            }
        });
        task.await.map_err(Error::internal)
    }
}

/// Begins a transaction that records the pass and spends one use of the link's cap. The
/// transaction is rolled back for every outcome but [`SpendOutcome::Spent`].
async fn try_spend_use(duan: &Duan, link: LinkId, pass: Option<GatePass>) -> Result<SpendOutcome> {
    let mut db = duan.store.write_for(Purpose::CappedVisit).await?;
    if let Some(pass) = &pass {
        let is_first = gate_passes::record(&mut db, pass).await?;
        if !is_first {
            return Ok(SpendOutcome::Repeat);
        }
    }
    let Some(spent) = store::links::caps::spend(&mut db, link).await? else {
        return Ok(SpendOutcome::UsedUp);
    };
    let cap = AddedCap {
        link,
        number: spent.caps_added,
    };
    if spent.caps_added > 0 && !duan.clicks.added_caps.is_settled(cap) {
        return Ok(SpendOutcome::Unsettled(cap));
    }
    // The last use is published as a change to the link, so that every cache learns that the link
    // is used up, and later visits do not reach the database.
    let changes = if spent.was_last {
        Changes::for_links(&mut db, &[link]).await?
    } else {
        Changes::default()
    };
    Ok(SpendOutcome::Spent {
        db: Box::new(db),
        changes,
    })
}

/// Records the pass in the database. Returns true for a form's first post, and false for a repeat.
async fn record_pass(duan: Arc<Duan>, pass: GatePass) -> Result<bool> {
    let _permit = acquire_write_permit(&duan).await?;
    let mut db = duan.store.write_for(Purpose::CappedVisit).await?;
    let is_first = gate_passes::record(&mut db, &pass).await?;
    db.commit().await?;
    Ok(is_first)
}

/// Waits for one of the permits that limit how many visits write to the database at once.
async fn acquire_write_permit(duan: &Duan) -> Result<SemaphorePermit<'_>> {
    timeout(ACQUIRE_TIMEOUT, duan.visits.write_permits.acquire())
        .await
        .map_err(|_| Error::timed_out("a write permit"))?
        .map_err(Error::internal)
}

/// When this process last counted each form that was posted to a link without a cap.
pub(super) struct RecentPasses(Mutex<Cache<PassKey, Timestamp>>);

/// The parts of a [`GatePass`] that all posts of one form share.
#[derive(PartialEq, Eq, Hash)]
struct PassKey {
    link: LinkId,
    form_hash: [u8; 32],
}

impl PassKey {
    fn of(pass: &GatePass) -> Self {
        Self {
            link: pass.link,
            form_hash: pass.form_hash,
        }
    }
}

impl Default for RecentPasses {
    fn default() -> Self {
        Self(Mutex::new(Cache::new(MAX_RECENT_PASSES)))
    }
}

impl RecentPasses {
    /// Remembers the pass and returns true, unless it repeats a recent one.
    fn insert_if_new(&self, pass: &GatePass) -> bool {
        let mut times = self.lock();
        let key = PassKey::of(pass);
        let is_repeat = times
            .get(&key)
            .is_some_and(|time| *time >= pass.window_start());
        if is_repeat {
            return false;
        }
        times.insert(key, pass.time);
        true
    }

    fn remove(&self, pass: &GatePass) {
        self.lock().remove(&PassKey::of(pass));
    }

    fn lock(&self) -> MutexGuard<'_, Cache<PassKey, Timestamp>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
