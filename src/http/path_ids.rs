//! Reading typed ids from a request's path. A handler takes one as an argument: `id: LinkId`.

use std::str::FromStr;

use axum::extract::{FromRequestParts, RawPathParams};
use axum::http::request::Parts;

use crate::model::abuse::ReportId;
use crate::model::accounts::{InvitationId, UserId, WorkspaceId};
use crate::model::campaigns::CampaignId;
use crate::model::imports::ImportId;
use crate::model::links::LinkId;
use crate::model::links::job::JobId;
use crate::model::site::DomainId;
use crate::model::webhook::WebhookId;
use crate::{Error, Result};

/// An id that can be a path parameter.
pub trait PathId: FromStr<Err = Error> {
    /// The name of its placeholder in routes, as in `/links/{id}`.
    const PLACEHOLDER: &str;
}

/// Makes each listed id type an axum extractor that reads the path parameter of the given name.
macro_rules! path_ids {
    ($($id:ty = $placeholder:literal,)*) => {$(
        impl PathId for $id {
            const PLACEHOLDER: &str = $placeholder;
        }

        impl<S: Send + Sync> FromRequestParts<S> for $id {
            type Rejection = Error;

            async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
                required(parts).await
            }
        }
    )*};
}

path_ids! {
    LinkId = "id",
    UserId = "user",
    WorkspaceId = "workspace",
    InvitationId = "invitation",
    DomainId = "domain",
    ReportId = "report",
    WebhookId = "webhook",
    ImportId = "import",
    JobId = "job",
    CampaignId = "campaign",
}

/// Reads an id from the path. A missing or malformed id gives a "not found" error.
pub async fn required<Id: PathId>(parts: &mut Parts) -> Result<Id> {
    optional(parts).await?.ok_or_else(Error::not_found)
}

/// Reads an id from the path, or returns `None` if the route has no placeholder for it. This suits
/// code that serves several routes, of which only some hold such an id.
pub async fn optional<Id: PathId>(parts: &mut Parts) -> Result<Option<Id>> {
    let text = path_parameter(parts, Id::PLACEHOLDER).await?;
    text.map(|text| text.parse()).transpose()
}

/// Returns the value of the path parameter `{name}`, if the route has one.
pub(crate) async fn path_parameter(parts: &mut Parts, name: &str) -> Result<Option<String>> {
    let parameters = RawPathParams::from_request_parts(parts, &())
        .await
        .map_err(|_| Error::not_found())?;
    let found = parameters
        .iter()
        .find(|(placeholder, _)| *placeholder == name);
    Ok(found.map(|(_, text)| text.to_owned()))
}
