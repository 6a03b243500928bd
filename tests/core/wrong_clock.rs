//! Links expire correctly while the server's clock is fast, and after it has been corrected.

use serde_json::json;

use crate::support::database::on_both_databases;
use crate::support::{App, Receiver, START, link_route, text};
use crate::webhooks::{WebhookSetup, deliver_messages, with_webhook};

on_both_databases!(
    a_link_expired_by_hand_stays_ended_and_is_announced_once,
    expiries_and_retries_go_on_after_the_clock_is_set_back,
);

/// The time that the fast clock shows, while the true time is [`START`].
const A_MONTH_AHEAD: &str = "2029-07-01T12:00:00Z";

/// Delivers the webhook messages that are due, and returns the slugs of their links, sorted.
async fn announced(app: &App, receiver: &Receiver) -> Vec<String> {
    let messages = deliver_messages(app, receiver).await;
    let mut slugs: Vec<String> = messages
        .iter()
        .map(|message| text(&message["data"]["slug"]).into())
        .collect();
    slugs.sort();
    slugs
}

async fn a_link_expired_by_hand_stays_ended_and_is_announced_once(app: App) {
    let WebhookSetup { app, receiver, .. } = with_webhook(app, json!(["link.expired"])).await;
    let expired = app.create_link("expired").await;
    let edited = app.create_link("edited").await;
    app.set_time(A_MONTH_AHEAD);
    app.api_request("POST", &format!("{}/expire", link_route(&expired)), "")
        .await
        .expect_status(200);
    app.edit(&edited, json!({"expires_at": "2029-07-01T11:00:00Z"}))
        .await;
    app.set_time(START);
    assert_eq!(announced(&app, &receiver).await, ["edited", "expired"]);

    for (slug, link) in [("expired", &expired), ("edited", &edited)] {
        assert_eq!(app.visit(slug).await.status, 410);
        let link = app.edit(link, json!({"title": "Still over"})).await;
        assert_eq!(link["status"], "expired");
        assert_eq!(link["expires_at"], START);
    }
    assert_eq!(app.slugs("status=expired").await, ["edited", "expired"]);
    assert!(app.slugs("status=active").await.is_empty());
    let export = app.api_request("GET", "/export.csv", "").await;
    let expired_cells = format!(",expired,0,0,{START},{START},");
    assert_eq!(export.text().matches(&expired_cells).count(), 2);

    app.edit(&edited, json!({"expires_at": null})).await;
    assert_eq!(app.visit("edited").await.status, 302);
    app.set_time("2029-08-01T12:00:00Z");
    assert!(announced(&app, &receiver).await.is_empty());
}

async fn expiries_and_retries_go_on_after_the_clock_is_set_back(app: App) {
    let WebhookSetup { app, receiver, .. } = with_webhook(app, json!(["link.expired"])).await;
    let create = async |slug: &str| {
        app.create(
            json!({"url": "example.com", "slug": slug, "expires_at": "2029-06-02T12:00:00Z"}),
        )
        .await
    };
    create("earlier").await;
    let by_hand = create("by-hand").await;
    app.import("slug,url,expires_at\nimported,https://example.com/,2029-01-01T00:00:00Z")
        .await;
    app.set_time(A_MONTH_AHEAD);
    receiver.set_status(500);
    assert_eq!(announced(&app, &receiver).await, ["by-hand", "earlier"]);
    app.api_request("POST", &format!("{}/expire", link_route(&by_hand)), "")
        .await
        .expect_status(200);

    app.set_time(START);
    receiver.set_status(200);
    assert_eq!(announced(&app, &receiver).await, ["by-hand", "earlier"]);
    assert_eq!(app.visit("earlier").await.status, 302);
    assert_eq!(app.visit("by-hand").await.status, 410);

    create("later").await;
    app.set_time("2029-06-02T12:00:00Z");
    assert_eq!(announced(&app, &receiver).await, ["earlier", "later"]);
    assert!(announced(&app, &receiver).await.is_empty());
}
