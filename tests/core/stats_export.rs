//! Statistics can be downloaded as CSV files.

use duan_core::admin::demo::{self, DemoSize};
use serde_json::json;

use crate::support::database::on_both_databases;
use crate::support::{App, column};

on_both_databases!(
    every_file_agrees_with_the_metrics,
    a_spreadsheet_runs_no_cell,
    the_file_of_links_has_all_and_adds_up,
    one_slug_on_two_domains_is_told_apart,
);

/// Downloads a CSV file of the workspace's statistics, and returns its rows without the header.
async fn download_csv(app: &App, file: &str) -> Vec<csv::StringRecord> {
    let response = app.api_request("GET", &format!("/stats/{file}"), "").await;
    assert_eq!(
        (response.status, response.header("content-type")),
        (200, "text/csv; charset=utf-8")
    );
    csv::Reader::from_reader(&*response.body)
        .records()
        .map(Result::unwrap)
        .collect()
}

// These are the positions of columns in `clicks.csv`.
const CLICK_TIME: usize = 0;
const CLICK_SLUG: usize = 1;
const CLICK_SHORT_URL: usize = 15;
// These are the positions of columns in `top_links.csv`.
const LINK_SHORT_URL: usize = 0;
const LINK_TITLE: usize = 1;
const LINK_URL: usize = 2;
const LINK_CLICKS: usize = 3;

async fn every_file_agrees_with_the_metrics(app: App) {
    let size = DemoSize {
        links: 20,
        clicks: 9000,
        days: 3,
        channels: 0,
        conversions: 0,
    };
    demo::fill(&app.duan, app.user.actor(), size).await.unwrap();
    for query in [
        "",
        "tz=Asia/Kathmandu&period=today",
        "country=CN&tag=launch",
    ] {
        let stats = app.get(&format!("/stats?{query}")).await;
        let clicks = stats["clicks"].as_u64().unwrap();
        let bots = stats["bots"].as_u64().unwrap();
        assert!(clicks > 0);
        for (view, count_column, total) in [
            ("series", 1, clicks),
            ("top_links", 3, clicks),
            ("cities", 1, clicks),
            ("referrers", 1, clicks),
            ("bot_names", 1, bots),
        ] {
            let rows = download_csv(&app, &format!("{view}.csv?{query}")).await;
            let sum: u64 = rows
                .iter()
                .map(|row| row[count_column].parse::<u64>().unwrap())
                .sum();
            assert_eq!(sum, total, "{view}");
        }
        let click_rows = download_csv(&app, &format!("clicks.csv?{query}")).await;
        assert_eq!(click_rows.len() as u64, clicks + bots);
        assert!(click_rows.is_sorted_by_key(|row| row[CLICK_TIME].to_owned()));
    }
    let unknown_view = app.api_request("GET", "/stats/towns.csv", "").await;
    let detail = unknown_view.expect_problem(404, "not_found", None);
    assert!(detail.contains("cities.csv"));
}

async fn a_spreadsheet_runs_no_cell(app: App) {
    app.create(
        json!({"url": "https://example.com/a;=1+1", "slug": "-1", "title": "=SUM(1,\"2\")"}),
    )
    .await;
    app.visit("-1").await;
    app.count_clicks().await;
    // An apostrophe keeps a spreadsheet from reading the text after it as a formula.
    let top_links = download_csv(&app, "top_links.csv").await;
    assert_eq!(&top_links[0][LINK_TITLE], "'=SUM(1,\"2\")");
    assert_eq!(&top_links[0][LINK_URL], "https://example.com/a;'=1+1");
    let clicks = download_csv(&app, "clicks.csv").await;
    assert_eq!(&clicks[0][CLICK_SLUG], "'-1");
}

async fn the_file_of_links_has_all_and_adds_up(app: App) {
    let mut file = "slug,url,tags,clicks\n".to_owned();
    for number in 0..1100 {
        file += &format!("s{number},https://example.com/{number},old,2\n");
    }
    app.import(file).await;
    for number in 0..150 {
        app.visit(&format!("s{number}")).await;
    }
    app.append_clicks().await;
    for (query, links, clicks) in [
        ("", 1100, 2350),
        ("tag=old", 1100, 2350),
        ("period=7d", 150, 150),
    ] {
        let rows = download_csv(&app, &format!("top_links.csv?{query}")).await;
        let counts: Vec<i64> = rows
            .iter()
            .map(|row| row[LINK_CLICKS].parse().unwrap())
            .collect();
        assert_eq!(
            (counts.len(), counts.iter().sum()),
            (links, clicks),
            "{query}"
        );
        assert!(counts.iter().rev().is_sorted());
        let stats = app.get(&format!("/stats?{query}")).await;
        assert_eq!(stats["clicks"], clicks);
        assert_eq!(stats["top_links"][0]["clicks"], counts[0]);
    }
}

async fn one_slug_on_two_domains_is_told_apart(app: App) {
    let domain = json!({"host": "go.example"});
    let admin = app.admin().await;
    admin
        .api_request("POST", "/admin/domains", domain)
        .await
        .expect_status(201);
    app.create_link("menu").await;
    app.create(json!({"url": "example.com", "slug": "menu", "domain": "go.example"}))
        .await;
    app.visit("menu").await;
    app.visit_with("/menu", &[("host", "go.example")]).await;
    app.append_clicks().await;

    let newest_first = ["https://go.example/menu", "https://short.example/menu"];
    let stats = app.get("/stats").await;
    assert_eq!(column(&stats["top_links"], "short_url"), newest_first);
    assert_eq!(column(&stats["recent"], "short_url"), newest_first);
    let links = download_csv(&app, "top_links.csv").await;
    assert!(
        links
            .iter()
            .map(|row| &row[LINK_SHORT_URL])
            .eq(newest_first)
    );
    let clicks = download_csv(&app, "clicks.csv").await;
    assert!(
        clicks
            .iter()
            .rev()
            .map(|row| &row[CLICK_SHORT_URL])
            .eq(newest_first)
    );
}
