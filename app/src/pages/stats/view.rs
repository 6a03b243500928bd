//! A view of statistics, which is one subject over one time range with some filters. This file
//! loads a view, builds the URLs that lead from it to other views, and lays it out.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use duan_core::model::clicks::{Dimension, Scope, Subject};
use duan_core::stats::{
    self, Interval, IntervalMetrics, StatsParameters, StatsReport, StatsRequest,
};
use duan_core::{Duan, Error, Result, message};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use leptos::prelude::*;
use serde::Deserialize;

use super::cards::Cards;
use super::chart::Chart;
use super::controls::Controls;
use super::metrics::{Metric, MetricTabs};
use crate::web::geography;
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{PageError, Query};

const DEFAULT_PERIOD: &str = "30d";
/// The chart never has more bars than this.
pub(super) const MAX_BARS: i64 = 800;
/// If the user chooses no interval, one is picked that gives at most this many bars.
const PREFERRED_MAX_BARS: i64 = 120;
/// If the user chooses no interval, a range of up to this many days gets a bar for each hour.
const MAX_DAYS_SHOWN_HOURLY: i64 = 2;

/// The query parameters of a statistics page.
#[derive(Clone)]
pub struct StatsQuery {
    pub parameters: StatsParameters,
    /// The chart plots this metric.
    pub metric: Metric,
}

impl StatsQuery {
    /// Returns the route with these parameters.
    pub(super) fn append_to(&self, route: &str) -> String {
        let route = routes::with_query(route, &self.parameters);
        if self.metric == Metric::default() {
            return route;
        }
        routes::with_query(&route, &[("metric", self.metric)])
    }

    /// Selects a metric, and clears the filters that cannot apply to it. A bot's visit has only the
    /// bot dimension, and a person's click has every dimension but that one.
    pub(super) fn select_metric(&mut self, metric: Metric) {
        self.metric = metric;
        let counts_bots = metric == Metric::Bots;
        for dimension in Dimension::ALL {
            let describes_bots = dimension == Dimension::Bot;
            if describes_bots != counts_bots {
                self.parameters.filter_mut(dimension).clear();
            }
        }
    }
}

/// The one query parameter that the pages have and the API does not.
#[derive(Default, Deserialize)]
#[serde(default)]
struct MetricParameter {
    metric: Metric,
}

impl<S: Sync> FromRequestParts<S> for StatsQuery {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, PageError> {
        let Query(mut parameters) =
            Query::<StatsParameters>::from_request_parts(parts, state).await?;
        let Query(MetricParameter { metric }) = Query::from_request_parts(parts, state).await?;
        // A page uses the time zone of the user or the share, and never one from the URL.
        parameters.tz.clear();
        if parameters.period.is_empty() && parameters.from.is_empty() && parameters.to.is_empty() {
            parameters.period = DEFAULT_PERIOD.to_owned();
        }
        Ok(Self { parameters, metric })
    }
}

/// Everything that the components need to render one view.
pub struct StatsView {
    pub subject: Subject,
    /// The query holds the parameters as they were typed.
    pub query: StatsQuery,
    /// The request holds the parsed parameters that the report was made for.
    pub request: StatsRequest,
    pub report: Arc<StatsReport>,
    /// Each bar of the chart covers this much time.
    pub interval: Interval,
    /// The series holds the start time and the metrics of each bar.
    pub series: Vec<IntervalMetrics>,
    /// The token is set if the view is seen through a public share, and not by a member.
    pub share_token: Option<String>,
}

/// The result of [`StatsView::load`].
pub struct LoadedView {
    pub stats: StatsView,
    /// If the typed range was invalid, the view covers the default period and this error says why.
    pub range_error: Option<Error>,
}

/// The result of [`StatsView::load_unless_busy`].
pub struct OptionalView {
    /// The view is `None` if the queue for reports was full.
    pub stats: Option<Arc<StatsView>>,
    /// With a view, this is any error in its range. Without one, it says that the queue was full.
    pub error: Option<Error>,
}

impl StatsView {
    /// Runs the report that the query asks for. An invalid `from` or `to` does not fail the page,
    /// so that the error can be shown at its field.
    pub async fn load(
        duan: &Duan,
        subject: Subject,
        query: StatsQuery,
        zone: TimeZone,
    ) -> Result<LoadedView> {
        let mut range_error = None;
        let request = match query.parameters.clone().parse(zone.clone(), duan.now()) {
            Ok(request) => request,
            Err(error) if matches!(error.field(), Some("from" | "to")) => {
                range_error = Some(error);
                with_default_period(&query.parameters).parse(zone, duan.now())?
            }
            Err(error) => return Err(error),
        };
        let report = stats::report(duan, &subject, &request).await?;
        let interval = choose_interval(&request, report.length_in_seconds())?;
        let series = report.series(interval, &request)?;
        let stats = Self {
            subject,
            query,
            request,
            report,
            interval,
            series,
            share_token: None,
        };
        Ok(LoadedView { stats, range_error })
    }

    /// Loads a view for a page that also has forms, and so must render even under heavy load.
    pub async fn load_unless_busy(
        duan: &Duan,
        subject: Subject,
        query: StatsQuery,
        zone: TimeZone,
    ) -> Result<OptionalView> {
        match Self::load(duan, subject, query, zone).await {
            Ok(loaded) => Ok(OptionalView {
                stats: Some(Arc::new(loaded.stats)),
                error: loaded.range_error,
            }),
            Err(error) if error.retry_after_seconds().is_some() => Ok(OptionalView {
                stats: None,
                error: Some(error),
            }),
            Err(error) => Err(error),
        }
    }

    /// Returns whether the view is for a member of the workspace. A public share shows less.
    pub fn is_for_member(&self) -> bool {
        self.share_token.is_none()
    }

    /// Returns whether the subject is a tag or a workspace, and not a single link.
    pub(super) fn has_many_links(&self) -> bool {
        !matches!(self.subject.scope(), Scope::Link(_))
    }

    /// Returns the route of the view's page, without its query.
    pub(super) fn route(&self) -> String {
        if let Some(token) = &self.share_token {
            return routes::SHARED.replace("{token}", token);
        }
        match self.subject.scope() {
            Scope::Link(id) => routes::with_link_id(routes::LINK, *id),
            Scope::Tag(_) | Scope::Workspace => routes::STATS.to_owned(),
        }
    }

    /// Returns the URL of the view that results when `change` is applied to this view's query.
    pub(super) fn url_with(&self, change: impl FnOnce(&mut StatsQuery)) -> String {
        let mut query = self.query.clone();
        change(&mut query);
        href(&query.append_to(&self.route()))
    }

    /// Returns the URL of a resource that belongs to this view, such as `series.csv` or `live`.
    pub(super) fn resource_url(&self, name: &str) -> String {
        let route = resource_route(&self.subject, name);
        href(&routes::with_query(&route, &self.query.parameters))
    }

    /// Formats a time in the view's time zone, with a `strftime` pattern.
    pub(super) fn format_time(&self, time: Timestamp, pattern: &str) -> String {
        let local_time = self.request.zone.to_datetime(time);
        local_time.strftime(pattern).to_string()
    }
}

/// Returns the route of a file or an action beneath the subject's statistics, without a query.
pub(super) fn resource_route(subject: &Subject, name: &str) -> String {
    match subject.scope() {
        Scope::Link(id) => format!("{}/{name}", routes::with_link_id(routes::LINK_STATS, *id)),
        Scope::Tag(_) | Scope::Workspace => format!("{}/{name}", routes::STATS),
    }
}

fn with_default_period(parameters: &StatsParameters) -> StatsParameters {
    StatsParameters {
        period: DEFAULT_PERIOD.to_owned(),
        from: String::new(),
        to: String::new(),
        ..parameters.clone()
    }
}

/// Chooses how much time each bar of the chart covers. An interval that the user chose is widened
/// if it gives too many bars. This fails if even the widest interval gives too many.
fn choose_interval(request: &StatsRequest, range_seconds: i64) -> Result<Interval> {
    let is_short_range = Interval::Day.points_in(range_seconds) <= MAX_DAYS_SHOWN_HOURLY;
    let has_start = request.from.is_some();
    let interval = match request.interval {
        Some(chosen) => chosen.widen_to_fit(range_seconds, MAX_BARS),
        None if is_short_range && has_start => Interval::Hour,
        None => Interval::Day.widen_to_fit(range_seconds, PREFERRED_MAX_BARS),
    };
    if interval.points_in(range_seconds) > MAX_BARS {
        let reason = message!("too-many-points", limit = MAX_BARS);
        return Err(Error::invalid("from", reason));
    }
    Ok(interval)
}

/// The statistics, or a notice that the server was too busy to load them.
#[component]
pub fn StatisticsOrBusy(stats: Option<Arc<StatsView>>) -> impl IntoView {
    match stats {
        Some(stats) => view! { <Statistics stats /> }.into_any(),
        None => view! { <p class="notice warning">{t!("stats-busy")}</p> }.into_any(),
    }
}

/// The whole of a view. The browser refreshes the parts marked `data-live` when clicks arrive.
#[component]
pub fn Statistics(stats: Arc<StatsView>) -> impl IntoView {
    // The ranked lists count clicks, even while the chart shows visitors or scans.
    let lists_differ_from_chart = matches!(stats.query.metric, Metric::Visitors | Metric::QrScans);
    let lists_hint =
        lists_differ_from_chart.then(|| view! { <p class="hint">{t!("lists-count-clicks")}</p> });
    let zone_name = geography::zone_name(stats.request.zone.iana_name().unwrap_or("UTC"));
    view! {
        <Controls stats=stats.clone() />
        {render_pruned_notice(&stats)}
        {render_imported_notice(&stats)}
        <section id="trend" class="card" data-live>
            <MetricTabs stats=stats.clone() />
            <Chart stats=stats.clone() />
        </section>
        {lists_hint}
        <Cards stats=stats.clone() />
        <p class="hint">{t!("stats-definitions", zone = zone_name)}</p>
    }
}

/// Warns if the view is incomplete because it needs individual clicks that have been pruned.
fn render_pruned_notice(stats: &StatsView) -> Option<AnyView> {
    let pruned_until = stats.report.clicks_retained_from?;
    let time = stats.format_time(pruned_until, &t!("format-date-time"));
    Some(view! { <p class="notice warning">{t!("stats-pruned", time = time)}</p> }.into_any())
}

/// Mentions any clicks that were imported as bare totals, which no chart or list can show.
fn render_imported_notice(stats: &StatsView) -> Option<AnyView> {
    let undated = stats.report.totals.undated;
    let has_undated = undated.clicks + undated.bots > 0;
    has_undated.then(|| {
        let notice = t!(
            "stats-imported",
            clicks = text::number(undated.clicks),
            bots = text::number(undated.bots)
        );
        view! { <p class="notice">{notice}</p> }.into_any()
    })
}
