//! Runs CPU-heavy work off the threads that serve redirects, and limits how much runs at once.

use std::sync::Arc;

use tokio::sync::Semaphore;

use crate::{Error, Result};

const MAX_RUNNING: usize = 4;
/// The most jobs that may be running or waiting. Any more would wait for seconds, each holding its
/// input in memory.
const MAX_PENDING: usize = 64;

/// A bounded queue for CPU-heavy work, such as hashing a password or decoding an image.
pub struct CpuLimiter {
    /// A job holds one of these permits while it runs.
    running: Arc<Semaphore>,
    /// A caller holds one of these permits while its job waits or runs.
    pending: Semaphore,
}

impl CpuLimiter {
    /// Creates a limiter that uses half of the cores, and at most [`MAX_RUNNING`].
    pub(crate) fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get());
        let concurrency = (cores / 2).clamp(1, MAX_RUNNING);
        Self {
            running: Arc::new(Semaphore::new(concurrency)),
            pending: Semaphore::new(MAX_PENDING),
        }
    }

    /// Waits for a permit and runs `work` on a blocking thread. If the queue is full, it fails at
    /// once with a "busy" error.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        let _pending_permit = self.pending.try_acquire().map_err(|_| Error::busy())?;
        let running_permit = self
            .running
            .clone()
            .acquire_owned()
            .await
            .map_err(Error::internal)?;
        // The permit moves into the task, since the work goes on even if its caller gives up.
        let task = tokio::task::spawn_blocking(move || {
            let _running_permit = running_permit;
            work()
        });
        task.await.map_err(Error::internal)
    }
}
