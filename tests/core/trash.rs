//! The trash: a link in it is gone for visitors, and comes back whole for 30 days.

use duan_core::links::{self, Purge, trash};
use duan_core::model::clicks::Subject;
use duan_core::stats::shares;
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, import_counts, link_route, remarks, slug, text};

on_both_databases!(
    a_link_comes_back_with_its_slugs_and_statistics,
    a_node_that_starts_later_does_not_redirect_it,
    nothing_changes_or_reuses_a_link_in_the_trash,
    it_is_deleted_after_thirty_days_and_no_sooner,
    its_shared_statistics_are_closed_meanwhile,
    all_that_match_are_trashed_restored_or_deleted,
);

async fn a_link_comes_back_with_its_slugs_and_statistics(app: App) {
    let fields = json!({
        "url": "example.com/a",
        "slug": "a",
        "aliases": ["b"],
        "expired_url": "example.com/over",
    });
    let link = app.create(fields).await;
    app.visit("a").await;
    app.visit("b").await;

    let trashed = app.act_on(&link, "trash").await.expect_status(200);
    assert_eq!(trashed["status"], "trashed");
    assert_eq!(trashed["trashed_at"], "2029-06-01T12:00:00Z");
    for path in ["a", "b", "A", "a+"] {
        let response = app.visit(path).await;
        assert_eq!(response.status, 410, "{path}");
        assert!(!response.text().contains("example.com/a"), "{path}");
    }
    assert!(app.slugs("").await.is_empty());
    assert!(app.slugs("status=active").await.is_empty());
    assert_eq!(app.slugs("status=trashed").await, ["a"]);
    let take_slug = async |app: &App| {
        let response = app
            .api_request("POST", "/links", json!({"url": "example.org", "slug": "b"}))
            .await;
        response.expect_problem(409, "slug_taken", Some("slug"))
    };
    assert!(take_slug(&app).await.contains("in the trash"));
    assert!(!take_slug(&app.stranger().await).await.contains("trash"));

    let restored = app.act_on(&link, "restore").await.expect_status(200);
    assert_eq!(restored["status"], "active");
    assert_eq!(restored["trashed_at"], Value::Null);
    assert_eq!(app.visit("b").await.location(), "https://example.com/a");
    assert_eq!(app.counts(&link).await, (3, 0));
}

async fn a_node_that_starts_later_does_not_redirect_it(app: App) {
    let link = app.create_link("a").await;
    app.act_on(&link, "trash").await.expect_status(200);
    let node = app.other_node(|_| ()).await;
    duan_core::cache::warming::warm(node.duan.clone()).await;
    assert_eq!(node.visit("a").await.status, 410);
}

async fn nothing_changes_or_reuses_a_link_in_the_trash(app: App) {
    let plain = json!({"url": "example.com/plain"});
    let link = app.create(plain.clone()).await;
    app.act_on(&link, "trash").await.expect_status(200);

    let refusal = app
        .api_request("PATCH", &link_route(&link), json!({"title": "New"}))
        .await;
    assert!(text(&refusal.expect_status(409)["detail"]).contains("is in the trash"));
    app.act_on(&link, "expire").await.expect_status(409);
    app.act_on(&link, "duplicate").await.expect_status(409);
    let second = app.create(plain).await;
    assert_ne!(second["id"], link["id"]);
    app.act_on(&second, "trash").await.expect_status(200);
    let report = app.import("url\nexample.com/plain\n").await;
    assert_eq!(import_counts(&report), [1, 0, 0]);

    let report = app
        .import(format!("slug,url\n{},example.com/plain\n", slug(&link)))
        .await;
    assert_eq!(import_counts(&report), [0, 0, 1]);
    assert!(remarks(&report["failed"]).contains("is in the trash"));
}

async fn it_is_deleted_after_thirty_days_and_no_sooner(app: App) {
    let early = app.create_link("early").await;
    let late = app.create_link("late").await;
    app.act_on(&early, "expire").await.expect_status(200);
    app.act_on(&early, "trash").await.expect_status(200);
    app.set_time("2029-06-02T12:00:00Z");
    app.act_on(&late, "trash").await.expect_status(200);
    // A repeat does not put the deletion off.
    app.act_on(&early, "trash").await.expect_status(200);

    app.set_time("2029-07-01T11:59:59Z");
    let mut purge = Purge::new(&app.duan, SignedDuration::from_hours(24), false).unwrap();
    assert!(purge.next_batch().await.unwrap().is_none());
    trash::delete_overdue(&app.duan).await.unwrap();
    assert_eq!(app.slugs("status=trashed").await, ["late", "early"]);

    app.set_time("2029-07-01T12:00:00Z");
    trash::delete_overdue(&app.duan).await.unwrap();
    assert_eq!(app.slugs("status=trashed").await, ["late"]);
    app.act_on(&early, "restore").await.expect_status(404);
    assert_eq!(app.visit("early").await.status, 410);
}

async fn its_shared_statistics_are_closed_meanwhile(app: App) {
    let link = app.create_link("a").await;
    let actor = app.user.actor();
    let stored = links::find(&app.duan, actor, text(&link["id"]).parse().unwrap()).await;
    let subject = Subject::of_link(&stored.unwrap());
    shares::create(&app.duan, actor, &subject).await.unwrap();
    let share = shares::find_by_subject(&app.duan, &subject)
        .await
        .unwrap()
        .unwrap();

    app.act_on(&link, "trash").await.expect_status(200);
    assert!(
        shares::find_by_token(&app.duan, &share.token)
            .await
            .is_err()
    );
    app.act_on(&link, "restore").await.expect_status(200);
    assert!(shares::find_by_token(&app.duan, &share.token).await.is_ok());
}

async fn all_that_match_are_trashed_restored_or_deleted(app: App) {
    let links: Vec<Value> = (0..450)
        .map(|number| json!({"url": "example.com", "tags": [if number % 3 == 0 { "a" } else { "b" }]}))
        .collect();
    app.api_request("POST", "/links/bulk", json!({"links": links}))
        .await
        .expect_status(200);
    let matched = async |method: &str, route: &str| {
        app.api_request(method, route, "").await.expect_status(200)["matched"].clone()
    };
    app.api_request("POST", "/links/trash", "")
        .await
        .expect_invalid_field("all");
    assert_eq!(matched("POST", "/links/trash?all=true").await, 450);
    assert_eq!(matched("POST", "/links/restore?tag=b").await, 300);
    assert_eq!(matched("DELETE", "/links?tag=a").await, 0);
    assert_eq!(matched("DELETE", "/links?status=trashed").await, 150);
    assert_eq!(app.slugs("limit=1000").await.len(), 300);
}
