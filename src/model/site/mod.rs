//! What admins decide for the whole service: its domains and its policy.

pub mod current;
pub mod domain;
pub mod hosts;
pub mod policy;
pub mod totals;

pub use current::{DomainRoute, Site};
pub use domain::{Domain, DomainId, DomainSettings};
pub use policy::{Policy, SignUp};
pub use totals::Totals;
