//! The calls for QR codes.

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;

use super::extract::Parameters;
use crate::accounts::Actor;
use crate::links::{self, LinkId};
use crate::qr::{self, Format, QrParameters};
use crate::{Duan, Result};

/// A link's QR code as PNG
#[utoipa::path(get, path = "/links/{id}/qr.png", params(("id" = String, Path), QrParameters), responses(
    (status = 200, description = "The image", content_type = "image/png"),
))]
pub(super) async fn get_qr_png(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    id: LinkId,
    Parameters(parameters): Parameters<QrParameters>,
) -> Result<Response> {
    qr::image(&duan, &links::find(&duan, actor, id).await?, Format::Png, &parameters)
}

/// A link's QR code as SVG
#[utoipa::path(get, path = "/links/{id}/qr.svg", params(("id" = String, Path), QrParameters), responses(
    (status = 200, description = "The image", content_type = "image/svg+xml"),
))]
pub(super) async fn get_qr_svg(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    id: LinkId,
    Parameters(parameters): Parameters<QrParameters>,
) -> Result<Response> {
    qr::image(&duan, &links::find(&duan, actor, id).await?, Format::Svg, &parameters)
}
