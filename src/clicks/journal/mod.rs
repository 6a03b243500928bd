//! The click journal: local files that hold each click from before its redirect until the ingester
//! has counted it in the database.
//!
//! The journal is a folder of append-only files, called segments. One segment at a time is open for
//! writing. This file holds the writing side, and `reading.rs` holds the ingester's side.

mod reading;
mod record;
mod segment;
mod version1;

pub(crate) use record::MAX_TEXT_BYTES;
pub use record::{CapUse, JournalRecord};
pub(super) use segment::{ReadProgress, Segment};

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;
use std::{io, mem};

use self::segment::OpenSegment;
use crate::store::db::errors::obstacle_behind_io;

const SYNC_INTERVAL: Duration = Duration::from_secs(1);
/// A segment is closed after this long. The time is short, because visitors' IP addresses leave the
/// disk only when their segment is deleted.
const SEGMENT_LIFETIME: Duration = Duration::from_secs(60);
/// A segment is also closed when it has this fraction of the journal's size limit. Space is freed a
/// segment at a time, so each must be a small part of the limit.
const SEGMENTS_IN_LIMIT: u64 = 16;
/// Only the owner may look into the journal's folder.
const FOLDER_MODE: u32 = 0o700;
/// The record of a browser's visit usually fits into this many bytes.
const USUAL_RECORD_BYTES: usize = 384;

/// Why the journal cannot be opened.
#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error("another Duan server is using it; give each server a data directory of its own")]
    InUse,
    #[error(transparent)]
    Files(#[from] io::Error),
}

/// The click journal of one server process.
pub struct Journal {
    /// The folder that holds a subfolder for each database.
    root: PathBuf,
    /// The subfolder that holds this database's segments.
    folder: PathBuf,
    /// Clicks are dropped while the segments together have this size.
    limit_bytes: u64,
    state: Mutex<State>,
    /// The file lock on `root`, which keeps other servers out. It is set once `folder` exists.
    root_lock: OnceLock<File>,
}

#[derive(Default)]
struct State {
    open_segment: Option<OpenSegment>,
    /// The encoded records that wait for the next write.
    pending: Vec<u8>,
    /// The number of records in `pending`.
    pending_clicks: u64,
    /// The number of clicks that were written or dropped since this process started.
    handled_clicks: u64,
    /// The files that were written to since the last sync.
    unsynced_files: Vec<Arc<File>>,
    /// The size of all segments together.
    stored_bytes: u64,
    /// For each segment id, the offset up to which the database was last seen to have counted it.
    counted_bytes: HashMap<String, u64>,
    dropped_clicks: u64,
    /// The latest error that made clicks be dropped, until it has been logged.
    drop_cause: Option<io::Error>,
}

/// Locks other servers out of a folder, until the file is dropped.
fn lock_folder(path: &Path) -> Result<File, JournalError> {
    let lock = File::open(path)?;
    lock.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => JournalError::InUse,
        TryLockError::Error(error) => error.into(),
    })?;
    Ok(lock)
}

impl Journal {
    /// Opens the journal that `root` holds for one database. Each database has its own, because
    /// link ids mean nothing in another. A full or read-only disk does not make this fail.
    pub fn open(
        root: &Path,
        database_id: &str,
        limit_bytes: u64,
    ) -> Result<Arc<Self>, JournalError> {
        let journal = Self {
            root: root.to_owned(),
            folder: root.join(database_id),
            limit_bytes,
            state: Mutex::default(),
            root_lock: OnceLock::new(),
        };
        match journal.create_and_lock_folder() {
            Ok(()) => {}
            Err(JournalError::Files(error)) if obstacle_behind_io(&error).is_some() => {
                tracing::warn!(
                    %error,
                    "cannot make the journal's folder; each click will try again"
                );
            }
            Err(error) => return Err(error),
        }
        let segments = journal.segments()?;
        journal.state().stored_bytes = segments.iter().map(|segment| segment.length).sum();
        Ok(Arc::new(journal))
    }

    /// Fails if another server is using the journals in `root`. Any other trouble is left for
    /// [`Self::open`] to deal with.
    pub fn check_unused(root: &Path) -> Result<(), JournalError> {
        match lock_folder(root) {
            Err(JournalError::InUse) => Err(JournalError::InUse),
            _ => Ok(()),
        }
    }

    /// Hands the click to the operating system. If that fails, the click is counted as dropped, so
    /// that the redirect can still go out.
    ///
    /// The future does not borrow the record. Nothing is written unless it is awaited.
    pub fn append<'a>(
        &'a self,
        record: &JournalRecord<'_>,
    ) -> impl Future<Output = ()> + Send + use<'a> {
        self.append_encoded(encode(record))
    }

    /// Returns an append that does not borrow the journal either, so that it can run in a task that
    /// outlives the request. Nothing is written unless the future is awaited.
    pub fn deferred_append(
        self: &Arc<Self>,
        record: &JournalRecord<'_>,
    ) -> impl Future<Output = ()> + Send + use<> {
        let journal = self.clone();
        let encoded = encode(record);
        async move { journal.append_encoded(encoded).await }
    }

    /// Syncs the files every second and closes the open segment when it is old, until the future is
    /// dropped. It never waits for the database.
    pub async fn keep_synced(self: Arc<Self>) {
        loop {
            tokio::time::sleep(SYNC_INTERVAL).await;
            // A request that was cancelled in the middle of an append has left its record pending.
            self.flush();
            self.close_segment_if_old();
            let journal = self.clone();
            let _ = tokio::task::spawn_blocking(move || journal.sync()).await;
        }
    }

    /// Closes the open segment, so that it can be deleted once it is counted. A later click opens a
    /// new one.
    pub fn close_segment(&self) {
        self.flush();
        self.state().open_segment = None;
        self.sync();
    }

    /// Returns the most bytes that the journal may hold.
    pub fn limit_bytes(&self) -> u64 {
        self.limit_bytes
    }

    /// Returns the size of the records that wait to be counted.
    pub fn backlog_bytes(&self) -> u64 {
        let state = self.state();
        let counted_bytes = state.counted_bytes.values().sum();
        state.stored_bytes.saturating_sub(counted_bytes)
    }

    /// Returns how many clicks since this process started were redirected but not journalled.
    pub fn dropped_clicks(&self) -> u64 {
        self.state().dropped_clicks
    }

    /// Returns how many clicks were written or dropped since this process started.
    pub(super) fn clicks_handled(&self) -> u64 {
        self.state().handled_clicks
    }

    /// Writes the records that are still pending.
    pub(super) fn flush(&self) {
        self.write_pending(&mut self.state());
    }

    /// Creates the folder and locks other servers out of it, unless that has been done.
    fn create_and_lock_folder(&self) -> Result<(), JournalError> {
        if self.root_lock.get().is_some() {
            return Ok(());
        }
        fs::DirBuilder::new()
            .recursive(true)
            .mode(FOLDER_MODE)
            .create(&self.folder)?;
        let lock = lock_folder(&self.root)?;
        self.root_lock.get_or_init(|| lock);
        Ok(())
    }

    /// Adds one record to the pending ones, and returns once it has been written or dropped.
    ///
    /// In between it yields, so that other requests that are ready can add their records. The first
    /// of them to resume then writes for all, with one system call.
    async fn append_encoded(&self, encoded: Vec<u8>) {
        let sequence_number = {
            let mut state = self.state();
            state.pending.extend(encoded);
            state.pending_clicks += 1;
            state.handled_clicks + state.pending_clicks
        };
        tokio::task::yield_now().await;
        let mut state = self.state();
        if state.handled_clicks < sequence_number {
            self.write_pending(&mut state);
        }
    }

    /// Writes all pending records, or counts all of them as dropped.
    fn write_pending(&self, state: &mut State) {
        let mut records = mem::take(&mut state.pending);
        let clicks = mem::take(&mut state.pending_clicks);
        if clicks > 0
            && let Err(cause) = self.write_records(state, &records)
        {
            state.dropped_clicks += clicks;
            state.drop_cause = Some(cause);
        }
        state.handled_clicks += clicks;
        // The buffer is put back, so that its allocation is reused.
        records.clear();
        state.pending = records;
    }

    /// Appends to the open segment, and first opens a new one if there is none or it is full.
    fn write_records(&self, state: &mut State, records: &[u8]) -> io::Result<()> {
        if state.stored_bytes + records.len() as u64 > self.limit_bytes {
            return Err(io::Error::new(
                io::ErrorKind::QuotaExceeded,
                "the journal is at its size limit",
            ));
        }
        if let Some(segment) = &state.open_segment
            && segment.length >= self.limit_bytes / SEGMENTS_IN_LIMIT
        {
            state.open_segment = None;
        }
        let segment = match &mut state.open_segment {
            Some(segment) => segment,
            None => {
                self.create_and_lock_folder().map_err(io::Error::other)?;
                let segment = OpenSegment::create(&self.folder)?;
                state.stored_bytes += segment.length;
                state.open_segment.insert(segment)
            }
        };
        segment.append(records)?;
        state.stored_bytes += records.len() as u64;

        let last_unsynced = state.unsynced_files.last();
        let is_listed = last_unsynced.is_some_and(|file| Arc::ptr_eq(file, &segment.file));
        if !is_listed {
            state.unsynced_files.push(segment.file.clone());
        }
        Ok(())
    }

    fn close_segment_if_old(&self) {
        let mut state = self.state();
        if let Some(segment) = &state.open_segment
            && segment.opened_at.elapsed() >= SEGMENT_LIFETIME
        {
            state.open_segment = None;
        }
    }

    /// Forces what was written onto the disk, and logs an error if clicks were dropped since the
    /// last call. It blocks, but does not hold up appends meanwhile.
    fn sync(&self) {
        let mut state = self.state();
        let files = mem::take(&mut state.unsynced_files);
        let drop_cause = state.drop_cause.take();
        let dropped_since_start = state.dropped_clicks;
        drop(state);

        if let Some(cause) = drop_cause {
            tracing::error!(%cause, dropped_since_start, "redirecting without counting");
        }
        if let Err(error) = self.sync_files(&files) {
            tracing::error!(%error, "could not sync the click journal");
        }
    }

    fn sync_files(&self, files: &[Arc<File>]) -> io::Result<()> {
        for file in files {
            file.sync_data()?;
            // The folder is synced too, or a power failure could lose a new segment's name.
            File::open(&self.folder)?.sync_all()?;
        }
        Ok(())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn encode(record: &JournalRecord<'_>) -> Vec<u8> {
    let mut encoded = Vec::with_capacity(USUAL_RECORD_BYTES);
    record.encode(&mut encoded);
    encoded
}
