//! Which slugs a link can have, and which requests reach them.

use serde_json::json;

use crate::support::database::on_both_databases;
use crate::support::{App, link_route, slug};

on_both_databases!(
    a_slug_is_exactly_what_was_asked_for,
    custom_slugs_ignore_case_and_generated_codes_do_not,
    a_link_damaged_in_a_chat_still_resolves,
    an_exact_match_beats_a_mended_one,
    broken_requests_are_not_found,
    a_deleted_slug_is_gone_and_stays_with_its_workspace,
    a_renamed_link_keeps_its_old_slug,
    everything_holds_a_sub_path_once,
);

async fn a_slug_is_exactly_what_was_asked_for(app: App) {
    let longest = "🍕".repeat(200);
    for requested in [
        "Spring-Sale",
        "메뉴",
        "春节",
        "🍕",
        "docs/v1.2",
        "admin",
        "login",
        "app",
        "api",
        "rest",
        &longest,
    ] {
        let url = format!("https://example.com/#{}", requested.len());
        let link = app.create(json!({"url": url, "slug": requested})).await;
        assert_eq!(link["slug"], requested);
        assert_eq!(app.visit(requested).await.location(), link["url"]);
        let short_url = url::Url::parse(&format!("https://short.example/{requested}")).unwrap();
        assert_eq!(link["short_url"], short_url.as_str());
    }
    assert_eq!(app.visit("api/").await.status, 302);
    let detail = app
        .api_request(
            "POST",
            "/links",
            json!({"url": "example.com", "slug": "a b"}),
        )
        .await
        .expect_invalid_field("slug");
    assert!(detail.contains("U+0020"), "{detail}");
}

async fn custom_slugs_ignore_case_and_generated_codes_do_not(app: App) {
    let stranger = app.stranger().await;
    for (created, visited, refused) in [
        ("menu", "Menu", "MENU"),
        ("Café", "CAFE\u{301}", "café"),
        ("❤️", "❤", "❤"),
    ] {
        app.create_link(created).await;
        assert_eq!(app.visit(visited).await.status, 302);
        for user in [&app, &stranger] {
            let response = user
                .api_request(
                    "POST",
                    "/links",
                    json!({"url": "example.com", "slug": refused}),
                )
                .await;
            response.expect_problem(409, "slug_taken", Some("slug"));
        }
    }
    assert_eq!(app.get("/stats").await["links"], 3);

    // Generate codes until one has a capital letter.
    let code = loop {
        let link = app
            .create(json!({"url": "https://example.com/code", "reuse": false}))
            .await;
        if slug(&link).bytes().any(|byte| byte.is_ascii_uppercase()) {
            break slug(&link).to_owned();
        }
    };
    assert_eq!(code.len(), 6);
    assert_eq!(app.visit(&code).await.status, 302);
    assert_eq!(app.visit(&code.to_lowercase()).await.status, 404);
    stranger
        .api_request(
            "POST",
            "/links",
            json!({"url": "example.com", "slug": code}),
        )
        .await
        .expect_status(409);

    // A custom slug that is a case variant of the code would catch visitors who mistype the code.
    for user in [&app, &stranger] {
        user.api_request(
            "POST",
            "/links",
            json!({"url": "example.com", "slug": code.to_lowercase()}),
        )
        .await
        .expect_status(409);
    }
    assert_eq!(
        app.visit(&format!("{code}.")).await.location(),
        "https://example.com/code"
    );
}

async fn a_link_damaged_in_a_chat_still_resolves(app: App) {
    app.create_link("docs").await;
    for visited in [
        "docs?fbclid=x1",
        "docs/",
        "docs.",
        "docs)",
        "docs。",
        "Docs).%20",
        "docs\u{200B}",
        "docs>",
    ] {
        assert_eq!(
            app.visit(visited).await.location(),
            "https://example.com/",
            "{visited}"
        );
    }
    for visited in ["docs-", "docs/more", "doc", ".docs"] {
        assert_eq!(app.visit(visited).await.status, 404, "{visited}");
    }
}

async fn an_exact_match_beats_a_mended_one(app: App) {
    app.create_link("docs").await;
    let other = app
        .create(json!({"url": "https://example.com/exact"}))
        .await;
    // No form can make a slug that ends in a dot, but other shorteners have made such slugs.
    let insert_slug = format!(
        "INSERT INTO slugs (slug_key, domain_id, slug, claims_key, link_id, workspace_id, origin)
         SELECT 'docs', 1, 'docs.', FALSE, id, workspace_id, 'custom'
         FROM links
         WHERE slug = '{}'",
        slug(&other)
    );
    app.database.execute(&insert_slug).await;
    assert_eq!(
        app.visit("docs.").await.location(),
        "https://example.com/exact"
    );
    assert_eq!(app.visit("docs)").await.location(), "https://example.com/");
}

async fn broken_requests_are_not_found(app: App) {
    for path in [
        "/%C0",
        "/%00",
        "/a%00b",
        "/%",
        "//",
        "/%ED%A0%80",
        "/'%20OR%201=1--",
        &format!("/{}", "a".repeat(9000)),
    ] {
        let response = app
            .send("GET", path, &[("accept-language", "zh")], "")
            .await;
        assert_eq!(
            (response.status, response.header("cache-control")),
            (404, "no-store"),
            "{path}"
        );
        assert_eq!(response.body, "NotFound in zh-CN");
    }
}

async fn a_deleted_slug_is_gone_and_stays_with_its_workspace(app: App) {
    let stranger = app.stranger().await;
    for link in [
        app.create_link("menu").await,
        app.create(json!({"url": "example.com"})).await,
    ] {
        assert_eq!(app.visit(slug(&link)).await.status, 302);
        app.api_request("DELETE", &link_route(&link), "")
            .await
            .expect_status(204);
        assert_eq!(app.visit(slug(&link)).await.status, 410);
        app.api_request("GET", &link_route(&link), "")
            .await
            .expect_status(404);

        let again = json!({"url": "https://example.com/new", "slug": link["slug"]});
        stranger
            .api_request("POST", "/links", &again)
            .await
            .expect_status(409);
        let successor = app.create(again).await;
        assert_ne!(successor["id"], link["id"]);
        assert_eq!(
            app.counts(&successor).await,
            (0, 0),
            "the deleted link's click was still in the journal"
        );
        assert_eq!(
            app.visit(slug(&link)).await.location(),
            "https://example.com/new"
        );
    }
}

async fn a_renamed_link_keeps_its_old_slug(app: App) {
    let link = app.create(json!({"url": "example.com"})).await;
    app.create_link("taken").await;
    app.api_request(
        "PATCH",
        &link_route(&link),
        json!({"slug": "TAKEN", "title": "Lost"}),
    )
    .await
    .expect_status(409);
    assert!(app.get(&link_route(&link)).await["title"].is_null());

    for name in ["spring", "Spring", "summer", "spring", slug(&link)] {
        assert_eq!(app.visit(slug(&link)).await.status, 302);
        assert_eq!(app.edit(&link, json!({"slug": name})).await["slug"], name);
    }
    app.edit(&link, json!({"url": "https://example.com/moved"}))
        .await;
    for name in [slug(&link), "SPRING", "summer"] {
        assert_eq!(
            app.visit(name).await.location(),
            "https://example.com/moved"
        );
        assert_eq!(
            app.slugs(&format!("q=short.example/{name}")).await,
            [slug(&link)]
        );
    }
}

async fn everything_holds_a_sub_path_once(app: App) {
    let app = app
        .other_node(|config| config.public_url = "https://example.com/s".parse().unwrap())
        .await;
    let response = app
        .api_request("POST", "/links", json!({"url": "example.org", "slug": "s"}))
        .await;
    let link = response.expect_status(201);
    assert_eq!(link["short_url"], "https://example.com/s/s");
    assert_eq!(
        response.header("location"),
        format!("/s/api/v1{}", link_route(&link))
    );
    assert_eq!(
        app.get("/openapi.json").await["servers"][0]["url"],
        "https://example.com/s"
    );
    assert_eq!(
        app.send("GET", "/s/robots.txt", &[], "").await.body,
        "User-agent: *\nDisallow: /s/-/\n"
    );
    for (path, status) in [
        ("/s/s", 302),
        ("/s/-/healthy", 200),
        ("/s/-/ready", 200),
        ("/-/ready", 200),
        ("/-/metrics", 404),
        ("/s/s/s", 404),
        ("/ss", 404),
    ] {
        assert_eq!(
            app.send("GET", path, &[], "").await.status,
            status,
            "{path}"
        );
    }
}
