//! The size of the whole service.

use serde::Serialize;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub struct Totals {
    pub links: i64,
    pub clicks: i64,
    pub users: i64,
    pub database_bytes: i64,
}
