//! Backups: a SQLite database in gzip, whichever kind it was taken from. So the migrations that
//! upgrade a database upgrade a backup too, and gzip's checksum verifies it.

mod access;
mod schedule;
mod scratch;

pub use access::Account;
pub use schedule::{Schedule, back_up_if_due, back_up_regularly};

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use jiff::Timestamp;

use self::scratch::Scratch;
use crate::codes::SHIFT_LIMIT;
use crate::model::time;
use crate::store::{self, DatabaseLocation, IfMissing, OpenError, Store};
use crate::{Config, Duan, Error, Result, links};

const MARK: &str = "backup_made_at";
/// A restore skips so many codes and link ids, and more for each second of the backup's age.
const MARGIN: u64 = 10_000_000;
const MARGIN_PER_SECOND: u64 = 10;
/// Link ids and unscrambled codes skip up to so many more at random, since two restores of one backup
/// know nothing of each other.
const MARGIN_SPREAD: u64 = 1_000_000_000;

fn at(path: &Path, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::with_context(path.display(), cause)
}

fn scratch_in(folder: &Path) -> Result<Scratch> {
    scratch::remove_abandoned(folder);
    Scratch::new_in(folder).map_err(|error| at(folder, error))
}

/// As the database is at one moment. `path` appears only once it is whole and synced, and is never overwritten.
pub async fn back_up(duan: &Duan, path: &Path) -> Result<()> {
    let path = std::path::absolute(path).map_err(|error| at(path, error))?;
    let folder = path.parent().unwrap_or(&path).to_owned();
    scratch::remove_abandoned(&duan.config.spool);
    let scratch = scratch_in(&folder)?;
    if path.exists() {
        return Err(at(&path, "it exists; choose another name"));
    }
    let database = scratch.database();
    let copy = Store::open(
        &DatabaseLocation::Sqlite(database.clone()),
        IfMissing::Create,
    )
    .await
    .map_err(Error::internal)?;
    let mut db = copy.write().await?;
    store::db::copy::everything(&mut duan.store.snapshot().await?, &mut db).await?;
    store::site::settings::put(&mut db, MARK, &duan.now().to_string()).await?;
    db.commit().await?;
    copy.close().await;
    let pack = move || {
        let mut packer = GzEncoder::new(scratch.new_file()?, Compression::fast());
        io::copy(&mut File::open(&database)?, &mut packer)?;
        let packed = packer.finish()?;
        packed.as_file().sync_all()?;
        packed.persist_noclobber(&path)?;
        File::open(&folder)?.sync_all()
    };
    tokio::task::spawn_blocking(pack)
        .await
        .map_err(Error::internal)?
        .map_err(|error: io::Error| Error::with_context("cannot write the backup", error))
}

/// A backup that was found whole, and made ready for today.
pub struct Verified {
    copy: Store,
    _scratch: Scratch,
    pub made_at: Timestamp,
    /// How many codes were skipped.
    pub margin: u64,
    pub accounts: Vec<Account>,
}

/// It is unpacked in the spool folder. No database is touched yet.
pub async fn verify(path: &Path, config: Config) -> Result<Verified> {
    let file = File::open(path).map_err(|error| at(path, error))?;
    let not_a_backup = || at(path, "it is no backup of Duan's, or it is damaged");
    let scratch = scratch_in(&config.spool)?;
    let database = scratch.database();
    let mut unpacked = File::create(&database).map_err(|error| at(&database, error))?;
    let unpack = move || io::copy(&mut GzDecoder::new(BufReader::new(file)), &mut unpacked);
    tokio::task::spawn_blocking(unpack)
        .await
        .map_err(Error::internal)?
        .map_err(|error| match error.kind() {
            io::ErrorKind::InvalidInput
            | io::ErrorKind::InvalidData
            | io::ErrorKind::UnexpectedEof => not_a_backup(),
            _ => at(&database, error),
        })?;
    let copy = Store::open(&DatabaseLocation::Sqlite(database), IfMissing::Fail).await;
    let copy = copy.map_err(|error| {
        if matches!(error, OpenError::Newer { .. }) {
            at(path, error)
        } else {
            not_a_backup()
        }
    })?;

    let mut db = copy.write().await?;
    let made_at = store::site::settings::take(&mut db, MARK)
        .await?
        .as_deref()
        .and_then(time::parse)
        .ok_or_else(not_a_backup)?;
    let accounts = access::accounts(&mut db, config.clock.now()).await?;
    db.commit().await?;
    let margin = skip_ahead(&copy, config, made_at).await?;
    Ok(Verified {
        copy,
        _scratch: scratch,
        made_at,
        margin,
        accounts,
    })
}

/// Moves the copy's counters past what may have been issued since it was made. Returns how many codes it skipped.
async fn skip_ahead(copy: &Store, config: Config, made_at: Timestamp) -> Result<u64> {
    let duan = Duan::open(
        copy.clone(),
        Config {
            codes: Default::default(),
            redis: None,
            ..config
        },
    )
    .await?;
    let age = (duan.now().as_second() - made_at.as_second()).max(0) as u64;
    let lost_links = MARGIN + MARGIN_PER_SECOND * age;
    let spread = fastrand::u64(..MARGIN_SPREAD);

    // A journal, or another system, may hold the id of a link that was made after the backup.
    let mut db = copy.write().await?;
    let last_link = store::db::copy::last_id(&mut db, "links").await?;
    store::db::copy::set_last_id(&mut db, "links", last_link + (lost_links + spread) as i64)
        .await?;
    db.commit().await?;

    // A lost code may have had any shift. New shifts keep two restores apart.
    let margin = lost_links
        + if duan.codes().shape().scramble {
            SHIFT_LIMIT
        } else {
            spread
        };
    links::skip_numbers(&duan, margin).await?;
    Ok(margin)
}

impl Verified {
    /// In one transaction, so a failure leaves the database empty.
    pub async fn restore_into(&self, target: &Store) -> Result<()> {
        let mut db = target.write().await?;
        if store::db::copy::holds_data(&mut db).await? {
            return Err(Error::internal(
                "the database holds data; restore into an empty one",
            ));
        }
        store::db::copy::everything(&mut self.copy.snapshot().await?, &mut db).await?;
        store::links::search_index::note_all(&mut db).await?;
        Ok(db.commit().await?)
    }
}
