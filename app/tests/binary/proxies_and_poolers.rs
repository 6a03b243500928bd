//! Duan behind the programs that operators put around it: Caddy, nginx, PgBouncer and hosted Postgres.

use serde_json::json;

use crate::support::cluster::{Cluster, Traffic};
use crate::support::database::{Database, Engine};
use crate::support::services::{Caddy, NameServer, Nginx, PgBouncer, Postgres, free_port};
use crate::support::{Browser, Server, Site, start, wait_until};

#[tokio::test]
async fn caddy_passes_the_visitor_on_and_gets_certificates_only_for_our_domains() {
    let site = start(Engine::Sqlite).await;
    let key = site.add_admin();
    let dns = NameServer::start();
    dns.point_here("go.test");
    let port = free_port();
    let url = |host: &str, path: &str| format!("https://{host}:{port}{path}");
    let flags = format!(
        "--public-url {} --trusted-proxies 127.0.0.1 --outbound public \
            --outbound-allow 127.0.0.1 --dns-server {}",
        url("short.test", ""),
        dns.address
    );
    let server = Server::start(site.command().args(flags.split_whitespace()));
    let caddy = Caddy::start(port, &server.origin);
    let call = |method, route: &str, body: &str| {
        caddy.curl.call_api(
            &key,
            method,
            &url("short.test", &format!("/api/v1{route}")),
            body,
        )
    };

    let authorization = format!("Authorization: Bearer {key}");
    let from_elsewhere = [
        "--interface",
        "127.0.0.2",
        "--header",
        "X-Forwarded-For: 192.0.2.1",
        "--header",
        &authorization,
    ];
    let overview = caddy
        .curl
        .request(
            &url("short.test", "/api/v1/admin/overview"),
            &from_elsewhere,
        )
        .body;
    assert!(
        overview.contains(r#""address":"127.0.0.2""#) && overview.contains(r#""scheme":"https""#),
        "{overview}"
    );

    assert_eq!(caddy.curl.get(&url("go.test", "/a")).status, 0);
    call("POST", "/admin/domains", r#"{"host": "go.test"}"#);
    call(
        "POST",
        "/links",
        r#"{"url": "example.com/a", "slug": "a", "domain": "go.test"}"#,
    );
    for host in ["go.test", "www.go.test"] {
        assert_eq!(
            caddy.curl.get(&url(host, "/a")).location,
            "https://example.com/a"
        );
    }
    assert_eq!(caddy.curl.get(&url("stranger.test", "/a")).status, 0);
    // The system does not trust the authority of this Caddy.
    assert!(
        call("GET", "/admin/domains/2/status", "")
            .body
            .contains(r#""reach":"untrusted""#)
    );
}

#[tokio::test]
async fn two_nodes_work_behind_pgbouncer_as_it_comes() {
    let postgres = Postgres::start();
    let pgbouncer = PgBouncer::start(&postgres);
    let database = Database {
        engine: Engine::Postgres,
        url: Postgres::url_at(pgbouncer.port),
        folder: tempfile::tempdir().unwrap(),
    };
    let site = Site { database };
    let cluster = Cluster {
        key: site.add_admin(),
        site,
    };
    let nodes = [
        cluster.start_node("one", &[]),
        cluster.start_node("two", &[]),
    ];
    cluster.add_link(&nodes[0], "hot");
    cluster.create_link(
        &nodes[0],
        json!({"url": "example.com", "slug": "capped", "max_clicks": 1000}),
    );

    const CLIENTS_PER_NODE: usize = 8;
    let visits = cluster.under_load(
        &[&nodes[0].origin, &nodes[1].origin],
        Traffic::VisitsAndNewLinks,
        |_| {
            // Every kind of work at once would take more connections than PgBouncer has.
            std::thread::scope(|scope| {
                for node in nodes.iter().cycle().take(2 * CLIENTS_PER_NODE) {
                    let origin = &node.origin;
                    let key = &cluster.key;
                    scope.spawn(move || {
                        let browser = Browser::new(origin);
                        assert_eq!(browser.get("/capped").status, 302);
                        assert_eq!(browser.get("/unknown").status, 404);
                        for route in ["stats", "links", "links?q=example", "admin/overview"] {
                            assert_eq!(
                                browser
                                    .call_api(key, "GET", &format!("/api/v1/{route}"), "")
                                    .status,
                                200
                            );
                        }
                    });
                }
            });
            cluster.site.output("backup while-running.backup");
        },
    );
    assert_eq!(
        cluster.wait_for_clicks(&[&nodes[0], &nodes[1]]),
        visits + 2 * CLIENTS_PER_NODE
    );
    for node in &nodes {
        assert!(node.metric(&cluster.key, "pool_connections") <= 8);
    }
}

#[tokio::test]
async fn a_node_that_starts_while_postgres_is_away_waits_and_is_passed_over() {
    let mut postgres = Postgres::start();
    let cluster = Cluster::on(&postgres);
    let running = cluster.start_node("running", &[]);
    cluster.add_link(&running, "a");
    assert_eq!(running.browser().get("/a").status, 302);
    postgres.stop();

    let start_waiting = |name: &str, port: u16, flags: &[&str]| {
        let node = Server::spawn(
            cluster
                .command(name)
                .args(["--listen", &format!("127.0.0.1:{port}")])
                .args(flags),
        );
        wait_until("it waits", || node.log().contains("waiting for Postgres"));
        node
    };
    let direct_port = free_port();
    let mut direct = start_waiting("direct", direct_port, &[]);
    let browser = Browser::new(&format!("http://127.0.0.1:{direct_port}"));
    let statuses = ["/-/healthy", "/-/ready", "/a"].map(|path| browser.get(path).status);
    assert_eq!(statuses, [200, 503, 503]);

    let proxied_port = free_port();
    let mut proxied = start_waiting("proxied", proxied_port, &["--trusted-proxies", "127.0.0.1"]);
    let running_port = running.origin.rsplit(':').next().unwrap().parse().unwrap();
    let nginx = Nginx::start(&[proxied_port, running_port]);
    for _ in 0..4 {
        assert_eq!(Browser::new(&nginx.origin).get("/a").status, 302);
    }
    assert_eq!(
        Browser::new(&nginx.plain_origin)
            .get("/a?b")
            .header("location"),
        "https://127.0.0.1/a?b"
    );
    proxied.send_sigterm();
    assert!(proxied.wait().success());

    postgres.start_again();
    direct.wait_until_serving();
    assert_eq!(browser.get("/-/ready").status, 200);
    assert_eq!(browser.get("/a").status, 302);

    // Waiting would not mend a wrong password.
    let wrong_url = Postgres::url_at(postgres.port).replace("duan:", "duan:wrong");
    let message = cluster.site.failure(&format!(
        "serve --listen 127.0.0.1:0 --database-url {wrong_url}"
    ));
    assert!(
        message.contains("password authentication failed"),
        "{message}"
    );
}

#[tokio::test]
async fn default_privileges_open_none_of_our_tables_to_other_roles() {
    let postgres = Postgres::start();
    let database = Database {
        engine: Engine::Postgres,
        url: Postgres::url_at(postgres.port),
        folder: tempfile::tempdir().unwrap(),
    };
    database
        .execute(
            "CREATE ROLE anon;
             ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON TABLES TO anon;
             ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON SEQUENCES TO anon;
             ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC;
             CREATE TABLE of_another_program (id INTEGER)",
        )
        .await;
    let site = Site { database };
    site.add_owner();
    let count_open = "SELECT COUNT(*) FROM pg_class
        WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'v', 'p', 'S')
          AND has_table_privilege('anon', oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE')";
    assert_eq!(site.database.query_number(count_open).await, 1);
    let of_another = format!("{count_open} AND relname = 'of_another_program'");
    assert_eq!(site.database.query_number(&of_another).await, 1);
}
