//! Blocks: the individual clicks of one workspace and UTC day, packed so that millions can be
//! scanned quickly.
//!
//! A stored block starts with a dictionary for each dimension, which lists the values that occur in
//! the block. Rows of a fixed size follow, one for each click. Numbers are little-endian.
//!
//! | Bytes | Content of a row                                                     |
//! |-------|----------------------------------------------------------------------|
//! | 6     | The link's id                                                        |
//! | 3     | The second of the day in the low 17 bits, and then three flags       |
//! | 10    | For each dimension, the index of the click's value in its dictionary |

use std::array;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::batch::{EnrichedClick, Interner, Symbol};
use super::click::{DAY_SECONDS, DIMENSIONS};
use super::packing::{pack, unpack};
use super::{Click, ClickMetrics};
use crate::Result;
use crate::model::links::LinkId;

/// The last block of a day is rewritten with every batch, so blocks stay small.
const MAX_ROWS: usize = 2048;
/// A row refers to a dictionary's value by one byte, so a dictionary can hold this many.
pub(crate) const MAX_DICTIONARY_SIZE: usize = 256;

const LINK_BYTES: usize = 6;
const TIME_AND_FLAGS_BYTES: usize = 3;
const VALUES_OFFSET: usize = LINK_BYTES + TIME_AND_FLAGS_BYTES;
const ROW_BYTES: usize = VALUES_OFFSET + DIMENSIONS;

const SECOND_MASK: u32 = (1 << 17) - 1;
const IS_BOT: u32 = 1 << 17;
const IS_SCAN: u32 = 1 << 18;
const IS_FIRST: u32 = 1 << 19;

/// A block of clicks, which borrows from the bytes that it was read from.
#[derive(Default)]
pub struct Block<'a> {
    /// For each dimension, the values that the rows refer to.
    pub dictionaries: [Vec<&'a str>; DIMENSIONS],
    rows: Cow<'a, [u8]>,
    /// For each dimension, the dictionary index of each symbol that has been pushed. This cache is
    /// not stored, and is valid for one batch only.
    index_by_symbol: [HashMap<Symbol, u8>; DIMENSIONS],
}

/// One packed click in a [`Block`].
#[derive(Clone, Copy)]
pub struct Row<'a>(&'a [u8; ROW_BYTES]);

impl Row<'_> {
    /// Returns the link that was clicked.
    pub fn link(self) -> LinkId {
        let mut bytes = [0; size_of::<i64>()];
        bytes[..LINK_BYTES].copy_from_slice(&self.0[..LINK_BYTES]);
        LinkId(i64::from_le_bytes(bytes))
    }

    /// Returns the time of the click, in seconds since midnight UTC.
    pub fn second_of_day(self) -> i64 {
        // The mask leaves room for more seconds than a day has, which only a damaged row would use.
        i64::from(self.time_and_flags() & SECOND_MASK) % DAY_SECONDS
    }

    /// Returns the time of the click in Unix seconds, given the UTC day of its block.
    pub fn second(self, day: i64) -> i64 {
        day * DAY_SECONDS + self.second_of_day()
    }

    /// Returns what this click adds to the metrics.
    pub fn metrics(self) -> ClickMetrics {
        ClickMetrics::of_one_click(
            self.has_flag(IS_BOT),
            self.has_flag(IS_SCAN),
            self.has_flag(IS_FIRST),
        )
    }

    /// Returns the index of the click's value in the block's dictionary for `dimension`.
    pub fn value_index(self, dimension: usize) -> usize {
        self.0[VALUES_OFFSET + dimension].into()
    }

    fn has_flag(self, flag: u32) -> bool {
        self.time_and_flags() & flag != 0
    }

    fn time_and_flags(self) -> u32 {
        let mut bytes = [0; size_of::<u32>()];
        bytes[..TIME_AND_FLAGS_BYTES].copy_from_slice(&self.0[LINK_BYTES..VALUES_OFFSET]);
        u32::from_le_bytes(bytes)
    }
}

impl<'a> Block<'a> {
    /// Decodes a stored block without copying its rows.
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let dictionaries = unpack(bytes)?;
        Ok(Self {
            dictionaries: dictionaries.value,
            rows: dictionaries.rest.into(),
            index_by_symbol: Default::default(),
        })
    }

    /// Encodes the block for storing.
    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok([&pack(&self.dictionaries)?, &*self.rows].concat())
    }

    /// Returns the rows in the order in which they were pushed.
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = Row<'_>> + ExactSizeIterator {
        let (rows, _remainder) = self.rows.as_chunks();
        rows.iter().map(Row)
    }

    /// Returns a function that turns this block's rows into clicks, given the block's UTC day. The
    /// dictionaries are copied once, and the clicks share their strings.
    pub fn unpacker(&self, day: i64) -> impl Fn(Row) -> Click + use<> {
        let dictionaries: [Vec<Arc<str>>; DIMENSIONS] = self
            .dictionaries
            .each_ref()
            .map(|dictionary| dictionary.iter().map(|&value| value.into()).collect());
        move |row| Click {
            link: row.link(),
            second: row.second(day),
            is_bot: row.has_flag(IS_BOT),
            is_scan: row.has_flag(IS_SCAN),
            is_first: row.has_flag(IS_FIRST),
            values: array::from_fn(|dimension| {
                let value = dictionaries[dimension].get(row.value_index(dimension));
                value.cloned().unwrap_or_default()
            }),
        }
    }

    /// Whether the rows, or any one of the dictionaries, have reached their limit.
    pub(crate) fn is_full(&self) -> bool {
        self.rows().len() >= MAX_ROWS
            || self
                .dictionaries
                .iter()
                .any(|dictionary| dictionary.len() >= MAX_DICTIONARY_SIZE)
    }

    /// Appends a row for the click. The block must not be full, and every click that is pushed must
    /// come from the same `interner`.
    pub(crate) fn push(&mut self, click: &EnrichedClick, interner: &'a Interner) {
        let rows = self.rows.to_mut();
        rows.extend(&click.link.0.to_le_bytes()[..LINK_BYTES]);
        rows.extend(&pack_time_and_flags(click).to_le_bytes()[..TIME_AND_FLAGS_BYTES]);
        for (dimension, symbol) in click.values.into_iter().enumerate() {
            let dictionary = &mut self.dictionaries[dimension];
            let index = self.index_by_symbol[dimension]
                .entry(symbol)
                .or_insert_with(|| find_or_append(dictionary, interner.text(symbol)));
            rows.push(*index);
        }
    }

    /// Keeps only the rows whose index is in `range`, or none if the range is out of bounds.
    pub(crate) fn retain_range(&mut self, range: &Range<usize>) {
        let byte_range = range.start * ROW_BYTES..range.end * ROW_BYTES;
        let bytes = self.rows.get(byte_range).unwrap_or_default();
        self.rows = bytes.to_vec().into();
    }

    /// Keeps only the rows that `keep` accepts, and erases the values that only the others had.
    pub(crate) fn retain(&mut self, keep: impl Fn(Row) -> bool) {
        let remaining: Vec<[u8; ROW_BYTES]> = self
            .rows()
            .filter(|row| keep(*row))
            .map(|row| *row.0)
            .collect();
        self.rows = remaining.into_flattened().into();
        for dimension in 0..DIMENSIONS {
            self.blank_unused_values(dimension);
        }
    }

    /// Empties the dictionary values that no row refers to. Removing them would shift the indexes.
    fn blank_unused_values(&mut self, dimension: usize) {
        let mut is_used = [false; MAX_DICTIONARY_SIZE];
        for row in self.rows() {
            is_used[row.value_index(dimension)] = true;
        }
        for (value, is_used) in self.dictionaries[dimension].iter_mut().zip(is_used) {
            if !is_used {
                *value = "";
            }
        }
    }
}

fn pack_time_and_flags(click: &EnrichedClick) -> u32 {
    let mut packed = click.second.rem_euclid(DAY_SECONDS) as u32;
    if click.is_bot {
        packed |= IS_BOT;
    }
    if click.is_scan {
        packed |= IS_SCAN;
    }
    if click.is_first {
        packed |= IS_FIRST;
    }
    packed
}

/// Returns the index of `value` in the dictionary, and appends the value first if it is new.
fn find_or_append<'a>(dictionary: &mut Vec<&'a str>, value: &'a str) -> u8 {
    if let Some(index) = dictionary.iter().position(|known| *known == value) {
        return index as u8;
    }
    dictionary.push(value);
    (dictionary.len() - 1) as u8
}
