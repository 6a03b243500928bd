//! How admins manage users, and what the audit log records of it.

use duan_core::accounts::{self, invitations, password_resets};
use duan_core::http::client_address::ClientAddress;
use serde_json::json;

use crate::support::database::on_both_databases;
use crate::support::{App, PASSWORD, column, invitation_token, link_route, text};

on_both_databases!(
    campaigns_colours_and_own_domains_are_handed_over_with_the_links,
    an_invited_user_gets_the_role_and_the_log_tells,
    a_reset_link_works_once_and_for_a_day,
    suspension_ends_keys_for_good_and_leaves_links,
    the_last_admin_stays,
    a_leaver_hands_over_links_clicks_slugs_and_teams,
    a_deleted_user_leaves_team_links_and_no_slug_to_take,
    the_overview_counts_and_tells_of_ignored_headers,
);

/// Returns the admin API's route for the user that `user` is signed in as.
fn user_route(user: &App) -> String {
    format!("/admin/users/{}", user.user.id)
}

async fn an_invited_user_gets_the_role_and_the_log_tells(app: App) {
    let admin = app.admin().await;
    admin
        .api_request(
            "POST",
            "/admin/users",
            json!({"email": "owner@example.com"}),
        )
        .await
        .expect_invalid_field("email");
    let issued = admin
        .api_request(
            "POST",
            "/admin/users",
            json!({"email": "New@example.com", "role": "admin"}),
        )
        .await
        .expect_status(201);
    assert_eq!(
        column(&admin.get("/admin/invitations").await, "email"),
        ["new@example.com"]
    );
    let invitation = invitations::by_token(&app.duan, invitation_token(&issued))
        .await
        .unwrap();
    assert!(
        invitations::open_account(&app.duan, &invitation, "short")
            .await
            .is_err()
    );
    invitations::open_account(&app.duan, &invitation, PASSWORD)
        .await
        .unwrap();
    assert!(
        invitations::by_token(&app.duan, invitation_token(&issued))
            .await
            .is_err()
    );

    assert_eq!(
        column(&admin.get("/admin/users?q=NEW").await, "role"),
        ["admin"]
    );
    let log = admin.get("/admin/audit?q=new@").await;
    assert_eq!(column(&log, "action"), ["user_added", "user_invited"]);
    assert_eq!(column(&log, "made_by"), ["admin@example.com"; 2]);
}

async fn a_reset_link_works_once_and_for_a_day(app: App) {
    let admin = app.admin().await;
    let issue_reset_link = async || {
        admin
            .api_request("POST", &format!("{}/password-reset", user_route(&app)), "")
            .await
            .expect_status(201)
    };
    let expired = issue_reset_link().await;
    app.set_time("2029-06-02T12:00:00Z");
    assert!(
        password_resets::redeem(&app.duan, invitation_token(&expired), "a new password")
            .await
            .is_err()
    );
    let fresh = issue_reset_link().await;
    password_resets::redeem(&app.duan, invitation_token(&fresh), "a new password")
        .await
        .unwrap();
    assert!(
        password_resets::redeem(&app.duan, invitation_token(&fresh), "a third password")
            .await
            .is_err()
    );
    for (password, works) in [(PASSWORD, false), ("a new password", true)] {
        let user = accounts::check_password(
            &app.duan,
            &app.user.email,
            password,
            ClientAddress([127, 0, 0, 1].into()),
        )
        .await;
        assert_eq!(user.is_ok(), works);
    }
}

async fn suspension_ends_keys_for_good_and_leaves_links(app: App) {
    let admin = app.admin().await;
    app.create_link("menu").await;
    for suspended in [true, false] {
        assert_eq!(
            admin
                .api_request("PATCH", &user_route(&app), json!({"suspended": suspended}))
                .await
                .expect_status(200)["suspended"],
            suspended
        );
        app.api_request("GET", "/links", "")
            .await
            .expect_status(401);
        assert_eq!(app.visit("menu").await.status, 302);
    }
}

async fn the_last_admin_stays(app: App) {
    let admin = app.admin().await;
    for fields in [json!({"role": "user"}), json!({"suspended": true})] {
        admin
            .api_request("PATCH", &user_route(&admin), fields)
            .await
            .expect_problem(409, "conflict", None);
    }
    admin
        .api_request("DELETE", &user_route(&admin), "")
        .await
        .expect_status(409);

    admin
        .api_request("PATCH", &user_route(&app), json!({"role": "admin"}))
        .await
        .expect_status(200);
    let admins = [app.clone(), admin];
    let demote_the_other = |_, index: usize| {
        let caller = admins[index].clone();
        let other_route = user_route(&admins[1 - index]);
        async move {
            caller
                .api_request("PATCH", &other_route, json!({"role": "user"}))
                .await
                .status
        }
    };
    let statuses = app.concurrently(2, demote_the_other).await;
    assert_eq!(statuses.iter().filter(|status| **status == 200).count(), 1);
    assert_eq!(
        app.database
            .query_number("SELECT COUNT(*) FROM users WHERE is_admin")
            .await,
        1
    );
}

async fn a_leaver_hands_over_links_clicks_slugs_and_teams(app: App) {
    let admin = app.admin().await;
    let successor = app.stranger().await;
    let co_owner = app.as_new_user("away@example.com").await;
    let team = app.team(&[(&co_owner, "owner")]).await;
    admin
        .api_request("PATCH", &user_route(&co_owner), json!({"suspended": true}))
        .await
        .expect_status(200);
    let link = app.create_link("menu").await;
    let deleted = app.create_link("old").await;
    app.api_request("DELETE", &link_route(&deleted), "")
        .await
        .expect_status(204);
    for user in [&app, &successor] {
        user.create(json!({"url": "example.com/same"})).await;
    }
    app.visit("menu").await;
    app.count_clicks().await;
    admin
        .api_request("DELETE", &user_route(&app), "")
        .await
        .expect_problem(409, "conflict", None);

    let hand_over = async |to: &str| {
        admin
            .api_request(
                "POST",
                &format!("{}/hand-over", user_route(&app)),
                json!({"to": to}),
            )
            .await
    };
    hand_over("nobody@example.com")
        .await
        .expect_invalid_field("to");
    assert_eq!(
        hand_over(&successor.user.email).await.expect_status(200)["links"],
        2
    );
    admin
        .api_request("DELETE", &user_route(&app), "")
        .await
        .expect_status(204);

    assert_eq!(app.visit("menu").await.status, 302);
    let (clicks, _bots) = successor.counts(&link).await;
    assert_eq!(clicks, 2);
    assert_eq!(successor.get("/stats").await["clicks"].as_i64(), Some(2));
    assert_eq!(admin.get(&user_route(&successor)).await["links"], 3);
    assert_eq!(
        successor.get(&format!("/workspaces/{team}")).await["role"],
        "owner"
    );
    successor.create_link("old").await;
}

async fn a_deleted_user_leaves_team_links_and_no_slug_to_take(app: App) {
    let admin = app.admin().await;
    let team = app.team(&[]).await;
    app.create_link("mine").await;
    let shared = app
        .create(json!({"url": "example.com", "slug": "ours", "workspace": team}))
        .await;
    admin
        .api_request("DELETE", &format!("{}?links=delete", user_route(&app)), "")
        .await
        .expect_status(204);
    assert_eq!(app.visit("mine").await.status, 410);
    assert_eq!(app.visit("ours").await.status, 302);
    admin
        .api_request(
            "POST",
            "/links",
            json!({"url": "example.com", "slug": "mine"}),
        )
        .await
        .expect_status(409);
    admin.edit(&shared, json!({"title": "Inherited"})).await;
    assert_eq!(
        admin.get("/admin/links").await["items"][0]["made_by"],
        json!(null)
    );
}

async fn the_overview_counts_and_tells_of_ignored_headers(app: App) {
    let admin = app.admin().await;
    app.create_link("menu").await;
    for slug in ["menu", "flyer", "FLYER.", "once", "later", "<x>"] {
        app.visit(slug).await;
    }
    app.create_link("later").await;
    app.count_clicks().await;
    let overview = async |node: &App| {
        let headers = [
            ("authorization", &*format!("Bearer {}", admin.key)),
            ("x-forwarded-for", "192.0.2.7"),
            ("x-forwarded-proto", "https"),
        ];
        node.send("GET", "/api/v1/admin/overview", &headers, "")
            .await
            .expect_status(200)
    };
    let direct = overview(&app).await;
    assert_eq!(direct["links"], 2);
    assert_eq!(direct["clicks"], 1);
    assert_eq!(direct["users"], 2);
    assert!(direct["database_bytes"].as_i64() > Some(100_000));
    // Five base-62 digits and a check character give 62^5 codes.
    assert_eq!(direct["codes"]["length"], 6);
    assert_eq!(direct["codes"]["capacity"], json!(916_132_832.0));
    let unknown_slug = |slug: &str, visits: i64| {
        json!({
            "domain": "short.example",
            "slug": slug,
            "visits": visits,
        })
    };
    assert_eq!(
        direct["unknown_slugs"],
        json!([unknown_slug("flyer", 2), unknown_slug("once", 1)])
    );

    let request_info = |ip_address: &str, scheme: &str, ignored: &[&str]| {
        json!({
            "address": ip_address,
            "country": null,
            "scheme": scheme,
            "host": "",
            "ignored_headers": ignored,
        })
    };
    assert_eq!(
        direct["request"],
        request_info(
            "127.0.0.1",
            "http",
            &["x-forwarded-for", "x-forwarded-proto"]
        )
    );
    assert_eq!(
        overview(&app.behind_a_proxy(|_| {}).await).await["request"],
        request_info("192.0.2.7", "https", &[])
    );
}

async fn campaigns_colours_and_own_domains_are_handed_over_with_the_links(app: App) {
    let admin = app.admin().await;
    let successor = app.stranger().await;
    let workspace = app.user.personal_workspace;
    let domain = admin
        .api_request(
            "POST",
            "/admin/domains",
            json!({"host": "own.example", "workspaces": [workspace]}),
        )
        .await
        .expect_status(201);
    // The proof by DNS has tests of its own.
    let mark_as_own =
        format!("UPDATE domains SET added_by_workspace_id = {workspace} WHERE host IS NOT NULL");
    app.database.execute(&mark_as_own).await;
    let fields = json!({"name": "Spring", "url": "example.com", "channels": [{"source": "x"}]});
    let campaign = app
        .api_request("POST", "/campaigns", fields)
        .await
        .expect_status(201);
    app.edit(&campaign["links"][0], json!({"tags": ["print"]}))
        .await;
    app.api_request("PATCH", "/tags/print", json!({"color": "#123456"}))
        .await
        .expect_status(200);

    let route = format!("{}/hand-over", user_route(&app));
    admin
        .api_request("POST", &route, json!({"to": successor.user.email}))
        .await
        .expect_status(200);

    let inherited = successor
        .get(&format!("/campaigns/{}", text(&campaign["id"])))
        .await;
    assert_eq!(inherited["links"][0]["id"], campaign["links"][0]["id"]);
    assert_eq!(successor.get("/tags").await["items"][0]["color"], "#123456");
    let own = duan_core::site::own_domains::list(&app.duan, successor.user.actor()).unwrap();
    assert_eq!(own[0].id.to_string(), domain["id"]);
    successor
        .create(json!({"url": "example.com", "domain": "own.example"}))
        .await;
}
