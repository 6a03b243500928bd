//! Daily summaries: the clicks of a link or a workspace on one UTC day, rolled up.
//!
//! These structs are stored as postcard, so the order and the types of their fields must not
//! change.

use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::ClickMetrics;
use super::click::{DAY_SECONDS, DIMENSIONS, QUARTER_SECONDS, quarter_of_day};
use super::packing::{pack, unpack};
use crate::Result;
use crate::model::links::LinkId;

/// The metrics and the value counts of one day. An entry that drops to zero is removed.
#[derive(Default, Serialize, Deserialize)]
pub struct Summary<'a> {
    /// The quarters of an hour that had visits, in order of time.
    quarters: Vec<QuarterMetrics>,
    /// For each dimension, how often each value occurred, sorted by value.
    #[serde(borrow)]
    pub values: [Vec<ValueCount<'a>>; DIMENSIONS],
}

#[derive(Serialize, Deserialize)]
struct QuarterMetrics {
    /// The quarter of an hour within the UTC day, from 0 to 95.
    quarter: u8,
    metrics: ClickMetrics,
}

/// How many visits had one value in a dimension.
#[derive(Serialize, Deserialize)]
pub struct ValueCount<'a> {
    pub value: &'a str,
    pub count: i64,
}

/// The metrics of one quarter of an hour, placed in absolute time.
pub struct TimedMetrics {
    /// The first second of the quarter, in Unix seconds.
    pub start: i64,
    pub metrics: ClickMetrics,
}

impl<'a> Summary<'a> {
    /// Decodes a stored summary.
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        Ok(unpack(bytes)?.value)
    }

    /// Decodes only the quarters of a stored summary and leaves the values empty, which is much
    /// quicker than [`Self::read`].
    pub fn read_quarters(bytes: &[u8]) -> Result<Self> {
        Ok(Self {
            quarters: unpack(bytes)?.value,
            ..Self::default()
        })
    }

    /// Encodes the summary for storing.
    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        pack(self)
    }

    /// Returns the metrics of the whole day.
    pub fn total(&self) -> ClickMetrics {
        self.quarters.iter().map(|entry| entry.metrics).sum()
    }

    /// Returns the quarters that had visits in order of time, given the summary's UTC day.
    pub fn timed_quarters(&self, day: i64) -> impl Iterator<Item = TimedMetrics> {
        self.quarters.iter().map(move |entry| TimedMetrics {
            start: day * DAY_SECONDS + i64::from(entry.quarter) * QUARTER_SECONDS,
            metrics: entry.metrics,
        })
    }

    /// Returns the Unix seconds from the start of the first quarter with visits to the end of the
    /// last. The range is empty if there were no visits.
    pub fn time_span(&self, day: i64) -> Range<i64> {
        let first = self.timed_quarters(day).next();
        let last = self.timed_quarters(day).last();
        match (first, last) {
            (Some(first), Some(last)) => first.start..last.start + QUARTER_SECONDS,
            _ => 0..0,
        }
    }

    /// Whether `value` can be counted without taking the dimension past `limit` distinct values.
    pub(crate) fn has_room_for(&self, dimension: usize, value: &str, limit: usize) -> bool {
        let counts = &self.values[dimension];
        counts.len() < limit
            || counts
                .binary_search_by_key(&value, |entry| entry.value)
                .is_ok()
    }

    /// Adds `metrics` to the quarter of an hour that contains the Unix time `second`.
    pub(crate) fn add_metrics(&mut self, second: i64, metrics: ClickMetrics) {
        self.add_to_quarter(quarter_of_day(second) as u8, metrics);
    }

    /// Adds `count`, which may be negative, to the count of a value.
    pub(crate) fn add_value(&mut self, dimension: usize, value: &'a str, count: i64) {
        let counts = &mut self.values[dimension];
        match counts.binary_search_by_key(&value, |entry| entry.value) {
            Err(index) => counts.insert(index, ValueCount { value, count }),
            Ok(index) => {
                counts[index].count += count;
                if counts[index].count == 0 {
                    counts.remove(index);
                }
            }
        }
    }

    /// Adds all that `other` has counted.
    pub(crate) fn add(&mut self, other: &Summary<'a>) {
        for entry in &other.quarters {
            self.add_to_quarter(entry.quarter, entry.metrics);
        }
        for (dimension, counts) in other.values.iter().enumerate() {
            for entry in counts {
                self.add_value(dimension, entry.value, entry.count);
            }
        }
    }

    /// Takes away all that `other` has counted.
    pub(crate) fn subtract(&mut self, other: &Summary<'a>) {
        for entry in &other.quarters {
            self.add_to_quarter(entry.quarter, entry.metrics.negated());
        }
        for (dimension, counts) in other.values.iter().enumerate() {
            for entry in counts {
                self.add_value(dimension, entry.value, -entry.count);
            }
        }
    }

    fn add_to_quarter(&mut self, quarter: u8, metrics: ClickMetrics) {
        let quarters = &mut self.quarters;
        match quarters.binary_search_by_key(&quarter, |entry| entry.quarter) {
            Err(index) => quarters.insert(index, QuarterMetrics { quarter, metrics }),
            Ok(index) => {
                quarters[index].metrics += metrics;
                if quarters[index].metrics == ClickMetrics::default() {
                    quarters.remove(index);
                }
            }
        }
    }
}

/// How many clicks by people one link had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LinkClicks {
    // `LinkId` itself serializes as a string, for the API. The stored format has a number.
    #[serde(serialize_with = "write_id", deserialize_with = "read_id")]
    pub link: LinkId,
    pub clicks: i64,
}

fn write_id<S: Serializer>(link: &LinkId, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_i64(link.0)
}

fn read_id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<LinkId, D::Error> {
    i64::deserialize(deserializer).map(LinkId)
}

/// The clicks of each of a workspace's links on one day, sorted by link id. It is stored beside the
/// workspace's [`Summary`].
#[derive(Default)]
pub struct ClicksByLink {
    pub entries: Vec<LinkClicks>,
}

impl ClicksByLink {
    /// Decodes a stored list.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let entries = unpack(bytes)?.value;
        Ok(Self { entries })
    }

    /// Encodes the list for storing.
    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        pack(&self.entries)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    // Postcard writes a list's length first, and a small signed number as twice its value.

    #[test]
    fn clicks_by_link_keep_their_released_format() {
        let stored = [1, 1, 14, 6];
        let by_link = ClicksByLink::read(&stored).unwrap();
        let expected = LinkClicks {
            link: LinkId(7),
            clicks: 3,
        };
        assert_eq!(by_link.entries, [expected]);
        assert_eq!(by_link.to_bytes().unwrap(), stored);
    }

    #[test]
    fn a_summary_keeps_its_released_format() {
        let mut summary = Summary::default();
        let metrics = ClickMetrics {
            clicks: 4,
            visitors: 3,
            qr_scans: 2,
            bots: 1,
        };
        summary.add_metrics(5 * QUARTER_SECONDS, metrics);
        summary.add_value(0, "X", 4);

        let version = [1];
        let quarters = [1, 5, 8, 6, 4, 2];
        let first_dimension = [1, 1, b'X', 8];
        let other_dimensions = [0; DIMENSIONS - 1];
        let stored = [&version[..], &quarters, &first_dimension, &other_dimensions].concat();
        assert_eq!(summary.to_bytes().unwrap(), stored);
    }
}
