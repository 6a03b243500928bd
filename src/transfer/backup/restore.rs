//! Restoring a backup, in two steps: [`verify`] unpacks, checks and prepares a copy of it, and
//! [`VerifiedBackup::restore_into`] loads that copy into an empty database.
//!
//! Links that were created after the backup are lost, but people may still hold their short codes.
//! So the counters skip ahead, to keep new links from reusing those codes or the links' ids. For
//! the same reason, later domains are added again if a list of them is at hand.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind};
use std::path::Path;

use flate2::bufread::GzDecoder;
use jiff::{SignedDuration, Timestamp};

use super::access::{self, Account};
use super::scratch::ScratchDir;
use super::{MADE_AT_KEY, create_scratch_dir, path_error};
use crate::codes::{CodeSettings, SHIFT_LIMIT};
use crate::model::links::link::TRASH_DURATION;
use crate::model::time;
use crate::site::{domains, lost_domains};
use crate::store::{self, DatabaseLocation, OpenError, OpenMode, Store};
use crate::{Config, Duan, Error, Result, links};

/// A restore skips at least this many codes and link ids.
const BASE_SKIP: u64 = 10_000_000;
/// A restore skips this many more for each second of the backup's age.
const SKIP_PER_SECOND: u64 = 10;
/// Link ids and unscrambled codes skip up to this many more at random, since two restores of one
/// backup know nothing of each other.
const MAX_RANDOM_SKIP: u64 = 1_000_000_000;
/// A link in the trash stays at least this long after a restore, whose purpose may be to get it back.
const MIN_TIME_IN_TRASH: SignedDuration = SignedDuration::from_hours(7 * 24);

/// An unpacked backup that is intact, has the current schema, and has its counters moved ahead.
pub struct VerifiedBackup {
    copy: Store,
    /// The folder that holds `copy`. It is removed when this is dropped.
    _scratch: ScratchDir,
    pub made_at: Timestamp,
    /// How many codes were skipped.
    pub skipped_codes: u64,
    /// The users who will have access once the backup is restored.
    pub accounts: Vec<Account>,
    /// The hosts of its domains, the default one first.
    pub hosts: Vec<String>,
}

impl VerifiedBackup {
    /// Copies the backup into an empty database. It does so in one transaction, so a failure
    /// leaves the database empty.
    pub async fn restore_into(&self, target: &Store) -> Result<()> {
        let mut db = target.write().await?;
        if store::db::copy::has_accounts(&mut db).await? {
            return Err(Error::internal(
                "the database holds data; restore into an empty one",
            ));
        }
        store::db::copy::copy_all(&mut self.copy.snapshot().await?, &mut db).await?;
        // The search index is not copied, so every link is queued for indexing.
        store::links::search_index::add_all_to_backlog(&mut db).await?;
        Ok(db.commit().await?)
    }
}

/// Unpacks the backup at `path` into the data directory, checks it, and prepares it for restoring.
/// The configured database is not touched.
pub async fn verify(path: &Path, config: Config) -> Result<VerifiedBackup> {
    let file = File::open(path).map_err(|error| path_error(path, error))?;
    let scratch = create_scratch_dir(&config.data_dir)?;
    let database_path = scratch.database_path();
    decompress(file, path, &database_path).await?;
    let location = DatabaseLocation::Sqlite(database_path);
    let copy = match Store::open(&location, OpenMode::Upgrade).await {
        Ok(copy) => copy,
        Err(
            error @ (OpenError::Newer { .. }
            | OpenError::CannotMigrate(_)
            | OpenError::Conversion(_)),
        ) => return Err(path_error(path, error)),
        Err(_) => return Err(invalid_backup(path)),
    };

    let mut db = copy.write().await?;
    let made_at = store::site::settings::take(&mut db, MADE_AT_KEY)
        .await?
        .as_deref()
        .and_then(time::parse)
        .ok_or_else(|| invalid_backup(path))?;
    let now = config.clock.now();
    let accounts = access::list_accounts(&mut db, now).await?;
    domains::record_restore(&mut db, now).await?;
    store::links::trash::postpone_to(&mut db, now - TRASH_DURATION + MIN_TIME_IN_TRASH).await?;
    db.commit().await?;

    // The copy runs on its own stored code settings, and apart from any running nodes.
    let config = Config {
        codes: CodeSettings::default(),
        redis: None,
        ..config
    };
    let duan = Duan::open(copy.clone(), config).await?;
    let skipped_codes = skip_ahead(&duan, made_at).await?;
    let mut folders = duan.config.lasting_folders();
    // A pipe has no real path, and so no list beside it.
    if let Ok(real_path) = path.canonicalize() {
        folders.extend(real_path.parent().map(Path::to_owned));
    }
    for folder in folders {
        lost_domains::recover_for_restore(&duan, &folder).await?;
    }
    let site = duan.site();
    Ok(VerifiedBackup {
        copy,
        _scratch: scratch,
        made_at,
        skipped_codes,
        accounts,
        hosts: site
            .domains
            .iter()
            .map(|domain| domain.host.clone())
            .collect(),
    })
}

/// Decompresses `backup` into a new file at `target_path`. `backup_path` is for error messages.
async fn decompress(backup: File, backup_path: &Path, target_path: &Path) -> Result<()> {
    let mut target = File::create(target_path).map_err(|error| path_error(target_path, error))?;
    let work = move || io::copy(&mut GzDecoder::new(BufReader::new(backup)), &mut target);
    let result = tokio::task::spawn_blocking(work)
        .await
        .map_err(Error::internal)?;
    let Err(error) = result else {
        return Ok(());
    };
    match error.kind() {
        ErrorKind::InvalidInput | ErrorKind::InvalidData | ErrorKind::UnexpectedEof => {
            Err(invalid_backup(backup_path))
        }
        _ => Err(path_error(target_path, error)),
    }
}

fn invalid_backup(path: &Path) -> Error {
    path_error(path, "it is no backup of Duan's, or it is damaged")
}

/// Moves the counters past every link id and code that may have been issued since the
/// backup was made. Returns how many codes it skipped.
async fn skip_ahead(duan: &Duan, made_at: Timestamp) -> Result<u64> {
    let age_in_seconds = (duan.now().as_second() - made_at.as_second()).max(0) as u64;
    let max_lost_links = BASE_SKIP + SKIP_PER_SECOND * age_in_seconds;
    let random_skip = fastrand::u64(..MAX_RANDOM_SKIP);

    // A click journal, or another system, may hold the id of a link that was made after the backup.
    let mut db = duan.store.write().await?;
    let last_link_id = store::db::copy::last_id(&mut db, "links").await?;
    let skipped_ids = (max_lost_links + random_skip) as i64;
    store::db::copy::set_last_id(&mut db, "links", last_link_id + skipped_ids).await?;
    db.commit().await?;

    // With scrambling, each process adds a random shift to its numbers, and a lost code may have
    // had any shift. New shifts keep two restores apart, so no random skip is needed.
    let skipped_codes = if duan.codes().shape().scramble {
        max_lost_links + SHIFT_LIMIT
    } else {
        max_lost_links + random_skip
    };
    links::skip_numbers(duan, skipped_codes).await?;
    Ok(skipped_codes)
}
