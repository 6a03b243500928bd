//! A drawing in pixels: as a PNG, and for reading it back.

use image::RgbImage;
use tiny_skia::{
    Color, FillRule, FilterQuality, IntSize, Paint, Pattern, Pixmap, SpreadMode, Transform,
};

use super::drawing::Drawing;
use crate::model::qr_style::QrStyle;
use crate::{Error, Result, message};

/// Curves and a logo's edge need room, or they blur into their neighbours.
const PIXELS_PER_STYLED_MODULE: usize = 3;

pub(crate) fn check_size(drawing: &Drawing, size: usize) -> Result<()> {
    let min = drawing.width
        * if drawing.is_plain {
            1
        } else {
            PIXELS_PER_STYLED_MODULE
        };
    if size < min {
        Err(Error::invalid(
            "size",
            message!("number-range", min = min, max = *QrStyle::SIZES.end()),
        ))
    } else {
        Ok(())
    }
}

/// Modules get whole pixels, to stay sharp and equal. What is left over widens the margin.
pub(crate) fn png(drawing: &Drawing, size: usize) -> Result<Vec<u8>> {
    check_size(drawing, size)?;
    let picture = paint(drawing, size, size / drawing.width)
        .ok_or_else(|| Error::internal("an empty picture"))?;
    let (width, height, mut pixels) = (picture.width(), picture.height(), picture.take());
    // Opaque throughout, so the fourth channel can go. In place, since a picture can have 80 MB.
    let count = pixels.len() / 4;
    (0..count).for_each(|pixel| pixels.copy_within(4 * pixel..4 * pixel + 3, 3 * pixel));
    encode(width, height, &pixels[..3 * count])
}

pub(super) fn encode(width: u32, height: u32, rgb: &[u8]) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let written = encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(rgb).and_then(|()| writer.finish()));
    written.map(|()| file).map_err(Error::internal)
}

/// What a reader makes of the drawing, on paper of its background's colour. The reader has blind
/// spots at some scales that a moving camera has not, so it gets a few.
pub(super) fn read_back(drawing: &Drawing) -> Option<String> {
    [4, 7, 10].into_iter().find_map(|scale| {
        let picture = paint(drawing, (drawing.width + 8) * scale, scale)?;
        let (width, height) = (picture.width() as usize, picture.height() as usize);
        let grey = |pixel: &[u8]| {
            ((3 * u32::from(pixel[0]) + 6 * u32::from(pixel[1]) + u32::from(pixel[2])) / 10) as u8
        };
        let mut prepared = rqrr::PreparedImage::prepare_from_greyscale(width, height, |x, y| {
            grey(&picture.data()[4 * (y * width + x)..])
        });
        prepared
            .detect_grids()
            .iter()
            .find_map(|grid| Some(grid.decode().ok()?.1))
    })
}

fn paint(drawing: &Drawing, size: usize, scale: usize) -> Option<Pixmap> {
    let colour = |[red, green, blue]: [u8; 3]| Color::from_rgba8(red, green, blue, u8::MAX);
    let (offset, band) = (
        ((size - scale * drawing.width) / 2) as f32,
        (drawing.height - drawing.width as f32) * scale as f32,
    );
    let mut picture = Pixmap::new(size as u32, size as u32 + band as u32)?;
    picture.fill(colour(drawing.background));
    let (place, mut ink) = (
        Transform::from_row(scale as f32, 0.0, 0.0, scale as f32, offset, offset),
        Paint::default(),
    );
    ink.set_color(colour(drawing.foreground));
    for path in [&drawing.modules].into_iter().chain(&drawing.caption) {
        picture.fill_path(path, &ink, FillRule::Winding, place, None);
    }
    if let Some((logo, area)) = &drawing.logo {
        let logo = fitted(
            logo,
            (area.width() * scale as f32) as u32,
            (area.height() * scale as f32) as u32,
        )?;
        let fit = Transform::from_row(
            area.width() / logo.width() as f32,
            0.0,
            0.0,
            area.height() / logo.height() as f32,
            area.x(),
            area.y(),
        );
        let shader = Pattern::new(
            logo.as_ref(),
            SpreadMode::Pad,
            FilterQuality::Bilinear,
            1.0,
            fit,
        );
        picture.fill_rect(
            *area,
            &Paint {
                shader,
                ..Paint::default()
            },
            place,
            None,
        );
    }
    Some(picture)
}

/// Shrunk beforehand, since a pattern that is drawn much smaller skips pixels.
fn fitted(logo: &RgbImage, width: u32, height: u32) -> Option<Pixmap> {
    let small = image::imageops::thumbnail(
        logo,
        width.clamp(1, logo.width()),
        height.clamp(1, logo.height()),
    );
    let size = IntSize::from_wh(small.width(), small.height())?;
    Pixmap::from_vec(
        image::DynamicImage::from(small).into_rgba8().into_raw(),
        size,
    )
}
