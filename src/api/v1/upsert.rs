//! The API endpoint that creates a link or changes the one that exists.
//!
//! The `///` comment on the handler is published in the OpenAPI document.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::etag::{link_with_etag, parse_if_match};
use super::extract::JsonBody;
use super::link_json::{LinkEditJson, NewLinkJson};
use super::links::location_of;
use crate::accounts::workspaces;
use crate::api::deserialize::{from_object, from_object_leniently};
use crate::links::LinkEdit;
use crate::links::upsert::{self, Upsert, Upserted};
use crate::model::accounts::{Actor, WorkspaceId};
use crate::model::links::LinkJson;
use crate::{Duan, Result};

/// The fields that find a link or say how to make it, and so are no part of an edit.
const NOT_EDITED: [&str; 5] = ["slug", "domain", "workspace", "code", "reuse"];

/// The fields by which the link is found.
#[derive(Deserialize)]
struct Identity {
    slug: Option<String>,
    domain: Option<String>,
    external_id: Option<String>,
    workspace: Option<WorkspaceId>,
}

/// Create or change a link
///
/// The link is found by `slug` with `domain`, or else by `external_id`. If it exists, only the
/// fields given are changed, and `url` may be left out. If several have that `external_id`, the
/// answer is 409.
#[utoipa::path(
    put,
    path = "/links",
    request_body = NewLinkJson,
    responses(
        (status = 201, description = "The new link", body = LinkJson),
        (status = 200, description = "The link that existed, as it is now", body = LinkJson),
    ),
)]
pub(super) async fn put_link(
    State(duan): State<Arc<Duan>>,
    mut actor: Actor,
    headers: HeaderMap,
    JsonBody(fields): JsonBody<Map<String, Value>>,
) -> Result<Response> {
    let identity: Identity = from_object_leniently(fields.clone().into())?;
    if let Some(workspace) = identity.workspace {
        actor = workspaces::enter_from_input(&duan, actor, workspace).await?;
    }
    let mut edited = fields.clone();
    edited.retain(|name, _| !NOT_EDITED.contains(&name.as_str()));
    let request = Upsert {
        slug: identity.slug,
        domain: identity.domain,
        external_id: identity.external_id,
        edit: LinkEdit {
            precondition: parse_if_match(&headers),
            ..from_object::<LinkEditJson>(edited.into())?.parse()?
        },
        new_link: from_object(fields.into()).and_then(NewLinkJson::parse),
    };
    Ok(match upsert::upsert(&duan, actor, request).await? {
        Upserted::Edited(link) => link_with_etag(&duan, link),
        Upserted::Created(link) => {
            let location = [(header::LOCATION, location_of(&duan, link.id))];
            (StatusCode::CREATED, location, link_with_etag(&duan, link)).into_response()
        }
    })
}
