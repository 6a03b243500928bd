//! The change feed, through which one process's changes to links reach another's redirect cache.

use duan_core::cache::feed::catch_up;
use serde_json::json;

use crate::support::database::on_both_databases;
use crate::support::{App, link_route};

on_both_databases!(
    edits_expiry_and_deletion_reach_another_process,
    a_process_that_cannot_trust_the_feed_drops_its_cache,
    a_new_link_answers_at_once_where_it_was_just_missed,
    cached_links_outlast_the_database,
);

async fn edits_expiry_and_deletion_reach_another_process(app: App) {
    let other = app.other_node(|_| ()).await;
    let link = app.create_link("Menu").await;
    assert_eq!(
        other.visit("MENU.").await.location(),
        "https://example.com/"
    );

    app.edit(&link, json!({"url": "https://example.com/new"}))
        .await;
    assert_eq!(
        other.visit("MENU.").await.location(),
        "https://example.com/",
        "it is served from the cache"
    );
    catch_up(&other.duan).await.unwrap();
    assert_eq!(
        other.visit("MENU.").await.location(),
        "https://example.com/new"
    );

    for (method, route, body, notice) in [
        ("POST", link_route(&link) + "/expire", "", "Expired in en"),
        ("DELETE", link_route(&link), "", "Deleted in en"),
        (
            "POST",
            "/links".to_owned(),
            r#"{"url": "example.com", "slug": "menu"}"#,
            "",
        ),
    ] {
        app.api_request(method, &route, body).await;
        catch_up(&other.duan).await.unwrap();
        assert_eq!(other.visit("menu").await.body, notice);
    }
}

async fn a_process_that_cannot_trust_the_feed_drops_its_cache(app: App) {
    app.create_link("a").await;
    // The feed's number jumps ahead without entries, then goes down, and then the epoch changes.
    let feed_changes = ["last_change = 5", "last_change = 2", "epoch = epoch + 1"];
    for (index, feed_change) in feed_changes.into_iter().enumerate() {
        app.visit("a").await;
        let url = format!("https://example.com/{index}");
        app.database
            .execute(&format!(
                "UPDATE links SET url = '{url}'; UPDATE instance SET {feed_change}"
            ))
            .await;
        catch_up(&app.duan).await.unwrap();
        assert_eq!(app.visit("a").await.location(), url, "{feed_change}");
    }
}

async fn a_new_link_answers_at_once_where_it_was_just_missed(app: App) {
    assert_eq!(app.visit("Soon").await.status, 404);
    app.create_link("soon").await;
    assert_eq!(app.visit("Soon").await.status, 302);
}

async fn cached_links_outlast_the_database(app: App) {
    app.create_link("cached").await;
    app.create_link("cold").await;
    app.visit("cached").await;
    app.duan.store.close().await;
    assert!(catch_up(&app.duan).await.is_err());
    assert_eq!(app.visit("cached").await.status, 302);
    assert_eq!(app.visit("cold").await.status, 503);
    app.api_request("GET", "/links", "")
        .await
        .expect_problem(503, "unavailable", None);
}
