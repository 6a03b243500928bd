//! A valid invitation stays valid, whatever happens to other invitations and to the inviter.

use duan_core::accounts::{invitations, users};
use duan_core::clients::mail::Mailer;
use duan_core::model::accounts::{Invitation, User};
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, PASSWORD, column, invitation_token};

on_both_databases!(
    an_admin_invitation_outlasts_joining_a_team_first,
    an_admin_invitation_does_not_overrule_a_later_demotion,
    an_invitation_whose_mail_fails_replaces_none,
    a_mistaken_role_is_withdrawn_even_if_the_mail_fails,
    a_demoted_admin_keeps_the_invitations_into_their_team,
);

const GUEST: &str = "guest@example.com";

/// Invites [`GUEST`] to become a site admin. Returns the ticket: the JSON with the invitation's
/// URL.
async fn invite_as_admin(admin: &App) -> Value {
    admin
        .api_request(
            "POST",
            "/admin/users",
            json!({"email": GUEST, "role": "admin"}),
        )
        .await
        .expect_status(201)
}

/// Invites an email address into a team, and returns the ticket.
async fn invite_into(owner: &App, team: &str, email: &str) -> Value {
    owner
        .api_request(
            "POST",
            &format!("/workspaces/{team}/invitations"),
            json!({"email": email}),
        )
        .await
        .expect_status(201)
}

/// Looks up a ticket's invitation, which fails if that is no longer valid.
async fn find_invitation(app: &App, ticket: &Value) -> duan_core::Result<Invitation> {
    invitations::by_token(&app.duan, invitation_token(ticket)).await
}

/// Accepts a ticket's invitation as someone who has no account yet.
async fn create_account(app: &App, ticket: &Value) -> User {
    let invitation = find_invitation(app, ticket).await.unwrap();
    invitations::open_account(&app.duan, &invitation, PASSWORD)
        .await
        .unwrap()
}

/// Sets the user's role on the site: `admin` or `user`.
async fn set_role(admin: &App, user: &User, role: &str) {
    admin
        .api_request(
            "PATCH",
            &format!("/admin/users/{}", user.id),
            json!({"role": role}),
        )
        .await
        .expect_status(200);
}

/// Starts another node, whose mail server hangs up on every connection.
async fn with_broken_mail(app: &App) -> App {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("smtp://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((connection, _)) = listener.accept().await {
            drop(connection);
        }
    });
    let mailer = Mailer::new(&url, Mailer::parse_sender("links@example.com").unwrap()).unwrap();
    app.other_node(|config| config.mail = Some(mailer)).await
}

async fn an_admin_invitation_outlasts_joining_a_team_first(app: App) {
    let admin = app.admin().await;
    let team = admin.team(&[]).await;
    let admin_ticket = invite_as_admin(&admin).await;
    let team_ticket = invite_into(&admin, &team, GUEST).await;
    let guest = create_account(&app, &team_ticket).await;

    let invitation = find_invitation(&app, &admin_ticket).await.unwrap();
    invitations::accept(&app.duan, &guest, &invitation)
        .await
        .unwrap();

    let guest = users::by_email(&app.duan, GUEST).await.unwrap().unwrap();
    assert!(guest.is_admin);
    let members = admin.get(&format!("/workspaces/{team}/members")).await;
    assert_eq!(column(&members, "email"), ["admin@example.com", GUEST]);
    assert!(find_invitation(&app, &admin_ticket).await.is_err());
}

async fn an_admin_invitation_does_not_overrule_a_later_demotion(app: App) {
    let admin = app.admin().await;
    let team = admin.team(&[]).await;
    let admin_ticket = invite_as_admin(&admin).await;
    let team_ticket = invite_into(&admin, &team, GUEST).await;
    let guest = create_account(&app, &team_ticket).await;

    set_role(&admin, &guest, "admin").await;
    set_role(&admin, &guest, "user").await;

    assert!(find_invitation(&app, &admin_ticket).await.is_err());
}

async fn an_invitation_whose_mail_fails_replaces_none(app: App) {
    let admin = app.admin().await;
    let member = app.stranger().await;
    let team = app.team(&[]).await;
    let team_ticket = invite_into(&app, &team, &member.user.email).await;
    let admin_ticket = invite_as_admin(&admin).await;

    let route = format!("/workspaces/{team}/invitations");
    let owner_node = with_broken_mail(&app).await;
    owner_node
        .api_request("POST", &route, json!({"email": member.user.email}))
        .await
        .expect_invalid_field("email");
    // An admin gets the ticket even if the mail fails, and can hand it over in another way.
    let admin_node = with_broken_mail(&admin).await;
    let unmailed_ticket = invite_as_admin(&admin_node).await;

    assert_eq!(
        column(&app.get(&route).await, "email"),
        [member.user.email.as_str()]
    );
    for ticket in [&team_ticket, &admin_ticket, &unmailed_ticket] {
        assert!(find_invitation(&app, ticket).await.is_ok(), "{ticket}");
    }
    create_account(&app, &admin_ticket).await;
    assert!(find_invitation(&app, &unmailed_ticket).await.is_err());
}

async fn a_mistaken_role_is_withdrawn_even_if_the_mail_fails(app: App) {
    let admin = app.admin().await;
    let mistaken = invite_as_admin(&admin).await;

    with_broken_mail(&admin)
        .await
        .api_request("POST", "/admin/users", json!({"email": GUEST}))
        .await
        .expect_status(201);

    assert!(find_invitation(&app, &mistaken).await.is_err());
}

async fn a_demoted_admin_keeps_the_invitations_into_their_team(app: App) {
    let demoted = app.admin().await;
    set_role(&demoted, &app.user, "admin").await;
    let team = demoted.team(&[]).await;
    let team_ticket = invite_into(&demoted, &team, "member@example.com").await;
    let admin_ticket = invite_as_admin(&demoted).await;

    set_role(&app, &demoted.user, "user").await;

    assert!(find_invitation(&app, &admin_ticket).await.is_err());
    // Sign-up is closed, so this works only because an admin made the invitation.
    let member = create_account(&app, &team_ticket).await;
    assert!(!member.is_admin && !member.is_verified);
}
