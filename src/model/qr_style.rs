//! How a QR code looks.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::image;
use super::public_url::PublicUrl;
use super::text::line;
use crate::{Error, Result, message};

/// The query that a code adds to its short URL, so that scans can be counted.
pub const SCAN_MARK: &str = "qr";

pub const LEVELS: [&str; 5] = ["auto", "L", "M", "Q", "H"];
pub const SHAPES: [&str; 2] = ["square", "rounded"];
/// The light margin, in modules, that the standard asks for on every side.
const QUIET_ZONE: usize = 4;
const MAX_CAPTION_CHARACTERS: usize = 60;
/// As WCAG measures it. Cameras in poor light need about as much as eyes do.
const GOOD_CONTRAST: f32 = 4.5;
const SMALLEST_GOOD_MODULE_MILLIMETRES: f32 = 0.4;

/// How a link's QR code looks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default)]
#[schema(as = QrStyle)]
pub struct QrStyle {
    /// The width of a PNG or SVG in pixels, from 64 to 4,096.
    pub size: usize,
    /// The width of a PDF, from 10 to 2,000.
    pub millimetres: usize,
    /// In modules, from 0 to 16.
    pub margin: usize,
    /// Error correction: `L`, `M`, `Q`, `H`, or `auto` for M, and L for the smallest code. A logo makes it H.
    pub level: String,
    /// Of the modules and the caption, such as `#1b1c22`.
    pub foreground: String,
    pub background: String,
    /// `square` or `rounded`.
    pub shape: String,
    /// The address of an upload, to show in the centre.
    pub logo: Option<String>,
    /// Up to 60 characters beneath the code.
    pub caption: Option<String>,
    /// Leaves out `?qr`, so that scans count as plain clicks, and uses capitals where the slug allows.
    pub smallest: bool,
}

impl Default for QrStyle {
    fn default() -> Self {
        Self {
            size: 1024,
            millimetres: 40,
            margin: QUIET_ZONE,
            level: LEVELS[0].to_owned(),
            foreground: "#000000".to_owned(),
            background: "#ffffff".to_owned(),
            shape: SHAPES[0].to_owned(),
            logo: None,
            caption: None,
            smallest: false,
        }
    }
}

/// A style as it stands in an address or a form. What is absent stays as the link's saved style has it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, utoipa::IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct QrParameters {
    /// This and the others are the fields of a `QrStyle`, and replace the saved ones for this file.
    #[param(value_type = Option<u16>, minimum = 64, maximum = 4096)]
    pub size: Option<String>,
    #[param(value_type = Option<u16>, minimum = 10, maximum = 2000)]
    pub millimetres: Option<String>,
    #[param(value_type = Option<u8>, maximum = 16)]
    pub margin: Option<String>,
    pub level: Option<String>,
    pub foreground: Option<String>,
    pub background: Option<String>,
    pub shape: Option<String>,
    /// Empty for none.
    pub logo: Option<String>,
    /// Empty for none.
    pub caption: Option<String>,
    #[param(value_type = Option<bool>)]
    pub smallest: Option<String>,
}

impl QrParameters {
    pub fn over(self, saved: &QrStyle, public_url: &PublicUrl) -> Result<QrStyle> {
        let saved = saved.published(public_url);
        let given = |text: Option<String>| {
            text.map(|text| text.trim().to_owned())
                .filter(|text| !text.is_empty())
        };
        // What is no number is out of range, and refused with the range.
        let number = |text: Option<String>, saved: usize| {
            given(text).map_or(saved, |text| text.parse().unwrap_or(usize::MAX))
        };
        let smallest = self
            .smallest
            .map(|text| {
                if text.is_empty() {
                    Ok(false)
                } else {
                    text.parse()
                }
            })
            .transpose();
        let style = QrStyle {
            size: number(self.size, saved.size),
            millimetres: number(self.millimetres, saved.millimetres),
            margin: number(self.margin, saved.margin),
            level: given(self.level).unwrap_or(saved.level),
            foreground: given(self.foreground).unwrap_or(saved.foreground),
            background: given(self.background).unwrap_or(saved.background),
            shape: given(self.shape).unwrap_or(saved.shape),
            logo: self.logo.or(saved.logo),
            caption: self.caption.or(saved.caption),
            smallest: smallest
                .map_err(|_| {
                    Error::invalid(
                        "smallest",
                        message!("not-a-choice", choices = "true, false"),
                    )
                })?
                .unwrap_or(saved.smallest),
        };
        style.checked(public_url)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = QrWarning)]
pub enum Warning {
    LowContrast,
    NarrowMargin,
    SmallPrint,
}

impl QrStyle {
    pub const SIZES: RangeInclusive<usize> = 64..=4096;

    /// From a style as a user gives it.
    pub fn checked(self, public_url: &PublicUrl) -> Result<Self> {
        for (field, number, range) in [
            ("size", self.size, Self::SIZES),
            ("millimetres", self.millimetres, 10..=2000),
            ("margin", self.margin, 0..=16),
        ] {
            if !range.contains(&number) {
                return Err(Error::invalid(
                    field,
                    message!("number-range", min = *range.start(), max = *range.end()),
                ));
            }
        }
        let choice = |field: &str, typed: &str, choices: &[&str]| {
            let chosen = choices
                .iter()
                .find(|choice| choice.eq_ignore_ascii_case(typed))
                .map(|choice| (*choice).to_owned());
            chosen.ok_or_else(|| {
                Error::invalid(
                    field,
                    message!("not-a-choice", choices = choices.join(", ")),
                )
            })
        };
        let logo = self.logo.as_deref().filter(|address| !address.is_empty());
        let logo = logo.map(|address| {
            image::route_of(public_url, address)
                .ok_or_else(|| Error::invalid("logo", message!("image-unknown")))
        });
        let style = Self {
            level: choice("level", &self.level, &LEVELS)?,
            shape: choice("shape", &self.shape, &SHAPES)?,
            foreground: colour("foreground", &self.foreground)?,
            background: colour("background", &self.background)?,
            logo: logo.transpose()?,
            caption: line::parse(
                "caption",
                self.caption.as_deref().unwrap_or_default(),
                MAX_CAPTION_CHARACTERS,
            )?,
            ..self
        };
        if style.contrast() <= 1.0 {
            Err(Error::invalid("foreground", message!("qr-inverted")))
        } else {
            Ok(style)
        }
    }

    /// As a user sees it, with the whole address of its logo.
    pub fn published(&self, public_url: &PublicUrl) -> Self {
        Self {
            logo: self
                .logo
                .as_deref()
                .map(|stored| image::address(public_url, stored)),
            ..self.clone()
        }
    }

    pub(crate) fn is_rounded(&self) -> bool {
        self.shape == SHAPES[1]
    }

    /// `modules` is the code's width, margins included.
    pub(crate) fn warnings(&self, modules: usize) -> Vec<Warning> {
        let warnings = [
            (self.contrast() < GOOD_CONTRAST, Warning::LowContrast),
            (self.margin < QUIET_ZONE, Warning::NarrowMargin),
            (
                (self.millimetres as f32) < SMALLEST_GOOD_MODULE_MILLIMETRES * modules as f32,
                Warning::SmallPrint,
            ),
        ];
        warnings
            .into_iter()
            .filter_map(|(applies, warning)| applies.then_some(warning))
            .collect()
    }

    /// Below 1 if the modules are lighter than the background.
    fn contrast(&self) -> f32 {
        let linear = |channel: u8| ((f32::from(channel) / 255.0 + 0.055) / 1.055).powf(2.4);
        let luminance = |colour: &str| {
            channels(colour)
                .map(linear)
                .iter()
                .zip([0.2126, 0.7152, 0.0722])
                .map(|(part, weight)| part * weight)
                .sum::<f32>()
        };
        (luminance(&self.background) + 0.05) / (luminance(&self.foreground) + 0.05)
    }
}

/// The `#` is optional, since an address would have to escape it.
fn colour(field: &str, typed: &str) -> Result<String> {
    let digits = typed
        .strip_prefix('#')
        .unwrap_or(typed)
        .to_ascii_lowercase();
    let digits = if digits.len() == 3 {
        digits.chars().flat_map(|digit| [digit; 2]).collect()
    } else {
        digits
    };
    let is_a_colour = digits.len() == 6 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_a_colour {
        Ok(format!("#{digits}"))
    } else {
        Err(Error::invalid(field, message!("colour-format")))
    }
}

/// Red, green and blue of a colour that was checked.
pub(crate) fn channels(colour: &str) -> [u8; 3] {
    let [_, red, green, blue] = u32::from_str_radix(colour.trim_start_matches('#'), 16)
        .unwrap_or(0)
        .to_be_bytes();
    [red, green, blue]
}
