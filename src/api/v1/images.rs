//! The API endpoints that upload and serve images, for preview cards and the logos of QR codes.
//!
//! The `///` comments on handlers and schemas are published in the OpenAPI document.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::http::body::read_body;
use crate::http::path_ids::path_parameter;
use crate::model::accounts::Actor;
use crate::{Duan, Result, images};

const CACHE_FOR_A_DAY: &str = "public, max-age=86400";

// The response to an upload.
#[derive(Serialize, ToSchema)]
pub(super) struct Upload {
    /// For a card's `image` or a QR code's `logo`.
    url: String,
}

/// Upload a picture
///
/// The body is a PNG, JPEG or WebP file of up to 5 MiB and 4,096 pixels a side. Unless a link uses
/// it, it is deleted after a day.
#[utoipa::path(
    post,
    path = "/images",
    request_body(content_type = "application/octet-stream"),
    responses((status = 201, description = "Its address", body = Upload)),
)]
pub(super) async fn upload_image(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    body: Body,
) -> Result<(StatusCode, Json<Upload>)> {
    let bytes = read_body(body, images::MAX_BYTES).await?;
    let url = images::upload(&duan, actor, bytes).await?;
    Ok((StatusCode::CREATED, Json(Upload { url })))
}

/// Read a picture
///
/// It needs no key, since crawlers fetch it.
#[utoipa::path(
    get,
    path = "/images/{id}",
    params(("id" = String, Path)),
    security(()),
    responses(
        (status = 200, description = "The picture as PNG or JPEG, of up to 1,200 pixels a side and \
            without metadata", content_type = "image/*"),
    ),
)]
pub(super) async fn get_image(State(duan): State<Arc<Duan>>, request: Request) -> Result<Response> {
    let (mut parts, _) = request.into_parts();
    let id = path_parameter(&mut parts, "id").await?.unwrap_or_default();
    let image = images::find(&duan, &id).await?;
    Ok(([(header::CACHE_CONTROL, CACHE_FOR_A_DAY)], image).into_response())
}
