//! Lets pages and browser extensions of any origin call the APIs.
//!
//! That is safe because no API reads a cookie: a caller can do only what its own key allows. With
//! the origin `*`, browsers also refuse any call that includes cookies.

use axum::extract::Request;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

const METHODS: &str = "GET, POST, PUT, PATCH, DELETE";
const EXPOSED_HEADERS: &str =
    "Content-Disposition, ETag, Location, Retry-After, WWW-Authenticate, X-Request-Id";
const PREFLIGHT_CACHE_SECONDS: &str = "7200";

pub(crate) async fn allow_any_origin(request: Request, next: Next) -> Response {
    let is_preflight = request.method() == Method::OPTIONS
        && request
            .headers()
            .contains_key(header::ACCESS_CONTROL_REQUEST_METHOD);
    let mut response = if is_preflight {
        answer_preflight(&request)
    } else {
        next.run(request).await
    };
    let headers = response.headers_mut();
    headers.insert(
        header::ACCESS_CONTROL_ALLOW_ORIGIN,
        HeaderValue::from_static("*"),
    );
    headers.insert(
        header::ACCESS_CONTROL_EXPOSE_HEADERS,
        HeaderValue::from_static(EXPOSED_HEADERS),
    );
    response
}

/// Allows the headers that the browser asks for by name, since `*` would not cover `Authorization`.
fn answer_preflight(request: &Request) -> Response {
    let fixed = [
        (header::ACCESS_CONTROL_ALLOW_METHODS, METHODS),
        (header::ACCESS_CONTROL_MAX_AGE, PREFLIGHT_CACHE_SECONDS),
    ];
    let requested = request
        .headers()
        .get(header::ACCESS_CONTROL_REQUEST_HEADERS);
    let allowed = requested.map(|names| [(header::ACCESS_CONTROL_ALLOW_HEADERS, names.clone())]);
    (StatusCode::NO_CONTENT, fixed, allowed, ()).into_response()
}
