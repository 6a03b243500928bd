//! Marker files, by which a node knows the jobs whose uploads it holds, or held before a crash.
//!
//! An upload disappears with its process. Its marker, an empty file in the data directory, stays
//! until the database says that the job has ended. Only one server uses a data directory, so every
//! marker that a server finds as it starts belongs to a job that is lost.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use crate::model::secret;
use crate::{Duan, Error, Result, store};

/// A marker's name is this prefix and a random token.
const FILE_PREFIX: &str = ".import-job-";
/// How long to wait before trying again to write to the database.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
/// How long a server that is stopping waits for its jobs to end, and how often it looks.
const STOP_TIMEOUT: Duration = Duration::from_secs(3);
const STOP_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The marker of one job, which stores the token too.
pub(super) struct Marker {
    pub token: String,
    path: PathBuf,
}

impl Marker {
    /// Creates the marker for a new job.
    pub fn create(duan: &Duan) -> Result<Self> {
        let token = secret::random_token()?;
        let path = duan.config.data_dir.join(format!("{FILE_PREFIX}{token}"));
        File::create_new(&path)
            .map_err(|error| Error::with_context("cannot create an import's marker", error))?;
        Ok(Self { token, path })
    }

    /// Lists the markers in the data directory. If that cannot be read, the jobs are left to be
    /// recognised by their missing heartbeats.
    fn list(duan: &Duan) -> Vec<Self> {
        let Ok(entries) = fs::read_dir(&duan.config.data_dir) else {
            return Vec::new();
        };
        entries
            .flatten()
            .filter_map(|entry| Self::from_path(entry.path()))
            .collect()
    }

    fn from_path(path: PathBuf) -> Option<Self> {
        let file_name = path.file_name()?.to_str()?;
        let token = file_name.strip_prefix(FILE_PREFIX)?.to_owned();
        Some(Self { token, path })
    }

    /// Records that nobody works on the job any more, and removes the marker. It keeps trying while
    /// the database cannot be written to. If the server stops first, the next start takes over.
    pub async fn release(self, duan: &Duan) {
        while self.give_up_job(duan).await.is_err() {
            if duan.stopping.is_cancelled() {
                return;
            }
            sleep(RETRY_INTERVAL).await;
        }
        self.remove();
    }

    async fn give_up_job(&self, duan: &Duan) -> Result<()> {
        let mut db = duan.store.write().await?;
        store::site::imports::give_up(&mut db, &self.token).await?;
        Ok(db.commit().await?)
    }

    /// Removes the file, and only logs a failure.
    pub fn remove(self) {
        if let Err(error) = fs::remove_file(&self.path) {
            tracing::warn!(%error, "cannot remove an import's marker");
        }
    }
}

/// Returns the work of giving up the jobs that this node's previous process left behind. Call it
/// before serving: it lists the markers at once, so that it cannot take a new job for a lost one.
pub fn give_up_lost_jobs(duan: Arc<Duan>) -> impl Future<Output = ()> {
    let markers = Marker::list(&duan);
    async move {
        for marker in markers {
            marker.release(&duan).await;
        }
    }
}

/// Gives the jobs of a server that is stopping a moment to record that they have ended.
pub async fn wait_until_ended(duan: &Duan) {
    let all_ended = async {
        while !Marker::list(duan).is_empty() {
            sleep(STOP_POLL_INTERVAL).await;
        }
    };
    if timeout(STOP_TIMEOUT, all_ended).await.is_err() {
        tracing::warn!("an import did not end in time");
    }
}
