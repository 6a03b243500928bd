//! Makes a click cap include the clicks that its link had before the cap was added.
//!
//! A visit to a capped link spends one of the cap's uses before it is redirected. Visits from
//! before the cap spent nothing. The edit that adds the cap charges it with the clicks that are
//! already in the database. Clicks that are still in a journal are charged as they are counted
//! ([`LateUses`]).
//!
//! So a process must count its journal before it first spends a use of such a cap. This is called
//! settling the cap ([`settle_cap`]). A process also counts its journal as soon as it learns of a
//! new cap, for the sake of other nodes.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use foldhash::HashSet;
use quick_cache::sync::Cache;
use tokio::runtime::Handle;
use tokio::sync::{Mutex, Notify};
use tokio::time::timeout;

use super::enrich::EnrichedBatch;
use super::{Ingester, Journal};
use crate::cache::{Changes, feed};
use crate::model::links::LinkId;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result};

/// How many settled caps are remembered. A cap that is forgotten is merely settled once more.
const MAX_SETTLED_CAPS: usize = 10_000;

/// A cap that an edit gave to a link which had none.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct AddedCap {
    pub link: LinkId,
    /// How many caps have been added to the link, which tells this cap from earlier ones.
    pub number: i64,
}

/// This process's record of settled caps, and its means of coordinating with the ingester.
pub(crate) struct AddedCaps {
    /// The caps whose earlier clicks have all left this process's journal.
    settled: Cache<AddedCap, ()>,
    /// Whoever drains the journal holds this lock, so that no batch is read twice. Its value is the
    /// moment at which the last completed [`settle_cap`] began to drain.
    pub(super) drain_lock: Arc<Mutex<Option<Instant>>>,
    /// Ends the ingester's pause between batches.
    pub(super) wake_ingester: Notify,
}

impl Default for AddedCaps {
    fn default() -> Self {
        Self {
            settled: Cache::new(MAX_SETTLED_CAPS),
            drain_lock: Arc::default(),
            wake_ingester: Notify::new(),
        }
    }
}

impl AddedCaps {
    /// Whether this process has counted all the clicks that it served before it knew of the cap.
    pub fn is_settled(&self, cap: AddedCap) -> bool {
        self.settled.get(&cap).is_some()
    }

    /// Has the journal counted without delay, because other nodes spend uses of a new cap without
    /// knowing of the clicks in this journal.
    pub fn request_drain(&self) {
        self.wake_ingester.notify_one();
    }

    fn mark_settled(&self, cap: AddedCap) {
        self.settled.insert(cap, ());
    }
}

/// Counts the clicks that this process served before it knew of the cap. Once the counting has
/// begun, it goes on even if the caller stops waiting.
pub(crate) async fn settle_cap(
    duan: &Arc<Duan>,
    journal: &Arc<Journal>,
    cap: AddedCap,
) -> Result<()> {
    let added_caps = &duan.clicks.added_caps;
    let requested_at = Instant::now();
    let mut last_drain_began = added_caps.drain_lock.clone().lock_owned().await;
    // One drain serves every caller that was waiting when it began, whichever cap each had met.
    let drained_meanwhile = last_drain_began.is_some_and(|began| began > requested_at);
    if added_caps.is_settled(cap) || drained_meanwhile {
        added_caps.mark_settled(cap);
        return Ok(());
    }
    let began = Instant::now();
    // The cache may still hold the link without its cap, under an alias.
    feed::catch_up(duan).await?;
    journal.flush();

    let ingester = Ingester::new(duan.clone(), journal.clone());
    let duan = duan.clone();
    let runtime = Handle::current();
    // The drain gets a thread of its own, or it would hold up the other redirects of this thread.
    // The lock's guard moves there too.
    let thread = tokio::task::spawn_blocking(move || {
        runtime.block_on(drain_readable_segments(&ingester))?;
        *last_drain_began = Some(began);
        duan.clicks.added_caps.mark_settled(cap);
        Ok(())
    });
    thread.await.map_err(Error::internal)?
}

/// Drains the journal, and fails only if the database fails or the time runs out. Waiting does not
/// repair an unreadable segment, so such a segment must not keep the link closed.
async fn drain_readable_segments(ingester: &Ingester) -> Result<()> {
    let outcome = timeout(store::db::ACQUIRE_TIMEOUT, ingester.drain())
        .await
        .map_err(|_| Error::timed_out("the journal to be counted"))?;
    match outcome {
        Ok(()) => Ok(()),
        Err(error) if store::is_database_error(&error) => Err(error),
        Err(error) => {
            tracing::warn!(%error, "a cap leaves out clicks that cannot be counted");
            Ok(())
        }
    }
}

/// The uses that a batch charges to caps, for clicks that met no cap when they were served.
pub(super) struct LateUses {
    by_link: BTreeMap<LinkId, i64>,
}

impl LateUses {
    /// Finds the batch's unspent clicks on `capped_links`, which have a cap or once had one.
    pub fn find(enriched: &EnrichedBatch, capped_links: &[LinkId]) -> Self {
        let capped_links: HashSet<&LinkId> = capped_links.iter().collect();
        let mut by_link = BTreeMap::new();
        for (click, is_unspent) in enriched.batch.clicks.iter().zip(&enriched.is_unspent) {
            if *is_unspent && capped_links.contains(&click.link) {
                *by_link.entry(click.link).or_default() += 1;
            }
        }
        Self { by_link }
    }

    /// Returns the links that are charged, in order of id.
    pub fn links(&self) -> Vec<LinkId> {
        self.by_link.keys().copied().collect()
    }

    /// Charges the links, which the transaction has locked, and commits it. Cached links whose caps
    /// this uses up are invalidated.
    pub async fn charge_and_commit(self, duan: &Duan, mut db: Connection) -> Result<()> {
        let mut used_up = Vec::new();
        for (link, uses) in self.by_link {
            let is_used_up = store::links::caps::add_uses(&mut db, link, uses).await?;
            if is_used_up {
                used_up.push(link);
            }
        }
        if used_up.is_empty() {
            return Ok(db.commit().await?);
        }
        let changes = Changes::for_links(&mut db, &used_up).await?;
        changes.commit(duan, db).await
    }
}
