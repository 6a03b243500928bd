//! A webhook gets every click once, whatever happens to its receiver or to the stored clicks.

use duan_core::clicks::delete_expired;
use duan_core::webhooks::deliver_due;
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, BROWSER, Receiver, link_route, text};
use crate::webhooks::{WebhookSetup, deliver_messages, take_messages, with_webhook};

on_both_databases!(
    a_backlog_of_link_events_neither_stops_nor_delays_clicks,
    clicks_wait_uncopied_through_an_outage,
    clicks_outlive_the_deletion_erasure_and_move_of_their_links,
    a_deleted_links_clicks_are_sent_with_its_slug_before_the_sweep,
    late_clicks_are_sent_and_imported_ones_are_not,
    a_message_that_is_given_up_shows_in_the_log,
    retention_waits_for_a_receiver_and_logs_what_it_takes,
);

/// Visits each of these slugs, and counts the clicks.
async fn click(app: &App, slugs: &[&str]) {
    for slug in slugs {
        assert_eq!(app.visit(slug).await.status, 302);
    }
    app.count_clicks().await;
}

/// Returns the slug of each click in the messages, sorted.
fn clicked_slugs(messages: &[Value]) -> Vec<&str> {
    let clicks = messages
        .iter()
        .filter_map(|message| message["data"]["clicks"].as_array())
        .flatten();
    let mut slugs: Vec<&str> = clicks.map(|click| text(&click["slug"])).collect();
    slugs.sort_unstable();
    slugs
}

async fn a_backlog_of_link_events_neither_stops_nor_delays_clicks(app: App) {
    let WebhookSetup { app, receiver, .. } =
        with_webhook(app, json!(["link.created", "clicks"])).await;
    app.create_link("menu").await;
    for batch in 0..3 {
        let links: Vec<Value> = (0..1000)
            .map(|number| json!({"url": format!("https://example.com/{batch}/{number}")}))
            .collect();
        app.api_request("POST", "/links/bulk", json!({"links": links}))
            .await
            .expect_status(200);
    }
    click(&app, &["menu"; 50]).await;

    deliver_due(&app.duan).await.unwrap();
    let messages = take_messages(&receiver);
    let creations = messages
        .iter()
        .filter(|message| message["type"] == "link.created");
    assert_eq!(creations.count(), 3001);
    assert_eq!(clicked_slugs(&messages).len(), 50);
    // The clicks come among the first messages, and do not wait behind the link events.
    assert_eq!(clicked_slugs(&messages[..100]).len(), 50);
}

async fn clicks_wait_uncopied_through_an_outage(app: App) {
    let WebhookSetup { app, receiver, .. } = with_webhook(app, json!(["clicks"])).await;
    app.create_link("a").await;
    receiver.set_status(503);
    click(&app, &["a"; 3]).await;
    deliver_due(&app.duan).await.unwrap();
    let (refused, refused_body) = receiver.take().remove(0);

    // These are more clicks than one stored block holds (2,048), with a bot's visit among them.
    click(&app, &["a"; 1100]).await;
    app.visit_with("/a", &[("user-agent", "Twitterbot/1.0")])
        .await;
    click(&app, &["a"; 1100]).await;
    assert!(deliver_messages(&app, &receiver).await.is_empty());
    assert_eq!(
        app.database
            .query_number("SELECT COUNT(*) FROM deliveries")
            .await,
        1
    );

    receiver.set_status(200);
    app.set_time("2029-06-03T12:00:00Z");
    deliver_due(&app.duan).await.unwrap();
    let requests = receiver.take();
    let (_, retried_body) = requests
        .iter()
        .find(|(request, _)| request.headers["webhook-id"] == refused.headers["webhook-id"])
        .unwrap();
    assert_eq!(*retried_body, refused_body);
    let messages: Vec<Value> = requests
        .iter()
        .map(|(_, body)| serde_json::from_str(body).unwrap())
        .collect();
    let mut sizes: Vec<usize> = messages
        .iter()
        .map(|message| clicked_slugs(std::slice::from_ref(message)).len())
        .collect();
    sizes.sort_unstable();
    assert_eq!(sizes, [3, 200, 500, 500, 500, 500]);
    assert!(deliver_messages(&app, &receiver).await.is_empty());
    assert_eq!(
        app.database
            .query_number("SELECT COUNT(*) FROM click_cursors")
            .await,
        0
    );
}

async fn clicks_outlive_the_deletion_erasure_and_move_of_their_links(app: App) {
    let WebhookSetup { app, receiver, .. } = with_webhook(app, json!(["clicks"])).await;
    let team = app.team(&[]).await;
    let team_receiver = Receiver::start().await;
    let fields = json!({"url": team_receiver.origin, "events": ["clicks"]});
    app.api_request("POST", &format!("/webhooks?workspace={team}"), fields)
        .await
        .expect_status(201);
    let deleted = app.create_link("deleted").await;
    let erased = app.create_link("erased").await;
    let moved = app.create_link("moved").await;
    app.create_link("stays").await;
    click(&app, &["deleted", "stays", "erased", "moved"]).await;
    assert_eq!(
        clicked_slugs(&deliver_messages(&app, &receiver).await).len(),
        4
    );

    app.visit_with("/deleted", &[("user-agent", "Twitterbot/1.0")])
        .await;
    click(
        &app,
        &["stays", "deleted", "moved", "erased", "stays", "deleted"],
    )
    .await;
    // These clicks are still in the tail when their links leave.
    for slug in ["deleted", "erased", "moved"] {
        app.visit(slug).await;
    }
    app.append_clicks().await;
    app.api_request("DELETE", &link_route(&deleted), "")
        .await
        .expect_status(204);
    app.api_request("DELETE", &format!("{}/stats", link_route(&erased)), "")
        .await
        .expect_status(204);
    app.edit(&moved, json!({"workspace": team})).await;
    click(&app, &["stays", "moved"]).await;

    assert_eq!(
        clicked_slugs(&deliver_messages(&app, &receiver).await),
        [
            "deleted", "deleted", "deleted", "erased", "erased", "moved", "moved", "stays",
            "stays", "stays"
        ]
    );
    assert_eq!(
        clicked_slugs(&deliver_messages(&app, &team_receiver).await),
        ["moved"]
    );
}

async fn a_deleted_links_clicks_are_sent_with_its_slug_before_the_sweep(app: App) {
    let WebhookSetup { app, receiver, .. } = with_webhook(app, json!(["clicks"])).await;
    let link = app.create_link("a").await;
    click(&app, &["a"]).await;
    app.api_request("DELETE", &link_route(&link), "")
        .await
        .expect_status(204);
    assert_eq!(
        clicked_slugs(&deliver_messages(&app, &receiver).await),
        ["a"]
    );
    app.count_clicks().await;
    assert!(deliver_messages(&app, &receiver).await.is_empty());
}

async fn late_clicks_are_sent_and_imported_ones_are_not(app: App) {
    app.create_link("own").await;
    click(&app, &["own"]).await;
    let WebhookSetup { app, receiver, .. } = with_webhook(app, json!(["clicks"])).await;
    let lagging = app.other_node(|_| ()).await;
    lagging.visit("own").await;

    app.set_time("2029-06-02T12:00:00Z");
    click(&app, &["own"]).await;
    // This is a YOURLS database dump with one link and one logged click.
    let dump = format!(
        "INSERT INTO `s_log` VALUES \
         (1,'2029-06-02 10:00:00','old','direct','{BROWSER}','192.0.2.1','DE');
         INSERT INTO s_url (url, keyword, clicks) VALUES ('https://example.com/', 'old', 1);"
    );
    assert_eq!(app.import(dump).await["clicks"], 1);
    click(&app, &["own"]).await;
    assert_eq!(
        clicked_slugs(&deliver_messages(&app, &receiver).await),
        ["own", "own"]
    );

    lagging.count_clicks().await;
    let late = deliver_messages(&app, &receiver).await;
    assert_eq!(clicked_slugs(&late), ["own"]);
    let click = &late[0]["data"]["clicks"][0];
    assert_eq!(click["time"], "2029-06-01T12:00:00Z");
    assert_eq!(click["browser"], "Firefox");
    assert_eq!(click["qr_scan"], false);
}

async fn a_message_that_is_given_up_shows_in_the_log(app: App) {
    let WebhookSetup {
        app,
        receiver,
        webhook_route,
    } = with_webhook(app, json!(["clicks"])).await;
    app.create_link("a").await;
    receiver.set_status(500);
    click(&app, &["a"; 7]).await;
    for day in 10..20 {
        app.set_time(&format!("2029-06-{day}T12:00:00Z"));
        assert_eq!(deliver_messages(&app, &receiver).await.len(), 1, "{day}");
    }
    duan_core::admin::clean_up(&app.duan).await.unwrap();
    let entry = app.get(&format!("{webhook_route}/deliveries")).await["items"][0].clone();
    assert_eq!(entry["clicks"], 7);
    assert_eq!(entry["delivered"], false);
    assert_eq!(entry["next_attempt_at"], Value::Null);
}

async fn retention_waits_for_a_receiver_and_logs_what_it_takes(app: App) {
    let WebhookSetup {
        app,
        receiver,
        webhook_route,
    } = with_webhook(app, json!(["clicks"])).await;
    let retention = Some(SignedDuration::from_hours(24));
    app.create_link("a").await;
    click(&app, &["a"; 2]).await;
    app.set_time("2029-06-05T12:00:00Z");
    delete_expired(&app.duan, retention).await.unwrap();
    assert_eq!(
        clicked_slugs(&deliver_messages(&app, &receiver).await).len(),
        2
    );

    click(&app, &["a"; 3]).await;
    app.set_time("2029-06-20T12:00:00Z");
    delete_expired(&app.duan, retention).await.unwrap();
    assert!(deliver_messages(&app, &receiver).await.is_empty());
    assert_eq!(
        app.database
            .query_number("SELECT COUNT(*) FROM click_blocks")
            .await,
        0
    );
    let entry = app.get(&format!("{webhook_route}/deliveries")).await["items"][0].clone();
    assert_eq!(entry["clicks"], 3);
    assert_eq!(entry["last_result"], "pruned before they could be sent");
}
