//! Turns stored clicks into webhook messages, no faster than the receiver accepts them.
//!
//! Clicks are not queued as they happen. They stay in the statistics tables, where each webhook has
//! cursors, and the next message is built only when it can be sent.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::cursors;
use super::queue::build_message;
use crate::model::clicks::{Click, Dimension};
use crate::model::links::ClickedLink;
use crate::model::time;
use crate::model::webhook::{Event, Webhook, WebhookId};
use crate::store::webhooks::deliveries::{self, NewMessage};
use crate::store::{self, Connection};
use crate::{Duan, Result};

const CLICKS_PER_MESSAGE: usize = 500;
/// After a failure, the next message is held back this long for each one that awaits a retry.
const HOLD_SECONDS_PER_WAITING_MESSAGE: i64 = 5;
/// The longest time for which the next message is held back.
pub(super) const MAX_HOLD: SignedDuration = SignedDuration::from_mins(5);
/// Unsent clicks are kept this many days beyond their retention, which is longer than all the
/// retries of a message take.
const GRACE_DAYS: i64 = 4;
/// What the delivery log says about clicks that were deleted before they were sent.
const PRUNED_RESULT: &str = "pruned before they could be sent";

/// Queues one message with the webhook's next unsent clicks, unless they are being held back.
pub(super) async fn queue_next_message(
    duan: &Duan,
    db: &mut Connection,
    webhook: &Webhook,
) -> Result<()> {
    if !webhook.events.contains(&Event::Clicks) || webhook.clicks_held_until > duan.now() {
        return Ok(());
    }
    let batch = cursors::take_unsent(db, webhook, CLICKS_PER_MESSAGE).await?;
    log_pruned_clicks(duan, db, webhook.id, batch.pruned_count).await?;
    if batch.clicks.is_empty() {
        return Ok(());
    }
    let clicks: Vec<Value> = batch
        .clicks
        .iter()
        .map(|click| click_json(click, batch.links.get(&click.link)))
        .collect();
    let message = NewMessage {
        clicks: Some(clicks.len() as i64),
        ..build_message(duan, Event::Clicks, json!({"clicks": clicks}))?
    };
    deliveries::insert(db, webhook.id, &[message]).await?;
    Ok(())
}

/// Describes a click as it appears in a message. Dimensions without a value are left out.
fn click_json(click: &Click, link: Option<&ClickedLink>) -> Value {
    let mut object = json!({
        "link": click.link,
        "slug": link.map(|link| &link.slug),
        "external_id": link.and_then(|link| link.external_id.as_ref()),
        "time": time::from_second(click.second),
        "qr_scan": click.is_scan,
    });
    for dimension in Dimension::ALL {
        let value = click.value(dimension);
        if !value.is_empty() {
            // A city is stored together with its country, which has a field of its own here.
            let name = dimension.split_city(value).name;
            object[dimension.name()] = name.into();
        }
    }
    object
}

/// Delays the webhook's next message of clicks, after one has failed.
///
/// The delay grows with the number of messages that await a retry, so that few pile up during an
/// outage. It does end, so that one message which is always refused does not block all later ones.
pub(super) async fn hold_back(duan: &Duan, db: &mut Connection, webhook: WebhookId) -> Result<()> {
    let waiting_messages = deliveries::count_waiting_click_messages(db, webhook).await?;
    let hold_seconds = waiting_messages * HOLD_SECONDS_PER_WAITING_MESSAGE;
    let hold = SignedDuration::from_secs(hold_seconds).min(MAX_HOLD);
    store::webhooks::hold_clicks_until(db, webhook, duan.now() + hold).await?;
    Ok(())
}

/// Cancels the delay that [`hold_back`] has set, if there is one.
pub(super) async fn end_hold(db: &mut Connection, webhook: &Webhook) -> Result<()> {
    let not_held = Timestamp::UNIX_EPOCH;
    if webhook.clicks_held_until != not_held {
        store::webhooks::hold_clicks_until(db, webhook.id, not_held).await?;
    }
    Ok(())
}

/// Gives up on sending the clicks that are well past their retention, so that they can be pruned.
/// `first_retained_day` is the oldest day that the retention setting keeps.
pub(crate) async fn give_up_old_clicks(duan: &Duan, first_retained_day: i64) -> Result<()> {
    let cutoff_day = first_retained_day - GRACE_DAYS;
    let mut reader = duan.store.read().await?;
    let webhooks =
        store::webhooks::cursors::webhooks_with_clicks_before(&mut reader, cutoff_day).await?;
    drop(reader);

    for webhook in webhooks {
        let mut db = duan.store.write().await?;
        store::webhooks::lock(&mut db, webhook).await?;
        let count = store::webhooks::cursors::delete_before(&mut db, webhook, cutoff_day).await?;
        log_pruned_clicks(duan, &mut db, webhook, count).await?;
        db.commit().await?;
    }
    Ok(())
}

/// Adds an entry to the webhook's delivery log that says how many clicks it will never get.
async fn log_pruned_clicks(
    duan: &Duan,
    db: &mut Connection,
    webhook: WebhookId,
    count: i64,
) -> Result<()> {
    if count == 0 {
        return Ok(());
    }
    let entry = NewMessage {
        clicks: Some(count),
        due_at: None,
        result: Some(PRUNED_RESULT),
        ..build_message(duan, Event::Clicks, Value::Null)?
    };
    deliveries::insert(db, webhook, &[entry]).await?;
    Ok(())
}
