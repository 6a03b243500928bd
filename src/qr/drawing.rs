//! Laying out a QR code with its logo and caption, as shapes that every file format can write.
//!
//! The unit of all lengths is one module (one square of the code), and the origin is the top left.

use axum::body::Bytes;
use fast_qr::Mask;
use image::imageops::{self, FilterType};
use image::{DynamicImage, RgbImage, Rgba, RgbaImage};
use tiny_skia::{Path, PathBuilder, Rect};

use super::module_grid::ModuleGrid;
use super::shapes::RoundedRect;
use super::{lettering, raster};
use crate::model::image::decode;
use crate::model::qr_style::{Corners, QrStyle, rgb_channels};
use crate::{Error, Result, message};

/// Now and then a code's pattern misleads the reader, when a logo and styled corners leave it little
/// room for error. The same content is then drawn under these masks, each of which gives another pattern.
const OTHER_MASKS: [Mask; 3] = [Mask::Checkerboard, Mask::DiagonalLines, Mask::Meadow];
/// A logo whose longer side has more pixels than this is scaled down.
const MAX_LOGO_PIXELS: u32 = 600;
/// The gap between a logo and each edge of its hole.
const LOGO_PADDING: f32 = 0.4;

const FRAME_THICKNESS: usize = 1;
const FRAME_RADIUS: f32 = 2.0;
/// A frame is at least this far from the code, or readers would take it for a part of that.
const MIN_MARGIN_IN_FRAME: usize = 3;

/// The height of the band that holds the caption, as a share of the drawing's width.
const CAPTION_BAND_SHARE: f32 = 0.14;
/// The space to the left of the caption, as a share of the drawing's width.
const CAPTION_LEFT_SHARE: f32 = 0.05;
/// The greatest width of the caption, as a share of the drawing's width.
const CAPTION_WIDTH_SHARE: f32 = 0.9;
/// The height of the caption's line, as a share of its band.
const CAPTION_HEIGHT_SHARE: f32 = 0.75;

/// Everything that is needed to draw a code.
pub(crate) struct DrawingInput {
    /// The text to encode.
    pub content: String,
    pub style: QrStyle,
    /// The image file of the style's logo.
    pub logo: Option<Bytes>,
}

/// A QR code that is laid out, and known to be readable.
pub(crate) struct Drawing {
    /// The width, including the margins.
    pub width: usize,
    /// The height, which is more than the width if there is a caption.
    pub height: f32,
    /// The colour of the modules, as red, green and blue.
    pub foreground: [u8; 3],
    pub background: [u8; 3],
    /// The outline of the dark modules.
    pub modules: Path,
    /// Whether the code has nothing but whole squares, which are sharp at any size.
    pub has_only_squares: bool,
    /// The frame and the glyphs of the caption, in the order in which they are drawn.
    pub decorations: Vec<Shape>,
    pub logo: Option<Logo>,
}

/// An outline that is filled with one colour.
pub(crate) struct Shape {
    pub outline: Path,
    pub colour: [u8; 3],
}

/// An opaque logo, and the area of the drawing that it fills.
pub(crate) struct Logo {
    pub image: RgbImage,
    pub area: Rect,
}

impl Drawing {
    /// Lays out the code. It fails unless a QR reader gets the content back from the result.
    pub fn new(input: &DrawingInput) -> Result<Self> {
        let other_grids = OTHER_MASKS.into_iter().filter_map(|mask| {
            ModuleGrid::encode(input)
                .ok()?
                .with_mask(&input.content, mask)
        });
        for grid in std::iter::once(ModuleGrid::encode(input)?).chain(other_grids) {
            let drawing = Self::lay_out(input, &grid)?;
            if raster::read_back(&drawing).as_ref() == Some(&input.content) {
                return Ok(drawing);
            }
        }
        let likely_cause = if input.logo.is_some() {
            "logo"
        } else {
            "foreground"
        };
        Err(Error::invalid(likely_cause, message!("qr-unreadable")))
    }

    fn lay_out(input: &DrawingInput, grid: &ModuleGrid) -> Result<Self> {
        let style = &input.style;
        let border = if style.frame {
            FRAME_THICKNESS + style.margin.max(MIN_MARGIN_IN_FRAME)
        } else {
            style.margin
        };
        let width = grid.side() + 2 * border;
        let foreground = rgb_channels(&style.foreground);
        let background = rgb_channels(&style.background);
        let modules = grid
            .outline(border as f32, style.is_rounded())
            .ok_or_else(|| Error::internal("an empty QR code"))?;

        let mut height = width as f32;
        let mut glyphs = Vec::new();
        if let Some(text) = &style.caption {
            let band_height = width as f32 * CAPTION_BAND_SHARE;
            height += band_height;
            glyphs = lay_out_caption(text, width as f32, band_height)?;
        }
        let mut decorations = Vec::new();
        let mut caption_colour = foreground;
        if style.frame
            && let Some(outline) = frame_outline(width as f32, height)
        {
            decorations.push(Shape {
                outline,
                colour: foreground,
            });
            caption_colour = background;
        }
        decorations.extend(glyphs.into_iter().map(|outline| Shape {
            outline,
            colour: caption_colour,
        }));

        let mut logo = None;
        if let Some(file) = &input.logo {
            let image = decode(file)?.pixels;
            let centre = width as f32 / 2.0;
            let max_side = grid.hole_side() as f32 - 2.0 * LOGO_PADDING;
            logo = Some(Logo {
                image: flatten_and_shrink(&image, background),
                area: logo_area(&image, centre, max_side)?,
            });
        }

        Ok(Self {
            width,
            height,
            foreground,
            background,
            modules,
            has_only_squares: !style.is_rounded()
                && style.corners == Corners::Plain
                && logo.is_none(),
            decorations,
            logo,
        })
    }
}

/// Returns a frame that fills the drawing, apart from a square window for the code.
fn frame_outline(width: f32, height: f32) -> Option<Path> {
    let thickness = FRAME_THICKNESS as f32;
    let outside = RoundedRect {
        left: 0.0,
        top: 0.0,
        width,
        height,
        radii: [FRAME_RADIUS; 4],
    };
    let window = RoundedRect {
        left: thickness,
        top: thickness,
        width: width - 2.0 * thickness,
        height: width - 2.0 * thickness,
        radii: [FRAME_RADIUS - thickness; 4],
    };
    let mut path = PathBuilder::new();
    outside.fill(&mut path);
    window.cut_out(&mut path);
    path.finish()
}

/// Returns the outlines of a caption, in the band beneath a code that is `width` wide and high.
fn lay_out_caption(text: &str, width: f32, band_height: f32) -> Result<Vec<Path>> {
    let area = Rect::from_xywh(
        CAPTION_LEFT_SHARE * width,
        width,
        CAPTION_WIDTH_SHARE * width,
        CAPTION_HEIGHT_SHARE * band_height,
    );
    match area {
        Some(area) => lettering::outlines(text, area),
        None => Ok(Vec::new()),
    }
}

/// Puts the logo on the background colour, so that no file format needs transparency, and scales
/// it down if it is large.
fn flatten_and_shrink(logo: &DynamicImage, [red, green, blue]: [u8; 3]) -> RgbImage {
    let background = Rgba([red, green, blue, u8::MAX]);
    let mut canvas = RgbaImage::from_pixel(logo.width(), logo.height(), background);
    imageops::overlay(&mut canvas, &logo.to_rgba8(), 0, 0);
    let mut opaque = DynamicImage::from(canvas);
    if logo.width().max(logo.height()) > MAX_LOGO_PIXELS {
        opaque = opaque.resize(MAX_LOGO_PIXELS, MAX_LOGO_PIXELS, FilterType::Triangle);
    }
    opaque.into_rgb8()
}

/// Returns the centred area with the logo's proportions whose longer side is `max_side`.
fn logo_area(logo: &DynamicImage, centre: f32, max_side: f32) -> Result<Rect> {
    let longer_side_pixels = logo.width().max(logo.height()) as f32;
    let width = max_side * logo.width() as f32 / longer_side_pixels;
    let height = max_side * logo.height() as f32 / longer_side_pixels;
    Rect::from_xywh(centre - width / 2.0, centre - height / 2.0, width, height)
        .ok_or_else(|| Error::invalid("logo", message!("image-unreadable")))
}
