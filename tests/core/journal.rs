//! The click journal, in which clicks wait on disk until they are counted, copes with damage,
//! database outages and its size limit.

use std::fs;
use std::net::Ipv4Addr;
use std::ops::Range;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use duan_core::clicks::{Ingester, Journal, JournalError, compaction};

use crate::support::database::on_both_databases;
use crate::support::{App, BROWSER};

on_both_databases!(
    a_segment_that_comes_back_is_not_counted_again,
    damage_costs_only_the_records_that_it_touches,
    a_segment_of_many_batches_is_counted_whole,
    a_segment_of_a_newer_release_is_left_alone,
    clicks_wait_out_a_failing_database,
    the_tail_waits_out_a_failing_compaction,
    a_full_journal_drops_clicks_but_not_redirects,
    only_trusted_proxies_name_the_visitor,
);

/// The length of a segment's header, whose last byte is the format version.
const HEADER_BYTES: usize = 8;
const VERSION_OFFSET: usize = HEADER_BYTES - 1;
/// Where the visitor's IP address lies in a segment's first record. It follows the header, the
/// record's length, checksum and kind, the link id and the time.
const FIRST_IP_ADDRESS: Range<usize> = 33..49;
/// The bits of a file's mode that give access to anyone but its owner.
const GROUP_AND_OTHERS: u32 = 0o077;

/// One file of the journal.
struct Segment {
    path: PathBuf,
    bytes: Vec<u8>,
}

/// Lists the files of the node's journal.
fn segments(app: &App) -> Vec<PathBuf> {
    fs::read_dir(app.journal_root.path().join("test"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect()
}

/// Visits `/a` that often, then closes the journal's only segment and reads it.
async fn closed_segment(app: &App, visits: usize) -> Segment {
    for _ in 0..visits {
        assert_eq!(app.visit("a").await.status, 302);
    }
    app.journal.close_segment();
    let [path] = segments(app).try_into().unwrap();
    let bytes = fs::read(&path).unwrap();
    Segment { path, bytes }
}

async fn a_segment_that_comes_back_is_not_counted_again(app: App) {
    let link = app.create_link("a").await;
    let Segment { path, bytes } = closed_segment(&app, 3).await;
    let mode = fs::metadata(&path).unwrap().permissions().mode();
    assert_eq!(mode & GROUP_AND_OTHERS, 0);
    assert_eq!(app.counts(&link).await, (3, 0));
    assert_eq!(segments(&app).len(), 0);
    fs::write(path, bytes).unwrap();
    assert_eq!(app.counts(&link).await, (3, 0));
    assert_eq!(segments(&app).len(), 0);
}

async fn damage_costs_only_the_records_that_it_touches(app: App) {
    let link = app.create_link("a").await;
    let Segment { path, mut bytes } = closed_segment(&app, 9).await;
    // Damage the middle record and the last one, and append garbage.
    let middle = bytes.len() / 2;
    bytes[middle] ^= 0xFF;
    bytes.truncate(bytes.len() - 5);
    bytes.extend([0xAA; 100]);
    fs::write(&path, bytes).unwrap();
    fs::write(path.with_file_name("empty.clicks"), "").unwrap();
    assert_eq!(app.counts(&link).await, (7, 0));
    assert_eq!(segments(&app).len(), 0);
}

async fn a_segment_of_many_batches_is_counted_whole(app: App) {
    let link = app.create_link("a").await;
    let Segment { path, bytes } = closed_segment(&app, 1).await;
    let (header, record) = bytes.split_at(HEADER_BYTES);
    fs::write(path, [header, &record.repeat(130_000)].concat()).unwrap();
    assert_eq!(app.counts(&link).await, (130_000, 0));
}

async fn a_segment_of_a_newer_release_is_left_alone(app: App) {
    app.create_link("a").await;
    let Segment { path, mut bytes } = closed_segment(&app, 1).await;
    bytes[VERSION_OFFSET] += 1;
    fs::write(&path, &bytes).unwrap();
    app.visit("a").await;
    let error = Ingester::new(app.duan.clone(), app.journal.clone())
        .drain()
        .await
        .unwrap_err();
    assert!(error.to_string().contains("newer release"), "{error}");
    assert_eq!(fs::read(path).unwrap(), bytes);
    assert_eq!(app.get("/stats").await["clicks"], 1);
}

async fn clicks_wait_out_a_failing_database(app: App) {
    let link = app.create_link("a").await;
    let ingester = Ingester::new(app.duan.clone(), app.journal.clone());
    app.visit("a").await;
    // Without this table, the batch fails at its last statement, after the segment's offset and the
    // clicks were written.
    app.database
        .execute("ALTER TABLE workspace_counts RENAME TO away")
        .await;
    assert!(ingester.drain().await.is_err());
    app.visit("a").await;
    app.database
        .execute("ALTER TABLE away RENAME TO workspace_counts")
        .await;
    ingester.drain().await.unwrap();
    assert_eq!(app.counts(&link).await, (2, 0));
    assert_eq!(app.stats(&link, "").await["clicks"], 2);
}

async fn the_tail_waits_out_a_failing_compaction(app: App) {
    let link = app.create_link("a").await;
    app.visit("a").await;
    app.append_clicks().await;
    // Without this table, compaction fails after it has taken the tail and written the roll-ups.
    app.database
        .execute("ALTER TABLE click_blocks RENAME TO away")
        .await;
    assert!(compaction::catch_up(&app.duan).await.is_err());
    app.database
        .execute("ALTER TABLE away RENAME TO click_blocks")
        .await;
    let stats = app.stats(&link, "").await;
    assert_eq!([&stats["clicks"], &stats["visitors"]], [1, 1]);
}

async fn a_full_journal_drops_clicks_but_not_redirects(app: App) {
    let app = app.with_journal_limit(2000);
    let link = app.create_link("a").await;
    for _ in 0..50 {
        assert_eq!(app.visit("a").await.status, 302);
    }
    let dropped = app.journal.dropped_clicks() as i64;
    assert!((1..50).contains(&dropped));
    assert_eq!(app.counts(&link).await, (50 - dropped, 0));
    app.visit("a").await;
    assert_eq!(app.counts(&link).await, (51 - dropped, 0));
}

async fn only_trusted_proxies_name_the_visitor(app: App) {
    app.create_link("a").await;
    let proxies = vec![
        "127.0.0.0/8".parse().unwrap(),
        "192.0.2.10/32".parse().unwrap(),
    ];
    let proxied = app
        .other_node(|config| config.trusted_proxies = proxies)
        .await;
    for (node, visitor) in [(proxied, [203, 0, 113, 7]), (app, [127, 0, 0, 1])] {
        node.send(
            "GET",
            "/a",
            &[
                ("user-agent", BROWSER),
                ("x-forwarded-for", "203.0.113.7, 192.0.2.10"),
            ],
            "",
        )
        .await;
        let segment = closed_segment(&node, 0).await;
        let expected = Ipv4Addr::from(visitor).to_ipv6_mapped().octets();
        assert_eq!(segment.bytes[FIRST_IP_ADDRESS], expected);
    }
}

#[test]
fn two_servers_cannot_share_a_journal() {
    let root = tempfile::tempdir().unwrap();
    let _first = Journal::open(root.path(), "one", 1000).unwrap();
    assert!(matches!(
        Journal::open(root.path(), "one", 1000),
        Err(JournalError::InUse)
    ));
}
