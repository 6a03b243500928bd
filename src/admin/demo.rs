//! Made-up links and clicks, for benchmarks and screenshots. Every link says that it is one.

use fastrand::Rng;

use crate::clicks::enrich::source;
use crate::clicks::stored;
use crate::links::LinkPatch;
use crate::links::{self, NewLink};
use crate::model::accounts::Actor;
use crate::model::clicks::Subject;
use crate::model::clicks::batch::{ClickBatch, EnrichedClick, Interner};
use crate::model::clicks::click::{DAY_SECONDS, DIRECT, bot_values};
use crate::model::links::LinkId;
use crate::model::links::creation::MAX_BATCH;
use crate::model::time;
use crate::{Duan, Error, Result, message, stats};

const CLICKS_PER_BATCH: u64 = 50_000;
const TOPICS: [&str; 8] = [
    "newsletter",
    "launch",
    "webinar",
    "hiring",
    "docs",
    "sale",
    "podcast",
    "event",
];
/// Each list starts with its most frequent.
const REFERRERS: [&str; 9] = [
    DIRECT,
    "t.co",
    "www.google.com",
    "l.facebook.com",
    "www.linkedin.com",
    "mail.google.com",
    "weibo.com",
    "www.reddit.com",
    "bsky.app",
];
const PLACES: [(&str, &str, [&str; 3]); 14] = [
    ("US", "en", ["New York", "Los Angeles", "Chicago"]),
    ("CN", "zh", ["Shanghai", "Beijing", "Shenzhen"]),
    ("DE", "de", ["Berlin", "Munich", "Hamburg"]),
    ("IN", "en", ["Bengaluru", "Mumbai", "Delhi"]),
    ("GB", "en", ["London", "Manchester", "Leeds"]),
    ("BR", "pt", ["São Paulo", "Rio de Janeiro", "Recife"]),
    ("JP", "ja", ["Tokyo", "Osaka", "Nagoya"]),
    ("FR", "fr", ["Paris", "Lyon", "Lille"]),
    ("CA", "en", ["Toronto", "Montreal", "Calgary"]),
    ("AU", "en", ["Sydney", "Melbourne", "Perth"]),
    ("ES", "es", ["Madrid", "Barcelona", "Seville"]),
    ("ID", "id", ["Jakarta", "Surabaya", "Bandung"]),
    ("NG", "en", ["Lagos", "Abuja", "Kano"]),
    ("MX", "es", ["Mexico City", "Puebla", "León"]),
];
const CLIENTS: [[&str; 3]; 10] = [
    ["mobile", "Safari", "iOS"],
    ["mobile", "Chrome", "Android"],
    ["desktop", "Chrome", "Windows"],
    ["desktop", "Safari", "macOS"],
    ["mobile", "WeChat", "Android"],
    ["desktop", "Edge", "Windows"],
    ["mobile", "Instagram", "iOS"],
    ["desktop", "Firefox", "Linux"],
    ["tablet", "Safari", "iOS"],
    ["mobile", "Samsung Internet", "Android"],
];
const BOTS: [&str; 6] = [
    "Facebook",
    "Twitterbot",
    "Slackbot-LinkExpanding",
    "Googlebot",
    "WhatsApp",
    "curl",
];
/// Small sites and towns, each seen rarely, as real statistics have.
const LONG_TAIL: usize = 5000;

#[derive(Clone, Copy, Debug)]
pub struct DemoSize {
    pub links: u64,
    pub clicks: u64,
    pub days: u64,
}

/// Fills an empty workspace with days that end now. It moves the clock, which must be a stopped one.
///
/// A third of the clicks go to the first link, and most of the others to links of the last days.
pub async fn fill(duan: &Duan, actor: Actor, size: DemoSize) -> Result<()> {
    if stats::totals(duan, &Subject::of_workspace(actor, ""))
        .await?
        .links
        > 0
    {
        return Err(Error::invalid(
            "owner",
            message!("demo-needs-empty-workspace"),
        ));
    }
    let (end, mut random, mut links) = (duan.now().as_second(), Rng::with_seed(1), Vec::new());
    // Traffic grows, and swings with the week.
    let weights: Vec<u64> = (0..size.days)
        .map(|day| (size.days + day) * [10, 12, 13, 12, 10, 6, 5][day as usize % 7])
        .collect();
    let clicks_until = |day: u64| {
        let share =
            u128::from(size.clicks) * u128::from(weights[..day as usize].iter().sum::<u64>());
        (share / u128::from(weights.iter().sum::<u64>())) as u64
    };
    for day in 0..size.days {
        let start = end - (size.days - day) as i64 * DAY_SECONDS;
        duan.config.clock.set(time::from_second(start));
        add_links(
            duan,
            actor,
            &mut links,
            (size.links * (day + 1)).div_ceil(size.days) as usize,
        )
        .await?;

        let (count, recent) = (
            clicks_until(day + 1) - clicks_until(day),
            5.0 * size.links as f64 / size.days as f64,
        );
        for first in (0..count).step_by(CLICKS_PER_BATCH as usize) {
            let mut names = Interner::default();
            let clicks = (first..count.min(first + CLICKS_PER_BATCH)).map(|index| {
                let (link, second) = (
                    pick_link(&mut random, &links, recent),
                    start + second_of_day(index as f64 / count as f64),
                );
                made_up_click(&mut random, &mut names, link, second)
            });
            let (clicks, mut db) = (clicks.collect(), duan.store.write().await?);
            stored::add(&mut db, ClickBatch { names, clicks }, duan.now()).await?;
            db.commit().await?;
        }
    }
    duan.config.clock.set(time::from_second(end));
    Ok(())
}

async fn add_links(duan: &Duan, actor: Actor, links: &mut Vec<LinkId>, total: usize) -> Result<()> {
    while links.len() < total {
        let requests = (links.len()..total).take(MAX_BATCH).map(|index| {
            let (topic, number) = (TOPICS[index % TOPICS.len()], index + 1);
            let (url, title) = (
                format!("https://example.com/demo/{topic}/{number}"),
                Some(format!("Demo: {topic} {number}")),
            );
            Ok(NewLink {
                url,
                patch: LinkPatch {
                    title: Some(title),
                    tags: Some(vec!["demo".to_owned(), topic.to_owned()]),
                    ..LinkPatch::default()
                },
                ..NewLink::default()
            })
        });
        for created in links::create_many(duan, actor, requests.collect()).await? {
            links.push(created?.link.id);
        }
    }
    Ok(())
}

/// When that share of a day's visits has come. They swell and ebb once a day.
fn second_of_day(share: f64) -> i64 {
    ((share + 0.1 * (share * std::f64::consts::TAU).sin()) * DAY_SECONDS as f64) as i64
}

fn pick_link(random: &mut Rng, links: &[LinkId], recent: f64) -> LinkId {
    let index = match random.u8(..30) {
        ..10 => 0,
        10..12 => random.usize(..links.len()),
        _ => links.len() - 1 - (-recent * (1.0 - random.f64()).ln()) as usize % links.len(),
    };
    links[index]
}

/// An index below `count`, the lower the likelier.
fn skewed(random: &mut Rng, count: usize) -> usize {
    ((count as f64 + 1.0).powf(random.f64()) as usize - 1).min(count - 1)
}

fn made_up_click(
    random: &mut Rng,
    names: &mut Interner,
    link: LinkId,
    second: i64,
) -> EnrichedClick {
    if random.u8(..10) == 0 {
        return EnrichedClick::new(
            link,
            second,
            true,
            bot_values(names.of(BOTS[skewed(random, BOTS.len())])),
        );
    }
    let (country, language, cities) = PLACES[skewed(random, PLACES.len())];
    let city = match random.u8(..5) {
        0 => format!(
            "Demo town {}, {country}",
            skewed(random, LONG_TAIL / PLACES.len()) + 1
        ),
        _ => format!("{}, {country}", cities[skewed(random, cities.len())]),
    };
    let referrer = match random.u8(..20) {
        0 => format!("blog{}.example", skewed(random, LONG_TAIL) + 1),
        _ => REFERRERS[skewed(random, REFERRERS.len())].to_owned(),
    };
    let [device, browser, system] = CLIENTS[skewed(random, CLIENTS.len())];
    let source = source(
        Some(referrer.as_str()).filter(|host| *host != DIRECT),
        ["WeChat", "Instagram"]
            .contains(&browser)
            .then_some(browser),
    );
    let is_scan = referrer == DIRECT && device == "mobile" && random.bool();
    let values = [
        source, &referrer, country, &city, device, browser, system, language, "", "",
    ]
    .map(|text| names.of(text));
    EnrichedClick {
        is_scan,
        is_first: random.u8(..5) > 0,
        ..EnrichedClick::new(link, second, false, values)
    }
}
