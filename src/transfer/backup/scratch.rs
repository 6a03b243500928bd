//! The hidden folder in which a backup lies unpacked while it is made or restored.
//!
//! A process that is killed leaves its folder behind, with password hashes and secrets in it. So
//! each run holds a file lock in its folder. The lock ends with the process, which tells later runs
//! that they can remove the folder.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempDir};

use super::OWNER_ONLY_MODE;

const FOLDER_PREFIX: &str = ".duan";
const RANDOM_SUFFIX_LENGTH: usize = 6;
const LOCK_FILE: &str = "in-use";
/// The name of the unpacked database. The name of every file but the lock file starts with it.
const DATABASE_FILE: &str = "copy.db";

/// A locked temporary folder that only its owner can read. It is removed when dropped.
pub(super) struct ScratchDir {
    // This field is dropped first, because on NFS a folder cannot be removed while a file in it is
    // open.
    _lock: File,
    folder: TempDir,
}

impl ScratchDir {
    /// Creates the folder within `parent`, and takes its lock.
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix(FOLDER_PREFIX)
            .rand_bytes(RANDOM_SUFFIX_LENGTH)
            .permissions(Permissions::from_mode(OWNER_ONLY_MODE))
            .tempdir_in(parent)?;
        let lock = File::create(folder.path().join(LOCK_FILE))?;
        lock.lock()?;
        Ok(Self {
            _lock: lock,
            folder,
        })
    }

    /// Returns the path for the unpacked SQLite database.
    pub fn database_path(&self) -> PathBuf {
        self.folder.path().join(DATABASE_FILE)
    }

    /// Creates an empty temporary file in the folder.
    pub fn create_temp_file(&self) -> io::Result<NamedTempFile> {
        NamedTempFile::with_prefix_in(DATABASE_FILE, self.folder.path())
    }
}

/// Removes the scratch folders in `parent` whose runs have ended. A failure is only logged.
pub(super) fn remove_abandoned(parent: &Path) {
    let Ok(entries) = fs::read_dir(parent) else {
        return;
    };
    for entry in entries.flatten() {
        if !is_abandoned(&entry) {
            continue;
        }
        let folder = entry.path();
        let removal = fs::remove_dir_all(&folder);
        if let Err(error) = removal
            && error.kind() != io::ErrorKind::NotFound
        {
            tracing::warn!(
                %error,
                folder = %folder.display(),
                "cannot remove what an interrupted backup or restore left"
            );
        }
    }
}

/// Returns whether the entry is a scratch folder whose lock no process holds.
fn is_abandoned(entry: &fs::DirEntry) -> bool {
    if !has_scratch_name(entry) || !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
        return false;
    }
    // A folder without a database is not ours, or is so new that its run has yet to take the lock.
    let folder = entry.path();
    if !contains_database(&folder) {
        return false;
    }
    match File::options().write(true).open(folder.join(LOCK_FILE)) {
        Ok(lock) => lock.try_lock().is_ok(),
        Err(error) => error.kind() == io::ErrorKind::NotFound,
    }
}

fn has_scratch_name(entry: &fs::DirEntry) -> bool {
    let name = entry.file_name();
    let suffix = name
        .to_str()
        .and_then(|name| name.strip_prefix(FOLDER_PREFIX));
    suffix.is_some_and(|suffix| suffix.len() == RANDOM_SUFFIX_LENGTH)
}

fn contains_database(folder: &Path) -> bool {
    let Ok(files) = fs::read_dir(folder) else {
        return false;
    };
    files.flatten().any(|file| {
        file.file_name()
            .to_string_lossy()
            .starts_with(DATABASE_FILE)
    })
}
