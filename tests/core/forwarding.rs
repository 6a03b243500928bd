//! Campaign (UTM) parameters, and forwarding a visit's query string and path to the destination.

use serde_json::json;

use crate::support::database::on_both_databases;
use crate::support::{App, link_route};

on_both_databases!(
    campaign_parameters_go_before_the_fragment,
    a_query_is_forwarded_on_request_and_stored_values_win,
    the_rest_of_a_path_is_forwarded_but_cannot_climb,
    a_forwarding_link_reserves_the_slugs_beneath_it,
);

async fn campaign_parameters_go_before_the_fragment(app: App) {
    let link = app
        .create(json!({"url": "https://example.com/map?id=7#!z/3?k=1", "utm": {"source": "mail"}}))
        .await;
    assert_eq!(
        link["url"],
        "https://example.com/map?id=7&utm_source=mail#!z/3?k=1"
    );
    let edited = app
        .edit(
            &link,
            json!({"utm": {"source": "", "campaign": "春 & more"}}),
        )
        .await;
    assert_eq!(
        edited["url"],
        "https://example.com/map?id=7&utm_campaign=%E6%98%A5%20%26%20more#!z/3?k=1"
    );
}

async fn a_query_is_forwarded_on_request_and_stored_values_win(app: App) {
    let link = app
        .create(json!({"url": "https://example.com/?ref=mine#!z/3?k=1", "slug": "a"}))
        .await;
    let path = "a?ref=blog&qr&utm_source=a%2Bb+c";
    assert_eq!(app.visit(path).await.location(), link["url"]);
    app.edit(&link, json!({"forward_query": true})).await;
    assert_eq!(
        app.visit(path).await.location(),
        "https://example.com/?ref=mine&utm_source=a%2Bb+c#!z/3?k=1"
    );
    assert_eq!(app.stats(&link, "").await["qr_scans"], 2);
}

async fn the_rest_of_a_path_is_forwarded_but_cannot_climb(app: App) {
    let link = app
        .create(
            json!({"url": "https://example.com/v2?a=1", "slug": "team/docs", "forward_path": true}),
        )
        .await;
    app.create_link("plain").await;
    for (path, expected) in [
        ("/team/docs/", "/v2?a=1"),
        ("/Team/Docs/Guide/%C0+", "/v2/Guide/%C0+?a=1"),
        ("/team/docs//example.org", "/v2/example.org?a=1"),
    ] {
        assert_eq!(
            app.visit_with(path, &[]).await.location(),
            format!("https://example.com{expected}")
        );
    }
    for path in [
        "/team/docs/../x",
        "/team/docs/%2E%2e/x",
        "/team/x",
        "/plain/x",
    ] {
        assert_eq!(app.visit_with(path, &[]).await.status, 404, "{path}");
    }
    assert_eq!(app.counts(&link).await, (3, 0));
    app.api_request(
        "PATCH",
        &link_route(&link),
        json!({"url": "https://short.example/team/docs/deeper"}),
    )
    .await
    .expect_invalid_field("url");
}

async fn a_forwarding_link_reserves_the_slugs_beneath_it(app: App) {
    let stranger = app.stranger().await;
    let forwarding_link =
        |slug: &str| json!({"url": "example.com", "slug": slug, "forward_path": true});
    let docs = app.create(forwarding_link("docs")).await;
    stranger
        .api_request(
            "POST",
            "/links",
            json!({"url": "example.com", "slug": "DOCS/login"}),
        )
        .await
        .expect_problem(409, "slug_taken", Some("slug"));
    stranger
        .api_request(
            "POST",
            "/links",
            json!({"url": "example.com", "aliases": ["docs/a/b"]}),
        )
        .await
        .expect_problem(409, "slug_taken", Some("aliases"));
    stranger.create_link("docs-2/a").await;
    app.api_request("POST", "/links", forwarding_link("docs-2"))
        .await
        .expect_problem(409, "slug_taken", Some("forward_path"));
    app.api_request("PATCH", &link_route(&docs), json!({"aliases": ["docs-2"]}))
        .await
        .expect_problem(409, "slug_taken", Some("forward_path"));
    app.api_request("POST", "/links", forwarding_link("api"))
        .await
        .expect_invalid_field("forward_path");
    assert_eq!(app.visit("docs-2").await.status, 404);
    assert_eq!(app.slugs("").await.len(), 1);

    // If a forwarding link and a slug beneath it are created at once, exactly one of them wins.
    for attempt in 0..10 {
        let race = app.concurrently(2, |app, index| {
            let fields = [
                forwarding_link(&format!("r{attempt}")),
                json!({"url": "example.com", "slug": format!("r{attempt}/a")}),
            ];
            async move {
                app.api_request("POST", "/links", &fields[index])
                    .await
                    .status
            }
        });
        assert_eq!(race.await.iter().sum::<u16>(), 201 + 409);
    }
}
