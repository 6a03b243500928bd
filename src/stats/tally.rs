//! Adds up the clicks that a selector covers.
//!
//! A day is counted from its stored summary where that gives the exact result. Otherwise its blocks
//! of individual clicks are scanned: for a filter, or where the range begins or ends within the
//! day. Old blocks may have been pruned, and the result for such a day is then incomplete.

use std::collections::BTreeMap;
use std::mem;
use std::ops::Range;

use foldhash::HashMap;

use super::DimensionFilter;
use super::scan::{BlockPages, ClickSelector, DaySpans};
use crate::Result;
use crate::model::clicks::block::MAX_DICTIONARY_SIZE;
use crate::model::clicks::click::{
    DAY_SECONDS, DIMENSIONS, OTHER, QUARTER_SECONDS, day_of, quarter_of_day,
};
use crate::model::clicks::{
    Block, ClickMetrics, ClicksByLink, Dimension, LinkClicks, Scope, Summary, TimedMetrics,
};
use crate::model::links::LinkId;
use crate::store::ReportConnection;
use crate::store::clicks::blocks::{self, Order};
use crate::store::clicks::days::{self, StoredDay};

const QUARTERS_PER_DAY: usize = (DAY_SECONDS / QUARTER_SECONDS) as usize;
/// This many consecutive link ids share one entry of a [`LinkTally`].
const LINKS_PER_ENTRY: usize = 16;

/// How much a [`Tally`] counts. Each level includes the one before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    /// The metrics of each quarter of an hour.
    Metrics,
    /// Also how often each value of each dimension occurs.
    Values,
    /// Also the clicks of each link.
    ValuesAndLinks,
}

/// The sums of the selected clicks.
#[derive(Default)]
pub(super) struct Tally {
    /// For each UTC day, the metrics of each quarter of an hour.
    quarters_by_day: BTreeMap<i64, [ClickMetrics; QUARTERS_PER_DAY]>,
    /// For each dimension, how often each value occurs.
    pub values: [HashMap<String, i64>; DIMENSIONS],
    pub links: LinkTally,
    /// The days on which selected clicks may be found in blocks that have not been pruned.
    pub days_with_blocks: DaySpans,
    /// Those of `days_with_blocks` that could not be counted from a summary.
    days_to_scan: DaySpans,
    partial_pruned_days: Vec<PartialPrunedDay>,
    /// Whether the result lacks something because individual clicks have been pruned.
    pub is_incomplete: bool,
}

/// A day that the range covers only in part, and whose blocks have been pruned.
struct PartialPrunedDay {
    day: i64,
    /// The workspace's links that had clicks on that day.
    links: Vec<LinkId>,
}

/// How much of a day's summary the selected range covers.
#[derive(Clone, Copy)]
enum Coverage {
    Whole,
    Partial,
}

impl Tally {
    /// Adds up all selected clicks.
    pub async fn compute(
        db: &mut ReportConnection,
        selector: &ClickSelector,
        detail: Detail,
    ) -> Result<Self> {
        let mut tally = Self::from_summaries(db, selector, detail).await?;
        tally.scan_blocks(db, selector, detail).await?;
        tally.add_links_of_partial_days(db, selector).await?;
        Ok(tally)
    }

    /// Does only the first step of [`Self::compute`]: it counts the days for which summaries
    /// suffice, and notes on which days there are blocks to read.
    pub async fn from_summaries(
        db: &mut ReportConnection,
        selector: &ClickSelector,
        detail: Detail,
    ) -> Result<Self> {
        let first_retained_day = blocks::first_retained_day(db).await?;
        let range = day_of(selector.seconds.start)..=day_of(selector.seconds.end - 1);
        let with_clicks_by_link = detail == Detail::ValuesAndLinks && selector.filters.is_empty();
        let mut tally = Self::default();
        days::for_each_summary(
            db,
            &selector.subject,
            range,
            with_clicks_by_link,
            |stored| {
                let has_blocks = stored.day >= first_retained_day;
                tally.add_day(&stored, selector, detail, has_blocks)
            },
        )
        .await?;
        Ok(tally)
    }

    /// Returns the quarters of an hour that had visits, in order of time.
    pub fn quarters(&self) -> Vec<TimedMetrics> {
        let mut timed = Vec::new();
        for (day, quarters) in &self.quarters_by_day {
            for (index, &metrics) in quarters.iter().enumerate() {
                if metrics != ClickMetrics::default() {
                    let start = day * DAY_SECONDS + index as i64 * QUARTER_SECONDS;
                    timed.push(TimedMetrics { start, metrics });
                }
            }
        }
        timed
    }

    /// Returns the metrics of the whole range.
    pub fn total(&self) -> ClickMetrics {
        self.quarters_by_day.values().flatten().copied().sum()
    }

    /// Counts one stored summary, or else notes that its day has to be scanned.
    fn add_day(
        &mut self,
        stored: &StoredDay,
        selector: &ClickSelector,
        detail: Detail,
        has_blocks: bool,
    ) -> Result<()> {
        let day = stored.day;
        let range = &selector.seconds;
        let is_filtered = !selector.filters.is_empty();
        let needs_values = is_filtered || detail != Detail::Metrics;
        let summary = if needs_values {
            Summary::read(stored.summary)?
        } else {
            Summary::read_quarters(stored.summary)?
        };
        let span = summary.time_span(day);
        let overlap = span.start.max(range.start)..span.end.min(range.end);
        if overlap.is_empty() || !may_pass_filters(&summary, &selector.filters) {
            return Ok(());
        }

        let coverage = coverage(selector, day, &span, has_blocks);
        let is_quarter_aligned =
            range.start % QUARTER_SECONDS == 0 && range.end % QUARTER_SECONDS == 0;
        let is_summary_exact = match coverage {
            Coverage::Whole => !is_filtered,
            // A summary has metrics for each quarter of an hour, but values only for the whole day.
            Coverage::Partial => !needs_values && is_quarter_aligned,
        };
        if has_blocks {
            widen_span(&mut self.days_with_blocks, day, &overlap);
        }
        if has_blocks && !is_summary_exact {
            widen_span(&mut self.days_to_scan, day, &overlap);
        } else if is_filtered {
            // Filtering needs the individual clicks, which have been pruned.
            self.is_incomplete = true;
        } else {
            self.add_summary(&summary, stored, selector, detail, coverage)?;
        }
        Ok(())
    }

    fn add_summary(
        &mut self,
        summary: &Summary,
        stored: &StoredDay,
        selector: &ClickSelector,
        detail: Detail,
        coverage: Coverage,
    ) -> Result<()> {
        let added = self.add_quarters(summary, stored.day, &selector.seconds);
        if detail == Detail::Metrics {
            return Ok(());
        }
        // A tag is counted from a summary for each link, and a workspace has its clicks by link.
        if let Scope::Tag(_) = selector.subject.scope
            && let Some(link) = stored.link
        {
            self.links.add(link, added.clicks);
        }
        let by_link = match stored.by_link {
            Some(bytes) => ClicksByLink::read(bytes)?,
            None => ClicksByLink::default(),
        };
        match coverage {
            Coverage::Whole => self.add_whole_day(summary, &by_link),
            Coverage::Partial => self.add_partial_pruned_day(stored.day, added, &by_link),
        }
        Ok(())
    }

    /// Adds the summary's quarters that begin within `range`, and returns their sum.
    fn add_quarters(&mut self, summary: &Summary, day: i64, range: &Range<i64>) -> ClickMetrics {
        let quarters = self
            .quarters_by_day
            .entry(day)
            .or_insert([ClickMetrics::default(); QUARTERS_PER_DAY]);
        let mut added = ClickMetrics::default();
        for TimedMetrics { start, metrics } in summary.timed_quarters(day) {
            if range.contains(&start) {
                quarters[quarter_of_day(start)] += metrics;
                added += metrics;
            }
        }
        added
    }

    /// Adds the values and the links of a day that is covered whole.
    fn add_whole_day(&mut self, summary: &Summary, by_link: &ClicksByLink) {
        for (dimension, counts) in summary.values.iter().enumerate() {
            for entry in counts {
                self.add_value(dimension, entry.value, entry.count);
            }
        }
        for entry in &by_link.entries {
            self.links.add(entry.link, entry.clicks);
        }
    }

    /// Counts the visits in a part of a pruned day as "other". Their number is known from the
    /// quarters, but their values are not.
    fn add_partial_pruned_day(&mut self, day: i64, added: ClickMetrics, by_link: &ClicksByLink) {
        self.is_incomplete = true;
        let links = by_link.entries.iter().map(|entry| entry.link).collect();
        self.partial_pruned_days
            .push(PartialPrunedDay { day, links });
        for dimension in Dimension::ALL {
            let count = dimension.visits_with_a_value(added.clicks, added.bots);
            self.add_value(dimension as usize, OTHER, count);
        }
    }

    /// Counts the days that [`Self::from_summaries`] has left to be scanned.
    async fn scan_blocks(
        &mut self,
        db: &mut ReportConnection,
        selector: &ClickSelector,
        detail: Detail,
    ) -> Result<()> {
        let days = mem::take(&mut self.days_to_scan);
        let mut pages = BlockPages::new(selector.subject.workspace, days, Order::OldestFirst);
        while let Some(page) = pages.next(db).await? {
            for stored in page.blocks {
                self.add_block(&Block::read(&stored.data)?, page.day, selector, detail);
            }
        }
        Ok(())
    }

    fn add_block(&mut self, block: &Block, day: i64, selector: &ClickSelector, detail: Detail) {
        let quarters = self
            .quarters_by_day
            .entry(day)
            .or_insert([ClickMetrics::default(); QUARTERS_PER_DAY]);
        // Values are counted by their dictionary index first, so that no row costs a string lookup.
        let mut counts = [[0_u16; MAX_DICTIONARY_SIZE]; DIMENSIONS];
        for row in selector.select_rows(block, day) {
            let metrics = row.metrics();
            quarters[(row.second_of_day() / QUARTER_SECONDS) as usize] += metrics;
            if detail != Detail::Metrics {
                for (dimension, counts) in counts.iter_mut().enumerate() {
                    counts[row.value_index(dimension)] += 1;
                }
            }
            if detail == Detail::ValuesAndLinks {
                self.links.add(row.link(), metrics.clicks);
            }
        }
        for (dimension, dictionary) in block.dictionaries.iter().enumerate() {
            for (value, count) in dictionary.iter().zip(&counts[dimension]) {
                self.add_value(dimension, value, i64::from(*count));
            }
        }
    }

    /// Counts each link's clicks on the partly covered pruned days, from the links' own summaries.
    /// The workspace has its clicks by link only for whole days.
    async fn add_links_of_partial_days(
        &mut self,
        db: &mut ReportConnection,
        selector: &ClickSelector,
    ) -> Result<()> {
        for PartialPrunedDay { day, links } in mem::take(&mut self.partial_pruned_days) {
            for stored in days::link_summaries(db, &links, day).await? {
                let clicks = Summary::read_quarters(&stored.summary)?
                    .timed_quarters(day)
                    .filter(|quarter| selector.seconds.contains(&quarter.start))
                    .map(|quarter| quarter.metrics.clicks)
                    .sum();
                self.links.add(stored.link, clicks);
            }
        }
        Ok(())
    }

    fn add_value(&mut self, dimension: usize, value: &str, count: i64) {
        if count == 0 || value.is_empty() {
            return;
        }
        // The entry API is avoided, because it would copy the value on every call.
        let counts = &mut self.values[dimension];
        if let Some(sum) = counts.get_mut(value) {
            *sum += count;
        } else {
            counts.insert(value.to_owned(), count);
        }
    }
}

/// Whether the summary has, for every filter, a value that passes. If not, no click can pass.
fn may_pass_filters(summary: &Summary, filters: &[DimensionFilter]) -> bool {
    filters.iter().all(|filter| {
        let counts = &summary.values[filter.dimension as usize];
        counts.iter().any(|entry| filter.accepts(entry.value))
    })
}

/// Decides whether the selected range covers a summary whole. The summary's visits lie in `span`.
fn coverage(selector: &ClickSelector, day: i64, span: &Range<i64>, has_blocks: bool) -> Coverage {
    let range = &selector.seconds;
    let covers_the_day = range.start <= day * DAY_SECONDS && (day + 1) * DAY_SECONDS <= range.end;
    let covers_all_visits = range.start <= span.start && span.end <= range.end;
    // Covering all visits is not enough for a tag, whose other links may need the day to be
    // scanned, which would count this link twice. Nor is it enough for a pruned day, which every
    // subject must treat by the same rule for their rankings to agree.
    let is_tag = matches!(selector.subject.scope, Scope::Tag(_));
    if covers_the_day || (covers_all_visits && has_blocks && !is_tag) {
        Coverage::Whole
    } else {
        Coverage::Partial
    }
}

/// Extends the day's span so that it includes `seconds`.
fn widen_span(spans: &mut DaySpans, day: i64, seconds: &Range<i64>) {
    let span = spans.entry(day).or_insert_with(|| seconds.clone());
    *span = span.start.min(seconds.start)..span.end.max(seconds.end);
}

/// Counts clicks by link. Consecutive ids share an entry, which is quicker than an entry for each
/// link because a day's links are added in order of id.
#[derive(Default)]
pub(super) struct LinkTally {
    /// The key is the link id divided by [`LINKS_PER_ENTRY`], and the index is the remainder.
    entries: HashMap<i64, [i64; LINKS_PER_ENTRY]>,
}

impl LinkTally {
    /// Returns the links that have clicks, in no particular order.
    pub fn clicked_links(&self) -> Vec<LinkClicks> {
        let mut links = Vec::new();
        for (key, counts) in &self.entries {
            for (index, &clicks) in counts.iter().enumerate() {
                if clicks > 0 {
                    let link = LinkId(key * LINKS_PER_ENTRY as i64 + index as i64);
                    links.push(LinkClicks { link, clicks });
                }
            }
        }
        links
    }

    fn add(&mut self, link: LinkId, clicks: i64) {
        let key = link.0 / LINKS_PER_ENTRY as i64;
        let index = link.0 as usize % LINKS_PER_ENTRY;
        self.entries.entry(key).or_default()[index] += clicks;
    }
}
