//! Which visits count as clicks and which as bot visits, and that each counts exactly once.

use serde_json::json;

use crate::support::database::on_both_databases;
use crate::support::{App, BROWSER};

on_both_databases!(
    a_busy_link_counts_every_visit_once,
    a_visit_after_an_edit_goes_to_the_new_destination_and_counts,
    previews_are_redirected_but_are_not_people,
    a_prefetch_is_declined_and_not_counted,
);

async fn a_busy_link_counts_every_visit_once(app: App) {
    let link = app.create_link("busy").await;
    app.concurrently(50, async |app, visitor| {
        for visit in 0..20 {
            assert_eq!(app.visit("busy").await.status, 302);
            // Counting runs meanwhile, and even races with itself.
            if visitor % 10 == 0 && visit % 5 == 0 {
                app.count_clicks().await;
            }
        }
    })
    .await;
    assert_eq!(app.counts(&link).await, (1000, 0));
}

async fn a_visit_after_an_edit_goes_to_the_new_destination_and_counts(app: App) {
    let link = app.create_link("a").await;
    assert_eq!(app.visit("a").await.header("cache-control"), "no-store");
    app.edit(&link, json!({"url": "https://example.com/new"}))
        .await;
    assert_eq!(app.visit("A.").await.location(), "https://example.com/new");
    assert_eq!(app.counts(&link).await, (2, 0));
}

async fn previews_are_redirected_but_are_not_people(app: App) {
    let link = app.create_link("a").await;
    let mastodon = "http.rb/5.1.1 (Mastodon/4.2.0; +https://social.example/)";
    for (method, agent) in [
        ("HEAD", BROWSER),
        ("GET", "Twitterbot/1.0"),
        ("GET", mastodon),
        ("GET", "curl/8.5.0"),
        ("GET", ""),
    ] {
        assert_eq!(
            app.send(method, "/a", &[("user-agent", agent)], "")
                .await
                .location(),
            "https://example.com/"
        );
    }
    assert_eq!(
        app.send("POST", "/a", &[("user-agent", BROWSER)], "")
            .await
            .status,
        405
    );
    assert_eq!(app.counts(&link).await, (0, 5));

    // The name of this phone's maker contains "bot", but its user is a person.
    let phone = "Mozilla/5.0 (Linux; Android 13; CUBOT KingKong 9) AppleWebKit/537.36 \
                 (KHTML, like Gecko) Chrome/120.0.0.0 Mobile Safari/537.36";
    app.send("GET", "/a", &[("user-agent", phone)], "").await;
    assert_eq!(app.counts(&link).await, (1, 5));
}

async fn a_prefetch_is_declined_and_not_counted(app: App) {
    let link = app.create_link("a").await;
    for purpose in [
        ("sec-purpose", "prefetch;prerender"),
        ("purpose", "prefetch"),
    ] {
        let response = app
            .send("GET", "/a", &[("user-agent", BROWSER), purpose], "")
            .await;
        assert_eq!(response.status, 425);
        assert_eq!(response.header("cache-control"), "no-store");
        assert_eq!(response.header("location"), "");
    }
    assert_eq!(app.counts(&link).await, (0, 0));
}
