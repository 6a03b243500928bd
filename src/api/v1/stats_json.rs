//! The JSON in which the API gives a statistics report.
//!
//! The `///` comments on the structs and their fields are published in the OpenAPI document.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use crate::i18n::Language;
use crate::model::clicks::{ClickMetrics, Dimension, Scope};
use crate::model::conversions::{Outcome, Revenue};
use crate::model::links::{LinkId, LinkSummary};
use crate::model::time;
use crate::stats::{
    ConversionReport, IntervalMetrics, NamedClick, StatsReport, StatsRequest, ValueOutcome,
};
use crate::{Duan, Result};

const MAX_EVENTS: usize = 1000;

#[derive(Serialize, ToSchema)]
#[schema(as = Stats)]
pub(super) struct StatsJson {
    /// How many links these statistics cover. Absent for one link.
    #[serde(skip_serializing_if = "Option::is_none")]
    links: Option<i64>,
    #[serde(flatten)]
    #[schema(inline)]
    metrics: ClickMetrics,
    #[serde(flatten)]
    #[schema(inline)]
    outcome: RatedOutcome,
    /// Clicks that were imported without history. They count only where there is no range or
    /// filter, and in no interval.
    imported_clicks: i64,
    /// The same for bot visits.
    imported_bots: i64,
    /// The same for the period before. `null` without a start, or if pruning has left it unknown.
    #[schema(required)]
    previous: Option<Previous>,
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
    /// This and the next two are only of the clicks that were sent to an address with that parameter.
    utm_sources: Vec<Ranked>,
    utm_mediums: Vec<Ranked>,
    utm_campaigns: Vec<Ranked>,
    /// The conversions of each event, for up to 1,000 events.
    events: Vec<EventJson>,
    /// Each link of a campaign, or each that is compared. Absent otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    channels: Option<Vec<ChannelJson>>,
    /// The 100 links with the most conversions, and those with the most revenue in each currency.
    /// Absent for one link, and where nothing tracks conversions.
    #[serde(skip_serializing_if = "Option::is_none")]
    converting_links: Option<Vec<TopLink>>,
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
    #[serde(flatten)]
    outcome: OptionalOutcome,
}

// The figures of the period before.
#[derive(Serialize, ToSchema)]
struct Previous {
    #[serde(flatten)]
    metrics: ClickMetrics,
    #[serde(flatten)]
    outcome: OptionalOutcome,
}

// The conversions of a range, with their rate.
#[derive(Serialize, ToSchema)]
struct RatedOutcome {
    /// The events that happened within the range, apart from refunds.
    conversions: i64,
    /// The share of the range's clicks that have converted, from 0 to 1. `null` without clicks.
    #[schema(required)]
    conversion_rate: Option<f64>,
    /// The sum of the events' amounts, refunds included, for each currency.
    revenue: Revenue,
}

impl RatedOutcome {
    fn new(outcome: &Outcome, clicks: i64) -> Self {
        Self {
            conversions: outcome.conversions,
            conversion_rate: outcome.rate(clicks),
            revenue: outcome.revenue.clone(),
        }
    }
}

/// These are absent where nothing tracks conversions. Of the lists, only those of links, sources,
/// countries, devices and UTM values have them.
#[derive(Default, Serialize, ToSchema)]
struct OptionalOutcome {
    #[serde(skip_serializing_if = "Option::is_none")]
    conversions: Option<i64>,
    /// Absent in a series, and without clicks.
    #[serde(skip_serializing_if = "Option::is_none")]
    conversion_rate: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    revenue: Option<Revenue>,
}

impl OptionalOutcome {
    /// Converts an outcome of the report, with a rate if `clicks` are given.
    fn new(report: &StatsReport, outcome: &Outcome, clicks: Option<i64>) -> Self {
        if report.conversions.is_none() {
            return Self::default();
        }
        Self {
            conversions: Some(outcome.conversions),
            conversion_rate: clicks.and_then(|clicks| outcome.rate(clicks)),
            revenue: Some(outcome.revenue.clone()),
        }
    }
}

#[derive(Serialize, ToSchema)]
#[schema(as = EventFigures)]
struct EventJson {
    name: String,
    #[serde(flatten)]
    #[schema(inline)]
    outcome: RatedOutcome,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ChannelFigures)]
struct ChannelJson {
    /// The id of the channel's link.
    link: LinkId,
    /// Made of its UTM source, medium and content, or else its title.
    name: String,
    short_url: String,
    #[serde(flatten)]
    #[schema(inline)]
    metrics: ClickMetrics,
    #[serde(flatten)]
    #[schema(inline)]
    outcome: RatedOutcome,
    series: Vec<Point>,
}

/// Lists are largest first and add up to the total, with `unknown` where needed. `other`, the sum
/// of the rarest values, comes last.
#[derive(Serialize, ToSchema)]
struct Ranked {
    name: String,
    clicks: i64,
    /// Of a city.
    #[serde(skip_serializing_if = "Option::is_none")]
    country: Option<String>,
    #[serde(flatten)]
    outcome: OptionalOutcome,
}

// One of the most clicked links.
#[derive(Serialize, ToSchema)]
struct TopLink {
    id: String,
    slug: String,
    short_url: String,
    clicks: i64,
    #[serde(flatten)]
    outcome: OptionalOutcome,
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
        let no_conversions = ConversionReport::default();
        let conversions = report.conversions.as_ref().unwrap_or(&no_conversions);
        let clicks = report.metrics.clicks;
        let to_event = |entry: &ValueOutcome| EventJson {
            name: entry.value.clone(),
            outcome: RatedOutcome::new(&entry.outcome, clicks),
        };
        let to_link = |link: &LinkSummary, clicks: i64| TopLink {
            id: link.id.to_string(),
            slug: link.slug.clone(),
            short_url: link.short_url(&duan.config.public_url),
            clicks,
            outcome: OptionalOutcome::new(report, &conversions.of_link(link.id), Some(clicks)),
        };
        let top_links = report
            .top_links
            .iter()
            .map(|entry| to_link(&entry.link, entry.clicks));
        let converting_links = conversions
            .top_links
            .iter()
            .map(|entry| to_link(&entry.link, entry.clicks));
        Ok(Self {
            outcome: RatedOutcome::new(&conversions.total, clicks),
            utm_sources: ranking(report, Dimension::UtmSource),
            utm_mediums: ranking(report, Dimension::UtmMedium),
            utm_campaigns: ranking(report, Dimension::UtmCampaign),
            events: conversions
                .events
                .iter()
                .take(MAX_EVENTS)
                .map(to_event)
                .collect(),
            channels: scope
                .has_channels()
                .then(|| channels(duan, report, request))
                .transpose()?,
            converting_links: (has_many_links && report.conversions.is_some())
                .then(|| converting_links.collect()),
            links: has_many_links.then_some(report.totals.links),
            metrics: report.metrics,
            imported_clicks: report.totals.undated.clicks,
            imported_bots: report.totals.undated.bots,
            previous: report.previous.map(|metrics| Previous {
                metrics,
                outcome: OptionalOutcome::new(report, &conversions.previous, None),
            }),
            series: points(report, report.series(report.interval(request), request)?),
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
            top_links: has_many_links.then(|| top_links.collect()),
            recent: recent_visits(duan, report),
            clicks_kept_from: report.clicks_retained_from.map(|time| time.to_string()),
        })
    }
}

fn points(report: &StatsReport, series: Vec<IntervalMetrics>) -> Vec<Point> {
    let to_point = |entry: IntervalMetrics| Point {
        start: entry.start.to_string(),
        metrics: entry.metrics,
        outcome: OptionalOutcome::new(report, &entry.outcome, None),
    };
    series.into_iter().map(to_point).collect()
}

fn channels(duan: &Duan, report: &StatsReport, request: &StatsRequest) -> Result<Vec<ChannelJson>> {
    let may_show_titles = true;
    let names = report.channel_names(Language::default(), may_show_titles);
    let all_series = report.channel_series(report.interval(request), request)?;
    let mut channels = Vec::new();
    for ((channel, name), series) in report.channels.iter().zip(names).zip(all_series) {
        channels.push(ChannelJson {
            link: channel.link.id,
            name,
            short_url: duan.short_url(&channel.link),
            metrics: channel.metrics,
            outcome: RatedOutcome::new(&channel.outcome, channel.metrics.clicks),
            series: points(report, series),
        });
    }
    Ok(channels)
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
                outcome: if dimension.lists_conversions() {
                    OptionalOutcome::new(report, &entry.outcome, Some(entry.count))
                } else {
                    OptionalOutcome::default()
                },
            }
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
            values: Dimension::name_values(|dimension| click.value(dimension)),
        })
        .collect()
}
