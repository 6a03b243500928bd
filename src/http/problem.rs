//! Errors as RFC 9457 problem details.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::Error;
use crate::i18n::Language;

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
        let (status, code) = error.status_and_code();
        let reason = error.report(Language::ENGLISH);
        Self {
            r#type: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            code,
            detail: error
                .field()
                .map_or_else(|| reason.clone(), |field| format!("{field}: {reason}")),
            field: error.field().map(str::to_owned),
        }
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let (status, _) = self.status_and_code();
        let mut response = (
            status,
            [(header::CONTENT_TYPE, MEDIA_TYPE)],
            Json(Problem::from(&self)),
        )
            .into_response();
        if let Some(seconds) = self.retry_after_seconds() {
            response
                .headers_mut()
                .insert(header::RETRY_AFTER, seconds.into());
        }
        if status == StatusCode::UNAUTHORIZED {
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
