//! Noticing a visitor's first click on a link that day, without keeping who they are.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::add::Run;
use crate::Result;
use crate::model::clicks::batch::EnrichedClick;
use crate::model::clicks::click::day_of;
use crate::model::links::LinkId;
use crate::model::secret;
use crate::store::clicks::visitors::Bucket;
use crate::store::{self, Connection};

/// A salt outlives its day by this much, for clicks that are still in a journal.
const GRACE_SECONDS: i64 = 60 * 60;
/// So that a row fits within a page of SQLite's.
const BUCKET_SIZE: usize = 120;
/// Read for every link at once. Only a busier link takes a query of its own.
const FIRST_BUCKETS: i64 = 8;

pub fn first_day_with_salt(now: Timestamp) -> i64 {
    day_of(now.as_second() - GRACE_SECONDS)
}

/// Marks the first clicks among those of one day. Once its salt is gone, none can be told.
pub(super) async fn mark_first_clicks(
    db: &mut Connection,
    day: i64,
    runs: &[Run<'_>],
    clicks: &mut [EnrichedClick],
    now: Timestamp,
) -> Result<()> {
    if day < first_day_with_salt(now) || clicks.iter().all(|click| click.fingerprint.is_none()) {
        return Ok(());
    }
    let salt = store::clicks::visitors::salt(db, day, &secret::random_bytes::<32>()?).await?;
    let salted = |fingerprint: [u8; 12]| {
        u64::from_le_bytes(
            Sha256::new()
                .chain_update(&salt)
                .chain_update(fingerprint)
                .finalize()
                .as_chunks()
                .0[0],
        )
    };
    let (links, mut known, mut changed) = (
        Vec::from_iter(runs.iter().map(|run| run[0].0)),
        HashMap::<LinkId, Seen>::default(),
        Vec::new(),
    );
    for bucket in store::clicks::visitors::first_buckets(db, day, &links, FIRST_BUCKETS).await? {
        known.entry(bucket.link).or_default().take(bucket);
    }
    for (link, run) in links.into_iter().zip(runs) {
        let mut seen = known.remove(&link).unwrap_or_default();
        let mut visits = Vec::from_iter(
            run.iter()
                .filter_map(|(_, place)| Some((salted(clicks[*place].fingerprint?), *place))),
        );
        visits.sort_unstable();
        visits.dedup_by_key(|(hash, _)| *hash);
        let needed = visits
            .iter()
            .map(|(hash, _)| seen.bucket_of(*hash))
            .collect();
        seen.load(db, day, link, needed).await?;
        for (hash, place) in visits {
            clicks[place].is_first = seen.insert(hash);
        }
        if seen
            .buckets
            .values()
            .any(|hashes| hashes.len() > BUCKET_SIZE)
        {
            seen.load(db, day, link, (0..1 << seen.bits).collect())
                .await?;
            seen.spread();
        }
        changed.extend(seen.into_changed(link));
    }
    Ok(store::clicks::visitors::put(db, day, changed).await?)
}

/// As many of one link's buckets as were needed, each in order.
#[derive(Default)]
struct Seen {
    bits: u32,
    buckets: BTreeMap<i64, Vec<u64>>,
    changed: BTreeSet<i64>,
}

impl Seen {
    fn bucket_of(&self, hash: u64) -> i64 {
        hash.checked_shr(u64::BITS - self.bits).unwrap_or(0) as i64
    }

    fn take(&mut self, bucket: Bucket) {
        self.bits = bucket.bits as u32;
        // One that is here already may have gained hashes.
        let hashes = bucket
            .hashes
            .as_chunks()
            .0
            .iter()
            .map(|bytes| u64::from_le_bytes(*bytes));
        self.buckets
            .entry(bucket.number)
            .or_insert_with(|| hashes.collect());
    }

    async fn load(
        &mut self,
        db: &mut Connection,
        day: i64,
        link: LinkId,
        mut numbers: Vec<i64>,
    ) -> Result<()> {
        numbers.retain(|number| *number >= FIRST_BUCKETS && !self.buckets.contains_key(number));
        numbers.dedup();
        store::clicks::visitors::buckets(db, day, link, &numbers)
            .await?
            .into_iter()
            .for_each(|bucket| self.take(bucket));
        Ok(())
    }

    /// False if it was there already.
    fn insert(&mut self, hash: u64) -> bool {
        let number = self.bucket_of(hash);
        let hashes = self.buckets.entry(number).or_default();
        let Err(place) = hashes.binary_search(&hash) else {
            return false;
        };
        hashes.insert(place, hash);
        self.changed.insert(number);
        true
    }

    /// Over more buckets, which are then at most half full on average.
    fn spread(&mut self) {
        let hashes = Vec::from_iter(std::mem::take(&mut self.buckets).into_values().flatten());
        self.bits = (2 * hashes.len())
            .div_ceil(BUCKET_SIZE)
            .next_power_of_two()
            .ilog2()
            .max(self.bits + 1);
        self.changed = (0..1 << self.bits).collect();
        hashes.into_iter().for_each(|hash| _ = self.insert(hash));
    }

    fn into_changed(mut self, link: LinkId) -> impl Iterator<Item = Bucket> {
        self.changed.into_iter().map(move |number| {
            let hashes = self
                .buckets
                .remove(&number)
                .unwrap_or_default()
                .into_iter()
                .flat_map(u64::to_le_bytes)
                .collect();
            Bucket {
                link,
                number,
                bits: self.bits.into(),
                hashes,
            }
        })
    }
}
