//! Cutting a range into hours, days, weeks or months of a time zone.

use std::ops::Range;
use std::str::FromStr;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, ToSpan};

use crate::model::clicks::click::DAY_SECONDS;
use crate::model::time;
use crate::{Error, Result, message};

const HOUR_SECONDS: i64 = 60 * 60;
const MAX_POINTS: i64 = 25_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interval {
    Hour,
    Day,
    /// From Monday.
    Week,
    Month,
}

impl Interval {
    pub const ALL: [Self; 4] = [Self::Hour, Self::Day, Self::Week, Self::Month];

    pub fn name(self) -> &'static str {
        ["hour", "day", "week", "month"][self as usize]
    }

    /// About how many points a range of so many seconds has.
    pub fn points_in(self, seconds: i64) -> i64 {
        seconds / [HOUR_SECONDS, DAY_SECONDS, 7 * DAY_SECONDS, 30 * DAY_SECONDS][self as usize]
    }

    /// The shortest, from this one on, that gives at most so many points, or else months.
    pub fn fitting(self, seconds: i64, points: i64) -> Self {
        Self::ALL
            .into_iter()
            .find(|interval| *interval >= self && interval.points_in(seconds) <= points)
            .unwrap_or(Self::Month)
    }

    pub(super) fn default_for(seconds: i64) -> Self {
        Self::Day.fitting(seconds, MAX_POINTS)
    }

    /// The first second of each interval that the range touches. The first may precede it.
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
            Self::Week => date_starts(
                date - date.weekday().to_monday_zero_offset().days(),
                1.week(),
                range.end,
                zone,
            ),
            Self::Month => date_starts(date.first_of_month(), 1.month(), range.end, zone),
        };
        // A zone that crossed the date line has skipped a day.
        starts.dedup();
        Ok(starts)
    }
}

/// In real time, so that an hour which the clocks repeat is two points, and one that they skip none.
fn hour_starts(range: &Range<i64>, zone: &TimeZone) -> Vec<i64> {
    let past_the_hour = |second: i64| {
        (second + i64::from(zone.to_offset(time::from_second(second)).seconds()))
            .rem_euclid(HOUR_SECONDS)
    };
    let first = range.start - past_the_hour(range.start);
    let starts = std::iter::successors(Some(first), |start| {
        Some(start + HOUR_SECONDS - past_the_hour(*start))
    });
    starts.take_while(|start| *start < range.end).collect()
}

fn date_starts(first: Date, step: Span, end: i64, zone: &TimeZone) -> Vec<i64> {
    let starts = first
        .series(step)
        .map_while(|date| zone.to_timestamp(date.into()).ok());
    starts
        .map(|start| start.as_second())
        .take_while(|start| *start < end)
        .collect()
}

impl FromStr for Interval {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::ALL
            .into_iter()
            .find(|interval| interval.name() == text)
            .ok_or_else(|| {
                Error::invalid(
                    "interval",
                    message!(
                        "not-a-choice",
                        choices = Self::ALL.map(Self::name).join(", ")
                    ),
                )
            })
    }
}
