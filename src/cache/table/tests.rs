use std::collections::HashMap;
use std::sync::Arc;

use axum::http::HeaderValue;

use super::*;
use crate::model::accounts::WorkspaceId;
use crate::model::links::{LinkId, Options, RedirectStatus, Target, slug};
use crate::model::site::DomainId;
use crate::model::time;

const SMALL_TABLE_BYTES: usize = 256 << 10;

fn target(url: &str) -> Target {
    Target {
        link: LinkId(1 << 40),
        location: HeaderValue::from_bytes(url.as_bytes()).unwrap(),
        status: RedirectStatus::Found,
        expires_at: None,
        options: None,
        uses: 0,
        is_disabled: false,
    }
}

fn entry(slug: &str, target: Option<Target>) -> SlugEntry {
    SlugEntry {
        domain: DomainId::DEFAULT,
        slug: slug.into(),
        claims_key: true,
        workspace: WorkspaceId(7),
        target,
    }
}

/// A link with a six-character slug and a URL of 54 characters.
fn ordinary_entry(number: usize) -> SlugEntry {
    let url = format!("https://example.com/newsletter/{number:06}?utm_source=bench");
    entry(&format!("{number:06}"), Some(target(&url)))
}

fn insert(table: &SlugTable, entry: &SlugEntry) {
    let key = slug::key(&entry.slug);
    let record = Record::encode(&key, Source::Lookup, slice::from_ref(entry));
    table.insert(&key, record.unwrap());
}

fn warm(table: &SlugTable, entry: &SlugEntry) -> Result<(), Full> {
    let key = slug::key(&entry.slug);
    let record = Record::encode(&key, Source::Warming, slice::from_ref(entry));
    table.insert_into_spare_room(&key, record.unwrap())
}

/// Warms the table with the ordinary entries from 0 on, and returns how many of them fit.
fn warm_until_full(table: &SlugTable) -> usize {
    (0..)
        .take_while(|number| warm(table, &ordinary_entry(*number)).is_ok())
        .count()
}

fn get(table: &SlugTable, slug: &str) -> Option<SlugEntry> {
    table.get(&RequestedSlug::new(DomainId::DEFAULT, &format!("/{slug}")).unwrap())
}

fn has(table: &SlugTable, number: usize) -> bool {
    get(table, &format!("{number:06}")).is_some()
}

#[test]
fn every_kind_of_entry_reads_back_as_it_was_inserted() {
    let with_rare_fields = Target {
        status: RedirectStatus::Permanent,
        expires_at: Some(time::from_second(0)),
        uses: 3,
        is_disabled: true,
        ..target("mailto:a@example.com")
    };
    let with_options = Target {
        options: Some(Arc::new(Options {
            confirm: true,
            ..Options::default()
        })),
        ..target("https://example.com/")
    };
    let longer_than_a_page = target(&format!("https://example.com/{}", "a".repeat(70_000)));
    let entries = [
        ordinary_entry(1),
        entry("Café", Some(with_rare_fields)),
        entry("options", Some(with_options)),
        entry("long", Some(longer_than_a_page)),
        entry("not-ascii", Some(target("https://example.com/é"))),
        entry("deleted", None),
    ];
    let table = SlugTable::new(SMALL_TABLE_BYTES);
    for entry in &entries {
        insert(&table, entry);
    }
    for entry in &entries {
        assert_eq!(get(&table, &entry.slug).as_ref(), Some(entry));
    }
}

#[test]
fn an_ordinary_link_takes_less_than_a_hundred_bytes() {
    let table = SlugTable::new(SHARD_BYTES);
    assert!(warm_until_full(&table) > SHARD_BYTES / 100);
    assert!(table.heap_bytes() <= SHARD_BYTES);
    table.clear();
    assert_eq!(table.heap_bytes(), 0);
}

#[test]
fn a_visited_link_outlasts_a_scan_of_other_links() {
    let table = SlugTable::new(SMALL_TABLE_BYTES);
    for number in 0..20_000 {
        insert(&table, &ordinary_entry(number));
        if number % 1000 == 0 {
            assert!(has(&table, 0));
        }
    }
    assert!(!has(&table, 1));
    assert!(has(&table, 19_999));
}

#[test]
fn warming_evicts_nothing_and_what_it_added_last_goes_first() {
    let table = SlugTable::new(SMALL_TABLE_BYTES);
    insert(&table, &ordinary_entry(900_000));
    let warmed = warm_until_full(&table);
    for number in 900_001..900_500 {
        insert(&table, &ordinary_entry(number));
    }
    assert!((900_000..900_500).all(|number| has(&table, number)));
    assert!((0..warmed / 2).all(|number| has(&table, number)));
    assert!(!has(&table, warmed - 1));
}

#[test]
fn a_warmed_slug_answers_only_to_its_exact_spelling_and_replaces_nothing() {
    let table = SlugTable::new(SMALL_TABLE_BYTES);
    let warmed = entry("Menu", Some(target("https://example.com/old")));
    warm(&table, &warmed).unwrap();
    assert!(get(&table, "Menu").is_some());
    assert!(get(&table, "menu").is_none());
    assert!(get(&table, "Menu.").is_none());

    let looked_up = entry("Menu", Some(target("https://example.com/new")));
    insert(&table, &looked_up);
    warm(&table, &warmed).unwrap();
    assert_eq!(get(&table, "menu."), Some(looked_up));
}

#[test]
fn only_the_most_visited_of_the_looked_up_keys_are_listed() {
    let table = SlugTable::new(SMALL_TABLE_BYTES);
    warm(&table, &ordinary_entry(0)).unwrap();
    insert(&table, &ordinary_entry(1));
    insert(&table, &ordinary_entry(2));
    assert!(has(&table, 0) && has(&table, 2));
    let list = |limit| -> Vec<String> {
        let listed = table.looked_up_keys(limit).flatten();
        listed.map(|item| item.key).collect()
    };
    assert_eq!(list(10), ["000002", "000001"]);
    assert_eq!(list(1), ["000002"]);
}

#[test]
fn under_random_use_the_table_keeps_its_size_and_returns_only_the_latest_entry() {
    let mut random = fastrand::Rng::with_seed(17);
    let table = SlugTable::new(SMALL_TABLE_BYTES);
    let mut latest = HashMap::new();
    for step in 0..60_000 {
        let slug = random.u32(..3000).to_string();
        let url = format!("https://example.com/{step}/{}", "a".repeat(step % 300));
        let is_deleted = random.u8(..10) == 0;
        let new_entry = entry(&slug, (!is_deleted).then(|| target(&url)));
        match random.u8(..10) {
            0 => {
                table.remove(&slug);
                latest.remove(&slug);
            }
            1 => {
                table.remove(&slug);
                let _ = warm(&table, &new_entry);
                latest.insert(slug, new_entry);
            }
            2..=5 => {
                insert(&table, &new_entry);
                assert_eq!(get(&table, &slug).as_ref(), Some(&new_entry));
                latest.insert(slug, new_entry);
            }
            _ => {
                let found = get(&table, &slug);
                assert!(found.is_none() || found.as_ref() == latest.get(&slug));
            }
        }
        assert!(table.heap_bytes() <= SMALL_TABLE_BYTES);
    }
}
