//! What can keep a visitor from a link's destination: start times, passwords, confirm buttons and
//! click caps.

use duan_core::cache::feed::catch_up;
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, BROWSER, TestResponse, link_route, ranking};

on_both_databases!(
    a_link_starts_on_time_and_falls_back_afterwards,
    a_password_hides_the_destination_until_it_is_given,
    guessing_a_password_is_throttled,
    previews_neither_use_a_cap_nor_learn_the_destination,
    a_cap_is_exact_under_parallel_visits_to_two_nodes,
    a_cap_counts_earlier_clicks_and_can_be_raised,
    a_confirm_button_keeps_a_one_time_link_from_a_scanner,
);

const SECRET_URL: &str = "https://example.com/secret";

/// Creates the link `/a` to [`SECRET_URL`], with these further fields.
async fn secret_link(app: &App, mut fields: Value) -> Value {
    fields["url"] = SECRET_URL.into();
    fields["slug"] = "a".into();
    app.create(fields).await
}

/// Posts a form as a browser.
async fn post(app: &App, path: &str, form: &str) -> TestResponse {
    app.send("POST", path, &[("user-agent", BROWSER)], form.to_owned())
        .await
}

/// Asserts that the response has this status, does not reveal the destination, cannot be cached,
/// and has no content type other than HTML.
#[track_caller]
fn assert_withheld(response: &TestResponse, status: u16) {
    assert!(
        response.status == status && !format!("{response:?}").contains("secret"),
        "{response:?}"
    );
    assert_eq!(response.header("cache-control"), "no-store");
    assert!(
        response
            .headers
            .get_all("content-type")
            .iter()
            .all(|value| value == "text/html; charset=utf-8")
    );
}

async fn a_link_starts_on_time_and_falls_back_afterwards(app: App) {
    let fields = json!({
        "starts_at": "2030-01-01T03:00:00+03:00",
        "expires_at": "2030-02-01T00:00:00Z",
        "expired_url": " example.com/late ",
    });
    let link = secret_link(&app, fields).await;
    assert_eq!(link["status"], "scheduled");
    assert_eq!(app.slugs("status=scheduled").await.len(), 1);
    assert_eq!(app.slugs("status=active").await.len(), 0);
    app.set_time("2029-12-31T23:59:59Z");
    for path in ["a", "a+"] {
        assert_withheld(&app.visit(path).await, 404);
    }
    app.set_time("2030-01-01T00:00:00Z");
    assert_eq!(app.visit("a").await.location(), SECRET_URL);
    app.api_request(
        "PATCH",
        &link_route(&link),
        json!({"starts_at": "2030-02-01T00:00:00Z"}),
    )
    .await
    .expect_invalid_field("starts_at");
    app.set_time("2030-02-01T00:00:00Z");
    assert_eq!(app.visit("a").await.location(), "https://example.com/late");
    assert_eq!(app.counts(&link).await, (1, 0));
}

async fn a_password_hides_the_destination_until_it_is_given(app: App) {
    let fields = json!({
        "password": "open sesame",
        "redirect_status": 308,
        "forward_query": true,
        "preview": {"title": "Card"},
    });
    let link = secret_link(&app, fields).await;
    assert!(link["has_password"] == true && !link.to_string().contains("argon2"));
    for (method, path, agent) in [
        ("GET", "/a", BROWSER),
        ("GET", "/a?password=open+sesame", BROWSER),
        ("GET", "/a+", BROWSER),
        ("HEAD", "/a", BROWSER),
        ("GET", "/a", "Twitterbot/1.0"),
    ] {
        assert_withheld(
            &app.send(method, path, &[("user-agent", agent)], "").await,
            200,
        );
    }
    for form in ["", "password=open+Sesame"] {
        assert_withheld(&post(&app, "/a", form).await, 422);
    }
    let passed = post(
        &app,
        "/a?qr&x=1",
        "password=open+sesame&referrer=https://t.co/",
    )
    .await;
    assert_eq!(passed.status, 303);
    assert_eq!(passed.header("location"), "https://example.com/secret?x=1");
    assert_eq!(passed.header("cache-control"), "no-store");
    let stats = app.stats(&link, "").await;
    assert_eq!(ranking(&stats["sources"]), "X 1");
    assert_eq!(stats["qr_scans"], 1);
    assert_eq!(stats["bots"], 2);

    app.api_request("PATCH", &link_route(&link), json!({"password": "short"}))
        .await
        .expect_invalid_field("password");
    app.edit(
        &link,
        json!({
            "title": "Unrelated",
            "expires_at": "2020-01-01T00:00:00Z",
            "expired_url": "example.com",
        }),
    )
    .await;
    assert_eq!(post(&app, "/a", "password=open+sesame").await.status, 303);
    app.edit(&link, json!({"password": null, "expires_at": null}))
        .await;
    assert_eq!(app.visit("a").await.status, 308);
    assert_eq!(
        app.send("POST", "/a?x", &[("origin", "https://short.example")], "")
            .await
            .header("location"),
        "/a?x"
    );
}

async fn guessing_a_password_is_throttled(app: App) {
    secret_link(&app, json!({"password": "open sesame"})).await;
    let mut statuses = app
        .concurrently(14, async |app, _| {
            post(&app, "/a", "password=guess").await.status
        })
        .await;
    statuses.sort_unstable();
    assert_eq!(statuses, [[422; 10].as_slice(), &[429; 4]].concat());
    assert_eq!(
        post(&app, "/a", "password=open+sesame")
            .await
            .header("retry-after"),
        "300"
    );
    app.set_time("2029-06-01T12:05:00Z");
    assert_eq!(post(&app, "/a", "password=open+sesame").await.status, 303);
}

async fn previews_neither_use_a_cap_nor_learn_the_destination(app: App) {
    let link = secret_link(&app, json!({"max_clicks": 1})).await;
    for (method, agent) in [
        ("GET", "Twitterbot/1.0"),
        ("GET", "facebookexternalhit/1.1"),
        ("HEAD", BROWSER),
    ] {
        assert_withheld(
            &app.send(method, "/a", &[("user-agent", agent)], "").await,
            200,
        );
    }
    assert_withheld(
        &app.visit_with("/a", &[("sec-purpose", "prefetch")]).await,
        425,
    );
    assert_withheld(&app.visit("a+").await, 200);
    assert_eq!(app.visit("a").await.location(), SECRET_URL);
    assert_withheld(&app.visit("a").await, 410);
    assert_eq!(app.counts(&link).await, (1, 3));
    assert_eq!(app.slugs("status=used_up").await.len(), 1);
    app.api_request("DELETE", &(link_route(&link) + "/stats"), "")
        .await
        .expect_status(204);
    app.edit(&link, json!({"max_clicks": null})).await;
    assert_eq!(
        app.edit(&link, json!({"max_clicks": 1})).await["status"],
        "used_up"
    );
}

async fn a_cap_is_exact_under_parallel_visits_to_two_nodes(app: App) {
    let link = secret_link(&app, json!({"max_clicks": 5})).await;
    let other_node = app.other_node(|_| ()).await;
    let nodes = [app.clone(), other_node.clone()];
    let visit = |_, index: usize| {
        let node = nodes[index % 2].clone();
        async move { node.visit("a").await.status }
    };
    let mut statuses = app.concurrently(50, visit).await;
    statuses.sort_unstable();
    assert_eq!(statuses, [[302; 5].as_slice(), &[410; 45]].concat());
    other_node.count_clicks().await;
    assert_eq!(app.counts(&link).await, (5, 0));
    for node in &nodes {
        catch_up(&node.duan).await.unwrap();
        assert_eq!(
            node.visit_with("/a", &[("user-agent", "curl/8.5.0")])
                .await
                .status,
            410
        );
    }
}

async fn a_cap_counts_earlier_clicks_and_can_be_raised(app: App) {
    let link = secret_link(&app, json!({"expired_url": "example.com/late"})).await;
    app.visit("a").await;
    app.count_clicks().await;
    for cap in [2, 3] {
        app.edit(&link, json!({"max_clicks": cap})).await;
        assert_eq!(app.visit("a").await.location(), SECRET_URL);
        assert_eq!(app.visit("a").await.location(), "https://example.com/late");
    }
    assert_eq!(app.counts(&link).await, (3, 0));
    app.api_request("PATCH", &link_route(&link), json!({"max_clicks": 0}))
        .await
        .expect_invalid_field("max_clicks");
}

async fn a_confirm_button_keeps_a_one_time_link_from_a_scanner(app: App) {
    let link = secret_link(&app, json!({"max_clicks": 1, "confirm": true})).await;
    for _ in 0..2 {
        assert_withheld(&app.visit("a").await, 200);
    }
    assert_eq!(post(&app, "/a", "").await.header("location"), SECRET_URL);
    assert_withheld(&post(&app, "/a", "").await, 410);
    assert_eq!(app.counts(&link).await, (1, 0));
}
