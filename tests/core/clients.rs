//! Visits by clients other than a plain browser: Microsoft Office, browsers that prefetch, mobile
//! apps, and programs that send data.

use duan_core::model::clicks::Agent;
use serde_json::json;

use crate::support::database::on_both_databases;
use crate::support::{App, BROWSER, IPHONE, link_route, ranking};

on_both_databases!(
    office_gets_a_page_and_the_browser_that_follows_counts,
    office_neither_uses_a_cap_nor_learns_a_secret,
    a_browsers_preview_is_no_click_and_uses_nothing,
    an_app_gets_through_a_cap_as_a_person,
    whoever_is_taken_for_a_bot_can_press_continue,
    a_307_or_308_link_answers_every_method_with_its_status,
    a_password_is_never_sent_on,
    data_that_is_sent_through_a_cap_uses_it,
);

const SECRET_URL: &str = "https://example.com/secret";
const OFFICE_AGENTS: [&str; 3] = [
    "Mozilla/4.0 (compatible; ms-office; MSOffice 16)",
    "Mozilla/4.0 (compatible; MSIE 7.0; Windows NT 10.0; Trident/7.0; ms-office)",
    "Microsoft Office Word 2014",
];
const FACEBOOK_APP_AGENT: &str =
    "[FBAN/FBIOS;FBAV/470.0.0.40.97;FBDV/iPhone15,2;FBMD/iPhone;FBSN/iOS;FBLC/en_US]";

async fn office_gets_a_page_and_the_browser_that_follows_counts(app: App) {
    let plain = app.create_link("plain").await;
    let rules = json!([{"when": {"system": ["linux"]}, "url": "https://example.com/linux"}]);
    let routed = app
        .create(json!({"url": "https://example.com/", "slug": "routed", "rules": rules}))
        .await;
    for agent in OFFICE_AGENTS {
        for (method, path) in [("GET", "/plain"), ("HEAD", "/plain"), ("GET", "/routed")] {
            let page = app.send(method, path, &[("user-agent", agent)], "").await;
            assert_eq!(page.status, 200, "{agent}");
            assert_eq!(page.header("cache-control"), "no-store", "{agent}");
            assert_eq!(
                page.text(),
                r#"HandOver { destination: "https://example.com/" }"#
            );
        }
    }
    assert_eq!(
        app.visit("routed").await.location(),
        "https://example.com/linux"
    );
    assert_eq!(app.counts(&plain).await, (0, 0));
    assert_eq!(app.counts(&routed).await, (1, 0));
}

async fn office_neither_uses_a_cap_nor_learns_a_secret(app: App) {
    let capped = app
        .create(json!({"url": SECRET_URL, "slug": "capped", "max_clicks": 1}))
        .await;
    let gated = app
        .create(json!({"url": SECRET_URL, "slug": "gated", "confirm": true}))
        .await;
    for path in ["/capped", "/gated"] {
        let page = app
            .visit_with(path, &[("user-agent", OFFICE_AGENTS[0])])
            .await;
        assert!(
            page.status == 200 && !format!("{page:?}").contains("secret"),
            "{page:?}"
        );
    }
    assert_eq!(app.visit("capped").await.location(), SECRET_URL);
    assert_eq!(app.counts(&capped).await, (1, 0));
    assert_eq!(app.counts(&gated).await, (0, 0));
}

async fn a_browsers_preview_is_no_click_and_uses_nothing(app: App) {
    let plain = app.create_link("plain").await;
    let once = app
        .create(json!({"url": SECRET_URL, "slug": "once", "max_clicks": 1}))
        .await;
    for purpose in [
        ("x-purpose", "preview"),
        ("purpose", "Preview"),
        ("x-purpose", "instant"),
        ("sec-purpose", "prerender"),
        ("sec-purpose", "prefetch;anonymous-client-ip"),
        ("x-moz", "prefetch"),
    ] {
        for (path, agent) in [
            ("/plain", BROWSER),
            ("/once", BROWSER),
            ("/once", FACEBOOK_APP_AGENT),
        ] {
            let response = app
                .visit_with(path, &[purpose, ("user-agent", agent)])
                .await;
            assert_eq!(response.status, 425, "{purpose:?}");
            assert_eq!(response.header("location"), "", "{purpose:?}");
        }
    }
    let crawler = app
        .visit_with(
            "/plain",
            &[("x-purpose", "preview"), ("user-agent", "Twitterbot/1.0")],
        )
        .await;
    assert_eq!(crawler.status, 302);
    assert_eq!(app.visit("once").await.location(), SECRET_URL);
    assert_eq!(app.counts(&plain).await, (0, 1));
    assert_eq!(app.counts(&once).await, (1, 0));
}

#[test]
fn an_apps_own_user_agent_is_a_person_and_its_crawler_is_not() {
    for (agent, browser, system) in [
        (FACEBOOK_APP_AGENT, "Facebook", "iOS"),
        (
            "[FBAN/FB4A;FBAV/470.0.0.61.82;FBMF/samsung;FBPN/com.facebook.katana;FBSV/14;]",
            "Facebook",
            "Android",
        ),
        (
            "Instagram 340.0.0.22.109 Android (34/14; 420dpi; 1080x2340; samsung; SM-S911B)",
            "Instagram",
            "Android",
        ),
        (
            "Snapchat/12.90.0.46 (iPhone15,2; iOS 18.0; gzip)",
            "Snapchat",
            "iOS",
        ),
    ] {
        assert_eq!(
            Agent::classify(agent),
            Agent::Person {
                device: "mobile",
                browser,
                system,
                is_app: true
            }
        );
    }
    for agent in [
        "TelegramBot (like TwitterBot)",
        "Pinterest/0.2",
        "WhatsApp/2.23.20.0 A",
        "Dalvik/2.1.0 (Linux; U; Android 14)",
    ] {
        assert!(
            matches!(Agent::classify(agent), Agent::Bot { .. }),
            "{agent}"
        );
    }
}

async fn an_app_gets_through_a_cap_as_a_person(app: App) {
    let link = app
        .create(json!({"url": SECRET_URL, "slug": "a", "max_clicks": 1}))
        .await;
    assert_eq!(
        app.visit_with("/a", &[("user-agent", FACEBOOK_APP_AGENT)])
            .await
            .location(),
        SECRET_URL
    );
    assert_eq!(
        ranking(&app.stats(&link, "").await["browsers"]),
        "Facebook 1"
    );
}

async fn whoever_is_taken_for_a_bot_can_press_continue(app: App) {
    for (slug, agent) in [("odd", "Unheard-of/1.0"), ("card", "WhatsApp/2.23.20.0 A")] {
        let fields = json!({
            "url": SECRET_URL,
            "slug": slug,
            "max_clicks": 1,
            "redirect_status": 307,
            "preview": {"title": "Card"},
        });
        let link = app.create(fields).await;
        let path = format!("/{slug}");
        let headers = [("user-agent", agent)];
        let form = app.gate_form(&path, &headers).await;
        for _ in 0..2 {
            let response = app.send("POST", &path, &headers, form.clone()).await;
            assert_eq!(response.status, 303);
            assert_eq!(response.header("location"), SECRET_URL);
        }
        assert_eq!(app.visit(slug).await.status, 410);
        assert_eq!(
            app.counts(&link).await,
            (1, 1),
            "the page was a bot visit, and the press a click"
        );
    }
}

async fn a_307_or_308_link_answers_every_method_with_its_status(app: App) {
    for status in [307, 308] {
        let link = app
            .create(
                json!({"url": SECRET_URL, "slug": format!("a{status}"), "redirect_status": status}),
            )
            .await;
        let path = format!("/a{status}");
        for method in ["POST", "PUT", "PATCH", "DELETE", "OPTIONS", "PROPFIND"] {
            let headers = [("user-agent", IPHONE), ("origin", "https://shop.example")];
            let response = app.send(method, &path, &headers, "name=value").await;
            assert_eq!(response.status, status, "{method}");
            assert_eq!(response.header("location"), SECRET_URL, "{method}");
        }
        assert_eq!(
            app.send("POST", &path, &[], vec![b'x'; 100_000])
                .await
                .status,
            status
        );
        assert_eq!(app.counts(&link).await, (4, 1));
    }
    app.create_link("found").await;
    assert_eq!(app.send("PUT", "/found", &[], "").await.status, 405);
}

async fn a_password_is_never_sent_on(app: App) {
    let link = app
        .create(json!({
            "url": SECRET_URL,
            "slug": "a",
            "redirect_status": 307,
            "password": "open sesame",
        }))
        .await;
    let form = app.gate_form("/a", &[]).await + "&password=open+sesame";
    assert_eq!(app.send("PUT", "/a", &[], form.clone()).await.status, 405);

    app.api_request("PATCH", &link_route(&link), json!({"password": null}))
        .await
        .expect_status(200);
    let response = app
        .send("POST", "/a", &[("user-agent", BROWSER)], form)
        .await;
    assert_eq!(response.status, 303);
    assert_eq!(response.header("location"), "/a");
}

async fn data_that_is_sent_through_a_cap_uses_it(app: App) {
    let link = app
        .create(json!({"url": SECRET_URL, "slug": "a", "redirect_status": 307, "max_clicks": 1}))
        .await;
    let program = [("user-agent", "curl/8.5.0")];
    for (method, status) in [("OPTIONS", 405), ("POST", 307), ("PUT", 410)] {
        assert_eq!(
            app.send(method, "/a", &program, "{}").await.status,
            status,
            "{method}"
        );
    }
    assert_eq!(app.counts(&link).await, (1, 0));
}
