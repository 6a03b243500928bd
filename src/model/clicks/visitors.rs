//! Tells visitors apart without storing who they are.
//!
//! A *sighting* says that a visitor clicked in one quarter of an hour. A roll-up counts the
//! sightings of each quarter, and the *returns*: for each two quarters, how many visitors were seen
//! in the first and next in the second. The visitors of any range of quarters are then its
//! sightings, minus the returns that lie within it.

use std::num::NonZeroU64;

use super::click::Quarter;
use super::packing::{FormatError, Reader, Unpacked, Writer};

/// A page with more sightings than this is split, so that it fits into a page of the database.
const MAX_PAGE_SIGHTINGS: usize = 960;
/// The parts of a page that is split have at most about this many.
const SPLIT_PAGE_SIGHTINGS: usize = 640;

/// 56 bits of a salted hash of a link, an IP address and a user agent. The salt lasts one UTC day,
/// and without it an id says nothing about a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct VisitorId(NonZeroU64);

impl VisitorId {
    pub fn from_hash(hash: u64) -> Self {
        Self(NonZeroU64::new(hash >> Quarter::BITS).unwrap_or(NonZeroU64::MIN))
    }

    /// Reads an id from its stored number, in which 0 stands for none.
    pub fn from_number(number: i64) -> Option<Self> {
        NonZeroU64::new(number as u64).map(Self)
    }

    pub fn number(self) -> i64 {
        self.0.get() as i64
    }
}

/// A visitor's id and a quarter of an hour in one number, which sorts by the first and then by the
/// second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sighting(u64);

impl Sighting {
    pub fn new(visitor: VisitorId, quarter: Quarter) -> Self {
        Self(visitor.0.get() << Quarter::BITS | u64::from(quarter))
    }

    /// Returns the number of the visitor's id.
    pub fn visitor(self) -> i64 {
        (self.0 >> Quarter::BITS) as i64
    }

    pub fn quarter(self) -> Quarter {
        self.0 as Quarter
    }
}

/// The nearest quarters, before and after a new sighting, in which its visitor was already seen.
/// There is a later one only if clicks are counted out of order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Neighbours {
    pub earlier: Option<Quarter>,
    pub later: Option<Quarter>,
}

/// The sorted sightings of a range of visitor ids on one day. Each is stored as a little-endian
/// `u64`.
#[derive(Default)]
pub(crate) struct VisitorPage {
    sightings: Vec<Sighting>,
}

/// A [`VisitorPage`] as it is stored.
pub(crate) struct PackedVisitors {
    /// The number of the highest visitor id in the page.
    pub last_visitor: i64,
    pub bytes: Vec<u8>,
}

impl VisitorPage {
    pub fn read(bytes: &[u8]) -> Unpacked<Self> {
        let (cells, remainder) = Reader::open(bytes)?.rest().as_chunks();
        if !remainder.is_empty() {
            return Err(FormatError::Damaged);
        }
        let numbers = cells.iter().copied().map(u64::from_le_bytes);
        Ok(Self {
            sightings: numbers.map(Sighting).collect(),
        })
    }

    /// Adds sorted sightings. For each of them it pushes an outcome: its neighbours, or `None` if
    /// the page had that sighting already.
    pub fn add(&mut self, sightings: &[Sighting], outcomes: &mut Vec<Option<Neighbours>>) {
        let mut merged = Vec::with_capacity(self.sightings.len() + sightings.len());
        let mut remaining = self.sightings.as_slice();
        for &sighting in sightings {
            let (before, after) =
                remaining.split_at(remaining.partition_point(|stored| *stored <= sighting));
            merged.extend_from_slice(before);
            remaining = after;
            if merged.last() == Some(&sighting) {
                outcomes.push(None);
                continue;
            }
            let quarter_if_same_visitor =
                |other: &Sighting| (other.visitor() == sighting.visitor()).then(|| other.quarter());
            outcomes.push(Some(Neighbours {
                earlier: merged.last().and_then(quarter_if_same_visitor),
                later: remaining.first().and_then(quarter_if_same_visitor),
            }));
            merged.push(sighting);
        }
        merged.extend_from_slice(remaining);
        self.sightings = merged;
    }

    /// Removes all sightings of the visitors with these sorted numbers.
    pub fn remove(&mut self, visitors: &[i64]) {
        self.sightings
            .retain(|sighting| visitors.binary_search(&sighting.visitor()).is_err());
    }

    /// Encodes the page, as several if it has grown too large. There is always at least one.
    pub fn pack(&self) -> Vec<PackedVisitors> {
        let count = self.sightings.len();
        if count <= MAX_PAGE_SIGHTINGS {
            return vec![pack_part(&self.sightings)];
        }
        let part_size = count.div_ceil(count.div_ceil(SPLIT_PAGE_SIGHTINGS));
        chunks_of_whole_visitors(&self.sightings, part_size)
            .into_iter()
            .map(pack_part)
            .collect()
    }
}

fn pack_part(sightings: &[Sighting]) -> PackedVisitors {
    let cells: Vec<[u8; 8]> = sightings.iter().map(|each| each.0.to_le_bytes()).collect();
    let mut writer = Writer::column();
    writer.write_raw(cells.as_flattened());
    PackedVisitors {
        last_visitor: sightings.last().map_or(0, |last| last.visitor()),
        bytes: writer.finish(),
    }
}

/// Cuts sorted sightings into chunks of about `size`, and keeps those of each visitor together.
pub(crate) fn chunks_of_whole_visitors(
    mut sightings: &[Sighting],
    size: usize,
) -> Vec<&[Sighting]> {
    let mut chunks = Vec::new();
    while let Some(last) = sightings.get(size - 1).or(sightings.last()) {
        let end = sightings.partition_point(|sighting| sighting.visitor() <= last.visitor());
        let (chunk, rest) = sightings.split_at(end);
        chunks.push(chunk);
        sightings = rest;
    }
    chunks
}
