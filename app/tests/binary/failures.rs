//! A cluster keeps redirecting and counting while Redis, Postgres, the network or a node fails.

use serde_json::json;

use crate::support::cluster::{Cluster, Traffic, redirects_to_page};
use crate::support::services::{Nginx, Postgres, Redis, TcpProxy, free_port};
use crate::support::{Server, wait_until};

/// One way in which a service fails, and the way in which it comes back.
struct Outage<Service> {
    begin: fn(&mut Service),
    end: fn(&mut Service),
}

#[tokio::test]
async fn no_failure_of_redis_fails_a_request() {
    let cluster = Cluster::new().await;
    let mut redis = Redis::start();
    let flags = ["--redis-url", &redis.url()];
    let a = cluster.start_node("a", &flags);
    let b = cluster.start_node("b", &flags);
    let link = cluster.add_link(&a, "edited");
    cluster.add_link(&a, "hot");
    let both_use_redis = || {
        [&a, &b]
            .iter()
            .all(|node| node.metric(&cluster.key, "redis_up") == 1)
    };
    let outages: [Outage<Redis>; 3] = [
        Outage {
            begin: Redis::kill,
            end: Redis::start_again,
        },
        Outage {
            begin: |redis| redis.signal("STOP"),
            end: |redis| redis.signal("CONT"),
        },
        Outage {
            begin: |redis| {
                redis.execute("FLUSHALL");
            },
            end: |redis| {
                redis.kill();
                redis.start_again();
            },
        },
    ];
    let visits = cluster.under_load(
        &[&a.origin, &b.origin],
        Traffic::VisitsAndNewLinks,
        |load| {
            // During each outage the link is edited to lead to the next page.
            for (page, outage) in (1..).zip(outages) {
                wait_until("the link is in Redis", || {
                    redirects_to_page(&b, "edited", page - 1)
                        && !redis.execute("KEYS *:edited").is_empty()
                });
                redis.execute("SAVE");
                load.wait_for_more_visits();
                (outage.begin)(&mut redis);
                load.wait_for_more_visits();
                cluster.set_destination(&a, &link, page);
                assert!(redirects_to_page(&a, "edited", page));
                (outage.end)(&mut redis);
                wait_until("Redis is used again", both_use_redis);
                assert!(redirects_to_page(
                    &cluster.start_node("new", &flags),
                    "edited",
                    page
                ));
                wait_until("the edit has arrived", || {
                    redirects_to_page(&b, "edited", page)
                });
            }
        },
    );
    assert_eq!(cluster.wait_for_clicks(&[&a, &b]), visits);
    assert_eq!(
        cluster
            .site
            .database
            .query_number(
                "SELECT COUNT(sequence_number) - COUNT(DISTINCT sequence_number) FROM slugs"
            )
            .await,
        0
    );
}

#[tokio::test]
async fn without_postgres_cached_links_redirect_and_the_rest_gets_503() {
    let mut postgres = Postgres::start();
    let redis = Redis::start();
    let cluster = Cluster::on(&postgres);
    let a = cluster.start_node("a", &[]);
    let b = cluster.start_node("b", &["--redis-url", &redis.url()]);
    // Links that are made after warming has ended stay out of the caches until they are visited.
    a.wait_until_warm(&cluster.key);
    b.wait_until_warm(&cluster.key);
    cluster.add_link(&a, "hot");
    cluster.add_link(&a, "cold");
    cluster.create_link(
        &a,
        json!({"url": "example.com", "slug": "capped", "max_clicks": 100}),
    );
    let browsers = [&a, &b].map(Server::signed_in);
    let both_report_database_up = |expected: u64| {
        [&a, &b]
            .iter()
            .all(|node| node.metric(&cluster.key, "database_up") == expected)
    };
    for browser in &browsers {
        assert_eq!(browser.get("/capped").status, 302);
    }
    assert!(both_report_database_up(1));
    // These requests put the link into each node's cache.
    assert!(redirects_to_page(&a, "hot", 0) && redirects_to_page(&b, "hot", 0));
    let outages: [Outage<Postgres>; 2] = [
        Outage {
            begin: |postgres| postgres.signal("STOP"),
            end: |postgres| postgres.signal("CONT"),
        },
        Outage {
            begin: Postgres::stop,
            end: Postgres::start_again,
        },
    ];

    let visits = cluster.under_load(&[&a.origin, &b.origin], Traffic::Visits, |load| {
        for outage in outages {
            (outage.begin)(&mut postgres);
            for (node, browser) in [&a, &b].into_iter().zip(&browsers) {
                // The write comes first, so that it is under way before the node has noticed.
                let response =
                    cluster.call_api(node, "POST", "/links", json!({"url": "example.com"}));
                assert_eq!(response.status, 503);
                assert_eq!(
                    ["/cold", "/unknown", "/capped", "/-/links", "/-/ready"]
                        .map(|path| browser.get(path).status),
                    [503, 503, 503, 503, 200]
                );
            }
            load.wait_for_more_visits();
            wait_until("both have noticed", || both_report_database_up(0));
            (outage.end)(&mut postgres);
            wait_until("Postgres is used again", || both_report_database_up(1));
            cluster.create_link(&b, json!({"url": "example.com", "reuse": false}));
        }
    });
    // The two further clicks are the visits to `/capped` before the outages.
    assert_eq!(cluster.wait_for_clicks(&[&a, &b]), visits + 2);
    let [_, browser_on_b] = &browsers;
    assert!(redirects_to_page(&a, "cold", 0) && browser_on_b.is_signed_in());
}

#[tokio::test]
async fn a_node_that_was_cut_off_catches_up() {
    let postgres = Postgres::start();
    let cluster = Cluster::on(&postgres);
    let proxy = TcpProxy::to(postgres.port);
    let a = cluster.start_node("a", &[]);
    let b = cluster.start_node("b", &["--database-url", &Postgres::url_at(proxy.port)]);
    let link = cluster.add_link(&a, "hot");
    assert!(
        redirects_to_page(&b, "hot", 0),
        "it is cached before the network is cut"
    );
    let visits = cluster.under_load(&[&a.origin, &b.origin], Traffic::Visits, |_| {
        assert_eq!(b.metric(&cluster.key, "database_up"), 1);
        proxy.cut();
        cluster.set_destination(&a, &link, 1);
        wait_until("the node has noticed", || {
            b.metric(&cluster.key, "database_up") == 0
        });
        assert!(redirects_to_page(&b, "hot", 0));
        proxy.restore();
        wait_until("the edit has arrived", || redirects_to_page(&b, "hot", 1));
    });
    assert_eq!(cluster.wait_for_clicks(&[&a, &b]), visits);
}

#[tokio::test]
async fn one_silent_connection_stops_nothing_for_good() {
    let postgres = Postgres::start();
    let cluster = Cluster::on(&postgres);
    let proxy = TcpProxy::to(postgres.port);
    // Without TLS, the proxy can see which statement a connection carries.
    let url = format!("{}?sslmode=disable", Postgres::url_at(proxy.port));
    let a = cluster.start_node("a", &[]);
    let b = cluster.start_node("b", &["--database-url", &url]);
    let link = cluster.add_link(&a, "hot");
    proxy.silence_at("INSERT INTO journal_segments");
    assert_eq!(b.browser().get("/hot").status, 302);
    assert_eq!(cluster.wait_for_clicks(&[&b]), 1);
    assert!(b.log().contains("fell silent"));

    proxy.silence_at("FROM changes WHERE");
    cluster.set_destination(&a, &link, 1);
    wait_until("the edit has arrived", || redirects_to_page(&b, "hot", 1));

    proxy.silence_at("unheard");
    let create = || {
        cluster
            .call_api(&b, "POST", "/links", json!({"url": "example.com/unheard"}))
            .status
    };
    assert_eq!(create(), 503);
    wait_until("links can be made again", || create() == 201);
}

#[tokio::test]
async fn the_clicks_of_a_killed_node_arrive_once() {
    let cluster = Cluster::new().await;
    let a = cluster.start_node("a", &[]);
    cluster.add_link(&a, "hot");
    let mut visits_to_b = 0;
    let visits_to_a = cluster.under_load(&[&a.origin], Traffic::VisitsAndNewLinks, |_| {
        for _ in 0..4 {
            let b = cluster.start_node("b", &[]);
            visits_to_b += cluster.under_load(&[&b.origin], Traffic::VisitsAndNewLinks, |_| ());
        }
    });
    assert_eq!(
        cluster.wait_for_clicks(&[&a, &cluster.start_node("b", &[])]),
        visits_to_a + visits_to_b
    );
}

#[tokio::test]
async fn a_rolling_restart_behind_nginx_fails_no_request() {
    let cluster = Cluster::new().await;
    let ports = [free_port(), free_port()];
    let start = |port: u16| {
        cluster.start_node(
            &port.to_string(),
            &["--listen", &format!("127.0.0.1:{port}")],
        )
    };
    let mut nodes = ports.map(start);
    let nginx = Nginx::start(&ports);
    cluster.add_link(&nodes[0], "hot");
    let visits = cluster.under_load(
        &[nginx.origin.as_str(); 3],
        Traffic::VisitsAndNewLinks,
        |load| {
            for index in [0, 1, 0, 1] {
                nodes[index].send_sigterm();
                assert!(nodes[index].wait().success());
                nodes[index] = start(ports[index]);
                load.wait_for_more_visits();
            }
        },
    );
    assert_eq!(cluster.wait_for_clicks(&nodes.each_ref()), visits);
}
