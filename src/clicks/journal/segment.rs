//! A segment is one file of the click journal: a header, and then one record for each click.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::record::{JournalRecord, MAX_RECORD_BYTES};
use crate::model::secret;

pub(super) const EXTENSION: &str = "clicks";
/// The header consists of these bytes and one byte of format version.
const MAGIC: &[u8] = b"DUANJRN";
pub(super) const FORMAT_VERSION: u8 = 2;
const HEADER_BYTES: u64 = MAGIC.len() as u64 + 1;
/// How much of a segment is read into memory at a time.
const CHUNK_BYTES: u64 = 512 * 1024;
/// A segment holds visitors' IP addresses, so only its owner may read it.
const FILE_MODE: u32 = 0o600;

/// The segment that clicks are being appended to.
pub(super) struct OpenSegment {
    pub id: String,
    pub file: Arc<File>,
    /// The offset at which the last whole record ends.
    pub length: u64,
    pub opened_at: Instant,
}

impl OpenSegment {
    /// Creates a segment with a random id, and writes its header.
    pub fn create(folder: &Path) -> io::Result<Self> {
        let id = secret::random_token().map_err(io::Error::other)?;
        let path = folder.join(&id).with_extension(EXTENSION);
        let mut file = File::options()
            .write(true)
            .create_new(true)
            .mode(FILE_MODE)
            .open(&path)?;
        let header = [MAGIC, &[FORMAT_VERSION]].concat();
        if let Err(error) = file.write_all(&header) {
            let _ = fs::remove_file(&path);
            return Err(error);
        }
        Ok(Self {
            id,
            file: Arc::new(file),
            length: HEADER_BYTES,
            opened_at: Instant::now(),
        })
    }

    /// Appends encoded records. If the write fails halfway, the written part is cut off again,
    /// because the caller reports all of the records as dropped.
    pub fn append(&mut self, records: &[u8]) -> io::Result<()> {
        if let Err(error) = self.file.write_all_at(records, self.length) {
            let _ = self.file.set_len(self.length);
            return Err(error);
        }
        self.length += records.len() as u64;
        Ok(())
    }
}

/// A segment as it was when the journal's folder was listed.
#[derive(Clone, Debug)]
pub struct Segment {
    /// The file's name without its extension.
    pub id: String,
    /// The file's size in bytes.
    pub length: u64,
    /// Whether the segment is complete, so that nothing more will be written to it.
    pub is_closed: bool,
}

/// How far the reading of a segment has come.
pub struct ReadProgress {
    /// The offset at which the next read begins.
    pub end: u64,
    /// How many bytes were skipped because they were not part of an intact record.
    pub damaged_bytes: u64,
}

/// Reads one chunk from offset `start` of a segment that has `length` bytes, and passes each record
/// to `on_record`. Damaged bytes are skipped one at a time, until an intact record begins.
pub(super) fn read_chunk(
    path: &Path,
    length: u64,
    start: u64,
    mut on_record: impl FnMut(JournalRecord),
) -> io::Result<ReadProgress> {
    if length <= HEADER_BYTES {
        return Ok(ReadProgress {
            end: length,
            damaged_bytes: 0,
        });
    }
    let file = File::open(path)?;
    let version = read_format_version(&file, path)?;

    let start = start.max(HEADER_BYTES);
    let mut chunk = vec![0; (length - start).min(CHUNK_BYTES) as usize];
    file.read_exact_at(&mut chunk, start)?;
    // A record that begins near the end of the chunk may go on beyond it, and would look damaged.
    // Such records are left for the next chunk.
    let is_last_chunk = start + chunk.len() as u64 == length;
    let decode_until = if is_last_chunk {
        chunk.len()
    } else {
        chunk.len() - MAX_RECORD_BYTES
    };

    let mut position = 0;
    let mut damaged_bytes = 0;
    while position < decode_until {
        if let Some(decoded) = JournalRecord::decode(&chunk[position..], version) {
            on_record(decoded.record);
            position += decoded.length;
        } else {
            position += 1;
            damaged_bytes += 1;
        }
    }
    Ok(ReadProgress {
        end: start + position as u64,
        damaged_bytes,
    })
}

/// Returns the segment's format version, or fails if a newer release wrote it. A damaged header
/// passes for a current one, because every record has a checksum of its own.
fn read_format_version(file: &File, path: &Path) -> io::Result<u8> {
    let mut header = [0; HEADER_BYTES as usize];
    file.read_exact_at(&mut header, 0)?;
    match header.strip_prefix(MAGIC) {
        Some(&[version]) if version > FORMAT_VERSION => Err(io::Error::other(format!(
            "{} has format {version}, of a newer release",
            path.display()
        ))),
        Some(&[version]) => Ok(version),
        _ => Ok(FORMAT_VERSION),
    }
}
