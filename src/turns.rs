//! Heavy work, kept off the threads that redirect and limited in how much runs at once.

use std::sync::Arc;

use tokio::sync::Semaphore;

use crate::{Error, Result};

pub struct Turns(Arc<Semaphore>);

impl Turns {
    pub fn new(at_once: usize) -> Self {
        Self(Arc::new(Semaphore::new(at_once)))
    }

    pub async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let turn = self.0.clone().acquire_owned().await.map_err(Error::internal)?;
        // The turn moves along, since the work goes on even if its caller gives up.
        let work = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work()
        });
        work.await.map_err(Error::internal)
    }
}
