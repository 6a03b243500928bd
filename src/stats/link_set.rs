//! A set of links that is quick to test millions of times.

use foldhash::HashMap;

use crate::model::links::LinkId;

/// This many consecutive ids share one entry, as the bits of a number. That keeps the set small
/// enough for the processor's cache.
const LINKS_PER_ENTRY: i64 = u64::BITS as i64;

pub(super) struct LinkSet {
    sorted: Vec<LinkId>,
    entries: HashMap<i64, u64>,
}

impl LinkSet {
    pub fn new(sorted: Vec<LinkId>) -> Self {
        let mut entries: HashMap<i64, u64> = HashMap::default();
        for link in &sorted {
            *entries.entry(link.0 / LINKS_PER_ENTRY).or_default() |= bit_of(*link);
        }
        Self { sorted, entries }
    }

    #[inline]
    pub fn contains(&self, link: LinkId) -> bool {
        let entry = self.entries.get(&(link.0 / LINKS_PER_ENTRY));
        entry.is_some_and(|bits| bits & bit_of(link) != 0)
    }

    /// Returns the links in order of id.
    pub fn as_slice(&self) -> &[LinkId] {
        &self.sorted
    }
}

fn bit_of(link: LinkId) -> u64 {
    1 << link.0.rem_euclid(LINKS_PER_ENTRY)
}
