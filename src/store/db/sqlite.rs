//! The connections to a SQLite file, also while its disk has no room.
//!
//! Even to read, SQLite normally writes an index of its write-ahead log into a file beside the
//! database. Where that is impossible, fallback connections keep the index in memory instead. They
//! cannot write, and no other connection of this process can while one of them is open.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, fchown};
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
use super::errors::{obstacle_behind, obstacle_behind_io};
use super::purpose::Pools;
use super::sqlite_writer::SqliteWriter;
use crate::model::error::Obstacle;
use crate::store::{MAX_ROWS, Purpose, Result};

/// 16 MiB, so that a large batch of clicks writes a page once and not many times.
const WRITER_CACHE: &str = "-16384";
/// Ten times the default, so that a page which many commits change is copied once.
const CHECKPOINT_PAGES: &str = "10000";
/// The log grows beyond this only with a very large transaction, or while readers keep it from restarting.
const LOG_LIMIT_BYTES: u64 = 64 << 20;
/// Room for the index of a short log, and for a first small transaction.
const LEAST_ROOM_BYTES: u64 = 64 << 10;
/// The index takes less than this part of the log's size.
const LOG_BYTES_PER_INDEX_BYTE: u64 = 256;
/// How long others may be held up to shorten the log, or to leave the fallback.
const PAUSE_LIMIT: Duration = Duration::from_millis(250);

/// Held with a fallback connection, so that the fallback is not left while it is in use.
pub(super) type FallbackGuard = OwnedRwLockReadGuard<Option<Pools<Sqlite>>>;

#[derive(Debug)]
pub(super) struct SqliteFile {
    path: PathBuf,
    readers: Pools<Sqlite>,
    pub writer: SqliteWriter,
    /// Takes the place of the readers from a start without room until there is some.
    fallback: Arc<RwLock<Option<Pools<Sqlite>>>>,
    /// Shared by reports, and taken alone to shorten the log.
    long_reads: RwLock<()>,
    /// The part of the log that the last attempt to shorten it had to leave.
    kept_log_bytes: AtomicU64,
}

impl SqliteFile {
    /// It does not connect yet.
    pub fn new(path: &Path) -> Self {
        let durable = options(path)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            // Or a deleted salt would stay in the file.
            .pragma("secure_delete", "FAST")
            .pragma("cache_size", WRITER_CACHE)
            .pragma("temp_store", "MEMORY")
            .pragma("wal_autocheckpoint", CHECKPOINT_PAGES)
            .pragma("journal_size_limit", LOG_LIMIT_BYTES.to_string());
        // While one connection stays open the log's index keeps its room, should the disk fill up.
        let writer = pool_options(1)
            .idle_timeout(None)
            .max_lifetime(None)
            .connect_lazy_with(durable);
        Self {
            path: path.to_owned(),
            readers: readers(&options(path)),
            writer: SqliteWriter::new(writer, lock_path(path)),
            fallback: Arc::default(),
            long_reads: RwLock::default(),
            kept_log_bytes: AtomicU64::default(),
        }
    }

    /// For a disk that has failed [`check_room`].
    pub fn without_room(path: &Path) -> Self {
        let fallback = Some(readers(&fallback_options(path)));
        Self {
            fallback: Arc::new(RwLock::new(fallback)),
            ..Self::new(path)
        }
    }

    /// The guard must live as long as the connection that is taken from the pool.
    pub async fn readers(&self, purpose: Purpose) -> (SqlitePool, Option<FallbackGuard>) {
        let fallback = self.fallback.clone().read_owned().await;
        match fallback.as_ref().map(|pools| pools[purpose].clone()) {
            Some(pool) => (pool, Some(fallback)),
            None => (self.readers[purpose].clone(), None),
        }
    }

    /// Leaves the fallback if the disk has room again. It must not be cancelled.
    pub async fn make_writable(&self) -> Result<()> {
        if self.fallback.read().await.is_none() {
            return Ok(());
        }
        check_room(&self.path)?;
        let alone = timeout(PAUSE_LIMIT, self.fallback.write()).await;
        let mut fallback = alone.map_err(|_| sqlx::Error::PoolTimedOut)?;
        let Some(pools) = fallback.take() else {
            return Ok(());
        };
        pools.close().await;
        let outcome = self.try_writing().await;
        match outcome {
            Ok(()) => tracing::info!("the database can be written to again"),
            Err(_) => *fallback = Some(readers(&fallback_options(&self.path))),
        }
        outcome
    }

    /// Another process's lock is no failure: the writer will wait for that as usual.
    async fn try_writing(&self) -> Result<()> {
        let mut connection = options(&self.path)
            .busy_timeout(Duration::ZERO)
            .connect()
            .await?;
        let outcome = connection.execute("BEGIN IMMEDIATE; ROLLBACK").await;
        connection.close().await?;
        match outcome {
            Err(error) if obstacle_behind(&error) != Some(Obstacle::Locked) => Err(error),
            _ => Ok(()),
        }
    }

    /// The log restarts only at a moment when nobody reads from it, and reports that overlap leave
    /// no such moment. So once it is too long, the next report waits for the others and shortens it.
    pub async fn begin_long_read(&self) -> RwLockReadGuard<'_, ()> {
        if self.is_log_too_long() && self.fallback.read().await.is_none() {
            let _alone = self.long_reads.write().await;
            if self.is_log_too_long() {
                if let Err(error) = self.shorten_log().await {
                    tracing::warn!(%error, "could not shorten the write-ahead log");
                }
                self.kept_log_bytes
                    .store(log_bytes(&self.path), Ordering::Relaxed);
            }
        }
        self.long_reads.read().await
    }

    fn is_log_too_long(&self) -> bool {
        let bytes = log_bytes(&self.path);
        let kept = self.kept_log_bytes.fetch_min(bytes, Ordering::Relaxed);
        bytes.saturating_sub(kept) > LOG_LIMIT_BYTES
    }

    /// It leaves the log as it is if another reader, such as a backup, still needs it.
    async fn shorten_log(&self) -> Result<()> {
        let mut connection = options(&self.path)
            .busy_timeout(PAUSE_LIMIT)
            .connect()
            .await?;
        // Most of the copying happens here, where it holds up no writer.
        connection.execute("PRAGMA wal_checkpoint(PASSIVE)").await?;
        let turn = self.writer.wait_for_turn().await?;
        connection
            .execute("PRAGMA wal_checkpoint(TRUNCATE)")
            .await?;
        drop(turn);
        connection.close().await
    }

    /// The connections that are open, and how many of them are idle.
    pub fn open_and_idle(&self) -> (usize, usize) {
        let fallback = self
            .fallback
            .try_read()
            .ok()
            .and_then(|pools| pools.as_ref().map(Pools::open_and_idle));
        let (open, idle) = fallback.unwrap_or_else(|| self.readers.open_and_idle());
        (
            open + self.writer.pool.size() as usize,
            idle + self.writer.pool.num_idle(),
        )
    }

    pub async fn close(&self) {
        let fallback = self.fallback.read().await.clone();
        if let Some(pools) = fallback {
            return pools.close().await;
        }
        self.readers.close().await;
        // Last, because only a writer can fold the write-ahead log into the file.
        self.writer.pool.close().await;
        if let Err(error) = self.leave_side_files().await {
            tracing::debug!(%error, "could not leave SQLite's side files in place");
        }
    }

    /// The fallback needs the log and its index to exist, and some disks take not even an empty file
    /// when they are full. The last writer has deleted both; a reader makes them and leaves them.
    async fn leave_side_files(&self) -> Result<()> {
        check_room(&self.path)?;
        let mut connection = options(&self.path).read_only(true).connect().await?;
        connection.execute("PRAGMA schema_version").await?;
        connection.close().await
    }
}

pub(super) fn options(path: &Path) -> SqliteConnectOptions {
    SqliteConnectOptions::new()
        .filename(path)
        .busy_timeout(ACQUIRE_TIMEOUT)
        .row_buffer_size(MAX_ROWS + 1)
        .disable_statement_logging()
}

/// Such a connection still takes SQLite's locks, and sees what other processes write.
pub(super) fn fallback_options(path: &Path) -> SqliteConnectOptions {
    let escaped = percent_encode(path.as_os_str().as_bytes(), NON_ALPHANUMERIC);
    options(path)
        .filename(format!("file:{escaped}?readonly_shm=1"))
        .read_only(true)
}

fn pool_options(connections: u32) -> SqlitePoolOptions {
    SqlitePoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .test_before_acquire(false)
}

fn readers(options: &SqliteConnectOptions) -> Pools<Sqlite> {
    Pools::new(|purpose| {
        pool_options(purpose.connections()).connect_lazy_with(options.clone().read_only(true))
    })
}

/// Fails if the disk is too full for SQLite to work as usual, or is read-only.
///
/// Letting SQLite find out would leave half an index, which breaks the fallback of other processes.
pub(super) fn check_room(path: &Path) -> io::Result<()> {
    let bytes = LEAST_ROOM_BYTES + log_bytes(path) / LOG_BYTES_PER_INDEX_BYTE;
    let path = fs::canonicalize(path)?;
    let trial = tempfile::tempfile_in(path.parent().unwrap_or(&path))
        .and_then(|mut file| file.write_all(&vec![1; bytes as usize]));
    match trial {
        Err(error) if obstacle_behind_io(&error).is_some() => Err(error),
        _ => Ok(()),
    }
}

/// The fallback cannot make the file of the log's index, though it needs nothing in it.
pub(super) fn create_missing_index(path: &Path) -> io::Result<()> {
    let index = side_path(path, "-shm");
    // Closing a second handle to one that exists would drop this process's locks on it.
    if index.exists() {
        Ok(())
    } else {
        open_private_file(&index).map(drop)
    }
}

fn log_bytes(path: &Path) -> u64 {
    fs::metadata(side_path(path, "-wal")).map_or(0, |log| log.len())
}

/// SQLite follows symbolic links before it names its side files.
fn side_path(path: &Path, suffix: &str) -> PathBuf {
    let mut name = fs::canonicalize(path)
        .unwrap_or_else(|_| path.to_owned())
        .into_os_string();
    name.push(suffix);
    name.into()
}

/// Processes lock this file and not the database, where closing a second handle would drop SQLite's locks.
pub(super) fn lock_path(path: &Path) -> PathBuf {
    path.with_added_extension("lock")
}

/// SQLite gives its side files the permissions of the main one.
pub(super) fn open_private_file(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)?;
    }
    let file = File::options()
        .append(true)
        .create(true)
        .mode(0o600)
        .open(path)?;
    // What root makes in a service's folder must be the service's. For anyone else this fails, harmlessly.
    if let Some(Ok(folder)) = path.parent().map(fs::metadata)
        && file.metadata()?.len() == 0
        && !path.is_symlink()
    {
        let _ = fchown(&file, Some(folder.uid()), Some(folder.gid()));
    }
    Ok(file)
}
