//! The style of a link's QR code: its fields, their validation, and warnings about poor choices.
//!
//! A *module* is one of the dark or light squares of a QR code.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::image;
use super::macros::choice_type;
use super::public_url::PublicUrl;
use super::text::line;
use crate::{Error, Result, message};

/// The query that a code adds to its short URL, so that scans can be counted.
pub const SCAN_QUERY: &str = "qr";

const AUTO_LEVEL: &str = "auto";
/// The choices for the level of error correction.
pub const LEVELS: [&str; 5] = [AUTO_LEVEL, "L", "M", "Q", "H"];

const SQUARE_SHAPE: &str = "square";
const ROUNDED_SHAPE: &str = "rounded";
/// The choices for the shape of the modules.
pub const SHAPES: [&str; 2] = [SQUARE_SHAPE, ROUNDED_SHAPE];

choice_type! {
    /// The look of the three large squares by which a reader finds the code.
    #[schema(as = QrCorners)]
    #[derive(Default)]
    Corners in "corners" {
        #[default]
        Plain = "plain",
        Rounded = "rounded",
        Dot = "dot",
        Leaf = "leaf",
    }
}

/// The colours that the dashboard offers for modules. Each has enough contrast on white.
pub const SWATCHES: [&str; 8] = [
    "#000000", "#4338ca", "#1d4ed8", "#0f766e", "#166534", "#9a3412", "#b91c1c", "#a21caf",
];

const MILLIMETRES_RANGE: RangeInclusive<usize> = 10..=2000;
const MARGIN_RANGE: RangeInclusive<usize> = 0..=16;
const MAX_CAPTION_CHARACTERS: usize = 60;

/// The light margin, in modules, that the standard asks for on every side.
const QUIET_ZONE: usize = 4;
/// The lowest contrast ratio, as WCAG measures it, that gets no warning. Cameras in poor light
/// need about as much contrast as eyes do.
const MIN_GOOD_CONTRAST: f32 = 4.5;
/// The smallest printed module that gets no warning.
const MIN_GOOD_MODULE_MILLIMETRES: f32 = 0.4;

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
    pub corners: Corners,
    /// A border around the code, which holds the caption.
    pub frame: bool,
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
            level: AUTO_LEVEL.to_owned(),
            foreground: "#000000".to_owned(),
            background: "#ffffff".to_owned(),
            shape: SQUARE_SHAPE.to_owned(),
            corners: Corners::Plain,
            frame: false,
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
    pub corners: Option<String>,
    #[param(value_type = Option<bool>)]
    pub frame: Option<String>,
    /// Empty for none.
    pub logo: Option<String>,
    /// Empty for none.
    pub caption: Option<String>,
    #[param(value_type = Option<bool>)]
    pub smallest: Option<String>,
}

// A reason why a valid style may be hard to scan. A doc comment would change the OpenAPI document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = QrWarning)]
pub enum Warning {
    LowContrast,
    NarrowMargin,
    SmallPrint,
}

impl QrParameters {
    /// Overrides the saved style with the parameters that were given, and validates the result.
    pub fn apply_to(self, saved: &QrStyle, public_url: &PublicUrl) -> Result<QrStyle> {
        let saved = saved.with_absolute_logo_url(public_url);
        let corners = non_blank(self.corners)
            .map(|name| name.parse())
            .transpose()?;
        let style = QrStyle {
            size: parse_number(self.size).unwrap_or(saved.size),
            millimetres: parse_number(self.millimetres).unwrap_or(saved.millimetres),
            margin: parse_number(self.margin).unwrap_or(saved.margin),
            level: non_blank(self.level).unwrap_or(saved.level),
            foreground: non_blank(self.foreground).unwrap_or(saved.foreground),
            background: non_blank(self.background).unwrap_or(saved.background),
            shape: non_blank(self.shape).unwrap_or(saved.shape),
            logo: self.logo.or(saved.logo),
            caption: self.caption.or(saved.caption),
            corners: corners.unwrap_or(saved.corners),
            frame: parse_flag("frame", self.frame)?.unwrap_or(saved.frame),
            smallest: parse_flag("smallest", self.smallest)?.unwrap_or(saved.smallest),
        };
        style.validate(public_url)
    }
}

impl QrStyle {
    /// The allowed values of `size`.
    pub const SIZES: RangeInclusive<usize> = 64..=4096;

    /// Validates a style as a user gave it, and normalizes it into the form that is stored.
    pub fn validate(self, public_url: &PublicUrl) -> Result<Self> {
        check_range("size", self.size, Self::SIZES)?;
        check_range("millimetres", self.millimetres, MILLIMETRES_RANGE)?;
        check_range("margin", self.margin, MARGIN_RANGE)?;
        let caption = self.caption.as_deref().unwrap_or_default();
        let style = Self {
            level: parse_choice("level", &self.level, &LEVELS)?,
            shape: parse_choice("shape", &self.shape, &SHAPES)?,
            foreground: parse_colour("foreground", &self.foreground)?,
            background: parse_colour("background", &self.background)?,
            logo: parse_logo(self.logo.as_deref(), public_url)?,
            caption: line::parse("caption", caption, MAX_CAPTION_CHARACTERS)?,
            ..self
        };
        // The modules must be darker than the background.
        if style.contrast() <= 1.0 {
            return Err(Error::invalid("foreground", message!("qr-inverted")));
        }
        Ok(style)
    }

    /// Returns a stored style as users see it, with the absolute URL of its logo.
    pub fn with_absolute_logo_url(&self, public_url: &PublicUrl) -> Self {
        let stored_logo = self.logo.as_deref();
        Self {
            logo: stored_logo.map(|stored| image::absolute_url(public_url, stored)),
            ..self.clone()
        }
    }

    /// Whether the modules have rounded corners.
    pub(crate) fn is_rounded(&self) -> bool {
        self.shape == ROUNDED_SHAPE
    }

    /// Lists what may make a code hard to scan. Its `width_in_modules` includes the margins.
    pub(crate) fn warnings(&self, width_in_modules: usize) -> Vec<Warning> {
        let mut warnings = Vec::new();
        if self.contrast() < MIN_GOOD_CONTRAST {
            warnings.push(Warning::LowContrast);
        }
        if self.margin < QUIET_ZONE {
            warnings.push(Warning::NarrowMargin);
        }
        let min_good_millimetres = MIN_GOOD_MODULE_MILLIMETRES * width_in_modules as f32;
        if (self.millimetres as f32) < min_good_millimetres {
            warnings.push(Warning::SmallPrint);
        }
        warnings
    }

    /// Returns WCAG's contrast ratio of the background to the modules. It is below 1 if the
    /// modules are the lighter of the two.
    fn contrast(&self) -> f32 {
        const AMBIENT_LIGHT: f32 = 0.05;
        let background = relative_luminance(&self.background) + AMBIENT_LIGHT;
        let foreground = relative_luminance(&self.foreground) + AMBIENT_LIGHT;
        background / foreground
    }
}

/// Returns the red, green and blue of a validated colour such as `#1b1c22`.
pub(crate) fn rgb_channels(colour: &str) -> [u8; 3] {
    let number = u32::from_str_radix(colour.trim_start_matches('#'), 16).unwrap_or(0);
    let [_, red, green, blue] = number.to_be_bytes();
    [red, green, blue]
}

/// Returns a colour's brightness from 0 to 1. The numbers are those of WCAG's formula for sRGB,
/// without its special case for very dark channels.
fn relative_luminance(colour: &str) -> f32 {
    let to_linear = |channel: u8| ((f32::from(channel) / 255.0 + 0.055) / 1.055).powf(2.4);
    let [red, green, blue] = rgb_channels(colour).map(to_linear);
    red * 0.2126 + green * 0.7152 + blue * 0.0722
}

/// Trims a parameter, and treats a blank one as absent.
fn non_blank(parameter: Option<String>) -> Option<String> {
    let text = parameter?.trim().to_owned();
    (!text.is_empty()).then_some(text)
}

/// Parses a numeric parameter, or returns `None` if it is absent or blank. Text that is no number
/// becomes a value out of range, so that validation refuses it and names the allowed range.
fn parse_number(parameter: Option<String>) -> Option<usize> {
    let text = non_blank(parameter)?;
    Some(text.parse().unwrap_or(usize::MAX))
}

/// Parses a yes-or-no parameter, or returns `None` if it is absent. An empty one means no.
fn parse_flag(field: &str, parameter: Option<String>) -> Result<Option<bool>> {
    match parameter.as_deref() {
        None => Ok(None),
        Some("true") => Ok(Some(true)),
        Some("false" | "") => Ok(Some(false)),
        Some(_) => Err(Error::not_a_choice(field, "true, false")),
    }
}

fn check_range(field: &str, number: usize, range: RangeInclusive<usize>) -> Result<()> {
    if !range.contains(&number) {
        let reason = message!("number-range", min = *range.start(), max = *range.end());
        return Err(Error::invalid(field, reason));
    }
    Ok(())
}

/// Returns the choice that equals the input in any letter case.
fn parse_choice(field: &str, input: &str, choices: &[&str]) -> Result<String> {
    let Some(&choice) = choices
        .iter()
        .find(|choice| choice.eq_ignore_ascii_case(input))
    else {
        return Err(Error::not_a_choice(field, &choices.join(", ")));
    };
    Ok(choice.to_owned())
}

/// Normalizes a hex colour of three or six digits to `#rrggbb`. The `#` is optional, since a URL
/// would have to escape it.
fn parse_colour(field: &str, input: &str) -> Result<String> {
    let mut digits = input
        .strip_prefix('#')
        .unwrap_or(input)
        .to_ascii_lowercase();
    let is_shorthand = digits.len() == 3;
    if is_shorthand {
        digits = digits.chars().flat_map(|digit| [digit, digit]).collect();
    }
    let is_valid = digits.len() == 6 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    if !is_valid {
        return Err(Error::invalid(field, message!("colour-format")));
    }
    Ok(format!("#{digits}"))
}

/// Turns a logo's URL into the route that is stored. Only an upload can be a logo, and an empty
/// URL means that there is none.
fn parse_logo(url: Option<&str>, public_url: &PublicUrl) -> Result<Option<String>> {
    let Some(url) = url.filter(|url| !url.is_empty()) else {
        return Ok(None);
    };
    match image::upload_route(public_url, url) {
        Some(route) => Ok(Some(route)),
        None => Err(Error::invalid("logo", message!("image-unknown"))),
    }
}
