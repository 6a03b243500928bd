//! One file of the journal: a header, then records.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::record::MAX_RECORD_BYTES;
use crate::clicks::JournalRecord;
use crate::model::secret;

const MAGIC: &[u8] = b"DUANJRN";
const FORMAT_VERSION: u8 = 1;
const HEADER_BYTES: u64 = 8;
const STRETCH_BYTES: u64 = 512 << 10;
pub(super) const EXTENSION: &str = "clicks";

/// The segment that clicks are being appended to.
pub(super) struct OpenSegment {
    pub id: String,
    pub file: Arc<File>,
    /// Whole records end here.
    pub length: u64,
    pub opened_at: Instant,
}

impl OpenSegment {
    pub fn create(folder: &Path) -> io::Result<Self> {
        let id = secret::random_token().map_err(io::Error::other)?;
        let path = folder.join(&id).with_extension(EXTENSION);
        // Visitors' addresses are in here, so only the owner may read it.
        let mut file = File::options()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(&path)?;
        file.write_all(&[MAGIC, &[FORMAT_VERSION]].concat())
            .inspect_err(|_| drop(fs::remove_file(&path)))?;
        Ok(Self {
            id,
            file: Arc::new(file),
            length: HEADER_BYTES,
            opened_at: Instant::now(),
        })
    }

    /// What fails halfway is cut off again, since all of it is reported as dropped.
    pub fn append(&mut self, record: &[u8]) -> io::Result<()> {
        self.file
            .write_all_at(record, self.length)
            .inspect_err(|_| drop(self.file.set_len(self.length)))?;
        self.length += record.len() as u64;
        Ok(())
    }
}

/// A segment as the reader found it.
#[derive(Clone, Debug)]
pub struct Segment {
    pub id: String,
    pub length: u64,
    /// Nothing more will be written to it.
    pub is_closed: bool,
}

/// A stretch of a segment that has been read.
pub struct Stretch {
    /// Where the next stretch begins.
    pub end: u64,
    pub damaged_bytes: u64,
}

/// Hands `each` the clicks of the stretch that begins at `start`, skipping whatever is damaged.
pub(super) fn read_stretch(
    path: &Path,
    length: u64,
    start: u64,
    mut each: impl FnMut(JournalRecord),
) -> io::Result<Stretch> {
    if length <= HEADER_BYTES {
        return Ok(Stretch {
            end: length,
            damaged_bytes: 0,
        });
    }
    let file = File::open(path)?;
    let mut header = [0; HEADER_BYTES as usize];
    file.read_exact_at(&mut header, 0)?;
    if let Some(&[version]) = header.strip_prefix(MAGIC)
        && version > FORMAT_VERSION
    {
        return Err(io::Error::other(format!(
            "{} has format {version}, of a newer release",
            path.display()
        )));
    }

    let start = start.max(HEADER_BYTES);
    let mut bytes = vec![0; (length - start).min(STRETCH_BYTES) as usize];
    file.read_exact_at(&mut bytes, start)?;
    // A record that begins near the end of what was read may only be cut by the reading.
    let reaches_the_end = start + bytes.len() as u64 == length;
    let last_start = if reaches_the_end {
        bytes.len()
    } else {
        bytes.len() - MAX_RECORD_BYTES
    };

    let (mut position, mut damaged_bytes) = (0, 0);
    while position < last_start {
        match JournalRecord::decode(&bytes[position..]) {
            Some((click, record_length)) => {
                each(click);
                position += record_length;
            }
            None => (position, damaged_bytes) = (position + 1, damaged_bytes + 1),
        }
    }
    Ok(Stretch {
        end: start + position as u64,
        damaged_bytes,
    })
}
