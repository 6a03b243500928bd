//! The calls that change all the links that match a filter.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use serde::Serialize;
use utoipa::ToSchema;

use super::extract::{JsonBody, Parameters};
use super::link_json::LinkEditJson;
use crate::http::problem::Problem;
use crate::links::{self, Deed};
use crate::model::accounts::Actor;
use crate::model::links::{Filter, LinkId};
use crate::{Duan, Error, Result, message};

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

async fn apply(duan: &Duan, actor: Actor, filter: Filter, deed: Deed) -> Result<Json<Matches>> {
    let tally = links::apply_to_matching(duan, actor, filter, deed).await?;
    let failed = tally
        .failed
        .iter()
        .map(|(id, error)| FailedLink {
            id: *id,
            error: error.into(),
        })
        .collect();
    Ok(Json(Matches {
        matched: tally.matched,
        failed_count: tally.failed_count,
        failed,
    }))
}

/// Edit all the links that match
///
/// It takes the fields of an edit, other than `slug`, `aliases` and `workspace`.
#[utoipa::path(patch, path = "/links", params(Filter), request_body = LinkEditJson, responses(
    (status = 200, description = "How many there were", body = Matches),
))]
pub(super) async fn edit_matching(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    Parameters(filter): Parameters<Filter>,
    JsonBody(edit): JsonBody<LinkEditJson>,
) -> Result<Json<Matches>> {
    if edit.workspace.is_some() {
        return Err(Error::invalid("workspace", message!("one-link-only")));
    }
    apply(&duan, actor, filter, Deed::Edit(edit.parse()?.into())).await
}

/// Expire all the links that match
#[utoipa::path(post, path = "/links/expire", params(Filter), responses(
    (status = 200, description = "How many there were", body = Matches),
))]
pub(super) async fn expire_matching(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    Parameters(filter): Parameters<Filter>,
) -> Result<Json<Matches>> {
    apply(&duan, actor, filter, Deed::Expire).await
}

/// Delete all the links that match
#[utoipa::path(delete, path = "/links", params(Filter), responses(
    (status = 200, description = "How many there were", body = Matches),
))]
pub(super) async fn delete_matching(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    Parameters(filter): Parameters<Filter>,
) -> Result<Json<Matches>> {
    apply(&duan, actor, filter, Deed::Delete).await
}
