//! Several servers ("nodes") on one Postgres database act as one service.

use std::collections::HashSet;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use sqlx::{Connection, Executor, PgConnection};

use crate::support::cluster::{Cluster, Traffic, redirects_to_page};
use crate::support::database::Engine;
use crate::support::{Server, start, wait_until};

#[tokio::test]
async fn nodes_start_and_migrate_together_and_one_makes_the_backup() {
    let site = start(Engine::Postgres).await;
    let names = ["a", "b", "c", "d"];
    let start_node = |name: &str| {
        site.serve(&[
            "--data-dir",
            name,
            "--backup-dir",
            &format!("{name}/backups"),
        ])
    };
    let nodes = thread::scope(|scope| {
        names
            .map(|name| scope.spawn(move || start_node(name)))
            .map(|node| node.join().unwrap())
    });
    wait_until("a backup is made", || {
        nodes
            .iter()
            .any(|node| node.log().contains("made a backup"))
    });
    site.add_owner().add_link("a");
    for node in &nodes {
        assert_eq!(node.browser().get("/a").status, 302);
        assert!(!node.log().contains("WARN"));
    }
    let folder = site.database.folder.path();
    let nodes_with_backups = names
        .iter()
        .filter(|name| folder.join(name).join("backups").exists());
    assert_eq!(nodes_with_backups.count(), 1);
}

#[tokio::test]
async fn what_is_done_on_one_node_holds_on_the_other() {
    let cluster = Cluster::new().await;
    let a = cluster.start_node("a", &[]);
    let b = cluster.start_node("b", &[]);
    let on_a = a.signed_in();
    let link = cluster.add_link(&a, "a");
    let on_b = on_a.at(&b.origin);
    assert!(on_b.is_signed_in() && redirects_to_page(&b, "a", 0));
    cluster.set_destination(&a, &link, 1);
    wait_until("the edit has arrived", || redirects_to_page(&b, "a", 1));
    for (route, body, status) in [
        (
            format!("/admin{link}/disable"),
            json!({"reason": "Spam"}),
            410,
        ),
        (format!("/admin{link}/enable"), json!({}), 302),
        (format!("{link}/expire"), json!({}), 410),
    ] {
        cluster.call_api(&a, "POST", &route, body);
        wait_until(&route, || b.browser().get("/a").status == status);
    }

    let file = "--b\r\n\
                Content-Disposition: form-data; name=\"file\"; filename=\"a.csv\"\r\n\r\n\
                example.com,brought\r\n\
                --b--\r\n";
    let job = on_a
        .send(
            "POST",
            "/-/import",
            &[("content-type", "multipart/form-data; boundary=b")],
            file,
        )
        .header("location")
        .to_owned();
    wait_until("the preview is shown", || {
        on_b.get(&job).html.contains("Import now")
    });
    on_b.submit(&job, &[("intent", "import")]);
    wait_until("the link is imported", || {
        b.browser().get("/brought").status == 302
    });

    on_a.submit("/-/settings/keys/revoke", &[("key_id", "1")]);
    on_b.post("/-/logout", &[]);
    assert_eq!(cluster.call_api(&b, "GET", "/links", json!({})).status, 401);
    assert!(!on_a.is_signed_in());
}

const CONCURRENT_REQUESTS: usize = 30;

/// Runs `request` on many threads at once, spread evenly over the nodes, and returns the results.
fn concurrently(nodes: &[Server], request: &(dyn Fn(&Server) -> String + Sync)) -> Vec<String> {
    thread::scope(|scope| {
        let clients: Vec<_> = nodes
            .iter()
            .cycle()
            .take(CONCURRENT_REQUESTS)
            .map(|node| scope.spawn(move || request(node)))
            .collect();
        clients
            .into_iter()
            .map(|client| client.join().unwrap())
            .collect()
    })
}

#[tokio::test]
async fn codes_reuse_and_caps_stay_exact() {
    let cluster = Cluster::new().await;
    let nodes = [cluster.start_node("a", &[]), cluster.start_node("b", &[])];
    let count_distinct_codes = |fields: Value| {
        let codes = concurrently(&nodes, &|node| {
            let response = cluster.call_api(node, "POST", "/links", fields.clone());
            response.between("\"slug\":\"", "\"").to_owned()
        });
        codes.iter().collect::<HashSet<_>>().len()
    };
    let reused = count_distinct_codes(json!({"url": "example.com", "reuse": true}));
    let separate = count_distinct_codes(json!({"url": "example.com", "reuse": false}));
    assert_eq!([reused, separate], [1, CONCURRENT_REQUESTS]);
    cluster.create_link(
        &nodes[0],
        json!({"url": "example.com", "slug": "few", "max_clicks": 7}),
    );
    let statuses = concurrently(&nodes, &|node| {
        node.browser().get("/few").status.to_string()
    });
    assert_eq!(statuses.iter().filter(|status| *status == "302").count(), 7);
    assert_eq!(cluster.wait_for_clicks(&nodes.each_ref()), 7);
}

/// Starts three nodes with the link `hot`, and opens a connection of the test's own.
async fn three_nodes_and_a_connection() -> (Cluster, [Server; 3], PgConnection) {
    let cluster = Cluster::new().await;
    let nodes = ["a", "b", "c"].map(|name| cluster.start_node(name, &[]));
    cluster.add_link(&nodes[0], "hot");
    let connection = PgConnection::connect(&cluster.site.database.url).await;
    (cluster, nodes, connection.unwrap())
}

#[tokio::test]
async fn all_nodes_store_clicks_at_the_same_time() {
    let (cluster, nodes, mut holder) = three_nodes_and_a_connection().await;
    // This stops each node in the middle of its transaction, after it has moved its offset.
    holder
        .execute("BEGIN; LOCK TABLE click_tail IN SHARE MODE")
        .await
        .unwrap();
    for node in &nodes {
        assert_eq!(node.browser().get("/hot").status, 302);
    }
    let count_storing = "
        SELECT COUNT(*)
        FROM pg_locks waiting JOIN pg_locks held USING (pid)
        WHERE waiting.relation = 'click_tail'::regclass AND NOT waiting.granted
          AND held.relation = 'journal_segments'::regclass AND held.mode = 'RowExclusiveLock'";
    let all_are_storing = async {
        loop {
            let storing = sqlx::query_scalar::<_, i64>(count_storing)
                .fetch_one(&mut holder)
                .await;
            if storing.unwrap() == 3 {
                return;
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), all_are_storing)
        .await
        .unwrap();
    drop(holder);
    assert_eq!(cluster.wait_for_clicks(&nodes.each_ref()), 3);
}

#[tokio::test]
async fn nodes_go_on_counting_while_another_compacts() {
    let (cluster, nodes, mut holder) = three_nodes_and_a_connection().await;
    let compact = "BEGIN;
        SELECT pg_advisory_xact_lock(hashtext('compaction' || current_schema()));
        SELECT 1 FROM link_counts, workspace_counts FOR UPDATE";
    holder.execute(compact).await.unwrap();
    let origins = nodes.each_ref().map(|node| node.origin.as_str());
    let visits = cluster.under_load(&origins, Traffic::Visits, |_| ());
    assert_eq!(cluster.wait_for_clicks(&nodes.each_ref()), visits);
    assert!(nodes[0].metric(&cluster.key, "uncompacted_visits") > 0);

    drop(holder);
    wait_until("the tail is compacted", || {
        let backlog = ["uncompacted_visits", "untotalled_visits"];
        backlog
            .iter()
            .all(|name| nodes[0].metric(&cluster.key, name) == 0)
    });
    assert_eq!(cluster.site.clicks(), visits);
    assert!(nodes.iter().all(|node| !node.log().contains("deadlock")));
}
