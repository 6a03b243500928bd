//! A page of roll-ups while it is being changed.

use std::collections::BTreeMap;
use std::mem;

use foldhash::HashMap;

use super::format::{PackedRollups, PageReader};
use super::writing::{PageWriter, estimated_bytes, pack_entries};
use super::{Addition, LinkAddition, Rollup, ValueCount, ValueId};
use crate::model::clicks::block::Dictionaries;
use crate::model::clicks::click::OTHER;
use crate::model::clicks::frequent::{Counted, keep_frequent};
use crate::model::clicks::packing::Unpacked;
use crate::model::clicks::{DIMENSIONS, Dimension};
use crate::model::links::LinkId;

/// A page whose entries take more bytes than this is split. With its dictionaries it then usually
/// fits into a page of Postgres.
const MAX_PAGE_BYTES: usize = 5500;
/// The parts of a page that is split have at most this many, unless one link alone has more.
const SPLIT_PAGE_BYTES: usize = 4000;

/// The roll-ups of some links on one day.
pub(crate) struct RollupPage<'a> {
    dictionary: Dictionary<'a>,
    entries: BTreeMap<LinkId, Rollup>,
    /// How many values of each dimension an entry keeps, besides "other".
    capacity: usize,
}

#[derive(Default)]
struct Dictionary<'a> {
    values: Dictionaries<'a>,
    indexes: [HashMap<&'a str, u32>; DIMENSIONS],
}

impl<'a> Dictionary<'a> {
    fn new(values: Dictionaries<'a>) -> Self {
        let indexes = values
            .each_ref()
            .map(|values| values.iter().copied().zip(0..).collect());
        Self { values, indexes }
    }

    /// Returns the id of a value, and adds the value first if it is new.
    fn id_of(&mut self, dimension: Dimension, value: &'a str) -> ValueId {
        let values = &mut self.values[dimension as usize];
        let entry = self.indexes[dimension as usize].entry(value);
        let index = *entry.or_insert_with(|| {
            values.push(value);
            values.len() as u32 - 1
        });
        ValueId { dimension, index }
    }

    fn text(&self, id: ValueId) -> &'a str {
        self.values[id.dimension as usize][id.index as usize]
    }
}

impl<'a> RollupPage<'a> {
    pub fn new(capacity: usize) -> Self {
        Self {
            dictionary: Dictionary::default(),
            entries: BTreeMap::new(),
            capacity,
        }
    }

    /// Decodes a stored page, or starts an empty one if there is none.
    pub fn read(packed: Option<&'a PackedRollups>, capacity: usize) -> Unpacked<Self> {
        let Some(packed) = packed else {
            return Ok(Self::new(capacity));
        };
        let mut reader = PageReader::open(&packed.timelines, Some(&packed.value_counts))?;
        let mut entries = Vec::new();
        let mut rollup = Rollup::default();
        while let Some(link) = reader.read_next(|_| true, &mut rollup)? {
            rollup.values.sort_unstable_by_key(|value| value.key);
            entries.push((link, mem::take(&mut rollup)));
        }
        Ok(Self {
            dictionary: Dictionary::new(reader.dictionaries),
            entries: entries.into_iter().collect(),
            capacity,
        })
    }

    /// Adds to the roll-up of a link.
    pub fn add(&mut self, link: LinkId, addition: &Addition<'a>) {
        let rollup = self.entries.entry(link).or_default();
        add_to(rollup, addition, &mut self.dictionary, self.capacity);
    }

    /// Takes out the roll-ups of the links that `is_wanted` accepts, in order of id.
    pub fn take(&mut self, is_wanted: impl Fn(LinkId) -> bool) -> Vec<LinkAddition<'a>> {
        let mut taken = Vec::new();
        for (link, rollup) in self.entries.extract_if(.., |link, _| is_wanted(*link)) {
            let to_text = |value: &Counted<ValueId>| ValueCount {
                dimension: value.key.dimension,
                value: self.dictionary.text(value.key),
                count: value.count,
            };
            let addition = Addition {
                values: rollup.values.iter().map(to_text).collect(),
                timeline: rollup.timeline,
            };
            taken.push(LinkAddition { link, addition });
        }
        taken
    }

    /// Encodes the page, as several if it has grown too large, or as none if it has no visits.
    pub fn pack(mut self) -> Vec<PackedRollups> {
        let mut entries = Vec::with_capacity(self.entries.len());
        for (link, mut rollup) in mem::take(&mut self.entries) {
            if !rollup.timeline.quarters.is_empty() {
                self.trim(&mut rollup);
                entries.push((link, rollup));
            }
        }
        let total_bytes: usize = entries.iter().map(|(_, each)| estimated_bytes(each)).sum();
        let part_bytes = if total_bytes <= MAX_PAGE_BYTES {
            total_bytes
        } else {
            total_bytes.div_ceil(total_bytes.div_ceil(SPLIT_PAGE_BYTES))
        };

        let mut pages = Vec::new();
        let mut start = 0;
        let mut bytes = 0;
        for (index, (_, rollup)) in entries.iter().enumerate() {
            bytes += estimated_bytes(rollup);
            // A busy link gets a page of its own, so that its neighbours need not read it.
            let ends_page = match entries.get(index + 1) {
                Some((_, next)) => bytes >= part_bytes || estimated_bytes(next) > SPLIT_PAGE_BYTES,
                None => true,
            };
            if ends_page {
                let part = &entries[start..=index];
                pages.push(pack_entries(part, &self.dictionary.values));
                start = index + 1;
                bytes = 0;
            }
        }
        pages
    }

    /// Moves the values beyond the capacity into "other", and removes those without visits.
    fn trim(&mut self, rollup: &mut Rollup) {
        if is_trimmed(rollup, self.capacity) {
            return;
        }
        let untrimmed = mem::take(&mut rollup.values);
        for values in untrimmed.chunk_by(|one, next| one.key.dimension == next.key.dimension) {
            let mut other = Counted {
                key: self.dictionary.id_of(values[0].key.dimension, OTHER),
                count: 0,
                head_start: 0,
            };
            let mut named = Vec::new();
            for value in values {
                if value.key == other.key {
                    other.count += value.count;
                    other.head_start = value.head_start;
                } else if value.count > 0 {
                    named.push(*value);
                } else {
                    // More was subtracted than the value had, so the rest was counted as "other".
                    other.count += value.count;
                }
            }
            let overflow = keep_frequent(&mut named, self.capacity);
            other.count += overflow.count;
            other.head_start = other.head_start.max(overflow.head_start);
            rollup.values.append(&mut named);
            if other.count > 0 {
                rollup.values.push(other);
            }
        }
        rollup.values.sort_unstable_by_key(|value| value.key);
    }
}

/// Adds to a stored page, and copies the roll-ups of its other links without decoding them. Returns
/// `None` if the page would have to be split or a roll-up trimmed, which takes a [`RollupPage`].
pub(crate) fn amend_page<'a>(
    stored: &'a PackedRollups,
    additions: &[LinkAddition<'a>],
    capacity: usize,
) -> Unpacked<Option<PackedRollups>> {
    let mut reader = PageReader::open(&stored.timelines, Some(&stored.value_counts))?;
    let Some(mut writer) = PageWriter::in_place_of(&reader) else {
        return Ok(None);
    };
    let mut dictionary = Dictionary::new(mem::take(&mut reader.dictionaries));
    let mut rollup = Rollup::default();
    let mut next = reader.next_entry()?;
    for LinkAddition { link, addition } in additions {
        while let Some(entry) = next.filter(|entry| entry.link < *link) {
            writer.copy(entry);
            next = reader.next_entry()?;
        }
        rollup.clear();
        if let Some(entry) = next.filter(|entry| entry.link == *link) {
            reader.decode(entry, &mut rollup)?;
            rollup.values.sort_unstable_by_key(|value| value.key);
            next = reader.next_entry()?;
        }
        add_to(&mut rollup, addition, &mut dictionary, capacity);
        let needs_repacking = rollup.timeline.quarters.is_empty() || !is_trimmed(&rollup, capacity);
        if needs_repacking || writer.entry_bytes() > MAX_PAGE_BYTES {
            return Ok(None);
        }
        writer.write_changed(*link, &mut rollup, &dictionary.values);
    }
    while let Some(entry) = next {
        writer.copy(entry);
        next = reader.next_entry()?;
    }
    Ok((writer.entry_bytes() <= MAX_PAGE_BYTES).then(|| writer.finish()))
}

fn add_to<'a>(
    rollup: &mut Rollup,
    addition: &Addition<'a>,
    dictionary: &mut Dictionary<'a>,
    capacity: usize,
) {
    rollup.timeline.add(&addition.timeline);

    let known_count = rollup.values.len();
    let head_starts = head_starts(rollup, dictionary, capacity);
    for entry in &addition.values {
        let key = dictionary.id_of(entry.dimension, entry.value);
        match rollup.values[..known_count].binary_search_by_key(&key, |value| value.key) {
            Ok(index) => rollup.values[index].count += entry.count,
            Err(_) => rollup.values.push(Counted {
                key,
                count: entry.count,
                head_start: head_starts[entry.dimension as usize],
            }),
        }
    }
    if rollup.values.len() > known_count {
        rollup.values.sort_unstable_by_key(|value| value.key);
    }
}

/// Whether a roll-up surely has no value beyond the capacity, and none without visits.
fn is_trimmed(rollup: &Rollup, capacity: usize) -> bool {
    rollup.values.len() <= capacity && rollup.values.iter().all(|value| value.count > 0)
}

/// Returns the head start that a new value gets in each dimension, which is stored as that of
/// "other". In a full dimension it is at least 1, so that a newcomer beats the one-off values.
fn head_starts(rollup: &Rollup, dictionary: &Dictionary, capacity: usize) -> [i64; DIMENSIONS] {
    let mut head_starts = [0; DIMENSIONS];
    if rollup.values.len() < capacity {
        return head_starts;
    }
    let by_dimension = rollup
        .values
        .chunk_by(|one, next| one.key.dimension == next.key.dimension);
    for values in by_dimension.filter(|values| values.len() >= capacity) {
        let other = values
            .iter()
            .find(|value| dictionary.text(value.key) == OTHER);
        let head_start = other.map_or(0, |other| other.head_start);
        head_starts[values[0].key.dimension as usize] = head_start.max(1);
    }
    head_starts
}
