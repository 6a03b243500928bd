//! Making backups at regular intervals, and deleting all but the newest.

use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::{OWNER_ONLY_MODE, back_up, path_error};
use crate::model::error::format_with_sources;
use crate::runtime::leases;
use crate::store::site::settings;
use crate::{Duan, Result};

/// The `strftime` format of a backup's file name. Only files with such a name are ever deleted.
const FILE_NAME_FORMAT: &str = "duan-%Y%m%dT%H%M%SZ.backup";
/// The setting that holds the time of the newest backup, for nodes that do not see its folder.
const LAST_MADE_KEY: &str = "backup_last_made_at";
/// The setting that says why the last attempt failed, if it did.
const FAILURE_KEY: &str = "backup_failure";

/// Where and how often scheduled backups are made.
#[derive(Clone, Debug)]
pub struct Schedule {
    pub folder: PathBuf,
    pub interval: SignedDuration,
    /// How many backups are kept, including the newest. It must be at least 1.
    pub keep_count: usize,
}

/// How the scheduled backups stand.
pub(crate) struct ScheduleStatus {
    pub last_made_at: Option<Timestamp>,
    /// Why the last attempt failed, if it did.
    pub failure: Option<String>,
}

/// A scheduled backup on disk. These sort from oldest to newest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct BackupFile {
    made_at: Timestamp,
    path: PathBuf,
}

/// Makes the scheduled backups, on whichever node holds the job's lease. It never returns.
pub async fn back_up_regularly(duan: Arc<Duan>, schedule: Schedule) {
    leases::run_regularly(&duan, "backup", schedule.interval, || {
        back_up_if_due(&duan, &schedule)
    })
    .await
}

/// Makes a backup if the interval has passed since the last, and then deletes the surplus ones.
/// The names of the folder's files tell when the last was made, so a restart changes nothing.
pub async fn back_up_if_due(duan: &Duan, schedule: &Schedule) -> Result<()> {
    let outcome = make_and_prune(duan, schedule).await;
    let mut db = duan.store.write().await?;
    match &outcome {
        Ok(made_at) => {
            settings::put(&mut db, LAST_MADE_KEY, &made_at.to_string()).await?;
            settings::take(&mut db, FAILURE_KEY).await?;
        }
        Err(error) => settings::put(&mut db, FAILURE_KEY, &format_with_sources(error)).await?,
    }
    db.commit().await?;
    outcome.map(drop)
}

/// Reads how the scheduled backups of all nodes stand.
pub(crate) async fn status(duan: &Duan, schedule: &Schedule) -> Result<ScheduleStatus> {
    let on_disk = list_backups(&schedule.folder)
        .unwrap_or_default()
        .pop()
        .map(|newest| newest.made_at);
    let mut db = duan.store.read().await?;
    let recorded = settings::get(&mut db, LAST_MADE_KEY)
        .await?
        .and_then(|time| time.parse().ok());
    Ok(ScheduleStatus {
        last_made_at: recorded.or(on_disk),
        failure: settings::get(&mut db, FAILURE_KEY).await?,
    })
}

/// Does the work of [`back_up_if_due`], and returns the time of the newest backup.
async fn make_and_prune(duan: &Duan, schedule: &Schedule) -> Result<Timestamp> {
    let folder = &schedule.folder;
    fs::DirBuilder::new()
        .recursive(true)
        .mode(OWNER_ONLY_MODE)
        .create(folder)
        .map_err(|error| path_error(folder, error))?;
    let mut backups = list_backups(folder)?;
    let now = duan.now();
    // A backup that is dated in the future must not put off all others.
    backups.retain(|backup| backup.made_at <= now);
    if let Some(newest) = backups.last()
        && now < newest.made_at + schedule.interval
    {
        return Ok(newest.made_at);
    }

    let path = folder.join(now.strftime(FILE_NAME_FORMAT).to_string());
    back_up(duan, &path).await?;
    tracing::info!(file = %path.display(), "made a backup");

    let older_to_keep = schedule.keep_count - 1;
    for surplus in backups.iter().rev().skip(older_to_keep) {
        fs::remove_file(&surplus.path).map_err(|error| path_error(&surplus.path, error))?;
    }
    Ok(now)
}

/// Lists the scheduled backups in a folder, oldest first.
fn list_backups(folder: &Path) -> Result<Vec<BackupFile>> {
    let entries = fs::read_dir(folder).map_err(|error| path_error(folder, error))?;
    let mut backups: Vec<BackupFile> = entries
        .flatten()
        .filter_map(|entry| parse_backup_file(&entry))
        .collect();
    backups.sort();
    Ok(backups)
}

/// Reads a backup's time from its file name. Returns `None` for any other file.
fn parse_backup_file(entry: &fs::DirEntry) -> Option<BackupFile> {
    let time = DateTime::strptime(FILE_NAME_FORMAT, entry.file_name().to_str()?).ok()?;
    Some(BackupFile {
        made_at: TimeZone::UTC.to_timestamp(time).ok()?,
        path: entry.path(),
    })
}
