//! Drawing a QR code as SVG, PNG or PDF, and checking it by reading it back.
//!
//! [`drawing`] lays a code out as vector shapes, which [`svg`], [`raster`] and [`pdf`] then write
//! in their formats. A *module* is one of the dark or light squares of a QR code.

pub(crate) mod drawing;
pub(crate) mod lettering;
mod module_grid;
pub(crate) mod pdf;
pub(crate) mod raster;
mod shapes;
pub(crate) mod svg;

use std::str::FromStr;

use crate::{Error, Result};

/// A file format in which a QR code can be downloaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Png,
    Svg,
    Pdf,
}

impl Format {
    pub const ALL: [Self; 3] = [Self::Png, Self::Svg, Self::Pdf];

    /// The file name extension, which is also the format's name in requests.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Svg => "svg",
            Self::Pdf => "pdf",
        }
    }

    /// The value of the Content-Type header for a file in this format.
    pub(crate) fn media_type(self) -> &'static str {
        match self {
            Self::Png => "image/png",
            Self::Svg => "image/svg+xml",
            Self::Pdf => "application/pdf",
        }
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let format = Self::ALL
            .into_iter()
            .find(|format| format.extension() == text);
        format.ok_or_else(|| Error::not_a_choice("format", "png, svg, pdf"))
    }
}

/// Encodes text as an unstyled QR code, and returns its rows of modules, with true for dark.
pub(crate) fn encode_modules(text: &str) -> Result<Vec<Vec<bool>>> {
    let code = fast_qr::QRBuilder::new(text)
        .ecl(fast_qr::ECL::L)
        .build()
        .map_err(|error| Error::with_context("cannot make a QR code", error))?;
    let rows = (0..code.size)
        .map(|row| code[row].iter().map(|module| module.value()).collect())
        .collect();
    Ok(rows)
}
