//! The API endpoints with which admins manage the whole service: its overview, domains, policy and
//! audit log. A handler with an unused [`Admin`] argument takes it to refuse everyone else.
//!
//! The `///` comments on handlers and schemas are published in the OpenAPI document.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::TextSearch;
use crate::admin::overview::{self, Overview};
use crate::api::deserialize::{apply_patch, from_object};
use crate::api::v1::Items;
use crate::api::v1::extract::{JsonBody, StrictQuery, take_flag};
use crate::certificates;
use crate::certificates::status::{self, DomainStatus};
use crate::model::accounts::Admin;
use crate::model::audit::AuditEntry;
use crate::model::paging::Paged;
use crate::model::site::{Domain, DomainId, DomainSettings, Policy};
use crate::site::{domains, policy};
use crate::{Duan, Result, audit};

/// A JSON body whose fields the handler deserializes later.
type RawJsonBody = JsonBody<Map<String, Value>>;

/// The state of the service
#[utoipa::path(
    get,
    path = "/overview",
    responses((status = 200, description = "The overview", body = Overview)),
)]
pub(super) async fn get_overview(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    request: Parts,
) -> Result<Json<Overview>> {
    overview::overview(&duan, admin, &request).await.map(Json)
}

/// All domains
#[utoipa::path(
    get,
    path = "/domains",
    responses((status = 200, description = "The default one first", body = inline(Items<Domain>))),
)]
pub(super) async fn list_domains(
    State(duan): State<Arc<Duan>>,
    _: Admin,
) -> Result<Json<Items<Domain>>> {
    let site = duan.site();
    let items = site
        .domains
        .iter()
        .map(|domain| Domain::clone(domain))
        .collect();
    Ok(Json(Items { items }))
}

/// It may have any field of `DomainSettings` too.
#[derive(serde::Deserialize, ToSchema)]
struct NewDomain {
    /// Without a scheme, port or path. It cannot be changed later.
    host: String,
}

/// Add a domain
#[utoipa::path(
    post,
    path = "/domains",
    request_body = NewDomain,
    responses((status = 201, description = "The domain", body = Domain)),
)]
pub(super) async fn add_domain(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    JsonBody(mut fields): RawJsonBody,
) -> Result<(StatusCode, Json<Domain>)> {
    // The body holds the host beside the settings, so the two are deserialized separately.
    let host_field: Map<String, Value> = fields.remove_entry("host").into_iter().collect();
    let NewDomain { host } = from_object(host_field.into())?;
    let settings: DomainSettings = from_object(fields.into())?;
    let domain = domains::add(&duan, admin, &host, settings).await?;
    Ok((StatusCode::CREATED, Json(Domain::clone(&domain))))
}

/// Read a domain
#[utoipa::path(
    get,
    path = "/domains/{domain}",
    params(("domain" = String, Path)),
    responses((status = 200, description = "The domain", body = Domain)),
)]
pub(super) async fn get_domain(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: DomainId,
) -> Result<Json<Domain>> {
    let domain = domains::find(&duan, admin, id)?;
    Ok(Json(Domain::clone(&domain)))
}

/// Change a domain
///
/// Only the fields given are changed, and `null` clears one.
#[utoipa::path(
    patch,
    path = "/domains/{domain}",
    params(("domain" = String, Path)),
    request_body = DomainSettings,
    responses((status = 200, description = "The domain", body = Domain)),
)]
pub(super) async fn change_domain(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: DomainId,
    JsonBody(fields): RawJsonBody,
) -> Result<Json<Domain>> {
    let domain =
        domains::change(&duan, admin, id, |settings| apply_patch(settings, fields)).await?;
    Ok(Json(Domain::clone(&domain)))
}

/// Remove a domain
///
/// Only one that has never had a link.
#[utoipa::path(
    delete,
    path = "/domains/{domain}",
    params(
        ("domain" = String, Path),
        ("force" = Option<bool>, Query, description = "Removes it even if it may have had links that were lost when a backup was restored."),
    ),
    responses((status = 204, description = "Removed")),
)]
pub(super) async fn remove_domain(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: DomainId,
    StrictQuery(mut parameters): StrictQuery<Map<String, Value>>,
) -> Result<StatusCode> {
    if take_flag(&mut parameters, "force")? {
        domains::force_remove(&duan, admin, id).await?;
    } else {
        domains::remove(&duan, admin, id).await?;
    }
    Ok(StatusCode::NO_CONTENT)
}

/// Check a domain
///
/// It looks the host up and requests it, which can take a few seconds.
#[utoipa::path(
    get,
    path = "/domains/{domain}/status",
    params(("domain" = String, Path)),
    responses((status = 200, description = "Whether it works", body = DomainStatus)),
)]
pub(super) async fn check_domain(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: DomainId,
) -> Result<Json<DomainStatus>> {
    let domain = domains::find(&duan, admin, id)?;
    status::check(&duan, &domain).await.map(Json)
}

/// Order a domain's certificate again
///
/// After a failed order, the next is made a minute after it instead of later.
#[utoipa::path(
    post,
    path = "/domains/{domain}/retry",
    params(("domain" = String, Path)),
    responses((status = 204, description = "Scheduled")),
)]
pub(super) async fn retry_certificate(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: DomainId,
) -> Result<StatusCode> {
    let domain = domains::find(&duan, admin, id)?;
    certificates::retry_soon(&duan, &domain).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Read the policy
#[utoipa::path(
    get,
    path = "/policy",
    responses((status = 200, description = "The policy", body = Policy)),
)]
pub(super) async fn get_policy(State(duan): State<Arc<Duan>>, _: Admin) -> Result<Json<Policy>> {
    Ok(Json(duan.site().policy.clone()))
}

/// Change the policy
///
/// Only the fields given are changed. A list replaces the old one, and `null` lifts a limit.
#[utoipa::path(
    patch,
    path = "/policy",
    request_body = Policy,
    responses((status = 200, description = "The policy", body = Policy)),
)]
pub(super) async fn change_policy(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    JsonBody(fields): RawJsonBody,
) -> Result<Json<Policy>> {
    policy::change(&duan, admin, |current| apply_patch(current, fields))
        .await
        .map(Json)
}

/// Read the audit log
#[utoipa::path(
    get,
    path = "/audit",
    params(TextSearch),
    responses((status = 200, description = "A page of entries", body = inline(Paged<AuditEntry>))),
)]
pub(super) async fn list_audit_entries(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    StrictQuery(search): StrictQuery<TextSearch>,
) -> Result<Json<Paged<AuditEntry>>> {
    audit::page(&duan, admin, &search.q, &search.cursor)
        .await
        .map(Json)
}
