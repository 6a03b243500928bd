//! An older copy of the database is put back without any command being run, so the links made since
//! are lost. Their codes and ids must not be given to new links.
//!
//! Each process shifts its sequence numbers by a random amount before it turns them into codes.
//! With these few links, a test fails by chance less than once in 100,000 runs.

use std::collections::HashSet;

use duan_core::cache::feed::catch_up;
use duan_core::store::{self, OpenMode, Store};
use serde_json::{Value, json};

use crate::support::database::{Database, Engine, on_both_databases};
use crate::support::{App, import_counts, link_route, slug, text};

on_both_databases!(
    a_lost_code_is_not_issued_again_however_often_the_copy_is_put_back,
    a_lost_temporary_code_is_not_issued_again,
    a_running_server_does_not_repeat_its_own_numbers,
    restarts_and_years_use_up_no_numbers,
    unscrambled_codes_stay_consecutive_across_restarts,
    a_run_of_taken_codes_is_left_at_once,
    a_lost_links_id_is_not_given_again,
    a_clock_that_was_far_ahead_harms_neither_ids_nor_codes,
);

/// A copy of all rows and counters as they were at one moment.
struct Snapshot {
    store: Store,
    /// Keeps the copy's temporary folder from being deleted.
    _database: Database,
}

impl Snapshot {
    /// Copies the app's database.
    async fn of(app: &App) -> Self {
        let database = Database::create(Engine::Sqlite).await;
        let store = Store::open(&database.url.parse().unwrap(), OpenMode::CreateOrUpgrade)
            .await
            .unwrap();
        copy_database(&app.duan.store, &store).await;
        Self {
            store,
            _database: database,
        }
    }

    /// Overwrites the app's database with the copy, without telling the running server.
    async fn put_back(&self, app: &App) {
        copy_database(&self.store, &app.duan.store).await;
    }
}

/// Replaces all contents of one database with those of another.
async fn copy_database(from: &Store, to: &Store) {
    let mut db = to.write().await.unwrap();
    store::db::copy::copy_all(&mut from.snapshot().await.unwrap(), &mut db)
        .await
        .unwrap();
    db.commit().await.unwrap();
}

/// Returns a newly started server on the same database.
async fn restarted(app: &App) -> App {
    app.other_node(|_| ()).await
}

/// Creates a link with a generated code.
async fn new_link(app: &App) -> Value {
    app.create(json!({"url": "https://example.com/", "reuse": false}))
        .await
}

/// Creates these links in one request, and returns the outcome for each.
async fn create_in_bulk(app: &App, links: Vec<Value>) -> Vec<Value> {
    let response = app
        .api_request("POST", "/links/bulk", json!({"links": links}))
        .await
        .expect_status(200);
    response["items"].as_array().unwrap().clone()
}

/// Creates that many links with generated codes, in one request.
async fn new_links(app: &App, count: usize) -> Vec<Value> {
    create_in_bulk(
        app,
        vec![json!({"url": "https://example.com/", "reuse": false}); count],
    )
    .await
}

fn link_id(link: &Value) -> u64 {
    text(&link["id"]).parse().unwrap()
}

async fn a_lost_code_is_not_issued_again_however_often_the_copy_is_put_back(app: App) {
    let surviving = new_link(&app).await;
    let snapshot = Snapshot::of(&app).await;
    let mut lost = new_links(&app, 20).await;
    for _ in 0..2 {
        snapshot.put_back(&app).await;
        let server = restarted(&app).await;
        let new = new_links(&server, 20).await;
        for link in &lost {
            assert_eq!(server.visit(slug(link)).await.status, 404);
        }
        assert_eq!(server.visit(slug(&surviving)).await.status, 302);
        lost.extend(new);
    }
}

async fn a_lost_temporary_code_is_not_issued_again(app: App) {
    let app = app
        .with_codes(|codes| codes.ranges = "5d=0-99999999".parse().ok())
        .await;
    let fields = json!({"url": "https://example.com/", "expires_at": "2029-06-02T12:00:00Z"});
    app.create(fields.clone()).await;
    let snapshot = Snapshot::of(&app).await;
    let lost = app.create(fields.clone()).await;
    snapshot.put_back(&app).await;

    let server = restarted(&app).await;
    let new = server.create(fields).await;
    assert!(server.sequence_number(&new).await < 100_000_000);
    assert_eq!(server.visit(slug(&lost)).await.status, 404);
}

/// The database goes back under a running server, as after a failover. Creating a link leaves no
/// trace in the change feed, so the server cannot notice.
async fn a_running_server_does_not_repeat_its_own_numbers(app: App) {
    let unscrambled = app.with_codes(|codes| codes.scramble = Some(false)).await;
    for server in [app, unscrambled] {
        new_link(&server).await;
        let snapshot = Snapshot::of(&server).await;
        let lost = new_links(&server, 20).await;
        snapshot.put_back(&server).await;
        catch_up(&server.duan).await.unwrap();

        let new = new_links(&server, 100).await;
        let codes: HashSet<&str> = lost.iter().chain(&new).map(slug).collect();
        assert_eq!(codes.len(), 120);
    }
}

async fn restarts_and_years_use_up_no_numbers(app: App) {
    let mut last = Value::Null;
    for year in 2030..2050 {
        app.set_time(&format!("{year}-01-01T00:00:00Z"));
        last = new_link(&restarted(&app).await).await;
        assert_eq!(slug(&last).len(), 6);
    }
    // A few numbers may be skipped because their codes spell offensive words.
    assert!(app.sequence_number(&last).await < 40);
}

async fn unscrambled_codes_stay_consecutive_across_restarts(app: App) {
    for (number, year) in (0..3).zip(2030..) {
        app.set_time(&format!("{year}-01-01T00:00:00Z"));
        let server = app.with_codes(|codes| codes.scramble = Some(false)).await;
        let link = new_link(&server).await;
        assert_eq!(server.duan.codes().decode_number(slug(&link)), Some(number));
    }
}

/// Creates a link, and takes the 200 codes that would follow its code as custom slugs. Returns the
/// link's sequence number.
async fn take_the_next_codes(app: &App) -> u64 {
    let link = new_link(app).await;
    let codes = app.duan.codes();
    let shifted = codes.decode_number(slug(&link)).unwrap();
    let custom = |step: u64| {
        let code = codes.encode_number(shifted + step, 6, &[]).unwrap();
        json!({"url": "https://example.com/custom", "slug": code})
    };
    create_in_bulk(app, (1..=200).map(custom).collect()).await;
    app.sequence_number(&link).await
}

async fn a_run_of_taken_codes_is_left_at_once(app: App) {
    let before = take_the_next_codes(&app).await;
    let links = new_links(&app, 10).await;
    let codes: HashSet<&str> = links.iter().map(slug).collect();
    assert_eq!(codes.len(), 10);
    let next = new_link(&app).await;
    assert!(app.sequence_number(&next).await < before + 100);

    let before = take_the_next_codes(&app).await;
    let report = app.import("URL\nhttps://example.com/imported\n").await;
    assert_eq!(import_counts(&report), [1, 0, 0]);
    let next = new_link(&app).await;
    assert!(app.sequence_number(&next).await < before + 100);
}

async fn a_lost_links_id_is_not_given_again(app: App) {
    assert_eq!(link_id(&app.create_link("first").await), 1);
    assert_eq!(
        link_id(&restarted(&app).await.create_link("second").await),
        2
    );
    let snapshot = Snapshot::of(&app).await;
    app.set_time("2029-06-02T12:00:00Z");
    let lost = app.create_link("lost").await;
    // This click waits in the journal.
    app.visit("lost").await;

    snapshot.put_back(&app).await;
    app.set_time("2029-06-02T12:00:01Z");
    let new = restarted(&app).await.create_link("new").await;
    assert!(link_id(&new) > link_id(&lost));
    app.api_request("PATCH", &link_route(&lost), json!({"title": "Lost"}))
        .await
        .expect_status(404);
    assert_eq!(app.counts(&new).await, (0, 0));

    // The same holds without a restart, and for a link that is imported.
    snapshot.put_back(&app).await;
    app.set_time("2029-06-02T12:01:00Z");
    app.import("URL,Slug\nhttps://example.com/,imported\n")
        .await;
    assert!(link_id(&app.find("imported").await) > link_id(&new));
}

async fn a_clock_that_was_far_ahead_harms_neither_ids_nor_codes(app: App) {
    app.set_time("2999-01-01T00:00:00Z");
    let early = app.create_link("early").await;
    app.set_time("2029-06-02T12:00:00Z");
    let link = app
        .create(json!({"url": "https://example.com/", "code": {"strategy": "random"}}))
        .await;
    assert_eq!(link_id(&link), link_id(&early) + 1);
    assert_eq!(slug(&link).len(), 6);

    // Filtered statistics read the stored clicks, which have only six bytes for the link's id.
    app.visit(slug(&link)).await;
    assert_eq!(app.stats(&link, "device=desktop").await["clicks"], 1);
}
