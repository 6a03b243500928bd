//! The shapes that are drawn whole and not from modules: styled corners, and the frame.
//!
//! A *finder* is one of the three squares in a code's corners: a ring of 7 by 7 modules around a
//! centre of 3 by 3.

use tiny_skia::{PathBuilder, Point};

use crate::model::qr_style::Corners;

pub(super) const FINDER_SIDE: usize = 7;
/// How far from the corner the control points of a Bézier quarter circle lie, as a share of its
/// radius.
pub(super) const CONTROL_POINT_SHARE: f32 = 1.0 - 0.552_284_8;

/// A rectangle with rounded corners.
#[derive(Clone, Copy)]
pub(super) struct RoundedRect {
    pub left: f32,
    pub top: f32,
    pub width: f32,
    pub height: f32,
    /// The radius of each corner, clockwise from the top left.
    pub radii: [f32; 4],
}

impl RoundedRect {
    /// Adds the rectangle as a filled area.
    pub fn fill(self, path: &mut PathBuilder) {
        self.trace(path, [0, 1, 2, 3]);
    }

    /// Adds the rectangle as a hole in a filled area, which it is by running the other way round.
    pub fn cut_out(self, path: &mut PathBuilder) {
        self.trace(path, [3, 2, 1, 0]);
    }

    fn trace(self, path: &mut PathBuilder, order: [usize; 4]) {
        let right = self.left + self.width;
        let bottom = self.top + self.height;
        let corners = [
            Point::from_xy(self.left, self.top),
            Point::from_xy(right, self.top),
            Point::from_xy(right, bottom),
            Point::from_xy(self.left, bottom),
        ];
        for (step, index) in order.into_iter().enumerate() {
            let corner = corners[index];
            let previous = corners[order[(step + 3) % 4]];
            let next = corners[order[(step + 1) % 4]];
            let radius = self.radii[index];
            let start = towards(corner, previous, radius);
            if step == 0 {
                path.move_to(start.x, start.y);
            } else {
                path.line_to(start.x, start.y);
            }
            let first = towards(corner, previous, radius * CONTROL_POINT_SHARE);
            let second = towards(corner, next, radius * CONTROL_POINT_SHARE);
            let end = towards(corner, next, radius);
            path.cubic_to(first.x, first.y, second.x, second.y, end.x, end.y);
        }
        path.close();
    }
}

/// Returns the point that lies `distance` from `from` on the way to `to`.
fn towards(from: Point, to: Point, distance: f32) -> Point {
    let share = distance / from.distance(to);
    Point::from_xy(
        from.x + (to.x - from.x) * share,
        from.y + (to.y - from.y) * share,
    )
}

/// The radii of a finder's three outlines. Larger ones keep readers from finding the code's corners.
struct FinderRadii {
    outside: [f32; 4],
    inside: [f32; 4],
    centre: [f32; 4],
}

impl FinderRadii {
    fn of(corners: Corners) -> Self {
        match corners {
            Corners::Plain => Self {
                outside: [0.0; 4],
                inside: [0.0; 4],
                centre: [0.0; 4],
            },
            Corners::Rounded => Self {
                outside: [1.2; 4],
                inside: [0.5; 4],
                centre: [0.7; 4],
            },
            Corners::Dot => Self {
                outside: [1.2; 4],
                inside: [0.5; 4],
                centre: [1.5; 4],
            },
            Corners::Leaf => Self {
                outside: [0.0, 1.3, 0.0, 1.3],
                inside: [0.0, 0.6, 0.0, 0.6],
                centre: [0.0, 1.3, 0.0, 1.3],
            },
        }
    }
}

/// Adds a finder whose top left corner is at `position`.
pub(super) fn add_finder(path: &mut PathBuilder, position: Point, corners: Corners) {
    let radii = FinderRadii::of(corners);
    let inset_by = |inset: f32, radii: [f32; 4]| RoundedRect {
        left: position.x + inset,
        top: position.y + inset,
        width: FINDER_SIDE as f32 - 2.0 * inset,
        height: FINDER_SIDE as f32 - 2.0 * inset,
        radii,
    };
    inset_by(0.0, radii.outside).fill(path);
    inset_by(1.0, radii.inside).cut_out(path);
    inset_by(2.0, radii.centre).fill(path);
}
