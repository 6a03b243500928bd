//! A table of slug keys and their entries, which stays within a number of bytes.
//!
//! It is split into shards, each with a lock, a hash index and a queue of [`Pages`]. To make room,
//! a shard takes the page at the front of its queue. Records that have had a hit move to the back,
//! and the others are evicted, as in the CLOCK algorithm. A record that was removed or replaced
//! only leaves the index, and keeps its memory until its page comes to the front.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::slice;
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::memory::KeyEntries;
use super::pages::{Address, End, Item, MAX_QUEUE_BYTES, Pages};
use super::record::{EncodedRecord, Record, Source};
use crate::model::links::{RequestedSlug, SlugEntry};

/// A shard is large enough for the largest link, and small enough that its index grows quickly.
const SHARD_BYTES: usize = 4 << 20;
const MAX_SHARDS: usize = 1024;
/// A record outlasts at most this many rounds of its queue without another hit.
const MAX_HITS: u8 = 3;

/// The keys whose slugs are cached.
pub(super) struct SlugTable {
    shards: Box<[Mutex<Shard>]>,
    hasher: RandomState,
}

/// The table has no room for another key unless it evicts one.
#[derive(Debug)]
pub(super) struct Full;

struct Shard {
    index: HashTable<Address>,
    pages: Pages,
    capacity_bytes: usize,
    hasher: RandomState,
}

impl SlugTable {
    /// Creates an empty table, which allocates its memory as it fills.
    pub fn new(capacity_bytes: usize) -> Self {
        let hasher = RandomState::default();
        let shard_count = (capacity_bytes / SHARD_BYTES).clamp(1, MAX_SHARDS);
        let new_shard = |_| {
            Mutex::new(Shard {
                index: HashTable::new(),
                pages: Pages::default(),
                capacity_bytes: MAX_QUEUE_BYTES.min(capacity_bytes / shard_count),
                hasher: hasher.clone(),
            })
        };
        Self {
            shards: (0..shard_count).map(new_shard).collect(),
            hasher,
        }
    }

    /// Returns the entry that the request means, if the table has it.
    pub fn get(&self, requested: &RequestedSlug) -> Option<SlugEntry> {
        let key = requested.key();
        let hash = self.hasher.hash_one(key.as_bytes());
        let mut shard = self.shard_for(hash);
        let address = shard.find(hash, key)?;
        let entry = shard.choose_entry(address, requested)?;
        let hits = shard.pages.hits_mut(address);
        if *hits < MAX_HITS {
            *hits += 1;
        }
        Some(entry)
    }

    /// Adds or replaces a key that a visitor asked for, and evicts others if there is no room.
    pub fn insert(&self, key: &str, record: EncodedRecord) {
        let item = Item {
            hits: 0,
            record: &record.bytes,
            unpacked: record.unpacked,
        };
        let hash = self.hasher.hash_one(key.as_bytes());
        let mut shard = self.shard_for(hash);
        shard.remove(hash, key);
        if shard.make_room_for(&item).is_ok() {
            shard.add(hash, End::Back, item);
        }
    }

    /// Adds a key that nobody has asked for yet, unless the table has it. It evicts nothing, and
    /// the key that was added last is among the first to be evicted.
    pub fn insert_into_spare_room(&self, key: &str, record: EncodedRecord) -> Result<(), Full> {
        let item = Item {
            hits: 0,
            record: &record.bytes,
            unpacked: record.unpacked,
        };
        let hash = self.hasher.hash_one(key.as_bytes());
        let mut shard = self.shard_for(hash);
        if shard.find(hash, key).is_some() {
            return Ok(());
        }
        if !shard.has_room_for(&item) {
            return Err(Full);
        }
        shard.add(hash, End::Front, item);
        Ok(())
    }

    pub fn remove(&self, key: &str) {
        let hash = self.hasher.hash_one(key.as_bytes());
        self.shard_for(hash).remove(hash, key);
    }

    /// Removes everything, and frees its memory.
    pub fn clear(&self) {
        for shard in &self.shards {
            let mut shard = lock(shard);
            shard.index = HashTable::new();
            shard.pages = Pages::default();
        }
    }

    /// Returns the memory that the table takes.
    pub fn heap_bytes(&self) -> usize {
        let shards = self.shards.iter();
        shards.map(|shard| lock(shard).heap_bytes()).sum()
    }

    /// Yields up to `limit` of the keys that came from lookups, preferring those with the most
    /// hits. Each item holds the keys of one shard, which are read only when it is asked for.
    pub fn looked_up_keys(&self, limit: usize) -> impl Iterator<Item = Vec<KeyEntries>> {
        let limit_per_shard = limit / self.shards.len();
        let shards = self.shards.iter();
        shards.map(move |shard| lock(shard).looked_up_keys(limit_per_shard))
    }

    fn shard_for(&self, hash: u64) -> MutexGuard<'_, Shard> {
        // The index uses the lowest and the highest bits of the hash, so these are from the middle.
        let middle_bits = (hash >> 32) as u16;
        lock(&self.shards[usize::from(middle_bits) % self.shards.len()])
    }
}

fn lock(shard: &Mutex<Shard>) -> MutexGuard<'_, Shard> {
    shard.lock().unwrap_or_else(PoisonError::into_inner)
}

fn key_at(pages: &Pages, address: Address) -> &[u8] {
    Record::decode_key(pages.record_bytes(address))
}

/// A record that [`Shard::looked_up_keys`] may return.
struct Candidate {
    address: Address,
    hits: u8,
}

impl Shard {
    fn find(&self, hash: u64, key: &str) -> Option<Address> {
        let has_key = |address: &Address| key_at(&self.pages, *address) == key.as_bytes();
        self.index.find(hash, has_key).copied()
    }

    fn record_at(&self, address: Address) -> Option<Record<'_>> {
        Record::take_from(&mut self.pages.record_bytes(address))
    }

    /// Picks the entry that the request means from those of the record at `address`.
    fn choose_entry(&self, address: Address, requested: &RequestedSlug) -> Option<SlugEntry> {
        let record = self.record_at(address)?;
        let entry = match record.packed {
            Some(packed) => {
                let entry = packed.unpack()?;
                requested.choose(slice::from_ref(&entry))?;
                entry
            }
            None => {
                let entries = self.pages.unpacked_entries(address);
                requested.choose(entries)?.clone()
            }
        };
        let is_certain = record.source == Source::Lookup || requested.is_exactly(&entry.slug);
        is_certain.then_some(entry)
    }

    /// Adds an item whose key the index does not have.
    fn add(&mut self, hash: u64, end: End, item: Item) {
        let address = self.pages.append(end, item);
        self.index.insert_unique(hash, address, |address| {
            self.hasher.hash_one(key_at(&self.pages, *address))
        });
    }

    fn remove(&mut self, hash: u64, key: &str) {
        let has_key = |address: &Address| key_at(&self.pages, *address) == key.as_bytes();
        if let Ok(found) = self.index.find_entry(hash, has_key) {
            found.remove();
        }
    }

    fn heap_bytes(&self) -> usize {
        self.index.allocation_size() + self.pages.heap_bytes()
    }

    fn has_room_for(&self, item: &Item) -> bool {
        // An index that is full doubles its size.
        let is_index_full = self.index.len() == self.index.capacity();
        let index_growth = if is_index_full {
            self.index.allocation_size()
        } else {
            0
        };
        self.heap_bytes() + index_growth + item.max_heap_bytes() <= self.capacity_bytes
    }

    /// Evicts records until the item fits. Fails for an item that would take most of the shard.
    fn make_room_for(&mut self, item: &Item) -> Result<(), Full> {
        if item.max_heap_bytes() > self.capacity_bytes / 4 * 3 {
            return Err(Full);
        }
        while !self.has_room_for(item) {
            self.recycle_front_page()?;
        }
        Ok(())
    }

    /// Frees the page at the front. Each of its records that has a hit spends it to move to the
    /// back, and the others are evicted.
    fn recycle_front_page(&mut self) -> Result<(), Full> {
        let page = self.pages.pop_front().ok_or(Full)?;
        page.drain(|address, mut item| {
            let hash = self.hasher.hash_one(Record::decode_key(item.record));
            let Ok(mut indexed) = self.index.find_entry(hash, |other| *other == address) else {
                // The record has been removed or replaced.
                return;
            };
            if item.hits == 0 {
                indexed.remove();
            } else {
                item.hits -= 1;
                *indexed.get_mut() = self.pages.append(End::Back, item);
            }
        });
        Ok(())
    }

    fn looked_up_keys(&mut self, limit: usize) -> Vec<KeyEntries> {
        let mut candidates = Vec::new();
        for &address in &self.index {
            let source = self.record_at(address).map(|record| record.source);
            if source == Some(Source::Lookup) {
                let hits = *self.pages.hits_mut(address);
                candidates.push(Candidate { address, hits });
            }
        }
        candidates.sort_unstable_by_key(|candidate| Reverse(candidate.hits));
        candidates
            .iter()
            .take(limit)
            .filter_map(|candidate| self.key_entries_at(candidate.address))
            .collect()
    }

    fn key_entries_at(&self, address: Address) -> Option<KeyEntries> {
        let record = self.record_at(address)?;
        let entries = match record.packed {
            Some(packed) => vec![packed.unpack()?],
            None => self.pages.unpacked_entries(address).to_vec(),
        };
        Some(KeyEntries {
            key: record.key.to_owned(),
            entries,
        })
    }
}

#[cfg(test)]
mod tests;
