//! Making messages of stored clicks, no faster than their receiver takes them.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::cursors;
use super::queue::compose;
use crate::model::clicks::{Click, Dimension};
use crate::model::time;
use crate::model::webhook::{Event, Webhook, WebhookId};
use crate::store::webhooks::deliveries::NewMessage;
use crate::store::{self, Connection};
use crate::{Duan, Result};

const CLICKS_PER_MESSAGE: usize = 500;
const HOLD_SECONDS_PER_WAITING_MESSAGE: i64 = 5;
pub(super) const LONGEST_HOLD: SignedDuration = SignedDuration::from_mins(5);
/// Unsent clicks outlive their retention by so many days, which is longer than all retries take.
const GRACE_DAYS: i64 = 4;
const PRUNED: &str = "pruned before they could be sent";

/// Queues one message of the clicks that wait for the webhook, unless they are held back.
pub(super) async fn queue_next(duan: &Duan, db: &mut Connection, hook: &Webhook) -> Result<()> {
    if !hook.events.contains(&Event::Clicks) || hook.clicks_held_until > duan.now() {
        return Ok(());
    }
    let taken = cursors::take(db, hook, CLICKS_PER_MESSAGE).await?;
    log_pruned(duan, db, hook.id, taken.missing).await?;
    if taken.clicks.is_empty() {
        return Ok(());
    }
    let clicks: Vec<Value> = taken
        .clicks
        .iter()
        .map(|click| describe(click, taken.slugs.get(&click.link)))
        .collect();
    let message = NewMessage {
        clicks: Some(clicks.len() as i64),
        ..compose(duan, Event::Clicks, json!({"clicks": clicks}))?
    };
    Ok(store::webhooks::deliveries::insert(db, hook.id, &[message]).await?)
}

fn describe(click: &Click, slug: Option<&String>) -> Value {
    let mut described = json!({
        "link": click.link,
        "slug": slug,
        "time": time::from_second(click.second),
        "qr_scan": click.is_scan,
    });
    for dimension in Dimension::ALL {
        let value = click.value(dimension);
        if !value.is_empty() {
            described[dimension.name()] = dimension.split(value).0.into();
        }
    }
    described
}

/// Leaves clicks where they are stored for a while, since a message of them has failed. So few
/// copies pile up during an outage, and yet one message that is always refused stops no other.
pub(super) async fn hold_back(duan: &Duan, db: &mut Connection, hook: WebhookId) -> Result<()> {
    let waiting = store::webhooks::deliveries::waiting_click_messages(db, hook).await?;
    let hold =
        SignedDuration::from_secs(waiting * HOLD_SECONDS_PER_WAITING_MESSAGE).min(LONGEST_HOLD);
    Ok(store::webhooks::hold_clicks_until(db, hook, duan.now() + hold).await?)
}

pub(super) async fn end_hold(db: &mut Connection, hook: &Webhook) -> Result<()> {
    if hook.clicks_held_until != Timestamp::UNIX_EPOCH {
        store::webhooks::hold_clicks_until(db, hook.id, Timestamp::UNIX_EPOCH).await?;
    }
    Ok(())
}

/// Gives up the unsent clicks that are well past their retention, so that they can be pruned.
pub(crate) async fn give_up_old_clicks(duan: &Duan, first_kept_day: i64) -> Result<()> {
    let day = first_kept_day - GRACE_DAYS;
    let hooks = store::webhooks::cursors::behind(&mut duan.store.read().await?, day).await?;
    for hook in hooks {
        let mut db = duan.store.write().await?;
        store::webhooks::lock(&mut db, hook).await?;
        let count = store::webhooks::cursors::delete_before(&mut db, hook, day).await?;
        log_pruned(duan, &mut db, hook, count).await?;
        db.commit().await?;
    }
    Ok(())
}

/// Shows in the webhook's log how many clicks it will never get.
async fn log_pruned(duan: &Duan, db: &mut Connection, hook: WebhookId, count: i64) -> Result<()> {
    if count == 0 {
        return Ok(());
    }
    let entry = NewMessage {
        clicks: Some(count),
        due_at: None,
        result: Some(PRUNED),
        ..compose(duan, Event::Clicks, Value::Null)?
    };
    Ok(store::webhooks::deliveries::insert(db, hook, &[entry]).await?)
}
