//! Tells visitors apart without storing who they are.
//!
//! A *sighting* says that a visitor clicked in one quarter of an hour. A roll-up counts the
//! sightings of each quarter, and the *returns*: for each two quarters, how many visitors were seen
//! in the first and next in the second. The visitors of any range of quarters are then its
//! sightings, minus the returns that lie within it.

use std::cmp::Ordering;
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

/// Compares the sorted sightings of some clicks with each other, and with stored pages in any order.
pub(crate) struct Comparison<'a> {
    sightings: &'a [Sighting],
    filter: VisitorFilter,
    /// For each sighting its neighbours so far, or `None` if it is known already.
    pub outcomes: Vec<Option<Neighbours>>,
}

impl<'a> Comparison<'a> {
    pub fn new(sightings: &'a [Sighting]) -> Self {
        let mut outcomes = Vec::with_capacity(sightings.len());
        let mut previous: Option<Sighting> = None;
        for &sighting in sightings {
            let of_same_visitor = previous.filter(|other| other.visitor() == sighting.visitor());
            outcomes.push((previous != Some(sighting)).then(|| Neighbours {
                earlier: of_same_visitor.map(Sighting::quarter),
                later: None,
            }));
            previous = Some(sighting);
        }
        Self {
            sightings,
            filter: VisitorFilter::new(sightings),
            outcomes,
        }
    }

    /// Takes the sightings of a stored page into account.
    pub fn compare_with(&mut self, page: &[u8]) -> Unpacked<()> {
        for stored in read_sightings(page)? {
            if self.filter.may_have(stored) {
                self.meet(stored);
            }
        }
        Ok(())
    }

    fn meet(&mut self, stored: Sighting) {
        let visitor = stored.visitor();
        let start = self
            .sightings
            .partition_point(|each| each.visitor() < visitor);
        let of_visitor = self.sightings[start..]
            .iter()
            .take_while(|each| each.visitor() == visitor);
        for (sighting, outcome) in of_visitor.zip(&mut self.outcomes[start..]) {
            let Some(Neighbours { earlier, later }) = outcome else {
                continue;
            };
            let quarter = stored.quarter();
            match stored.cmp(sighting) {
                Ordering::Less => *earlier = Some(quarter).max(*earlier),
                Ordering::Equal => *outcome = None,
                Ordering::Greater => {
                    *later = Some(later.map_or(quarter, |known| known.min(quarter)))
                }
            }
        }
    }

    /// Returns the sightings that no page has had so far, each once.
    pub fn new_sightings(&self) -> Vec<Sighting> {
        let pairs = self.sightings.iter().zip(&self.outcomes);
        pairs
            .filter_map(|(sighting, outcome)| outcome.map(|_| *sighting))
            .collect()
    }
}

/// A bit for each range of ids, which says whether a visitor lies in it. Unlike a hash set, it is
/// read from front to back along a sorted page, which is several times faster.
struct VisitorFilter {
    words: Vec<u64>,
    /// Shifting a sighting by this much gives the index of its bit.
    shift: u32,
}

impl VisitorFilter {
    fn new(sightings: &[Sighting]) -> Self {
        // With half a word for each visitor, about 3% of all others pass.
        let word_count = (sightings.len() / 2).next_power_of_two();
        let mut filter = Self {
            words: vec![0; word_count],
            shift: u64::BITS - (word_count * 64).ilog2(),
        };
        for sighting in sightings {
            let bit = sighting.0 >> filter.shift;
            filter.words[bit as usize / 64] |= 1 << (bit % 64);
        }
        filter
    }

    fn may_have(&self, sighting: Sighting) -> bool {
        let bit = sighting.0 >> self.shift;
        self.words[bit as usize / 64] & 1 << (bit % 64) != 0
    }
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
        Ok(Self {
            sightings: read_sightings(bytes)?.collect(),
        })
    }

    /// Adds sorted sightings that the page does not have.
    pub fn add(&mut self, sightings: &[Sighting]) {
        self.sightings.extend_from_slice(sightings);
        // The stable sort notices the two sorted runs, and only merges them.
        self.sightings.sort();
    }

    /// Removes all sightings of the visitors with these sorted numbers. Returns whether it had any.
    pub fn remove(&mut self, visitors: &[i64]) -> bool {
        let count = self.sightings.len();
        self.sightings
            .retain(|sighting| visitors.binary_search(&sighting.visitor()).is_err());
        self.sightings.len() < count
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

fn read_sightings(page: &[u8]) -> Unpacked<impl Iterator<Item = Sighting>> {
    let (cells, remainder) = Reader::open(page)?.rest().as_chunks();
    if !remainder.is_empty() {
        return Err(FormatError::Damaged);
    }
    Ok(cells.iter().copied().map(u64::from_le_bytes).map(Sighting))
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
