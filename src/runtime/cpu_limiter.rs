//! Heavy work, kept off the threads that redirect and limited in how much runs at once.

use std::sync::Arc;

use tokio::sync::Semaphore;

use crate::{Error, Result};

/// More would wait for seconds, each holding its input.
const MAX_WAITING: usize = 64;

pub struct CpuLimiter {
    running: Arc<Semaphore>,
    waiting: Semaphore,
}

impl CpuLimiter {
    /// On half of the cores, and at most four.
    pub(crate) fn new() -> Self {
        let at_once =
            std::thread::available_parallelism().map_or(1, |cores| (cores.get() / 2).clamp(1, 4));
        Self {
            running: Arc::new(Semaphore::new(at_once)),
            waiting: Semaphore::new(MAX_WAITING),
        }
    }

    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        let _place = self.waiting.try_acquire().map_err(|_| Error::busy())?;
        let turn = self
            .running
            .clone()
            .acquire_owned()
            .await
            .map_err(Error::internal)?;
        // The turn moves along, since the work goes on even if its caller gives up.
        let work = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work()
        });
        work.await.map_err(Error::internal)
    }
}
