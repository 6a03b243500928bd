//! Drawing a QR code as SVG, PNG or PDF, and checking it by reading it back.

pub(crate) mod drawing;
pub(crate) mod lettering;
pub(crate) mod pdf;
pub(crate) mod raster;
pub(crate) mod svg;

use std::str::FromStr;

use crate::{Error, Result, message};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Png,
    Svg,
    Pdf,
}

impl Format {
    pub const ALL: [Self; 3] = [Self::Png, Self::Svg, Self::Pdf];

    pub fn extension(self) -> &'static str {
        ["png", "svg", "pdf"][self as usize]
    }

    pub(crate) fn media_type(self) -> &'static str {
        ["image/png", "image/svg+xml", "application/pdf"][self as usize]
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        (Self::ALL
            .into_iter()
            .find(|format| format.extension() == text))
        .ok_or_else(|| {
            Error::invalid(
                "format",
                message!("not-a-choice", choices = "png, svg, pdf"),
            )
        })
    }
}

/// A plain code as rows of modules, true where they are dark.
pub(crate) fn modules(text: &str) -> Result<Vec<Vec<bool>>> {
    let code = fast_qr::QRBuilder::new(text)
        .ecl(fast_qr::ECL::L)
        .build()
        .map_err(|error| Error::with_context("cannot make a QR code", error))?;
    Ok((0..code.size)
        .map(|row| code[row].iter().map(|module| module.value()).collect())
        .collect())
}
