//! From a request's route to a slug, through the cache.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use futures_util::future::try_join_all;

use crate::cache::redis_tier;
use crate::model::links::options::forwarding;
use crate::model::links::trimming::trimmed_slugs;
use crate::model::links::{RequestedSlug, SlugEntry, Target};
use crate::model::site::DomainId;
use crate::store::{self, Purpose};
use crate::{Duan, Error, Result};

/// A visitor is told to try again rather than kept waiting for a database that hangs.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(3);

pub(super) struct Found<'a> {
    pub entry: SlugEntry,
    /// Of the path, for a link that forwards it.
    pub rest: &'a str,
    /// The slug was followed by a plus, which asks where it leads.
    pub is_peek: bool,
}

pub(super) async fn resolve<'a>(
    duan: &Arc<Duan>,
    domain: DomainId,
    route: &'a str,
) -> Result<Option<Found<'a>>> {
    let forwards = |entry: &SlugEntry| entry.target.as_ref().is_some_and(Target::forwards_path);

    let peeked = ["+", "%2B", "%2b"]
        .into_iter()
        .find_map(|plus| route.strip_suffix(plus));
    let exact = look_up(duan, domain, route).await;
    if let Ok(Some(entry)) = exact {
        return Ok(Some(Found {
            entry,
            rest: "",
            is_peek: false,
        }));
    }
    if let Some(slug) = peeked
        && let Some(entry) = look_up(duan, domain, slug).await?
    {
        return Ok(Some(Found {
            entry,
            rest: "",
            is_peek: true,
        }));
    }
    for (slug, rest) in forwarding::splits(route) {
        // While the database is away, a cached link goes on forwarding.
        let entry = if exact.is_ok() {
            look_up(duan, domain, slug).await?
        } else {
            RequestedSlug::new(domain, slug).and_then(|slug| duan.cache.slugs.get(&slug))
        };
        if let Some(entry) = entry.filter(forwards) {
            return Ok(Some(Found {
                entry,
                rest,
                is_peek: false,
            }));
        }
    }
    exact?;
    Box::pin(resolve_trimmed(duan, domain, route)).await
}

/// Looks all the trimmed slugs up together, so that they share one query.
async fn resolve_trimmed<'a>(
    duan: &Arc<Duan>,
    domain: DomainId,
    route: &str,
) -> Result<Option<Found<'a>>> {
    let candidates = trimmed_slugs(domain, route);
    let mut lookups = Vec::new();
    for candidate in &candidates {
        lookups.push(look_up_slug(duan, &candidate.slug));
    }
    let entries = try_join_all(lookups).await?;
    for (candidate, entry) in candidates.iter().zip(entries) {
        if let Some(entry) = entry {
            return Ok(Some(Found {
                entry,
                rest: "",
                is_peek: candidate.is_peek,
            }));
        }
    }
    Ok(None)
}

async fn look_up(duan: &Arc<Duan>, domain: DomainId, route: &str) -> Result<Option<SlugEntry>> {
    let Some(requested) = RequestedSlug::new(domain, route) else {
        return Ok(None);
    };
    look_up_slug(duan, &requested).await
}

async fn look_up_slug(duan: &Arc<Duan>, requested: &RequestedSlug) -> Result<Option<SlugEntry>> {
    let cached = duan.cache.slugs.get(requested);
    duan.metrics.count_lookup(cached.is_some());
    if cached.is_some() {
        return Ok(cached);
    }
    let read = duan.visits.lookups.run(requested.clone(), duan, read_slugs);
    // Boxed, so that a hit does not carry the state of a database call.
    let load = Box::pin(tokio::time::timeout(
        LOOKUP_TIMEOUT,
        duan.cache.slugs.load(requested, read),
    ));
    load.await.map_err(Error::internal)?
}

/// One query for all the slugs that visitors are waiting for, and that Redis lacks.
async fn read_slugs(duan: Arc<Duan>, wanted: Vec<RequestedSlug>) -> Result<Vec<Vec<SlugEntry>>> {
    // A node that cannot follow changes cannot tell what still holds.
    if !duan.redis.is_up() || duan.store.is_away() {
        let stored = read_stored(&duan, wanted.iter().map(RequestedSlug::key).collect()).await?;
        return Ok(wanted
            .iter()
            .map(|slug| stored.get(slug.key()).cloned().unwrap_or_default())
            .collect());
    }
    let (shared, read_at) = (
        redis_tier::get(&duan, &wanted).await,
        duan.cache.recent_changes.position(),
    );
    let lacking = Vec::from_iter(
        wanted
            .iter()
            .zip(&shared)
            .filter(|(_, shared)| shared.is_none())
            .map(|(slug, _)| slug.key()),
    );
    let stored = read_stored(&duan, lacking).await?;
    let entries = wanted
        .iter()
        .zip(shared)
        .map(|(slug, shared)| {
            shared
                .or_else(|| stored.get(slug.key()).cloned())
                .unwrap_or_default()
        })
        .collect();
    let fresh = Vec::from_iter(
        stored
            .into_iter()
            .map(|(key, entries)| (key, entries.into())),
    );
    tokio::spawn(async move { redis_tier::put(&duan, read_at, &fresh).await });
    Ok(entries)
}

async fn read_stored(duan: &Duan, keys: Vec<&str>) -> Result<HashMap<String, Vec<SlugEntry>>> {
    let mut by_key = HashMap::<String, Vec<SlugEntry>>::default();
    if keys.is_empty() {
        return Ok(by_key);
    }
    let read = async {
        store::links::slugs::with_keys(&mut duan.store.read_for(Purpose::Lookup).await?, &keys)
            .await
    };
    let found = tokio::time::timeout(LOOKUP_TIMEOUT, read).await;
    let found = found
        .inspect_err(|_| duan.store.reconnect(Purpose::Lookup))
        .map_err(Error::internal)??;
    let site = duan.site();
    for (key, mut entry) in found {
        if let Some(target) = &mut entry.target {
            target.is_disabled |= site.policy.bars(
                target.location.to_str().unwrap_or_default(),
                target.options.as_deref(),
            );
        }
        by_key.entry(key).or_default().push(entry);
    }
    Ok(by_key)
}
