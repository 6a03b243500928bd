//! The operations of the admin area. One that only admins may perform takes an `Admin` parameter,
//! which the caller can only have obtained by passing the permission check.

pub mod alerts;
pub mod demo;
pub mod doctor;
pub mod links;
pub mod overview;
pub mod reports;
pub mod traffic;
mod upkeep;
pub mod users;

pub use upkeep::{clean_up, clean_up_regularly};
