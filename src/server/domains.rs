//! The part of routing that depends on which domain a request came to.
//!
//! The default domain is that of the public URL. It hosts the dashboard, possibly beneath a
//! sub-path. Any domain can have a home URL, and the files that link it to mobile apps.

use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::certificates::challenges;
use crate::model::public_url::PublicUrl;
use crate::model::site::{Domain, Site};
use crate::site::reachability;

const APPLE_APP_LINKS: &str = "/.well-known/apple-app-site-association";
const ANDROID_APP_LINKS: &str = "/.well-known/assetlinks.json";
pub(super) const ASSETS: &str = "/-/assets/";
pub(super) const HEALTHY: &str = "/-/healthy";
pub(super) const READY: &str = "/-/ready";

/// Phones, proxies and health checks request these routes at the root of the host, whatever the sub-path.
const SERVED_AT_ROOT: [&str; 5] = [
    APPLE_APP_LINKS,
    ANDROID_APP_LINKS,
    HEALTHY,
    READY,
    reachability::ROUTE,
];
/// The prefixes under `/-` that every domain serves. The other routes there redirect to the public
/// URL, where the dashboard's cookies and forms belong.
const SERVED_ON_EVERY_DOMAIN: [&str; 5] =
    [ASSETS, HEALTHY, READY, reachability::ROUTE, "/-/metrics"];

/// Returns the route of a request: its path without the sub-path. Returns `None` if the path lies
/// outside the sub-path.
pub(super) fn route_of_path<'a>(
    domain: &Domain,
    public_url: &PublicUrl,
    path: &'a str,
) -> Option<&'a str> {
    let beneath_sub_path = public_url.route(path);
    if domain.is_default {
        let is_served_at_root =
            || SERVED_AT_ROOT.contains(&path) || path.starts_with(challenges::HTTP_PREFIX);
        return beneath_sub_path.or_else(|| is_served_at_root().then_some(path));
    }
    match beneath_sub_path {
        // On every domain, the pages for visitors link to their stylesheet beneath the sub-path.
        Some(route) if route.starts_with(ASSETS) => Some(route),
        _ => domain.url.route(path),
    }
}

/// Responds to a reserved route whose response depends on the domain. Returns `None` to leave the
/// request to the router.
pub(super) fn respond(
    site: &Site,
    domain: &Domain,
    public_url: &PublicUrl,
    route: &str,
    request: &Parts,
) -> Option<Response> {
    if !matches!(request.method, Method::GET | Method::HEAD) {
        return None;
    }
    let settings = &domain.settings;
    let mut response = match (route, &settings.home_url) {
        (APPLE_APP_LINKS, _) => json_file(settings.apple_app_site_association.as_deref()?),
        (ANDROID_APP_LINKS, _) => json_file(settings.asset_links.as_deref()?),
        ("/", Some(home_url)) if site.may_redirect(domain, home_url) => redirect_to(home_url)?,
        _ if is_dashboard_page(route) && !domain.is_default => {
            let path_and_query = request.uri.path_and_query()?;
            redirect_to(&format!("{public_url}{path_and_query}"))?
        }
        _ => return None,
    };

    let headers = response.headers_mut();
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(
        header::X_CONTENT_TYPE_OPTIONS,
        HeaderValue::from_static("nosniff"),
    );
    Some(response)
}

fn is_dashboard_page(route: &str) -> bool {
    let is_on_every_domain = SERVED_ON_EVERY_DOMAIN
        .iter()
        .any(|prefix| route.starts_with(prefix));
    route == "/" || (route.starts_with("/-") && !is_on_every_domain)
}

fn json_file(content: &str) -> Response {
    let headers = [(header::CONTENT_TYPE, "application/json")];
    (headers, content.to_owned()).into_response()
}

/// Builds a 302 response, or returns `None` if the URL is not a valid header value.
pub(super) fn redirect_to(url: &str) -> Option<Response> {
    let location = HeaderValue::try_from(url).ok()?;
    Some((StatusCode::FOUND, [(header::LOCATION, location)]).into_response())
}
