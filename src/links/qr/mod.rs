//! A link's QR code: the text that it encodes, its saved style, and its files for download.
//!
//! The drawing itself is done by [`crate::qr`].

pub mod selection;

use axum::body::Bytes;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::model::accounts::Actor;
use crate::model::error::RefusalKind;
use crate::model::image;
use crate::model::links::Link;
use crate::model::links::LinkId;
use crate::model::qr_style::{QrStyle, SCAN_QUERY, Warning};
use crate::qr::drawing::{Drawing, DrawingInput};
use crate::qr::{Format, pdf, raster, svg};
use crate::{Duan, Error, Result, images, links, message, store};

/// The characters that are percent-encoded in the file name of a download.
const ESCAPED_IN_FILE_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');
/// How much of a slug goes into a file name. File systems limit names in bytes.
const MAX_SLUG_BYTES_IN_FILE_NAME: usize = 200;
/// The punctuation of URLs that a QR code's alphanumeric mode can encode.
const ALPHANUMERIC_MODE_PUNCTUATION: &[u8] = b"%-./:";

/// A response that a browser saves as a file.
pub struct File {
    name: String,
    media_type: &'static str,
    pub(crate) bytes: Vec<u8>,
}

impl IntoResponse for File {
    fn into_response(self) -> Response {
        let encoded_name = utf8_percent_encode(&self.name, ESCAPED_IN_FILE_NAMES);
        let disposition = format!("attachment; filename*=UTF-8''{encoded_name}");
        let headers = [
            (header::CONTENT_TYPE, self.media_type),
            (header::CONTENT_DISPOSITION, &disposition),
        ];
        (headers, self.bytes).into_response()
    }
}

/// Renders the link's QR code as a file. It refuses a style whose code cannot be read back.
pub async fn render_file(duan: &Duan, link: &Link, style: QrStyle, format: Format) -> Result<File> {
    let input = load_drawing_input(duan, link, style).await?;
    let render = move || {
        let drawing = Drawing::new(&input)?;
        match format {
            Format::Png => raster::render_png(&drawing, input.style.size),
            Format::Svg => svg::render(&drawing, input.style.size),
            Format::Pdf => Ok(pdf::render(&drawing, input.style.millimetres)),
        }
    };
    let bytes = duan.limits.image_work.run(render).await??;
    Ok(File {
        name: file_name(&link.slug, format),
        media_type: format.media_type(),
        bytes,
    })
}

/// Refuses a style whose code cannot be read back, and otherwise returns warnings about what may
/// make the code harder to scan for a camera.
pub async fn check_style(duan: &Duan, link: &Link, style: QrStyle) -> Result<Vec<Warning>> {
    let input = load_drawing_input(duan, link, style).await?;
    let draw_and_check = move || {
        let drawing = Drawing::new(&input)?;
        raster::check_size(&drawing, input.style.size)?;
        Ok(input.style.warnings(drawing.width))
    };
    duan.limits.image_work.run(draw_and_check).await?
}

/// Checks a style, saves it with the link, and returns its warnings.
///
/// With `replacing`, the style is saved only if the link still has that one. If it is also the
/// same, a link that has its workspace's style goes on following that.
pub async fn save_style(
    duan: &Duan,
    actor: Actor,
    link: &Link,
    style: &QrStyle,
    replacing: Option<&QrStyle>,
) -> Result<Vec<Warning>> {
    actor.check_editor()?;
    let warnings = check_style(duan, link, style.clone()).await?;

    let mut db = duan.store.write().await?;
    let mut locked = store::links::find_for_update(&mut db, actor.workspace, &[link.id]).await?;
    let current = locked.pop().ok_or_else(Error::not_found)?;
    current.check_changeable()?;
    if replacing.is_some_and(|expected| *expected != current.qr_style) {
        let reason = message!("link-changed-meanwhile");
        return Err(Error::refused(RefusalKind::Stale, reason));
    }
    if replacing == Some(style) {
        return Ok(warnings);
    }
    images::attach(&mut db, link.id, style.logo.as_deref(), "logo").await?;
    store::links::set_qr_style(&mut db, link.id, Some(style)).await?;
    db.commit().await?;
    Ok(warnings)
}

/// Removes the link's own style, so that it has its workspace's.
pub async fn remove_style(duan: &Duan, actor: Actor, id: LinkId) -> Result<()> {
    actor.check_editor()?;
    let mut db = duan.store.write().await?;
    let mut locked = store::links::find_for_update(&mut db, actor.workspace, &[id]).await?;
    locked
        .pop()
        .ok_or_else(Error::not_found)?
        .check_changeable()?;
    store::links::set_qr_style(&mut db, id, None).await?;
    Ok(db.commit().await?)
}

/// Returns the URL that the link's QR code encodes.
///
/// Normally that has a query which marks the visit as a scan. For the smallest code it has none,
/// and is in capitals if it still reaches the link that way.
pub async fn encoded_url(duan: &Duan, link: &Link, style: &QrStyle) -> Result<String> {
    let public_url = duan.base_of(link);
    let short_url = public_url.short_url(&link.slug);
    if !style.smallest {
        return Ok(format!("{short_url}?{SCAN_QUERY}"));
    }

    // The alphanumeric mode has only capitals, and takes 5.5 bits for a character instead of 8.
    let uppercase_url = short_url.to_ascii_uppercase();
    let fits_alphanumeric_mode = uppercase_url
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || ALPHANUMERIC_MODE_PUNCTUATION.contains(&byte));
    if !fits_alphanumeric_mode {
        return Ok(short_url);
    }
    // The scheme and host ignore case, but a sub-path does not, so it must be unchanged.
    let base = public_url.origin().to_ascii_uppercase() + &public_url.path("/");
    let Some(uppercase_slug) = uppercase_url.strip_prefix(&base) else {
        return Ok(short_url);
    };
    let reached = links::find_by_route(duan, link.domain, &format!("/{uppercase_slug}")).await?;
    if reached.is_some_and(|reached| reached.workspace == link.workspace && reached.id == link.id) {
        Ok(uppercase_url)
    } else {
        Ok(short_url)
    }
}

/// Loads all that the drawing needs from the database, since drawing runs on a blocking thread.
async fn load_drawing_input(duan: &Duan, link: &Link, style: QrStyle) -> Result<DrawingInput> {
    let logo = load_logo(duan, &style).await?;
    let content = encoded_url(duan, link, &style).await?;
    Ok(DrawingInput {
        content,
        style,
        logo,
    })
}

/// Loads the image file of the style's logo, if it has one.
async fn load_logo(duan: &Duan, style: &QrStyle) -> Result<Option<Bytes>> {
    let Some(id) = style.logo.as_deref().and_then(image::upload_id_from_route) else {
        return Ok(None);
    };
    let mut db = duan.store.read().await?;
    match store::links::images::find(&mut db, id).await? {
        Some(logo) => Ok(Some(logo.data)),
        None => Err(Error::invalid("logo", message!("image-unknown"))),
    }
}

fn file_name(slug: &str, format: Format) -> String {
    let end = slug.floor_char_boundary(MAX_SLUG_BYTES_IN_FILE_NAME);
    let stem = slug[..end].replace('/', "-");
    format!("qr-{stem}.{}", format.extension())
}
