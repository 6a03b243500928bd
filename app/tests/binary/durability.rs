//! No acknowledged link or click is lost to a kill, a damaged journal, a locked database or a full
//! disk.

use std::collections::HashSet;
use std::fs;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use sqlx::{Connection, Executor, PgConnection, SqliteConnection};

use crate::support::database::{Engine, on_both_databases};
use crate::support::{Browser, Server, Site, start, wait_until};

on_both_databases!(
    kill_9_under_load_loses_and_repeats_nothing,
    a_torn_journal_tail_is_skipped_and_reported,
    a_locked_database_stops_writes_but_not_redirects,
);

/// The number of clients whose visits each carry a unique referrer.
const TRACED_VISITORS: usize = 4;
/// The visits of each such client. They are so few on each link and day that the statistics keep
/// every referrer, and group none under "other".
const TRACED_VISITS: usize = 60;
const FLOOD_CLIENTS: usize = 8;
const KILLS: usize = 8;
/// The column of `clicks.csv` that holds the referrer, counted from zero.
const REFERRER_COLUMN: usize = 6;

/// Requests a new link through the API, and returns the response's status.
fn create_link(browser: &Browser, key: &str, slug: &str) -> Result<u16, ureq::Error> {
    let body = format!(r#"{{"url": "https://example.com/{slug}", "slug": "{slug}"}}"#);
    let authorization = format!("Bearer {key}");
    let response = browser.try_send(
        "POST",
        "/api/v1/links",
        &[("authorization", &authorization)],
        &body,
    )?;
    Ok(response.status)
}

/// Visits `slug` with a new referrer each time until a visit fails, and returns the referrers of
/// the visits that were redirected. Each attempt adds one to `progress`.
fn send_traced_visits(
    origin: &str,
    slug: &str,
    visitor: usize,
    progress: &AtomicUsize,
) -> Vec<String> {
    let browser = Browser::new(origin);
    let mut redirected = Vec::new();
    for visit in 0..TRACED_VISITS {
        // The pause spreads the visits over several batches of clicks, so that a kill can hit one.
        thread::sleep(Duration::from_millis(12));
        let host = format!("{slug}-{visitor}-{visit}.example");
        let referrer = format!("https://{host}/");
        let response = browser.try_send("GET", &format!("/{slug}"), &[("referer", &referrer)], "");
        progress.fetch_add(1, Ordering::SeqCst);
        if !response.is_ok_and(|response| response.status == 302) {
            break;
        }
        redirected.push(host);
    }
    redirected
}

/// Creates links until a request fails, and returns the slugs that the server acknowledged.
fn create_links_until_failure(origin: &str, key: &str, slug_prefix: &str) -> Vec<String> {
    const MAX_LINKS: usize = 5000;
    let browser = Browser::new(origin);
    let mut acknowledged = Vec::new();
    for number in 0..MAX_LINKS {
        let slug = format!("{slug_prefix}-{number}");
        let status = create_link(&browser, key, &slug);
        if !status.is_ok_and(|status| status == 201) {
            break;
        }
        acknowledged.push(slug);
    }
    acknowledged
}

/// Visits `/flood` without a pause until a visit fails, and returns the number of redirects.
fn flood_until_failure(origin: &str) -> usize {
    const MAX_VISITS: usize = 100_000;
    let browser = Browser::new(origin);
    let mut redirects = 0;
    while redirects < MAX_VISITS {
        let response = browser.try_send("GET", "/flood", &[], "");
        if !response.is_ok_and(|response| response.status == 302) {
            break;
        }
        redirects += 1;
    }
    redirects
}

/// Kills the server again and again under load. Beside a flood of alike visits, some visits have a
/// unique referrer, by which each is found in the exported clicks.
async fn kill_9_under_load_loses_and_repeats_nothing(site: Site) {
    let key = site.add_admin();
    let mut random = fastrand::Rng::with_seed(1);
    let mut redirected_referrers = HashSet::new();
    let mut acknowledged_slugs = Vec::new();
    let mut flood_redirects = 0;
    site.add_link("flood");
    for run in 0..KILLS {
        let server = site.serve(&[]);
        let origin = &server.origin.clone();
        let progress = &AtomicUsize::new(0);
        let slug = &format!("r{run}");
        assert_eq!(create_link(&server.browser(), &key, slug).unwrap(), 201);
        thread::scope(|scope| {
            let visitors: Vec<_> = (0..TRACED_VISITORS)
                .map(|visitor| {
                    scope.spawn(move || send_traced_visits(origin, slug, visitor, progress))
                })
                .collect();
            let creator =
                scope.spawn(|| create_links_until_failure(origin, &key, &format!("n{run}")));
            let flood_clients: Vec<_> = (0..FLOOD_CLIENTS)
                .map(|_| scope.spawn(|| flood_until_failure(origin)))
                .collect();

            let visits_before_kill = random.usize(10..TRACED_VISITORS * TRACED_VISITS - 10);
            wait_until("it is time for the kill", || {
                progress.load(Ordering::SeqCst) >= visits_before_kill
            });
            drop(server);

            for visitor in visitors {
                redirected_referrers.extend(visitor.join().unwrap());
            }
            acknowledged_slugs.extend(creator.join().unwrap());
            for client in flood_clients {
                flood_redirects += client.join().unwrap();
            }
        });
    }

    let server = site.serve(&[]);
    wait_until("the journal is counted", || {
        server.metric(&key, "journal_backlog_bytes") == 0
    });
    let export = server
        .browser()
        .call_api(&key, "GET", "/api/v1/stats/clicks.csv", "")
        .html;
    let (flood_clicks, traced_clicks): (Vec<&str>, Vec<&str>) = export
        .lines()
        .skip(1)
        .partition(|line| line.contains(",flood,"));
    // At each kill, each client may have had a visit that was journalled but got no response.
    let most_flood_clicks = flood_redirects + KILLS * FLOOD_CLIENTS;
    assert!(
        (flood_redirects..=most_flood_clicks).contains(&flood_clicks.len()),
        "{} of {flood_redirects}",
        flood_clicks.len()
    );
    let counted_referrers: HashSet<String> = traced_clicks
        .iter()
        .map(|line| line.split(',').nth(REFERRER_COLUMN).unwrap().to_owned())
        .collect();
    assert_eq!(
        (counted_referrers.len(), site.clicks()),
        (
            traced_clicks.len(),
            traced_clicks.len() + flood_clicks.len()
        ),
        "a click was counted twice"
    );
    assert!(
        redirected_referrers.len() > 100 && redirected_referrers.is_subset(&counted_referrers),
        "{:?}",
        redirected_referrers.difference(&counted_referrers)
    );
    let links = site.output("link list");
    assert!(!acknowledged_slugs.is_empty());
    assert!(
        acknowledged_slugs
            .iter()
            .all(|slug| links.contains(&format!("/{slug}\t")))
    );
}

async fn a_torn_journal_tail_is_skipped_and_reported(site: Site) {
    const SEGMENT_HEADER_BYTES: usize = 8;
    let server = site.add_owner().add_link("a").serve(&[]);
    for _ in 0..5 {
        assert_eq!(server.browser().get("/a").status, 302);
    }
    drop(server);
    let only_entry =
        |folder: std::path::PathBuf| folder.read_dir().unwrap().next().unwrap().unwrap().path();
    let segment = only_entry(only_entry(site.database.folder.path().join("data/journal")));
    let whole = fs::read(&segment).unwrap();
    // The damage is the start of one more record, and the zeros that a power cut leaves: 532 bytes.
    let partial_record = &whole[SEGMENT_HEADER_BYTES..SEGMENT_HEADER_BYTES + 32];
    let zeros = [0; 500];
    fs::write(&segment, [&whole, partial_record, &zeros].concat()).unwrap();

    let server = site.serve(&[]);
    wait_until("the damage is reported", || {
        server.log().contains("damaged part") && server.log().contains("bytes=532")
    });
    assert_eq!(site.clicks(), 5);
}

async fn a_locked_database_stops_writes_but_not_redirects(site: Site) {
    let key = site.add_admin();
    let server = site.add_link("a").serve(&[]);
    let browser = server.browser();
    browser.get("/a");
    wait_until("the first click is counted", || {
        server.metric(&key, "journal_backlog_bytes") == 0
    });
    // The lock lasts until its connection, of either type, is dropped.
    let lock: Box<dyn std::any::Any + Send> = if site.database.engine == Engine::Sqlite {
        let mut holder = SqliteConnection::connect(&site.database.url).await.unwrap();
        holder.execute("BEGIN EXCLUSIVE").await.unwrap();
        Box::new(holder)
    } else {
        let mut holder = PgConnection::connect(&site.database.url).await.unwrap();
        holder
            .execute("BEGIN; LOCK TABLE links, slugs, link_counts, users IN ACCESS EXCLUSIVE MODE")
            .await
            .unwrap();
        Box::new(holder)
    };
    assert_eq!(create_link(&browser, &key, "b").unwrap(), 503);
    for _ in 0..20 {
        assert_eq!(browser.get("/a").status, 302);
    }
    assert!(server.metric(&key, "journal_backlog_bytes") > 0);

    drop(lock);
    wait_until("the clicks are counted", || site.clicks() == 21);
    assert_eq!(create_link(&browser, &key, "b").unwrap(), 201);
}

/// A limit on the size of files fails writes as a full disk does, and needs no privileges.
#[tokio::test]
async fn a_full_disk_stops_writes_and_counting_but_not_redirects() {
    let site = start(Engine::Sqlite).await;
    let key = site.add_admin();
    let duan = site.add_link("a").command();
    // The shell ignores SIGXFSZ, so that a write beyond the limit fails and does not end the
    // server. The log goes through a pipe, to which the limit does not apply.
    let mut command = Command::new("bash");
    command
        .args(["-c", r#"trap '' XFSZ; exec "$0" 2> >(cat >&2)"#])
        .arg(duan.get_program())
        .current_dir(site.database.folder.path());
    let server = Server::start(
        command
            .env_clear()
            .envs(duan.get_envs().map(|(name, value)| (name, value.unwrap()))),
    );
    let limit_files = |bytes: &str| {
        let status = Command::new("prlimit")
            .arg(format!("--pid={}", server.id()))
            .arg(format!("--fsize={bytes}:"))
            .status()
            .unwrap();
        assert!(status.success());
    };
    let browser = server.browser();
    browser.get("/a");

    limit_files("2000");
    for _ in 0..50 {
        assert_eq!(browser.get("/a").status, 302);
    }
    assert_eq!(create_link(&browser, &key, "b").unwrap(), 503);
    let dropped = server.metric(&key, "dropped_clicks_total") as usize;
    assert!((1..50).contains(&dropped));
    wait_until("the loss is reported", || {
        server.log().contains("redirecting without counting")
    });

    limit_files("unlimited");
    browser.get("/a");
    assert_eq!(create_link(&browser, &key, "b").unwrap(), 201);
    // There was one visit before the limit, 50 under it and one after it.
    wait_until("all but the dropped clicks are counted", || {
        site.clicks() == 52 - dropped
    });
}
