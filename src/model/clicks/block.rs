//! Blocks: individual clicks of one workspace and UTC day, packed column by column so that millions
//! can be scanned quickly.
//!
//! A block has its number of rows, and then a series of columns. A column that is missing reads as
//! zero, or as no value.
//!
//! | Part of a column | Content                                                              |
//! |------------------|----------------------------------------------------------------------|
//! | Id               | A dimension's stored id, or one of the ids in this file              |
//! | Dictionary       | For a dimension, the values that its cells refer to by index         |
//! | Base             | The lowest number in the column                                      |
//! | Width            | The bytes of each cell, from 0 to 8                                  |
//! | Cells            | Each row's number minus the base, little-endian, and 8 bytes of zero |

use std::array;
use std::sync::Arc;

use super::batch::{EnrichedClick, Interner, Symbol};
use super::packing::{FormatError, Reader, Unpacked, Writer};
use super::visitors::VisitorId;
use super::{Click, ClickMetrics, DIMENSIONS, Dimension};
use crate::model::links::LinkId;

/// The last block of a day is rewritten by every compaction, so blocks stay small.
pub(crate) const MAX_ROWS: usize = 2048;

// The ids of the columns that are no dimensions.
const LINK: u8 = 128;
const SECOND: u8 = 129;
const FLAGS: u8 = 130;
const VISITOR: u8 = 131;

// The bits of a cell in the column of flags.
const IS_BOT: i64 = 1;
const IS_SCAN: i64 = 2;
const IS_FIRST: i64 = 4;

/// Cells are followed by these bytes, so that each can be read as a whole `u64` and then masked.
const PADDING: [u8; 8] = [0; 8];

/// For each dimension, the values that something refers to by index.
pub(crate) type Dictionaries<'a> = [Vec<&'a str>; DIMENSIONS];

/// A block of clicks, which borrows from the bytes that it was read from.
#[derive(Default)]
pub(crate) struct Block<'a> {
    row_count: usize,
    links: Column<'a>,
    seconds: Column<'a>,
    flags: Column<'a>,
    visitors: Column<'a>,
    values: [Column<'a>; DIMENSIONS],
    pub dictionaries: Dictionaries<'a>,
}

#[derive(Clone, Copy, Default)]
struct Column<'a> {
    base: i64,
    width: usize,
    /// The bits of a `u64` that belong to one cell.
    mask: u64,
    cells: &'a [u8],
}

impl<'a> Column<'a> {
    fn read(reader: &mut Reader<'a>, row_count: usize) -> Unpacked<Self> {
        let base = reader.read()?;
        let width = usize::from(reader.read::<u8>()?);
        let cells: &[u8] = reader.read()?;
        if width > PADDING.len() || cells.len() != row_count * width + PADDING.len() {
            return Err(FormatError::Damaged);
        }
        Ok(Self {
            base,
            width,
            mask: ((1_u128 << (8 * width)) - 1) as u64,
            cells,
        })
    }

    #[inline]
    fn get(&self, row: usize) -> i64 {
        let cell = self.cells[row * self.width..].first_chunk();
        let offset = u64::from_le_bytes(*cell.unwrap_or(&PADDING)) & self.mask;
        self.base.wrapping_add_unsigned(offset)
    }
}

/// One click in a [`Block`].
#[derive(Clone, Copy)]
pub(crate) struct Row<'b> {
    block: &'b Block<'b>,
    index: usize,
}

impl Row<'_> {
    #[inline]
    pub fn link(self) -> LinkId {
        LinkId(self.block.links.get(self.index))
    }

    /// Returns the time of the click in Unix seconds.
    #[inline]
    pub fn second(self) -> i64 {
        self.block.seconds.get(self.index)
    }

    #[inline]
    pub fn visitor(self) -> Option<VisitorId> {
        VisitorId::from_number(self.block.visitors.get(self.index))
    }

    /// Returns what this click adds to the metrics. Visitors are counted by their ids instead, so
    /// only a first click that has no id adds one here.
    #[inline]
    pub fn metrics(self) -> ClickMetrics {
        let is_visitor = self.has_flag(IS_FIRST) && self.visitor().is_none();
        ClickMetrics::of_one_click(self.has_flag(IS_BOT), self.has_flag(IS_SCAN), is_visitor)
    }

    /// Returns the index of the click's value in the block's dictionary for a dimension.
    #[inline]
    pub fn value_index(self, dimension: usize) -> usize {
        self.block.values[dimension].get(self.index) as usize
    }

    #[inline]
    fn has_flag(self, flag: i64) -> bool {
        self.block.flags.get(self.index) & flag != 0
    }
}

impl<'a> Block<'a> {
    /// Decodes a stored block without copying its cells.
    pub fn read(bytes: &'a [u8]) -> Unpacked<Self> {
        let mut reader = Reader::open(bytes)?;
        let mut block = Self {
            row_count: reader.read::<u16>()?.into(),
            ..Self::default()
        };
        while !reader.is_empty() {
            let id: u8 = reader.read()?;
            let dictionary = reader.read()?;
            let column = Column::read(&mut reader, block.row_count)?;
            match id {
                LINK => block.links = column,
                SECOND => block.seconds = column,
                FLAGS => block.flags = column,
                VISITOR => block.visitors = column,
                _ => {
                    let dimension = Dimension::from_stored_id(id)? as usize;
                    block.values[dimension] = column;
                    block.dictionaries[dimension] = dictionary;
                }
            }
        }
        Ok(block)
    }

    /// Returns the rows in the order in which they were packed.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        (0..self.row_count).map(|index| Row { block: self, index })
    }

    /// Returns a function that turns this block's rows into clicks. The dictionaries are copied
    /// once, and the clicks share their strings.
    pub fn unpacker(&self) -> impl Fn(Row) -> Click + use<> {
        let dictionaries: [Vec<Arc<str>>; DIMENSIONS] = self
            .dictionaries
            .each_ref()
            .map(|dictionary| dictionary.iter().map(|&value| value.into()).collect());
        move |row| Click {
            link: row.link(),
            second: row.second(),
            is_bot: row.has_flag(IS_BOT),
            is_scan: row.has_flag(IS_SCAN),
            is_first: row.has_flag(IS_FIRST),
            values: look_up_values(&dictionaries, row),
        }
    }

    /// Returns all clicks, in a form that can be packed again together with others.
    pub fn clicks(&self, interner: &mut Interner) -> Vec<EnrichedClick> {
        let symbols: [Vec<Symbol>; DIMENSIONS] = self
            .dictionaries
            .each_ref()
            .map(|values| values.iter().map(|value| interner.intern(value)).collect());
        let to_click = |row: Row| EnrichedClick {
            link: row.link(),
            second: row.second(),
            visitor: row.visitor(),
            is_bot: row.has_flag(IS_BOT),
            is_scan: row.has_flag(IS_SCAN),
            is_first: row.has_flag(IS_FIRST),
            neighbours: None,
            values: look_up_values(&symbols, row),
        };
        self.rows().map(to_click).collect()
    }
}

/// Picks a row's value in each dimension. A dimension that the block lacks gets the default.
fn look_up_values<T: Clone + Default>(values: &[Vec<T>; DIMENSIONS], row: Row) -> [T; DIMENSIONS] {
    array::from_fn(|dimension| {
        let value = values[dimension].get(row.value_index(dimension));
        value.cloned().unwrap_or_default()
    })
}

/// Encodes clicks as a block. There must be no more than [`MAX_ROWS`] of them.
pub(crate) fn pack(clicks: &[EnrichedClick], interner: &Interner) -> Vec<u8> {
    let mut writer = Writer::column();
    writer.write(&(clicks.len() as u16));
    let mut write_numbers = |id: u8, number_of: fn(&EnrichedClick) -> i64| {
        let numbers: Vec<i64> = clicks.iter().map(number_of).collect();
        write_column(&mut writer, id, &[], &numbers);
    };
    write_numbers(LINK, |click| click.link.0);
    write_numbers(SECOND, |click| click.second);
    write_numbers(FLAGS, pack_flags);
    write_numbers(VISITOR, |click| click.visitor.map_or(0, VisitorId::number));

    let mut index_by_symbol = vec![None; interner.count()];
    for dimension in Dimension::ALL {
        let mut symbols = Vec::new();
        let mut indexes = Vec::with_capacity(clicks.len());
        for click in clicks {
            let symbol = click.values[dimension as usize];
            let index = index_by_symbol[symbol as usize].get_or_insert_with(|| {
                symbols.push(symbol);
                symbols.len() as u16 - 1
            });
            indexes.push(i64::from(*index));
        }
        if symbols != [Interner::NONE] {
            let texts: Vec<&str> = symbols
                .iter()
                .map(|symbol| interner.text(*symbol))
                .collect();
            write_column(&mut writer, dimension.stored_id(), &texts, &indexes);
        }
        for symbol in symbols {
            index_by_symbol[symbol as usize] = None;
        }
    }
    writer.finish()
}

fn write_column(writer: &mut Writer, id: u8, dictionary: &[&str], numbers: &[i64]) {
    let base = numbers.iter().copied().min().unwrap_or(0);
    let highest = numbers.iter().copied().max().unwrap_or(0);
    let width = (u64::BITS - highest.abs_diff(base).leading_zeros()).div_ceil(8) as usize;

    // Each number is written whole, and the next one overwrites the zeros beyond its width.
    let mut cells = vec![0; numbers.len() * width + PADDING.len()];
    for (row, number) in numbers.iter().enumerate() {
        let bytes = number.abs_diff(base).to_le_bytes();
        cells[row * width..][..bytes.len()].copy_from_slice(&bytes);
    }
    writer.write(&id);
    writer.write(dictionary);
    writer.write(&base);
    writer.write(&(width as u8));
    writer.write(&cells.len());
    writer.write_raw(&cells);
}

fn pack_flags(click: &EnrichedClick) -> i64 {
    let flag = |is_set: bool, bit: i64| if is_set { bit } else { 0 };
    flag(click.is_bot, IS_BOT) | flag(click.is_scan, IS_SCAN) | flag(click.is_first, IS_FIRST)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::clicks::click::bot_values;

    #[test]
    fn clicks_read_back_as_packed() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in [0, 1, 2, 300, MAX_ROWS] {
            let mut interner = Interner::default();
            let mut clicks = Vec::new();
            for _ in 0..count {
                let values = array::from_fn(|dimension| {
                    interner.intern(&random.usize(..1 << dimension).to_string())
                });
                let link = LinkId(random.i64(1..));
                clicks.push(EnrichedClick {
                    visitor: random.bool().then(|| VisitorId::from_hash(random.u64(..))),
                    is_scan: random.bool(),
                    is_first: random.bool(),
                    ..EnrichedClick::new(link, random.i64(0..86_400), random.bool(), values)
                });
            }
            let bytes = pack(&clicks, &interner);
            assert_eq!(Block::read(&bytes).unwrap().clicks(&mut interner), clicks);
        }
    }

    #[test]
    fn a_block_names_its_columns_and_lacks_the_unused() {
        let mut interner = Interner::default();
        let click = EnrichedClick::new(LinkId(7), 3, true, bot_values(interner.intern("b")));
        let column = |head: &[u8]| [head, &[0, 8], &PADDING].concat();
        // Postcard writes a small signed number as twice its value.
        let stored = [
            vec![2, 1],
            column(&[LINK, 0, 14]),
            column(&[SECOND, 0, 6]),
            column(&[FLAGS, 0, 2]),
            column(&[VISITOR, 0, 0]),
            column(&[9, 1, 1, b'b', 0]),
        ]
        .concat();
        assert_eq!(pack(&[click], &interner), stored);
        assert_eq!(Block::read(&stored).unwrap().clicks(&mut interner), [click]);

        let with_new_dimension = [stored, column(&[100, 1, 1, b'x', 0])].concat();
        let error = Block::read(&with_new_dimension).err();
        assert_eq!(error, Some(FormatError::Unknown));
    }
}
