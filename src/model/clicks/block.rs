//! Single clicks of one workspace and UTC day, packed so that millions can be scanned quickly.

use std::array;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::click::{DAY_SECONDS, DIMENSIONS};
use super::packing::{pack, unpack};
use super::{Click, ClickMetrics};
use crate::Result;
use crate::model::clicks::batch::{EnrichedClick, Interner, Symbol};
use crate::model::links::LinkId;

/// The last block of a day is rewritten with every batch, so blocks stay small.
const MAX_ROWS: usize = 2048;
const MAX_NAMES: usize = 256;
const LINK_BYTES: usize = 6;
/// The second of the day takes 17 bits of these, and three flags the next.
const TIME_BYTES: usize = 3;
const ROW_BYTES: usize = LINK_BYTES + TIME_BYTES + DIMENSIONS;
const IS_BOT: u32 = 1 << 17;
const IS_SCAN: u32 = 1 << 18;
const IS_FIRST: u32 = 1 << 19;

/// The names that occur in each dimension, followed by rows that refer to them by a byte each.
#[derive(Default)]
pub struct Block<'a> {
    pub names: [Vec<&'a str>; DIMENSIONS],
    rows: Cow<'a, [u8]>,
    /// While a batch is pushed: where its values stand among the names.
    places: [HashMap<Symbol, u8>; DIMENSIONS],
}

#[derive(Clone, Copy)]
pub struct Row<'a>(&'a [u8; ROW_BYTES]);

impl Row<'_> {
    pub fn link(self) -> LinkId {
        let mut bytes = [0; 8];
        bytes[..LINK_BYTES].copy_from_slice(&self.0[..LINK_BYTES]);
        LinkId(i64::from_le_bytes(bytes))
    }

    fn time_and_flags(self) -> u32 {
        u32::from_le_bytes([
            self.0[LINK_BYTES],
            self.0[LINK_BYTES + 1],
            self.0[LINK_BYTES + 2],
            0,
        ])
    }

    pub fn second_of_day(self) -> i64 {
        i64::from(self.time_and_flags() % IS_BOT) % DAY_SECONDS
    }

    pub fn figures(self) -> ClickMetrics {
        let has = |flag: u32| self.time_and_flags() & flag != 0;
        ClickMetrics::of_one(has(IS_BOT), has(IS_SCAN), has(IS_FIRST))
    }

    /// Its value in a dimension, as a place among the block's names.
    pub fn name(self, dimension: usize) -> usize {
        self.0[LINK_BYTES + TIME_BYTES + dimension].into()
    }
}

impl<'a> Block<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        unpack(bytes).map(|(names, rows)| Self {
            names,
            rows: rows.into(),
            places: Default::default(),
        })
    }

    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok([&pack(&self.names)?, &*self.rows].concat())
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = Row<'_>> + ExactSizeIterator {
        self.rows.as_chunks().0.iter().map(Row)
    }

    /// A function that unpacks this block's rows.
    pub fn unpacker(&self, day: i64) -> impl Fn(Row) -> Click + use<> {
        let names: [Vec<Arc<str>>; DIMENSIONS] = self
            .names
            .each_ref()
            .map(|names| names.iter().map(|&name| name.into()).collect());
        move |row| {
            let ClickMetrics {
                visitors,
                qr_scans,
                bots,
                ..
            } = row.figures();
            Click {
                link: row.link(),
                second: day * DAY_SECONDS + row.second_of_day(),
                is_bot: bots == 1,
                is_scan: qr_scans == 1,
                is_first: visitors == 1,
                values: array::from_fn(|dimension| {
                    names[dimension]
                        .get(row.name(dimension))
                        .cloned()
                        .unwrap_or_default()
                }),
            }
        }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.rows().len() >= MAX_ROWS || self.names.iter().any(|names| names.len() >= MAX_NAMES)
    }

    /// The block must not be full.
    pub(crate) fn push(&mut self, single: &EnrichedClick, batch_names: &'a Interner) {
        let flags = [
            (single.is_bot, IS_BOT),
            (single.is_scan, IS_SCAN),
            (single.is_first, IS_FIRST),
        ];
        let flags: u32 = flags
            .into_iter()
            .filter(|(is_set, _)| *is_set)
            .map(|(_, flag)| flag)
            .sum();
        let rows = self.rows.to_mut();
        rows.extend(&single.link.0.to_le_bytes()[..LINK_BYTES]);
        rows.extend(
            &(single.second.rem_euclid(DAY_SECONDS) as u32 | flags).to_le_bytes()[..TIME_BYTES],
        );
        for ((names, places), name) in self
            .names
            .iter_mut()
            .zip(&mut self.places)
            .zip(single.values)
        {
            rows.push(*places.entry(name).or_insert_with(|| {
                let text = batch_names.text(name);
                let place = names
                    .iter()
                    .position(|known| *known == text)
                    .unwrap_or(names.len());
                names.extend((place == names.len()).then_some(text));
                place as u8
            }));
        }
    }

    /// Drops the rows outside of `range`.
    pub(crate) fn narrow_to(&mut self, range: &Range<usize>) {
        let bytes = self
            .rows
            .get(range.start * ROW_BYTES..range.end * ROW_BYTES);
        self.rows = bytes.unwrap_or_default().to_vec().into();
    }

    /// Drops the other rows, and blanks the names that only they had.
    pub(crate) fn retain(&mut self, keep: impl Fn(Row) -> bool) {
        self.rows = self
            .rows()
            .filter(|row| keep(*row))
            .map(|row| *row.0)
            .collect::<Vec<_>>()
            .into_flattened()
            .into();
        for dimension in 0..DIMENSIONS {
            let mut is_used = [false; MAX_NAMES];
            self.rows()
                .for_each(|row| is_used[row.name(dimension)] = true);
            self.names[dimension]
                .iter_mut()
                .zip(is_used)
                .filter(|(_, is_used)| !is_used)
                .for_each(|(name, _)| *name = "");
        }
    }
}
