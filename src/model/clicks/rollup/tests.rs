use std::collections::HashMap;

use super::*;
use crate::model::clicks::ClickMetrics;
use crate::model::clicks::click::OTHER;

const LINK: LinkId = LinkId(7);

fn referrers<'a>(values: impl IntoIterator<Item = &'a str>) -> Addition<'a> {
    let mut addition = Addition::default();
    for value in values {
        addition.values.push(ValueCount {
            dimension: Dimension::Referrer,
            value,
            count: 1,
        });
        let click = ClickMetrics::of_one_click(false, false, false);
        addition.timeline.add_metrics(3, click);
    }
    addition
}

/// Changes a stored page as a compaction does when it cannot amend it.
fn add(stored: Option<PackedRollups>, addition: &Addition, capacity: usize) -> PackedRollups {
    let mut page = RollupPage::read(stored.as_ref(), capacity).unwrap();
    page.add(LINK, addition);
    page.pack().remove(0)
}

/// Lists each link of a page with its clicks and its values.
fn describe(stored: &PackedRollups) -> Vec<String> {
    let mut page = RollupPage::read(Some(stored), usize::MAX).unwrap();
    let describe_link = |LinkAddition { link, addition }| {
        let mut values: Vec<String> = addition
            .values
            .iter()
            .map(|each| format!("{each:?}"))
            .collect();
        values.sort();
        format!("{link} {} {values:?}", addition.timeline.sum().clicks)
    };
    page.take(|_| true).into_iter().map(describe_link).collect()
}

#[test]
fn amending_a_page_gives_what_repacking_it_does() {
    let mut random = fastrand::Rng::with_seed(17);
    let texts: Vec<String> = (0..40).map(|number| format!("value {number}")).collect();
    let mut amended = PackedRollups::empty();
    let mut repacked = PackedRollups::empty();
    for _ in 0..60 {
        let mut additions = Vec::new();
        for link in (1..=30)
            .filter(|_| random.u8(..10) == 0)
            .collect::<Vec<_>>()
        {
            let mut addition = referrers([texts[random.usize(..texts.len())].as_str()]);
            addition.values[0].dimension = random.choice(Dimension::ALL).unwrap();
            additions.push(LinkAddition {
                link: LinkId(link),
                addition,
            });
        }
        amended = amend_page(&amended, &additions, LINK_CAPACITY)
            .unwrap()
            .unwrap();
        let mut page = RollupPage::read(Some(&repacked), LINK_CAPACITY).unwrap();
        for LinkAddition { link, addition } in &additions {
            page.add(*link, addition);
        }
        repacked = page.pack().pop().unwrap_or_else(PackedRollups::empty);
        assert_eq!(describe(&amended), describe(&repacked));
    }
    assert!(describe(&amended).len() > 25);
}

#[test]
fn a_page_that_must_be_split_or_trimmed_is_not_amended() {
    let amends = |links: i64, capacity: usize| {
        let to_addition = |link| LinkAddition {
            link: LinkId(link),
            addition: referrers(["a", "b"]),
        };
        let additions: Vec<LinkAddition> = (1..=links).map(to_addition).collect();
        amend_page(&PackedRollups::empty(), &additions, capacity)
            .unwrap()
            .is_some()
    };
    assert!(amends(10, 2));
    assert!(!amends(10, 1));
    assert!(!amends(1000, 2));
}

fn counts(stored: &PackedRollups) -> HashMap<&str, i64> {
    let mut page = RollupPage::read(Some(stored), usize::MAX).unwrap();
    let values = page.take(|_| true).remove(0).addition.values;
    values.iter().map(|each| (each.value, each.count)).collect()
}

#[test]
fn a_frequent_value_is_kept_whenever_it_first_comes() {
    const CAPACITY: usize = 20;
    for one_offs_before in [0, CAPACITY, 10 * CAPACITY] {
        let mut stream: Vec<String> = (0..one_offs_before).map(|n| format!("a{n}")).collect();
        for number in 0..50 {
            stream.push("frequent".to_owned());
            stream.push(format!("b{number}"));
        }
        stream.extend((0..100 * CAPACITY).map(|number| format!("c{number}")));

        let mut stored = None;
        for value in &stream {
            stored = Some(add(stored, &referrers([value.as_str()]), CAPACITY));
        }
        let stored = stored.unwrap();
        let counts = counts(&stored);
        assert_eq!(counts["frequent"], 50, "after {one_offs_before}");
        assert_eq!(counts.len(), CAPACITY + 1);
        assert_eq!(counts.values().sum::<i64>(), stream.len() as i64);
    }
}

#[test]
fn subtracting_a_value_that_has_overflowed_takes_it_from_other() {
    let stored = add(None, &referrers(["a", "b"]), 2);
    let stored = add(Some(stored), &referrers(["a", "b", "c", "d"]), 100);
    let stored = add(Some(stored), &referrers(["a", "b"]), 100);
    let mut page = RollupPage::read(Some(&stored), 2).unwrap();
    page.add(LINK, &Addition::default());
    let stored = page.pack().remove(0);
    assert_eq!(counts(&stored), [("a", 3), ("b", 3), (OTHER, 2)].into());

    let stored = add(Some(stored), &referrers(["a", "c"]).negated(), 2);
    assert_eq!(counts(&stored), [("a", 2), ("b", 3), (OTHER, 1)].into());
}

#[test]
fn a_page_names_its_metrics_and_dimensions() {
    let stored = add(None, &referrers(["a"]), 1);
    // Postcard writes a list's length first, and a small signed number as twice its value.
    assert_eq!(stored.timelines, [2, 4, 1, 2, 3, 4, 7, 6, 1, 3, 2, 0, 0, 0]);
    assert_eq!(stored.value_counts, [2, 4, 2, 1, 1, b'a', 3, 1, 0, 2]);

    // This page has only two of the metrics, in another order.
    let mut reader = PageReader::open(&[2, 2, 4, 1, 7, 4, 1, 3, 10, 2], None).unwrap();
    let mut rollup = Rollup::default();
    assert_eq!(reader.read_next(|_| true, &mut rollup), Ok(Some(LINK)));
    let expected = ClickMetrics {
        clicks: 1,
        bots: 5,
        ..ClickMetrics::default()
    };
    assert_eq!(rollup.timeline.sum(), expected);
}
