//! The dark and light squares (*modules*) of a QR code, and the outline of the dark ones.

use std::ops::Range;

use fast_qr::{ECL, Mask, QRBuilder, QRCode, Version};
use tiny_skia::{Path, PathBuilder, Point};

use super::drawing::DrawingInput;
use super::shapes::{self, CONTROL_POINT_SHARE, FINDER_SIDE};
use crate::model::qr_style::Corners;
use crate::{Error, Result, message};

/// The share of the code's width that is cleared for a logo.
const LOGO_SHARE: f32 = 0.3;
/// The same for a code with less error correction, or with alignment patterns near its centre.
const SMALL_LOGO_SHARE: f32 = 0.22;
const MODULES_PER_SIDE_IN_VERSION_6: usize = 41;
/// The sizes of the versions whose centre holds an alignment pattern, each with the next version
/// whose centre holds none. A reader that looks for the pattern there takes a part of a logo for it.
const VERSIONS_WITH_CENTRE_PATTERN: [(Range<usize>, Version); 2] =
    [(45..73, Version::V14), (101..129, Version::V28)];

/// The radius of a rounded corner, in modules.
const CORNER_RADIUS: f32 = 0.5;

// The y axis points down.
const UP: Point = Point { x: 0.0, y: -1.0 };
const RIGHT: Point = Point { x: 1.0, y: 0.0 };
const DOWN: Point = Point { x: 0.0, y: 1.0 };
const LEFT: Point = Point { x: -1.0, y: 0.0 };

/// An encoded QR code, with a square hole in its centre if it has a logo.
pub(super) struct ModuleGrid {
    code: Box<QRCode>,
    /// The rows, and equally the columns, of the hole. The range is empty without a logo.
    hole: Range<usize>,
    corners: Corners,
}

/// A corner of a rectangle whose outline is traced clockwise.
struct Corner {
    position: Point,
    /// The direction in which the outline arrives at the corner.
    incoming: Point,
    /// Whether there is a dark module directly above a top corner, or below a bottom corner.
    touches_module: bool,
}

impl ModuleGrid {
    /// Encodes the content at the first of the style's error correction levels that it fits.
    pub fn encode(input: &DrawingInput) -> Result<Self> {
        let code = if input.logo.is_some() {
            encode_around_logo(&input.content)
        } else {
            let mut levels = error_correction_levels(input).iter();
            levels.find_map(|level| encode_at(&input.content, *level))
        };
        let code = code.ok_or_else(|| Error::invalid("level", message!("qr-too-long")))?;
        let hole = if input.logo.is_some() {
            logo_hole(&code)
        } else {
            0..0
        };
        Ok(Self {
            code,
            hole,
            corners: input.style.corners,
        })
    }

    /// Encodes the same content in the same size, with another pattern of dark and light.
    pub fn with_mask(self, content: &str, mask: Mask) -> Option<Self> {
        let code = QRBuilder::new(content)
            .ecl(self.code.ecl?)
            .version(self.code.version?)
            .mask(mask)
            .build();
        Some(Self {
            code: Box::new(code.ok()?),
            ..self
        })
    }

    /// The number of modules along one side, without a margin.
    pub fn side(&self) -> usize {
        self.code.size
    }

    /// The number of modules along one side of the hole.
    pub fn hole_side(&self) -> usize {
        self.hole.len()
    }

    /// Traces the dark modules, as one rectangle for each horizontal run of them. One unit is one
    /// module. Returns `None` if no module is dark.
    ///
    /// If `is_rounded`, the corners that touch no other module are rounded.
    pub fn outline(&self, margin: f32, is_rounded: bool) -> Option<Path> {
        let mut path = PathBuilder::new();
        for row in 0..self.side() {
            for first in 0..self.side() {
                let starts_run =
                    self.is_dark(first, row) && !self.is_dark(first.wrapping_sub(1), row);
                if !starts_run {
                    continue;
                }
                let mut last = first;
                while self.is_dark(last + 1, row) {
                    last += 1;
                }
                let corners = self.corners_of_run(row, first, last, margin);
                trace_rectangle(&mut path, corners, is_rounded);
            }
        }
        if self.corners != Corners::Plain {
            let far = margin + (self.side() - FINDER_SIDE) as f32;
            for (left, top) in [(margin, margin), (far, margin), (margin, far)] {
                shapes::add_finder(&mut path, Point::from_xy(left, top), self.corners);
            }
        }
        path.finish()
    }

    /// Everything in the hole, in a styled finder or outside the grid is light. That includes the
    /// column or row before the first, which callers reach by wrapping around.
    fn is_dark(&self, column: usize, row: usize) -> bool {
        let side = self.side();
        let is_in_grid = column < side && row < side;
        let is_in_hole = self.hole.contains(&column) && self.hole.contains(&row);
        is_in_grid
            && !is_in_hole
            && !self.is_in_styled_finder(column, row)
            && self.code.data[row * side + column].value()
    }

    fn is_in_styled_finder(&self, column: usize, row: usize) -> bool {
        let is_near = |position: usize| position < FINDER_SIDE;
        let is_far = |position: usize| position >= self.side() - FINDER_SIDE;
        let is_in_finder = (is_near(row) && (is_near(column) || is_far(column)))
            || (is_far(row) && is_near(column));
        is_in_finder && self.corners != Corners::Plain
    }

    /// Returns the corners of the run from column `first` to `last`, clockwise from the top left.
    fn corners_of_run(&self, row: usize, first: usize, last: usize, margin: f32) -> [Corner; 4] {
        let left = first as f32 + margin;
        let right = last as f32 + margin + 1.0;
        let top = row as f32 + margin;
        let bottom = top + 1.0;
        let row_above = row.wrapping_sub(1);
        let row_below = row + 1;
        [
            Corner {
                position: Point::from_xy(left, top),
                incoming: UP,
                touches_module: self.is_dark(first, row_above),
            },
            Corner {
                position: Point::from_xy(right, top),
                incoming: RIGHT,
                touches_module: self.is_dark(last, row_above),
            },
            Corner {
                position: Point::from_xy(right, bottom),
                incoming: DOWN,
                touches_module: self.is_dark(last, row_below),
            },
            Corner {
                position: Point::from_xy(left, bottom),
                incoming: LEFT,
                touches_module: self.is_dark(first, row_below),
            },
        ]
    }
}

impl Corner {
    /// The point on the outline that lies `distance` before the corner.
    fn before(&self, distance: f32) -> Point {
        Point::from_xy(
            self.position.x - self.incoming.x * distance,
            self.position.y - self.incoming.y * distance,
        )
    }

    /// The point on the outline that lies `distance` after the corner, where it has turned right.
    fn after(&self, distance: f32) -> Point {
        Point::from_xy(
            self.position.x - self.incoming.y * distance,
            self.position.y + self.incoming.x * distance,
        )
    }
}

fn encode_at(content: &str, level: ECL) -> Option<Box<QRCode>> {
    let code = QRBuilder::new(content).ecl(level).build();
    code.ok().map(Box::new)
}

/// Encodes with as much error correction as possible, in a version whose centre a logo can cover.
fn encode_around_logo(content: &str) -> Option<Box<QRCode>> {
    let small_code = [ECL::H, ECL::Q, ECL::M]
        .into_iter()
        .filter_map(|level| encode_at(content, level))
        .find(|code| code.size <= MODULES_PER_SIDE_IN_VERSION_6);
    if small_code.is_some() {
        return small_code;
    }
    let code = encode_at(content, ECL::H)?;
    let mut versions = VERSIONS_WITH_CENTRE_PATTERN.into_iter();
    let Some((_, larger)) = versions.find(|(sizes, _)| sizes.contains(&code.size)) else {
        return Some(code);
    };
    let code = QRBuilder::new(content).ecl(ECL::H).version(larger).build();
    code.ok().map(Box::new)
}

/// Returns the error correction levels to try for a code without a logo, in order.
fn error_correction_levels(input: &DrawingInput) -> &'static [ECL] {
    match input.style.level.as_str() {
        "L" => &[ECL::L],
        "M" => &[ECL::M],
        "Q" => &[ECL::Q],
        "H" => &[ECL::H],
        // What remains is the level `auto`.
        _ if input.style.smallest => &[ECL::L],
        _ => &[ECL::M, ECL::L],
    }
}

/// Returns the rows and columns to clear for a logo.
fn logo_hole(code: &QRCode) -> Range<usize> {
    let side = code.size;
    let share = if side <= MODULES_PER_SIDE_IN_VERSION_6 && matches!(code.ecl, Some(ECL::H)) {
        LOGO_SHARE
    } else {
        SMALL_LOGO_SHARE
    };
    let mut hole_side = (side as f32 * share) as usize;
    // The code's side is odd, so the hole's must be odd too, to be centred on whole modules.
    if hole_side.is_multiple_of(2) {
        hole_side -= 1;
    }
    let start = (side - hole_side) / 2;
    start..start + hole_side
}

/// Adds a closed rectangle to the path.
fn trace_rectangle(path: &mut PathBuilder, corners: [Corner; 4], is_rounded: bool) {
    for (index, corner) in corners.iter().enumerate() {
        let rounds_corner = is_rounded && !corner.touches_module;
        let start = if rounds_corner {
            corner.before(CORNER_RADIUS)
        } else {
            corner.position
        };
        if index == 0 {
            path.move_to(start.x, start.y);
        } else {
            path.line_to(start.x, start.y);
        }
        if rounds_corner {
            let control_distance = CORNER_RADIUS * CONTROL_POINT_SHARE;
            let first = corner.before(control_distance);
            let second = corner.after(control_distance);
            let end = corner.after(CORNER_RADIUS);
            path.cubic_to(first.x, first.y, second.x, second.y, end.x, end.y);
        }
    }
    path.close();
}
