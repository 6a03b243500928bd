//! The site's policy, which admins set: allowed destinations, quotas, and who gets an account.

use duan_core::accounts::{invitations, sign_up};
use duan_core::cache::feed::catch_up;
use duan_core::http::client_address::ClientAddress;
use duan_core::i18n::Language;
use serde_json::json;

use crate::support::database::on_both_databases;
use crate::support::{App, PASSWORD, invitation_token, link_route, text};

on_both_databases!(
    a_workspaces_own_domain_stops_leading_to_a_blocked_host,
    a_blocked_host_stops_every_link_that_can_lead_there,
    allowed_hosts_and_schemes_narrow_and_widen,
    a_wrong_policy_is_refused_whole,
    a_quota_holds_across_workspaces_nodes_and_bulk,
    rates_are_limited_for_each_user,
    the_policy_decides_who_gets_an_account,
);

async fn a_blocked_host_stops_every_link_that_can_lead_there(app: App) {
    let admin = app.admin().await;
    let node = app.other_node(|_| {}).await;
    let bad = "https://www.BAD.example./page";
    // Each case names a field that can hold a destination, and a link with the bad URL in it.
    let cases = [
        ("url", json!({"url": bad})),
        (
            "rules[0].url",
            json!({"url": "example.com", "rules": [{"when": {"system": ["ios"]}, "url": bad}]}),
        ),
        (
            "split[0].url",
            json!({"url": "example.com", "split": [{"url": bad, "weight": 1}]}),
        ),
        (
            "expired_url",
            json!({"url": "example.com", "expired_url": bad}),
        ),
    ];
    let slugs = ["a", "b", "c", "d"];
    for (slug, (_, mut fields)) in slugs.into_iter().zip(cases.clone()) {
        fields["slug"] = slug.into();
        app.create(fields).await;
        assert_eq!(node.visit(slug).await.status, 302);
    }
    let innocent = app
        .create(json!({"url": "notbad.example", "slug": "e"}))
        .await;

    admin
        .set_policy(json!({"blocked_hosts": ["*.Bad.example"]}))
        .await;
    catch_up(&node.duan).await.unwrap();
    for (slug, (field, fields)) in slugs.into_iter().zip(cases) {
        assert_eq!(app.visit(slug).await.status, 410);
        assert_eq!(node.visit(slug).await.status, 410);
        // A plus sign after the slug asks for the link's preview page.
        assert_eq!(node.visit(&format!("{slug}+")).await.status, 410);
        let detail = app
            .api_request("POST", "/links", &fields)
            .await
            .expect_invalid_field(field);
        assert!(detail.contains("www.bad.example"));
        app.api_request("PATCH", &link_route(&innocent), fields)
            .await
            .expect_invalid_field(field);
    }
    assert_eq!(app.slugs("status=disabled").await, ["d", "c", "b", "a"]);
    assert_eq!(app.slugs("status=active").await, ["e"]);

    let first = app.get("/links?q=short.example/a").await["items"][0].clone();
    let edited = app.edit(&first, json!({"url": "example.com"})).await;
    assert_eq!(edited["status"], "active");
    assert_eq!(app.visit("a").await.status, 302);
    let history = app.get(&format!("{}/history", link_route(&first))).await;
    let edit_id = text(&history["items"][0]["id"]);
    let restore = format!("{}/history/{edit_id}/restore", link_route(&first));
    app.api_request("POST", &restore, "")
        .await
        .expect_invalid_field("url");

    admin.set_policy(json!({"blocked_hosts": []})).await;
    assert_eq!(app.visit("b").await.status, 302);
    assert_eq!(app.slugs("status=disabled").await.len(), 0);
    assert_eq!(
        admin.get("/admin/audit").await["items"][0]["detail"],
        "blocked_hosts: −bad.example"
    );
}

async fn allowed_hosts_and_schemes_narrow_and_widen(app: App) {
    let admin = app.admin().await;
    app.create(json!({"url": "other.example", "slug": "old"}))
        .await;
    let creation_status = async |url: &str| {
        app.api_request("POST", "/links", json!({"url": url, "reuse": false}))
            .await
            .status
    };
    assert_eq!(creation_status("zoommtg://example.com/join").await, 422);
    admin
        .set_policy(
            json!({"allowed_hosts": ["example.com"], "schemes": ["HTTPS", "zoommtg://", "tel"]}),
        )
        .await;
    for (url, expected) in [
        ("a.example.com", 201),
        ("example.com.other.example", 422),
        ("http://example.com", 422),
        ("zoommtg://example.com/join", 201),
        ("tel:123", 201),
    ] {
        assert_eq!(creation_status(url).await, expected, "{url}");
    }
    assert_eq!(app.visit("old").await.status, 410);
}

async fn a_wrong_policy_is_refused_whole(app: App) {
    let admin = app.admin().await;
    let before = admin.get("/admin/policy").await;
    for (field, value) in [
        ("schemes", json!(["javascript"])),
        ("schemes", json!([])),
        ("blocked_hosts", json!(["a b"])),
        ("sign_up", json!("all")),
        ("max_links", json!(-1)),
        ("api_calls_per_minute", json!(0)),
    ] {
        admin
            .api_request(
                "PATCH",
                "/admin/policy",
                json!({field: value, "require_two_factor": true}),
            )
            .await
            .expect_invalid_field(field);
    }
    admin
        .api_request("PATCH", "/admin/policy", json!({"signup": "open"}))
        .await
        .expect_problem(422, "unknown_field", Some("signup"));
    assert_eq!(admin.get("/admin/policy").await, before);
}

async fn a_quota_holds_across_workspaces_nodes_and_bulk(app: App) {
    let admin = app.admin().await;
    let team = app.team(&[]).await;
    admin.set_policy(json!({"max_links": 5})).await;
    let first = app
        .create(json!({"url": "example.com", "workspace": team}))
        .await;
    let nodes = [app.clone(), app.other_node(|_| {}).await];
    let create_link = |_, index: usize| {
        let node = nodes[index % 2].clone();
        async move {
            node.api_request(
                "POST",
                "/links",
                json!({"url": format!("example.com/{index}")}),
            )
            .await
            .status
        }
    };
    let statuses = app.concurrently(16, create_link).await;
    let created = statuses.iter().filter(|status| **status == 201).count();
    assert_eq!(created, 4);
    app.api_request("POST", "/links", json!({"url": "example.com/more"}))
        .await
        .expect_problem(403, "over_quota", None);
    // Reusing an existing link needs no quota.
    app.api_request(
        "POST",
        "/links",
        json!({"url": "example.com", "workspace": team}),
    )
    .await
    .expect_status(200);

    app.api_request("DELETE", &link_route(&first), "")
        .await
        .expect_status(204);
    let links = ["a", "a", "b"].map(|path| json!({"url": format!("example.com/{path}")}));
    let items = app
        .api_request("POST", "/links/bulk", json!({"links": links}))
        .await
        .expect_status(200)["items"]
        .take();
    assert_eq!(items[0]["reused"], false);
    assert_eq!(items[1]["reused"], true);
    assert_eq!(items[2]["error"]["code"], "over_quota");
    admin.set_policy(json!({"max_links": 0})).await;
    admin.create_link("exempt").await;
}

async fn rates_are_limited_for_each_user(app: App) {
    let admin = app.admin().await;
    let other = app.stranger().await;
    admin
        .set_policy(json!({"links_per_hour": 1, "api_calls_per_minute": 10}))
        .await;
    app.set_time("2029-06-01T12:50:00Z");
    let link = app.create_link("a").await;
    app.api_request("DELETE", &link_route(&link), "")
        .await
        .expect_status(204);
    let refused = app
        .api_request("POST", "/links", json!({"url": "example.com"}))
        .await;
    assert_eq!(
        (refused.status, refused.header("retry-after")),
        (429, "600")
    );
    other.create_link("b").await;

    app.set_time("2029-06-01T13:00:00Z");
    app.create_link("c").await;
    for _ in 0..9 {
        app.get("/links").await;
    }
    app.api_request("GET", "/links", "")
        .await
        .expect_status(429);
}

/// Invites an email address through `route`, and tries to create an account from the invitation.
/// Returns whether the new user's email address counts as verified, or `None` if that is refused.
async fn invite_and_join(inviter: &App, route: &str, email: &str) -> Option<bool> {
    let ticket = inviter
        .api_request("POST", route, json!({"email": email}))
        .await
        .expect_status(201);
    let invitation = invitations::by_token(&inviter.duan, invitation_token(&ticket))
        .await
        .unwrap();
    let user = invitations::open_account(&inviter.duan, &invitation, PASSWORD).await;
    user.ok().map(|user| user.is_verified)
}

async fn the_policy_decides_who_gets_an_account(app: App) {
    let admin = app.admin().await;
    let team = app.team(&[]).await;
    let team_invitations = format!("/workspaces/{team}/invitations");
    let client = ClientAddress([127, 0, 0, 1].into());
    // Each case is a policy, whether a team owner's invitation gives an account under it, and
    // whether anyone can sign up. An admin's invitation always gives one.
    let cases = [
        (json!({}), false, false),
        (json!({"sign_up": "invitation"}), true, false),
        (json!({"sign_up": "open"}), true, true),
        // Without mail, nobody can show that such an email address is theirs.
        (
            json!({"sign_up": "invitation", "mail_domains": ["example.com"]}),
            false,
            false,
        ),
    ];
    for (number, (policy, owner_can_invite, can_sign_up)) in cases.into_iter().enumerate() {
        admin.set_policy(policy.clone()).await;

        let email = format!("a{number}@example.com");
        let is_verified = invite_and_join(&admin, "/admin/users", &email).await;
        assert_eq!(is_verified, Some(true), "{policy}");

        let email = format!("b{number}@example.com");
        let is_verified = invite_and_join(&app, &team_invitations, &email).await;
        let expected = if owner_can_invite { Some(false) } else { None };
        assert_eq!(is_verified, expected, "{policy}");

        let email = format!("c{number}@example.com");
        let outcome =
            sign_up::sign_up(&app.duan, &email, PASSWORD, client, Language::ENGLISH).await;
        assert_eq!(outcome.is_ok(), can_sign_up, "{policy}");
    }
    admin
        .api_request("PATCH", "/admin/policy", json!({"sign_up": "open"}))
        .await
        .expect_invalid_field("mail_domains");

    admin
        .set_policy(json!({"sign_up": "open", "mail_domains": []}))
        .await;
    admin
        .api_request("POST", "/admin/users", json!({"email": "boss@example.com"}))
        .await
        .expect_status(201);
    // Nobody can sign up with an email address that an admin has invited.
    let squatter = sign_up::sign_up(
        &app.duan,
        "boss@example.com",
        PASSWORD,
        client,
        Language::ENGLISH,
    );
    assert_eq!(squatter.await.unwrap_err().field(), Some("email"));
}

async fn a_workspaces_own_domain_stops_leading_to_a_blocked_host(app: App) {
    let admin = app.admin().await;
    let workspace = app.user.personal_workspace;
    admin
        .api_request("POST", "/admin/domains", json!({"host": "own.example", "home_url": "bad.example", "not_found_url": "bad.example", "workspaces": [workspace]}))
        .await
        .expect_status(201);
    // The proof by DNS has tests of its own.
    let mark_as_own =
        format!("UPDATE domains SET added_by_workspace_id = {workspace} WHERE host IS NOT NULL");
    app.database.execute(&mark_as_own).await;
    for (blocked_host, is_reached) in [("other.example", true), ("bad.example", false)] {
        admin
            .set_policy(json!({"blocked_hosts": [blocked_host]}))
            .await;
        for path in ["/", "/unknown"] {
            let response = app.send("GET", path, &[("host", "own.example")], "").await;
            assert_eq!(
                response.header("location").contains("bad.example"),
                is_reached,
                "{path}"
            );
        }
    }
}
