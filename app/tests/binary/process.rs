//! How the server process starts and stops, and what it logs.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::support::database::{Engine, on_both_databases};
use crate::support::{OWNER, PASSWORD, Server, Site, start, wait_until};

on_both_databases!(
    sigterm_finishes_requests_and_stores_pending_clicks,
    a_database_of_a_newer_release_is_refused_untouched,
    a_second_server_cannot_take_the_data_directory,
    logs_are_structured_and_hold_no_secret_or_ip_address,
);

#[tokio::test]
async fn with_no_configuration_it_creates_sqlite_and_prints_a_set_up_link() {
    let site = start(Engine::Sqlite).await;
    let server = Server::start(site.command().env_clear());
    wait_until("the set-up link is printed", || {
        server
            .printed()
            .contains(&format!("{}/-/setup?token=", server.origin))
    });
    assert!(
        server
            .printed()
            .contains(&format!("{}/-/links", server.origin))
    );
    assert!(site.database.folder.path().join("data/duan.db").is_file());
}

async fn sigterm_finishes_requests_and_stores_pending_clicks(site: Site) {
    let mut server = site.add_owner().add_link("a").serve(&[]);
    let key = site.output(&format!("key add {OWNER}"));
    let body = r#"{"url": "example.com"}"#;
    // This request sends its body only after SIGTERM. "100 Continue" shows that it is being
    // handled.
    let mut slow = TcpStream::connect(server.origin.trim_start_matches("http://")).unwrap();
    let head = format!(
        "Host: x\r\nAuthorization: Bearer {key}\r\nExpect: 100-continue\r\nContent-Length: {}",
        body.len()
    );
    write!(slow, "POST /api/v1/links HTTP/1.1\r\n{head}\r\n\r\n").unwrap();
    slow.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()])
        .unwrap();

    let browser = server.browser();
    for _ in 0..50 {
        assert_eq!(browser.get("/a").status, 302);
    }
    server.send_sigterm();
    wait_until("the server is stopping", || {
        server.log().contains("stopping")
    });
    let mut response = String::new();
    slow.write_all(body.as_bytes()).unwrap();
    slow.read_to_string(&mut response).unwrap();
    assert!(response.starts_with("HTTP/1.1 201"), "{response}");

    assert!(server.wait().success());
    assert_eq!(site.clicks(), 50);
    let journals = site.database.folder.path().join("data/journal");
    let journal = journals.read_dir().unwrap().next().unwrap().unwrap().path();
    assert_eq!(
        journal.read_dir().unwrap().count(),
        0,
        "no IP address stays on disk"
    );
}

async fn a_database_of_a_newer_release_is_refused_untouched(site: Site) {
    site.add_owner();
    site.database
        .execute("UPDATE _sqlx_migrations SET version = 9999 WHERE version = 1")
        .await;
    let migrations = site
        .database
        .query_number("SELECT COUNT(*) FROM _sqlx_migrations")
        .await;
    for arguments in [
        "serve --listen 127.0.0.1:0",
        "user add new@example.com --password-stdin",
        "link list",
    ] {
        assert!(
            site.failure(arguments).contains("newer release"),
            "{arguments}"
        );
    }
    assert_eq!(
        site.database
            .query_number("SELECT COUNT(*) FROM _sqlx_migrations")
            .await,
        migrations
    );
    assert_eq!(
        site.database
            .query_number("SELECT COUNT(*) FROM users")
            .await,
        1
    );
}

async fn a_second_server_cannot_take_the_data_directory(site: Site) {
    let server = site.serve(&[]);
    // The second server must not try to upgrade what looks like an earlier release's database.
    site.database
        .execute("DELETE FROM _sqlx_migrations WHERE version > 1")
        .await;
    assert!(
        site.failure("serve --listen 127.0.0.1:0")
            .contains("another Duan server")
    );
    let taken = server.origin.trim_start_matches("http://");
    assert!(
        site.failure(&format!("serve --listen {taken}"))
            .contains(&format!("cannot listen on {taken}"))
    );
}

async fn logs_are_structured_and_hold_no_secret_or_ip_address(site: Site) {
    let mut server = site.serve(&[
        "--log-level",
        "debug",
        "--log-format",
        "json",
        "--trusted-proxies",
        "127.0.0.1",
    ]);
    let token = server.wait_for_setup_token();
    let browser = server.browser();
    browser.get(&format!("/-/setup?token={token}"));
    browser.submit(
        "/-/setup",
        &[("token", &token), ("email", OWNER), ("password", PASSWORD)],
    );
    let key = site.add_link("a").output(&format!("key add {OWNER}"));
    for path in ["/a", "/unknown", "/api/v1/links"] {
        browser.send(
            "GET",
            path,
            &[
                ("x-forwarded-for", "203.0.113.7"),
                ("authorization", &format!("Bearer {key}")),
            ],
            "",
        );
    }
    server.send_sigterm();
    server.wait();

    let log = server.log();
    assert!(log.contains("\"route\":\"/-/setup\""), "{log}");
    assert!(
        log.lines()
            .all(|line| serde_json::from_str::<serde_json::Value>(line).is_ok()),
        "{log}"
    );
    assert!(
        ![&token, PASSWORD, &key, "203.0.113.7"]
            .iter()
            .any(|secret| log.contains(secret)),
        "{log}"
    );
}
