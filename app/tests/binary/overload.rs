//! Slow, numerous or misbehaving clients neither shut visitors out nor grow the server's memory,
//! and the metrics report what happened.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use sqlx::{Connection, Executor, SqliteConnection};

use crate::support::database::Engine;
use crate::support::{Browser, OWNER, PASSWORD, Server, Site, start, wait_until};

/// A server on SQLite with one link, `/a`.
struct Fixture {
    // The server comes first, so that it is stopped before the site's folder is removed.
    server: Server,
    site: Site,
    /// An admin's API key.
    key: String,
}

impl Fixture {
    async fn start(flags: &[&str]) -> Self {
        let site = start(Engine::Sqlite).await;
        let key = site.add_admin();
        let server = site.add_link("a").serve(flags);
        Self { server, site, key }
    }
}

/// Opens a connection and writes raw `text` to it, which need not be a whole request.
fn send(server: &Server, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(server.origin.trim_start_matches("http://")).unwrap();
    stream
        .set_read_timeout(Some(Duration::from_secs(60)))
        .unwrap();
    // The server may close the connection before all is written.
    let _ = stream.write_all(text.as_bytes());
    stream
}

/// Reads the protocol and the status code of a response, such as `HTTP/1.1 200`.
fn status_line(mut stream: TcpStream) -> String {
    let mut start = [0; "HTTP/1.1 200".len()];
    stream.read_exact(&mut start).unwrap();
    String::from_utf8_lossy(&start).into_owned()
}

/// Reads the server's memory use from /proc: `VmRSS` is the current size, and `VmHWM` the peak.
fn memory_mebibytes(server: &Server, kind: &str) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.id())).unwrap();
    let after_label = status.split(&format!("{kind}:")).nth(1).unwrap();
    let kibibytes = after_label.split_whitespace().next().unwrap();
    kibibytes.parse::<usize>().unwrap() / 1024
}

/// Tells whether the server has closed or reset this connection without sending anything.
fn is_closed(stream: &mut TcpStream) -> bool {
    match stream.read(&mut [0]) {
        Ok(length) => length == 0,
        Err(error) => error.kind() == std::io::ErrorKind::ConnectionReset,
    }
}

#[tokio::test]
async fn idle_and_slow_connections_make_way_for_visitors() {
    let Fixture { server, key, .. } = &Fixture::start(&["--max-connections", "32"]).await;
    let unfinished = [
        "",
        "GET /a HTTP/1.1\r\nHost: x\r\nX-Slow: ",
        "POST /-/login HTTP/1.1\r\nHost: x\r\nContent-Length: 999\r\n\r\nemail=",
    ];
    let mut held = Vec::new();
    for index in 0..150 {
        held.push(send(server, unfinished[index % unfinished.len()]));
        assert_eq!(server.browser().get("/a").status, 302);
    }
    assert!(server.metric(key, "connections") <= 32);
    assert!(server.metric(key, "evicted_connections_total") >= 150 - 32);
    let oldest = &mut held[..100];
    assert!(oldest.iter_mut().all(is_closed));
}

#[tokio::test]
async fn a_request_that_waits_for_the_database_outlasts_idle_connections() {
    let Fixture { server, site, key } = &Fixture::start(&["--max-connections", "16"]).await;
    let mut holder = SqliteConnection::connect(&site.database.url).await.unwrap();
    holder.execute("BEGIN IMMEDIATE").await.unwrap();
    let body = r#"{"url": "example.com"}"#;
    let request = format!(
        "POST /api/v1/links HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\n\
         Content-Length: {}\r\n\r\n{body}",
        body.len()
    );
    let waiting = send(server, &request);
    let in_chunks = format!(
        "POST /api/v1/links HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\n\
         Transfer-Encoding: chunked\r\n\r\n{:x}\r\n{}\r\n0\r\n\r\n",
        body.len(),
        body.replace(".com", ".org")
    );
    let waiting_in_chunks = send(server, &in_chunks);
    let mut idle = Vec::new();
    for _ in 0..40 {
        idle.push(send(server, ""));
        // A whole request after each idle connection gives the server time to accept that one.
        server.metric(key, "connections");
    }
    drop(holder);
    assert_eq!(status_line(waiting), "HTTP/1.1 201");
    assert_eq!(status_line(waiting_in_chunks), "HTTP/1.1 201");
}

#[tokio::test]
async fn an_oversized_head_or_form_is_refused_unread() {
    let Fixture { server, .. } = &Fixture::start(&[]).await;
    let with_header = |bytes: usize| {
        let cookie = "a".repeat(bytes);
        let request = format!("GET /a HTTP/1.1\r\nHost: x\r\nCookie: {cookie}\r\n\r\n");
        status_line(send(server, &request))
    };
    assert_eq!(
        [with_header(60_000), with_header(200_000)],
        ["HTTP/1.1 302", "HTTP/1.1 431"]
    );
    assert_eq!(
        status_line(send(
            server,
            "POST /-/login HTTP/1.1\r\nHost: x\r\nContent-Length: 70000\r\n\r\n"
        )),
        "HTTP/1.1 413"
    );
}

#[tokio::test]
async fn aborted_page_loads_leave_nothing_behind() {
    let Fixture { server, key, .. } = &Fixture::start(&[]).await;
    let signed_in = server.browser().sign_in(OWNER, PASSWORD);
    let cookie = signed_in.header("set-cookie").split(';').next().unwrap();
    let pages = ["/-/links", "/-/links/1", "/-/api-docs"];
    let abort_batch_and_measure = || {
        for index in 0..300 {
            let page = pages[index % pages.len()];
            let stream = send(
                server,
                &format!("GET {page} HTTP/1.1\r\nHost: x\r\nCookie: {cookie}\r\n\r\n"),
            );
            // Every tenth connection is dropped once its response has begun. The others are dropped
            // after 0 to 16 ms: at once, while the page is rendered, or with the response unread.
            if index % 10 == 9 {
                assert_eq!(status_line(stream), "HTTP/1.1 200");
            } else {
                thread::sleep(Duration::from_millis(index as u64 % 10 * 2));
            }
        }
        wait_until("all are closed", || {
            server.metric(key, "connections") == 1
                && server.metric(key, "pool_connections_in_use") <= 1
        });
        memory_mebibytes(server, "VmRSS")
    };
    // A leak grows the server with every batch. The allocator grows it only when a batch has more
    // pages in flight than any before, which depends on how busy the machine is.
    const TOLERATED_GROWTH_MEBIBYTES: usize = 8;
    const MAX_BATCHES: usize = 8;
    let mut previous = abort_batch_and_measure();
    let mut sizes = vec![previous];
    loop {
        let size = abort_batch_and_measure();
        sizes.push(size);
        if size <= previous + TOLERATED_GROWTH_MEBIBYTES {
            break;
        }
        assert!(
            sizes.len() < MAX_BATCHES,
            "it grew with every batch: {sizes:?} MiB"
        );
        previous = size;
    }
    assert_eq!(server.browser().get("/a").status, 302);
}

#[tokio::test]
async fn a_flood_of_sign_ins_is_refused_while_redirects_go_on() {
    let Fixture { server, .. } = &Fixture::start(&["--rate-limits", "off"]).await;
    let before = memory_mebibytes(server, "VmHWM");
    let body = "email=nobody@example.com&password=a-wrong-guess";
    let request = format!(
        "POST /-/login HTTP/1.1\r\nHost: x\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    let flood: Vec<TcpStream> = (0..400).map(|_| send(server, &request)).collect();
    for _ in 0..50 {
        assert_eq!(Browser::new(&server.origin).get("/a").status, 302);
    }
    let mut statuses: Vec<String> = flood.into_iter().map(status_line).collect();
    statuses.sort_unstable();
    statuses.dedup();
    assert_eq!(statuses, ["HTTP/1.1 422", "HTTP/1.1 429"]);
    // Hashing all 400 passwords at once would take 7,600 MiB.
    assert!(memory_mebibytes(server, "VmHWM") < before + 400);
    assert!(server.signed_in().is_signed_in());
}

#[tokio::test]
async fn metrics_count_visits_by_outcome_for_admins_only() {
    let Fixture { server, site, key } = &Fixture::start(&[]).await;
    server.wait_until_warm(key);
    assert!(server.metric(key, "cache_bytes") > 0);
    for path in ["/a", "/a", "/a+", "/nothing"] {
        server.browser().get(path);
    }
    for (series, value) in [
        (r#"visits_total{outcome="redirected"}"#, 2),
        (r#"visits_total{outcome="page"}"#, 1),
        (r#"visits_total{outcome="not_found"}"#, 1),
        ("visit_seconds_count", 4),
        (r#"cache_lookups_total{result="hit"}"#, 3),
        ("dropped_clicks_total", 0),
    ] {
        assert_eq!(server.metric(key, series), value, "{series}");
    }
    site.output("user add plain@example.com --password-stdin");
    for (key, status) in [
        (site.output("key add plain@example.com"), 403),
        ("wrong".to_owned(), 401),
    ] {
        let response = server.browser().call_api(&key, "GET", "/-/metrics", "");
        assert_eq!(response.status, status);
    }
}
