//! Two-factor authentication: the second step of signing in, and the ways back in without it.

use totp_rs::{Builder, Secret};

use crate::support::database::on_both_databases;
use crate::support::{Browser, OWNER, PASSWORD, Server, Site};

on_both_databases!(
    each_code_works_once_and_guessing_is_throttled,
    an_admin_can_require_it,
    the_key_can_be_copied,
    turning_off_is_not_offered_while_it_is_required,
    a_reset_link_keeps_the_second_step_and_the_command_line_lifts_it,
);

const PAGE: &str = "/-/settings/two-factor";

/// The seconds for which an authenticator app shows one code.
const CODE_PERIOD_SECONDS: u64 = 30;

/// The codes that a user has after turning two-factor authentication on.
struct Codes {
    /// The authenticator's code that turned it on.
    used: String,
    /// The code that the authenticator shows next.
    next: String,
    recovery: Vec<String>,
}

/// Turns two-factor authentication on for this browser's user, after one attempt with a wrong code.
fn turn_on(browser: &Browser) -> Codes {
    let secret = Secret::try_from_base32(browser.get(PAGE).secret()).unwrap();
    let app = Builder::new().with_secret(secret).build().unwrap();
    browser
        .post(PAGE, &[("intent", "on"), ("code", "000")])
        .error_at("code");
    let now = jiff::Timestamp::now().as_second() as u64;
    let used = app.generate(now).to_string();
    let next = app.generate(now + CODE_PERIOD_SECONDS).to_string();
    let page = browser.submit(PAGE, &[("intent", "on"), ("code", &used)]);
    let recovery = page.secret().lines().map(str::to_owned).collect();
    Codes {
        used,
        next,
        recovery,
    }
}

/// Signs in from a new browser with the password and this code, and returns the status of the
/// second step.
fn sign_in(server: &Server, code: &str) -> u16 {
    let browser = server.browser();
    assert_eq!(
        browser.sign_in(OWNER, PASSWORD).header("location"),
        "/-/login/code"
    );
    assert!(!browser.is_signed_in());
    let status = browser.post("/-/login/code", &[("code", code)]).status;
    assert_eq!(browser.is_signed_in(), status == 303);
    status
}

async fn each_code_works_once_and_guessing_is_throttled(site: Site) {
    let server = site.add_owner().serve(&[]);
    let here = server.signed_in();
    let elsewhere = server.signed_in();
    let Codes {
        used,
        next,
        recovery,
    } = turn_on(&here);
    assert!(here.is_signed_in() && !elsewhere.is_signed_in());
    assert_eq!(
        server
            .browser()
            .post("/-/login/code", &[("code", &next)])
            .status,
        403
    );
    assert_eq!(
        [&used, &next, &next].map(|code| sign_in(&server, code)),
        [422, 303, 422]
    );
    assert_eq!(
        [&recovery[0].to_uppercase(), &recovery[0]].map(|code| sign_in(&server, code)),
        [303, 422]
    );

    let renewed = here.submit(PAGE, &[("intent", "renew"), ("code", &recovery[1])]);
    assert_eq!(sign_in(&server, &recovery[2]), 422);
    for _ in 0..6 {
        assert_eq!(sign_in(&server, "123"), 422);
    }
    assert_eq!(
        sign_in(&server, renewed.secret().lines().next().unwrap()),
        429
    );
}

async fn an_admin_can_require_it(site: Site) {
    let key = site.add_admin();
    let server = site.serve(&[]);
    let browser = server.signed_in();
    let policy = r#"{"require_two_factor": true}"#;
    let response = browser.call_api(&key, "PATCH", "/api/v1/admin/policy", policy);
    assert_eq!(response.status, 200);
    for response in [
        browser.get("/-/admin"),
        browser.post("/-/links", &[("url", "example.com")]),
        browser.post("/-/settings/keys", &[]),
    ] {
        assert_eq!(response.header("location"), PAGE);
    }
    let recovery = turn_on(&browser).recovery;
    assert!(browser.is_signed_in());
    browser.post(PAGE, &[("intent", "off"), ("code", &recovery[0])]);
    assert_eq!(browser.get("/-/links").header("location"), PAGE);
}

async fn the_key_can_be_copied(site: Site) {
    let server = site.add_owner().serve(&[]);
    let page = server.signed_in().get(PAGE);
    assert_eq!(page.between("data-copy=\"", "\""), page.secret());
}

async fn turning_off_is_not_offered_while_it_is_required(site: Site) {
    let key = site.add_admin();
    let server = site.serve(&[]);
    let browser = server.signed_in();
    turn_on(&browser);
    assert!(browser.get(PAGE).html.contains("Turn off"));

    let policy = r#"{"require_two_factor": true}"#;
    browser.call_api(&key, "PATCH", "/api/v1/admin/policy", policy);
    let page = browser.get(PAGE);
    assert!(!page.html.contains("Turn off"));
    assert!(page.html.contains("Set up another app"));
}

async fn a_reset_link_keeps_the_second_step_and_the_command_line_lifts_it(site: Site) {
    let key = site.add_admin();
    let server = site.serve(&[]);
    turn_on(&server.signed_in());
    let browser = server.browser();
    let reset = |token: &str| {
        browser.post(
            "/-/reset",
            &[("token", token), ("password", "a new password")],
        )
    };
    let reset_link = browser.call_api(&key, "POST", "/api/v1/admin/users/1/password-reset", "");
    assert_eq!(
        reset(reset_link.between("token=", "\"")).header("location"),
        "/-/login/code"
    );
    assert!(!browser.is_signed_in());

    let recovery_link = site.output(&format!("user recover {OWNER}"));
    let (_, token) = recovery_link.split_once("token=").unwrap();
    assert_eq!(reset(token).status, 303);
    assert_eq!(browser.get("/-/admin").status, 200);
}
