//! Combines small jobs from concurrent callers into batches, so that they share a query or commit.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::oneshot;

use crate::{Error, Result};

/// How often a batch yields to the scheduler at most, to let more jobs join it.
const MAX_YIELDS: usize = 6;

/// Runs jobs in batches. One batch runs at a time, and the next takes the jobs that arrived
/// meanwhile. There is no timer, so on an idle server a job does not wait.
pub struct Batcher<Job, Outcome> {
    max_batch_size: usize,
    queue: Arc<Queue<Job, Outcome>>,
}

/// A job, with the channel on which its caller waits for the outcome.
struct QueuedJob<Job, Outcome> {
    job: Job,
    sender: oneshot::Sender<Result<Outcome>>,
}

/// The jobs that wait for a batch.
struct Queue<Job, Outcome> {
    /// This is `Some` exactly while a worker task is running.
    jobs: Mutex<Option<Vec<QueuedJob<Job, Outcome>>>>,
}

impl<Job: Send + 'static, Outcome: Send + 'static> Batcher<Job, Outcome> {
    /// Creates a batcher that puts at most `max_batch_size` jobs into a batch.
    pub fn new(max_batch_size: usize) -> Self {
        let queue = Queue {
            jobs: Mutex::new(None),
        };
        Self {
            max_batch_size,
            queue: Arc::new(queue),
        }
    }

    /// Queues a job and waits for its outcome.
    ///
    /// `work` runs a batch, and returns one outcome for each job, in order. All callers must pass
    /// the same `context` and `work`, since those of any one caller are used for the whole batch.
    pub async fn run<Context, Work>(
        &self,
        job: Job,
        context: &Context,
        work: fn(Context, Vec<Job>) -> Work,
    ) -> Result<Outcome>
    where
        Context: Clone + Send + 'static,
        Work: Future<Output = Result<Vec<Outcome>>> + Send + 'static,
    {
        let (sender, receiver) = oneshot::channel();
        let needs_worker = self.queue.push(QueuedJob { job, sender });
        if needs_worker {
            let queue = self.queue.clone();
            let context = context.clone();
            let max_batch_size = self.max_batch_size;
            // The worker is a task of its own, so that it goes on if this caller is cancelled.
            tokio::spawn(async move {
                while let Some(batch) = queue.next_batch(max_batch_size).await {
                    let (jobs, senders) = batch
                        .into_iter()
                        .map(|queued| (queued.job, queued.sender))
                        .unzip();
                    // Each batch is a task too, so that a panic fails only that batch.
                    let task = tokio::spawn(work(context.clone(), jobs));
                    let outcomes = task.await.map_err(Error::internal).flatten();
                    send_outcomes(senders, outcomes);
                }
            });
        }
        receiver.await.map_err(Error::internal)?
    }
}

/// Gives each caller its outcome, or gives all of them the batch's error. Sending fails only if a
/// caller has stopped waiting, which is ignored.
fn send_outcomes<Outcome>(
    senders: Vec<oneshot::Sender<Result<Outcome>>>,
    outcomes: Result<Vec<Outcome>>,
) {
    match outcomes {
        Ok(outcomes) => {
            for (sender, outcome) in senders.into_iter().zip(outcomes) {
                let _ = sender.send(Ok(outcome));
            }
        }
        Err(error) => {
            for sender in senders {
                let _ = sender.send(Err(error.clone()));
            }
        }
    }
}

impl<Job, Outcome> Queue<Job, Outcome> {
    /// Adds a job. Returns true if no worker is running, in which case the caller must start one.
    fn push(&self, job: QueuedJob<Job, Outcome>) -> bool {
        let mut guard = self.lock();
        let needs_worker = guard.is_none();
        let jobs = guard.get_or_insert_default();
        // Abandoned jobs are dropped before the vector grows, so that they do not pile up while a
        // batch hangs.
        if jobs.len() == jobs.capacity() {
            jobs.retain(|queued| !queued.sender.is_closed());
        }
        jobs.push(job);
        needs_worker
    }

    /// Yields to other tasks for as long as they add jobs, and then takes a batch.
    async fn next_batch(&self, max_size: usize) -> Option<Vec<QueuedJob<Job, Outcome>>> {
        for _ in 0..MAX_YIELDS {
            let length_before = self.len();
            tokio::task::yield_now().await;
            let length = self.len();
            if length == length_before || length >= max_size {
                break;
            }
        }
        self.take_batch(max_size)
    }

    /// Takes the oldest jobs whose callers are still waiting. If there are none, it marks the
    /// worker as stopped and returns `None`.
    fn take_batch(&self, max_size: usize) -> Option<Vec<QueuedJob<Job, Outcome>>> {
        let mut guard = self.lock();
        let jobs = guard.as_mut()?;
        jobs.retain(|queued| !queued.sender.is_closed());
        if jobs.is_empty() {
            *guard = None;
            return None;
        }
        let size = jobs.len().min(max_size);
        Some(jobs.drain(..size).collect())
    }

    fn len(&self) -> usize {
        self.lock().as_ref().map_or(0, Vec::len)
    }

    fn lock(&self) -> MutexGuard<'_, Option<Vec<QueuedJob<Job, Outcome>>>> {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;

    #[derive(Debug, PartialEq)]
    struct Done {
        job: usize,
        batch_size: usize,
    }

    /// Tells each job the size of its batch, and panics if the batch has job 0.
    async fn report_batch_size(_: (), jobs: Vec<usize>) -> Result<Vec<Done>> {
        assert!(!jobs.contains(&0));
        let batch_size = jobs.len();
        Ok(jobs
            .into_iter()
            .map(|job| Done { job, batch_size })
            .collect())
    }

    #[tokio::test]
    async fn jobs_share_batches_and_a_panic_costs_only_its_own() {
        let done = |job, batch_size| Some(Done { job, batch_size });
        let batcher = Batcher::new(2);
        let runs = [0, 1, 2, 3, 4].map(|job| batcher.run(job, &(), report_batch_size));
        let outcomes: Vec<_> = join_all(runs).await.into_iter().map(Result::ok).collect();
        assert_eq!(outcomes, [None, None, done(2, 2), done(3, 2), done(4, 1)]);

        let later_outcome = batcher.run(5, &(), report_batch_size).await;
        assert_eq!(later_outcome.ok(), done(5, 1));
    }
}
