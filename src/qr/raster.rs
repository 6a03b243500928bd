//! Rendering a QR code to pixels: for a PNG file, and to check that a reader can decode it.

use image::{DynamicImage, RgbImage, imageops};
use tiny_skia::{
    Color, FillRule, FilterQuality, IntSize, Paint, Path, Pattern, Pixmap, SpreadMode, Transform,
};

use super::drawing::{Drawing, Logo};
use crate::model::qr_style::QrStyle;
use crate::{Error, Result, message};

const RGB_BYTES: usize = 3;
const RGBA_BYTES: usize = 4;
/// Rounded corners and a logo's edge need this many pixels for each module (one square of the
/// code), or they blur into their neighbours.
const MIN_PIXELS_PER_STYLED_MODULE: usize = 3;
/// The pixels per module at which a code is read back. The reader has blind spots at some scales,
/// which a moving camera has not, so it gets several.
const READ_BACK_SCALES: [usize; 3] = [4, 7, 10];
/// How many modules of blank paper surround a code on each side when it is read back.
const READ_BACK_MARGIN: usize = 4;

/// Refuses a width in pixels that is too small for the drawing.
pub(crate) fn check_size(drawing: &Drawing, size: usize) -> Result<()> {
    let min_size = if drawing.has_only_squares {
        drawing.width
    } else {
        drawing.width * MIN_PIXELS_PER_STYLED_MODULE
    };
    if size < min_size {
        let reason = message!("number-range", min = min_size, max = *QrStyle::SIZES.end());
        return Err(Error::invalid("size", reason));
    }
    Ok(())
}

/// Renders a PNG that is `size` pixels wide.
///
/// Each module gets a whole number of pixels, so that all are sharp and equal. The pixels that are
/// left over widen the margin.
pub(crate) fn render_png(drawing: &Drawing, size: usize) -> Result<Vec<u8>> {
    check_size(drawing, size)?;
    let pixels_per_module = size / drawing.width;
    let pixmap = rasterize(drawing, size, pixels_per_module)
        .ok_or_else(|| Error::internal("an empty image"))?;
    let width = pixmap.width();
    let height = pixmap.height();
    encode_png(width, height, &into_rgb(pixmap))
}

/// Encodes pixels of three bytes each as a PNG file.
pub(super) fn encode_png(width: u32, height: u32, rgb: &[u8]) -> Result<Vec<u8>> {
    let encoding_error = |error| Error::with_context("cannot encode a PNG", error);
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header().map_err(encoding_error)?;
    writer.write_image_data(rgb).map_err(encoding_error)?;
    writer.finish().map_err(encoding_error)?;
    Ok(file)
}

/// Returns the text that a QR reader decodes from the drawing, when that is on paper of its
/// background colour.
pub(super) fn read_back(drawing: &Drawing) -> Option<String> {
    READ_BACK_SCALES
        .into_iter()
        .find_map(|scale| read_back_at_scale(drawing, scale))
}

fn read_back_at_scale(drawing: &Drawing, pixels_per_module: usize) -> Option<String> {
    let size = (drawing.width + 2 * READ_BACK_MARGIN) * pixels_per_module;
    let pixmap = rasterize(drawing, size, pixels_per_module)?;
    let width = pixmap.width() as usize;
    let height = pixmap.height() as usize;
    let (pixels, _remainder) = pixmap.data().as_chunks::<RGBA_BYTES>();
    let grey_at = |x, y| to_grey(pixels[y * width + x]);
    let mut prepared = rqrr::PreparedImage::prepare_from_greyscale(width, height, grey_at);
    for grid in prepared.detect_grids() {
        if let Ok((_metadata, text)) = grid.decode() {
            return Some(text);
        }
    }
    None
}

/// Approximates a pixel's brightness as 30% red, 60% green and 10% blue.
fn to_grey([red, green, blue, _alpha]: [u8; RGBA_BYTES]) -> u8 {
    ((3 * u32::from(red) + 6 * u32::from(green) + u32::from(blue)) / 10) as u8
}

/// Drops the alpha channel of an opaque image. It works in place, since an image can have 80 MB.
fn into_rgb(pixmap: Pixmap) -> Vec<u8> {
    let mut bytes = pixmap.take();
    let pixel_count = bytes.len() / RGBA_BYTES;
    for pixel in 0..pixel_count {
        let source = pixel * RGBA_BYTES;
        bytes.copy_within(source..source + RGB_BYTES, pixel * RGB_BYTES);
    }
    bytes.truncate(pixel_count * RGB_BYTES);
    bytes
}

/// Paints the code in the centre of a square of `size` pixels, which a caption extends downwards.
/// Returns `None` if the image or its logo would have no pixels.
fn rasterize(drawing: &Drawing, size: usize, pixels_per_module: usize) -> Option<Pixmap> {
    let scale = pixels_per_module as f32;
    let caption_height = (drawing.height - drawing.width as f32) * scale;
    let mut pixmap = Pixmap::new(size as u32, size as u32 + caption_height as u32)?;
    pixmap.fill(opaque_colour(drawing.background));

    let offset = ((size - pixels_per_module * drawing.width) / 2) as f32;
    let modules_to_pixels = Transform::from_row(scale, 0.0, 0.0, scale, offset, offset);
    let mut fill = |path: &Path, colour: [u8; 3]| {
        let mut paint = Paint::default();
        paint.set_color(opaque_colour(colour));
        pixmap.fill_path(path, &paint, FillRule::Winding, modules_to_pixels, None);
    };
    fill(&drawing.modules, drawing.foreground);
    for shape in &drawing.decorations {
        fill(&shape.outline, shape.colour);
    }
    if let Some(logo) = &drawing.logo {
        paint_logo(&mut pixmap, logo, scale, modules_to_pixels)?;
    }
    Some(pixmap)
}

/// Fills the logo's area with its image. Returns `None` if the logo would have no pixels.
fn paint_logo(
    pixmap: &mut Pixmap,
    logo: &Logo,
    pixels_per_module: f32,
    modules_to_pixels: Transform,
) -> Option<()> {
    let area = logo.area;
    // The logo is shrunk beforehand, since a pattern that is drawn much smaller skips pixels.
    let width = (area.width() * pixels_per_module) as u32;
    let height = (area.height() * pixels_per_module) as u32;
    let shrunk = shrink(&logo.image, width, height)?;

    let scale_x = area.width() / shrunk.width() as f32;
    let scale_y = area.height() / shrunk.height() as f32;
    let logo_to_area = Transform::from_row(scale_x, 0.0, 0.0, scale_y, area.x(), area.y());
    let opacity = 1.0;
    let shader = Pattern::new(
        shrunk.as_ref(),
        SpreadMode::Pad,
        FilterQuality::Bilinear,
        opacity,
        logo_to_area,
    );
    let paint = Paint {
        shader,
        ..Paint::default()
    };
    pixmap.fill_rect(area, &paint, modules_to_pixels, None);
    Some(())
}

/// Scales an image down to the given size. It never enlarges the image.
fn shrink(image: &RgbImage, width: u32, height: u32) -> Option<Pixmap> {
    let width = width.clamp(1, image.width());
    let height = height.clamp(1, image.height());
    let thumbnail = imageops::thumbnail(image, width, height);
    let size = IntSize::from_wh(thumbnail.width(), thumbnail.height())?;
    let rgba = DynamicImage::from(thumbnail).into_rgba8();
    Pixmap::from_vec(rgba.into_raw(), size)
}

fn opaque_colour([red, green, blue]: [u8; 3]) -> Color {
    Color::from_rgba8(red, green, blue, u8::MAX)
}
