//! The background job that moves clicks from the journal into the database, each exactly once.
//!
//! The database holds, for each segment (file) of the journal, the offset up to which it has been
//! counted. A batch of clicks is stored in the same transaction that advances the offset, so no
//! crash or retry can count it twice.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::SignedDuration;
use tokio::time::{sleep, timeout};

use super::append::PlacedBatch;
use super::caps::LateUses;
use super::enrich::{EnrichedBatch, Enricher};
use super::journal::{ReadProgress, Segment};
use super::salts::Salts;
use super::thread::on_own_thread;
use super::{Journal, compaction, test_visitors};
use crate::store::clicks::journal_segments;
use crate::store::{self, MAX_ROWS, Purpose};
use crate::{Duan, Error, Result};

/// The shortest time from the start of one drain to the start of the next.
const MIN_PAUSE: Duration = Duration::from_millis(250);
const MAX_PAUSE: Duration = Duration::from_secs(2);
/// While clicks keep coming, the ingester pauses this many times as long as the last drain took.
/// The next batch is then larger, and looks up each of its links and headers for more clicks.
const PAUSE_FACTOR: u32 = 30;
/// A pause ends early if no click comes for this long.
const IDLE_THRESHOLD: Duration = Duration::from_millis(50);

/// Few records in the journal are shorter than this.
const SHORT_RECORD_BYTES: u64 = 128;

/// The offset of a deleted segment is remembered for this long, so that a segment which comes back
/// with a restored disk is not counted again.
const DELETED_SEGMENT_RETENTION: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Counts the clicks in this process's journal now, if it has one. It gives up if that fails or
/// takes long, and the clicks are then counted later.
pub(crate) async fn try_to_count_journal(duan: &Arc<Duan>) {
    let Some(journal) = duan.clicks.journal() else {
        return;
    };
    journal.flush();
    let ingester = Ingester::new(duan.clone(), journal);
    let counting = async {
        let _guard = duan.clicks.added_caps.drain_lock.lock().await;
        on_own_thread(async move || ingester.drain().await).await
    };
    let _ = timeout(store::db::ACQUIRE_TIMEOUT, counting).await;
}

/// Reads clicks from a journal, enriches them, and appends them to the tail.
pub struct Ingester {
    duan: Arc<Duan>,
    journal: Arc<Journal>,
}

impl Ingester {
    pub fn new(duan: Arc<Duan>, journal: Arc<Journal>) -> Self {
        Self { duan, journal }
    }

    /// Counts clicks until the future is dropped, which is safe at any point. The work runs on a
    /// thread of its own, because a batch would hold up the redirects of a runtime thread.
    pub async fn run(self) {
        on_own_thread(async move || self.drain_forever().await).await;
    }

    /// Drains the journal again and again. Of a series of failures, only the first is logged.
    async fn drain_forever(&self) {
        let mut is_failing = false;
        loop {
            let began = Instant::now();
            let backlog_bytes = self.journal.backlog_bytes();
            let outcome = {
                let _guard = self.duan.clicks.added_caps.drain_lock.lock().await;
                self.drain().await
            };
            match &outcome {
                Err(error) if !is_failing => {
                    tracing::warn!(%error, "cannot count clicks; they wait in the journal")
                }
                Ok(()) if is_failing => tracing::info!("counting clicks again"),
                _ => {}
            }
            is_failing = outcome.is_err();
            if backlog_bytes > 0 && !is_failing {
                self.duan.clicks.appended.notify_one();
            }
            self.pause_after_drain(began).await;
        }
    }

    /// Waits until the next drain is due. A newly added click cap cuts the wait short.
    async fn pause_after_drain(&self, drain_began: Instant) {
        let longest_pause = (drain_began.elapsed() * PAUSE_FACTOR).clamp(MIN_PAUSE, MAX_PAUSE);
        let deadline = Instant::now() + longest_pause;
        sleep(MIN_PAUSE.saturating_sub(drain_began.elapsed())).await;
        tokio::select! {
            () = self.wait_until_idle(deadline) => {}
            () = self.duan.clicks.added_caps.wake_ingester.notified() => {}
        }
    }

    /// Returns as soon as clicks stop coming, or else at `deadline`.
    async fn wait_until_idle(&self, deadline: Instant) {
        while Instant::now() < deadline {
            let clicks_before = self.journal.clicks_handled();
            sleep(IDLE_THRESHOLD).await;
            if self.journal.clicks_handled() == clicks_before {
                break;
            }
        }
    }

    /// Counts all clicks that the journal holds at this moment. A database error ends the drain at
    /// once. A segment that cannot be read holds up no other, and its error is returned at the end.
    pub async fn drain(&self) -> Result<()> {
        let segments = self
            .journal
            .segments()
            .map_err(|error| Error::with_context("listing the click journal", error))?;
        let mut first_error = None;
        for segment in segments {
            match self.drain_segment(&segment).await {
                Ok(()) => {}
                Err(error) if store::is_database_error(&error) => return Err(error),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        first_error.map_or(Ok(()), Err)
    }

    /// Counts a segment to its end, and then deletes it if it is closed.
    async fn drain_segment(&self, segment: &Segment) -> Result<()> {
        let has_nothing_new = self.journal.cached_offset(segment) == Some(segment.length);
        if !segment.is_closed && has_nothing_new {
            return Ok(());
        }
        loop {
            let offset = self.fetch_offset(segment).await?;
            self.journal.cache_offset(segment, offset);
            if offset >= segment.length {
                break;
            }
            self.count_batch(segment, offset).await?;
        }
        if segment.is_closed {
            self.delete_segment(segment).await?;
        }
        Ok(())
    }

    /// Reads from the database how far the segment has been counted.
    async fn fetch_offset(&self, segment: &Segment) -> Result<u64> {
        let mut db = self.duan.store.read_for(Purpose::Counting).await?;
        Ok(journal_segments::counted_bytes(&mut db, &segment.id).await?)
    }

    /// Stores the batch of clicks that begins at offset `start`.
    async fn count_batch(&self, segment: &Segment, start: u64) -> Result<()> {
        compaction::make_room(&self.duan).await?;
        let salts = Salts::load(&self.duan).await?;
        let mut enricher = Enricher::new(&self.duan.clicks.geoip, &salts);
        enricher.reserve(((segment.length - start) / SHORT_RECORD_BYTES) as usize);
        let progress = self.read_batch(segment, start, &mut enricher)?;
        let mut enriched = enricher.finish();

        let mut db = self.duan.store.read_for(Purpose::Counting).await?;
        let clicks = &mut enriched.batch.clicks;
        salts
            .forget_visitors_from_before_upgrade(&mut db, clicks)
            .await?;
        drop(db);

        self.append(&enriched, segment, start..progress.end).await?;
        if progress.damaged_bytes > 0 {
            tracing::warn!(
                segment = segment.id,
                bytes = progress.damaged_bytes,
                "skipped a damaged part of the click journal"
            );
        }
        Ok(())
    }

    /// Appends the clicks from these bytes of a segment, and moves its offset past them. If the
    /// offset has moved meanwhile it does nothing, and the caller goes on from the new one.
    async fn append(
        &self,
        enriched: &EnrichedBatch,
        segment: &Segment,
        bytes: Range<u64>,
    ) -> Result<()> {
        let mut links_to_charge = Vec::new();
        loop {
            let mut db = self.duan.store.write_for(Purpose::Counting).await?;
            for links in links_to_charge.chunks(MAX_ROWS) {
                store::links::lock(&mut db, links).await?;
            }
            let mut cache = self.duan.clicks.placements.lock().await;
            let mut placed = PlacedBatch::look_up(&mut db, &enriched.batch, &mut cache).await?;
            drop(cache);
            let late_uses = LateUses::find(enriched, &placed.placement.capped_links);
            // Links must be locked before the lookup's own lock is taken. So in the rare case that
            // it finds some to charge, the transaction begins anew.
            if late_uses.links() != links_to_charge {
                links_to_charge = late_uses.links();
                continue;
            }

            let is_uncounted =
                journal_segments::advance_offset(&mut db, &segment.id, bytes.start, bytes.end)
                    .await?;
            if !is_uncounted {
                return Ok(());
            }
            placed.leave_out_erased(self.duan.now());
            let is_for_webhooks = true;
            placed.append(&mut db, is_for_webhooks).await?;
            test_visitors::add(&mut db, &enriched.test_visits, &placed.placement).await?;
            return late_uses.charge_and_commit(&self.duan, db).await;
        }
    }

    /// Feeds records to the enricher from offset `start` on, until it is full or the segment ends.
    fn read_batch(
        &self,
        segment: &Segment,
        start: u64,
        enricher: &mut Enricher,
    ) -> Result<ReadProgress> {
        let mut progress = ReadProgress {
            end: start,
            damaged_bytes: 0,
        };
        while progress.end < segment.length && !enricher.is_full() {
            let chunk = self
                .journal
                .read_chunk(segment, progress.end, |record| enricher.add(&record))
                .map_err(|error| Error::with_context("reading the click journal", error))?;
            progress.end = chunk.end;
            progress.damaged_bytes += chunk.damaged_bytes;
        }
        Ok(progress)
    }

    /// Deletes the file of a segment that is fully counted, and records that in the database.
    async fn delete_segment(&self, segment: &Segment) -> Result<()> {
        self.journal
            .delete_segment(segment)
            .map_err(|error| Error::with_context("deleting a file of the click journal", error))?;
        let mut db = self.duan.store.write_for(Purpose::Counting).await?;
        let now = self.duan.now();
        journal_segments::mark_deleted(&mut db, &segment.id, now).await?;
        journal_segments::purge_deleted_before(&mut db, now - DELETED_SEGMENT_RETENTION).await?;
        Ok(db.commit().await?)
    }
}
