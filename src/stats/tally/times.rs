//! Adds up metrics by time, so that the whole range and each interval of a time series has its own
//! distinct visitors.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use jiff::tz::TimeZone;

use crate::Result;
use crate::model::clicks::ClickMetrics;
use crate::model::clicks::click::{DAY_SECONDS, QUARTERS_PER_DAY, Quarter, quarter_start};
use crate::model::clicks::rollup::{Return, Timeline};
use crate::stats::Interval;
use crate::stats::series::interval_index;

/// A number for each length of interval, in the order of [`Interval::ALL`].
type ByInterval<T> = [T; Interval::ALL.len()];

/// The metrics of each quarter of an hour.
pub(in crate::stats) struct TimeTally {
    zone: TimeZone,
    days: BTreeMap<i64, Box<DayTally>>,
}

/// The metrics of one UTC day.
pub(super) struct DayTally {
    day: i64,
    /// Each quarter's visitors are distinct within that quarter.
    pub metrics: [ClickMetrics; QUARTERS_PER_DAY],
    /// For each quarter, how many of its visitors had been seen earlier in the same interval.
    repeats: [ByInterval<i64>; QUARTERS_PER_DAY],
    /// How many of the quarters' visitors had been seen earlier in the range.
    returns: i64,
    /// For each quarter, the day's first quarter that lies in the same interval.
    interval_starts: [ByInterval<Quarter>; QUARTERS_PER_DAY],
}

/// The metrics of one quarter of an hour, or of several that lie in the same intervals.
pub(in crate::stats) struct TimedMetrics {
    /// The first second of the quarter, in Unix seconds.
    pub start: i64,
    metrics: ClickMetrics,
    repeats: ByInterval<i64>,
}

impl TimedMetrics {
    /// Returns what the quarter adds to the interval that it lies in.
    pub fn added_to(&self, interval: Interval) -> ClickMetrics {
        ClickMetrics {
            visitors: self.metrics.visitors - self.repeats[interval as usize],
            ..self.metrics
        }
    }
}

impl TimeTally {
    pub(super) fn new(zone: TimeZone) -> Self {
        Self {
            zone,
            days: BTreeMap::new(),
        }
    }

    pub(super) fn day_mut(&mut self, day: i64) -> Result<&mut DayTally> {
        Ok(match self.days.entry(day) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Box::new(DayTally::new(day, &self.zone)?)),
        })
    }

    /// Returns the quarters of an hour that had visits, in order of time.
    pub fn quarters(&self) -> Vec<TimedMetrics> {
        let mut timed = Vec::new();
        for tally in self.days.values() {
            tally.list_into(&mut timed, None);
        }
        timed
    }

    /// Returns the metrics of the whole range.
    pub fn total(&self) -> ClickMetrics {
        self.days.values().map(|tally| tally.total()).sum()
    }
}

impl DayTally {
    fn new(day: i64, zone: &TimeZone) -> Result<Self> {
        let mut interval_starts = [ByInterval::default(); QUARTERS_PER_DAY];
        let seconds = day * DAY_SECONDS..(day + 1) * DAY_SECONDS;
        for &interval in Interval::ALL {
            let starts = interval.starts(&seconds, zone)?;
            let index_of = |quarter: Quarter| interval_index(&starts, quarter_start(day, quarter));
            let mut first_quarter = 0;
            for (quarter, entry) in (0..).zip(&mut interval_starts) {
                if index_of(quarter) != index_of(first_quarter) {
                    first_quarter = quarter;
                }
                entry[interval as usize] = first_quarter;
            }
        }
        Ok(Self {
            day,
            metrics: [ClickMetrics::default(); QUARTERS_PER_DAY],
            repeats: [ByInterval::default(); QUARTERS_PER_DAY],
            returns: 0,
            interval_starts,
        })
    }

    /// Returns a tally of the same day without any visits.
    pub fn blank(&self) -> Self {
        Self {
            metrics: [ClickMetrics::default(); QUARTERS_PER_DAY],
            repeats: [ByInterval::default(); QUARTERS_PER_DAY],
            returns: 0,
            ..*self
        }
    }

    /// Adds a tally of the same day that shares no visitor with this one.
    pub fn add(&mut self, other: &Self) {
        self.returns += other.returns;
        for quarter in 0..QUARTERS_PER_DAY {
            self.metrics[quarter] += other.metrics[quarter];
            add_repeats(&mut self.repeats[quarter], other.repeats[quarter]);
        }
    }

    pub fn total(&self) -> ClickMetrics {
        let mut total: ClickMetrics = self.metrics.into_iter().sum();
        total.visitors -= self.returns;
        total
    }

    /// Appends the quarters that had visits to `timed`. Those in one interval of the length `joined`
    /// become one entry, which then serves only for intervals that are at least as long.
    pub fn list_into(&self, timed: &mut Vec<TimedMetrics>, joined: Option<Interval>) {
        let mut last_start = None;
        for (quarter, &metrics) in (0..).zip(&self.metrics) {
            if metrics == ClickMetrics::default() {
                continue;
            }
            let index = usize::from(quarter);
            let start = joined.map_or(quarter, |interval| {
                self.interval_starts[index][interval as usize]
            });
            match timed.last_mut() {
                Some(entry) if last_start == Some(start) => {
                    entry.metrics += metrics;
                    add_repeats(&mut entry.repeats, self.repeats[index]);
                }
                _ => timed.push(TimedMetrics {
                    start: quarter_start(self.day, quarter),
                    metrics,
                    repeats: self.repeats[index],
                }),
            }
            last_start = Some(start);
        }
    }

    /// Adds those quarters of a timeline that begin within `seconds`, and returns their sum.
    pub fn add_timeline(&mut self, timeline: &Timeline, seconds: &Range<i64>) -> ClickMetrics {
        let day = self.day;
        let is_selected = |quarter: Quarter| seconds.contains(&quarter_start(day, quarter));
        let mut added = ClickMetrics::default();
        for entry in &timeline.quarters {
            if is_selected(entry.quarter) {
                self.metrics[usize::from(entry.quarter)] += entry.metrics;
                added += entry.metrics;
            }
        }
        for entry in &timeline.returns {
            if is_selected(entry.from) && is_selected(entry.to) {
                self.add_return(*entry);
            }
        }
        added
    }

    pub fn add_return(&mut self, entry: Return) {
        self.returns += entry.visitors;
        let to = usize::from(entry.to);
        for (repeats, start) in self.repeats[to].iter_mut().zip(self.interval_starts[to]) {
            if entry.from >= start {
                *repeats += entry.visitors;
            }
        }
    }
}

fn add_repeats(sums: &mut ByInterval<i64>, other: ByInterval<i64>) {
    for (sum, repeats) in sums.iter_mut().zip(other) {
        *sum += repeats;
    }
}
