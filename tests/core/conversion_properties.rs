//! Conversions, rates and revenue equal a plain count of the reported events, for random clicks,
//! events, subjects, ranges and filters.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, BROWSER, IPHONE, START, text};

on_both_databases!(conversions_equal_a_plain_count);

const SOURCES: [&str; 4] = ["newsletter", "poster", "x", "wechat"];
const DEVICES: [(&str, &str); 2] = [("desktop", BROWSER), ("mobile", IPHONE)];
const COUNTRIES: [&str; 3] = ["DE", "CN", "US"];
const EVENTS: [&str; 3] = ["sale", "sign up", "a,b|\"c\""];
const STEPS: usize = 260;
const QUERIES: usize = 50;

#[derive(Clone)]
struct Click {
    id: String,
    time: Timestamp,
    /// The index of its link. All but the last are in the campaign.
    link: usize,
    /// Its values by the names of their filters.
    values: BTreeMap<&'static str, &'static str>,
}

struct Event {
    click: Click,
    time: Timestamp,
    name: &'static str,
    money: Option<(&'static str, i64)>,
}

impl Event {
    fn is_refund(&self) -> bool {
        self.money.is_some_and(|(_, amount)| amount < 0)
    }
}

#[derive(Default)]
struct History {
    clicks: Vec<Click>,
    events: Vec<Event>,
}

impl History {
    /// Counts the figures of the clicks and the events that are wanted.
    fn count(
        &self,
        range: &Range<Timestamp>,
        event_name: Option<&str>,
        is_wanted: impl Fn(&Click) -> bool,
    ) -> Value {
        let is_counted = |click: &Click| is_wanted(click) && range.contains(&click.time);
        let clicks = self.clicks.iter().filter(|click| is_counted(click)).count();
        let mut conversions = 0;
        let mut converted = BTreeSet::new();
        let mut revenue: BTreeMap<&str, i64> = BTreeMap::new();
        for event in self
            .events
            .iter()
            .filter(|event| event_name.is_none_or(|name| name == event.name))
        {
            if is_counted(&event.click) && !event.is_refund() {
                converted.insert(&event.click.id);
            }
            if is_wanted(&event.click) && range.contains(&event.time) {
                conversions += i64::from(!event.is_refund());
                if let Some((currency, amount)) = event.money {
                    *revenue.entry(currency).or_default() += amount;
                }
            }
        }
        let revenue: Vec<Value> = revenue
            .iter()
            .map(|(currency, amount)| json!({"currency": currency, "amount": amount}))
            .collect();
        let converted = (clicks > 0).then_some(converted.len());
        json!({"clicks": clicks, "conversions": conversions, "converted": converted, "revenue": revenue})
    }
}

/// Reads the figures of [`History::count`] from a part of the API's statistics.
fn figures(part: &Value) -> Value {
    let converted = part["conversion_rate"]
        .as_f64()
        .map(|rate| (rate * part["clicks"].as_f64().unwrap()).round() as i64);
    json!({
        "clicks": part["clicks"],
        "conversions": part["conversions"],
        "converted": converted,
        "revenue": part["revenue"],
    })
}

fn pick<T: Copy>(random: &mut Rng, items: &[T]) -> T {
    items[random.usize(..items.len())]
}

/// Clicks and reports events over about five weeks, on two nodes.
async fn live(nodes: &[App; 2], random: &mut Rng) -> History {
    let mut history = History::default();
    let mut now: Timestamp = START.parse().unwrap();
    for step in 0..STEPS {
        now += SignedDuration::from_secs(random.i64(0..24_000));
        let node = &nodes[random.usize(..2)];
        node.set_time(&now.to_string());
        if history.clicks.is_empty() || random.bool() {
            let link = random.usize(..SOURCES.len());
            let (device, agent) = pick(random, &DEVICES);
            let country = pick(random, &COUNTRIES);
            let visit = node
                .visit_with(
                    &format!("/{}", SOURCES[link]),
                    &[("user-agent", agent), ("x-country", country)],
                )
                .await;
            let values = [
                ("utm_source", SOURCES[link]),
                ("device", device),
                ("country", country),
            ]
            .into();
            history.clicks.push(Click {
                id: visit.click_id(),
                time: now,
                link,
                values,
            });
            continue;
        }
        let click = history.clicks[random.usize(..history.clicks.len())].clone();
        let time =
            Timestamp::from_second(random.i64(click.time.as_second()..=now.as_second())).unwrap();
        let name = pick(random, &EVENTS);
        let money = random
            .bool()
            .then(|| (pick(random, &["EUR", "JPY"]), random.i64(-2000..9000)));
        let fields = json!({
            "click_id": click.id, "event": name, "time": time.to_string(), "external_id": step.to_string(),
            "currency": money.map(|money| money.0), "amount": money.map(|money| money.1),
        });
        node.api_request("POST", "/conversions", &fields)
            .await
            .expect_status(201);
        if random.u8(..4) == 0 {
            nodes[0]
                .api_request("POST", "/conversions", &fields)
                .await
                .expect_status(200);
            node.count_clicks().await;
        }
        history.events.push(Event {
            click,
            time,
            name,
            money,
        });
    }
    for node in nodes {
        node.append_clicks().await;
    }
    history
}

async fn conversions_equal_a_plain_count(app: App) {
    let with_countries = |config: &mut duan_core::Config| {
        config.country_header = Some("x-country".parse().unwrap());
        config.rate_limits = false;
    };
    let nodes = [
        app.behind_a_proxy(with_countries).await,
        app.behind_a_proxy(with_countries).await,
    ];
    let app = &nodes[0];
    let channels = SOURCES.map(|source| json!({"source": source, "slug": source}));
    let fields =
        json!({"name": "A", "url": "example.com", "channels": channels, "track_conversions": true});
    let campaign = app
        .api_request("POST", "/campaigns", fields)
        .await
        .expect_status(201);
    let links = campaign["links"].as_array().unwrap();
    app.edit(&links[3], json!({"campaign": null, "tags": ["a"]}))
        .await;
    app.edit(&links[0], json!({"tags": ["a"]})).await;
    let id = |index: usize| text(&links[index]["id"]);
    let subjects: [(String, &[usize]); 5] = [
        ("/stats?".to_owned(), &[0, 1, 2, 3]),
        ("/stats?tag=a&".to_owned(), &[0, 3]),
        (format!("/stats?links={},{}&", id(1), id(3)), &[1, 3]),
        (format!("/links/{}/stats?", id(2)), &[2]),
        (
            format!("/campaigns/{}/stats?", text(&campaign["id"])),
            &[0, 1, 2],
        ),
    ];

    let mut random = Rng::with_seed(1);
    let history = live(&nodes, &mut random).await;
    let start: Timestamp = START.parse().unwrap();
    let mut conversions_seen = 0;
    for _ in 0..QUERIES {
        let (route, covered) = &subjects[random.usize(..subjects.len())];
        let from = start + SignedDuration::from_hours(random.i64(-48..500));
        let range = from..from + SignedDuration::from_hours(random.i64(1..700));
        let sample = &history.clicks[random.usize(..history.clicks.len())];
        let filters: Vec<(&str, &str)> = sample
            .values
            .clone()
            .into_iter()
            .filter(|_| random.u8(..4) == 0)
            .collect();
        let event = (random.u8(..4) == 0).then(|| pick(&mut random, &EVENTS));
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        query
            .extend_pairs(&filters)
            .extend_pairs(event.map(|name| ("event", name)));
        let route = format!(
            "{route}from={}&to={}&tz=Asia/Kathmandu&{}",
            range.start,
            range.end,
            query.finish()
        );
        let stats = app.get(&route).await;
        let is_wanted = |click: &Click| {
            covered.contains(&click.link)
                && filters
                    .iter()
                    .all(|(name, value)| click.values[name] == *value)
        };

        assert_eq!(
            figures(&stats),
            history.count(&range, event, is_wanted),
            "{route}"
        );
        conversions_seen += stats["conversions"].as_i64().unwrap();
        for (list, name) in [
            ("utm_sources", "utm_source"),
            ("devices", "device"),
            ("countries", "country"),
        ] {
            let entries = stats[list].as_array().unwrap();
            for entry in entries {
                let has_value =
                    |click: &Click| is_wanted(click) && click.values[name] == text(&entry["name"]);
                assert_eq!(
                    figures(entry),
                    history.count(&range, event, has_value),
                    "{list} of {route}"
                );
            }
            let listed: i64 = entries
                .iter()
                .map(|entry| entry["conversions"].as_i64().unwrap())
                .sum();
            assert_eq!(stats["conversions"], listed, "{list} of {route}");
        }
        for entry in stats["events"].as_array().unwrap() {
            let expected = history.count(&range, Some(text(&entry["name"])), is_wanted);
            assert_eq!(
                (&entry["conversions"], &entry["revenue"]),
                (&expected["conversions"], &expected["revenue"]),
                "{route}"
            );
        }
        assert_series(&stats["series"], &range, |part| {
            history.count(part, event, is_wanted)
        });
        for (channel, link) in stats["channels"]
            .as_array()
            .into_iter()
            .flatten()
            .zip(*covered)
        {
            let count = |part: &Range<Timestamp>| {
                history.count(part, event, |click| is_wanted(click) && click.link == *link)
            };
            assert_eq!(figures(channel), count(&range), "channel {link} of {route}");
            assert_series(&channel["series"], &range, count);
        }
    }
    assert!(
        conversions_seen > 300,
        "the queries found only {conversions_seen} conversions"
    );
}

/// Asserts that each day of a series has the figures of its part of the range.
fn assert_series(
    series: &Value,
    range: &Range<Timestamp>,
    count: impl Fn(&Range<Timestamp>) -> Value,
) {
    for point in series.as_array().unwrap() {
        let start: Timestamp = text(&point["start"]).parse().unwrap();
        let expected =
            count(&(start.max(range.start)..range.end.min(start + SignedDuration::from_hours(24))));
        for field in ["clicks", "conversions", "revenue"] {
            assert_eq!(point[field], expected[field], "{field} at {start}");
        }
    }
}
