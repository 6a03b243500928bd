//! A workspace's owner adds a domain by a TXT record, and a domain's page says whether it works.

use crate::support::database::on_both_databases;
use crate::support::services::{NameServer, free_port};
use crate::support::{PASSWORD, Server, Site, start};

on_both_databases!(
    an_owner_proves_a_domain_and_only_their_workspace_gets_it,
    a_domains_page_tells_this_installation_from_another
);

const DOMAINS: &str = "/-/settings/domains";

/// Returns the flags of a server at `short.test` that may check hosts on loopback.
fn flags(dns: &NameServer, port: u16) -> Vec<String> {
    let flags = format!(
        "--public-url http://short.test:{port} --outbound public --outbound-allow 127.0.0.1 --dns-server {}",
        dns.address
    );
    flags.split(' ').map(str::to_owned).collect()
}

fn serve_at(site: &Site, listen_port: u16, flags: Vec<String>) -> Server {
    Server::start(
        site.command()
            .args(flags)
            .args(["--listen", &format!("127.0.0.1:{listen_port}")]),
    )
}

async fn an_owner_proves_a_domain_and_only_their_workspace_gets_it(site: Site) {
    let dns = NameServer::start();
    let key = site.add_admin();
    site.output("user add client@example.com --password-stdin");
    let port = free_port();
    let server = serve_at(&site, port, flags(&dns, port));
    let admin = server.signed_in();
    let client = server.browser();
    client.sign_in("client@example.com", PASSWORD);
    let add = |host: &str| client.post(DOMAINS, &[("host", host)]);
    let set_policy = |fields: &str| {
        assert_eq!(
            admin
                .call_api(&key, "PATCH", "/api/v1/admin/policy", fields)
                .status,
            200
        )
    };

    assert!(add("go.test").html.contains("Only an admin"));
    set_policy(r#"{"workspace_domains": true, "blocked_hosts": ["bad.test"]}"#);
    for (host, cause) in [
        ("www.short.test", "already"),
        ("a.bad.test", "blocked"),
        ("127.0.0.1", "Enter a domain"),
        ("go.test/a", "host"),
    ] {
        assert!(add(host).error_at("host").contains(cause), "{host}");
    }
    assert!(
        add("go.test")
            .html
            .contains("no TXT record at _duan.go.test")
    );
    // The proof of another workspace is no good.
    dns.prove(&admin, 1, "go.test");
    assert!(add("go.test").html.contains("has another value"));
    dns.prove(&client, 2, "go.test");
    let page = client.follow(&add("https://Go.test/"));
    assert!(
        page.html.contains("no record in DNS yet") && page.html.contains(">short.test<"),
        "{page:?}"
    );

    let link = [
        ("url", "http://127.0.0.1:0/"),
        ("slug", "a"),
        ("domain", "go.test"),
    ];
    assert_eq!(admin.post("/-/links", &link).status, 422);
    assert_eq!(admin.get(&format!("{DOMAINS}/2")).status, 404);
    assert_eq!(
        admin
            .post(&format!("{DOMAINS}/2"), &[("intent", "remove")])
            .status,
        404
    );
    assert_eq!(client.post("/-/links", &link).status, 303);

    // An owner can neither open the domain to others nor lead it to a blocked host.
    let save = |home_url| {
        client.post(
            &format!("{DOMAINS}/2"),
            &[
                ("intent", "save"),
                ("home_url", home_url),
                ("is_limited", "false"),
            ],
        )
    };
    save("https://bad.test/").error_at("home_url");
    assert_eq!(save("https://example.com/").status, 303);
    let domain = admin
        .call_api(&key, "GET", "/api/v1/admin/domains/2", "")
        .html;
    for field in [
        r#""workspaces":["2"]"#,
        r#""added_by_workspace":"2""#,
        r#""home_url":"https://example.com/""#,
    ] {
        assert!(domain.contains(field), "{domain}");
    }
    let refusal = client.post(&format!("{DOMAINS}/2"), &[("intent", "remove")]);
    assert_eq!(refusal.status, 422);
    assert_eq!(client.get(&format!("{DOMAINS}/2")).status, 200);
}

async fn a_domains_page_tells_this_installation_from_another(site: Site) {
    let dns = NameServer::start();
    dns.point_here("short.test");
    let key = site.add_admin();
    let port = free_port();
    // This node is not the one at the public URL's port.
    let server = serve_at(&site, 0, flags(&dns, port));
    let admin = server.signed_in();
    let shows = |text: &str| admin.get("/-/admin/domains/1").html.contains(text);
    assert!(shows("gets no answer"));

    let other_site = start(site.database.engine).await;
    let other = serve_at(&other_site, port, flags(&dns, port));
    assert!(shows("another site answers"));
    drop(other);

    let second_node = [flags(&dns, port), vec!["--data-dir=second".to_owned()]].concat();
    let _second = serve_at(&site, port, second_node);
    assert!(shows("It reaches this server") && shows(">127.0.0.1<"));

    // Without leave to reach loopback, no request is made.
    let guarded = site.serve(&[
        "--data-dir=third",
        "--outbound=public",
        "--dns-server",
        &dns.address,
        "--public-url",
        &format!("http://short.test:{port}"),
    ]);
    let status = guarded
        .browser()
        .call_api(&key, "GET", "/api/v1/admin/domains/1/status", "");
    assert!(
        status.html.contains(r#""reach":"not_checked""#),
        "{status:?}"
    );
}
