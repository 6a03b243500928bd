//! The background job that moves clicks from the journal into the database, each exactly once.
//!
//! The database holds, for each segment (file) of the journal, the offset up to which it has been
//! counted. A batch of clicks is stored in the same transaction that advances the offset, so no
//! crash or retry can count it twice.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::SignedDuration;
use tokio::runtime::Handle;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::caps::LateUses;
use super::enrich::Enricher;
use super::journal::{ReadProgress, Segment};
use super::{Journal, stored};
use crate::store::clicks::journal_segments;
use crate::store::{self, Connection, Purpose};
use crate::webhooks::cursors;
use crate::{Duan, Error, Result};

/// The shortest time from the start of one drain to the start of the next.
const MIN_PAUSE: Duration = Duration::from_millis(250);
const MAX_PAUSE: Duration = Duration::from_secs(10);
/// While clicks keep coming, the ingester pauses this many times as long as the last drain took.
/// The next batch is then larger, which pays because a batch's cost depends more on the number of
/// its links than of its clicks.
const PAUSE_FACTOR: u32 = 10;
/// A pause ends early if no click comes for this long.
const IDLE_THRESHOLD: Duration = Duration::from_millis(50);
/// The average wait before another try at the lock for storing a batch.
const LOCK_RETRY_DELAY: Duration = Duration::from_millis(50);

/// The offset of a deleted segment is remembered for this long, so that a segment which comes back
/// with a restored disk is not counted again.
const DELETED_SEGMENT_RETENTION: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Reads clicks from a journal, enriches them, and stores them as statistics.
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
        let runtime = Handle::current();
        let cancellation = CancellationToken::new();
        let _cancel_on_drop = cancellation.clone().drop_guard();
        let thread = tokio::task::spawn_blocking(move || {
            runtime.block_on(cancellation.run_until_cancelled(self.drain_forever()))
        });
        if let Err(error) = thread.await
            && let Ok(panic) = error.try_into_panic()
        {
            std::panic::resume_unwind(panic);
        }
    }

    /// Drains the journal again and again. Of a series of failures, only the first is logged.
    async fn drain_forever(&self) {
        let mut is_failing = false;
        loop {
            let began = Instant::now();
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

    /// Stores the batch of clicks that begins at offset `start`. An early return rolls the
    /// transaction back, and the caller goes on from whatever offset the database then has.
    async fn count_batch(&self, segment: &Segment, start: u64) -> Result<()> {
        let mut enricher = Enricher::new(&self.duan.clicks.geoip);
        let progress = self.read_batch(segment, start, &mut enricher)?;

        let mut db = self.begin_with_counting_lock().await?;
        let is_uncounted =
            journal_segments::advance_offset(&mut db, &segment.id, start, progress.end).await?;
        if !is_uncounted {
            return Ok(());
        }
        let late_uses = LateUses::charge(&mut db, enricher.unspent_clicks()).await?;
        let appended = stored::add(&mut db, enricher.finish(), self.duan.now()).await?;
        if late_uses.missed_a_cap(&mut db).await? {
            return Ok(());
        }
        cursors::extend(&mut db, &appended).await?;
        late_uses.commit(&self.duan, db).await?;

        if progress.damaged_bytes > 0 {
            tracing::warn!(
                segment = segment.id,
                bytes = progress.damaged_bytes,
                "skipped a damaged part of the click journal"
            );
        }
        Ok(())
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

    /// Begins a transaction that holds the lock for storing a batch. A node waits for the lock by
    /// trying again, since waiting in the database would tie up locks and a connection.
    async fn begin_with_counting_lock(&self) -> Result<Connection> {
        loop {
            let mut db = self.duan.store.write_for(Purpose::Counting).await?;
            if journal_segments::try_lock_counting(&mut db).await? {
                return Ok(db);
            }
            drop(db);
            let jitter = 0.5 + fastrand::f32();
            sleep(LOCK_RETRY_DELAY.mul_f32(jitter)).await;
        }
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
