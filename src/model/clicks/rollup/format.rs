//! The stored form of a page of roll-ups. It has two columns, so that a chart need not read the
//! values. Each has a header, and then a section for each link that a reader can skip.
//!
//! | Column       | Header                         | For each link                                |
//! |--------------|--------------------------------|----------------------------------------------|
//! | Timelines    | The ids of the metrics         | Its id minus the last; quarters; returns     |
//! | Value counts | Each dimension's id and values | Positions of values with counts; head starts |
//!
//! A value's position counts through the whole header, in which a dimension may come several times.
//! So a value can be added at its end without changing any link's section.

use super::timeline::{QuarterMetrics, Return};
use super::writing::pack_entries;
use super::{Rollup, Timeline, ValueId};
use crate::model::clicks::Dimension;
use crate::model::clicks::block::Dictionaries;
use crate::model::clicks::click::{QUARTERS_PER_DAY, Quarter};
use crate::model::clicks::frequent::Counted;
use crate::model::clicks::metrics::MetricLayout;
use crate::model::clicks::packing::{FormatError, Reader, Unpacked};
use crate::model::links::LinkId;

/// A page of roll-ups as it is stored.
pub(crate) struct PackedRollups {
    /// No link in the page has a higher id.
    pub last_link: i64,
    pub timelines: Vec<u8>,
    pub value_counts: Vec<u8>,
}

impl PackedRollups {
    /// Returns the number of bytes that the page takes.
    pub fn size(&self) -> usize {
        self.timelines.len() + self.value_counts.len()
    }

    /// Returns a page without any link.
    pub fn empty() -> Self {
        pack_entries(&[], &Dictionaries::default())
    }
}

/// Goes through the roll-ups of a stored page, and decodes only those that are wanted.
pub(crate) struct PageReader<'a> {
    pub(super) layout: MetricLayout,
    timelines: Reader<'a>,
    value_counts: Option<Reader<'a>>,
    link: LinkId,
    pub dictionaries: Dictionaries<'a>,
    /// The id of the value at each position of the stored dictionaries.
    pub(super) value_ids: Vec<ValueId>,
    /// The dictionaries as they are stored.
    pub(super) header: Reader<'a>,
}

/// The sections of one link, which have not been decoded.
#[derive(Clone, Copy)]
pub(super) struct StoredEntry<'a> {
    pub link: LinkId,
    pub timeline: Reader<'a>,
    /// It is `None` if the page was opened without its value counts.
    pub values: Option<Reader<'a>>,
}

impl<'a> PageReader<'a> {
    /// Starts to read a page. Without its value counts, the roll-ups have only timelines.
    pub fn open(timelines: &'a [u8], value_counts: Option<&'a [u8]>) -> Unpacked<Self> {
        let mut timelines = Reader::open(timelines)?;
        let mut page = Self {
            layout: MetricLayout::read_header(&mut timelines)?,
            timelines,
            value_counts: None,
            link: LinkId(0),
            dictionaries: Dictionaries::default(),
            value_ids: Vec::new(),
            header: Reader::default(),
        };
        if let Some(bytes) = value_counts {
            let mut reader = Reader::open(bytes)?;
            page.header = reader.section()?;
            page.read_dictionaries(page.header)?;
            page.value_counts = Some(reader);
        }
        Ok(page)
    }

    /// Decodes the next wanted link's roll-up into `rollup`, whose allocations are reused. Returns
    /// that link, or `None` at the end of the page.
    pub fn read_next(
        &mut self,
        is_wanted: impl Fn(LinkId) -> bool,
        rollup: &mut Rollup,
    ) -> Unpacked<Option<LinkId>> {
        while let Some(entry) = self.next_entry()? {
            if is_wanted(entry.link) {
                self.decode(entry, rollup)?;
                return Ok(Some(entry.link));
            }
        }
        Ok(None)
    }

    #[inline]
    pub(super) fn next_entry(&mut self) -> Unpacked<Option<StoredEntry<'a>>> {
        if self.timelines.is_empty() {
            return Ok(None);
        }
        self.link.0 = self
            .link
            .0
            .wrapping_add_unsigned(self.timelines.unsigned()?);
        Ok(Some(StoredEntry {
            link: self.link,
            timeline: self.timelines.section()?,
            values: self
                .value_counts
                .as_mut()
                .map(Reader::section)
                .transpose()?,
        }))
    }

    #[inline]
    pub(super) fn decode(&self, entry: StoredEntry, rollup: &mut Rollup) -> Unpacked<()> {
        self.read_timeline(entry.timeline, &mut rollup.timeline)?;
        rollup.values.clear();
        match entry.values {
            Some(values) => self.read_values(values, &mut rollup.values),
            None => Ok(()),
        }
    }

    fn read_dictionaries(&mut self, mut header: Reader<'a>) -> Unpacked<()> {
        while !header.is_empty() {
            let dimension = Dimension::from_stored_id(header.read()?)?;
            let dictionary = &mut self.dictionaries[dimension as usize];
            for _ in 0..header.unsigned()? {
                let index = dictionary.len() as u32;
                dictionary.push(header.read()?);
                self.value_ids.push(ValueId { dimension, index });
            }
        }
        Ok(())
    }

    fn read_timeline(&self, mut reader: Reader, timeline: &mut Timeline) -> Unpacked<()> {
        timeline.quarters.clear();
        timeline.returns.clear();
        for _ in 0..reader.unsigned()? {
            timeline.quarters.push(QuarterMetrics {
                quarter: read_quarter(&mut reader)?,
                metrics: self.layout.read(&mut reader)?,
            });
        }
        while !reader.is_empty() {
            timeline.returns.push(Return {
                from: read_quarter(&mut reader)?,
                to: read_quarter(&mut reader)?,
                visitors: reader.signed()?,
            });
        }
        Ok(())
    }

    fn read_values(&self, mut reader: Reader, values: &mut Vec<Counted<ValueId>>) -> Unpacked<()> {
        let count = reader.unsigned()? as usize;
        values.reserve(count.min(self.value_ids.len()));
        let mut position = 0_usize;
        for _ in 0..count {
            position = position.wrapping_add(reader.unsigned()? as usize);
            values.push(Counted {
                key: *self.value_ids.get(position).ok_or(FormatError::Damaged)?,
                count: reader.signed()?,
                head_start: 0,
            });
        }
        if !reader.is_empty() {
            for value in values {
                value.head_start = reader.signed()?;
            }
        }
        Ok(())
    }
}

fn read_quarter(reader: &mut Reader) -> Unpacked<Quarter> {
    let quarter = reader.unsigned()?;
    if quarter >= QUARTERS_PER_DAY as u64 {
        return Err(FormatError::Damaged);
    }
    Ok(quarter as Quarter)
}
