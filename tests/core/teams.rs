//! Shared workspaces, their members and keys, and moving links between them.

use duan_core::accounts::{api_keys, invitations};
use duan_core::model::accounts::{Access, NewKey};
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, IPHONE, column, invitation_token, link_route, text};

on_both_databases!(
    links_stay_when_their_maker_leaves,
    a_team_keeps_an_owner_and_is_deleted_only_when_empty,
    an_invitation_works_once_for_its_email_address_and_for_a_week,
    a_removed_owner_cannot_return_through_their_invitation,
    a_key_is_confined_expires_and_shows_its_last_use,
    a_moved_link_takes_all_of_its_statistics_along,
    only_an_owner_moves_a_link_out_and_only_to_where_they_may_write,
);

async fn links_stay_when_their_maker_leaves(app: App) {
    let editor = app.stranger().await;
    let team = app.team(&[(&editor, "editor")]).await;
    let in_team = editor.with_key(&team, NewKey::with_full_access("")).await;
    let link = in_team.create_link("menu").await;
    assert_eq!(link["workspace"], team);
    editor
        .api_request(
            "DELETE",
            &format!("/workspaces/{team}/members/{}", editor.user.id),
            "",
        )
        .await
        .expect_status(204);

    assert_eq!(app.slugs(&format!("workspace={team}")).await, ["menu"]);
    assert_eq!(app.visit("menu").await.status, 302);
    editor
        .api_request("GET", &link_route(&link), "")
        .await
        .expect_status(404);
    in_team
        .api_request("GET", "/links", "")
        .await
        .expect_status(401);
}

/// An owner's attempt to step down, and the status of the response to it.
struct Attempt {
    owner: App,
    status: u16,
}

async fn a_team_keeps_an_owner_and_is_deleted_only_when_empty(app: App) {
    let other = app.stranger().await;
    let team = app.team(&[(&other, "owner")]).await;
    let team_route = format!("/workspaces/{team}");
    let owners = [app.clone(), other];

    // Both owners step down at once, and one of them must be refused.
    let step_down = |_, index: usize| {
        let owner = owners[index].clone();
        let member_route = format!("{team_route}/members/{}", owner.user.id);
        async move {
            let response = owner
                .api_request("PATCH", &member_route, json!({"role": "viewer"}))
                .await;
            Attempt {
                status: response.status,
                owner,
            }
        }
    };
    let mut attempts = app.concurrently(2, step_down).await;
    attempts.sort_by_key(|attempt| attempt.status);
    let accepted = &attempts[0];
    let refused = &attempts[1];
    assert_eq!(accepted.status, 200);
    assert_eq!(refused.status, 409);

    let owner = &refused.owner;
    owner
        .api_request(
            "DELETE",
            &format!("{team_route}/members/{}", owner.user.id),
            "",
        )
        .await
        .expect_problem(409, "conflict", None);
    let link = owner
        .create(json!({"url": "example.com", "workspace": team}))
        .await;
    owner
        .api_request("DELETE", &team_route, "")
        .await
        .expect_problem(409, "conflict", None);
    owner
        .api_request("DELETE", &link_route(&link), "")
        .await
        .expect_status(204);
    owner
        .api_request("DELETE", &team_route, "")
        .await
        .expect_status(204);
    owner
        .api_request("GET", &team_route, "")
        .await
        .expect_status(404);
    owner
        .api_request(
            "DELETE",
            &format!("/workspaces/{}", owner.user.personal_workspace),
            "",
        )
        .await
        .expect_status(409);
}

async fn an_invitation_works_once_for_its_email_address_and_for_a_week(app: App) {
    let guest = app.stranger().await;
    let team = app.team(&[]).await;
    let invite = async || {
        app.api_request(
            "POST",
            &format!("/workspaces/{team}/invitations"),
            json!({"email": " Stranger@example.com"}),
        )
        .await
    };
    let find =
        async |ticket: &Value| invitations::by_token(&app.duan, invitation_token(ticket)).await;
    let replaced = invite().await.expect_status(201);
    let lapsed = invite().await.expect_status(201);
    assert!(find(&replaced).await.is_err());
    app.set_time("2029-06-08T12:00:00Z");
    assert!(find(&lapsed).await.is_err());

    let ticket = invite().await.expect_status(201);
    let invitation = find(&ticket).await.unwrap();
    let by_wrong_user = invitations::accept(&app.duan, &app.user, &invitation).await;
    assert!(by_wrong_user.is_err());
    invitations::accept(&app.duan, &guest.user, &invitation)
        .await
        .unwrap();
    let second_use = invitations::accept(&app.duan, &guest.user, &invitation).await;
    assert!(second_use.is_err());
    assert_eq!(
        column(&guest.get("/workspaces").await, "role"),
        ["owner", "editor"]
    );
    invite().await.expect_invalid_field("email");
}

async fn a_removed_owner_cannot_return_through_their_invitation(app: App) {
    let other = app.stranger().await;
    let team = app.team(&[(&other, "owner")]).await;
    let fields = json!({"email": "friend@example.com", "role": "owner"});
    let ticket = other
        .api_request("POST", &format!("/workspaces/{team}/invitations"), fields)
        .await
        .expect_status(201);
    app.api_request(
        "DELETE",
        &format!("/workspaces/{team}/members/{}", other.user.id),
        "",
    )
    .await
    .expect_status(204);
    assert!(
        invitations::by_token(&app.duan, invitation_token(&ticket))
            .await
            .is_err()
    );
}

async fn a_key_is_confined_expires_and_shows_its_last_use(app: App) {
    let team = app.team(&[]).await;
    let personal = app.create_link("mine").await;
    let new_key = NewKey {
        name: "writer".into(),
        access: Access::Write,
        expires_at: Some("2029-06-02T00:00:00Z".parse().unwrap()),
    };
    let writer = app.with_key(&team, new_key).await;
    let last_use = async || {
        let newest_first = api_keys::list(&app.duan, app.user.actor()).await.unwrap();
        newest_first[0].last_used_at
    };
    assert_eq!(last_use().await, None);

    assert_eq!(writer.create_link("ours").await["workspace"], team);
    writer
        .api_request("GET", &link_route(&personal), "")
        .await
        .expect_status(404);
    writer
        .api_request(
            "GET",
            &format!("/links?workspace={}", text(&personal["workspace"])),
            "",
        )
        .await
        .expect_status(403);
    writer
        .api_request(
            "POST",
            "/links",
            json!({"url": "example.com", "workspace": personal["workspace"]}),
        )
        .await
        .expect_status(403);
    assert_eq!(column(&writer.get("/workspaces").await, "id"), [&team]);
    // The key's last use is stored in the background, so the test waits for it.
    let use_is_stored = async {
        while last_use().await.is_none() {
            tokio::task::yield_now().await;
        }
    };
    tokio::time::timeout(std::time::Duration::from_secs(60), use_is_stored)
        .await
        .unwrap();
    assert_eq!(last_use().await, Some(app.duan.now()));

    app.set_time("2029-06-02T00:00:00Z");
    let response = writer.api_request("GET", "/links", "").await;
    let detail = response.expect_problem(401, "unauthenticated", None);
    assert!(detail.contains("expired"));
}

/// Returns the totals of a workspace's statistics in one line of names and numbers.
async fn totals(app: &App, query: &str) -> String {
    let stats = app.get(&format!("/stats?{query}")).await;
    ["links", "clicks", "bots", "qr_scans"]
        .map(|metric| format!("{metric} {}", stats[metric]))
        .join(", ")
}

async fn a_moved_link_takes_all_of_its_statistics_along(app: App) {
    let team = app.team(&[]).await;
    let moved = app
        .create(json!({"url": "example.com", "slug": "moved", "tags": ["print"]}))
        .await;
    app.create_link("stays").await;
    app.create(json!({"url": "example.com", "slug": "there", "workspace": team}))
        .await;
    for time in ["2029-06-01T13:00:00Z", "2029-06-02T09:00:00Z"] {
        app.set_time(time);
        for slug in ["moved", "moved?qr", "stays", "there"] {
            app.visit(slug).await;
        }
        app.visit_with("/moved", &[("user-agent", IPHONE)]).await;
        app.visit_with("/moved", &[("user-agent", "curl/8")]).await;
    }
    let queries = ["", "device=mobile", "tz=Asia/Kolkata&interval=hour"];
    let mut before = Vec::new();
    for query in queries {
        before.push(app.stats(&moved, query).await);
    }
    // This click is still in the journal when the link moves.
    app.visit("stays").await;
    let edited = app.edit(&moved, json!({"workspace": team})).await;
    assert_eq!(edited["workspace"], team);
    for (query, before) in queries.into_iter().zip(before) {
        assert_eq!(app.stats(&moved, query).await, before, "{query}");
    }

    app.visit("moved").await;
    app.count_clicks().await;
    assert_eq!(
        totals(&app, "").await,
        "links 1, clicks 3, bots 0, qr_scans 0"
    );
    for (filter, expected) in [
        ("", "links 2, clicks 9, bots 2, qr_scans 2"),
        ("&device=desktop", "links 2, clicks 7, bots 0, qr_scans 2"),
        ("&tag=print", "links 1, clicks 7, bots 2, qr_scans 2"),
    ] {
        let query = format!("workspace={team}{filter}");
        assert_eq!(totals(&app, &query).await, expected, "{query}");
    }
    assert_eq!(app.get("/stats?device=mobile").await["clicks"], 0);
    assert_eq!(
        app.slugs(&format!("workspace={team}&sort=clicks")).await,
        ["moved", "there"]
    );

    app.api_request("DELETE", &link_route(&moved), "")
        .await
        .expect_status(204);
    assert_eq!(
        totals(&app, &format!("workspace={team}&period=7d")).await,
        "links 1, clicks 2, bots 0, qr_scans 0"
    );
}

async fn only_an_owner_moves_a_link_out_and_only_to_where_they_may_write(app: App) {
    let editor = app.stranger().await;
    let team = app.team(&[(&editor, "editor")]).await;
    let read_only = editor.team(&[(&app, "viewer")]).await;
    let link = editor
        .create(json!({"url": "example.com", "workspace": team}))
        .await;
    let move_to = |workspace: Value| json!({"workspace": workspace, "title": "Moved"});
    editor
        .api_request(
            "PATCH",
            &link_route(&link),
            move_to(json!(editor.user.personal_workspace)),
        )
        .await
        .expect_status(403);
    app.api_request("PATCH", &link_route(&link), move_to(json!(read_only)))
        .await
        .expect_status(403);
    app.api_request(
        "PATCH",
        &link_route(&link),
        move_to(json!(editor.user.personal_workspace)),
    )
    .await
    .expect_invalid_field("workspace");
    assert_eq!(app.get(&link_route(&link)).await["title"], Value::Null);
}
