//! The in-memory cache of slugs, by key.

use std::future::Future;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use tokio::time::Instant;

use super::{RequestedSlug, SlugEntry, Target};
use crate::Result;
use crate::store::changes::Position;

const KNOWN_BYTES: u64 = 64 << 20;
const RECENT_BYTES: u64 = 4 << 20;
const BYTES_PER_ENTRY: usize = 200;
/// How long a new link may be unknown to another process. Creation records no change.
const MISS_LIFETIME: Duration = Duration::from_millis(500);

type Entries = Arc<[SlugEntry]>;

pub struct SlugCache {
    /// Keys that led somewhere. They stay until they change or are crowded out.
    known: Cache<String, Entries, ByMemory>,
    /// The database's latest answers, misses too. Apart, so that a scanner evicts no real link.
    recent: Cache<String, Load, ByMemory>,
    /// Counts invalidations, so that a load which began before one is not kept after it.
    generation: Mutex<u64>,
    /// How far along the change feed this cache is known to be true.
    pub(super) feed_position: tokio::sync::Mutex<Position>,
}

#[derive(Clone)]
struct Load {
    entries: Entries,
    began_at: Instant,
    generation: u64,
}

#[derive(Clone)]
struct ByMemory;

impl Weighter<String, Entries> for ByMemory {
    fn weight(&self, key: &String, entries: &Entries) -> u64 {
        let location_bytes = entries.iter().flat_map(|entry| &entry.target).map(Target::heap_bytes);
        ((BYTES_PER_ENTRY + key.len()) * (entries.len() + 1) + location_bytes.sum::<usize>()) as u64
    }
}

impl Weighter<String, Load> for ByMemory {
    fn weight(&self, key: &String, load: &Load) -> u64 {
        self.weight(key, &load.entries)
    }
}

impl SlugCache {
    pub fn new(feed_position: Position) -> Self {
        let cache_of = |bytes: u64| (bytes as usize / (2 * BYTES_PER_ENTRY), bytes);
        let (known, recent) = (cache_of(KNOWN_BYTES), cache_of(RECENT_BYTES));
        Self {
            known: Cache::with_weighter(known.0, known.1, ByMemory),
            recent: Cache::with_weighter(recent.0, recent.1, ByMemory),
            generation: Mutex::new(0),
            feed_position: feed_position.into(),
        }
    }

    pub(super) fn get(&self, requested: &RequestedSlug) -> Option<SlugEntry> {
        requested.choose(&self.known.get(requested.key())?).cloned()
    }

    /// Asks the database through `read`, unless another request is asking or just did.
    pub(super) async fn load(
        &self,
        requested: &RequestedSlug,
        read: impl Future<Output = Result<Vec<SlugEntry>>>,
    ) -> Result<Option<SlugEntry>> {
        let (key, asked_at) = (requested.key(), Instant::now());
        let is_stale = |load: &Load| load.began_at + MISS_LIFETIME <= asked_at;
        let load = loop {
            match self.recent.get_value_or_guard_async(key).await {
                Ok(load) if is_stale(&load) => drop(self.recent.remove_if(key, is_stale)),
                Ok(load) => break load,
                Err(guard) => {
                    let (began_at, generation) = (Instant::now(), *self.generation());
                    let load = Load { entries: read.await?.into(), began_at, generation };
                    // Refused if the key was invalidated meanwhile, as it should be.
                    let _ = guard.insert(load.clone());
                    break load;
                }
            }
        };

        let entry = requested.choose(&load.entries).cloned();
        let generation = self.generation();
        if entry.is_some() && *generation == load.generation {
            self.known.insert(key.to_owned(), load.entries);
        }
        Ok(entry)
    }

    pub(super) fn forget_miss(&self, key: &str) {
        self.recent.remove(key);
    }

    pub(super) fn invalidate(&self, keys: &[String]) {
        if keys.is_empty() {
            return;
        }
        let mut generation = self.generation();
        *generation += 1;
        for key in keys {
            self.known.remove(key);
            self.recent.remove(key);
        }
    }

    pub(super) fn clear(&self) {
        let mut generation = self.generation();
        *generation += 1;
        self.known.clear();
        self.recent.clear();
    }

    fn generation(&self) -> MutexGuard<'_, u64> {
        self.generation.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;
    use crate::accounts::WorkspaceId;

    fn cache() -> SlugCache {
        SlugCache::new(Position { epoch: 1, number: 0 })
    }

    fn asking(slug: &str) -> RequestedSlug {
        RequestedSlug::from_route(&format!("/{slug}")).unwrap()
    }

    fn stored(slugs: &[&str]) -> Result<Vec<SlugEntry>> {
        let entry = |slug: &&str| SlugEntry {
            slug: (*slug).into(),
            claims_key: false,
            workspace: WorkspaceId(1),
            target: None,
        };
        Ok(slugs.iter().map(entry).collect())
    }

    #[tokio::test]
    async fn a_load_in_flight_does_not_put_back_what_was_invalidated() {
        let invalidations: [fn(&SlugCache); 2] = [|cache| cache.invalidate(&["a".into()]), SlugCache::clear];
        for invalidate in invalidations {
            let cache = cache();
            let overtaken = async {
                invalidate(&cache);
                stored(&["a"])
            };
            cache.load(&asking("a"), overtaken).await.unwrap();
            assert!(cache.get(&asking("a")).is_none());
            assert!(cache.load(&asking("a"), async { stored(&[]) }).await.unwrap().is_none());
        }
    }

    #[tokio::test]
    async fn a_miss_in_flight_does_not_hide_a_new_link() {
        let cache = cache();
        let overtaken = async {
            cache.forget_miss("a");
            stored(&[])
        };
        cache.load(&asking("a"), overtaken).await.unwrap();
        assert!(cache.load(&asking("a"), async { stored(&["a"]) }).await.unwrap().is_some());
    }

    #[tokio::test(start_paused = true)]
    async fn a_miss_is_remembered_for_half_a_second() {
        let cache = cache();
        cache.load(&asking("a"), async { stored(&["a"]) }).await.unwrap();
        assert!(cache.load(&asking("A"), async { stored(&["a", "A"]) }).await.unwrap().is_none());
        tokio::time::advance(MISS_LIFETIME).await;
        assert!(cache.load(&asking("A"), async { stored(&["a", "A"]) }).await.unwrap().is_some());
    }

    #[tokio::test(start_paused = true)]
    async fn concurrent_misses_share_one_read() {
        let (cache, reads, slug) = (cache(), AtomicUsize::new(0), asking("a"));
        let read = || async {
            reads.fetch_add(1, Ordering::SeqCst);
            tokio::task::yield_now().await;
            stored(&["a"])
        };
        let (first, second) = tokio::join!(cache.load(&slug, read()), cache.load(&slug, read()));
        assert!(first.unwrap().is_some() && second.unwrap().is_some());
        assert_eq!(reads.into_inner(), 1);
    }
}
