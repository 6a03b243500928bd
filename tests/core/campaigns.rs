//! Campaigns: their links, their channels' figures, and UTM values in statistics.

use duan_core::campaigns;
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, column, link_route, ranking, text};

on_both_databases!(
    a_campaign_cannot_lead_to_a_blocked_host,
    joining_a_campaign_while_it_is_edited_never_deadlocks,
    each_channel_gets_a_link_with_consistent_values,
    all_links_are_made_or_none,
    a_channel_that_is_added_twice_at_once_gets_one_link,
    links_join_and_leave_and_outlive_their_campaign,
    a_member_tracks_conversions_unless_it_is_told_not_to,
    channels_have_their_own_figures,
    a_channel_is_never_a_bare_code_or_an_empty_trashed_link,
    utm_values_are_those_of_the_url_that_was_visited,
    a_campaign_holds_a_hundred_links,
);

async fn create_campaign(app: &App, channels: Value) -> Value {
    let fields = json!({
        "name": "Spring launch!",
        "url": "https://example.com/?a=1&utm_source=old#top",
        "channels": channels,
    });
    app.api_request("POST", "/campaigns", fields)
        .await
        .expect_status(201)
}

fn route(campaign: &Value, rest: &str) -> String {
    format!("/campaigns/{}{rest}", text(&campaign["id"]))
}

async fn each_channel_gets_a_link_with_consistent_values(app: App) {
    let channels = json!([{"source": "WeChat"}, {"source": "Partner  Blog", "medium": "referral", "content": "top", "slug": "blog"}]);
    let campaign = create_campaign(&app, channels).await;
    assert_eq!(
        column(&campaign["links"], "title"),
        [
            "Spring launch! · WeChat",
            "Spring launch! · Partner blog (referral) · top"
        ]
    );
    assert_eq!(
        campaign["links"][0]["url"],
        "https://example.com/?a=1&utm_source=wechat&utm_medium=social&utm_campaign=spring-launch#top"
    );
    // Without tracking, the destination is sent exactly as it is stored.
    assert_eq!(
        app.visit("blog").await.location(),
        "https://example.com/?a=1&utm_source=partner-blog&utm_medium=referral&utm_campaign=spring-launch&utm_content=top#top"
    );

    let actor = app.user.actor();
    let own = campaigns::own_channels(&app.duan, actor).await.unwrap();
    assert_eq!(
        own.iter()
            .map(|channel| channel.source.as_str())
            .collect::<Vec<_>>(),
        ["partner-blog"]
    );
    let known = campaigns::known_values(&app.duan, actor).await.unwrap();
    assert_eq!(
        known.near_miss("utm_campaign", "spring launch"),
        Some("spring-launch")
    );
    let stranger = app.stranger().await;
    assert!(
        campaigns::known_values(&app.duan, stranger.user.actor())
            .await
            .unwrap()
            .of("utm_source")
            .is_empty()
    );

    // A rename must not split the campaign in the site's analytics.
    app.api_request("PATCH", &route(&campaign, ""), json!({"name": "Summer"}))
        .await
        .expect_status(200);
    let grown = app
        .api_request(
            "POST",
            &route(&campaign, "/channels"),
            json!({"channels": [{"source": "poster"}]}),
        )
        .await
        .expect_status(201);
    assert!(
        text(&grown["links"][2]["url"]).contains("utm_medium=print&utm_campaign=spring-launch")
    );
}

async fn all_links_are_made_or_none(app: App) {
    app.create_link("taken").await;
    for (second, status, field) in [
        (
            json!({"source": "sms", "slug": "taken"}),
            409,
            "channels[1].slug",
        ),
        (
            json!({"source": "sms", "slug": "first"}),
            409,
            "channels[1].slug",
        ),
        (json!({"source": " X "}), 422, "channels[1].source"),
        (json!({"source": " "}), 422, "channels[1].source"),
    ] {
        let fields = json!({
            "name": "A",
            "url": "example.com",
            "channels": [{"source": "x", "slug": "first"}, second],
        });
        let problem = app
            .api_request("POST", "/campaigns", fields)
            .await
            .expect_status(status);
        assert_eq!(problem["field"], field);
    }
    app.api_request(
        "POST",
        "/campaigns",
        json!({"name": "A", "url": "mailto:a@example.com"}),
    )
    .await
    .expect_invalid_field("url");
    assert_eq!(app.slugs("").await, ["taken"]);
    assert_eq!(app.get("/campaigns").await["items"], json!([]));
    assert_eq!(app.visit("first").await.status, 404);
}

async fn a_channel_that_is_added_twice_at_once_gets_one_link(app: App) {
    let campaign = create_campaign(&app, json!([])).await;
    let add = |app: App, _| {
        let route = route(&campaign, "/channels");
        async move {
            app.api_request("POST", &route, json!({"channels": [{"source": "x"}]}))
                .await
                .status
        }
    };
    let mut statuses = app.concurrently(4, add).await;
    statuses.sort_unstable();
    assert_eq!(statuses, [201, 422, 422, 422]);
}

async fn links_join_and_leave_and_outlive_their_campaign(app: App) {
    let campaign = create_campaign(&app, json!([{"source": "x", "slug": "x"}])).await;
    let link = app
        .create(json!({"url": "https://example.com/old", "slug": "old"}))
        .await;
    app.visit("old").await;
    app.visit("x").await;
    app.api_request(
        "PATCH",
        &route(&campaign, ""),
        json!({"track_conversions": true}),
    )
    .await
    .expect_status(200);
    assert!(app.visit("x").await.location().contains("&duan_id="));

    let joined = app.edit(&link, json!({"campaign": campaign["id"]})).await;
    assert_eq!(
        (&joined["url"], &joined["track_conversions"]),
        (&link["url"], &json!(true))
    );
    app.count_clicks().await;
    assert_eq!(app.get(&route(&campaign, "/stats")).await["clicks"], 3);

    let stranger = app.stranger().await;
    let foreign = json!({"url": "example.com", "campaign": campaign["id"]});
    stranger
        .api_request("POST", "/links", foreign)
        .await
        .expect_invalid_field("campaign");

    let team = app.team(&[]).await;
    assert_eq!(
        app.edit(&link, json!({"workspace": team})).await["campaign"],
        Value::Null
    );
    assert_eq!(app.get(&route(&campaign, "/stats")).await["clicks"], 2);

    app.api_request("DELETE", &route(&campaign, ""), "")
        .await
        .expect_status(204);
    let kept = app.get(&link_route(&campaign["links"][0])).await;
    assert_eq!(
        (&kept["campaign"], &kept["clicks"]),
        (&Value::Null, &json!(2))
    );
    assert_eq!(app.visit("x").await.status, 302);
}

async fn channels_have_their_own_figures(app: App) {
    let channels = json!([{"source": "newsletter", "slug": "mail"}, {"source": "poster", "slug": "poster"}, {"source": "sms"}]);
    let campaign = create_campaign(&app, channels).await;
    app.create_link("outside").await;
    for slug in ["mail", "mail", "poster?qr", "outside"] {
        app.visit(slug).await;
    }
    app.count_clicks().await;
    let stats = app.get(&route(&campaign, "/stats?period=today")).await;
    let figures = |channel: &Value| {
        json!([
            channel["name"],
            channel["clicks"],
            channel["visitors"],
            channel["qr_scans"],
            channel["series"][0]["clicks"]
        ])
    };
    let rows: Vec<Value> = stats["channels"]
        .as_array()
        .unwrap()
        .iter()
        .map(figures)
        .collect();
    assert_eq!(
        rows,
        [
            json!(["Newsletter", 2, 1, 0, 2]),
            json!(["Poster", 1, 1, 1, 1]),
            json!(["SMS", 0, 0, 0, 0])
        ]
    );
    assert_eq!(stats["clicks"], 3);

    let ids = column(&campaign["links"], "id")[..2].join(",");
    let compared = app.get(&format!("/stats?links={ids}")).await;
    assert_eq!(
        column(&compared["channels"], "name"),
        column(&campaign["links"], "title")[..2]
    );
    app.stranger()
        .await
        .api_request("GET", &format!("/stats?links={ids}"), "")
        .await
        .expect_status(404);

    let file = app
        .api_request("GET", &route(&campaign, "/stats/channels.csv"), "")
        .await;
    assert_eq!(file.text().lines().count(), 4, "{}", file.text());
}

async fn utm_values_are_those_of_the_url_that_was_visited(app: App) {
    let url = "https://example.com/?utm_source=mail&utm_campaign=%E6%98%A5+sale";
    let link = app
        .create(json!({"url": url, "slug": "a", "forward_query": true}))
        .await;
    app.visit("a").await;
    app.visit("a?utm_medium=podcast").await;
    app.visit_with("/a", &[("user-agent", "curl/8")]).await;
    app.edit(
        &link,
        json!({"url": "https://example.com/?utm_source=Mail", "forward_query": false}),
    )
    .await;
    app.visit("a?utm_medium=ignored").await;

    let stats = app.stats(&link, "").await;
    assert_eq!(ranking(&stats["utm_sources"]), "mail 2, Mail 1");
    assert_eq!(ranking(&stats["utm_mediums"]), "podcast 1");
    assert_eq!(ranking(&stats["utm_campaigns"]), "春 sale 2");
    assert_eq!(app.get("/stats?utm_source=mail").await["clicks"], 2);
    assert_eq!(
        app.get("/stats?utm_source=mail&utm_medium=podcast").await["clicks"],
        1
    );
}

async fn a_campaign_holds_a_hundred_links(app: App) {
    let channels: Vec<Value> = (0..100)
        .map(|number| json!({"source": format!("shop-{number}")}))
        .collect();
    let campaign = create_campaign(&app, channels.into()).await;
    app.api_request(
        "POST",
        &route(&campaign, "/channels"),
        json!({"channels": [{"source": "x"}]}),
    )
    .await
    .expect_invalid_field("channels");
    app.api_request(
        "POST",
        "/links",
        json!({"url": "example.com", "campaign": campaign["id"]}),
    )
    .await
    .expect_invalid_field("campaign");
    app.edit(
        &campaign["links"][0],
        json!({"title": "A full campaign's links can be edited"}),
    )
    .await;
}

async fn a_member_tracks_conversions_unless_it_is_told_not_to(app: App) {
    let fields = json!({"name": "A", "url": "example.com", "track_conversions": true});
    let campaign = app
        .api_request("POST", "/campaigns", fields)
        .await
        .expect_status(201);
    let member = app
        .create(json!({"url": "example.com/a", "campaign": campaign["id"]}))
        .await;
    assert_eq!(member["track_conversions"], true);

    let untracked = app
        .create(
            json!({"url": "example.com/b", "campaign": campaign["id"], "track_conversions": false}),
        )
        .await;
    let echoed = app
        .edit(&untracked, json!({"campaign": campaign["id"]}))
        .await;
    let copy = app.act_on(&untracked, "duplicate").await.expect_status(201);
    for link in [untracked, echoed, copy] {
        assert_eq!(link["track_conversions"], false);
    }

    // Going back to a version from before it joined leaves a link in its campaign, and tracking.
    let link = app.create_link("older").await;
    app.edit(
        &link,
        json!({"campaign": campaign["id"], "title": "Joined"}),
    )
    .await;
    let history = app.get(&format!("{}/history", link_route(&link))).await;
    let restored = app
        .act_on(
            &link,
            &format!("history/{}/restore", column(&history, "id")[0]),
        )
        .await
        .expect_status(200);
    assert_eq!(
        json!([
            restored["title"],
            restored["campaign"],
            restored["track_conversions"]
        ]),
        json!([null, campaign["id"], true])
    );
}

async fn a_channel_is_never_a_bare_code_or_an_empty_trashed_link(app: App) {
    let campaign = create_campaign(
        &app,
        json!([{"source": "poster"}, {"source": "sms", "slug": "sms"}]),
    )
    .await;
    app.visit("sms").await;
    app.count_clicks().await;
    for link in campaign["links"].as_array().unwrap() {
        app.act_on(link, "trash").await.expect_status(200);
    }
    app.api_request(
        "POST",
        &route(&campaign, "/channels"),
        json!({"channels": [{"source": "poster"}]}),
    )
    .await
    .expect_status(201);
    app.create(json!({"url": "example.com", "slug": "old", "campaign": campaign["id"]}))
        .await;
    let stats = app.get(&route(&campaign, "/stats")).await;
    assert_eq!(
        column(&stats["channels"], "name"),
        ["SMS", "Poster", "Other link (/old)"]
    );
}

async fn joining_a_campaign_while_it_is_edited_never_deadlocks(app: App) {
    let campaign = create_campaign(&app, json!([{"source": "x"}])).await;
    let other_node = app.other_node(|_| ()).await;
    let edit = async {
        for round in 0..20 {
            let fields = json!({"track_conversions": round % 2 == 0});
            other_node
                .api_request("PATCH", &route(&campaign, ""), fields)
                .await
                .expect_status(200);
        }
    };
    let join = async {
        for round in 0..20 {
            app.create_link(&format!("s{round}")).await;
            let fields = json!({"campaign": campaign["id"]});
            app.api_request("PATCH", "/links?q=example", fields)
                .await
                .expect_status(200);
        }
    };

    tokio::join!(edit, join);

    assert_eq!(
        app.get(&route(&campaign, "")).await["links"]
            .as_array()
            .unwrap()
            .len(),
        21
    );
}

async fn a_campaign_cannot_lead_to_a_blocked_host(app: App) {
    let campaign = create_campaign(&app, json!([])).await;
    app.admin()
        .await
        .set_policy(json!({"blocked_hosts": ["bad.example"]}))
        .await;

    app.api_request(
        "PATCH",
        &route(&campaign, ""),
        json!({"url": "bad.example"}),
    )
    .await
    .expect_invalid_field("url");
}
