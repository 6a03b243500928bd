//! The front door: sends each request to a short link, or to one of Duan's own routes.

mod connections;
mod domains;
pub mod jobs;
mod metrics;

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use tower::ServiceExt;
use tracing::Instrument;

use crate::api::ADAPTERS;
use crate::http::client_address::{ClientAddress, PeerAddress};
use crate::http::route_table::{Route, RouteTable};
use crate::model::reserved_paths::is_reserved;
use crate::redirect::{Notice, Redirector};
use crate::{Duan, store};

/// A path is logged up to its first segment of this length, which is less than any token has.
const LOGGED_SEGMENT_BYTES: usize = 24;
const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

/// Answers every request to the server.
pub struct Front {
    redirector: Redirector,
    routes: Router,
    is_closing: AtomicBool,
}

impl Front {
    /// `pages` is the dashboard. Like all of Duan's own routes, it sees paths without the sub-path.
    pub fn new(redirector: Redirector, pages: Router) -> Self {
        let duan = &redirector.duan;
        duan.clicks.set_journal(redirector.journal.clone());
        let mut routes = service_routes().into_router().with_state(duan.clone());
        for adapter in ADAPTERS {
            routes = routes.merge((adapter.router)(duan));
        }
        Self {
            redirector,
            routes: routes.merge(pages),
            is_closing: AtomicBool::default(),
        }
    }

    /// Answers one request. A visit to a short link passes no router and no middleware.
    pub async fn answer(&self, request: Request, peer: IpAddr) -> Response {
        let began = Instant::now();
        let Redirector { duan, pages, .. } = &self.redirector;
        let public_url = &duan.config.public_url;
        let (parts, body) = request.into_parts();
        let site = duan.site();
        let domain = site.domain_of_request(&parts);

        let response = match domains::route(domain, public_url, parts.uri.path()) {
            None => pages.notice(Notice::NotFound, &parts.headers),
            Some(route) if is_reserved(route) => {
                if let Some(response) = domains::answer(domain, public_url, route, &parts) {
                    return response;
                }
                // Boxed, so that the future of a visit is not as large as that of a page.
                return Box::pin(self.answer_own_route(route.to_owned(), parts, body, peer)).await;
            }
            Some(route) => {
                self.redirector
                    .visit(domain, route, &parts, body, peer)
                    .await
            }
        };

        // A response that is to be counted under another status than its own carries that status.
        let counted_status = response.extensions().get().copied();
        let status = counted_status.unwrap_or(response.status());
        duan.metrics.count_visit(status, began.elapsed());
        response
    }

    /// Answers a page or an API call. Its log lines and its response carry the same request id.
    async fn answer_own_route(
        &self,
        route: String,
        parts: Parts,
        body: Body,
        peer: IpAddr,
    ) -> Response {
        let id = format!("{:016x}", fastrand::u64(..));
        // At the error level, so that the span is there at any --log-level.
        let span = tracing::error_span!(
            "request",
            id = %id,
            method = %parts.method,
            route = loggable_part(&route),
        );
        let mut response = self
            .call_router(&route, parts, body, peer)
            .instrument(span.clone())
            .await;
        tracing::debug!(parent: &span, status = response.status().as_u16(), "answered");

        let headers = response.headers_mut();
        headers
            .entry(header::CACHE_CONTROL)
            .or_insert(HeaderValue::from_static("no-store"));
        headers.insert(
            header::X_CONTENT_TYPE_OPTIONS,
            HeaderValue::from_static("nosniff"),
        );
        if let Ok(id) = HeaderValue::try_from(id) {
            headers.insert(REQUEST_ID, id);
        }
        response
    }

    /// Gives the router the request, with `route` as its path and with its client's IP address.
    async fn call_router(
        &self,
        route: &str,
        mut parts: Parts,
        body: Body,
        peer: IpAddr,
    ) -> Response {
        let target = match parts.uri.query() {
            Some(query) => format!("{route}?{query}"),
            None => route.to_owned(),
        };
        let Ok(uri) = target.parse() else {
            return StatusCode::BAD_REQUEST.into_response();
        };
        parts.uri = uri;

        let trusted_proxies = &self.redirector.duan.config.trusted_proxies;
        let client = ClientAddress::of(peer, &parts.headers, trusted_proxies);
        parts.extensions.insert(client);
        parts.extensions.insert(PeerAddress(peer));

        let only_reads = only_reads(&parts.method, route);
        let answering = self
            .routes
            .clone()
            .oneshot(Request::from_parts(parts, body));
        let Ok(response) = if only_reads {
            store::browsing(answering).await
        } else {
            answering.await
        };
        response
    }
}

/// Whether a request is sure to change nothing.
fn only_reads(method: &Method, route: &str) -> bool {
    let may_write_on_get = ADAPTERS
        .iter()
        .any(|adapter| adapter.writes_on_get && adapter.reserved.contains(route));
    method.is_safe() && !may_write_on_get
}

/// The start of a route. A long segment may be a token or a search, so it ends before the first.
fn loggable_part(route: &str) -> String {
    route
        .split_inclusive('/')
        .take_while(|segment| segment.len() < LOGGED_SEGMENT_BYTES)
        .collect()
}

/// Lists the routes that are neither pages nor in the OpenAPI document.
pub fn list_routes() -> Vec<Route> {
    let mut routes = service_routes().into_routes();
    for adapter in ADAPTERS {
        routes.extend((adapter.undocumented_routes)());
    }
    routes
}

/// The routes for load balancers, crawlers and monitoring.
fn service_routes() -> RouteTable<Arc<Duan>> {
    RouteTable::default()
        .get("/-/healthy", "ok\n")
        // Cached links redirect without the database, so an outage must not empty a load balancer.
        .get("/-/ready", "ok\n")
        .get("/robots.txt", robots)
        .get("/-/metrics", metrics::serve)
}

/// Closes only the dashboard to crawlers. Some networks show no preview of a link that is closed.
async fn robots(State(duan): State<Arc<Duan>>, request: Parts) -> String {
    let dashboard = duan.site().domain_of_request(&request).url.path("/-/");
    format!("User-agent: *\nDisallow: {dashboard}\n")
}
