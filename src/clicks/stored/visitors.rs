//! Noticing a visitor's first click on a link that day, without keeping who they are.

use std::collections::BTreeMap;

use jiff::Timestamp;
use sha2::{Digest, Sha256};

use crate::clicks::enrich::Arrival;
use crate::clicks::single::day_of;
use crate::store::{self, Connection};
use crate::{Result, secret};

/// A salt outlives its day by this much, for clicks that are still in a journal.
const GRACE_SECONDS: i64 = 60 * 60;

pub fn first_day_with_salt(now: Timestamp) -> i64 {
    day_of(now.as_second() - GRACE_SECONDS)
}

/// Marks the first clicks among those of one day. Once its salt is gone, none can be told.
pub(super) async fn mark_first_clicks(
    db: &mut Connection,
    day: i64,
    arrivals: &mut [Arrival],
    now: Timestamp,
) -> Result<()> {
    if day < first_day_with_salt(now) || arrivals.iter().all(|arrival| arrival.fingerprint.is_none()) {
        return Ok(());
    }
    let salt = store::visitors::salt(db, day, &secret::random_bytes::<32>()?).await?;
    let mut earliest = BTreeMap::new();
    for (index, arrival) in arrivals.iter().enumerate() {
        let Some(fingerprint) = arrival.fingerprint else { continue };
        let digest = Sha256::new().chain_update(&salt).chain_update(fingerprint).finalize();
        earliest.entry((arrival.single.link, i64::from_le_bytes(digest.as_chunks().0[0]))).or_insert(index);
    }
    for visitor in store::visitors::insert_new(db, day, &Vec::from_iter(earliest.keys().copied())).await? {
        arrivals[earliest[&visitor]].single.is_first = true;
    }
    Ok(())
}
