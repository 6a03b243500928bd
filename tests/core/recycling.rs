//! Recycling of short codes. A link that expires soon gets its code from a range of sequence
//! numbers for that lifetime (`5d=10-13` gives the numbers 10 to 13 to links that last up to five
//! days). Purging the expired link frees its code for a new one.

use std::collections::HashSet;

use duan_core::cache::feed::catch_up;
use duan_core::links::Purge;
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, link_route, slug};

on_both_databases!(
    a_links_lifetime_chooses_its_range,
    a_range_wraps_around_and_steps_over_live_codes,
    a_full_range_spills_and_never_reissues_a_live_code,
    a_range_blocked_by_custom_slugs_spills,
    a_recycled_code_inherits_nothing,
    an_expiry_set_in_the_past_does_not_skip_the_quarantine,
    numbers_skipped_after_a_rollback_stay_out_of_ranges_set_later,
    a_range_steps_over_a_long_run_of_offensive_codes,
    only_an_unextended_temporary_code_is_recycled,
    purging_waits_for_the_quarantine_and_works_without_ranges,
);

const TOMORROW: &str = "2029-06-02T12:00:00Z";
const A_YEAR_ON: &str = "2030-06-01T12:00:00Z";

/// Starts a node with these lifetime ranges. Its codes are unscrambled, so that no number is
/// skipped for spelling a word.
async fn with_ranges(app: &App, ranges: &str) -> App {
    app.with_codes(|codes| {
        codes.ranges = Some(ranges.parse().unwrap());
        codes.scramble = Some(false);
    })
    .await
}

/// Creates a link with a generated code that expires at this time.
async fn link_expiring(app: &App, expiry: &str) -> Value {
    app.create(json!({"url": "https://example.com/", "expires_at": expiry}))
        .await
}

/// A link that a purge lists.
#[derive(Debug, PartialEq)]
struct Purged {
    slug: String,
    /// Whether the link's code is free for a new link.
    is_recycled: bool,
}

#[derive(PartialEq)]
enum Mode {
    Delete,
    DryRun,
}

/// Purges the links that expired at least 30 days ago (the quarantine), and lists them.
async fn purge(app: &App, mode: Mode) -> Vec<Purged> {
    let quarantine = SignedDuration::from_hours(30 * 24);
    let mut purge = Purge::new(&app.duan, quarantine, mode == Mode::DryRun).unwrap();
    let mut purged = Vec::new();
    while let Some(batch) = purge.next_batch().await.unwrap() {
        purged.extend(batch.into_iter().map(|link| Purged {
            slug: link.slug,
            is_recycled: link.recycled_code.is_some(),
        }));
    }
    purged
}

async fn a_links_lifetime_chooses_its_range(app: App) {
    let app = with_ranges(&app, "on").await;
    for (expiry, number) in [
        (json!("2029-06-06T12:00:00Z"), 0),
        (json!("2029-06-06T12:00:01Z"), 1_000_000),
        (json!("2029-07-01T12:00:00Z"), 1_000_001),
        (json!("2029-07-01T12:00:01Z"), 4_000_000),
        (json!(null), 10_000_000),
    ] {
        let link = app
            .create(json!({"url": "example.com", "expires_at": expiry}))
            .await;
        assert_eq!(app.sequence_number(&link).await, number);
    }
}

async fn a_range_wraps_around_and_steps_over_live_codes(app: App) {
    let app = with_ranges(&app, "5d=10-13").await;
    let mut first_lap = Vec::new();
    for _ in 0..4 {
        first_lap.push(link_expiring(&app, TOMORROW).await);
    }
    // The second link becomes permanent, so every later lap must step over its code.
    app.edit(&first_lap[1], json!({"expires_at": null})).await;
    for year in 2030..2033 {
        app.set_time(&format!("{year}-01-01T00:00:00Z"));
        assert_eq!(purge(&app, Mode::Delete).await.len(), 3);
        for index in [0, 2, 3] {
            let link = link_expiring(&app, &format!("{year}-01-02T00:00:00Z")).await;
            assert_eq!(link["slug"], first_lap[index]["slug"]);
        }
    }
}

async fn a_full_range_spills_and_never_reissues_a_live_code(app: App) {
    let nodes = [
        with_ranges(&app, "5d=0-4").await,
        with_ranges(&app, "5d=0-4").await,
    ];
    let create_six = |_, index: usize| {
        let node = nodes[index % 2].clone();
        let links = vec![json!({"url": "example.com", "expires_at": TOMORROW}); 6];
        async move {
            node.api_request("POST", "/links/bulk", json!({"links": links}))
                .await
                .expect_status(200)
        }
    };
    let mut numbers = HashSet::new();
    for response in app.concurrently(4, create_six).await {
        for link in response["items"].as_array().unwrap() {
            numbers.insert(app.sequence_number(link).await);
        }
    }
    assert_eq!(numbers.len(), 24);
    assert_eq!(numbers.iter().filter(|number| **number < 5).count(), 5);

    app.set_time(A_YEAR_ON);
    let purged = purge(&nodes[0], Mode::Delete).await;
    assert_eq!(purged.iter().filter(|link| link.is_recycled).count(), 5);
}

async fn a_range_blocked_by_custom_slugs_spills(app: App) {
    let app = with_ranges(&app, "5d=0-0").await;
    let only_code_in_range = app.duan.codes().encode_number(0, 6, &[]).unwrap();
    app.create_link(&only_code_in_range).await;
    let link = link_expiring(&app, TOMORROW).await;
    assert_eq!(app.sequence_number(&link).await, 1);
}

async fn a_recycled_code_inherits_nothing(app: App) {
    let app = with_ranges(&app, "5d=0-0").await;
    let other = app.other_node(|_| ()).await;
    let old = link_expiring(&app, TOMORROW).await;
    app.visit(slug(&old)).await;
    assert_eq!(app.counts(&old).await, (1, 0));
    // This click stays in the other node's journal, and the link in its cache.
    other.visit(slug(&old)).await;

    app.set_time(A_YEAR_ON);
    purge(&app, Mode::Delete).await;
    assert_eq!(app.visit(slug(&old)).await.status, 404);
    let stranger = app.stranger().await;
    let link = stranger
        .create(json!({"url": "https://example.com/new", "expires_at": "2030-06-02T00:00:00Z"}))
        .await;
    assert_eq!(link["slug"], old["slug"]);

    other.count_clicks().await;
    assert_eq!(stranger.counts(&link).await, (0, 0));
    catch_up(&other.duan).await.unwrap();
    for node in [&app, &other] {
        assert_eq!(
            node.visit(slug(&old)).await.location(),
            "https://example.com/new"
        );
    }
}

async fn only_an_unextended_temporary_code_is_recycled(app: App) {
    let app = with_ranges(&app, "on").await;
    let shortened = link_expiring(&app, TOMORROW).await;
    let renamed = link_expiring(&app, TOMORROW).await;
    let extended = link_expiring(&app, TOMORROW).await;
    let deleted = link_expiring(&app, TOMORROW).await;
    app.api_request("POST", &(link_route(&shortened) + "/expire"), "")
        .await
        .expect_status(200);
    app.edit(&renamed, json!({"slug": "renamed"})).await;
    app.edit(&extended, json!({"expires_at": "2029-06-02T12:00:01Z"}))
        .await;
    app.edit(&extended, json!({"expires_at": TOMORROW})).await;
    app.api_request("DELETE", &link_route(&deleted), "")
        .await
        .expect_status(204);
    let permanent = app.create(json!({"url": "example.com"})).await;
    app.edit(&permanent, json!({"expires_at": TOMORROW})).await;
    let random = app
        .create(
            json!({"url": "example.com", "expires_at": TOMORROW, "code": {"strategy": "random"}}),
        )
        .await;
    app.create(json!({"url": "example.com", "expires_at": TOMORROW, "slug": "custom"}))
        .await;

    app.set_time(A_YEAR_ON);
    assert_eq!(purge(&app, Mode::Delete).await.len(), 6);
    for freed in [slug(&shortened), slug(&renamed)] {
        assert_eq!(app.visit(freed).await.status, 404);
    }
    for reserved in [
        slug(&extended),
        slug(&deleted),
        slug(&permanent),
        slug(&random),
        "renamed",
        "custom",
    ] {
        assert_eq!(app.visit(reserved).await.status, 410, "{reserved}");
    }
}

async fn purging_waits_for_the_quarantine_and_works_without_ranges(app: App) {
    let issued_from_a_range = link_expiring(&with_ranges(&app, "on").await, TOMORROW).await;
    let links = vec![json!({"url": "example.com", "expires_at": TOMORROW}); 250];
    app.api_request("POST", "/links/bulk", json!({"links": links}))
        .await
        .expect_status(200);
    app.create_link("live").await;

    app.set_time("2029-07-02T11:59:59Z");
    assert_eq!(purge(&app, Mode::Delete).await, []);
    app.set_time("2029-07-02T12:00:00Z");
    let dry_run = purge(&app, Mode::DryRun).await;
    assert_eq!(dry_run.len(), 251);
    assert_eq!(app.get("/stats").await["links"], 252);
    assert_eq!(purge(&app, Mode::Delete).await, dry_run);
    assert_eq!(app.slugs("").await, ["live"]);
    assert_eq!(app.visit(slug(&issued_from_a_range)).await.status, 410);
}

async fn an_expiry_set_in_the_past_does_not_skip_the_quarantine(app: App) {
    let app = with_ranges(&app, "on").await;
    let link = link_expiring(&app, TOMORROW).await;
    app.edit(&link, json!({"expires_at": "2020-01-01T00:00:00Z"}))
        .await;
    assert_eq!(purge(&app, Mode::Delete).await, []);
    app.set_time("2029-07-01T12:00:00Z");
    let expected = Purged {
        slug: slug(&link).to_owned(),
        is_recycled: true,
    };
    assert_eq!(purge(&app, Mode::Delete).await, [expected]);
}

async fn numbers_skipped_after_a_rollback_stay_out_of_ranges_set_later(app: App) {
    duan_core::links::skip_numbers(&app.duan, 5000)
        .await
        .unwrap();
    app.database
        .execute("DELETE FROM code_counters WHERE name = '5d'")
        .await;
    let app = with_ranges(&app, "on").await;
    let temporary = link_expiring(&app, TOMORROW).await;
    assert_eq!(app.sequence_number(&temporary).await, 5000);
    let permanent = app.create(json!({"url": "example.com"})).await;
    assert_eq!(app.sequence_number(&permanent).await, 10_005_000);
}

async fn a_range_steps_over_a_long_run_of_offensive_codes(app: App) {
    // In base 62 the digit 20 is the letter k, so the 62 codes from this number on contain "kkk".
    let first_offensive = (20 * 62 * 62 + 20 * 62 + 20) * 62;
    let ranges = format!("5d={first_offensive}-{}", first_offensive + 100);
    let app = with_ranges(&app, &ranges).await;
    let link = link_expiring(&app, TOMORROW).await;
    assert_eq!(app.sequence_number(&link).await, first_offensive + 62);
}
