//! A link can choose among destinations: by rules about the visitor, or by a weighted split.

use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, IPHONE, link_route, ranking, start};

on_both_databases!(
    the_first_rule_that_holds_wins,
    rules_tell_systems_and_browsers_apart,
    the_language_is_the_most_wanted_that_any_rule_names,
    a_split_follows_its_weights_and_keeps_each_visitor,
    every_destination_passes_the_same_checks,
    a_wrong_rule_is_refused_at_its_field,
);

/// Builds a rule that sends visitors who match `when` to `https://example.com/{name}`.
fn rule(when: Value, name: &str) -> Value {
    json!({"when": when, "url": format!("https://example.com/{name}")})
}

/// Visits a path, and returns the name of the destination: its URL after `https://example.com/`.
async fn lands_on(app: &App, path: &str, headers: &[(&str, &str)]) -> String {
    let response = app.visit_with(path, headers).await;
    assert_eq!(response.header("cache-control"), "no-store");
    response
        .header("location")
        .replace("https://example.com/", "")
}

async fn the_first_rule_that_holds_wins(app: App) {
    let app = app
        .behind_a_proxy(|config| config.country_header = "country".parse().ok())
        .await;
    let rules = [
        rule(
            json!({"system": ["iOS"], "country": ["cn", "SG"]}),
            "ios-asia",
        ),
        rule(json!({"device": ["mobile", "tablet"]}), "handheld"),
        rule(json!({"query": {"ref": "a b", "promo": null}}), "promo"),
        rule(
            json!({"after": "2030-01-01T08:00:00+08:00", "before": "2030-01-02T00:00:00Z"}),
            "new-year",
        ),
    ];
    let link = app
        .create(json!({
            "url": "https://example.com/main",
            "slug": "a",
            "redirect_status": 301,
            "rules": rules,
        }))
        .await;
    assert_eq!(
        link["rules"][0]["when"],
        json!({"system": ["ios"], "country": ["CN", "SG"]})
    );
    for (path, headers, expected) in [
        (
            "/a",
            &[("user-agent", IPHONE), ("country", "CN")][..],
            "ios-asia",
        ),
        ("/a?ref=a+b&promo", &[("user-agent", IPHONE)], "handheld"),
        ("/a?promo=1&ref=a%20b", &[("country", "CN")], "promo"),
        ("/a?ref=a+b", &[], "main"),
    ] {
        assert_eq!(lands_on(&app, path, headers).await, expected);
    }
    for (time, expected) in [
        ("2029-12-31T23:59:59Z", "main"),
        ("2030-01-01T00:00:00Z", "new-year"),
        ("2030-01-02T00:00:00Z", "main"),
    ] {
        app.set_time(time);
        assert_eq!(lands_on(&app, "/a", &[]).await, expected);
    }
    let trial = app
        .api_request(
            "POST",
            &(link_route(&link) + "/try"),
            json!({"system": "android", "device": "tablet"}),
        )
        .await;
    assert_eq!(
        trial.expect_status(200),
        json!({"url": "https://example.com/handheld", "rule": 1, "split": null})
    );
    // A plus sign after the slug asks for the link's preview page.
    let preview = app.visit("a+").await;
    assert!(preview.text().contains("ios-asia"));
    assert!(!preview.text().contains("promo"));
    assert!(!preview.text().contains("new-year"));
    app.api_request(
        "POST",
        &(link_route(&link) + "/try"),
        json!({"system": "iphone"}),
    )
    .await
    .expect_invalid_field("system");
    assert_eq!(app.counts(&link).await, (7, 0));
}

async fn rules_tell_systems_and_browsers_apart(app: App) {
    let chrome_on = |system: &str| {
        format!("Mozilla/5.0 ({system}) AppleWebKit/537.36 Chrome/126.0 Safari/537.36")
    };
    let rules = [
        rule(json!({"browser": ["WeChat", "Samsung Internet"]}), "in-app"),
        rule(json!({"browser": ["safari"]}), "safari"),
        rule(
            json!({"system": ["harmonyos"], "query": {"own": null}}),
            "harmonyos",
        ),
        rule(json!({"system": ["android"]}), "android"),
        rule(json!({"system": ["chromeos"]}), "chromeos"),
    ];
    let link = app
        .create(json!({"url": "https://example.com/main", "slug": "a", "rules": rules}))
        .await;
    assert_eq!(
        link["rules"][0]["when"],
        json!({"browser": ["wechat", "samsung-internet"]})
    );
    for (path, agent, expected) in [
        ("/a", format!("{IPHONE} MicroMessenger/8.0.50"), "in-app"),
        (
            "/a",
            chrome_on("Linux; Android 14") + " SamsungBrowser/25.0",
            "in-app",
        ),
        ("/a", IPHONE.to_owned(), "safari"),
        (
            "/a",
            chrome_on("Linux; Android 12; HarmonyOS; TET-AN00"),
            "android",
        ),
        (
            "/a?own",
            chrome_on("Linux; Android 12; HarmonyOS; TET-AN00"),
            "harmonyos",
        ),
        ("/a?own", chrome_on("Linux; Android 14"), "android"),
        ("/a?own", chrome_on("Phone; OpenHarmony 5.0"), "harmonyos"),
        ("/a", chrome_on("Phone; OpenHarmony 5.0"), "main"),
        ("/a", chrome_on("X11; CrOS x86_64 14541.0.0"), "chromeos"),
    ] {
        assert_eq!(
            lands_on(&app, path, &[("user-agent", &agent)]).await,
            expected,
            "{agent}"
        );
    }

    let try_route = link_route(&link) + "/try";
    for (sample, rule_index) in [
        (json!({"browser": "wechat"}), 0),
        (json!({"system": "chromeos"}), 4),
    ] {
        assert_eq!(
            app.api_request("POST", &try_route, sample)
                .await
                .expect_status(200)["rule"],
            rule_index
        );
    }
    let refusal = app
        .api_request("POST", &try_route, json!({"browser": "mosaic"}))
        .await
        .expect_invalid_field("browser");
    assert!(refusal.contains("samsung-internet"), "{refusal}");

    for format in ["csv", "json"] {
        let file = app
            .api_request("GET", &format!("/export.{format}"), "")
            .await
            .body;
        let elsewhere = start(app.database.engine).await;
        elsewhere.import(file).await;
        assert_eq!(
            elsewhere.find("a").await["rules"],
            link["rules"],
            "{format}"
        );
    }
}

async fn the_language_is_the_most_wanted_that_any_rule_names(app: App) {
    let rules = ["zh-TW", "zh-Hant", "de", "zh"]
        .map(|language| rule(json!({"language": [language]}), language));
    app.create(json!({"url": "https://example.com/main", "slug": "a", "rules": rules}))
        .await;
    for (accepted, expected) in [
        ("fr, zh-CN;q=0.8, de;q=0.5", "zh"),
        ("zh;q=0.1, DE-at", "de"),
        ("zh-Hant-TW", "zh-TW"),
        ("zh-HK", "zh-Hant"),
        ("de;q=0, den", "main"),
        ("", "main"),
    ] {
        assert_eq!(
            lands_on(&app, "/a", &[("accept-language", accepted)]).await,
            expected,
            "{accepted}"
        );
    }
}

async fn a_split_follows_its_weights_and_keeps_each_visitor(app: App) {
    let split = json!([
        {"url": "example.com/most", "weight": 3},
        {"url": "example.com/paused", "weight": 0},
        {"url": "example.com/some", "weight": 1},
    ]);
    let link = app
        .create(json!({"url": "https://example.com/main", "slug": "a", "split": split}))
        .await;
    let node = app.behind_a_proxy(|_| ()).await;
    let other_node = app.behind_a_proxy(|_| ()).await;
    let mut sent_to_most = 0;
    for visitor in 0..400 {
        let ip_address = format!("2001:db8:{visitor:x}::1");
        let headers = [("x-forwarded-for", ip_address.as_str())];
        let destination = lands_on(&node, "/a", &headers).await;
        assert_eq!(lands_on(&other_node, "/a", &headers).await, destination);
        if destination == "most" {
            sent_to_most += 1;
        }
    }
    assert!((270..330).contains(&sent_to_most), "{sent_to_most}");
    let expected = format!(
        "https://example.com/most {sent_to_most}, https://example.com/some {}",
        400 - sent_to_most
    );
    let stats = node.stats(&link, "").await;
    assert_eq!(ranking(&stats["destinations"]), expected);
    let filtered = node
        .stats(&link, "destination=https://example.com/most")
        .await;
    assert_eq!(filtered["clicks"], sent_to_most);
}

async fn every_destination_passes_the_same_checks(app: App) {
    // This link can lead to the one under test, so a destination that leads here makes a loop.
    app.create(json!({
        "url": "example.com",
        "slug": "hop",
        "rules": [{"when": {"system": ["ios"]}, "url": "https://short.example/alias"}],
    }))
    .await;
    type BuildFields = fn(&str) -> Value;
    let cases: [(&str, BuildFields); 3] = [
        ("expired_url", |url| json!({"expired_url": url})),
        (
            "rules[0].url",
            |url| json!({"rules": [{"when": {"system": ["ios"]}, "url": url}]}),
        ),
        ("split[1].url", |url| {
            let split = json!([{"url": "example.com", "weight": 1}, {"url": url, "weight": 1}]);
            json!({"split": split})
        }),
    ];
    let link = app
        .create(json!({"url": "example.com", "slug": "a", "aliases": ["alias"]}))
        .await;
    for (field, fields_with) in cases {
        for url in [
            "javascript:alert(1)",
            "https://user:pass@example.com",
            "",
            "https://short.example/A",
            "https://short.example/hop",
        ] {
            app.api_request("PATCH", &link_route(&link), fields_with(url))
                .await
                .expect_invalid_field(field);
        }
        let edited = app.edit(&link, fields_with(" bücher.example/a b ")).await;
        // The field `rules[0].url` has the JSON pointer `/rules/0/url`.
        let pointer = format!("/{}", field.replace(['[', '.'], "/").replace(']', ""));
        assert_eq!(
            edited.pointer(&pointer).unwrap(),
            "https://xn--bcher-kva.example/a%20b"
        );
    }
}

async fn a_wrong_rule_is_refused_at_its_field(app: App) {
    let link = app.create_link("a").await;
    for (when, field) in [
        (json!({}), ""),
        (json!({"system": ["symbian"]}), ".system"),
        (json!({"system": "ios"}), ".system"),
        (json!({"browser": ["mosaic"]}), ".browser"),
        (json!({"country": ["UK"]}), ".country"),
        (json!({"language": ["German"]}), ".language"),
        (json!({"after": "tomorrow"}), ".after"),
        (
            json!({"after": "2030-01-02T00:00:00Z", "before": "2030-01-01T00:00:00Z"}),
            ".before",
        ),
        (json!({"query": {"a": "\0"}}), ".query"),
    ] {
        app.api_request(
            "PATCH",
            &link_route(&link),
            json!({"rules": [rule(when, "")]}),
        )
        .await
        .expect_invalid_field(&format!("rules[0].when{field}"));
    }
    for (fields, field) in [
        (
            json!({"rules": vec![rule(json!({"system": ["ios"]}), ""); 51]}),
            "rules",
        ),
        (json!({"rules": [{"when": {}}]}), "rules[0].url"),
        (
            json!({"split": [{"url": "example.com", "weight": -1}]}),
            "split[0].weight",
        ),
        (
            json!({"split": [{"url": "example.com", "weight": 0}]}),
            "split[0].weight",
        ),
    ] {
        app.api_request("PATCH", &link_route(&link), fields)
            .await
            .expect_invalid_field(field);
    }
    let misspelt = app
        .api_request(
            "PATCH",
            &link_route(&link),
            json!({"rules": [rule(json!({"os": ["ios"]}), "")]}),
        )
        .await;
    misspelt.expect_problem(422, "unknown_field", Some("rules[0].when.os"));
    assert_eq!(app.get(&link_route(&link)).await["rules"], json!([]));
}
