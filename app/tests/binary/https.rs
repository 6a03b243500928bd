//! A server that speaks TLS with a certificate from files, and its plain HTTP port.

use std::fs;
use std::net::TcpStream;
use std::path::Path;

use crate::support::curl::Curl;
use crate::support::database::Engine;
use crate::support::services::{free_port, make_certificates};
use crate::support::{OWNER, PASSWORD, Server, Site, start, wait_until};

/// A server for `short.test`, with an admin and the link `/a`.
struct Setup {
    site: Site,
    server: Server,
    key: String,
    curl: Curl,
    https: String,
    http: String,
}

async fn set_up(flags: &[&str]) -> Setup {
    let site = start(Engine::Sqlite).await;
    let key = site.add_admin();
    site.add_link("a");
    make_certificates(site.database.folder.path());
    let tls_port = free_port();
    let http_port = free_port();
    let https = format!("https://short.test:{tls_port}");
    let tls_flags = format!(
        "--tls files --tls-cert cert.pem --tls-key key.pem --public-url {https} \
         --listen 127.0.0.1:{tls_port} --http-listen 127.0.0.1:{http_port}"
    );
    Setup {
        server: Server::start(site.command().args(tls_flags.split(' ')).args(flags)),
        curl: Curl::trusting(&site.database.folder.path().join("ca.pem")),
        http: format!("http://short.test:{http_port}"),
        https,
        key,
        site,
    }
}

#[tokio::test]
async fn links_pages_and_the_api_work_over_both_versions_of_http() {
    let Setup {
        site,
        mut server,
        key,
        curl,
        https,
        ..
    } = set_up(&[]).await;
    let jar = site.database.folder.path().join("cookies");
    let jar = jar.to_str().unwrap();
    for (flag, version) in [("--http2", "2"), ("--http1.1", "1.1")] {
        let visit = curl.request(&format!("{https}/a"), &[flag]);
        assert_eq!(
            (visit.status, &*visit.http_version, &*visit.location),
            (302, version, "https://example.com/a")
        );

        let fields = format!("email={OWNER}&password={}", PASSWORD.replace(' ', "+"));
        let origin = format!("Origin: {https}");
        let signed_in = curl.request(
            &format!("{https}/-/login"),
            &[
                flag,
                "--cookie-jar",
                jar,
                "--header",
                &origin,
                "--data",
                &fields,
            ],
        );
        assert_eq!(signed_in.status, 303);
        let overview = curl.request(&format!("{https}/-/admin"), &[flag, "--cookie", jar]);
        assert!(overview.body.contains(">https<"), "{overview:?}");
        assert!(!overview.body.contains("notice warning"), "{overview:?}");
    }

    // Over HTTP/2 too, the host chooses the domain.
    curl.call_api(
        &key,
        "POST",
        &format!("{https}/api/v1/admin/domains"),
        r#"{"host": "go.test"}"#,
    );
    let on_other_domain = curl.request(
        &format!("{https}/a"),
        &["--http2", "--header", "Host: go.test"],
    );
    assert_eq!(on_other_domain.status, 404);
    let status = curl.call_api(
        &key,
        "GET",
        &format!("{https}/api/v1/admin/domains/2/status"),
        "",
    );
    assert!(
        status.body.contains(r#""certificate":{"issuer":null"#),
        "{status:?}"
    );

    server.send_sigterm();
    assert!(server.wait().success());
    assert_eq!(site.clicks(), 2);
}

#[tokio::test]
async fn plain_http_redirects_links_moves_pages_and_refuses_keys() {
    let Setup {
        site,
        server: _server,
        key,
        curl,
        https,
        http,
    } = set_up(&[]).await;
    let gated = r#"{"url": "example.com/secret", "slug": "gate", "password": "open sesame"}"#;
    assert_eq!(
        curl.call_api(&key, "POST", &format!("{https}/api/v1/links"), gated)
            .status,
        201
    );
    let posted = curl.request(&format!("{http}/gate"), &["--data", "password=open+sesame"]);
    assert_eq!(posted.location, format!("{https}/gate"));
    for (path, status, location) in [
        ("/a", 302, "https://example.com/a".to_owned()),
        (
            "/gate?from=poster",
            302,
            format!("{https}/gate?from=poster"),
        ),
        ("/", 302, format!("{https}/")),
        (
            "/-/login?next=/-/tags",
            302,
            format!("{https}/-/login?next=/-/tags"),
        ),
        ("/unknown", 404, String::new()),
        ("/-/ready", 200, String::new()),
        ("/-/domain-check?domain=short.test", 200, String::new()),
        ("/.well-known/acme-challenge/guess", 404, String::new()),
    ] {
        let reply = curl.get(&format!("{http}{path}"));
        assert_eq!((reply.status, reply.location), (status, location), "{path}");
    }
    for (method, path) in [
        ("GET", "/api/v1/links"),
        ("POST", "/api/v1/links"),
        ("GET", "/yourls-api.php"),
        ("GET", "/-/metrics"),
        ("POST", "/-/login"),
    ] {
        let reply = curl.call_api(
            &key,
            method,
            &format!("{http}{path}"),
            r#"{"url": "example.com"}"#,
        );
        assert!(
            reply.status == 403 && reply.body.contains("only over HTTPS"),
            "{path}: {reply:?}"
        );
    }
    wait_until("the click is counted", || site.clicks() == 1);
    assert_eq!(site.output("link list").lines().count(), 2);
}

#[tokio::test]
async fn changed_files_are_read_again_once_they_fit_together() {
    let Setup {
        site,
        server,
        curl,
        https,
        ..
    } = set_up(&[]).await;
    let next = tempfile::tempdir().unwrap();
    make_certificates(next.path());
    let next_curl = Curl::trusting(&next.path().join("ca.pem"));
    let install = |file: &str| {
        fs::copy(
            next.path().join(file),
            site.database.folder.path().join(file),
        )
        .unwrap()
    };
    let is_accepted_by = |client: &Curl| client.get(&format!("{https}/a")).status == 302;

    install("cert.pem");
    wait_until("the mismatch is logged", || {
        server.log().contains("does not go with")
    });
    assert!(is_accepted_by(&curl) && !is_accepted_by(&next_curl));
    install("key.pem");
    wait_until("the new certificate is in use", || {
        is_accepted_by(&next_curl)
    });
    assert!(!is_accepted_by(&curl));
}

#[tokio::test]
async fn stalled_handshakes_make_room_for_visitors_and_do_not_hold_up_a_stop() {
    let Setup {
        site: _site,
        mut server,
        key,
        curl,
        https,
        ..
    } = set_up(&["--max-connections", "16"]).await;
    let address = server.origin.trim_start_matches("http://");
    let _stalled: Vec<TcpStream> = (0..40)
        .map(|_| TcpStream::connect(address).unwrap())
        .collect();
    assert_eq!(curl.get(&format!("{https}/a")).status, 302);
    let metrics = curl
        .call_api(&key, "GET", &format!("{https}/-/metrics"), "")
        .body;
    assert!(
        metrics.contains("duan_evicted_connections_total 2"),
        "{metrics}"
    );

    server.send_sigterm();
    assert!(server.wait().success());
    assert!(!server.log().contains("did not finish"));
}

#[tokio::test]
async fn settings_that_cannot_work_are_named() {
    let site = start(Engine::Sqlite).await;
    let folder: &Path = site.database.folder.path();
    make_certificates(folder);
    let files =
        "--tls files --public-url https://short.test --listen 127.0.0.1:0 --http-listen off";
    for (flags, cause) in [
        ("user list --tls auto".to_owned(), "begins with https://"),
        (
            "user list --tls auto --public-url https://192.0.2.1".to_owned(),
            "needs a domain",
        ),
        (
            "user list --tls auto --public-url https://short.test".to_owned(),
            "--outbound off rules out",
        ),
        (
            "user list --tls-cert cert.pem".to_owned(),
            "need --tls files",
        ),
        (
            "user list --http-listen 127.0.0.1:0".to_owned(),
            "needs --tls",
        ),
        ("user list --database-connections 3".to_owned(), "from 9 to"),
        (
            format!("serve {files} --tls-cert cert.pem"),
            "needs --tls-key",
        ),
        (
            format!("serve {files} --tls-cert absent.pem --tls-key key.pem"),
            "absent.pem",
        ),
        (
            format!("serve {files} --tls-cert key.pem --tls-key cert.pem"),
            "no certificate in PEM",
        ),
        (
            format!("serve {files} --tls-cert cert.pem --tls-key ca.key"),
            "does not go with",
        ),
    ] {
        let message = site.failure(&flags);
        assert!(message.contains(cause), "{flags}: {message}");
    }
}
