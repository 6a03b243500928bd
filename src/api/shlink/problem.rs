//! Errors as Shlink reports them: problem details whose `type` is one of its URLs.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::Error;
use crate::http::problem::MEDIA_TYPE;
use crate::i18n::Language;

const TYPE_PREFIX: &str = "https://shlink.io/api/error/";

/// Duan's names of inputs, each with Shlink's.
const FIELD_NAMES: [(&str, &str); 15] = [
    ("url", "longUrl"),
    ("slug", "customSlug"),
    ("code", "shortCodeLength"),
    ("starts_at", "validSince"),
    ("expires_at", "validUntil"),
    ("max_clicks", "maxVisits"),
    ("rules", "redirectRules"),
    ("q", "searchTerm"),
    ("limit", "itemsPerPage"),
    ("name", "newName"),
    ("tag", "tags"),
    ("from", "startDate"),
    ("to", "endDate"),
    ("home_url", "baseUrlRedirect"),
    ("not_found_url", "invalidShortUrlRedirect"),
];

pub(super) struct Problem {
    status: StatusCode,
    body: Box<Value>,
    retry_after_seconds: Option<i64>,
}

impl Problem {
    /// `kind` is the last part of Shlink's `type`, or `None` for an error that Shlink does not have.
    pub fn new(status: StatusCode, kind: Option<&str>, detail: &str) -> Self {
        let body = json!({
            "type": kind.map_or("about:blank".to_owned(), |kind| format!("{TYPE_PREFIX}{kind}")),
            "title": status.canonical_reason(),
            "detail": detail,
            "status": status.as_u16(),
        });
        Self {
            status,
            body: Box::new(body),
            retry_after_seconds: None,
        }
    }

    /// Refuses the input that Shlink calls `field`.
    pub fn invalid(field: &str, reason: &str) -> Self {
        let detail = format!("{field}: {reason}");
        Self::new(StatusCode::BAD_REQUEST, Some("invalid-data"), &detail)
            .with("invalidElements", [field].as_slice())
    }

    pub fn not_found(kind: &str, detail: String) -> Self {
        Self::new(StatusCode::NOT_FOUND, Some(kind), &detail)
    }

    /// Adds a member to the problem details.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.body[name] = value.into();
        self
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let detail = error.log_and_describe(Language::ENGLISH);
        let bad_request = |kind| Self::new(StatusCode::BAD_REQUEST, Some(kind), &detail);
        let problem = match (error.code(), error.field()) {
            ("invalid_field", Some(field)) => Self::invalid(shlink_name(field), &detail),
            ("invalid_field" | "unreadable", _) => bad_request("malformed-request-body"),
            ("slug_taken", _) => bad_request("non-unique-slug"),
            ("unauthenticated", _) => Self::new(error.status(), Some("invalid-api-key"), &detail),
            ("not_found", _) => Self::not_found("not-found", detail),
            _ => Self::new(error.status(), None, &detail),
        };
        Self {
            retry_after_seconds: error.retry_after_seconds(),
            ..problem
        }
    }
}

/// Translates an input such as `rules[0].url` by its first part.
fn shlink_name(field: &str) -> &str {
    let first_part = field.split(['.', '[']).next().unwrap_or_default();
    let names = FIELD_NAMES.iter().find(|(ours, _)| *ours == first_part);
    names.map_or(first_part, |(_, theirs)| theirs)
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let retry_after = self
            .retry_after_seconds
            .map(|seconds| [(header::RETRY_AFTER, seconds)]);
        (
            self.status,
            [(header::CONTENT_TYPE, MEDIA_TYPE)],
            retry_after,
            Json(self.body),
        )
            .into_response()
    }
}
