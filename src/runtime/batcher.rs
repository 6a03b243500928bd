//! Many callers' small jobs done as one, so that they share a query or a commit.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::oneshot;

use crate::{Error, Result};

const MAX_GATHERING_ROUNDS: usize = 6;

/// One batch runs at a time, and takes the jobs that came meanwhile. On an idle server no job waits.
pub struct Batcher<Job, Outcome> {
    max_jobs: usize,
    queue: Arc<Queue<Job, Outcome>>,
}

type Waiting<Job, Outcome> = (Job, oneshot::Sender<Result<Outcome>>);

/// `None` while no batch runs.
struct Queue<Job, Outcome>(Mutex<Option<Vec<Waiting<Job, Outcome>>>>);

impl<Job: Send + 'static, Outcome: Send + 'static> Batcher<Job, Outcome> {
    pub fn new(max_jobs: usize) -> Self {
        Self {
            max_jobs,
            queue: Arc::new(Queue(Mutex::new(None))),
        }
    }

    /// `work` answers jobs in order. It must be the same for all callers, since any one's may be used.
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
        let (sender, outcome) = oneshot::channel();
        if self.queue.push((job, sender)) {
            let (queue, context, max_jobs) = (self.queue.clone(), context.clone(), self.max_jobs);
            // A task of its own, so that no caller's leaving fails the others.
            tokio::spawn(async move {
                while let Some(batch) = queue.gather(max_jobs).await {
                    let (jobs, senders): (Vec<Job>, Vec<_>) = batch.into_iter().unzip();
                    match tokio::spawn(work(context.clone(), jobs))
                        .await
                        .map_err(Error::internal)
                        .flatten()
                    {
                        Ok(outcomes) => senders
                            .into_iter()
                            .zip(outcomes)
                            .for_each(|(sender, outcome)| drop(sender.send(Ok(outcome)))),
                        Err(error) => senders
                            .into_iter()
                            .for_each(|sender| drop(sender.send(Err(error.clone())))),
                    }
                }
            });
        }
        outcome.await.map_err(Error::internal)?
    }
}

impl<Job, Outcome> Queue<Job, Outcome> {
    /// True if no batch was running.
    fn push(&self, job: Waiting<Job, Outcome>) -> bool {
        let mut waiting = self.lock();
        let was_idle = waiting.is_none();
        let jobs = waiting.get_or_insert_default();
        // While a batch hangs, callers who gave up must not pile up.
        if jobs.len() == jobs.capacity() {
            jobs.retain(|(_, sender)| !sender.is_closed());
        }
        jobs.push(job);
        was_idle
    }

    /// Lets callers that are ready join in, for as long as more of them do.
    async fn gather(&self, max_jobs: usize) -> Option<Vec<Waiting<Job, Outcome>>> {
        let length = || self.lock().as_ref().map_or(0, Vec::len);
        for _ in 0..MAX_GATHERING_ROUNDS {
            let before = length();
            tokio::task::yield_now().await;
            if length() == before || length() >= max_jobs {
                break;
            }
        }
        self.take(max_jobs)
    }

    fn take(&self, max_jobs: usize) -> Option<Vec<Waiting<Job, Outcome>>> {
        let mut waiting = self.lock();
        waiting
            .iter_mut()
            .for_each(|jobs| jobs.retain(|(_, sender)| !sender.is_closed()));
        waiting.take_if(|jobs| jobs.is_empty());
        waiting
            .as_mut()
            .map(|jobs| jobs.drain(..jobs.len().min(max_jobs)).collect())
    }

    fn lock(&self) -> MutexGuard<'_, Option<Vec<Waiting<Job, Outcome>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn with_batch_size(_: (), jobs: Vec<usize>) -> Result<Vec<(usize, usize)>> {
        assert!(!jobs.contains(&0));
        Ok(jobs.iter().map(|job| (*job, jobs.len())).collect())
    }

    #[tokio::test]
    async fn jobs_share_batches_and_a_panic_costs_only_its_own() {
        let batcher = Batcher::new(2);
        let outcomes = futures_util::future::join_all(
            [0, 1, 2, 3, 4].map(|job| batcher.run(job, &(), with_batch_size)),
        )
        .await;
        assert_eq!(
            Vec::from_iter(outcomes.into_iter().map(Result::ok)),
            [None, None, Some((2, 2)), Some((3, 2)), Some((4, 1))]
        );
        assert_eq!(batcher.run(5, &(), with_batch_size).await.unwrap(), (5, 1));
    }
}
