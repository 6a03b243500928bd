//! QR codes for short links, as PNG and SVG.

use std::fmt::Write;
use std::ops::RangeInclusive;

use axum::http::header;
use axum::response::{IntoResponse, Response};
use fast_qr::{ECL, QRBuilder};

use crate::links::Link;
use crate::{Duan, Error, Result, message};

/// The light margin, in modules, that the standard asks for on every side.
const QUIET_ZONE: usize = 4;
/// The query that a code adds to its short URL, so that scans can be counted.
pub const SCAN_MARK: &str = "qr";
pub const SIZES: RangeInclusive<usize> = 64..=4096;
pub const DEFAULT_SIZE: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Png,
    Svg,
}

#[derive(Debug, Default, serde::Deserialize, utoipa::IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct QrParameters {
    /// Width and height in pixels: 1024 unless given.
    #[param(value_type = Option<u16>, minimum = 64, maximum = 4096)]
    pub size: String,
}

/// The code of a link's short URL, as a reply.
pub fn image(duan: &Duan, link: &Link, format: Format, parameters: &QrParameters) -> Result<Response> {
    let code = QrCode::new(&format!("{}?{SCAN_MARK}", duan.config.public_url.short_url(&link.slug)))?;
    // A PNG needs a pixel for each module.
    let min = if format == Format::Png { code.width.max(*SIZES.start()) } else { *SIZES.start() };
    let max = *SIZES.end();
    let size = match parameters.size.trim() {
        "" => DEFAULT_SIZE,
        typed => (typed.parse().ok().filter(|size| (min..=max).contains(size)))
            .ok_or_else(|| Error::invalid("size", message!("number-range", min = min, max = max)))?,
    };
    Ok(match format {
        Format::Png => {
            ([(header::CONTENT_TYPE, "image/png")], code.png(size).map_err(Error::internal)?).into_response()
        }
        Format::Svg => ([(header::CONTENT_TYPE, "image/svg+xml")], code.svg(size)).into_response(),
    })
}

/// A square of modules, quiet zone included.
struct QrCode {
    width: usize,
    is_dark: Vec<bool>,
}

impl QrCode {
    fn new(text: &str) -> Result<Self> {
        let build = |level: ECL| QRBuilder::new(text).ecl(level).build().map(Box::new);
        let symbol = build(ECL::M).or_else(|_| build(ECL::L));
        let symbol = symbol.map_err(|_| Error::invalid("slug", message!("qr-too-long")))?;
        let width = symbol.size + 2 * QUIET_ZONE;
        let mut is_dark = vec![false; width * width];
        for (index, module) in symbol.data[..symbol.size * symbol.size].iter().enumerate() {
            is_dark[(index / symbol.size + QUIET_ZONE) * width + index % symbol.size + QUIET_ZONE] =
                module.value();
        }
        Ok(Self { width, is_dark })
    }

    fn rows(&self) -> impl Iterator<Item = &[bool]> {
        self.is_dark.chunks(self.width)
    }

    fn svg(&self, size: usize) -> String {
        let mut path = String::new();
        for (y, row) in self.rows().enumerate() {
            let mut x = 0;
            for run in row.chunk_by(|a, b| a == b) {
                if run[0] {
                    let _ = write!(path, "M{x} {y}h{0}v1h-{0}z", run.len());
                }
                x += run.len();
            }
        }
        let width = self.width;
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{size}\" height=\"{size}\" \
             viewBox=\"0 0 {width} {width}\" shape-rendering=\"crispEdges\">\
             <rect width=\"{width}\" height=\"{width}\" fill=\"#fff\"/><path d=\"{path}\"/></svg>\n"
        )
    }

    /// Modules get whole pixels, to stay sharp and equal. What is left over widens the margin.
    fn png(&self, size: usize) -> Result<Vec<u8>, png::EncodingError> {
        let scale = size / self.width;
        let margin = (size - scale * self.width) / 2;
        let row_bytes = size.div_ceil(8);
        let mut pixels = vec![0xFF_u8; row_bytes * size];
        for (y, row) in self.rows().enumerate() {
            let mut line = vec![0xFF_u8; row_bytes];
            for x in (0..scale * self.width).filter(|x| row[x / scale]).map(|x| x + margin) {
                line[x / 8] &= !(0x80 >> (x % 8));
            }
            let lines = pixels.chunks_mut(row_bytes).skip(margin + y * scale).take(scale);
            lines.for_each(|target| target.copy_from_slice(&line));
        }

        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, size as u32, size as u32);
        encoder.set_color(png::ColorType::Grayscale);
        encoder.set_depth(png::BitDepth::One);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&pixels)?;
        writer.finish()?;
        Ok(file)
    }
}
