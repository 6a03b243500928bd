//! The panels that rank the values of one dimension, such as countries or browsers. Clicking a value
//! filters the whole view by it.

use std::cmp::Reverse;

use duan_core::model::campaigns::Channel;
use duan_core::model::clicks::Dimension;
use duan_core::model::clicks::click::OTHER;
use duan_core::model::conversions::Outcome;
use duan_core::model::links::{LinkId, LinkSummary};
use duan_core::stats::{RankedValue, ValueOutcome};
use leptos::prelude::*;

use super::metrics::{Measure, Metric};
use super::{StatsView, labels};
use crate::components::{Icon, Panel, ShortLink, Symbol};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::viewer;

/// A panel has this many rows. Its CSV file has the rest.
const MAX_ROWS: usize = 30;

/// One row of a panel.
struct RankedRow {
    label: AnyView,
    /// The row links to this URL, if it has one.
    url: Option<String>,
    /// The number that the panel ranks by.
    value: i64,
    /// The conversion rate, which a panel of conversions shows in place of a share of the total.
    rate: Option<f64>,
}

/// What a panel ranks by, and the sum of that in the whole view.
#[derive(Clone, Copy)]
struct Scale {
    measure: Measure,
    total: i64,
}

impl Scale {
    /// A list ranks by conversions or revenue if the chart plots that, and otherwise by visits.
    fn new(stats: &StatsView, measure: Measure, visits: i64) -> Self {
        let total = match stats.conversions() {
            Some(conversions) => measure.rank_of(visits, &conversions.total),
            None => visits,
        };
        Self { measure, total }
    }
}

/// The panel with the leading values of one dimension.
pub fn dimension_panel(stats: &StatsView, dimension: Dimension) -> Panel {
    let measure = stats.measure();
    let value_of = |entry: &RankedValue| measure.rank_of(entry.count, &entry.outcome);
    let mut entries: Vec<&RankedValue> = stats.report.ranking(dimension).iter().collect();
    entries.retain(|entry| value_of(entry) != 0);
    entries.sort_by_key(|entry| Reverse(value_of(entry)));

    let mut rows = Vec::new();
    let mut other_value = 0;
    for entry in entries {
        if entry.value == OTHER || rows.len() == MAX_ROWS {
            other_value += value_of(entry);
            continue;
        }
        let filter_url = stats.url_with(|query| {
            query
                .parameters
                .filter_mut(dimension)
                .clone_from(&entry.value)
        });
        rows.push(RankedRow {
            label: stats.label_of(dimension, &entry.value).into_any(),
            url: Some(filter_url),
            value: value_of(entry),
            rate: entry.outcome.rate(entry.count),
        });
    }
    // This row sums up many rare values, so the view cannot be filtered by it.
    if other_value != 0 {
        rows.push(RankedRow {
            label: labels::value(dimension, OTHER).into_any(),
            url: None,
            value: other_value,
            rate: None,
        });
    }
    let visits = if dimension == Dimension::Bot {
        stats.report.metrics.bots
    } else {
        stats.report.metrics.clicks
    };
    let title = labels::dimension(dimension);
    let hint = missing_geoip_hint(stats, dimension);
    ranked_panel(
        stats,
        dimension.list_name(),
        title,
        rows,
        Scale::new(stats, measure, visits),
        hint,
    )
}

/// The panel with the events that the view's clicks have led to, if it shows conversions.
pub fn events_panel(stats: &StatsView) -> Option<Panel> {
    let events = &stats.conversions()?.events;
    let measure = match stats.measure() {
        measure if measure.metric.is_outcome() => measure,
        _ => stats.measure_of(Metric::Conversions)?,
    };
    let clicks = stats.report.metrics.clicks;
    let to_row = |ValueOutcome { value, outcome }: &ValueOutcome| RankedRow {
        label: view! { <bdi>{value.clone()}</bdi> }.into_any(),
        url: Some(stats.url_with(|query| query.parameters.event.clone_from(value))),
        value: measure.rank_of(clicks, outcome),
        rate: outcome.rate(clicks),
    };
    let scale = Scale::new(stats, measure, clicks);
    let rows = leading(events.iter().map(to_row).collect(), scale);
    Some(ranked_panel(
        stats,
        "events",
        t!("events"),
        rows,
        scale,
        None,
    ))
}

/// Keeps the rows with the highest values, and ends them with a row for the rest of the total.
fn leading(mut rows: Vec<RankedRow>, scale: Scale) -> Vec<RankedRow> {
    rows.retain(|row| row.value != 0);
    rows.sort_by_key(|row| Reverse(row.value));
    if rows.len() > MAX_ROWS {
        rows.truncate(MAX_ROWS);
        let rest = rows
            .iter()
            .fold(scale.total, |rest, row| rest.saturating_sub(row.value));
        rows.push(RankedRow {
            label: labels::value(Dimension::Source, OTHER).into_any(),
            url: None,
            value: rest,
            rate: None,
        });
    }
    rows
}

/// Tells a member that cities need a GeoIP database.
fn missing_geoip_hint(stats: &StatsView, dimension: Dimension) -> Option<String> {
    let has_file = viewer().duan.clicks.geoip.is_loaded();
    let needs_hint = !has_file && dimension == Dimension::City && stats.is_for_member();
    let is_admin = viewer().user.as_ref().is_some_and(|user| user.is_admin);
    needs_hint.then(|| {
        if is_admin {
            t!("location-off-for-admin")
        } else {
            t!("location-off")
        }
    })
}

/// The panel with the leading links of a tag or a workspace.
pub fn top_links_panel(stats: &StatsView) -> Panel {
    let measure = stats.measure();
    let to_row = |link: &LinkSummary, clicks: i64, outcome: &Outcome| RankedRow {
        label: render_link_label(stats, link),
        url: link_url(stats, link.id),
        value: measure.rank_of(clicks, outcome),
        rate: outcome.rate(clicks),
    };
    let rows = match stats.conversions().filter(|_| measure.metric.is_outcome()) {
        Some(conversions) => {
            let links = conversions.top_links.iter();
            links
                .map(|entry| to_row(&entry.link, entry.clicks, &entry.outcome))
                .collect()
        }
        None => {
            let links = stats.report.top_links.iter();
            links
                .map(|entry| to_row(&entry.link, entry.clicks, &Outcome::default()))
                .collect()
        }
    };
    let scale = Scale::new(stats, measure, stats.report.metrics.clicks);
    ranked_panel(
        stats,
        "top_links",
        t!("top-links"),
        leading(rows, scale),
        scale,
        None,
    )
}

/// Renders a short link with its title, or else with the name of its channel.
fn render_link_label(stats: &StatsView, link: &LinkSummary) -> AnyView {
    let title = link.title.clone().filter(|_| stats.shows_titles());
    let channel = || Channel::of_url(&link.url).filter(|_| stats.shows_results());
    let name = title.or_else(|| channel().map(|channel| channel.name(viewer().language)));
    // Each domain has its own slugs, so only those of the default domain go without their host.
    let class = link.host.is_none().then_some("without-host");
    view! {
        <span class=class>
            <ShortLink host=link.host.clone() slug=link.slug.clone() />
        </span>
        " "
        <span class="muted">{name}</span>
    }
    .into_any()
}

/// Returns the URL of a link's own statistics with the view's range and filters, for a member.
pub fn link_url(stats: &StatsView, link: LinkId) -> Option<String> {
    let mut query = stats.query.clone();
    query.parameters.clear_subject();
    let route = routes::with_link_id(routes::LINK, link);
    stats
        .is_for_member()
        .then(|| href(&query.append_to(&route)))
}

/// Builds a panel whose id and CSV file are called `name`.
fn ranked_panel(
    stats: &StatsView,
    name: &'static str,
    title: String,
    rows: Vec<RankedRow>,
    scale: Scale,
    hint: Option<String>,
) -> Panel {
    let hint = hint.or_else(|| rows.is_empty().then(|| t!("nothing-yet")));
    let hint = hint.map(|text| view! { <p class="hint">{text}</p> });
    let largest = rows.iter().map(|row| row.value).max().unwrap_or(0);
    // A list that scrolls must be reachable by the keyboard, even if it has no link.
    let tab_index = rows
        .iter()
        .all(|row| row.url.is_none())
        .then_some("0")
        .filter(|_| !rows.is_empty());
    let items = rows
        .into_iter()
        .map(|row| render_row(row, scale, largest))
        .collect_view();
    let content = view! {
        {render_csv_link(stats, name)}
        <ul class="ranking" tabindex=tab_index>{items}</ul>
        {hint}
    };
    Panel {
        id: name,
        title,
        content: content.into_any(),
    }
}

/// Renders a row over a bar, which is as wide as the list for the `largest` value.
fn render_row(row: RankedRow, scale: Scale, largest: i64) -> impl IntoView {
    let bar_width = format!(
        "{:.1}%",
        100.0 * row.value.max(0) as f64 / largest.max(1) as f64
    );
    let is_rate = scale.measure.metric == Metric::Conversions;
    let percentage = if is_rate {
        row.rate.map(text::percentage)
    } else {
        describe_share(row.value, scale.total)
    };
    view! {
        <li>
            <svg aria-hidden="true"><rect width=bar_width height="100%" rx="4" /></svg>
            <a class="one-line" href=row.url>{row.label}</a>
            <span>{scale.measure.format(row.value)}</span>
            <span class="muted" title=is_rate.then(|| t!("conversion-rate"))>{percentage}</span>
        </li>
    }
}

/// Gives a value as a percentage of the total. After refunds, an amount may be no part of that.
fn describe_share(value: i64, total: i64) -> Option<String> {
    let percent = 100.0 * value as f64 / total.max(1) as f64;
    let text = if percent < 1.0 {
        "<1%".to_owned()
    } else {
        format!("{percent:.0}%")
    };
    (1..=total).contains(&value).then_some(text)
}

/// Renders the link that downloads one part of the view as `<name>.csv`. A public share has no downloads.
pub fn render_csv_link(stats: &StatsView, name: &str) -> Option<AnyView> {
    if !stats.is_for_member() {
        return None;
    }
    let file_name = format!("{name}.csv");
    let mut url = stats.resource_url(&file_name);
    // The chart's file must have the chart's interval, even if that was picked automatically.
    if name == "series" && stats.query.parameters.interval.is_empty() {
        url = routes::with_query(&url, &[("interval", stats.interval.name())]);
    }
    let label = t!("download", format = file_name);
    Some(
        view! {
            <a class="csv screen-only" href=url aria-label=label download>
                <Icon symbol=Symbol::Download />
                <span>"CSV"</span>
            </a>
        }
        .into_any(),
    )
}
