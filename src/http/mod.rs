//! HTTP plumbing that pages, APIs and redirects share.

pub mod body;
pub mod client_address;
pub mod path_ids;
pub(crate) mod problem;
pub mod route_table;
pub mod transport;
