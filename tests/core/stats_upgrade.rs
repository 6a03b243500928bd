//! Statistics of release 0.1.0 are converted as the database is opened. The files that the release
//! really wrote are opened by the tests of the binary.

use duan_core::model::clicks::{Dimension, Subject};
use duan_core::model::links::LinkId;
use duan_core::model::secret::{hex, sha256};
use duan_core::stats::StatsParameters;
use duan_core::store::{OpenError, OpenMode, Store};
use duan_core::{links, stats};
use jiff::tz::TimeZone;

use crate::backups::has_statistics;
use crate::support::database::{Database, Engine, on_both_databases};
use crate::support::first_release::first_schema;
use crate::support::{App, BROWSER};

on_both_databases!(
    a_conversion_that_was_interrupted_goes_on,
    nodes_that_start_together_convert_each_row_once,
    the_last_click_is_as_exact_as_the_old_data,
    a_visitor_from_before_the_upgrade_is_not_counted_again,
);

/// The UTC day on which the tests' clock starts, at noon.
const TODAY: i64 = 21_701;
const SALT: [u8; 32] = [7; 32];

fn blob(database: &Database, bytes: &[u8]) -> String {
    match database.engine {
        Engine::Sqlite => format!("X'{}'", hex(bytes)),
        Engine::Postgres => format!("decode('{}', 'hex')", hex(bytes)),
    }
}

/// Returns a block of format 1 with a visitor's first click on link 1, at 01:00 in Firefox.
fn old_block() -> Vec<u8> {
    let no_value = [1, 0];
    let second_and_flags = (3600_u32 | 1 << 19).to_le_bytes();
    [
        &[1][..],
        &no_value.repeat(5),
        b"\x01\x07Firefox",
        &no_value.repeat(4),
        &[1, 0, 0, 0, 0, 0],
        &second_and_flags[..3],
        &[0; 10],
    ]
    .concat()
}

/// Returns a database of the release with that one click, by the visitor whom `App::visit` is.
async fn database_with_one_click(engine: Engine) -> Database {
    let database = first_schema(engine).await;
    // Postcard writes a list's length first, and a small signed number as twice its value.
    let summary = [
        &[1, 1, 4, 2, 2, 0, 0][..],
        &[0; 5],
        b"\x01\x07Firefox\x02",
        &[0; 4],
    ]
    .concat();
    let address = std::net::Ipv4Addr::LOCALHOST.to_ipv6_mapped().octets();
    let fingerprint = sha256([&1_i64.to_le_bytes()[..], &address, &sha256(BROWSER)[..16]].concat());
    let hash = sha256([&SALT[..], &fingerprint[..12]].concat());

    let summary = blob(&database, &summary);
    let by_link = blob(&database, &[1, 1, 2, 2]);
    let block = blob(&database, &old_block());
    let salt = blob(&database, &SALT);
    let hash = blob(&database, &hash[..8]);
    let second = TODAY * 86_400 + 3600;
    let rows = format!(
        "INSERT INTO workspaces (created_at, link_count) VALUES (0, 1);
         INSERT INTO workspace_counts (workspace_id, clicks) VALUES (1, 1);
         INSERT INTO links (workspace_id, domain_id, slug, redirect_status, created_by, created_at,
                            url, search_text)
             VALUES (1, 1, 'a', 302, 1, 0, 'https://example.com/', '');
         INSERT INTO link_counts (link_id, workspace_id, clicks) VALUES (1, 1, 1);
         INSERT INTO slugs (slug_key, domain_id, slug, claims_key, link_id, workspace_id, origin)
             VALUES ('a', 1, 'a', TRUE, 1, 1, 'custom');
         INSERT INTO link_days VALUES (1, {TODAY}, {summary});
         INSERT INTO workspace_days VALUES (1, {TODAY}, {summary}, {by_link});
         INSERT INTO click_blocks VALUES (1, {TODAY}, 0, {second}, {second} + 1, {block});
         INSERT INTO visitor_salts VALUES ({TODAY}, {salt});
         INSERT INTO visitors VALUES ({TODAY}, 1, 0, 0, {hash});"
    );
    database.execute(&rows).await;
    database
}

/// Asserts the clicks and visitors in Firefox, from the roll-ups and from the individual clicks.
async fn assert_in_firefox(app: &App, clicks: i64, visitors: i64) {
    let actor = app.user.actor();
    let link = links::find(&app.duan, actor, LinkId(1)).await.unwrap();
    for subject in [Subject::of_link(&link), Subject::of_workspace(actor, "")] {
        for browser in ["", "Firefox"] {
            let parameters = StatsParameters {
                browser: browser.to_owned(),
                ..StatsParameters::default()
            };
            let request = parameters.parse(TimeZone::UTC, app.duan.now()).unwrap();
            let report = stats::report(&app.duan, &subject, &request).await.unwrap();
            assert_eq!(
                (report.metrics.clicks, report.metrics.visitors),
                (clicks, visitors)
            );
            assert_eq!(report.ranking(Dimension::Browser)[0].count, clicks);
        }
    }
}

async fn a_conversion_that_was_interrupted_goes_on(app: App) {
    let database = database_with_one_click(app.database.engine).await;
    // The roll-ups are converted first, and then this block stops the conversion.
    database
        .execute(&format!(
            "UPDATE click_blocks SET data = {}",
            blob(&database, &[1, 9])
        ))
        .await;
    let opened = Store::open(&database.url.parse().unwrap(), OpenMode::Upgrade).await;
    assert!(matches!(opened, Err(OpenError::Conversion(_))));
    assert_eq!(
        database
            .query_number("SELECT COUNT(*) FROM link_rollups")
            .await,
        1
    );

    let block = blob(&database, &old_block());
    database
        .execute(&format!("UPDATE old_click_blocks SET data = {block}"))
        .await;
    assert_in_firefox(&app.on_database(database).await, 1, 1).await;
}

async fn the_last_click_is_as_exact_as_the_old_data(app: App) {
    let mut block = old_block();
    let second_at = block.len() - 13;
    block[second_at] += 7;
    let database = database_with_one_click(app.database.engine).await;
    let with_block = format!("UPDATE click_blocks SET data = {}", blob(&database, &block));
    database.execute(&with_block).await;
    let pruned = database_with_one_click(app.database.engine).await;
    pruned.execute("DELETE FROM click_blocks").await;

    for (database, time) in [(database, "01:00:07"), (pruned, "01:00:00")] {
        let app = app.on_database(database).await;
        let link = links::find(&app.duan, app.user.actor(), LinkId(1))
            .await
            .unwrap();
        assert_eq!(
            link.last_clicked_at.unwrap().to_string(),
            format!("2029-06-01T{time}Z")
        );
    }
}

async fn nodes_that_start_together_convert_each_row_once(app: App) {
    let database = database_with_one_click(app.database.engine).await;
    let location = database.url.parse().unwrap();
    let starts = (0..4).map(|_| Store::open(&location, OpenMode::Upgrade));
    for store in futures_util::future::join_all(starts).await {
        store.unwrap();
    }
    assert_in_firefox(&app.on_database(database).await, 1, 1).await;
}

async fn a_visitor_from_before_the_upgrade_is_not_counted_again(app: App) {
    let database = database_with_one_click(app.database.engine).await;
    let app = app.on_database(database).await;
    app.visit("a").await;
    app.append_clicks().await;
    assert_in_firefox(&app, 2, 1).await;
    app.count_clicks().await;
    assert_in_firefox(&app, 2, 1).await;

    let other_firefox = format!("{BROWSER}.1");
    for _ in 0..2 {
        app.visit_with("/a", &[("user-agent", &other_firefox)])
            .await;
        app.count_clicks().await;
    }
    assert_in_firefox(&app, 4, 2).await;
}

#[tokio::test]
async fn postgres_can_plan_for_the_new_columns_at_once() {
    let database = database_with_one_click(Engine::Postgres).await;
    Store::open(&database.url.parse().unwrap(), OpenMode::Upgrade)
        .await
        .unwrap();
    assert!(has_statistics(&database, "links", "trashed_at").await);
}
