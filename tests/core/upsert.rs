//! A program finds exactly the link that it means, creates or changes it in one call, and may call
//! from any origin.

use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, TestResponse, column, link_route, text};
use crate::webhooks::{WebhookSetup, deliver_messages, with_webhook};

on_both_databases!(
    a_lookup_finds_exactly_its_link,
    an_upsert_creates_once_and_then_changes_what_it_is_given,
    an_upsert_never_guesses,
    parallel_upserts_on_two_nodes_make_one_link,
    single_clicks_carry_the_external_id_even_of_a_deleted_link,
    the_apis_answer_any_origin_and_allow_no_cookies,
);

async fn put(app: &App, fields: Value) -> TestResponse {
    app.api_request("PUT", "/links", fields).await
}

async fn a_lookup_finds_exactly_its_link(app: App) {
    let admin = app.admin().await;
    admin
        .api_request("POST", "/admin/domains", json!({"host": "go.example"}))
        .await
        .expect_status(201);
    let docs = app
        .create(json!({"url": "example.com/docs", "slug": "docs", "aliases": ["手册"]}))
        .await;
    app.create(json!({"url": "example.com/docs/2", "slug": "docs-v2"}))
        .await;
    app.create(json!({
        "url": "example.com/go",
        "slug": "docs",
        "domain": "go.example",
        "aliases": ["there"],
    }))
    .await;
    app.stranger().await.create_link("theirs").await;

    let short_url = text(&docs["short_url"]);
    let alias_url = short_url.replace("docs", "%25E6%2589%258B%25E5%2586%258C");
    for (query, wanted) in [
        ("slug=docs", vec!["https://example.com/docs"]),
        ("slug=DOCS", vec!["https://example.com/docs"]),
        ("slug=%E6%89%8B%E5%86%8C", vec!["https://example.com/docs"]),
        (
            "slug=docs&domain=go.example",
            vec!["https://example.com/go"],
        ),
        (
            &format!("short_url={short_url}"),
            vec!["https://example.com/docs"],
        ),
        (
            &format!("short_url={alias_url}"),
            vec!["https://example.com/docs"],
        ),
        ("short_url=go.example/there", vec!["https://example.com/go"]),
        ("url=example.com/docs", vec!["https://example.com/docs"]),
        ("slug=doc", vec![]),
        ("slug=docs.", vec![]),
        ("slug=there", vec![]),
        ("slug=theirs", vec![]),
        ("slug=docs&domain=unknown.example", vec![]),
        ("slug=docs&short_url=go.example/docs", vec![]),
        ("short_url=https://bit.ly/docs", vec![]),
    ] {
        let page = app.get(&format!("/links?{query}")).await;
        assert_eq!(column(&page, "url"), wanted, "{query}");
    }
    for name in ["slug", "short_url", "url"] {
        app.api_request("GET", &format!("/links?{name}="), "")
            .await
            .expect_invalid_field(name);
    }
    app.act_on(&docs, "trash").await.expect_status(200);
    assert!(app.slugs("slug=docs").await.is_empty());
    assert_eq!(app.slugs("slug=docs&status=trashed").await, ["docs"]);
}

async fn an_upsert_creates_once_and_then_changes_what_it_is_given(app: App) {
    let fields = json!({
        "slug": "menu",
        "url": "example.com/1",
        "title": "Menu",
        "password": "open sesame",
        "aliases": ["food"],
    });
    let made = put(&app, fields.clone()).await.expect_status(201);
    assert_eq!(put(&app, fields).await.expect_status(200), made);
    let history = app
        .get(&format!("/links/{}/history", text(&made["id"])))
        .await;
    assert_eq!(history["items"], json!([]));

    put(&app, json!({"slug": "food", "aliases": []}))
        .await
        .expect_problem(409, "conflict", Some("aliases"));
    let stale = [
        ("authorization", &*format!("Bearer {}", app.key)),
        ("if-match", "\"old\""),
    ];
    for slug in ["menu", "new"] {
        let body = json!({"slug": slug, "url": "example.com/3"}).to_string();
        app.send("PUT", "/api/v1/links", &stale, body)
            .await
            .expect_status(412);
    }

    let changed = put(
        &app,
        json!({"slug": "food", "url": "example.com/2", "external_id": "a", "password": null}),
    )
    .await
    .expect_status(200);
    assert_eq!(
        [&changed["id"], &changed["slug"], &changed["title"]],
        [&made["id"], &json!("menu"), &json!("Menu")]
    );
    assert_eq!(app.visit("menu").await.location(), "https://example.com/2");

    let by_reference = put(&app, json!({"external_id": "a", "title": null}))
        .await
        .expect_status(200);
    assert_eq!(
        [&by_reference["id"], &by_reference["title"]],
        [&made["id"], &Value::Null]
    );
    let other = put(&app, json!({"external_id": "b", "url": "example.com/2"}))
        .await
        .expect_status(201);
    assert_ne!(other["id"], made["id"]);
}

async fn an_upsert_never_guesses(app: App) {
    put(&app, json!({"url": "example.com"}))
        .await
        .expect_invalid_field("slug");
    put(&app, json!({"slug": "new"}))
        .await
        .expect_invalid_field("url");
    app.stranger().await.create_link("theirs").await;
    put(&app, json!({"slug": "theirs", "url": "example.com/mine"}))
        .await
        .expect_problem(409, "slug_taken", Some("slug"));

    let first = app
        .create(json!({"url": "example.com/1", "slug": "one", "external_id": "twice"}))
        .await;
    app.create(json!({"url": "example.com/2", "slug": "two", "external_id": "twice"}))
        .await;
    let fields = json!({"external_id": "twice", "url": "example.com/3"});
    put(&app, fields.clone())
        .await
        .expect_problem(409, "conflict", Some("external_id"));
    put(&app, json!({"slug": "two", "titel": "x"}))
        .await
        .expect_problem(422, "unknown_field", Some("titel"));

    app.act_on(&first, "trash").await.expect_status(200);
    put(&app, json!({"slug": "one", "url": "example.com/3"}))
        .await
        .expect_status(409);
    assert_eq!(put(&app, fields).await.expect_status(200)["slug"], "two");
    put(
        &app,
        json!({"external_id": "twice", "domain": "go.example"}),
    )
    .await
    .expect_invalid_field("domain");
}

async fn parallel_upserts_on_two_nodes_make_one_link(app: App) {
    let other = app.other_node(|_| {}).await;
    for round in 0..6 {
        let key = if round % 2 == 0 {
            "slug"
        } else {
            "external_id"
        };
        let upsert = |app: App, index: usize| {
            let node = if index.is_multiple_of(2) {
                app
            } else {
                other.clone()
            };
            let fields = json!({key: format!("key{round}"), "url": format!("example.com/{index}")});
            async move { put(&node, fields).await.status }
        };
        let mut statuses = app.concurrently(12, upsert).await;
        statuses.sort_unstable();
        assert_eq!(statuses, [[200; 11].as_slice(), &[201]].concat(), "{key}");
    }
    assert_eq!(app.slugs("").await.len(), 6);
}

async fn single_clicks_carry_the_external_id_even_of_a_deleted_link(app: App) {
    let WebhookSetup { app, receiver, .. } = with_webhook(app, json!(["clicks"])).await;
    app.create(json!({"url": "example.com", "slug": "kept", "external_id": "=customer-7"}))
        .await;
    let gone = app
        .create(json!({"url": "example.com", "slug": "gone", "external_id": "customer-8"}))
        .await;
    app.visit("kept").await;
    app.visit("gone").await;
    app.count_clicks().await;
    app.api_request("DELETE", &link_route(&gone), "")
        .await
        .expect_status(204);
    app.count_clicks().await;

    let file = app.api_request("GET", "/stats/clicks.csv", "").await;
    let last_cells: Vec<_> = file
        .text()
        .lines()
        .map(|line| line.rsplit(',').next().unwrap())
        .collect();
    assert_eq!(last_cells, ["external_id", "'=customer-7"]);
    let messages = deliver_messages(&app, &receiver).await;
    let clicks = messages
        .iter()
        .flat_map(|message| message["data"]["clicks"].as_array().unwrap());
    let mut sent: Vec<_> = clicks.map(|click| text(&click["external_id"])).collect();
    sent.sort_unstable();
    assert_eq!(sent, ["=customer-7", "customer-8"]);
}

async fn the_apis_answer_any_origin_and_allow_no_cookies(app: App) {
    let preflight = [
        ("origin", "chrome-extension://abc"),
        ("access-control-request-method", "PUT"),
        ("access-control-request-headers", "authorization, x-api-key"),
    ];
    for path in [
        "/api/v1/links",
        "/api/v1/unknown",
        "/api/mcp",
        "/rest/v3/short-urls",
        "/yourls-api.php",
    ] {
        let reply = app.send("OPTIONS", path, &preflight, "").await;
        assert_eq!(reply.status, 204, "{path}");
        assert_eq!(
            reply.header("access-control-allow-headers"),
            "authorization, x-api-key"
        );
        assert!(reply.header("access-control-allow-methods").contains("PUT"));
        // A refusal must be readable too.
        let refusal = app.send("POST", path, &preflight[..1], "").await;
        for reply in [reply, refusal] {
            assert_eq!(reply.header("access-control-allow-origin"), "*", "{path}");
            assert!(
                !reply
                    .headers
                    .contains_key("access-control-allow-credentials")
            );
        }
    }
    app.create_link("a").await;
    for path in ["/a", "/-/metrics", "/-/unknown"] {
        let reply = app.send("OPTIONS", path, &preflight, "").await;
        assert!(
            !reply.headers.contains_key("access-control-allow-origin"),
            "{path}"
        );
    }
}
