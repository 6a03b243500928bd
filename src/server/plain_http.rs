//! What the plain HTTP port of a server with TLS does with requests for Duan's own routes.
//!
//! Short links redirect straight from there, since old printed links use it. Pages move to HTTPS.
//! The APIs refuse, because a client that followed a redirect would never notice that its key had
//! travelled in the clear.

use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};

use super::domains::{self, ASSETS, HEALTHY, READY};
use crate::api::ADAPTERS;
use crate::model::public_url::PublicUrl;
use crate::site::reachability;
use crate::{Error, message};

/// The prefixes of the routes that are served, since they hold nothing secret.
const SERVED: [&str; 7] = [
    HEALTHY,
    READY,
    reachability::ROUTE,
    ASSETS,
    "/.well-known/",
    "/robots.txt",
    "/favicon.ico",
];

/// Returns the response that keeps a request from the router, or `None` if it may go there.
pub(super) fn turn_away(public_url: &PublicUrl, route: &str, request: &Parts) -> Option<Response> {
    if SERVED.iter().any(|prefix| route.starts_with(prefix)) {
        return None;
    }
    let takes_key = route == "/-/metrics"
        || ADAPTERS
            .iter()
            .any(|adapter| adapter.reserved.contains(route));
    if request.method.is_safe() && !takes_key {
        let query = request
            .uri
            .query()
            .map(|query| format!("?{query}"))
            .unwrap_or_default();
        if let Some(redirect) = domains::redirect_to(&format!("{public_url}{route}{query}")) {
            return Some(redirect);
        }
    }
    let reason = message!("https-required", url = public_url.to_string());
    Some(Error::forbidden(reason).into_response())
}
