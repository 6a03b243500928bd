//! A link's `ETag`, and conditional edits with `If-Match`.

use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, TestResponse, link_route};

on_both_databases!(
    the_tag_follows_edits_and_not_visits,
    a_stale_tag_changes_nothing,
    of_edits_with_one_tag_only_one_goes_ahead,
);

/// Fetches the link's current `ETag`.
async fn etag(app: &App, link: &Value) -> String {
    app.api_request("GET", &link_route(link), "")
        .await
        .header("etag")
        .to_owned()
}

/// Sends an API request with `tag` as its `If-Match` header.
async fn call_if_match(
    app: &App,
    method: &str,
    route: &str,
    tag: &str,
    body: Value,
) -> TestResponse {
    let authorization = format!("Bearer {}", app.key);
    let headers = [("authorization", authorization.as_str()), ("if-match", tag)];
    app.send(
        method,
        &format!("/api/v1{route}"),
        &headers,
        body.to_string(),
    )
    .await
}

async fn the_tag_follows_edits_and_not_visits(app: App) {
    let link = app
        .create(json!({"url": "example.com", "slug": "a", "max_clicks": 1}))
        .await;
    let first_tag = etag(&app, &link).await;
    assert!(first_tag.starts_with('"') && first_tag.ends_with('"'));
    assert_eq!(app.visit("a").await.status, 302);
    assert_eq!(app.counts(&link).await, (1, 0));
    assert_eq!(etag(&app, &link).await, first_tag);

    let mut tags = vec![first_tag];

    for fields in [
        json!({"aliases": ["Zebra", "apple", "_b", "菜单"]}),
        json!({"slug": "b"}),
        json!({"tags": ["z", "a"]}),
        json!({"password": "open sesame"}),
        json!({"password": "another one"}),
        json!({"expires_at": "2100-01-01T00:00:00.5+08:00"}),
        json!({"workspace": app.team(&[]).await}),
    ] {
        let response = call_if_match(
            &app,
            "PATCH",
            &link_route(&link),
            tags.last().unwrap(),
            fields.clone(),
        )
        .await;
        response.expect_status(200);
        let tag = etag(&app, &link).await;
        assert_eq!(response.header("etag"), tag, "{fields}");
        assert!(!tags.contains(&tag), "{fields}");
        tags.push(tag);
    }
}

async fn a_stale_tag_changes_nothing(app: App) {
    let link = app.create_link("a").await;
    let path = link_route(&link);
    let stale = etag(&app, &link).await;
    let edited = app.edit(&link, json!({"title": "Theirs"})).await;
    for tag in [stale.as_str(), "", "nonsense"] {
        let response = call_if_match(&app, "PATCH", &path, tag, json!({"title": "Mine"})).await;
        response.expect_problem(412, "precondition_failed", None);
    }
    call_if_match(
        &app,
        "POST",
        &format!("{path}/history/1/restore"),
        &stale,
        json!({}),
    )
    .await
    .expect_status(412);
    assert_eq!(app.get(&path).await, edited);

    let current = etag(&app, &link).await;
    for tag in [
        format!("{stale}, {current}"),
        format!("W/{current}"),
        "*".to_owned(),
    ] {
        call_if_match(&app, "PATCH", &path, &tag, json!({}))
            .await
            .expect_status(200);
    }
}

async fn of_edits_with_one_tag_only_one_goes_ahead(app: App) {
    let link = app.create_link("a").await;
    let tag = etag(&app, &link).await;
    let other_node = app.other_node(|_| {}).await;
    let edit = |app: App, number: usize| {
        let node = if number.is_multiple_of(2) {
            app
        } else {
            other_node.clone()
        };
        let path = link_route(&link);
        let tag = tag.clone();
        async move {
            call_if_match(
                &node,
                "PATCH",
                &path,
                &tag,
                json!({"title": number.to_string()}),
            )
            .await
            .status
        }
    };
    let mut statuses = app.concurrently(6, edit).await;
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 412, 412, 412, 412, 412]);
}
