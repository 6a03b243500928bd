//! Listing, renaming, merging, colouring and deleting a workspace's tags.

use duan_core::links::tagging;
use duan_core::model::clicks::{Scope, Subject};
use duan_core::model::paging::PageRequest;
use duan_core::stats::shares;
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, PASSWORD, column, link_route, text};

on_both_databases!(
    a_tags_report_is_handed_over_unless_the_heir_has_that_tag,
    tags_are_found_by_a_part_of_their_name,
    deleting_a_tag_that_no_link_has_ends_its_report,
    no_shared_address_of_a_merged_tag_escapes_its_password,
    tags_are_listed_with_their_colours_and_links,
    a_rename_reaches_every_link_and_the_shared_address,
    merged_tags_keep_both_shared_addresses_until_sharing_stops,
);

async fn create_tagged(app: &App, slug: &str, tags: &[&str]) -> Value {
    app.create(json!({"url": "example.com", "slug": slug, "tags": tags}))
        .await
}

async fn edit_tag(app: &App, name: &str, fields: Value) -> Value {
    app.api_request("PATCH", &format!("/tags/{name}"), fields)
        .await
        .expect_status(200)
}

/// Shares a tag's statistics, and returns the token.
async fn share(app: &App, tag: &str) -> String {
    let subject = Subject::of_workspace(app.user.actor(), tag);
    shares::create(&app.duan, app.user.actor(), &subject)
        .await
        .unwrap();
    shares::find_by_subject(&app.duan, &subject)
        .await
        .unwrap()
        .unwrap()
        .token
}

async fn shared_scope(app: &App, token: &str) -> Option<Scope> {
    let share = shares::find_by_token(&app.duan, token).await.ok()?;
    Some(share.subject.scope().clone())
}

async fn tags_are_listed_with_their_colours_and_links(app: App) {
    create_tagged(&app, "a", &["Print", "a/b"]).await;
    create_tagged(&app, "b", &["print", "春节"]).await;
    let trashed = create_tagged(&app, "c", &["print"]).await;
    app.act_on(&trashed, "trash").await.expect_status(200);
    create_tagged(&app.stranger().await, "d", &["print", "secret"]).await;

    let print = edit_tag(&app, "PRINT", json!({"color": "#AA00ff"})).await;
    assert_eq!(
        print,
        json!({"name": "Print", "color": "#aa00ff", "links": 2})
    );
    assert_eq!(
        edit_tag(&app, "a%2Fb", json!({"color": "red"})).await["color"],
        "red"
    );
    let page = app.get("/tags?limit=2").await;
    assert_eq!(column(&page, "name"), ["a/b", "Print"]);
    assert_eq!(page["items"][1], print);
    let rest = app
        .get(&format!("/tags?cursor={}", text(&page["next"])))
        .await;
    assert_eq!(column(&rest, "name"), ["春节"]);

    for (field, value) in [("color", "url(x)"), ("name", "a, b"), ("name", " ")] {
        app.api_request("PATCH", "/tags/print", json!({field: value}))
            .await
            .expect_invalid_field(field);
    }
    for name in ["secret", "%00"] {
        app.api_request("DELETE", &format!("/tags/{name}"), "")
            .await
            .expect_status(404);
    }
}

async fn a_rename_reaches_every_link_and_the_shared_address(app: App) {
    let trashed = create_tagged(&app, "trashed", &["first", "sale", "last"]).await;
    app.act_on(&trashed, "trash").await.expect_status(200);
    let links = vec![json!({"url": "example.com", "tags": ["sale"]}); 450];
    app.api_request("POST", "/links/bulk", json!({"links": links}))
        .await
        .expect_status(200);
    let color = app.get("/tags").await["items"][2]["color"].clone();
    let token = share(&app, "sale").await;

    for (old, new) in [("sale", "Offer"), ("offer", "OFFER")] {
        let renamed = edit_tag(&app, old, json!({"name": new})).await;
        assert_eq!(renamed, json!({"name": new, "color": color, "links": 450}));
        assert_eq!(
            app.get(&link_route(&trashed)).await["tags"],
            json!(["first", new, "last"])
        );
        assert_eq!(
            shared_scope(&app, &token).await,
            Some(Scope::Tag(new.to_owned()))
        );
    }
    assert!(app.slugs("q=sale").await.is_empty());
    assert_eq!(app.slugs("q=offer&limit=1000").await.len(), 450);
}

async fn merged_tags_keep_both_shared_addresses_until_sharing_stops(app: App) {
    create_tagged(&app, "one", &["poster"]).await;
    create_tagged(&app, "both", &["poster", "Print"]).await;
    let tokens = [share(&app, "poster").await, share(&app, "print").await];
    edit_tag(&app, "print", json!({"color": "pink"})).await;

    let merged = edit_tag(&app, "poster", json!({"name": "print"})).await;
    assert_eq!(
        merged,
        json!({"name": "Print", "color": "pink", "links": 2})
    );
    assert_eq!(
        app.fields_by_slug("tags").await,
        json!({"one": [["Print"]], "both": [["Print"]]})
    );
    edit_tag(&app, "print", json!({"name": "paper"})).await;
    for token in &tokens {
        assert_eq!(
            shared_scope(&app, token).await,
            Some(Scope::Tag("paper".to_owned()))
        );
    }
    assert_eq!(
        shares::shared_tags(&app.duan, app.user.actor())
            .await
            .unwrap(),
        ["paper"]
    );

    app.api_request("DELETE", "/tags/paper", "")
        .await
        .expect_status(204);
    assert_eq!(
        app.fields_by_slug("tags").await,
        json!({"one": [[]], "both": [[]]})
    );
    for token in &tokens {
        assert_eq!(shared_scope(&app, token).await, None);
    }
}

async fn no_shared_address_of_a_merged_tag_escapes_its_password(app: App) {
    let lock = async |token: &str| {
        let share = shares::find_by_token(&app.duan, token).await.unwrap();
        let edit = shares::SettingsEdit {
            name: String::new(),
            logo: String::new(),
            password: Some(Some(PASSWORD.to_owned())),
            ends_at: None,
            shows_results: true,
            shows_titles: false,
            shows_revenue: false,
        };
        shares::configure(&app.duan, app.user.actor(), &share, edit)
            .await
            .unwrap();
    };
    create_tagged(&app, "a", &["open", "other", "locked"]).await;
    let tokens = [share(&app, "open").await, share(&app, "other").await];
    lock(&share(&app, "locked").await).await;

    for (from, to) in [("open", "locked"), ("locked", "open")] {
        app.api_request("PATCH", &format!("/tags/{from}"), json!({"name": to}))
            .await
            .expect_problem(409, "conflict", Some("name"));
    }
    edit_tag(&app, "other", json!({"name": "open"})).await;
    lock(&tokens[0]).await;

    for token in &tokens {
        let share = shares::find_by_token(&app.duan, token).await.unwrap();
        assert!(share.pass().is_some());
    }
}

async fn deleting_a_tag_that_no_link_has_ends_its_report(app: App) {
    let link = create_tagged(&app, "a", &["print"]).await;
    let token = share(&app, "print").await;
    app.edit(&link, json!({"tags": []})).await;

    app.api_request("DELETE", "/tags/print", "")
        .await
        .expect_status(204);

    assert_eq!(shared_scope(&app, &token).await, None);
    app.api_request("DELETE", "/tags/print", "")
        .await
        .expect_status(404);
}

async fn tags_are_found_by_a_part_of_their_name(app: App) {
    create_tagged(&app, "a", &["Spring sale", "春节促销", "100%"]).await;
    for (text, wanted) in [("SALE", "Spring sale"), ("促销", "春节促销"), ("%", "100%")] {
        let page = tagging::search(&app.duan, app.user.actor(), text, PageRequest::WHOLE)
            .await
            .unwrap();
        let names: Vec<&str> = page.items.iter().map(|tag| tag.name.as_str()).collect();
        assert_eq!(names, [wanted]);
    }
}

async fn a_tags_report_is_handed_over_unless_the_heir_has_that_tag(app: App) {
    let heir = app.stranger().await;
    create_tagged(&app, "a", &["client", "common"]).await;
    create_tagged(&heir, "b", &["common"]).await;
    let tokens = [share(&app, "client").await, share(&app, "common").await];

    let route = format!("/admin/users/{}/hand-over", app.user.id);
    let admin = app.admin().await;
    admin
        .api_request("POST", &route, json!({"to": heir.user.email}))
        .await
        .expect_status(200);

    for token in &tokens {
        assert_eq!(shared_scope(&app, token).await, None);
    }
    let resume = async |token| shares::resume(&app.duan, heir.user.actor(), token).await;
    assert!(resume(&tokens[1]).await.is_err());
    resume(&tokens[0]).await.unwrap();
    assert_eq!(
        shared_scope(&app, &tokens[0]).await,
        Some(Scope::Tag("client".to_owned()))
    );
}
