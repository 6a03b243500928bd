//! Moderation by admins: searching everyone's links, disabling them, and handling abuse reports.

use duan_core::admin::reports::{self, NewReport};
use duan_core::cache::feed::catch_up;
use duan_core::http::client_address::ClientAddress;
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, column, link_route, text};

on_both_databases!(
    an_owner_cannot_undo_a_disabling,
    all_links_are_searched_paged_and_disabled_by_maker,
    a_report_finds_its_link_however_that_was_pasted,
    reports_are_limited_by_sender_and_by_link,
    each_outcome_of_a_report_does_what_it_says,
    a_reported_link_cannot_slip_away,
);

/// Reports a link for phishing. `sender` is the last byte of the reporter's IP address.
async fn report(app: &App, sender: u8, link: &str) -> duan_core::Result<()> {
    let report = NewReport {
        link: link.into(),
        reason: "phishing".into(),
        ..NewReport::default()
    };
    let client = ClientAddress([192, 0, 2, sender].into());
    reports::submit(&app.duan, client, &report).await
}

async fn an_owner_cannot_undo_a_disabling(app: App) {
    let admin = app.admin().await;
    let node = app.other_node(|_| {}).await;
    let team = app.team(&[]).await;
    let link = app
        .create(json!({
            "url": "example.com",
            "slug": "bad",
            "aliases": ["worse"],
            "expired_url": "example.com/after",
        }))
        .await;
    assert_eq!(node.visit("worse").await.status, 302);
    let moderate = async |action: &str, reason: &str| {
        admin
            .api_request(
                "POST",
                &format!("/admin{}/{action}", link_route(&link)),
                json!({"reason": reason}),
            )
            .await
    };
    moderate("disable", " ")
        .await
        .expect_invalid_field("reason");
    moderate("disable", "Phishing").await.expect_status(200);
    catch_up(&node.duan).await.unwrap();
    let page = node.visit("worse").await;
    assert_eq!((page.status, page.text()), (410, "Disabled in en"));
    let seen_by_owner = app.get(&link_route(&link)).await;
    assert_eq!(
        [&seen_by_owner["status"], &seen_by_owner["disabled_reason"]],
        ["disabled", "Phishing"]
    );

    for fields in [
        json!({"url": "example.com/other"}),
        json!({"aliases": []}),
        json!({"workspace": team}),
    ] {
        let response = app.api_request("PATCH", &link_route(&link), fields).await;
        let detail = response.expect_problem(403, "forbidden", None);
        assert!(detail.contains("Phishing"));
    }
    app.api_request("DELETE", &format!("{}/stats", link_route(&link)), "")
        .await
        .expect_status(403);
    moderate("enable", "").await.expect_status(200);
    assert_eq!(app.visit("bad").await.status, 302);

    moderate("disable", "Again").await.expect_status(200);
    app.api_request("DELETE", &link_route(&link), "")
        .await
        .expect_status(204);
    for slug in ["bad", "worse"] {
        app.api_request(
            "POST",
            "/links",
            json!({"url": "example.com", "slug": slug}),
        )
        .await
        .expect_status(409);
    }
}

async fn all_links_are_searched_paged_and_disabled_by_maker(app: App) {
    let admin = app.admin().await;
    let other = app.stranger().await;
    let links: Vec<Value> = (0..60)
        .map(|number| json!({"url": format!("example.com/spam/{number}")}))
        .collect();
    app.api_request("POST", "/links/bulk", json!({"links": links}))
        .await
        .expect_status(200);
    other.create_link("fine").await;
    let first = admin.get("/admin/links?q=SPAM").await;
    let cursor = text(&first["next"]);
    let second = admin
        .get(&format!("/admin/links?q=SPAM&cursor={cursor}"))
        .await;
    let expected: Vec<String> = (0..60)
        .rev()
        .map(|number| format!("https://example.com/spam/{number}"))
        .collect();
    assert_eq!(
        [column(&first, "url"), column(&second, "url")].concat(),
        expected
    );
    let by_other = admin
        .get(&format!("/admin/links?user={}", other.user.id))
        .await;
    assert_eq!(column(&by_other, "made_by"), [&other.user.email]);

    let route = format!("/admin/users/{}/disable-links", app.user.id);
    let disabled = admin
        .api_request("POST", &route, json!({"reason": "Spam"}))
        .await
        .expect_status(200);
    assert_eq!(disabled["links"], 60);
    assert_eq!(
        column(&admin.get("/admin/links?status=active").await, "slug"),
        ["fine"]
    );
}

async fn a_report_finds_its_link_however_that_was_pasted(app: App) {
    let admin = app.admin().await;
    app.create(json!({"url": "example.com", "slug": "café", "forward_path": true}))
        .await;
    let spellings = [
        "https://short.example/caf%C3%A9?qr",
        " short.example/CAFÉ+ ",
        "café",
        "http://www.short.example/café/page",
    ];
    for typed in spellings {
        report(&app, 1, typed).await.unwrap();
    }
    for typed in [
        "https://short.example/tea",
        "https://other.example/café",
        "www.other.example/café",
    ] {
        assert_eq!(
            report(&app, 1, typed).await.unwrap_err().field(),
            Some("link"),
            "{typed}"
        );
    }
    assert_eq!(
        column(&admin.get("/admin/reports").await, "short_url"),
        ["https://short.example/caf%C3%A9"; 4]
    );
}

async fn reports_are_limited_by_sender_and_by_link(app: App) {
    let link = app.create_link("a").await;
    for sender in 0..3 {
        for _ in 0..10 {
            report(&app, sender, "a").await.unwrap();
        }
    }
    let rate_limited = report(&app, 0, "a").await.unwrap_err();
    assert!(rate_limited.retry_after_seconds().is_some());
    let admin = app.admin().await;
    assert_eq!(admin.get("/admin/overview").await["open_reports"], 20);

    // A new destination can be reported although the link has reached its limit of open reports.
    // Otherwise its owner could use up that limit while the link is still harmless.
    app.edit(&link, json!({"url": "https://evil.example/"}))
        .await;
    report(&app, 3, "a").await.unwrap();
    assert_eq!(
        admin.get("/admin/reports").await["items"][0]["destinations"],
        json!(["https://evil.example/"])
    );
}

async fn each_outcome_of_a_report_does_what_it_says(app: App) {
    let admin = app.admin().await;
    for (slug, host) in [
        ("a", "a.example"),
        ("b", "b.example"),
        ("c", "c.example"),
        ("d", "www.c.example"),
    ] {
        app.create(json!({"url": host, "slug": slug})).await;
    }
    for slug in ["a", "b", "b", "c"] {
        report(&app, 1, slug).await.unwrap();
    }
    // The reports have the ids 1 to 4, in the order above.
    let close = async |id: u8, verdict: Value| {
        admin
            .api_request("POST", &format!("/admin/reports/{id}/close"), verdict)
            .await
    };
    close(1, json!({"outcome": "dismissed"}))
        .await
        .expect_status(200);
    close(1, json!({"outcome": "blocked"}))
        .await
        .expect_status(404);
    close(2, json!({"outcome": "disabled"}))
        .await
        .expect_invalid_field("reason");
    close(2, json!({"outcome": "disabled", "reason": "Fraud"}))
        .await
        .expect_status(200);
    close(4, json!({"outcome": "blocked", "reason": "Fraud"}))
        .await
        .expect_status(200);
    assert_eq!(app.slugs("status=active").await, ["a"]);
    assert_eq!(
        column(&admin.get("/admin/reports?status=closed").await, "outcome"),
        ["blocked", "disabled", "disabled", "dismissed"]
    );
    assert_eq!(admin.get("/admin/reports").await["items"], json!([]));
}

async fn a_reported_link_cannot_slip_away(app: App) {
    let admin = app.admin().await;
    let rules = json!([{"when": {"system": ["linux"]}, "url": "evil.example"}]);
    let link = app
        .create(json!({
            "url": "good.example",
            "slug": "a",
            "rules": rules,
            "expired_url": "short.example/b",
        }))
        .await;
    report(&app, 1, "a").await.unwrap();
    app.api_request("DELETE", &link_route(&link), "")
        .await
        .expect_status(204);
    app.create(json!({"url": "new.example", "slug": "a"})).await;

    let block = async |host: Option<&str>| {
        admin
            .api_request(
                "POST",
                "/admin/reports/1/close",
                json!({"outcome": "blocked", "reason": "Fraud", "host": host}),
            )
            .await
    };
    for host in [None, Some("short.example")] {
        let detail = block(host).await.expect_invalid_field("host");
        assert!(detail.ends_with("evil.example, good.example."));
    }
    block(Some("evil.example")).await.expect_status(200);
    assert_eq!(
        admin.get("/admin/policy").await["blocked_hosts"],
        json!(["evil.example"])
    );
    assert_eq!(app.visit("a").await.status, 410);
}
