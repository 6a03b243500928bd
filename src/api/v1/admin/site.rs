//! The calls on the whole service: its overview, domains, policy and audit log.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::TextSearch;
use crate::admin::overview::{self, Overview};
use crate::api::v1::extract::{JsonBody, Parameters, from_object, patched};
use crate::api::v1::{Items, items};
use crate::model::accounts::Admin;
use crate::model::audit::AuditEntry;
use crate::model::paging::Paged;
use crate::model::site::{Domain, DomainId, DomainSettings, Policy};
use crate::site::{domains, policy};
use crate::{Duan, Result, audit};

type Fields = JsonBody<Map<String, Value>>;

/// The state of the service
#[utoipa::path(get, path = "/overview", responses(
    (status = 200, description = "The overview", body = Overview),
))]
pub(super) async fn get_overview(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    request: Parts,
) -> Result<Json<Overview>> {
    overview::overview(&duan, admin, &request).await.map(Json)
}

/// All domains
#[utoipa::path(get, path = "/domains", responses(
    (status = 200, description = "The default one first", body = inline(Items<Domain>)),
))]
pub(super) async fn list_domains(
    State(duan): State<Arc<Duan>>,
    _: Admin,
) -> Result<Json<Items<Domain>>> {
    Ok(items(
        duan.site()
            .domains
            .iter()
            .map(|domain| Domain::clone(domain)),
    ))
}

/// It may have any field of `DomainSettings` too.
#[derive(serde::Deserialize, ToSchema)]
struct NewDomain {
    /// Without a scheme, port or path. It cannot be changed later.
    host: String,
}

/// Add a domain
#[utoipa::path(post, path = "/domains", request_body = NewDomain, responses(
    (status = 201, description = "The domain", body = Domain),
))]
pub(super) async fn add_domain(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    JsonBody(mut fields): Fields,
) -> Result<(StatusCode, Json<Domain>)> {
    let NewDomain { host } = from_object(Map::from_iter(fields.remove_entry("host")).into())?;
    let domain = domains::add(&duan, admin, &host, from_object(fields.into())?).await?;
    Ok((StatusCode::CREATED, Json(Domain::clone(&domain))))
}

/// Read a domain
#[utoipa::path(get, path = "/domains/{domain}", params(("domain" = String, Path)), responses(
    (status = 200, description = "The domain", body = Domain),
))]
pub(super) async fn get_domain(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: DomainId,
) -> Result<Json<Domain>> {
    Ok(Json(Domain::clone(&*domains::find(&duan, admin, id)?)))
}

/// Change a domain
///
/// Only the fields given are changed, and `null` clears one.
#[utoipa::path(patch, path = "/domains/{domain}", params(("domain" = String, Path)),
    request_body = DomainSettings, responses(
    (status = 200, description = "The domain", body = Domain),
))]
pub(super) async fn change_domain(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: DomainId,
    JsonBody(fields): Fields,
) -> Result<Json<Domain>> {
    let domain = domains::change(&duan, admin, id, |settings| patched(settings, fields)).await?;
    Ok(Json(Domain::clone(&domain)))
}

/// Remove a domain
///
/// Only one that has never had a link.
#[utoipa::path(delete, path = "/domains/{domain}", params(("domain" = String, Path)), responses(
    (status = 204, description = "Removed"),
))]
pub(super) async fn remove_domain(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    id: DomainId,
) -> Result<StatusCode> {
    domains::remove(&duan, admin, id)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// Read the policy
#[utoipa::path(get, path = "/policy", responses(
    (status = 200, description = "The policy", body = Policy),
))]
pub(super) async fn get_policy(State(duan): State<Arc<Duan>>, _: Admin) -> Result<Json<Policy>> {
    Ok(Json(duan.site().policy.clone()))
}

/// Change the policy
///
/// Only the fields given are changed. A list replaces the old one, and `null` lifts a limit.
#[utoipa::path(patch, path = "/policy", request_body = Policy, responses(
    (status = 200, description = "The policy", body = Policy),
))]
pub(super) async fn change_policy(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    JsonBody(fields): Fields,
) -> Result<Json<Policy>> {
    policy::change(&duan, admin, |current| patched(current, fields))
        .await
        .map(Json)
}

/// Read the audit log
#[utoipa::path(get, path = "/audit", params(TextSearch), responses(
    (status = 200, description = "A page of entries", body = inline(Paged<AuditEntry>)),
))]
pub(super) async fn list_audit_entries(
    State(duan): State<Arc<Duan>>,
    admin: Admin,
    Parameters(search): Parameters<TextSearch>,
) -> Result<Json<Paged<AuditEntry>>> {
    audit::page(&duan, admin, &search.q, &search.cursor)
        .await
        .map(Json)
}
