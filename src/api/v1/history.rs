//! The API endpoints that list a link's edits and undo them.
//!
//! The `///` comments on handlers and schemas are published in the OpenAPI document.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::etag::{link_with_etag, parse_if_match};
use super::extract::{LinkAccess, StrictQuery};
use crate::links::{self, history};
use crate::model::links::{Change, LinkJson};
use crate::model::paging::Paged;
use crate::{Duan, Result};

// The query parameters of a list whose pages have a fixed size.
#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub(super) struct Paging {
    /// The `next` of the page before.
    pub cursor: String,
}

// One entry in a link's history.
#[derive(Serialize, ToSchema)]
pub(super) struct Edit {
    id: String,
    #[schema(format = DateTime)]
    made_at: String,
    /// An email address, or `null` for a user who was deleted.
    #[schema(required)]
    made_by: Option<String>,
    changes: Vec<Change>,
}

/// A link's edits
#[utoipa::path(
    get,
    path = "/links/{id}/history",
    params(("id" = String, Path), Paging),
    responses((status = 200, description = "A page of edits", body = inline(Paged<Edit>))),
)]
pub(super) async fn get_history(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
    StrictQuery(paging): StrictQuery<Paging>,
) -> Result<Json<Paged<Edit>>> {
    let link = links::find(&duan, actor, id).await?;
    let edits = history::page(&duan, &link, &paging.cursor).await?;
    Ok(Json(edits.map(|edit| Edit {
        id: edit.id.to_string(),
        made_at: edit.made_at.to_string(),
        changes: edit.changes(&duan.config.public_url),
        made_by: edit.editor,
    })))
}

/// Go back to before an edit
///
/// This is an edit too. Slugs that the link has gained since stay as aliases.
#[utoipa::path(
    post,
    path = "/links/{id}/history/{edit}/restore",
    params(
        ("id" = String, Path),
        ("edit" = String, Path),
        (
            "If-Match" = Option<String>,
            Header,
            description = "The link's `ETag`. If it has changed since, the answer is 412."
        ),
    ),
    responses((status = 200, description = "The link as it is now", body = LinkJson)),
)]
pub(super) async fn restore(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
    Path((_, edit)): Path<(String, String)>,
    headers: HeaderMap,
) -> Result<Response> {
    let precondition = parse_if_match(&headers);
    let link = history::restore(&duan, actor, id, &edit, precondition).await?;
    Ok(link_with_etag(&duan, link))
}
