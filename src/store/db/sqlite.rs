//! The connection pools of a SQLite database, which stays readable even when its disk is full.
//!
//! Even to read, SQLite normally writes an index of its write-ahead log (WAL) into a file beside
//! the database. Where that is impossible, fallback connections keep the index in memory instead.
//! They cannot write, and no other connection of this process can while one of them is open.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection as _, Executor, Sqlite, SqlitePool};
use tokio::sync::{OwnedRwLockReadGuard, RwLock, RwLockReadGuard};
use tokio::time::timeout;

use super::ACQUIRE_TIMEOUT;
use super::errors::obstacle_behind;
use super::purpose::{ConnectionCounts, PoolSizes, Pools};
use super::sqlite_files::{check_free_space, lock_path, wal_size};
use super::sqlite_writer::SqliteWriter;
use crate::model::error::WriteFailure;
use crate::store::{MAX_ROWS, Purpose, Result};

/// The writer's page cache is 16 MiB (a negative size counts KiB), so that a large batch of clicks
/// writes a page once and not many times.
const WRITER_CACHE_SIZE: &str = "-16384";
/// Checkpoints come ten times less often than by default, so that a page which many commits change
/// is copied into the database once.
const CHECKPOINT_PAGES: &str = "10000";
/// The WAL grows beyond this size only with a very large transaction, or while readers keep it from
/// restarting.
const WAL_LIMIT_BYTES: u64 = 64 << 20;
/// How long other tasks may be held up to truncate the WAL, or to close the fallback pools.
const MAX_PAUSE: Duration = Duration::from_millis(250);

/// A guard that is held with a fallback connection, so that the fallback pools are not closed while
/// the connection is in use.
pub(super) type FallbackGuard = OwnedRwLockReadGuard<Option<Pools<Sqlite>>>;

/// The reader pools and the one writer of a SQLite database.
#[derive(Debug)]
pub(super) struct SqliteBackend {
    pub path: PathBuf,
    readers: Pools<Sqlite>,
    pub writer: SqliteWriter,
    /// If the process started on a full disk, these pools replace `readers` until there is space.
    fallback: Arc<RwLock<Option<Pools<Sqlite>>>>,
    /// Reports share this lock. It is taken exclusively to truncate the WAL.
    long_reads: RwLock<()>,
    /// The size that the WAL still had after the last attempt to truncate it.
    leftover_wal_bytes: AtomicU64,
}

/// A pool to read from.
pub(super) struct ReaderPool {
    pub pool: SqlitePool,
    /// This guard must live as long as the connection that is taken from the pool.
    pub fallback_guard: Option<FallbackGuard>,
}

impl SqliteBackend {
    /// Sets up the pools without connecting yet.
    pub fn new(path: &Path) -> Self {
        let writer_options = connect_options(path)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            // Without this, a deleted salt of the visitor hashes would stay in the file.
            .pragma("secure_delete", "FAST")
            .pragma("cache_size", WRITER_CACHE_SIZE)
            .pragma("temp_store", "MEMORY")
            .pragma("wal_autocheckpoint", CHECKPOINT_PAGES)
            .pragma("journal_size_limit", WAL_LIMIT_BYTES.to_string());
        // The writer never closes. While one connection stays open, the WAL index keeps its disk
        // space, should the disk fill up.
        let writer_pool = pool_options(1)
            .idle_timeout(None)
            .max_lifetime(None)
            .connect_lazy_with(writer_options);
        Self {
            path: path.to_owned(),
            readers: read_only_pools(&connect_options(path)),
            writer: SqliteWriter::new(writer_pool, lock_path(path)),
            fallback: Arc::default(),
            long_reads: RwLock::default(),
            leftover_wal_bytes: AtomicU64::default(),
        }
    }

    /// Sets up the pools for a disk that has failed [`check_free_space`].
    pub fn with_fallback(path: &Path) -> Self {
        let fallback = Some(read_only_pools(&fallback_options(path)));
        Self {
            fallback: Arc::new(RwLock::new(fallback)),
            ..Self::new(path)
        }
    }

    /// Returns the pool that `purpose` reads from: a fallback pool for as long as those exist.
    pub async fn reader_pool(&self, purpose: Purpose) -> ReaderPool {
        let fallback = self.fallback.clone().read_owned().await;
        match fallback.as_ref().map(|pools| pools[purpose].clone()) {
            Some(pool) => ReaderPool {
                pool,
                fallback_guard: Some(fallback),
            },
            None => ReaderPool {
                pool: self.readers[purpose].clone(),
                fallback_guard: None,
            },
        }
    }

    /// Closes the fallback pools, if there are any, and fails if the disk still has no space.
    ///
    /// The future must not be cancelled, or the fallback pools could be lost while still needed.
    pub async fn make_writable(&self) -> Result<()> {
        if self.fallback.read().await.is_none() {
            return Ok(());
        }
        check_free_space(&self.path)?;
        let mut fallback = timeout(MAX_PAUSE, self.fallback.write())
            .await
            .map_err(|_| sqlx::Error::PoolTimedOut)?;
        let Some(pools) = fallback.take() else {
            return Ok(());
        };
        pools.close().await;
        let outcome = self.check_writable().await;
        match outcome {
            Ok(()) => tracing::info!("the database can be written to again"),
            Err(_) => *fallback = Some(read_only_pools(&fallback_options(&self.path))),
        }
        outcome
    }

    /// Tries an empty write transaction. Meeting another process's lock is no failure, since the
    /// writer will wait for that as usual.
    async fn check_writable(&self) -> Result<()> {
        let mut connection = connect_options(&self.path)
            .busy_timeout(Duration::ZERO)
            .connect()
            .await?;
        let outcome = connection.execute("BEGIN IMMEDIATE; ROLLBACK").await;
        connection.close().await?;
        match outcome {
            Err(error) if obstacle_behind(&error) != Some(WriteFailure::Locked) => Err(error),
            _ => Ok(()),
        }
    }

    /// Returns the guard that a report holds while it reads.
    ///
    /// The WAL restarts only at a moment when nobody reads from it, and overlapping reports leave
    /// no such moment. So once it is too long, the next report waits for the others to end and
    /// truncates it.
    pub async fn begin_long_read(&self) -> RwLockReadGuard<'_, ()> {
        if self.wal_growth() > WAL_LIMIT_BYTES && self.fallback.read().await.is_none() {
            let _exclusive = self.long_reads.write().await;
            // Another report may have truncated the WAL while this one waited for the lock.
            if self.wal_growth() > WAL_LIMIT_BYTES {
                if let Err(error) = self.truncate_wal().await {
                    tracing::warn!(%error, "could not shorten the write-ahead log");
                }
                self.leftover_wal_bytes
                    .store(wal_size(&self.path), Ordering::Relaxed);
            }
        }
        self.long_reads.read().await
    }

    /// Returns by how many bytes the WAL has grown since the last attempt to truncate it. If it has
    /// shrunk instead, later growth is measured from its present size.
    fn wal_growth(&self) -> u64 {
        let size = wal_size(&self.path);
        let leftover = self.leftover_wal_bytes.fetch_min(size, Ordering::Relaxed);
        size.saturating_sub(leftover)
    }

    /// Copies the WAL into the database and empties it. The WAL stays as it is if another reader,
    /// such as a backup, still needs it.
    async fn truncate_wal(&self) -> Result<()> {
        let mut connection = connect_options(&self.path)
            .busy_timeout(MAX_PAUSE)
            .connect()
            .await?;
        // Most of the copying happens here, where it holds up no writer.
        connection.execute("PRAGMA wal_checkpoint(PASSIVE)").await?;
        let permit = self.writer.acquire_permit().await?;
        connection
            .execute("PRAGMA wal_checkpoint(TRUNCATE)")
            .await?;
        drop(permit);
        connection.close().await
    }

    /// Counts the connections of the writer and of whichever reader pools are in use.
    pub fn connection_counts(&self) -> ConnectionCounts {
        let readers = match self.fallback.try_read().as_deref() {
            Ok(Some(fallback)) => fallback.connection_counts(),
            Ok(None) | Err(_) => self.readers.connection_counts(),
        };
        ConnectionCounts {
            open: readers.open + self.writer.pool.size() as usize,
            idle: readers.idle + self.writer.pool.num_idle(),
        }
    }

    /// Closes all pools, and leaves the files so that the next start works even on a full disk.
    pub async fn close(&self) {
        let fallback = self.fallback.read().await.clone();
        if let Some(pools) = fallback {
            pools.close().await;
            return;
        }
        self.readers.close().await;
        // The writer closes last, because only it can fold the WAL into the database file.
        self.writer.pool.close().await;
        if let Err(error) = self.recreate_side_files().await {
            tracing::debug!(%error, "could not leave SQLite's side files in place");
        }
    }

    /// Recreates the WAL and its index, which the last writer deletes as it closes. A reader
    /// creates both and leaves them in place.
    ///
    /// Fallback connections need the two files to exist, and some disks do not take even an empty
    /// file when they are full.
    async fn recreate_side_files(&self) -> Result<()> {
        check_free_space(&self.path)?;
        let mut connection = connect_options(&self.path)
            .read_only(true)
            .connect()
            .await?;
        connection.execute("PRAGMA schema_version").await?;
        connection.close().await
    }
}

/// Returns the options that all connections to the database have in common.
pub(super) fn connect_options(path: &Path) -> SqliteConnectOptions {
    SqliteConnectOptions::new()
        .filename(path)
        .busy_timeout(ACQUIRE_TIMEOUT)
        .row_buffer_size(MAX_ROWS + 1)
        .disable_statement_logging()
}

/// Returns the options for a fallback connection, which writes nothing to the disk. It still takes
/// SQLite's locks, and sees what other processes write.
pub(super) fn fallback_options(path: &Path) -> SqliteConnectOptions {
    let escaped = percent_encode(path.as_os_str().as_bytes(), NON_ALPHANUMERIC);
    connect_options(path)
        .filename(format!("file:{escaped}?readonly_shm=1"))
        .read_only(true)
}

fn pool_options(max_connections: u32) -> SqlitePoolOptions {
    SqlitePoolOptions::new()
        .max_connections(max_connections)
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .test_before_acquire(false)
}

fn read_only_pools(options: &SqliteConnectOptions) -> Pools<Sqlite> {
    Pools::new(PoolSizes::default(), |size| {
        pool_options(size).connect_lazy_with(options.clone().read_only(true))
    })
}
