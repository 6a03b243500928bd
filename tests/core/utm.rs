//! A link's campaign (UTM) parameters are written into every one of its web destinations.

use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, BROWSER, IPHONE, link_route};

on_both_databases!(
    a_link_to_an_app_takes_the_campaign_in_its_own_url,
    every_visitor_carries_the_campaign,
    only_writing_the_campaign_rewrites_urls
);

/// Returns the fields of a link that has routing rules, a split and a URL for after its expiry.
fn link_with_many_destinations() -> Value {
    json!({
        "url": "https://example.com/",
        "slug": "a",
        "tags": ["print"],
        "expired_url": "https://example.com/late",
        "rules": [
            {"when": {"system": ["ios"]}, "url": "https://example.com/ios#top"},
            {"when": {"device": ["tv"]}, "url": "mailto:team@example.com?subject=Hi"},
            {"when": {"device": ["console"]}, "url": "shop://open?item=1"},
        ],
        "split": [
            {"url": "https://example.com/a", "weight": 1},
            {"url": "HTTP://example.com/b?x=1", "weight": 1},
        ],
    })
}

/// Changes the policy so that links may lead to `shop://` URLs.
async fn allow_an_app_scheme(app: &App) {
    app.admin()
        .await
        .set_policy(json!({"schemes": ["http", "https", "mailto", "shop"]}))
        .await;
}

async fn every_visitor_carries_the_campaign(app: App) {
    allow_an_app_scheme(&app).await;
    let mut fields = link_with_many_destinations();
    fields["utm"] = json!({"source": "poster"});
    let link = app.create(fields).await;
    assert_eq!(
        link["split"][0]["url"],
        "https://example.com/a?utm_source=poster"
    );
    assert_eq!(
        link["split"][1]["url"],
        "HTTP://example.com/b?x=1&utm_source=poster"
    );
    assert_eq!(
        link["expired_url"],
        "https://example.com/late?utm_source=poster"
    );
    assert_eq!(
        link["rules"][1]["url"],
        "mailto:team@example.com?subject=Hi"
    );
    assert_eq!(link["rules"][2]["url"], "shop://open?item=1");

    let on_iphone = app.visit_with("/a", &[("user-agent", IPHONE)]).await;
    assert_eq!(
        on_iphone.location(),
        "https://example.com/ios?utm_source=poster#top"
    );
    // Each user agent is another visitor, so that both sides of the split are reached.
    for number in 0..20 {
        let visit = app
            .visit_with("/a", &[("user-agent", &format!("{BROWSER}.{number}"))])
            .await;
        assert!(
            visit.location().ends_with("utm_source=poster"),
            "{}",
            visit.location()
        );
    }
}

async fn a_link_to_an_app_takes_the_campaign_in_its_own_url(app: App) {
    allow_an_app_scheme(&app).await;
    let link = app
        .create(json!({"url": "shop://menu", "utm": {"source": "poster"}}))
        .await;
    assert_eq!(link["url"], "shop://menu?utm_source=poster");
}

async fn only_writing_the_campaign_rewrites_urls(app: App) {
    allow_an_app_scheme(&app).await;
    let mut fields = link_with_many_destinations();
    fields["url"] = json!("https://example.com/?utm_source=mail");
    let link = app.create(fields).await;
    assert_eq!(
        app.edit(&link, json!({"title": "Menu"})).await["split"],
        link["split"]
    );

    app.api_request(
        "PATCH",
        "/links?tag=print",
        json!({"utm": {"source": "poster"}}),
    )
    .await
    .expect_status(200);
    let written = app.get(&link_route(&link)).await;
    assert_eq!(written["url"], "https://example.com/?utm_source=poster");
    assert_eq!(
        written["split"][0]["url"],
        "https://example.com/a?utm_source=poster"
    );

    let split = json!([{"url": "https://example.com/c?utm_source=x", "weight": 1}]);
    let replaced = app
        .edit(
            &link,
            json!({"split": split, "utm": {"source": "", "medium": "print"}}),
        )
        .await;
    assert_eq!(
        replaced["split"][0]["url"],
        "https://example.com/c?utm_medium=print"
    );
    assert_eq!(
        replaced["rules"][0]["url"],
        "https://example.com/ios?utm_medium=print#top"
    );
}
