//! The queue that limits heavy reads ("reports"): statistics, searches, exports and overviews.
//!
//! A report waits here for one of a few connections and runs on a thread of its own, so no number
//! of reports takes connections or async workers from visits and changes. Queries that can be heavy
//! take a [`ReportConnection`], which only this queue hands out.

use std::any::Any;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::time::timeout;

use super::{ACQUIRE_TIMEOUT, Backend};
use crate::model::clicks::Audience;
use crate::store::{Connection, Purpose, Store};
use crate::{Error, Result};

/// How many requests may wait in the queue. The limit applies separately to signed-in members and
/// to strangers, who view shared statistics.
pub const MAX_WAITING_REPORTS: usize = 128;
/// How long a report may run. It holds a snapshot, which keeps the database from reusing space.
const RUN_TIMEOUT: Duration = Duration::from_secs(60);

/// A snapshot of the database for a report that has passed through the queue.
pub struct ReportConnection(Connection);

impl Deref for ReportConnection {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.0
    }
}

impl DerefMut for ReportConnection {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.0
    }
}

/// A report query whose result several callers can share.
///
/// A value must hold all that its result depends on, including whose data is read, so that equal
/// queries have the same result.
pub trait ReportQuery: PartialEq + Send + Sync + 'static {
    type Output: Send + Sync + 'static;

    /// Computes the result.
    fn compute(&self, db: &mut ReportConnection) -> impl Future<Output = Result<Self::Output>>;
}

/// The semaphores that decide which reports may wait and which may run.
#[derive(Debug)]
pub(super) struct ReportQueue {
    /// Every running report holds one of these permits.
    connections: Arc<Semaphore>,
    /// Strangers' reports run one at a time, so that they cannot take all connections.
    running_for_strangers: Arc<Semaphore>,
    /// Downloads also run one at a time.
    running_for_downloads: Arc<Semaphore>,
    member_slots: Arc<Semaphore>,
    stranger_slots: Arc<Semaphore>,
    /// A [`PendingQuery`] for each shared query that has not begun to run. They are boxed as `Any`
    /// because their types differ.
    pending: Mutex<Vec<Box<dyn Any + Send>>>,
}

/// A shared query that has not begun to run, and the callers who wait for its result.
struct PendingQuery<Q: ReportQuery> {
    audience: Audience,
    query: Arc<Q>,
    waiters: Vec<Waiter<Q::Output>>,
}

/// A caller who waits for the result of a shared query.
struct Waiter<Output> {
    sender: oneshot::Sender<Result<Arc<Output>>>,
    slot: QueueSlot,
}

/// The right to wait in the queue. A download needs none, since it is never refused.
type QueueSlot = Option<OwnedSemaphorePermit>;

/// The right to run one report.
struct RunPermit {
    _audience: Option<OwnedSemaphorePermit>,
    _connection: OwnedSemaphorePermit,
}

impl Store {
    /// Runs `work` once a report connection is free. Fails if the queue is full or too slow.
    pub async fn report<T, Work>(
        &self,
        audience: Audience,
        work: impl FnOnce(ReportConnection) -> Work + Send + 'static,
    ) -> Result<T>
    where
        T: Send + 'static,
        Work: Future<Output = Result<T>> + 'static,
    {
        let slot = self.reports.take_slot(audience)?;
        let (mut sender, receiver) = oneshot::channel();
        let store = self.clone();
        // The report has a task of its own. Otherwise a caller that is not polled, because it waits
        // for a slow client, could hold on to a permit.
        tokio::spawn(async move {
            let permit = tokio::select! {
                permit = store.reports.wait_for_permit(audience) => permit,
                () = sender.closed() => return,
            };
            drop(slot);
            let outcome = match permit {
                Ok(permit) => store.run_report(permit, work).await,
                Err(error) => Err(error),
            };
            let _ = sender.send(outcome);
        });
        receiver.await.map_err(Error::internal)?
    }

    /// Queues `query` like [`Self::report`], but runs it only once for all callers who wait with an
    /// equal query.
    ///
    /// A caller never joins a query that is already running, because its result could lack a change
    /// that the caller has just made.
    pub async fn shared_report<Q: ReportQuery>(
        &self,
        audience: Audience,
        query: Q,
    ) -> Result<Arc<Q::Output>> {
        let slot = self.reports.take_slot(audience)?;
        let (sender, receiver) = oneshot::channel();
        let query = Arc::new(query);
        let waiter = Waiter { sender, slot };
        let is_first_waiter = self.reports.add_waiter(audience, &query, waiter);
        if is_first_waiter {
            tokio::spawn(self.clone().run_shared_query(audience, query));
        }
        receiver.await.map_err(Error::internal)?
    }

    /// Returns how many requests hold a slot in the queue.
    pub fn reports_waiting(&self) -> usize {
        let members = MAX_WAITING_REPORTS - self.reports.member_slots.available_permits();
        let strangers = MAX_WAITING_REPORTS - self.reports.stranger_slots.available_permits();
        members + strangers
    }

    /// Waits for a permit, runs the query, and sends the result to all who joined in the meantime.
    async fn run_shared_query<Q: ReportQuery>(self, audience: Audience, query: Arc<Q>) {
        let permit = self.reports.wait_for_permit(audience).await;
        let mut senders = Vec::new();
        for Waiter { sender, slot } in self.reports.take_waiters(audience, &*query) {
            drop(slot);
            senders.push(sender);
        }
        if senders.iter().all(|sender| sender.is_closed()) {
            return;
        }
        let work = move |mut db: ReportConnection| async move {
            let output = query.compute(&mut db).await?;
            Ok(Arc::new(output))
        };
        let outcome = match permit {
            Ok(permit) => self.run_report(permit, work).await,
            Err(error) => Err(error),
        };
        for sender in senders {
            let _ = sender.send(outcome.clone());
        }
    }

    /// Runs `work` on a snapshot. It uses a blocking thread, since adding up statistics on an async
    /// worker would hold up that worker's redirects.
    async fn run_report<T, Work>(
        self,
        permit: RunPermit,
        work: impl FnOnce(ReportConnection) -> Work + Send + 'static,
    ) -> Result<T>
    where
        T: Send + 'static,
        Work: Future<Output = Result<T>> + 'static,
    {
        let runtime = Handle::current();
        let thread = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            runtime.block_on(async {
                let _long_read = match &self.backend {
                    Backend::Sqlite(sqlite) => Some(sqlite.begin_long_read().await),
                    Backend::Postgres(_) => None,
                };
                let db = ReportConnection(self.snapshot_for(Purpose::Report).await?);
                timeout(RUN_TIMEOUT, work(db))
                    .await
                    .map_err(|_| Error::overloaded())?
            })
        });
        thread.await.map_err(Error::internal)?
    }
}

impl ReportQueue {
    pub fn new(connections: u32) -> Self {
        let semaphore = |permits: usize| Arc::new(Semaphore::new(permits));
        Self {
            connections: semaphore(connections as usize),
            running_for_strangers: semaphore(1),
            running_for_downloads: semaphore(1),
            member_slots: semaphore(MAX_WAITING_REPORTS),
            stranger_slots: semaphore(MAX_WAITING_REPORTS),
            pending: Mutex::default(),
        }
    }

    /// Takes a slot in the queue, or fails at once if the audience has none left.
    fn take_slot(&self, audience: Audience) -> Result<QueueSlot> {
        let slots = match audience {
            Audience::Member => &self.member_slots,
            Audience::Public => &self.stranger_slots,
            Audience::Download => return Ok(None),
        };
        match slots.clone().try_acquire_owned() {
            Ok(slot) => Ok(Some(slot)),
            Err(_) => Err(Error::overloaded()),
        }
    }

    /// Waits until a report may run. Only a download waits without a timeout, because it has
    /// already begun and would break if it were refused.
    async fn wait_for_permit(&self, audience: Audience) -> Result<RunPermit> {
        let acquire = self.acquire_permit(audience);
        match audience {
            Audience::Member | Audience::Public => timeout(ACQUIRE_TIMEOUT, acquire)
                .await
                .map_err(|_| Error::overloaded())?,
            Audience::Download => acquire.await,
        }
    }

    /// Acquires the audience's own permit, if it has such a limit, and then a connection's.
    async fn acquire_permit(&self, audience: Audience) -> Result<RunPermit> {
        let audience_permit = match audience {
            Audience::Member => None,
            Audience::Public => Some(acquire(&self.running_for_strangers).await?),
            Audience::Download => Some(acquire(&self.running_for_downloads).await?),
        };
        let connection_permit = acquire(&self.connections).await?;
        Ok(RunPermit {
            _audience: audience_permit,
            _connection: connection_permit,
        })
    }

    /// Adds the waiter to those of an equal pending query. Returns true if there was no such query,
    /// in which case the caller must have it run.
    fn add_waiter<Q: ReportQuery>(
        &self,
        audience: Audience,
        query: &Arc<Q>,
        waiter: Waiter<Q::Output>,
    ) -> bool {
        let mut entries = self.lock_pending();
        let equal = entries
            .iter_mut()
            .filter_map(|entry| entry.downcast_mut::<PendingQuery<Q>>())
            .find(|pending| pending.matches(audience, query));
        if let Some(pending) = equal {
            pending.waiters.push(waiter);
            return false;
        }
        entries.push(Box::new(PendingQuery {
            audience,
            query: query.clone(),
            waiters: vec![waiter],
        }));
        true
    }

    /// Removes a pending query and returns its waiters. Later callers wait for a later run.
    fn take_waiters<Q: ReportQuery>(
        &self,
        audience: Audience,
        query: &Q,
    ) -> Vec<Waiter<Q::Output>> {
        let mut entries = self.lock_pending();
        let position = entries.iter().position(|entry| {
            entry
                .downcast_ref::<PendingQuery<Q>>()
                .is_some_and(|pending| pending.matches(audience, query))
        });
        let Some(position) = position else {
            return Vec::new();
        };
        match entries.swap_remove(position).downcast::<PendingQuery<Q>>() {
            Ok(pending) => pending.waiters,
            Err(_) => Vec::new(),
        }
    }

    fn lock_pending(&self) -> MutexGuard<'_, Vec<Box<dyn Any + Send>>> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<Q: ReportQuery> PendingQuery<Q> {
    fn matches(&self, audience: Audience, query: &Q) -> bool {
        self.audience == audience && *self.query == *query
    }
}

async fn acquire(semaphore: &Arc<Semaphore>) -> Result<OwnedSemaphorePermit> {
    let permit = semaphore.clone().acquire_owned().await;
    permit.map_err(Error::internal)
}
