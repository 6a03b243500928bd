//! Notes, archiving and the last click, and the filters and the order that go with them.

use duan_core::model::accounts::NewKey;
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, import_counts, link_route, text};

on_both_databases!(
    notes_keep_their_lines_and_are_found,
    an_archived_link_redirects_and_is_listed_unless_excluded,
    exports_carry_notes_and_archiving,
    a_sheet_is_asked_what_it_means_by_archived,
    the_last_click_is_a_persons_and_orders_the_list,
    links_are_filtered_by_tags_domain_and_maker,
);

async fn notes_keep_their_lines_and_are_found(app: App) {
    let link = app
        .create(json!({"url": "example.com", "slug": "a", "notes": " Poster\r\nHall 4 "}))
        .await;
    assert_eq!(link["notes"], "Poster\nHall 4");
    app.create_link("b").await;
    assert_eq!(app.slugs("q=hall").await, ["a"]);
    for notes in ["a\u{0}b".to_owned(), "a".repeat(2001)] {
        app.api_request("PATCH", &link_route(&link), json!({"notes": notes}))
            .await
            .expect_invalid_field("notes");
    }
    assert_eq!(
        app.edit(&link, json!({"notes": null})).await["notes"],
        Value::Null
    );
    assert!(app.slugs("q=hall").await.is_empty());
}

async fn an_archived_link_redirects_and_is_listed_unless_excluded(app: App) {
    let link = app.create_link("old").await;
    app.create_link("new").await;
    assert_eq!(
        app.edit(&link, json!({"archived": true})).await["status"],
        "active"
    );
    assert_eq!(app.visit("old").await.status, 302);
    assert_eq!(app.slugs("").await, ["new", "old"]);
    assert_eq!(app.slugs("archived=false").await, ["new"]);
    assert_eq!(app.slugs("archived=true").await, ["old"]);
    app.api_request("GET", "/links?archived=yes", "")
        .await
        .expect_invalid_field("archived");
}

async fn exports_carry_notes_and_archiving(app: App) {
    let fields =
        json!({"url": "example.com", "slug": "a", "notes": "=1+1\n\"二\"", "archived": true});
    let link = app.create(fields).await;
    for format in ["csv", "json"] {
        let export = app
            .api_request("GET", &format!("/export.{format}"), "")
            .await;
        app.api_request("DELETE", "/links?all=true", "")
            .await
            .expect_status(200);
        let report = app.import(export.text()).await;
        assert_eq!(import_counts(&report), [1, 0, 0], "{report}");
        let imported = app.fields_by_slug("title notes archived").await;
        assert_eq!(imported, json!({"a": [null, link["notes"], true]}));
    }
}

async fn a_sheet_is_asked_what_it_means_by_archived(app: App) {
    let file = "URL,Slug,Archived\nexample.com,a,x\n";
    let question = app
        .try_import("", file)
        .await
        .expect_invalid_field("columns");
    assert!(question.contains("Archived=archived"), "{question}");
    app.try_import("columns=Archived=archived", file)
        .await
        .expect_status(200);
    assert_eq!(app.slugs("archived=true&status=active").await, ["a"]);
}

async fn the_last_click_is_a_persons_and_orders_the_list(app: App) {
    let first = app.create_link("first").await;
    app.create_link("second").await;
    app.create_link("never").await;
    let lagging = app.other_node(|_| ()).await;
    lagging.visit("first").await;
    app.set_time("2029-06-01T12:00:05Z");
    app.visit("second").await;
    app.set_time("2029-06-01T12:00:09Z");
    app.visit("first").await;
    app.set_time("2029-06-01T13:00:00Z");
    app.visit_with("/never", &[("user-agent", "curl/8.5.0")])
        .await;
    app.count_clicks().await;
    lagging.count_clicks().await;

    assert_eq!(
        app.fields_by_slug("last_clicked_at").await,
        json!({"first": ["2029-06-01T12:00:09Z"], "second": ["2029-06-01T12:00:05Z"], "never": [null]})
    );
    let page = app.get("/links?sort=last_clicked&limit=1").await;
    assert_eq!(page["items"][0]["slug"], "first");
    let rest = format!("sort=last_clicked&cursor={}", text(&page["next"]));
    assert_eq!(app.slugs(&rest).await, ["second", "never"]);
    assert_eq!(app.slugs("clicked=true").await, ["second", "first"]);
    assert_eq!(app.slugs("clicked=false").await, ["never"]);

    let erase = link_route(&first) + "/stats";
    app.api_request("DELETE", &erase, "")
        .await
        .expect_status(204);
    assert_eq!(
        app.get(&link_route(&first)).await["last_clicked_at"],
        Value::Null
    );
}

async fn links_are_filtered_by_tags_domain_and_maker(app: App) {
    let admin = app.admin().await;
    admin
        .api_request("POST", "/admin/domains", json!({"host": "go.example"}))
        .await
        .expect_status(201);
    let team = app.team(&[(&admin, "editor")]).await;
    let owner = app.with_key(&team, NewKey::with_full_access("")).await;
    let colleague = admin.with_key(&team, NewKey::with_full_access("")).await;
    let own = owner
        .create(json!({"url": "example.com", "slug": "own", "tags": ["a", "b"]}))
        .await;
    let fields =
        json!({"url": "example.com", "slug": "other", "tags": ["a"], "domain": "go.example"});
    let other = colleague.create(fields).await;

    assert_eq!(owner.slugs("tag=a").await, ["other", "own"]);
    for sort in ["sort=created_by", "sort=domain", "sort=domain&tag=a"] {
        let page = owner.get(&format!("/links?{sort}&limit=1")).await;
        assert_eq!(page["items"][0]["slug"], "own");
        let rest = format!("{sort}&cursor={}", text(&page["next"]));
        assert_eq!(owner.slugs(&rest).await, ["other"]);
    }
    assert_eq!(owner.slugs("tag=a&tag=B").await, ["own"]);
    assert_eq!(owner.slugs("domain=GO.example").await, ["other"]);
    assert_eq!(
        owner
            .slugs(&format!("domain={}", text(&own["domain"])))
            .await,
        ["own"]
    );
    assert!(owner.slugs("domain=unknown.example").await.is_empty());
    assert_eq!(other["created_by"], admin.user.id.to_string());
    assert_eq!(
        owner.slugs(&format!("created_by={}", admin.user.id)).await,
        ["other"]
    );
    owner
        .api_request("GET", "/links?created_by=me", "")
        .await
        .expect_invalid_field("created_by");
    owner
        .api_request("DELETE", "/links?tag=a&tag=", "")
        .await
        .expect_invalid_field("tag");
    owner
        .api_request("DELETE", "/links?tag=a&domain=", "")
        .await
        .expect_invalid_field("domain");
}
