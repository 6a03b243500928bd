//! A domain on which links live, with its settings.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::model::accounts::WorkspaceId;
use crate::model::macros::id_type;
use crate::model::public_url::PublicUrl;

id_type!(DomainId);

impl DomainId {
    /// That of the public URL.
    pub const DEFAULT: Self = Self(1);
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Domain {
    pub id: DomainId,
    /// In ASCII.
    pub host: String,
    #[serde(skip)]
    pub url: PublicUrl,
    /// Whether it is that of the public URL.
    pub is_default: bool,
    #[serde(flatten)]
    #[schema(inline)]
    pub settings: DomainSettings,
}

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
    pub fn is_open_to(&self, workspace: WorkspaceId) -> bool {
        self.settings
            .workspaces
            .as_ref()
            .is_none_or(|chosen| chosen.contains(&workspace))
    }

    /// As a link holds it: `None` for the default domain, which follows the public URL.
    pub fn own_host(&self) -> Option<String> {
        (!self.is_default).then(|| self.host.clone())
    }
}
