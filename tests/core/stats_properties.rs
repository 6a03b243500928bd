//! The statistics that the API adds up from its roll-ups equal a plain count of the visits, for
//! random visits, ranges and time zones.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use fastrand::Rng;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, BROWSER, IPHONE, link_route, text};

on_both_databases!(roll_ups_equal_a_plain_count);

/// The start of the three weeks in which all visits lie. In those weeks the clocks change in
/// Berlin, Santiago (at midnight), Lord Howe (by half an hour) and Chatham.
const PERIOD_START: &str = "2030-03-24T00:00:00Z";
const PERIOD_SECONDS: i64 = 21 * DAY_SECONDS;
const DAY_SECONDS: i64 = 86_400;
const QUARTER_HOUR_SECONDS: i64 = 900;
const ZONES: [&str; 8] = [
    "UTC",
    "Europe/Berlin",
    "America/Santiago",
    "Australia/Lord_Howe",
    "Asia/Kathmandu",
    "Pacific/Chatham",
    "Pacific/Kiritimati",
    "America/St_Johns",
];
const INTERVALS: [&str; 4] = ["hour", "day", "week", "month"];
/// User agents, each with the name of its browser. A bot has no browser.
const AGENTS: [(&str, &str); 3] = [(BROWSER, "Firefox"), (IPHONE, "Safari"), ("curl/8.5.0", "")];
const REFERRERS: [&str; 3] = ["a.example", "b.example", "c.example"];
/// The tag of each link. A link's slug is its index here.
const LINK_TAGS: [&str; 3] = ["a", "a", "b"];

/// The test's own record of a visit that it made.
struct Visit {
    /// The index of the visited link.
    link: usize,
    time: Timestamp,
    /// The browser's name, which is empty for a bot.
    browser: &'static str,
    referrer: &'static str,
    is_scan: bool,
    /// Whether this is the visitor's first visit to the link on this UTC day.
    is_first: bool,
}

impl Visit {
    fn is_person(&self) -> bool {
        !self.browser.is_empty()
    }
}

/// Draws a time in the period. Half of the times are on or just before a quarter of an hour, where
/// the edges of intervals lie.
fn random_time(random: &mut Rng) -> Timestamp {
    let second = random.i64(1..PERIOD_SECONDS);
    let second = if random.bool() {
        second
    } else {
        second - second % QUARTER_HOUR_SECONDS - random.i64(0..2)
    };
    PERIOD_START.parse::<Timestamp>().unwrap() + SignedDuration::from_secs(second)
}

/// Makes 700 random visits in the order of their times, has them counted, and returns them.
async fn make_visits(app: &App, random: &mut Rng) -> Vec<Visit> {
    let mut times: Vec<Timestamp> = (0..700).map(|_| random_time(random)).collect();
    times.sort();
    let mut visits = Vec::new();
    let mut seen_visitors = HashSet::new();
    let mut previous_day = 0;
    for time in times {
        // Clicks are counted before each new day and at random, so that batches vary in size.
        let day = time.as_second() / DAY_SECONDS;
        if day != previous_day || random.u8(..20) == 0 {
            app.count_clicks().await;
        }
        previous_day = day;
        app.duan.config.clock.set(time);

        let link = random.usize(..LINK_TAGS.len());
        let (agent, browser) = AGENTS[random.usize(..AGENTS.len())];
        let referrer = REFERRERS[random.usize(..REFERRERS.len())];
        let is_scan = random.bool();
        let ip_address = format!("203.0.113.{}", random.u8(..4));
        let headers = [
            ("user-agent", agent),
            ("referer", &format!("https://{referrer}/")),
            ("x-forwarded-for", &ip_address),
        ];
        let query = if is_scan { "?qr" } else { "" };
        app.visit_with(&format!("/{link}{query}"), &headers).await;

        let is_first = seen_visitors.insert((link, day, agent, ip_address));
        visits.push(Visit {
            link,
            time,
            browser,
            referrer,
            is_scan,
            is_first,
        });
    }
    app.count_clicks().await;
    visits
}

/// A random request for the statistics of a link, a tag or the whole workspace.
struct StatsQuery {
    /// The API route with its query string.
    route: String,
    /// The indexes of the links that the request covers.
    links: Range<usize>,
    zone: TimeZone,
    interval: &'static str,
    from: Timestamp,
    to: Timestamp,
    /// Whether the request gives the local dates of `from` and `to`, and so covers whole days.
    by_dates: bool,
    /// The browser to filter by, or an empty string for no filter.
    browser: &'static str,
}

impl StatsQuery {
    fn random(random: &mut Rng, links: &[Value]) -> Self {
        let zone_name = ZONES[random.usize(..ZONES.len())];
        let interval = INTERVALS[random.usize(..INTERVALS.len())];
        let zone = TimeZone::get(zone_name).unwrap();

        let one_end = random_time(random);
        let other_end = random_time(random);
        let from = one_end.min(other_end);
        let to = one_end.max(other_end) + 1.second();
        let by_dates = random.bool();
        let range = if by_dates {
            let date = |time: Timestamp| zone.to_datetime(time).date();
            format!("from={}&to={}", date(from), date(to))
        } else {
            format!("from={from}&to={to}")
        };

        // The scope is one of the three links, the workspace, or the tag of the first two links.
        let (scope, covered_links) = match random.usize(..5) {
            3 => ("/stats?".to_owned(), 0..3),
            4 => ("/stats?tag=a&".to_owned(), 0..2),
            link => (link_route(&links[link]) + "/stats?", link..link + 1),
        };
        let browser = ["", "", "Safari"][random.usize(..3)];
        Self {
            route: format!("{scope}{range}&tz={zone_name}&interval={interval}&browser={browser}"),
            links: covered_links,
            zone,
            interval,
            from,
            to,
            by_dates,
            browser,
        }
    }

    /// Returns whether the statistics for this request must include the visit.
    fn covers(&self, visit: &Visit) -> bool {
        let is_in_range = if self.by_dates {
            let date = |time: Timestamp| self.zone.to_datetime(time).date();
            (date(self.from)..=date(self.to)).contains(&date(visit.time))
        } else {
            (self.from..self.to).contains(&visit.time)
        };
        let passes_filter = self.browser.is_empty() || visit.browser == self.browser;
        self.links.contains(&visit.link) && is_in_range && passes_filter
    }

    /// Names the interval of the time series that holds a time, by the calendar alone.
    fn interval_of(&self, time: Timestamp) -> String {
        let local = self.zone.to_datetime(time);
        match self.interval {
            "day" => local.date().to_string(),
            "week" => (local.date() - local.weekday().to_monday_zero_offset().days()).to_string(),
            "month" => local.strftime("%Y-%m").to_string(),
            _ => local.strftime("%F %H").to_string(),
        }
    }

    /// Returns the name under which one list of the statistics must count a visit.
    fn expected_name(&self, list: &str, visit: &Visit) -> String {
        match list {
            "browsers" => visit.browser.to_owned(),
            "referrers" => visit.referrer.to_owned(),
            "series" => self.interval_of(visit.time),
            "top_links" => visit.link.to_string(),
            _ => unreachable!("{list}"),
        }
    }

    /// Returns the name of an entry that the API reports in one list of the statistics.
    fn reported_name(&self, list: &str, entry: &Value) -> String {
        match list {
            "series" => self.interval_of(text(&entry["start"]).parse().unwrap()),
            "top_links" => text(&entry["slug"]).to_owned(),
            _ => text(&entry["name"]).to_owned(),
        }
    }
}

/// Asserts that the totals in the statistics are those of these visits.
fn assert_totals(query: &StatsQuery, stats: &Value, visits: &[&Visit]) {
    let people = || visits.iter().filter(|visit| visit.is_person());
    for (metric, counted) in [
        ("clicks", people().count()),
        ("visitors", people().filter(|visit| visit.is_first).count()),
        ("qr_scans", people().filter(|visit| visit.is_scan).count()),
        ("bots", visits.len() - people().count()),
    ] {
        assert_eq!(stats[metric], counted, "{metric} of {}", query.route);
    }
}

/// Asserts that one list in the statistics gives each name as many clicks as these visits do.
fn assert_list(query: &StatsQuery, stats: &Value, list: &str, visits: &[&Visit]) {
    let mut reported = BTreeMap::new();
    for entry in stats[list].as_array().unwrap() {
        let clicks = entry["clicks"].as_i64().unwrap();
        if clicks != 0 {
            let name = query.reported_name(list, entry);
            *reported.entry(name).or_insert(0) += clicks;
        }
    }
    let mut counted = BTreeMap::new();
    for visit in visits.iter().filter(|visit| visit.is_person()) {
        let name = query.expected_name(list, visit);
        *counted.entry(name).or_insert(0) += 1;
    }
    assert_eq!(reported, counted, "{list} of {}", query.route);
}

async fn roll_ups_equal_a_plain_count(app: App) {
    let app = app.behind_a_proxy(|_| ()).await;
    let mut random = Rng::with_seed(1);
    let mut links = Vec::new();
    for (index, tag) in LINK_TAGS.into_iter().enumerate() {
        let fields = json!({"url": "example.com", "slug": index.to_string(), "tags": [tag]});
        links.push(app.create(fields).await);
    }
    let visits = make_visits(&app, &mut random).await;

    for _ in 0..150 {
        let query = StatsQuery::random(&mut random, &links);
        let covered: Vec<&Visit> = visits.iter().filter(|visit| query.covers(visit)).collect();
        let stats = app.get(&query.route).await;
        assert_totals(&query, &stats, &covered);
        for list in ["browsers", "referrers", "series"] {
            assert_list(&query, &stats, list, &covered);
        }
        if query.links.len() > 1 {
            assert_list(&query, &stats, "top_links", &covered);
        }
    }
}
