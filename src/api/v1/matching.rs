//! The API endpoints that edit, expire or delete all the links that match a filter.
//!
//! The `///` comments on handlers and schemas are published in the OpenAPI document.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use serde::Serialize;
use utoipa::ToSchema;

use super::extract::{JsonBody, StrictQuery};
use super::link_json::LinkEditJson;
use crate::http::problem::Problem;
use crate::links::{self, MatchAction};
use crate::model::accounts::Actor;
use crate::model::links::{Filter, LinkId};
use crate::{Duan, Error, Result, message};

// How many links matched the filter, and which of them could not be changed.
#[derive(Serialize, ToSchema)]
pub(super) struct Matches {
    matched: usize,
    /// Those of them that refused the change.
    failed_count: usize,
    /// The first 1,000.
    failed: Vec<FailedLink>,
}

#[derive(Serialize, ToSchema)]
struct FailedLink {
    id: LinkId,
    error: Problem,
}

/// Edit all the links that match
///
/// It takes the fields of an edit, other than `slug`, `aliases` and `workspace`.
#[utoipa::path(
    patch,
    path = "/links",
    params(Filter),
    request_body = LinkEditJson,
    responses((status = 200, description = "How many there were", body = Matches)),
)]
pub(super) async fn edit_matching(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    StrictQuery(filter): StrictQuery<Filter>,
    JsonBody(edit): JsonBody<LinkEditJson>,
) -> Result<Json<Matches>> {
    if edit.workspace.is_some() {
        return Err(Error::invalid("workspace", message!("one-link-only")));
    }
    let action = MatchAction::Edit(edit.parse()?.into());
    apply_to_matching(&duan, actor, filter, action).await
}

/// Expire all the links that match
#[utoipa::path(
    post,
    path = "/links/expire",
    params(Filter),
    responses((status = 200, description = "How many there were", body = Matches)),
)]
pub(super) async fn expire_matching(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    StrictQuery(filter): StrictQuery<Filter>,
) -> Result<Json<Matches>> {
    apply_to_matching(&duan, actor, filter, MatchAction::Expire).await
}

/// Delete all the links that match
#[utoipa::path(
    delete,
    path = "/links",
    params(Filter),
    responses((status = 200, description = "How many there were", body = Matches)),
)]
pub(super) async fn delete_matching(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    StrictQuery(filter): StrictQuery<Filter>,
) -> Result<Json<Matches>> {
    apply_to_matching(&duan, actor, filter, MatchAction::Delete).await
}

/// Applies an action to every link that matches the filter, and reports the failures.
async fn apply_to_matching(
    duan: &Duan,
    actor: Actor,
    filter: Filter,
    action: MatchAction,
) -> Result<Json<Matches>> {
    let outcome = links::apply_to_matching(duan, actor, filter, action).await?;
    let failed = outcome
        .failed
        .iter()
        .map(|refused| FailedLink {
            id: refused.id,
            error: (&refused.reason).into(),
        })
        .collect();
    Ok(Json(Matches {
        matched: outcome.matched,
        failed_count: outcome.failed_count,
        failed,
    }))
}
