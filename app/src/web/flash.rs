//! Flash messages: the outcome of a form, carried across its redirect in a cookie and shown once.
//!
//! The outcome is not put into the URL, where anyone could forge it. Nor is it put into the
//! session, which would write a new API key to the database.

use duan_core::accounts::Ticket;
use duan_core::model::abuse::Outcome;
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
    /// An action on selected links that can be undone.
    Reversible {
        action: ReversibleAction,
        count: usize,
        /// The ids of the links, or none if they do not fit into a cookie.
        undo: Vec<i64>,
    },
    Duplicated,
    Tagged {
        count: usize,
    },
    Deleted {
        count: usize,
    },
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
    /// Links were moved to another workspace.
    Moved {
        count: usize,
    },
    Disabled {
        count: usize,
    },
    /// An admin has dealt with an abuse report.
    ReportClosed {
        short_url: String,
        outcome: Outcome,
    },
    /// A one-time link was issued, for an invitation or a password reset.
    Ticket(Ticket),
    RecoveryCodes(Vec<String>),
    /// An action that has no message of its own has succeeded.
    Done,
}

/// An action on selected links that another one undoes.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum ReversibleAction {
    Expire,
    Reactivate,
    Archive,
    Unarchive,
    Trash,
    Restore,
}
