//! Remembers which slug keys have changed recently, to tell whether an entry in Redis is stale.
//!
//! Every change to a slug has a number in the change feed, and every entry in Redis carries the
//! feed's position at which it was read. An entry is valid if its key has not changed since.

use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use crate::Result;
use crate::store::site::changes::{FeedPosition, RETAINED_CHANGES};
use crate::store::{self, Store};

/// The latest changes in the feed. It remembers at least the last [`RETAINED_CHANGES`] of those it
/// has seen.
pub struct RecentChanges(Mutex<State>);

struct State {
    /// How far this process has followed the feed.
    position: FeedPosition,
    /// Every change after this number and up to `position` is known.
    known_after: i64,
    /// The number of each key's last change. Changes that this process made itself are recorded at
    /// once, and so may lie beyond `position`.
    last_change_by_key: HashMap<String, i64>,
}

impl RecentChanges {
    /// Starts at `position`. With Redis, it also loads the changes before that, so that the entries
    /// which Redis already holds can be used. Otherwise nothing read before `position` is valid.
    pub(super) async fn load(
        store: &Store,
        position: FeedPosition,
        uses_redis: bool,
    ) -> Result<Self> {
        let history_length = if uses_redis { RETAINED_CHANGES } else { 0 };
        let after = position.number - history_length;
        let mut db = store.read().await?;
        let keys = store::site::changes::keys_between(&mut db, after, position.number).await?;
        Ok(Self::new(position, &keys))
    }

    /// Starts at `position`, given the keys of the last changes up to it, in order.
    fn new(position: FeedPosition, keys: &[String]) -> Self {
        let recent = Self(Mutex::new(State {
            position,
            known_after: position.number - keys.len() as i64,
            last_change_by_key: HashMap::default(),
        }));
        recent.record(keys, position.number);
        recent
    }

    /// Returns how far this process has followed the feed.
    pub(crate) fn position(&self) -> FeedPosition {
        self.lock().position
    }

    /// Records consecutive changes, one for each key, of which the last has `last_number`.
    pub(super) fn record(&self, keys: &[String], last_number: i64) {
        let mut state = self.lock();
        let numbers_from_last = (0..=last_number).rev();
        for (key, number) in keys.iter().rev().zip(numbers_from_last) {
            let last_change = state.last_change_by_key.entry(key.clone()).or_default();
            *last_change = number.max(*last_change);
        }
        // Old changes are forgotten only at twice the size, so that the map is rarely scanned.
        if state.last_change_by_key.len() as i64 > 2 * RETAINED_CHANGES {
            let known_after = state.known_after.max(last_number - RETAINED_CHANGES);
            state
                .last_change_by_key
                .retain(|_, number| *number > known_after);
            state.known_after = known_after;
        }
    }

    /// Moves on to the position `latest`, given the keys of the last changes up to it, in order.
    pub(super) fn advance(&self, latest: FeedPosition, keys: &[String]) {
        self.record(keys, latest.number);
        let mut state = self.lock();
        let number_before_keys = latest.number - keys.len() as i64;
        let has_gap = number_before_keys != state.position.number;
        // After a gap or in a new epoch, only the changes in `keys` are known to be complete.
        if has_gap || latest.epoch != state.position.epoch {
            state.known_after = number_before_keys;
        }
        state.position = latest;
    }

    /// Whether it is certain that the key has not changed since the position `read_at`.
    pub(super) fn is_still_valid(&self, key: &str, read_at: FeedPosition) -> bool {
        let state = self.lock();
        let position = state.position;
        if read_at.epoch != position.epoch || read_at.site_version != position.site_version {
            return false;
        }
        // A number ahead of this process's position is not trusted either, since it may belong to
        // changes that a rollback of the database has undone.
        if !(state.known_after..=position.number).contains(&read_at.number) {
            return false;
        }
        match state.last_change_by_key.get(key) {
            Some(last_change) => *last_change <= read_at.number,
            None => true,
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(number: i64) -> FeedPosition {
        FeedPosition {
            epoch: 1,
            number,
            site_version: 0,
        }
    }

    #[test]
    fn an_entry_is_valid_only_if_no_later_change_is_possible() {
        // "a" changed at number 9, and "b" at number 10.
        let recent = RecentChanges::new(at(10), &["a".into(), "b".into()]);
        let is_valid = |key: &str, number: i64| recent.is_still_valid(key, at(number));
        assert!(!is_valid("a", 8));
        assert!(is_valid("a", 9));
        assert!(!is_valid("b", 9));
        assert!(is_valid("c", 8));
        assert!(!is_valid("c", 7));

        let other_epoch = FeedPosition { epoch: 2, ..at(10) };
        assert!(!recent.is_still_valid("c", other_epoch));
        let other_site_version = FeedPosition {
            site_version: 1,
            ..at(10)
        };
        assert!(!recent.is_still_valid("c", other_site_version));

        // This process changes "c" itself, ahead of what it has read from the feed.
        recent.record(&["c".into()], 12);
        recent.advance(at(11), &["c".into()]);
        assert!(!is_valid("c", 11));
        assert!(!is_valid("c", 12));
        assert!(is_valid("d", 8));
        recent.advance(at(12), &["c".into()]);
        assert!(is_valid("c", 12));

        // The changes from 13 to 19 are missed.
        recent.advance(at(20), &["e".into()]);
        assert!(!is_valid("d", 18));
        assert!(is_valid("d", 19));

        // So many changes follow that the oldest are forgotten.
        let many_keys: Vec<String> = (0..3 * RETAINED_CHANGES)
            .map(|number| number.to_string())
            .collect();
        recent.advance(at(20 + 3 * RETAINED_CHANGES), &many_keys);
        assert!(!is_valid("0", 20));
        assert_eq!(
            recent.lock().last_change_by_key.len() as i64,
            RETAINED_CHANGES
        );
    }
}
