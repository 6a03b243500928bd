//! Reading typed ids from a request's path. A handler takes one as an argument: `id: LinkId`.

use std::str::FromStr;

use axum::extract::{FromRequestParts, RawPathParams};
use axum::http::request::Parts;

use crate::model::abuse::ReportId;
use crate::model::accounts::{InvitationId, UserId, WorkspaceId};
use crate::model::imports::ImportId;
use crate::model::links::LinkId;
use crate::model::site::DomainId;
use crate::model::webhook::WebhookId;
use crate::{Error, Result};

/// An id that routes can hold.
pub trait PathId: FromStr<Err = Error> {
    /// The name of its placeholder in routes, as in `/links/{id}`.
    const PLACEHOLDER: &str;
}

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
}

/// The id in the path. A malformed one is "not found".
pub async fn required<Id: PathId>(parts: &mut Parts) -> Result<Id> {
    optional(parts).await?.ok_or_else(Error::not_found)
}

/// As [`required`], for a handler of several routes of which only some hold such an id.
pub async fn optional<Id: PathId>(parts: &mut Parts) -> Result<Option<Id>> {
    let text = path_part(parts, Id::PLACEHOLDER).await?;
    text.map(|text| text.parse()).transpose()
}

/// The text that stands for `{name}` in the route, if the route has that placeholder.
pub(crate) async fn path_part(parts: &mut Parts, name: &str) -> Result<Option<String>> {
    let parameters = RawPathParams::from_request_parts(parts, &())
        .await
        .map_err(|_| Error::not_found())?;
    let found = parameters
        .iter()
        .find(|(placeholder, _)| *placeholder == name);
    Ok(found.map(|(_, text)| text.to_owned()))
}
