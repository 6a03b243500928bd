//! A webhook's sender heeds what the receiver answers, as Standard Webhooks asks.

use serde_json::json;

use crate::support::App;
use crate::support::database::on_both_databases;
use crate::webhooks::{WebhookSetup, deliver_messages, with_webhook};

on_both_databases!(
    a_receiver_that_is_gone_gets_nothing_until_it_is_resumed,
    a_receiver_gets_the_rest_that_it_asks_for
);

async fn a_receiver_that_is_gone_gets_nothing_until_it_is_resumed(app: App) {
    let WebhookSetup {
        app,
        receiver,
        webhook_route,
    } = with_webhook(app, json!(["link.created"])).await;
    receiver.set_status(410);
    app.create_link("a").await;
    app.create_link("b").await;
    assert_eq!(deliver_messages(&app, &receiver).await.len(), 1);
    app.create_link("c").await;
    app.set_time("2029-06-09T12:00:00Z");
    assert_eq!(deliver_messages(&app, &receiver).await.len(), 0);
    assert_eq!(app.get("/webhooks").await["items"][0]["status"], "paused");

    receiver.set_status(200);
    app.api_request("POST", &format!("{webhook_route}/resume"), "")
        .await
        .expect_status(200);
    assert_eq!(deliver_messages(&app, &receiver).await.len(), 3);
}

async fn a_receiver_gets_the_rest_that_it_asks_for(app: App) {
    let WebhookSetup { app, receiver, .. } = with_webhook(app, json!(["link.created"])).await;
    app.create_link("a").await;
    app.create_link("b").await;
    let count_sent_at = async |time: &str| {
        app.set_time(&format!("2029-06-{time}Z"));
        deliver_messages(&app, &receiver).await.len()
    };
    // Without a time, an overloaded receiver is spared the rest of the batch.
    receiver.set_status(429);
    assert_eq!(count_sent_at("01T12:00:00").await, 1);
    assert_eq!(count_sent_at("01T12:00:04").await, 0);

    receiver.set_status(503);
    for (retry_after, now, just_before_end) in [
        ("3600", "01T12:00:05", "01T13:00:04"),
        (
            "Fri, 01 Jun 2029 15:00:00 GMT",
            "01T13:00:05",
            "01T14:59:59",
        ),
        // No rest is longer than a day.
        ("99999999999", "01T15:00:00", "02T14:59:59"),
    ] {
        receiver.set_retry_after(retry_after);
        assert_eq!(count_sent_at(now).await, 1, "{retry_after}");
        assert_eq!(count_sent_at(just_before_end).await, 0, "{retry_after}");
    }
    receiver.set_status(200);
    assert_eq!(count_sent_at("02T15:00:00").await, 2);
}
