//! Sending one webhook's messages, signed as Standard Webhooks specifies.

use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use jiff::SignedDuration;
use serde_json::json;

use super::{SECRET_PREFIX, clicks, queue};
use crate::model::paging::Window;
use crate::model::webhook::{Delivery, Event, Webhook, WebhookId, WebhookStatus};
use crate::store::webhooks::deliveries::{Claimed, Lane, NewMessage};
use crate::{Duan, Error, Result, store};

/// After each failed attempt. Together they cover three days.
const BACK_OFF_SECONDS: [i64; 9] = [5, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];
/// How many messages of each lane a batch has at most.
const BATCH: [(Lane, i64); 2] = [(Lane::Clicks, 2), (Lane::Links, 8)];
/// A webhook starts no attempt after so long, and lets others have their turn.
const TURN: Duration = Duration::from_secs(8);
/// Longer than a turn and its last attempt.
const LEASE: SignedDuration = SignedDuration::from_mins(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TurnEnd {
    /// Nothing more is due, or the receiver took nothing of a batch.
    Finished,
    OutOfTime,
}

fn signature(secret: &str, id: &str, timestamp: &str, body: &str) -> Result<String> {
    let key = STANDARD
        .decode(secret.strip_prefix(SECRET_PREFIX).unwrap_or(secret))
        .map_err(Error::internal)?;
    let mac = Hmac::<sha2::Sha256>::new_from_slice(&key)
        .map_err(Error::internal)?
        .chain_update(format!("{id}.{timestamp}.{body}"));
    Ok(format!(
        "v1,{}",
        STANDARD.encode(mac.finalize().into_bytes())
    ))
}

async fn attempt(duan: &Duan, hook: &Webhook, delivery: &mut Delivery, body: String) -> Result<()> {
    let timestamp = duan.now().as_second().to_string();
    let signature = signature(&hook.secret, &delivery.id, &timestamp, &body)?;
    let headers = [
        ("content-type", "application/json"),
        ("webhook-id", &delivery.id),
        ("webhook-timestamp", &timestamp),
        ("webhook-signature", &signature),
    ];
    let outcome = duan.outbound.post(&hook.url, &headers, body).await;
    delivery.delivered = outcome.as_ref().is_ok_and(|status| status.is_success());
    delivery.last_result = Some(outcome.map_or_else(
        |error| error.summary(),
        |status| format!("HTTP {}", status.as_u16()),
    ));
    let wait = BACK_OFF_SECONDS
        .get(delivery.attempts as usize)
        .filter(|_| !delivery.delivered && delivery.event != Event::Test);
    delivery.next_attempt_at = wait.map(|seconds| duan.now() + SignedDuration::from_secs(*seconds));
    delivery.attempts += 1;
    Ok(())
}

pub(super) async fn test(duan: &Duan, hook: &Webhook) -> Result<Delivery> {
    let message = NewMessage {
        due_at: None,
        ..queue::compose(duan, Event::Test, json!({}))?
    };
    let mut db = duan.store.write().await?;
    store::webhooks::deliveries::insert(&mut db, hook.id, std::slice::from_ref(&message)).await?;
    let latest = store::webhooks::deliveries::page(&mut db, hook.id, Window::at("")?).await?;
    let mut delivery = latest
        .into_iter()
        .find(|delivery| delivery.id == message.id)
        .ok_or_else(Error::not_found)?;
    db.commit().await?;

    attempt(duan, hook, &mut delivery, message.body).await?;
    let mut db = duan.store.write().await?;
    store::webhooks::deliveries::record_attempt(&mut db, &delivery, duan.now()).await?;
    db.commit().await?;
    Ok(delivery)
}

/// Sends what is due for the webhook, one message at a time, for at most one turn.
pub(super) async fn take_turn(duan: &Duan, id: WebhookId) -> Result<TurnEnd> {
    let began = Instant::now();
    while let Some((hook, batch)) = claim_batch(duan, id).await? {
        let mut tried = Vec::new();
        let mut untried = Vec::new();
        for Claimed { mut delivery, body } in batch {
            if tried.is_empty() || began.elapsed() < TURN {
                attempt(duan, &hook, &mut delivery, body).await?;
                tried.push(delivery);
            } else {
                untried.push(delivery);
            }
        }
        record_batch(duan, id, &tried, &untried).await?;
        if began.elapsed() >= TURN {
            return Ok(TurnEnd::OutOfTime);
        }
        if !tried.iter().any(|delivery| delivery.delivered) {
            break;
        }
    }
    Ok(TurnEnd::Finished)
}

/// `None` if nothing is due, or if the webhook has been paused or deleted meanwhile.
async fn claim_batch(duan: &Duan, id: WebhookId) -> Result<Option<(Webhook, Vec<Claimed>)>> {
    let mut db = duan.store.write().await?;
    let hook = store::webhooks::lock(&mut db, id).await?;
    let Some(hook) = hook.filter(|hook| hook.status == WebhookStatus::Active) else {
        return Ok(None);
    };
    let now = duan.now();
    if !store::webhooks::deliveries::has_untried_clicks(&mut db, id).await? {
        clicks::queue_next(duan, &mut db, &hook).await?;
    }
    // A slow receiver may get only one message in its turn, so neither lane is always first.
    let mut lanes = BATCH;
    fastrand::shuffle(&mut lanes);
    let mut batch = Vec::new();
    for (lane, limit) in lanes {
        batch.extend(
            store::webhooks::deliveries::claim(&mut db, id, lane, now, now + LEASE, limit).await?,
        );
    }
    db.commit().await?;
    Ok((!batch.is_empty()).then_some((hook, batch)))
}

async fn record_batch(
    duan: &Duan,
    id: WebhookId,
    tried: &[Delivery],
    untried: &[Delivery],
) -> Result<()> {
    let mut db = duan.store.write().await?;
    let Some(hook) = store::webhooks::lock(&mut db, id).await? else {
        return Ok(());
    };
    for delivery in tried {
        store::webhooks::deliveries::record_attempt(&mut db, delivery, duan.now()).await?;
    }
    for delivery in untried {
        store::webhooks::deliveries::release(&mut db, delivery).await?;
    }
    if tried
        .iter()
        .any(|delivery| delivery.event == Event::Clicks && !delivery.delivered)
    {
        clicks::hold_back(duan, &mut db, id).await?;
    } else if tried.iter().any(|delivery| delivery.delivered) {
        clicks::end_hold(&mut db, &hook).await?;
    }
    Ok(db.commit().await?)
}
