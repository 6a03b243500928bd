//! What goes wrong unnoticed is shown to admins, mailed once, and mailed again when it is over.

use std::fs;
use std::time::Duration;

use duan_core::admin::alerts::{self, NodeMonitor};
use duan_core::links::{broken_mail, health};
use duan_core::transfer::backup::{Schedule, back_up_if_due};
use jiff::SignedDuration;
use serde_json::json;

use crate::support::database::on_both_databases;
use crate::support::{App, MailServer, Receiver, column};
use crate::webhooks::{WebhookSetup, deliver_messages, with_webhook};

on_both_databases!(
    a_backup_that_fails_or_is_overdue_is_mailed_once_and_when_it_is_over,
    a_failing_webhook_is_mailed_to_admins_and_owners,
    a_nodes_lost_and_waiting_clicks_show_on_every_node,
    owners_hear_once_of_a_broken_destination,
);

/// Starts a node with an admin that sends its mail to `mail`.
async fn with_mail(app: &App, mail: &MailServer, backups: Option<Schedule>) -> App {
    let node = app.other_node(|config| {
        config.mail = Some(mail.mailer.clone());
        config.backups = backups;
    });
    node.await.admin().await
}

/// Returns the kinds of the alerts on the admin's overview, apart from that of the test machine's disk.
async fn shown(admin: &App) -> Vec<String> {
    let overview = admin.get("/admin/overview").await;
    let kinds = column(&overview["alerts"], "kind")
        .into_iter()
        .filter(|kind| *kind != "disk");
    kinds.map(str::to_owned).collect()
}

/// Checks the site at this time in June, and returns the mails that this has sent.
async fn check_site_at(app: &App, mail: &MailServer, time: &str) -> Vec<String> {
    app.set_time(&format!("2029-06-{time}:00Z"));
    alerts::check_site(&app.duan).await.unwrap();
    mail.take()
}

#[track_caller]
fn assert_one_mail(mails: Vec<String>, texts: &[&str]) {
    assert_eq!(mails.len(), 1, "{mails:?}");
    for text in texts {
        assert!(mails[0].contains(text), "{text}: {mails:?}");
    }
}

async fn a_backup_that_fails_or_is_overdue_is_mailed_once_and_when_it_is_over(app: App) {
    let mail = MailServer::start();
    let folder = app.database.folder.path().join("backups");
    let schedule = Schedule {
        folder: folder.clone(),
        interval: SignedDuration::from_hours(24),
        keep_count: 2,
    };
    let admin = with_mail(&app, &mail, Some(schedule.clone())).await;
    let check_at = async |time| check_site_at(&admin, &mail, time).await;
    assert!(check_at("01T12:00").await.is_empty());

    fs::write(&folder, "").unwrap();
    back_up_if_due(&admin.duan, &schedule).await.unwrap_err();
    assert_eq!(shown(&admin).await, ["backup"]);
    let texts = [
        "MIME-Version: 1.0",
        "To: admin@example.com",
        "needs attention",
        "backup failed",
        "backups: File exists",
    ];
    let mails = check_at("01T12:01").await;
    assert!(
        mails[0].starts_with("short.exampleMAIL FROM"),
        "the greeting names the public host: {mails:?}"
    );
    assert_one_mail(mails, &texts);
    // Another node does not mail it again.
    let other_node = admin.other_node(|_| ()).await;
    assert!(
        check_site_at(&other_node, &mail, "01T12:30")
            .await
            .is_empty()
    );

    fs::remove_file(&folder).unwrap();
    back_up_if_due(&admin.duan, &schedule).await.unwrap();
    assert!(shown(&admin).await.is_empty());
    assert!(check_at("01T12:31").await.is_empty());
    assert_one_mail(
        check_at("01T12:36").await,
        &["Back to normal", "made again"],
    );
    assert!(check_at("02T13:30").await.is_empty());
    assert_one_mail(
        check_at("02T13:31").await,
        &["overdue", "2029-06-01 12:30 UTC"],
    );

    // A server that has only just started has had no time to make one.
    NodeMonitor::default().check(&other_node.duan).await;
    assert!(shown(&other_node).await.is_empty());
}

async fn a_failing_webhook_is_mailed_to_admins_and_owners(app: App) {
    let mail = MailServer::start();
    let WebhookSetup { app, receiver, .. } = with_webhook(app, json!(["link.created"])).await;
    let admin = with_mail(&app, &mail, None).await;
    let deliver_and_check_at = async |time| {
        app.set_time(&format!("2029-06-{time}:00Z"));
        deliver_messages(&app, &receiver).await;
        check_site_at(&admin, &mail, time).await
    };
    receiver.set_status(500);
    app.create_link("a").await;
    assert!(deliver_and_check_at("01T12:00").await.is_empty());
    assert!(deliver_and_check_at("01T12:29").await.is_empty());
    let mails = deliver_and_check_at("01T12:30").await;
    assert_eq!(mails.len(), 2);
    assert!(
        mails[0].contains("To: owner@")
            && mails[1].contains("To: admin@")
            && mails[1].contains("HTTP 500"),
        "{mails:?}"
    );
    assert_eq!(shown(&admin).await, ["webhook"]);

    receiver.set_status(200);
    assert!(deliver_and_check_at("01T13:00").await.is_empty());
    assert_eq!(deliver_and_check_at("01T13:05").await.len(), 2);

    receiver.set_status(410);
    app.create_link("b").await;
    assert_one_mail(
        deliver_and_check_at("01T14:00").await,
        &["To: owner@", "answered 410"],
    );
    assert!(shown(&admin).await.is_empty());
}

async fn a_nodes_lost_and_waiting_clicks_show_on_every_node(app: App) {
    let mail = MailServer::start();
    let node = with_mail(&app, &mail, None).await.with_journal_limit(4000);
    let other_node = node.other_node(|_| ()).await;
    app.create_link("a").await;
    let check_at = async |monitor: &mut NodeMonitor, time: &str| {
        node.set_time(&format!("2029-06-01T{time}:00Z"));
        monitor.check(&node.duan).await;
        let mut mails = mail.take();
        mails.retain(|mail| mail.contains("licks"));
        mails
    };
    let mut monitor = NodeMonitor::resume(&node.duan).await;

    // Nothing counts this click.
    node.visit("a").await;
    assert!(check_at(&mut monitor, "12:00").await.is_empty());
    assert_one_mail(
        check_at(&mut monitor, "12:10").await,
        &["not being counted in time"],
    );
    for _ in 0..100 {
        node.visit("a").await;
    }
    assert_one_mail(
        check_at(&mut monitor, "12:11").await,
        &["has failed to count clicks"],
    );
    assert_eq!(shown(&node).await, ["dropped_clicks", "journal"]);
    assert_eq!(shown(&other_node).await, ["journal", "dropped_clicks"]);

    // A restart mails nothing twice.
    let mut monitor = NodeMonitor::resume(&node.duan).await;
    assert!(check_at(&mut monitor, "12:12").await.is_empty());
    node.count_clicks().await;
    assert!(check_at(&mut monitor, "13:12").await.is_empty());
    assert_one_mail(
        check_at(&mut monitor, "13:17").await,
        &["has caught up", "no longer fails"],
    );
    assert!(shown(&other_node).await.is_empty());
}

async fn owners_hear_once_of_a_broken_destination(app: App) {
    let mail = MailServer::start();
    let app = app
        .with_outbound_requests()
        .await
        .other_node(|config| config.mail = Some(mail.mailer.clone()))
        .await;
    let site = Receiver::start().await;
    app.create(json!({"url": site.origin, "slug": "menu"}))
        .await;
    let workspace = format!("/workspaces/{}", app.user.actor().workspace);
    app.api_request("PATCH", &workspace, json!({"check_links": true}))
        .await
        .expect_status(200);

    let mut days_with_mail = Vec::new();
    for day in 1..=20 {
        site.set_status(if day == 6 { 200 } else { 404 });
        app.set_time(&format!("2029-06-{day:02}T12:00:00Z"));
        health::schedule(&app.duan).await.unwrap();
        health::check_due(&app.duan, Duration::ZERO).await.unwrap();
        broken_mail::send(&app.duan).await.unwrap();
        let mails = mail.take();
        if !mails.is_empty() {
            assert_one_mail(
                mails,
                &["To: owner@example.com", "https://short.example/menu"],
            );
            days_with_mail.push(day);
        }
    }
    // It works on the sixth day, is next checked a week later, and then breaks again.
    assert_eq!(days_with_mail, [3, 15]);
}
