//! Webhooks: the addresses to which a workspace has its events sent.

mod queue;
mod sending;

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
pub(crate) use queue::{announce, enqueue, wanting};
pub use sending::{deliver_due, deliver_regularly};
use serde::Serialize;
use utoipa::ToSchema;

use crate::accounts::{Actor, WorkspaceId};
use crate::audit::{self, Action};
use crate::kinds::{choice_type, id_type};
use crate::links::Destination;
use crate::paging::{Paged, Window};
use crate::site::policy::host_of;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, message, secret};

const MAX_PER_WORKSPACE: usize = 10;
const SECRET_PREFIX: &str = "whsec_";

id_type!(WebhookId);

choice_type! {
    /// `test` is sent only when it is asked for. More may be added.
    #[schema(as = WebhookEvent)]
    Event in "events" {
        Created = "link.created",
        Changed = "link.changed",
        Expired = "link.expired",
        Deleted = "link.deleted",
        Clicks = "clicks",
        Test = "test",
    }
}

#[derive(Clone, Serialize, ToSchema)]
pub struct Webhook {
    pub id: WebhookId,
    pub workspace: WorkspaceId,
    pub url: String,
    pub events: BTreeSet<Event>,
    #[serde(skip)]
    pub secret: String,
    #[serde(skip)]
    pub expiries_until: Timestamp,
}

#[derive(Clone, Serialize, ToSchema)]
pub struct Delivery {
    #[serde(skip)]
    pub number: i64,
    /// Its `webhook-id`, the same at every attempt.
    pub id: String,
    pub event: Event,
    #[schema(value_type = String, format = DateTime)]
    pub made_at: Timestamp,
    pub attempts: i64,
    pub delivered: bool,
    /// `null` once it has arrived or was given up.
    #[schema(required, value_type = Option<String>, format = DateTime)]
    pub next_attempt_at: Option<Timestamp>,
    /// For people, such as `HTTP 500`.
    #[schema(required)]
    pub last_result: Option<String>,
}

/// Its secret cannot be learned again.
pub async fn add(duan: &Duan, actor: Actor, url: &str, events: BTreeSet<Event>) -> Result<Webhook> {
    actor.check_owner()?;
    let url = Destination::parse_web("url", url)?;
    duan.outbound.allowed(&url).map_err(|_| Error::invalid("url", message!("outbound-refuses")))?;
    if events.is_empty() {
        return Err(Error::invalid("events", message!("field-missing")));
    }
    let mut db = crate::accounts::begin_change(duan).await?;
    if store::webhooks::of(&mut db, Some(actor.workspace)).await?.len() >= MAX_PER_WORKSPACE {
        return Err(Error::invalid("url", message!("too-many-entries", limit = MAX_PER_WORKSPACE)));
    }
    let secret = format!("{SECRET_PREFIX}{}", STANDARD.encode(secret::random_bytes::<32>()?));
    let mut hook = Webhook {
        id: WebhookId(0),
        workspace: actor.workspace,
        url,
        events,
        secret,
        expiries_until: duan.now(),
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
    audit::record(duan, db, Some(actor.user), action, &host_of(&hook.url).unwrap_or_default(), "").await
}

pub async fn list(duan: &Duan, actor: Actor) -> Result<Vec<Webhook>> {
    actor.check_owner()?;
    Ok(store::webhooks::of(&mut duan.store.read().await?, Some(actor.workspace)).await?)
}

pub async fn find(duan: &Duan, actor: Actor, id: WebhookId) -> Result<Webhook> {
    list(duan, actor).await?.into_iter().find(|hook| hook.id == id).ok_or_else(Error::not_found)
}

/// What waits for it is dropped.
pub async fn remove(duan: &Duan, actor: Actor, id: WebhookId) -> Result<()> {
    let (hook, mut db) = (find(duan, actor, id).await?, duan.store.write().await?);
    store::webhooks::delete(&mut db, id).await?;
    record(duan, &mut db, actor, Action::WebhookRemoved, &hook).await?;
    Ok(db.commit().await?)
}

pub async fn deliveries(duan: &Duan, actor: Actor, id: WebhookId, cursor: &str) -> Result<Paged<Delivery>> {
    let hook = find(duan, actor, id).await?;
    Ok(Paged::of(
        store::deliveries::page(&mut duan.store.read().await?, hook.id, Window::at(cursor)?).await?,
        |delivery| delivery.number,
    ))
}

/// Sends a message at once, and only once.
pub async fn test(duan: &Duan, actor: Actor, id: WebhookId) -> Result<Delivery> {
    let hook = find(duan, actor, id).await?;
    duan.throttles.webhook_tests.take(actor.user, duan.now()).await?;
    sending::test(duan, &hook).await
}
