//! Duplicating a link.

use serde_json::json;

use crate::support::database::on_both_databases;
use crate::support::{App, link_route, slug};

on_both_databases!(
    a_copy_has_the_settings_and_nothing_that_names_the_original,
    a_copy_is_as_well_protected_and_never_the_same_link,
);

async fn a_copy_has_the_settings_and_nothing_that_names_the_original(app: App) {
    let original = app
        .create(json!({
            "url": "example.com/a", "slug": "a", "aliases": ["b"], "title": "Spring", "tags": ["print"],
            "notes": "For the fair", "external_id": "7", "archived": true, "redirect_status": 307,
            "expires_at": "2030-01-01T00:00:00Z", "max_clicks": 1,
            "rules": [{"when": {"country": ["DE"]}, "url": "example.com/de"}],
        }))
        .await;
    let style = format!("{}/qr", link_route(&original));
    app.api_request("PUT", &style, json!({"margin": 5}))
        .await
        .expect_status(200);
    app.visit("a").await;
    app.count_clicks().await;
    app.act_on(&original, "expire").await.expect_status(200);

    let response = app.act_on(&original, "duplicate").await;
    let copy = response.expect_status(201);
    assert!(response.header("location").ends_with(&link_route(&copy)));
    for field in [
        "url",
        "title",
        "tags",
        "notes",
        "redirect_status",
        "expires_at",
        "max_clicks",
        "rules",
    ] {
        assert_eq!(copy[field], original[field], "{field}");
    }
    let own = ["aliases", "external_id", "archived", "clicks", "status"].map(|field| &copy[field]);
    assert_eq!(json!(own), json!([[], null, false, 0, "active"]));
    assert_eq!(
        app.get(&format!("{}/qr", link_route(&copy))).await["style"],
        app.get(&style).await["style"]
    );
    assert_eq!(
        app.visit(slug(&copy)).await.header("location"),
        "https://example.com/a"
    );
}

async fn a_copy_is_as_well_protected_and_never_the_same_link(app: App) {
    let plain = app.create(json!({"url": "example.com/plain"})).await;
    let copy = app.act_on(&plain, "duplicate").await.expect_status(201);
    assert_ne!(copy["id"], plain["id"]);

    let fields =
        json!({"url": "example.com", "password": "correct horse", "code": {"hard_to_guess": true}});
    let secret = app.create(fields).await;
    let copy = app.act_on(&secret, "duplicate").await.expect_status(201);
    assert_eq!(copy["has_password"], true);
    assert_eq!(slug(&copy).len(), slug(&secret).len());
    assert_eq!(app.visit(slug(&copy)).await.header("location"), "");
}
