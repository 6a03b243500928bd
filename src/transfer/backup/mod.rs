//! Backups: a SQLite database in gzip, whichever kind it was taken from. So the migrations that
//! upgrade a database upgrade a backup too, and gzip's checksum verifies it.

mod schedule;

use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use jiff::Timestamp;
pub use schedule::{Schedule, back_up_if_due, back_up_regularly};
use tempfile::{NamedTempFile, TempDir};

use crate::store::{self, DatabaseLocation, IfMissing, OpenError, Store};
use crate::{Config, Duan, Error, Result, clock, links};

const MARK: &str = "backup_made_at";
/// A restore skips so many codes and link ids, and more for each second of the backup's age.
const MARGIN: u64 = 10_000_000;
const MARGIN_PER_SECOND: u64 = 10;
/// And up to so many at random, since two restores of one backup know nothing of each other.
const MARGIN_SPREAD: u64 = 1_000_000_000;

fn at(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::internal(format!("{}: {cause}", path.display()))
}

fn scratch_in(folder: &Path) -> Result<(TempDir, PathBuf)> {
    let scratch = TempDir::with_prefix_in(".duan", folder).map_err(|error| at(folder, error))?;
    let database = scratch.path().join("copy.db");
    Ok((scratch, database))
}

/// As the database is at one moment. `path` appears only once it is whole and synced, and is never overwritten.
pub async fn back_up(duan: &Duan, path: &Path) -> Result<()> {
    let path = std::path::absolute(path).map_err(|error| at(path, error))?;
    if path.exists() {
        return Err(at(&path, "it exists; choose another name"));
    }
    let folder = path.parent().unwrap_or(&path).to_owned();
    let (scratch, database) = scratch_in(&folder)?;
    let copy = Store::open(&DatabaseLocation::Sqlite(database.clone()), IfMissing::Create)
        .await
        .map_err(Error::internal)?;
    let mut db = copy.write().await?;
    store::copy::everything(&mut duan.store.snapshot().await?, &mut db).await?;
    store::settings::put(&mut db, MARK, &duan.now().to_string()).await?;
    db.commit().await?;
    copy.close().await;
    let pack = move || {
        let mut packer = GzEncoder::new(NamedTempFile::new_in(scratch.path())?, Compression::fast());
        io::copy(&mut File::open(&database)?, &mut packer)?;
        let packed = packer.finish()?;
        packed.as_file().sync_all()?;
        packed.persist_noclobber(&path)?;
        File::open(&folder)?.sync_all()
    };
    tokio::task::spawn_blocking(pack)
        .await
        .map_err(Error::internal)?
        .map_err(|error: io::Error| Error::internal(format!("cannot write the backup: {error}")))
}

/// A backup that was found whole, and made ready for today.
pub struct Verified {
    copy: Store,
    _scratch: TempDir,
    pub made_at: Timestamp,
    /// How many codes were skipped.
    pub margin: u64,
}

/// It is unpacked in the spool folder. No database is touched yet.
pub async fn verify(path: &Path, config: Config) -> Result<Verified> {
    let file = File::open(path).map_err(|error| at(path, error))?;
    let not_a_backup = || at(path, "it is no backup of Duan's, or it is damaged");
    let (scratch, database) = scratch_in(&config.spool)?;
    let mut unpacked = File::create(&database).map_err(|error| at(&database, error))?;
    let unpack = move || io::copy(&mut GzDecoder::new(BufReader::new(file)), &mut unpacked);
    tokio::task::spawn_blocking(unpack).await.map_err(Error::internal)?.map_err(|error| {
        match error.kind() {
            io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof => {
                not_a_backup()
            }
            _ => at(&database, error),
        }
    })?;
    let copy = Store::open(&DatabaseLocation::Sqlite(database), IfMissing::Fail).await;
    let copy = copy.map_err(|error| {
        if matches!(error, OpenError::Newer { .. }) { at(path, error) } else { not_a_backup() }
    })?;

    let mut db = copy.write().await?;
    let made_at = store::settings::take(&mut db, MARK)
        .await?
        .as_deref()
        .and_then(clock::parse)
        .ok_or_else(not_a_backup)?;
    let margin = MARGIN
        + fastrand::u64(..MARGIN_SPREAD)
        + MARGIN_PER_SECOND * (config.clock.now().as_second() - made_at.as_second()).max(0) as u64;
    // A journal, or another system, may hold the id of a link that was made after the backup.
    let last_link = store::copy::last_id(&mut db, "links").await?;
    store::copy::set_last_id(&mut db, "links", last_link + margin as i64).await?;
    db.commit().await?;
    links::skip_numbers(
        &*Duan::open(copy.clone(), Config { codes: Default::default(), redis: None, ..config }).await?,
        margin,
    )
    .await?;
    Ok(Verified { copy, _scratch: scratch, made_at, margin })
}

impl Verified {
    /// In one transaction, so a failure leaves the database empty.
    pub async fn restore_into(&self, target: &Store) -> Result<()> {
        let mut db = target.write().await?;
        if store::copy::holds_data(&mut db).await? {
            return Err(Error::internal("the database holds data; restore into an empty one"));
        }
        store::copy::everything(&mut self.copy.snapshot().await?, &mut db).await?;
        store::search_index::note_all(&mut db).await?;
        Ok(db.commit().await?)
    }
}
