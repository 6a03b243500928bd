//! Events reach a receiver on loopback, through its failures.

use duan_core::webhooks::deliver_due;
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, Receiver, route, text};

on_both_databases!(
    each_event_is_sent_once,
    a_failed_delivery_is_retried_ever_later,
    only_an_allowed_address_is_taken
);

async fn hooked(app: App, events: Value) -> (App, Receiver, String) {
    let (app, receiver) = (app.reaching_out().await, Receiver::start().await);
    let hook =
        app.call("POST", "/webhooks", json!({"url": receiver.origin, "events": events})).await.expect(201);
    (app, receiver, format!("/webhooks/{}", text(&hook["id"])))
}

async fn arrivals(app: &App, receiver: &Receiver) -> Vec<Value> {
    app.at_once(2, |app, _| async move { deliver_due(&app.duan).await.unwrap() }).await;
    receiver.take().iter().map(|(_, body)| serde_json::from_str(body).unwrap()).collect()
}

async fn each_event_is_sent_once(app: App) {
    let (app, receiver, _) =
        hooked(app, json!(["link.created", "link.changed", "link.expired", "link.deleted", "clicks"])).await;
    let told = async || {
        Vec::from_iter(
            arrivals(&app, &receiver)
                .await
                .iter()
                .map(|message| format!("{} {}", text(&message["type"]), text(&message["data"]["slug"]))),
        )
    };
    app.stranger().await.link("foreign").await;
    let link = app.link("a").await;
    app.create(json!({"url": "example.com", "slug": "b", "expires_at": "2029-06-01T13:00:00Z"})).await;
    app.call("POST", "/links", json!({"url": "example.com", "slug": "a"})).await.expect(409);
    app.edit(&link, json!({"title": "New"})).await;
    assert_eq!(told().await, ["link.created a", "link.created b", "link.changed a"]);

    for slug in ["a", "a", "foreign"] {
        app.visit(slug).await;
    }
    app.count_clicks().await;
    let clicks = arrivals(&app, &receiver).await;
    assert_eq!((clicks.len(), clicks[0]["data"]["clicks"].as_array().unwrap().len()), (1, 2));
    assert_eq!(clicks[0]["data"]["clicks"][1]["link"], link["id"]);
    assert!(!clicks[0].to_string().contains("127.0.0.1"));

    app.set_time("2029-06-01T13:00:05Z");
    assert_eq!(told().await, ["link.expired b"]);
    app.call("POST", &format!("{}/expire", route(&link)), "").await.expect(200);
    app.set_time("2029-06-01T13:00:10Z");
    assert_eq!(told().await, ["link.expired a"]);
    app.call("DELETE", &route(&link), "").await.expect(204);
    assert_eq!(told().await, ["link.deleted a"]);
}

async fn a_failed_delivery_is_retried_ever_later(app: App) {
    let (app, receiver, hook) = hooked(app, json!(["link.created"])).await;
    receiver.answer(500);
    app.edit(&app.link("a").await, json!({"title": "Not wanted"})).await;
    for (time, attempts) in [("12:00:00", 1), ("12:00:04", 0), ("12:00:05", 1), ("12:05:04", 0)] {
        app.set_time(&format!("2029-06-01T{time}Z"));
        assert_eq!(arrivals(&app, &receiver).await.len(), attempts, "{time}");
    }
    let waiting = app.get(&format!("{hook}/deliveries")).await["items"][0].clone();
    assert_eq!(
        (&waiting["last_result"], &waiting["next_attempt_at"]),
        (&json!("HTTP 500"), &json!("2029-06-01T12:05:05Z"))
    );

    receiver.answer(204);
    app.set_time("2029-06-01T12:05:05Z");
    deliver_due(&app.other_node(|_| ()).await.duan).await.unwrap();
    assert_eq!(receiver.take()[0].0.headers["webhook-id"], text(&waiting["id"]));
    app.set_time("2029-06-02T12:00:00Z");
    assert!(arrivals(&app, &receiver).await.is_empty());
    assert_eq!(app.call("POST", &format!("{hook}/test"), "").await.expect(200)["delivered"], true);

    app.link("b").await;
    app.call("DELETE", &hook, "").await.expect(204);
    assert_eq!(
        Vec::from_iter(arrivals(&app, &receiver).await.iter().map(|message| message["type"].clone())),
        ["test"]
    );
}

async fn only_an_allowed_address_is_taken(app: App) {
    let receiver = Receiver::start().await;
    app.call("POST", "/webhooks", json!({"url": receiver.origin, "events": ["clicks"]})).await.invalid("url");
    let app = app.reaching_out().await;
    app.call("POST", "/webhooks", json!({"url": "mailto:a@example.com", "events": ["clicks"]}))
        .await
        .invalid("url");
    app.call("POST", "/webhooks", json!({"url": receiver.origin, "events": []})).await.invalid("events");
    assert_eq!(app.get("/webhooks").await["items"], json!([]));
}
