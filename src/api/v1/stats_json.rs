//! The JSON in which the API gives a statistics report.
//!
//! The `///` comments on the structs and their fields are published in the OpenAPI document.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use crate::model::clicks::{Click, ClickMetrics, Dimension, Scope};
use crate::model::time;
use crate::stats::{IntervalMetrics, NamedClick, RankedLink, StatsReport, StatsRequest};
use crate::{Duan, Result};

#[derive(Serialize, ToSchema)]
#[schema(as = Stats)]
pub(super) struct StatsJson {
    /// How many links the workspace or tag has. Absent for one link.
    #[serde(skip_serializing_if = "Option::is_none")]
    links: Option<i64>,
    #[serde(flatten)]
    #[schema(inline)]
    metrics: ClickMetrics,
    /// Clicks that were imported without history. They count only where there is no range or filter, and in no interval.
    imported_clicks: i64,
    /// The same for bot visits.
    imported_bots: i64,
    /// The same for the period before. `null` without a start, or if pruning has left it unknown.
    #[schema(required)]
    previous: Option<ClickMetrics>,
    /// Every interval of the range, even those without clicks.
    series: Vec<Point>,
    /// The referrer's network, or without one the app, or else its host.
    sources: Vec<Ranked>,
    /// By host, or `direct`.
    referrers: Vec<Ranked>,
    /// By ISO code.
    countries: Vec<Ranked>,
    cities: Vec<Ranked>,
    /// `desktop`, `mobile`, `tablet`, `tv` or `console`.
    devices: Vec<Ranked>,
    browsers: Vec<Ranked>,
    systems: Vec<Ranked>,
    /// By ISO code, without a region.
    languages: Vec<Ranked>,
    /// Here `clicks` counts bot visits.
    bot_names: Vec<Ranked>,
    /// Only of the clicks on links with rules or a split.
    destinations: Vec<Ranked>,
    /// The 100 most clicked. Absent for one link.
    #[serde(skip_serializing_if = "Option::is_none")]
    top_links: Option<Vec<TopLink>>,
    /// The last ten visits, newest first.
    recent: Vec<Visit>,
    /// Set if the answer lacks something because single clicks before this time were pruned.
    #[schema(required, format = DateTime)]
    clicks_kept_from: Option<String>,
}

// The metrics of one interval in a time series.
#[derive(Serialize, ToSchema)]
struct Point {
    #[schema(format = DateTime)]
    start: String,
    #[serde(flatten)]
    #[schema(inline)]
    metrics: ClickMetrics,
}

/// Lists are largest first and add up to the total, with `unknown` where needed. `other`, the sum of the rarest values, comes last.
#[derive(Serialize, ToSchema)]
struct Ranked {
    name: String,
    clicks: i64,
    /// Of a city.
    #[serde(skip_serializing_if = "Option::is_none")]
    country: Option<String>,
}

// One of the most clicked links.
#[derive(Serialize, ToSchema)]
struct TopLink {
    id: String,
    slug: String,
    short_url: String,
    clicks: i64,
}

// One of the latest visits.
#[derive(Serialize, ToSchema)]
struct Visit {
    #[schema(format = DateTime)]
    time: String,
    slug: String,
    short_url: String,
    qr_scan: bool,
    /// By the names of the filters: only `bot` for a bot, and all others for a person.
    values: BTreeMap<String, String>,
}

impl StatsJson {
    /// Converts a report, which was made for `scope` and `request`.
    pub fn new(
        duan: &Duan,
        scope: &Scope,
        request: &StatsRequest,
        report: &StatsReport,
    ) -> Result<Self> {
        let has_many_links = !matches!(scope, Scope::Link(_));
        Ok(Self {
            links: has_many_links.then_some(report.totals.links),
            metrics: report.metrics,
            imported_clicks: report.totals.undated.clicks,
            imported_bots: report.totals.undated.bots,
            previous: report.previous,
            series: time_series(report, request)?,
            sources: ranking(report, Dimension::Source),
            referrers: ranking(report, Dimension::Referrer),
            countries: ranking(report, Dimension::Country),
            cities: ranking(report, Dimension::City),
            devices: ranking(report, Dimension::Device),
            browsers: ranking(report, Dimension::Browser),
            systems: ranking(report, Dimension::System),
            languages: ranking(report, Dimension::Language),
            bot_names: ranking(report, Dimension::Bot),
            destinations: ranking(report, Dimension::Destination),
            top_links: has_many_links.then(|| top_links(duan, report)),
            recent: recent_visits(duan, report),
            clicks_kept_from: report.clicks_retained_from.map(|time| time.to_string()),
        })
    }
}

fn time_series(report: &StatsReport, request: &StatsRequest) -> Result<Vec<Point>> {
    let series = report.series(report.interval(request), request)?;
    let points = series
        .into_iter()
        .map(|IntervalMetrics { start, metrics }| Point {
            start: start.to_string(),
            metrics,
        });
    Ok(points.collect())
}

/// Lists the values of one dimension, such as the countries, with the most clicked first.
fn ranking(report: &StatsReport, dimension: Dimension) -> Vec<Ranked> {
    report
        .ranking(dimension)
        .iter()
        .map(|entry| {
            // A city is stored together with its country. Other values stay whole.
            let split = dimension.split_city(&entry.value);
            Ranked {
                name: split.name.to_owned(),
                clicks: entry.count,
                country: split.country.map(str::to_owned),
            }
        })
        .collect()
}

fn top_links(duan: &Duan, report: &StatsReport) -> Vec<TopLink> {
    report
        .top_links
        .iter()
        .map(|RankedLink { link, clicks }| TopLink {
            id: link.id.to_string(),
            slug: link.slug.clone(),
            short_url: link.short_url(&duan.config.public_url),
            clicks: *clicks,
        })
        .collect()
}

fn recent_visits(duan: &Duan, report: &StatsReport) -> Vec<Visit> {
    report
        .recent
        .iter()
        .map(|NamedClick { click, link }| Visit {
            time: time::from_second(click.second).to_string(),
            slug: link.slug.clone(),
            short_url: link.short_url(&duan.config.public_url),
            qr_scan: click.is_scan,
            values: dimension_values(click),
        })
        .collect()
}

/// Maps the name of each dimension to the click's value in it, and leaves out the empty ones.
fn dimension_values(click: &Click) -> BTreeMap<String, String> {
    let mut values = BTreeMap::new();
    for dimension in Dimension::ALL {
        let value = click.value(dimension);
        if !value.is_empty() {
            let name = dimension.split_city(value).name;
            values.insert(dimension.name().to_owned(), name.to_owned());
        }
    }
    values
}
