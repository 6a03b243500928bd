//! The periodic check of whether a link's destination still responds, against a site on loopback.

use std::time::Duration;

use axum::Router;
use axum::extract::Path;
use axum::response::Redirect;
use axum::routing::get;
use duan_core::links::health;
use serde_json::json;
use tokio::net::TcpListener;

use crate::support::database::on_both_databases;
use crate::support::{App, Receiver, link_route};

on_both_databases!(
    a_link_is_broken_after_repeated_failures_until_it_answers,
    only_a_redirect_loop_that_a_browser_would_meet_is_broken
);

/// What one run of the link checker did.
#[derive(Debug, PartialEq)]
enum Check {
    /// The site got no request.
    Skipped { broken_links: usize },
    /// The site got a request.
    Made { broken_links: usize },
}

/// Runs the link checker at noon on this day of June.
async fn check_on(app: &App, site: &Receiver, day: u8) -> Check {
    app.set_time(&format!("2029-06-{day:02}T12:00:00Z"));
    health::schedule(&app.duan).await.unwrap();
    health::check_due(&app.duan, Duration::ZERO).await.unwrap();
    let requests = site.take();
    // The destination of a link for one click may itself work only once, so it is never checked.
    assert!(requests.iter().all(|(request, _)| request.uri != "/once"));
    let broken_links = app.slugs("broken=true").await.len();
    if requests.is_empty() {
        Check::Skipped { broken_links }
    } else {
        Check::Made { broken_links }
    }
}

async fn a_link_is_broken_after_repeated_failures_until_it_answers(app: App) {
    let app = app.with_outbound_requests().await;
    let site = Receiver::start().await;
    let link = app
        .create(json!({"url": format!("{}/page", site.origin), "slug": "a"}))
        .await;
    app.create(json!({"url": format!("{}/once", site.origin), "max_clicks": 1}))
        .await;
    let check = async |day: u8| check_on(&app, &site, day).await;
    // Nothing is checked until the workspace asks for it.
    assert_eq!(check(1).await, Check::Skipped { broken_links: 0 });

    app.api_request(
        "PATCH",
        &format!("/workspaces/{}", app.user.actor().workspace),
        json!({"check_links": true}),
    )
    .await
    .expect_status(200);
    // A site that turns a robot away may still serve people, so its next check is a week later.
    site.set_status(403);
    assert_eq!(check(1).await, Check::Made { broken_links: 0 });
    assert_eq!(check(2).await, Check::Skipped { broken_links: 0 });

    // The third failure in a row marks the link as broken.
    site.set_status(404);
    assert_eq!(check(9).await, Check::Made { broken_links: 0 });
    assert_eq!(check(10).await, Check::Made { broken_links: 0 });
    assert_eq!(check(11).await, Check::Made { broken_links: 1 });
    assert_eq!(app.get(&link_route(&link)).await["broken"], true);
    assert_eq!(app.visit("a").await.location(), link["url"]);
    site.set_status(200);
    assert_eq!(check(12).await, Check::Made { broken_links: 0 });

    site.set_status(503);
    check(20).await;
    check(21).await;
    assert_eq!(check(22).await, Check::Made { broken_links: 1 });
    let new_url = format!("{}/mended", site.origin);
    let edited = app.edit(&link, json!({"url": new_url})).await;
    assert_eq!(edited["broken"], false);
    assert!(app.slugs("broken=true").await.is_empty());
}

async fn only_a_redirect_loop_that_a_browser_would_meet_is_broken(app: App) {
    let set_cookie = async || ([("set-cookie", "seen=1")], Redirect::to("/wall"));
    let next_step = async |Path(step): Path<u32>| Redirect::to(&format!("/chain/{}", step + 1));
    let site = Router::new()
        .route("/loop", get(Redirect::to("/back")))
        .route("/back", get(Redirect::to("/loop")))
        .route("/wall", get(Redirect::to("/cookie")))
        .route("/cookie", get(set_cookie))
        .route("/chain/{step}", get(next_step));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, site).await });

    let app = app.with_outbound_requests().await;
    for (slug, path) in [("loop", "loop"), ("wall", "wall"), ("chain", "chain/1")] {
        app.create(json!({"url": format!("{origin}/{path}"), "slug": slug}))
            .await;
    }
    let workspace = format!("/workspaces/{}", app.user.actor().workspace);
    app.api_request("PATCH", &workspace, json!({"check_links": true}))
        .await
        .expect_status(200);
    for day in 1..=3 {
        app.set_time(&format!("2029-06-0{day}T12:00:00Z"));
        health::schedule(&app.duan).await.unwrap();
        health::check_due(&app.duan, Duration::ZERO).await.unwrap();
    }
    assert_eq!(app.slugs("broken=true").await, ["loop"]);
}
