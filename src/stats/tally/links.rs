//! Adds up clicks by link.

use foldhash::HashMap;

use crate::model::links::LinkId;

/// This many consecutive link ids share one entry of a [`LinkTally`].
const LINKS_PER_ENTRY: usize = 16;

/// How many clicks by people one link had.
#[derive(Clone, Copy)]
pub(in crate::stats) struct LinkClicks {
    pub link: LinkId,
    pub clicks: i64,
}

/// Counts clicks by link. Consecutive ids share an entry, which is quicker than an entry for each
/// link because a day's links are added in order of id.
#[derive(Default)]
pub(in crate::stats) struct LinkTally {
    /// The key is the link id divided by [`LINKS_PER_ENTRY`], and the index is the remainder.
    entries: HashMap<i64, [i64; LINKS_PER_ENTRY]>,
}

impl LinkTally {
    /// Returns the links that have clicks, in no particular order.
    pub fn clicked_links(&self) -> Vec<LinkClicks> {
        let mut links = Vec::new();
        for (key, counts) in &self.entries {
            for (index, &clicks) in counts.iter().enumerate() {
                if clicks > 0 {
                    let link = LinkId(key * LINKS_PER_ENTRY as i64 + index as i64);
                    links.push(LinkClicks { link, clicks });
                }
            }
        }
        links
    }

    pub fn of(&self, link: LinkId) -> i64 {
        let counts = self.entries.get(&(link.0 / LINKS_PER_ENTRY as i64));
        counts.map_or(0, |counts| counts[link.0 as usize % LINKS_PER_ENTRY])
    }

    pub fn add(&mut self, link: LinkId, clicks: i64) {
        let key = link.0 / LINKS_PER_ENTRY as i64;
        let index = link.0 as usize % LINKS_PER_ENTRY;
        self.entries.entry(key).or_default()[index] += clicks;
    }
}
