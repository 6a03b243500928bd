//! A user and their preferences.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{Actor, Role, WorkspaceId};
use crate::i18n::Language;
use crate::model::macros::id_type;

id_type!(UserId);

/// A user's account, without its credentials.
#[derive(Clone, Debug)]
pub struct User {
    pub id: UserId,
    pub email: String,
    pub is_admin: bool,
    pub is_suspended: bool,
    /// Whether an admin, a mail or the sign-in provider has vouched for the email address.
    pub is_verified: bool,
    pub has_password: bool,
    pub has_two_factor: bool,
    /// How many links the user has created, in any workspace.
    pub link_count: i64,
    /// When the user last signed in.
    pub signed_in_at: Option<Timestamp>,
    pub preferences: Preferences,
    pub personal_workspace: WorkspaceId,
    /// A counter that rises when the password changes, which invalidates older sessions.
    pub password_version: i64,
    pub created_at: Timestamp,
}

impl User {
    /// Returns the user as the owner of their personal workspace.
    pub fn actor(&self) -> Actor {
        Actor {
            user: self.id,
            workspace: self.personal_workspace,
            role: Role::Owner,
            is_admin: self.is_admin,
            is_confined_to_workspace: false,
        }
    }

    /// Returns the language that the user chose, or else the default language.
    pub(crate) fn language(&self) -> Language {
        self.preferences.language.unwrap_or_default()
    }
}

/// How a user wants pages to be shown.
#[derive(Clone, Debug, Default)]
pub struct Preferences {
    /// The chosen language, or `None` to follow the browser.
    pub language: Option<Language>,
    /// The time zone that the user chose or their browser reported. UTC is used until there is one.
    pub time_zone: Option<TimeZone>,
    /// Whether single keys, such as `c`, are kept from acting on the dashboard.
    pub has_shortcuts_off: bool,
}

/// The validated details of a user who is about to be added.
pub struct NewUser {
    pub email: String,
    pub password_hash: Option<String>,
    pub is_admin: bool,
    pub is_verified: bool,
}
