//! The in-memory cache of slugs, by key and for all domains together.

use std::future::Future;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use tokio::time::Instant;

use crate::Result;
use crate::model::links::{RequestedSlug, SlugEntry, Target};
use crate::store::site::changes::Position;

const KNOWN_BYTES: u64 = 64 << 20;
const MISS_BYTES: u64 = 4 << 20;
const BYTES_PER_ENTRY: usize = 200;
/// How long a new link may be unknown to another process. Creation records no change.
const MISS_LIFETIME: Duration = Duration::from_millis(500);

type Entries = Arc<[SlugEntry]>;

pub struct SlugCache {
    /// Keys that led somewhere. They stay until they change or are crowded out.
    known: Cache<String, Entries, ByMemory>,
    /// Keys that led nowhere just now. Apart, so that a scanner evicts no real link.
    misses: Cache<String, Miss, ByMemory>,
    generations: Mutex<Generations>,
    /// How far along the change feed this cache is known to be true.
    pub(crate) feed_position: tokio::sync::Mutex<Position>,
}

/// Counts of changes, so that a load which began before one is not kept after it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Generations {
    invalidations: u64,
    /// These outdate only misses.
    creations: u64,
}

#[derive(Clone)]
struct Miss {
    /// The slugs of its key, none of which was the one asked for.
    entries: Entries,
    began_at: Instant,
}

#[derive(Clone)]
struct ByMemory;

impl Weighter<String, Entries> for ByMemory {
    fn weight(&self, key: &String, entries: &Entries) -> u64 {
        let location_bytes = entries
            .iter()
            .flat_map(|entry| &entry.target)
            .map(Target::heap_bytes);
        ((BYTES_PER_ENTRY + key.len()) * (entries.len() + 1) + location_bytes.sum::<usize>()) as u64
    }
}

impl Weighter<String, Miss> for ByMemory {
    fn weight(&self, key: &String, miss: &Miss) -> u64 {
        self.weight(key, &miss.entries)
    }
}

impl SlugCache {
    pub fn new(feed_position: Position) -> Self {
        let cache_of = |bytes: u64| (bytes as usize / (2 * BYTES_PER_ENTRY), bytes);
        let (known, misses) = (cache_of(KNOWN_BYTES), cache_of(MISS_BYTES));
        Self {
            known: Cache::with_weighter(known.0, known.1, ByMemory),
            misses: Cache::with_weighter(misses.0, misses.1, ByMemory),
            generations: Mutex::default(),
            feed_position: feed_position.into(),
        }
    }

    pub(crate) fn get(&self, requested: &RequestedSlug) -> Option<SlugEntry> {
        requested.choose(&self.known.get(requested.key())?).cloned()
    }

    pub(crate) fn all(&self) -> Vec<(String, Entries)> {
        self.known.iter().collect()
    }

    /// Asks the database through `read`, unless it has just said that there is no such slug.
    pub(crate) async fn load(
        &self,
        requested: &RequestedSlug,
        read: impl Future<Output = Result<Vec<SlugEntry>>>,
    ) -> Result<Option<SlugEntry>> {
        let (key, began_at) = (requested.key(), Instant::now());
        if let Some(miss) = self
            .misses
            .get(key)
            .filter(|miss| began_at < miss.began_at + MISS_LIFETIME)
        {
            return Ok(requested.choose(&miss.entries).cloned());
        }
        let before = *self.generations();
        let entries: Entries = read.await?.into();
        let (entry, after) = (requested.choose(&entries).cloned(), self.generations());
        match entry {
            Some(_) if after.invalidations == before.invalidations => {
                self.known.insert(key.to_owned(), entries)
            }
            None if *after == before => self
                .misses
                .insert(key.to_owned(), Miss { entries, began_at }),
            _ => {}
        }
        Ok(entry)
    }

    pub(crate) fn forget_misses(&self, keys: &[String]) {
        let mut generations = self.generations();
        generations.creations += 1;
        keys.iter().for_each(|key| drop(self.misses.remove(key)));
    }

    pub(crate) fn invalidate(&self, keys: &[String]) {
        if keys.is_empty() {
            return;
        }
        let mut generations = self.generations();
        generations.invalidations += 1;
        for key in keys {
            self.known.remove(key);
            self.misses.remove(key);
        }
    }

    pub(crate) fn clear(&self) {
        let mut generations = self.generations();
        generations.invalidations += 1;
        self.known.clear();
        self.misses.clear();
    }

    fn generations(&self) -> MutexGuard<'_, Generations> {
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
        SlugCache::new(Position {
            epoch: 1,
            number: 0,
            site_version: 0,
        })
    }

    fn asking(slug: &str) -> RequestedSlug {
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

    #[tokio::test]
    async fn a_load_in_flight_does_not_put_back_what_was_invalidated() {
        let invalidations: [fn(&SlugCache); 2] =
            [|cache| cache.invalidate(&["a".into()]), SlugCache::clear];
        for invalidate in invalidations {
            let cache = cache();
            let overtaken = async {
                invalidate(&cache);
                stored(&["a"])
            };
            cache.load(&asking("a"), overtaken).await.unwrap();
            assert!(cache.get(&asking("a")).is_none());
            assert!(
                cache
                    .load(&asking("a"), async { stored(&[]) })
                    .await
                    .unwrap()
                    .is_none()
            );
        }
    }

    #[tokio::test]
    async fn a_miss_in_flight_does_not_hide_a_new_link() {
        let cache = cache();
        let overtaken = async {
            cache.forget_misses(&["a".into()]);
            stored(&[])
        };
        cache.load(&asking("a"), overtaken).await.unwrap();
        assert!(
            cache
                .load(&asking("a"), async { stored(&["a"]) })
                .await
                .unwrap()
                .is_some()
        );
    }

    #[tokio::test(start_paused = true)]
    async fn a_miss_is_remembered_for_half_a_second() {
        let cache = cache();
        cache
            .load(&asking("A"), async { stored(&["a"]) })
            .await
            .unwrap();
        assert!(
            cache
                .load(&asking("A"), async { stored(&["a", "A"]) })
                .await
                .unwrap()
                .is_none()
        );
        tokio::time::advance(MISS_LIFETIME).await;
        assert!(
            cache
                .load(&asking("A"), async { stored(&["a", "A"]) })
                .await
                .unwrap()
                .is_some()
        );
    }
}
