//! Making a cap cover the clicks that its link had before it.
//!
//! A visit to a capped link spends a use before its redirect. Earlier clicks spent none. The edit that adds
//! the cap takes over those that are counted, and the others take their uses as they leave the journal. So
//! a process counts its journal before it first spends from such a cap, and as soon as it hears of one.

use std::sync::Arc;
use std::time::Instant;

use foldhash::HashMap;
use quick_cache::sync::Cache;
use tokio::sync::{Mutex, Notify};
use tokio::time::timeout;

use super::{Ingester, Journal};
use crate::cache::{Changes, feed};
use crate::model::links::LinkId;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result};

/// Forgetting a cap only costs one more look at the journal.
const REMEMBERED_CAPS: usize = 10_000;

/// A cap that an edit gave to a link which had none.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct AddedCap {
    pub link: LinkId,
    /// Tells it from caps that the link had before.
    pub number: i64,
}

/// What this process has done about added caps.
pub(crate) struct AddedCaps {
    /// The caps whose earlier clicks have all left this process's journal.
    settled: Cache<AddedCap, ()>,
    /// Held by whoever drains the journal, so that no batch is read twice. It holds the moment at which the
    /// last completed settling began.
    pub(super) draining: Arc<Mutex<Option<Instant>>>,
    /// Ends the ingester's rest.
    pub(super) counting_is_due: Notify,
}

impl Default for AddedCaps {
    fn default() -> Self {
        Self {
            settled: Cache::new(REMEMBERED_CAPS),
            draining: Arc::default(),
            counting_is_due: Notify::new(),
        }
    }
}

impl AddedCaps {
    pub fn is_settled(&self, cap: AddedCap) -> bool {
        self.settled.get(&cap).is_some()
    }

    /// Has the journal counted now, since other nodes spend from the cap without knowing its clicks.
    pub fn count_soon(&self) {
        self.counting_is_due.notify_one();
    }
}

/// Counts the clicks that this process let through before it knew of the cap. Counting goes on even if the
/// caller stops waiting.
pub(crate) async fn settle_cap(
    duan: &Arc<Duan>,
    journal: &Arc<Journal>,
    cap: AddedCap,
) -> Result<()> {
    let asked_at = Instant::now();
    let mut last_settling = duan.clicks.added_caps.draining.clone().lock_owned().await;
    // One settling serves all who were waiting as it began, whichever caps they had met.
    if duan.clicks.added_caps.is_settled(cap) || last_settling.is_some_and(|began| began > asked_at)
    {
        duan.clicks.added_caps.settled.insert(cap, ());
        return Ok(());
    }
    let began = Instant::now();
    // The cache may still hold the link without its cap, under an alias.
    feed::catch_up(duan).await?;
    journal.flush();

    let ingester = Ingester::new(duan.clone(), journal.clone());
    let duan = duan.clone();
    let runtime = tokio::runtime::Handle::current();
    // A batch would hold up the other redirects of this thread.
    let thread = tokio::task::spawn_blocking(move || {
        let outcome =
            runtime.block_on(async { timeout(store::db::ACQUIRE_TIMEOUT, ingester.drain()).await });
        match outcome.map_err(Error::internal)? {
            Err(error) if store::is_database_error(&error) => return Err(error),
            // Waiting does not mend a segment, so it must not keep the link closed.
            Err(error) => tracing::warn!(%error, "a cap leaves out clicks that cannot be counted"),
            Ok(()) => {}
        }
        *last_settling = Some(began);
        duan.clicks.added_caps.settled.insert(cap, ());
        Ok(())
    });
    thread.await.map_err(Error::internal)?
}

/// The uses that a batch's unspent clicks have taken.
pub(super) struct LateUses {
    /// The links with unspent clicks, in order of id.
    links: Vec<LinkId>,
    /// Those of them that have a cap or had one.
    tracked: Vec<LinkId>,
    used_up: Vec<LinkId>,
}

impl LateUses {
    /// Must come before the batch is stored, because links are locked before their totals.
    pub async fn take(db: &mut Connection, unspent_clicks: &HashMap<LinkId, i64>) -> Result<Self> {
        let mut links: Vec<LinkId> = unspent_clicks.keys().copied().collect();
        links.sort_unstable();
        let tracked = store::links::caps::lock_tracked(db, &links).await?;
        let mut used_up = Vec::new();
        for link in &tracked {
            if store::links::caps::add_uses(db, *link, unspent_clicks[link]).await? {
                used_up.push(*link);
            }
        }
        Ok(Self {
            links,
            tracked,
            used_up,
        })
    }

    /// Whether a link got its first cap between [`Self::take`] and the storing of the batch. That cap
    /// would miss the batch's clicks. None can be added later, since the batch has locked the totals.
    pub async fn missed_a_cap(&self, db: &mut Connection) -> Result<bool> {
        Ok(store::links::caps::tracked(db, &self.links).await? != self.tracked)
    }

    /// Commits the batch, and tells caches of the links that it has used up.
    pub async fn commit(self, duan: &Duan, mut db: Connection) -> Result<()> {
        if self.used_up.is_empty() {
            return Ok(db.commit().await?);
        }
        Changes::to_links(&mut db, &self.used_up)
            .await?
            .commit(duan, db)
            .await
    }
}
