//! Adds up the clicks that a selector covers.
//!
//! A day is counted from roll-ups where those give the exact result. Otherwise its individual clicks
//! are scanned: for a filter, or where the range begins or ends within the day. Old clicks may have
//! been pruned, and the result for such a day is then incomplete.

mod breakdown;
mod links;
mod times;
mod values;
mod visitors;

pub(super) use breakdown::{Breakdown, LinkTimes};
pub(super) use links::LinkClicks;
pub(super) use times::TimedMetrics;
pub(super) use values::DimensionTally;

use std::ops::{Range, RangeInclusive};

use jiff::tz::TimeZone;

use self::links::LinkTally;
use self::times::{DayTally, TimeTally};
use self::values::{IndexCounts, ValueTally};
use self::visitors::{MAX_SIGHTINGS, VisitorCounter};
use super::DimensionFilter;
use super::scan::{ClickSelector, DaySpans, days_of};
use super::source::{DayRollups, Detail};
use crate::Result;
use crate::model::clicks::block::Row;
use crate::model::clicks::click::{DAY_SECONDS, OTHER, QUARTER_SECONDS, day_of, quarter_of};
use crate::model::clicks::link_counts::LinkCounts;
use crate::model::clicks::rollup::{Rollup, WHOLE_WORKSPACE};
use crate::model::clicks::visitors::Sighting;
use crate::model::clicks::{ClickMetrics, DIMENSIONS};
use crate::store::ReportConnection;
use crate::store::clicks::blocks;

/// The sums of the selected clicks.
pub(super) struct Tally {
    pub times: TimeTally,
    pub values: ValueTally,
    pub links: LinkTally,
    pub breakdown: Option<Breakdown>,
    /// The days on which selected clicks may be found in blocks that have not been pruned.
    pub days_with_blocks: DaySpans,
    /// Whether the result lacks something because individual clicks have been pruned.
    pub is_incomplete: bool,
    detail: Detail,
    first_retained_day: i64,
}

/// Which parts of roll-ups are added.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    All,
    /// Only the metrics of the quarters in the range. A scan adds the values and the links.
    Metrics,
    /// The metrics and the links of the quarters in the range. Their values count as "other".
    WithoutValues,
}

impl Tally {
    /// Adds up all selected clicks. `zone` is that of the time series.
    pub async fn compute(
        db: &mut ReportConnection,
        selector: &ClickSelector,
        detail: Detail,
        zone: &TimeZone,
    ) -> Result<Self> {
        Self::compute_by_link(db, selector, detail, zone, None).await
    }

    /// Works like [`Self::compute`], and also fills a breakdown of the selector's links.
    pub async fn compute_by_link(
        db: &mut ReportConnection,
        selector: &ClickSelector,
        detail: Detail,
        zone: &TimeZone,
        breakdown: Option<Breakdown>,
    ) -> Result<Self> {
        let mut tally = Self {
            times: TimeTally::new(zone.clone()),
            values: ValueTally::default(),
            links: LinkTally::default(),
            breakdown,
            days_with_blocks: DaySpans::new(),
            is_incomplete: false,
            detail,
            first_retained_day: blocks::first_retained_day(db).await?,
        };
        if selector.filters.is_empty() {
            tally.add_unfiltered(db, selector).await?;
        } else {
            tally.add_filtered(db, selector).await?;
        }
        let first_retained_day = tally.first_retained_day;
        tally.days_with_blocks = tally.days_with_blocks.split_off(&first_retained_day);
        Ok(tally)
    }

    async fn add_filtered(
        &mut self,
        db: &mut ReportConnection,
        selector: &ClickSelector,
    ) -> Result<()> {
        for (day, span) in find_spans(db, selector, days_of(&selector.seconds)).await? {
            let seconds = overlap(&span, &selector.seconds);
            if seconds.is_empty() {
                continue;
            }
            if day < self.first_retained_day {
                self.is_incomplete = true;
            } else {
                self.scan_day(db, selector, day, &seconds, true).await?;
            }
        }
        Ok(())
    }

    async fn add_unfiltered(
        &mut self,
        db: &mut ReportConnection,
        selector: &ClickSelector,
    ) -> Result<()> {
        let range = &selector.seconds;
        let whole_days = day_of(range.start + DAY_SECONDS - 1)..=day_of(range.end) - 1;
        self.add_rollups(db, selector, whole_days.clone(), Part::All)
            .await?;

        let days = days_of(range);
        let mut edges = vec![*days.start(), *days.end()];
        edges.dedup();
        edges.retain(|day| !whole_days.contains(day));
        for day in edges {
            self.add_partial_day(db, selector, day).await?;
        }
        Ok(())
    }

    /// Adds a day within which the range begins or ends.
    async fn add_partial_day(
        &mut self,
        db: &mut ReportConnection,
        selector: &ClickSelector,
        day: i64,
    ) -> Result<()> {
        let range = &selector.seconds;
        let Some(span) = find_spans(db, selector, day..=day).await?.remove(&day) else {
            return Ok(());
        };
        let seconds = overlap(&span, range);
        if seconds.is_empty() {
            return Ok(());
        }
        let needs_values = self.detail >= Detail::Values;
        // Every subject must treat a pruned day by the same rule for their rankings to agree, even
        // one whose visits all lie within the range.
        if day < self.first_retained_day {
            self.is_incomplete |= needs_values;
            return self
                .add_rollups(db, selector, day..=day, Part::WithoutValues)
                .await;
        }
        if seconds == span {
            return self.add_rollups(db, selector, day..=day, Part::All).await;
        }
        // A roll-up has metrics for each quarter of an hour, but values only for the whole day.
        let has_whole_quarters =
            seconds.start % QUARTER_SECONDS == 0 && seconds.end % QUARTER_SECONDS == 0;
        if has_whole_quarters {
            self.add_rollups(db, selector, day..=day, Part::Metrics)
                .await?;
        }
        if needs_values || !has_whole_quarters {
            self.scan_day(db, selector, day, &seconds, !has_whole_quarters)
                .await?;
        }
        Ok(())
    }

    async fn add_rollups(
        &mut self,
        db: &mut ReportConnection,
        selector: &ClickSelector,
        days: RangeInclusive<i64>,
        part: Part,
    ) -> Result<()> {
        let detail = match part {
            Part::All => self.detail,
            // The workspace has its clicks by link only for whole days.
            Part::WithoutValues if self.detail == Detail::Links => Detail::LinkRollups,
            Part::WithoutValues | Part::Metrics => Detail::Metrics,
        };
        let mut rollup = Rollup::default();
        let mut counts = IndexCounts::default();
        let add_page = |page: DayRollups| {
            self.add_page(page, &selector.seconds, part, &mut rollup, &mut counts)
        };
        selector
            .source
            .for_each_rollup(db, days, detail, add_page)
            .await
    }

    /// Adds one page of roll-ups. `rollup` and `counts` only lend their allocations.
    fn add_page(
        &mut self,
        mut page: DayRollups,
        range: &Range<i64>,
        part: Part,
        rollup: &mut Rollup,
        counts: &mut IndexCounts,
    ) -> Result<()> {
        let day = self.times.day_mut(page.day)?;
        let counts_links = self.detail == Detail::Links && part != Part::Metrics;
        let mut page_metrics = ClickMetrics::default();
        let mut span = 0..0;
        counts.reset(page.dictionaries());
        while let Some(link) = page.read_next(rollup)? {
            let added = match &mut self.breakdown {
                None => day.add_timeline(&rollup.timeline, range),
                Some(breakdown) => {
                    let mut own = day.blank();
                    let added = own.add_timeline(&rollup.timeline, range);
                    breakdown.add(breakdown.position(link), &own);
                    day.add(&own);
                    added
                }
            };
            page_metrics += added;
            widen(&mut span, &rollup.timeline.time_span(page.day));
            if counts_links && link != WHOLE_WORKSPACE {
                self.links.add(link, added.clicks);
            }
            for value in &rollup.values {
                counts.add(
                    value.key.dimension as usize,
                    value.key.index as usize,
                    value.count,
                );
            }
        }

        match part {
            Part::All => self.values.add_counts(counts, page.dictionaries()),
            Part::WithoutValues => self.values.add_as(OTHER, page_metrics),
            Part::Metrics => {}
        }
        if let Some(by_link) = page.by_link {
            LinkCounts::read_each(by_link, |entry| {
                self.links.add(entry.link, entry.counts.clicks)
            })?;
        }
        self.note_span(page.day, &overlap(&span, range));
        Ok(())
    }

    /// Counts a day's individual clicks within `seconds`, and their metrics if `with_metrics` is set.
    async fn scan_day(
        &mut self,
        db: &mut ReportConnection,
        selector: &ClickSelector,
        day: i64,
        seconds: &Range<i64>,
        with_metrics: bool,
    ) -> Result<()> {
        self.note_span(day, seconds);
        let source = &selector.source;
        let times = self.times.day_mut(day)?;
        // With a breakdown, each link's metrics are counted apart. Otherwise all share one part.
        let breakdown = self.breakdown.as_ref();
        let part_count = breakdown.map_or(1, |breakdown| breakdown.links.len());
        let part_of = |row: Row| breakdown.map_or(0, |breakdown| breakdown.position(row.link()));
        let mut parts: Vec<ScannedPart> = (0..part_count)
            .map(|_| ScannedPart {
                times: times.blank(),
                visitors: VisitorCounter::new(MAX_SIGHTINGS / part_count),
            })
            .collect();
        let mut counts = IndexCounts::default();
        source
            .for_each_block(db, day, seconds, |block, place| {
                counts.reset(&block.dictionaries);
                let is_counted = |dimension: &usize| {
                    self.detail >= Detail::Values && !block.dictionaries[*dimension].is_empty()
                };
                let dimensions: Vec<usize> = (0..DIMENSIONS).filter(is_counted).collect();
                for row in selector.select_rows(block, place) {
                    let metrics = row.metrics();
                    if with_metrics {
                        let part = &mut parts[part_of(row)];
                        part.times.metrics[usize::from(quarter_of(row.second()))] += metrics;
                        add_visitor(&mut part.visitors, row);
                    }
                    for &dimension in &dimensions {
                        counts.add(dimension, row.value_index(dimension), 1);
                    }
                    if self.detail >= Detail::Links {
                        self.links.add(row.link(), metrics.clicks);
                    }
                }
                self.values.add_counts(&counts, &block.dictionaries);
            })
            .await?;

        while finish_pass(&mut parts) {
            source
                .for_each_block(db, day, seconds, |block, place| {
                    for row in selector.select_rows(block, place) {
                        add_visitor(&mut parts[part_of(row)].visitors, row);
                    }
                })
                .await?;
        }
        for (position, part) in parts.iter().enumerate() {
            times.add(&part.times);
            if let Some(breakdown) = &mut self.breakdown {
                breakdown.add(position, &part.times);
            }
        }
        Ok(())
    }

    fn note_span(&mut self, day: i64, seconds: &Range<i64>) {
        if !seconds.is_empty() {
            widen(self.days_with_blocks.entry(day).or_default(), seconds);
        }
    }
}

/// The metrics that a scan has found for some links on one day.
struct ScannedPart {
    times: DayTally,
    visitors: VisitorCounter,
}

/// Adds the visitors of a pass to their parts, and returns whether any needs another pass.
fn finish_pass(parts: &mut [ScannedPart]) -> bool {
    let mut needs_another = false;
    for part in parts {
        needs_another |= part.visitors.finish_pass(&mut part.times);
    }
    needs_another
}

#[inline]
fn add_visitor(visitors: &mut VisitorCounter, row: Row) {
    if let Some(visitor) = row.visitor() {
        visitors.add(Sighting::new(visitor, quarter_of(row.second())));
    }
}

/// Finds out from the roll-ups when, on each of the days, there are clicks that may pass the
/// selector's filters. The spans are not cut to the selector's range.
pub(super) async fn find_spans(
    db: &mut ReportConnection,
    selector: &ClickSelector,
    days: RangeInclusive<i64>,
) -> Result<DaySpans> {
    let detail = if selector.filters.is_empty() {
        Detail::Metrics
    } else {
        Detail::Values
    };
    let mut spans = DaySpans::new();
    let mut rollup = Rollup::default();
    let add_page = |mut page: DayRollups| {
        while page.read_next(&mut rollup)?.is_some() {
            let may_pass = |filter| may_pass_filter(&rollup, &page, filter);
            if selector.filters.iter().all(may_pass) {
                let span = rollup.timeline.time_span(page.day);
                widen(spans.entry(page.day).or_default(), &span);
            }
        }
        Ok(())
    };
    selector
        .source
        .for_each_rollup(db, days, detail, add_page)
        .await?;
    Ok(spans)
}

/// Whether the roll-up has a value that passes the filter, or has counted some value as "other".
fn may_pass_filter(rollup: &Rollup, page: &DayRollups, filter: &DimensionFilter) -> bool {
    let dictionary = &page.dictionaries()[filter.dimension as usize];
    rollup
        .values
        .iter()
        .filter(|value| value.key.dimension == filter.dimension)
        .map(|value| dictionary[value.key.index as usize])
        .any(|value| value == OTHER || filter.accepts(value))
}

pub(super) fn overlap(one: &Range<i64>, other: &Range<i64>) -> Range<i64> {
    one.start.max(other.start)..one.end.min(other.end)
}

/// Extends a span, which may be empty so far, so that it includes `seconds`.
fn widen(span: &mut Range<i64>, seconds: &Range<i64>) {
    if span.is_empty() {
        *span = seconds.clone();
    } else {
        *span = span.start.min(seconds.start)..span.end.max(seconds.end);
    }
}
