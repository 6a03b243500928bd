//! Detects each visitor's first click on a link and UTC day, without storing who the visitor is.
//!
//! The database holds a hash of each visitor's fingerprint, salted with a random value that is
//! deleted soon after its day. A link's hashes are divided into buckets by their leading bits, so
//! that a batch reads and writes only the buckets that its own hashes fall into.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use foldhash::HashMap;
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::link_group::LinkGroup;
use crate::Result;
use crate::clicks::enrich::truncate_hash;
use crate::model::clicks::batch::{EnrichedClick, Fingerprint};
use crate::model::clicks::click::day_of;
use crate::model::links::LinkId;
use crate::model::secret;
use crate::store::clicks::visitors::Bucket;
use crate::store::{self, Connection};

const SALT_BYTES: usize = 32;
/// A salt outlives its day by this much, for the sake of clicks that are still in a journal.
const SALT_GRACE_SECONDS: i64 = 60 * 60;
/// A bucket holds at most this many hashes, so that its row fits within one page of SQLite.
const BUCKET_CAPACITY: usize = 120;
/// The buckets with a number below this are read for all links in one query. Only a busy link has
/// more buckets, and needs a query of its own.
const PRELOADED_BUCKETS: i64 = 8;

/// Returns the earliest UTC day whose salt is still retained.
pub fn first_day_with_salt(now: Timestamp) -> i64 {
    day_of(now.as_second() - SALT_GRACE_SECONDS)
}

/// Sets `is_first` on the clicks in `groups` whose visitors are new for their link on `day`, and
/// stores those visitors' hashes. Once the day's salt has expired, no click is marked.
pub(super) async fn mark_first_clicks(
    db: &mut Connection,
    day: i64,
    groups: &[LinkGroup<'_>],
    clicks: &mut [EnrichedClick],
    now: Timestamp,
) -> Result<()> {
    if day < first_day_with_salt(now) || clicks.iter().all(|click| click.fingerprint.is_none()) {
        return Ok(());
    }
    let new_salt = secret::random_bytes::<SALT_BYTES>()?;
    let salt = store::clicks::visitors::get_or_insert_salt(db, day, &new_salt).await?;
    let mut preloaded = preload_visitor_sets(db, day, groups).await?;

    let mut changed_buckets = Vec::new();
    for group in groups {
        let link = group.link;
        let mut visitors = preloaded.remove(&link).unwrap_or_default();
        let candidates = earliest_click_of_each_visitor(group, clicks, &salt);
        let needed_buckets = candidates
            .iter()
            .map(|candidate| visitors.bucket_number(candidate.hash))
            .collect();
        visitors.load(db, day, link, needed_buckets).await?;
        for candidate in candidates {
            clicks[candidate.index].is_first = visitors.insert(candidate.hash);
        }
        if visitors.has_overfull_bucket() {
            let all_buckets = visitors.all_bucket_numbers().collect();
            visitors.load(db, day, link, all_buckets).await?;
            visitors.grow();
        }
        changed_buckets.extend(visitors.into_changed_buckets(link));
    }
    Ok(store::clicks::visitors::upsert_buckets(db, day, changed_buckets).await?)
}

/// Reads the [`PRELOADED_BUCKETS`] of the groups' links.
async fn preload_visitor_sets(
    db: &mut Connection,
    day: i64,
    groups: &[LinkGroup<'_>],
) -> Result<HashMap<LinkId, VisitorSet>> {
    let links: Vec<LinkId> = groups.iter().map(|group| group.link).collect();
    let buckets =
        store::clicks::visitors::first_buckets(db, day, &links, PRELOADED_BUCKETS).await?;
    let mut sets: HashMap<LinkId, VisitorSet> = HashMap::default();
    for bucket in buckets {
        sets.entry(bucket.link).or_default().add_stored(bucket);
    }
    Ok(sets)
}

/// A click with the salted hash of its visitor.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct HashedClick {
    hash: u64,
    /// The click's index in the slice of clicks.
    index: usize,
}

/// Returns each visitor's earliest click in the group, sorted by hash. Clicks without a
/// fingerprint, such as those of bots, are left out.
fn earliest_click_of_each_visitor(
    group: &LinkGroup,
    clicks: &[EnrichedClick],
    salt: &[u8],
) -> Vec<HashedClick> {
    let mut hashed = Vec::new();
    for position in group.positions {
        let index = position.index;
        if let Some(fingerprint) = clicks[index].fingerprint {
            let hash = salted_hash(salt, fingerprint);
            hashed.push(HashedClick { hash, index });
        }
    }
    hashed.sort_unstable();
    hashed.dedup_by_key(|click| click.hash);
    hashed
}

fn salted_hash(salt: &[u8], fingerprint: Fingerprint) -> u64 {
    let hash = Sha256::new()
        .chain_update(salt)
        .chain_update(fingerprint)
        .finalize();
    u64::from_le_bytes(truncate_hash(hash.into()))
}

/// The visitor hashes of one link and day, as far as their buckets have been loaded.
#[derive(Default)]
struct VisitorSet {
    /// How many leading bits of a hash make up the number of its bucket.
    bits: u32,
    /// The sorted hashes of each loaded bucket, by its number.
    buckets: BTreeMap<i64, Vec<u64>>,
    /// The numbers of the buckets that have to be written back.
    changed: BTreeSet<i64>,
}

impl VisitorSet {
    fn bucket_number(&self, hash: u64) -> i64 {
        // With zero bits the shift overflows, and there is only bucket 0.
        hash.checked_shr(u64::BITS - self.bits).unwrap_or(0) as i64
    }

    fn all_bucket_numbers(&self) -> Range<i64> {
        0..1 << self.bits
    }

    fn has_overfull_bucket(&self) -> bool {
        self.buckets
            .values()
            .any(|hashes| hashes.len() > BUCKET_CAPACITY)
    }

    /// Adds a bucket that was read from the database. If the bucket is loaded already, the loaded
    /// copy stays, because it may have gained hashes.
    fn add_stored(&mut self, bucket: Bucket) {
        self.bits = bucket.bits as u32;
        self.buckets.entry(bucket.number).or_insert_with(|| {
            let (hashes, _remainder) = bucket.hashes.as_chunks();
            hashes.iter().copied().map(u64::from_le_bytes).collect()
        });
    }

    /// Loads the buckets with these sorted numbers, apart from those that have been read already.
    async fn load(
        &mut self,
        db: &mut Connection,
        day: i64,
        link: LinkId,
        mut numbers: Vec<i64>,
    ) -> Result<()> {
        numbers.retain(|number| *number >= PRELOADED_BUCKETS && !self.buckets.contains_key(number));
        numbers.dedup();
        for bucket in store::clicks::visitors::buckets_by_number(db, day, link, &numbers).await? {
            self.add_stored(bucket);
        }
        Ok(())
    }

    /// Inserts a hash, whose bucket must have been loaded, and returns whether the hash is new.
    fn insert(&mut self, hash: u64) -> bool {
        let number = self.bucket_number(hash);
        let hashes = self.buckets.entry(number).or_default();
        let Err(index) = hashes.binary_search(&hash) else {
            return false;
        };
        hashes.insert(index, hash);
        self.changed.insert(number);
        true
    }

    /// Spreads the hashes over at least twice as many buckets, which are then at most half full on
    /// average. All buckets must have been loaded.
    fn grow(&mut self) {
        let old_buckets = std::mem::take(&mut self.buckets);
        let hashes: Vec<u64> = old_buckets.into_values().flatten().collect();
        let needed_buckets = (2 * hashes.len()).div_ceil(BUCKET_CAPACITY);
        let needed_bits = needed_buckets.next_power_of_two().ilog2();
        self.bits = needed_bits.max(self.bits + 1);
        // Empty buckets are written too, so that every old row is replaced.
        self.changed = self.all_bucket_numbers().collect();
        for hash in hashes {
            self.insert(hash);
        }
    }

    /// Packs the buckets that have to be written back.
    fn into_changed_buckets(mut self, link: LinkId) -> impl Iterator<Item = Bucket> {
        self.changed.into_iter().map(move |number| {
            let hashes = self.buckets.remove(&number).unwrap_or_default();
            Bucket {
                link,
                number,
                bits: self.bits.into(),
                hashes: hashes.into_iter().flat_map(u64::to_le_bytes).collect(),
            }
        })
    }
}
