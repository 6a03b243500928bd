//! Moves clicks from the journal into the database, each exactly once.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::SignedDuration;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::caps::LateUses;
use super::enrich::Enricher;
use super::journal::Segment;
use super::{Journal, stored};
use crate::store::{self, Purpose};
use crate::webhooks::cursors;
use crate::{Duan, Error, Result};

const SHORTEST_REST: Duration = Duration::from_millis(250);
const LONGEST_REST: Duration = Duration::from_secs(10);
/// A batch costs by its links more than by its clicks. So while clicks keep coming, the next one
/// waits this many times as long as the last took, and is the larger for it.
const REST_FACTOR: u32 = 10;
/// So long without a click ends a rest early.
const LULL: Duration = Duration::from_millis(50);

/// For this long, a segment that comes back with a restored disk is not counted again.
const DELETED_SEGMENTS_REMEMBERED: SignedDuration = SignedDuration::from_hours(7 * 24);

pub struct Ingester {
    duan: Arc<Duan>,
    journal: Arc<Journal>,
}

impl Ingester {
    pub fn new(duan: Arc<Duan>, journal: Arc<Journal>) -> Self {
        Self { duan, journal }
    }

    /// Never returns. It may be cancelled at any point. It has a thread of its own, since a batch
    /// would hold up the redirects of any other.
    pub async fn run(self) {
        let (runtime, cancelled) = (tokio::runtime::Handle::current(), CancellationToken::new());
        let _cancel_on_drop = cancelled.clone().drop_guard();
        let thread = tokio::task::spawn_blocking(move || {
            runtime.block_on(cancelled.run_until_cancelled(self.keep_counting()))
        });
        if let Err(Ok(panic)) = thread.await.map_err(tokio::task::JoinError::try_into_panic) {
            std::panic::resume_unwind(panic);
        }
    }

    async fn keep_counting(&self) {
        let mut is_failing = false;
        loop {
            let began = Instant::now();
            let outcome = {
                let _draining = self.duan.clicks.added_caps.draining.lock().await;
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
            let rest_ends =
                Instant::now() + (began.elapsed() * REST_FACTOR).clamp(SHORTEST_REST, LONGEST_REST);
            sleep(SHORTEST_REST.saturating_sub(began.elapsed())).await;
            tokio::select! {
                () = self.rest_while_busy(rest_ends) => {}
                () = self.duan.clicks.added_caps.counting_is_due.notified() => {}
            }
        }
    }

    /// Returns at `deadline`, or as soon as clicks stop coming.
    async fn rest_while_busy(&self, deadline: Instant) {
        while Instant::now() < deadline {
            let clicks_before = self.journal.clicks_handled();
            sleep(LULL).await;
            if self.journal.clicks_handled() == clicks_before {
                break;
            }
        }
    }

    /// Counts all that the journal holds now. A segment that cannot be read holds up no other.
    pub async fn drain(&self) -> Result<()> {
        let mut outcome = Ok(());
        for segment in self.journal.segments().map_err(Error::internal)? {
            match self.drain_segment(&segment).await {
                Err(error) if store::is_database_error(&error) => return Err(error),
                other => outcome = outcome.and(other),
            }
        }
        outcome
    }

    async fn drain_segment(&self, segment: &Segment) -> Result<()> {
        if !segment.is_closed && self.journal.counted_bytes(segment) == Some(segment.length) {
            return Ok(());
        }
        loop {
            let start = store::clicks::journal_segments::counted_bytes(
                &mut self.duan.store.read_for(Purpose::Counting).await?,
                &segment.id,
            )
            .await?;
            self.journal.note_counted(segment, start);
            if start >= segment.length {
                return if segment.is_closed {
                    self.delete(segment).await
                } else {
                    Ok(())
                };
            }
            self.count_batch(segment, start).await?;
        }
    }

    /// Stores nothing if the batch was counted meanwhile, or has to be tried again.
    async fn count_batch(&self, segment: &Segment, start: u64) -> Result<()> {
        let (mut enricher, mut end, mut damaged_bytes) =
            (Enricher::new(&self.duan.clicks.geoip), start, 0);
        while end < segment.length && !enricher.is_full() {
            let stretch = self
                .journal
                .read_stretch(segment, end, |click| enricher.add(&click))
                .map_err(Error::internal)?;
            (end, damaged_bytes) = (stretch.end, damaged_bytes + stretch.damaged_bytes);
        }
        let mut db = self.turn_at_counting().await?;
        if !store::clicks::journal_segments::advance(&mut db, &segment.id, start, end).await? {
            return Ok(());
        }
        let late_uses = LateUses::take(&mut db, enricher.unspent_clicks()).await?;
        let appended = stored::add(&mut db, enricher.finish(), self.duan.now()).await?;
        if late_uses.missed_a_cap(&mut db).await? {
            return Ok(());
        }
        cursors::extend(&mut db, &appended).await?;
        late_uses.commit(&self.duan, db).await?;
        if damaged_bytes > 0 {
            tracing::warn!(
                segment = segment.id,
                bytes = damaged_bytes,
                "skipped a damaged part of the click journal"
            );
        }
        Ok(())
    }

    /// Nodes wait for each other here, and not in the database, where each would hold locks and a connection.
    async fn turn_at_counting(&self) -> Result<store::Connection> {
        loop {
            let mut db = self.duan.store.write_for(Purpose::Counting).await?;
            if store::clicks::journal_segments::try_turn_at_counting(&mut db).await? {
                return Ok(db);
            }
            drop(db);
            sleep(LULL.mul_f32(0.5 + fastrand::f32())).await;
        }
    }

    async fn delete(&self, segment: &Segment) -> Result<()> {
        self.journal.delete(segment).map_err(Error::internal)?;
        let (mut db, now) = (
            self.duan.store.write_for(Purpose::Counting).await?,
            self.duan.now(),
        );
        store::clicks::journal_segments::mark_deleted(&mut db, &segment.id, now).await?;
        store::clicks::journal_segments::forget_deleted_before(
            &mut db,
            now - DELETED_SEGMENTS_REMEMBERED,
        )
        .await?;
        Ok(db.commit().await?)
    }
}
