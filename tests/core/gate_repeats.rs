//! Posting a link's gate (its password or confirm form) more than once, as a double tap or a retry
//! does. The repeat must reach the destination, but count and use the click cap only once.

use std::task::Poll;
use std::time::Duration;

use duan_core::cache::feed::catch_up;
use duan_core::clicks;
use futures_util::FutureExt;
use serde_json::{Value, json};

use crate::support::database::{Engine, on_both_databases};
use crate::support::{App, BROWSER, IPHONE, TestResponse, link_route, text};

on_both_databases!(
    a_second_tap_gets_through_a_one_time_link_on_any_node,
    overlapping_posts_spend_and_count_once,
    a_link_without_a_cap_counts_a_repeat_once,
    a_post_that_is_aborted_at_any_point_counts_once,
    a_repeat_lets_no_one_else_in,
    a_repeat_is_over_after_a_minute,
    a_repeat_does_not_open_a_link_that_has_ended,
    a_repeat_from_another_ip_address_reaches_the_same_side,
    a_link_without_a_cap_opens_while_nothing_can_be_recorded,
);

const SECRET_URL: &str = "https://example.com/secret";

/// Creates a link to [`SECRET_URL`] with this slug and these further fields.
async fn gated_link(app: &App, slug: &str, mut fields: Value) -> Value {
    fields["url"] = SECRET_URL.into();
    fields["slug"] = slug.into();
    app.create(fields).await
}

/// Posts a form as a browser.
async fn post(app: &App, path: &str, form: &str) -> TestResponse {
    app.send("POST", path, &[("user-agent", BROWSER)], form.to_owned())
        .await
}

/// Asserts that the response sends the visitor on to [`SECRET_URL`].
#[track_caller]
fn assert_redirected(response: &TestResponse) {
    assert_eq!(response.status, 303, "{response:?}");
    assert_eq!(response.header("location"), SECRET_URL, "{response:?}");
}

/// Asserts that the response has this status and does not reveal the destination.
#[track_caller]
fn assert_refused(response: &TestResponse, status: u16) {
    assert!(
        response.status == status && !format!("{response:?}").contains("secret"),
        "{response:?}"
    );
}

/// Counts the nodes' journals until the link has at least `expected` clicks or 30 seconds have
/// passed, and returns its clicks. An aborted post may be counted later than its repeat.
async fn wait_for_clicks(nodes: &[&App], link: &Value, expected: i64) -> i64 {
    let mut clicks = 0;
    for _ in 0..1500 {
        for node in nodes {
            (clicks, _) = node.counts(link).await;
        }
        if clicks >= expected {
            break;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    clicks
}

async fn a_second_tap_gets_through_a_one_time_link_on_any_node(app: App) {
    let other = app.other_node(|_| ()).await;
    for (slug, fields) in [
        ("confirm", json!({"max_clicks": 1, "confirm": true})),
        (
            "password",
            json!({"max_clicks": 1, "password": "open sesame", "expired_url": "example.com/late"}),
        ),
    ] {
        let link = gated_link(&app, slug, fields).await;
        let path = format!("/{slug}");
        let form = other.gate_form(&path, &[]).await + "&password=open+sesame";
        assert_redirected(&post(&app, &path, &form).await);
        assert_redirected(&post(&app, &path, &form).await);
        // The other node lets the repeat through before and after it learns that the cap is used.
        assert_redirected(&post(&other, &path, &form).await);
        catch_up(&other.duan).await.unwrap();
        assert_redirected(&post(&other, &path, &form).await);

        other.count_clicks().await;
        assert_eq!(app.counts(&link).await, (1, 0));
        assert_eq!(app.get(&link_route(&link)).await["status"], "used_up");
    }
}

async fn overlapping_posts_spend_and_count_once(app: App) {
    let nodes = [app.clone(), app.other_node(|_| ()).await];
    for (slug, cap) in [("last", 1), ("plenty", 5)] {
        let link = gated_link(&app, slug, json!({"max_clicks": cap, "confirm": true})).await;
        let path = format!("/{slug}");
        let form = app.gate_form(&path, &[]).await;
        let tap = |_, index: usize| {
            let node = nodes[index % 2].clone();
            let path = path.clone();
            let form = form.clone();
            async move { post(&node, &path, &form).await }
        };
        for response in app.concurrently(8, tap).await {
            assert_redirected(&response);
        }

        assert_eq!(
            wait_for_clicks(&nodes.each_ref(), &link, 1).await,
            1,
            "{slug}"
        );
        assert_eq!(
            app.database
                .query_number(&format!("SELECT uses FROM links WHERE slug = '{slug}'"))
                .await,
            1
        );
    }
}

async fn a_link_without_a_cap_counts_a_repeat_once(app: App) {
    let other = app.other_node(|_| ()).await;
    let link = gated_link(&app, "a", json!({"confirm": true})).await;
    let form = app.gate_form("/a", &[]).await;
    let (first, second) = tokio::join!(post(&app, "/a", &form), post(&app, "/a", &form));
    assert_redirected(&first);
    assert_redirected(&second);
    assert_redirected(&post(&other, "/a", &form).await);

    other.count_clicks().await;
    assert_eq!(app.counts(&link).await, (1, 0));
}

/// Each iteration drops the first post one poll later, as the server does when a browser hangs up.
/// The loop ends once the post has had enough polls to finish.
async fn a_post_that_is_aborted_at_any_point_counts_once(app: App) {
    for polls in 1.. {
        let slug = format!("a{polls}");
        let link = gated_link(&app, &slug, json!({"max_clicks": 1, "confirm": true})).await;
        let path = format!("/{slug}");
        let form = app.gate_form(&path, &[]).await;

        let mut first = Box::pin(post(&app, &path, &form));
        let mut polls_left = polls;
        let has_finished = std::future::poll_fn(|context| {
            let has_finished = first.poll_unpin(context).is_ready();
            polls_left -= 1;
            if has_finished || polls_left == 0 {
                Poll::Ready(has_finished)
            } else {
                Poll::Pending
            }
        })
        .await;
        drop(first);

        assert_redirected(&post(&app, &path, &form).await);
        assert_eq!(
            wait_for_clicks(&[&app], &link, 1).await,
            1,
            "after {polls} polls"
        );
        if has_finished {
            break;
        }
    }
}

async fn a_repeat_lets_no_one_else_in(app: App) {
    let link = gated_link(
        &app,
        "a",
        json!({"max_clicks": 1, "password": "open sesame"}),
    )
    .await;
    gated_link(&app, "b", json!({"max_clicks": 1, "confirm": true})).await;
    assert_redirected(&post(&app, "/b", "").await);
    let own_form = app.gate_form("/a", &[]).await;
    let other_visitors_form = app.gate_form("/a", &[]).await;
    let with_password = |form: &str| format!("{form}&password=open+sesame");
    assert_redirected(&post(&app, "/a", &with_password(&own_form)).await);

    assert_refused(&app.visit("a").await, 410);
    assert_refused(
        &post(&app, "/a", &with_password(&other_visitors_form)).await,
        410,
    );
    assert_refused(&post(&app, "/a", &with_password("duan_token=")).await, 410);
    assert_refused(&post(&app, "/b", &own_form).await, 410);
    assert_refused(
        &app.send(
            "POST",
            "/a",
            &[("user-agent", IPHONE)],
            with_password(&own_form),
        )
        .await,
        410,
    );

    let mistyped = post(&app, "/a", &format!("{own_form}&password=guess")).await;
    assert_refused(&mistyped, 422);
    assert!(
        mistyped
            .text()
            .contains(own_form.trim_start_matches("duan_token=")),
        "the form keeps its token"
    );
    assert_redirected(&post(&app, "/a", &with_password(&own_form)).await);
    assert_eq!(app.counts(&link).await, (1, 0));
}

async fn a_repeat_is_over_after_a_minute(app: App) {
    let once = gated_link(&app, "once", json!({"max_clicks": 1, "confirm": true})).await;
    let twice = gated_link(&app, "twice", json!({"max_clicks": 2, "confirm": true})).await;
    let form = app.gate_form("/once", &[]).await;
    for time in ["2029-06-01T12:00:00Z", "2029-06-01T12:01:00Z"] {
        app.set_time(time);
        clicks::delete_expired(&app.duan, None).await.unwrap();
        assert_redirected(&post(&app, "/once", &form).await);
        assert_redirected(&post(&app, "/twice", &form).await);
    }
    app.set_time("2029-06-01T12:01:01Z");
    assert_refused(&post(&app, "/once", &form).await, 410);
    assert_redirected(&post(&app, "/twice", &form).await);
    assert_eq!(app.counts(&once).await, (1, 0));
    assert_eq!(app.counts(&twice).await, (2, 0));

    clicks::delete_expired(&app.duan, None).await.unwrap();
    assert_eq!(
        app.database
            .query_number("SELECT COUNT(*) FROM gate_passes")
            .await,
        1
    );
}

async fn a_repeat_does_not_open_a_link_that_has_ended(app: App) {
    let admin = app.admin().await;
    for ending in ["expired", "disabled", "deleted"] {
        let link = gated_link(&app, ending, json!({"max_clicks": 1, "confirm": true})).await;
        let path = format!("/{ending}");
        let form = app.gate_form(&path, &[]).await;
        assert_redirected(&post(&app, &path, &form).await);
        let disable = format!("/admin/links/{}/disable", text(&link["id"]));
        let ended = match ending {
            "expired" => {
                app.api_request("POST", &(link_route(&link) + "/expire"), "")
                    .await
            }
            "disabled" => {
                admin
                    .api_request("POST", &disable, json!({"reason": "Spam"}))
                    .await
            }
            _ => app.api_request("DELETE", &link_route(&link), "").await,
        };
        assert!(ended.status < 300, "{ended:?}");
        assert_refused(&post(&app, &path, &form).await, 410);
    }
}

async fn a_repeat_from_another_ip_address_reaches_the_same_side(app: App) {
    let app = app.behind_a_proxy(|_| ()).await;
    let split: Vec<Value> = (0..20)
        .map(|side| json!({"url": format!("example.com/{side}"), "weight": 1}))
        .collect();
    let link = gated_link(
        &app,
        "a",
        json!({"max_clicks": 1, "confirm": true, "split": split}),
    )
    .await;
    let form = app
        .gate_form("/a", &[("x-forwarded-for", "192.0.2.1")])
        .await;
    let mut destinations = Vec::new();
    for ip_address in ["192.0.2.1", "192.0.2.2", "198.51.100.3", "2001:db8::4"] {
        let headers = [("user-agent", BROWSER), ("x-forwarded-for", ip_address)];
        let response = app.send("POST", "/a", &headers, form.clone()).await;
        assert_eq!(response.status, 303);
        destinations.push(response.header("location").to_owned());
    }
    destinations.dedup();
    assert_eq!(
        destinations,
        [text(&app.stats(&link, "").await["destinations"][0]["name"])]
    );
}

async fn a_link_without_a_cap_opens_while_nothing_can_be_recorded(app: App) {
    let link = gated_link(&app, "a", json!({"confirm": true})).await;
    let form = app.gate_form("/a", &[]).await;
    app.database
        .execute("ALTER TABLE gate_passes RENAME TO out_of_reach")
        .await;
    assert_redirected(&post(&app, "/a", &form).await);
    assert_redirected(&post(&app, "/a", &form).await);
    assert_eq!(app.counts(&link).await, (1, 0));
    app.database
        .execute("ALTER TABLE out_of_reach RENAME TO gate_passes")
        .await;

    // Only SQLite has one lock that holds up every writer.
    if app.database.engine == Engine::Sqlite {
        let form = app.gate_form("/a", &[]).await;
        let lock = app.duan.store.write().await.unwrap();
        let backlog = app.journal.backlog_bytes();
        assert_redirected(&post(&app, "/a", &form).await);
        assert!(
            app.journal.backlog_bytes() > backlog,
            "the click is journalled before its redirect"
        );
        drop(lock);
        assert_eq!(app.counts(&link).await, (2, 0));
    }
}
