//! A bug or damaged data is a 500 whose cause is in the log, under the id of its request.
//! `failures.rs` and `unwritable.rs` have the 503s of a database that is away.

use crate::support::database::on_both_databases;
use crate::support::{Page, Server, Site};

on_both_databases!(
    a_row_that_does_not_decode_is_a_logged_500,
    a_statement_that_is_wrong_is_a_logged_500,
);

/// Checks that the response is a 500, and that only the log names its cause.
#[track_caller]
fn assert_logged_500(server: &Server, response: &Page, cause: &str) {
    assert_eq!(response.status, 500, "{}", response.html);
    assert!(!response.html.contains(cause), "{}", response.html);

    let request_id = response.header("x-request-id");
    assert_eq!(request_id.len(), 16);
    let log = server.log();
    let lines: Vec<&str> = log
        .lines()
        .filter(|line| line.contains(request_id))
        .collect();
    let [line] = lines[..] else {
        panic!("expected one line with {request_id} in {log}");
    };
    assert!(line.contains("ERROR") && line.contains(cause), "{line}");
}

async fn a_row_that_does_not_decode_is_a_logged_500(site: Site) {
    let key = site.add_admin();
    site.add_link("damaged");
    site.database
        .execute(r#"UPDATE links SET options = '{"confirm": 7}'"#)
        .await;
    let server = site.serve(&[]);
    let browser = server.signed_in();
    let cause = "expected a boolean";

    let from_api = browser.call_api(&key, "GET", "/api/v1/links/1", "");
    assert_logged_500(&server, &from_api, cause);
    assert!(from_api.html.contains(r#""code":"internal""#));

    assert_logged_500(&server, &browser.get("/-/links/1"), cause);
    // A form runs in a task of its own, which must stay in the request's span.
    let from_form = browser.post(
        "/-/links/1/edit?once=0123456789abcdef0123456789abcdef",
        &[("title", "New")],
    );
    assert_logged_500(&server, &from_form, cause);

    assert_eq!(browser.get("/damaged").status, 500);
}

async fn a_statement_that_is_wrong_is_a_logged_500(site: Site) {
    let key = site.add_admin();
    site.add_link("one");
    let server = site.serve(&["--log-format", "json"]);
    site.database
        .execute("ALTER TABLE link_edits RENAME TO elsewhere")
        .await;

    let response = server
        .browser()
        .call_api(&key, "GET", "/api/v1/links/1/history", "");
    assert_logged_500(&server, &response, "link_edits");
}
