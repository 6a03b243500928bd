//! What each view of statistics says, and that they all agree.

use duan_core::admin::demo::{self, DemoSize};
use duan_core::{links, stats};
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, IPHONE, link_route, ranking, text};

on_both_databases!(
    a_click_has_one_time_in_every_view,
    an_hour_that_the_clocks_repeat_is_two_points,
    metrics_are_compared_with_the_same_part_of_the_period_before,
    a_value_filters_the_rest,
    every_view_of_a_persons_click_has_a_visitor,
    a_tag_and_the_workspace_add_up_their_links,
    whole_days_are_read_without_individual_clicks,
    bad_queries_are_refused_and_strangers_get_no_statistics,
);

/// One interval of a time series.
#[derive(Debug, PartialEq)]
struct Point<'a> {
    start: &'a str,
    clicks: i64,
}

fn point(start: &str, clicks: i64) -> Point<'_> {
    Point { start, clicks }
}

/// Returns the points of the time series that have clicks.
fn busy_points(stats: &Value) -> Vec<Point<'_>> {
    let series = stats["series"].as_array().unwrap();
    series
        .iter()
        .map(|entry| point(text(&entry["start"]), entry["clicks"].as_i64().unwrap()))
        .filter(|point| point.clicks > 0)
        .collect()
}

/// Sets the clock to this time, visits the link and counts the click.
async fn visit_at(app: &App, time: &str, slug: &str) {
    app.set_time(time);
    assert_eq!(app.visit(slug).await.status, 302);
    app.count_clicks().await;
}

async fn a_click_has_one_time_in_every_view(app: App) {
    let link = app.create_link("a").await;
    visit_at(&app, "2030-03-01T22:30:00Z", "a").await;
    for (interval, start) in [
        ("hour", "2030-03-01T22:00:00Z"),
        ("day", "2030-03-01T21:00:00Z"),
        ("week", "2030-02-24T21:00:00Z"),
        ("month", "2030-02-28T21:00:00Z"),
    ] {
        let query = format!("tz=Europe/Moscow&interval={interval}");
        assert_eq!(
            busy_points(&app.stats(&link, &query).await),
            [point(start, 1)]
        );
        assert_eq!(
            busy_points(&app.get(&format!("/stats?{query}")).await),
            [point(start, 1)]
        );
    }
    for (range, browsers) in [
        ("from=2030-03-01&to=2030-03-01", ""),
        ("from=2030-03-02&to=2030-03-02", "Firefox 1"),
        ("period=today", "Firefox 1"),
    ] {
        let stats = app.stats(&link, &format!("tz=Europe/Moscow&{range}")).await;
        assert_eq!(ranking(&stats["browsers"]), browsers);
    }
    for (file, line) in [
        ("series", "2030-03-02T01:00:00+03:00,1,1,0,0"),
        ("clicks", "2030-03-02T01:30:00+03:00,a,person"),
    ] {
        let response = app
            .api_request(
                "GET",
                &format!("/stats/{file}.csv?tz=Europe/Moscow&interval=hour"),
                "",
            )
            .await;
        assert!(response.text().contains(line), "{}", response.text());
    }

    app.set_time("2030-03-02T12:00:00Z");
    let link_id = text(&link["id"]).parse().unwrap();
    let link = links::find(&app.duan, app.user.actor(), link_id)
        .await
        .unwrap();
    for (zone, last_two_days) in [("Europe/Moscow", [0, 1]), ("UTC", [1, 0])] {
        let lines = stats::sparklines(
            &app.duan,
            std::slice::from_ref(&link),
            &TimeZone::get(zone).unwrap(),
        )
        .await
        .unwrap();
        assert!(lines[&link.id].ends_with(&last_two_days), "{zone}");
    }
}

async fn an_hour_that_the_clocks_repeat_is_two_points(app: App) {
    let link = app.create_link("a").await;
    for time in [
        "2029-10-28T02:30:00+02:00",
        "2029-10-28T02:30:00+01:00",
        "2029-10-28T23:59:59+01:00",
    ] {
        visit_at(&app, time, "a").await;
    }
    let hours = app
        .stats(&link, "tz=Europe/Berlin&period=today&interval=hour")
        .await;
    assert_eq!(hours["series"].as_array().unwrap().len(), 25);
    assert_eq!(
        busy_points(&hours),
        [
            point("2029-10-28T00:00:00Z", 1),
            point("2029-10-28T01:00:00Z", 1),
            point("2029-10-28T22:00:00Z", 1)
        ]
    );
    assert_eq!(
        busy_points(&app.stats(&link, "tz=Europe/Berlin").await),
        [point("2029-10-27T22:00:00Z", 3)]
    );

    let in_nepal = app.stats(&link, "tz=Asia/Kathmandu").await;
    assert_eq!(
        busy_points(&in_nepal),
        [
            point("2029-10-27T18:15:00Z", 2),
            point("2029-10-28T18:15:00Z", 1)
        ]
    );
}

async fn metrics_are_compared_with_the_same_part_of_the_period_before(app: App) {
    let link = app.create_link("a").await;
    for time in [
        "2030-01-01T09:00:00Z",
        "2030-01-01T18:00:00Z",
        "2030-01-02T10:00:00Z",
    ] {
        visit_at(&app, time, "a").await;
    }
    app.visit("a?qr").await;
    app.visit_with("/a?qr", &[("user-agent", "curl/8.5.0")])
        .await;
    let today = app.stats(&link, "period=today").await;
    assert_eq!(today["clicks"], 2);
    assert_eq!(today["visitors"], 1);
    assert_eq!(today["qr_scans"], 1);
    assert_eq!(today["bots"], 1);
    assert_eq!(
        today["previous"],
        json!({"clicks": 1, "visitors": 1, "qr_scans": 0, "bots": 0})
    );
    assert_eq!(app.stats(&link, "").await["previous"], Value::Null);

    // In Berlin the day before had 25 hours, and this click was in its first hour.
    visit_at(&app, "2030-10-27T00:30:00+02:00", "a").await;
    app.set_time("2030-10-28T12:00:00Z");
    assert_eq!(
        app.stats(&link, "tz=Europe/Berlin&period=today").await["previous"]["clicks"],
        1
    );
}

async fn a_value_filters_the_rest(app: App) {
    let link = app.create_link("a").await;
    let from_x = ("referer", "https://t.co/abc?secret=1");
    app.visit_with(
        "/a",
        &[
            from_x,
            ("user-agent", IPHONE),
            ("accept-language", "en;q=0.5, de-AT"),
        ],
    )
    .await;
    app.visit_with("/a", &[from_x]).await;
    app.visit_with("/a", &[("referer", "https://x.com/")]).await;
    app.visit_with(
        "/a",
        &[("user-agent", &format!("{IPHONE} MicroMessenger/8.0.50"))],
    )
    .await;
    app.visit_with("/a", &[from_x, ("user-agent", "Twitterbot/1.0")])
        .await;

    let all = app.stats(&link, "").await;
    for (list, expected) in [
        ("sources", "X 3, WeChat 1"),
        ("referrers", "t.co 2, direct 1, x.com 1"),
        ("devices", "desktop 2, mobile 2"),
        ("systems", "Linux 2, iOS 2"),
        ("languages", "unknown 3, de 1"),
        ("bot_names", "Twitterbot 1"),
    ] {
        assert_eq!(ranking(&all[list]), expected);
    }
    let filtered = app.stats(&link, "source=x&device=mobile").await;
    assert_eq!(ranking(&filtered["browsers"]), "Safari 1");
    assert_eq!(filtered["bots"], 0);
    assert_eq!(busy_points(&filtered)[0].clicks, 1);
    assert_eq!(filtered["recent"].as_array().unwrap().len(), 1);
    assert_eq!(app.stats(&link, "bot=Twitterbot").await["bots"], 1);
    assert_eq!(app.stats(&link, "source=Weibo").await["clicks"], 0);
}

async fn every_view_of_a_persons_click_has_a_visitor(app: App) {
    let link = app.create_link("a").await;
    // In Shanghai these are two days, and in UTC one.
    for (time, referrer) in [
        ("2030-03-01T23:30:00+08:00", "https://t.co/"),
        ("2030-03-02T00:30:00+08:00", "https://weibo.com/"),
    ] {
        app.set_time(time);
        app.visit_with("/a", &[("referer", referrer)]).await;
        app.count_clicks().await;
    }
    for (query, clicks) in [
        ("source=X", 1),
        ("source=Weibo", 1),
        ("period=today", 1),
        ("from=2030-03-01&to=2030-03-01", 1),
        ("period=7d", 2),
    ] {
        let stats = app.stats(&link, &format!("tz=Asia/Shanghai&{query}")).await;
        assert_eq!(
            [&stats["clicks"], &stats["visitors"]],
            [clicks, 1],
            "{query}"
        );
        for day in stats["series"].as_array().unwrap() {
            assert_eq!(day["visitors"], day["clicks"], "{query}");
        }
    }
}

async fn a_tag_and_the_workspace_add_up_their_links(app: App) {
    for (slug, tags, visits) in [
        ("a", json!(["Print"]), 1),
        ("b", json!(["print"]), 2),
        ("c", json!([]), 3),
    ] {
        app.create(json!({"url": "example.com", "slug": slug, "tags": tags}))
            .await;
        for _ in 0..visits {
            app.visit(slug).await;
        }
    }
    app.count_clicks().await;
    for range in ["", "period=7d", "device=desktop"] {
        for (tag, clicks, top) in [
            ("", 6, vec!["c", "b", "a"]),
            ("PRINT", 3, vec!["b", "a"]),
            ("none", 0, vec![]),
        ] {
            let stats = app.get(&format!("/stats?tag={tag}&{range}")).await;
            let slugs: Vec<_> = stats["top_links"]
                .as_array()
                .unwrap()
                .iter()
                .map(crate::support::slug)
                .collect();
            assert_eq!(stats["clicks"], clicks);
            assert_eq!(stats["links"], top.len());
            assert_eq!(slugs, top);
        }
    }
}

/// Whole days are read from daily roll-ups alone. That keeps a page as quick with ten million
/// clicks as with ten, which a benchmark times.
async fn whole_days_are_read_without_individual_clicks(app: App) {
    let size = DemoSize {
        links: 30,
        clicks: 3000,
        days: 20,
        channels: 0,
        conversions: 0,
    };
    demo::fill(&app.duan, app.user.actor(), size).await.unwrap();
    let views = async || {
        let mut views = Vec::new();
        for route in [
            "/stats",
            "/stats?period=30d",
            "/stats?tag=sale",
            "/links/1/stats",
        ] {
            let mut view = app.get(route).await;
            // The list of latest visits does need individual clicks, so it is not compared.
            view["recent"] = Value::Null;
            views.push(view);
        }
        views
    };
    let before = views().await;
    let all_time = &before[0];
    let visits = all_time["clicks"].as_i64().unwrap() + all_time["bots"].as_i64().unwrap();
    assert_eq!(visits, 3000);
    app.database.execute("DELETE FROM click_blocks").await;
    assert_eq!(views().await, before);
    // Demo data is refused in a workspace that already has links.
    let size = DemoSize {
        links: 1,
        clicks: 1,
        days: 1,
        channels: 0,
        conversions: 0,
    };
    assert!(demo::fill(&app.duan, app.user.actor(), size).await.is_err());
}

async fn bad_queries_are_refused_and_strangers_get_no_statistics(app: App) {
    let link = app.create_link("a").await;
    app.visit("a").await;
    let stats = link_route(&link) + "/stats";
    for (query, field) in [
        ("tz=Mars/Olympus", "tz"),
        ("from=yesterday", "from"),
        ("from=2030-01-02&to=2030-01-01", "to"),
        ("period=7d&from=2030-01-01", "period"),
        ("period=week", "period"),
        ("interval=minute", "interval"),
        ("from=1970-01-01&interval=hour", "interval"),
        ("tag=print", "tag"),
    ] {
        app.api_request("GET", &format!("{stats}?{query}"), "")
            .await
            .expect_invalid_field(field);
    }
    app.api_request("GET", &format!("{stats}?county=DE"), "")
        .await
        .expect_problem(422, "unknown_field", Some("county"));
    let stranger = app.stranger().await;
    for (method, route) in [
        ("GET", stats.clone()),
        ("GET", format!("{stats}/clicks.csv")),
        ("DELETE", stats),
    ] {
        stranger
            .api_request(method, &route, "")
            .await
            .expect_status(404);
    }
    assert_eq!(app.counts(&link).await, (1, 0));
    assert_eq!(stranger.get("/stats").await["clicks"], 0);
}
