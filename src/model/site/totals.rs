//! Totals over the whole service, across all workspaces.

use serde::Serialize;
use utoipa::ToSchema;

// How many links, clicks and users there are, and how large the database is.
#[derive(Serialize, ToSchema)]
pub struct Totals {
    pub links: i64,
    pub clicks: i64,
    pub users: i64,
    pub database_bytes: i64,
}
