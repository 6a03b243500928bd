//! The click journal: local files that hold each click from before its redirect until it is counted.

mod record;
mod segment;

pub use record::{CapUse, JournalRecord};
pub(super) use segment::Segment;

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use self::segment::{EXTENSION, OpenSegment, Stretch};
use crate::store::db::errors::obstacle_behind_io;

const SYNC_INTERVAL: Duration = Duration::from_secs(1);
/// Short, because visitors' addresses leave the disk only with their segment.
const SEGMENT_LIFETIME: Duration = Duration::from_secs(60);
/// Space is freed a segment at a time, so each is a small part of the limit.
const SEGMENTS_IN_LIMIT: u64 = 16;

#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error("another Duan server is using it; give each server a data directory of its own")]
    InUse,
    #[error(transparent)]
    Files(#[from] io::Error),
}

pub struct Journal {
    folder: PathBuf,
    limit_bytes: u64,
    state: Mutex<State>,
    root: PathBuf,
    /// Held on the root, from the moment that the folder exists.
    lock: OnceLock<File>,
}

#[derive(Default)]
struct State {
    open: Option<OpenSegment>,
    /// The records of redirects that wait for the next write, and how many they are.
    group: Vec<u8>,
    group_size: u64,
    /// Written or dropped, since this process started.
    handled: u64,
    /// Files written to since the last sync.
    unsynced: Vec<Arc<File>>,
    stored_bytes: u64,
    counted_bytes: HashMap<String, u64>,
    dropped: u64,
    /// Why clicks were dropped since the last report.
    drop_cause: Option<io::Error>,
}

impl Journal {
    /// Opens the journal that `root` holds for one database. Link ids mean nothing in another.
    pub fn open(
        root: &Path,
        database_id: &str,
        limit_bytes: u64,
    ) -> Result<Arc<Self>, JournalError> {
        let folder = root.join(database_id);
        let journal = Self {
            folder,
            limit_bytes,
            state: Mutex::default(),
            root: root.to_owned(),
            lock: OnceLock::new(),
        };
        match journal.claim_folder() {
            Err(JournalError::Files(error)) if obstacle_behind_io(&error).is_some() => {
                tracing::warn!(%error, "cannot make the journal's folder; each click will try again");
            }
            outcome => outcome?,
        }
        let stored_bytes = journal
            .segments()?
            .iter()
            .map(|segment| segment.length)
            .sum();
        journal.state().stored_bytes = stored_bytes;
        Ok(Arc::new(journal))
    }

    /// Makes the folder and locks other servers out of it, unless that is done.
    fn claim_folder(&self) -> Result<(), JournalError> {
        if self.lock.get().is_some() {
            return Ok(());
        }
        fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.folder)?;
        let lock = File::open(&self.root)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => JournalError::InUse,
            TryLockError::Error(error) => error.into(),
        })?;
        self.lock.get_or_init(|| lock);
        Ok(())
    }

    /// Hands the click to the operating system. If that fails the redirect still goes out.
    ///
    /// It first lets other visits that are ready add theirs, so that one write serves them all.
    pub async fn append(&self, click: &JournalRecord<'_>) {
        self.append_with(|group| click.encode(group)).await;
    }

    /// An append that owns its click, so that a task can outlive the request. Nothing is written unless it is awaited.
    pub fn deferred_append(
        self: &Arc<Self>,
        click: &JournalRecord<'_>,
    ) -> impl Future<Output = ()> + Send + use<> {
        let journal = self.clone();
        let mut record = Vec::new();
        click.encode(&mut record);
        async move { journal.append_with(move |group| group.extend(record)).await }
    }

    async fn append_with(&self, encode: impl FnOnce(&mut Vec<u8>)) {
        let place = {
            let mut state = self.state();
            encode(&mut state.group);
            state.group_size += 1;
            state.handled + state.group_size
        };
        tokio::task::yield_now().await;
        let mut state = self.state();
        if state.handled < place {
            self.write_group(&mut state);
        }
    }

    /// Writes the clicks that still wait for their group.
    pub(super) fn flush(&self) {
        self.write_group(&mut self.state());
    }

    fn write_group(&self, state: &mut State) {
        let (mut records, count) = (
            std::mem::take(&mut state.group),
            std::mem::take(&mut state.group_size),
        );
        if count > 0
            && let Err(cause) = self.write(state, &records)
        {
            state.dropped += count;
            state.drop_cause = Some(cause);
        }
        records.clear();
        (state.group, state.handled) = (records, state.handled + count);
    }

    /// Grows with every click.
    pub(super) fn clicks_handled(&self) -> u64 {
        self.state().handled
    }

    /// What waits to be counted.
    pub fn backlog_bytes(&self) -> u64 {
        let state = self.state();
        state
            .stored_bytes
            .saturating_sub(state.counted_bytes.values().sum())
    }

    /// The database's mark in a segment as it was last seen, so that an idle server asks it nothing.
    pub(super) fn counted_bytes(&self, segment: &Segment) -> Option<u64> {
        self.state().counted_bytes.get(&segment.id).copied()
    }

    pub(super) fn note_counted(&self, segment: &Segment, bytes: u64) {
        self.state().counted_bytes.insert(segment.id.clone(), bytes);
    }

    fn write(&self, state: &mut State, record: &[u8]) -> io::Result<()> {
        if state.stored_bytes + record.len() as u64 > self.limit_bytes {
            return Err(io::Error::new(
                io::ErrorKind::QuotaExceeded,
                "the journal is at its size limit",
            ));
        }
        state
            .open
            .take_if(|open| open.length >= self.limit_bytes / SEGMENTS_IN_LIMIT);
        let open = match &mut state.open {
            Some(open) => open,
            None => {
                self.claim_folder().map_err(io::Error::other)?;
                let open = state.open.insert(OpenSegment::create(&self.folder)?);
                state.stored_bytes += open.length;
                open
            }
        };
        open.append(record)?;
        state.stored_bytes += record.len() as u64;
        if !state
            .unsynced
            .last()
            .is_some_and(|file| Arc::ptr_eq(file, &open.file))
        {
            state.unsynced.push(open.file.clone());
        }
        Ok(())
    }

    /// Clicks that were redirected but could not be journalled since this process started.
    pub fn dropped_clicks(&self) -> u64 {
        self.state().dropped
    }

    /// Syncs and rotates. Never returns, and never waits for the database.
    pub async fn keep_synced(self: Arc<Self>) {
        loop {
            tokio::time::sleep(SYNC_INTERVAL).await;
            // A visitor who left while waiting for its group has left a click in it.
            self.flush();
            self.state()
                .open
                .take_if(|open| open.opened_at.elapsed() >= SEGMENT_LIFETIME);
            let journal = self.clone();
            let _ = tokio::task::spawn_blocking(move || journal.sync()).await;
        }
    }

    /// Ends the open segment, so that it can be deleted once counted. A later click opens another.
    pub fn close_segment(&self) {
        self.flush();
        self.state().open = None;
        self.sync();
    }

    fn sync(&self) {
        let mut state = self.state();
        let (files, drop_cause, dropped) = (
            std::mem::take(&mut state.unsynced),
            state.drop_cause.take(),
            state.dropped,
        );
        drop(state);
        if let Some(cause) = drop_cause {
            tracing::error!(%cause, dropped_since_start = dropped, "redirecting without counting");
        }
        // The folder too, or a new segment's name could be lost with the power.
        let synced = files.iter().try_for_each(|file| {
            file.sync_data()
                .and_then(|()| File::open(&self.folder)?.sync_all())
        });
        if let Err(error) = synced {
            tracing::error!(%error, "could not sync the click journal");
        }
    }

    pub(super) fn segments(&self) -> io::Result<Vec<Segment>> {
        if self.lock.get().is_none() {
            return Ok(Vec::new());
        }
        let paths: Vec<PathBuf> = fs::read_dir(&self.folder)?
            .map(|entry| Ok(entry?.path()))
            .collect::<io::Result<_>>()?;
        // Asked after the listing: a listed file that is not open now is closed for good.
        let open = self
            .state()
            .open
            .as_ref()
            .map(|open| (open.id.clone(), open.length));
        let mut closed = Vec::new();
        for path in paths.iter().filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == EXTENSION)
        }) {
            let id = path
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            if open.as_ref().is_none_or(|(open_id, _)| *open_id != id) {
                let metadata = fs::metadata(path)?;
                closed.push((
                    metadata.modified()?,
                    Segment {
                        id,
                        length: metadata.len(),
                        is_closed: true,
                    },
                ));
            }
        }
        closed.sort_by_key(|(modified, _)| *modified);
        let open = open.map(|(id, length)| Segment {
            id,
            length,
            is_closed: false,
        });
        Ok(closed
            .into_iter()
            .map(|(_, segment)| segment)
            .chain(open)
            .collect())
    }

    pub(super) fn read_stretch(
        &self,
        segment: &Segment,
        start: u64,
        each: impl FnMut(JournalRecord),
    ) -> io::Result<Stretch> {
        segment::read_stretch(&self.path(segment), segment.length, start, each)
    }

    pub(super) fn delete(&self, segment: &Segment) -> io::Result<()> {
        fs::remove_file(self.path(segment))?;
        let mut state = self.state();
        state.stored_bytes = state.stored_bytes.saturating_sub(segment.length);
        state.counted_bytes.remove(&segment.id);
        Ok(())
    }

    fn path(&self, segment: &Segment) -> PathBuf {
        self.folder.join(format!("{}.{EXTENSION}", segment.id))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
