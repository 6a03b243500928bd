//! Sends one webhook's messages, signed as the Standard Webhooks specification says.
//!
//! Messages are claimed in one transaction, sent while no transaction is open, and their outcomes
//! are recorded in another.

use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::receiver_wishes::{self, Wish};
use super::{SECRET_PREFIX, clicks, queue};
use crate::model::paging::IdWindow;
use crate::model::webhook::{Delivery, Event, Webhook, WebhookId, WebhookStatus};
use crate::store::webhooks::deliveries::{self, ClaimedMessage, MessageKind, NewMessage};
use crate::{Duan, Error, Result, store};

/// The delay before each retry of a message. Together they cover three days.
const RETRY_DELAY_SECONDS: [i64; 9] = [5, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];
const MAX_CLICK_MESSAGES_PER_BATCH: i64 = 2;
const MAX_LINK_EVENTS_PER_BATCH: i64 = 8;
/// After this long, a webhook's sender starts no further attempt, so that others get a slot.
const TIME_SLICE: Duration = Duration::from_secs(8);
/// How long other processes leave claimed messages alone. It is longer than a time slice plus the
/// last attempt in it.
const LEASE_DURATION: SignedDuration = SignedDuration::from_mins(2);

/// Why [`send_for_one_slice`] stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SliceEnd {
    /// Nothing more is due, or the receiver accepted no message of a batch.
    Finished,
    /// The time slice is used up, and more messages may be due.
    OutOfTime,
}

/// The messages that this process has claimed for one webhook.
struct ClaimedBatch {
    webhook: Webhook,
    messages: Vec<ClaimedMessage>,
}

/// Sends the webhook's due messages, one at a time, for at most one [`TIME_SLICE`].
pub(super) async fn send_for_one_slice(duan: &Duan, id: WebhookId) -> Result<SliceEnd> {
    let started_at = Instant::now();
    while let Some(batch) = claim_batch(duan, id).await? {
        let mut attempted = Vec::new();
        let mut skipped = Vec::new();
        let mut wish = None;
        for ClaimedMessage { mut delivery, body } in batch.messages {
            // The first message of a batch is always attempted, so that every slice makes progress.
            let has_time = attempted.is_empty() || started_at.elapsed() < TIME_SLICE;
            if has_time && wish.is_none() {
                wish = attempt_delivery(duan, &batch.webhook, &mut delivery, body).await?;
                attempted.push(delivery);
            } else {
                skipped.push(delivery);
            }
        }
        record_outcomes(duan, id, &attempted, &skipped, wish).await?;
        if started_at.elapsed() >= TIME_SLICE {
            return Ok(SliceEnd::OutOfTime);
        }
        let is_any_delivered = attempted.iter().any(|delivery| delivery.delivered);
        if !is_any_delivered {
            break;
        }
    }
    Ok(SliceEnd::Finished)
}

/// Sends a `test` event once, and records it in the webhook's delivery log.
pub(super) async fn send_test_message(duan: &Duan, webhook: &Webhook) -> Result<Delivery> {
    // The message has no due time, so that the background job does not send it as well.
    let message = NewMessage {
        due_at: None,
        ..queue::build_message(duan, Event::Test, json!({}))?
    };
    let mut db = duan.store.write().await?;
    deliveries::insert(&mut db, webhook.id, std::slice::from_ref(&message)).await?;
    // The delivery is read back to learn the id of its row.
    let first_page = IdWindow::from_cursor("")?;
    let mut delivery = deliveries::page(&mut db, webhook.id, first_page)
        .await?
        .into_iter()
        .find(|delivery| delivery.id == message.id)
        .ok_or_else(Error::not_found)?;
    db.commit().await?;

    attempt_delivery(duan, webhook, &mut delivery, message.body).await?;

    let mut db = duan.store.write().await?;
    if delivery.delivered {
        store::webhooks::record_success(&mut db, webhook.id).await?;
    }
    deliveries::record_attempt(&mut db, &delivery, duan.now()).await?;
    db.commit().await?;
    Ok(delivery)
}

/// Claims the webhook's next due messages, after queuing a new message of clicks if none is ready.
/// Returns `None` if nothing is due, or if the webhook is paused, throttled or deleted.
async fn claim_batch(duan: &Duan, id: WebhookId) -> Result<Option<ClaimedBatch>> {
    let mut db = duan.store.write().await?;
    let Some(webhook) = store::webhooks::lock(&mut db, id).await? else {
        return Ok(None);
    };
    let now = duan.now();
    if webhook.status != WebhookStatus::Active || now < webhook.throttled_until {
        return Ok(None);
    }
    if !deliveries::has_untried_clicks(&mut db, id).await? {
        clicks::queue_next_message(duan, &mut db, &webhook).await?;
    }

    // A slow receiver may get only one message in a time slice, so neither kind is always first.
    let mut kinds = [MessageKind::Clicks, MessageKind::LinkEvent];
    fastrand::shuffle(&mut kinds);
    let lease_ends = now + LEASE_DURATION;
    let mut messages = Vec::new();
    for kind in kinds {
        let limit = match kind {
            MessageKind::Clicks => MAX_CLICK_MESSAGES_PER_BATCH,
            MessageKind::LinkEvent => MAX_LINK_EVENTS_PER_BATCH,
        };
        messages.extend(deliveries::claim(&mut db, id, kind, now, lease_ends, limit).await?);
    }
    db.commit().await?;

    if messages.is_empty() {
        return Ok(None);
    }
    Ok(Some(ClaimedBatch { webhook, messages }))
}

/// Posts a message, and updates `delivery` in memory with the outcome and the time of any retry.
/// A failed request is such an outcome, and not an error. Returns what the receiver has asked for.
async fn attempt_delivery(
    duan: &Duan,
    webhook: &Webhook,
    delivery: &mut Delivery,
    body: String,
) -> Result<Option<Wish>> {
    let timestamp = duan.now().as_second().to_string();
    let signature = sign(&webhook.secret, &delivery.id, &timestamp, &body)?;
    let headers = [
        ("content-type", "application/json"),
        ("webhook-id", &delivery.id),
        ("webhook-timestamp", &timestamp),
        ("webhook-signature", &signature),
    ];
    let outcome = duan.outbound.post(&webhook.url, &headers, body).await;
    let mut wish = None;
    match outcome {
        Ok(reply) => {
            delivery.delivered = reply.status.is_success();
            delivery.last_result = Some(format!("HTTP {}", reply.status.as_u16()));
            wish = receiver_wishes::read(&reply, duan.now());
        }
        Err(error) => {
            delivery.delivered = false;
            delivery.last_result = Some(error.summary());
        }
    }
    delivery.next_attempt_at = retry_time(delivery, duan.now());
    if let Some(retry_at) = &mut delivery.next_attempt_at
        && let Some(Wish::RestUntil(end)) = wish
    {
        *retry_at = end.max(*retry_at);
    }
    delivery.attempts += 1;
    Ok(wish)
}

/// Returns when to retry a message, or `None` if it was delivered, is a test or has no retry left.
/// `delivery.attempts` must not yet include the attempt that has just been made.
fn retry_time(delivery: &Delivery, now: Timestamp) -> Option<Timestamp> {
    if delivery.delivered || delivery.event == Event::Test {
        return None;
    }
    let delay_seconds = RETRY_DELAY_SECONDS.get(delivery.attempts as usize)?;
    Some(now + SignedDuration::from_secs(*delay_seconds))
}

/// Computes the value of the `webhook-signature` header.
fn sign(secret: &str, message_id: &str, timestamp: &str, body: &str) -> Result<String> {
    let encoded_key = secret.strip_prefix(SECRET_PREFIX).unwrap_or(secret);
    let key = STANDARD
        .decode(encoded_key)
        .map_err(|error| Error::with_context("decoding a webhook's secret", error))?;
    let mac = Hmac::<sha2::Sha256>::new_from_slice(&key)
        .map_err(Error::internal)?
        .chain_update(format!("{message_id}.{timestamp}.{body}"))
        .finalize();
    Ok(format!("v1,{}", STANDARD.encode(mac.into_bytes())))
}

/// Stores the outcomes of the attempted messages, and makes the skipped ones due again. A failed
/// message of clicks holds back the next one, and otherwise any success ends such a hold.
async fn record_outcomes(
    duan: &Duan,
    id: WebhookId,
    attempted: &[Delivery],
    skipped: &[Delivery],
    wish: Option<Wish>,
) -> Result<()> {
    let mut db = duan.store.write().await?;
    let Some(webhook) = store::webhooks::lock(&mut db, id).await? else {
        // The webhook was deleted while its messages were being sent.
        return Ok(());
    };
    for delivery in attempted {
        deliveries::record_attempt(&mut db, delivery, duan.now()).await?;
    }
    for delivery in skipped {
        deliveries::release(&mut db, delivery).await?;
    }

    let has_click_message_failed = attempted
        .iter()
        .any(|delivery| delivery.event == Event::Clicks && !delivery.delivered);
    let is_any_delivered = attempted.iter().any(|delivery| delivery.delivered);
    if has_click_message_failed {
        clicks::hold_back(duan, &mut db, id).await?;
    } else if is_any_delivered {
        clicks::end_hold(&mut db, &webhook).await?;
    }
    if is_any_delivered {
        store::webhooks::record_success(&mut db, id).await?;
    } else if let Some(last) = attempted.last() {
        store::webhooks::record_failure(&mut db, id, last.last_result.as_deref(), duan.now())
            .await?;
    }
    match wish {
        Some(Wish::Stop) => store::webhooks::pause_as_gone(&mut db, id).await?,
        Some(Wish::RestUntil(end)) => store::webhooks::throttle_until(&mut db, id, end).await?,
        None => {}
    }
    db.commit().await?;
    Ok(())
}
