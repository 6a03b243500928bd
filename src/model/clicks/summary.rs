//! One UTC day of a link or a workspace, rolled up.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::ClickMetrics;
use super::click::{DAY_SECONDS, DIMENSIONS, QUARTER_SECONDS};
use super::packing::{pack, unpack};
use crate::Result;

/// A workspace's clicks on one day, by link id and in order of it.
pub type ClicksByLink = Vec<(i64, i64)>;

/// Lists are sorted by their first part, and hold no zeros.
#[derive(Default, Serialize, Deserialize)]
pub struct Summary<'a> {
    /// By quarter of an hour, from 0 to 95.
    pub quarters: Vec<(u8, ClickMetrics)>,
    /// For each dimension, how often each value occurred.
    #[serde(borrow)]
    pub values: [Vec<(&'a str, i64)>; DIMENSIONS],
}

impl<'a> Summary<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        Ok(unpack(bytes)?.0)
    }

    /// Much quicker, where the values are not needed.
    pub fn read_quarters(bytes: &[u8]) -> Result<Self> {
        Ok(Self {
            quarters: unpack(bytes)?.0,
            ..Self::default()
        })
    }

    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        pack(self)
    }

    /// Each quarter's first second, with its figures.
    pub fn timed_quarters(&self, day: i64) -> impl Iterator<Item = (i64, ClickMetrics)> {
        self.quarters.iter().map(move |(quarter, figures)| {
            (
                day * DAY_SECONDS + i64::from(*quarter) * QUARTER_SECONDS,
                *figures,
            )
        })
    }

    /// The seconds within which all of its clicks lie.
    pub fn span(&self, day: i64) -> Range<i64> {
        let starts = || self.timed_quarters(day).map(|(start, _)| start);
        starts().next().unwrap_or(0)..starts().last().map_or(0, |start| start + QUARTER_SECONDS)
    }

    pub(crate) fn has_room_for(&self, dimension: usize, value: &str, limit: usize) -> bool {
        let known = &self.values[dimension];
        known.len() < limit || known.binary_search_by_key(&value, |(name, _)| name).is_ok()
    }

    pub(crate) fn add_figures(&mut self, second: i64, figures: ClickMetrics) {
        add_to(
            &mut self.quarters,
            (second.rem_euclid(DAY_SECONDS) / QUARTER_SECONDS) as u8,
            figures,
        );
    }

    pub(crate) fn add_value(&mut self, dimension: usize, value: &'a str, count: i64) {
        add_to(&mut self.values[dimension], value, count);
    }

    pub(crate) fn add(&mut self, part: &Summary<'a>) {
        part.quarters
            .iter()
            .for_each(|(quarter, figures)| add_to(&mut self.quarters, *quarter, *figures));
        for (counts, given) in self.values.iter_mut().zip(&part.values) {
            given
                .iter()
                .for_each(|(value, count)| add_to(counts, value, *count));
        }
    }

    pub(crate) fn subtract(&mut self, part: &Summary<'a>) {
        part.quarters
            .iter()
            .for_each(|(quarter, figures)| add_to(&mut self.quarters, *quarter, figures.negated()));
        for (counts, taken) in self.values.iter_mut().zip(&part.values) {
            taken
                .iter()
                .for_each(|(value, count)| add_to(counts, value, -count));
        }
    }
}

fn add_to<K: Ord, V: std::ops::AddAssign + Default + PartialEq>(
    list: &mut Vec<(K, V)>,
    key: K,
    amount: V,
) {
    match list.binary_search_by(|(known, _)| known.cmp(&key)) {
        Err(place) => list.insert(place, (key, amount)),
        Ok(place) => {
            list[place].1 += amount;
            if list[place].1 == V::default() {
                list.remove(place);
            }
        }
    }
}
