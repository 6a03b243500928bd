//! The API endpoints that edit, expire or delete all the links that match a filter.
//!
//! The `///` comments on handlers and schemas are published in the OpenAPI document.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use serde::Serialize;
use utoipa::ToSchema;

use super::extract::{JsonBody, LinkQuery};
use super::link_json::LinkEditJson;
use crate::http::problem::Problem;
use crate::links::{self, MatchAction, MatchSummary};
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

impl From<MatchSummary> for Matches {
    fn from(summary: MatchSummary) -> Self {
        let failed = summary.failed.iter().map(|refused| FailedLink {
            id: refused.id,
            error: (&refused.reason).into(),
        });
        Self {
            matched: summary.matched,
            failed_count: summary.failed_count,
            failed: failed.collect(),
        }
    }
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
    LinkQuery(filter): LinkQuery<Filter>,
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
    LinkQuery(filter): LinkQuery<Filter>,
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
    LinkQuery(filter): LinkQuery<Filter>,
) -> Result<Json<Matches>> {
    apply_to_matching(&duan, actor, filter, MatchAction::Delete).await
}

/// Applies an action to every link that matches the filter, and reports the failures.
pub(super) async fn apply_to_matching(
    duan: &Duan,
    actor: Actor,
    filter: Filter,
    action: MatchAction,
) -> Result<Json<Matches>> {
    let summary = links::apply_to_matching(duan, actor, filter, action).await?;
    Ok(Json(summary.into()))
}
