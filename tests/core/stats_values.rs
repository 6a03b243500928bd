//! Roll-ups have room for a limited number of values, and keep the frequent ones. A single click
//! always keeps its own.

use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, link_route};

on_both_databases!(
    endless_referrers_and_agents_overflow_into_other,
    a_frequent_value_leads_however_late_it_comes,
    other_links_cannot_use_up_the_workspaces_values,
    erasing_a_flooded_link_leaves_none_of_its_values,
);

async fn visit_from(app: &App, slug: &str, host: &str) {
    let referrer = format!("https://{host}.example/");
    app.visit_with(&format!("/{slug}"), &[("referer", &referrer)])
        .await;
}

fn entry(name: &str, clicks: i64) -> Value {
    json!({"name": name, "clicks": clicks})
}

fn sum(list: &Value) -> i64 {
    let entries = list.as_array().unwrap().iter();
    entries.map(|entry| entry["clicks"].as_i64().unwrap()).sum()
}

async fn endless_referrers_and_agents_overflow_into_other(app: App) {
    let link = app.create_link("a").await;
    for number in 0..700 {
        visit_from(&app, "a", &format!("site{number}")).await;
        app.visit_with("/a", &[("user-agent", &format!("tool{number}/1.0"))])
            .await;
        if number % 300 == 0 {
            app.count_clicks().await;
        }
    }
    let from_rollups = app.stats(&link, "").await;
    let from_clicks = app.stats(&link, "to=2029-06-01T12:00:01Z").await;
    for list in ["referrers", "sources", "bot_names"] {
        assert_eq!(from_rollups[list].as_array().unwrap().len(), 501);
        assert_eq!(from_rollups[list][500], entry("other", 200));
        assert_eq!(from_clicks[list].as_array().unwrap().len(), 700);
    }

    // Each click is found by its own value, whether or not the roll-up had room for that.
    for number in (0..700).step_by(50) {
        let filtered = app
            .stats(&link, &format!("referrer=site{number}.example"))
            .await;
        assert_eq!(filtered["clicks"], 1, "{number}");
    }
    let file = app.api_request("GET", "/stats/clicks.csv", "").await;
    assert_eq!(file.text().lines().count(), 1 + 1400);
    assert!(!file.text().contains("other"));
}

async fn a_frequent_value_leads_however_late_it_comes(app: App) {
    let link = app.create_link("a").await;
    for number in 0..500 {
        visit_from(&app, "a", &format!("early{number}")).await;
    }
    // The frequent value comes one click at a time, among more one-offs.
    for number in 0..30 {
        app.count_clicks().await;
        visit_from(&app, "a", "news").await;
        visit_from(&app, "a", &format!("late{number}")).await;
    }
    app.count_clicks().await;
    for route in ["/stats".to_owned(), link_route(&link) + "/stats"] {
        let referrers = &app.get(&route).await["referrers"];
        assert_eq!(referrers[0], entry("news.example", 30));
        assert_eq!(sum(referrers), 560);
    }
}

async fn other_links_cannot_use_up_the_workspaces_values(app: App) {
    for slug in ["a", "b", "c", "d", "e"] {
        app.create_link(slug).await;
        for number in 0..450 {
            visit_from(&app, slug, &format!("{slug}{number}")).await;
        }
    }
    let link = app.create_link("late").await;
    for _ in 0..5 {
        app.count_clicks().await;
        visit_from(&app, "late", "news").await;
    }
    assert_eq!(
        app.stats(&link, "").await["referrers"],
        json!([entry("news.example", 5)])
    );
    let referrers = &app.get("/stats").await["referrers"];
    assert_eq!(referrers[0], entry("news.example", 5));
    assert_eq!(sum(referrers), 2255);
}

async fn erasing_a_flooded_link_leaves_none_of_its_values(app: App) {
    let flooded = app.create_link("flooded").await;
    app.create_link("kept").await;
    visit_from(&app, "kept", "news").await;
    for number in 0..700 {
        visit_from(&app, "flooded", &format!("site{number}")).await;
    }
    app.count_clicks().await;
    let route = link_route(&flooded) + "/stats";
    app.api_request("DELETE", &route, "")
        .await
        .expect_status(204);
    let expected = json!([entry("news.example", 1)]);
    assert_eq!(app.get("/stats").await["referrers"], expected);
    app.count_clicks().await;
    assert_eq!(app.get("/stats").await["referrers"], expected);
}
