//! Stores clicks of the past, such as those in the log of another link shortener.

use super::JournalRecord;
use super::append::PlacedBatch;
use super::enrich::Enricher;
use super::placement_cache::PlacementCache;
use super::salts::Salts;
use crate::model::clicks::batch::ClickBatch;
use crate::store::Connection;
use crate::{Duan, Result};

/// Enriches imported clicks, and stores them as [`add_past_clicks`] does. The salts of past days
/// are gone, so visitors are told apart only within one call.
pub async fn add_imported_clicks(
    duan: &Duan,
    db: &mut Connection,
    records: &[JournalRecord<'_>],
) -> Result<()> {
    let salts = Salts::temporary()?;
    let mut enricher = Enricher::new(&duan.clicks.geoip, &salts);
    for record in records {
        enricher.add(record);
    }
    add_past_clicks(db, &enricher.finish().batch).await
}

/// Appends clicks to the tail within the caller's transaction. No webhook is sent them.
pub async fn add_past_clicks(db: &mut Connection, batch: &ClickBatch) -> Result<()> {
    let is_for_webhooks = false;
    // The caller may have changed links and may yet roll back, so nothing is remembered.
    let placed = PlacedBatch::look_up(db, batch, &mut PlacementCache::default()).await?;
    placed.append(db, is_for_webhooks).await
}
