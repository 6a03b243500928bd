//! A packed list of links with their numbers of visits.
//!
//! The header names the metrics, and gives the time of the latest click. Each entry has the
//! difference between its link's id and the one before, and then the metrics. Unless that time is
//! 0, the entry ends with how many seconds earlier the link was last clicked.

use std::collections::BTreeMap;
use std::mem;

use super::Counts;
use super::metrics::{Metric, MetricLayout};
use super::packing::{Reader, Unpacked, Writer};
use crate::model::links::LinkId;

/// The visits of one link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LinkCount {
    pub link: LinkId,
    pub counts: Counts,
    /// The Unix time of the latest of these clicks by a person, or 0 if that is not known.
    pub last_click: i64,
}

impl LinkCount {
    /// Creates an entry that does not say when the link was clicked.
    pub fn new(link: LinkId, counts: Counts) -> Self {
        Self {
            link,
            counts,
            last_click: 0,
        }
    }

    /// Adds other visits of the same link.
    pub fn add(&mut self, other: Self) {
        self.counts += other.counts;
        self.last_click = self.last_click.max(other.last_click);
    }

    /// Returns the entry that undoes this one when it is added.
    pub fn negated(self) -> Self {
        Self {
            counts: self.counts.negated(),
            ..self
        }
    }
}

/// The visits of some links, sorted by id. No link comes twice, and none has no visits.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct LinkCounts {
    entries: Vec<LinkCount>,
}

impl LinkCounts {
    /// Adds up entries, which may come in any order and may name a link several times.
    pub fn new(mut entries: Vec<LinkCount>) -> Self {
        // A stable sort is quick on lists that were joined from sorted ones.
        entries.sort_by_key(|entry| entry.link);
        // Two entries of one link are added up in the first, in place, and the second is removed.
        entries.dedup_by(|second, first| {
            let is_same_link = second.link == first.link;
            if is_same_link {
                first.add(*second);
            }
            is_same_link
        });
        entries.retain(|entry| entry.counts != Counts::default());
        Self { entries }
    }

    pub fn read(bytes: &[u8]) -> Unpacked<Self> {
        let mut entries = Vec::new();
        Self::read_each(bytes, |entry| entries.push(entry))?;
        Ok(Self { entries })
    }

    /// Passes the entries of a packed list to `visit`, without holding them all.
    pub fn read_each(bytes: &[u8], mut visit: impl FnMut(LinkCount)) -> Unpacked<()> {
        let mut reader = ListReader::open(bytes)?;
        while let Some(entry) = reader.read_next()? {
            visit(entry);
        }
        Ok(())
    }

    pub fn pack(&self) -> Vec<u8> {
        let last_clicks = self.entries.iter().map(|entry| entry.last_click);
        let mut writer = ListWriter::new(last_clicks.max().unwrap_or(0));
        for entry in &self.entries {
            writer.write(*entry);
        }
        writer.finish()
    }

    /// Adds up packed lists without unpacking them, which would take eight times the memory.
    pub fn sum_packed(lists: &[Vec<u8>]) -> Unpacked<Vec<u8>> {
        let mut readers = Vec::new();
        // The next entry of each list that has one, by link and then by the list's index.
        let mut heads = BTreeMap::new();
        for (index, list) in lists.iter().enumerate() {
            let mut reader = ListReader::open(list)?;
            heads.extend(reader.read_next()?.map(|head| ((head.link, index), head)));
            readers.push(reader);
        }
        let latest_clicks = readers.iter().map(|reader| reader.latest_click);
        let mut writer = ListWriter::new(latest_clicks.max().unwrap_or(0));
        let mut sum = LinkCount::new(LinkId(0), Counts::default());
        while let Some(((link, index), entry)) = heads.pop_first() {
            if link == sum.link {
                sum.add(entry);
            } else {
                writer.write(mem::replace(&mut sum, entry));
            }
            let next = readers[index].read_next()?;
            heads.extend(next.map(|head| ((head.link, index), head)));
        }
        writer.write(sum);
        Ok(writer.finish())
    }

    pub fn entries(&self) -> &[LinkCount] {
        &self.entries
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn total(&self) -> Counts {
        let mut total = Counts::default();
        for entry in &self.entries {
            total += entry.counts;
        }
        total
    }

    /// Returns the visits of one link, which are zero if it is not listed.
    pub fn of(&self, link: LinkId) -> Counts {
        self.entry_of(link).counts
    }

    /// Returns the entry of one link, which is empty if it is not listed.
    pub fn entry_of(&self, link: LinkId) -> LinkCount {
        match self.entries.binary_search_by_key(&link, |entry| entry.link) {
            Ok(index) => self.entries[index],
            Err(_) => LinkCount::new(link, Counts::default()),
        }
    }

    /// Adds more entries, in any order.
    pub fn add(&mut self, entries: &[LinkCount]) {
        self.entries.extend_from_slice(entries);
        *self = Self::new(mem::take(&mut self.entries));
    }

    /// Takes out the entries of the links that `is_wanted` accepts. It sees them in order of id.
    pub fn take(&mut self, mut is_wanted: impl FnMut(LinkId) -> bool) -> Self {
        let taken = self.entries.extract_if(.., |entry| is_wanted(entry.link));
        Self {
            entries: taken.collect(),
        }
    }
}

/// Decodes a packed list entry by entry.
struct ListReader<'a> {
    reader: Reader<'a>,
    layout: MetricLayout,
    latest_click: i64,
    link: LinkId,
}

impl<'a> ListReader<'a> {
    fn open(bytes: &'a [u8]) -> Unpacked<Self> {
        let mut reader = Reader::open(bytes)?;
        Ok(Self {
            layout: MetricLayout::read_header(&mut reader)?,
            latest_click: reader.signed()?,
            reader,
            link: LinkId(0),
        })
    }

    #[inline]
    fn read_next(&mut self) -> Unpacked<Option<LinkCount>> {
        if self.reader.is_empty() {
            return Ok(None);
        }
        self.link.0 = self.link.0.wrapping_add_unsigned(self.reader.unsigned()?);
        let counts = self.layout.read(&mut self.reader)?.into();
        let last_click = match self.latest_click {
            0 => 0,
            latest => latest.wrapping_sub(self.reader.signed()?),
        };
        Ok(Some(LinkCount {
            link: self.link,
            counts,
            last_click,
        }))
    }
}

/// Encodes entries, which come in order of id, as a packed list.
struct ListWriter {
    writer: Writer,
    layout: MetricLayout,
    latest_click: i64,
    previous: LinkId,
}

impl ListWriter {
    fn new(latest_click: i64) -> Self {
        let mut writer = Writer::column();
        let layout = MetricLayout::write_header(&[Metric::Clicks, Metric::Bots], &mut writer);
        writer.signed(latest_click);
        Self {
            writer,
            layout,
            latest_click,
            previous: LinkId(0),
        }
    }

    /// Appends an entry, unless it has no visits.
    fn write(&mut self, entry: LinkCount) {
        if entry.counts == Counts::default() {
            return;
        }
        self.writer.unsigned(entry.link.0.abs_diff(self.previous.0));
        self.layout.write(entry.counts.into(), &mut self.writer);
        if self.latest_click != 0 {
            self.writer.signed(self.latest_click - entry.last_click);
        }
        self.previous = entry.link;
    }

    fn finish(self) -> Vec<u8> {
        self.writer.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(link: i64, clicks: i64, last_click: i64) -> LinkCount {
        LinkCount {
            link: LinkId(link),
            counts: Counts { clicks, bots: 0 },
            last_click,
        }
    }

    #[test]
    fn packed_lists_add_up() {
        let lists = [
            vec![entry(1, 2, 50), entry(7, 1, 90), entry(9, 3, 10)],
            vec![],
            vec![entry(2, 1, 0), entry(9, -3, 0)],
            vec![entry(1, 1, 70), entry(7, 4, 20), entry(400, 1, 95)],
        ];
        let packed = lists.map(|entries| LinkCounts::new(entries).pack());

        let sum = LinkCounts::read(&LinkCounts::sum_packed(&packed).unwrap()).unwrap();

        let expected = [
            entry(1, 3, 70),
            entry(2, 1, 0),
            entry(7, 5, 90),
            entry(400, 1, 95),
        ];
        assert_eq!(sum.entries(), expected);
    }
}
