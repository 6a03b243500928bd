//! Webhooks: the URLs to which a workspace has its events posted.
//!
//! This file has the operations by which a workspace's owners manage webhooks. The submodules
//! queue the events and deliver them.

mod clicks;
pub mod cursors;
mod dispatch;
mod expiries;
mod queue;
mod receiver_wishes;
mod sending;

pub(crate) use clicks::give_up_old_clicks;
pub use dispatch::{deliver_due, deliver_regularly};
pub(crate) use expiries::queue_edit_event;
pub(crate) use queue::{queue_conversion, queue_link_events};

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;

use crate::model::accounts::Actor;
use crate::model::audit::Action;
use crate::model::links::Destination;
use crate::model::paging::{IdWindow, PageRequest, Paged};
use crate::model::secret;
use crate::model::site::hosts;
use crate::model::webhook::{Delivery, Event, Webhook, WebhookId, WebhookStatus};
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message};

const MAX_PER_WORKSPACE: usize = 10;
/// A signing secret is this prefix followed by a key in Base64, as Standard Webhooks specifies.
const SECRET_PREFIX: &str = "whsec_";
const SECRET_KEY_BYTES: usize = 32;

/// Adds a webhook to the actor's workspace. This is the only time that the user is shown its
/// signing secret.
pub async fn add(duan: &Duan, actor: Actor, url: &str, events: BTreeSet<Event>) -> Result<Webhook> {
    actor.check_owner()?;
    let url = Destination::parse_web("url", url)?;
    duan.outbound
        .parse_allowed_url(&url)
        .map_err(|_| Error::invalid("url", message!("outbound-refuses")))?;
    if events.is_empty() {
        return Err(Error::invalid("events", message!("field-missing")));
    }

    // The actor's role is read again in the transaction, in case it has just changed.
    let (mut db, actor) = store::accounts::begin_as_keeper(&duan.store, actor).await?;
    actor.check_owner()?;
    let existing = store::webhooks::list(&mut db, actor.workspace).await?;
    if existing.len() >= MAX_PER_WORKSPACE {
        let reason = message!("too-many-entries", limit = MAX_PER_WORKSPACE);
        return Err(Error::invalid("url", reason));
    }
    let mut webhook = Webhook {
        // The database assigns the real id below.
        id: WebhookId(0),
        workspace: actor.workspace,
        url,
        events,
        created_by: Some(actor.user),
        status: WebhookStatus::Active,
        secret: generate_secret()?,
        clicks_held_until: Timestamp::UNIX_EPOCH,
        throttled_until: Timestamp::UNIX_EPOCH,
    };
    webhook.id = store::webhooks::insert(&mut db, &webhook).await?;
    record_in_audit_log(duan, &mut db, actor, Action::WebhookAdded, &webhook).await?;
    db.commit().await?;
    Ok(webhook)
}

/// Lists the webhooks of the actor's workspace, in the order of their ids. Only owners may do so.
pub async fn list(duan: &Duan, actor: Actor) -> Result<Vec<Webhook>> {
    actor.check_owner()?;
    let mut db = duan.store.read().await?;
    Ok(store::webhooks::list(&mut db, actor.workspace).await?)
}

/// Returns one page of [`list`].
pub async fn page(
    duan: &Duan,
    actor: Actor,
    page: PageRequest<WebhookId>,
) -> Result<Paged<Webhook>> {
    let mut webhooks = list(duan, actor).await?;
    if let Some(first_id) = page.start_key {
        webhooks.retain(|webhook| webhook.id >= first_id);
    }
    Ok(page.build_page(webhooks, |webhook| webhook.id))
}

/// Finds a webhook in the actor's workspace. Only owners may do so.
pub async fn find(duan: &Duan, actor: Actor, id: WebhookId) -> Result<Webhook> {
    list(duan, actor)
        .await?
        .into_iter()
        .find(|webhook| webhook.id == id)
        .ok_or_else(Error::not_found)
}

/// Reactivates a paused webhook, which is then sent the events that have waited. The actor becomes
/// its keeper: the owner whose leaving pauses it again.
pub async fn resume(duan: &Duan, actor: Actor, id: WebhookId) -> Result<Webhook> {
    let (mut db, actor) = store::accounts::begin_as_keeper(&duan.store, actor).await?;
    actor.check_owner()?;
    let webhook = store::webhooks::resume(&mut db, actor.workspace, id, actor.user)
        .await?
        .ok_or_else(Error::not_found)?;
    record_in_audit_log(duan, &mut db, actor, Action::WebhookResumed, &webhook).await?;
    db.commit().await?;
    Ok(webhook)
}

/// Deletes a webhook, together with the messages that it has not been sent yet.
pub async fn remove(duan: &Duan, actor: Actor, id: WebhookId) -> Result<()> {
    let webhook = find(duan, actor, id).await?;
    let mut db = duan.store.write().await?;
    store::webhooks::delete(&mut db, id).await?;
    record_in_audit_log(duan, &mut db, actor, Action::WebhookRemoved, &webhook).await?;
    db.commit().await?;
    Ok(())
}

/// Returns the page of a webhook's deliveries that starts at `cursor`, newest first.
pub async fn deliveries(
    duan: &Duan,
    actor: Actor,
    id: WebhookId,
    cursor: &str,
) -> Result<Paged<Delivery>> {
    let webhook = find(duan, actor, id).await?;
    let mut db = duan.store.read().await?;
    let window = IdWindow::from_cursor(cursor)?;
    let deliveries = store::webhooks::deliveries::page(&mut db, webhook.id, window).await?;
    Ok(Paged::from_rows(deliveries, |delivery| delivery.number))
}

/// Sends a test message at once, without retries, and returns how that went.
pub async fn send_test(duan: &Duan, actor: Actor, id: WebhookId) -> Result<Delivery> {
    let webhook = find(duan, actor, id).await?;
    let throttle = &duan.limits.throttles.webhook_tests;
    throttle.take(actor.user, duan.now()).await?;
    sending::send_test_message(duan, &webhook).await
}

fn generate_secret() -> Result<String> {
    let key = secret::random_bytes::<SECRET_KEY_BYTES>()?;
    Ok(format!("{SECRET_PREFIX}{}", STANDARD.encode(key)))
}

/// Writes an audit entry. It names only the webhook's host, since the rest of the URL is often a
/// secret.
async fn record_in_audit_log(
    duan: &Duan,
    db: &mut Connection,
    actor: Actor,
    action: Action,
    webhook: &Webhook,
) -> Result<()> {
    let host = hosts::host_of_url(&webhook.url).unwrap_or_default();
    let detail = "";
    audit::record(duan, db, Some(actor.user), action, &host, detail).await
}
