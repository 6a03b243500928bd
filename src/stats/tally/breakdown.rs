//! Adds up metrics by time for each link on its own, so that links can be compared.

use super::times::{DayTally, TimedMetrics};
use crate::model::clicks::ClickMetrics;
use crate::model::links::LinkId;
use crate::stats::Interval;

/// The metrics of each of a few links.
pub(in crate::stats) struct Breakdown {
    /// These are in order of id.
    pub links: Vec<LinkTimes>,
    /// No series with shorter intervals can be made from the metrics.
    pub shortest_interval: Interval,
}

pub(in crate::stats) struct LinkTimes {
    pub link: LinkId,
    pub total: ClickMetrics,
    /// These are in no particular order.
    pub times: Vec<TimedMetrics>,
}

impl Breakdown {
    pub fn new(sorted_links: &[LinkId], shortest_interval: Interval) -> Self {
        let start_empty = |&link: &LinkId| LinkTimes {
            link,
            total: ClickMetrics::default(),
            times: Vec::new(),
        };
        Self {
            links: sorted_links.iter().map(start_empty).collect(),
            shortest_interval,
        }
    }

    /// Returns the position of one of the links.
    #[inline]
    pub(super) fn position(&self, link: LinkId) -> usize {
        self.links.partition_point(|entry| entry.link < link)
    }

    /// Adds visits to the link at `position`.
    pub(super) fn add(&mut self, position: usize, visits: &DayTally) {
        if let Some(entry) = self.links.get_mut(position) {
            entry.total += visits.total();
            visits.list_into(&mut entry.times, Some(self.shortest_interval));
        }
    }
}
