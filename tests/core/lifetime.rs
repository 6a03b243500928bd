//! Editing a link, its expiry, and how long a browser may cache its redirect.

use duan_core::links;
use serde_json::json;

use crate::support::database::on_both_databases;
use crate::support::{App, START, link_route};

on_both_databases!(
    a_link_ends_at_the_very_second_of_its_expiry,
    an_edit_changes_only_the_fields_given,
    expiring_can_be_undone_with_the_planned_expiry_intact,
    only_permanent_redirects_are_cacheable_and_never_past_expiry,
    a_selection_is_retagged_whole_or_not_at_all,
);

async fn a_link_ends_at_the_very_second_of_its_expiry(app: App) {
    let link = app
        .create(json!({
            "url": "example.com",
            "slug": "a",
            "expires_at": "2030-01-01T12:00:00.123+03:00",
        }))
        .await;
    assert_eq!(link["expires_at"], "2030-01-01T09:00:00Z");
    app.set_time("2030-01-01T08:59:59Z");
    assert_eq!(app.visit("a").await.status, 302);

    app.set_time("2030-01-01T09:00:00Z");
    let response = app.visit("a").await;
    assert_eq!(response.status, 410);
    assert_eq!(response.header("cache-control"), "no-store");
    assert_eq!(response.header("location"), "");
    assert_eq!(app.get(&link_route(&link)).await["status"], "expired");
    assert_eq!(app.counts(&link).await, (1, 0));

    app.edit(&link, json!({"expires_at": null})).await;
    assert_eq!(app.visit("a").await.status, 302);
}

async fn an_edit_changes_only_the_fields_given(app: App) {
    let fields = json!({
        "url": "example.com",
        "title": "T",
        "tags": ["t"],
        "expires_at": "2030-01-01T00:00:00Z",
        "redirect_status": 308,
    });
    let link = app.create(fields).await;
    let mut expected = app.get(&link_route(&link)).await;
    for (field, sent, stored) in [
        ("url", json!("example.org"), json!("https://example.org")),
        ("tags", json!(["b", "a"]), json!(["b", "a"])),
        ("title", json!(null), json!(null)),
        ("tags", json!(null), json!([])),
        ("redirect_status", json!(null), json!(302)),
        ("expires_at", json!(null), json!(null)),
    ] {
        expected[field] = stored;
        assert_eq!(app.edit(&expected, json!({field: sent})).await, expected);
        assert_eq!(app.get(&link_route(&expected)).await, expected);
    }
    app.api_request("PATCH", &link_route(&expected), json!({"url": null}))
        .await
        .expect_invalid_field("url");
    app.api_request("PATCH", &link_route(&expected), json!({"slug": ""}))
        .await
        .expect_invalid_field("slug");
}

async fn expiring_can_be_undone_with_the_planned_expiry_intact(app: App) {
    let link = app
        .create(json!({"url": "example.com", "slug": "a", "expires_at": "2030-01-01T00:00:00Z"}))
        .await;
    let ids = [link["id"].as_str().unwrap().parse().unwrap()];
    // Expires the link by hand, and returns its time of expiry.
    let expire = async || {
        app.api_request("POST", &(link_route(&link) + "/expire"), "")
            .await
            .expect_status(200)["expires_at"]
            .clone()
    };
    assert_eq!(app.visit("a").await.status, 302);
    assert_eq!(expire().await, START);
    assert_eq!(app.visit("a").await.status, 410);
    app.set_time("2029-07-01T00:00:00Z");
    assert_eq!(expire().await, START);

    links::reactivate(&app.duan, app.user.actor(), &ids)
        .await
        .unwrap();
    assert_eq!(app.visit("a").await.status, 302);
    assert_eq!(
        app.get(&link_route(&link)).await["expires_at"],
        "2030-01-01T00:00:00Z"
    );

    // If the planned expiry has passed by then, the link comes back without one.
    expire().await;
    app.set_time("2031-01-01T00:00:00Z");
    links::reactivate(&app.duan, app.user.actor(), &ids)
        .await
        .unwrap();
    assert!(app.get(&link_route(&link)).await["expires_at"].is_null());
}

async fn only_permanent_redirects_are_cacheable_and_never_past_expiry(app: App) {
    let link = app.create_link("a").await;
    for (status, expires_at, cache_control) in [
        (302, None, "no-store"),
        (307, None, "no-store"),
        (301, None, "private, max-age=300"),
        (308, Some("2029-06-01T12:00:10Z"), "private, max-age=9"),
    ] {
        app.edit(
            &link,
            json!({"redirect_status": status, "expires_at": expires_at}),
        )
        .await;
        let response = app.visit("a").await;
        assert_eq!(
            (response.status, response.header("cache-control")),
            (status, cache_control)
        );
    }
}

async fn a_selection_is_retagged_whole_or_not_at_all(app: App) {
    let most_tags_allowed: Vec<String> = (0..50).map(|number| number.to_string()).collect();
    let few = app
        .create(json!({"url": "example.com", "tags": ["Old", "kept"]}))
        .await;
    let full = app
        .create(json!({"url": "example.com", "tags": most_tags_allowed}))
        .await;
    let ids = [&few, &full].map(|link| link["id"].as_str().unwrap().parse().unwrap());
    // Adds the tag "new" to both links, and removes the given tags.
    let retag = async |remove: [&str; 2]| {
        links::retag(
            &app.duan,
            app.user.actor(),
            &ids,
            &["new".to_owned()],
            &remove.map(str::to_owned),
        )
        .await
    };
    assert!(retag(["old", ""]).await.is_err());
    assert_eq!(
        app.get(&link_route(&few)).await["tags"],
        json!(["Old", "kept"])
    );
    retag(["old", " 7"]).await.unwrap();
    assert_eq!(
        app.get(&link_route(&few)).await["tags"],
        json!(["kept", "new"])
    );
    assert_eq!(app.slugs("tag=new").await.len(), 2);
}
