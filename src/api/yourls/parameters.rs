//! Reads the parameters of a request to the YOURLS API from its query string and its form body.

use std::collections::HashMap;

use axum::body::Body;
use axum::http::header;
use axum::http::request::Parts;
use url::form_urlencoded;

use crate::Result;
use crate::http::body::{PUBLIC_FORM_BYTES, read_body};

/// The body limit is twice that of other public forms, so that the longest destination URL still
/// fits when it is percent-encoded.
const MAX_BODY_BYTES: usize = 2 * PUBLIC_FORM_BYTES;

/// A request's parameters by name. A form field replaces a query parameter of the same name.
pub(super) struct Parameters(HashMap<String, String>);

impl Parameters {
    /// Reads the parameters in the query string.
    pub fn from_query(request: &Parts) -> Self {
        let query = request.uri.query().unwrap_or_default();
        let pairs = form_urlencoded::parse(query.as_bytes());
        Self(pairs.into_owned().collect())
    }

    /// Adds the fields of a form body. It may be URL-encoded or multipart, which is what PHP's
    /// curl sends when it is given an array of fields.
    pub async fn add_form(&mut self, request: &Parts, body: Body) -> Result<()> {
        let body = read_body(body, MAX_BODY_BYTES).await?;
        let content_type = request
            .headers
            .get(header::CONTENT_TYPE)
            .and_then(|value| value.to_str().ok());
        let Ok(boundary) = multer::parse_boundary(content_type.unwrap_or_default()) else {
            self.0.extend(form_urlencoded::parse(&body).into_owned());
            return Ok(());
        };
        let mut multipart = multer::Multipart::new(Body::from(body).into_data_stream(), boundary);
        // Reading stops at the end of the form, or at the first malformed field.
        while let Ok(Some(field)) = multipart.next_field().await {
            let name = field.name().unwrap_or_default().to_owned();
            let value = field.text().await.unwrap_or_default();
            self.0.insert(name, value);
        }
        Ok(())
    }

    /// Returns a parameter's value, or the empty string if it is missing.
    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// Returns a parameter's value, or `None` if it is missing or empty.
    pub fn non_empty(&self, name: &str) -> Option<&str> {
        Some(self.get(name)).filter(|value| !value.is_empty())
    }
}
