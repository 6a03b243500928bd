//! A domain on which short links are served, with its settings.
//!
//! The doc comments of the two structs are published in the OpenAPI document.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::model::accounts::WorkspaceId;
use crate::model::macros::id_type;
use crate::model::public_url::PublicUrl;

id_type!(DomainId);

impl DomainId {
    /// The id of the default domain, which is the host of the public URL.
    pub const DEFAULT: Self = Self(1);
}

// A host name with its own set of slugs.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Domain {
    pub id: DomainId,
    /// In ASCII.
    pub host: String,
    // The base URL of the short links on this domain.
    #[serde(skip)]
    pub url: PublicUrl,
    /// Whether it is that of the public URL.
    pub is_default: bool,
    /// The workspace whose owner has proved and added it. `null` if an admin added it.
    #[schema(required)]
    pub added_by_workspace: Option<WorkspaceId>,
    // Whether it may have had links that a restore or a rollback has lost.
    #[serde(skip)]
    pub may_have_lost_links: bool,
    #[serde(flatten)]
    #[schema(inline)]
    pub settings: DomainSettings,
}

// The settings that an admin can change for a domain.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct DomainSettings {
    /// Where the bare domain leads, in place of the dashboard.
    pub home_url: Option<String>,
    /// Where an unknown slug leads, in place of a 404.
    pub not_found_url: Option<String>,
    /// The text of `/.well-known/apple-app-site-association`.
    pub apple_app_site_association: Option<String>,
    /// The text of `/.well-known/assetlinks.json`.
    pub asset_links: Option<String>,
    /// Those that may make links on it. `null` for all.
    pub workspaces: Option<BTreeSet<WorkspaceId>>,
}

impl Domain {
    /// Whether `workspace` may create links on this domain.
    pub fn is_open_to(&self, workspace: WorkspaceId) -> bool {
        self.settings
            .workspaces
            .as_ref()
            .is_none_or(|chosen| chosen.contains(&workspace))
    }

    /// Returns the host as a link holds it. That is `None` for the default domain, whose host
    /// changes with the public URL.
    pub fn host_unless_default(&self) -> Option<String> {
        if self.is_default {
            None
        } else {
            Some(self.host.clone())
        }
    }
}
