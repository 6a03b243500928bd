//! The in-memory cache of slugs.
//!
//! It is indexed by *key*, which is a slug's text without letter case or trailing punctuation.
//! Each key holds the entries of all slugs that share it, on any domain.

use std::slice;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use tokio::time::Instant;

use super::invalidations::{Generation, Invalidations};
use super::record::{Record, Source, heap_bytes_of};
use super::table::{Full, SlugTable};
use crate::Result;
use crate::model::links::{RequestedSlug, SlugEntry};
use crate::store::site::changes::FeedPosition;

const MISSES_CAPACITY_BYTES: usize = 4 << 20;
/// An estimate of the memory that a miss takes, apart from its key and entries.
const MISS_OVERHEAD_BYTES: usize = 200;
/// How long a miss is cached. Creating a link puts nothing into the change feed, so this is also
/// how long a new link may stay unknown to another process.
const MISS_LIFETIME: Duration = Duration::from_millis(500);

/// Caches the results of slug lookups, both successful and failed.
pub struct SlugCache {
    /// The keys that have a slug. They stay until they change or are evicted.
    found: SlugTable,
    /// The keys whose lookup has just failed. They have a cache of their own, so that a scanner
    /// cannot evict real links.
    misses: Cache<String, Miss, MissWeighter>,
    /// This lock is held while a key is inserted or removed, so that no invalidation comes between
    /// the check of a key and its insertion. A hit does not take it.
    history: Mutex<History>,
    /// The position in the change feed up to which all changes have been applied to this cache.
    pub(super) feed_position: tokio::sync::Mutex<FeedPosition>,
}

/// A key with the entries of all slugs that share it.
pub(crate) struct KeyEntries {
    pub key: String,
    pub entries: Vec<SlugEntry>,
}

/// What has happened that may make the result of a read stale.
#[derive(Default)]
struct History {
    invalidations: Invalidations,
    /// How often slugs were created. That can only make a miss stale.
    creations: u64,
}

/// The state of the [`History`] before a read from the database began.
#[derive(Clone, Copy)]
pub(super) struct ReadStart {
    generation: Generation,
    creations: u64,
}

/// A lookup that did not find the requested slug.
#[derive(Clone)]
struct Miss {
    /// The other slugs that have the same key, if any.
    entries: Arc<[SlugEntry]>,
    load_started_at: Instant,
}

/// Weighs a miss by an estimate of its size in bytes.
#[derive(Clone)]
struct MissWeighter;

impl Weighter<String, Miss> for MissWeighter {
    fn weight(&self, key: &String, miss: &Miss) -> u64 {
        (MISS_OVERHEAD_BYTES + key.len() + heap_bytes_of(&miss.entries)) as u64
    }
}

impl SlugCache {
    /// Creates an empty cache that follows the change feed from `feed_position` on. Misses do not
    /// count towards `capacity_bytes`.
    pub(super) fn new(capacity_bytes: u64, feed_position: FeedPosition) -> Self {
        Self {
            found: SlugTable::new(usize::try_from(capacity_bytes).unwrap_or(usize::MAX)),
            misses: Cache::with_weighter(
                MISSES_CAPACITY_BYTES / (2 * MISS_OVERHEAD_BYTES),
                MISSES_CAPACITY_BYTES as u64,
                MissWeighter,
            ),
            history: Mutex::default(),
            feed_position: feed_position.into(),
        }
    }

    /// Returns the slug if it is cached. `None` does not mean that the slug does not exist.
    pub(crate) fn get(&self, requested: &RequestedSlug) -> Option<SlugEntry> {
        self.found.get(requested)
    }

    /// Returns the memory that the cached links take.
    pub(crate) fn heap_bytes(&self) -> usize {
        self.found.heap_bytes()
    }

    /// Yields, in parts, up to `limit` of the keys that were loaded for visitors. Those with the
    /// most recent hits are preferred.
    pub(super) fn looked_up_keys(&self, limit: usize) -> impl Iterator<Item = Vec<KeyEntries>> {
        self.found.looked_up_keys(limit)
    }

    /// Loads the slug by awaiting `read`, which yields the entries of its key, and caches the
    /// result. If a lookup of the same key has just missed, that result is used instead.
    pub(crate) async fn load(
        &self,
        requested: &RequestedSlug,
        read: impl Future<Output = Result<Vec<SlugEntry>>>,
    ) -> Result<Option<SlugEntry>> {
        let key = requested.key();
        let load_started_at = Instant::now();
        if let Some(miss) = self.misses.get(key)
            && load_started_at < miss.load_started_at + MISS_LIFETIME
        {
            return Ok(requested.choose(&miss.entries).cloned());
        }

        let start = self.start_read();
        let entries = read.await?;
        let entry = requested.choose(&entries).cloned();
        if entry.is_some() {
            self.insert_found(start, key, &entries);
        } else {
            let miss = Miss {
                entries: entries.into(),
                load_started_at,
            };
            self.insert_miss(start, key, miss);
        }
        Ok(entry)
    }

    /// Marks the start of a read whose result is to be cached.
    pub(super) fn start_read(&self) -> ReadStart {
        let history = self.lock_history();
        ReadStart {
            generation: history.invalidations.current(),
            creations: history.creations,
        }
    }

    /// Caches one slug that nobody has asked for yet, unless its key is cached or has changed since
    /// `start`. Fails if that would evict something.
    pub(super) fn warm(&self, start: ReadStart, key: &str, entry: &SlugEntry) -> Result<(), Full> {
        let record = Record::encode(key, Source::Warming, slice::from_ref(entry));
        let history = self.lock_history();
        match record {
            Some(record) if history.is_unchanged(key, start) => {
                self.found.insert_into_spare_room(key, record)
            }
            _ => Ok(()),
        }
    }

    /// Removes the cached misses for the keys of slugs that have just been created.
    pub(crate) fn forget_misses(&self, keys: &[String]) {
        if keys.is_empty() {
            return;
        }
        let mut history = self.lock_history();
        history.creations += 1;
        for key in keys {
            self.misses.remove(key);
        }
    }

    /// Removes whatever is cached for these keys.
    pub(crate) fn invalidate(&self, keys: &[String]) {
        if keys.is_empty() {
            return;
        }
        let mut history = self.lock_history();
        history.invalidations.record(keys);
        for key in keys {
            self.found.remove(key);
            self.misses.remove(key);
        }
    }

    /// Removes everything.
    pub(crate) fn clear(&self) {
        let mut history = self.lock_history();
        history.invalidations.record_all_keys();
        self.found.clear();
        self.misses.clear();
    }

    fn insert_found(&self, start: ReadStart, key: &str, entries: &[SlugEntry]) {
        let record = Record::encode(key, Source::Lookup, entries);
        let history = self.lock_history();
        if let Some(record) = record
            && history.is_unchanged(key, start)
        {
            self.found.insert(key, record);
        }
    }

    fn insert_miss(&self, start: ReadStart, key: &str, miss: Miss) {
        let history = self.lock_history();
        if history.is_unchanged(key, start) && history.creations == start.creations {
            self.misses.insert(key.to_owned(), miss);
        }
    }

    fn lock_history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl History {
    fn is_unchanged(&self, key: &str, start: ReadStart) -> bool {
        self.invalidations.is_unchanged_since(key, start.generation)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::accounts::WorkspaceId;
    use crate::model::site::DomainId;

    fn cache() -> SlugCache {
        let position = FeedPosition {
            epoch: 1,
            number: 0,
            site_version: 0,
        };
        SlugCache::new(1 << 20, position)
    }

    fn requested(slug: &str) -> RequestedSlug {
        RequestedSlug::new(DomainId::DEFAULT, &format!("/{slug}")).unwrap()
    }

    fn stored(slugs: &[&str]) -> Result<Vec<SlugEntry>> {
        let entry = |slug: &&str| SlugEntry {
            domain: DomainId::DEFAULT,
            slug: (*slug).into(),
            claims_key: false,
            workspace: WorkspaceId(1),
            target: None,
        };
        Ok(slugs.iter().map(entry).collect())
    }

    /// Whether a load finds `slug` when the database holds `stored_slugs`.
    async fn load_finds(cache: &SlugCache, slug: &str, stored_slugs: &[&str]) -> bool {
        let read = async { stored(stored_slugs) };
        let entry = cache.load(&requested(slug), read).await.unwrap();
        entry.is_some()
    }

    #[tokio::test]
    async fn a_load_in_flight_does_not_put_back_what_was_invalidated() {
        let invalidations: [fn(&SlugCache); 2] =
            [|cache| cache.invalidate(&["a".into()]), SlugCache::clear];
        for invalidate in invalidations {
            let cache = cache();
            let stale_read = async {
                invalidate(&cache);
                stored(&["a"])
            };
            cache.load(&requested("a"), stale_read).await.unwrap();
            assert!(cache.get(&requested("a")).is_none());
            assert!(!load_finds(&cache, "a", &[]).await);
        }
    }

    #[tokio::test]
    async fn an_edit_does_not_keep_other_keys_from_being_cached() {
        let cache = cache();
        let read = async {
            cache.invalidate(&["b".into()]);
            stored(&["a"])
        };
        cache.load(&requested("a"), read).await.unwrap();
        assert!(cache.get(&requested("a")).is_some());
    }

    #[test]
    fn warming_leaves_out_what_was_invalidated_since_its_read_began() {
        let cache = cache();
        let warm_and_find = |start: ReadStart, slug: &str| {
            let entries = stored(&[slug]).unwrap();
            cache.warm(start, slug, &entries[0]).unwrap();
            cache.get(&requested(slug)).is_some()
        };
        let start = cache.start_read();
        cache.invalidate(&["a".into()]);
        assert!(!warm_and_find(start, "a"));
        assert!(warm_and_find(start, "b"));
        cache.clear();
        assert!(!warm_and_find(start, "b"));
        assert!(warm_and_find(cache.start_read(), "a"));
    }

    #[tokio::test]
    async fn a_miss_in_flight_does_not_hide_a_new_link() {
        let cache = cache();
        let stale_read = async {
            cache.forget_misses(&["a".into()]);
            stored(&[])
        };
        cache.load(&requested("a"), stale_read).await.unwrap();
        assert!(load_finds(&cache, "a", &["a"]).await);
    }

    #[tokio::test(start_paused = true)]
    async fn a_miss_is_remembered_for_half_a_second() {
        let cache = cache();
        load_finds(&cache, "A", &["a"]).await;
        assert!(!load_finds(&cache, "A", &["a", "A"]).await);
        tokio::time::advance(MISS_LIFETIME).await;
        assert!(load_finds(&cache, "A", &["a", "A"]).await);
    }
}
