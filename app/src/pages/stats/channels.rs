//! The table that compares the channels of a campaign, or any selection of links. It is also the
//! legend of the chart's lines.

use std::cmp::Reverse;
use std::sync::Arc;

use duan_core::model::clicks::Scope;
use duan_core::model::conversions::Outcome;
use duan_core::stats::ChannelReport;
use leptos::prelude::*;

use super::StatsView;
use super::metrics::Metric;
use super::ranking::{link_url, render_csv_link};
use crate::web::text::{self, t};
use crate::web::{Checked, viewer};

/// The stylesheet has this many colours for lines. Further lines repeat them, dashed.
const COLORS: usize = 10;

#[derive(Clone)]
pub struct RankedChannel {
    /// Its index among the report's channels.
    pub position: usize,
    pub name: String,
}

impl RankedChannel {
    /// Returns the CSS classes of its line. They stay the same whatever its rank.
    pub fn style_class(&self) -> String {
        let is_dashed = self.position / COLORS % 2 == 1;
        format!(
            "series series-{}{}",
            self.position % COLORS,
            if is_dashed { " dashed" } else { "" }
        )
    }
}

/// Names the view's channels, and orders them by what the chart plots.
pub fn rank_channels(stats: &StatsView) -> Vec<RankedChannel> {
    let names = stats
        .report
        .channel_names(viewer().language, stats.shows_titles());
    let to_channel = |(position, name)| RankedChannel { position, name };
    let mut channels: Vec<RankedChannel> = names.into_iter().enumerate().map(to_channel).collect();
    let measure = stats.measure();
    channels.sort_by_key(|channel| {
        let report = &stats.report.channels[channel.position];
        Reverse(measure.value_in(report.metrics, &report.outcome))
    });
    if is_ordered_by_rate(stats) {
        let rate_of = |channel: &RankedChannel| {
            let report = &stats.report.channels[channel.position];
            report.outcome.rate(report.metrics.clicks).unwrap_or(-1.0)
        };
        channels.sort_by(|one, other| rate_of(other).total_cmp(&rate_of(one)));
    }
    channels
}

fn is_ordered_by_rate(stats: &StatsView) -> bool {
    stats.query.plot.by_rate.0 && stats.conversions().is_some()
}

#[component]
pub fn ChannelTable(stats: Arc<StatsView>, channels: Arc<[RankedChannel]>) -> impl IntoView {
    if channels.is_empty() {
        return None;
    }
    let title = match stats.subject.scope() {
        Scope::Campaign(_) => t!("channels"),
        _ => t!("links"),
    };
    let mut headings = Vec::from(
        [Metric::Clicks, Metric::Visitors, Metric::QrScans]
            .map(|metric| render_heading(&stats, metric)),
    );
    if stats.conversions().is_some() {
        headings.push(render_heading(&stats, Metric::Conversions));
        headings.push(render_rate_heading(&stats));
    }
    if !stats.revenue().is_empty() {
        headings.push(render_heading(&stats, Metric::Revenue));
    }
    let rows = channels
        .iter()
        .map(|channel| render_row(&stats, channel))
        .collect_view();
    Some(view! {
        <section id="channels" class="card flush" data-live>
            <div class="scrolls" tabindex="0" role="group" aria-label=title.clone()>
                <table class="figures-table">
                    <thead>
                        <tr>
                            <th scope="col">
                                {title.clone()}
                                {render_csv_link(&stats, "channels")}
                            </th>
                            {headings}
                        </tr>
                    </thead>
                    <tbody>{rows}</tbody>
                </table>
            </div>
        </section>
    })
}

/// Renders a column's heading, which sorts by its metric and plots it.
fn render_heading(stats: &StatsView, metric: Metric) -> AnyView {
    let url = stats.url_with(|query| query.select_metric(metric));
    let aria_sort =
        (metric == stats.measure().metric && !is_ordered_by_rate(stats)).then_some("descending");
    view! { <th scope="col" aria-sort=aria_sort><a href=url>{metric.label()}</a></th> }.into_any()
}

fn render_rate_heading(stats: &StatsView) -> AnyView {
    let url = stats.url_with(|query| query.plot.by_rate = Checked(true));
    let aria_sort = is_ordered_by_rate(stats).then_some("descending");
    view! { <th scope="col" aria-sort=aria_sort><a href=url>{t!("conversion-rate")}</a></th> }
        .into_any()
}

fn render_row(stats: &StatsView, channel: &RankedChannel) -> AnyView {
    let ChannelReport {
        link,
        metrics,
        outcome,
        ..
    } = &stats.report.channels[channel.position];
    let mut cells =
        Vec::from([metrics.clicks, metrics.visitors, metrics.qr_scans].map(text::number));
    if stats.conversions().is_some() {
        cells.push(text::number(outcome.conversions));
        cells.push(
            outcome
                .rate(metrics.clicks)
                .map_or_else(dash, text::percentage),
        );
    }
    if !stats.revenue().is_empty() {
        cells.push(describe_revenue(stats, outcome));
    }
    view! {
        <tr data-key=channel.position>
            <th scope="row">
                <svg class="swatch" aria-hidden="true">
                    <polyline class=channel.style_class() points="1,5 17,5" />
                </svg>
                <a href=link_url(stats, link.id)><bdi>{channel.name.clone()}</bdi></a>
            </th>
            {cells.into_iter().map(|cell| view! { <td>{cell}</td> }).collect_view()}
        </tr>
    }
    .into_any()
}

/// Writes each currency's sum on a line of its own, first that of the view's currency.
fn describe_revenue(stats: &StatsView, outcome: &Outcome) -> String {
    let leading = stats
        .measure_of(Metric::Revenue)
        .and_then(|measure| measure.currency);
    let mut sums = outcome.revenue.amounts().to_vec();
    sums.sort_by_key(|sum| Some(sum.currency) != leading);
    let amounts = super::metrics::describe_sums(sums);
    if amounts.is_empty() {
        dash()
    } else {
        amounts.join("\n")
    }
}

fn dash() -> String {
    "–".to_owned()
}
