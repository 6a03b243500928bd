//! What each domain answers for itself among the routes that Duan keeps.

use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::model::public_url::PublicUrl;
use crate::model::site::Domain;

const APPLE_FILE: &str = "/.well-known/apple-app-site-association";
const ANDROID_FILE: &str = "/.well-known/assetlinks.json";
const ASSETS: &str = "/-/assets/";
/// The others lead to the public URL, where the cookies and forms of the dashboard belong.
const ON_EVERY_DOMAIN: [&str; 4] = [ASSETS, "/-/healthy", "/-/ready", "/-/metrics"];

/// The route that a path asks for. `None` outside the sub-path.
pub(super) fn route<'a>(domain: &Domain, public_url: &PublicUrl, path: &'a str) -> Option<&'a str> {
    if domain.is_default {
        // Phones and health checks ask at the root, whatever the sub-path.
        return public_url.route(path).or_else(|| {
            [APPLE_FILE, ANDROID_FILE, "/-/healthy", "/-/ready"]
                .contains(&path)
                .then_some(path)
        });
    }
    // Visitors' pages name their stylesheet beneath the sub-path on every domain.
    public_url
        .route(path)
        .filter(|route| route.starts_with(ASSETS))
        .or_else(|| domain.url.route(path))
}

/// `None` leaves the request to the router.
pub(super) fn answer(
    domain: &Domain,
    public_url: &PublicUrl,
    route: &str,
    request: &Parts,
) -> Option<Response> {
    if !matches!(request.method, Method::GET | Method::HEAD) {
        return None;
    }
    let file = |text: &Option<String>| {
        Some(([(header::CONTENT_TYPE, "application/json")], text.clone()?).into_response())
    };
    let lead_to = |address: &str| {
        Some(
            (
                StatusCode::FOUND,
                [(header::LOCATION, HeaderValue::try_from(address).ok()?)],
            )
                .into_response(),
        )
    };
    let is_a_page = route == "/"
        || (route.starts_with("/-") && !ON_EVERY_DOMAIN.iter().any(|own| route.starts_with(own)));
    let mut response = match (route, &domain.settings.home_url) {
        (APPLE_FILE, _) => file(&domain.settings.apple_app_site_association),
        (ANDROID_FILE, _) => file(&domain.settings.asset_links),
        ("/", Some(home)) => lead_to(home),
        _ if is_a_page && !domain.is_default => {
            lead_to(&format!("{public_url}{}", request.uri.path_and_query()?))
        }
        _ => None,
    }?;
    response
        .headers_mut()
        .insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response.headers_mut().insert(
        header::X_CONTENT_TYPE_OPTIONS,
        HeaderValue::from_static("nosniff"),
    );
    Some(response)
}
