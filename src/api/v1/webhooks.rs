//! The API endpoints that manage a workspace's webhooks. They need an owner's full-access API key.
//!
//! The `///` comments on handlers and schemas are published in the OpenAPI document.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::extract::{JsonBody, StrictQuery};
use super::history::Paging;
use crate::model::accounts::Actor;
use crate::model::paging::{PageParameters, Paged};
use crate::model::webhook::{Delivery, Event, Webhook, WebhookId};
use crate::{Duan, Result, webhooks};

#[derive(Deserialize, ToSchema)]
pub(super) struct NewWebhook {
    url: String,
    events: BTreeSet<Event>,
}

// The response to adding a webhook, which is the only one that shows its secret.
/// A webhook, with one more field.
#[derive(Serialize, ToSchema)]
pub(super) struct AddedWebhook {
    #[serde(flatten)]
    webhook: Webhook,
    /// For checking signatures. It cannot be learned again.
    secret: String,
}

/// The workspace's webhooks
#[utoipa::path(
    get,
    path = "/webhooks",
    params(PageParameters),
    responses((status = 200, description = "The webhooks", body = inline(Paged<Webhook>))),
)]
pub(super) async fn list_webhooks(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    StrictQuery(page): StrictQuery<PageParameters>,
) -> Result<Json<Paged<Webhook>>> {
    webhooks::page(&duan, actor, page.parse()?).await.map(Json)
}

/// Add a webhook
#[utoipa::path(
    post,
    path = "/webhooks",
    request_body = NewWebhook,
    responses((status = 201, description = "The webhook", body = AddedWebhook)),
)]
pub(super) async fn add_webhook(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    JsonBody(request): JsonBody<NewWebhook>,
) -> Result<(StatusCode, Json<AddedWebhook>)> {
    let webhook = webhooks::add(&duan, actor, &request.url, request.events).await?;
    let added = AddedWebhook {
        secret: webhook.secret.clone(),
        webhook,
    };
    Ok((StatusCode::CREATED, Json(added)))
}

/// Remove a webhook
#[utoipa::path(
    delete,
    path = "/webhooks/{webhook}",
    params(("webhook" = String, Path)),
    responses((status = 204, description = "Removed")),
)]
pub(super) async fn remove_webhook(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    id: WebhookId,
) -> Result<StatusCode> {
    webhooks::remove(&duan, actor, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Resume a paused webhook
///
/// You become its keeper, and the events that waited are sent.
#[utoipa::path(
    post,
    path = "/webhooks/{webhook}/resume",
    params(("webhook" = String, Path)),
    responses((status = 200, description = "The webhook", body = Webhook)),
)]
pub(super) async fn resume_webhook(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    id: WebhookId,
) -> Result<Json<Webhook>> {
    webhooks::resume(&duan, actor, id).await.map(Json)
}

/// Send a test message
#[utoipa::path(
    post,
    path = "/webhooks/{webhook}/test",
    params(("webhook" = String, Path)),
    responses((status = 200, description = "How it went", body = Delivery)),
)]
pub(super) async fn test_webhook(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    id: WebhookId,
) -> Result<Json<Delivery>> {
    webhooks::send_test(&duan, actor, id).await.map(Json)
}

/// A webhook's messages of the last week
#[utoipa::path(
    get,
    path = "/webhooks/{webhook}/deliveries",
    params(("webhook" = String, Path), Paging),
    responses((status = 200, description = "A page of them", body = inline(Paged<Delivery>))),
)]
pub(super) async fn list_deliveries(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    id: WebhookId,
    StrictQuery(paging): StrictQuery<Paging>,
) -> Result<Json<Paged<Delivery>>> {
    webhooks::deliveries(&duan, actor, id, &paging.cursor)
        .await
        .map(Json)
}
