//! The ingester's side of the click journal: listing its files (segments), reading their records,
//! and deleting those that have been counted.

use std::path::PathBuf;
use std::time::SystemTime;
use std::{fs, io};

use super::segment::{self, EXTENSION};
use super::{Journal, JournalRecord, ReadProgress, Segment};

/// A closed segment with the time of its last write, by which segments are ordered.
struct ClosedSegment {
    segment: Segment,
    modified: SystemTime,
}

impl Journal {
    /// Lists the closed segments, oldest first, and then the open one.
    pub(in crate::clicks) fn segments(&self) -> io::Result<Vec<Segment>> {
        // Without the lock, the folder does not exist or is not this process's to read.
        if self.root_lock.get().is_none() {
            return Ok(Vec::new());
        }
        let paths = self.segment_paths()?;
        // The open segment is looked up after the listing. A listed file that is not open at this
        // point is therefore closed for good.
        let open = self.state().open_segment.as_ref().map(|open| Segment {
            id: open.id.clone(),
            length: open.length,
            is_closed: false,
        });

        let mut closed = Vec::new();
        for path in &paths {
            let id = path.file_stem().unwrap_or_default().to_string_lossy();
            if open.as_ref().is_some_and(|open| open.id == id) {
                continue;
            }
            let metadata = fs::metadata(path)?;
            closed.push(ClosedSegment {
                modified: metadata.modified()?,
                segment: Segment {
                    id: id.into_owned(),
                    length: metadata.len(),
                    is_closed: true,
                },
            });
        }
        closed.sort_by_key(|closed| closed.modified);

        let closed = closed.into_iter().map(|closed| closed.segment);
        Ok(closed.chain(open).collect())
    }

    /// Reads a limited chunk of the segment from offset `start` on, and passes each of its intact
    /// records to `on_record`.
    pub(in crate::clicks) fn read_chunk(
        &self,
        segment: &Segment,
        start: u64,
        on_record: impl FnMut(JournalRecord),
    ) -> io::Result<ReadProgress> {
        segment::read_chunk(&self.path_of(segment), segment.length, start, on_record)
    }

    /// Deletes the file of a closed segment.
    pub(in crate::clicks) fn delete_segment(&self, segment: &Segment) -> io::Result<()> {
        fs::remove_file(self.path_of(segment))?;
        let mut state = self.state();
        state.stored_bytes = state.stored_bytes.saturating_sub(segment.length);
        state.counted_bytes.remove(&segment.id);
        Ok(())
    }

    /// Returns the offset up to which the database was last seen to have counted the segment. It is
    /// cached so that an idle server sends no queries.
    pub(in crate::clicks) fn cached_offset(&self, segment: &Segment) -> Option<u64> {
        self.state().counted_bytes.get(&segment.id).copied()
    }

    /// Remembers the offset up to which the database has counted the segment.
    pub(in crate::clicks) fn cache_offset(&self, segment: &Segment, offset: u64) {
        let mut state = self.state();
        state.counted_bytes.insert(segment.id.clone(), offset);
    }

    fn segment_paths(&self) -> io::Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            if path.extension() == Some(EXTENSION.as_ref()) {
                paths.push(path);
            }
        }
        Ok(paths)
    }

    fn path_of(&self, segment: &Segment) -> PathBuf {
        self.folder.join(format!("{}.{EXTENSION}", segment.id))
    }
}
