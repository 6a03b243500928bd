//! First-time set-up, signing in and out, sessions, API keys, and the guards around pages.

use crate::support::database::on_both_databases;
use crate::support::{OWNER, PASSWORD, Site};

on_both_databases!(
    the_set_up_link_works_once,
    a_signed_out_visitor_signs_in_and_returns_to_this_site_only,
    signing_out_or_changing_the_password_ends_sessions,
    guessing_is_throttled_unless_limits_are_off,
    cross_site_posts_are_refused,
    cookies_follow_the_public_url,
    a_key_is_shown_once_and_can_be_revoked,
    a_session_can_be_ended_from_another,
);

async fn the_set_up_link_works_once(site: Site) {
    let server = site.serve(&[]);
    let token = server.wait_for_setup_token();
    let browser = server.browser();
    let set_up = |token: &str, email: &str, password: &str| {
        browser.post(
            "/-/setup",
            &[("token", token), ("email", email), ("password", password)],
        )
    };

    assert_eq!(browser.get("/-/setup").status, 403);
    assert_eq!(set_up("a guess", OWNER, PASSWORD).status, 403);
    let refused = set_up(&token, OWNER, "short");
    assert!(refused.error_at("password").contains('8') && refused.value("email") == OWNER);
    assert_eq!(set_up(&token, OWNER, PASSWORD).status, 303);
    assert!(browser.is_signed_in());
    assert_eq!(set_up(&token, "second@example.com", PASSWORD).status, 403);
    assert!(
        site.output("user list")
            .starts_with("owner@example.com\tadmin\t")
    );

    drop(server);
    assert!(!site.serve(&[]).printed().contains("token="));
}

async fn a_signed_out_visitor_signs_in_and_returns_to_this_site_only(site: Site) {
    let server = site.add_owner().serve(&[]);
    let browser = server.browser();
    assert_eq!(browser.get("/").header("location"), "/-/links");
    for path in [
        "/-/links",
        "/-/links/1",
        "/-/links/1/qr",
        "/-/links/1/qr.png",
        "/-/links/1/edit",
        "/-/qr",
        "/-/settings",
    ] {
        assert!(
            browser.get(path).header("location").starts_with("/-/login"),
            "{path}"
        );
    }
    let sign_in_page = browser.get(browser.get("/-/links?q=a").header("location"));
    for (next, landing) in [
        (sign_in_page.value("next"), "/-/links?q=a"),
        ("https://example.com", "/-/links"),
        ("//example.com", "/-/links"),
    ] {
        let response = browser.post(
            "/-/login",
            &[("email", OWNER), ("password", PASSWORD), ("next", next)],
        );
        assert_eq!(
            (response.status, response.header("location")),
            (303, landing)
        );
    }

    let page = browser.get("/-/links");
    let policy = page.header("content-security-policy");
    assert!(
        policy.starts_with("default-src 'none'")
            && policy.contains("frame-ancestors 'none'")
            && !policy.contains("unsafe-inline")
    );
    assert_eq!(page.header("cache-control"), "no-store");
}

async fn signing_out_or_changing_the_password_ends_sessions(site: Site) {
    let server = site.add_owner().serve(&[]);
    let here = server.signed_in();
    let elsewhere = server.signed_in();
    let change = |current: &str| {
        here.post(
            "/-/settings/password",
            &[
                ("current_password", current),
                ("new_password", "a new password"),
            ],
        )
    };
    change("a guess").error_at("current_password");
    assert!(elsewhere.is_signed_in());

    let stolen_cookie = here.clone();
    assert_eq!(change(PASSWORD).status, 303);
    assert!(here.is_signed_in() && !elsewhere.is_signed_in() && !stolen_cookie.is_signed_in());
    assert_eq!(elsewhere.sign_in(OWNER, PASSWORD).status, 422);

    let cookie_before_sign_in = here.clone();
    here.sign_in(OWNER, "a new password");
    let stolen_cookie = here.clone();
    assert!(stolen_cookie.is_signed_in() && !cookie_before_sign_in.is_signed_in());
    here.post("/-/logout", &[]);
    assert!(!stolen_cookie.is_signed_in());
}

async fn guessing_is_throttled_unless_limits_are_off(site: Site) {
    site.add_owner();
    for (limits, status) in [("on", 429), ("off", 303)] {
        let server = site.serve(&["--rate-limits", limits]);
        for _ in 0..10 {
            assert_eq!(server.browser().sign_in(OWNER, "a guess").status, 422);
        }
        let response = server.browser().sign_in(OWNER, PASSWORD);
        assert_eq!(response.status, status);
        let has_retry_after = !response.header("retry-after").is_empty();
        assert_eq!(has_retry_after, status == 429);
    }
}

async fn cross_site_posts_are_refused(site: Site) {
    let server = site.add_owner().serve(&[]);
    let browser = server.signed_in();
    for header in [
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
        ("origin", "https://example.com"),
        ("origin", "null"),
    ] {
        for path in ["/-/links", "/-/login", "/-/logout", "/-/settings/keys"] {
            let response = browser.send("POST", path, &[header], "url=example.com");
            assert!(
                response.status == 403 && response.html.contains("another site"),
                "{path} {header:?}"
            );
        }
    }
    assert_eq!(site.output("link list"), "");
    assert_eq!(
        browser
            .send(
                "POST",
                "/-/links",
                &[("origin", &server.origin)],
                "url=example.com"
            )
            .status,
        303
    );
}

async fn cookies_follow_the_public_url(site: Site) {
    site.add_owner();
    for (public_url, sub_path) in [
        ("http://short.example", ""),
        ("https://example.com/s", "/s"),
    ] {
        let server = site.serve(&["--public-url", public_url]);
        let browser = server.browser();
        let response = browser.post(
            &format!("{sub_path}/-/login"),
            &[("email", OWNER), ("password", PASSWORD)],
        );
        let cookie = response.header("set-cookie");
        assert!(
            cookie.contains("HttpOnly")
                && cookie.contains("SameSite=Lax")
                && cookie.contains(&format!("Path={sub_path}/-;"))
        );
        assert_eq!(cookie.contains("Secure"), public_url.starts_with("https"));

        let page = browser.get(response.header("location"));
        let urls = ["href=\"", "src=\"", "action=\""]
            .into_iter()
            .flat_map(|attribute| page.html.split(attribute).skip(1))
            .filter(|url| !url.starts_with('#'));
        for url in urls {
            assert!(url.starts_with(&format!("{sub_path}/-/")), "{url:.60}");
        }
        assert_eq!(
            browser
                .get(page.between("rel=\"stylesheet\" href=\"", "\""))
                .status,
            200
        );
    }
}

async fn a_key_is_shown_once_and_can_be_revoked(site: Site) {
    let server = site.add_owner().serve(&[]);
    let browser = server.signed_in();
    let page = browser.submit("/-/settings/keys", &[("name", "Script")]);
    let key = page.secret();
    let status_with_key = || browser.call_api(key, "GET", "/api/v1/stats", "").status;
    assert_eq!(status_with_key(), 200);
    assert_eq!(
        browser.get("/api/v1/stats").status,
        401,
        "a session is no key"
    );
    assert!(!browser.get("/-/settings").html.contains(key));
    browser.submit(
        "/-/settings/keys/revoke",
        &[("key_id", page.value("key_id"))],
    );
    assert_eq!(status_with_key(), 401);
}

async fn a_session_can_be_ended_from_another(site: Site) {
    let server = site.add_owner().serve(&[]);
    let here = server.signed_in();
    let first = server.signed_in();
    let second = server.signed_in();
    let page = here.get("/-/settings");
    assert_eq!(page.html.matches("Firefox · Linux").count(), 3);
    // The first form that ends one session holds that session's id in its next field.
    let rest_of_form = page.between("value=\"one\"", "<button");
    let from_id = rest_of_form.split("value=\"").nth(1).unwrap();
    let id = from_id.split('"').next().unwrap();
    here.submit("/-/settings/logins", &[("intent", "one"), ("subject", id)]);
    assert!(first.is_signed_in() != second.is_signed_in());
    here.submit("/-/settings/logins", &[("intent", "all")]);
    assert!(here.is_signed_in() && !first.is_signed_in() && !second.is_signed_in());
}
