//! Counts visits to slugs that no link has. Memory stays bounded, whatever a scanner requests.

use std::cmp::Reverse;
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use jiff::SignedDuration;

use crate::model::links::{RequestedSlug, Slug, UnknownSlug};
use crate::model::site::DomainId;
use crate::{Duan, Result, store};

const MAX_SLUGS_IN_MEMORY: usize = 4096;
/// Longer slugs are not counted.
const MAX_SLUG_BYTES: usize = 200;
/// Only this many of the most visited slugs are written each time that the counts are stored.
const MAX_SLUGS_PER_WRITE: usize = 100;
const MAX_SLUGS_IN_DATABASE: i64 = 500;
/// How long the database remembers an unknown slug.
const RETENTION: SignedDuration = SignedDuration::from_hours(30 * 24);

/// The visits to unknown slugs that this process has not yet written to the database.
#[derive(Default)]
pub struct UnknownSlugs(Mutex<HashMap<CountKey, UnknownSlug>>);

#[derive(PartialEq, Eq, Hash)]
struct CountKey {
    domain: DomainId,
    /// The slug without letter case or trailing punctuation, so that variants share one count.
    slug_key: String,
}

impl UnknownSlugs {
    /// Counts one visit to a slug that was not found.
    pub(super) fn count(&self, domain: DomainId, requested: &RequestedSlug) {
        let slug = requested.without_trailing_noise();
        if slug.len() > MAX_SLUG_BYTES {
            return;
        }
        let mut counts = self.lock();
        // When the map is full, every slug loses one visit, as in the Misra-Gries algorithm. That
        // evicts the rare slugs and keeps the frequent ones.
        if counts.len() >= MAX_SLUGS_IN_MEMORY {
            counts.retain(|_, unknown| {
                unknown.visits -= 1;
                unknown.visits > 0
            });
        }
        let key = CountKey {
            domain,
            slug_key: requested.key().to_owned(),
        };
        let unknown = counts.entry(key).or_insert_with(|| UnknownSlug {
            domain,
            slug: slug.to_owned(),
            visits: 0,
        });
        unknown.visits += 1;
    }

    /// Adds the most visited slugs to the database, and resets the counts in memory. Slugs that
    /// could not be given to a link are left out.
    pub(crate) async fn flush(&self, duan: &Duan) -> Result<()> {
        let counts = std::mem::take(&mut *self.lock());
        let mut slugs: Vec<UnknownSlug> = counts
            .into_values()
            .filter(|unknown| Slug::custom(&unknown.slug).is_ok())
            .collect();
        if slugs.is_empty() {
            return Ok(());
        }
        slugs.sort_unstable_by_key(|unknown| Reverse(unknown.visits));
        slugs.truncate(MAX_SLUGS_PER_WRITE);

        let mut db = duan.store.write().await?;
        store::links::unknown_slugs::add(&mut db, &slugs, duan.now()).await?;
        let cutoff = duan.now() - RETENTION;
        store::links::unknown_slugs::trim(&mut db, cutoff, MAX_SLUGS_IN_DATABASE).await?;
        db.commit().await?;
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<CountKey, UnknownSlug>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scanner_neither_fills_memory_nor_hides_a_wanted_slug() {
        let unknown = UnknownSlugs::default();
        let visit = |path: &str| {
            let requested = RequestedSlug::new(DomainId::DEFAULT, path).unwrap();
            unknown.count(DomainId::DEFAULT, &requested);
        };
        for number in 0..100_000 {
            visit(&format!("/scan{number}"));
            if number % 100 == 0 {
                visit("/Menu");
            }
        }
        let counts = unknown.lock();
        assert!(counts.len() <= MAX_SLUGS_IN_MEMORY);
        let menu = CountKey {
            domain: DomainId::DEFAULT,
            slug_key: "menu".to_owned(),
        };
        assert!((950..=1000).contains(&counts[&menu].visits));
    }
}
