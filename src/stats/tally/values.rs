//! Adds up clicks by their values, in bounded memory.

use std::mem;

use foldhash::HashMap;

use crate::model::clicks::block::Dictionaries;
use crate::model::clicks::click::OTHER;
use crate::model::clicks::frequent::{Counted, Overflow, keep_frequent};
use crate::model::clicks::{ClickMetrics, DIMENSIONS, Dimension};

/// Once a dimension has twice this many values, the rare ones are summed up as "other".
const CAPACITY: usize = 25_000;

/// How often each value of each dimension occurs.
#[derive(Default)]
pub(in crate::stats) struct ValueTally {
    pub dimensions: [DimensionTally; DIMENSIONS],
}

#[derive(Default)]
pub(in crate::stats) struct DimensionTally {
    named: HashMap<String, Counted<()>>,
    other: Overflow,
}

/// Counts the values of one block or page by their indexes in its dictionaries, so that a text is
/// looked up once for all of its clicks.
#[derive(Default)]
pub(super) struct IndexCounts([Vec<i64>; DIMENSIONS]);

impl IndexCounts {
    /// Starts from zero, for these dictionaries.
    pub fn reset(&mut self, dictionaries: &Dictionaries) {
        for (counts, values) in self.0.iter_mut().zip(dictionaries) {
            counts.clear();
            counts.resize(values.len(), 0);
        }
    }

    #[inline]
    pub fn add(&mut self, dimension: usize, index: usize, count: i64) {
        if let Some(sum) = self.0[dimension].get_mut(index) {
            *sum += count;
        }
    }
}

impl ValueTally {
    pub(super) fn add_counts(&mut self, counts: &IndexCounts, dictionaries: &Dictionaries) {
        for (dimension, tally) in self.dimensions.iter_mut().enumerate() {
            for (value, count) in dictionaries[dimension].iter().zip(&counts.0[dimension]) {
                tally.add(value, *count);
            }
        }
    }

    /// Counts visits whose values are not known under one value in each dimension.
    pub fn add_as(&mut self, value: &str, visits: ClickMetrics) {
        for (dimension, tally) in Dimension::ALL.into_iter().zip(&mut self.dimensions) {
            tally.add(
                value,
                dimension.visits_with_a_value(visits.clicks, visits.bots),
            );
        }
    }
}

impl DimensionTally {
    /// Returns how many visits have been summed up as "other".
    pub fn other_count(&self) -> i64 {
        self.other.count
    }

    /// Returns all values but "other" with their counts, in no particular order.
    pub fn into_named(self) -> impl Iterator<Item = (String, i64)> {
        let entries = self.named.into_iter();
        entries.map(|(value, counted)| (value, counted.count))
    }

    fn add(&mut self, value: &str, count: i64) {
        if count == 0 || value.is_empty() {
            return;
        }
        // The entry API is avoided, because it would copy the value on every call.
        if let Some(counted) = self.named.get_mut(value) {
            counted.count += count;
        } else if value == OTHER {
            self.other.count += count;
        } else {
            let counted = Counted {
                key: (),
                count,
                head_start: self.other.head_start,
            };
            self.named.insert(value.to_owned(), counted);
            if self.named.len() >= 2 * CAPACITY {
                self.trim();
            }
        }
    }

    fn trim(&mut self) {
        let entries = mem::take(&mut self.named).into_iter();
        let mut values = entries
            .map(|(value, counted)| counted.with_key(value))
            .collect();
        let overflow = keep_frequent(&mut values, CAPACITY);
        self.other.count += overflow.count;
        self.other.head_start = self.other.head_start.max(overflow.head_start);
        for value in values {
            let counted = value.with_key(());
            self.named.insert(value.key, counted);
        }
    }
}
