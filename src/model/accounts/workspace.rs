//! A workspace, which owns links, and its members.

use serde::Serialize;
use utoipa::ToSchema;

use super::{Role, UserId};
use crate::model::macros::id_type;

#[derive(Clone, Debug, serde::Serialize, utoipa::ToSchema)]
pub struct Member {
    /// The user's.
    pub id: UserId,
    pub email: String,
    pub role: Role,
    pub suspended: bool,
}

id_type!(WorkspaceId);

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Workspace {
    pub id: WorkspaceId,
    /// `null` for the personal one.
    #[schema(required)]
    pub name: Option<String>,
    /// Yours.
    pub role: Role,
    /// How many it has.
    pub links: i64,
    /// Whether its links' destinations are checked regularly.
    pub check_links: bool,
    /// Whether a webhook or shared statistics wait for an owner to keep them.
    #[serde(skip)]
    pub has_paused: bool,
}

/// A workspace as admins see it.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = WorkspaceListing)]
pub struct Listing {
    pub id: WorkspaceId,
    /// `null` for a personal one.
    #[schema(required)]
    pub name: Option<String>,
    /// One of its owners.
    pub owner: UserId,
    pub owner_email: String,
    pub links: i64,
}
