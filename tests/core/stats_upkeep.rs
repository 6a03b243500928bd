//! What statistics forget: the daily salts of visitor hashes, individual clicks past their
//! retention, and what an owner erases.

use std::net::Ipv4Addr;
use std::ops::Range;

use duan_core::clicks::{CapUse, JournalRecord, delete_expired};
use duan_core::model::links::LinkId;
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, IPHONE, link_route, ranking, text};

on_both_databases!(
    nodes_share_a_days_salt_and_then_delete_it,
    sightings_stay_until_the_tail_of_their_day_is_compacted,
    erasing_takes_the_clicks_that_are_still_in_a_journal,
    a_busy_link_knows_each_of_its_visitors_again,
    later_visitors_leave_the_pages_of_a_full_generation_alone,
    retention_prunes_clicks_and_keeps_the_metrics,
    erasing_or_deleting_takes_a_link_out_of_every_view,
);

async fn nodes_share_a_days_salt_and_then_delete_it(app: App) {
    let link = app.create_link("a").await;
    let other_link = app.create_link("b").await;
    let first_node = app.behind_a_proxy(|_| ()).await;
    let second_node = app.behind_a_proxy(|_| ()).await;
    for (node, ip_address) in [
        (&first_node, "203.0.113.7"),
        (&second_node, "203.0.113.7"),
        (&second_node, "203.0.113.8"),
    ] {
        let headers = [("x-forwarded-for", ip_address)];
        let response = node.visit_with("/a", &headers).await;
        assert_eq!(response.header("set-cookie"), "");
        node.visit_with("/b", &headers).await;
        node.count_clicks().await;
    }
    assert_eq!(first_node.stats(&link, "").await["visitors"], 2);
    assert_eq!(first_node.stats(&other_link, "").await["visitors"], 2);
    // After the byte of its format, the page has four sightings of 8 bytes. So the two visitors have
    // other ids on each link, and nobody can follow them from one to the other.
    let page_bytes = "SELECT CAST(SUM(LENGTH(sightings)) AS BIGINT) FROM visitor_pages";
    assert_eq!(app.database.query_number(page_bytes).await, 1 + 4 * 8);

    // This click is still in a journal when its day's salt is deleted, so it is a visitor of its own.
    first_node
        .visit_with("/a", &[("x-forwarded-for", "203.0.113.9")])
        .await;
    app.set_time("2029-06-02T01:00:00Z");
    delete_expired(&app.duan, None).await.unwrap();
    let pages_and_salts =
        "SELECT (SELECT COUNT(*) FROM visitor_pages) + COUNT(*) FROM visitor_salts";
    assert_eq!(app.database.query_number(pages_and_salts).await, 0);
    let late = first_node.stats(&link, "").await;
    assert_eq!(late["clicks"], 4);
    assert_eq!(late["visitors"], 3);

    first_node
        .visit_with("/a", &[("x-forwarded-for", "203.0.113.7")])
        .await;
    assert_eq!(first_node.stats(&link, "").await["visitors"], 4);
}

async fn sightings_stay_until_the_tail_of_their_day_is_compacted(app: App) {
    let link = app.create_link("a").await;
    app.visit("a").await;
    app.count_clicks().await;
    app.visit("a").await;
    app.append_clicks().await;
    app.set_time("2029-06-03T12:00:00Z");
    delete_expired(&app.duan, None).await.unwrap();
    let stats = app.stats(&link, "").await;
    assert_eq!([&stats["clicks"], &stats["visitors"]], [2, 1]);
}

async fn retention_prunes_clicks_and_keeps_the_metrics(app: App) {
    let link = app.create_link("a").await;
    for time in [
        "2029-06-01T12:00:00Z",
        "2029-06-01T20:00:00Z",
        "2029-06-02T00:00:00Z",
        "2029-07-02T12:00:00Z",
    ] {
        app.set_time(time);
        app.visit("a").await;
        app.count_clicks().await;
    }
    delete_expired(&app.duan, Some(SignedDuration::from_hours(30 * 24)))
        .await
        .unwrap();
    assert_eq!(
        app.database
            .query_number("SELECT COUNT(*) FROM click_blocks")
            .await,
        2
    );
    let kept_from = json!("2029-06-02T00:00:00Z");
    for (query, browsers, notice) in [
        ("", "Firefox 4", Value::Null),
        ("browser=Firefox", "Firefox 2", kept_from.clone()),
        ("from=2029-06-01T18:00:00Z", "Firefox 2, other 1", kept_from),
    ] {
        let stats = app.stats(&link, query).await;
        assert_eq!(ranking(&stats["browsers"]), browsers);
        assert_eq!(stats["clicks_kept_from"], notice);
    }
    assert_eq!(app.counts(&link).await, (4, 0));
    for query in ["", "&tag=a"] {
        app.edit(&link, json!({"tags": ["a"]})).await;
        let stats = app
            .get(&format!("/stats?from=2029-06-01T18:00:00Z{query}"))
            .await;
        assert_eq!(stats["clicks"], 3);
        assert_eq!(stats["top_links"][0]["clicks"], 3);
    }
}

async fn erasing_or_deleting_takes_a_link_out_of_every_view(app: App) {
    let untouched = app.create_link("kept").await;
    let erased = app.create_link("erased").await;
    let deleted = app.create_link("deleted").await;
    // Reads the workspace's statistics in several ways.
    let views = async || {
        app.count_clicks().await;
        let mut views = Vec::new();
        for query in ["", "period=7d", "from=2029-06-01T11:59:59Z", "system=iOS"] {
            let mut view = app.get(&format!("/stats?{query}")).await;
            // Deleting a link changes the number of links, so that is left out of the comparison.
            view["links"] = Value::Null;
            views.push(view);
        }
        views
    };
    app.visit("kept").await;
    let before = views().await;
    for path in ["/erased", "/deleted?qr"] {
        app.visit_with(
            path,
            &[
                ("user-agent", IPHONE),
                ("referer", "https://private.example/"),
            ],
        )
        .await;
        app.visit_with(path, &[("user-agent", "curl/8.5.0")]).await;
    }
    assert_ne!(views().await, before);

    app.api_request("DELETE", &(link_route(&erased) + "/stats"), "")
        .await
        .expect_status(204);
    app.api_request("DELETE", &link_route(&deleted), "")
        .await
        .expect_status(204);
    assert_eq!(views().await, before);
    app.visit_with("/erased", &[("user-agent", IPHONE)]).await;
    assert_eq!(app.counts(&erased).await, (1, 0));
    assert_eq!(app.counts(&untouched).await, (1, 0));
    assert_eq!(app.stats(&erased, "").await["visitors"], 1);
}

async fn erasing_takes_the_clicks_that_are_still_in_a_journal(app: App) {
    let link = app.create_link("a").await;
    let erase = link_route(&link) + "/stats";
    let lagging = app.other_node(|_| ()).await;
    lagging.visit("a").await;
    app.set_time("2029-06-01T12:00:05Z");
    app.visit("a").await;
    lagging.visit("a").await;
    app.api_request("DELETE", &erase, "")
        .await
        .expect_status(204);
    assert_eq!(app.counts(&link).await, (0, 0));
    lagging.visit("a").await;
    assert_eq!(lagging.counts(&link).await, (1, 0));
    assert_eq!(app.stats(&link, "").await["clicks"], 1);

    // A clock that ran fast during an erasure does not stop the counting once it is corrected.
    app.set_time("2039-06-01T12:00:00Z");
    app.api_request("DELETE", &erase, "")
        .await
        .expect_status(204);
    app.set_time("2029-06-01T13:00:00Z");
    app.visit("a").await;
    assert_eq!(app.counts(&link).await, (1, 0));
}

async fn a_busy_link_knows_each_of_its_visitors_again(app: App) {
    let link = app.create_link("a").await;
    let app = app.behind_a_proxy(|_| ()).await;
    // The ranges of visitors overlap, so some return after the sightings have been spread over
    // more pages.
    for (first, end) in [
        (0, 100),
        (50, 130),
        (0, 1500),
        (1490, 1510),
        (1000, 4000),
        (0, 4000),
    ] {
        for visitor in first..end {
            app.visit_with(
                "/a",
                &[("x-forwarded-for", &format!("2001:db8::{visitor:x}"))],
            )
            .await;
        }
        assert_eq!(app.stats(&link, "").await["visitors"], end);
    }
}

async fn later_visitors_leave_the_pages_of_a_full_generation_alone(app: App) {
    let link = app.create_link("a").await;
    let bytes_of = async |generation: i64| {
        let sum = format!(
            "SELECT CAST(SUM(LENGTH(sightings) - 1) AS BIGINT) FROM visitor_pages
             WHERE generation = {generation}"
        );
        app.database.query_number(&sum).await
    };
    record_visitors(&app, &link, 0..140_000).await;
    assert_eq!(app.stats(&link, "").await["visitors"], 140_000);

    record_visitors(&app, &link, 139_000..142_000).await;
    assert_eq!(app.stats(&link, "").await["visitors"], 142_000);
    assert_eq!(bytes_of(0).await, 140_000 * 8);
    assert_eq!(bytes_of(1).await, 2000 * 8);
}

/// Writes a click of each of the numbered visitors straight into the journal.
async fn record_visitors(app: &App, link: &Value, visitors: Range<u32>) {
    let click = JournalRecord {
        link: LinkId(text(&link["id"]).parse().unwrap()),
        time: app.duan.now(),
        ip_address: Ipv4Addr::UNSPECIFIED.into(),
        is_head: false,
        is_scan: false,
        cap_use: CapUse::Unspent,
        user_agent: IPHONE.as_bytes(),
        referrer: b"",
        languages: b"",
        utm_query: b"",
        test_visitor: b"",
        country: b"",
        destination: b"",
    };
    let clicks: Vec<JournalRecord> = visitors
        .map(|visitor| JournalRecord {
            ip_address: Ipv4Addr::from(visitor).into(),
            ..click.clone()
        })
        .collect();
    futures_util::future::join_all(clicks.iter().map(|click| app.journal.append(click))).await;
}
