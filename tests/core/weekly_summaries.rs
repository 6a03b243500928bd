//! The weekly summary is mailed once, on Monday morning, until it is stopped.

use std::mem;

use duan_core::accounts::workspaces;
use duan_core::campaigns::weekly;
use serde_json::json;

use crate::support::database::on_both_databases;
use crate::support::{App, MailServer};

on_both_databases!(
    two_nodes_send_one_mail_a_week_until_it_is_stopped,
    a_former_member_gets_none,
);

/// Lets two nodes send what is due at this time, and returns all that they have sent.
async fn send_at(app: &App, server: &MailServer, time: &str) -> String {
    app.set_time(time);
    let other_node = app.other_node(|_| ()).await;
    let (first, second) = tokio::join!(
        weekly::send_due(&app.duan),
        weekly::send_due(&other_node.duan)
    );
    first.and(second).unwrap();
    mem::take(&mut *server.transcript.lock().unwrap())
}

async fn two_nodes_send_one_mail_a_week_until_it_is_stopped(app: App) {
    let server = MailServer::start();
    assert!(
        weekly::set_subscribed(&app.duan, app.user.actor(), true)
            .await
            .is_err(),
        "this node has no mail"
    );
    let app = app
        .other_node(|config| config.mail = Some(server.mailer.clone()))
        .await;
    app.create(
        json!({"url": "example.com", "slug": "a", "title": "Poster", "track_conversions": true}),
    )
    .await;
    let sale = json!({
        "click_id": app.visit("a").await.click_id(),
        "event": "sale",
        "amount": 4900,
        "currency": "EUR",
    });
    app.api_request("POST", "/conversions", sale)
        .await
        .expect_status(201);
    app.count_clicks().await;
    app.set_time("2029-06-03T22:00:00Z");
    weekly::set_subscribed(&app.duan, app.user.actor(), true)
        .await
        .unwrap();

    assert_eq!(send_at(&app, &server, "2029-06-04T07:59:00Z").await, "");
    let mail = send_at(&app, &server, "2029-06-04T08:00:00Z").await;
    assert_eq!(
        mail.matches("RCPT TO:<owner@example.com>").count(),
        1,
        "{mail}"
    );
    for part in [
        "2029-05-28",
        "2029-06-03",
        "49.00 EUR",
        "1  Poster",
        "List-Unsubscribe-Post: List-Unsubscribe=One-Click",
    ] {
        assert!(mail.contains(part), "{part}: {mail}");
    }
    assert_eq!(send_at(&app, &server, "2029-06-10T23:00:00Z").await, "");
    assert_eq!(
        send_at(&app, &server, "2029-06-12T09:00:00Z")
            .await
            .matches("RCPT TO")
            .count(),
        1
    );

    let (_, from_token) = mail
        .split_once("<https://short.example/-/unsubscribe?token=")
        .unwrap();
    weekly::stop(&app.duan, from_token.split('>').next().unwrap())
        .await
        .unwrap();
    assert_eq!(send_at(&app, &server, "2029-06-18T09:00:00Z").await, "");
}

async fn a_former_member_gets_none(app: App) {
    let server = MailServer::start();
    let member = app.stranger().await;
    let team = app.team(&[(&member, "viewer")]).await;
    let app = app
        .other_node(|config| config.mail = Some(server.mailer.clone()))
        .await;
    let actor = workspaces::enter(&app.duan, member.user.actor(), team.parse().unwrap())
        .await
        .unwrap();
    weekly::set_subscribed(&app.duan, actor, true)
        .await
        .unwrap();
    assert!(
        send_at(&app, &server, "2029-06-04T09:00:00Z")
            .await
            .contains("Team")
    );

    app.api_request(
        "DELETE",
        &format!("/workspaces/{team}/members/{}", member.user.id),
        "",
    )
    .await
    .expect_status(204);
    assert!(
        !send_at(&app, &server, "2029-06-11T09:00:00Z")
            .await
            .contains("List-Unsubscribe")
    );
}
