//! An import that was started from the dashboard.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{ImportOptions, ImportReport};
use crate::model::accounts::WorkspaceId;
use crate::model::macros::{choice_type, id_type};

const SILENCE_LIMIT: SignedDuration = SignedDuration::from_secs(90);

id_type!(ImportId);

choice_type! {
    Stage in "stage" {
        Checking = "checking",
        Ready = "ready",
        Importing = "importing",
        Finished = "finished",
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub report: ImportReport,
    /// What stopped it, and the option that could settle that.
    pub error: Option<(String, Option<String>)>,
}

pub struct ImportJob {
    pub id: ImportId,
    pub workspace: WorkspaceId,
    pub file_name: String,
    pub stage: Stage,
    pub options: ImportOptions,
    pub outcome: Outcome,
    pub done: i64,
    pub total: i64,
    pub touched_at: Timestamp,
}

impl ImportJob {
    /// Its process has ended, or has waited too long, and the file is gone.
    pub fn has_lapsed(&self, now: Timestamp) -> bool {
        self.stage != Stage::Finished && self.touched_at + SILENCE_LIMIT < now
    }
}
