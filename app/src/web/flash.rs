//! A form's outcome, carried across its redirect in a cookie and shown once.
//!
//! Not in the address, where anyone could forge it, and not in the session, which would put a
//! new API key into the database.

use duan_core::accounts::Ticket;
use serde::{Deserialize, Serialize};

use super::cookies::Jar;

pub(super) const JAR: Jar = Jar { name: "duan_flash", minutes: 1, crosses_sites: false };

#[derive(Clone, Serialize, Deserialize)]
pub enum Flash {
    Created {
        id: i64,
        reused: bool,
    },
    Saved,
    /// `undo` holds the links, if they fit a cookie.
    Expired {
        count: usize,
        undo: Vec<i64>,
    },
    BroughtBack {
        count: usize,
        undo: Vec<i64>,
    },
    Tagged {
        count: usize,
    },
    Deleted {
        count: usize,
    },
    Erased,
    Restored,
    PasswordChanged,
    KeyCreated {
        key: String,
    },
    KeyRevoked,
    WebhookSecret(String),
    YourlsToken(String),
    Tested {
        delivered: bool,
        result: String,
    },
    Moved {
        count: usize,
    },
    Disabled {
        count: usize,
    },
    Ticket(Ticket),
    RecoveryCodes(Vec<String>),
    Done,
}
