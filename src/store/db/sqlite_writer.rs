//! SQLite's one writer connection, shared fairly among the tasks of this process and with other
//! processes.

use std::fs::{File, TryLockError};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use sqlx::SqlitePool;
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::ACQUIRE_TIMEOUT;
use super::connection::Handle;
use super::sqlite_files::open_private_file;
use crate::store::Result;

const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(2);

/// The exclusive right to write within this process, held for as long as a transaction lasts. It
/// also gives access to the lock file, once that has been opened.
pub(super) type WriterPermit = OwnedMutexGuard<Option<File>>;

/// The writer connection, and the locks that decide who uses it next.
#[derive(Debug)]
pub(super) struct SqliteWriter {
    pub pool: SqlitePool,
    /// SQLite's own waiting is not fair: a busy process takes the write lock again while another
    /// sleeps. So a process locks this file while it waits, and the busy one has to queue behind.
    lock_path: PathBuf,
    /// The lock file is opened on first use. Locking its mutex gives the [`WriterPermit`].
    lock_file: Arc<Mutex<Option<File>>>,
}

impl SqliteWriter {
    pub fn new(pool: SqlitePool, lock_path: PathBuf) -> Self {
        Self {
            pool,
            lock_path,
            lock_file: Arc::default(),
        }
    }

    /// Begins a write transaction, after waiting for other tasks and then for other processes.
    pub async fn begin(&self) -> Result<Handle> {
        let deadline = Instant::now() + ACQUIRE_TIMEOUT;
        let mut permit = self.acquire_permit().await?;
        let lock_file = match permit.take() {
            Some(file) => file,
            None => open_private_file(&self.lock_path)?,
        };
        let lock_file = &*permit.insert(lock_file);
        timeout_at(deadline, wait_for_file_lock(lock_file))
            .await
            .map_err(|_| lock_timeout_error())??;
        // A deferred transaction that reads first would fail at once on meeting another writer.
        let transaction = self.pool.begin_with("BEGIN IMMEDIATE").await;
        lock_file.unlock()?;
        Ok(Handle::SqliteWriter {
            transaction: transaction?,
            _permit: permit,
        })
    }

    /// Waits for the permit. No other task of this process writes while it is held.
    pub async fn acquire_permit(&self) -> Result<WriterPermit> {
        timeout(ACQUIRE_TIMEOUT, self.lock_file.clone().lock_owned())
            .await
            .map_err(|_| lock_timeout_error())
    }
}

/// Polls until the file is locked, so that the wait blocks no thread and can be cancelled.
async fn wait_for_file_lock(file: &File) -> io::Result<()> {
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::WouldBlock) => sleep(LOCK_POLL_INTERVAL).await,
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}

fn lock_timeout_error() -> sqlx::Error {
    let message = "timed out waiting for another writer";
    io::Error::new(io::ErrorKind::ResourceBusy, message).into()
}
