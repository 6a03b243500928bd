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
    /// The message of the error that stopped the run, and the name of the import option that
    /// could resolve it. The pair is stored as a JSON array.
    pub error: Option<(String, Option<String>)>,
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
