//! The one limit on heavy reading: statistics, searches, exports and overviews.
//!
//! Such work waits here for one of a few connections and runs on a thread of its own, so no amount
//! of it takes connections or async workers from visits and changes. Queries that can be heavy take
//! a [`ReportConnection`], which only this queue hands out.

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

/// How many requests of members may wait, and apart from them how many of strangers.
pub const MAX_WAITING_REPORTS: usize = 128;
/// A report holds a snapshot, which keeps the database from reusing space until it ends.
const RUN_LIMIT: Duration = Duration::from_secs(60);

/// A snapshot of the database for work that has had its turn in the queue.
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

/// Work that callers can share. It holds all that its answer depends on, including whose data is
/// read, so equal questions have the same answer.
pub trait Question: PartialEq + Send + Sync + 'static {
    type Answer: Send + Sync + 'static;

    fn answer(&self, db: &mut ReportConnection) -> impl Future<Output = Result<Self::Answer>>;
}

#[derive(Debug)]
pub(super) struct ReportQueue {
    connections: Arc<Semaphore>,
    strangers_share: Arc<Semaphore>,
    downloads_share: Arc<Semaphore>,
    member_places: Arc<Semaphore>,
    stranger_places: Arc<Semaphore>,
    /// A [`Waiting`] for each question whose work has not begun.
    questions: Mutex<Vec<Box<dyn Any + Send>>>,
}

struct Waiting<Q: Question> {
    audience: Audience,
    question: Arc<Q>,
    callers: Vec<Caller<Q::Answer>>,
}

struct Caller<Answer> {
    reply: oneshot::Sender<Result<Arc<Answer>>>,
    place: Place,
}

/// A place in the queue. A download needs none.
type Place = Option<OwnedSemaphorePermit>;

/// The right to run one report.
struct Permit {
    _share: Option<OwnedSemaphorePermit>,
    _connection: OwnedSemaphorePermit,
}

impl Store {
    /// Runs `work` once its turn has come, or refuses it if the queue is full or too slow.
    pub async fn report<T, Work>(
        &self,
        audience: Audience,
        work: impl FnOnce(ReportConnection) -> Work + Send + 'static,
    ) -> Result<T>
    where
        T: Send + 'static,
        Work: Future<Output = Result<T>> + 'static,
    {
        let place = self.reports.take_place(audience)?;
        let (mut reply, outcome) = oneshot::channel();
        let store = self.clone();
        // In a task of its own, or a caller who waits for a slow client could sit on a permit.
        tokio::spawn(async move {
            let permit = tokio::select! {
                permit = store.reports.wait(audience) => permit,
                () = reply.closed() => return,
            };
            drop(place);
            let outcome = match permit {
                Ok(permit) => store.run(permit, work).await,
                Err(refusal) => Err(refusal),
            };
            let _ = reply.send(outcome);
        });
        outcome.await.map_err(Error::internal)?
    }

    /// As [`Self::report`], with one answer for all who wait with an equal question.
    ///
    /// Work that has begun is never joined: it could lack a change that the caller has just made.
    pub async fn ask<Q: Question>(
        &self,
        audience: Audience,
        question: Q,
    ) -> Result<Arc<Q::Answer>> {
        let place = self.reports.take_place(audience)?;
        let (reply, answer) = oneshot::channel();
        let question = Arc::new(question);
        let is_first = self
            .reports
            .join(audience, &question, Caller { reply, place });
        if is_first {
            tokio::spawn(self.clone().answer_in_turn(audience, question));
        }
        answer.await.map_err(Error::internal)?
    }

    /// The requests that have a place in the queue.
    pub fn reports_waiting(&self) -> usize {
        let places = [&self.reports.member_places, &self.reports.stranger_places];
        places
            .iter()
            .map(|places| MAX_WAITING_REPORTS - places.available_permits())
            .sum()
    }

    async fn answer_in_turn<Q: Question>(self, audience: Audience, question: Arc<Q>) {
        let permit = self.reports.wait(audience).await;
        let mut replies = Vec::new();
        for Caller { reply, place } in self.reports.take_callers(audience, &*question) {
            drop(place);
            replies.push(reply);
        }
        if replies.iter().all(|reply| reply.is_closed()) {
            return;
        }
        let work = move |mut db: ReportConnection| async move {
            question.answer(&mut db).await.map(Arc::new)
        };
        let outcome = match permit {
            Ok(permit) => self.run(permit, work).await,
            Err(refusal) => Err(refusal),
        };
        for reply in replies {
            let _ = reply.send(outcome.as_ref().cloned().map_err(Error::clone));
        }
    }

    /// On a blocking thread, since adding up statistics would hold up the redirects of an async one.
    async fn run<T, Work>(
        self,
        permit: Permit,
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
                let _reading = match &self.backend {
                    Backend::Sqlite(sqlite) => Some(sqlite.begin_long_read().await),
                    Backend::Postgres(_) => None,
                };
                let db = ReportConnection(self.snapshot_for(Purpose::Report).await?);
                timeout(RUN_LIMIT, work(db))
                    .await
                    .map_err(|_| Error::overloaded())?
            })
        });
        thread.await.map_err(Error::internal)?
    }
}

impl ReportQueue {
    pub fn new() -> Self {
        let semaphore = |permits: usize| Arc::new(Semaphore::new(permits));
        Self {
            connections: semaphore(Purpose::Report.connections() as usize),
            strangers_share: semaphore(1),
            downloads_share: semaphore(1),
            member_places: semaphore(MAX_WAITING_REPORTS),
            stranger_places: semaphore(MAX_WAITING_REPORTS),
            questions: Mutex::default(),
        }
    }

    fn take_place(&self, audience: Audience) -> Result<Place> {
        let places = match audience {
            Audience::Member => &self.member_places,
            Audience::Stranger => &self.stranger_places,
            Audience::Download => return Ok(None),
        };
        places
            .clone()
            .try_acquire_owned()
            .map(Some)
            .map_err(|_| Error::overloaded())
    }

    async fn wait(&self, audience: Audience) -> Result<Permit> {
        let permit = match audience {
            Audience::Member => timeout(ACQUIRE_TIMEOUT, self.acquire(None)).await,
            Audience::Stranger => {
                timeout(ACQUIRE_TIMEOUT, self.acquire(Some(&self.strangers_share))).await
            }
            Audience::Download => Ok(self.acquire(Some(&self.downloads_share)).await),
        };
        permit.map_err(|_| Error::overloaded())?
    }

    async fn acquire(&self, share: Option<&Arc<Semaphore>>) -> Result<Permit> {
        let share = match share {
            Some(share) => Some(
                share
                    .clone()
                    .acquire_owned()
                    .await
                    .map_err(Error::internal)?,
            ),
            None => None,
        };
        let connection = self
            .connections
            .clone()
            .acquire_owned()
            .await
            .map_err(Error::internal)?;
        Ok(Permit {
            _share: share,
            _connection: connection,
        })
    }

    /// Adds the caller to those who wait with an equal question. True if there were none.
    fn join<Q: Question>(
        &self,
        audience: Audience,
        question: &Arc<Q>,
        caller: Caller<Q::Answer>,
    ) -> bool {
        let mut questions = self.questions();
        let equal = questions
            .iter_mut()
            .filter_map(|entry| entry.downcast_mut::<Waiting<Q>>())
            .find(|waiting| waiting.is_for(audience, question));
        if let Some(waiting) = equal {
            waiting.callers.push(caller);
            return false;
        }
        questions.push(Box::new(Waiting {
            audience,
            question: question.clone(),
            callers: vec![caller],
        }));
        true
    }

    /// Whoever asks the question from now on waits for a later answer.
    fn take_callers<Q: Question>(
        &self,
        audience: Audience,
        question: &Q,
    ) -> Vec<Caller<Q::Answer>> {
        let mut questions = self.questions();
        let position = questions.iter().position(|entry| {
            entry
                .downcast_ref::<Waiting<Q>>()
                .is_some_and(|waiting| waiting.is_for(audience, question))
        });
        let waiting = position.and_then(|position| {
            questions
                .swap_remove(position)
                .downcast::<Waiting<Q>>()
                .ok()
        });
        waiting.map(|waiting| waiting.callers).unwrap_or_default()
    }

    fn questions(&self) -> MutexGuard<'_, Vec<Box<dyn Any + Send>>> {
        self.questions
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl<Q: Question> Waiting<Q> {
    fn is_for(&self, audience: Audience, question: &Q) -> bool {
        self.audience == audience && *self.question == *question
    }
}
