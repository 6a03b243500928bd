//! Everything that one view of statistics shows.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::gather::{Detail, Tally};
use super::scan::{BlockPages, Sieve, Spans, with_slugs};
use super::{Interval, StatsRequest};
use crate::model::clicks::click::{DAY_SECONDS, DIMENSIONS, OTHER, QUARTER_SECONDS, UNKNOWN};
use crate::model::clicks::{Click, ClickMetrics, Counts, Dimension, Scope, Subject, Totals};
use crate::model::links::{LinkId, LinkLabel};
use crate::model::time;
use crate::runtime::clock::Clock;
use crate::store::clicks::blocks::Order;
use crate::store::{self, Question, ReportConnection};
use crate::{Duan, Result};

/// Values in a ranking. The rest are added to "other".
const RANKED_VALUES: usize = 1000;
const TOP_LINKS: usize = 100;
const RECENT_CLICKS: usize = 10;
/// Beyond every click, and a whole number of days.
const END_OF_TIME: i64 = 3_000_000 * DAY_SECONDS;

pub struct StatsReport {
    /// For an open range, the start of the first click's day, and the next second.
    pub from: Timestamp,
    pub to: Timestamp,
    pub figures: ClickMetrics,
    /// Of the period before, if the range has a start.
    pub previous: Option<ClickMetrics>,
    rankings: [Vec<(String, i64)>; DIMENSIONS],
    /// Empty for one link.
    pub top_links: Vec<(LinkLabel, i64)>,
    /// Newest first, each with its link's slug.
    pub recent: Vec<(Click, String)>,
    /// Over all time, at the moment of this report.
    pub totals: Totals,
    /// Set if pruning has cost this report something: single clicks exist from then on.
    pub singles_kept_from: Option<Timestamp>,
    quarters: Vec<(i64, ClickMetrics)>,
}

impl StatsReport {
    /// Largest first. They add up to the clicks, or for bots to the bot visits.
    pub fn ranking(&self, dimension: Dimension) -> &[(String, i64)] {
        &self.rankings[dimension as usize]
    }

    pub fn seconds(&self) -> i64 {
        self.to.as_second() - self.from.as_second()
    }

    pub fn interval(&self, request: &StatsRequest) -> Interval {
        request
            .interval
            .unwrap_or_else(|| Interval::default_for(self.seconds()))
    }

    /// The figures of every interval that the range touches, by its start.
    pub fn series(
        &self,
        interval: Interval,
        request: &StatsRequest,
    ) -> Result<Vec<(Timestamp, ClickMetrics)>> {
        let starts =
            interval.starts(&(self.from.as_second()..self.to.as_second()), &request.zone)?;
        let mut series: Vec<_> = starts
            .iter()
            .map(|start| (time::from_second(*start), ClickMetrics::default()))
            .collect();
        for (second, figures) in &self.quarters {
            let index = starts
                .partition_point(|start| start <= second)
                .saturating_sub(1);
            if let Some((_, sum)) = series.get_mut(index) {
                *sum += *figures;
            }
        }
        Ok(series)
    }
}

/// It waits in the report queue, and may be refused there.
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
    duan.store.ask(subject.audience, question).await
}

#[derive(PartialEq)]
struct ReportQuestion {
    subject: Subject,
    request: StatsRequest,
    clock: Clock,
}

impl Question for ReportQuestion {
    type Answer = StatsReport;

    async fn answer(&self, db: &mut ReportConnection) -> Result<StatsReport> {
        read_report(
            db,
            &self.subject,
            &self.request,
            self.clock.now().as_second(),
        )
        .await
    }
}

/// The connection is one snapshot, so the report's parts agree even while clicks arrive.
async fn read_report(
    db: &mut ReportConnection,
    subject: &Subject,
    request: &StatsRequest,
    now: i64,
) -> Result<StatsReport> {
    let mut sieve = Sieve::new(db, subject, wanted_seconds(request), &request.filters).await?;
    let is_everything =
        request.from.is_none() && request.to.is_none() && request.filters.is_empty();
    let detail = match subject.scope {
        Scope::Link(_) => Detail::Values,
        Scope::Workspace if is_everything => Detail::Values,
        _ => Detail::ValuesAndLinks,
    };
    let tally = Tally::gather(db, &sieve, detail).await?;
    let clicks_by_link = match subject.scope {
        Scope::Workspace if is_everything => {
            store::clicks::totals::most_clicked(db, subject.workspace, TOP_LINKS).await?
        }
        _ => tally
            .links
            .iter()
            .filter(|(_, clicks)| *clicks > 0)
            .collect(),
    };
    let (mut figures, quarters) = (tally.figures(), Vec::from_iter(tally.quarters()));
    let recent = recent_clicks(db, &sieve, tally.spans).await?;

    let to = match request.to {
        Some(to) => to.as_second(),
        None => {
            [
                quarters.last().map(|last| last.0),
                request.from.map(Timestamp::as_second),
            ]
            .into_iter()
            .flatten()
            .fold(now, i64::max)
                + 1
        }
    };
    let from = request.from.unwrap_or_else(|| {
        let first = time::from_second(quarters.first().map_or(to - 1, |first| first.0));
        request
            .zone
            .to_timestamp(request.zone.to_datetime(first).start_of_day())
            .map_or(first, |start| start.min(first))
    });
    let mut lacks_singles = tally.lacks_singles;
    let mut previous = None;
    if request.from.is_some() {
        sieve.seconds = period_before(from.as_second()..to, now, &request.zone);
        let earlier = Tally::gather(db, &sieve, Detail::Metrics).await?;
        // A comparison with a period that is only partly known would mislead.
        previous = (!earlier.lacks_singles).then(|| earlier.figures());
        lacks_singles |= earlier.lacks_singles;
    }
    let first_kept_day = store::clicks::blocks::first_kept_day(db).await?;
    let (totals, mut values) = (
        store::clicks::totals::of(db, subject).await?,
        tally.values.map(Vec::from_iter),
    );
    if is_everything {
        add_undated(totals.undated, &mut figures, &mut values);
    }
    Ok(StatsReport {
        from,
        to: time::from_second(to),
        figures,
        previous,
        rankings: values.map(ranked),
        top_links: top_links(db, subject, clicks_by_link).await?,
        recent,
        totals,
        singles_kept_from: lacks_singles.then(|| time::from_second(first_kept_day * DAY_SECONDS)),
        quarters,
    })
}

/// They belong to all time, and to no day of it.
fn add_undated(
    undated: Counts,
    figures: &mut ClickMetrics,
    values: &mut [Vec<(String, i64)>; DIMENSIONS],
) {
    *figures += ClickMetrics {
        clicks: undated.clicks,
        bots: undated.bots,
        ..ClickMetrics::default()
    };
    for (dimension, counts) in Dimension::ALL.into_iter().zip(values) {
        let count = match dimension {
            Dimension::Bot => undated.bots,
            Dimension::Destination => 0,
            _ => undated.clicks,
        };
        match counts.iter_mut().find(|(name, _)| name == UNKNOWN) {
            Some((_, known)) => *known += count,
            None => counts.extend((count > 0).then(|| (UNKNOWN.to_owned(), count))),
        }
    }
}

pub(super) fn wanted_seconds(request: &StatsRequest) -> Range<i64> {
    request.from.map_or(0, Timestamp::as_second)
        ..request.to.map_or(END_OF_TIME, Timestamp::as_second)
}

/// As long as the range, and just before it. While the range still runs, only as far as it has come.
/// Whole days go by the calendar, on which they are not all as long.
fn period_before(range: Range<i64>, now: i64, zone: &TimeZone) -> Range<i64> {
    let local = |second: i64| zone.to_datetime(time::from_second(second));
    let starts_a_day = |second: i64| local(second).date() != local(second - 1).date();
    let days = (starts_a_day(range.start) && starts_a_day(range.end))
        .then(|| local(range.end).date() - local(range.start).date());
    let earlier = |second: i64| {
        let time = if starts_a_day(second) {
            local(second).start_of_day()
        } else {
            local(second)
        };
        let by_calendar =
            days.and_then(|days| zone.to_timestamp(time.checked_sub(days).ok()?).ok());
        by_calendar.map_or(second - (range.end - range.start), Timestamp::as_second)
    };
    let reached = (now - now % QUARTER_SECONDS + QUARTER_SECONDS).clamp(range.start, range.end);
    earlier(range.start)..earlier(reached)
}

fn ranked(mut counts: Vec<(String, i64)>) -> Vec<(String, i64)> {
    let sort = |counts: &mut Vec<(String, i64)>| {
        counts.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)))
    };
    sort(&mut counts);
    if counts.len() > RANKED_VALUES {
        let mut other: i64 = counts.drain(RANKED_VALUES..).map(|(_, count)| count).sum();
        other += counts
            .extract_if(.., |(name, _)| name == OTHER)
            .map(|(_, count)| count)
            .sum::<i64>();
        counts.push((OTHER.to_owned(), other));
        sort(&mut counts);
    }
    counts
}

async fn top_links(
    db: &mut ReportConnection,
    subject: &Subject,
    mut clicks: Vec<(LinkId, i64)>,
) -> Result<Vec<(LinkLabel, i64)>> {
    let rank = |(link, clicks): &(LinkId, i64)| Reverse((*clicks, *link));
    clicks.retain(|(_, clicks)| *clicks > 0);
    if clicks.len() > TOP_LINKS {
        clicks.select_nth_unstable_by_key(TOP_LINKS, rank);
        clicks.truncate(TOP_LINKS);
    }
    clicks.sort_unstable_by_key(rank);
    let ids: Vec<LinkId> = clicks.iter().map(|(link, _)| *link).collect();
    let mut labels = store::links::list::labels(db, subject.workspace, &ids).await?;
    Ok(clicks
        .into_iter()
        .filter_map(|(id, clicks)| Some((labels.remove(&id)?, clicks)))
        .collect())
}

async fn recent_clicks(
    db: &mut ReportConnection,
    sieve: &Sieve,
    spans: Spans,
) -> Result<Vec<(Click, String)>> {
    let mut pages = BlockPages::new(sieve.subject.workspace, spans, Order::NewestFirst);
    let mut recent = Vec::new();
    while recent.len() < RECENT_CLICKS
        && let Some((day, mut blocks)) = pages.next(db).await?
    {
        blocks.reverse();
        recent.extend(
            sieve
                .singles(&blocks, day)?
                .into_iter()
                .rev()
                .take(RECENT_CLICKS - recent.len()),
        );
    }
    with_slugs(db, recent).await
}
