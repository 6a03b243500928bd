//! Remembers which keys were invalidated lately, so that a read from the database that overlapped
//! an invalidation does not put a stale entry back into the cache.

use foldhash::HashMap;

/// Beyond this many keys, all are forgotten, and the reads that are under way are not cached.
const MAX_KEYS: usize = 4096;

/// A moment in the order of invalidations. A read takes one before it begins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Generation(u64);

/// The latest invalidations of this process's cache.
#[derive(Default)]
pub(super) struct Invalidations {
    current: Generation,
    /// Any key may have been invalidated up to this generation.
    all_keys: Generation,
    /// The generation that each key's last invalidation began, if that is after `all_keys`.
    by_key: HashMap<String, Generation>,
}

impl Invalidations {
    pub fn current(&self) -> Generation {
        self.current
    }

    /// Records that these keys are invalidated now.
    pub fn record(&mut self, keys: &[String]) {
        if self.by_key.len() + keys.len() > MAX_KEYS {
            self.record_all_keys();
            return;
        }
        self.current.0 += 1;
        for key in keys {
            self.by_key.insert(key.clone(), self.current);
        }
    }

    /// Records that every key is invalidated now.
    pub fn record_all_keys(&mut self) {
        self.current.0 += 1;
        self.all_keys = self.current;
        self.by_key.clear();
    }

    /// Whether it is certain that the key has not been invalidated since `generation` was current.
    pub fn is_unchanged_since(&self, key: &str, generation: Generation) -> bool {
        let last_invalidation = self.by_key.get(key).unwrap_or(&self.all_keys);
        *last_invalidation <= generation
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forgotten_invalidation_still_counts() {
        let mut invalidations = Invalidations::default();
        let before = invalidations.current();
        invalidations.record(&["a".into()]);
        for number in 0..2 * MAX_KEYS {
            invalidations.record(&[number.to_string()]);
        }
        assert!(invalidations.by_key.len() <= MAX_KEYS);
        assert!(!invalidations.is_unchanged_since("a", before));
        assert!(invalidations.is_unchanged_since("a", invalidations.current()));
    }
}
