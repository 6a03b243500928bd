//! A workspace, which owns links, and its members.
//!
//! The doc comments here are published in the OpenAPI document.

use serde::Serialize;
use utoipa::ToSchema;

use super::{Role, UserId};
use crate::model::macros::id_type;
use crate::model::qr_style::QrStyle;

id_type!(WorkspaceId);

// A workspace as one of its members sees it. `role` is that member's role, and `links` is the
// number of links in the workspace.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Workspace {
    pub id: WorkspaceId,
    /// `null` for the personal one.
    #[schema(required)]
    pub name: Option<String>,
    /// Your role in the workspace.
    pub role: Role,
    /// The number of links in the workspace.
    pub links: i64,
    /// Whether its links' destinations are checked regularly.
    pub check_links: bool,
    /// The host of new links that name none. `null` for that of the public URL.
    #[schema(required)]
    pub default_domain: Option<String>,
    /// Of the links that have no style of their own.
    pub qr_style: QrStyle,
    /// Whether new links track conversions unless they say otherwise.
    pub track_conversions: bool,
    /// Whether the YOURLS API refuses a URL that has a link already, as `YOURLS_UNIQUE_URLS` does.
    pub yourls_unique_urls: bool,
    /// Whether a webhook or shared statistics wait for an owner to keep them.
    #[serde(skip)]
    pub has_paused: bool,
}

/// A workspace as admins see it.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct WorkspaceListing {
    pub id: WorkspaceId,
    /// `null` for a personal one.
    #[schema(required)]
    pub name: Option<String>,
    /// One of its owners.
    pub owner: UserId,
    pub owner_email: String,
    pub links: i64,
}

// A user who belongs to a workspace, with their role in it.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Member {
    /// The user's id.
    pub id: UserId,
    pub email: String,
    pub role: Role,
    pub suspended: bool,
}

/// A workspace that a user belongs to or is invited to, and their role in it.
#[derive(Clone, Copy, Debug)]
pub struct Membership {
    pub workspace: WorkspaceId,
    pub role: Role,
}
