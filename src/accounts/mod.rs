//! Users, and the ways in which they prove who they are.

pub mod api_keys;
pub mod logins;
mod passwords;
pub mod setup;
mod sign_in;
pub mod users;

use jiff::Timestamp;
use jiff::tz::TimeZone;

pub(crate) use passwords::Passwords;
pub(crate) use sign_in::{Throttles, check_link_password};
pub use sign_in::{change_password, check_password};

use crate::text::Language;
use crate::{Error, Result, message};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UserId(pub i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WorkspaceId(pub i64);

/// Who performs an operation, and on whose links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Actor {
    pub user: UserId,
    pub workspace: WorkspaceId,
}

#[derive(Clone, Debug)]
pub struct User {
    pub id: UserId,
    pub email: String,
    pub is_admin: bool,
    pub preferences: Preferences,
    pub personal_workspace: WorkspaceId,
    pub password_version: i64,
    pub created_at: Timestamp,
}

impl User {
    pub fn actor(&self) -> Actor {
        Actor { user: self.id, workspace: self.personal_workspace }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Preferences {
    /// `None` follows the browser.
    pub language: Option<Language>,
    /// `None` until one is chosen or a browser tells; UTC is used meanwhile.
    pub time_zone: Option<TimeZone>,
}

/// A zone by its IANA name, given in the input `field`.
pub fn parse_time_zone(field: &str, name: &str) -> Result<TimeZone> {
    (TimeZone::get(name.trim()).ok().filter(|zone| zone.iana_name().is_some()))
        .ok_or_else(|| Error::invalid(field, message!("time-zone-unknown")))
}
