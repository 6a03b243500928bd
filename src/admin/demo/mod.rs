//! Fills a workspace with made-up links, clicks and a campaign, for benchmarks and screenshots. Every link is
//! marked as a demo in its URL, title and tags. The random seed is fixed, so runs are repeatable.

mod campaign;
mod visitors;

pub use campaign::MAX_CHANNELS;

use std::f64::consts::TAU;
use std::ops::Range;

use fastrand::Rng;

use self::campaign::DemoCampaign;
use crate::clicks::{self, compaction};
use crate::links::{self, LinkPatch, NewLink};
use crate::model::accounts::Actor;
use crate::model::clicks::Subject;
use crate::model::clicks::batch::{ClickBatch, Interner};
use crate::model::clicks::click::DAY_SECONDS;
use crate::model::links::LinkId;
use crate::model::links::creation::MAX_BATCH;
use crate::model::time;
use crate::{Duan, Error, Result, message, stats, store};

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
    /// How many of the links after the first belong to a campaign.
    pub channels: usize,
    pub conversions: u64,
}

/// The clicks to make up for one day.
struct DayPlan {
    /// The Unix time at which the day begins.
    start: i64,
    clicks: u64,
    /// How many conversions there are for each click.
    conversion_share: f64,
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
    let mut demo = Demo {
        duan,
        actor,
        end,
        random: Rng::with_seed(RANDOM_SEED),
        links: Vec::new(),
        campaign: None,
        clicks_made: 0,
        conversions_made: 0,
    };
    let channel_count = size.channels.min(size.links as usize - 1);
    if channel_count > 0 {
        duan.config
            .clock
            .set(time::from_second(end - size.days as i64 * DAY_SECONDS));
        demo.campaign = Some(DemoCampaign::create(duan, actor, channel_count).await?);
    }
    for (day, clicks) in (0..size.days).zip(clicks_per_day(size)) {
        let start = end - (size.days - day) as i64 * DAY_SECONDS;
        duan.config.clock.set(time::from_second(start));

        let links_so_far = (size.links * (day + 1)).div_ceil(size.days) as usize;
        demo.add_links(links_so_far.max(channel_count + 1)).await?;
        let plan = DayPlan {
            start,
            clicks,
            conversion_share: size.conversions as f64 / size.clicks.max(1) as f64,
            mean_links_back: MEAN_LINK_AGE_DAYS * size.links as f64 / size.days as f64,
        };
        demo.add_clicks(&plan).await?;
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

/// The state of filling a workspace.
struct Demo<'a> {
    duan: &'a Duan,
    actor: Actor,
    /// The Unix time at which the last day ends.
    end: i64,
    random: Rng,
    /// The first link is the busiest, and the campaign's links follow it.
    links: Vec<LinkId>,
    campaign: Option<DemoCampaign>,
    clicks_made: u64,
    conversions_made: u64,
}

impl Demo<'_> {
    /// Returns the campaign, and the position of the channel that has the link with this index.
    fn channel_at(&self, index: usize) -> Option<(&DemoCampaign, usize)> {
        let campaign = self.campaign.as_ref()?;
        let position = index
            .checked_sub(1)
            .filter(|position| *position < campaign.channels.len())?;
        Some((campaign, position))
    }

    /// Creates links until there are `total` of them.
    async fn add_links(&mut self, total: usize) -> Result<()> {
        while self.links.len() < total {
            let to_request = |index| {
                let mut link = demo_link(index);
                if let Some((campaign, position)) = self.channel_at(index) {
                    campaign.join(position, &mut link.patch);
                }
                Ok(link)
            };
            let requests = (self.links.len()..total)
                .take(MAX_BATCH)
                .map(to_request)
                .collect();
            for created in links::create_many(self.duan, self.actor, requests).await? {
                self.links.push(created?.link.id);
            }
        }
        Ok(())
    }

    /// Makes up one day's clicks and conversions, and stores them with one transaction for each batch.
    async fn add_clicks(&mut self, day: &DayPlan) -> Result<()> {
        for batch_start in (0..day.clicks).step_by(CLICKS_PER_BATCH as usize) {
            let batch = self.make_batch(
                day,
                batch_start..day.clicks.min(batch_start + CLICKS_PER_BATCH),
            );
            self.clicks_made += batch.clicks.len() as u64;
            let wanted = (self.clicks_made as f64 * day.conversion_share).round() as u64;
            let count = wanted.saturating_sub(self.conversions_made);
            let conversions =
                campaign::random_conversions(&mut self.random, &batch, count, self.end)?;
            self.conversions_made += conversions.len() as u64;

            let workspace = self.actor.workspace;
            let mut db = self.duan.store.write().await?;
            clicks::add_past_clicks(&mut db, &batch).await?;
            if !conversions.is_empty() {
                store::conversions::count_received(&mut db, workspace, conversions.len() as i64)
                    .await?;
                store::conversions::insert(&mut db, workspace, &conversions).await?;
            }
            db.commit().await?;
            compaction::catch_up(self.duan).await?;
        }
        Ok(())
    }

    /// Makes up the clicks with these numbers among those of the day.
    fn make_batch(&mut self, day: &DayPlan, numbers: Range<u64>) -> ClickBatch {
        let mut interner = Interner::default();
        let mut clicks = Vec::new();
        for number in numbers {
            let index = self.pick_link(day.mean_links_back);
            let second = day.start + second_of_day(number as f64 / day.clicks as f64);
            let mut click =
                visitors::random_click(&mut self.random, &mut interner, self.links[index], second);
            if let Some((campaign, position)) = self.channel_at(index).filter(|_| !click.is_bot) {
                campaign.mark(position, &mut click, &mut interner);
            }
            clicks.push(visitors::maybe_returning(&mut self.random, click, &clicks));
        }
        ClickBatch { interner, clicks }
    }

    /// Picks the index of a click's link. Of 30 clicks, 10 go to the first link, 2 to any link, 3 to
    /// the campaign, and the rest to recent links, whose distance from the newest is exponentially
    /// distributed.
    fn pick_link(&mut self, mean_links_back: f64) -> usize {
        let count = self.links.len();
        match (self.random.u8(..30), &self.campaign) {
            (..10, _) => 0,
            (10..12, _) => self.random.usize(..count),
            (12..15, Some(campaign)) => {
                1 + visitors::skewed_index(&mut self.random, campaign.channels.len())
            }
            _ => {
                let links_back = (-mean_links_back * (1.0 - self.random.f64()).ln()) as usize;
                count - 1 - links_back % count
            }
        }
    }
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

/// Returns the second of the day by which this fraction of the day's clicks has come. The sine
/// makes the traffic rise and fall once a day.
fn second_of_day(fraction: f64) -> i64 {
    let fraction_of_day = fraction + DAILY_SWING * (fraction * TAU).sin();
    (fraction_of_day * DAY_SECONDS as f64) as i64
}
