//! The API endpoints that list, rename, colour and delete a workspace's tags.
//!
//! The `///` comments on handlers and schemas are published in the OpenAPI document.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::ToSchema;

use super::extract::{JsonBody, StrictQuery};
use crate::links::tagging::{self, TagEdit};
use crate::model::accounts::Actor;
use crate::model::links::tags::Tag;
use crate::model::paging::{PageParameters, Paged};
use crate::{Duan, Result};

/// Only the fields given are changed.
#[derive(Deserialize, ToSchema)]
#[schema(as = TagEdit)]
pub(super) struct TagEditJson {
    /// The name of another tag merges this one into it.
    name: Option<String>,
    /// `gray`, `red`, `orange`, `yellow`, `green`, `blue`, `purple`, `pink`, or `#rrggbb`.
    color: Option<String>,
}

/// List the tags
///
/// They come in alphabetical order.
#[utoipa::path(
    get,
    path = "/tags",
    params(PageParameters),
    responses((status = 200, description = "The tags", body = Paged<Tag>)),
)]
pub(super) async fn list_tags(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    StrictQuery(parameters): StrictQuery<PageParameters>,
) -> Result<Json<Paged<Tag>>> {
    Ok(Json(
        tagging::list(&duan, actor, parameters.parse()?).await?,
    ))
}

/// Rename, merge or colour a tag
///
/// An address that shares its statistics follows it.
#[utoipa::path(
    patch,
    path = "/tags/{name}",
    params(("name" = String, Path)),
    request_body = TagEditJson,
    responses((status = 200, description = "The tag as it is now", body = Tag)),
)]
pub(super) async fn edit_tag(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    Path(name): Path<String>,
    JsonBody(body): JsonBody<TagEditJson>,
) -> Result<Json<Tag>> {
    let edit = TagEdit {
        name: body.name,
        color: body.color,
    };
    Ok(Json(tagging::edit(&duan, actor, &name, edit).await?))
}

/// Delete a tag
///
/// Its links stay. An address that shared its statistics stops working.
#[utoipa::path(
    delete,
    path = "/tags/{name}",
    params(("name" = String, Path)),
    responses((status = 204, description = "Deleted")),
)]
pub(super) async fn delete_tag(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    Path(name): Path<String>,
) -> Result<StatusCode> {
    tagging::delete(&duan, actor, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}
