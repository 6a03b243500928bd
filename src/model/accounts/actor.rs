//! The user who performs an operation, and the permission checks on them.

use super::{UserId, WorkspaceId};
use crate::model::macros::choice_type;
use crate::{Error, Result, message};

choice_type! {
    // A user's role in a workspace. The variants are ordered from least to most privileged.
    /// A `viewer` reads links and statistics, an `editor` changes them too, and an `owner` also
    /// manages the workspace.
    Role in "role" {
        Viewer = "viewer",
        Editor = "editor",
        Owner = "owner",
    }
}

/// An authenticated user who is acting in one of their workspaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Actor {
    pub user: UserId,
    pub workspace: WorkspaceId,
    /// The user's role in that workspace.
    pub role: Role,
    /// Whether the user administers the whole site.
    pub is_admin: bool,
    /// Whether the actor reaches only the links of this workspace, as one with a limited API key
    /// or a YOURLS client does.
    pub is_confined_to_workspace: bool,
}

impl Actor {
    /// Whether the actor may create and change the workspace's links.
    pub fn may_edit(self) -> bool {
        self.role >= Role::Editor
    }

    /// Fails unless the actor may create and change the workspace's links.
    pub fn check_editor(self) -> Result<()> {
        if self.may_edit() {
            Ok(())
        } else {
            Err(Error::forbidden(message!("editors-only")))
        }
    }

    /// Fails unless the actor may manage the workspace itself.
    pub fn check_owner(self) -> Result<()> {
        self.check_unconfined()?;
        if self.role == Role::Owner {
            Ok(())
        } else {
            Err(Error::forbidden(message!("owners-only")))
        }
    }

    /// Fails if the actor's API key reaches only the links of one workspace.
    pub(crate) fn check_unconfined(self) -> Result<()> {
        if self.is_confined_to_workspace {
            Err(Error::forbidden(message!("key-confined")))
        } else {
            Ok(())
        }
    }
}

/// Proof that the caller may administer the site. Operations for admins take it as an argument.
#[derive(Clone, Copy, Debug)]
pub struct Admin(Option<UserId>);

impl Admin {
    /// Whoever runs a command-line command. They need no account, since they have the database.
    pub const OPERATOR: Self = Self(None);

    /// Returns the proof for an actor who is an admin, unless their API key reaches only links.
    pub fn from_actor(actor: Actor) -> Result<Self> {
        if !actor.is_admin {
            return Err(Error::forbidden(message!("admins-only")));
        }
        actor.check_unconfined()?;
        Ok(Self(Some(actor.user)))
    }

    /// Returns the admin's user id, or `None` for [`Self::OPERATOR`].
    pub fn user(self) -> Option<UserId> {
        self.0
    }
}
