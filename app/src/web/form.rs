//! Extractors for forms, queries and path parameters, and the error with which a refused form is
//! shown again.
//!
//! Unlike axum's own extractors, these reject with a [`PageError`], which the user sees as a page.

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use duan_core::Error;
use duan_core::http::body;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::viewer::is_signed_in;
use super::{Fields, PageError, malformed_form_error};

/// The size limit of a URL-encoded form from a signed-in user.
const MAX_SIGNED_IN_FORM_BYTES: usize = 1 << 20;

/// Extracts a posted form into `T`.
pub struct Form<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for Form<T> {
    type Rejection = PageError;

    async fn from_request(request: Request, _: &S) -> Result<Self, PageError> {
        // If the form has a token, the middleware in `web::once` has already read the body.
        if let Some(fields) = request.extensions().get::<Fields>() {
            return Ok(Self(fields.parse()?));
        }
        let max_bytes = if is_signed_in(&request) {
            MAX_SIGNED_IN_FORM_BYTES
        } else {
            body::PUBLIC_FORM_BYTES
        };
        let body = body::read_body(request.into_body(), max_bytes).await?;
        Ok(Self(parse_url_encoded(&body)?))
    }
}

/// The state of a checkbox, which posts `true` when it is ticked and nothing otherwise.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Checked(pub bool);

impl From<String> for Checked {
    fn from(value: String) -> Self {
        Self(value == "true")
    }
}

impl From<Checked> for String {
    fn from(Checked(is_checked): Checked) -> Self {
        if is_checked { "true" } else { "" }.to_owned()
    }
}

/// Extracts the request's query into `T`.
pub struct Query<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, PageError> {
        let query = parts.uri.query().unwrap_or_default();
        Ok(Self(parse_url_encoded(query.as_bytes())?))
    }
}

/// Extracts an id from the path with the backend's extractor `T`, and shows its error as a page.
pub struct PathParameter<T>(pub T);

impl<S: Sync, T: FromRequestParts<S, Rejection = Error>> FromRequestParts<S> for PathParameter<T> {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, PageError> {
        Ok(Self(T::from_request_parts(parts, state).await?))
    }
}

fn parse_url_encoded<T: DeserializeOwned>(encoded: &[u8]) -> Result<T, PageError> {
    serde_html_form::from_bytes(encoded).map_err(|_| malformed_form_error().into())
}

/// Why the form on the page that is being rendered was refused. It is provided as Leptos context.
#[derive(Clone)]
pub struct FormError {
    /// The name of the field that was wrong, or `None` if the error is about the whole form.
    pub field: Option<String>,
    /// The message, in the viewer's language.
    pub text: String,
}

impl FormError {
    /// Whether the page's error is about one of these fields, or about a field nested in one.
    pub fn is_in_groups(groups: &[&str]) -> bool {
        let field = leptos::prelude::use_context::<Self>()
            .and_then(|error| error.field)
            .unwrap_or_default();
        groups
            .iter()
            .any(|group| super::fields::is_in_group(&field, group))
    }

    /// Returns the message of the page's error if that is about `field`. With `None`, it returns
    /// the message of an error about the whole form.
    pub fn message_for(field: Option<&str>) -> Option<String> {
        let error = leptos::prelude::use_context::<Self>()?;
        (error.field.as_deref() == field).then_some(error.text)
    }
}
