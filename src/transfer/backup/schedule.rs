//! Regular backups, of which the newest are kept.

use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::{at, back_up};
use crate::runtime::leases;
use crate::{Duan, Result};

/// Only files that are named so are ever deleted.
const NAME: &str = "duan-%Y%m%dT%H%M%SZ.backup";

#[derive(Clone)]
pub struct Schedule {
    pub folder: PathBuf,
    pub interval: SignedDuration,
    pub kept: usize,
}

/// The folder's own files tell when the last was made, so a restart changes nothing.
pub async fn back_up_if_due(
    duan: &Duan,
    Schedule {
        folder,
        interval,
        kept,
    }: &Schedule,
) -> Result<()> {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)
        .map_err(|error| at(folder, error))?;
    let dated = |entry: fs::DirEntry| {
        let time = DateTime::strptime(NAME, entry.file_name().to_str()?).ok()?;
        Some((TimeZone::UTC.to_timestamp(time).ok()?, entry.path()))
    };
    let mut earlier: Vec<(Timestamp, PathBuf)> = fs::read_dir(folder)
        .map_err(|error| at(folder, error))?
        .flatten()
        .filter_map(dated)
        .collect();
    let now = duan.now();
    // One from the future must not put off all others.
    earlier.retain(|(time, _)| *time <= now);
    earlier.sort();
    if earlier
        .last()
        .is_some_and(|(time, _)| now < *time + *interval)
    {
        return Ok(());
    }
    let path = folder.join(now.strftime(NAME).to_string());
    back_up(duan, &path).await?;
    tracing::info!(file = %path.display(), "made a backup");
    earlier
        .iter()
        .rev()
        .skip(kept - 1)
        .try_for_each(|(_, path)| fs::remove_file(path).map_err(|error| at(path, error)))
}

/// Never returns.
pub async fn back_up_regularly(duan: Arc<Duan>, schedule: Schedule) {
    leases::run_regularly(&duan, "backup", schedule.interval, || {
        back_up_if_due(&duan, &schedule)
    })
    .await
}
