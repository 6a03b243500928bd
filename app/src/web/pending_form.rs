//! Carries along a form that could not be processed when it was posted, for example because its
//! author's session had ended, so that they can send it again.
//!
//! The form travels in a hidden field of the sign-in pages, so the server stores nothing for an
//! anonymous client. It is never read from a URL, where another site could plant one.

use std::time::Duration;

use axum::extract::{FromRequest, Request};
use axum::http::Uri;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use duan_core::http::body::PUBLIC_FORM_BYTES;
use multer::{Constraints, Multipart, SizeLimit};
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::fields::multipart_boundary;
use super::page_query::{AFTER, AUTHOR, PageQuery, TOKEN};
use super::{Fields, PageError, malformed_form_error, routes};

/// The size limit of an encoded form. It leaves 8 KiB of the sign-in form's own limit for the email
/// address and the password.
const MAX_ENCODED_BYTES: usize = PUBLIC_FORM_BYTES - (8 << 10);
const MAX_MULTIPART_BYTES: u64 = 16 << 20;
const MULTIPART_TIMEOUT: Duration = Duration::from_secs(60);
/// Anyone can post a multipart form without signing in, so only a few are read at a time.
static MULTIPART_READERS: Semaphore = Semaphore::const_new(4);

/// The fields that the user does not type: the page fills them in, or offers a fixed choice.
const AUTOMATIC_FIELDS: [&str; 15] = [
    "back",
    "button",
    "edit",
    "etag",
    "expiry",
    "id",
    "intent",
    "outcome",
    "redirect_status",
    "searched",
    "shown",
    "subject",
    "token",
    "workspace",
    "zone",
];

/// A posted form that waits to be sent again.
#[derive(Serialize, Deserialize)]
pub struct PendingForm {
    /// The route to which the form was posted, with its workspace and without its token.
    route: String,
    /// The id of the user to whom the form was shown. Nobody else may send it.
    pub author: String,
    /// The name and value of each field.
    pub fields: Vec<(String, String)>,
}

impl PendingForm {
    /// The name of the hidden field that carries the encoded form.
    pub const FIELD: &str = "kept";

    /// Captures the form that was posted to `uri`. Returns `None` if the form names no author, or
    /// is too large to be carried along.
    pub fn new(uri: &Uri, fields: &Fields) -> Option<Self> {
        let query: Vec<_> = url::form_urlencoded::parse(uri.query()?.as_bytes())
            .filter(|(name, _)| ![TOKEN, AFTER, AUTHOR].contains(&name.as_ref()))
            .collect();
        let form = Self {
            route: routes::with_query(uri.path(), &query),
            author: PageQuery::from_uri(uri).author?,
            fields: fields.pairs().to_vec(),
        };
        (form.encode().len() <= MAX_ENCODED_BYTES).then_some(form)
    }

    /// Returns the texts that the user typed. Passwords, checkboxes and the fields that a page
    /// fills in by itself are left out.
    pub fn typed_texts(&self) -> impl Iterator<Item = &str> {
        self.fields
            .iter()
            .filter(|(name, value)| is_typed_text(name, value))
            .map(|(_, value)| value.as_str())
    }

    /// Returns the route to post the form to. The client can change the encoded form, so a route
    /// outside the dashboard is replaced.
    pub fn route(&self) -> &str {
        routes::safe_return_route(&self.route)
    }

    /// Encodes the form for its hidden field, as JSON in Base64.
    pub fn encode(&self) -> String {
        URL_SAFE_NO_PAD.encode(serde_json::to_vec(self).unwrap_or_default())
    }

    /// Reverses [`Self::encode`]. Returns `None` if the text is malformed.
    pub fn decode(encoded: &str) -> Option<Self> {
        let json = URL_SAFE_NO_PAD.decode(encoded).ok()?;
        serde_json::from_slice(&json).ok()
    }
}

fn is_typed_text(name: &str, value: &str) -> bool {
    let is_empty_or_checkbox = matches!(value, "" | "true");
    !is_empty_or_checkbox && !name.contains("password") && !AUTOMATIC_FIELDS.contains(&name)
}

/// Reads the text fields of a form whose sender may not be signed in. Files are skipped.
pub async fn read_text_fields(request: Request) -> Result<Fields, PageError> {
    let Some(boundary) = multipart_boundary(request.headers()) else {
        return Fields::from_request(request, &()).await;
    };
    let limits = Constraints::new().size_limit(SizeLimit::new().whole_stream(MAX_MULTIPART_BYTES));
    let parts =
        Multipart::with_constraints(request.into_body().into_data_stream(), boundary, limits);
    match timeout(MULTIPART_TIMEOUT, read_text_parts(parts)).await {
        Ok(Some(fields)) => Ok(fields),
        Ok(None) | Err(_) => Err(malformed_form_error().into()),
    }
}

/// Reads the parts that are not files. Returns `None` if the body is malformed or too large.
async fn read_text_parts(mut parts: Multipart<'static>) -> Option<Fields> {
    let _permit = MULTIPART_READERS.acquire().await.ok()?;
    let mut fields = Fields::default();
    while let Some(part) = parts.next_field().await.ok()? {
        if part.file_name().is_none() {
            let name = part.name().unwrap_or_default().to_owned();
            fields.push(&name, part.text().await.ok()?);
        }
    }
    Some(fields)
}
