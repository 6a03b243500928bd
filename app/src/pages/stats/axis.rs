//! The value axis of the chart. Its positions are in pixels from the top.

use leptos::prelude::*;

use crate::web::text;

/// Without scripts, the space above the plot holds the tooltip.
pub const PLOT_TOP: f64 = 24.0;
pub const PLOT_HEIGHT: f64 = 180.0;
/// A grid line's label ends this far to the left of the plot, in a margin that the stylesheet leaves.
const GRID_LABEL_GAP: f64 = 8.0;

/// An axis with round numbers at its grid lines. It reaches below zero if refunds do.
pub struct Axis {
    /// The difference between two grid lines.
    step: i64,
    /// How many grid lines lie below zero. Two lie above.
    steps_below: i64,
    /// The value that a label shows as 1.
    unit: i64,
}

impl Axis {
    pub fn fitting(values: impl Iterator<Item = i64>, unit: i64) -> Self {
        let mut highest = 0;
        let mut deepest = 0;
        for value in values {
            highest = value.max(highest);
            deepest = value.saturating_neg().max(deepest);
        }
        let whole_units = (highest.max(deepest) as u64).div_ceil(unit as u64) as i64;
        let step = (round_up_axis_max(whole_units) / 2).saturating_mul(unit);
        Self {
            step,
            steps_below: (deepest as u64).div_ceil(step as u64) as i64,
            unit,
        }
    }

    /// Returns the vertical position of a value.
    pub fn position(&self, value: i64) -> f64 {
        let steps_from_top = 2.0 - value as f64 / self.step as f64;
        PLOT_TOP + (steps_from_top / (2 + self.steps_below) as f64 * PLOT_HEIGHT).round()
    }

    /// Draws the grid lines with their labels.
    pub fn render_grid(&self) -> AnyView {
        let render_line = |steps: i64| {
            let value = self.step.saturating_mul(steps);
            let line_y = self.position(value);
            let sign = if value < 0 { "−" } else { "" };
            let label = format!("{sign}{}", abbreviate((value / self.unit).saturating_abs()));
            view! {
                <line x1="0" x2="100%" y1=line_y y2=line_y />
                <text class="scale" x={-GRID_LABEL_GAP} y=line_y>{label}</text>
            }
        };
        (-self.steps_below..=2)
            .map(render_line)
            .collect_view()
            .into_any()
    }
}

/// Shortens a round number for the value axis, as 20,000 to `20k`.
fn abbreviate(value: i64) -> String {
    match value {
        ..10_000 => text::number(value),
        10_000..1_000_000 => format!("{}k", value / 1000),
        _ => format!("{}M", text::number(value / 1_000_000)),
    }
}

/// Returns the top of the value axis: the smallest round number that is at least `max_value`. It
/// is even, so that the middle grid line has a whole number too.
fn round_up_axis_max(max_value: i64) -> i64 {
    const ROUND_FACTORS: [i64; 7] = [2, 3, 4, 5, 6, 8, 10];
    // A higher power of ten, times the largest factor, would overflow.
    const MAX_EXPONENT: u32 = 17;
    for exponent in 0..=MAX_EXPONENT {
        for factor in ROUND_FACTORS {
            let candidate = factor * 10_i64.pow(exponent);
            if candidate >= max_value && candidate % 2 == 0 {
                return candidate;
            }
        }
    }
    max_value
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_of_refunds_lies_below_zero_and_within_the_plot() {
        for values in [[40_000, -100], [100, -35_000], [0, -1]] {
            let axis = Axis::fitting(values.into_iter(), 100);
            assert!(axis.position(values[1]) >= axis.position(0));
            assert!(axis.position(0) < PLOT_TOP + PLOT_HEIGHT);
            for value in values {
                assert!((PLOT_TOP..=PLOT_TOP + PLOT_HEIGHT).contains(&axis.position(value)));
            }
        }
    }
}
