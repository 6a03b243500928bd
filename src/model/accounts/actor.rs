//! Who performs an operation, and what they may do.

use super::{UserId, WorkspaceId};
use crate::model::macros::choice_type;
use crate::{Error, Result, message};

choice_type! {
    /// A `viewer` reads links and statistics, an `editor` changes them too, and an `owner` also manages the workspace.
    Role in "role" {
        Viewer = "viewer",
        Editor = "editor",
        Owner = "owner",
    }
}

/// A user in one of their workspaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Actor {
    pub user: UserId,
    pub workspace: WorkspaceId,
    pub role: Role,
    pub is_admin: bool,
    /// They came with a key that reaches only the links of this workspace.
    pub is_confined: bool,
}

impl Actor {
    pub fn may_edit(self) -> bool {
        self.role >= Role::Editor
    }

    pub fn check_editor(self) -> Result<()> {
        if self.may_edit() {
            Ok(())
        } else {
            Err(Error::forbidden(message!("editors-only")))
        }
    }

    pub fn check_owner(self) -> Result<()> {
        self.check_unconfined()?;
        if self.role == Role::Owner {
            Ok(())
        } else {
            Err(Error::forbidden(message!("owners-only")))
        }
    }

    pub(crate) fn check_unconfined(self) -> Result<()> {
        if self.is_confined {
            Err(Error::forbidden(message!("key-confined")))
        } else {
            Ok(())
        }
    }
}

/// Proof that one may administer the site.
#[derive(Clone, Copy, Debug)]
pub struct Admin(Option<UserId>);

impl Admin {
    /// Whoever runs a command has the database in their hands.
    pub const OPERATOR: Self = Self(None);

    pub fn of(actor: Actor) -> Result<Self> {
        if !actor.is_admin {
            return Err(Error::forbidden(message!("admins-only")));
        }
        actor.check_unconfined().map(|()| Self(Some(actor.user)))
    }

    pub fn user(self) -> Option<UserId> {
        self.0
    }
}
