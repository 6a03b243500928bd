//! Finding the webhooks for which something is due, and sharing the sending out among them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use jiff::{SignedDuration, Timestamp};
use tokio::task::JoinHandle;
use tokio::time::sleep;

use super::sending::{TurnEnd, take_turn};
use super::{clicks, expiries};
use crate::model::webhook::WebhookId;
use crate::{Duan, Result, store};

const POLL_INTERVAL: Duration = Duration::from_secs(1);
const RECEIVERS_AT_ONCE: usize = 64;
/// Receivers that ran out of time in their last turn leave the other places to quick ones.
const SLOW_RECEIVERS_AT_ONCE: usize = 48;
/// The clocks of two nodes may differ by this much without either being taken for wrong.
const CLOCK_TOLERANCE: SignedDuration = SignedDuration::from_mins(1);

/// Does what a server does from its start until nothing more is due.
pub async fn deliver_due(duan: &Arc<Duan>) -> Result<()> {
    undo_fast_clock(duan).await?;
    expiries::announce_run_out(duan).await?;
    for hook in find_due(duan).await? {
        while take_turn(duan, hook).await? == TurnEnd::OutOfTime {}
    }
    Ok(())
}

/// Never returns. While nothing is due it runs two statements a second, however many webhooks there are.
pub async fn deliver_regularly(duan: Arc<Duan>) {
    tokio::join!(follow_the_clock(&duan), send_regularly(&duan));
}

async fn follow_the_clock(duan: &Duan) {
    // The clock may have been set back while the server was stopped.
    let mut last_seen = Timestamp::MAX;
    loop {
        sleep(POLL_INTERVAL).await;
        let now = duan.now();
        let round = async {
            if now < last_seen {
                undo_fast_clock(duan).await?;
            }
            last_seen = now;
            expiries::announce_run_out(duan).await
        };
        if let Err(error) = round.await {
            tracing::debug!(%error, "could not announce expiries");
        }
    }
}

/// Undoes what a clock that was ahead has left behind: retries that are planned too late, and links
/// that were announced as expired, work again, and will expire once more.
async fn undo_fast_clock(duan: &Duan) -> Result<()> {
    let future = duan.now() + CLOCK_TOLERANCE;
    let mut db = duan.store.write().await?;
    // Two nodes that start together would otherwise lock the same rows in different orders.
    db.take_turn("clock").await?;
    store::links::expiries::unmark_after(&mut db, future).await?;
    store::webhooks::end_holds_beyond(&mut db, future + clicks::LONGEST_HOLD).await?;
    store::webhooks::deliveries::make_due_if_scheduled_after(&mut db, future).await?;
    Ok(db.commit().await?)
}

async fn find_due(duan: &Duan) -> Result<Vec<WebhookId>> {
    Ok(store::webhooks::with_something_due(&mut duan.store.read().await?, duan.now()).await?)
}

async fn send_regularly(duan: &Arc<Duan>) {
    let mut turns = Turns::default();
    loop {
        sleep(POLL_INTERVAL).await;
        turns.collect_finished();
        match find_due(duan).await {
            Ok(due) => {
                for hook in turns.admit(due) {
                    let duan = duan.clone();
                    turns.running.insert(
                        hook,
                        tokio::spawn(async move { take_turn(&duan, hook).await }),
                    );
                }
            }
            Err(error) => tracing::debug!(%error, "could not look for deliveries"),
        }
    }
}

/// Each receiver's turn is a task of its own, so that a slow one holds up no other.
#[derive(Default)]
struct Turns {
    running: HashMap<WebhookId, JoinHandle<Result<TurnEnd>>>,
    /// The webhooks whose last turn ran out of time.
    slow: HashSet<WebhookId>,
}

impl Turns {
    fn collect_finished(&mut self) {
        self.running.retain(|hook, task| {
            let Some(outcome) = task.now_or_never() else {
                return true;
            };
            self.slow.remove(hook);
            match outcome {
                Ok(Ok(TurnEnd::Finished)) => {}
                Ok(Ok(TurnEnd::OutOfTime)) => {
                    self.slow.insert(*hook);
                }
                Ok(Err(error)) => {
                    tracing::warn!(webhook = hook.0, %error, "could not send to a webhook")
                }
                Err(error) => {
                    tracing::error!(webhook = hook.0, %error, "sending to a webhook panicked")
                }
            }
            false
        });
    }

    /// Chooses, by chance, those of the due webhooks for which there is a place.
    fn admit(&self, mut due: Vec<WebhookId>) -> Vec<WebhookId> {
        due.retain(|hook| !self.running.contains_key(hook));
        fastrand::shuffle(&mut due);
        let (mut slow, mut admitted): (Vec<_>, Vec<_>) =
            due.into_iter().partition(|hook| self.slow.contains(hook));
        let slow_running = self
            .running
            .keys()
            .filter(|hook| self.slow.contains(hook))
            .count();
        slow.truncate(SLOW_RECEIVERS_AT_ONCE.saturating_sub(slow_running));
        admitted.extend(slow);
        fastrand::shuffle(&mut admitted);
        admitted.truncate(RECEIVERS_AT_ONCE.saturating_sub(self.running.len()));
        admitted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn slow_receivers_leave_places_to_quick_ones() {
        let slow: Vec<WebhookId> = (1..=200).map(WebhookId).collect();
        let mut turns = Turns {
            slow: slow.iter().copied().collect(),
            ..Turns::default()
        };
        for hook in turns.admit(slow.clone()) {
            turns
                .running
                .insert(hook, tokio::spawn(std::future::pending()));
        }
        turns.collect_finished();
        assert_eq!(turns.running.len(), SLOW_RECEIVERS_AT_ONCE);

        let quick = WebhookId(201);
        assert_eq!(turns.admit([slow, vec![quick]].concat()), [quick]);
    }
}
