//! Changes to many links at once, and the jobs that make them in the background.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Horizon, Link, LinkId, ListParameters, ListRequest};
use crate::i18n::Language;
use crate::model::accounts::{UserId, WorkspaceId};
use crate::model::campaigns::CampaignId;
use crate::model::macros::{choice_type, id_type};
use crate::{Error, Result, message};

id_type! {
    JobId
}

/// The links that a user has chosen to act on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Selection {
    Links(Vec<LinkId>),
    /// All links that pass these filters. Their order and paging make no difference.
    Matching {
        filters: Box<ListParameters>,
        horizon: Option<Horizon>,
    },
}

impl Selection {
    /// Returns the request for the first `limit` of the links, newest first.
    pub fn request(&self, limit: usize) -> Result<ListRequest> {
        let request = match self {
            Self::Links(ids) if ids.is_empty() => {
                return Err(Error::conflict(message!("selection-empty")));
            }
            Self::Links(ids) => ListRequest {
                ids: Some(ids.clone()),
                ..ListParameters::default().parse()?
            },
            Self::Matching { filters, horizon } => ListRequest {
                horizon: *horizon,
                ..filters.without_order().parse()?
            },
        };
        Ok(ListRequest { limit, ..request })
    }
}

/// A change to links that needs no further input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BulkAction {
    Expire,
    Reactivate,
    /// Undoes `Expire`. Unlike `Reactivate`, it also gives back an expiry that has passed since.
    Unexpire,
    /// Undoes `Reactivate`. Unlike `Expire`, it gives back the time at which the link had expired.
    Reexpire,
    Archive,
    Unarchive,
    Trash,
    Restore,
    Delete,
}

impl BulkAction {
    /// Returns the action that undoes this one, if any does.
    pub fn reverse(self) -> Option<Self> {
        match self {
            Self::Expire => Some(Self::Unexpire),
            Self::Unexpire => Some(Self::Expire),
            Self::Reactivate => Some(Self::Reexpire),
            Self::Reexpire => Some(Self::Reactivate),
            Self::Archive => Some(Self::Unarchive),
            Self::Unarchive => Some(Self::Archive),
            Self::Trash => Some(Self::Restore),
            Self::Restore => Some(Self::Trash),
            Self::Delete => None,
        }
    }

    /// Whether the action would change the link as it is.
    pub(crate) fn would_change(self, link: &Link, now: Timestamp) -> bool {
        match self {
            Self::Expire | Self::Reexpire => !link.has_expired(now),
            Self::Reactivate => link.has_expired(now),
            Self::Unexpire => link.is_expired_manually,
            Self::Archive => !link.content.is_archived,
            Self::Unarchive => link.content.is_archived,
            Self::Trash => link.trashed_at.is_none(),
            Self::Restore => link.trashed_at.is_some(),
            Self::Delete => true,
        }
    }
}

/// What is done to each of some links.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum BulkChange {
    Action(BulkAction),
    Retag {
        add: Vec<String>,
        remove: Vec<String>,
    },
    /// Puts the links into a campaign, or takes them out of theirs.
    Campaign(Option<CampaignId>),
    Move {
        to: WorkspaceId,
    },
}

/// What to replace in destinations, as the user gave it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replacement {
    pub find: String,
    pub replace: String,
    /// Whether only to report what would happen.
    pub is_dry_run: bool,
}

/// One destination before and after a replacement.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sample {
    pub link: LinkId,
    pub short_url: String,
    /// The name of the destination's field, such as `url` or `rules[0].url`.
    pub field: String,
    pub from: String,
    pub to: String,
}

/// What a job has to do.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Task {
    Change {
        change: BulkChange,
        links: Selection,
    },
    /// Applies an action to the links that another job has changed.
    Revert {
        action: BulkAction,
        job: JobId,
    },
    Replace {
        replacement: Replacement,
        /// The id that the edits share.
        id: String,
        links: Selection,
    },
    UndoReplace {
        id: String,
    },
}

impl Task {
    /// Whether it is the dry run of a replacement.
    pub fn is_preview(&self) -> bool {
        matches!(self, Self::Replace { replacement, .. } if replacement.is_dry_run)
    }
}

choice_type! {
    JobStage in "stage" {
        Running = "running",
        Done = "done",
        /// A user or a refusal has ended it early.
        Stopped = "stopped",
    }
}

/// How far a job has come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    /// Where the next batch begins, in the form that the task needs. It is empty at first.
    pub cursor: String,
    /// How many links there were to go through when the job began.
    pub total: usize,
    pub done: usize,
    pub changed: usize,
    pub failed_count: usize,
    /// The first few links for which the change was refused.
    pub failed: Vec<Failure>,
    /// The first few destinations that a replacement has changed.
    pub samples: Vec<Sample>,
    /// Why the job could not go on, if so.
    pub refusal: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub link: LinkId,
    pub reason: String,
}

#[derive(Clone, Debug)]
pub struct Job {
    pub id: JobId,
    pub workspace: WorkspaceId,
    pub user: UserId,
    pub stage: JobStage,
    pub task: Task,
    pub progress: Progress,
    /// Whether another job has undone this one, or has made the replacement that it previewed.
    pub has_successor: bool,
    /// The language of the reasons in `progress`.
    pub language: Language,
    pub created_at: Timestamp,
}

impl Job {
    /// Returns the task that undoes this job, if it has ended and has changed what can be undone.
    pub fn undo_task(&self) -> Option<Task> {
        if self.stage == JobStage::Running || self.has_successor || self.progress.changed == 0 {
            return None;
        }
        match &self.task {
            Task::Change {
                change: BulkChange::Action(action),
                ..
            }
            | Task::Revert { action, .. } => Some(Task::Revert {
                action: action.reverse()?,
                job: self.id,
            }),
            Task::Replace {
                replacement, id, ..
            } if !replacement.is_dry_run => Some(Task::UndoReplace { id: id.clone() }),
            _ => None,
        }
    }
}
