//! The bar chart of one metric over time, drawn as SVG on the server.
//!
//! Vertical positions are in pixels and horizontal ones are percentages, so that the chart fills
//! any width while its text keeps its size.

use std::sync::Arc;

use duan_core::stats::Interval;
use jiff::Timestamp;
use leptos::prelude::*;

use super::ranking::render_csv_link;
use super::view::MAX_BARS;
use super::{StatsView, labels};
use crate::web::text::{self, t};

/// Without scripts, the space above the plot holds the tooltip.
const PLOT_TOP: f64 = 24.0;
const PLOT_HEIGHT: f64 = 180.0;
const BASELINE: f64 = PLOT_TOP + PLOT_HEIGHT;
const TIME_LABEL_Y: f64 = BASELINE + 20.0;
const CHART_HEIGHT: f64 = BASELINE + 24.0;
/// A grid line's label ends this far to the left of the plot, in a margin that the stylesheet leaves.
const GRID_LABEL_GAP: f64 = 8.0;
/// A bar whose value is not zero is at least this high, so that it stays visible.
const MIN_BAR_HEIGHT: f64 = 2.0;

/// The chart has an equal slot for each bar, and the bar fills this fraction of the slot's width.
const BAR_WIDTH_FRACTION: f64 = 0.76;
/// This fraction of a slot's width stays empty on each side of its bar.
const BAR_MARGIN_FRACTION: f64 = 0.12;

/// A tooltip is centred over its bar only between these horizontal positions. Nearer to an edge it
/// extends inwards, so that it is not cut off.
const CENTRED_TOOLTIPS_START: f64 = 30.0;
const CENTRED_TOOLTIPS_END: f64 = 70.0;

/// The data of one bar.
struct Point {
    start: Timestamp,
    /// The label names the bar's interval in full, for the tooltip and the table.
    label: String,
    value: i64,
}

/// The chart of the view's metric, with the tabs that choose its interval and its CSV link.
#[component]
pub fn Chart(stats: Arc<StatsView>) -> impl IntoView {
    let points = collect_points(&stats);
    let is_empty = points.iter().all(|point| point.value == 0);
    let empty_notice = is_empty.then(|| view! { <p class="muted">{t!("no-clicks")}</p> });
    let caption = t!("chart-caption", metric = stats.query.metric.label());
    view! {
        {render_plot(&stats, &points)}
        {empty_notice}
        <ChartTable caption points />
        <div class="spread screen-only">
            <IntervalTabs stats=stats.clone() />
            {render_csv_link(&stats, "series")}
        </div>
    }
}

fn collect_points(stats: &StatsView) -> Vec<Point> {
    let pattern = labels::time_pattern(stats.interval);
    stats
        .series
        .iter()
        .map(|entry| Point {
            start: entry.start,
            label: format_interval_start(stats, entry.start, &pattern),
            value: stats.query.metric.value_in(entry.metrics),
        })
        .collect()
}

/// Formats the start of a bar's interval. When daylight saving time ends, one hour occurs twice, so
/// both of its bars also get their UTC offset.
fn format_interval_start(stats: &StatsView, start: Timestamp, pattern: &str) -> String {
    let label = stats.format_time(start, pattern);
    let zone = &stats.request.zone;
    let is_repeated_hour = stats.interval == Interval::Hour
        && zone
            .to_ambiguous_timestamp(zone.to_datetime(start))
            .is_ambiguous();
    if is_repeated_hour {
        format!("{label} ({})", zone.to_offset(start))
    } else {
        label
    }
}

/// Draws the bars, the grid lines and the time axis.
fn render_plot(stats: &StatsView, points: &[Point]) -> AnyView {
    let max_value = points.iter().map(|point| point.value).max().unwrap_or(0);
    let axis_max = round_up_axis_max(max_value);
    let slot_width = 100.0 / points.len().max(1) as f64;
    let bars = points
        .iter()
        .enumerate()
        .map(|(index, point)| render_bar(point, index as f64 * slot_width, slot_width, axis_max))
        .collect_view();
    let grid_lines = [0, axis_max / 2, axis_max].map(|value| render_grid_line(value, axis_max));
    view! {
        <div class="chart">
            <svg width="100%" height=CHART_HEIGHT aria-hidden="true">
                {grid_lines}
                {bars}
                {render_time_axis(stats, points, slot_width)}
            </svg>
        </div>
    }
    .into_any()
}

/// Draws a bar, with a tooltip that follows the pointer, and one that CSS shows without scripts.
fn render_bar(point: &Point, slot_left: f64, slot_width: f64, axis_max: i64) -> AnyView {
    let bar_height = if point.value > 0 {
        scale_to_pixels(point.value, axis_max).max(MIN_BAR_HEIGHT)
    } else {
        0.0
    };
    let bar_top = BASELINE - bar_height;
    let bar_left = percent(slot_left + slot_width * BAR_MARGIN_FRACTION);
    let bar_width = percent(slot_width * BAR_WIDTH_FRACTION);

    let slot_centre = slot_left + slot_width / 2.0;
    let (tooltip_x, anchor) = match slot_centre {
        ..CENTRED_TOOLTIPS_START => (slot_left, "start"),
        CENTRED_TOOLTIPS_END.. => (slot_left + slot_width, "end"),
        _ => (slot_centre, "middle"),
    };
    let tooltip = format!("{} · {}", point.label, text::number(point.value));
    view! {
        <g data-tip=tooltip.clone()>
            <rect
                class="slot"
                x=percent(slot_left)
                y=PLOT_TOP
                width=percent(slot_width)
                height=PLOT_HEIGHT
            />
            <rect class="bar" x=bar_left y=bar_top width=bar_width height=bar_height />
            <text class="tooltip without-script" x=percent(tooltip_x) y="14" text-anchor=anchor>{tooltip.clone()}</text>
        </g>
    }
    .into_any()
}

/// Draws a horizontal line at `value`, with its label.
fn render_grid_line(value: i64, axis_max: i64) -> impl IntoView {
    let line_y = BASELINE - scale_to_pixels(value, axis_max);
    let label =
        view! { <text class="scale" x={-GRID_LABEL_GAP} y=line_y>{abbreviate(value)}</text> };
    view! {
        <line x1="0" x2="100%" y1=line_y y2=line_y />
        {label}
    }
}

/// Labels the first, the middle and the last bar, as far as those are different bars.
fn render_time_axis(stats: &StatsView, points: &[Point], slot_width: f64) -> AnyView {
    let pattern = match stats.interval {
        Interval::Week => t!("format-date"),
        interval => labels::time_pattern(interval),
    };
    let render_label = |index: usize, x: String, anchor: &'static str| {
        let point = points.get(index);
        let time = point.map(|point| stats.format_time(point.start, &pattern));
        view! { <text x=x y=TIME_LABEL_Y text-anchor=anchor>{time}</text> }
    };
    let middle = points.len() / 2;
    let last = points.len().saturating_sub(1);
    let middle_x = percent((middle as f64 + 0.5) * slot_width);

    let first_label = render_label(0, "0".to_owned(), "start");
    let middle_label = (last > 1).then(|| render_label(middle, middle_x, "middle"));
    let last_label = (last > 0).then(|| render_label(last, "100%".to_owned(), "end"));
    view! { {first_label}{middle_label}{last_label} }.into_any()
}

/// An invisible table that gives screen readers the chart's data.
#[component]
fn ChartTable(caption: String, points: Vec<Point>) -> impl IntoView {
    let rows = points
        .into_iter()
        .map(|point| view! { <tr><th scope="row">{point.label}</th><td>{point.value}</td></tr> })
        .collect_view();
    view! {
        <div class="visually-hidden">
            <table>
                <caption>{caption}</caption>
                <tbody>{rows}</tbody>
            </table>
        </div>
    }
}

/// The tabs for the current interval, and for each other one that gives a usable number of bars.
#[component]
fn IntervalTabs(stats: Arc<StatsView>) -> impl IntoView {
    let mut tabs = Vec::new();
    for interval in Interval::ALL {
        let is_current = interval == stats.interval;
        let bar_count = interval.points_in(stats.report.length_in_seconds());
        if is_current || (1..=MAX_BARS).contains(&bar_count) {
            let url = stats.url_with(|query| query.parameters.interval = interval.name().into());
            let aria_current = is_current.then_some("true");
            let label = labels::interval(interval);
            tabs.push(view! { <a href=url aria-current=aria_current>{label}</a> });
        }
    }
    view! { <nav class="segments" aria-label=t!("interval")>{tabs}</nav> }
}

/// Shortens a round number for the value axis, as 20,000 to `20k`.
fn abbreviate(value: i64) -> String {
    match value {
        ..10_000 => text::number(value),
        10_000..1_000_000 => format!("{}k", value / 1000),
        _ => format!("{}M", text::number(value / 1_000_000)),
    }
}

/// Formats a horizontal position or width as an SVG percentage.
fn percent(value: f64) -> String {
    format!("{value:.2}%")
}

/// Converts a value to its height above the baseline.
fn scale_to_pixels(value: i64, axis_max: i64) -> f64 {
    (value as f64 / axis_max as f64 * PLOT_HEIGHT).round()
}

/// Returns the top of the value axis: the smallest round number that is at least `max_value`. It
/// is even, so that the middle grid line has a whole number too.
fn round_up_axis_max(max_value: i64) -> i64 {
    const ROUND_FACTORS: [i64; 4] = [2, 4, 6, 10];
    // A higher power of ten, times the largest factor, would overflow.
    const MAX_EXPONENT: u32 = 17;
    for exponent in 0..=MAX_EXPONENT {
        for factor in ROUND_FACTORS {
            let candidate = factor * 10_i64.pow(exponent);
            if candidate >= max_value {
                return candidate;
            }
        }
    }
    max_value
}
