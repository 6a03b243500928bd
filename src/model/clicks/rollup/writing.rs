//! Encodes pages of roll-ups, in the form that [`super::format`] describes.

use super::format::{PackedRollups, PageReader, StoredEntry};
use super::{Rollup, Timeline, ValueId};
use crate::model::clicks::block::Dictionaries;
use crate::model::clicks::frequent::Counted;
use crate::model::clicks::metrics::{Metric, MetricLayout};
use crate::model::clicks::packing::Writer;
use crate::model::clicks::{DIMENSIONS, Dimension};
use crate::model::links::LinkId;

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
    let mut header = Writer::default();
    let positions = write_dictionaries(entries, dictionaries, &mut header);
    let mut page = PageWriter::new(header, positions);
    for (link, rollup) in entries {
        page.write(*link, &rollup.timeline, &rollup.values);
    }
    page.finish()
}

/// Encodes a page link by link, in order of id.
pub(super) struct PageWriter {
    layout: MetricLayout,
    timelines: Writer,
    header: Writer,
    value_counts: Writer,
    positions: Positions,
    last_link: LinkId,
    section: Writer,
}

impl PageWriter {
    fn new(header: Writer, positions: Positions) -> Self {
        let mut timelines = Writer::column();
        Self {
            layout: MetricLayout::write_header(&Metric::ALL, &mut timelines),
            timelines,
            header,
            value_counts: Writer::default(),
            positions,
            last_link: LinkId(0),
            section: Writer::default(),
        }
    }

    /// Starts a page into which the entries of a stored one can be copied as they are. Returns `None`
    /// if that has other metrics than pages have now.
    pub fn in_place_of(stored: &PageReader) -> Option<Self> {
        let mut header = Writer::default();
        header.write_raw(stored.header.rest());
        let mut positions = Positions::default();
        for (position, id) in stored.value_ids.iter().enumerate() {
            positions[id.dimension as usize].push(position);
        }
        let page = Self::new(header, positions);
        (page.layout == stored.layout).then_some(page)
    }

    pub fn copy(&mut self, entry: StoredEntry) {
        self.write_link(entry.link);
        self.timelines.copy_section(entry.timeline);
        self.value_counts
            .copy_section(entry.values.unwrap_or_default());
    }

    /// Writes a roll-up whose ids refer to `dictionaries`, which began as the stored ones. The values
    /// that those have gained go at the end of the header.
    pub fn write_changed(
        &mut self,
        link: LinkId,
        rollup: &mut Rollup,
        dictionaries: &Dictionaries,
    ) {
        for dimension in Dimension::ALL {
            let index = dimension as usize;
            let new_values = &dictionaries[index][self.positions[index].len()..];
            if !new_values.is_empty() {
                let first: usize = self.positions.iter().map(Vec::len).sum();
                self.positions[index].extend(first..first + new_values.len());
                self.header.write(&dimension.stored_id());
                self.header.write(new_values);
            }
        }
        rollup
            .values
            .sort_unstable_by_key(|value| position_of(value.key, &self.positions));
        self.write(link, &rollup.timeline, &rollup.values);
    }

    /// Returns how many bytes the entries take so far.
    pub fn entry_bytes(&self) -> usize {
        self.timelines.size() + self.value_counts.size()
    }

    pub fn finish(mut self) -> PackedRollups {
        let mut value_counts = Writer::column();
        value_counts.write_section(&mut self.header);
        value_counts.write_raw(&self.value_counts.finish());
        PackedRollups {
            last_link: self.last_link.0,
            timelines: self.timelines.finish(),
            value_counts: value_counts.finish(),
        }
    }

    /// The values are in the order of their positions.
    fn write(&mut self, link: LinkId, timeline: &Timeline, values: &[Counted<ValueId>]) {
        self.write_link(link);
        write_timeline(timeline, &self.layout, &mut self.section);
        self.timelines.write_section(&mut self.section);
        write_values(values, &self.positions, &mut self.section);
        self.value_counts.write_section(&mut self.section);
    }

    fn write_link(&mut self, link: LinkId) {
        self.timelines.unsigned(link.0.abs_diff(self.last_link.0));
        self.last_link = link;
    }
}

/// For each dimension and each index in its dictionary, the position at which the value is stored.
type Positions = [Vec<usize>; DIMENSIONS];

/// Writes those values that the entries use, so that no erased value stays behind.
fn write_dictionaries(
    entries: &[(LinkId, Rollup)],
    dictionaries: &Dictionaries,
    header: &mut Writer,
) -> Positions {
    let mut is_used = dictionaries
        .each_ref()
        .map(|values| vec![false; values.len()]);
    for value in entries.iter().flat_map(|(_, rollup)| &rollup.values) {
        is_used[value.key.dimension as usize][value.key.index as usize] = true;
    }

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
    positions
}

#[inline]
fn position_of(id: ValueId, positions: &Positions) -> usize {
    positions[id.dimension as usize][id.index as usize]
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
        let position = position_of(value.key, positions);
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
