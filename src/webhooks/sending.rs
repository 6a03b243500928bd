//! Sending what is queued, signed as Standard Webhooks specifies.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use jiff::SignedDuration;
use tokio::task::JoinHandle;

use super::{Delivery, Event, SECRET_PREFIX, Webhook, WebhookId};
use crate::paging::Window;
use crate::{Duan, Error, Result, store};

/// After each failed attempt. Together they cover three days.
const BACK_OFF_SECONDS: [i64; 9] = [5, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];
const CLAIMED_AT_ONCE: i64 = 10;
/// Longer than it takes to try so many.
const LEASE: SignedDuration = SignedDuration::from_mins(2);
const RECEIVERS_AT_ONCE: usize = 64;
const POLL_INTERVAL: Duration = Duration::from_secs(1);

fn signature(secret: &str, id: &str, timestamp: &str, body: &str) -> Result<String> {
    let key =
        STANDARD.decode(secret.strip_prefix(SECRET_PREFIX).unwrap_or(secret)).map_err(Error::internal)?;
    let mac = Hmac::<sha2::Sha256>::new_from_slice(&key)
        .map_err(Error::internal)?
        .chain_update(format!("{id}.{timestamp}.{body}"));
    Ok(format!("v1,{}", STANDARD.encode(mac.finalize().into_bytes())))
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
    delivery.last_result =
        Some(outcome.map_or_else(|error| error.summary(), |status| format!("HTTP {}", status.as_u16())));
    let wait = BACK_OFF_SECONDS
        .get(delivery.attempts as usize)
        .filter(|_| !delivery.delivered && delivery.event != Event::Test);
    delivery.next_attempt_at = wait.map(|seconds| duan.now() + SignedDuration::from_secs(*seconds));
    delivery.attempts += 1;
    Ok(())
}

pub(super) async fn test(duan: &Duan, hook: &Webhook) -> Result<Delivery> {
    let (message, mut db) =
        (super::queue::compose(duan, Event::Test, serde_json::json!({}))?, duan.store.write().await?);
    store::deliveries::insert(
        &mut db,
        hook.id,
        Event::Test,
        None,
        duan.now(),
        std::slice::from_ref(&message),
    )
    .await?;
    let latest = store::deliveries::page(&mut db, hook.id, Window::at("")?).await?;
    let mut delivery =
        latest.into_iter().find(|delivery| delivery.id == message.0).ok_or_else(Error::not_found)?;
    db.commit().await?;
    attempt(duan, hook, &mut delivery, message.1).await?;
    let mut db = duan.store.write().await?;
    store::deliveries::update(&mut db, &delivery).await?;
    Ok(db.commit().await.map(|()| delivery)?)
}

/// One message at a time, until none is due or the receiver takes none of a batch.
async fn serve(duan: Arc<Duan>, hook: Webhook) -> Result<()> {
    loop {
        let mut db = duan.store.write().await?;
        let claimed =
            store::deliveries::claim(&mut db, hook.id, duan.now(), duan.now() + LEASE, CLAIMED_AT_ONCE)
                .await?;
        db.commit().await?;
        let mut tried = Vec::new();
        for (mut delivery, body) in claimed {
            attempt(&duan, &hook, &mut delivery, body).await?;
            tried.push(delivery);
        }
        let mut db = duan.store.write().await?;
        for delivery in &tried {
            store::deliveries::update(&mut db, delivery).await?;
        }
        db.commit().await?;
        if tried.len() < CLAIMED_AT_ONCE as usize || tried.iter().all(|delivery| !delivery.delivered) {
            return Ok(());
        }
    }
}

/// Queues the links whose time has run out, and returns the webhooks for which something is due.
async fn find_due(duan: &Duan) -> Result<Vec<Webhook>> {
    let now = duan.now();
    let hooks = super::wanting(&mut duan.store.read().await?, None, Event::Expired).await?;
    for hook in hooks {
        let links = store::webhooks::run_out(&mut duan.store.read().await?, &hook, now).await?;
        // The mark moves on even so, now and then, or ever more links would be looked at.
        if links.is_empty() && now < hook.expiries_until + LEASE {
            continue;
        }
        let mut db = duan.store.write().await?;
        if store::webhooks::move_mark(&mut db, &hook, now).await? {
            super::queue::announce_to(duan, &mut db, &hook, Event::Expired, &links).await?;
            db.commit().await?;
        }
    }
    Ok(store::webhooks::with_due_deliveries(&mut duan.store.read().await?, now).await?)
}

/// One round, to its end.
pub async fn deliver_due(duan: &Arc<Duan>) -> Result<()> {
    for hook in find_due(duan).await? {
        serve(duan.clone(), hook).await?;
    }
    Ok(())
}

/// Never returns. Each receiver has a task of its own, so that a slow one holds up no other.
pub async fn deliver_regularly(duan: Arc<Duan>) {
    let mut serving: HashMap<WebhookId, JoinHandle<Result<()>>> = HashMap::new();
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        serving.retain(|_, task| !task.is_finished());
        let mut due = find_due(&duan)
            .await
            .inspect_err(|error| tracing::debug!(%error, "could not look for deliveries"))
            .unwrap_or_default();
        fastrand::shuffle(&mut due);
        for hook in due.into_iter().take(RECEIVERS_AT_ONCE - serving.len()) {
            serving.entry(hook.id).or_insert_with(|| tokio::spawn(serve(duan.clone(), hook)));
        }
    }
}
