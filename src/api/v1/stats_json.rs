//! Statistics as the API gives them.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use crate::model::clicks::{ClickMetrics, Dimension, Scope};
use crate::model::time;
use crate::stats::{StatsReport, StatsRequest};
use crate::{Duan, Result};

#[derive(Serialize, ToSchema)]
#[schema(as = Stats)]
pub(super) struct StatsJson {
    /// How many links the workspace or tag has. Absent for one link.
    #[serde(skip_serializing_if = "Option::is_none")]
    links: Option<i64>,
    #[serde(flatten)]
    #[schema(inline)]
    figures: ClickMetrics,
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

#[derive(Serialize, ToSchema)]
struct Point {
    #[schema(format = DateTime)]
    start: String,
    #[serde(flatten)]
    #[schema(inline)]
    figures: ClickMetrics,
}

/// Lists are largest first and add up to the total, with `unknown` and `other` where needed.
#[derive(Serialize, ToSchema)]
struct Ranked {
    name: String,
    clicks: i64,
    /// Of a city.
    #[serde(skip_serializing_if = "Option::is_none")]
    country: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct TopLink {
    id: String,
    slug: String,
    short_url: String,
    clicks: i64,
}

#[derive(Serialize, ToSchema)]
struct Visit {
    #[schema(format = DateTime)]
    time: String,
    slug: String,
    qr_scan: bool,
    /// By the names of the filters: only `bot` for a bot, and all others for a person.
    values: BTreeMap<String, String>,
}

impl StatsJson {
    pub fn new(
        duan: &Duan,
        scope: &Scope,
        request: &StatsRequest,
        report: &StatsReport,
    ) -> Result<Self> {
        let list = |dimension: Dimension| -> Vec<Ranked> {
            let entry = |(value, clicks): &(String, i64)| {
                let (name, country) = dimension.split(value);
                Ranked {
                    name: name.to_owned(),
                    clicks: *clicks,
                    country: country.map(str::to_owned),
                }
            };
            report.ranking(dimension).iter().map(entry).collect()
        };
        let top_links = report.top_links.iter().map(|(link, clicks)| TopLink {
            id: link.id.to_string(),
            slug: link.slug.clone(),
            short_url: link.short_url(&duan.config.public_url),
            clicks: *clicks,
        });
        let recent = report.recent.iter().map(|(single, slug)| {
            let values = Dimension::ALL
                .into_iter()
                .filter(|dimension| !single.value(*dimension).is_empty());
            let values = values.map(|dimension| {
                (
                    dimension.name().to_owned(),
                    dimension.split(single.value(dimension)).0.to_owned(),
                )
            });
            Visit {
                time: time::from_second(single.second).to_string(),
                slug: slug.clone(),
                qr_scan: single.is_scan,
                values: values.collect(),
            }
        });
        let series = report.series(report.interval(request), request)?;
        let has_many_links = !matches!(scope, Scope::Link(_));
        Ok(Self {
            links: has_many_links.then_some(report.totals.links),
            figures: report.figures,
            imported_clicks: report.totals.undated.clicks,
            imported_bots: report.totals.undated.bots,
            previous: report.previous,
            series: series
                .into_iter()
                .map(|(start, figures)| Point {
                    start: start.to_string(),
                    figures,
                })
                .collect(),
            sources: list(Dimension::Source),
            referrers: list(Dimension::Referrer),
            countries: list(Dimension::Country),
            cities: list(Dimension::City),
            devices: list(Dimension::Device),
            browsers: list(Dimension::Browser),
            systems: list(Dimension::System),
            languages: list(Dimension::Language),
            bot_names: list(Dimension::Bot),
            destinations: list(Dimension::Destination),
            top_links: has_many_links.then(|| top_links.collect()),
            recent: recent.collect(),
            clicks_kept_from: report.singles_kept_from.map(|time| time.to_string()),
        })
    }
}
