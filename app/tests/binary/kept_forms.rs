//! What was typed into a form survives the end of its author's session. The sign-in pages carry it
//! in the hidden field `kept`, and offer to send it once the same user has signed in.

use crate::repeats::pairing_code;
use crate::support::database::on_both_databases;
use crate::support::{Browser, OWNER, PASSWORD, Page, Site};

on_both_databases!(
    an_edit_is_kept_through_both_steps_of_signing_in,
    a_form_is_never_sent_as_another_user,
    a_bare_press_is_refused_and_not_kept
);

const EDIT: &str = "/-/links/1/edit";

/// Posts one step of signing in, together with the page's `kept` field, and follows a 307 as a
/// browser does.
fn post_step(browser: &Browser, page: &Page, route: &str, fields: &[(&str, &str)]) -> Page {
    let fields = [fields, &[("kept", page.value("kept"))]].concat();
    let response = browser.post(&page.action(route), &fields);
    if response.status == 307 {
        browser.post(response.header("location"), &fields)
    } else {
        response
    }
}

/// Posts the password step of signing in from `page`.
fn sign_in(browser: &Browser, page: &Page, email: &str, password: &str) -> Page {
    post_step(
        browser,
        page,
        "/-/login",
        &[("email", email), ("password", password)],
    )
}

async fn an_edit_is_kept_through_both_steps_of_signing_in(site: Site) {
    let server = site.add_owner().add_link("a").serve(&[]);
    let browser = server.signed_in();
    let recovery_page = browser.submit(
        "/-/settings/two-factor",
        &[("intent", "on"), ("code", &pairing_code(&browser))],
    );
    let action = browser.get(EDIT).action(EDIT);
    // Deleting the rows ends every session.
    site.database.execute("DELETE FROM logins").await;

    let typed = [
        ("url", "https://example.com/new"),
        ("slug", "a"),
        ("title", "春 at length"),
    ];
    let page = browser.post_multipart(&action, &typed);
    assert!(page.html.contains("You were signed out"), "{page:?}");
    let page = sign_in(&browser, &page, OWNER, "a typing error");
    let page = sign_in(&browser, &page, OWNER, PASSWORD);
    let page = post_step(&browser, &page, "/-/login/code", &[("code", "000")]);
    let page = post_step(
        &browser,
        &page,
        "/-/login/code",
        &[("code", recovery_page.secret().lines().next().unwrap())],
    );

    let kept = typed.map(|(name, _)| (name, page.value(name)));
    assert_eq!(kept, typed);
    assert_eq!(
        browser.get("/a").header("location"),
        "https://example.com/a",
        "it waits for a press"
    );
    assert!(
        browser
            .submit(&page.action(EDIT), &kept)
            .html
            .contains("春 at length")
    );
    assert_eq!(
        browser.get("/a").header("location"),
        "https://example.com/new"
    );
}

async fn a_form_is_never_sent_as_another_user(site: Site) {
    site.add_owner()
        .output("user add other@example.com --password-stdin");
    let server = site.serve(&[]);
    let browser = server.signed_in();
    let action = browser.get("/-/settings").action("/-/settings");
    browser.sign_in("other@example.com", PASSWORD);

    let page = browser.post(&action, &[("time_zone", "Asia/Kathmandu")]);
    let page = sign_in(&browser, &page, "other@example.com", PASSWORD);
    assert!(
        page.status == 403 && page.html.contains("another account"),
        "{page:?}"
    );
    assert_eq!(
        site.database
            .query_number("SELECT COUNT(time_zone) FROM users")
            .await,
        0
    );

    let planted = server
        .browser()
        .get(&format!("/-/login?kept={}", page.value("kept")));
    assert!(
        !planted.html.contains("name=\"kept\""),
        "a URL cannot bring a form along"
    );

    // The author signs in from another tab, and goes on in this one.
    browser.sign_in(OWNER, PASSWORD);
    assert_eq!(
        post_step(&browser, &page, "/-/login/resume", &[]).value("time_zone"),
        "Asia/Kathmandu"
    );
}

async fn a_bare_press_is_refused_and_not_kept(site: Site) {
    let server = site.add_owner().add_link("a").serve(&[]);
    let browser = server.signed_in();
    let action = browser
        .get("/-/links/delete?id=1")
        .action("/-/links/delete");
    // Deleting the rows ends every session.
    site.database.execute("DELETE FROM logins").await;

    let page = browser.post(&action, &[("id", "1")]);

    assert!(
        page.html.contains("nothing was changed") && !page.html.contains("name=\"kept\""),
        "{page:?}"
    );
    assert_eq!(browser.get("/a").status, 302);
}
