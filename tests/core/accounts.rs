//! User accounts, API keys, sign-in throttling, and isolation between workspaces.

use duan_core::accounts::{api_keys, check_password, setup, users};
use duan_core::http::client_address::ClientAddress;
use duan_core::links;

use crate::support::database::on_both_databases;
use crate::support::{App, PASSWORD, link_route};

on_both_databases!(
    no_one_can_see_or_change_anothers_link,
    a_key_works_until_its_owner_revokes_it,
    failed_sign_ins_are_throttled_alike_for_real_and_unknown_accounts,
    one_ip_address_cannot_try_many_accounts,
    an_email_address_has_one_account_in_any_case,
    of_racing_set_ups_one_makes_the_admin,
    api_calls_are_limited_and_redirects_are_not,
);

/// The default rate limit of the API.
const API_REQUESTS_PER_MINUTE: usize = 6000;

/// What a user is told when signing in fails.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct SignInFailure {
    status: u16,
    message: String,
}

/// Checks a password as a sign-in from `ip_address` would, and returns the user's email address.
async fn sign_in(
    app: &App,
    email: &str,
    password: &str,
    ip_address: &str,
) -> Result<String, SignInFailure> {
    let client = ClientAddress(ip_address.parse().unwrap());
    match check_password(&app.duan, email, password, client).await {
        Ok(user) => Ok(user.email),
        Err(error) => Err(SignInFailure {
            status: error.status().as_u16(),
            message: error.to_string(),
        }),
    }
}

async fn no_one_can_see_or_change_anothers_link(app: App) {
    let link = app
        .get(&link_route(&app.create_link("private").await))
        .await;
    let stranger = app.stranger().await;
    for (method, action) in [
        ("GET", ""),
        ("PATCH", ""),
        ("DELETE", ""),
        ("POST", "/expire"),
        ("GET", "/qr.png"),
        ("GET", "/qr.svg"),
    ] {
        stranger
            .api_request(
                method,
                &(link_route(&link) + action),
                r#"{"title": "Mine"}"#,
            )
            .await
            .expect_problem(404, "not_found", None);
    }
    assert!(stranger.slugs("q=private").await.is_empty());
    assert_eq!(stranger.get("/stats").await["links"], 0);

    let foreign_and_own_ids = [&link, &stranger.create_link("own").await]
        .map(|link| link["id"].as_str().unwrap().parse().unwrap());
    assert_eq!(
        links::delete(&app.duan, stranger.user.actor(), &foreign_and_own_ids)
            .await
            .unwrap(),
        1
    );
    assert_eq!(app.get(&link_route(&link)).await, link);
}

async fn a_key_works_until_its_owner_revokes_it(app: App) {
    let [key] = api_keys::list(&app.duan, app.user.actor())
        .await
        .unwrap()
        .try_into()
        .unwrap();
    assert!(app.key.starts_with(&key.hint) && key.hint.len() < 10);
    assert!(
        api_keys::revoke(&app.duan, app.stranger().await.user.actor(), key.id)
            .await
            .is_err()
    );
    app.get("/links").await;
    api_keys::revoke(&app.duan, app.user.actor(), key.id)
        .await
        .unwrap();
    app.api_request("GET", "/links", "")
        .await
        .expect_problem(401, "unauthenticated", None);
}

async fn failed_sign_ins_are_throttled_alike_for_real_and_unknown_accounts(app: App) {
    for _ in 0..11 {
        sign_in(&app, " Owner@Example.com", PASSWORD, "192.0.2.1")
            .await
            .unwrap();
    }
    let guess_twelve_times = async |email: &'static str| {
        let guesses = app.concurrently(12, async move |app, index| {
            sign_in(&app, email, "a guess", &format!("192.0.2.{index}")).await
        });
        let mut outcomes = guesses.await;
        outcomes.sort();
        outcomes
    };
    let for_real_account = guess_twelve_times("owner@example.com").await;
    let for_unknown_account = guess_twelve_times("nobody\0@example.com").await;
    assert_eq!(for_real_account, for_unknown_account);
    let statuses: Vec<u16> = for_real_account
        .iter()
        .map(|outcome| outcome.as_ref().unwrap_err().status)
        .collect();
    assert_eq!(statuses, [[422; 10].as_slice(), &[429; 2]].concat());

    assert_eq!(
        sign_in(&app, "owner@example.com", PASSWORD, "192.0.2.99")
            .await
            .unwrap_err()
            .status,
        429
    );
    app.set_time("2029-06-01T12:05:00Z");
    sign_in(&app, "owner@example.com", PASSWORD, "192.0.2.99")
        .await
        .unwrap();
}

async fn one_ip_address_cannot_try_many_accounts(app: App) {
    // The IPv6 addresses of one /64 network count as one client.
    for index in 0..30 {
        let attempt = sign_in(
            &app,
            &format!("user{index}@example.com"),
            "a guess",
            &format!("2001:db8::{index}"),
        )
        .await;
        assert_eq!(attempt.unwrap_err().status, 422);
    }
    assert_eq!(
        sign_in(&app, "owner@example.com", PASSWORD, "2001:db8::ff")
            .await
            .unwrap_err()
            .status,
        429
    );
    sign_in(&app, "owner@example.com", PASSWORD, "2001:db8:0:1::1")
        .await
        .unwrap();
}

async fn an_email_address_has_one_account_in_any_case(app: App) {
    for (email, password, field) in [
        ("OWNER@example.com", PASSWORD, "email"),
        ("no address", PASSWORD, "email"),
        ("new@example.com", "7 chars", "password"),
        ("new@example.com", &"x".repeat(1025), "password"),
    ] {
        let is_admin = false;
        assert_eq!(
            users::add(&app.duan, email, password, is_admin)
                .await
                .unwrap_err()
                .field(),
            Some(field)
        );
    }
    assert_eq!(
        app.database
            .query_number("SELECT COUNT(*) FROM workspaces")
            .await,
        1
    );
    assert_eq!(
        app.database
            .query_number("SELECT COUNT(*) FROM users WHERE password_hash LIKE '$argon2id$%'")
            .await,
        1
    );
}

async fn of_racing_set_ups_one_makes_the_admin(app: App) {
    assert_eq!(setup::issue_token(&app.duan).await.unwrap(), None);
    app.database
        .execute("DELETE FROM api_keys; DELETE FROM users")
        .await;
    let tokens = [
        setup::issue_token(&app.duan).await.unwrap().unwrap(),
        setup::issue_token(&app.duan).await.unwrap().unwrap(),
    ];
    assert!(
        setup::create_first_admin(&app.duan, "a guess", "a@example.com", PASSWORD)
            .await
            .is_err()
    );
    assert!(
        setup::create_first_admin(&app.duan, &tokens[0], "a@example.com", "short")
            .await
            .is_err()
    );

    app.concurrently(4, |app, index| {
        let token = tokens[index % 2].clone();
        async move {
            setup::create_first_admin(&app.duan, &token, &format!("{index}@example.com"), PASSWORD)
                .await
        }
    })
    .await;
    let [admin] = users::all(&app.duan).await.unwrap().try_into().unwrap();
    assert!(admin.is_admin);
}

async fn api_calls_are_limited_and_redirects_are_not(app: App) {
    app.create_link("a").await;
    // Creating the link was the first request.
    for _ in 1..API_REQUESTS_PER_MINUTE {
        api_keys::authenticate(&app.duan, &app.key).await.unwrap();
    }
    let response = app.api_request("GET", "/links", "").await;
    response.expect_problem(429, "rate_limited", None);
    assert_eq!(response.header("retry-after"), "60");
    assert_eq!(app.visit("a").await.status, 302);
    app.set_time("2029-06-01T12:01:00Z");
    app.get("/links").await;
}
