//! A user and their preferences.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{Actor, Role, WorkspaceId};
use crate::i18n::Language;
use crate::model::macros::id_type;

id_type!(UserId);

#[derive(Clone, Debug)]
pub struct User {
    pub id: UserId,
    pub email: String,
    pub is_admin: bool,
    pub is_suspended: bool,
    /// Whether an admin, a mail or the sign-in provider has vouched for the address.
    pub is_verified: bool,
    pub has_password: bool,
    pub has_two_factor: bool,
    /// Those that they made, in any workspace.
    pub link_count: i64,
    pub signed_in_at: Option<Timestamp>,
    pub preferences: Preferences,
    pub personal_workspace: WorkspaceId,
    pub password_version: i64,
    pub created_at: Timestamp,
}

impl User {
    /// In their personal workspace.
    pub fn actor(&self) -> Actor {
        Actor {
            user: self.id,
            workspace: self.personal_workspace,
            role: Role::Owner,
            is_admin: self.is_admin,
            is_confined: false,
        }
    }

    pub(crate) fn language(&self) -> Language {
        self.preferences.language.unwrap_or_default()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Preferences {
    /// `None` follows the browser.
    pub language: Option<Language>,
    /// `None` until one is chosen or a browser tells; UTC is used meanwhile.
    pub time_zone: Option<TimeZone>,
}

/// Checked details of a user who is about to be added.
pub struct NewUser {
    pub email: String,
    pub password_hash: Option<String>,
    pub is_admin: bool,
    pub is_verified: bool,
}
