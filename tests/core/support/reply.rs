//! An HTTP response, with the assertions that tests make on it.

use axum::body::{Bytes, to_bytes};
use axum::http::HeaderMap;
use axum::response::Response;
use serde_json::Value;

/// An HTTP response whose body has been read into memory.
#[derive(Debug)]
pub struct TestResponse {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl TestResponse {
    /// Reads the response to the end of its body.
    pub async fn read(response: Response) -> Self {
        let (parts, body) = response.into_parts();
        Self {
            status: parts.status.as_u16(),
            headers: parts.headers,
            body: to_bytes(body, usize::MAX).await.unwrap(),
        }
    }

    /// Returns the header's value, or an empty string if the header is missing.
    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }

    /// Returns the body, which must be UTF-8.
    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    /// Asserts that the response is a 302 redirect, and returns its target.
    #[track_caller]
    pub fn location(&self) -> &str {
        assert_eq!(self.status, 302, "{self:?}");
        self.header("location")
    }

    /// Asserts the status, and returns the JSON body, or `null` if the body is not JSON.
    #[track_caller]
    pub fn expect_status(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{self:?}");
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// Asserts that the response is an API error (`application/problem+json`) with this status,
    /// code and field, and returns its detail message.
    #[track_caller]
    pub fn expect_problem(&self, status: u16, code: &str, field: Option<&str>) -> String {
        let problem = self.expect_status(status);
        assert_eq!(self.header("content-type"), "application/problem+json");
        assert_eq!(
            (problem["code"].as_str(), problem["field"].as_str()),
            (Some(code), field),
            "{problem}"
        );
        problem["detail"].as_str().unwrap().to_owned()
    }

    /// Asserts that the request was refused for an invalid value in this field, and returns the
    /// detail message.
    #[track_caller]
    pub fn expect_invalid_field(&self, field: &str) -> String {
        self.expect_problem(422, "invalid_field", Some(field))
    }

    /// Returns the click id in the URL to which this response redirects.
    pub fn click_id(&self) -> String {
        let (_, from_id) = self
            .header("location")
            .rsplit_once("duan_id=")
            .expect("a click id");
        from_id.split(['&', '#']).next().unwrap().to_owned()
    }
}
