//! SQLite's one writer, taken in turns within this process and between processes.

use std::fs::{File, TryLockError};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use sqlx::{Sqlite, SqlitePool, Transaction};
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::{Instant, sleep, timeout_at};

use super::ACQUIRE_TIMEOUT;
use super::sqlite::open_private_file;
use crate::store::Result;

const LOCK_POLL: Duration = Duration::from_millis(2);

/// Held for as long as a transaction lasts. It guards the lock file, once that has been opened.
pub(super) type WriterPermit = OwnedMutexGuard<Option<File>>;

#[derive(Debug)]
pub(super) struct SqliteWriter {
    pub pool: SqlitePool,
    /// SQLite's own waiting is not fair: a busy process takes the lock again while another
    /// sleeps. So a process locks this file while it waits, and the busy one has to queue behind.
    lock_path: PathBuf,
    turns: Arc<Mutex<Option<File>>>,
}

impl SqliteWriter {
    pub fn new(pool: SqlitePool, lock_path: PathBuf) -> Self {
        Self {
            pool,
            lock_path,
            turns: Arc::default(),
        }
    }

    pub async fn begin(&self) -> Result<(Transaction<'static, Sqlite>, WriterPermit)> {
        let deadline = Instant::now() + ACQUIRE_TIMEOUT;
        let mut turn = self.wait_for_turn().await?;
        let lock_file = match turn.take() {
            Some(file) => file,
            None => open_private_file(&self.lock_path)?,
        };
        let lock_file = &*turn.insert(lock_file);
        timeout_at(deadline, lock(lock_file))
            .await
            .map_err(|_| locked())??;
        // A deferred transaction that reads first would fail at once on meeting another writer.
        let transaction = self.pool.begin_with("BEGIN IMMEDIATE").await;
        lock_file.unlock()?;
        Ok((transaction?, turn))
    }

    /// No transaction of this process runs while the turn is held.
    pub async fn wait_for_turn(&self) -> Result<WriterPermit> {
        timeout_at(
            Instant::now() + ACQUIRE_TIMEOUT,
            self.turns.clone().lock_owned(),
        )
        .await
        .map_err(|_| locked())
    }
}

async fn lock(file: &File) -> io::Result<()> {
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::WouldBlock) => sleep(LOCK_POLL).await,
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}

fn locked() -> sqlx::Error {
    io::Error::new(
        io::ErrorKind::ResourceBusy,
        "timed out waiting for another writer",
    )
    .into()
}
