//! The types for webhooks: a webhook, the events that it can subscribe to, and a delivery to it.
//!
//! A webhook's *keeper* is the workspace owner who is responsible for it. The doc comments on
//! these types are published in the OpenAPI document.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::accounts::{UserId, WorkspaceId};
use super::macros::{choice_type, id_type};

id_type!(WebhookId);

// The kinds of event that are sent to webhooks.
choice_type! {
    /// `test` is sent only when it is asked for. More may be added.
    #[schema(as = WebhookEvent)]
    Event in "events" {
        Created = "link.created",
        Changed = "link.changed",
        Expired = "link.expired",
        Deleted = "link.deleted",
        Clicks = "clicks",
        Conversion = "conversion.created",
        Test = "test",
    }
}

choice_type! {
    /// A webhook is `paused` once its keeper is no longer an owner, or its receiver answers 410.
    /// Its events wait until it is resumed.
    WebhookStatus in "status" {
        Active = "active",
        Paused = "paused",
    }
}

// A URL to which a workspace has its events posted.
#[derive(Clone, Serialize, ToSchema)]
pub struct Webhook {
    pub id: WebhookId,
    pub workspace: WorkspaceId,
    pub url: String,
    pub events: BTreeSet<Event>,
    /// Its keeper: the user who added it or last resumed it. `null` if they are unknown or deleted.
    #[schema(required)]
    pub created_by: Option<UserId>,
    pub status: WebhookStatus,
    // The key with which messages are signed.
    #[serde(skip)]
    pub secret: String,
    /// After a message of clicks has failed, no further one is made before this time.
    #[serde(skip)]
    pub clicks_held_until: Timestamp,
    /// The receiver has asked that nothing be sent before this time.
    #[serde(skip)]
    pub throttled_until: Timestamp,
}

/// A webhook whose latest attempts have all failed.
pub struct FailingWebhook {
    pub id: WebhookId,
    pub workspace: WorkspaceId,
    pub url: String,
    /// The result of the last attempt, such as `HTTP 500`.
    pub result: String,
    /// Whether its receiver has answered 410, which has paused it.
    pub is_gone: bool,
}

// One message for a webhook, and the state of the attempts to deliver it.
#[derive(Clone, Serialize, ToSchema)]
pub struct Delivery {
    // The id of the row in the database, by which deliveries are ordered and paged.
    #[serde(skip)]
    pub number: i64,
    /// Its `webhook-id`, the same at every attempt.
    pub id: String,
    pub event: Event,
    #[schema(value_type = String, format = DateTime)]
    pub made_at: Timestamp,
    /// How many clicks it holds. `null` for other events.
    #[schema(required)]
    pub clicks: Option<i64>,
    pub attempts: i64,
    pub delivered: bool,
    /// `null` once it has arrived or was given up.
    #[schema(required, value_type = Option<String>, format = DateTime)]
    pub next_attempt_at: Option<Timestamp>,
    /// For people, such as `HTTP 500`.
    #[schema(required)]
    pub last_result: Option<String>,
}
