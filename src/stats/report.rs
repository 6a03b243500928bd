//! Builds a statistics report: all that the statistics page or the API shows for one request.

use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::ranking::{self, MAX_TOP_LINKS, RankedLink, RankedValue, Ranking};
use super::recent::recent_clicks;
use super::scan::{self, ClickSelector, NamedClick};
use super::series::interval_index;
use super::source::{ClickSource, Detail};
use super::tally::{LinkClicks, Tally, TimedMetrics};
use super::{Interval, StatsRequest};
use crate::model::clicks::click::{DAY_SECONDS, QUARTER_SECONDS, UNKNOWN};
use crate::model::clicks::{ClickMetrics, Counts, DIMENSIONS, Dimension, Scope, Subject, Totals};
use crate::model::time;
use crate::runtime::clock::Clock;
use crate::store::{self, ReportConnection, ReportQuery};
use crate::{Duan, Result};

/// The statistics of a link, a tag or a workspace for one range of time and one set of filters.
pub struct StatsReport {
    /// The start of the range. If the request has none, it is the start of the first click's day.
    pub from: Timestamp,
    /// The exclusive end of the range. If the request has none, it is the next second.
    pub to: Timestamp,
    /// The metrics of the whole range.
    pub metrics: ClickMetrics,
    /// The metrics of the period before, if the request has a start and that period is fully known.
    pub previous: Option<ClickMetrics>,
    /// The most clicked links, each with its clicks. The list is empty in a report on one link.
    pub top_links: Vec<RankedLink>,
    /// The latest clicks, newest first.
    pub recent: Vec<NamedClick>,
    /// The all-time totals at the moment of this report.
    pub totals: Totals,
    /// The time from which individual clicks are retained. It is set only if this report is
    /// incomplete because earlier ones have been pruned.
    pub clicks_retained_from: Option<Timestamp>,
    rankings: [Ranking; DIMENSIONS],
    /// The quarters of an hour that had visits, in order of time.
    quarters: Vec<TimedMetrics>,
}

/// The metrics of one interval of a time series, such as an hour or a day.
pub struct IntervalMetrics {
    pub start: Timestamp,
    pub metrics: ClickMetrics,
}

impl StatsReport {
    /// Returns a dimension's values with their counts, the largest first and "other" last. They add
    /// up to the clicks, or for [`Dimension::Bot`] to the bot visits.
    pub fn ranking(&self, dimension: Dimension) -> &[RankedValue] {
        &self.rankings[dimension as usize]
    }

    /// Returns the length of the range.
    pub fn length_in_seconds(&self) -> i64 {
        self.to.as_second() - self.from.as_second()
    }

    /// Returns the requested interval, or else the default for the length of the range.
    pub fn interval(&self, request: &StatsRequest) -> Interval {
        request
            .interval
            .unwrap_or_else(|| Interval::default_for(self.length_in_seconds()))
    }

    /// Returns the start and the metrics of every interval that the range touches.
    pub fn series(
        &self,
        interval: Interval,
        request: &StatsRequest,
    ) -> Result<Vec<IntervalMetrics>> {
        let range = self.from.as_second()..self.to.as_second();
        let starts = interval.starts(&range, &request.zone)?;
        let mut series: Vec<_> = starts
            .iter()
            .map(|start| IntervalMetrics {
                start: time::from_second(*start),
                metrics: ClickMetrics::default(),
            })
            .collect();
        for quarter in &self.quarters {
            // A quarter that begins before the first interval is counted in the first.
            let index = interval_index(&starts, quarter.start).unwrap_or(0);
            if let Some(entry) = series.get_mut(index) {
                entry.metrics += quarter.added_to(interval);
            }
        }
        Ok(series)
    }
}

/// Builds a report. The work waits in the report queue, which refuses it if the queue is full.
pub async fn report(
    duan: &Duan,
    subject: &Subject,
    request: &StatsRequest,
) -> Result<Arc<StatsReport>> {
    let question = ReportQuestion {
        subject: subject.clone(),
        request: request.clone(),
        clock: duan.config.clock.clone(),
    };
    duan.store.shared_report(subject.audience, question).await
}

/// The report queue's job for [`report`]. Equal jobs that wait at the same time run only once.
#[derive(PartialEq)]
struct ReportQuestion {
    subject: Subject,
    request: StatsRequest,
    clock: Clock,
}

impl ReportQuery for ReportQuestion {
    type Output = StatsReport;

    async fn compute(&self, db: &mut ReportConnection) -> Result<StatsReport> {
        let now = self.clock.now().as_second();
        build_report(db, &self.subject, &self.request, now).await
    }
}

/// Reads all parts of a report. The connection sees one snapshot of the database, so the parts
/// agree even while clicks arrive.
async fn build_report(
    db: &mut ReportConnection,
    subject: &Subject,
    request: &StatsRequest,
    now: i64,
) -> Result<StatsReport> {
    // The period before the range needs the tail too, so that is read from the beginning.
    let last_day = *scan::days_of(&scan::requested_seconds(request)).end();
    let source = ClickSource::of_subject(db, subject, i64::MIN..=last_day).await?;
    let mut selector = ClickSelector::new(source, request);
    let detail = required_detail(subject, request);
    let mut tally = Tally::compute(db, &selector, detail, &request.zone).await?;
    let mut metrics = tally.times.total();
    let quarters = tally.times.quarters();
    let recent = recent_clicks(db, &selector, &tally.days_with_blocks).await?;

    let to = range_end(request, &quarters, now);
    let from = range_start(request, &quarters, to);
    let mut is_incomplete = tally.is_incomplete;
    let mut previous = None;
    if request.from.is_some() {
        selector.seconds = previous_period(from.as_second()..to, now, &request.zone);
        previous = complete_total(db, &selector, &request.zone).await?;
        is_incomplete |= previous.is_none();
    }
    let first_retained_day = store::clicks::blocks::first_retained_day(db).await?;

    let totals = store::clicks::totals::for_subject(db, subject).await?;
    // Visits that were imported without their times belong to all time, and to no part of it.
    let has_undated = request.covers_all_clicks() && totals.undated != Counts::default();
    if has_undated {
        metrics += totals.undated.into();
        tally.values.add_as(UNKNOWN, totals.undated.into());
    }
    let links = if ranks_links_by_totals(subject, request) {
        most_clicked(db, subject).await?
    } else {
        if has_undated && detail == Detail::Links {
            add_undated_clicks(db, subject, &mut tally).await?;
        }
        tally.links.clicked_links()
    };
    let top_links = ranking::rank_links(links, MAX_TOP_LINKS);
    Ok(StatsReport {
        from,
        to: time::from_second(to),
        metrics,
        previous,
        rankings: tally.values.dimensions.map(ranking::rank_values),
        top_links: ranking::label_links(db, subject.workspace, &top_links).await?,
        recent,
        totals,
        clicks_retained_from: is_incomplete
            .then(|| time::from_second(first_retained_day * DAY_SECONDS)),
        quarters,
    })
}

/// Returns the clicks of all of a workspace's or tag's links that have any, the most clicked first.
pub(super) async fn rank_all_links(
    db: &mut ReportConnection,
    subject: &Subject,
    request: &StatsRequest,
) -> Result<Vec<LinkClicks>> {
    if let Scope::Link(_) = subject.scope {
        return Ok(Vec::new());
    }
    let days = scan::days_of(&scan::requested_seconds(request));
    let selector = ClickSelector::new(ClickSource::of_subject(db, subject, days).await?, request);
    let mut tally = Tally::compute(db, &selector, Detail::Links, &request.zone).await?;
    if request.covers_all_clicks() {
        add_undated_clicks(db, subject, &mut tally).await?;
    }
    Ok(ranking::rank_links(tally.links.clicked_links(), usize::MAX))
}

async fn add_undated_clicks(
    db: &mut ReportConnection,
    subject: &Subject,
    tally: &mut Tally,
) -> Result<()> {
    for (link, clicks) in store::clicks::totals::undated_by_link(db, subject).await? {
        tally.links.add(link, clicks);
    }
    Ok(())
}

async fn most_clicked(db: &mut ReportConnection, subject: &Subject) -> Result<Vec<LinkClicks>> {
    let counts = store::clicks::totals::most_clicked(db, subject.workspace, MAX_TOP_LINKS).await?;
    let links = counts.entries().iter().map(|entry| LinkClicks {
        link: entry.link,
        clicks: entry.counts.clicks,
    });
    Ok(links.collect())
}

/// Whether the top links can be read from the all-time totals, which is cheaper than counting them.
fn ranks_links_by_totals(subject: &Subject, request: &StatsRequest) -> bool {
    subject.scope == Scope::Workspace && request.covers_all_clicks()
}

/// Decides whether the report has to count the clicks of each link.
fn required_detail(subject: &Subject, request: &StatsRequest) -> Detail {
    let is_one_link = matches!(subject.scope, Scope::Link(_));
    if is_one_link || ranks_links_by_totals(subject, request) {
        Detail::Values
    } else {
        Detail::Links
    }
}

/// Returns the metrics of the selected clicks, or `None` if pruning has left them only partly
/// known. A comparison with such a period would mislead.
async fn complete_total(
    db: &mut ReportConnection,
    selector: &ClickSelector,
    zone: &TimeZone,
) -> Result<Option<ClickMetrics>> {
    let tally = Tally::compute(db, selector, Detail::Metrics, zone).await?;
    Ok((!tally.is_incomplete).then(|| tally.times.total()))
}

/// Returns the exclusive end of the report's range as a Unix time. An open range ends just after
/// `now`, or later if its start or its last visits lie in the future.
fn range_end(request: &StatsRequest, quarters: &[TimedMetrics], now: i64) -> i64 {
    if let Some(to) = request.to {
        return to.as_second();
    }
    let last_quarter = quarters.last().map_or(now, |quarter| quarter.start);
    let requested_start = request.from.map_or(now, Timestamp::as_second);
    now.max(last_quarter).max(requested_start) + 1
}

/// Returns the start of the report's range. An open range starts with the local day of the first
/// visit or, if there is none, with the last day before `end`.
fn range_start(request: &StatsRequest, quarters: &[TimedMetrics], end: i64) -> Timestamp {
    if let Some(from) = request.from {
        return from;
    }
    let first = time::from_second(quarters.first().map_or(end - 1, |quarter| quarter.start));
    let midnight = request.zone.to_datetime(first).start_of_day();
    match request.zone.to_timestamp(midnight) {
        Ok(day_start) => day_start.min(first),
        Err(_) => first,
    }
}

/// Returns the period to compare `range` with, which is as long and lies just before it. If the
/// range is still running, the period covers only as much as has passed of the range.
fn previous_period(range: Range<i64>, now: i64, zone: &TimeZone) -> Range<i64> {
    let end_of_this_quarter = now - now % QUARTER_SECONDS + QUARTER_SECONDS;
    let elapsed_until = end_of_this_quarter.clamp(range.start, range.end);
    let shift_back = |second: i64| {
        let length = range.end - range.start;
        shift_back_by_calendar(second, &range, zone).unwrap_or(second - length)
    };
    shift_back(range.start)..shift_back(elapsed_until)
}

/// Moves a Unix time back by as many calendar days as `range` has, since days are not all equally
/// long. Returns `None` unless the range consists of whole local days.
fn shift_back_by_calendar(second: i64, range: &Range<i64>, zone: &TimeZone) -> Option<i64> {
    let local = |second: i64| zone.to_datetime(time::from_second(second));
    let starts_a_day = |second: i64| local(second).date() != local(second - 1).date();
    if !starts_a_day(range.start) || !starts_a_day(range.end) {
        return None;
    }
    let days = local(range.end).date() - local(range.start).date();
    // A day begins after 00:00 if the clocks skip midnight. It still maps to the start of a day.
    let local_time = if starts_a_day(second) {
        local(second).start_of_day()
    } else {
        local(second)
    };
    let shifted = zone.to_timestamp(local_time.checked_sub(days).ok()?).ok()?;
    Some(shifted.as_second())
}
