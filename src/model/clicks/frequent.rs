//! Keeps the frequent values of an endless stream in bounded room, whenever they first came.
//!
//! This is the Space-Saving algorithm, with two changes. A count only ever holds clicks that are
//! known to have its value, and all else is "other". And half of the room is reserved for the
//! highest counts, so that a flood of one-off values cannot push out an established one.

use std::cmp::Reverse;

/// A value that is being counted.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Counted<Key> {
    pub key: Key,
    pub count: i64,
    /// How often the value may have occurred before it got a place. This is never reported, but
    /// lets a newcomer compete with the values that had their places first.
    pub head_start: i64,
}

impl<Key> Counted<Key> {
    /// Returns the same numbers under another key.
    pub fn with_key<Other>(&self, key: Other) -> Counted<Other> {
        Counted {
            key,
            count: self.count,
            head_start: self.head_start,
        }
    }

    /// Returns the most that the value can have occurred.
    fn upper_bound(&self) -> i64 {
        self.count + self.head_start
    }
}

/// What the values that lost their places have left behind.
#[derive(Clone, Copy, Default)]
pub(crate) struct Overflow {
    /// The sum of their counts, which belongs to "other".
    pub count: i64,
    /// The head start for the values that come later.
    pub head_start: i64,
}

/// Removes all but `capacity` of the values, and leaves those in any order.
pub(crate) fn keep_frequent<Key>(values: &mut Vec<Counted<Key>>, capacity: usize) -> Overflow {
    let mut overflow = Overflow::default();
    if values.len() <= capacity {
        return overflow;
    }
    let reserved = capacity / 2;
    values.select_nth_unstable_by_key(reserved, |value| Reverse(value.count));
    values[reserved..].select_nth_unstable_by_key(capacity - reserved, |value| {
        Reverse((value.upper_bound(), value.count))
    });
    for value in values.drain(capacity..) {
        overflow.count += value.count;
        overflow.head_start = overflow.head_start.max(value.upper_bound());
    }
    overflow
}
