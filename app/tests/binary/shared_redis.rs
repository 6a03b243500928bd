//! What the nodes of a cluster share through Redis: cached links, hints for URL reuse, the code
//! sequence, rate limits and traffic counts. The database always has the last word.

use serde_json::json;

use crate::support::cluster::{Cluster, redirects_to_page};
use crate::support::database::Engine;
use crate::support::services::{Postgres, Redis, SECRET};
use crate::support::{OWNER, PASSWORD, Server, run, start, wait_until};

#[tokio::test]
async fn a_new_node_warms_up_from_redis_and_takes_nothing_stale() {
    let cluster = Cluster::new().await;
    let redis = Redis::start();
    let flags = ["--redis-url", &redis.url()];
    let a = cluster.start_node("a", &flags);
    cluster.add_link(&a, "kept");
    let edited = cluster.add_link(&a, "edited");
    cluster.add_link(&a, "banned");
    // Warming loads only exact spellings, so a slug in capitals is always looked up.
    assert!(
        ["KEPT", "EDITED", "BANNED"]
            .iter()
            .all(|slug| redirects_to_page(&a, slug, 0))
    );
    redis.execute("FLUSHALL");
    wait_until("the node has shared its cache again", || {
        redis.execute("KEYS *:slug2:*").lines().count() == 3
    });
    cluster.set_destination(&a, &edited, 1);
    // No node learns of this change, so a node that redirects to an old destination took it from
    // Redis and not from the database.
    cluster
        .site
        .database
        .execute("UPDATE links SET url = 'https://example.com/2' WHERE slug <> 'edited'")
        .await;

    let b = cluster.start_node("b", &flags);
    assert!(redirects_to_page(&b, "KEPT", 0) && redirects_to_page(&b, "EDITED", 1));
    cluster.set_destination(&b, &edited, 3);
    assert!(redirects_to_page(&b, "EDITED", 3));
    cluster.call_api(
        &b,
        "PATCH",
        "/admin/policy",
        json!({"blocked_hosts": ["example.com"]}),
    );
    assert_eq!(b.browser().get("/BANNED").status, 410);
}

#[tokio::test]
async fn redis_serves_nothing_that_a_copy_of_the_database_lacks() {
    let redis = Redis::start();
    let flags = ["--redis-url", &redis.url()];
    for loses_an_edit in [false, true] {
        let site = start(Engine::Sqlite).await;
        site.add_owner().add_link("kept");
        let copy = site.database.folder.path().join("copy.db");
        site.database
            .execute(&format!("VACUUM INTO '{}'", copy.display()))
            .await;
        // Warming loads only exact spellings, so a slug in capitals is looked up through Redis.
        let (slug, status_before, status_after) = if loses_an_edit {
            site.output("link expire kept");
            ("/KEPT", 410, 302)
        } else {
            site.add_link("lost");
            ("/LOST", 302, 404)
        };
        redis.execute("FLUSHALL");
        let server = site.serve(&flags);
        assert_eq!(server.browser().get(slug).status, status_before);
        wait_until("the link is in Redis", || {
            redis.execute("KEYS *:slug2:*").contains("slug2")
        });
        drop(server);

        // Putting the copy back rolls the database back, while Redis keeps its entry.
        for side_file in ["duan.db-wal", "duan.db-shm"] {
            std::fs::remove_file(copy.with_file_name(side_file)).unwrap();
        }
        std::fs::rename(&copy, copy.with_file_name("duan.db")).unwrap();
        let server = site.serve(&flags);
        if loses_an_edit {
            // This brings the change feed back to the number under which Redis has the lost edit.
            site.add_link("other").output("link expire other");
            wait_until("the server has followed", || {
                server.browser().get("/other").status == 410
            });
        }
        assert_eq!(server.browser().get(slug).status, status_after);
    }
}

#[tokio::test]
async fn the_database_confirms_each_url_and_each_block_of_numbers() {
    let cluster = Cluster::new().await;
    let redis = Redis::start();
    let node = cluster.start_node("a", &["--redis-url", &redis.url()]);
    let shorten = |url: &str| {
        cluster
            .call_api(&node, "POST", "/links", json!({"url": url}))
            .id()
    };
    let first = shorten("example.com/a");
    let other = shorten("example.com/b");
    assert_eq!(
        [shorten("example.com/a"), shorten("example.com/a")],
        [first.as_str(); 2]
    );
    let hint_key = redis.execute("KEYS *:url:*");
    assert_eq!(redis.execute(&format!("GET {hint_key}")), first);
    redis.execute(&format!("SET {hint_key} {other}"));
    assert_eq!(shorten("example.com/a"), first);
    cluster.set_destination(&node, &format!("/links/{first}"), 1);
    assert_ne!(shorten("example.com/a"), first);

    let sequence_key = redis.execute("KEYS *:sequence");
    let select_next_number = "SELECT next_number FROM code_counters";
    for (index, proposal) in ["5000", "0", "5000"].into_iter().enumerate() {
        redis.execute(&format!("SET {sequence_key} {proposal}"));
        let before = cluster.site.database.query_number(select_next_number).await;
        cluster.site.output(&format!(
            "link add example.com/{index} --owner {OWNER} --redis-url {}",
            redis.url()
        ));
        let newest = "SELECT sequence_number FROM slugs ORDER BY link_id DESC LIMIT 1";
        assert!(cluster.site.database.query_number(newest).await >= before);
        assert_eq!(
            redis.execute(&format!("GET {sequence_key}")),
            cluster
                .site
                .database
                .query_number(select_next_number)
                .await
                .to_string()
        );
    }
    assert!(cluster.site.database.query_number(select_next_number).await > 5000);
    assert_eq!(
        cluster
            .site
            .database
            .query_number("SELECT COUNT(*) - COUNT(DISTINCT sequence_number) FROM slugs")
            .await,
        0
    );
}

#[tokio::test]
async fn limits_and_traffic_are_shared_under_keys_that_lapse() {
    let cluster = Cluster::new().await;
    let redis = Redis::start();
    let nodes = ["a", "b"].map(|name| {
        cluster.start_node(name, &["--redis-url", &redis.url(), "--rate-limits", "on"])
    });
    let attempt =
        |number: usize, password: &str| nodes[number % 2].browser().sign_in(OWNER, password).status;
    // Sign-ins alternate between the nodes, and only the failed ones count towards the limit.
    for number in 0..12 {
        assert_eq!(attempt(number, PASSWORD), 303);
    }
    for number in 0..10 {
        assert_eq!(attempt(number, "wrong"), 422);
    }
    assert_eq!([attempt(0, PASSWORD), attempt(1, PASSWORD)], [429, 429]);

    cluster.create_link(&nodes[0], json!({"url": "example.com"}));
    cluster.add_link(&nodes[0], "a");
    for node in nodes.iter().cycle().take(9) {
        assert!(redirects_to_page(node, "a", 0));
    }
    wait_until("all redirects are added up", || {
        cluster
            .call_api(&nodes[1], "GET", "/admin/overview", json!({}))
            .html
            .contains("\"redirects_a_minute\":9,")
    });
    for key in redis.execute("KEYS *").lines() {
        assert!(
            key.starts_with("duan:") && !key.contains("127.0.0.1"),
            "{key}"
        );
        let never_expires = redis.execute(&format!("TTL {key}")) == "-1";
        assert_eq!(never_expires, key.ends_with(":sequence"), "{key}");
    }
}

#[tokio::test]
async fn both_servers_are_reached_with_tls_and_passwords() {
    let postgres = Postgres::start();
    let redis = Redis::start();
    let cluster = Cluster::on(&postgres);
    let database_url_trusting = |folder: &tempfile::TempDir| {
        format!(
            "{}?sslmode=verify-full&sslrootcert={}/ca.pem",
            cluster.site.database.url,
            folder.path().display()
        )
    };
    // Starts a node that trusts the authority in `trusted` for Redis, and reads its `redis_up`.
    let redis_up = |name: &str, password: &str, trusted: &tempfile::TempDir| {
        let flags = [
            "--database-url",
            &database_url_trusting(&postgres.folder),
            "--redis-url",
            &format!("rediss://:{password}@127.0.0.1:{}", redis.tls_port),
        ];
        let node = Server::start(
            cluster
                .command(name)
                .args(flags)
                .env("SSL_CERT_FILE", trusted.path().join("ca.pem")),
        );
        assert!(!node.log().contains(password));
        node.metric(&cluster.key, "redis_up")
    };
    assert_eq!(
        [
            redis_up("a", SECRET, &redis.folder),
            redis_up("b", "guessed", &redis.folder),
            redis_up("c", SECRET, &postgres.folder)
        ],
        [1, 0, 0]
    );
    for (url, cause) in [
        (database_url_trusting(&redis.folder), "certificate"),
        (
            cluster.site.database.url.replace(SECRET, "guessed"),
            "password",
        ),
    ] {
        let outcome = run(
            cluster
                .command("d")
                .args(["user", "list", "--database-url", &url]),
            "",
        );
        assert!(
            !outcome.succeeded
                && outcome.stderr.contains(cause)
                && !outcome.stderr.contains("guessed"),
            "{outcome:?}"
        );
    }
}
