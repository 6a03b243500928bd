//! A bar chart of clicks per day, drawn on the server.

use duan_core::clicks::DayClicks;
use leptos::prelude::*;

use crate::web::text::{self, t};

/// Heights are pixels and widths are percentages, so that text keeps its size at any width.
const PLOT_TOP: f64 = 20.0;
const PLOT_HEIGHT: f64 = 160.0;
const BASELINE: f64 = PLOT_TOP + PLOT_HEIGHT;

#[component]
pub fn DailyChart(days: Vec<DayClicks>) -> impl IntoView {
    let top = axis_top(days.iter().map(|day| day.clicks).max().unwrap_or(0));
    let width = 100.0 / days.len() as f64;
    let bars = days
        .iter()
        .enumerate()
        .map(|(index, &day)| view! { <Bar day left=index as f64 * width width top /> });
    let date_label = |index: usize, x: &'static str, anchor: &'static str| {
        let label = days.get(index).map(|day| text::day_and_month(day.date));
        view! { <text x=x y=BASELINE + 20.0 text-anchor=anchor>{label}</text> }
    };
    view! {
        <svg class="chart" width="100%" height=BASELINE + 24.0 aria-hidden="true">
            {[0, top / 2, top].map(|clicks| view! { <GridLine clicks top /> })}
            <svg x="6%" width="94%">
                {bars.collect_view()}
                {date_label(0, "0", "start")}
                {date_label(days.len() / 2, "50%", "middle")}
                {date_label(days.len().saturating_sub(1), "100%", "end")}
            </svg>
        </svg>
        <DailyTable days=days.clone() />
    }
}

#[component]
fn GridLine(clicks: i64, top: i64) -> impl IntoView {
    let y = BASELINE - height(clicks, top);
    view! {
        <line x1="0" x2="100%" y1=y y2=y />
        <text x="0" y=y - 6.0>{text::number(clicks)}</text>
    }
}

#[component]
fn Bar(day: DayClicks, left: f64, width: f64, top: i64) -> impl IntoView {
    let percent = |share: f64| format!("{share:.2}%");
    let height = if day.clicks > 0 { height(day.clicks, top).max(2.0) } else { 0.0 };
    let tooltip = t!(
        "chart-tooltip",
        day = text::day_and_month(day.date),
        count = day.clicks,
        clicks = text::number(day.clicks)
    );
    view! {
        <g>
            <title>{tooltip}</title>
            <rect class="slot" x=percent(left) y=PLOT_TOP width=percent(width) height=PLOT_HEIGHT />
            <rect class="bar" x=percent(left + width * 0.15) y=BASELINE - height width=percent(width * 0.7) height=height rx="2" />
        </g>
    }
}

/// The same figures for screen readers.
#[component]
fn DailyTable(days: Vec<DayClicks>) -> impl IntoView {
    let row = |day: DayClicks| view! { <tr><th scope="row">{text::day_and_month(day.date)}</th><td>{day.clicks}</td></tr> };
    view! {
        <div class="visually-hidden">
            <table>
                <caption>{t!("clicks-per-day")}</caption>
                <tbody>{days.into_iter().map(row).collect_view()}</tbody>
            </table>
        </div>
    }
}

fn height(clicks: i64, top: i64) -> f64 {
    (clicks as f64 / top as f64 * PLOT_HEIGHT).round()
}

/// The smallest round number that holds `most` and has a whole half.
fn axis_top(most: i64) -> i64 {
    let round_numbers = (0..18).flat_map(|power| [2, 4, 6, 10].map(|step| step * 10_i64.pow(power)));
    round_numbers.into_iter().find(|top| *top >= most).unwrap_or(most)
}
