//! A workspace's default domain and QR style.

use duan_core::images;
use image::ImageFormat;
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, TestResponse, link_route, red_image, text};

on_both_databases!(
    new_links_go_to_the_default_domain,
    links_have_the_workspaces_style_until_they_get_their_own,
);

async fn set_defaults(app: &App, fields: Value) -> TestResponse {
    let route = format!("/workspaces/{}", app.user.personal_workspace);
    app.api_request("PATCH", &route, fields).await
}

fn host_of(link: &Value) -> String {
    let url = url::Url::parse(text(&link["short_url"])).unwrap();
    url.host_str().unwrap().to_owned()
}

async fn new_links_go_to_the_default_domain(app: App) {
    let app = app.admin().await;
    let added = app
        .api_request("POST", "/admin/domains", json!({"host": "go.example"}))
        .await;
    let domain_route = format!("/admin/domains/{}", text(&added.expect_status(201)["id"]));
    let earlier = app.create_link("earlier").await;
    let main_host = host_of(&earlier);

    set_defaults(&app, json!({"default_domain": "unknown.example"}))
        .await
        .expect_invalid_field("default_domain");
    let workspace = set_defaults(&app, json!({"default_domain": "go.example"}))
        .await
        .expect_status(200);
    assert_eq!(workspace["default_domain"], "go.example");
    assert_eq!(host_of(&app.create_link("a").await), "go.example");

    let copy = app.act_on(&earlier, "duplicate").await.expect_status(201);
    assert_eq!(host_of(&copy), main_host);
    let named = app
        .create(json!({"url": "example.com/named", "domain": main_host}))
        .await;
    assert_eq!(host_of(&named), main_host);

    let reset = set_defaults(&app, json!({"default_domain": null}))
        .await
        .expect_status(200);
    assert_eq!(reset["default_domain"], Value::Null);
    assert_eq!(host_of(&app.create_link("b").await), main_host);

    set_defaults(&app, json!({"default_domain": "go.example"}))
        .await
        .expect_status(200);
    app.api_request("PATCH", &domain_route, json!({"workspaces": []}))
        .await
        .expect_status(200);
    assert_eq!(host_of(&app.create_link("c").await), main_host);
}

async fn links_have_the_workspaces_style_until_they_get_their_own(app: App) {
    let app = app.admin().await;
    let style_of = async |link: &Value| app.get(&(link_route(link) + "/qr")).await["style"].clone();
    let following = app.create_link("following").await;
    let plain = app.create_link("plain").await;
    app.api_request("PUT", &(link_route(&plain) + "/qr"), json!({}))
        .await
        .expect_status(200);
    let logo = app.upload(red_image(50, 50, ImageFormat::Png)).await;

    let inverted = json!({"qr_style": {"foreground": "fff", "background": "000"}});
    set_defaults(&app, inverted)
        .await
        .expect_invalid_field("foreground");
    let style = json!({"qr_style": {"foreground": "1a237e", "corners": "dot", "logo": logo}});
    let workspace = set_defaults(&app, style).await.expect_status(200);

    assert_eq!(workspace["qr_style"]["logo"], logo);
    assert_eq!(style_of(&following).await, workspace["qr_style"]);
    assert_eq!(style_of(&plain).await["foreground"], "#000000");
    let copy = app.act_on(&plain, "duplicate").await.expect_status(201);
    assert_eq!(style_of(&copy).await["foreground"], "#000000");
    app.api_request("DELETE", &(link_route(&copy) + "/qr"), "")
        .await
        .expect_status(204);
    assert_eq!(style_of(&copy).await, workspace["qr_style"]);

    app.set_time("2100-01-01T00:00:00Z");
    images::delete_unused(&app.duan).await.unwrap();
    let code = app
        .api_request("GET", &(link_route(&following) + "/qr.png"), "")
        .await;
    assert_eq!(code.status, 200);
}
