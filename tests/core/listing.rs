//! Searching, filtering, sorting and paging the list of links.

use duan_core::links::search_index::update_index;
use duan_core::model::links::ListParameters;
use duan_core::store::links::list::{self, ListScope};
use duan_core::store::links::search_index::backlog_length;
use serde_json::{Value, json};

use crate::backups::{back_up, start_from_backup};
use crate::support::database::on_both_databases;
use crate::support::first_release::first_schema;
use crate::support::{App, link_route};

on_both_databases!(
    search_finds_all_words_anywhere_in_any_case_or_accents,
    filters_combine,
    far_down_a_long_list_the_indexes_find_the_same,
    links_that_wait_for_the_index_are_found_the_same,
    a_restored_backup_is_searched_before_and_after_it_is_indexed,
    links_that_the_first_release_had_yet_to_index_are_found,
    paging_visits_every_link_once_in_either_order,
);

const NO_SLUGS: [&str; 0] = [];

async fn search_finds_all_words_anywhere_in_any_case_or_accents(app: App) {
    let report = add_searchable_links(&app).await;
    assert_search_works(&app, &report).await;
}

/// Adds 3,200 links. A search scans the first 3,000 links of a list, so it then finds older ones
/// only through an index or its backlog.
async fn bury_under_newer_links(app: &App) {
    for batch in 0..4 {
        let filler = |number| {
            // A generated code could by chance hold one of the words that are searched for.
            let slug = format!("f{batch}-{number}");
            json!({"url": "example.net", "tags": ["x"], "slug": slug})
        };
        let links: Vec<_> = (0..800).map(filler).collect();
        app.api_request("POST", "/links/bulk", json!({"links": links}))
            .await
            .expect_status(200);
    }
}

async fn index_all_links(app: &App) {
    loop {
        let indexed = update_index(&app.duan).await.unwrap();
        if indexed == 0 {
            break;
        }
    }
}

async fn far_down_a_long_list_the_indexes_find_the_same(app: App) {
    for (slug, field, value) in [
        ("tagged", "tags", json!(["old"])),
        ("soon", "starts_at", json!("2040-01-01T00:00:00Z")),
    ] {
        app.create(json!({"url": "example.net", "slug": slug, field: value}))
            .await;
    }
    let ended = app.create_link("ended").await;
    app.api_request("POST", &(link_route(&ended) + "/expire"), "")
        .await
        .expect_status(200);
    let report = add_searchable_links(&app).await;
    bury_under_newer_links(&app).await;
    index_all_links(&app).await;
    assert_search_works(&app, &report).await;
    update_index(&app.duan).await.unwrap();
    assert_eq!(
        app.database
            .query_number("SELECT COUNT(*) FROM search_backlog")
            .await,
        0
    );
    for (query, found) in [
        ("q=quarter", "report"),
        ("q=ort.example/tagge", "tagged"),
        ("tag=old", "tagged"),
        ("q=example.net&tag=old", "tagged"),
        ("q=example&status=expired", "ended"),
        ("status=scheduled", "soon"),
        ("status=expired", "ended"),
    ] {
        for sort in ["created", "clicks"] {
            assert_eq!(
                app.slugs(&format!("{query}&sort={sort}")).await,
                [found],
                "{query}"
            );
        }
    }
    let admin = app.admin().await;
    let found_by_admin = admin.get("/admin/links?q=quarter").await;
    assert_eq!(found_by_admin["items"][0]["slug"], "report");

    // A page of common matches stays the same as newer links push it down the list.
    let common = app.slugs("q=example.net&tag=x&limit=1000").await;
    assert_eq!(common.len(), 1000);
    for query in ["q=example.net&tag=x", "tag=x&sort=clicks"] {
        for _ in 0..2 {
            let links = vec![json!({"url": "example.org", "reuse": false}); 700];
            app.api_request("POST", "/links/bulk", json!({"links": links}))
                .await
                .expect_status(200);
        }
        assert_eq!(app.slugs(&format!("{query}&limit=1000")).await, common);
    }
}

async fn links_that_wait_for_the_index_are_found_the_same(app: App) {
    let report = add_searchable_links(&app).await;
    // These two share a row of the backlog, which so has words that neither link has together.
    let pair = json!([
        {"url": "example.net", "slug": "left", "title": "Apple pie"},
        {"url": "example.net", "slug": "right", "title": "Cherry tart"},
    ]);
    app.api_request("POST", "/links/bulk", json!({"links": pair}))
        .await
        .expect_status(200);
    bury_under_newer_links(&app).await;
    let waiting = backlog_length(&mut app.duan.store.read().await.unwrap()).await;
    assert_eq!(waiting.unwrap(), 3205);

    assert_search_works(&app, &report).await;
    assert_eq!(app.slugs("q=herr+tart").await, ["right"]);
    assert_eq!(app.slugs("q=ort.example/lef").await, ["left"]);
    assert_eq!(app.slugs("q=apple+tart").await, NO_SLUGS);

    app.api_request("DELETE", &link_route(&report), "")
        .await
        .expect_status(204);
    assert_eq!(app.slugs("q=quarter").await, NO_SLUGS);
    index_all_links(&app).await;
    assert_eq!(app.slugs("q=quarter").await, NO_SLUGS);
    assert_eq!(app.slugs("q=herr+tart").await, ["right"]);
}

async fn a_restored_backup_is_searched_before_and_after_it_is_indexed(app: App) {
    let report = add_searchable_links(&app).await;
    bury_under_newer_links(&app).await;
    let backup = back_up(&app).await;
    let restored = start_from_backup(&app, &backup, app.database.engine).await;

    assert_search_works(&restored, &report).await;
    assert_eq!(restored.slugs("q=f3-799").await, ["f3-799"]);
    index_all_links(&restored).await;
    assert_eq!(restored.slugs("q=quarter").await, ["report"]);
    assert_eq!(restored.slugs("q=f3-799").await, ["f3-799"]);
}

/// Fills the first schema with 3,200 links. They all wait for the index, as does a deleted one.
const FIRST_RELEASE_BACKLOG: &str = "
    INSERT INTO workspaces (created_at) VALUES (0);
    INSERT INTO users (email, is_verified, is_admin, personal_workspace_id, created_at)
        VALUES ('owner@example.com', TRUE, FALSE, 1, 0);
    WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 3200)
    INSERT INTO links (workspace_id, domain_id, slug, redirect_status, created_by, created_at, url,
                       search_text)
        SELECT 1, 1, 'old' || n, 302, 1, 0, 'https://example.com/', 'part-' || n || '-end'
        FROM numbers;
    INSERT INTO link_counts (link_id, workspace_id) SELECT id, 1 FROM links;
    INSERT INTO search_backlog (link_id) SELECT id FROM links;
    INSERT INTO search_backlog (id, link_id) VALUES (5000, 5000);";

async fn links_that_the_first_release_had_yet_to_index_are_found(app: App) {
    let database = first_schema(app.database.engine).await;
    database.execute(FIRST_RELEASE_BACKLOG).await;
    // Starting a server on the database applies the later migrations.
    let app = app.on_database(database).await;

    // The database has no API key, so the test reads the list from the store.
    let search = async |words: &str| {
        let parameters = ListParameters {
            q: words.to_owned(),
            ..ListParameters::default()
        };
        let request = parameters.parse().unwrap();
        let scope = ListScope::All;
        let base = "https://short.example/";
        let mut db = app.duan.store.read().await.unwrap();
        let page = list::page(&mut db, scope, &request, base, app.duan.now()).await;
        let links = page.unwrap().links;
        links.into_iter().map(|link| link.slug).collect::<Vec<_>>()
    };
    assert_eq!(search("part-77-end").await, ["old77"]);
    index_all_links(&app).await;
    assert_eq!(search("part-77-end").await, ["old77"]);
}

/// Creates the links that [`assert_search_works`] looks for, and returns the one called `report`.
async fn add_searchable_links(app: &App) -> Value {
    let report = app
        .create(json!({
            "url": "https://example.com/r",
            "slug": "report",
            "title": "Annual Café Zürich",
        }))
        .await;
    app.create(json!({
        "url": "https://bücher.example/北京/my%20file",
        "slug": "春节",
        "tags": ["Straße"],
    }))
    .await;
    app.create(json!({
        "url": "https://example.org/",
        "slug": "sale",
        "title": "50% off_ \"it's\" \\ Łódź",
    }))
    .await;
    report
}

/// Searches for the links of [`add_searchable_links`] in many spellings. Then it changes the title
/// of `report` to "Quarterly", and asserts that search follows the edit.
async fn assert_search_works(app: &App, report: &Value) {
    let search = async |words: &str| {
        let query = url::form_urlencoded::Serializer::new(String::new())
            .append_pair("q", words)
            .finish();
        app.slugs(&query).await
    };
    for (words, found) in [
        ("annual", "report"),
        ("zurich cafe", "report"),
        (" ZÜRICH\u{3000}ａｎｎ ", "report"),
        ("https://short.example/report", "report"),
        ("https://short.example/%E6%98%A5%E8%8A%82", "春节"),
        ("北京", "春节"),
        ("bucher strasse", "春节"),
        ("xn--bcher-kva.example/%E5%8C%97%E4%BA%AC/my%20file", "春节"),
        ("50%", "sale"),
        ("_", "sale"),
        ("\"it's\" \\", "sale"),
        ("lodz", "sale"),
    ] {
        assert_eq!(search(words).await, [found], "{words}");
    }
    for words in ["annual 北京", "a%l", "*", "' OR ''='", "\0", "reportannual"] {
        assert_eq!(search(words).await, NO_SLUGS, "{words}");
    }
    app.edit(report, json!({"title": "Quarterly"})).await;
    assert_eq!(search("annual").await.len(), 0);
    assert_eq!(search("quarter").await.len(), 1);
}

async fn filters_combine(app: App) {
    for (slug, tag) in [("a", "Print"), ("b", "print"), ("c", "printer")] {
        let link = app
            .create(json!({"url": "example.com", "slug": slug, "tags": [tag]}))
            .await;
        if slug == "b" {
            app.api_request("POST", &(link_route(&link) + "/expire"), "")
                .await
                .expect_status(200);
        }
    }
    assert_eq!(
        app.slugs("q=&tag=&status=&sort=&limit=&cursor=").await,
        ["c", "b", "a"]
    );
    assert_eq!(app.slugs("tag=PRINT").await, ["b", "a"]);
    assert_eq!(app.slugs("tag=print&status=active").await, ["a"]);
    assert_eq!(app.slugs("status=expired&q=print&sort=clicks").await, ["b"]);
    assert_eq!(app.slugs("status=disabled").await, NO_SLUGS);
    assert_eq!(app.slugs("tag=%00").await, NO_SLUGS);
}

async fn paging_visits_every_link_once_in_either_order(app: App) {
    for (slug, clicks) in [("a", 1), ("b", 3), ("c", 1), ("d", 0), ("e", 1), ("f", 2)] {
        app.create_link(slug).await;
        app.concurrently(clicks, async move |app, _| app.visit(slug).await)
            .await;
    }
    app.count_clicks().await;
    // Each string is one page, with its two slugs joined.
    for (sort, expected) in [
        ("created", ["fe", "dc", "ba"]),
        ("clicks", ["bf", "ec", "ad"]),
    ] {
        let mut cursor = json!("");
        for slugs in expected {
            let query = format!("sort={sort}&limit=2&cursor={}", cursor.as_str().unwrap());
            assert_eq!(app.slugs(&query).await.concat(), slugs);
            cursor = app.get(&format!("/links?{query}")).await["next"].clone();
        }
        assert!(cursor.is_null());
    }
}
