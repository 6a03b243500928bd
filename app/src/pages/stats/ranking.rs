//! The panels that rank the values of one dimension, such as countries or browsers. Clicking a value
//! filters the whole view by it.

use duan_core::model::clicks::Dimension;
use duan_core::model::clicks::click::OTHER;
use duan_core::stats::{RankedLink, RankedValue};
use leptos::prelude::*;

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
    count: i64,
}

/// The panel with the most frequent values of one dimension.
pub fn dimension_panel(stats: &StatsView, dimension: Dimension) -> Panel {
    let mut rows = Vec::new();
    let mut other_count = 0;
    for RankedValue { value, count } in stats.report.ranking(dimension) {
        if value == OTHER || rows.len() == MAX_ROWS {
            other_count += count;
            continue;
        }
        let filter_url =
            stats.url_with(|query| *query.parameters.filter_mut(dimension) = value.clone());
        rows.push(RankedRow {
            label: labels::value(dimension, value).into_any(),
            url: Some(filter_url),
            count: *count,
        });
    }
    // This row sums up many rare values, so the view cannot be filtered by it.
    if other_count > 0 {
        rows.push(RankedRow {
            label: labels::value(dimension, OTHER).into_any(),
            url: None,
            count: other_count,
        });
    }
    let total = if dimension == Dimension::Bot {
        stats.report.metrics.bots
    } else {
        stats.report.metrics.clicks
    };
    let title = labels::dimension(dimension);
    let hint = missing_geoip_hint(stats, dimension);
    ranked_panel(stats, dimension.list_name(), title, rows, total, hint)
}

/// Tells a member that locations need a GeoIP database. The hint appears only once, in the first
/// panel that has no source of data without one.
fn missing_geoip_hint(stats: &StatsView, dimension: Dimension) -> Option<String> {
    let duan = &viewer().duan;
    // A proxy's header can supply the country, but not the city.
    let first_without_data = if duan.config.country_header.is_some() {
        Dimension::City
    } else {
        Dimension::Country
    };
    let needs_hint =
        !duan.clicks.geoip.is_loaded() && dimension == first_without_data && stats.is_for_member();
    let is_admin = viewer().user.as_ref().is_some_and(|user| user.is_admin);
    needs_hint.then(|| {
        if is_admin {
            t!("location-off-for-admin")
        } else {
            t!("location-off")
        }
    })
}

/// The panel with the most clicked links of a tag or a workspace.
pub fn top_links_panel(stats: &StatsView) -> Panel {
    // A row leads to the link's own statistics, with the same range and filters.
    let mut link_parameters = stats.query.parameters.clone();
    link_parameters.tag.clear();

    let mut rows = Vec::new();
    for RankedLink { link, clicks } in stats.report.top_links.iter().take(MAX_ROWS) {
        // Titles are the members' private notes, so a public share leaves them out.
        let title = if stats.is_for_member() {
            link.title.clone()
        } else {
            None
        };
        let url = stats.is_for_member().then(|| {
            let link_route = routes::with_link_id(routes::LINK, link.id);
            href(&routes::with_query(&link_route, &link_parameters))
        });
        // Each domain has its own slugs, so only those of the default domain go without their host.
        let class = link.host.is_none().then_some("without-host");
        let label = view! {
            <span class=class>
                <ShortLink host=link.host.clone() slug=link.slug.clone() />
            </span>
            " "
            <span class="muted">{title}</span>
        };
        rows.push(RankedRow {
            label: label.into_any(),
            url,
            count: *clicks,
        });
    }
    let total = stats.report.metrics.clicks;
    ranked_panel(stats, "top_links", t!("top-links"), rows, total, None)
}

/// Builds a panel whose id and CSV file are called `name`. Each count is also shown as a percentage of
/// `total`.
fn ranked_panel(
    stats: &StatsView,
    name: &'static str,
    title: String,
    rows: Vec<RankedRow>,
    total: i64,
    hint: Option<String>,
) -> Panel {
    let hint = hint.or_else(|| rows.is_empty().then(|| t!("nothing-yet")));
    let hint = hint.map(|text| view! { <p class="hint">{text}</p> });
    let largest = rows.iter().map(|row| row.count).max().unwrap_or(0);
    // A list that scrolls must be reachable by the keyboard, even if it has no link.
    let tab_index = rows
        .iter()
        .all(|row| row.url.is_none())
        .then_some("0")
        .filter(|_| !rows.is_empty());
    let items = rows
        .into_iter()
        .map(|row| render_row(row, total, largest))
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

/// Renders a row over a bar, which is as wide as the list for the `largest` count.
fn render_row(row: RankedRow, total: i64, largest: i64) -> impl IntoView {
    let percent = 100.0 * row.count as f64 / total.max(1) as f64;
    let bar_width = format!("{:.1}%", 100.0 * row.count as f64 / largest.max(1) as f64);
    let percent_text = if percent < 1.0 {
        "<1%".to_owned()
    } else {
        format!("{percent:.0}%")
    };
    view! {
        <li>
            <svg aria-hidden="true"><rect width=bar_width height="100%" rx="4" /></svg>
            <a class="one-line" href=row.url>{row.label}</a>
            <span>{text::number(row.count)}</span>
            <span class="muted">{percent_text}</span>
        </li>
    }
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
