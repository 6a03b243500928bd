//! Flash messages: the outcome of a form, carried across its redirect in a cookie and shown once.
//!
//! The outcome is not put into the URL, where anyone could forge it. Nor is it put into the
//! session, which would write a new API key to the database.

use duan_core::accounts::Ticket;
use duan_core::model::abuse::Outcome;
use duan_core::model::campaigns::CampaignId;
use duan_core::model::links::LinkId;
use duan_core::model::links::job::{BulkAction, BulkChange, JobId, Task};
use serde::{Deserialize, Serialize};

use super::cookies::JsonCookie;

/// Returns the flash cookie for the forms of the page with `page_id`.
///
/// The cookie's name includes that id, and only the form's redirect carries the id. So no other
/// browser tab can show the message, or use it up.
pub(super) fn cookie(page_id: Option<&str>) -> JsonCookie {
    let name = format!("duan_flash{}", page_id.unwrap_or_default());
    JsonCookie {
        name: name.into(),
        max_age_minutes: 1,
        is_sent_cross_site: false,
    }
}

/// What a form did. The names of the variants and fields are stored in the cookie.
#[derive(Clone, Serialize, Deserialize)]
pub enum Flash {
    /// A URL was shortened. `reused` means that an existing link to it was returned.
    Created {
        id: i64,
        reused: bool,
    },
    Saved,
    /// Links were changed together.
    Changed {
        what: Changed,
        count: usize,
        undo: Option<Undo>,
    },
    Duplicated,
    TagSaved(String),
    TagDeleted(String),
    /// So many links were made for a campaign's channels.
    ChannelsAdded(usize),
    CampaignDeleted(String),
    TestEnded,
    /// A link's statistics were erased.
    Erased,
    /// An earlier version of a link was restored from its history.
    Restored,
    PasswordChanged,
    KeyCreated {
        key: String,
    },
    KeyRevoked,
    WebhookSecret(String),
    YourlsToken(String),
    /// A test event was sent to a webhook.
    Tested {
        delivered: bool,
        result: String,
    },
    Disabled {
        count: usize,
    },
    /// An admin has dealt with an abuse report.
    ReportClosed {
        short_url: String,
        outcome: Outcome,
    },
    HostBlocked(String),
    DomainAdded,
    DomainChecked,
    WorkspaceCreated(String),
    /// A one-time link was issued, for an invitation or a password reset.
    Ticket(Ticket),
    RecoveryCodes(Vec<String>),
    /// An action that has no message of its own has succeeded.
    Done,
}

/// What was done to some links.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Changed {
    Action(BulkAction),
    Tags,
    JoinedCampaign,
    LeftCampaign,
    Workspace,
    Destinations,
    DestinationsRestored,
}

impl Changed {
    pub fn by_change(change: &BulkChange) -> Self {
        match change {
            BulkChange::Action(action) => Self::Action(*action),
            BulkChange::Retag { .. } => Self::Tags,
            BulkChange::Campaign(Some(_)) => Self::JoinedCampaign,
            BulkChange::Campaign(None) => Self::LeftCampaign,
            BulkChange::Move { .. } => Self::Workspace,
        }
    }

    pub fn by_task(task: &Task) -> Self {
        match task {
            Task::Change { change, .. } => Self::by_change(change),
            Task::Revert { action, .. } => Self::Action(*action),
            Task::Replace { .. } => Self::Destinations,
            Task::UndoReplace { .. } => Self::DestinationsRestored,
        }
    }
}

/// How a change to links is undone.
#[derive(Clone, Serialize, Deserialize)]
pub enum Undo {
    /// By an action on the links with these ids.
    Action {
        action: BulkAction,
        ids: Vec<i64>,
    },
    Job(JobId),
    /// By putting a link back into a campaign.
    Rejoin {
        link: LinkId,
        campaign: CampaignId,
    },
}
