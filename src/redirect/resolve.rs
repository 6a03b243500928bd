//! Finds the slug that a request's path refers to: in memory, then in Redis, then in the database.
//!
//! Slugs are looked up by their *key*, which is their text without letter case or trailing
//! punctuation. A key leads to the entries of all slugs that share it, on any domain.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use futures_util::future::try_join_all;

use crate::cache::memory::KeyEntries;
use crate::cache::redis_tier;
use crate::model::links::options::forwarding::{self, PathSplit};
use crate::model::links::trimming::trimmed_slugs;
use crate::model::links::{RequestedSlug, SlugEntry, Target};
use crate::model::site::DomainId;
use crate::store::links::slugs::KeyedEntry;
use crate::store::{self, Purpose};
use crate::{Duan, Error, Result};

/// If the database hangs, a visitor is told to try again after this long.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(3);
/// A plus after a slug, plain or percent-encoded, asks where the link leads.
const PEEK_SUFFIXES: [&str; 3] = ["+", "%2B", "%2b"];

/// The slug that a path was resolved to.
pub(super) struct ResolvedRoute<'a> {
    pub entry: SlugEntry,
    /// The part of the path after the slug, for a link that forwards paths.
    pub extra_path: &'a str,
    /// Whether the slug was followed by one of [`PEEK_SUFFIXES`].
    pub is_peek: bool,
}

/// Finds the slug for a path. It tries, in this order:
///
/// 1. the whole path;
/// 2. the path without a trailing plus;
/// 3. the first segments of the path, for a link that forwards the rest;
/// 4. the start of the path, in case other text got stuck to the end of the link.
pub(super) async fn resolve<'a>(
    duan: &Arc<Duan>,
    domain: DomainId,
    route: &'a str,
) -> Result<Option<ResolvedRoute<'a>>> {
    // An error is held back until the cache has been searched for a link that forwards paths.
    let exact_match = look_up_path(duan, domain, route).await;
    if let Ok(Some(entry)) = exact_match {
        return Ok(Some(ResolvedRoute {
            entry,
            extra_path: "",
            is_peek: false,
        }));
    }

    if let Some(slug) = strip_peek_suffix(route)
        && let Some(entry) = look_up_path(duan, domain, slug).await?
    {
        return Ok(Some(ResolvedRoute {
            entry,
            extra_path: "",
            is_peek: true,
        }));
    }

    for PathSplit { slug, extra_path } in forwarding::slug_and_path_splits(route) {
        let entry = if exact_match.is_ok() {
            look_up_path(duan, domain, slug).await?
        } else {
            // The database is unreachable, but a cached link can still forward.
            RequestedSlug::new(domain, slug).and_then(|slug| duan.cache.slugs.get(&slug))
        };
        if let Some(entry) = entry.filter(forwards_path) {
            return Ok(Some(ResolvedRoute {
                entry,
                extra_path,
                is_peek: false,
            }));
        }
    }

    exact_match?;
    Box::pin(resolve_trimmed(duan, domain, route)).await
}

fn strip_peek_suffix(route: &str) -> Option<&str> {
    PEEK_SUFFIXES
        .into_iter()
        .find_map(|suffix| route.strip_suffix(suffix))
}

fn forwards_path(entry: &SlugEntry) -> bool {
    entry.target.as_ref().is_some_and(Target::forwards_path)
}

/// Finds the longest slug that remains when trailing text is cut off the path. The candidates are
/// looked up concurrently, so that they share one query.
async fn resolve_trimmed<'a>(
    duan: &Arc<Duan>,
    domain: DomainId,
    route: &str,
) -> Result<Option<ResolvedRoute<'a>>> {
    let candidates = trimmed_slugs(domain, route);
    let mut lookups = Vec::new();
    for candidate in &candidates {
        lookups.push(look_up_slug(duan, &candidate.slug));
    }
    let entries = try_join_all(lookups).await?;
    for (candidate, entry) in candidates.iter().zip(entries) {
        if let Some(entry) = entry {
            return Ok(Some(ResolvedRoute {
                entry,
                extra_path: "",
                is_peek: candidate.is_peek,
            }));
        }
    }
    Ok(None)
}

/// Looks up a path as a slug. A path that cannot be a slug is not found.
async fn look_up_path(duan: &Arc<Duan>, domain: DomainId, path: &str) -> Result<Option<SlugEntry>> {
    let Some(requested) = RequestedSlug::new(domain, path) else {
        return Ok(None);
    };
    look_up_slug(duan, &requested).await
}

/// Returns the slug from the in-memory cache, or else loads it in a batch with other cache misses.
async fn look_up_slug(duan: &Arc<Duan>, requested: &RequestedSlug) -> Result<Option<SlugEntry>> {
    let cached = duan.cache.slugs.get(requested);
    duan.metrics.count_cache_lookup(cached.is_some());
    if cached.is_some() {
        return Ok(cached);
    }
    let read = duan.visits.lookups.run(requested.clone(), duan, read_batch);
    // The load is boxed, so that the future of a cache hit has no room for a database call.
    let load = Box::pin(tokio::time::timeout(
        LOOKUP_TIMEOUT,
        duan.cache.slugs.load(requested, read),
    ));
    load.await
        .map_err(|_| Error::timed_out("the lookup of a slug"))?
}

/// Returns the entries of each slug's key, in the order of `slugs`.
async fn read_batch(duan: Arc<Duan>, slugs: Vec<RequestedSlug>) -> Result<Vec<Vec<SlugEntry>>> {
    // Without the database, a node cannot follow changes, and so cannot tell which of the entries
    // in Redis are still valid.
    if duan.redis.is_up() && !duan.store.is_unreachable() {
        return read_batch_through_redis(duan, slugs).await;
    }
    let keys = slugs.iter().map(RequestedSlug::key).collect();
    let from_database = read_from_database(&duan, keys).await?;
    let entries = slugs
        .iter()
        .map(|slug| from_database.get(slug.key()).cloned().unwrap_or_default())
        .collect();
    Ok(entries)
}

/// Reads the slugs from Redis, and those that it lacks from the database. The latter are then
/// written to Redis in the background.
async fn read_batch_through_redis(
    duan: Arc<Duan>,
    slugs: Vec<RequestedSlug>,
) -> Result<Vec<Vec<SlugEntry>>> {
    let from_redis = redis_tier::get(&duan, &slugs).await;
    // The change feed's position is taken before the query, so the rows are at least that new.
    let read_at = duan.cache.recent_changes.position();
    let missing_keys = slugs
        .iter()
        .zip(&from_redis)
        .filter(|(_, entries)| entries.is_none())
        .map(|(slug, _)| slug.key())
        .collect();
    let from_database = read_from_database(&duan, missing_keys).await?;

    let mut results = Vec::with_capacity(slugs.len());
    for (slug, entries) in slugs.iter().zip(from_redis) {
        let entries = entries.or_else(|| from_database.get(slug.key()).cloned());
        results.push(entries.unwrap_or_default());
    }

    let new_to_redis: Vec<KeyEntries> = from_database
        .into_iter()
        .map(|(key, entries)| KeyEntries { key, entries })
        .collect();
    tokio::spawn(async move { redis_tier::put(&duan, read_at, &new_to_redis).await });
    Ok(results)
}

/// Reads the entries of the keys in one query, and groups them by key. A link that the site's
/// policy forbids is marked as disabled.
async fn read_from_database(
    duan: &Duan,
    keys: Vec<&str>,
) -> Result<HashMap<String, Vec<SlugEntry>>> {
    let mut entries_by_key = HashMap::<String, Vec<SlugEntry>>::default();
    if keys.is_empty() {
        return Ok(entries_by_key);
    }
    let read = async {
        let mut db = duan.store.read_for(Purpose::Lookup).await?;
        store::links::slugs::find_for_visitors(&mut db, &keys).await
    };
    let outcome = tokio::time::timeout(LOOKUP_TIMEOUT, read).await;
    let rows = match outcome {
        Ok(rows) => rows?,
        Err(_) => {
            duan.store.reconnect(Purpose::Lookup);
            return Err(Error::timed_out("the query for slugs"));
        }
    };
    let site = duan.site();
    for KeyedEntry { key, mut entry } in rows {
        entry.apply_policy(&site.policy);
        entries_by_key.entry(key).or_default().push(entry);
    }
    Ok(entries_by_key)
}
