//! Where Shlink's API meets what only Duan has. end2end/tests/shlink.spec.ts runs Shlink's own clients.

use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, IPHONE, TestResponse, column, text};

on_both_databases!(
    pages_of_visits_hold_each_visit_once_and_newest_first,
    rules_keep_their_meaning_or_are_refused,
    slugs_that_look_like_calls_reach_their_own_links,
    an_existing_link_is_found_only_if_it_does_the_same,
    concurrent_calls_find_the_link_that_one_of_them_made,
    a_page_is_never_cut_short,
    a_call_reaches_the_link_that_an_earlier_one_made,
);

async fn call(app: &App, method: &str, route: &str, body: Value) -> TestResponse {
    let path = format!("/rest/v3{route}");
    app.send(method, &path, &[("x-api-key", &app.key)], body.to_string())
        .await
}

async fn get(app: &App, route: &str) -> Value {
    call(app, "GET", route, Value::Null)
        .await
        .expect_status(200)
}

async fn pages_of_visits_hold_each_visit_once_and_newest_first(app: App) {
    app.create(json!({"url": "example.com", "slug": "a", "tags": ["print"]}))
        .await;
    app.create_link("b").await;
    let mut random = fastrand::Rng::with_seed(21);
    let mut visits = Vec::new();
    for number in 0..60 {
        // The times are out of order, and many are the same.
        let time = format!(
            "2029-06-0{}T12:00:0{}+00:00",
            random.u8(2..5),
            random.u8(..4)
        );
        app.set_time(&time);
        let referrer = format!("https://site{number}.example/");
        app.visit_with("/a", &[("referer", &referrer)]).await;
        app.visit_with("/a", &[("user-agent", "Twitterbot/1.0")])
            .await;
        app.visit("b").await;
        visits.push((time, referrer));
        if number == 40 {
            app.count_clicks().await;
        }
    }
    // The last of them are not compacted yet.
    app.append_clicks().await;

    let mut listed = Vec::new();
    for page in 1..=9 {
        let reply = get(
            &app,
            &format!("/tags/print/visits?excludeBots=true&itemsPerPage=7&page={page}"),
        )
        .await;
        assert_eq!(reply["visits"]["pagination"]["totalItems"], 60);
        assert_eq!(reply["visits"]["pagination"]["pagesCount"], 9);
        for visit in reply["visits"]["data"].as_array().unwrap() {
            listed.push((
                text(&visit["date"]).to_owned(),
                text(&visit["referer"]).to_owned(),
            ));
        }
    }
    assert!(listed.is_sorted_by(|one, next| one.0 >= next.0));
    listed.sort();
    visits.sort();
    assert_eq!(listed, visits);

    let (second, _) = &visits[30];
    let in_second = visits.iter().filter(|(time, _)| time == second).count();
    let reply = get(
        &app,
        &format!("/visits/non-orphan?startDate={second}&endDate={second}"),
    )
    .await;
    assert_eq!(reply["visits"]["pagination"]["totalItems"], 3 * in_second);
    let tags = get(&app, "/tags/stats").await;
    assert_eq!(
        tags["tags"]["data"][0]["visitsSummary"],
        json!({"total": 120, "nonBots": 60, "bots": 60})
    );
}

async fn rules_keep_their_meaning_or_are_refused(app: App) {
    let when =
        json!({"system": ["ios", "android"], "language": ["de", "fr"], "query": {"a": null}});
    let link = app
        .create(json!({
            "url": "example.com/main",
            "slug": "a",
            "rules": [{"when": when, "url": "example.com/rule"}],
        }))
        .await;
    let route = "/short-urls/a/redirect-rules";
    let shown = get(&app, route).await;
    assert_eq!(shown["redirectRules"].as_array().unwrap().len(), 4);
    assert_eq!(
        call(&app, "POST", route, shown.clone())
            .await
            .expect_status(200),
        shown
    );
    for (path, language, wanted) in [
        ("/a?a=1", "fr", "rule"),
        ("/a", "fr", "main"),
        ("/a?a", "en", "main"),
    ] {
        let reply = app
            .visit_with(
                path,
                &[("user-agent", IPHONE), ("accept-language", language)],
            )
            .await;
        assert_eq!(reply.location(), format!("https://example.com/{wanted}"));
    }

    let language = |tag| json!({"type": "language", "matchValue": tag});
    for conditions in [
        json!([{"type": "ip-address", "matchValue": "192.0.2.1"}]),
        json!([language("de"), language("fr")]),
        json!([{"type": "query-param", "matchValue": "1"}]),
        json!([]),
    ] {
        let body =
            json!({"redirectRules": [{"longUrl": "example.com/x", "conditions": conditions}]});
        assert_eq!(
            call(&app, "POST", route, body).await.expect_status(400)["invalidElements"],
            json!(["redirectRules"])
        );
    }
    assert_eq!(get(&app, route).await, shown);

    let ours = json!([{"when": {"browser": ["wechat"]}, "url": "https://example.com/wechat"}]);
    app.edit(&link, json!({"rules": ours})).await;
    call(&app, "GET", route, Value::Null)
        .await
        .expect_status(409);
    call(&app, "POST", route, json!({"redirectRules": []}))
        .await
        .expect_status(409);
    call(&app, "PATCH", "/short-urls/a", json!({"title": "A"}))
        .await
        .expect_status(200);
    assert_eq!(app.find("a").await["rules"], ours);
}

async fn slugs_that_look_like_calls_reach_their_own_links(app: App) {
    for slug in ["shorten", "docs", "docs/intro", "docs/visits"] {
        app.create(json!({"url": "example.com", "slug": slug, "tags": ["a/b"]}))
            .await;
    }
    for (path, slug) in [
        ("shorten", "shorten"),
        ("docs/intro", "docs/intro"),
        ("docs%2Fvisits", "docs/visits"),
    ] {
        assert_eq!(
            get(&app, &format!("/short-urls/{path}")).await["shortCode"],
            slug
        );
    }
    app.visit("docs").await;
    app.count_clicks().await;
    assert_eq!(
        get(&app, "/short-urls/docs/intro/visits").await["visits"]["data"],
        json!([])
    );
    assert_eq!(
        get(&app, "/tags/a/b/visits").await["visits"]["pagination"]["totalItems"],
        1
    );
    call(&app, "DELETE", "/short-urls/docs/visits", Value::Null)
        .await
        .expect_status(409);
    assert_eq!(app.find("docs").await["clicks"], 1);

    let path = format!(
        "/rest/v1/short-urls/shorten?apiKey={}&longUrl=example.com/new&format=txt",
        app.key
    );
    let short_url = app.send("GET", &path, &[], "").await.text().to_owned();
    assert_eq!(
        app.visit(short_url.rsplit('/').next().unwrap())
            .await
            .location(),
        "https://example.com/new"
    );
}

async fn concurrent_calls_find_the_link_that_one_of_them_made(app: App) {
    let other_node = app.other_node(|_| ()).await;
    let body = json!({"longUrl": "https://example.com/page", "findIfExists": true, "tags": ["a"]});
    let calls = [&app, &other_node]
        .repeat(4)
        .into_iter()
        .map(|node| call(node, "POST", "/short-urls", body.clone()));

    let responses = futures_util::future::join_all(calls).await;

    let slugs = app.slugs("").await;
    assert_eq!(slugs.len(), 1);
    for response in responses {
        assert_eq!(response.expect_status(200)["shortCode"], slugs[0]);
    }
}

async fn an_existing_link_is_found_only_if_it_does_the_same(app: App) {
    let url = "https://example.com/page";
    app.create(json!({"url": url, "slug": "plain"})).await;
    app.create(json!({"url": url, "slug": "capped", "max_clicks": 5}))
        .await;
    app.create(json!({"url": url, "slug": "gated", "confirm": true}))
        .await;
    for (mut body, wanted) in [
        (json!({}), "plain"),
        (json!({"maxVisits": "5"}), "capped"),
        (json!({"customSlug": "plain"}), "plain"),
        (json!({"customSlug": "new"}), "new"),
    ] {
        body["longUrl"] = url.into();
        body["findIfExists"] = true.into();
        assert_eq!(
            call(&app, "POST", "/short-urls", body)
                .await
                .expect_status(200)["shortCode"],
            wanted
        );
    }
    let body = json!({"longUrl": url, "findIfExists": true, "customSlug": "gated"});
    assert_eq!(
        call(&app, "POST", "/short-urls", body)
            .await
            .expect_status(400)["customSlug"],
        "gated"
    );
}

async fn a_page_is_never_cut_short(app: App) {
    app.create_link("a").await;
    for _ in 0..10_001 {
        app.visit("a").await;
    }
    app.count_clicks().await;
    let refusal = call(&app, "GET", "/short-urls/a/visits", Value::Null)
        .await
        .expect_status(400);
    assert_eq!(refusal["invalidElements"], json!(["itemsPerPage"]));
    let last = get(&app, "/short-urls/a/visits?itemsPerPage=5000&page=3").await;
    assert_eq!(last["visits"]["pagination"]["itemsInCurrentPage"], 1);
    for (query, wanted) in [
        ("itemsPerPage=-1", vec!["a"]),
        ("itemsPerPage=99999999999&page=4000000000", vec![]),
    ] {
        assert_eq!(
            column(
                &get(&app, &format!("/short-urls?{query}")).await["shortUrls"]["data"],
                "shortCode"
            ),
            wanted
        );
    }
}

async fn a_call_reaches_the_link_that_an_earlier_one_made(app: App) {
    app.admin()
        .await
        .api_request("POST", "/admin/domains", json!({"host": "go.example"}))
        .await
        .expect_status(201);
    let link = app
        .create(json!({"url": "example.com", "slug": "main", "aliases": ["alias"]}))
        .await;
    let workspace = format!("/workspaces/{}", text(&link["workspace"]));
    app.api_request("PATCH", &workspace, json!({"default_domain": "go.example"}))
        .await
        .expect_status(200);

    let body = json!({"longUrl": "example.com/new", "shortCodeLength": 4});
    let made = call(&app, "POST", "/short-urls", body)
        .await
        .expect_status(200);
    assert_eq!(
        get(&app, &format!("/short-urls/{}", text(&made["shortCode"]))).await,
        made
    );
    call(&app, "DELETE", "/short-urls/alias", Value::Null)
        .await
        .expect_status(409);
    assert_eq!(app.visit("main").await.status, 302);
}
