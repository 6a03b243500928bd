//! Making and restoring backups.
//!
//! A backup is a gzipped SQLite database, whether it was taken from SQLite or from PostgreSQL. The
//! migrations that upgrade a database therefore upgrade a backup too, and gzip's checksum verifies
//! it.

mod access;
mod restore;
mod schedule;
mod scratch;

pub use access::Account;
pub use restore::{VerifiedBackup, verify};
pub(crate) use schedule::status;
pub use schedule::{Schedule, back_up_if_due, back_up_regularly};

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;

use self::scratch::ScratchDir;
use crate::store::{self, DatabaseLocation, OpenMode, Store};
use crate::{Duan, Error, Result};

/// The key of the setting that holds a backup's time. Only a backup has this setting.
const MADE_AT_KEY: &str = "backup_made_at";
/// The Unix permissions of folders for backups, which contain password hashes and secrets.
const OWNER_ONLY_MODE: u32 = 0o700;

/// Writes a consistent snapshot of the database to `path`. The file appears only once it is
/// complete and synced to disk, and an existing file is never overwritten.
pub async fn back_up(duan: &Duan, path: &Path) -> Result<()> {
    let path = std::path::absolute(path).map_err(|error| path_error(path, error))?;
    let folder = path.parent().unwrap_or(&path).to_owned();
    // An interrupted restore may have left its copy in the data directory.
    scratch::remove_abandoned(&duan.config.data_dir);
    let scratch = create_scratch_dir(&folder)?;
    if path.exists() {
        return Err(path_error(&path, "it exists; choose another name"));
    }
    copy_database(duan, &scratch).await?;
    tokio::task::spawn_blocking(move || compress_and_persist(&scratch, &path, &folder))
        .await
        .map_err(Error::internal)?
        .map_err(|error| Error::with_context("cannot write the backup", error))
}

/// Writes a backup to a stream. It lies unpacked in the data directory meanwhile.
pub async fn back_up_to_stream(duan: &Duan, stream: impl Write + Send + 'static) -> Result<()> {
    let scratch = create_scratch_dir(&duan.config.data_dir)?;
    copy_database(duan, &scratch).await?;
    tokio::task::spawn_blocking(move || compress(&scratch, stream)?.flush())
        .await
        .map_err(Error::internal)?
        .map_err(|error| Error::with_context("cannot write the backup", error))
}

/// Copies a snapshot of the live database into a new SQLite database in the scratch folder.
async fn copy_database(duan: &Duan, scratch: &ScratchDir) -> Result<()> {
    let location = DatabaseLocation::Sqlite(scratch.database_path());
    let copy = Store::open(&location, OpenMode::CreateOrUpgrade)
        .await
        .map_err(Error::internal)?;
    let mut db = copy.write().await?;
    store::db::copy::copy_all(&mut duan.store.snapshot().await?, &mut db).await?;
    store::site::settings::put(&mut db, MADE_AT_KEY, &duan.now().to_string()).await?;
    db.commit().await?;
    copy.close().await;
    Ok(())
}

/// Compresses the scratch folder's database into a temporary file, and renames that to `path`.
/// It then syncs `folder`, which holds `path`, so that the new name survives a crash.
fn compress_and_persist(scratch: &ScratchDir, path: &Path, folder: &Path) -> io::Result<()> {
    let compressed = compress(scratch, scratch.create_temp_file()?)?;
    compressed.as_file().sync_all()?;
    compressed.persist_noclobber(path)?;
    File::open(folder)?.sync_all()
}

fn compress<Output: Write>(scratch: &ScratchDir, output: Output) -> io::Result<Output> {
    let mut encoder = GzEncoder::new(output, Compression::fast());
    io::copy(&mut File::open(scratch.database_path())?, &mut encoder)?;
    encoder.finish()
}

/// Creates a scratch folder in `parent`, after removing those that interrupted runs left there.
fn create_scratch_dir(parent: &Path) -> Result<ScratchDir> {
    scratch::remove_abandoned(parent);
    ScratchDir::new_in(parent).map_err(|error| path_error(parent, error))
}

/// Builds an error whose message starts with the path that it concerns.
fn path_error(path: &Path, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::with_context(path.display(), cause)
}
