//! The ready-made looks of a QR code. They leave its logo and its size as they are.

use duan_core::model::qr_style::{Corners, QrParameters, SWATCHES};

use crate::web::text::t;

#[derive(Clone, Copy, PartialEq)]
pub enum Preset {
    Classic,
    Soft,
    Dots,
    Leaf,
    Framed,
}

impl Preset {
    pub const ALL: [Self; 5] = [
        Self::Classic,
        Self::Soft,
        Self::Dots,
        Self::Leaf,
        Self::Framed,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Classic => "classic",
            Self::Soft => "soft",
            Self::Dots => "dots",
            Self::Leaf => "leaf",
            Self::Framed => "framed",
        }
    }

    pub fn label(self) -> String {
        match self {
            Self::Classic => t!("qr-preset-classic"),
            Self::Soft => t!("qr-preset-soft"),
            Self::Dots => t!("qr-preset-dots"),
            Self::Leaf => t!("qr-preset-leaf"),
            Self::Framed => t!("qr-scan-me"),
        }
    }

    /// Returns the parts of a style that the preset decides.
    pub fn parameters(self) -> QrParameters {
        let [black, indigo, _, teal, green, ..] = SWATCHES;
        let (foreground, shape, corners) = match self {
            Self::Classic => (black, "square", Corners::Plain),
            Self::Soft => (indigo, "rounded", Corners::Rounded),
            Self::Dots => (teal, "rounded", Corners::Dot),
            Self::Leaf => (green, "rounded", Corners::Leaf),
            Self::Framed => (black, "square", Corners::Rounded),
        };
        QrParameters {
            foreground: Some(foreground.to_owned()),
            background: Some("#ffffff".to_owned()),
            shape: Some(shape.to_owned()),
            corners: Some(corners.name().to_owned()),
            frame: Some((self == Self::Framed).to_string()),
            ..QrParameters::default()
        }
    }
}
