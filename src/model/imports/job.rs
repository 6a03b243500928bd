//! The stored state of an import job, which is an import that was started from the dashboard.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{ImportOptions, ImportReport};
use crate::model::accounts::WorkspaceId;
use crate::model::macros::{choice_type, id_type};

/// A job counts as abandoned once its process has sent no heartbeat for this long.
const HEARTBEAT_TIMEOUT: SignedDuration = SignedDuration::from_secs(90);

id_type!(ImportId);

// A job starts with a dry run (`Checking`) and then waits for its user (`Ready`), who either has
// it checked again with other options or confirms it (`Importing`, then `Finished`).
choice_type! {
    Stage in "stage" {
        Checking = "checking",
        Ready = "ready",
        Importing = "importing",
        Finished = "finished",
    }
}

/// The result of a job's latest dry run or import. It is stored as JSON.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct JobOutcome {
    pub report: ImportReport,
    pub error: Option<JobError>,
}

/// The error that stopped a dry run or an import.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "StoredJobError", into = "StoredJobError")]
pub struct JobError {
    /// The error's message, in the language of the job's user.
    pub message: String,
    /// The name of the import option that could resolve the error.
    pub option_to_set: Option<String>,
}

/// The stored form of a [`JobError`]: a JSON array of its two fields.
type StoredJobError = (String, Option<String>);

impl From<StoredJobError> for JobError {
    fn from((message, option_to_set): StoredJobError) -> Self {
        Self {
            message,
            option_to_set,
        }
    }
}

impl From<JobError> for StoredJobError {
    fn from(error: JobError) -> Self {
        (error.message, error.option_to_set)
    }
}

/// One row of the `imports` table.
pub struct ImportJob {
    pub id: ImportId,
    pub workspace: WorkspaceId,
    pub file_name: String,
    pub stage: Stage,
    pub options: ImportOptions,
    pub outcome: JobOutcome,
    /// How many rows the current run has processed.
    pub done: i64,
    /// How many rows the current run has to process, or 0 until they have been counted.
    pub total: i64,
    /// The time of the last heartbeat from the process that holds the uploaded file.
    pub touched_at: Timestamp,
}

impl ImportJob {
    /// Returns whether the job was abandoned unfinished: its process has ended or has given up
    /// waiting for the user, so the uploaded file is gone.
    pub fn is_abandoned(&self, now: Timestamp) -> bool {
        self.stage != Stage::Finished && self.touched_at + HEARTBEAT_TIMEOUT < now
    }
}
