//! Moves clicks from the journal into the database, each exactly once.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::SignedDuration;

use super::enrich::{Arrival, Enricher};
use super::journal::{Batch, Segment};
use super::{Journal, stored};
use crate::{Duan, Error, Result, store};

const INTERVAL: Duration = Duration::from_millis(250);
/// For this long, a segment that comes back with a restored disk is not counted again.
const DELETED_SEGMENTS_REMEMBERED: SignedDuration = SignedDuration::from_hours(7 * 24);

pub struct Ingester {
    duan: Arc<Duan>,
    journal: Arc<Journal>,
    /// The database's marks as last seen, so that an idle server asks it nothing.
    counted_bytes: HashMap<String, u64>,
}

impl Ingester {
    pub fn new(duan: Arc<Duan>, journal: Arc<Journal>) -> Self {
        Self { duan, journal, counted_bytes: HashMap::new() }
    }

    /// Never returns. It may be cancelled at any point.
    pub async fn run(mut self) {
        let mut is_failing = false;
        loop {
            let outcome = self.drain().await;
            match &outcome {
                Err(error) if !is_failing => {
                    tracing::warn!(%error, "cannot count clicks; they wait in the journal")
                }
                Ok(()) if is_failing => tracing::info!("counting clicks again"),
                _ => {}
            }
            is_failing = outcome.is_err();
            tokio::time::sleep(INTERVAL).await;
        }
    }

    /// Counts all that the journal holds now. A segment that cannot be read holds up no other.
    pub async fn drain(&mut self) -> Result<()> {
        let mut outcome = Ok(());
        for segment in self.journal.segments().map_err(Error::internal)? {
            match self.drain_segment(&segment).await {
                Err(error @ Error::Database(_)) => return Err(error),
                other => outcome = outcome.and(other),
            }
        }
        outcome
    }

    async fn drain_segment(&mut self, segment: &Segment) -> Result<()> {
        loop {
            // Taken out, so that after any failure the database is asked again.
            let start = match self.counted_bytes.remove(&segment.id) {
                Some(start) => start,
                None => {
                    store::journal_segments::counted_bytes(&mut self.duan.store.read().await?, &segment.id)
                        .await?
                }
            };
            if start >= segment.length && segment.is_closed {
                return self.delete(segment).await;
            }
            if start >= segment.length {
                self.counted_bytes.insert(segment.id.clone(), start);
                return Ok(());
            }
            if let Some(end) = self.count_batch(segment, start).await? {
                self.counted_bytes.insert(segment.id.clone(), end);
            }
        }
    }

    /// Returns where the batch ended, or `None` if it had been counted already.
    async fn count_batch(&self, segment: &Segment, start: u64) -> Result<Option<u64>> {
        let (arrivals, batch) = self.read_batch(segment, start).await?;
        let mut db = self.duan.store.write().await?;
        if !store::journal_segments::advance(&mut db, &segment.id, start, batch.end).await? {
            return Ok(None);
        }
        stored::add(&mut db, arrivals, self.duan.now()).await?;
        db.commit().await?;
        if batch.damaged_bytes > 0 {
            tracing::warn!(
                segment = segment.id,
                bytes = batch.damaged_bytes,
                "skipped a damaged part of the click journal"
            );
        }
        Ok(Some(batch.end))
    }

    async fn read_batch(&self, segment: &Segment, start: u64) -> Result<(Vec<Arrival>, Batch)> {
        let (duan, journal, segment) = (self.duan.clone(), self.journal.clone(), segment.clone());
        let read = tokio::task::spawn_blocking(move || {
            let (mut enricher, mut arrivals) = (Enricher::new(&duan.geoip), Vec::new());
            journal
                .read_batch(&segment, start, |click| arrivals.push(enricher.enrich(&click)))
                .map(|batch| (arrivals, batch))
        });
        read.await.map_err(Error::internal)?.map_err(Error::internal)
    }

    async fn delete(&self, segment: &Segment) -> Result<()> {
        self.journal.delete(segment).map_err(Error::internal)?;
        let (mut db, now) = (self.duan.store.write().await?, self.duan.now());
        store::journal_segments::mark_deleted(&mut db, &segment.id, now).await?;
        store::journal_segments::forget_deleted_before(&mut db, now - DELETED_SEGMENTS_REMEMBERED).await?;
        Ok(db.commit().await?)
    }
}
