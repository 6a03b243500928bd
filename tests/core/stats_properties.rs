//! The statistics that the API gives equal a plain count of the visits, for random visits, ranges
//! and time zones. Meanwhile two nodes append in any order, links are erased, deleted and moved, and
//! compaction and sweeps run at any moment or not at all.

use std::collections::{BTreeMap, HashSet};

use duan_core::clicks::compaction;
use fastrand::Rng;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{App, BROWSER, IPHONE, column, text};

on_both_databases!(statistics_equal_a_plain_count);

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
/// The tags of the links that exist at any one time.
const LINK_TAGS: [&str; 4] = ["a", "a", "a", "b"];
/// Gives every day an empty generation of visitor pages, as a busy day gets when its newest is full.
const BEGIN_GENERATIONS: &str = "
    INSERT INTO visitor_pages (day, generation, last_key, sightings)
    SELECT day, generation + 1, last_key, SUBSTR(sightings, 1, 1) FROM visitor_pages AS page
    WHERE generation = (SELECT MAX(generation) FROM visitor_pages WHERE day = page.day)";

/// The test's own record of a link.
struct Link {
    id: String,
    /// The slug is this number, which no other link has had.
    number: usize,
    workspace: String,
    tag: &'static str,
}

impl Link {
    fn route(&self, rest: &str) -> String {
        format!("/links/{}{rest}?workspace={}", self.id, self.workspace)
    }
}

/// The test's own record of a visit that it made.
struct Visit {
    /// The number of the visited link.
    link: usize,
    time: Timestamp,
    ip_address: String,
    /// The browser's name, which is empty for a bot.
    browser: &'static str,
    referrer: &'static str,
    is_scan: bool,
}

impl Visit {
    fn is_person(&self) -> bool {
        !self.browser.is_empty()
    }
}

/// Two nodes, three workspaces, and what has been done to them.
struct World {
    nodes: [App; 2],
    workspaces: [String; 3],
    links: Vec<Link>,
    links_made: usize,
    /// The visits that have not been erased.
    visits: Vec<Visit>,
    random: Rng,
}

impl World {
    async fn new(app: App, seed: u64) -> Self {
        let personal = app.user.personal_workspace.to_string();
        let mut world = Self {
            nodes: [
                app.behind_a_proxy(|_| ()).await,
                app.behind_a_proxy(|_| ()).await,
            ],
            workspaces: [personal, app.team(&[]).await, app.team(&[]).await],
            links: Vec::new(),
            links_made: 0,
            visits: Vec::new(),
            random: Rng::with_seed(seed),
        };
        for tag in LINK_TAGS {
            world.create_link(tag).await;
        }
        world
    }

    async fn create_link(&mut self, tag: &'static str) {
        self.links_made += 1;
        let number = self.links_made;
        let fields = json!({"url": "example.com", "slug": number.to_string(), "tags": [tag]});
        let link = self.nodes[0].create(fields).await;
        self.links.push(Link {
            id: text(&link["id"]).to_owned(),
            number,
            workspace: self.workspaces[0].clone(),
            tag,
        });
    }

    async fn visit(&mut self, time: Timestamp) {
        let random = &mut self.random;
        let link = self.links[random.usize(..self.links.len())].number;
        let (agent, browser) = AGENTS[random.usize(..AGENTS.len())];
        let referrer = REFERRERS[random.usize(..REFERRERS.len())];
        let is_scan = random.bool();
        let ip_address = format!("203.0.113.{}", random.u8(..2));
        let headers = [
            ("user-agent", agent),
            ("referer", &format!("https://{referrer}/")),
            ("x-forwarded-for", &ip_address),
        ];
        let query = if is_scan { "?qr" } else { "" };
        let node = &self.nodes[random.usize(..2)];
        node.duan.config.clock.set(time);
        let response = node.visit_with(&format!("/{link}{query}"), &headers).await;
        assert_eq!(response.status, 302);
        self.visits.push(Visit {
            link,
            time,
            ip_address,
            browser,
            referrer,
            is_scan,
        });
    }

    /// Has both nodes append their clicks, either of them first.
    async fn append_all(&mut self) {
        let first = self.random.usize(..2);
        self.nodes[first].append_clicks().await;
        self.nodes[1 - first].append_clicks().await;
    }

    /// Sometimes does one thing that happens between visits.
    async fn maybe_act(&mut self) {
        let node = self.nodes[self.random.usize(..2)].clone();
        match self.random.u16(..1000) {
            ..80 => node.append_clicks().await,
            80..130 => compaction::compact_tail(&node.duan).await.unwrap(),
            130..230 => {
                let bytes = self.random.usize(1..300_000);
                compaction::sweep_step(&node.duan, bytes).await.unwrap();
            }
            230..260 => self.move_link(&node).await,
            260..266 => self.erase_link(&node).await,
            266..269 => self.replace_link(&node).await,
            269..400 => self.check_random_query(&node).await,
            400..420 => node.database.execute(BEGIN_GENERATIONS).await,
            _ => {}
        }
    }

    async fn move_link(&mut self, node: &App) {
        let link = &mut self.links[self.random.usize(..LINK_TAGS.len())];
        let others = self.workspaces.iter().filter(|id| **id != link.workspace);
        let target = self.random.choice(others.collect::<Vec<_>>()).unwrap();
        let fields = json!({"workspace": target});
        node.api_request("PATCH", &link.route(""), fields)
            .await
            .expect_status(200);
        link.workspace = target.clone();
    }

    async fn erase_link(&mut self, node: &App) {
        let link = &self.links[self.random.usize(..LINK_TAGS.len())];
        node.api_request("DELETE", &link.route("/stats"), "")
            .await
            .expect_status(204);
        self.visits.retain(|visit| visit.link != link.number);
    }

    async fn replace_link(&mut self, node: &App) {
        let link = self.links.remove(self.random.usize(..LINK_TAGS.len()));
        node.api_request("DELETE", &link.route(""), "")
            .await
            .expect_status(204);
        self.visits.retain(|visit| visit.link != link.number);
        self.create_link(link.tag).await;
    }

    async fn check_random_query(&mut self, node: &App) {
        self.append_all().await;
        let query = StatsQuery::random(self, node.duan.now());
        let covered: Vec<&Visit> = self
            .visits
            .iter()
            .filter(|visit| query.covers(visit))
            .collect();
        let stats = node.get(&query.route).await;
        assert_metrics(&stats, &covered, &query.route);
        assert_series(&stats, &covered, &query.route);
        assert_recent(&stats, &covered, &query.route);
        for list in ["browsers", "referrers", "series"] {
            assert_list(&query, &stats, list, &covered);
        }
        if query.route.starts_with("/stats") {
            assert_list(&query, &stats, "top_links", &covered);
        }
        for link in &self.links {
            let visits = self.visits.iter().filter(|visit| visit.link == link.number);
            let clicks = visits.filter(|visit| visit.is_person()).count();
            assert_eq!(node.get(&link.route("")).await["clicks"], clicks);
        }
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

/// A random request for the statistics of a link, a tag or a whole workspace.
struct StatsQuery {
    /// The API route with its query string.
    route: String,
    /// The numbers of the links that the request covers.
    links: Vec<usize>,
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
    fn random(world: &mut World, now: Timestamp) -> Self {
        let random = &mut world.random;
        let zone_name = ZONES[random.usize(..ZONES.len())];
        let interval = INTERVALS[random.usize(..INTERVALS.len())];
        let zone = TimeZone::get(zone_name).unwrap();

        // Half of the ranges end near the present, where the tail is.
        let one_end = random_time(random).min(now);
        let other_end = if random.bool() {
            random_time(random)
        } else {
            now + random.i64(-7200..7200).seconds()
        };
        let from = one_end.min(other_end);
        let to = one_end.max(other_end) + 1.second();
        let by_dates = random.bool();
        let range = if by_dates {
            let date = |time: Timestamp| zone.to_datetime(time).date();
            format!("from={}&to={}", date(from), date(to))
        } else {
            format!("from={from}&to={to}")
        };

        let workspace = &world.workspaces[random.usize(..3)];
        let mut links: Vec<&Link> = world.links.iter().collect();
        let scope = if random.u8(..3) == 0 {
            links = vec![links[random.usize(..links.len())]];
            links[0].route("/stats")
        } else {
            let tag = if random.bool() { "a" } else { "" };
            links
                .retain(|link| link.workspace == *workspace && (tag.is_empty() || link.tag == tag));
            format!("/stats?workspace={workspace}&tag={tag}")
        };
        let browser = ["", "", "Safari"][random.usize(..3)];
        Self {
            route: format!("{scope}&{range}&tz={zone_name}&interval={interval}&browser={browser}"),
            links: links.iter().map(|link| link.number).collect(),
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

/// Asserts that the metrics of a report, or of one point in its series, are those of these visits.
fn assert_metrics(metrics: &Value, visits: &[&Visit], route: &str) {
    let people = || visits.iter().filter(|visit| visit.is_person());
    let visitors: HashSet<_> = people()
        .map(|visit| {
            let day = visit.time.as_second() / DAY_SECONDS;
            (visit.link, day, &visit.ip_address, visit.browser)
        })
        .collect();
    for (metric, counted) in [
        ("clicks", people().count()),
        ("visitors", visitors.len()),
        ("qr_scans", people().filter(|visit| visit.is_scan).count()),
        ("bots", visits.len() - people().count()),
    ] {
        let start = &metrics["start"];
        assert_eq!(metrics[metric], counted, "{metric} of {route} at {start}");
    }
}

/// Asserts that each point of the series has the metrics of the visits from its start to the next.
fn assert_series(stats: &Value, visits: &[&Visit], route: &str) {
    let mut earlier = visits;
    for point in stats["series"].as_array().unwrap().iter().rev() {
        let start: Timestamp = text(&point["start"]).parse().unwrap();
        let (before, within) =
            earlier.split_at(earlier.partition_point(|visit| visit.time < start));
        assert_metrics(point, within, route);
        earlier = before;
    }
    assert!(earlier.is_empty(), "{route}");
}

/// Asserts that the list of latest visits has the times of the last ten.
fn assert_recent(stats: &Value, visits: &[&Visit], route: &str) {
    let latest = visits.iter().rev().take(10);
    let times: Vec<String> = latest.map(|visit| visit.time.to_string()).collect();
    assert_eq!(column(&stats["recent"], "time"), times, "{route}");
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

async fn statistics_equal_a_plain_count(app: App) {
    // Each database gets another history.
    let mut world = World::new(app.clone(), app.database.engine as u64).await;
    let mut times: Vec<Timestamp> = (0..1200).map(|_| random_time(&mut world.random)).collect();
    times.sort();
    let mut previous_day = 0;
    for time in times {
        // A day's salt is made by the first node that counts on that day.
        let day = time.as_second() / DAY_SECONDS;
        if day != previous_day {
            world.append_all().await;
        }
        previous_day = day;
        world.visit(time).await;
        world.maybe_act().await;
    }

    world.append_all().await;
    compaction::catch_up(&app.duan).await.unwrap();
    let waiting = "SELECT (SELECT COUNT(*) FROM click_tail) + COUNT(*) FROM click_removals";
    assert_eq!(app.database.query_number(waiting).await, 0);
    for _ in 0..50 {
        world.check_random_query(&app).await;
    }
}
