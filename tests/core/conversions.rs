//! Click ids, and the events that sites report against them.

use duan_core::links::defaults;
use serde_json::{Value, json};

use crate::backups::{back_up, start_from_backup};
use crate::support::database::{Engine, on_both_databases};
use crate::support::{App, BROWSER, IPHONE, TestResponse, link_route};
use crate::webhooks::{WebhookSetup, deliver_messages, with_webhook};

on_both_databases!(
    a_converting_link_has_its_clicks_though_it_is_not_a_top_link,
    only_a_person_on_a_tracked_link_gets_a_click_id,
    the_workspace_sets_the_default_of_new_links,
    an_external_id_counts_once_across_nodes,
    bad_input_names_its_cause,
    a_click_id_lasts_ninety_days,
    a_click_id_outlives_an_edit_a_move_and_a_restore,
    a_browser_counts_once_for_a_click_and_event,
    a_form_that_is_posted_twice_is_one_click,
    an_import_leaves_a_tracked_plain_link_alone,
    erasing_statistics_erases_conversions,
    conversions_reach_webhooks_and_files,
);

async fn tracked_link(app: &App) -> Value {
    app.create(json!({
        "url": "https://example.com/?utm_source=mail#top",
        "slug": "a",
        "track_conversions": true,
    }))
    .await
}

async fn report(app: &App, click_id: &str, mut fields: Value) -> TestResponse {
    fields["click_id"] = click_id.into();
    if fields["event"].is_null() {
        fields["event"] = "sale".into();
    }
    app.api_request("POST", "/conversions", fields).await
}

async fn report_from_browser(app: &App, body: Value) -> TestResponse {
    app.send(
        "POST",
        "/-/event",
        &[
            ("content-type", "text/plain"),
            ("origin", "https://shop.example"),
        ],
        body.to_string(),
    )
    .await
}

async fn only_a_person_on_a_tracked_link_gets_a_click_id(app: App) {
    let link = tracked_link(&app).await;
    app.edit(&link, json!({"redirect_status": 301})).await;
    let cache_control = app.visit("a").await.header("cache-control").to_owned();
    assert_eq!(
        cache_control, "no-store",
        "a cached redirect would repeat the id"
    );
    app.edit(
        &link,
        json!({"redirect_status": 302, "forward_query": true}),
    )
    .await;
    let visit = app.visit("a").await;
    let id = visit.click_id();
    assert_eq!(
        visit.location(),
        format!("https://example.com/?utm_source=mail&duan_id={id}#top")
    );
    assert_ne!(app.visit("a").await.click_id(), id);
    // A forwarded id would credit the sale to whoever shared the URL.
    let forwarded = app.visit(&format!("a?duan_id={id}")).await;
    assert_eq!(forwarded.location().matches("duan_id").count(), 1);
    assert_ne!(forwarded.click_id(), id);

    let plain = "https://example.com/?utm_source=mail#top";
    assert_eq!(
        app.visit_with("/a", &[("user-agent", "curl/8")])
            .await
            .location(),
        plain
    );
    app.edit(&link, json!({"url": "mailto:team@example.com"}))
        .await;
    assert_eq!(app.visit("a").await.location(), "mailto:team@example.com");
    app.edit(&link, json!({"url": plain, "track_conversions": false}))
        .await;
    assert_eq!(app.visit("a").await.location(), plain);
}

async fn the_workspace_sets_the_default_of_new_links(app: App) {
    let url = json!({"url": "https://example.com/"});
    let before = app.create(url.clone()).await;
    let route = format!("/workspaces/{}", app.user.actor().workspace);
    app.api_request("PATCH", &route, json!({"track_conversions": true}))
        .await
        .expect_status(200);

    let after = app.create(url.clone()).await;
    assert_eq!(after["track_conversions"], true);
    assert_eq!(
        app.get(&link_route(&before)).await["track_conversions"],
        false
    );
    assert_eq!(
        app.api_request("POST", "/links", url)
            .await
            .expect_status(200)["id"],
        after["id"]
    );
    let opted_out = app
        .create(json!({"url": "https://example.com/b", "track_conversions": false}))
        .await;
    assert_eq!(opted_out["track_conversions"], false);
}

async fn an_external_id_counts_once_across_nodes(app: App) {
    let link = tracked_link(&app).await;
    let id = app.visit("a").await.click_id();
    let other_node = app.other_node(|_| ()).await;
    let send = |app: App, index: usize| {
        let node = if index.is_multiple_of(2) {
            app
        } else {
            other_node.clone()
        };
        let id = id.clone();
        async move {
            report(
                &node,
                &id,
                json!({"amount": 4900, "currency": "eur", "external_id": "order-1"}),
            )
            .await
            .status
        }
    };
    let mut statuses = app.concurrently(6, send).await;
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 200, 200, 200, 200, 201]);

    report(
        &app,
        &id,
        json!({"amount": -900, "currency": "EUR", "external_id": "refund-1"}),
    )
    .await
    .expect_status(201);
    report(&app, &id, json!({"amount": 500, "currency": "JPY"}))
        .await
        .expect_status(201);
    app.visit("a").await;
    let stats = app.stats(&link, "").await;
    assert_eq!(
        (&stats["conversions"], &stats["conversion_rate"]),
        (&json!(2), &json!(0.5))
    );
    assert_eq!(
        stats["revenue"],
        json!([{"currency": "EUR", "amount": 4000}, {"currency": "JPY", "amount": 500}])
    );
}

async fn bad_input_names_its_cause(app: App) {
    let link = tracked_link(&app).await;
    let id = app.visit("a").await.click_id();
    for bad_id in [
        "",
        "guess",
        &id[..id.len() - 4],
        &format!("AAAA{}", &id[4..]),
    ] {
        report(&app, bad_id, json!({}))
            .await
            .expect_invalid_field("click_id");
    }
    for (fields, field) in [
        (json!({"event": " "}), "event"),
        (json!({"event": "x".repeat(65)}), "event"),
        (json!({"amount": 19.99, "currency": "EUR"}), "amount"),
        (json!({"amount": "1999", "currency": "EUR"}), "amount"),
        (json!({"amount": i64::MAX, "currency": "EUR"}), "amount"),
        (json!({"amount": 1999}), "currency"),
        (json!({"currency": "EUR"}), "amount"),
        (json!({"amount": 1, "currency": "RMB"}), "currency"),
        (json!({"time": "2029-06-02T00:00:00Z"}), "time"),
        (json!({"time": "2029-05-01T00:00:00Z"}), "time"),
    ] {
        report(&app, &id, fields).await.expect_invalid_field(field);
    }
    report(&app.stranger().await, &id, json!({}))
        .await
        .expect_status(404);
    assert_eq!(app.stats(&link, "").await["conversions"], 0);
}

async fn a_click_id_lasts_ninety_days(app: App) {
    tracked_link(&app).await;
    let id = app.visit("a").await.click_id();
    app.set_time("2029-08-30T12:00:00Z");
    report(&app, &id, json!({"external_id": "1"}))
        .await
        .expect_status(201);
    app.set_time("2029-08-30T12:00:01Z");
    assert!(
        report(&app, &id, json!({}))
            .await
            .expect_invalid_field("click_id")
            .contains("90")
    );
    // A late retry, or a late report of what happened in time, is no error.
    report(&app, &id, json!({"external_id": "1"}))
        .await
        .expect_status(200);
    report(&app, &id, json!({"time": "2029-07-01T00:00:00Z"}))
        .await
        .expect_status(201);
}

async fn a_click_id_outlives_an_edit_a_move_and_a_restore(app: App) {
    let link = tracked_link(&app).await;
    let id = app
        .visit_with("/a", &[("user-agent", IPHONE)])
        .await
        .click_id();
    app.count_clicks().await;
    report(&app, &id, json!({"external_id": "1"}))
        .await
        .expect_status(201);

    let team = app.team(&[]).await;
    app.edit(
        &link,
        json!({"url": "example.org", "slug": "b", "track_conversions": false}),
    )
    .await;
    app.edit(&link, json!({"workspace": team})).await;
    assert_eq!(app.get("/stats").await["conversions"], 0);
    report(&app, &id, json!({})).await.expect_status(404);

    let backup = back_up(&app).await;
    for engine in [Engine::Sqlite, app.database.engine] {
        let restored = start_from_backup(&app, &backup, engine).await;
        let route = format!("/conversions?workspace={team}");
        for (external_id, status) in [("1", 200), ("2", 201)] {
            let fields = json!({"click_id": id, "event": "sale", "external_id": external_id});
            let conversion = restored
                .api_request("POST", &route, fields)
                .await
                .expect_status(status);
            assert_eq!(conversion["values"]["utm_source"], "mail");
        }
        let stats = restored
            .get(&format!("/stats?workspace={team}&device=mobile"))
            .await;
        assert_eq!(
            (&stats["conversions"], &stats["conversion_rate"]),
            (&json!(2), &json!(1.0))
        );
    }
}

async fn a_browser_counts_once_for_a_click_and_event(app: App) {
    let link = tracked_link(&app).await;
    let id = app.visit("a").await.click_id();
    let event = |name: &str| json!({"click_id": id, "event": name});
    let send = |app: App, _| {
        let body = event("sign-up");
        async move { report_from_browser(&app, body).await.status }
    };
    let mut statuses = app.concurrently(3, send).await;
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 200, 201]);

    let with_amount = report_from_browser(
        &app,
        json!({"click_id": id, "event": "sale", "amount": 1, "currency": "EUR"}),
    )
    .await;
    assert_eq!(
        (
            with_amount.status,
            with_amount.header("access-control-allow-origin")
        ),
        (400, "*")
    );
    for number in 2..=10 {
        assert_eq!(
            report_from_browser(&app, event(&format!("step {number}")))
                .await
                .status,
            201
        );
    }
    report_from_browser(&app, event("one too many"))
        .await
        .expect_invalid_field("event");
    let stats = app.stats(&link, "").await;
    assert_eq!(
        (&stats["conversions"], &stats["revenue"]),
        (&json!(10), &json!([]))
    );

    for _ in 0..60 {
        report_from_browser(&app, event("sign-up")).await;
    }
    assert_eq!(
        report_from_browser(&app, event("sign-up")).await.status,
        429
    );
}

async fn erasing_statistics_erases_conversions(app: App) {
    let link = tracked_link(&app).await;
    let id = app.visit("a").await.click_id();
    report(&app, &id, json!({})).await.expect_status(201);
    app.set_time("2029-06-01T13:00:00Z");
    app.api_request("DELETE", &format!("{}/stats", link_route(&link)), "")
        .await
        .expect_status(204);
    assert_eq!(
        app.database
            .query_number("SELECT COUNT(*) FROM conversions")
            .await,
        0
    );
    // The id holds the erased click's country and device, which must not come back.
    report(&app, &id, json!({}))
        .await
        .expect_invalid_field("click_id");

    app.set_time("2029-06-01T14:00:00Z");
    let id = app.visit("a").await.click_id();
    report(&app, &id, json!({})).await.expect_status(201);
    app.api_request("DELETE", &link_route(&link), "")
        .await
        .expect_status(204);
    assert_eq!(
        app.database
            .query_number("SELECT COUNT(*) FROM conversions")
            .await,
        0
    );
    report(&app, &id, json!({})).await.expect_status(404);
}

async fn conversions_reach_webhooks_and_files(app: App) {
    let WebhookSetup { app, receiver, .. } = with_webhook(app, json!(["conversion.created"])).await;
    let link = tracked_link(&app).await;
    let id = app.visit("a").await.click_id();
    app.count_clicks().await;
    let refund = json!({"event": "=1+1", "amount": -1999, "currency": "EUR", "external_id": "r1"});
    let conversion = report(&app, &id, refund.clone()).await.expect_status(201);
    report(&app, &id, refund).await.expect_status(200);

    let messages = deliver_messages(&app, &receiver).await;
    assert_eq!(messages.len(), 1);
    assert_eq!(
        (&messages[0]["type"], &messages[0]["data"]),
        (&json!("conversion.created"), &conversion)
    );

    let file = app
        .api_request(
            "GET",
            &format!("{}/stats/conversions.csv", link_route(&link)),
            "",
        )
        .await;
    let row = file.text().lines().nth(1).unwrap();
    assert!(
        row.contains(",https://short.example/a,'=1+1,-19.99,EUR,r1,"),
        "{row}"
    );
    let series = app
        .api_request("GET", "/stats/series.csv?period=today", "")
        .await;
    assert!(
        series.text().trim_end().ends_with(",-19.99"),
        "{}",
        series.text()
    );
}

async fn a_form_that_is_posted_twice_is_one_click(app: App) {
    let link = tracked_link(&app).await;
    app.edit(&link, json!({"confirm": true})).await;
    for _ in 0..2 {
        let form = app.gate_form("/a", &[]).await;
        for status in [201, 200] {
            let headers = [
                ("user-agent", BROWSER),
                ("content-type", "application/x-www-form-urlencoded"),
            ];
            let id = app
                .send("POST", "/a", &headers, form.clone())
                .await
                .click_id();
            assert_eq!(
                report_from_browser(&app, json!({"click_id": id, "event": "sign-up"}))
                    .await
                    .status,
                status
            );
        }
    }
    let stats = app.stats(&link, "").await;
    assert_eq!(
        (&stats["clicks"], &stats["conversions"]),
        (&json!(2), &json!(2))
    );
}

async fn an_import_leaves_a_tracked_plain_link_alone(app: App) {
    defaults::set_tracking(&app.duan, app.user.actor(), true)
        .await
        .unwrap();
    let link = app.create(json!({"url": "https://example.com/"})).await;
    let file = "url,title,expires_at\nhttps://example.com/,Imported,2030-01-01\n";
    assert_eq!(
        app.try_import("update=true", file).await.expect_status(200)["created"],
        1
    );
    assert_eq!(app.get(&link_route(&link)).await["expires_at"], Value::Null);
}

async fn a_converting_link_has_its_clicks_though_it_is_not_a_top_link(app: App) {
    let popular: String = (0..120).map(|n| format!("p{n},example.com,9\n")).collect();
    app.import(format!("slug,url,clicks\n{popular}")).await;
    tracked_link(&app).await;
    app.visit("a").await;
    app.count_clicks().await;
    let id = app.visit("a").await.click_id();
    app.append_clicks().await;
    report(&app, &id, json!({})).await.expect_status(201);

    for range in ["", "?from=2029-01-01"] {
        let stats = app.get(&format!("/stats{range}")).await;
        assert_eq!(stats["converting_links"][0]["clicks"], 2, "{range}");
    }
}
