//! What an import remembers of the rows that it has accepted, to check later rows against them.
//!
//! It holds only hashes, so that a million rows take little memory.

use std::hash::{BuildHasher, Hash};

use super::ImportedLink;
use crate::model::links::options::forwarding::MAX_SEGMENTS;
use crate::model::links::{Link, LinkId, UrlKey, slug};
use crate::model::site::DomainId;

/// The recent facts join the old ones once there are this many.
const MAX_RECENT_FACTS: usize = 50_000;

/// The rows that an import has accepted so far.
#[derive(Default)]
pub struct EarlierRows {
    /// Maps the hash of each recent [`Fact`] to the row that made it true.
    recent_facts: foldhash::HashMap<FactHash, EarlierRow>,
    /// The older facts, sorted by their hashes. A map of them would take three times the memory.
    old_facts: Vec<(FactHash, EarlierRow)>,
    /// The facts of the current batch, which are taken back if that is tried again.
    unconfirmed: Vec<FactHash>,
}

/// A hash of 64 bits. As a `u64`, its alignment would add padding to each entry.
type FactHash = [u8; 8];

#[derive(Clone, Copy)]
struct EarlierRow {
    fingerprint: Fingerprint,
    /// For [`Fact::HasSlugWithKey`], a hash of the slug as it is spelled.
    spelling: u32,
}

/// Something that can be true of an earlier row.
#[derive(Hash)]
pub enum Fact<'a> {
    /// It is the first to have a slug with this lookup key. Most rows need no other fact.
    HasSlugWithKey(DomainId, &'a str),
    /// It has this slug, after another row has had a case variant of it.
    HasCaseVariant(DomainId, &'a str),
    /// It has a slug that starts with this key and a slash.
    HasSlugBeneath(DomainId, &'a str),
    /// It forwards the paths beneath this key.
    ForwardsPath(DomainId, &'a str),
    /// It has no slug, and this hash.
    HasUrlKey(&'a UrlKey),
    /// It stands for this stored link.
    IsLink(LinkId),
}

/// Hashes of a row's content, by which a repeat is told from a contradiction.
#[derive(Clone, Copy, PartialEq)]
pub struct Fingerprint {
    pub destination: u32,
    pub details: u32,
}

impl EarlierRows {
    pub fn fingerprint(&self, row: &ImportedLink) -> Fingerprint {
        let content = &row.link.content;
        let options = &content.options;
        let has_options = *options != Default::default();
        let options = has_options.then(|| serde_json::to_string(options).ok());
        let details = (
            (&content.title, &content.tags, &content.external_id),
            (&content.notes, content.is_archived),
            (content.expires_at, content.redirect_status.code(), options),
            (
                &row.link.slug,
                &row.link.aliases,
                row.link.counts.clicks,
                row.is_closed,
            ),
        );
        Fingerprint {
            destination: self.hash(content.destination.as_str()) as u32,
            details: self.hash(details) as u32,
        }
    }

    /// Returns the first row of which the fact is true.
    pub fn find(&self, fact: Fact) -> Option<Fingerprint> {
        Some(self.get(self.hash(fact).to_le_bytes())?.fingerprint)
    }

    fn get(&self, hash: FactHash) -> Option<&EarlierRow> {
        self.recent_facts.get(&hash).or_else(|| {
            let index = self
                .old_facts
                .binary_search_by_key(&u64::from_le_bytes(hash), sort_key)
                .ok()?;
            self.old_facts.get(index).map(|(_, row)| row)
        })
    }

    pub fn contains(&self, fact: Fact) -> bool {
        self.find(fact).is_some()
    }

    /// Returns the row that has this slug as it is spelled.
    pub fn find_slug(&self, domain: DomainId, slug: &str) -> Option<Fingerprint> {
        let key_hash = self.hash(Fact::HasSlugWithKey(domain, &slug::key(slug)));
        let first = self.get(key_hash.to_le_bytes())?;
        if first.spelling == self.hash(slug) as u32 {
            return Some(first.fingerprint);
        }
        self.find(Fact::HasCaseVariant(domain, slug))
    }

    /// Returns a row that has this slug in any letter case.
    pub fn find_case_variant(&self, domain: DomainId, slug: &str) -> Option<Fingerprint> {
        self.find(Fact::HasSlugWithKey(domain, &slug::key(slug)))
    }

    pub fn record(&mut self, fact: Fact, fingerprint: Fingerprint) {
        self.insert(
            fact,
            EarlierRow {
                fingerprint,
                spelling: 0,
            },
        );
    }

    /// Adds a fact unless it is known already.
    fn insert(&mut self, fact: Fact, row: EarlierRow) {
        let hash = self.hash(fact).to_le_bytes();
        if self.get(hash).is_none() {
            self.recent_facts.insert(hash, row);
            self.unconfirmed.push(hash);
        }
    }

    /// Records the facts about the slugs of a row's link.
    pub fn record_slugs(&mut self, link: &Link, row: Fingerprint) {
        let domain = link.domain;
        for text in link.slugs().filter(|text| !text.is_empty()) {
            let key = slug::key(text);
            let spelling = self.hash(text.as_str()) as u32;
            self.insert(
                Fact::HasSlugWithKey(domain, &key),
                EarlierRow {
                    fingerprint: row,
                    spelling,
                },
            );
            if self.find_slug(domain, text).is_none() {
                self.record(Fact::HasCaseVariant(domain, text), row);
            }
            for parent in parent_keys(&key) {
                self.record(Fact::HasSlugBeneath(domain, parent), row);
            }
            if link.content.options.forward_path {
                self.record(Fact::ForwardsPath(domain, &key), row);
            }
        }
    }

    /// Keeps the facts of the current batch.
    pub fn confirm(&mut self) {
        self.unconfirmed.clear();
        if self.recent_facts.len() >= MAX_RECENT_FACTS {
            self.old_facts.extend(self.recent_facts.drain());
            self.old_facts.sort_unstable_by_key(sort_key);
        }
    }

    /// Takes back the facts of the current batch.
    pub fn roll_back(&mut self) {
        for hash in self.unconfirmed.drain(..) {
            self.recent_facts.remove(&hash);
        }
    }

    fn hash(&self, value: impl Hash) -> u64 {
        self.recent_facts.hasher().hash_one(value)
    }
}

/// Returns the keys that could forward their path to this one, such as `docs` for `docs/intro`.
pub fn parent_keys(key: &str) -> impl Iterator<Item = &str> {
    let slashes = key.match_indices('/').take(MAX_SEGMENTS);
    slashes.map(|(index, _)| &key[..index])
}

fn sort_key((hash, _): &(FactHash, EarlierRow)) -> u64 {
    u64::from_le_bytes(*hash)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn confirmed_facts_are_found_however_old_and_others_are_taken_back() {
        let row = |number: i64| Fingerprint {
            destination: number as u32,
            details: 0,
        };
        let count = 2 * MAX_RECENT_FACTS as i64 + 5;
        let mut rows = EarlierRows::default();
        for id in 0..count {
            rows.record(Fact::IsLink(LinkId(id)), row(id));
            rows.confirm();
        }
        rows.record(Fact::IsLink(LinkId(0)), row(1));
        rows.record(Fact::IsLink(LinkId(count)), row(count));
        rows.roll_back();
        assert!((0..count).all(|id| rows.find(Fact::IsLink(LinkId(id))) == Some(row(id))));
        assert!(!rows.contains(Fact::IsLink(LinkId(count))));
    }
}
