//! The background job for webhooks. It finds those that have something due, and starts a task for
//! each, which sends messages for one time slice. It also announces links as they expire.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use jiff::{SignedDuration, Timestamp};
use tokio::task::JoinHandle;
use tokio::time::sleep;

use super::receiver_wishes::MAX_REST;
use super::sending::{SliceEnd, send_for_one_slice};
use super::{clicks, expiries};
use crate::model::webhook::WebhookId;
use crate::{Duan, Result, store};

const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// How many webhooks are sent to at once.
const MAX_SENDERS: usize = 64;
/// How many of those may be slow ones, which leaves the other slots to fast receivers.
const MAX_SLOW_SENDERS: usize = 48;
/// The clocks of two nodes may differ by this much without either being considered wrong.
const CLOCK_TOLERANCE: SignedDuration = SignedDuration::from_mins(1);

/// Does in one call what [`deliver_regularly`] does from its start until nothing more is due.
/// Only tests call it.
pub async fn deliver_due(duan: &Arc<Duan>) -> Result<()> {
    repair_after_fast_clock(duan).await?;
    expiries::announce_expired_links(duan).await?;
    for webhook in find_due_webhooks(duan).await? {
        loop {
            let slice_end = send_for_one_slice(duan, webhook).await?;
            if slice_end == SliceEnd::Finished {
                break;
            }
        }
    }
    Ok(())
}

/// Announces expiries and delivers messages, forever. While nothing is due, it runs two SQL
/// statements a second, however many webhooks there are.
pub async fn deliver_regularly(duan: Arc<Duan>) {
    tokio::join!(announce_expiries_regularly(&duan), send_regularly(&duan));
}

async fn announce_expiries_regularly(duan: &Duan) {
    // Starting at the maximum forces a repair in the first pass, since the clock may have been set
    // back while the server was stopped.
    let mut previous_time = Timestamp::MAX;
    loop {
        sleep(POLL_INTERVAL).await;
        if let Err(error) = check_clock_and_expiries(duan, &mut previous_time).await {
            tracing::debug!(%error, "could not announce expiries");
        }
    }
}

/// Runs the repair if the clock has gone back since `previous_time`, and then announces expiries.
/// If the repair fails, `previous_time` is not updated, so that the next call tries again.
async fn check_clock_and_expiries(duan: &Duan, previous_time: &mut Timestamp) -> Result<()> {
    let now = duan.now();
    if now < *previous_time {
        repair_after_fast_clock(duan).await?;
    }
    *previous_time = now;
    expiries::announce_expired_links(duan).await
}

/// Undoes what a clock that ran ahead has left behind: retries that are scheduled too late, and
/// links that are marked as announced although they work again and will expire once more.
async fn repair_after_fast_clock(duan: &Duan) -> Result<()> {
    let latest_plausible_time = duan.now() + CLOCK_TOLERANCE;
    let mut db = duan.store.write().await?;
    // Without this advisory lock, two nodes that start together could lock the same rows in
    // different orders and deadlock.
    db.advisory_lock("clock").await?;
    store::links::expiries::clear_announced_after(&mut db, latest_plausible_time).await?;
    store::webhooks::end_holds_beyond(&mut db, latest_plausible_time + clicks::MAX_HOLD).await?;
    store::webhooks::end_throttles_beyond(&mut db, latest_plausible_time + MAX_REST).await?;
    store::webhooks::deliveries::make_due_if_scheduled_after(&mut db, latest_plausible_time)
        .await?;
    db.commit().await?;
    Ok(())
}

async fn find_due_webhooks(duan: &Duan) -> Result<Vec<WebhookId>> {
    let mut db = duan.store.read().await?;
    Ok(store::webhooks::list_due(&mut db, duan.now()).await?)
}

/// Polls for webhooks that have something due and starts their sender tasks, forever.
async fn send_regularly(duan: &Arc<Duan>) {
    let mut senders = SenderTasks::default();
    loop {
        sleep(POLL_INTERVAL).await;
        senders.remove_finished();
        match find_due_webhooks(duan).await {
            Ok(due) => {
                for webhook in senders.choose_to_start(due) {
                    senders.start(duan.clone(), webhook);
                }
            }
            Err(error) => tracing::debug!(%error, "could not look for deliveries"),
        }
    }
}

/// The tasks that are sending messages. Each webhook has its own, so that a slow receiver holds up
/// no other.
#[derive(Default)]
struct SenderTasks {
    running: HashMap<WebhookId, JoinHandle<Result<SliceEnd>>>,
    /// The webhooks whose last task used up its whole time slice.
    slow: HashSet<WebhookId>,
}

impl SenderTasks {
    fn start(&mut self, duan: Arc<Duan>, webhook: WebhookId) {
        let task = tokio::spawn(async move { send_for_one_slice(&duan, webhook).await });
        self.running.insert(webhook, task);
    }

    /// Removes the tasks that have ended, logs their failures, and notes which webhooks were slow.
    fn remove_finished(&mut self) {
        let mut outcomes = HashMap::new();
        for (webhook, task) in &mut self.running {
            if let Some(outcome) = task.now_or_never() {
                outcomes.insert(*webhook, outcome);
            }
        }
        for (webhook, outcome) in outcomes {
            self.running.remove(&webhook);
            self.slow.remove(&webhook);
            match outcome {
                Ok(Ok(SliceEnd::Finished)) => {}
                Ok(Ok(SliceEnd::OutOfTime)) => {
                    self.slow.insert(webhook);
                }
                Ok(Err(error)) => {
                    tracing::warn!(webhook = webhook.0, %error, "could not send to a webhook")
                }
                Err(error) => {
                    tracing::error!(webhook = webhook.0, %error, "sending to a webhook panicked")
                }
            }
        }
    }

    /// Chooses as many of the due webhooks as there are free slots. The choice is random, so that
    /// no webhook is starved.
    fn choose_to_start(&self, mut due: Vec<WebhookId>) -> Vec<WebhookId> {
        let slow_running = self
            .running
            .keys()
            .filter(|webhook| self.slow.contains(webhook))
            .count();
        let free_slow_slots = MAX_SLOW_SENDERS.saturating_sub(slow_running);
        let free_slots = MAX_SENDERS.saturating_sub(self.running.len());

        due.retain(|webhook| !self.running.contains_key(webhook));
        fastrand::shuffle(&mut due);
        let (mut slow, fast): (Vec<_>, Vec<_>) = due
            .into_iter()
            .partition(|webhook| self.slow.contains(webhook));
        slow.truncate(free_slow_slots);

        let mut chosen = [fast, slow].concat();
        fastrand::shuffle(&mut chosen);
        chosen.truncate(free_slots);
        chosen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn slow_receivers_leave_places_to_quick_ones() {
        let slow: Vec<WebhookId> = (1..=200).map(WebhookId).collect();
        let mut senders = SenderTasks {
            slow: slow.iter().copied().collect(),
            ..SenderTasks::default()
        };
        for webhook in senders.choose_to_start(slow.clone()) {
            let endless_task = tokio::spawn(std::future::pending());
            senders.running.insert(webhook, endless_task);
        }
        senders.remove_finished();
        assert_eq!(senders.running.len(), MAX_SLOW_SENDERS);

        let quick = WebhookId(201);
        let due = [slow, vec![quick]].concat();
        assert_eq!(senders.choose_to_start(due), [quick]);
    }
}
