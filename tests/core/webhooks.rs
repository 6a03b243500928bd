//! Webhook events reach a receiver on loopback, even if it fails for a while.

use duan_core::stats::shares;
use duan_core::webhooks::deliver_due;
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::first_release::first_schema;
use crate::support::{App, Receiver, link_route, text};

on_both_databases!(
    each_event_is_sent_once,
    a_failed_delivery_is_retried_ever_later,
    only_an_allowed_url_is_taken,
    the_list_is_whole_unless_a_page_is_asked_for,
    what_the_first_release_stored_goes_on,
);

/// A webhook, with the node that sends its messages and the server that receives them.
pub struct WebhookSetup {
    pub app: App,
    pub receiver: Receiver,
    /// The webhook's API route, such as `/webhooks/1`.
    pub webhook_route: String,
}

/// Starts a receiver and a node that may reach it, and adds a webhook for these events.
pub async fn with_webhook(app: App, events: Value) -> WebhookSetup {
    let app = app.with_outbound_requests().await;
    let receiver = Receiver::start().await;
    let fields = json!({"url": receiver.origin, "events": events});
    let webhook = app
        .api_request("POST", "/webhooks", fields)
        .await
        .expect_status(201);
    WebhookSetup {
        app,
        receiver,
        webhook_route: format!("/webhooks/{}", text(&webhook["id"])),
    }
}

/// Sends the messages that are due, and returns those that the receiver got. Two senders run at
/// once, so that a test notices if both send the same message.
pub async fn deliver_messages(app: &App, receiver: &Receiver) -> Vec<Value> {
    let send = |app: App, _| async move { deliver_due(&app.duan).await.unwrap() };
    app.concurrently(2, send).await;
    take_messages(receiver)
}

/// Returns the JSON messages that the receiver has got since it was last asked.
pub fn take_messages(receiver: &Receiver) -> Vec<Value> {
    receiver
        .take()
        .iter()
        .map(|(_, body)| serde_json::from_str(body).unwrap())
        .collect()
}

/// Sends the link events that are due, and returns each as its type and slug: `link.created a`.
async fn deliver_link_events(app: &App, receiver: &Receiver) -> Vec<String> {
    let mut events = Vec::new();
    for message in deliver_messages(app, receiver).await {
        let event = text(&message["type"]);
        let slug = text(&message["data"]["slug"]);
        events.push(format!("{event} {slug}"));
    }
    events
}

async fn each_event_is_sent_once(app: App) {
    let events = json!([
        "link.created",
        "link.changed",
        "link.expired",
        "link.deleted",
        "clicks"
    ]);
    let WebhookSetup { app, receiver, .. } = with_webhook(app, events).await;
    let new_events = async || deliver_link_events(&app, &receiver).await;
    app.stranger().await.create_link("foreign").await;
    let link = app.create_link("a").await;
    app.create(json!({"url": "example.com", "slug": "b", "expires_at": "2029-06-01T13:00:00Z"}))
        .await;
    app.api_request("POST", "/links", json!({"url": "example.com", "slug": "a"}))
        .await
        .expect_status(409);
    app.edit(&link, json!({"title": "New"})).await;
    assert_eq!(
        new_events().await,
        ["link.created a", "link.created b", "link.changed a"]
    );

    for slug in ["a", "a", "foreign"] {
        app.visit(slug).await;
    }
    app.count_clicks().await;
    let messages = deliver_messages(&app, &receiver).await;
    assert_eq!(messages.len(), 1);
    let clicks = messages[0]["data"]["clicks"].as_array().unwrap();
    assert_eq!(clicks.len(), 2);
    assert_eq!(clicks[1]["link"], link["id"]);
    assert!(!messages[0].to_string().contains("127.0.0.1"));

    app.set_time("2029-06-01T13:00:05Z");
    assert_eq!(new_events().await, ["link.expired b"]);
    app.api_request("POST", &format!("{}/expire", link_route(&link)), "")
        .await
        .expect_status(200);
    app.set_time("2029-06-01T13:00:10Z");
    assert_eq!(new_events().await, ["link.expired a"]);
    app.api_request("DELETE", &link_route(&link), "")
        .await
        .expect_status(204);
    assert_eq!(new_events().await, ["link.deleted a"]);
}

async fn a_failed_delivery_is_retried_ever_later(app: App) {
    let WebhookSetup {
        app,
        receiver,
        webhook_route,
    } = with_webhook(app, json!(["link.created"])).await;
    receiver.set_status(500);
    let link = app.create_link("a").await;
    app.edit(&link, json!({"title": "Not wanted"})).await;
    for (time, attempts) in [
        ("12:00:00", 1),
        ("12:00:04", 0),
        ("12:00:05", 1),
        ("12:05:04", 0),
    ] {
        app.set_time(&format!("2029-06-01T{time}Z"));
        assert_eq!(
            deliver_messages(&app, &receiver).await.len(),
            attempts,
            "{time}"
        );
    }
    let waiting = app.get(&format!("{webhook_route}/deliveries")).await["items"][0].clone();
    assert_eq!(waiting["last_result"], "HTTP 500");
    assert_eq!(waiting["next_attempt_at"], "2029-06-01T12:05:05Z");

    receiver.set_status(204);
    app.set_time("2029-06-01T12:05:05Z");
    let other_node = app.other_node(|_| ()).await;
    deliver_due(&other_node.duan).await.unwrap();
    let (retry, _) = receiver.take().remove(0);
    assert_eq!(retry.headers["webhook-id"], text(&waiting["id"]));
    app.set_time("2029-06-02T12:00:00Z");
    assert!(deliver_messages(&app, &receiver).await.is_empty());
    let test_route = format!("{webhook_route}/test");
    let test_delivery = app
        .api_request("POST", &test_route, "")
        .await
        .expect_status(200);
    assert_eq!(test_delivery["delivered"], true);

    // Deleting the webhook drops its queued event, so the receiver has only the test message.
    app.create_link("b").await;
    app.api_request("DELETE", &webhook_route, "")
        .await
        .expect_status(204);
    let messages = deliver_messages(&app, &receiver).await;
    assert_eq!(messages.len(), 1);
    assert_eq!(messages[0]["type"], "test");
}

async fn only_an_allowed_url_is_taken(app: App) {
    let receiver = Receiver::start().await;
    app.api_request(
        "POST",
        "/webhooks",
        json!({"url": receiver.origin, "events": ["clicks"]}),
    )
    .await
    .expect_invalid_field("url");
    let app = app.with_outbound_requests().await;
    app.api_request(
        "POST",
        "/webhooks",
        json!({"url": "mailto:a@example.com", "events": ["clicks"]}),
    )
    .await
    .expect_invalid_field("url");
    app.api_request(
        "POST",
        "/webhooks",
        json!({"url": receiver.origin, "events": []}),
    )
    .await
    .expect_invalid_field("events");
    assert_eq!(app.get("/webhooks").await["items"], json!([]));
}

async fn the_list_is_whole_unless_a_page_is_asked_for(app: App) {
    let WebhookSetup { app, receiver, .. } = with_webhook(app, json!(["clicks"])).await;
    app.api_request(
        "POST",
        "/webhooks",
        json!({"url": receiver.origin, "events": ["clicks"]}),
    )
    .await
    .expect_status(201);
    let whole = app.get("/webhooks").await;
    let first = app.get("/webhooks?limit=1").await;
    let second = app
        .get(&format!(
            "/webhooks?limit=1&cursor={}",
            text(&first["next"])
        ))
        .await;
    assert_eq!(first["items"], json!([whole["items"][0]]));
    assert_eq!(second, json!({"items": [whole["items"][1]], "next": null}));
}

/// Returns SQL that fills the first schema with:
///
/// - a share by a member (`kept`), and one by a user who has left (`unkept`);
/// - a webhook to `origin` that has announced expiries up to the time 2000, with a queued message;
/// - a live link, one that expired before that time (`told`), and one after it (`untold`).
fn first_release_rows(origin: &str, queued: &str) -> String {
    format!(
        r#"INSERT INTO workspaces (created_at) VALUES (0);
        INSERT INTO workspace_counts (workspace_id) VALUES (1);
        INSERT INTO users (email, is_verified, is_admin, personal_workspace_id, created_at)
            VALUES ('stays@example.com', TRUE, FALSE, 1, 0),
                   ('left@example.com', TRUE, FALSE, 1, 0);
        INSERT INTO members VALUES (1, 1, 'owner');
        INSERT INTO shares (token, workspace_id, tag, tag_key, created_by)
            VALUES ('kept', 1, 'a', 'a', 1), ('unkept', 1, 'b', 'b', 2);
        INSERT INTO links (workspace_id, domain_id, slug, redirect_status, created_by, created_at,
                           expires_at, url, search_text)
            VALUES (1, 1, 'live', 302, 1, 0, NULL, 'https://example.com/', ''),
                   (1, 1, 'told', 302, 1, 0, 1000, 'https://example.com/', ''),
                   (1, 1, 'untold', 302, 1, 0, 3000, 'https://example.com/', '');
        INSERT INTO link_counts (link_id, workspace_id) SELECT id, 1 FROM links;
        INSERT INTO slugs (slug_key, domain_id, slug, claims_key, link_id, workspace_id, origin)
            SELECT slug, 1, slug, TRUE, id, 1, 'custom' FROM links;
        INSERT INTO webhooks (workspace_id, url, secret, events, expiries_until)
            VALUES (1, '{origin}', 'whsec_c2VjcmV0', '["link.expired","clicks"]', 2000);
        INSERT INTO deliveries (webhook_id, message_id, event, made_at, due_at, body)
            VALUES (1, 'msg_old', 'clicks', 2000, 2000, '{queued}');"#
    )
}

async fn what_the_first_release_stored_goes_on(app: App) {
    let receiver = Receiver::start().await;
    let queued = r#"{"type":"clicks","data":{"clicks":[{"qr_scan":false},{"qr_scan":true}]}}"#;
    let database = first_schema(app.database.engine).await;
    let rows = first_release_rows(&receiver.origin, queued);
    database.execute(&rows).await;
    // Starting a server on the database applies the later migrations.
    let app = app
        .with_outbound_requests()
        .await
        .on_database(database)
        .await;

    assert!(shares::find_by_token(&app.duan, "kept").await.is_ok());
    assert!(shares::find_by_token(&app.duan, "unkept").await.is_err());
    assert_eq!(
        app.database
            .query_number("SELECT clicks FROM deliveries")
            .await,
        2
    );
    let mut messages = deliver_messages(&app, &receiver).await;
    messages.sort_by_key(|message| message["type"].to_string());
    assert_eq!(messages.len(), 2);
    assert_eq!(messages[0], serde_json::from_str::<Value>(queued).unwrap());
    assert_eq!(messages[1]["data"]["slug"], "untold");

    app.visit("live").await;
    app.count_clicks().await;
    let messages = deliver_messages(&app, &receiver).await;
    assert_eq!(messages.len(), 1);
    assert_eq!(messages[0]["data"]["clicks"].as_array().unwrap().len(), 1);
}
