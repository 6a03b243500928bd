//! Whether a link works at the moment, and the HTTP status with which it redirects.

use jiff::Timestamp;

use super::Options;
use crate::model::macros::choice_type;
use crate::{Error, Result};

choice_type! {
    // Whether a link redirects, and if not, why. `Scheduled` means that it has not started yet, and
    // `UsedUp` that it has reached its click cap.
    Status in "status" {
        Active = "active",
        Scheduled = "scheduled",
        Expired = "expired",
        UsedUp = "used_up",
        Disabled = "disabled",
        Trashed = "trashed",
    }
}

impl Status {
    /// Returns the status at the time `now` of a link that is neither disabled nor in the trash.
    ///
    /// `uses` is the number of clicks that count against the link's click cap.
    pub fn at(
        now: Timestamp,
        expires_at: Option<Timestamp>,
        options: Option<&Options>,
        uses: i64,
    ) -> Self {
        let max_clicks = options.and_then(|options| options.max_clicks);
        let starts_at = options.and_then(|options| options.starts_at);
        if expires_at.is_some_and(|expiry| expiry <= now) {
            Self::Expired
        } else if max_clicks.is_some_and(|cap| uses >= cap) {
            Self::UsedUp
        } else if starts_at.is_some_and(|start| start > now) {
            Self::Scheduled
        } else {
            Self::Active
        }
    }
}

/// The HTTP status codes with which a link can redirect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RedirectStatus {
    #[default]
    Found = 302,
    MovedPermanently = 301,
    Temporary = 307,
    Permanent = 308,
}

impl RedirectStatus {
    pub const ALL: [Self; 4] = [
        Self::Found,
        Self::MovedPermanently,
        Self::Temporary,
        Self::Permanent,
    ];

    /// Converts a numeric status code, and fails for one that a link cannot use.
    pub fn from_code(code: i64) -> Result<Self> {
        Self::ALL
            .into_iter()
            .find(|status| i64::from(status.code()) == code)
            .ok_or_else(|| Error::not_a_choice("redirect_status", "302, 301, 307, 308"))
    }

    /// Returns the numeric status code.
    pub fn code(self) -> u16 {
        self as u16
    }

    /// Whether the status tells clients that they may remember the redirect.
    pub fn is_permanent(self) -> bool {
        matches!(self, Self::MovedPermanently | Self::Permanent)
    }
}
