//! A link's QR code: what it holds, its saved style, and its files.

pub mod selection;

use axum::http::header;
use axum::response::{IntoResponse, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::model::accounts::Actor;
use crate::model::error::RefusalKind;
use crate::model::image;
use crate::model::links::Link;
use crate::model::qr_style::{QrStyle, SCAN_MARK, Warning};
use crate::qr::drawing::{Drawing, Order};
use crate::qr::{Format, pdf, raster, svg};
use crate::{Duan, Error, Result, images, links, message, store};

const ESCAPED_IN_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

/// A reply that a browser saves under its name.
pub struct File {
    name: String,
    media_type: &'static str,
    bytes: Vec<u8>,
}

impl IntoResponse for File {
    fn into_response(self) -> Response {
        let disposition = format!(
            "attachment; filename*=UTF-8''{}",
            utf8_percent_encode(&self.name, ESCAPED_IN_NAMES)
        );
        (
            [
                (header::CONTENT_TYPE, self.media_type),
                (header::CONTENT_DISPOSITION, &disposition),
            ],
            self.bytes,
        )
            .into_response()
    }
}

/// Refuses a style whose code cannot be read back.
pub async fn file(duan: &Duan, link: &Link, style: QrStyle, format: Format) -> Result<File> {
    let order = order(duan, link, style).await?;
    let bytes = duan.limits.image_work.run(move || {
        let drawing = Drawing::new(&order)?;
        match format {
            Format::Png => raster::png(&drawing, order.style.size),
            Format::Svg => svg::svg(&drawing, order.style.size),
            Format::Pdf => Ok(pdf::single(&drawing, order.style.millimetres)),
        }
    });
    // Short, since file systems limit names in bytes.
    let stem = link.slug[..link.slug.floor_char_boundary(200)].replace('/', "-");
    Ok(File {
        name: format!("qr-{stem}.{}", format.extension()),
        media_type: format.media_type(),
        bytes: bytes.await??,
    })
}

/// What may make the code harder to scan than it was for our own reader.
pub async fn check(duan: &Duan, link: &Link, style: QrStyle) -> Result<Vec<Warning>> {
    let order = order(duan, link, style).await?;
    duan.limits
        .image_work
        .run(move || {
            let drawing = Drawing::new(&order)?;
            raster::check_size(&drawing, order.style.size)
                .map(|()| order.style.warnings(drawing.width))
        })
        .await?
}

/// With `replacing`, the style is saved only if the link still has that one.
pub async fn save_style(
    duan: &Duan,
    actor: Actor,
    link: &Link,
    style: &QrStyle,
    replacing: Option<&QrStyle>,
) -> Result<Vec<Warning>> {
    actor.check_editor()?;
    let warnings = check(duan, link, style.clone()).await?;
    let mut db = duan.store.write().await?;
    let locked = store::links::find_for_change(&mut db, actor.workspace, &[link.id])
        .await?
        .pop();
    let locked = locked.ok_or_else(Error::not_found)?;
    locked.check_enabled()?;
    if replacing.is_some_and(|expected| *expected != locked.qr_style) {
        return Err(Error::refused(
            RefusalKind::Stale,
            message!("link-changed-meanwhile"),
        ));
    }
    images::attach(&mut db, link.id, style.logo.as_deref(), "logo").await?;
    store::links::set_qr_style(&mut db, link.id, style).await?;
    db.commit().await?;
    Ok(warnings)
}

/// What the link's code holds.
pub async fn content(duan: &Duan, link: &Link, style: &QrStyle) -> Result<String> {
    let public_url = duan.base_of(link);
    let short_url = public_url.short_url(&link.slug);
    if !style.smallest {
        return Ok(format!("{short_url}?{SCAN_MARK}"));
    }
    // Capitals and digits take 5.5 bits each instead of 8.
    let capitals = short_url.to_ascii_uppercase();
    let is_alphanumeric = capitals
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"%-./:".contains(&byte));
    let slug =
        capitals.strip_prefix(&(public_url.origin().to_ascii_uppercase() + &public_url.path("/")));
    Ok(match slug {
        Some(slug)
            if is_alphanumeric
                && links::locate(duan, link.domain, &format!("/{slug}")).await?
                    == Some((link.workspace, link.id)) =>
        {
            capitals
        }
        _ => short_url,
    })
}

async fn order(duan: &Duan, link: &Link, style: QrStyle) -> Result<Order> {
    let logo = match style.logo.as_deref().and_then(image::id_in) {
        Some(id) => {
            let logo = store::links::images::find(&mut duan.store.read().await?, id).await?;
            Some(
                logo.ok_or_else(|| Error::invalid("logo", message!("image-unknown")))?
                    .data,
            )
        }
        None => None,
    };
    Ok(Order {
        content: content(duan, link, &style).await?,
        style,
        logo,
    })
}
