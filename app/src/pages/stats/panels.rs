//! The panels below the chart, each of which ranks the values of one dimension, such as countries
//! or browsers. Clicking a value filters the whole view by it.

use std::sync::Arc;

use duan_core::model::clicks::Dimension;
use duan_core::model::clicks::click::OTHER;
use duan_core::stats::{RankedLink, RankedValue};
use leptos::prelude::*;

use super::map::WorldMap;
use super::metrics::Metric;
use super::{StatsView, labels};
use crate::components::{Icon, ShortLink, Symbol};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::viewer;

/// A panel shows this many rows until the user expands it.
const COLLAPSED_ROWS: usize = 7;
/// An expanded panel shows this many rows. Its CSV file has the rest.
const EXPANDED_ROWS: usize = 30;

/// All panels of a view. A view of bots has only one, since bots have no other dimension.
#[component]
pub fn Panels(stats: Arc<StatsView>) -> impl IntoView {
    let is_about_bots =
        stats.query.metric == Metric::Bots || !stats.query.parameters.bot.is_empty();
    let panels = if is_about_bots {
        render_dimension_panels(&stats, &[Dimension::Bot])
    } else {
        render_click_panels(&stats)
    };
    view! { <div class="panels">{panels}</div> }
}

/// Renders the panels that describe people's clicks.
fn render_click_panels(stats: &Arc<StatsView>) -> AnyView {
    use Dimension::{
        Browser, City, Country, Destination, Device, Language, Referrer, Source, System,
    };
    let top_links = stats
        .has_many_links()
        .then(|| view! { <TopLinks stats=stats.clone() /> });
    // A click has a destination only if routing rules or a split test chose one.
    let shows_destinations = stats.is_for_member() && !stats.report.ranking(Destination).is_empty();
    let destinations = shows_destinations.then(|| render_dimension_panels(stats, &[Destination]));
    view! {
        {top_links}
        {destinations}
        {render_dimension_panels(stats, &[Source, Referrer])}
        <WorldMap stats=stats.clone() />
        {render_dimension_panels(stats, &[Country, City, Device, Browser, System, Language])}
    }
    .into_any()
}

fn render_dimension_panels(stats: &Arc<StatsView>, dimensions: &[Dimension]) -> AnyView {
    dimensions
        .iter()
        .map(|&dimension| view! { <DimensionPanel stats=stats.clone() dimension /> })
        .collect_view()
        .into_any()
}

/// One row of a panel.
struct RankedRow {
    label: AnyView,
    /// The row links to this URL, if it has one.
    url: Option<String>,
    count: i64,
}

/// The panel with the most frequent values of one dimension.
#[component]
fn DimensionPanel(stats: Arc<StatsView>, dimension: Dimension) -> impl IntoView {
    let mut rows = Vec::new();
    let mut other_count = 0;
    for RankedValue { value, count } in stats.report.ranking(dimension) {
        if value == OTHER || rows.len() == EXPANDED_ROWS {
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
    let hint = missing_geoip_hint(&stats, dimension);
    view! { <Panel stats name=dimension.list_name() title rows total hint /> }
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
    needs_hint.then(|| t!("location-off"))
}

/// The panel with the most clicked links of a tag or a workspace.
#[component]
fn TopLinks(stats: Arc<StatsView>) -> impl IntoView {
    // A row leads to the link's own statistics, with the same range and filters.
    let mut link_parameters = stats.query.parameters.clone();
    link_parameters.tag.clear();

    let mut rows = Vec::new();
    for RankedLink { link, clicks } in stats.report.top_links.iter().take(EXPANDED_ROWS) {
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
    view! { <Panel stats name="top_links" title=t!("top-links") rows total hint=None /> }
}

/// A card with a ranked list, whose later rows are folded away.
#[component]
fn Panel(
    stats: Arc<StatsView>,
    /// The name is both the card's HTML id and the name of its CSV file.
    name: &'static str,
    title: String,
    mut rows: Vec<RankedRow>,
    /// Each row's count is also shown as a percentage of this total.
    total: i64,
    hint: Option<String>,
) -> impl IntoView {
    let folded_list = if rows.len() > COLLAPSED_ROWS {
        let later_rows = rows.split_off(COLLAPSED_ROWS);
        Some(view! {
            <details>
                <summary class="screen-only">{t!("show-more")}</summary>
                {render_ranking(later_rows, total)}
            </details>
        })
    } else {
        None
    };
    let hint = match hint {
        None if rows.is_empty() => Some(t!("nothing-yet")),
        hint => hint,
    };
    let hint = hint.map(|text| view! { <p class="hint">{text}</p> });
    view! {
        <section id=name class="card stack tight" data-live>
            <div class="spread">
                <h2>{title}</h2>
                <CsvLink stats name />
            </div>
            {render_ranking(rows, total)}
            {folded_list}
            {hint}
        </section>
    }
}

fn render_ranking(rows: Vec<RankedRow>, total: i64) -> impl IntoView {
    let items = rows.into_iter().map(|row| render_row(row, total));
    view! { <ul class="ranking">{items.collect_view()}</ul> }
}

/// Renders a row over a bar whose width is the row's percentage of `total`.
fn render_row(row: RankedRow, total: i64) -> impl IntoView {
    let percent = 100.0 * row.count as f64 / total.max(1) as f64;
    let bar_width = format!("{percent:.1}%");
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

/// The link that downloads one part of the view as `<name>.csv`. A public share has no downloads.
#[component]
pub fn CsvLink(stats: Arc<StatsView>, name: &'static str) -> impl IntoView {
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
    Some(view! {
        <a class="csv screen-only" href=url aria-label=label download>
            <Icon symbol=Symbol::Download />
            "CSV"
        </a>
    })
}
