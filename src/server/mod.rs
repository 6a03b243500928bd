//! The HTTP server. It sends each request either to the redirector, if it is for a short link, or
//! to the router of Duan's own routes: the dashboard, the APIs and the health checks.
//!
//! A "route" here is a request's path without the sub-path that Duan may be hosted beneath.

mod browser_events;
mod connections;
mod domain_check;
mod domains;
mod http1;
mod http2;
pub mod jobs;
mod listeners;
mod metrics;
mod plain_http;
mod socket;
mod tls;
pub mod waiting;

pub use listeners::{Listener, Listeners};

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::from_fn;
use axum::response::{IntoResponse, Response};
use futures_util::future::Either;
use tower::ServiceExt;
use tracing::Instrument;

use self::tls::TlsAcceptor;
use crate::api::{ADAPTERS, cors};
use crate::http::client_address::{ClientAddress, PeerAddress};
use crate::http::route_table::{Route, RouteTable};
use crate::http::transport::Transport;
use crate::model::reserved_paths::is_reserved;
use crate::redirect::{Notice, Redirector, UncountedRedirect};
use crate::site::reachability;
use crate::{Duan, Result, store};

/// A route is logged only up to its first segment of this length or more. Every token is longer.
const UNLOGGED_SEGMENT_BYTES: usize = 24;
const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

/// Answers every request to the server.
pub struct Server {
    redirector: Redirector,
    router: Router,
    /// `None` unless the server speaks TLS.
    tls: Option<TlsAcceptor>,
    /// Set at shutdown, so that every response tells its client to close the connection.
    is_closing: AtomicBool,
}

impl Server {
    /// Combines the redirector, the APIs and `pages`, which is the dashboard's router. Like all of
    /// Duan's own routes, the dashboard sees paths without the sub-path.
    pub fn new(redirector: Redirector, pages: Router) -> Result<Self> {
        let duan = &redirector.duan;
        duan.clicks.set_journal(redirector.journal.clone());
        let mut router = service_routes().into_router().with_state(duan.clone());
        for adapter in ADAPTERS {
            router = router.merge((adapter.router)(duan).layer(from_fn(cors::allow_any_origin)));
        }
        Ok(Self {
            tls: duan
                .config
                .speaks_tls()
                .then(|| TlsAcceptor::new(duan))
                .transpose()?,
            redirector,
            router: router.merge(pages),
            is_closing: AtomicBool::default(),
        })
    }

    /// Answers one request. A visit to a short link passes no router and no middleware.
    ///
    /// An ordinary redirect is decided during this call. That frees hyper's read buffer before
    /// hyper would allocate another. Its click is counted only if the future is awaited.
    pub fn handle(
        &self,
        request: Request,
        peer: IpAddr,
        transport: Transport,
    ) -> impl Future<Output = Response> + Send {
        let started_at = Instant::now();
        let (mut parts, body) = request.into_parts();
        let Some(shortcut) = self.try_shortcut(&parts, peer) else {
            parts.extensions.insert(transport);
            // Boxing keeps this large future out of the future of an ordinary redirect.
            let handling = Box::pin(self.handle_in_full(parts, body, peer, started_at));
            return Either::Left(handling);
        };
        let response = shortcut.redirect.into_response(parts.headers);
        Either::Right(async move {
            shortcut.append_click.await;
            let metrics = &self.redirector.duan.metrics;
            metrics.count_visit(response.status(), started_at.elapsed());
            response
        })
    }

    fn try_shortcut<'a>(
        &'a self,
        parts: &Parts,
        peer: IpAddr,
    ) -> Option<UncountedRedirect<impl Future<Output = ()> + Send + use<'a>>> {
        let duan = &self.redirector.duan;
        let site = duan.site();
        let domain = site.domain_of_request(parts);
        let route = domains::route_of_path(domain, &duan.config.public_url, parts.uri.path())?;
        if is_reserved(route) {
            return None;
        }
        self.redirector.try_shortcut(domain, route, parts, peer)
    }

    /// Answers any request that is not an ordinary redirect from the cache.
    async fn handle_in_full(
        &self,
        parts: Parts,
        body: Body,
        peer: IpAddr,
        started_at: Instant,
    ) -> Response {
        let Redirector { duan, pages, .. } = &self.redirector;
        let public_url = &duan.config.public_url;
        let site = duan.site();
        let domain = site.domain_of_request(&parts);

        let response = match domains::route_of_path(domain, public_url, parts.uri.path()) {
            None => pages.notice(Notice::NotFound, &parts.headers),
            Some(route) if is_reserved(route) => {
                // Each domain has its own home redirect and app-link files, and all but the default
                // one send requests for the dashboard there.
                if let Some(response) = domains::respond(&site, domain, public_url, route, &parts) {
                    return response;
                }
                if Transport::of(&parts) == Transport::PlainBesideTls
                    && let Some(response) = plain_http::turn_away(public_url, route, &parts)
                {
                    return response;
                }
                // Boxing keeps the large future of a page out of the future of every visit.
                return Box::pin(self.handle_own_route(route.to_owned(), parts, body, peer)).await;
            }
            Some(route) => {
                self.redirector
                    .visit(domain, route, &parts, body, peer)
                    .await
            }
        };

        // The redirect to a domain's not-found URL is a 302, but carries a 404 to be counted under.
        let counted_status = response.extensions().get::<StatusCode>().copied();
        let status = counted_status.unwrap_or(response.status());
        duan.metrics.count_visit(status, started_at.elapsed());
        response
    }

    /// Handles a request for a page or an API. Its log lines and response share a request id.
    async fn handle_own_route(
        &self,
        route: String,
        parts: Parts,
        body: Body,
        peer: IpAddr,
    ) -> Response {
        let id = format!("{:016x}", fastrand::u64(..));
        // The span has the error level, so that it is enabled at any `--log-level`.
        let span = tracing::error_span!(
            "request",
            id = %id,
            method = %parts.method,
            route = loggable_prefix(&route),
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
        let client = ClientAddress::from_request(peer, &parts.headers, trusted_proxies);
        parts.extensions.insert(client);
        parts.extensions.insert(PeerAddress(peer));

        let read_only = is_read_only(&parts.method, route);
        let request = Request::from_parts(parts, body);
        let handling = self.router.clone().oneshot(request);
        let Ok(response) = if read_only {
            // Requests that only read queue apart for the database, so they never hold up a write.
            store::run_read_only(handling).await
        } else {
            handling.await
        };
        response
    }
}

/// Whether a request is sure to change nothing.
fn is_read_only(method: &Method, route: &str) -> bool {
    let may_write_on_get = ADAPTERS
        .iter()
        .any(|adapter| adapter.reserved.contains(route) && (adapter.writes_on_get)(route));
    method.is_safe() && !may_write_on_get
}

/// Cuts a route before its first long segment, which may be a secret token or a search text.
fn loggable_prefix(route: &str) -> String {
    route
        .split_inclusive('/')
        .take_while(|segment| segment.len() < UNLOGGED_SEGMENT_BYTES)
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

/// The routes for load balancers, certificate authorities, crawlers, monitoring and the tracking script.
fn service_routes() -> RouteTable<Arc<Duan>> {
    RouteTable::default()
        .get(domains::HEALTHY, "ok\n")
        // Readiness ignores the database. Cached links redirect without it, so an outage must not
        // take every node out of the load balancer.
        .get(domains::READY, "ok\n")
        .get("/robots.txt", robots_txt)
        .get(reachability::ROUTE, domain_check::is_own_host)
        .get(
            domain_check::CHALLENGE_ROUTE,
            domain_check::answer_challenge,
        )
        .get("/-/metrics", metrics::serve)
        .post(browser_events::ROUTE, browser_events::receive)
}

/// Keeps crawlers out of the dashboard only. Short links stay allowed, since some social networks
/// show no preview of a link that `robots.txt` disallows.
async fn robots_txt(State(duan): State<Arc<Duan>>, request: Parts) -> String {
    let dashboard = duan.site().domain_of_request(&request).url.path("/-/");
    format!("User-agent: *\nDisallow: {dashboard}\n")
}
