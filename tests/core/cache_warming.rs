//! Filling the cache of a server that has just started.

use duan_core::cache::feed::catch_up;
use duan_core::cache::warming::warm;
use serde_json::json;

use crate::support::database::on_both_databases;
use crate::support::{App, import_counts, link_route, slug};

on_both_databases!(
    warmed_links_answer_as_looked_up_ones_do,
    changes_reach_warmed_links,
    a_warmed_slug_does_not_answer_for_its_variants,
    a_damaged_link_does_not_stop_warming,
    the_most_clicked_and_the_newest_links_come_first,
);

/// Starts a node and warms its cache.
async fn warmed_node(app: &App) -> App {
    let node = app.other_node(|_| ()).await;
    warm(node.duan.clone()).await;
    node
}

async fn warmed_links_answer_as_looked_up_ones_do(app: App) {
    let url = "https://example.com/?q=\"a\\b\"";
    for fields in [
        json!({"url": url, "slug": "Café", "aliases": ["alias"]}),
        json!({"url": url, "slug": "moved", "redirect_status": 308}),
        json!({"url": url, "slug": "forward", "forward_query": true}),
        json!({"url": "blocked.example", "slug": "blocked"}),
    ] {
        app.create(fields).await;
    }
    let generated = app.create(json!({"url": url})).await;
    let expired = app.create_link("expired").await;
    app.api_request("POST", &(link_route(&expired) + "/expire"), "")
        .await
        .expect_status(200);
    app.create_link("disabled").await;
    app.database
        .execute("UPDATE links SET disabled_reason = 'spam' WHERE slug = 'disabled'")
        .await;
    let admin = app.admin().await;
    admin
        .set_policy(json!({"blocked_hosts": ["blocked.example"]}))
        .await;

    let node = warmed_node(&app).await;
    node.duan.store.close().await;
    for (path, status) in [
        ("Café", 302),
        ("alias", 302),
        ("moved", 308),
        ("forward?a=1", 302),
        (slug(&generated), 302),
        ("blocked", 410),
        ("expired", 410),
        ("disabled", 410),
    ] {
        let warmed = node.visit(path).await;
        let looked_up = app.visit(path).await;
        assert_eq!(warmed.status, status, "{path}");
        assert_eq!(warmed.headers, looked_up.headers, "{path}");
        assert_eq!(warmed.body, looked_up.body, "{path}");
    }
}

async fn changes_reach_warmed_links(app: App) {
    let fields = json!({"url": "example.com", "slug": "a", "aliases": ["b"]});
    let link = app.create(fields).await;
    let node = warmed_node(&app).await;
    app.edit(&link, json!({"url": "https://example.com/new"}))
        .await;
    catch_up(&node.duan).await.unwrap();
    for slug in ["a", "b"] {
        assert_eq!(node.visit(slug).await.location(), "https://example.com/new");
    }
}

async fn a_warmed_slug_does_not_answer_for_its_variants(app: App) {
    app.create_link("Menu").await;
    // Only another shortener's export may have slugs that differ in letter case alone.
    let file = "keyword,url,timestamp\nab,example.com/ab\nAB,example.com/AB\n";
    assert_eq!(import_counts(&app.import(file).await), [2, 0, 0]);
    for (slug, location) in [
        ("ab", "https://example.com/ab"),
        ("AB", "https://example.com/AB"),
        ("AB.", "https://example.com/AB"),
        ("Ab", "https://example.com/ab"),
        ("MENU.", "https://example.com/"),
    ] {
        let node = warmed_node(&app).await;
        assert_eq!(node.visit(slug).await.location(), location, "{slug}");
    }
}

async fn a_damaged_link_does_not_stop_warming(app: App) {
    app.create_link("whole").await;
    app.create_link("damaged").await;
    app.database
        .execute(r#"UPDATE links SET options = '{"confirm": 7}' WHERE slug = 'damaged'"#)
        .await;
    let node = warmed_node(&app).await;
    assert_eq!(node.visit("damaged").await.status, 500);
    node.duan.store.close().await;
    assert_eq!(node.visit("whole").await.status, 302);
}

async fn the_most_clicked_and_the_newest_links_come_first(app: App) {
    let mut file = "slug,url\n".to_owned();
    for number in 0..3000 {
        file += &format!("n{number},https://example.com/{number}\n");
    }
    app.import(file).await;
    app.visit("n0").await;
    app.count_clicks().await;

    // This holds about 2,000 of the links, which is more than one batch.
    let node = app
        .other_node(|config| config.cache_bytes = 144 << 10)
        .await;
    warm(node.duan.clone()).await;
    node.duan.store.close().await;
    for number in [0].into_iter().chain(1500..3000) {
        let status = node.visit(&format!("n{number}")).await.status;
        assert_eq!(status, 302, "{number}");
    }
    assert_eq!(node.visit("n1").await.status, 503);
}
