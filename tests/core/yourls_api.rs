//! The API that imitates the YOURLS shortener responds exactly as YOURLS does.

use duan_core::accounts::yourls;
use duan_core::http::client_address::ClientAddress;
use serde_json::json;
use sha2::Digest;

use crate::support::database::on_both_databases;
use crate::support::{App, TestResponse};

on_both_databases!(
    actions_answer_as_yourls_does,
    a_link_in_the_trash_is_gone,
    a_workspace_can_allow_several_keywords_for_a_url,
    each_format_is_exact,
    every_way_to_sign_works_and_is_throttled
);

/// The secret with which a client of YOURLS signs its requests.
const TOKEN: &str = "a1b2c3d4e5";
/// A signature's timestamp may lie this far in the past or in the future.
const SIGNATURE_WINDOW_SECONDS: i64 = 12 * 60 * 60;

/// Calls the YOURLS API with only the credentials that the query itself holds.
async fn anonymous(app: &App, query: &str) -> TestResponse {
    app.send("GET", &format!("/yourls-api.php?{query}"), &[], "")
        .await
}

/// Calls the YOURLS API with the user's API key as the signature.
async fn signed(app: &App, query: &str) -> TestResponse {
    anonymous(app, &format!("signature={}&{query}", app.key)).await
}

async fn actions_answer_as_yourls_does(app: App) {
    let run_action = async |query: &str, status: u16| {
        signed(&app, &format!("format=json&action={query}"))
            .await
            .expect_status(status)
    };
    let url = "https://example.com/a%20b";
    let short = "https://short.example/Spring-Sale";
    let date = "2029-06-01 12:00:00";
    let expected = json!({
        "status": "success",
        "code": "",
        "message": format!("{url} added to database"),
        "errorCode": "",
        "statusCode": "200",
        "url": {"keyword": "Spring-Sale", "url": url, "title": "T", "date": date, "ip": ""},
        "title": "T",
        "shorturl": short,
    });
    let shorten = "shorturl&url=https://example.com/a%2520b";
    let created = run_action(&format!("{shorten}&keyword=Spring-Sale&title=T"), 200).await;
    // Comparing the texts also compares the order of the fields.
    assert_eq!(created.to_string(), expected.to_string());
    let again = run_action(&format!("{shorten}&keyword=other"), 400).await;
    assert_eq!(again["code"], "error:url");
    assert_eq!(again["shorturl"], short);
    assert_eq!(again["url"]["clicks"], 0);
    for (query, code) in [
        ("url=example.org&keyword=spring-sale", "keyword"),
        ("url=example.org&keyword=a%20b", "keyword"),
        ("", "nourl"),
        ("url=javascript:1", "nourl"),
        (&format!("url={short}"), "noloop"),
    ] {
        assert_eq!(
            run_action(&format!("shorturl&{query}"), 400).await["code"],
            format!("error:{code}")
        );
    }
    app.stranger().await.create_link("foreign").await;
    app.create_link("newer").await;
    app.visit("Spring-Sale").await;
    app.count_clicks().await;

    assert_eq!(
        run_action(&format!("expand&shorturl={short}"), 200).await,
        json!({
            "keyword": "Spring-Sale",
            "shorturl": short,
            "longurl": url,
            "title": "T",
            "message": "success",
            "statusCode": "200",
        })
    );
    assert_eq!(
        run_action("expand&shorturl=foreign", 404).await,
        json!({"keyword": "foreign", "message": "Error: short URL not found", "errorCode": "404"})
    );
    let link_stats = json!({
        "shorturl": short,
        "url": url,
        "title": "T",
        "timestamp": date,
        "ip": "",
        "clicks": 1,
    });
    assert_eq!(
        run_action("url-stats&shorturl=Spring-Sale", 200).await["link"],
        link_stats
    );
    assert_eq!(
        run_action("url-stats&shorturl=none", 404).await["statusCode"],
        "404"
    );
    for query in [
        "filter=top&limit=1",
        "filter=bottom&limit=5&start=1",
        "filter=last&limit=1&start=1",
    ] {
        assert_eq!(
            run_action(&format!("stats&{query}"), 200).await["links"],
            json!({"link_1": link_stats}),
            "{query}"
        );
    }
    let in_random_order = run_action("stats&filter=rand&limit=9", 200).await;
    assert!(in_random_order["links"]["link_2"].is_object());
    let without_limit = run_action("stats", 200).await;
    assert!(without_limit.get("links").is_none());
    assert_eq!(
        run_action("db-stats", 200).await["db-stats"],
        json!({"total_links": 2, "total_clicks": 1})
    );
    assert_eq!(
        run_action("version&db=1", 200).await,
        json!({"version": "1.10.4", "db_version": "507"})
    );
    assert_eq!(run_action("nothing", 400).await["errorCode"], "400");
}

async fn a_link_in_the_trash_is_gone(app: App) {
    app.create_link("kept").await;
    let trashed = app.create_link("gone").await;
    app.act_on(&trashed, "trash").await.expect_status(200);
    for filter in ["last", "top", "bottom", "rand"] {
        let query = format!("format=json&action=stats&limit=9&filter={filter}");
        let reply = signed(&app, &query).await;
        assert!(
            reply.text().contains("kept") && !reply.text().contains("gone"),
            "{filter}"
        );
    }
    assert_eq!(
        signed(&app, "format=json&action=expand&shorturl=gone")
            .await
            .status,
        404
    );
}

async fn each_format_is_exact(app: App) {
    app.create(json!({"url": "https://example.com/?a&b", "slug": "a", "title": "<春>"}))
        .await;
    // The closing brace is left off, because JSONP adds one more field.
    let object = concat!(
        r#"{"keyword":"a","shorturl":"https:\/\/short.example\/a","#,
        r#""longurl":"https:\/\/example.com\/?a&b","title":"<\u6625>","#,
        r#""message":"success","statusCode":"200""#,
    );
    let xml = concat!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n",
        "<root><keyword>a</keyword><shorturl>https://short.example/a</shorturl>",
        "<longurl>https://example.com/?a&amp;b</longurl><title>&lt;春&gt;</title>",
        "<message>success</message><statusCode>200</statusCode></root>",
    );
    for (query, media_type, body) in [
        ("", "application/xml", xml.to_owned()),
        ("format=json", "application/json", format!("{object}}}")),
        (
            "format=jsonp&callback=my.f",
            "application/javascript",
            format!(r#"my.f({object},"callback":"my.f"}})"#),
        ),
        (
            "format=simple",
            "text/plain",
            "https://example.com/?a&b".to_owned(),
        ),
    ] {
        let response = signed(&app, &format!("action=expand&shorturl=a&{query}")).await;
        let content_type = format!("{media_type}; charset=utf-8");
        assert_eq!(response.header("content-type"), content_type);
        assert_eq!(response.text(), body);
        assert_eq!(response.header("cache-control"), "no-store");
    }
    let bad_callback = "action=shorturl&url=example.org&format=jsonp&callback=alert(1)";
    let refused = signed(&app, bad_callback).await.expect_status(400);
    assert_eq!(refused["error"], "Invalid callback parameter");
    assert_eq!(app.slugs("").await, ["a"]);
}

/// Writes a digest in lower-case hexadecimal.
fn hex(digest: &[u8]) -> String {
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

async fn every_way_to_sign_works_and_is_throttled(app: App) {
    yourls::set_token(
        &app.duan,
        app.user.actor(),
        TOKEN,
        ClientAddress([192, 0, 2, 1].into()),
    )
    .await
    .unwrap();
    let status = async |query: &str| {
        anonymous(&app, &format!("action=version&{query}"))
            .await
            .status
    };
    let now = app.duan.now().as_second();
    let password = "username=owner@example.com&password=correct+horse";
    let md5_signed_at = |time: i64| {
        let signature = hex(&md5::Md5::digest(format!("{time}{TOKEN}")));
        format!("timestamp={time}&signature={signature}")
    };
    let sha256_signature = hex(&sha2::Sha256::digest(format!("{TOKEN}{now}")));
    let sha256 = format!("timestamp={now}&signature={sha256_signature}");
    for query in [
        password,
        &format!("signature={TOKEN}"),
        &md5_signed_at(now - SIGNATURE_WINDOW_SECONDS + 100),
        &md5_signed_at(now + SIGNATURE_WINDOW_SECONDS - 100),
        &sha256,
        &format!("{sha256}&hash=sha256"),
    ] {
        assert_eq!(status(query).await, 200, "{query}");
    }
    for query in [
        "",
        &md5_signed_at(now - SIGNATURE_WINDOW_SECONDS - 100),
        &format!("signature={TOKEN}&timestamp={now}"),
        &format!("{sha256}&hash=md5"),
    ] {
        assert_eq!(status(query).await, 403, "{query}");
    }
    let refused = app
        .send(
            "POST",
            "/yourls-api.php",
            &[],
            "format=json&username=owner@example.com&password=wrong",
        )
        .await
        .expect_status(403);
    assert_eq!(
        refused,
        json!({"message": "Invalid username or password", "errorCode": "403", "callback": ""})
    );

    app.admin()
        .await
        .set_policy(json!({"require_two_factor": true}))
        .await;
    assert_eq!(status(password).await, 403);
    let mut last_guess_status = 0;
    for guess in 0..200 {
        last_guess_status = status(&format!("signature=guess{guess}")).await;
    }
    assert_eq!(last_guess_status, 429);
    // Once a client is throttled, even the right token is refused.
    assert_eq!(status(&format!("signature={TOKEN}")).await, 429);
}

async fn a_workspace_can_allow_several_keywords_for_a_url(app: App) {
    let shorten = async |keyword: &str| {
        signed(
            &app,
            &format!("format=json&action=shorturl&url=https://example.com/&keyword={keyword}"),
        )
        .await
    };
    shorten("one").await.expect_status(200);
    assert_eq!(shorten("two").await.expect_status(400)["code"], "error:url");

    let workspace = format!("/workspaces/{}", app.user.actor().workspace);
    let changed = app
        .api_request("PATCH", &workspace, json!({"yourls_unique_urls": false}))
        .await;
    assert_eq!(changed.expect_status(200)["yourls_unique_urls"], false);
    assert_eq!(
        shorten("two").await.expect_status(200)["url"]["keyword"],
        "two"
    );
    assert_eq!(
        shorten("two").await.expect_status(400)["code"],
        "error:keyword"
    );
    shorten("").await.expect_status(200);
    shorten("").await.expect_status(200);
    assert_eq!(app.slugs("").await.len(), 4);
}
