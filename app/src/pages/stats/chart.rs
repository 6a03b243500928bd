//! The chart of one metric over time, drawn as SVG on the server. It has bars, or a line for each
//! channel.
//!
//! Vertical positions are in pixels and horizontal ones are percentages, so that the chart fills
//! any width while its text keeps its size.

use std::cmp::Reverse;
use std::sync::Arc;

use duan_core::stats::{Interval, IntervalMetrics};
use jiff::Timestamp;
use leptos::prelude::*;

use super::axis::{Axis, PLOT_HEIGHT, PLOT_TOP};
use super::channels::RankedChannel;
use super::metrics::Measure;
use super::ranking::render_csv_link;
use super::view::MAX_BARS;
use super::{StatsView, labels};
use crate::web::text::t;

const TIME_LABEL_Y: f64 = PLOT_TOP + PLOT_HEIGHT + 20.0;
const CHART_HEIGHT: f64 = PLOT_TOP + PLOT_HEIGHT + 24.0;
/// A bar whose value is not zero is at least this high, so that it stays visible.
const MIN_BAR_HEIGHT: f64 = 2.0;

/// The chart has an equal slot for each bar, and the bar fills this fraction of the slot's width.
const BAR_WIDTH_FRACTION: f64 = 0.76;
/// A chart of few intervals has bars of this width at most, as a percentage of the plot.
const MAX_BAR_WIDTH: f64 = 10.0;

/// A tooltip is centred over its bar only between these horizontal positions. Nearer to an edge it
/// extends inwards, so that it is not cut off.
const CENTRED_TOOLTIPS_START: f64 = 30.0;
const CENTRED_TOOLTIPS_END: f64 = 70.0;

/// A tooltip names this many channels, those with the highest values.
const MAX_CHANNELS_IN_TOOLTIP: usize = 8;

/// The line of one channel.
struct Line {
    channel: RankedChannel,
    values: Vec<i64>,
}

/// The data of one bar.
struct Point {
    start: Timestamp,
    /// The label names the bar's interval in full, for the tooltip and the table.
    label: String,
    value: i64,
}

/// The chart of the view's metric, with the tabs that choose its interval and its CSV link.
#[component]
pub fn Chart(stats: Arc<StatsView>, channels: Arc<[RankedChannel]>) -> impl IntoView {
    let measure = stats.measure();
    let points = collect_points(&stats);
    let to_line = |channel: &RankedChannel| Line {
        channel: channel.clone(),
        values: values_of(&stats.channel_series[channel.position], measure),
    };
    let lines: Vec<Line> = channels.iter().map(to_line).collect();
    let is_empty = points.iter().all(|point| point.value == 0);
    let empty_text = if measure.metric.is_outcome() {
        t!("nothing-yet")
    } else {
        t!("no-clicks")
    };
    let empty_notice = is_empty.then(|| view! { <p class="muted">{empty_text}</p> });
    let caption = t!("chart-caption", metric = measure.metric.label());
    let heading = caption.clone();
    let conversions_file = (measure.metric.is_outcome() && stats.is_for_member()).then(|| {
        view! {
            <a class="csv" href=stats.resource_url("conversions.csv") download>
                {t!("each-conversion-csv")}
            </a>
        }
    });
    view! {
        <h2 class="print-only">{heading}</h2>
        {render_plot(&stats, &points, &lines)}
        {empty_notice}
        <ChartTable caption points measure />
        <div class="spread screen-only">
            <div class="actions"><IntervalTabs stats=stats.clone() />{render_currency_tabs(&stats)}</div>
            <div class="actions">{conversions_file}{render_csv_link(&stats, "series")}</div>
        </div>
    }
}

fn values_of(series: &[IntervalMetrics], measure: Measure) -> Vec<i64> {
    series
        .iter()
        .map(|entry| measure.value_in(entry.metrics, &entry.outcome))
        .collect()
}

fn collect_points(stats: &StatsView) -> Vec<Point> {
    let pattern = labels::time_pattern(stats.interval);
    let measure = stats.measure();
    stats
        .series
        .iter()
        .map(|entry| Point {
            start: entry.start,
            label: format_interval_start(stats, entry.start, &pattern),
            value: measure.value_in(entry.metrics, &entry.outcome),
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

/// Draws the grid, the time axis, and the lines if there are any, or else the bars.
fn render_plot(stats: &StatsView, points: &[Point], lines: &[Line]) -> AnyView {
    let measure = stats.measure();
    let axis = if lines.is_empty() {
        Axis::fitting(points.iter().map(|point| point.value), measure.unit())
    } else {
        Axis::fitting(
            lines.iter().flat_map(|line| &line.values).copied(),
            measure.unit(),
        )
    };
    let slot_width = 100.0 / points.len().max(1) as f64;
    let mut slots = Vec::new();
    for (index, point) in points.iter().enumerate() {
        let slot_left = index as f64 * slot_width;
        let bar = lines
            .is_empty()
            .then(|| render_bar(point.value, slot_left, slot_width, &axis));
        let total = format!("{} · {}", point.label, measure.format(point.value));
        slots.push(render_slot(
            slot_left,
            slot_width,
            total,
            &describe_lines(lines, index, measure),
            bar,
        ));
    }
    view! {
        <div class="chart">
            <svg width="100%" height=CHART_HEIGHT aria-hidden="true">
                {axis.render_grid()}
                {slots}
                {render_lines(lines, &axis)}
                {render_time_axis(stats, points, slot_width)}
            </svg>
        </div>
    }
    .into_any()
}

/// Draws the area of one interval, with a tooltip that follows the pointer, and one that CSS shows
/// without scripts. Only the first has room for the `details`.
fn render_slot(
    slot_left: f64,
    slot_width: f64,
    total: String,
    details: &str,
    bar: Option<AnyView>,
) -> AnyView {
    let slot_centre = slot_left + slot_width / 2.0;
    let (tooltip_x, anchor) = match slot_centre {
        ..CENTRED_TOOLTIPS_START => (slot_left, "start"),
        CENTRED_TOOLTIPS_END.. => (slot_left + slot_width, "end"),
        _ => (slot_centre, "middle"),
    };
    view! {
        <g data-tip=format!("{total}{details}")>
            <rect
                class="slot"
                x=percent(slot_left)
                y=PLOT_TOP
                width=percent(slot_width)
                height=PLOT_HEIGHT
            />
            {bar}
            <text class="tooltip without-script" x=percent(tooltip_x) y="14" text-anchor=anchor>
                {total.clone()}
            </text>
        </g>
    }
    .into_any()
}

fn render_bar(value: i64, slot_left: f64, slot_width: f64, axis: &Axis) -> AnyView {
    let baseline = axis.position(0);
    let min_height = if value == 0 { 0.0 } else { MIN_BAR_HEIGHT };
    let height = (axis.position(value) - baseline).abs().max(min_height);
    let top = if value < 0 {
        baseline
    } else {
        baseline - height
    };
    let bar_width = (slot_width * BAR_WIDTH_FRACTION).min(MAX_BAR_WIDTH);
    let left = percent(slot_left + (slot_width - bar_width) / 2.0);
    let width = percent(bar_width);
    view! { <rect class="bar" x=left y=top width=width height=height /> }.into_any()
}

/// Draws the lines, the leading one on top. A polyline takes no percentages, so they lie in a picture
/// of their own, which is one unit wide for each interval and is stretched over the plot.
fn render_lines(lines: &[Line], axis: &Axis) -> Option<AnyView> {
    let view_box = format!("0 0 {} {CHART_HEIGHT}", lines.first()?.values.len());
    let render_line = |line: &Line| {
        let to_corner =
            |(index, value): (usize, &i64)| format!("{index}.5,{}", axis.position(*value));
        let mut corners: Vec<String> = line.values.iter().enumerate().map(to_corner).collect();
        // A line with only one corner would not be drawn.
        if let [only_value] = line.values[..] {
            corners = ["0.45", "0.55"]
                .map(|x| format!("{x},{}", axis.position(only_value)))
                .into();
        }
        view! { <polyline class=line.channel.style_class() points=corners.join(" ") /> }
    };
    let polylines = lines.iter().rev().map(render_line).collect_view();
    let picture = view! {
        <svg
            class="lines"
            viewBox=view_box
            preserveAspectRatio="none"
            width="100%"
            height=CHART_HEIGHT
        >
            {polylines}
        </svg>
    };
    Some(picture.into_any())
}

/// Lists the channels' values in one interval, each after a line break.
fn describe_lines(lines: &[Line], index: usize, measure: Measure) -> String {
    let mut active: Vec<&Line> = lines
        .iter()
        .filter(|line| line.values[index] != 0)
        .collect();
    active.sort_by_key(|line| Reverse(line.values[index]));
    let describe = |line: &&Line| {
        format!(
            "\n{} · {}",
            line.channel.name,
            measure.format(line.values[index])
        )
    };
    active
        .iter()
        .take(MAX_CHANNELS_IN_TOOLTIP)
        .map(describe)
        .collect()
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

    // A single bar stands in the middle.
    let first_x = if last == 0 {
        (100.0 - MAX_BAR_WIDTH) / 2.0
    } else {
        0.0
    };
    let first_label = render_label(0, percent(first_x), "start");
    let middle_label = (last > 1).then(|| render_label(middle, middle_x, "middle"));
    let last_label = (last > 0).then(|| render_label(last, "100%".to_owned(), "end"));
    view! { {first_label}{middle_label}{last_label} }.into_any()
}

/// An invisible table that gives screen readers the chart's data.
#[component]
fn ChartTable(caption: String, points: Vec<Point>, measure: Measure) -> impl IntoView {
    let rows = points
        .into_iter()
        .map(|point| {
            view! {
                <tr><th scope="row">{point.label}</th><td>{measure.format(point.value)}</td></tr>
            }
        })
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
    for &interval in Interval::ALL {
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

/// Renders the tabs that choose the currency of the plotted revenue, if there are several.
fn render_currency_tabs(stats: &StatsView) -> Option<AnyView> {
    let plotted = stats
        .measure()
        .currency
        .filter(|_| stats.revenue().len() > 1)?;
    let mut tabs = Vec::new();
    for sum in stats.revenue() {
        let code = sum.currency.code().to_owned();
        let url = stats.url_with(|query| query.plot.currency.clone_from(&code));
        let aria_current = (sum.currency == plotted).then_some("true");
        tabs.push(view! { <a href=url aria-current=aria_current>{code}</a> });
    }
    Some(
        view! { <nav class="segments currencies" aria-label=t!("currency")>{tabs}</nav> }
            .into_any(),
    )
}

/// Formats a horizontal position or width as an SVG percentage.
fn percent(value: f64) -> String {
    format!("{value:.2}%")
}
