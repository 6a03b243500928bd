//! What only admins may do. Each operation asks for an `Admin` as its proof.

pub mod demo;
pub mod links;
pub mod overview;
pub mod reports;
pub mod traffic;
mod upkeep;
pub mod users;

pub use upkeep::{tidy, tidy_regularly};
