//! Which keys have changed lately, and so whether what another node read earlier still holds.

use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use crate::Result;
use crate::store::site::changes::{KEPT, Position};
use crate::store::{self, Store};

pub struct RecentChanges(Mutex<State>);

struct State {
    position: Position,
    /// Every change after this number and up to the position is known.
    known_after: i64,
    /// The number of each key's last change. This process's own may lie beyond the position.
    last: HashMap<String, i64>,
}

impl RecentChanges {
    /// Unless it `looks_back`, it trusts nothing that was read before `position`.
    pub async fn load(store: &Store, position: Position, looks_back: bool) -> Result<Self> {
        let after = position.number - if looks_back { KEPT } else { 0 };
        let keys =
            store::site::changes::between(&mut store.read().await?, after, position.number).await?;
        Ok(Self::at(position, &keys))
    }

    fn at(position: Position, keys: &[String]) -> Self {
        let recent = Self(Mutex::new(State {
            position,
            known_after: position.number - keys.len() as i64,
            last: HashMap::default(),
        }));
        recent.note(keys, position.number);
        recent
    }

    pub(crate) fn position(&self) -> Position {
        self.lock().position
    }

    /// `keys` are those of the changes up to the number `last`, in order.
    pub(crate) fn note(&self, keys: &[String], last: i64) {
        let mut state = self.lock();
        for (key, number) in keys.iter().rev().zip((0..=last).rev()) {
            let noted = state.last.entry(key.clone()).or_default();
            *noted = number.max(*noted);
        }
        if state.last.len() as i64 > 2 * KEPT {
            let known_after = state.known_after.max(last - KEPT);
            state.last.retain(|_, number| *number > known_after);
            state.known_after = known_after;
        }
    }

    pub(crate) fn advance(&self, latest: Position, keys: &[String]) {
        self.note(keys, latest.number);
        let mut state = self.lock();
        let first_missing = latest.number - keys.len() as i64;
        if latest.epoch != state.position.epoch || first_missing != state.position.number {
            state.known_after = first_missing;
        }
        state.position = latest;
    }

    pub(crate) fn still_holds(&self, key: &str, read_at: Position) -> bool {
        let state = self.lock();
        (read_at.epoch, read_at.site_version) == (state.position.epoch, state.position.site_version)
            // A number ahead of ours may be from a future that a rollback has undone.
&& (state.known_after..=state.position.number).contains(&read_at.number)
            && state.last.get(key).is_none_or(|changed| *changed <= read_at.number)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(number: i64) -> Position {
        Position {
            epoch: 1,
            number,
            site_version: 0,
        }
    }

    #[test]
    fn an_entry_holds_only_if_no_later_change_is_possible() {
        let recent = RecentChanges::at(at(10), &["a".into(), "b".into()]);
        let holds = |key: &str, number: i64| recent.still_holds(key, at(number));
        assert_eq!(
            [
                holds("a", 8),
                holds("a", 9),
                holds("b", 9),
                holds("c", 8),
                holds("c", 7)
            ],
            [false, true, false, true, false]
        );
        assert!(
            !recent.still_holds("c", Position { epoch: 2, ..at(10) })
                && !recent.still_holds(
                    "c",
                    Position {
                        site_version: 1,
                        ..at(10)
                    }
                )
        );

        recent.note(&["c".into()], 12);
        recent.advance(at(11), &["c".into()]);
        assert_eq!(
            [holds("c", 11), holds("c", 12), holds("d", 8)],
            [false, false, true]
        );
        recent.advance(at(12), &["c".into()]);
        assert!(holds("c", 12));
        recent.advance(at(20), &["e".into()]);
        assert_eq!([holds("d", 18), holds("d", 19)], [false, true]);
        recent.advance(
            at(20 + 3 * KEPT),
            &Vec::from_iter((0..3 * KEPT).map(|number| number.to_string())),
        );
        assert!(!holds("0", 20) && recent.lock().last.len() as i64 == KEPT);
    }
}
