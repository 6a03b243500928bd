//! Fills a workspace with made-up links and clicks, for benchmarks and screenshots. Every link is
//! marked as a demo in its URL, title and tags. The random seed is fixed, so runs are repeatable.

mod visitors;

use std::f64::consts::TAU;

use fastrand::Rng;

use crate::clicks::{self, compaction};
use crate::links::{self, LinkPatch, NewLink};
use crate::model::accounts::Actor;
use crate::model::clicks::Subject;
use crate::model::clicks::batch::{ClickBatch, Interner};
use crate::model::clicks::click::DAY_SECONDS;
use crate::model::links::LinkId;
use crate::model::links::creation::MAX_BATCH;
use crate::model::time;
use crate::{Duan, Error, Result, message, stats};

const RANDOM_SEED: u64 = 1;
const CLICKS_PER_BATCH: u64 = 50_000;
/// The relative traffic on each day of a week.
const WEEKDAY_WEIGHTS: [u64; 7] = [10, 12, 13, 12, 10, 6, 5];
/// How strongly the traffic rises and falls within a day.
const DAILY_SWING: f64 = 0.1;
/// The mean age, in days, of the recent links that get most of the clicks.
const MEAN_LINK_AGE_DAYS: f64 = 5.0;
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

/// How many links and clicks to make up, and over how many days to spread them.
#[derive(Clone, Copy, Debug)]
pub struct DemoSize {
    pub links: u64,
    pub clicks: u64,
    pub days: u64,
}

/// The clicks to make up for one day.
struct DayPlan {
    /// The Unix time at which the day begins.
    start: i64,
    clicks: u64,
    /// How many links back from the newest a click on a recent link lands, on average.
    mean_links_back: f64,
}

/// Fills the actor's workspace, which must be empty, with links and clicks on days that end now.
/// It moves the clock through those days, so Duan must have been given a stopped clock.
pub async fn fill(duan: &Duan, actor: Actor, size: DemoSize) -> Result<()> {
    let totals = stats::totals(duan, &Subject::of_workspace(actor, "")).await?;
    if totals.links > 0 {
        let message = message!("demo-needs-empty-workspace");
        return Err(Error::invalid("owner", message));
    }
    let end = duan.now().as_second();
    let mut random = Rng::with_seed(RANDOM_SEED);
    let mut links = Vec::new();
    for (day, clicks) in (0..size.days).zip(clicks_per_day(size)) {
        let start = end - (size.days - day) as i64 * DAY_SECONDS;
        duan.config.clock.set(time::from_second(start));

        let links_so_far = (size.links * (day + 1)).div_ceil(size.days) as usize;
        add_links(duan, actor, &mut links, links_so_far).await?;
        let plan = DayPlan {
            start,
            clicks,
            mean_links_back: MEAN_LINK_AGE_DAYS * size.links as f64 / size.days as f64,
        };
        add_clicks(duan, &mut random, &links, &plan).await?;
    }
    duan.config.clock.set(time::from_second(end));
    Ok(())
}

/// Spreads the clicks over the days, so that traffic doubles over the period and varies by weekday.
fn clicks_per_day(size: DemoSize) -> Vec<u64> {
    let weights: Vec<u64> = (0..size.days)
        .zip(WEEKDAY_WEIGHTS.into_iter().cycle())
        .map(|(day, weekday_weight)| (size.days + day) * weekday_weight)
        .collect();
    let total_weight: u64 = weights.iter().sum();

    // Rounding the running total, and not each day's share, makes the days add up exactly.
    let mut counts = Vec::new();
    let mut weight_so_far = 0;
    let mut clicks_before = 0;
    for weight in weights {
        weight_so_far += u128::from(weight);
        let clicks_so_far =
            (u128::from(size.clicks) * weight_so_far / u128::from(total_weight)) as u64;
        counts.push(clicks_so_far - clicks_before);
        clicks_before = clicks_so_far;
    }
    counts
}

/// Creates links, and appends their ids to `links`, until there are `total` of them.
async fn add_links(duan: &Duan, actor: Actor, links: &mut Vec<LinkId>, total: usize) -> Result<()> {
    while links.len() < total {
        let requests = (links.len()..total)
            .take(MAX_BATCH)
            .map(|index| Ok(demo_link(index)))
            .collect();
        for created in links::create_many(duan, actor, requests).await? {
            links.push(created?.link.id);
        }
    }
    Ok(())
}

fn demo_link(index: usize) -> NewLink {
    let topic = TOPICS[index % TOPICS.len()];
    let number = index + 1;
    let title = format!("Demo: {topic} {number}");
    NewLink {
        url: format!("https://example.com/demo/{topic}/{number}"),
        patch: LinkPatch {
            title: Some(Some(title)),
            tags: Some(vec!["demo".to_owned(), topic.to_owned()]),
            ..LinkPatch::default()
        },
        ..NewLink::default()
    }
}

/// Makes up one day's clicks and stores them, with one transaction for each batch.
async fn add_clicks(duan: &Duan, random: &mut Rng, links: &[LinkId], day: &DayPlan) -> Result<()> {
    for batch_start in (0..day.clicks).step_by(CLICKS_PER_BATCH as usize) {
        let batch_end = day.clicks.min(batch_start + CLICKS_PER_BATCH);
        let mut interner = Interner::default();
        let mut clicks = Vec::with_capacity((batch_end - batch_start) as usize);
        for index in batch_start..batch_end {
            let link = pick_link(random, links, day.mean_links_back);
            let second = day.start + second_of_day(index as f64 / day.clicks as f64);
            let click = visitors::random_click(random, &mut interner, link, second);
            clicks.push(visitors::maybe_returning(random, click, &clicks));
        }
        let batch = ClickBatch { interner, clicks };
        let mut db = duan.store.write().await?;
        clicks::add_past_clicks(&mut db, &batch).await?;
        db.commit().await?;
        compaction::catch_up(duan).await?;
    }
    Ok(())
}

/// Returns the second of the day by which this fraction of the day's clicks has come. The sine
/// makes the traffic rise and fall once a day.
fn second_of_day(fraction: f64) -> i64 {
    let fraction_of_day = fraction + DAILY_SWING * (fraction * TAU).sin();
    (fraction_of_day * DAY_SECONDS as f64) as i64
}

/// Picks the link for a click. Of 30 clicks, 10 go to the first link, 2 to any link, and the rest
/// to recent links, whose distance from the newest is exponentially distributed.
fn pick_link(random: &mut Rng, links: &[LinkId], mean_links_back: f64) -> LinkId {
    let index = match random.u8(..30) {
        ..10 => 0,
        10..12 => random.usize(..links.len()),
        _ => {
            let links_back = (-mean_links_back * (1.0 - random.f64()).ln()) as usize;
            links.len() - 1 - links_back % links.len()
        }
    };
    links[index]
}
