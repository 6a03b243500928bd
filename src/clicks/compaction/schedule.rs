//! Decides when the background work on statistics runs.
//!
//! Under light traffic it follows each append at once. Under heavy traffic it waits in proportion
//! to what it last cost, so that it takes a small share of the time and gets more clicks at once.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::time::{sleep, timeout};

use super::sweep::BYTES_PER_STEP;
use super::tail::VISITS_PER_STEP;
use super::{compact_tail, read_backlog, sweep_step, update_totals};
use crate::clicks::Journal;
use crate::clicks::thread::on_own_thread;
use crate::store::clicks::backlog::Backlog;
use crate::{Duan, Result};

/// How often a node that appends nothing looks for work that others have left.
const POLL_INTERVAL: Duration = Duration::from_secs(3);
/// A sweep begins once no mark has been made for this long, so that it covers a whole burst.
const SWEEP_DELAY: Duration = Duration::from_secs(2);
/// While marks keep coming, a sweep begins after this long all the same.
const MAX_SWEEP_DELAY: Duration = Duration::from_secs(30);
/// The pause between the steps of a sweep, in which other nodes can get the lock.
const SWEEP_PAUSE: Duration = Duration::from_millis(20);

/// Does the background work until the future is dropped, which is safe at any point.
pub async fn compact_regularly(duan: Arc<Duan>, journal: Arc<Journal>) {
    let scheduler = Scheduler {
        duan,
        journal,
        compaction: Pace::new(20, Duration::from_secs(10)),
        totals: Pace::new(100, Duration::from_secs(60)),
        previous_backlog: Backlog::default(),
        marks: None,
        is_sweeping: false,
    };
    on_own_thread(|| scheduler.run_forever()).await;
}

struct Scheduler {
    duan: Arc<Duan>,
    journal: Arc<Journal>,
    compaction: Pace,
    totals: Pace,
    previous_backlog: Backlog,
    marks: Option<WaitingMarks>,
    is_sweeping: bool,
}

struct DueWork {
    compaction: bool,
    totals: bool,
    sweep: bool,
}

/// When this node first saw the oldest and the newest of the marks that wait for a sweep.
#[derive(Clone, Copy)]
struct WaitingMarks {
    oldest: Instant,
    newest: Instant,
}

impl Scheduler {
    /// Of a series of failures, only the first is logged.
    async fn run_forever(mut self) {
        let mut is_failing = false;
        loop {
            let pause = if self.is_sweeping && !is_failing {
                SWEEP_PAUSE
            } else {
                POLL_INTERVAL
            };
            let has_appended = timeout(pause, self.duan.clicks.appended.notified()).await;
            let outcome = self.do_due_work(has_appended.is_ok()).await;
            match &outcome {
                Err(error) if !is_failing => tracing::warn!(%error, "cannot compact statistics"),
                Ok(()) if is_failing => tracing::info!("compacting statistics again"),
                _ => {}
            }
            is_failing = outcome.is_err();
            if is_failing {
                sleep(POLL_INTERVAL).await;
            }
        }
    }

    /// Does all that is due. One kind of work that fails does not hold up the others.
    async fn do_due_work(&mut self, has_appended: bool) -> Result<()> {
        let due = self.find_due_work(has_appended).await?;
        let duan = &self.duan;
        let mut outcome = Ok(());
        if due.compaction {
            outcome = self.compaction.run(compact_tail(duan)).await;
        }
        if due.totals {
            outcome = outcome.and(self.totals.run(update_totals(duan)).await);
        }
        if due.sweep {
            self.is_sweeping = sweep_step(duan, BYTES_PER_STEP).await?;
        }
        outcome
    }

    async fn find_due_work(&mut self, has_appended: bool) -> Result<DueWork> {
        let is_journal_empty = self.journal.backlog_bytes() == 0;
        let backlog = read_backlog(&self.duan).await?;
        let previous = std::mem::replace(&mut self.previous_backlog, backlog);
        // Once the traffic has stopped, here or on all nodes, waiting gains nothing.
        let is_unchanged = backlog == previous && !self.is_sweeping;
        let is_quiet = is_journal_empty && (has_appended || is_unchanged);
        // During a sweep the tail may be long with clicks that cannot be compacted yet.
        let fills_a_step = backlog.visits >= VISITS_PER_STEP as i64 && !self.is_sweeping;
        let begins_sweep = self.is_sweep_due(backlog, previous);

        let needs_compaction = is_quiet || fills_a_step || begins_sweep;
        Ok(DueWork {
            compaction: backlog.visits > 0 && (needs_compaction || self.compaction.is_due()),
            totals: backlog.untotalled_visits > 0 && (is_quiet || self.totals.is_due()),
            sweep: begins_sweep || self.is_sweeping,
        })
    }

    /// Notes new marks, and returns whether it is time to begin a sweep.
    fn is_sweep_due(&mut self, backlog: Backlog, previous: Backlog) -> bool {
        if backlog.removals == 0 || self.is_sweeping {
            self.marks = None;
            return false;
        }
        let now = Instant::now();
        let marks = self.marks.get_or_insert(WaitingMarks {
            oldest: now,
            newest: now,
        });
        if backlog.last_removal != previous.last_removal {
            marks.newest = now;
        }
        now >= marks.newest + SWEEP_DELAY || now >= marks.oldest + MAX_SWEEP_DELAY
    }
}

/// Spaces out the runs of one kind of work.
struct Pace {
    /// The pause after a run is this many times as long as the run.
    factor: u32,
    max_pause: Duration,
    due_at: Instant,
}

impl Pace {
    fn new(factor: u32, max_pause: Duration) -> Self {
        Self {
            factor,
            max_pause,
            due_at: Instant::now(),
        }
    }

    fn is_due(&self) -> bool {
        Instant::now() >= self.due_at
    }

    async fn run(&mut self, work: impl Future<Output = Result<()>>) -> Result<()> {
        let began = Instant::now();
        work.await?;
        self.due_at = Instant::now() + self.max_pause.min(began.elapsed() * self.factor);
        Ok(())
    }
}
