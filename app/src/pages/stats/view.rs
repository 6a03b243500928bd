//! A view of statistics, which is one subject over one time range with some filters. This file
//! loads a view, builds the URLs that lead from it to other views, and lays it out.

use std::sync::Arc;

use duan_core::model::campaigns::channel;
use duan_core::model::clicks::click::OTHER;
use duan_core::model::clicks::{Dimension, Scope, Share, Subject};
use duan_core::model::conversions::Money;
use duan_core::stats::{
    self, ConversionReport, Interval, IntervalMetrics, StatsParameters, StatsReport, StatsRequest,
};
use duan_core::{Duan, Error, Result, message};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use leptos::prelude::*;

use super::cards::Cards;
use super::channels::{ChannelTable, RankedChannel, rank_channels};
use super::chart::Chart;
use super::controls::Controls;
use super::labels;
use super::metrics::{Measure, Metric, MetricTabs};
use super::query::{DEFAULT_PERIOD, StatsQuery};
use crate::web::local_time;
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{geography, viewer};

/// The chart never has more bars than this.
pub(super) const MAX_BARS: i64 = 800;
/// If the user chooses no interval, one is picked that gives at most this many bars.
const PREFERRED_MAX_BARS: i64 = 120;
/// If the user chooses no interval, a range of up to this many days gets a bar for each hour.
const MAX_DAYS_SHOWN_HOURLY: i64 = 2;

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
    /// The same for each of the report's channels.
    pub channel_series: Vec<Vec<IntervalMetrics>>,
    /// The share is set if the view is seen through one, and not by a member.
    pub share: Option<Share>,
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
        let channel_series = report.channel_series(interval, &request)?;
        let stats = Self {
            subject,
            query,
            request,
            report,
            interval,
            series,
            channel_series,
            share: None,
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
        self.share.is_none()
    }

    /// Returns whether the view may show UTM values and conversions.
    pub(super) fn shows_results(&self) -> bool {
        self.share
            .as_ref()
            .is_none_or(|share| share.settings.shows_results)
    }

    /// Returns whether the view may show the links' titles, which are the members' private notes.
    pub(super) fn shows_titles(&self) -> bool {
        self.share
            .as_ref()
            .is_none_or(|share| share.settings.shows_titles)
    }

    /// Returns the conversions, if there are any to speak of and the view may show them.
    pub(super) fn conversions(&self) -> Option<&ConversionReport> {
        self.report
            .conversions
            .as_ref()
            .filter(|_| self.shows_results())
    }

    /// Returns the revenue in each currency, or nothing if the view may not show it.
    pub(super) fn revenue(&self) -> &[Money] {
        let is_shown = self
            .share
            .as_ref()
            .is_none_or(|share| share.settings.shows_revenue);
        let conversions = self.conversions().filter(|_| is_shown);
        conversions.map_or(&[], |conversions| conversions.total.revenue.amounts())
    }

    /// Returns what the chart plots. That is clicks if the view lacks what the query asks for.
    pub(super) fn measure(&self) -> Measure {
        let plot = &self.query.plot;
        self.measure_of(plot.metric).unwrap_or_default()
    }

    /// Returns the measure of a metric, if the view has that metric.
    pub(super) fn measure_of(&self, metric: Metric) -> Option<Measure> {
        let mut currency = None;
        if metric == Metric::Conversions {
            self.conversions()?;
        } else if metric == Metric::Revenue {
            let sums = self.revenue();
            let chosen = sums
                .iter()
                .find(|sum| sum.currency.code() == self.query.plot.currency);
            let main_currency = self.conversions()?.main_currency;
            let main = sums.iter().find(|sum| Some(sum.currency) == main_currency);
            currency = Some(chosen.or(main)?.currency);
        }
        Some(Measure { metric, currency })
    }

    /// Returns whether the subject is anything but a single link.
    pub(super) fn has_many_links(&self) -> bool {
        !matches!(self.subject.scope(), Scope::Link(_))
    }

    /// Returns the route of the view's page, without its query.
    pub(super) fn route(&self) -> String {
        match &self.share {
            Some(share) => routes::with_id(routes::SHARED, &share.token),
            None => page_route(&self.subject),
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
        let mut parameters = self.query.parameters.clone();
        parameters.clear_subject();
        href(&routes::with_query(
            &resource_route(&self.subject, name),
            &parameters,
        ))
    }

    /// Returns the label of a dimension's value. Outsiders get a channel's name for its `utm_source`.
    pub(super) fn label_of(&self, dimension: Dimension, value: &str) -> String {
        if dimension == Dimension::UtmSource && value != OTHER && !self.is_for_member() {
            return channel::source_name(value, viewer().language);
        }
        labels::value(dimension, value)
    }

    /// Formats a time in the view's time zone, with a `strftime` pattern.
    pub(super) fn format_time(&self, time: Timestamp, pattern: &str) -> String {
        let local_time = self.request.zone.to_datetime(time);
        local_time.strftime(pattern).to_string()
    }
}

/// Returns the route of the page on which members see the subject's statistics, without a query.
fn page_route(subject: &Subject) -> String {
    match subject.scope() {
        Scope::Link(id) => routes::with_link_id(routes::LINK, *id),
        Scope::Campaign(id) => routes::with_id(routes::CAMPAIGN, id),
        Scope::Tag(_) | Scope::Links(_) | Scope::Workspace => routes::STATS.to_owned(),
    }
}

/// Returns the route of a file or an action beneath the subject's statistics.
pub(super) fn resource_route(subject: &Subject, name: &str) -> String {
    let route = format!("{}/{name}", routes::STATS);
    match subject.scope() {
        Scope::Link(id) => format!("{}/{name}", routes::with_link_id(routes::LINK_STATS, *id)),
        Scope::Tag(tag) => routes::with_query(&route, &[("tag", tag)]),
        Scope::Campaign(id) => routes::with_query(&route, &[("campaign", id)]),
        Scope::Links(ids) => routes::with_compared_links(&route, ids),
        Scope::Workspace => route,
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
    let lists_differ_from_chart =
        matches!(stats.measure().metric, Metric::Visitors | Metric::QrScans);
    let lists_hint =
        lists_differ_from_chart.then(|| view! { <p class="hint">{t!("lists-count-clicks")}</p> });
    let zone_name = geography::zone_name(local_time::zone_name(&stats.request.zone));
    let conversions_hint = stats.conversions().map(|_| t!("conversions-definitions"));
    let channels: Arc<[RankedChannel]> = rank_channels(&stats).into();
    view! {
        <Controls stats=stats.clone() />
        {render_pruned_notice(&stats)}
        {render_imported_notice(&stats)}
        <section id="trend" class="card" data-live>
            <MetricTabs stats=stats.clone() />
            <Chart stats=stats.clone() channels=channels.clone() />
        </section>
        <ChannelTable stats=stats.clone() channels />
        {lists_hint}
        <Cards stats=stats.clone() />
        <p class="hint">{t!("stats-definitions", zone = zone_name)}" "{conversions_hint}</p>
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
        let clicks = text::number(undated.clicks);
        let notice = match undated.bots {
            0 => t!("stats-imported-clicks", clicks = clicks),
            bots => t!("stats-imported", clicks = clicks, bots = text::number(bots)),
        };
        view! { <p class="notice">{notice}</p> }.into_any()
    })
}
