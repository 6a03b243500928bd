//! The calls for uploaded pictures.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::http::body::read_body;
use crate::http::path_ids::path_part;
use crate::model::accounts::Actor;
use crate::{Duan, Result, images};

#[derive(Serialize, ToSchema)]
pub(super) struct Upload {
    /// For a card's `image` or a QR code's `logo`.
    url: String,
}

/// Upload a picture
///
/// The body is a PNG, JPEG or WebP file of up to 5 MiB and 4,096 pixels a side. Unless a link uses it, it is deleted after a day.
#[utoipa::path(post, path = "/images", request_body(content_type = "application/octet-stream"), responses(
    (status = 201, description = "Its address", body = Upload),
))]
pub(super) async fn upload_image(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    body: Body,
) -> Result<(StatusCode, Json<Upload>)> {
    let url = images::upload(&duan, actor, read_body(body, images::MAX_BYTES).await?).await?;
    Ok((StatusCode::CREATED, Json(Upload { url })))
}

/// Read a picture
///
/// It needs no key, since crawlers fetch it.
#[utoipa::path(get, path = "/images/{id}", params(("id" = String, Path)), security(()), responses(
    (status = 200, description = "The picture as it was uploaded", content_type = "image/*"),
))]
pub(super) async fn get_image(State(duan): State<Arc<Duan>>, request: Request) -> Result<Response> {
    let id = path_part(&mut request.into_parts().0, "id")
        .await?
        .unwrap_or_default();
    Ok((
        [(header::CACHE_CONTROL, "public, max-age=86400")],
        images::find(&duan, &id).await?,
    )
        .into_response())
}
