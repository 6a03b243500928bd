//! Image files: decoding them, and how links refer to them.
//!
//! A link stores an external image as its URL. It stores an upload as a *route*, which is a path
//! relative to the site's public URL, so that the reference outlives a change of that URL.

use std::io::Cursor;

use axum::body::Bytes;
use image::codecs::jpeg::JpegEncoder;
use image::{
    DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, ImageResult, Limits, Rgba,
    RgbaImage, imageops,
};

use super::error::RefusalKind;
use super::public_url::PublicUrl;
use crate::{Error, Result, message};

const UPLOAD_FORMATS: [ImageFormat; 3] = [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::WebP];
const MAX_SIDE_PIXELS: u32 = 4096;
/// Networks show a card's picture at up to this width.
const CARD_SIDE_PIXELS: u32 = 1200;
/// WhatsApp shows no picture of 600 KB or more.
const MAX_CARD_BYTES: usize = 550_000;
/// These are tried in turn until a picture is small enough. Even noise is at the last.
const JPEG_QUALITIES: [u8; 4] = [85, 65, 40, 15];
/// An upload's route is this prefix and its id. The prefix lies outside `/-/`, which robots.txt
/// closes to the crawlers that fetch preview cards.
pub(crate) const ROUTE_PREFIX: &str = "/api/v1/images/";

/// An image file.
pub struct Image {
    pub media_type: String,
    pub data: Bytes,
}

/// The content of an image file.
pub(crate) struct DecodedImage {
    pub format: ImageFormat,
    pub pixels: DynamicImage,
}

/// Decodes an image, and rotates it as its EXIF orientation says. The format is detected from the
/// content, whatever the file's name or media type claims.
pub(crate) fn decode(data: &[u8]) -> Result<DecodedImage> {
    let image = decode_within_limits(data).map_err(explain)?;
    if !UPLOAD_FORMATS.contains(&image.format) {
        return Err(Error::refused(
            RefusalKind::InvalidField,
            message!("image-unreadable"),
        ));
    }
    Ok(image)
}

/// Draws an upload anew for anyone to see: small enough for every network's preview card, and without
/// the metadata of the file, which may tell where a photo was taken.
pub(crate) fn prepare_for_serving(data: &[u8]) -> Result<Image> {
    let DecodedImage { format, mut pixels } = decode(data)?;
    if pixels.width().max(pixels.height()) > CARD_SIDE_PIXELS {
        pixels = pixels.thumbnail(CARD_SIDE_PIXELS, CARD_SIDE_PIXELS);
    }
    let file = |format: ImageFormat, data: Vec<u8>| Image {
        media_type: format.to_mime_type().to_owned(),
        data: data.into(),
    };
    // A drawing keeps its sharp edges and its transparency, unless that takes too many bytes.
    if format != ImageFormat::Jpeg {
        let mut png = Vec::new();
        pixels
            .write_to(Cursor::new(&mut png), ImageFormat::Png)
            .map_err(Error::internal)?;
        if png.len() <= MAX_CARD_BYTES {
            return Ok(file(ImageFormat::Png, png));
        }
    }
    let jpeg = encode_small_jpeg(&pixels).map_err(Error::internal)?;
    Ok(file(ImageFormat::Jpeg, jpeg))
}

/// Puts the image on white, and encodes it at the best quality that fits on a card.
fn encode_small_jpeg(pixels: &DynamicImage) -> ImageResult<Vec<u8>> {
    let mut on_white = RgbaImage::from_pixel(pixels.width(), pixels.height(), Rgba([u8::MAX; 4]));
    imageops::overlay(&mut on_white, &pixels.to_rgba8(), 0, 0);
    let opaque = DynamicImage::from(DynamicImage::from(on_white).into_rgb8());
    let mut jpeg = Vec::new();
    for quality in JPEG_QUALITIES {
        jpeg.clear();
        opaque.write_with_encoder(JpegEncoder::new_with_quality(&mut jpeg, quality))?;
        if jpeg.len() <= MAX_CARD_BYTES {
            break;
        }
    }
    Ok(jpeg)
}

/// Decodes a site's icon, which unlike an upload may be an ICO file.
pub(crate) fn decode_icon(data: &[u8]) -> Result<DynamicImage> {
    Ok(decode_within_limits(data).map_err(explain)?.pixels)
}

fn explain(error: ImageError) -> Error {
    let reason = match error {
        ImageError::Limits(_) => {
            message!("image-too-many-pixels", limit = MAX_SIDE_PIXELS as usize)
        }
        _ => message!("image-unreadable"),
    };
    Error::refused(RefusalKind::InvalidField, reason)
}

fn decode_within_limits(data: &[u8]) -> ImageResult<DecodedImage> {
    let format = image::guess_format(data)?;
    let mut limits = Limits::default();
    limits.max_image_width = Some(MAX_SIDE_PIXELS);
    limits.max_image_height = Some(MAX_SIDE_PIXELS);
    let mut reader = ImageReader::with_format(Cursor::new(data), format);
    reader.limits(limits);

    let mut decoder = reader.into_decoder()?;
    let orientation = decoder.orientation()?;
    let mut pixels = DynamicImage::from_decoder(decoder)?;
    pixels.apply_orientation(orientation);
    Ok(DecodedImage { format, pixels })
}

/// Returns the route to store for the URL of an upload, or `None` for any other URL.
pub fn upload_route(public_url: &PublicUrl, url: &str) -> Option<String> {
    let route = url.trim().strip_prefix(&public_url.to_string())?;
    route.starts_with(ROUTE_PREFIX).then(|| route.to_owned())
}

/// Returns the absolute URL of an image that is stored as a route or as a URL.
pub fn absolute_url(public_url: &PublicUrl, stored: &str) -> String {
    if stored.starts_with(ROUTE_PREFIX) {
        format!("{public_url}{stored}")
    } else {
        stored.to_owned()
    }
}

/// Returns the id of the upload that a stored route names, or `None` for an external URL.
pub(crate) fn upload_id_from_route(stored: &str) -> Option<&str> {
    stored.strip_prefix(ROUTE_PREFIX)
}
