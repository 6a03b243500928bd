//! Heavy reads ("reports": statistics, searches and exports) wait in a queue of their own, so that
//! they cannot hold up redirects, changes or click counting.

use std::sync::Arc;

use duan_core::cache::feed;
use duan_core::links;
use duan_core::model::clicks::{Audience, Subject};
use duan_core::model::links::Filter;
use duan_core::stats::{self, StatsParameters, StatsRequest, shares};
use duan_core::store::site::settings;
use duan_core::store::{MAX_WAITING_REPORTS, Purpose, ReportConnection, ReportQuery};
use duan_core::transfer::export::{self, ExportScope, Format};
use futures_util::{FutureExt, StreamExt};
use jiff::tz::TimeZone;
use serde_json::{Value, json};
use tokio::sync::{Semaphore, oneshot};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::support::database::{Engine, on_both_databases};
use crate::support::{App, link_route, start};

on_both_databases!(
    with_all_report_capacity_busy_visits_changes_and_counting_go_through,
    visits_and_counting_need_no_ordinary_connection,
    a_change_needs_no_connection_that_readers_wait_for,
    strangers_leave_room_for_members,
    equal_reports_that_wait_share_an_answer_from_after_the_last_change,
    a_download_holds_nothing_while_its_client_waits_and_is_never_cut_off,
);

/// Starts a report that reads from its snapshot and then runs until the returned guard is dropped.
async fn start_endless_report(app: &App, audience: Audience) -> DropGuard {
    let end = CancellationToken::new();
    let ended = end.clone().cancelled_owned();
    let (begun_sender, begun_receiver) = oneshot::channel();
    let work = move |mut db: ReportConnection| async move {
        settings::instance_id(&mut db).await?;
        begun_sender.send(()).unwrap();
        ended.await;
        Ok(())
    };
    let store = app.duan.store.clone();
    tokio::spawn(async move { store.report(audience, work).await });
    begun_receiver.await.unwrap();
    end.drop_guard()
}

/// Keeps every report connection busy until the returned guards are dropped.
async fn occupy_all_report_connections(app: &App) -> Vec<DropGuard> {
    let mut reports = Vec::new();
    for _ in 0..Purpose::Report.pool_size() {
        reports.push(start_endless_report(app, Audience::Member).await);
    }
    reports
}

/// Polls the future once, which gives it its place in the report queue, and asserts that it waits.
fn enqueue<F: Future>(future: F) -> impl Future<Output = F::Output> {
    let mut future = Box::pin(future);
    assert!(future.as_mut().now_or_never().is_none(), "it did not wait");
    future
}

/// Queues as many empty reports as may wait for this audience, so that the next one is refused.
fn fill_queue(app: &App, audience: Audience) -> Vec<impl Future> {
    let empty_report = |_: ReportConnection| async { Ok(()) };
    (0..MAX_WAITING_REPORTS)
        .map(|_| enqueue(app.duan.store.report(audience, empty_report)))
        .collect()
}

/// Returns a request for statistics with the default parameters, which cover all time.
fn all_time_request(app: &App) -> StatsRequest {
    StatsParameters::default()
        .parse(TimeZone::UTC, app.duan.now())
        .unwrap()
}

/// Returns the subject by which the statistics of this link are requested.
async fn subject_of(app: &App, link: &Value) -> Subject {
    let id = link["id"].as_str().unwrap().parse().unwrap();
    Subject::of_link(&links::find(&app.duan, app.user.actor(), id).await.unwrap())
}

async fn with_all_report_capacity_busy_visits_changes_and_counting_go_through(app: App) {
    let admin = app.admin().await;
    let other_node = app.other_node(|_| ()).await;
    let first = app.create_link("first").await;
    let elsewhere = app.create_link("elsewhere").await;
    app.create(json!({"url": "https://example.com/", "slug": "capped", "max_clicks": 1}))
        .await;
    let running = occupy_all_report_connections(&app).await;
    let waiting = [
        fill_queue(&app, Audience::Member),
        fill_queue(&app, Audience::Public),
    ];

    let link_stats = format!("{}/stats", link_route(&first));
    let reports = [
        link_stats.as_str(),
        "/stats",
        "/stats/clicks.csv",
        "/stats/countries.csv",
        "/links?q=first",
        "/links?status=active",
        "/links?limit=1000",
        "/export.csv",
        "/export.json",
    ];
    let admin_reports = ["/admin/overview", "/admin/links?q=first", "/admin/audit"];
    let report_requests = reports
        .map(|path| (&app, path))
        .into_iter()
        .chain(admin_reports.map(|path| (&admin, path)));
    for (caller, path) in report_requests.clone() {
        let refusal = caller.api_request("GET", path, "").await;
        assert_eq!(refusal.status, 503, "{path}");
        assert_eq!(refusal.header("retry-after"), "2", "{path}");
        refusal.expect_problem(503, "unavailable", None);
    }
    let call_yourls_api = async |query: &str| {
        app.send(
            "GET",
            &format!("/yourls-api.php?signature={}&{query}", app.key),
            &[],
            "",
        )
        .await
    };
    for action in ["action=stats&limit=5", "action=db-stats"] {
        let refusal = call_yourls_api(action).await;
        assert_eq!(refusal.status, 503, "{action}");
        assert_eq!(refusal.header("retry-after"), "2", "{action}");
    }

    assert_eq!(app.visit("first").await.status, 302);
    assert_eq!(app.visit("capped").await.status, 302);
    assert_eq!(app.visit("capped").await.status, 410);
    assert_eq!(app.counts(&first).await, (1, 0));

    app.api_request("POST", &format!("{}/expire", link_route(&first)), "")
        .await
        .expect_status(200);
    assert_eq!(app.visit("first").await.status, 410);
    assert_eq!(app.visit("elsewhere").await.status, 302);
    other_node
        .api_request("POST", &format!("{}/expire", link_route(&elsewhere)), "")
        .await
        .expect_status(200);
    feed::catch_up(&app.duan).await.unwrap();
    assert_eq!(app.visit("elsewhere").await.status, 410);

    // Changes that search for their links, and the plain list, do not wait either.
    assert_eq!(
        call_yourls_api("action=shorturl&url=https://example.org/&keyword=new")
            .await
            .status,
        200
    );
    app.api_request("PATCH", "/links?q=new", json!({"title": "New"}))
        .await
        .expect_status(200);
    assert_eq!(app.get("/links").await["items"][0]["title"], "New");

    // An admin can still list users and links, to find who causes the load.
    assert!(!admin.get("/admin/users").await["items"][0].is_null());
    assert_eq!(admin.get("/admin/links").await["items"][0]["slug"], "new");

    drop(running);
    for report in waiting.into_iter().flatten() {
        report.await;
    }
    for (caller, path) in report_requests {
        assert_eq!(
            caller.api_request("GET", path, "").await.status,
            200,
            "{path}"
        );
    }
}

async fn visits_and_counting_need_no_ordinary_connection(app: App) {
    let link = app.create_link("plain").await;
    app.create(json!({"url": "https://example.com/", "slug": "capped", "max_clicks": 5}))
        .await;
    app.create(
        json!({"url": "https://example.com/", "slug": "once", "max_clicks": 1, "confirm": true}),
    )
    .await;
    let mut held_connections = Vec::new();
    for purpose in [Purpose::Read, Purpose::Browse, Purpose::Change] {
        for _ in 0..purpose.pool_size() {
            held_connections.push(app.duan.store.read_for(purpose).await.unwrap());
        }
    }

    assert_eq!(app.visit("plain").await.status, 302);
    assert_eq!(app.visit("capped").await.status, 302);
    let form = app.gate_form("/once", &[]).await;
    for _ in 0..2 {
        assert_eq!(
            app.send("POST", "/once", &[], form.clone()).await.status,
            303
        );
    }
    app.count_clicks().await;
    // A new site version makes `catch_up` reload the site's settings as well.
    app.database
        .execute("UPDATE instance SET site_version = site_version + 1")
        .await;
    feed::catch_up(&app.duan).await.unwrap();

    drop(held_connections);
    assert_eq!(app.get(&link_route(&link)).await["clicks"], 1);
}

async fn a_change_needs_no_connection_that_readers_wait_for(app: App) {
    let link = app.create_link("menu").await;
    let mut held_connections = Vec::new();
    for _ in 0..Purpose::Browse.pool_size() {
        held_connections.push(app.duan.store.read_for(Purpose::Browse).await.unwrap());
    }
    let mut list = Box::pin(app.api_request("GET", "/links", ""));

    let changes = async {
        app.api_request("POST", &format!("{}/expire", link_route(&link)), "")
            .await
            .expect_status(200);
        let shorten = format!(
            "/yourls-api.php?signature={}&action=shorturl&url=https://example.org/",
            app.key
        );
        assert_eq!(app.send("GET", &shorten, &[], "").await.status, 200);
    };
    tokio::select! {
        response = &mut list => panic!("the list did not wait with readers: {response:?}"),
        () = changes => {}
    }

    drop(held_connections);
    assert_eq!(
        list.await.expect_status(200)["items"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

async fn strangers_leave_room_for_members(app: App) {
    let own_subject = subject_of(&app, &app.create_link("a").await).await;
    shares::create(&app.duan, app.user.actor(), &own_subject)
        .await
        .unwrap();
    let token = shares::find_by_subject(&app.duan, &own_subject)
        .await
        .unwrap()
        .unwrap()
        .token;
    let shared_subject = shares::find_by_token(&app.duan, &token)
        .await
        .unwrap()
        .subject;
    let _running = start_endless_report(&app, Audience::Public).await;
    let _waiting = fill_queue(&app, Audience::Public);

    let error = stats::report(&app.duan, &shared_subject, &all_time_request(&app))
        .await
        .err()
        .unwrap();
    assert_eq!(error.code(), "unavailable");
    assert_eq!(error.retry_after_seconds(), Some(2));
    assert!(
        stats::report(&app.duan, &own_subject, &all_time_request(&app))
            .await
            .is_ok()
    );
}

async fn equal_reports_that_wait_share_an_answer_from_after_the_last_change(app: App) {
    let subject = Subject::of_workspace(app.user.actor(), "");
    let foreign = Subject::of_workspace(app.stranger().await.user.actor(), "");
    let request = all_time_request(&app);
    app.create_link("a").await;
    app.visit("a").await;
    let running = occupy_all_report_connections(&app).await;

    let before = enqueue(stats::report(&app.duan, &subject, &request));
    app.count_clicks().await;
    let after = enqueue(stats::report(&app.duan, &subject, &request));
    let other = enqueue(stats::report(&app.duan, &foreign, &request));
    drop(running);

    let after = after.await.unwrap();
    assert!(Arc::ptr_eq(&before.await.unwrap(), &after));
    assert_eq!(after.metrics.clicks, 1);
    assert_eq!(other.await.unwrap().metrics.clicks, 0);
}

async fn a_download_holds_nothing_while_its_client_waits_and_is_never_cut_off(app: App) {
    let rows: String = (0..1001)
        .map(|number| format!("s{number},https://example.com/{number}\n"))
        .collect();
    app.import(format!("slug,url\n{rows}")).await;
    let owner = ExportScope::Workspace(app.user.actor());
    let chunks = export::stream_chunks(
        app.duan.clone(),
        owner,
        Filter::default().parse().unwrap(),
        Format::Json,
    )
    .await
    .unwrap();

    let running = occupy_all_report_connections(&app).await;
    let _waiting = fill_queue(&app, Audience::Member);
    let file = enqueue(chunks.map(Result::unwrap).concat());
    drop(running);

    let file: Value = serde_json::from_slice(&file.await).unwrap();
    assert_eq!(file["links"].as_array().unwrap().len(), 1001);
}

/// A report that counts how often it runs. Each run adds a permit to `begun`, and then waits until
/// `may_end` is cancelled.
struct CountedRuns {
    begun: Arc<Semaphore>,
    may_end: CancellationToken,
}

/// All of these reports are equal, so only the queue decides which of them share a run.
impl PartialEq for CountedRuns {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl ReportQuery for CountedRuns {
    type Output = ();

    async fn compute(&self, _: &mut ReportConnection) -> duan_core::Result<()> {
        self.begun.add_permits(1);
        self.may_end.cancelled().await;
        Ok(())
    }
}

#[tokio::test]
async fn work_that_has_begun_is_not_shared() {
    let app = start(Engine::Sqlite).await;
    let begun = Arc::new(Semaphore::new(0));
    let may_end = CancellationToken::new();
    let request_report = || {
        let question = CountedRuns {
            begun: begun.clone(),
            may_end: may_end.clone(),
        };
        enqueue(app.duan.store.shared_report(Audience::Public, question))
    };

    let first = request_report();
    begun.acquire().await.unwrap().forget();
    let latecomers = [request_report(), request_report(), request_report()];
    may_end.cancel();
    first.await.unwrap();
    for latecomer in latecomers {
        latecomer.await.unwrap();
    }
    assert_eq!(
        begun.available_permits(),
        1,
        "the latecomers share one run of their own"
    );
}

#[tokio::test]
async fn a_report_first_shortens_a_long_write_ahead_log() {
    let app = start(Engine::Sqlite).await;
    let log = app.database.folder.path().join("duan.db-wal");
    app.database
        .execute("CREATE TABLE ballast AS SELECT zeroblob(70000000) AS zeros")
        .await;
    assert!(log.metadata().unwrap().len() > 70_000_000);

    stats::totals(&app.duan, &Subject::of_workspace(app.user.actor(), ""))
        .await
        .unwrap();
    assert_eq!(log.metadata().unwrap().len(), 0);
}
