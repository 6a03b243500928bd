//! The API endpoints that move links to the trash and restore them.
//!
//! The `///` comments on handlers are published in the OpenAPI document.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::response::Response;

use super::etag::link_with_etag;
use super::extract::{LinkAccess, LinkQuery};
use super::matching::{Matches, apply_to_matching};
use crate::links::{MatchAction, trash};
use crate::model::accounts::Actor;
use crate::model::links::{Filter, LinkJson};
use crate::{Duan, Error, Result};

/// Move a link to the trash
///
/// It answers 410, and keeps its slugs and statistics. After 30 days it is deleted.
#[utoipa::path(
    post,
    path = "/links/{id}/trash",
    params(("id" = String, Path)),
    responses((status = 200, description = "The link as it is now", body = LinkJson)),
)]
pub(super) async fn trash_link(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
) -> Result<Response> {
    let mut outcome = trash::put(&duan, actor, &[id]).await?;
    let link = outcome.links.pop().ok_or_else(Error::not_found)?;
    Ok(link_with_etag(&duan, link))
}

/// Restore a link from the trash
///
/// It works as it did before.
#[utoipa::path(
    post,
    path = "/links/{id}/restore",
    params(("id" = String, Path)),
    responses((status = 200, description = "The link as it is now", body = LinkJson)),
)]
pub(super) async fn restore_link(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
) -> Result<Response> {
    let mut outcome = trash::restore(&duan, actor, &[id]).await?;
    let link = outcome.links.pop().ok_or_else(Error::not_found)?;
    Ok(link_with_etag(&duan, link))
}

/// Move all the links that match to the trash
#[utoipa::path(
    post,
    path = "/links/trash",
    params(Filter),
    responses((status = 200, description = "How many there were", body = Matches)),
)]
pub(super) async fn trash_matching(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    LinkQuery(filter): LinkQuery<Filter>,
) -> Result<Json<Matches>> {
    apply_to_matching(&duan, actor, filter, MatchAction::Trash).await
}

/// Restore all the links in the trash that match
#[utoipa::path(
    post,
    path = "/links/restore",
    params(Filter),
    responses((status = 200, description = "How many there were", body = Matches)),
)]
pub(super) async fn restore_matching(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    LinkQuery(filter): LinkQuery<Filter>,
) -> Result<Json<Matches>> {
    apply_to_matching(&duan, actor, filter, MatchAction::Restore).await
}
