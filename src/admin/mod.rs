//! What only admins may do. Each operation asks for an [`Admin`] as its proof.

pub mod links;
pub mod overview;
pub mod reports;
pub mod traffic;
mod upkeep;
pub mod users;

pub use upkeep::{tidy, tidy_regularly};

use crate::accounts::{Actor, UserId};
use crate::{Error, Result, message};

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
