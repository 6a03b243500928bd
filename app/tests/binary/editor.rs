//! A link's edit form as a browser without scripts uses it, and the preview card that crawlers get.

use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::open_form::OpenForm;
use crate::support::{OWNER, Site};

on_both_databases!(
    the_form_carries_every_option,
    rows_are_added_moved_and_refused_in_place
);

async fn the_form_carries_every_option(site: Site) {
    let key = site.add_owner().output(&format!("key add {OWNER}"));
    let server = site.add_link("a").serve(&[]);
    let browser = server.signed_in();
    let stored = || {
        let response = browser.call_api(&key, "GET", "/api/v1/links/1", "");
        serde_json::from_str::<Value>(&response.html).unwrap()
    };
    browser.submit("/-/settings", &[("time_zone", "Asia/Shanghai")]);
    let typed = [
        ("url", "https://example.com/#top"),
        ("slug", "a"),
        ("aliases", "b，c"),
        ("utm_source", "mail"),
        ("starts_at", "2020-01-01T08:00"),
        ("max_clicks", "7"),
        ("expired_url", "https://example.com/late"),
        ("confirm", "true"),
        ("forward_query", "true"),
        ("preview.title", "Spring"),
        ("preview.image", "https://example.com/a.png"),
        ("rules[3].when.browser", "WeChat, safari"),
        ("rules[3].when.country", "cn, singapore"),
        ("rules[3].when.query", "ref=a+b&promo"),
        ("rules[3].url", "https://example.com/asia"),
        ("split[0].url", "https://example.com/side"),
    ];
    browser.submit("/-/links/1/edit", &typed);
    let link = stored();
    let expected = json!({
        "url": "https://example.com/?utm_source=mail#top",
        "aliases": ["b", "c"],
        "starts_at": "2020-01-01T00:00:00Z",
        "max_clicks": 7,
        "expired_url": "https://example.com/late?utm_source=mail",
        "confirm": true,
        "forward_query": true,
        "forward_path": false,
        "rules": [{
            "when": {
                "browser": ["wechat", "safari"],
                "country": ["CN", "SG"],
                "query": {"promo": null, "ref": "a b"},
            },
            "url": "https://example.com/asia?utm_source=mail",
        }],
        "split": [{"url": "https://example.com/side?utm_source=mail", "weight": 50}],
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(link[field], *value, "{field}");
    }

    // Saving what the form shows, as if all of it were newly typed, gives the same link. The rule
    // that was posted as row 3 is the only one, so the form shows it as row 0.
    let form = OpenForm::at(&browser, "/-/links/1/edit", "name=\"shown\"");
    let names = typed.map(|(name, _)| name.replace("rules[3]", "rules[0]"));
    let values = names.each_ref().map(|name| form.values(name).join(","));
    let shown_fields: Vec<(&str, &str)> = names
        .iter()
        .zip(&values)
        .map(|(name, value)| (name.as_str(), value.as_str()))
        .collect();
    browser.submit("/-/links/1/edit", &shown_fields);
    assert_eq!(stored(), link);

    let result = browser.post(
        "/-/links/1/edit",
        &[
            ("url", "example.com/new"),
            ("utm_source", "mail"),
            ("utm_medium", "x"),
            ("shown", form.value("shown")),
            ("intent", "preview"),
        ],
    );
    assert!(
        result
            .between("utm-result", "</code>")
            .contains("/new?utm_source=mail&amp;utm_medium=x")
    );

    let card = browser
        .send(
            "GET",
            "/b",
            &[("user-agent", "facebookexternalhit/1.1")],
            "",
        )
        .html;
    for tag in [
        r#"property="og:title" content="Spring""#,
        r#"property="og:image" content="https://example.com/a.png""#,
        "summary_large_image",
    ] {
        assert!(
            card.contains(tag) && !card.contains("example.com/side"),
            "{card}"
        );
    }
}

async fn rows_are_added_moved_and_refused_in_place(site: Site) {
    let server = site.add_owner().add_link("a").serve(&[]);
    let browser = server.signed_in();
    let rows = [
        ("url", "example.com"),
        ("slug", "a"),
        ("rules[0].url", "example.com/1"),
        ("rules[0].when.system", "ios"),
        ("rules[1].url", "example.com/2"),
        ("rules[1].when.country", "Atlantis"),
    ];
    let press = |intent: &str| {
        browser.post(
            "/-/links/1/edit",
            &[&rows[..], &[("intent", intent)]].concat(),
        )
    };
    assert_eq!(press("add rules").value("rules[2].url"), "");
    assert_eq!(
        press("raise rules 1").value("rules[0].url"),
        "example.com/2"
    );
    assert!(!press("remove rules 0").html.contains("example.com/1"));
    assert_eq!(press("add split").value("split[0].url"), "example.com");
    assert!(
        press("")
            .error_at("rules[1].when.country")
            .contains("Atlantis")
    );
    assert_eq!(
        site.database
            .query_number("SELECT COUNT(*) FROM link_edits")
            .await,
        0
    );
}
