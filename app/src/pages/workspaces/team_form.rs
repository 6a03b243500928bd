//! What the forms of the team page post, and the query that they carry along.

use serde::{Deserialize, Serialize};

use super::InvitationForm;
use crate::web::Fields;

/// The query parameters that say which page of each list is shown.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Cursors {
    #[serde(rename = "cursor")]
    pub members: String,
    #[serde(rename = "invited")]
    pub invitations: String,
}

/// What the forms on the page ask for.
#[derive(Deserialize)]
#[serde(tag = "intent", rename_all = "kebab-case")]
pub enum TeamAction {
    Invite(InvitationForm),
    /// `subject` is the id of the invitation to revoke.
    Revoke {
        #[serde(default)]
        subject: String,
    },
    /// `subject` is the id of the member whose role is to be saved.
    Role {
        #[serde(default)]
        subject: String,
    },
    /// `subject` is the id of the member to remove.
    Remove {
        #[serde(default)]
        subject: String,
    },
    Leave,
    Rename,
    Delete,
}

/// A form that was refused, and that the page shows again as it was typed.
pub struct RejectedForm {
    pub action: TeamAction,
    /// The fields hold any conflict with a concurrent edit.
    pub fields: Fields,
}
