//! What scripts rely on: idempotency keys, external ids, and changing all links that match a
//! filter.

use duan_core::links::{self, NewLink};
use duan_core::model::links::IdempotencyRecord;
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, TestResponse, link_route};

on_both_databases!(
    a_repeated_request_gets_its_first_response,
    a_request_whose_response_was_lost_makes_nothing_twice,
    concurrent_retries_that_share_a_batch_share_a_link,
    changes_apply_to_all_that_match
);

/// Posts to an API route with this `Idempotency-Key` header.
async fn post_with_key(app: &App, route: &str, key: &str, body: &Value) -> TestResponse {
    let headers = [
        ("authorization", &*format!("Bearer {}", app.key)),
        ("idempotency-key", key),
    ];
    app.send(
        "POST",
        &format!("/api/v1{route}"),
        &headers,
        body.to_string(),
    )
    .await
}

async fn a_repeated_request_gets_its_first_response(app: App) {
    let body = || json!({"url": "example.com", "reuse": false});
    let responses = app
        .concurrently(8, |app, _| async move {
            post_with_key(&app, "/links", "k", &body())
                .await
                .expect_status(201)
        })
        .await;
    assert!(responses.iter().all(|response| *response == responses[0]));
    let first = &responses[0];
    app.edit(first, json!({"title": "Later"})).await;
    let reordered = json!({"reuse": false, "url": "example.com"});
    let repeated = post_with_key(&app, "/links", "k", &reordered).await;
    assert_eq!(repeated.expect_status(201), *first);
    post_with_key(&app, "/links", "k", &json!({"url": "example.org"}))
        .await
        .expect_invalid_field("Idempotency-Key");
    assert_eq!(app.slugs("").await.len(), 1);
    let stranger = app.stranger().await;
    let by_stranger = post_with_key(&stranger, "/links", "k", &body()).await;
    assert_ne!(by_stranger.expect_status(201)["id"], first["id"]);

    // A refused request does not use up its key.
    post_with_key(&app, "/links", "mended", &json!({"url": ""}))
        .await
        .expect_invalid_field("url");
    post_with_key(&app, "/links", "mended", &body())
        .await
        .expect_status(201);
    // A key is forgotten after a day.
    app.set_time("2029-06-02T12:00:01Z");
    let next_day = post_with_key(&app, "/links", "k", &body()).await;
    assert_ne!(next_day.expect_status(201)["id"], first["id"]);
}

async fn a_request_whose_response_was_lost_makes_nothing_twice(app: App) {
    let body = json!({"links": [
        {"url": "example.com", "slug": "a"},
        {"url": ""},
        {"url": "example.com", "reuse": false},
    ]});
    let first = post_with_key(&app, "/links/bulk", "k", &body)
        .await
        .expect_status(200);
    // Lose the stored response, as if the process had been killed right after committing the links.
    app.database
        .execute("UPDATE keyed_calls SET reply = NULL")
        .await;
    assert_eq!(
        post_with_key(&app, "/links/bulk", "k", &body)
            .await
            .expect_status(200),
        first
    );
    assert_eq!(app.slugs("").await.len(), 2);
}

async fn concurrent_retries_that_share_a_batch_share_a_link(app: App) {
    post_with_key(
        &app,
        "/links",
        "k",
        &json!({"url": "example.org", "slug": "taken"}),
    )
    .await
    .expect_status(201);
    let record_id = app
        .database
        .query_number("SELECT id FROM keyed_calls")
        .await;
    let plain = NewLink {
        url: "example.com".into(),
        ..NewLink::default()
    };
    let named = |slug: &str| NewLink {
        slug: Some(slug.into()),
        ..plain.clone()
    };
    // Creates a link three times in one batch, all for the same position of the idempotent request.
    let create_thrice = async |position, request: NewLink| {
        let request = NewLink {
            idempotency_record: Some(IdempotencyRecord {
                request_id: record_id,
                position,
            }),
            ..request
        };
        let requests: Vec<_> = (0..3).map(|_| Ok(request.clone())).collect();
        let outcomes = links::create_many(&app.duan, app.user.actor(), requests)
            .await
            .unwrap();
        assert_eq!(outcomes.len(), 3);
        outcomes
    };
    let separate = NewLink {
        separate: true,
        ..plain.clone()
    };
    for (position, request) in (1..).zip([separate, named("free"), plain.clone()]) {
        let outcomes = create_thrice(position, request).await;
        let first_id = outcomes[0].as_ref().unwrap().link.id;
        for outcome in outcomes {
            let created = outcome.unwrap();
            assert_eq!(created.link.id, first_id);
            assert!(!created.reused);
        }
    }
    let outcomes = create_thrice(4, named("taken")).await;
    assert!(outcomes.iter().all(Result::is_err));
    assert_eq!(app.slugs("").await.len(), 4);
}

async fn changes_apply_to_all_that_match(app: App) {
    let numbered_link = |number: u32| {
        json!({
            "url": "example.com",
            "slug": format!("s{number}"),
            "tags": ["old"],
            "external_id": format!("order-{}", number % 150),
        })
    };
    let links: Vec<Value> = (0..450).map(numbered_link).collect();
    app.api_request("POST", "/links/bulk", json!({"links": links}))
        .await
        .expect_status(200);
    let unmatched = app.create_link("kept").await;
    let stranger = app.stranger().await;
    let foreign = stranger
        .create(json!({"url": "example.com", "tags": ["old"]}))
        .await;
    assert_eq!(
        app.slugs("external_id=order-1").await,
        ["s301", "s151", "s1"]
    );
    app.visit("s7").await;

    // Sends a change by filter, and returns how many links it matched.
    let matched = async |method: &str, route: &str, body: Value| {
        app.api_request(method, route, body)
            .await
            .expect_status(200)["matched"]
            .clone()
    };
    let changes = json!({"url": "example.org", "tags": ["new"]});
    assert_eq!(matched("PATCH", "/links?tag=old", changes).await, 450);
    assert_eq!(app.visit("s7").await.location(), "https://example.org");
    assert_eq!(
        matched("POST", "/links/expire?external_id=order-7", json!({})).await,
        3
    );
    assert_eq!(app.visit("s7").await.status, 410);
    // A missing, blank or misspelt filter must not delete everything.
    for query in ["", "?q=", "?tag=%20", "?tga=new", "?all=false"] {
        let response = app
            .api_request("DELETE", &format!("/links{query}"), "")
            .await;
        assert_eq!(response.status, 422, "{query}");
    }
    app.api_request("DELETE", "/links?tag=&status=active", json!(null))
        .await
        .expect_invalid_field("tag");
    app.api_request("PATCH", "/links?all=true", json!({"slug": "one"}))
        .await
        .expect_invalid_field("slug");
    assert_eq!(
        matched("DELETE", "/links?tag=new&status=active", json!({})).await,
        447
    );
    assert_eq!(app.slugs("").await, ["kept", "s307", "s157", "s7"]);
    assert_eq!(
        app.get(&link_route(&unmatched)).await["url"],
        unmatched["url"]
    );
    assert_eq!(
        stranger.get(&link_route(&foreign)).await["tags"],
        foreign["tags"]
    );
}
