//! How the API responds to bad input, and whether its OpenAPI document is accurate.

use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, link_route};

on_both_databases!(
    a_bad_field_is_named_and_changes_nothing,
    an_unreadable_or_oversized_body_is_refused,
    a_bad_parameter_path_or_method_is_a_problem,
    the_openapi_document_describes_what_is_served,
);

async fn a_bad_field_is_named_and_changes_nothing(app: App) {
    let link = app.get(&link_route(&app.create_link("a").await)).await;
    let many_tags: Vec<String> = (0..51).map(|number| number.to_string()).collect();
    for (field, value, hint) in [
        ("url", json!(5), "a string"),
        ("url", json!(""), "Enter the URL"),
        ("slug", json!("a".repeat(201)), "200"),
        ("title", json!("a".repeat(501)), "500"),
        ("title", json!("a\0b"), "U+0000"),
        ("tags", json!("a"), "an array"),
        ("tags", json!(["a,b"]), "comma"),
        ("tags", json!(many_tags), "50"),
        ("expires_at", json!("2030-01-01T12:00:00"), "offset"),
        ("expires_at", json!("2030-02-30T12:00:00Z"), "RFC 3339"),
        ("redirect_status", json!(303), "301"),
        ("redirect_status", json!("301"), "whole number"),
    ] {
        let mut body = json!({"url": "example.org"});
        body[field] = value;
        for (method, route) in [("POST", "/links"), ("PATCH", &link_route(&link))] {
            let detail = app
                .api_request(method, route, &body)
                .await
                .expect_invalid_field(field);
            assert!(
                detail.starts_with(field) && detail.contains(hint),
                "{detail}"
            );
        }
    }
    app.api_request("POST", "/links", "{}")
        .await
        .expect_invalid_field("url");
    app.api_request(
        "POST",
        "/links",
        json!({"url": "example.org", "expires_at": "2020-01-01T00:00:00Z"}),
    )
    .await
    .expect_invalid_field("expires_at");
    app.api_request("POST", "/links", json!({"uri": "example.org"}))
        .await
        .expect_problem(422, "unknown_field", Some("uri"));
    app.api_request("PATCH", &link_route(&link), json!({"clicks": 5}))
        .await
        .expect_problem(422, "unknown_field", Some("clicks"));
    assert_eq!(app.get("/links").await["items"], json!([link]));
}

async fn an_unreadable_or_oversized_body_is_refused(app: App) {
    for body in [
        "",
        "url=example.com",
        r#"{"url": "\ud800"}"#,
        &"[".repeat(100_000),
    ] {
        app.api_request("POST", "/links", body)
            .await
            .expect_problem(400, "unreadable", None);
    }
    app.api_request("POST", "/links", r#"["example.com"]"#)
        .await
        .expect_problem(422, "invalid_field", None);
    for (route, mebibytes) in [("/links", 1), ("/links/bulk", 16)] {
        let detail = app
            .api_request("POST", route, " ".repeat((mebibytes << 20) + 1))
            .await
            .expect_problem(413, "too_large", None);
        assert!(detail.contains(&format!("{mebibytes} MiB")), "{detail}");
    }
    app.api_request("POST", "/links", "\u{FEFF}{\"url\": \"example.com\"}\r\n")
        .await
        .expect_status(201);
}

async fn a_bad_parameter_path_or_method_is_a_problem(app: App) {
    for query in [
        "limit=0",
        "limit=1001",
        "limit=x",
        "sort=title",
        "status=gone",
        "cursor=x",
        "cursor=clicks.1.1",
        "q=a&q=b",
    ] {
        let parameter = query.split('=').next().unwrap();
        app.api_request("GET", &format!("/links?{query}"), "")
            .await
            .expect_invalid_field(parameter);
    }
    app.api_request("GET", "/links?tags=a", "")
        .await
        .expect_problem(422, "unknown_field", Some("tags"));
    for route in [
        "/links/1",
        "/links/x",
        "/links/%C0",
        "/links/99999999999999999999",
        "/nothing",
    ] {
        app.api_request("GET", route, "")
            .await
            .expect_problem(404, "not_found", None);
    }
    app.api_request("PUT", "/tags", "")
        .await
        .expect_problem(405, "method_not_allowed", None);
}

/// Returns the keys of a JSON object.
fn keys(object: &Value) -> Vec<String> {
    object.as_object().unwrap().keys().cloned().collect()
}

async fn the_openapi_document_describes_what_is_served(app: App) {
    let document = app
        .send("GET", "/api/v1/openapi.json", &[], "")
        .await
        .expect_status(200);
    let link = app.create_link("a").await;
    assert_eq!(
        keys(&document["components"]["schemas"]["Link"]["properties"]),
        keys(&link)
    );

    // Every `$ref` must point at something in the document.
    for reference in document.to_string().split("\"$ref\":\"#").skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(document.pointer(pointer).is_some(), "{reference:.60}");
    }
    assert!(keys(&document["paths"]).contains(&"/api/v1/links/{id}/expire".to_owned()));
    for path in keys(&document["paths"]) {
        // OpenAPI marks a public operation with an empty security requirement.
        let needs_a_key =
            |method: &String| document["paths"][&path][method]["security"] != json!([{}]);
        assert_eq!(
            needs_a_key(&"get".to_owned()),
            path != "/api/v1/images/{id}"
        );
        for method in keys(&document["paths"][&path])
            .into_iter()
            .filter(needs_a_key)
        {
            let example_path = path
                .replace("{id}", "1")
                .replace("{file}", "series.csv")
                .replace("{edit}", "1");
            let response = app
                .send(&method.to_uppercase(), &example_path, &[], "")
                .await;
            response.expect_problem(401, "unauthenticated", None);
            assert_eq!(response.header("www-authenticate"), "Bearer");
            assert_eq!(response.header("cache-control"), "no-store");
        }
    }
}
