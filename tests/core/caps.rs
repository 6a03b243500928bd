//! Adding a click cap (`max_clicks`) to a link that has been clicked already. Clicks wait in an on-
//! disk journal before they are counted, and the cap must cover those too.

use std::fs;

use duan_core::cache::feed::catch_up;
use duan_core::clicks::{CapUse, Journal, JournalRecord};
use duan_core::model::links::LinkId;
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, BROWSER, link_route, text};

on_both_databases!(
    a_cap_covers_the_clicks_that_wait_in_the_journal,
    a_cap_holds_while_counting_runs,
    caps_that_are_added_together_each_cover_their_clicks,
    a_cap_covers_the_journals_of_other_nodes,
    a_cap_covers_the_journal_of_a_restarted_process,
    clicks_that_are_counted_late_can_use_a_link_up,
    no_click_is_given_back_or_taken_twice,
    erased_statistics_matter_only_before_the_first_cap,
    a_record_without_a_flag_takes_no_second_use,
);

/// Visits the slug several times in a row, and asserts that each visit is redirected.
async fn click(app: &App, slug: &str, times: usize) {
    for _ in 0..times {
        assert_eq!(app.visit(slug).await.status, 302);
    }
}

/// Sends `visitors` visits at once, and returns how many of them are redirected.
async fn count_admitted(app: &App, slug: &str, visitors: usize) -> usize {
    let visit = |app: App, _| {
        let slug = slug.to_owned();
        async move { app.visit(&slug).await.status }
    };
    let statuses = app.concurrently(visitors, visit).await;
    assert!(
        statuses.iter().all(|status| [302, 410].contains(status)),
        "{statuses:?}"
    );
    statuses.iter().filter(|status| **status == 302).count()
}

/// Sets the link's click cap, or removes it for `None`.
async fn set_cap(app: &App, link: &Value, cap: Option<i64>) {
    app.edit(link, json!({"max_clicks": cap})).await;
}

async fn a_cap_covers_the_clicks_that_wait_in_the_journal(app: App) {
    let link = app.create_link("a").await;
    click(&app, "a", 100).await;
    app.count_clicks().await;
    click(&app, "a", 600).await;
    app.visit_with("/a", &[("user-agent", "curl/8.5.0")]).await;
    set_cap(&app, &link, Some(1000)).await;

    let mut redirected = 100 + 600;
    for _ in 0..40 {
        redirected += count_admitted(&app, "a", 8).await;
    }
    assert_eq!(redirected, 1000);
    assert_eq!(app.counts(&link).await, (1000, 1));
}

async fn a_cap_holds_while_counting_runs(app: App) {
    for attempt in 0..10 {
        let slug = format!("a{attempt}");
        let link = app.create_link(&slug).await;
        click(&app, &slug, 5).await;
        tokio::join!(app.count_clicks(), set_cap(&app, &link, Some(7)));
        assert_eq!(count_admitted(&app, &slug, 4).await, 2);
    }
}

async fn caps_that_are_added_together_each_cover_their_clicks(app: App) {
    let slugs = ["a", "b", "c", "d", "e", "f", "g", "h"];
    for slug in slugs {
        app.create_link(slug).await;
        click(&app, slug, 1).await;
    }
    app.api_request("PATCH", "/links?all=true", json!({"max_clicks": 2}))
        .await
        .expect_status(200);
    assert_eq!(
        join_all(slugs.map(|slug| count_admitted(&app, slug, 2))).await,
        [1; 8]
    );
}

async fn a_cap_covers_the_journals_of_other_nodes(app: App) {
    let other = app.other_node(|_| ()).await;
    let link = app.create_link("a").await;
    click(&app, "a", 3).await;
    click(&other, "a", 4).await;
    set_cap(&app.other_node(|_| ()).await, &link, Some(10)).await;
    // This click goes to a node whose cache does not know of the cap yet.
    click(&other, "a", 1).await;

    catch_up(&other.duan).await.unwrap();
    other.count_clicks().await;
    catch_up(&app.duan).await.unwrap();
    assert_eq!(count_admitted(&app, "a", 5).await, 2);
    assert_eq!(count_admitted(&other, "a", 1).await, 0);
}

async fn a_cap_covers_the_journal_of_a_restarted_process(app: App) {
    let link = app.create_link("a").await;
    click(&app, "a", 3).await;
    set_cap(&app, &link, Some(5)).await;

    let restarted = app.other_node(|_| ()).await;
    // The new process inherits the old one's journal files, as it would after a restart.
    app.journal.close_segment();
    let old_folder = app.journal_root.path().join("test");
    let new_folder = restarted.journal_root.path().join("test");
    for segment in fs::read_dir(old_folder).unwrap() {
        let segment = segment.unwrap();
        fs::rename(segment.path(), new_folder.join(segment.file_name())).unwrap();
    }
    assert_eq!(count_admitted(&restarted, "a", 5).await, 2);
}

async fn clicks_that_are_counted_late_can_use_a_link_up(app: App) {
    let link = app.create_link("a").await;
    click(&app, "a", 3).await;
    set_cap(&app, &link, Some(2)).await;
    let as_a_bot = [("user-agent", "curl/8.5.0")];
    app.visit_with("/a", &as_a_bot).await;

    app.count_clicks().await;
    assert_eq!(app.get(&link_route(&link)).await["status"], "used_up");
    assert_eq!(
        app.visit_with("/a", &as_a_bot).await.status,
        410,
        "the cache has heard of it"
    );
}

async fn no_click_is_given_back_or_taken_twice(app: App) {
    let link = app.create_link("a").await;
    click(&app, "a", 2).await;
    set_cap(&app, &link, Some(3)).await;
    assert_eq!(count_admitted(&app, "a", 3).await, 1);
    set_cap(&app, &link, Some(5)).await;
    assert_eq!(count_admitted(&app, "a", 3).await, 2);

    // The journal will hold both clicks that took a use of the cap and clicks that did not.
    set_cap(&app, &link, None).await;
    click(&app, "a", 4).await;
    set_cap(&app, &link, Some(10)).await;
    assert_eq!(count_admitted(&app, "a", 3).await, 1);
    assert_eq!(app.counts(&link).await, (10, 0));
}

async fn erased_statistics_matter_only_before_the_first_cap(app: App) {
    let link = app.create_link("a").await;
    let erase = async || {
        app.count_clicks().await;
        app.api_request("DELETE", &(link_route(&link) + "/stats"), "")
            .await
            .expect_status(204);
    };
    click(&app, "a", 5).await;
    erase().await;
    set_cap(&app, &link, Some(2)).await;
    assert_eq!(count_admitted(&app, "a", 3).await, 2);

    set_cap(&app, &link, None).await;
    click(&app, "a", 2).await;
    erase().await;
    set_cap(&app, &link, Some(5)).await;
    assert_eq!(count_admitted(&app, "a", 3).await, 1);
}

/// Release 0.1.0 took a use of the cap before it redirected, and its journal records have no flag
/// that says so.
async fn a_record_without_a_flag_takes_no_second_use(app: App) {
    let link = app
        .create(json!({"url": "example.com", "slug": "a", "max_clicks": 2}))
        .await;
    app.database.execute("UPDATE links SET uses = 1").await;
    append_without_a_flag(&app.journal, &link, app.duan.now()).await;
    assert_eq!(app.counts(&link).await, (1, 0));
    assert_eq!(count_admitted(&app, "a", 3).await, 1);
}

/// Appends a click to the journal that does not say whether it has taken a use of the cap.
async fn append_without_a_flag(journal: &Journal, link: &Value, time: jiff::Timestamp) {
    let click = JournalRecord {
        link: LinkId(text(&link["id"]).parse().unwrap()),
        time,
        ip_address: [192, 0, 2, 1].into(),
        is_head: false,
        is_scan: false,
        cap_use: CapUse::Unknown,
        user_agent: BROWSER.as_bytes(),
        referrer: b"",
        languages: b"",
        utm_query: b"",
        test_visitor: b"",
        country: b"",
        destination: b"",
    };
    journal.append(&click).await;
}
