//! The front door: sends each request to a short link, or to the few routes that Duan keeps.

mod client_address;
mod connections;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use tower::ServiceExt;

pub use client_address::{ClientAddress, is_trusted};

use crate::redirect::{Notice, Redirector};
use crate::{Duan, api, metrics};

/// Shorter than any token.
const LOGGED_SEGMENT_BYTES: usize = 24;
const RESERVED_FOLDERS: [&str; 4] = ["/-/", "/api/", "/rest/", "/.well-known/"];
const RESERVED_FILES: [&str; 5] = ["/", "/-", "/yourls-api.php", "/robots.txt", "/favicon.ico"];

/// Whether a route belongs to the product. `/api/` alone is the slug `api` with a stray slash.
pub fn is_reserved(route: &str) -> bool {
    let is_inside =
        |folder: &str| route.strip_prefix(folder).is_some_and(|rest| !rest.is_empty() || folder == "/-/");
    RESERVED_FILES.contains(&route) || RESERVED_FOLDERS.into_iter().any(is_inside)
}

/// The whole product.
pub struct Front {
    redirector: Redirector,
    routes: Router,
}

impl Front {
    /// `pages` is routed without the sub-path.
    pub fn new(redirector: Redirector, pages: Router) -> Self {
        let duan = redirector.duan.clone();
        let routes = Router::new()
            .route("/-/healthy", get("ok\n"))
            // Cached links redirect without the database, so an outage must not empty a load balancer.
            .route("/-/ready", get("ok\n"))
            .route("/robots.txt", get(robots))
            .with_state(duan.clone())
            .route("/-/metrics", get(metrics::serve).with_state((duan.clone(), redirector.journal.clone())))
            .nest("/api", api::router(duan))
            .merge(pages);
        Self { redirector, routes }
    }

    /// Visits are answered before any router.
    pub async fn answer(&self, request: Request, peer: IpAddr) -> Response {
        let (Redirector { duan, pages, .. }, began) = (&self.redirector, Instant::now());
        let (parts, body) = request.into_parts();
        let response = match duan.config.public_url.route(parts.uri.path()) {
            None => pages.notice(Notice::NotFound, &parts.headers),
            // Boxed, so that a visit does not carry the state of a page.
            Some(route) if is_reserved(route) => {
                return Box::pin(self.route(route.to_owned(), parts, body, peer)).await;
            }
            Some(route) => self.redirector.visit(route, &parts, body, peer).await,
        };
        duan.metrics.count_visit(response.status(), began.elapsed());
        response
    }

    async fn route(&self, route: String, mut parts: Parts, body: Body, peer: IpAddr) -> Response {
        let config = &self.redirector.duan.config;
        let query = parts.uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        let Ok(uri) = format!("{route}{query}").parse() else {
            return StatusCode::BAD_REQUEST.into_response();
        };
        // Never the query or the end of a long path, which may hold a token or what someone searched for.
        let (method, route) = (
            parts.method.clone(),
            route
                .split_inclusive('/')
                .take_while(|part| part.len() < LOGGED_SEGMENT_BYTES)
                .collect::<String>(),
        );
        parts.uri = uri;
        parts.extensions.insert(ClientAddress::of(peer, &parts.headers, &config.trusted_proxies));
        let Ok(mut response) = self.routes.clone().oneshot(Request::from_parts(parts, body)).await;
        tracing::debug!(%method, route, status = response.status().as_u16(), "request");

        let headers = response.headers_mut();
        headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
        headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        response
    }
}

/// Short links stay open to crawlers: some networks show no preview otherwise.
async fn robots(State(duan): State<Arc<Duan>>) -> String {
    format!("User-agent: *\nDisallow: {}\n", duan.config.public_url.path("/-/"))
}
