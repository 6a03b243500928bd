//! The API endpoints that draw the QR codes of links, check them and save their styles.
//!
//! The `///` comments on handlers and schemas are published in the OpenAPI document.

use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRequestParts, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::extract::{JsonBody, LinkAccess, StrictQuery};
use crate::links;
use crate::links::qr::{self, File, selection};
use crate::model::accounts::Actor;
use crate::model::links::{Link, LinkId};
use crate::model::qr_style::{QrParameters, QrStyle, Warning};
use crate::qr::Format;
use crate::{Duan, Error, Result, message};

/// Extracts the link that the path names, and the style in which to draw its QR code.
pub(super) struct StyledLink {
    link: Link,
    /// The link's saved style, overridden by the request's query parameters.
    style: QrStyle,
}

impl FromRequestParts<Arc<Duan>> for StyledLink {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, duan: &Arc<Duan>) -> Result<Self> {
        let LinkAccess { actor, id } = LinkAccess::from_request_parts(parts, duan).await?;
        let link = links::find(duan, actor, id).await?;
        let StrictQuery(parameters) =
            StrictQuery::<QrParameters>::from_request_parts(parts, duan).await?;
        let style = parameters.apply_to(&link.qr_style, &duan.config.public_url)?;
        Ok(Self { link, style })
    }
}

/// A link's QR code as PNG
#[utoipa::path(
    get,
    path = "/links/{id}/qr.png",
    params(("id" = String, Path), QrParameters),
    responses((status = 200, description = "The image", content_type = "image/png")),
)]
pub(super) async fn get_qr_png(
    State(duan): State<Arc<Duan>>,
    StyledLink { link, style }: StyledLink,
) -> Result<File> {
    qr::render_file(&duan, &link, style, Format::Png).await
}

/// A link's QR code as SVG
#[utoipa::path(
    get,
    path = "/links/{id}/qr.svg",
    params(("id" = String, Path), QrParameters),
    responses((status = 200, description = "The image", content_type = "image/svg+xml")),
)]
pub(super) async fn get_qr_svg(
    State(duan): State<Arc<Duan>>,
    StyledLink { link, style }: StyledLink,
) -> Result<File> {
    qr::render_file(&duan, &link, style, Format::Svg).await
}

/// A link's QR code as PDF
#[utoipa::path(
    get,
    path = "/links/{id}/qr.pdf",
    params(("id" = String, Path), QrParameters),
    responses(
        (
            status = 200,
            description = "One page, as wide as `millimetres`",
            content_type = "application/pdf"
        ),
    ),
)]
pub(super) async fn get_qr_pdf(
    State(duan): State<Arc<Duan>>,
    StyledLink { link, style }: StyledLink,
) -> Result<File> {
    qr::render_file(&duan, &link, style, Format::Pdf).await
}

// A description of a QR code, with warnings about whatever may make it hard to scan.
#[derive(Serialize, ToSchema)]
pub(super) struct QrCode {
    /// What a scanner reads.
    content: String,
    style: QrStyle,
    warnings: Vec<Warning>,
}

/// Builds the response that describes a link's QR code in the given style.
async fn describe(
    duan: &Duan,
    link: &Link,
    style: &QrStyle,
    warnings: Vec<Warning>,
) -> Result<Json<QrCode>> {
    Ok(Json(QrCode {
        content: qr::encoded_url(duan, link, style).await?,
        style: style.with_absolute_logo_url(&duan.config.public_url),
        warnings,
    }))
}

/// Check a link's QR code
#[utoipa::path(
    get,
    path = "/links/{id}/qr",
    params(("id" = String, Path), QrParameters),
    responses((status = 200, description = "Its content, style and warnings", body = QrCode)),
)]
pub(super) async fn get_qr(
    State(duan): State<Arc<Duan>>,
    StyledLink { link, style }: StyledLink,
) -> Result<Json<QrCode>> {
    let warnings = qr::check_style(&duan, &link, style.clone()).await?;
    describe(&duan, &link, &style, warnings).await
}

/// Save a link's QR style
///
/// What is left out gets its default. A style whose code cannot be read back is refused.
#[utoipa::path(
    put,
    path = "/links/{id}/qr",
    params(("id" = String, Path)),
    request_body = QrStyle,
    responses((status = 200, description = "Its content, style and warnings", body = QrCode)),
)]
pub(super) async fn put_qr(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
    JsonBody(style): JsonBody<QrStyle>,
) -> Result<Json<QrCode>> {
    let link = links::find(&duan, actor, id).await?;
    let style = style.validate(&duan.config.public_url)?;
    // The new style is saved whichever one the link has by then.
    let expected_style = None;
    let warnings = qr::save_style(&duan, actor, &link, &style, expected_style).await?;
    describe(&duan, &link, &style, warnings).await
}

/// Remove a link's own QR style
///
/// It then has its workspace's style.
#[utoipa::path(
    delete,
    path = "/links/{id}/qr",
    params(("id" = String, Path)),
    responses((status = 204, description = "Removed")),
)]
pub(super) async fn delete_qr(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
) -> Result<StatusCode> {
    qr::remove_style(&duan, actor, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

// The query parameters that choose the links for a ZIP archive or a printed sheet.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Selection {
    /// Up to 200 ids, separated by commas.
    links: String,
    /// Of the files in a ZIP: `png` (the default), `svg` or `pdf`.
    format: Option<String>,
}

impl Selection {
    fn parse_ids(&self) -> Result<Vec<LinkId>> {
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
#[utoipa::path(
    get,
    path = "/qr.zip",
    params(Selection),
    responses(
        (
            status = 200,
            description = "A file for each link, in its saved style",
            content_type = "application/zip"
        ),
    ),
)]
pub(super) async fn get_qr_archive(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    StrictQuery(selection): StrictQuery<Selection>,
) -> Result<File> {
    let ids = selection.parse_ids()?;
    let format = match &selection.format {
        Some(name) => name.parse()?,
        None => Format::Png,
    };
    selection::render_archive(&duan, actor, &ids, None, format).await
}

/// Many links' QR codes as a sheet to print
#[utoipa::path(
    get,
    path = "/qr.pdf",
    params(("links" = String, Query, description = "Up to 200 ids, separated by commas.")),
    responses(
        (status = 200, description = "A4 pages of twelve codes", content_type = "application/pdf"),
    ),
)]
pub(super) async fn get_qr_sheet(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    StrictQuery(selection): StrictQuery<Selection>,
) -> Result<File> {
    selection::render_sheet(&duan, actor, &selection.parse_ids()?, None).await
}
