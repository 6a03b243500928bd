//! Ranges of sequence numbers that are reserved for links with an expiry (`--code-ranges`).
//!
//! The counter of a range wraps around, so the short codes of purged links are used again.

use std::ops::Range;
use std::str::FromStr;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::MAX_NUMBER;

/// The ranges that the value `on` stands for. They fit the shortest codes of both built-in
/// alphabets.
const STANDARD: &str = "5d=0-999999,30d=1000000-3999999,longer=4000000-9999999";

/// How long a link with an expiry is meant to live.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lifetime {
    FiveDays,
    ThirtyDays,
    Longer,
}

impl Lifetime {
    pub const ALL: [Self; 3] = [Self::FiveDays, Self::ThirtyDays, Self::Longer];

    /// Classifies the time that is left until a link expires.
    pub fn from_duration(span: SignedDuration) -> Self {
        let days = |count: i64| SignedDuration::from_hours(24 * count);
        if span <= days(5) {
            Self::FiveDays
        } else if span <= days(30) {
            Self::ThirtyDays
        } else {
            Self::Longer
        }
    }

    /// Returns the name that the setting uses, which also names the range's counter in the
    /// database.
    pub fn name(self) -> &'static str {
        match self {
            Self::FiveDays => "5d",
            Self::ThirtyDays => "30d",
            Self::Longer => "longer",
        }
    }
}

/// The reserved ranges, at most one for each lifetime. Links whose lifetime has no range get
/// permanent numbers, which lie above all ranges.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Ranges(Vec<ReservedRange>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct ReservedRange {
    lifetime: Lifetime,
    numbers: Range<u64>,
}

/// A run of consecutive numbers, from [`Ranges::chunks_of_one_cycle`].
pub struct Chunk {
    /// The position of the first of the numbers.
    pub position: u64,
    pub numbers: Range<u64>,
}

impl Ranges {
    /// Returns the numbers that are reserved for links of this lifetime.
    pub fn get(&self, lifetime: Lifetime) -> Option<Range<u64>> {
        self.0
            .iter()
            .find(|range| range.lifetime == lifetime)
            .map(|range| range.numbers.clone())
    }

    /// Returns the lifetime whose range contains this number.
    pub fn find_lifetime(&self, number: u64) -> Option<Lifetime> {
        self.0
            .iter()
            .find(|range| range.numbers.contains(&number))
            .map(|range| range.lifetime)
    }

    /// Returns whether no numbers are reserved.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the first number above all ranges.
    pub(super) fn end(&self) -> u64 {
        let ends = self.0.iter().map(|range| range.numbers.end);
        ends.max().unwrap_or(0)
    }

    /// Goes once around `range`, in chunks of at most `chunk_size` consecutive numbers.
    ///
    /// It starts at `position`, a counter that only grows and is taken modulo the range's size.
    pub fn chunks_of_one_cycle(
        range: &Range<u64>,
        position: u64,
        chunk_size: u64,
    ) -> impl Iterator<Item = Chunk> + use<> {
        let range_start = range.start;
        let range_size = range.end - range.start;
        let end_position = position + range_size;
        let mut next_position = position;
        std::iter::from_fn(move || {
            let chunk_position = next_position;
            let offset = chunk_position % range_size;
            let left_in_range = range_size - offset;
            let left_in_lap = end_position - chunk_position;
            let count = chunk_size.min(left_in_range).min(left_in_lap);
            if count == 0 {
                return None;
            }
            next_position += count;
            let first_number = range_start + offset;
            Some(Chunk {
                position: chunk_position,
                numbers: first_number..first_number + count,
            })
        })
    }

    /// Adds a range, unless it is empty or conflicts with an earlier one.
    fn add(&mut self, range: ReservedRange) -> Result<(), String> {
        let name = range.lifetime.name();
        if range.numbers.is_empty() {
            return Err(format!("{name} ends before it starts"));
        }
        if self.get(range.lifetime).is_some() {
            return Err(format!("{name} is given twice"));
        }
        if let Some(other) = self.0.iter().find(|other| other.overlaps(&range)) {
            return Err(format!("{} and {name} overlap", other.lifetime.name()));
        }
        self.0.push(range);
        Ok(())
    }
}

impl ReservedRange {
    /// Parses an entry such as `5d=0-999`, whose bounds are both inclusive.
    fn parse(entry: &str) -> Option<Self> {
        let (name, bounds) = entry.split_once('=')?;
        let (first, last) = bounds.split_once('-')?;
        let lifetime = Lifetime::ALL
            .into_iter()
            .find(|lifetime| lifetime.name() == name.trim())?;
        let numbers = parse_bound(first)?..parse_bound(last)? + 1;
        Some(Self { lifetime, numbers })
    }

    /// Writes the entry that [`Self::parse`] reads.
    fn format(&self) -> String {
        let first = self.numbers.start;
        let last = self.numbers.end - 1;
        format!("{}={first}-{last}", self.lifetime.name())
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.numbers.start < other.numbers.end && other.numbers.start < self.numbers.end
    }
}

fn parse_bound(text: &str) -> Option<u64> {
    let number = text.trim().parse().ok()?;
    (number <= MAX_NUMBER).then_some(number)
}

/// Parses `off`, `on`, or comma-separated entries such as `5d=0-999`.
impl FromStr for Ranges {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let entries = match text {
            "off" | "false" => return Ok(Self::default()),
            "on" | "true" => STANDARD,
            other => other,
        };
        let mut ranges = Self::default();
        for entry in entries.split(',') {
            let range = ReservedRange::parse(entry)
                .ok_or_else(|| format!("expected off, on, or ranges such as {STANDARD}"))?;
            ranges.add(range)?;
        }
        Ok(ranges)
    }
}

impl TryFrom<String> for Ranges {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Ranges> for String {
    fn from(ranges: Ranges) -> Self {
        if ranges.is_empty() {
            return "off".to_owned();
        }
        let entries: Vec<String> = ranges.0.iter().map(ReservedRange::format).collect();
        entries.join(",")
    }
}
