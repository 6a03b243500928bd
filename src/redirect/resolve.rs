//! From a request's route to a slug, through the cache.

use std::time::Duration;

use super::{RequestedSlug, SlugEntry, Target};
use crate::links::options::forwarding;
use crate::store::{self, Store};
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

pub(super) async fn resolve<'a>(duan: &Duan, route: &'a str) -> Result<Option<Found<'a>>> {
    let forwards = |entry: &SlugEntry| entry.target.as_ref().is_some_and(Target::forwards_path);

    let peeked = ["+", "%2B", "%2b"].into_iter().find_map(|plus| route.strip_suffix(plus));
    let exact = look_up(duan, route).await;
    if let Ok(Some(entry)) = exact {
        return Ok(Some(Found { entry, rest: "", is_peek: false }));
    }
    if let Some(slug) = peeked
        && let Ok(Some(entry)) = look_up(duan, slug).await
    {
        return Ok(Some(Found { entry, rest: "", is_peek: true }));
    }
    for (slug, rest) in forwarding::splits(route) {
        // While the database is away, a cached link goes on forwarding.
        let entry = if exact.is_ok() {
            look_up(duan, slug).await?
        } else {
            RequestedSlug::from_route(slug).and_then(|slug| duan.cache.get(&slug))
        };
        if let Some(entry) = entry.filter(forwards) {
            return Ok(Some(Found { entry, rest, is_peek: false }));
        }
    }
    exact.map(|_| None)
}

async fn look_up(duan: &Duan, route: &str) -> Result<Option<SlugEntry>> {
    let Some(requested) = RequestedSlug::from_route(route) else { return Ok(None) };
    let cached = duan.cache.get(&requested);
    duan.metrics.count_lookup(cached.is_some());
    if cached.is_some() {
        return Ok(cached);
    }
    let read = duan.lookups.run(requested.key().to_owned(), &duan.store, read_keys);
    // Boxed, so that a hit does not carry the state of a database call.
    let load = Box::pin(tokio::time::timeout(LOOKUP_TIMEOUT, duan.cache.load(&requested, read)));
    load.await.map_err(Error::internal)?
}

/// One query for all the keys that visitors are waiting for.
async fn read_keys(store: Store, keys: Vec<String>) -> Result<Vec<Vec<SlugEntry>>> {
    let read = async {
        store::slugs::with_keys(&mut store.read().await?, &Vec::from_iter(keys.iter().map(String::as_str)))
            .await
    };
    let found = tokio::time::timeout(LOOKUP_TIMEOUT, read).await.map_err(Error::internal)??;
    let mut by_key = foldhash::HashMap::<String, Vec<SlugEntry>>::default();
    found.into_iter().for_each(|(key, entry)| by_key.entry(key).or_default().push(entry));
    Ok(keys.iter().map(|key| by_key.get(key).cloned().unwrap_or_default()).collect())
}
