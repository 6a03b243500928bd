//! An API key and the access that it gives.

use jiff::Timestamp;

use super::WorkspaceId;
use crate::model::macros::choice_type;

choice_type! {
    /// `read` and `write` reach the links of the key's workspace. `full` does all that its user can.
    Access in "access" {
        Read = "read",
        Write = "write",
        Full = "full",
    }
}

/// The stored details of an API key, which do not include its secret.
#[derive(Clone, Debug)]
pub struct ApiKey {
    pub id: i64,
    pub workspace: WorkspaceId,
    /// The label that its user gave the key, which may be empty.
    pub name: String,
    /// The secret's first characters, by which the user can tell the key from others.
    pub hint: String,
    pub access: Access,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub last_used_at: Option<Timestamp>,
}

/// The settings of an API key that is about to be created.
pub struct NewKey {
    pub name: String,
    pub access: Access,
    pub expires_at: Option<Timestamp>,
}

impl NewKey {
    /// Describes a key that has full access and never expires.
    pub fn with_full_access(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            access: Access::Full,
            expires_at: None,
        }
    }
}
