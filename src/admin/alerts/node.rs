//! Finds the problems of one node: its journal, its disks and its certificate files. It needs no
//! database, since these problems often come with an outage.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use jiff::{SignedDuration, Timestamp};

use super::Problem;
use crate::Duan;
use crate::certificates::TlsMode;

/// Dropped clicks are a problem until none has been dropped for this long.
const DROPPED_CLICKS_MEMORY: SignedDuration = SignedDuration::from_hours(1);
/// A journal is a problem if its backlog has not once shrunk for this long.
const JOURNAL_GRACE: SignedDuration = SignedDuration::from_mins(10);
/// A disk is low with less than a tenth of it free, unless that is more than this.
const ENOUGH_FREE_BYTES: u64 = 2_000_000_000;

/// This node's problems as of its last check.
#[derive(Default)]
pub(crate) struct NodeProblems {
    problems: Mutex<Vec<Problem>>,
    watched_since: OnceLock<Timestamp>,
}

impl NodeProblems {
    pub fn get(&self) -> Vec<Problem> {
        self.lock().clone()
    }

    pub(super) fn set(&self, problems: Vec<Problem>, now: Timestamp) {
        self.watched_since.get_or_init(|| now);
        *self.lock() = problems;
    }

    /// Returns the time of the first check. A command makes none.
    pub(super) fn watched_since(&self) -> Option<Timestamp> {
        self.watched_since.get().copied()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Problem>> {
        self.problems.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What earlier checks have seen of the journal.
#[derive(Default)]
pub(super) struct JournalTrend {
    dropped_clicks: u64,
    last_dropped_at: Option<Timestamp>,
    backlog_bytes: u64,
    not_shrunk_since: Option<Timestamp>,
}

impl JournalTrend {
    /// Looks at the journal again, and returns its problems.
    pub fn find_problems(&mut self, duan: &Duan) -> Vec<Problem> {
        let Some(journal) = duan.clicks.journal() else {
            return Vec::new();
        };
        let now = duan.now();
        let count = journal.dropped_clicks();
        if count > self.dropped_clicks {
            self.last_dropped_at = Some(now);
        }
        let bytes = journal.backlog_bytes();
        if bytes == 0 || bytes < self.backlog_bytes {
            self.not_shrunk_since = None;
        } else {
            self.not_shrunk_since.get_or_insert(now);
        }
        self.dropped_clicks = count;
        self.backlog_bytes = bytes;

        let mut problems = Vec::new();
        if self
            .last_dropped_at
            .is_some_and(|time| now < time + DROPPED_CLICKS_MEMORY)
        {
            problems.push(Problem::DroppedClicks {
                node: name(),
                count,
            });
        }
        let is_stuck = self
            .not_shrunk_since
            .is_some_and(|time| now >= time + JOURNAL_GRACE);
        if is_stuck || bytes > journal.limit_bytes() / 2 {
            problems.push(Problem::JournalGrowing {
                node: name(),
                bytes,
            });
        }
        problems
    }
}

/// The space on a disk that Duan writes to.
pub(crate) struct Disk {
    pub folder: PathBuf,
    pub free_bytes: u64,
    total_bytes: u64,
}

impl Disk {
    fn is_low(&self) -> bool {
        self.free_bytes < (self.total_bytes / 10).min(ENOUGH_FREE_BYTES)
    }
}

/// Measures the disks of the data directory, the SQLite file and the backups, each once.
pub(crate) fn disks(duan: &Duan) -> Vec<Disk> {
    let folders = [
        Some(duan.config.data_dir.as_path()),
        duan.store.sqlite_path().and_then(Path::parent),
        duan.config
            .backups
            .as_ref()
            .map(|schedule| schedule.folder.as_path()),
    ];
    let mut devices = HashSet::new();
    let mut disks = Vec::new();
    for folder in folders.into_iter().flatten() {
        if let Ok(status) = rustix::fs::stat(folder)
            && devices.insert(status.st_dev)
            && let Ok(space) = rustix::fs::statvfs(folder)
        {
            disks.push(Disk {
                folder: folder.to_owned(),
                free_bytes: space.f_bavail * space.f_frsize,
                total_bytes: space.f_blocks * space.f_frsize,
            });
        }
    }
    disks
}

/// Finds the problems that a command can see as well as a server.
pub(crate) fn problems_of_files(duan: &Duan) -> Vec<Problem> {
    let low_disks = disks(duan).into_iter().filter(Disk::is_low);
    let mut problems: Vec<Problem> = low_disks
        .map(|disk| Problem::LowDisk {
            node: name(),
            folder: disk.folder.display().to_string(),
            free_bytes: disk.free_bytes,
        })
        .collect();
    let host = duan.config.public_url.host();
    if matches!(duan.config.tls, TlsMode::Files(_))
        && let Some(certificate) = duan.certificates.get(host)
        && certificate.is_near_its_end(duan.now())
    {
        problems.push(Problem::CertificateEnding {
            host: host.to_owned(),
            expires_at: certificate.expires_at,
            cause: None,
        });
    }
    problems
}

/// Returns the name of the machine.
fn name() -> String {
    rustix::system::uname()
        .nodename()
        .to_string_lossy()
        .into_owned()
}

/// Returns the key under which this node's alerts are stored. It is the same after a restart.
pub(super) fn scope(duan: &Duan) -> String {
    let folder = std::path::absolute(&duan.config.data_dir).unwrap_or_default();
    format!("{} {}", name(), folder.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_disk_is_low_under_a_tenth_of_it_and_under_two_gigabytes() {
        for (free_megabytes, total_megabytes, is_low) in [
            (90, 1000, true),
            (110, 1000, false),
            (1900, 500_000, true),
            (2100, 500_000, false),
        ] {
            let disk = Disk {
                folder: PathBuf::new(),
                free_bytes: free_megabytes * 1_000_000,
                total_bytes: total_megabytes * 1_000_000,
            };
            assert_eq!(
                disk.is_low(),
                is_low,
                "{free_megabytes} of {total_megabytes}"
            );
        }
    }
}
