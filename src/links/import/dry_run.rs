//! What a dry run of an import remembers from one batch to the next, in place of the database.

use std::hash::{BuildHasher, Hash};

use crate::model::links::UrlKey;
use crate::model::site::DomainId;

/// What a dry run would have stored so far. It holds only 64-bit hashes, to stay small.
#[derive(Default)]
pub struct DryRun {
    /// Maps the hash of each slug to the hash of its destination. For a row without a slug, the
    /// key is made from the row's URL hash, and the value is unused.
    seen: foldhash::HashMap<u64, u64>,
    /// How many links would have been created.
    pub(super) created_count: i64,
}

impl DryRun {
    /// Remembers that a slug would lead to `url`.
    pub(super) fn record_slug(&mut self, domain: DomainId, slug: &str, url: &str) {
        self.seen.insert(self.hash((domain, slug)), self.hash(url));
    }

    /// Whether a recorded slug leads to `url`. Returns `None` if the slug has not been recorded.
    pub(super) fn slug_leads_to(&self, domain: DomainId, slug: &str, url: &str) -> Option<bool> {
        let destination_hash = self.seen.get(&self.hash((domain, slug)))?;
        Some(*destination_hash == self.hash(url))
    }

    /// Whether an earlier row without a slug would have made a link to this URL.
    pub(super) fn has_url(&self, key: &UrlKey) -> bool {
        self.seen.contains_key(&self.hash(key))
    }

    /// Remembers the URL of a row that has no slug.
    pub(super) fn record_url(&mut self, key: &UrlKey) {
        self.seen.insert(self.hash(key), 0);
    }

    fn hash(&self, value: impl Hash) -> u64 {
        self.seen.hasher().hash_one(value)
    }
}
