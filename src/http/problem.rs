//! Turns an [`Error`] into an HTTP response whose body is JSON problem details (RFC 9457).
//!
//! The `///` comments on [`Problem`] are published in the OpenAPI document.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::Error;
use crate::i18n::Language;

/// The `Content-Type` of problem details.
pub(crate) const MEDIA_TYPE: &str = "application/problem+json";

/// Why a call failed (RFC 9457).
#[derive(serde::Serialize, utoipa::ToSchema)]
pub(crate) struct Problem {
    /// Always `about:blank`.
    r#type: &'static str,
    /// The name of the HTTP status.
    title: &'static str,
    status: u16,
    /// Stable: `unreadable`, `unauthenticated`, `forbidden`, `not_found`, `method_not_allowed`,
    /// `slug_taken`, `conflict`, `precondition_failed`, `over_quota`, `too_large`, `invalid_field`,
    /// `unknown_field`, `rate_limited`, `unavailable` or `internal`.
    code: &'static str,
    /// The cause and the fix, for people. Its wording may change.
    detail: String,
    /// The field or parameter at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
}

impl From<&Error> for Problem {
    fn from(error: &Error) -> Self {
        let status = error.status();
        let reason = error.log_and_describe(Language::ENGLISH);
        let detail = match error.field() {
            Some(field) => format!("{field}: {reason}"),
            None => reason,
        };
        Self {
            r#type: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            code: error.code(),
            detail,
            field: error.field().map(str::to_owned),
        }
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = self.status();
        let content_type = [(header::CONTENT_TYPE, MEDIA_TYPE)];
        let mut response = (status, content_type, Json(Problem::from(&self))).into_response();

        let headers = response.headers_mut();
        if let Some(seconds) = self.retry_after_seconds() {
            headers.insert(header::RETRY_AFTER, seconds.into());
        }
        if status == StatusCode::UNAUTHORIZED {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
