//! Stores past clicks that were imported from the log of another link shortener.

use std::collections::HashSet;

use super::enrich::Enricher;
use super::{JournalRecord, stored};
use crate::model::clicks::batch::EnrichedClick;
use crate::model::clicks::click::day_of;
use crate::store::Connection;
use crate::{Duan, Result};

/// Enriches imported clicks and adds them to the statistics, within the caller's transaction.
pub async fn add_imported_clicks(
    duan: &Duan,
    db: &mut Connection,
    records: &[JournalRecord<'_>],
) -> Result<()> {
    let mut enricher = Enricher::new(&duan.clicks.geoip);
    for record in records {
        enricher.add(record);
    }
    let mut batch = enricher.finish();
    mark_first_clicks_within_batch(&mut batch.clicks);
    stored::add(db, batch, duan.now()).await?;
    Ok(())
}

/// Marks each visitor's first click of a day. The salts of past days are gone, so visitors can be
/// told apart only within this batch. The fingerprints are removed, so that storing the batch does
/// not compare them with stored hashes.
fn mark_first_clicks_within_batch(clicks: &mut [EnrichedClick]) {
    let mut seen = HashSet::new();
    for click in clicks {
        click.is_first = match click.fingerprint.take() {
            Some(fingerprint) => seen.insert((day_of(click.second), fingerprint)),
            None => false,
        };
    }
}
