//! Certificates by ACME, against a real authority on loopback.

use std::net::TcpListener;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::database::{Engine, on_both_databases};
use crate::support::services::{Pebble, free_port};
use crate::support::{Server, Site, run, start, wait_until};

on_both_databases!(each_host_gets_a_certificate_whatever_happens_to_the_others);

const NINETY_DAYS: u32 = 90 * 86_400;

fn serve(pebble: &Pebble, command: &mut Command) -> Server {
    pebble.configure(command);
    Server::start(command.args(["--listen", &format!("127.0.0.1:{}", pebble.tls_port)]))
}

/// Waits until the server at this origin has a valid certificate.
#[track_caller]
fn wait_for_https(pebble: &Pebble, origin: &str) {
    wait_until(&format!("{origin} has a certificate"), || {
        pebble.curl.get(&format!("{origin}/-/ready")).status == 200
    });
}

#[track_caller]
fn call_admin_api(pebble: &Pebble, key: &str, method: &str, route: &str, body: Value) -> Value {
    let url = format!("{}/api/v1/admin{route}", pebble.url("short.test"));
    let reply = pebble.curl.call_api(key, method, &url, &body.to_string());
    assert!((200..300).contains(&reply.status), "{reply:?}");
    serde_json::from_str(&reply.body).unwrap_or_default()
}

fn count_issued(server: &Server) -> usize {
    server.log().matches("got a certificate").count()
}

async fn each_host_gets_a_certificate_whatever_happens_to_the_others(site: Site) {
    let pebble = Pebble::start(NINETY_DAYS);
    for host in ["short.test", "go.test", "www.go.test", "stranger.test"] {
        pebble.dns.point_here(host);
    }
    let key = site.add_admin();
    site.add_link("a");
    let server = serve(&pebble, &mut site.command());
    let call = |method, route: &str, body| call_admin_api(&pebble, &key, method, route, body);
    wait_for_https(&pebble, &pebble.url("short.test"));
    let visit = pebble.curl.get(&format!("{}/a", pebble.url("short.test")));
    assert_eq!(visit.location, "https://example.com/a");

    // A domain without DNS records fails, and holds up no later one.
    call("POST", "/domains", json!({"host": "late.test"}));
    call("POST", "/domains", json!({"host": "go.test"}));
    wait_for_https(&pebble, &pebble.url("go.test"));
    wait_for_https(&pebble, &pebble.url("www.go.test"));
    let working = call("GET", "/domains/3/status", json!({}));
    assert_eq!(working["reach"], "here");
    assert!(
        working["certificate"]["issuer"]
            .as_str()
            .unwrap()
            .contains("Pebble")
    );
    wait_until("the order has failed", || {
        call("GET", "/domains/2/status", json!({}))["certificate"]["error"].is_string()
    });
    let failing = call("GET", "/domains/2/status", json!({}));
    assert_eq!(failing["reach"], "no_address");
    assert_eq!(failing["expected_addresses"], json!(["127.0.0.1"]));
    assert!(
        failing["certificate"]["error"]
            .as_str()
            .unwrap()
            .contains("late.test"),
        "{failing}"
    );
    assert_eq!(failing["certificate"]["expires_at"], json!(null));

    // Nothing was ordered for a stranger, for a `www.` that points nowhere, or twice for the failure.
    assert_eq!(
        pebble
            .curl
            .get(&format!("{}/a", pebble.url("stranger.test")))
            .status,
        0
    );
    assert_eq!(count_issued(&server), 3);
    assert_eq!(
        server.log().matches("could not get a certificate").count(),
        1
    );

    // The wait grows with the failures, and the third becomes an alert.
    let late = "WHERE host = 'late.test'";
    for (failures, minutes) in [(2, 5), (3, 15)] {
        site.database
            .execute(&format!(
                "UPDATE certificates SET next_attempt_at = 0 {late}"
            ))
            .await;
        wait_until("it has failed again", || {
            server.log().matches("could not get").count() == failures
        });
        wait_until("that is stored", || {
            call("GET", "/domains/2/status", json!({}))["certificate"]["next_attempt_at"]
                != "1970-01-01T00:00:00Z"
        });
        let delay = site
            .database
            .query_number(&format!(
                "SELECT next_attempt_at - attempted_at FROM certificates {late}"
            ))
            .await;
        assert_eq!(delay, minutes * 60);
    }
    assert_eq!(
        call("GET", "/overview", json!({}))["alerts"][0]["kind"],
        "certificate"
    );
    let mut doctor = site.command();
    pebble.configure(&mut doctor);
    let outcome = run(doctor.arg("doctor"), "");
    assert!(!outcome.succeeded);
    for line in [
        "ok     certificate  go.test has one",
        "ok     domain       go.test reaches",
        "WRONG  domain       late.test has no address",
    ] {
        assert!(outcome.stdout.contains(line), "{outcome:?}");
    }

    // Once DNS is mended, a retry need not wait for more than a minute after the last attempt.
    pebble.dns.point_here("late.test");
    site.database
        .execute(&format!(
            "UPDATE certificates SET attempted_at = attempted_at - 60 {late}"
        ))
        .await;
    call("POST", "/domains/2/retry", json!({}));
    wait_for_https(&pebble, &pebble.url("late.test"));
    assert_eq!(call("GET", "/overview", json!({}))["alerts"], json!([]));

    // A restart serves what is stored from its first request on.
    drop(server);
    let server = serve(&pebble, &mut site.command());
    assert_eq!(
        pebble
            .curl
            .get(&format!("{}/-/ready", pebble.url("go.test")))
            .status,
        200
    );
    assert_eq!(count_issued(&server), 0);
}

#[tokio::test]
async fn a_certificate_is_renewed_before_its_end_without_plain_http() {
    let pebble = Pebble::start(24);
    pebble.dns.point_here("short.test");
    let site = start(Engine::Sqlite).await;
    let key = site.add_admin();
    let _server = serve(&pebble, site.command().args(["--http-listen", "off"]));
    wait_for_https(&pebble, &pebble.url("short.test"));

    // Each call fails unless the certificate in use is valid.
    let end = || {
        call_admin_api(&pebble, &key, "GET", "/domains/1/status", json!({}))["certificate"]["expires_at"].clone()
    };
    let first_end = end();
    wait_until("a new certificate is in use", || end() != first_end);
    let plain = pebble
        .curl
        .get(&format!("http://short.test:{}/-/ready", pebble.http_port));
    assert_eq!(plain.status, 0);
}

#[tokio::test]
async fn two_nodes_share_certificates_and_answer_each_others_challenges() {
    let pebble = Pebble::start(NINETY_DAYS);
    pebble.dns.point_here("short.test");
    let cluster = Cluster::new().await;
    let front = serve(&pebble, &mut cluster.command("front"));
    // The authority never reaches this node.
    let back_port = free_port();
    let mut command = cluster.command("back");
    pebble.configure(&mut command);
    let back = Server::start(command.args([
        "--listen",
        &format!("127.0.0.1:{back_port}"),
        "--http-listen",
        "127.0.0.1:0",
    ]));
    wait_for_https(&pebble, &format!("https://short.test:{back_port}"));

    // Either node may take an order, so domains are added until the one at the back has.
    let mut hosts = 1;
    while hosts < 3 || count_issued(&back) == 0 {
        assert!(hosts < 40, "the node at the back never ordered");
        let host = format!("go{hosts}.test");
        pebble.dns.point_here(&host);
        let url = format!("https://short.test:{back_port}/api/v1/admin/domains");
        let added = pebble.curl.call_api(
            &cluster.key,
            "POST",
            &url,
            &json!({"host": host}).to_string(),
        );
        assert_eq!(added.status, 201);
        wait_for_https(&pebble, &pebble.url(&host));
        wait_for_https(&pebble, &format!("https://{host}:{back_port}"));
        hosts += 1;
    }
    assert_eq!(count_issued(&front) + count_issued(&back), hosts);
}

#[tokio::test]
async fn the_bare_host_of_a_www_domain_gets_a_certificate_and_keeps_it_without_the_check() {
    let pebble = Pebble::start(NINETY_DAYS);
    for host in ["short.test", "go.test", "www.go.test"] {
        pebble.dns.point_here(host);
    }
    let site = start(Engine::Sqlite).await;
    let key = site.add_admin();
    let mut server = serve(&pebble, &mut site.command());
    wait_for_https(&pebble, &pebble.url("short.test"));
    call_admin_api(
        &pebble,
        &key,
        "POST",
        "/domains",
        json!({"host": "www.go.test"}),
    );
    wait_for_https(&pebble, &pebble.url("www.go.test"));
    wait_for_https(&pebble, &pebble.url("go.test"));
    server.send_sigterm();
    assert!(server.wait().success());

    site.database
        .execute("UPDATE certificates SET next_attempt_at = 0 WHERE host = 'go.test'")
        .await;
    let server = serve(&pebble, site.command().args(["--outbound", "services"]));
    wait_until("it is renewed", || count_issued(&server) == 1);
}

#[tokio::test]
async fn an_order_that_hangs_holds_up_no_other() {
    let pebble = Pebble::start(NINETY_DAYS);
    pebble.dns.point_here("short.test");
    pebble.dns.point_here("quick.test");
    pebble.dns.point_at("slow.test", "127.0.0.2");
    let silent = TcpListener::bind(("127.0.0.2", pebble.http_port)).unwrap();
    silent.set_nonblocking(true).unwrap();
    let site = start(Engine::Sqlite).await;
    let key = site.add_admin();
    let server = serve(&pebble, &mut site.command());
    wait_for_https(&pebble, &pebble.url("short.test"));

    call_admin_api(
        &pebble,
        &key,
        "POST",
        "/domains",
        json!({"host": "slow.test"}),
    );
    let mut unanswered = None;
    wait_until("the authority waits for the slow host", || {
        unanswered = silent.accept().ok();
        unanswered.is_some()
    });
    call_admin_api(
        &pebble,
        &key,
        "POST",
        "/domains",
        json!({"host": "quick.test"}),
    );
    wait_for_https(&pebble, &pebble.url("quick.test"));
    assert!(
        !server.log().contains("could not get a certificate"),
        "{}",
        server.log()
    );
}
