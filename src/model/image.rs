//! An uploaded image, and the route under which it is served.

use std::io::Cursor;

use axum::body::Bytes;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

use super::error::RefusalKind;
use super::public_url::PublicUrl;
use crate::{Error, Result, message};

const MAX_SIDE: u32 = 4096;
/// Outside `/-/`, which robots.txt closes to the crawlers that fetch cards.
pub(crate) const FOLDER: &str = "/api/v1/images/";

pub struct Image {
    pub media_type: String,
    pub data: Bytes,
}

/// By its content, whatever its name or type says, and turned as its camera noted.
pub(crate) fn decode(data: &[u8]) -> Result<(ImageFormat, DynamicImage)> {
    let decode = || {
        let format = image::guess_format(data)?;
        let (mut reader, mut limits) = (
            ImageReader::with_format(Cursor::new(data), format),
            Limits::default(),
        );
        (limits.max_image_width, limits.max_image_height) = (Some(MAX_SIDE), Some(MAX_SIDE));
        reader.limits(limits);
        let mut decoder = reader.into_decoder()?;
        let orientation = decoder.orientation()?;
        let mut picture = DynamicImage::from_decoder(decoder)?;
        picture.apply_orientation(orientation);
        Ok((format, picture))
    };
    decode().map_err(|error| {
        let is_too_large = matches!(error, ImageError::Limits(_));
        let reason = if is_too_large {
            message!("image-too-many-pixels", limit = MAX_SIDE as usize)
        } else {
            message!("image-unreadable")
        };
        Error::refused(RefusalKind::InvalidField, reason)
    })
}

/// How an upload's address is stored: as a route, which outlives a change of the public URL.
pub fn route_of(public_url: &PublicUrl, address: &str) -> Option<String> {
    let route = address.trim().strip_prefix(&public_url.to_string())?;
    route.starts_with(FOLDER).then(|| route.to_owned())
}

/// The whole address of a picture that is stored as a route or as an address.
pub fn address(public_url: &PublicUrl, stored: &str) -> String {
    if stored.starts_with(FOLDER) {
        format!("{public_url}{stored}")
    } else {
        stored.to_owned()
    }
}

pub(crate) fn id_in(stored: &str) -> Option<&str> {
    stored.strip_prefix(FOLDER)
}
