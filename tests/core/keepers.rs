//! Each webhook and each public share of statistics has a keeper: the member who is responsible for
//! it. When the keeper leaves or loses the right to it, it pauses until an owner resumes it.

use duan_core::accounts::{keepers, workspaces};
use duan_core::links;
use duan_core::model::accounts::Actor;
use duan_core::model::clicks::Subject;
use duan_core::stats::shares;
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, MailServer, Receiver, text};
use crate::webhooks::deliver_messages;

on_both_databases!(
    every_way_of_going_pauses_what_the_member_kept,
    events_wait_without_using_retries_until_an_owner_resumes,
    a_share_pauses_when_its_link_moves_beyond_its_keeper,
    what_is_paused_comes_a_page_at_a_time,
    the_remaining_owners_are_mailed,
);

/// Returns the app's user as acting in the team's workspace.
async fn actor_in(app: &App, team: &str) -> Actor {
    workspaces::enter(&app.duan, app.user.actor(), team.parse().unwrap())
        .await
        .unwrap()
}

/// Makes the subject's statistics public, and returns the share's token.
async fn create_share(app: &App, actor: Actor, subject: &Subject) -> String {
    shares::create(&app.duan, actor, subject).await.unwrap();
    shares::find_by_subject(&app.duan, subject)
        .await
        .unwrap()
        .unwrap()
        .token
}

/// Makes the statistics of a tag in the team public, and returns the share's token.
async fn share_tag(app: &App, team: &str, tag: &str) -> String {
    let actor = actor_in(app, team).await;
    create_share(app, actor, &Subject::of_workspace(actor, tag)).await
}

/// Returns whether the share with this token can be viewed.
async fn is_open(app: &App, token: &str) -> bool {
    shares::find_by_token(&app.duan, token).await.is_ok()
}

/// Adds a webhook to the team, with the app's user as its keeper.
async fn add_webhook(app: &App, team: &str, receiver: &Receiver) -> Value {
    let fields = json!({"url": receiver.origin, "events": ["link.created", "clicks"]});
    app.api_request("POST", &format!("/webhooks?workspace={team}"), fields)
        .await
        .expect_status(201)
}

async fn every_way_of_going_pauses_what_the_member_kept(app: App) {
    let app = app.with_outbound_requests().await;
    let admin = app.admin().await;
    let receiver = Receiver::start().await;
    for way in [
        "removed",
        "left",
        "editor",
        "viewer",
        "suspended",
        "deleted",
    ] {
        let member = app.as_new_user(&format!("{way}@example.com")).await;
        let team = app.team(&[(&member, "owner")]).await;
        add_webhook(&member, &team, &receiver).await;
        add_webhook(&app, &team, &receiver).await;
        let members_share = share_tag(&member, &team, "theirs").await;
        let owners_share = share_tag(&app, &team, "ours").await;

        let member_route = format!("/workspaces/{team}/members/{}", member.user.id);
        let user_route = format!("/admin/users/{}", member.user.id);
        match way {
            "removed" => app
                .api_request("DELETE", &member_route, "")
                .await
                .expect_status(204),
            "left" => member
                .api_request("DELETE", &member_route, "")
                .await
                .expect_status(204),
            "suspended" => admin
                .api_request("PATCH", &user_route, json!({"suspended": true}))
                .await
                .expect_status(200),
            "deleted" => admin
                .api_request("DELETE", &user_route, "")
                .await
                .expect_status(204),
            role => app
                .api_request("PATCH", &member_route, json!({"role": role}))
                .await
                .expect_status(200),
        };
        let webhooks = app.get(&format!("/webhooks?workspace={team}")).await;
        let members_webhook = &webhooks["items"][0];
        let owners_webhook = &webhooks["items"][1];
        assert_eq!(members_webhook["status"], "paused", "{way}");
        assert_eq!(owners_webhook["status"], "active", "{way}");
        // An editor may share statistics, but only an owner may have a webhook.
        assert_eq!(
            is_open(&app, &members_share).await,
            way == "editor",
            "{way}"
        );
        assert!(is_open(&app, &owners_share).await, "{way}");

        shares::resume(&app.duan, actor_in(&app, &team).await, &members_share)
            .await
            .unwrap();
        assert!(is_open(&app, &members_share).await, "{way}");
    }
}

async fn events_wait_without_using_retries_until_an_owner_resumes(app: App) {
    let app = app.with_outbound_requests().await;
    let member = app.stranger().await;
    let editor = app.as_new_user("editor@example.com").await;
    let team = app.team(&[(&member, "owner"), (&editor, "editor")]).await;
    let receiver = Receiver::start().await;
    let webhook = add_webhook(&member, &team, &receiver).await;
    assert_eq!(webhook["created_by"], member.user.id.to_string());
    app.api_request(
        "DELETE",
        &format!("/workspaces/{team}/members/{}", member.user.id),
        "",
    )
    .await
    .expect_status(204);

    app.create(json!({"url": "example.com", "slug": "a", "workspace": team}))
        .await;
    app.visit("a").await;
    app.count_clicks().await;
    for month in ["06", "07"] {
        app.set_time(&format!("2029-{month}-02T12:00:00Z"));
        duan_core::admin::clean_up(&app.duan).await.unwrap();
        assert!(deliver_messages(&app, &receiver).await.is_empty());
    }

    let webhook_route = format!("/webhooks/{}", text(&webhook["id"]));
    let resume = format!("{webhook_route}/resume?workspace={team}");
    editor
        .api_request("POST", &resume, "")
        .await
        .expect_status(403);
    member
        .api_request("POST", &format!("{webhook_route}/resume"), "")
        .await
        .expect_status(404);
    let resumed = app
        .api_request("POST", &resume, "")
        .await
        .expect_status(200);
    assert_eq!(resumed["status"], "active");
    assert_eq!(resumed["created_by"], app.user.id.to_string());
    assert_eq!(deliver_messages(&app, &receiver).await.len(), 2);
    let log = app
        .get(&format!("{webhook_route}/deliveries?workspace={team}"))
        .await;
    for (index, event) in ["clicks", "link.created"].into_iter().enumerate() {
        assert_eq!(log["items"][index]["event"], event);
        assert_eq!(log["items"][index]["attempts"], 1);
    }
}

async fn a_share_pauses_when_its_link_moves_beyond_its_keeper(app: App) {
    let editor = app.stranger().await;
    let team = app.team(&[(&editor, "editor")]).await;
    let other_team = app.team(&[]).await;
    for (keeper, stays_open) in [(&app, true), (&editor, false)] {
        let link = app
            .create(json!({"url": "example.com", "workspace": team, "reuse": false}))
            .await;
        let actor = actor_in(keeper, &team).await;
        let found = links::find(&app.duan, actor, text(&link["id"]).parse().unwrap())
            .await
            .unwrap();
        let token = create_share(&app, actor, &Subject::of_link(&found)).await;
        app.edit(&link, json!({"workspace": other_team})).await;
        assert_eq!(is_open(&app, &token).await, stays_open);
        let in_old_team = actor_in(&app, &team).await;
        assert!(
            shares::resume(&app.duan, in_old_team, &token)
                .await
                .is_err()
        );
    }
}

async fn what_is_paused_comes_a_page_at_a_time(app: App) {
    let editor = app.stranger().await;
    let team = app.team(&[(&editor, "editor")]).await;
    let mut tokens = Vec::new();
    for number in 0..55 {
        tokens.push(share_tag(&editor, &team, &format!("tag{number}")).await);
    }
    let owner = actor_in(&app, &team).await;
    let at_risk = keepers::by_member(&app.duan, owner)
        .await
        .unwrap()
        .remove(&editor.user.id)
        .unwrap();
    assert_eq!(at_risk.listed.len(), 20);
    assert_eq!(at_risk.unlisted_count, 35);

    app.api_request(
        "DELETE",
        &format!("/workspaces/{team}/members/{}", editor.user.id),
        "",
    )
    .await
    .expect_status(204);
    let first = keepers::list_paused(&app.duan, owner, "").await.unwrap();
    let second = keepers::list_paused(&app.duan, owner, first.next.as_deref().unwrap())
        .await
        .unwrap();
    assert_eq!(first.items.len(), 50);
    assert_eq!(second.next, None);
    let mut listed: Vec<String> = first
        .items
        .into_iter()
        .chain(second.items)
        .map(|item| item.handle)
        .collect();
    listed.sort();
    tokens.sort();
    assert_eq!(listed, tokens);
}

async fn the_remaining_owners_are_mailed(app: App) {
    let editor = app.stranger().await;
    let idle = app.as_new_user("idle@example.com").await;
    let team = app.team(&[(&editor, "editor"), (&idle, "editor")]).await;
    share_tag(&editor, &team, "client").await;
    let MailServer { mailer, transcript } = MailServer::start();
    let mailing = app.other_node(|config| config.mail = Some(mailer)).await;
    // Removes a member from the team, and returns all mail that has been sent so far.
    let remove = async |member: &App| {
        let member_route = format!("/workspaces/{team}/members/{}", member.user.id);
        mailing
            .api_request("DELETE", &member_route, "")
            .await
            .expect_status(204);
        transcript.lock().unwrap().clone()
    };
    assert_eq!(remove(&idle).await, "");
    let mail = remove(&editor).await;
    assert!(mail.contains("RCPT TO:<owner@example.com>"), "{mail}");
    assert!(
        mail.contains(&format!("https://short.example/-/workspaces/{team}/paused")),
        "{mail}"
    );
}
