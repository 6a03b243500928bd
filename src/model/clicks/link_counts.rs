//! A packed list of links with their numbers of visits.
//!
//! The header names the metrics, and gives the time of the latest click. Each entry has the
//! difference between its link's id and the one before, and then the metrics. Unless that time is
//! 0, the entry ends with how many seconds earlier the link was last clicked.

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
        let mut reader = Reader::open(bytes)?;
        let layout = MetricLayout::read_header(&mut reader)?;
        let latest_click = reader.signed()?;
        let mut link = LinkId(0);
        while !reader.is_empty() {
            link.0 = link.0.wrapping_add_unsigned(reader.unsigned()?);
            let counts = layout.read(&mut reader)?.into();
            let last_click = match latest_click {
                0 => 0,
                _ => latest_click.wrapping_sub(reader.signed()?),
            };
            visit(LinkCount {
                link,
                counts,
                last_click,
            });
        }
        Ok(())
    }

    pub fn pack(&self) -> Vec<u8> {
        let mut writer = Writer::column();
        let layout = MetricLayout::write_header(&[Metric::Clicks, Metric::Bots], &mut writer);
        let last_clicks = self.entries.iter().map(|entry| entry.last_click);
        let latest_click = last_clicks.max().unwrap_or(0);
        writer.signed(latest_click);
        let mut previous = 0;
        for entry in &self.entries {
            writer.unsigned(entry.link.0.abs_diff(previous));
            layout.write(entry.counts.into(), &mut writer);
            if latest_click != 0 {
                writer.signed(latest_click - entry.last_click);
            }
            previous = entry.link.0;
        }
        writer.finish()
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
        *self = Self::new(std::mem::take(&mut self.entries));
    }

    /// Takes out the entries of the links that `is_wanted` accepts. It sees them in order of id.
    pub fn take(&mut self, mut is_wanted: impl FnMut(LinkId) -> bool) -> Self {
        let taken = self.entries.extract_if(.., |entry| is_wanted(entry.link));
        Self {
            entries: taken.collect(),
        }
    }
}
