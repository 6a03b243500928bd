//! The stored form of a page of roll-ups. It has two columns, so that a chart need not read the
//! values. Each has a header, and then a section for each link that a reader can skip.
//!
//! | Column       | Header                         | For each link                                |
//! |--------------|--------------------------------|----------------------------------------------|
//! | Timelines    | The ids of the metrics         | Its id minus the last; quarters; returns     |
//! | Value counts | Each dimension's id and values | Positions of values with counts; head starts |

use super::timeline::{QuarterMetrics, Return};
use super::{Rollup, Timeline, ValueId};
use crate::model::clicks::block::Dictionaries;
use crate::model::clicks::click::{QUARTERS_PER_DAY, Quarter};
use crate::model::clicks::frequent::Counted;
use crate::model::clicks::metrics::{Metric, MetricLayout};
use crate::model::clicks::packing::{FormatError, Reader, Unpacked, Writer};
use crate::model::clicks::{DIMENSIONS, Dimension};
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
    layout: MetricLayout,
    timelines: Reader<'a>,
    value_counts: Option<Reader<'a>>,
    link: LinkId,
    pub dictionaries: Dictionaries<'a>,
    /// The id of the value at each position of the stored dictionaries.
    value_ids: Vec<ValueId>,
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
        };
        if let Some(bytes) = value_counts {
            let mut reader = Reader::open(bytes)?;
            page.read_dictionaries(reader.section()?)?;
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
        while !self.timelines.is_empty() {
            self.link.0 = self
                .link
                .0
                .wrapping_add_unsigned(self.timelines.unsigned()?);
            let timeline = self.timelines.section()?;
            let values = self
                .value_counts
                .as_mut()
                .map(Reader::section)
                .transpose()?;
            if is_wanted(self.link) {
                self.read_timeline(timeline, &mut rollup.timeline)?;
                rollup.values.clear();
                if let Some(values) = values {
                    self.read_values(values, &mut rollup.values)?;
                }
                return Ok(Some(self.link));
            }
        }
        Ok(None)
    }

    fn read_dictionaries(&mut self, mut header: Reader<'a>) -> Unpacked<()> {
        while !header.is_empty() {
            let dimension = Dimension::from_stored_id(header.read()?)?;
            let dictionary = &mut self.dictionaries[dimension as usize];
            if !dictionary.is_empty() {
                return Err(FormatError::Damaged);
            }
            *dictionary = header.read()?;
            let ids = (0..dictionary.len() as u32).map(|index| ValueId { dimension, index });
            self.value_ids.extend(ids);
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

/// Returns about how many bytes a roll-up takes in a page, apart from the texts of its values.
pub(super) fn estimated_bytes(rollup: &Rollup) -> usize {
    let Timeline { quarters, returns } = &rollup.timeline;
    5 + 5 * quarters.len() + 3 * returns.len() + 2 * rollup.values.len()
}

/// Encodes roll-ups, which are sorted by link, as one page.
pub(super) fn pack_entries(
    entries: &[(LinkId, Rollup)],
    dictionaries: &Dictionaries,
) -> PackedRollups {
    let mut timelines = Writer::column();
    let mut value_counts = Writer::column();
    let layout = MetricLayout::write_header(&Metric::ALL, &mut timelines);
    let positions = write_dictionaries(entries, dictionaries, &mut value_counts);

    let mut section = Writer::default();
    let mut last_link = 0;
    for (link, rollup) in entries {
        timelines.unsigned(link.0.abs_diff(last_link));
        last_link = link.0;
        write_timeline(&rollup.timeline, &layout, &mut section);
        timelines.write_section(&mut section);
        write_values(&rollup.values, &positions, &mut section);
        value_counts.write_section(&mut section);
    }
    PackedRollups {
        last_link,
        timelines: timelines.finish(),
        value_counts: value_counts.finish(),
    }
}

/// For each dimension and each index in its dictionary, the position at which the value is stored.
type Positions = [Vec<usize>; DIMENSIONS];

/// Writes those values that the entries use, so that no erased value stays behind.
fn write_dictionaries(
    entries: &[(LinkId, Rollup)],
    dictionaries: &Dictionaries,
    writer: &mut Writer,
) -> Positions {
    let mut is_used = dictionaries
        .each_ref()
        .map(|values| vec![false; values.len()]);
    for value in entries.iter().flat_map(|(_, rollup)| &rollup.values) {
        is_used[value.key.dimension as usize][value.key.index as usize] = true;
    }

    let mut header = Writer::default();
    let mut positions = Positions::default();
    let mut stored_count = 0;
    for dimension in Dimension::ALL {
        let index = dimension as usize;
        let mut used_values = Vec::new();
        for (value, is_used) in dictionaries[index].iter().zip(&is_used[index]) {
            positions[index].push(stored_count + used_values.len());
            if *is_used {
                used_values.push(value);
            }
        }
        if !used_values.is_empty() {
            header.write(&dimension.stored_id());
            header.write(&used_values);
            stored_count += used_values.len();
        }
    }
    writer.write_section(&mut header);
    positions
}

fn write_timeline(timeline: &Timeline, layout: &MetricLayout, writer: &mut Writer) {
    writer.unsigned(timeline.quarters.len() as u64);
    for entry in &timeline.quarters {
        writer.unsigned(entry.quarter.into());
        layout.write(entry.metrics, writer);
    }
    for entry in &timeline.returns {
        writer.unsigned(entry.from.into());
        writer.unsigned(entry.to.into());
        writer.signed(entry.visitors);
    }
}

/// Writes each position as the difference from the one before, which mostly takes one byte.
fn write_values(values: &[Counted<ValueId>], positions: &Positions, writer: &mut Writer) {
    writer.unsigned(values.len() as u64);
    let mut previous = 0;
    for value in values {
        let position = positions[value.key.dimension as usize][value.key.index as usize];
        writer.unsigned((position - previous) as u64);
        writer.signed(value.count);
        previous = position;
    }
    if values.iter().any(|value| value.head_start != 0) {
        for value in values {
            writer.signed(value.head_start);
        }
    }
}
