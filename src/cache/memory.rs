//! The in-memory cache of slugs.
//!
//! It is indexed by *key*, which is a slug's text without letter case or trailing punctuation.
//! Each key holds the entries of all slugs that share it, on any domain.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use tokio::time::Instant;

use crate::Result;
use crate::model::links::{RequestedSlug, SlugEntry, Target};
use crate::store::site::changes::FeedPosition;

const FOUND_CAPACITY_BYTES: u64 = 64 << 20;
const MISSES_CAPACITY_BYTES: u64 = 4 << 20;
/// An estimate of the memory that a key or an entry takes, apart from its texts.
const OVERHEAD_BYTES: usize = 200;
/// How long a miss is cached. Creating a link puts nothing into the change feed, so this is also
/// how long a new link may stay unknown to another process.
const MISS_LIFETIME: Duration = Duration::from_millis(500);

type Entries = Arc<[SlugEntry]>;

/// Caches the results of slug lookups, both successful and failed.
pub struct SlugCache {
    /// The keys whose lookup found a slug. They stay until they change or are evicted.
    found: Cache<String, Entries, MemoryWeighter>,
    /// The keys whose lookup has just failed. They have a cache of their own, so that a scanner
    /// cannot evict real links.
    misses: Cache<String, Miss, MemoryWeighter>,
    generations: Mutex<Generations>,
    /// The position in the change feed up to which all changes have been applied to this cache.
    pub(super) feed_position: tokio::sync::Mutex<FeedPosition>,
}

/// A key with the entries of all slugs that share it.
pub(crate) struct KeyEntries {
    pub key: String,
    pub entries: Entries,
}

/// Counters of changes. A load compares them before and after it reads, so that it does not cache
/// a result that a concurrent change has made stale.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Generations {
    invalidations: u64,
    /// A creation can only make a miss stale.
    creations: u64,
}

/// A lookup that did not find the requested slug.
#[derive(Clone)]
struct Miss {
    /// The other slugs that have the same key, if any.
    entries: Entries,
    load_started_at: Instant,
}

/// Weighs a cached item by an estimate of its size in bytes.
#[derive(Clone)]
struct MemoryWeighter;

impl Weighter<String, Entries> for MemoryWeighter {
    fn weight(&self, key: &String, entries: &Entries) -> u64 {
        // The key itself and each entry have the overhead and a text about as long as the key.
        let slug_bytes = (OVERHEAD_BYTES + key.len()) * (entries.len() + 1);
        let target_bytes: usize = entries
            .iter()
            .filter_map(|entry| entry.target.as_ref())
            .map(Target::heap_bytes)
            .sum();
        (slug_bytes + target_bytes) as u64
    }
}

impl Weighter<String, Miss> for MemoryWeighter {
    fn weight(&self, key: &String, miss: &Miss) -> u64 {
        self.weight(key, &miss.entries)
    }
}

/// Estimates how many keys fit into `capacity_bytes`, if each has one entry.
fn estimated_keys(capacity_bytes: u64) -> usize {
    capacity_bytes as usize / (2 * OVERHEAD_BYTES)
}

impl SlugCache {
    /// Creates an empty cache that follows the change feed from `feed_position` on.
    pub(super) fn new(feed_position: FeedPosition) -> Self {
        Self {
            found: Cache::with_weighter(
                estimated_keys(FOUND_CAPACITY_BYTES),
                FOUND_CAPACITY_BYTES,
                MemoryWeighter,
            ),
            misses: Cache::with_weighter(
                estimated_keys(MISSES_CAPACITY_BYTES),
                MISSES_CAPACITY_BYTES,
                MemoryWeighter,
            ),
            generations: Mutex::default(),
            feed_position: feed_position.into(),
        }
    }

    /// Returns the slug if it is cached. `None` does not mean that the slug does not exist.
    pub(crate) fn get(&self, requested: &RequestedSlug) -> Option<SlugEntry> {
        let entries = self.found.get(requested.key())?;
        requested.choose(&entries).cloned()
    }

    /// Returns everything that is cached, except for misses.
    pub(super) fn snapshot(&self) -> Vec<KeyEntries> {
        self.found
            .iter()
            .map(|(key, entries)| KeyEntries { key, entries })
            .collect()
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

        let before = *self.lock_generations();
        let entries: Entries = read.await?.into();
        let entry = requested.choose(&entries).cloned();

        // The lock is held during the insert, so that no invalidation comes between it and the
        // comparison.
        let after = self.lock_generations();
        if entry.is_some() && after.invalidations == before.invalidations {
            self.found.insert(key.to_owned(), entries);
        } else if entry.is_none() && *after == before {
            let miss = Miss {
                entries,
                load_started_at,
            };
            self.misses.insert(key.to_owned(), miss);
        }
        Ok(entry)
    }

    /// Removes the cached misses for the keys of slugs that have just been created.
    pub(crate) fn forget_misses(&self, keys: &[String]) {
        let mut generations = self.lock_generations();
        generations.creations += 1;
        for key in keys {
            self.misses.remove(key);
        }
    }

    /// Removes whatever is cached for these keys.
    pub(crate) fn invalidate(&self, keys: &[String]) {
        if keys.is_empty() {
            return;
        }
        let mut generations = self.lock_generations();
        generations.invalidations += 1;
        for key in keys {
            self.found.remove(key);
            self.misses.remove(key);
        }
    }

    /// Removes everything.
    pub(crate) fn clear(&self) {
        let mut generations = self.lock_generations();
        generations.invalidations += 1;
        self.found.clear();
        self.misses.clear();
    }

    fn lock_generations(&self) -> MutexGuard<'_, Generations> {
        self.generations
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::accounts::WorkspaceId;
    use crate::model::site::DomainId;

    fn cache() -> SlugCache {
        SlugCache::new(FeedPosition {
            epoch: 1,
            number: 0,
            site_version: 0,
        })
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
