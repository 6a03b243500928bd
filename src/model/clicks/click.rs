//! A stored click, and the units of time in which clicks are added up.

use std::sync::Arc;

use super::{DIMENSIONS, Dimension};
use crate::model::links::LinkId;

/// The value of a dimension that the request did not reveal.
pub const UNKNOWN: &str = "unknown";
/// The referrer of a click that had none.
pub const DIRECT: &str = "direct";
/// The value under which a roll-up or a list sums up the rare values that it has no room for.
pub const OTHER: &str = "other";

pub(crate) const DAY_SECONDS: i64 = 24 * 60 * 60;
/// Metrics are stored by the quarter of an hour, since quarters add up to the hours and days of
/// every time zone.
pub(crate) const QUARTER_SECONDS: i64 = 15 * 60;
pub(crate) const QUARTERS_PER_DAY: usize = (DAY_SECONDS / QUARTER_SECONDS) as usize;

/// A quarter of an hour within a UTC day, from 0 to 95.
pub(crate) type Quarter = u8;

/// Returns the UTC day of a Unix time, in days since 1970.
pub(crate) fn day_of(second: i64) -> i64 {
    second.div_euclid(DAY_SECONDS)
}

/// Returns the quarter of an hour that a Unix time falls into.
pub(crate) fn quarter_of(second: i64) -> Quarter {
    (second.rem_euclid(DAY_SECONDS) / QUARTER_SECONDS) as Quarter
}

/// Returns the Unix time at which a quarter of an hour begins.
pub(crate) fn quarter_start(day: i64, quarter: Quarter) -> i64 {
    day * DAY_SECONDS + i64::from(quarter) * QUARTER_SECONDS
}

/// One stored visit to a link, by a person or a bot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Click {
    pub link: LinkId,
    /// The time of the click, in Unix seconds.
    pub second: i64,
    pub is_bot: bool,
    /// Whether the click came from a QR code.
    pub is_scan: bool,
    /// Whether this is the visitor's first click on this link and UTC day.
    pub is_first: bool,
    /// The values in the order of [`Dimension::ALL`]. A dimension that does not apply is empty.
    pub values: [Arc<str>; DIMENSIONS],
}

impl Click {
    /// Returns the click's value in a dimension, which is empty if the dimension does not apply.
    pub fn value(&self, dimension: Dimension) -> &str {
        &self.values[dimension as usize]
    }
}

/// Returns the values of a bot's visit: its name in [`Dimension::Bot`], and nothing in the others.
pub(crate) fn bot_values<T: Copy + Default>(name: T) -> [T; DIMENSIONS] {
    let mut values = [T::default(); DIMENSIONS];
    values[Dimension::Bot as usize] = name;
    values
}
