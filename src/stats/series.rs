//! Cuts a range of time into the hours, days, weeks or months of a time zone, for a time series.

use std::ops::Range;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, ToSpan};

use crate::model::clicks::click::DAY_SECONDS;
use crate::model::macros::choice_type;
use crate::model::time;
use crate::{Error, Result, message};

const HOUR_SECONDS: i64 = 60 * 60;
/// A series with more points than this is refused.
const MAX_POINTS: i64 = 25_000;

choice_type! {
    /// The time that one point of a series covers. The variants are ordered by length.
    Interval in "interval" {
        Hour = "hour",
        Day = "day",
        /// A week that starts on Monday.
        Week = "week",
        Month = "month",
    }
}

impl Interval {
    /// Estimates how many points a series over so many seconds has.
    pub fn points_in(self, seconds: i64) -> i64 {
        let typical_length = match self {
            Self::Hour => HOUR_SECONDS,
            Self::Day => DAY_SECONDS,
            Self::Week => 7 * DAY_SECONDS,
            Self::Month => 30 * DAY_SECONDS,
        };
        seconds / typical_length
    }

    /// Returns the shortest interval, no shorter than this one, that cuts so many seconds into at
    /// most `max_points`. If none does, it returns months.
    pub fn widen_to_fit(self, seconds: i64, max_points: i64) -> Self {
        Self::ALL
            .iter()
            .copied()
            .find(|interval| *interval >= self && interval.points_in(seconds) <= max_points)
            .unwrap_or(Self::Month)
    }

    /// Returns the interval for a request that names none: days, unless those are too many.
    pub(super) fn default_for(seconds: i64) -> Self {
        Self::Day.widen_to_fit(seconds, MAX_POINTS)
    }

    /// Returns the Unix time at which each interval that the range touches starts. The first
    /// interval may start before the range.
    pub(super) fn starts(self, range: &Range<i64>, zone: &TimeZone) -> Result<Vec<i64>> {
        if self.points_in(range.end - range.start) > MAX_POINTS {
            return Err(Error::invalid(
                "interval",
                message!("too-many-points", limit = MAX_POINTS),
            ));
        }
        let date = zone.to_datetime(time::from_second(range.start)).date();
        let mut starts = match self {
            Self::Hour => hour_starts(range, zone),
            Self::Day => date_starts(date, 1.day(), range.end, zone),
            Self::Week => {
                let monday = date - date.weekday().to_monday_zero_offset().days();
                date_starts(monday, 1.week(), range.end, zone)
            }
            Self::Month => date_starts(date.first_of_month(), 1.month(), range.end, zone),
        };
        // A zone that moved across the date line skipped a day, which starts with the next one.
        starts.dedup();
        Ok(starts)
    }
}

/// Returns the index of the last of the sorted `starts` that is not after `second`, or `None` if
/// all of them are.
pub(super) fn interval_index(starts: &[i64], second: i64) -> Option<usize> {
    starts
        .partition_point(|start| *start <= second)
        .checked_sub(1)
}

/// Returns the starts of the local hours that the range touches. It steps in real time, so an hour
/// that the clocks repeat gives two points, and one that they skip gives none.
fn hour_starts(range: &Range<i64>, zone: &TimeZone) -> Vec<i64> {
    let mut starts = Vec::new();
    let mut start = range.start - seconds_past_the_hour(range.start, zone);
    while start < range.end {
        starts.push(start);
        start += HOUR_SECONDS - seconds_past_the_hour(start, zone);
    }
    starts
}

/// Returns how far the zone's clocks are past the full hour at a Unix time.
fn seconds_past_the_hour(second: i64, zone: &TimeZone) -> i64 {
    let offset = zone.to_offset(time::from_second(second));
    (second + i64::from(offset.seconds())).rem_euclid(HOUR_SECONDS)
}

/// Returns the Unix time at which each date begins, from `first` in steps of `step`, before `end`.
fn date_starts(first: Date, step: Span, end: i64, zone: &TimeZone) -> Vec<i64> {
    first
        .series(step)
        .map_while(|date| zone.to_timestamp(date.into()).ok())
        .map(|start| start.as_second())
        .take_while(|start| *start < end)
        .collect()
}
