//! The files of a SQLite database on disk: the database itself, its write-ahead log (WAL, `-wal`),
//! the index of that log (`-shm`), and Duan's own lock file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};

use super::errors::obstacle_behind_io;

/// Enough free space for the index of a short WAL, and for a first small transaction.
const MIN_FREE_BYTES: u64 = 64 << 10;
/// The WAL index needs less than one byte for this many bytes of WAL.
const WAL_BYTES_PER_INDEX_BYTE: u64 = 256;
const OWNER_ONLY_FOLDER: u32 = 0o700;
const OWNER_ONLY_FILE: u32 = 0o600;

/// Writes a temporary file beside the database, and fails if the disk is read-only or too full for
/// SQLite to work as usual. Any other failure to write that file is ignored.
///
/// Letting SQLite find out would leave half a WAL index, which breaks the read-only fallback
/// connections of other processes.
pub(super) fn check_free_space(path: &Path) -> io::Result<()> {
    let needed_bytes = MIN_FREE_BYTES + wal_size(path) / WAL_BYTES_PER_INDEX_BYTE;
    let path = fs::canonicalize(path)?;
    let folder = path.parent().unwrap_or(&path);
    let test_write = tempfile::tempfile_in(folder)
        .and_then(|mut file| file.write_all(&vec![1; needed_bytes as usize]));
    match test_write {
        Err(error) if obstacle_behind_io(&error).is_some() => Err(error),
        _ => Ok(()),
    }
}

/// Creates an empty WAL index file if there is none. A read-only fallback connection needs the
/// file to exist, but cannot create it.
pub(super) fn create_missing_wal_index(path: &Path) -> io::Result<()> {
    let index = side_file_path(path, "-shm");
    // An existing index must not be opened: closing a second handle to it would drop this
    // process's locks on it.
    if !index.exists() {
        open_private_file(&index)?;
    }
    Ok(())
}

/// Returns the size of the database's WAL in bytes, or 0 if there is none.
pub(super) fn wal_size(path: &Path) -> u64 {
    fs::metadata(side_file_path(path, "-wal")).map_or(0, |wal| wal.len())
}

/// Returns the path of the lock file. Processes lock that file and not the database, because
/// closing a second handle to the database would drop SQLite's locks on it.
pub(super) fn lock_path(path: &Path) -> PathBuf {
    path.with_added_extension("lock")
}

/// Opens a file, creating it and its folder for their owner alone if they are missing.
///
/// SQLite gives its side files the permissions of the database, so they become private too.
pub(super) fn open_private_file(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        fs::DirBuilder::new()
            .recursive(true)
            .mode(OWNER_ONLY_FOLDER)
            .create(folder)?;
    }
    let file = File::options()
        .append(true)
        .create(true)
        .mode(OWNER_ONLY_FILE)
        .open(path)?;
    // A file that root creates in a service's folder must belong to the service's user. For anyone
    // but root the change of owner fails, which is harmless.
    if let Some(Ok(folder)) = path.parent().map(fs::metadata)
        && file.metadata()?.len() == 0
        && !path.is_symlink()
    {
        let _ = fchown(&file, Some(folder.uid()), Some(folder.gid()));
    }
    Ok(file)
}

/// Appends `suffix` to the database's path. Like SQLite, it follows symbolic links first.
fn side_file_path(path: &Path, suffix: &str) -> PathBuf {
    let mut name = fs::canonicalize(path)
        .unwrap_or_else(|_| path.to_owned())
        .into_os_string();
    name.push(suffix);
    name.into()
}
