//! The background work on statistics changes no figure, wherever it is interrupted: compacting the
//! tail, adding up totals, and sweeping out the clicks of links that have left.

use duan_core::admin::demo::{self, DemoSize};
use duan_core::clicks::compaction::{catch_up, compact_tail, sweep_step, update_totals};
use duan_core::model::accounts::NewKey;
use duan_core::model::clicks::Subject;
use duan_core::model::links::LinkId;
use duan_core::store::clicks::imported_counts;
use duan_core::{links, stats};
use serde_json::{Value, json};

use crate::backups::{back_up, start_from_backup};
use crate::support::database::{Engine, on_both_databases};
use crate::support::{App, column, link_route, text};

on_both_databases!(
    totals_include_the_visits_that_wait_to_be_added,
    a_node_that_remembers_links_notices_what_another_does_to_them,
    an_import_finds_no_totals_of_a_link_that_has_moved_away,
    a_sweep_of_many_steps_changes_no_view,
    deleting_links_rewrites_nothing_until_one_sweep_takes_them_all,
    a_link_that_moves_on_during_a_sweep_keeps_its_clicks,
    a_backup_in_the_middle_of_a_sweep_has_every_click_once,
    a_download_has_the_clicks_of_the_tail_and_of_links_that_moved_in,
);

/// A batch with this many links leaves its counts in the tail.
const MANY_LINKS: usize = 300;

async fn count_rows(app: &App, table: &str) -> i64 {
    let count = format!("SELECT COUNT(*) FROM {table}");
    app.database.query_number(&count).await
}

/// Creates [`MANY_LINKS`] links with the tag `many` and the slugs `s0`, `s1` and so on.
async fn create_many(app: &App) -> Vec<Value> {
    let fields =
        |number| json!({"url": "example.com", "slug": format!("s{number}"), "tags": ["many"]});
    let links: Vec<Value> = (0..MANY_LINKS).map(fields).collect();
    app.api_request("POST", "/links/bulk", json!({"links": links}))
        .await
        .expect_status(200);
    let page = app.get("/links?limit=1000").await;
    page["items"]
        .as_array()
        .unwrap()
        .iter()
        .rev()
        .cloned()
        .collect()
}

/// Visits each of those links once, and appends the clicks as one batch.
async fn visit_many(app: &App) {
    for number in 0..MANY_LINKS {
        assert_eq!(app.visit(&format!("s{number}")).await.status, 302);
    }
    app.append_clicks().await;
}

async fn totals_include_the_visits_that_wait_to_be_added(app: App) {
    let links = create_many(&app).await;
    let team = app.team(&[]).await;
    app.visit("s7").await;
    for _ in 0..5 {
        visit_many(&app).await;
    }
    assert_eq!(count_rows(&app, "count_tail").await, 5);

    app.api_request("DELETE", &link_route(&links[0]), "")
        .await
        .expect_status(204);
    let erase = link_route(&links[1]) + "/stats";
    app.api_request("DELETE", &erase, "")
        .await
        .expect_status(204);
    app.edit(&links[2], json!({"workspace": team})).await;
    app.edit(&links[3], json!({"max_clicks": 5})).await;
    assert_eq!(app.visit("s3").await.status, 410);

    let check = async || {
        let clicks = 5 * (MANY_LINKS - 3) + 1;
        assert_eq!(app.get(&link_route(&links[1])).await["clicks"], 0);
        assert_eq!(app.get(&link_route(&links[7])).await["clicks"], 6);
        assert_eq!(app.get("/links").await["items"][0]["clicks"], 5);
        assert_eq!(
            app.get(&link_route(&links[1])).await["last_clicked_at"],
            Value::Null
        );
        assert_eq!(
            app.get(&link_route(&links[9])).await["last_clicked_at"],
            "2029-06-01T12:00:00Z"
        );
        assert_eq!(app.slugs("clicked=false&limit=1000").await, ["s1"]);
        assert_eq!(
            app.get(&format!("/links?workspace={team}")).await["items"][0]["clicks"],
            5
        );
        for tag in ["", "many"] {
            let stats = app.get(&format!("/stats?tag={tag}")).await;
            assert_eq!(stats["clicks"], clicks);
            assert_eq!(stats["top_links"][0]["slug"], "s7");
            assert_eq!(stats["top_links"][0]["clicks"], 6);
            let subject = Subject::of_workspace(app.user.actor(), tag);
            let totals = stats::totals(&app.duan, &subject).await.unwrap();
            assert_eq!(totals.counts.clicks, clicks as i64);
        }
    };
    check().await;
    compact_tail(&app.duan).await.unwrap();
    check().await;
    update_totals(&app.duan).await.unwrap();
    assert_eq!(count_rows(&app, "count_tail").await, 0);
    check().await;
    assert_eq!(app.slugs("sort=clicks&limit=1").await, ["s7"]);
}

async fn a_node_that_remembers_links_notices_what_another_does_to_them(app: App) {
    let links = create_many(&app).await;
    let team = app.team(&[]).await;
    let node = app.other_node(|_| ()).await;
    let mut seconds = 0..;
    // Each change comes while the node has a click of every link in its journal.
    let mut change_meanwhile = async |method: &str, route: String, body: Value| {
        visit_many(&node).await;
        for number in 0..MANY_LINKS {
            node.visit(&format!("s{number}")).await;
        }
        let later = format!("2029-06-01T13:00:0{}Z", seconds.next().unwrap());
        app.set_time(&later);
        assert!(app.api_request(method, &route, body).await.status < 300);
        node.append_clicks().await;
    };
    change_meanwhile("DELETE", link_route(&links[0]) + "/stats", json!({})).await;
    assert_eq!(app.counts(&links[0]).await, (0, 0));

    change_meanwhile("PATCH", link_route(&links[1]), json!({"workspace": team})).await;
    assert_eq!(
        app.get(&format!("/stats?workspace={team}")).await["clicks"],
        4
    );

    change_meanwhile("PATCH", link_route(&links[2]), json!({"max_clicks": 7})).await;
    let uses = "SELECT uses FROM links WHERE slug = 's2'";
    assert_eq!(app.database.query_number(uses).await, 6);
    app.edit(&links[2], json!({"max_clicks": null})).await;

    change_meanwhile("DELETE", link_route(&links[3]), json!({})).await;
    assert_eq!(app.get("/stats").await["clicks"], 8 * (MANY_LINKS - 2) - 2);
}

/// An import that waits for the lock on statistics may be waiting for this very move.
async fn an_import_finds_no_totals_of_a_link_that_has_moved_away(app: App) {
    app.import("slug,url,clicks\na,example.com,5").await;
    let link = app.find("a").await;
    let ids = [text(&link["id"]).parse().unwrap()];
    let count_found = async || {
        let mut db = app.duan.store.read().await.unwrap();
        let found = imported_counts::for_links(&mut db, app.user.personal_workspace, &ids).await;
        found.unwrap().len()
    };
    assert_eq!(count_found().await, 1);
    app.edit(&link, json!({"workspace": app.team(&[]).await}))
        .await;
    assert_eq!(count_found().await, 0);
}

/// Returns the parts of some statistics that are exact even where roll-ups have overflowed.
async fn exact_view(app: &App, route: &str) -> Value {
    let stats = app.get(route).await;
    let parts = [
        "clicks",
        "visitors",
        "bots",
        "series",
        "countries",
        "devices",
    ];
    parts.map(|part| stats[part].clone()).into_iter().collect()
}

async fn a_sweep_of_many_steps_changes_no_view(app: App) {
    // The 24 hours before noon lie on two UTC days, with more blocks on each than a step reads.
    let size = DemoSize {
        links: 400,
        clicks: 140_000,
        days: 1,
        channels: 0,
        conversions: 0,
    };
    demo::fill(&app.duan, app.user.actor(), size).await.unwrap();
    let team = app.team(&[]).await;
    let queries = ["interval=hour", "country=DE&device=mobile"];
    let mut of_busiest = Vec::new();
    for query in queries {
        of_busiest.push(exact_view(&app, &format!("/links/1/stats?{query}")).await);
    }
    let clicks_before = app.get("/stats").await["clicks"].as_i64().unwrap();

    let moved = app
        .edit(&json!({"id": "1"}), json!({"workspace": team}))
        .await;
    let deleted = app.get("/links/200").await;
    app.api_request("DELETE", "/links/200", "")
        .await
        .expect_status(204);
    let lost = moved["clicks"].as_i64().unwrap() + deleted["clicks"].as_i64().unwrap();
    assert_eq!(app.get("/stats").await["clicks"], clicks_before - lost);
    let mut of_the_rest = Vec::new();
    for query in queries {
        of_the_rest.push(exact_view(&app, &format!("/stats?{query}")).await);
    }

    let mut steps = 0;
    while sweep_step(&app.duan, 1).await.unwrap() {
        steps += 1;
        for (index, query) in queries.into_iter().enumerate() {
            let in_team = exact_view(&app, &format!("/stats?workspace={team}&{query}")).await;
            assert_eq!(in_team, of_busiest[index], "{query} after {steps} steps");
            let left = exact_view(&app, &format!("/stats?{query}")).await;
            assert_eq!(left, of_the_rest[index], "{query} after {steps} steps");
        }
    }
    assert!(steps >= 4, "{steps}");
    assert_eq!(count_rows(&app, "click_removals").await, 0);
}

async fn deleting_links_rewrites_nothing_until_one_sweep_takes_them_all(app: App) {
    let links = create_many(&app).await;
    visit_many(&app).await;
    catch_up(&app.duan).await.unwrap();
    let block_bytes = "SELECT CAST(SUM(LENGTH(data)) AS BIGINT) FROM click_blocks";
    let bytes_before = app.database.query_number(block_bytes).await;

    let ids: Vec<LinkId> = links
        .iter()
        .map(|link| text(&link["id"]).parse().unwrap())
        .collect();
    for ids in ids.chunks(50) {
        links::delete(&app.duan, app.user.actor(), ids)
            .await
            .unwrap();
    }
    assert_eq!(app.database.query_number(block_bytes).await, bytes_before);
    assert_eq!(app.get("/stats").await["clicks"], 0);

    assert!(sweep_step(&app.duan, 1 << 20).await.unwrap());
    for table in [
        "click_removals",
        "click_blocks",
        "link_rollups",
        "workspace_rollups",
    ] {
        assert_eq!(count_rows(&app, table).await, 0, "{table}");
    }
}

/// Creates a link with a click on each of two days, so that a sweep can be paused between them.
async fn link_with_two_days(app: &App, slug: &str) -> Value {
    let link = app.create_link(slug).await;
    for time in ["2029-06-01T12:00:00Z", "2029-06-02T12:00:00Z"] {
        app.set_time(time);
        app.visit(slug).await;
        app.count_clicks().await;
    }
    link
}

async fn a_link_that_moves_on_during_a_sweep_keeps_its_clicks(app: App) {
    let second = app.team(&[]).await;
    let third = app.team(&[]).await;
    // In the third workspace, the link that is deleted and the one that arrives are on two pages.
    let in_third = app.with_key(&third, NewKey::with_full_access("")).await;
    let neighbours = create_many(&in_third).await;
    let link = link_with_two_days(&app, "a").await;
    visit_many(&app).await;
    app.count_clicks().await;

    app.edit(&link, json!({"workspace": second})).await;
    app.api_request("DELETE", &link_route(&neighbours[0]), "")
        .await
        .expect_status(204);
    assert!(sweep_step(&app.duan, 1).await.unwrap());
    app.edit(&link, json!({"workspace": third})).await;
    app.visit("a").await;
    app.count_clicks().await;

    assert_eq!(count_rows(&app, "click_removals").await, 0);
    assert_eq!(app.stats(&link, "browser=Firefox").await["clicks"], 3);
}

async fn a_backup_in_the_middle_of_a_sweep_has_every_click_once(app: App) {
    let team = app.team(&[]).await;
    let link = link_with_two_days(&app, "a").await;
    app.edit(&link, json!({"workspace": team})).await;
    assert!(sweep_step(&app.duan, 1).await.unwrap());
    assert_eq!(count_rows(&app, "click_sweep").await, 1);
    app.visit("a").await;
    app.append_clicks().await;

    let backup = back_up(&app).await;
    for engine in [Engine::Sqlite, Engine::Postgres] {
        let restored = start_from_backup(&app, &backup, engine).await;
        for query in ["", "browser=Firefox"] {
            let before = restored
                .get(&format!("/stats?workspace={team}&{query}"))
                .await;
            assert_eq!([&before["clicks"], &before["visitors"]], [3, 2]);
        }
        for query in ["", "browser=Firefox"] {
            let after = restored.stats(&link, query).await;
            assert_eq!([&after["clicks"], &after["visitors"]], [3, 2]);
        }
        assert_eq!(restored.get("/stats").await["clicks"], 0);
    }
}

async fn a_download_has_the_clicks_of_the_tail_and_of_links_that_moved_in(app: App) {
    let link = app.create_link("a").await;
    let team = app.team(&[]).await;
    app.visit("a").await;
    app.count_clicks().await;
    app.visit("a?qr").await;
    app.append_clicks().await;
    app.edit(&link, json!({"workspace": team})).await;

    let recent = &app.get(&format!("/stats?workspace={team}")).await["recent"];
    assert_eq!(column(recent, "slug"), ["a", "a"]);
    assert_eq!(recent[0]["qr_scan"], true);
    for (query, clicks) in [(String::new(), 0), (format!("workspace={team}"), 2)] {
        let file = app
            .api_request("GET", &format!("/stats/clicks.csv?{query}"), "")
            .await;
        assert_eq!(file.text().lines().count(), 1 + clicks);
    }
}
