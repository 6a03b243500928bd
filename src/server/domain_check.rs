//! The routes by which proxies and certificate authorities learn whether a host is one of the site's.

use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::IntoResponse;
use serde::Deserialize;

use crate::certificates::challenges;
use crate::model::site::current::requested_host;
use crate::site::reachability::INSTALLATION_HEADER;
use crate::{Duan, Result};

pub(super) const CHALLENGE_ROUTE: &str = "/.well-known/acme-challenge/{token}";

#[derive(Deserialize)]
pub(super) struct DomainQuery {
    #[serde(default)]
    domain: String,
}

/// Answers 200 for one of the site's hosts, and 404 for any other.
pub(super) async fn is_own_host(
    State(duan): State<Arc<Duan>>,
    Query(query): Query<DomainQuery>,
) -> impl IntoResponse {
    let headers = [(INSTALLATION_HEADER, duan.mark())];
    if duan.site().is_own_host(&query.domain) {
        (StatusCode::OK, headers, "ok\n")
    } else {
        (
            StatusCode::NOT_FOUND,
            headers,
            "not one of this site's hosts\n",
        )
    }
}

/// Answers an `http-01` challenge.
pub(super) async fn answer_challenge(
    State(duan): State<Arc<Duan>>,
    Path(token): Path<String>,
    request: Parts,
) -> Result<String> {
    let authority = requested_host(&request).unwrap_or_default();
    let host = authority.split(':').next().unwrap_or_default();
    challenges::http_answer(&duan, host, &token).await
}
