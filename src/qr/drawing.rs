//! The shapes of a code, which every format then writes out. One unit is one module, from the top left.

use axum::body::Bytes;
use fast_qr::{ECL, QRBuilder, QRCode};
use image::imageops::{self, FilterType};
use image::{DynamicImage, RgbImage, Rgba, RgbaImage};
use tiny_skia::{Path, PathBuilder, Rect};

use super::{lettering, raster};
use crate::model::image::decode;
use crate::model::qr_style::{QrStyle, channels};
use crate::{Error, Result, message};

/// Of the code's width. Level H could mend more, but from version 7 on a logo hides an alignment
/// pattern, and a large one then leads readers astray.
const LOGO_SHARE: f32 = 0.3;
const LOGO_SHARE_OVER_PATTERN: f32 = 0.22;
const SIDE_OF_VERSION_7: usize = 45;
const LOGO_PIXELS: u32 = 600;
/// Of the whole width.
const CAPTION_BAND: f32 = 0.14;
/// Where the handles of a quarter circle's curve lie, as a part of its radius from the corner.
const HANDLE: f32 = 1.0 - 0.552_284_8;

pub(crate) struct Order {
    pub content: String,
    pub style: QrStyle,
    pub logo: Option<Bytes>,
}

pub(crate) struct Drawing {
    /// Margins included.
    pub width: usize,
    /// More than the width if there is a caption.
    pub height: f32,
    pub foreground: [u8; 3],
    pub background: [u8; 3],
    pub modules: Path,
    /// Nothing but whole squares, which are sharp at any size.
    pub is_plain: bool,
    pub caption: Vec<Path>,
    pub logo: Option<(RgbImage, Rect)>,
}

impl Drawing {
    /// Fails unless the drawing reads back as its content.
    pub fn new(order: &Order) -> Result<Self> {
        let Order {
            content,
            style,
            logo,
        } = order;
        let symbol = encode(order)?;
        let (side, margin) = (symbol.size, style.margin);
        let (width, background) = (side + 2 * margin, channels(&style.background));
        let share = if side < SIDE_OF_VERSION_7 {
            LOGO_SHARE
        } else {
            LOGO_SHARE_OVER_PATTERN
        };
        // Odd, as the side is, so that it is centred on whole modules.
        let hole_side = if logo.is_some() {
            ((side as f32 * share) as usize - 1) | 1
        } else {
            0
        };
        let hole = (side - hole_side).div_ceil(2)..(side + hole_side).div_ceil(2);
        let is_dark = |x: usize, y: usize| {
            x < side
                && y < side
                && symbol.data[y * side + x].value()
                && !(hole.contains(&x) && hole.contains(&y))
        };

        let band = if style.caption.is_some() {
            width as f32 * CAPTION_BAND
        } else {
            0.0
        };
        let caption = style.caption.as_deref().zip(Rect::from_xywh(
            0.05 * width as f32,
            width as f32,
            0.9 * width as f32,
            0.75 * band,
        ));
        let logo = logo.as_deref().map(|data| {
            place_logo(
                &decode(data)?.1,
                background,
                width as f32 / 2.0,
                hole_side as f32 - 0.8,
            )
        });
        let drawing = Self {
            width,
            height: width as f32 + band,
            foreground: channels(&style.foreground),
            background,
            modules: modules(side, margin as f32, style.is_rounded(), is_dark)
                .ok_or_else(|| Error::internal("an empty QR code"))?,
            is_plain: !style.is_rounded() && logo.is_none(),
            caption: caption
                .map(|(text, area)| lettering::outlines(text, area))
                .transpose()?
                .unwrap_or_default(),
            logo: logo.transpose()?,
        };
        if raster::read_back(&drawing).as_ref() != Some(content) {
            return Err(Error::invalid(
                if drawing.logo.is_some() {
                    "logo"
                } else {
                    "foreground"
                },
                message!("qr-unreadable"),
            ));
        }
        Ok(drawing)
    }
}

fn encode(
    Order {
        content,
        style,
        logo,
    }: &Order,
) -> Result<Box<QRCode>> {
    let levels: &[ECL] = match style.level.as_str() {
        _ if logo.is_some() => &[ECL::H],
        "L" => &[ECL::L],
        "M" => &[ECL::M],
        "Q" => &[ECL::Q],
        "H" => &[ECL::H],
        _ if style.smallest => &[ECL::L],
        _ => &[ECL::M, ECL::L],
    };
    let symbol = levels.iter().find_map(|level| {
        QRBuilder::new(content.as_str())
            .ecl(*level)
            .build()
            .ok()
            .map(Box::new)
    });
    symbol.ok_or_else(|| Error::invalid("level", message!("qr-too-long")))
}

/// One shape for each run of a row. Only corners that touch no other module are rounded.
fn modules(
    side: usize,
    margin: f32,
    is_rounded: bool,
    is_dark: impl Fn(usize, usize) -> bool,
) -> Option<Path> {
    let mut path = PathBuilder::new();
    for y in 0..side {
        for first in (0..side).filter(|x| is_dark(*x, y) && !is_dark(x.wrapping_sub(1), y)) {
            let last = (first..).find(|x| !is_dark(x + 1, y))?;
            let (left, right, top, bottom) = (
                first as f32 + margin,
                last as f32 + margin + 1.0,
                y as f32 + margin,
                y as f32 + margin + 1.0,
            );
            // Clockwise: each corner, the module beyond it, and the direction in which the outline arrives.
            let corners = [
                ((left, top), (first, y.wrapping_sub(1)), (0.0, -1.0)),
                ((right, top), (last, y.wrapping_sub(1)), (1.0, 0.0)),
                ((right, bottom), (last, y + 1), (0.0, 1.0)),
                ((left, bottom), (first, y + 1), (-1.0, 0.0)),
            ];
            for (index, ((x, y), beyond, (dx, dy))) in corners.into_iter().enumerate() {
                let radius = if is_rounded && !is_dark(beyond.0, beyond.1) {
                    0.5
                } else {
                    0.0
                };
                let go_to = if index == 0 {
                    PathBuilder::move_to
                } else {
                    PathBuilder::line_to
                };
                go_to(&mut path, x - dx * radius, y - dy * radius);
                if radius > 0.0 {
                    let handle = radius * HANDLE;
                    path.cubic_to(
                        x - dx * handle,
                        y - dy * handle,
                        x - dy * handle,
                        y + dx * handle,
                        x - dy * radius,
                        y + dx * radius,
                    );
                }
            }
            path.close();
        }
    }
    path.finish()
}

/// On the background's colour, so that no format needs transparency, and fitted into a square.
fn place_logo(
    logo: &DynamicImage,
    [red, green, blue]: [u8; 3],
    centre: f32,
    side: f32,
) -> Result<(RgbImage, Rect)> {
    let mut flat = RgbaImage::from_pixel(
        logo.width(),
        logo.height(),
        Rgba([red, green, blue, u8::MAX]),
    );
    imageops::overlay(&mut flat, &logo.to_rgba8(), 0, 0);
    let (flat, longest) = (DynamicImage::from(flat), logo.width().max(logo.height()));
    let flat = if longest > LOGO_PIXELS {
        flat.resize(LOGO_PIXELS, LOGO_PIXELS, FilterType::Triangle)
    } else {
        flat
    };
    let [width, height] =
        [logo.width(), logo.height()].map(|pixels| side * pixels as f32 / longest as f32);
    let area = Rect::from_xywh(centre - width / 2.0, centre - height / 2.0, width, height);
    Ok((
        flat.into_rgb8(),
        area.ok_or_else(|| Error::invalid("logo", message!("image-unreadable")))?,
    ))
}
