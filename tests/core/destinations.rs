//! A redirect leads to the destination URL exactly as it was typed, and dangerous or looping
//! destinations are refused.

use serde_json::json;

use crate::support::database::on_both_databases;
use crate::support::{App, link_route, read_test_data, slug};

on_both_databases!(
    the_location_is_the_text_that_was_typed,
    only_what_a_header_cannot_carry_is_converted,
    dangerous_destinations_are_refused_on_creation_and_edit,
    a_loop_through_our_own_links_is_refused,
    #[ignore = "needs DUAN_TEST_DATA"]
    real_urls_resolve_to_the_same_url_and_count_once,
);

async fn the_location_is_the_text_that_was_typed(app: App) {
    let long = format!("https://example.com/?q={}", "x".repeat(5000));
    let max_url_bytes = 32 * 1024;
    let prefix = "https://example.com/";
    let longest = format!("{prefix}{}", "y".repeat(max_url_bytes - prefix.len()));
    for url in [
        "https://example.com/c%2B%2B.png?tag=a%2Bb",
        "https://example.com/my%20file",
        "https://example.com/?red+blue",
        "https://example.com/?draft#top",
        "mailto:team@example.com?body=a%0D%0Ab",
        "tel:+15555550100",
        &long,
        &longest,
    ] {
        let link = app.create(json!({"url": url})).await;
        assert_eq!(app.visit(slug(&link)).await.location(), url);
        let saved_again = app
            .edit(&link, json!({"url": link["url"], "title": "Saved"}))
            .await;
        assert_eq!(saved_again["url"], url);
    }
    let detail = app
        .api_request("POST", "/links", json!({"url": longest + "y"}))
        .await
        .expect_invalid_field("url");
    assert!(detail.contains("32 KiB"), "{detail}");
}

async fn only_what_a_header_cannot_carry_is_converted(app: App) {
    let edited = app.create_link("edited").await;
    for (typed, location) in [
        (
            "https://bücher.example/a b/春",
            "https://xn--bcher-kva.example/a%20b/%E6%98%A5",
        ),
        (" example.com/page ", "https://example.com/page"),
        (
            "https://example.com/\r\nSet-Cookie: a=b",
            "https://example.com/Set-Cookie:%20a=b",
        ),
        ("https://example.com/\0x", "https://example.com/%00x"),
    ] {
        let link = app.create(json!({"url": typed})).await;
        assert_eq!(app.visit(slug(&link)).await.location(), location);
        app.edit(&edited, json!({"url": typed})).await;
        assert_eq!(app.visit("edited").await.location(), location);
    }
}

async fn dangerous_destinations_are_refused_on_creation_and_edit(app: App) {
    let link = app.create_link("safe").await;
    for (url, reason) in [
        ("javascript:alert(1)", "javascript:"),
        ("data:text/html,x", "data:"),
        ("file:///etc/hosts", "file:"),
        ("zoommtg://example.com/join", "zoommtg:"),
        ("https://user:secret@example.com/", "password"),
    ] {
        assert!(
            app.api_request("POST", "/links", json!({"url": url}))
                .await
                .expect_invalid_field("url")
                .contains(reason)
        );
        assert!(
            app.api_request("PATCH", &link_route(&link), json!({"url": url}))
                .await
                .expect_invalid_field("url")
                .contains(reason)
        );
    }
    assert_eq!(app.slugs("").await, ["safe"]);
    assert_eq!(app.visit("safe").await.location(), "https://example.com/");
}

async fn a_loop_through_our_own_links_is_refused(app: App) {
    let create = async |slug: &str, url: &str| {
        app.api_request("POST", "/links", json!({"slug": slug, "url": url}))
            .await
    };
    create("self", "http://SHORT.example/Self/?x")
        .await
        .expect_invalid_field("url");

    // A link may lead to another short URL, even an unused one, unless that closes a loop.
    let first = create("first", "https://short.example/second")
        .await
        .expect_status(201);
    create("second", "https://short.example/first")
        .await
        .expect_invalid_field("url");
    let second = create("second", "https://example.com/")
        .await
        .expect_status(201);
    app.api_request(
        "PATCH",
        &link_route(&second),
        json!({"url": first["short_url"]}),
    )
    .await
    .expect_invalid_field("url");

    let third = create("third", "https://short.example/fourth")
        .await
        .expect_status(201);
    app.api_request("PATCH", &link_route(&third), json!({"slug": "fourth"}))
        .await
        .expect_invalid_field("url");

    let pair =
        json!([{"slug": "a", "url": "short.example/b"}, {"slug": "b", "url": "short.example/a"}]);
    let outcomes = app
        .api_request("POST", "/links/bulk", json!({"links": pair}))
        .await
        .expect_status(200);
    assert_eq!(outcomes["items"][1]["error"]["field"], "url");
}

async fn real_urls_resolve_to_the_same_url_and_count_once(app: App) {
    let text = read_test_data("real-urls.txt");
    let urls: Vec<&str> = text.lines().collect();
    for chunk in urls.chunks(1000) {
        let links: Vec<_> = chunk
            .iter()
            .map(|url| json!({"url": url, "reuse": false}))
            .collect();
        let outcomes = app
            .api_request("POST", "/links/bulk", json!({"links": links}))
            .await
            .expect_status(200);
        for (url, link) in chunk.iter().zip(outcomes["items"].as_array().unwrap()) {
            assert!(link["error"].is_null(), "{url}: {link}");
            let response = app.visit(slug(link)).await;
            assert_eq!(url::Url::parse(response.location()), url::Url::parse(url));
            let needs_escaping = !url.bytes().all(|byte| byte.is_ascii_graphic());
            assert!(
                response.location() == *url || needs_escaping,
                "{url} was changed"
            );
        }
    }
    app.count_clicks().await;
    let stats = app.get("/stats").await;
    assert_eq!(stats["links"], 4000);
    assert_eq!(stats["clicks"], 4000);
    assert_eq!(stats["bots"], 0);
    assert_eq!(
        app.get("/links?sort=clicks&limit=1").await["items"][0]["clicks"],
        1
    );
}
