//! Aliases, renaming, and restoring a link from its edit history, none of which may break a short
//! URL that is already in print.

use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, link_route, slug};

on_both_databases!(
    aliases_lead_to_one_link_with_one_count,
    a_refused_alias_leaves_nothing_behind,
    every_edit_is_kept_and_can_be_undone,
    waiving_the_password_of_an_imported_link_is_in_its_history,
    history_pages_and_is_the_owners_alone,
    going_back_leaves_a_slug_that_another_link_has_taken,
);

/// Returns the first page of the link's edits, newest first.
async fn history(app: &App, link: &Value) -> Vec<Value> {
    app.get(&(link_route(link) + "/history")).await["items"]
        .as_array()
        .unwrap()
        .clone()
}

async fn aliases_lead_to_one_link_with_one_count(app: App) {
    let link = app
        .create(json!({"url": "https://example.com/", "aliases": ["菜单", "menu", "menu"]}))
        .await;
    assert_eq!(link["aliases"], json!(["menu", "菜单"]));
    assert_eq!(app.slugs("q=menu").await.len(), 1);
    for path in [slug(&link), "MENU", "菜单"] {
        assert_eq!(app.visit(path).await.status, 302);
    }
    // A script that read the link before renaming it would not list the old slug as an alias.
    // The old slug must become one all the same.
    let renamed = app
        .edit(&link, json!({"slug": "zz-new", "aliases": ["菜单"]}))
        .await;
    assert_eq!(renamed["aliases"], json!([slug(&link), "菜单"]));
    assert_eq!(app.visit(slug(&link)).await.status, 302);
    assert_eq!(app.visit("menu").await.status, 410);
    app.stranger()
        .await
        .api_request(
            "POST",
            "/links",
            json!({"url": "example.com", "slug": "menu"}),
        )
        .await
        .expect_status(409);
    assert_eq!(app.counts(&link).await, (4, 0));
    assert_eq!(app.get("/stats").await["links"], 1);
}

async fn a_refused_alias_leaves_nothing_behind(app: App) {
    app.create_link("taken").await;
    let with_alias =
        |alias: &str| json!({"url": "example.com", "slug": "main", "aliases": ["free", alias]});
    let links = json!([
        with_alias("taken"),
        with_alias("no way"),
        with_alias("MAIN"),
        {"url": "example.org"},
    ]);
    let outcomes = app
        .api_request("POST", "/links/bulk", json!({"links": links}))
        .await
        .expect_status(200);
    let items = outcomes["items"].as_array().unwrap();
    let fields: Vec<_> = items
        .iter()
        .map(|item| item["error"]["field"].as_str())
        .collect();
    assert_eq!(
        fields,
        [Some("aliases"), Some("aliases"), Some("aliases"), None]
    );
    assert_eq!(app.visit("main").await.status, 404);
    assert_eq!(app.visit("free").await.status, 404);
    assert_eq!(app.get("/stats").await["links"], 2);
}

async fn every_edit_is_kept_and_can_be_undone(app: App) {
    let link = app
        .create(json!({
            "url": "https://example.com/first",
            "tags": ["a"],
            "aliases": ["old"],
            "max_clicks": 9,
        }))
        .await;
    app.edit(&link, json!({"url": "https://example.com/first"}))
        .await;
    assert!(history(&app, &link).await.is_empty());
    app.set_time("2030-01-01T00:00:00Z");
    app.edit(
        &link,
        json!({"url": "https://example.com/second", "password": "open sesame"}),
    )
    .await;
    app.edit(
        &link,
        json!({"slug": "new", "aliases": [], "tags": null, "max_clicks": null}),
    )
    .await;
    app.api_request("POST", &(link_route(&link) + "/expire"), "")
        .await
        .expect_status(200);

    let edits = history(&app, &link).await;
    let changes = json!([
        {
            "field": "url",
            "from": "https://example.com/first",
            "to": "https://example.com/second",
        },
        {"field": "password", "from": false, "to": true},
    ]);
    assert_eq!(edits.len(), 3);
    let newest_edit = &edits[0];
    let oldest_edit = &edits[2];
    assert_eq!(newest_edit["changes"][0]["field"], "expires_at");
    assert_eq!(
        oldest_edit,
        &json!({
            "id": oldest_edit["id"],
            "made_at": "2030-01-01T00:00:00Z",
            "made_by": "owner@example.com",
            "changes": changes,
        })
    );

    let restore = async |edit: &Value| {
        app.api_request(
            "POST",
            &format!(
                "{}/history/{}/restore",
                link_route(&link),
                edit["id"].as_str().unwrap()
            ),
            "",
        )
        .await
        .expect_status(200)
    };
    let mut expected = link.clone();
    expected["aliases"] = json!(["new", "old"]);
    expected.as_object_mut().unwrap().remove("reused");
    assert_eq!(restore(oldest_edit).await, expected);
    for path in [slug(&link), "new", "old"] {
        assert_eq!(
            app.visit(path).await.location(),
            "https://example.com/first"
        );
    }
    // Restoring is an edit too, so it can be undone in the same way.
    let undone = restore(&history(&app, &link).await[0]).await;
    assert_eq!(undone["status"], "expired");
    assert_eq!(undone["has_password"], true);
}

async fn history_pages_and_is_the_owners_alone(app: App) {
    let link = app.create_link("a").await;
    let stranger = app.stranger().await;
    let page_size = 50;
    for number in 0..page_size + 2 {
        app.edit(&link, json!({"title": number.to_string()})).await;
    }
    let first_page = app.get(&(link_route(&link) + "/history")).await;
    let second_page = app
        .get(&format!(
            "{}/history?cursor={}",
            link_route(&link),
            first_page["next"].as_str().unwrap()
        ))
        .await;
    assert_eq!(first_page["items"][page_size - 1]["changes"][0]["to"], "2");
    assert_eq!(second_page["items"][0]["changes"][0]["to"], "1");
    assert_eq!(second_page["next"], Value::Null);

    stranger
        .api_request("GET", &(link_route(&link) + "/history"), "")
        .await
        .expect_status(404);
    for link in [&link, &stranger.create_link("b").await] {
        stranger
            .api_request("POST", &(link_route(link) + "/history/1/restore"), "")
            .await
            .expect_status(404);
    }
}

async fn going_back_leaves_a_slug_that_another_link_has_taken(app: App) {
    let link = app
        .create(json!({"url": "https://example.com/first", "aliases": ["moved"]}))
        .await;
    app.edit(
        &link,
        json!({"url": "https://example.com/second", "aliases": []}),
    )
    .await;
    app.create_link("moved").await;
    let restored = app
        .api_request("POST", &(link_route(&link) + "/history/1/restore"), "")
        .await
        .expect_status(200);
    assert_eq!(restored["url"], link["url"]);
    assert_eq!(restored["aliases"], json!([]));
}

async fn waiving_the_password_of_an_imported_link_is_in_its_history(app: App) {
    app.import("slug,url,has_password\nlocked,https://example.com/,true\n")
        .await;
    let link = app.find("locked").await;
    assert_eq!(link["status"], "disabled");

    app.edit(&link, json!({"password": null})).await;
    let edits = history(&app, &link).await;
    assert_eq!(
        edits[0]["changes"],
        json!([{"field": "password", "from": true, "to": false}])
    );
}
