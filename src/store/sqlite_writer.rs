//! SQLite's one writer, taken in turns within this process and between processes.

use std::fs::{File, TryLockError};
use std::sync::Arc;
use std::time::Duration;

use sqlx::{Sqlite, SqlitePool, Transaction};
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::{sleep, timeout};

use super::{PATIENCE, Result};

const TURNSTILE_POLL: Duration = Duration::from_millis(2);

/// Held for as long as a transaction lasts.
pub(super) type Turn = OwnedMutexGuard<File>;

#[derive(Clone, Debug)]
pub(super) struct SqliteWriter {
    pub pool: SqlitePool,
    /// SQLite's own waiting is not fair: a busy process takes the lock again while another
    /// sleeps. So a process locks this file while it waits, and the busy one has to queue behind.
    turnstile: Arc<Mutex<File>>,
}

impl SqliteWriter {
    pub fn new(pool: SqlitePool, turnstile: File) -> Self {
        Self { pool, turnstile: Arc::new(Mutex::new(turnstile)) }
    }

    pub async fn begin(&self) -> Result<(Transaction<'static, Sqlite>, Turn)> {
        let turn =
            timeout(PATIENCE, self.enter_turnstile()).await.map_err(|_| sqlx::Error::PoolTimedOut)??;
        // A deferred transaction that reads first would fail at once on meeting another writer.
        let transaction = self.pool.begin_with("BEGIN IMMEDIATE").await;
        turn.unlock()?;
        Ok((transaction?, turn))
    }

    async fn enter_turnstile(&self) -> Result<Turn> {
        let turn = self.turnstile.clone().lock_owned().await;
        loop {
            match turn.try_lock() {
                Ok(()) => return Ok(turn),
                Err(TryLockError::WouldBlock) => sleep(TURNSTILE_POLL).await,
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
        }
    }
}
