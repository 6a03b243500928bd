//! Counting visits to slugs that no link has, in bounded memory whatever a scanner asks for.

use std::cmp::Reverse;
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use jiff::SignedDuration;

use crate::model::links::{RequestedSlug, Slug, UnknownSlug};
use crate::model::site::DomainId;
use crate::{Duan, Result, store};

const MAX_COUNTED: usize = 4096;
const MAX_BYTES: usize = 200;
/// Of those that were counted since the last time.
const STORED_AT_ONCE: usize = 100;
const MAX_STORED: i64 = 500;
const MEMORY: SignedDuration = SignedDuration::from_hours(30 * 24);

type Counts = HashMap<(DomainId, String), UnknownSlug>;

#[derive(Default)]
pub struct UnknownSlugs(Mutex<Counts>);

impl UnknownSlugs {
    pub(super) fn count(&self, domain: DomainId, requested: &RequestedSlug) {
        let slug = requested.without_noise();
        if slug.len() > MAX_BYTES {
            return;
        }
        let mut counts = self.lock();
        // All lose one visit, as in Misra and Gries's count: what is frequent stays.
        if counts.len() >= MAX_COUNTED {
            counts.retain(|_, unknown| {
                unknown.visits -= 1;
                unknown.visits > 0
            });
        }
        let blank = || UnknownSlug {
            domain,
            slug: slug.to_owned(),
            visits: 0,
        };
        counts
            .entry((domain, requested.key().to_owned()))
            .or_insert_with(blank)
            .visits += 1;
    }

    /// Adds the most visited to the database, and counts from nothing.
    pub(crate) async fn store(&self, duan: &Duan) -> Result<()> {
        let mut slugs = Vec::from_iter(std::mem::take(&mut *self.lock()).into_values());
        slugs.retain(|unknown| Slug::custom(&unknown.slug).is_ok());
        if slugs.is_empty() {
            return Ok(());
        }
        slugs.sort_unstable_by_key(|unknown| Reverse(unknown.visits));
        slugs.truncate(STORED_AT_ONCE);
        let mut db = duan.store.write().await?;
        store::links::unknown_slugs::add(&mut db, &slugs, duan.now()).await?;
        store::links::unknown_slugs::trim(&mut db, duan.now() - MEMORY, MAX_STORED).await?;
        Ok(db.commit().await?)
    }

    fn lock(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scanner_neither_fills_memory_nor_hides_a_wanted_slug() {
        let unknown = UnknownSlugs::default();
        let visit = |slug: &str| {
            unknown.count(
                DomainId::DEFAULT,
                &RequestedSlug::new(DomainId::DEFAULT, slug).unwrap(),
            )
        };
        for number in 0..100_000 {
            visit(&format!("/scan{number}"));
            if number % 100 == 0 {
                visit("/Menu");
            }
        }
        let counts = unknown.lock();
        assert!(counts.len() <= MAX_COUNTED);
        assert!((950..=1000).contains(&counts[&(DomainId::DEFAULT, "menu".to_owned())].visits));
    }
}
