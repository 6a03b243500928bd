//! Replacing text in the destinations of many links, and undoing that.

use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, link_route, text};

on_both_databases!(
    a_campaigns_url_moves_with_the_last_of_its_links,
    every_destination_changes_after_a_preview_that_changes_nothing,
    each_result_is_checked_like_an_edit,
    text_is_found_as_pages_show_it,
    a_part_of_an_escape_is_no_match,
    an_undo_gives_back_only_what_was_replaced,
);

async fn replace(app: &App, filter: &str, body: Value) -> Value {
    let route = format!("/links/replace?{filter}");
    app.api_request("POST", &route, body)
        .await
        .expect_status(200)
}

fn undo_route(outcome: &Value) -> String {
    format!("/replacements/{}/undo", text(&outcome["id"]))
}

fn counts(outcome: &Value) -> [i64; 3] {
    ["matched", "changed", "failed_count"].map(|field| outcome[field].as_i64().unwrap())
}

async fn every_destination_changes_after_a_preview_that_changes_nothing(app: App) {
    let link = app
        .create(json!({
            "url": "old.example/a?next=old.example", "slug": "a", "expired_url": "old.example/over",
            "rules": [{"when": {"country": ["DE"]}, "url": "old.example/de"}],
        }))
        .await;
    let split =
        json!([{"url": "kept.example", "weight": 1}, {"url": "old.example/b", "weight": 1}]);
    let with_split = app
        .create(json!({"url": "kept.example", "split": split}))
        .await;
    app.create_link("unrelated").await;
    let history = link_route(&link) + "/history";

    let mut body = json!({"find": "old.example", "replace": "new.example", "dry_run": true});
    let preview = replace(&app, "", body.clone()).await;
    assert_eq!(counts(&preview), [3, 2, 0]);
    assert_eq!(preview["id"], Value::Null);
    assert_eq!(
        preview["samples"][0],
        json!({
            "id": with_split["id"], "short_url": with_split["short_url"], "field": "split[1].url",
            "from": "https://old.example/b", "to": "https://new.example/b",
        })
    );
    assert_eq!(app.visit("a").await.location(), link["url"]);
    assert_eq!(app.get(&history).await["items"], json!([]));

    body["dry_run"] = json!(false);
    let outcome = replace(&app, "", body).await;
    assert_eq!(outcome["samples"], preview["samples"]);
    assert_eq!(
        app.visit("a").await.location(),
        "https://new.example/a?next=new.example"
    );
    assert!(!app.get("/links").await.to_string().contains("old.example"));
    assert_eq!(
        app.get(&history).await["items"].as_array().unwrap().len(),
        1
    );
}

async fn each_result_is_checked_like_an_edit(app: App) {
    let admin = app.admin().await;
    admin
        .set_policy(json!({"blocked_hosts": ["bad.example"]}))
        .await;
    let fine = app
        .create(json!({"url": "example.com/old.example", "slug": "fine"}))
        .await;
    let blocked = app
        .create(json!({"url": "old.example/a", "slug": "a"}))
        .await;
    let own_site = text(&blocked["short_url"]).trim_end_matches("/a");

    for (find, new) in [
        ("https://old.example", own_site),
        ("https://old.example", "javascript:"),
    ] {
        let outcome = replace(&app, "", json!({"find": find, "replace": new})).await;
        assert_eq!(counts(&outcome), [2, 0, 1], "{new}");
    }
    let outcome = replace(
        &app,
        "",
        json!({"find": "old.example", "replace": "bad.example"}),
    )
    .await;
    assert_eq!(counts(&outcome), [2, 1, 1]);
    assert_eq!(outcome["failed"][0]["id"], blocked["id"]);
    assert_eq!(app.visit("a").await.location(), blocked["url"]);
    assert_ne!(app.visit("fine").await.location(), fine["url"]);

    app.api_request(
        "POST",
        "/links/replace",
        json!({"find": "", "replace": "a"}),
    )
    .await
    .expect_invalid_field("find");
    app.api_request(
        "POST",
        "/links/replace?tag=",
        json!({"find": "a", "replace": "b"}),
    )
    .await
    .expect_invalid_field("tag");
}

async fn text_is_found_as_pages_show_it(app: App) {
    app.create(json!({"url": "例子.example/春节?a=%26", "slug": "a"}))
        .await;
    replace(
        &app,
        "",
        json!({"find": "例子.example/春节", "replace": "example.com/café"}),
    )
    .await;
    assert_eq!(
        app.visit("a").await.location(),
        "https://example.com/caf%C3%A9?a=%26"
    );
}

async fn a_part_of_an_escape_is_no_match(app: App) {
    app.create(json!({"url": "example.com/20/a%20b%2020?off=5%&20", "slug": "a"}))
        .await;
    replace(&app, "", json!({"find": "20", "replace": "21"})).await;
    assert_eq!(
        app.visit("a").await.location(),
        "https://example.com/21/a%20b%2021?off=5%&21"
    );
}

async fn an_undo_gives_back_only_what_was_replaced(app: App) {
    let links = vec![json!({"url": "example.com/a", "tags": ["site"]}); 450];
    app.api_request("POST", "/links/bulk", json!({"links": links}))
        .await
        .expect_status(200);
    let rule = json!([{"when": {"country": ["DE"]}, "url": "example.com/b"}]);
    let fields =
        |slug: &str| json!({"url": "example.com/a", "slug": slug, "tags": ["site"], "rules": rule});
    let retitled = app.create(fields("retitled")).await;
    let moved_on = app.create(fields("moved")).await;
    app.create(json!({"url": "example.com/a", "slug": "untagged"}))
        .await;

    let outcome = replace(
        &app,
        "tag=site",
        json!({"find": "com/a", "replace": "com/b"}),
    )
    .await;
    assert_eq!(counts(&outcome), [452, 452, 0]);
    assert_eq!(outcome["samples"].as_array().unwrap().len(), 20);
    assert_eq!(
        app.visit("untagged").await.location(),
        "https://example.com/a"
    );
    assert_eq!(
        app.visit("retitled").await.location(),
        "https://example.com/b"
    );
    app.edit(&retitled, json!({"title": "Later"})).await;
    app.edit(&moved_on, json!({"url": "example.com/c"})).await;

    let route = undo_route(&outcome);
    app.stranger()
        .await
        .api_request("POST", &route, "")
        .await
        .expect_status(404);
    let undone = app.api_request("POST", &route, "").await.expect_status(200);
    assert_eq!(counts(&undone), [452, 451, 1]);
    assert_eq!(
        app.visit("retitled").await.location(),
        "https://example.com/a"
    );
    assert_eq!(app.visit("moved").await.location(), "https://example.com/c");
    let now = app.get(&link_route(&retitled)).await;
    assert_eq!(
        [&now["title"], &now["rules"]],
        [&json!("Later"), &retitled["rules"]]
    );
    let repeated = app.api_request("POST", &route, "").await.expect_status(200);
    assert_eq!(counts(&repeated), [452, 0, 1]);
}

async fn a_campaigns_url_moves_with_the_last_of_its_links(app: App) {
    let channels = json!([{"source": "x", "slug": "one"}, {"source": "sms", "slug": "two"}]);
    let fields =
        json!({"name": "Spring", "url": "https://old.example/a?b=1", "channels": channels});
    let campaign = app
        .api_request("POST", "/campaigns", fields)
        .await
        .expect_status(201);
    let url = async || {
        app.get(&format!("/campaigns/{}", text(&campaign["id"])))
            .await["url"]
            .clone()
    };
    let site_move = json!({"find": "old.example", "replace": "new.example"});

    replace(&app, "q=one", site_move.clone()).await;
    assert_eq!(url().await, "https://old.example/a?b=1");
    let outcome = replace(&app, "", site_move).await;
    assert_eq!(url().await, "https://new.example/a?b=1");

    app.api_request("POST", &undo_route(&outcome), "")
        .await
        .expect_status(200);
    assert_eq!(url().await, "https://new.example/a?b=1");
    let back = replace(
        &app,
        "",
        json!({"find": "new.example", "replace": "old.example"}),
    )
    .await;
    assert_eq!(url().await, "https://old.example/a?b=1");
    assert_eq!(back["changed"], 1);
}
