//! Spaces at the ends of a link's password are invisible, so they must not lock anyone out.

use argon2::Argon2;
use argon2::password_hash::PasswordHasher;
use serde_json::json;

use crate::support::database::on_both_databases;
use crate::support::{App, BROWSER, link_route};

on_both_databases!(
    spaces_at_the_ends_do_not_count,
    a_stored_hash_that_includes_a_space_still_opens
);

/// Posts a form-encoded password, in which `+` is a space, to `/a` and returns the status.
async fn submit_password(app: &App, password: &str) -> u16 {
    app.send(
        "POST",
        "/a",
        &[("user-agent", BROWSER)],
        format!("password={password}"),
    )
    .await
    .status
}

async fn spaces_at_the_ends_do_not_count(app: App) {
    let link = app
        .create(json!({"url": "example.com", "slug": "a", "password": "open sesame "}))
        .await;
    for password in ["open+sesame", "open+sesame+", "+open+sesame"] {
        assert_eq!(submit_password(&app, password).await, 303, "{password}");
    }
    assert_eq!(submit_password(&app, "opensesame").await, 422);
    app.api_request(
        "PATCH",
        &link_route(&link),
        json!({"password": "          "}),
    )
    .await
    .expect_invalid_field("password");
}

async fn a_stored_hash_that_includes_a_space_still_opens(app: App) {
    app.create_link("a").await;
    let hash = Argon2::default().hash_password(b"open sesame ").unwrap();
    let options = json!({"password_hash": hash.to_string()});
    app.database
        .execute(&format!("UPDATE links SET options = '{options}'"))
        .await;
    assert_eq!(submit_password(&app, "open+sesame+").await, 303);
    assert_eq!(submit_password(&app, "wrong+guess+").await, 422);
}
