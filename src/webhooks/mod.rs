//! Webhooks: the addresses to which a workspace has its events sent.

mod clicks;
pub mod cursors;
mod dispatch;
mod expiries;
mod queue;
mod sending;

pub(crate) use clicks::give_up_old_clicks;
pub use dispatch::{deliver_due, deliver_regularly};
pub(crate) use expiries::announce_edit;
pub(crate) use queue::announce;

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;

use crate::model::accounts::Actor;
use crate::model::audit::Action;
use crate::model::links::Destination;
use crate::model::paging::{PageRequest, Paged, Window};
use crate::model::secret;
use crate::model::site::hosts::of_address;
use crate::model::webhook::{Delivery, Event, Webhook, WebhookId, WebhookStatus};
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message};

const MAX_PER_WORKSPACE: usize = 10;
const SECRET_PREFIX: &str = "whsec_";

/// Its secret cannot be learned again.
pub async fn add(duan: &Duan, actor: Actor, url: &str, events: BTreeSet<Event>) -> Result<Webhook> {
    actor.check_owner()?;
    let url = Destination::parse_web("url", url)?;
    duan.outbound
        .allowed(&url)
        .map_err(|_| Error::invalid("url", message!("outbound-refuses")))?;
    if events.is_empty() {
        return Err(Error::invalid("events", message!("field-missing")));
    }
    let (mut db, actor) = store::accounts::begin_keeping(&duan.store, actor).await?;
    actor.check_owner()?;
    if store::webhooks::of(&mut db, actor.workspace).await?.len() >= MAX_PER_WORKSPACE {
        return Err(Error::invalid(
            "url",
            message!("too-many-entries", limit = MAX_PER_WORKSPACE),
        ));
    }
    let secret = format!(
        "{SECRET_PREFIX}{}",
        STANDARD.encode(secret::random_bytes::<32>()?)
    );
    let mut hook = Webhook {
        id: WebhookId(0),
        workspace: actor.workspace,
        url,
        events,
        created_by: Some(actor.user),
        status: WebhookStatus::Active,
        secret,
        clicks_held_until: Timestamp::UNIX_EPOCH,
    };
    hook.id = store::webhooks::insert(&mut db, &hook).await?;
    record(duan, &mut db, actor, Action::WebhookAdded, &hook).await?;
    Ok(db.commit().await.map(|()| hook)?)
}

/// Only its host, since the rest of the address is often a secret.
async fn record(
    duan: &Duan,
    db: &mut Connection,
    actor: Actor,
    action: Action,
    hook: &Webhook,
) -> Result<()> {
    audit::record(
        duan,
        db,
        Some(actor.user),
        action,
        &of_address(&hook.url).unwrap_or_default(),
        "",
    )
    .await
}

pub async fn list(duan: &Duan, actor: Actor) -> Result<Vec<Webhook>> {
    actor.check_owner()?;
    Ok(store::webhooks::of(&mut duan.store.read().await?, actor.workspace).await?)
}

/// A part of [`list`], which is in the order of ids.
pub async fn page(
    duan: &Duan,
    actor: Actor,
    page: PageRequest<WebhookId>,
) -> Result<Paged<Webhook>> {
    let mut hooks = list(duan, actor).await?;
    hooks.retain(|hook| page.first.is_none_or(|first| hook.id >= first));
    Ok(page.cut(hooks, |hook| hook.id))
}

pub async fn find(duan: &Duan, actor: Actor, id: WebhookId) -> Result<Webhook> {
    list(duan, actor)
        .await?
        .into_iter()
        .find(|hook| hook.id == id)
        .ok_or_else(Error::not_found)
}

/// Sends what has waited during a pause, and all that follows. The actor becomes its keeper.
pub async fn resume(duan: &Duan, actor: Actor, id: WebhookId) -> Result<Webhook> {
    let (mut db, actor) = store::accounts::begin_keeping(&duan.store, actor).await?;
    actor.check_owner()?;
    let hook = store::webhooks::resume(&mut db, actor.workspace, id, actor.user).await?;
    let hook = hook.ok_or_else(Error::not_found)?;
    record(duan, &mut db, actor, Action::WebhookResumed, &hook).await?;
    db.commit().await?;
    Ok(hook)
}

/// What waits for it is dropped.
pub async fn remove(duan: &Duan, actor: Actor, id: WebhookId) -> Result<()> {
    let (hook, mut db) = (find(duan, actor, id).await?, duan.store.write().await?);
    store::webhooks::delete(&mut db, id).await?;
    record(duan, &mut db, actor, Action::WebhookRemoved, &hook).await?;
    Ok(db.commit().await?)
}

pub async fn deliveries(
    duan: &Duan,
    actor: Actor,
    id: WebhookId,
    cursor: &str,
) -> Result<Paged<Delivery>> {
    let hook = find(duan, actor, id).await?;
    Ok(Paged::of(
        store::webhooks::deliveries::page(
            &mut duan.store.read().await?,
            hook.id,
            Window::at(cursor)?,
        )
        .await?,
        |delivery| delivery.number,
    ))
}

/// Sends a message at once, and only once.
pub async fn test(duan: &Duan, actor: Actor, id: WebhookId) -> Result<Delivery> {
    let hook = find(duan, actor, id).await?;
    duan.limits
        .throttles
        .webhook_tests
        .take(actor.user, duan.now())
        .await?;
    sending::test(duan, &hook).await
}
