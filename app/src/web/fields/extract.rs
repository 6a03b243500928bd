//! Reads [`Fields`] from a request: from its query, or from a URL-encoded or multipart body.

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use duan_core::{Error, images, message};
use multer::{Constraints, Multipart, SizeLimit};

use super::{Fields, UPLOAD, malformed_form_error};
use crate::web::viewer::is_signed_in;
use crate::web::{Form, PageError, Query};

/// The size limit of a multipart body. It is far above that of an image, so that a form with too
/// large an image is still read to its end, and can be shown again with its values.
const MAX_FORM_BYTES: u64 = 64 << 20;
/// One text field in a multipart body may have this many characters, in any script.
const MAX_TEXT_CHARACTERS: usize = 32 * 1024;
/// UTF-8 takes up to four bytes for a character, so a field over this size has too many of them.
const MAX_TEXT_BYTES: u64 = 4 * MAX_TEXT_CHARACTERS as u64;
const MAX_FIELDS: usize = 2000;

/// Extracts the request's query parameters as [`Fields`].
pub struct QueryFields(pub Fields);

impl<S: Sync> FromRequestParts<S> for QueryFields {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, PageError> {
        let Query(pairs) = Query::<Vec<(String, String)>>::from_request_parts(parts, state).await?;
        Ok(Self(pairs.into()))
    }
}

impl<S: Sync> FromRequest<S> for Fields {
    type Rejection = PageError;

    async fn from_request(request: Request, state: &S) -> Result<Self, PageError> {
        // If the form has a token, the middleware in `web::once` has already read the body.
        if let Some(fields) = request.extensions().get::<Self>() {
            return Ok(fields.clone());
        }
        // Only a signed-in user may upload. Anyone else's body is read as a small URL-encoded form.
        if is_signed_in(&request)
            && let Some(boundary) = multipart_boundary(request.headers())
        {
            return Ok(read_multipart(request, boundary)
                .await
                .map_err(translate_error)?);
        }
        let Form(pairs) = Form::<Vec<(String, String)>>::from_request(request, state).await?;
        Ok(pairs.into())
    }
}

/// Returns the boundary between the body's parts, or `None` if the body is not multipart.
pub fn multipart_boundary(headers: &HeaderMap) -> Option<String> {
    let content_type = headers.get(header::CONTENT_TYPE)?.to_str().ok()?;
    multer::parse_boundary(content_type).ok()
}

/// Reads the text fields and the image of a multipart body, within the size limits.
async fn read_multipart(request: Request, boundary: String) -> multer::Result<Fields> {
    let limits = SizeLimit::new()
        .whole_stream(MAX_FORM_BYTES)
        .per_field(MAX_TEXT_BYTES)
        .for_field(UPLOAD, MAX_FORM_BYTES);
    let mut parts = Multipart::with_constraints(
        request.into_body().into_data_stream(),
        boundary,
        Constraints::new().size_limit(limits),
    );
    let mut fields = Fields::default();
    while let Some(part) = parts.next_field().await? {
        let name = part.name().unwrap_or_default().to_owned();
        if name == UPLOAD {
            fields.upload = read_image(part).await?;
        } else if fields.pairs.len() < MAX_FIELDS {
            fields.push(&name, part.text().await?);
        } else {
            // multer has no error for too many fields. This one is reported as a malformed form.
            return Err(multer::Error::IncompleteStream);
        }
    }
    Ok(fields)
}

/// Reads an uploaded image to its end. Returns `None` if the user chose no file.
///
/// At most one byte beyond the limit for images is kept, which is enough for the image to be
/// refused as too large when it is stored.
async fn read_image(mut part: multer::Field<'_>) -> multer::Result<Option<Bytes>> {
    let mut image = Vec::new();
    while let Some(chunk) = part.chunk().await? {
        let room = (images::MAX_BYTES + 1).saturating_sub(image.len());
        image.extend(chunk.iter().take(room));
    }
    if image.is_empty() {
        Ok(None)
    } else {
        Ok(Some(image.into()))
    }
}

/// Turns an error of the multipart parser into one for the user.
fn translate_error(error: multer::Error) -> Error {
    match error {
        multer::Error::StreamSizeExceeded { .. } => images::too_large_error(),
        multer::Error::FieldSizeExceeded { field_name, .. } => Error::invalid(
            &field_name.unwrap_or_default(),
            message!("text-too-long", limit = MAX_TEXT_CHARACTERS),
        ),
        _ => malformed_form_error(),
    }
}
