//! Serving several domains, each with slugs and settings of its own.

use duan_core::cache::feed::catch_up;
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, TestResponse, column, link_route, slug, text};

on_both_databases!(
    the_same_slug_leads_to_each_domains_own_link,
    reuse_bulk_loops_and_codes_go_by_domain,
    a_domain_has_its_own_home_fallback_and_files,
    a_domain_is_open_only_to_the_chosen_workspaces,
    only_a_domain_that_never_had_a_link_can_go,
);

/// Adds a domain, and returns its route in the admin API.
async fn add_domain(admin: &App, fields: Value) -> String {
    let domain = admin
        .api_request("POST", "/admin/domains", fields)
        .await
        .expect_status(201);
    format!("/admin/domains/{}", text(&domain["id"]))
}

/// Visits `path` with `host` as the `Host` header.
async fn visit_host(app: &App, host: &str, path: &str) -> TestResponse {
    app.visit_with(path, &[("host", host)]).await
}

async fn the_same_slug_leads_to_each_domains_own_link(app: App) {
    let admin = app.admin().await;
    let node = app.other_node(|_| {}).await;
    let on_default_domain = app
        .create(json!({"url": "example.com/one", "slug": "menu"}))
        .await;
    assert_eq!(
        visit_host(&node, "go.example", "/menu").await.location(),
        "https://example.com/one"
    );
    add_domain(&admin, json!({"host": "https://Go.Example/"})).await;
    catch_up(&node.duan).await.unwrap();
    assert_eq!(visit_host(&node, "go.example", "/menu").await.status, 404);

    let on_added_domain = node
        .stranger()
        .await
        .create(json!({"url": "example.com/two", "slug": "MENU", "domain": "go.example"}))
        .await;
    assert_eq!(on_added_domain["short_url"], "https://go.example/MENU");
    assert_eq!(on_added_domain["domain"], "go.example");
    for (host, destination_path) in [
        ("short.example", "one"),
        ("GO.example.:443", "two"),
        ("unknown.example", "one"),
    ] {
        assert_eq!(
            visit_host(&node, host, "/menu").await.location(),
            format!("https://example.com/{destination_path}")
        );
    }
    let (clicks, _bots) = node.counts(&on_default_domain).await;
    assert_eq!(clicks, 3);
    assert_eq!(
        column(
            &admin.get("/admin/links?q=https://go.example/menu").await,
            "slug"
        ),
        ["MENU"]
    );
    assert_eq!(
        column(
            &admin.get("/admin/links?q=short.example/menu").await,
            "slug"
        ),
        ["menu"]
    );
}

async fn reuse_bulk_loops_and_codes_go_by_domain(app: App) {
    add_domain(&app.admin().await, json!({"host": "短.example"})).await;
    let on_both_domains = |slug: Option<&str>| {
        ["short.example", "短.example"]
            .map(|domain| json!({"url": "example.com", "domain": domain, "slug": slug}))
    };
    let links = [
        on_both_domains(None),
        on_both_domains(None),
        on_both_domains(Some("a")),
    ]
    .concat();
    let outcomes = app
        .api_request("POST", "/links/bulk", json!({"links": links}))
        .await
        .expect_status(200);
    let items = outcomes["items"].as_array().unwrap();
    let [
        plain_default,
        plain_added,
        repeated_default,
        repeated_added,
        custom_default,
        custom_added,
    ] = items.as_array().unwrap();
    assert_ne!(text(&plain_default["id"]), text(&plain_added["id"]));
    assert_eq!(repeated_default["id"], plain_default["id"]);
    assert_eq!(repeated_added["id"], plain_added["id"]);
    assert_ne!(text(&custom_default["id"]), text(&custom_added["id"]));
    let content = app.get(&format!("{}/qr", link_route(plain_added))).await["content"].clone();
    assert_eq!(
        content,
        format!("https://xn--s7y.example/{}?qr", slug(plain_added))
    );

    app.edit(custom_default, json!({"url": "https://短.example/a"}))
        .await;
    app.api_request(
        "PATCH",
        &link_route(custom_added),
        json!({"url": "https://short.example/a"}),
    )
    .await
    .expect_invalid_field("url");
}

async fn a_domain_has_its_own_home_fallback_and_files(app: App) {
    let app = app
        .other_node(|config| config.public_url = "https://short.example/s".parse().unwrap())
        .await;
    let admin = app.admin().await;
    let domain = add_domain(&admin, json!({"host": "go.example"})).await;
    assert_eq!(
        visit_host(&app, "go.example", "/").await.location(),
        "https://short.example/s/"
    );
    assert_eq!(
        visit_host(&app, "go.example", "/-/links?q=a")
            .await
            .location(),
        "https://short.example/s/-/links?q=a"
    );
    assert_eq!(
        visit_host(&app, "go.example", "/.well-known/assetlinks.json")
            .await
            .status,
        404
    );

    for (field, value) in [
        ("home_url", "go.example"),
        ("not_found_url", "go.example/lost"),
        ("asset_links", "[1,"),
        ("home_url", "tel:1"),
    ] {
        admin
            .api_request("PATCH", &domain, json!({field: value}))
            .await
            .expect_invalid_field(field);
    }
    let files = json!({"asset_links": "\u{FEFF}[1]\r\n", "apple_app_site_association": "{}"});
    admin
        .api_request("PATCH", &domain, files)
        .await
        .expect_status(200);
    admin
        .api_request(
            "PATCH",
            &domain,
            json!({"home_url": "example.com", "not_found_url": "example.com/lost"}),
        )
        .await
        .expect_status(200);
    assert_eq!(
        visit_host(&app, "go.example", "/").await.location(),
        "https://example.com"
    );
    let lost = visit_host(&app, "go.example", "/nothing").await;
    assert_eq!(lost.location(), "https://example.com/lost");
    assert_eq!(lost.header("cache-control"), "no-store");
    assert_eq!(
        visit_host(&app, "short.example", "/s/nothing").await.status,
        404
    );
    for (file, content) in [
        ("assetlinks.json", "[1]"),
        ("apple-app-site-association", "{}"),
    ] {
        let response = visit_host(&app, "go.example", &format!("/.well-known/{file}")).await;
        assert_eq!(response.text(), content);
        assert_eq!(response.header("content-type"), "application/json");
    }
}

async fn a_domain_is_open_only_to_the_chosen_workspaces(app: App) {
    let admin = app.admin().await;
    let team = app.team(&[]).await;
    let domain = add_domain(&admin, json!({"host": "go.example", "workspaces": [team]})).await;
    assert_eq!(
        column(&app.get("/domains").await, "host"),
        ["short.example"]
    );
    app.api_request(
        "POST",
        "/links",
        json!({"url": "example.com", "domain": "go.example"}),
    )
    .await
    .expect_invalid_field("domain");
    let link = app
        .create(
            json!({"url": "example.com", "slug": "a", "domain": "go.example", "workspace": team}),
        )
        .await;
    app.api_request(
        "PATCH",
        &link_route(&link),
        json!({"workspace": app.user.personal_workspace}),
    )
    .await
    .expect_invalid_field("workspace");

    admin
        .api_request("PATCH", &domain, json!({"workspaces": []}))
        .await
        .expect_status(200);
    app.api_request("PATCH", &link_route(&link), json!({"aliases": ["b"]}))
        .await
        .expect_invalid_field("slug");
    app.edit(&link, json!({"url": "example.com/new"})).await;
    assert_eq!(
        visit_host(&app, "go.example", "/a").await.location(),
        "https://example.com/new"
    );
}

async fn only_a_domain_that_never_had_a_link_can_go(app: App) {
    let admin = app.admin().await;
    let used = add_domain(&admin, json!({"host": "a.example"})).await;
    let unused = add_domain(&admin, json!({"host": "b.example"})).await;
    for host in [
        "a.example",
        "short.example",
        "c.example/path",
        "c.example:81",
        "*.example",
        "a b",
    ] {
        admin
            .api_request("POST", "/admin/domains", json!({"host": host}))
            .await
            .expect_invalid_field("host");
    }
    let link = app
        .create(json!({"url": "example.com", "domain": "a.example"}))
        .await;
    app.api_request("DELETE", &link_route(&link), "")
        .await
        .expect_status(204);
    let default_domain = "/admin/domains/1";
    for (domain, status) in [(used.as_str(), 409), (default_domain, 409), (&unused, 204)] {
        admin
            .api_request("DELETE", domain, "")
            .await
            .expect_status(status);
    }
    assert_eq!(
        column(&admin.get("/admin/domains").await, "host"),
        ["short.example", "a.example"]
    );
}
