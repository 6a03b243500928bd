//! The API endpoints with which admins moderate everyone's links and handle reports of abuse.
//!
//! The `///` comments on handlers and schemas are published in the OpenAPI document.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::users::LinkCount;
use crate::admin::links::{self, LinkWithOwner, Search};
use crate::admin::reports::{self, Verdict};
use crate::api::v1::extract::{JsonBody, StrictQuery};
use crate::model::abuse::{AbuseReport, ReportId};
use crate::model::accounts::{Admin, UserId};
use crate::model::links::{LinkId, LinkJson};
use crate::model::paging::Paged;
use crate::{Duan, Error, Result};

// A link as admins see it, together with its creator.
/// A link, with one more field.
#[derive(Serialize, ToSchema)]
#[schema(as = AnyLink)]
pub(in crate::api) struct OwnedJson {
    #[serde(flatten)]
    link: LinkJson,
    /// An email address, or `null` for a user who was deleted.
    #[schema(required)]
    made_by: Option<String>,
}

impl OwnedJson {
    fn new(duan: &Duan, owned: LinkWithOwner) -> Self {
        Self {
            link: duan.link_json(owned.link),
            made_by: owned.created_by,
        }
    }
}

/// List and search everyone's links
#[utoipa::path(
    get,
    path = "/links",
    params(Search),
    responses((status = 200, description = "A page of links", body = inline(Paged<OwnedJson>))),
)]
pub(super) async fn list_all_links(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    StrictQuery(search): StrictQuery<Search>,
) -> Result<Json<Paged<OwnedJson>>> {
    let page = links::page(&duan, admin, &search).await?;
    Ok(Json(page.map(|link| OwnedJson::new(&duan, link))))
}

/// Read anyone's link
#[utoipa::path(
    get,
    path = "/links/{id}",
    params(("id" = String, Path)),
    responses((status = 200, description = "The link", body = OwnedJson)),
)]
pub(super) async fn get_any_link(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: LinkId,
) -> Result<Json<OwnedJson>> {
    let link = links::find(&duan, admin, id).await?;
    Ok(Json(OwnedJson::new(&duan, link)))
}

// The body of a request that disables links.
#[derive(Deserialize, ToSchema)]
pub(super) struct Disabling {
    /// For the owner, in up to 500 characters. Visitors do not see it.
    reason: String,
}

/// Disable a link
///
/// It answers 410, and its owner can do nothing with it but delete it.
#[utoipa::path(
    post,
    path = "/links/{id}/disable",
    params(("id" = String, Path)),
    request_body = Disabling,
    responses((status = 200, description = "The link", body = OwnedJson)),
)]
pub(super) async fn disable_link(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: LinkId,
    JsonBody(request): JsonBody<Disabling>,
) -> Result<Json<OwnedJson>> {
    let link = links::disable(&duan, admin, id, &request.reason).await?;
    Ok(Json(OwnedJson::new(&duan, link)))
}

/// Enable a link again
#[utoipa::path(
    post,
    path = "/links/{id}/enable",
    params(("id" = String, Path)),
    responses((status = 200, description = "The link", body = OwnedJson)),
)]
pub(super) async fn enable_link(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: LinkId,
) -> Result<Json<OwnedJson>> {
    let link = links::enable(&duan, admin, id).await?;
    Ok(Json(OwnedJson::new(&duan, link)))
}

/// Disable every link that a user made
#[utoipa::path(
    post,
    path = "/users/{user}/disable-links",
    params(("user" = String, Path)),
    request_body = Disabling,
    responses((status = 200, description = "How many were disabled", body = LinkCount)),
)]
pub(super) async fn disable_links_of_user(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: UserId,
    JsonBody(request): JsonBody<Disabling>,
) -> Result<Json<LinkCount>> {
    let disabled = links::disable_created_by(&duan, admin, id, &request.reason).await?;
    Ok(Json(LinkCount { links: disabled }))
}

// The query parameters of the list of abuse reports.
#[derive(Default, Deserialize, utoipa::IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub(super) struct Queue {
    /// `open` (the default) or `closed`.
    status: String,
    /// The `next` of the page before.
    cursor: String,
}

/// List reports of abuse
#[utoipa::path(
    get,
    path = "/reports",
    params(Queue),
    responses((status = 200, description = "A page of reports", body = inline(Paged<AbuseReport>))),
)]
pub(super) async fn list_reports(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    StrictQuery(query): StrictQuery<Queue>,
) -> Result<Json<Paged<AbuseReport>>> {
    let is_open = match query.status.as_str() {
        "" | "open" => true,
        "closed" => false,
        _ => {
            return Err(Error::not_a_choice("status", "open, closed"));
        }
    };
    let page = reports::page(&duan, admin, is_open, &query.cursor).await?;
    Ok(Json(page))
}

/// Act on an open report
#[utoipa::path(
    post,
    path = "/reports/{report}/close",
    params(("report" = String, Path)),
    request_body = Verdict,
    responses((status = 200, description = "The report", body = AbuseReport)),
)]
pub(super) async fn close_report(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: ReportId,
    JsonBody(verdict): JsonBody<Verdict>,
) -> Result<Json<AbuseReport>> {
    reports::close(&duan, admin, id, verdict).await.map(Json)
}
