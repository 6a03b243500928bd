//! The front door: sends each request to a short link, or to the few routes that Duan keeps.

mod client_address;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use tower::ServiceExt;

pub use client_address::{ClientAddress, is_trusted};

use crate::redirect::{Notice, Redirector};
use crate::{Duan, api};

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

struct Front {
    redirector: Redirector,
    routes: Router,
}

/// The whole product. `pages` is routed without the sub-path, and is served with `ConnectInfo`.
pub fn service(redirector: Redirector, pages: Router) -> Router {
    let duan = redirector.duan.clone();
    let routes = Router::new()
        .route("/-/healthy", get("ok\n"))
        // Cached links redirect without the database, so an outage must not empty a load balancer.
        .route("/-/ready", get("ok\n"))
        .route("/robots.txt", get(robots))
        .with_state(duan.clone())
        .nest("/api", api::router(duan))
        .merge(pages);
    Router::new().fallback(dispatch).with_state(Arc::new(Front { redirector, routes }))
}

async fn dispatch(
    State(front): State<Arc<Front>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
) -> Response {
    let config = &front.redirector.duan.config;
    let (mut parts, body) = request.into_parts();
    let Some(route) = config.public_url.route(parts.uri.path()) else {
        return front.redirector.pages.notice(Notice::NotFound, &parts.headers);
    };

    if !is_reserved(route) {
        return front.redirector.visit(route, &parts, body, peer.ip()).await;
    }

    let query = parts.uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    let Ok(uri) = format!("{route}{query}").parse() else { return StatusCode::BAD_REQUEST.into_response() };
    // Never the query or the end of a long path, which may hold a token or what someone searched for.
    let (method, route) = (
        parts.method.clone(),
        route.split_inclusive('/').take_while(|part| part.len() < LOGGED_SEGMENT_BYTES).collect::<String>(),
    );
    parts.uri = uri;
    parts.extensions.insert(ClientAddress::of(peer.ip(), &parts.headers, &config.trusted_proxies));
    let Ok(mut response) = Box::pin(front.routes.clone().oneshot(Request::from_parts(parts, body))).await;
    tracing::debug!(%method, route, status = response.status().as_u16(), "request");

    let headers = response.headers_mut();
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

/// Short links stay open to crawlers: some networks show no preview otherwise.
async fn robots(State(duan): State<Arc<Duan>>) -> String {
    format!("User-agent: *\nDisallow: {}\n", duan.config.public_url.path("/-/"))
}
