//! The calls for QR codes.

use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRequestParts, State};
use axum::http::request::Parts;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::extract::LinkAccess;
use super::extract::{JsonBody, Parameters};
use crate::links;
use crate::links::qr::{self, File, selection};
use crate::model::accounts::Actor;
use crate::model::links::{Link, LinkId};
use crate::model::qr_style::{QrParameters, QrStyle, Warning};
use crate::qr::Format;
use crate::{Duan, Error, Result, message};

/// The link that a call names, and its style under the call's parameters.
pub(super) struct Styled(Arc<Duan>, Link, QrStyle);

impl FromRequestParts<Arc<Duan>> for Styled {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, duan: &Arc<Duan>) -> Result<Self> {
        let LinkAccess { actor, id } = LinkAccess::from_request_parts(parts, duan).await?;
        let link = links::find(duan, actor, id).await?;
        let Parameters(parameters) =
            Parameters::<QrParameters>::from_request_parts(parts, duan).await?;
        let style = parameters.over(&link.qr_style, &duan.config.public_url)?;
        Ok(Self(duan.clone(), link, style))
    }
}

/// A link's QR code as PNG
#[utoipa::path(get, path = "/links/{id}/qr.png", params(("id" = String, Path), QrParameters), responses(
    (status = 200, description = "The image", content_type = "image/png"),
))]
pub(super) async fn get_qr_png(Styled(duan, link, style): Styled) -> Result<File> {
    qr::file(&duan, &link, style, Format::Png).await
}

/// A link's QR code as SVG
#[utoipa::path(get, path = "/links/{id}/qr.svg", params(("id" = String, Path), QrParameters), responses(
    (status = 200, description = "The image", content_type = "image/svg+xml"),
))]
pub(super) async fn get_qr_svg(Styled(duan, link, style): Styled) -> Result<File> {
    qr::file(&duan, &link, style, Format::Svg).await
}

/// A link's QR code as PDF
#[utoipa::path(get, path = "/links/{id}/qr.pdf", params(("id" = String, Path), QrParameters), responses(
    (status = 200, description = "One page, as wide as `millimetres`", content_type = "application/pdf"),
))]
pub(super) async fn get_qr_pdf(Styled(duan, link, style): Styled) -> Result<File> {
    qr::file(&duan, &link, style, Format::Pdf).await
}

#[derive(Serialize, ToSchema)]
pub(super) struct QrCode {
    /// What a scanner reads.
    content: String,
    style: QrStyle,
    warnings: Vec<Warning>,
}

async fn describe(
    duan: &Duan,
    link: &Link,
    style: &QrStyle,
    warnings: Vec<Warning>,
) -> Result<Json<QrCode>> {
    Ok(Json(QrCode {
        content: qr::content(duan, link, style).await?,
        style: style.published(&duan.config.public_url),
        warnings,
    }))
}

/// Check a link's QR code
#[utoipa::path(get, path = "/links/{id}/qr", params(("id" = String, Path), QrParameters), responses(
    (status = 200, description = "Its content, style and warnings", body = QrCode),
))]
pub(super) async fn get_qr(Styled(duan, link, style): Styled) -> Result<Json<QrCode>> {
    describe(
        &duan,
        &link,
        &style,
        qr::check(&duan, &link, style.clone()).await?,
    )
    .await
}

/// Save a link's QR style
///
/// What is left out gets its default. A style whose code cannot be read back is refused.
#[utoipa::path(put, path = "/links/{id}/qr", params(("id" = String, Path)), request_body = QrStyle, responses(
    (status = 200, description = "Its content, style and warnings", body = QrCode),
))]
pub(super) async fn put_qr(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
    JsonBody(style): JsonBody<QrStyle>,
) -> Result<Json<QrCode>> {
    let (link, style) = (
        links::find(&duan, actor, id).await?,
        style.checked(&duan.config.public_url)?,
    );
    describe(
        &duan,
        &link,
        &style,
        qr::save_style(&duan, actor, &link, &style, None).await?,
    )
    .await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Selection {
    /// Up to 200 ids, separated by commas.
    links: String,
    /// Of the files in a ZIP: `png` (the default), `svg` or `pdf`.
    format: Option<String>,
}

impl Selection {
    fn ids(&self) -> Result<Vec<LinkId>> {
        let ids: Result<_> = self.links.split(',').map(|id| id.trim().parse()).collect();
        ids.map_err(|_| {
            Error::invalid(
                "links",
                message!("field-type", expected = "a list of ids such as 1,2,3"),
            )
        })
    }
}

/// Many links' QR codes as a ZIP
#[utoipa::path(get, path = "/qr.zip", params(Selection), responses(
    (status = 200, description = "A file for each link, in its saved style", content_type = "application/zip"),
))]
pub(super) async fn get_qr_archive(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    Parameters(selection): Parameters<Selection>,
) -> Result<File> {
    selection::archive(
        &duan,
        actor,
        &selection.ids()?,
        selection
            .format
            .as_deref()
            .map_or(Ok(Format::Png), str::parse)?,
    )
    .await
}

/// Many links' QR codes as a sheet to print
#[utoipa::path(get, path = "/qr.pdf", params(("links" = String, Query, description = "Up to 200 ids, separated by commas.")), responses(
    (status = 200, description = "A4 pages of twelve codes", content_type = "application/pdf"),
))]
pub(super) async fn get_qr_sheet(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    Parameters(selection): Parameters<Selection>,
) -> Result<File> {
    selection::sheet(&duan, actor, &selection.ids()?).await
}
