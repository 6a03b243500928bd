//! `duan demo`, which fills an empty account with made-up links and clicks.

use anyhow::Result;
use clap::{Args, value_parser};
use duan_core::admin::demo::{self, DemoSize};
use duan_core::runtime::clock::Clock;
use duan_core::store::OpenMode;
use duan_core::{Config, Duan};

use super::accounts::find_user;
use crate::settings::Settings;

const VISITS_PER_CONVERSION: u64 = 200;

#[derive(Args)]
pub(super) struct DemoCommand {
    /// A user who has no links
    #[arg(long, value_name = "EMAIL")]
    owner: String,
    /// How many links to make
    #[arg(
        long,
        value_name = "N",
        default_value_t = 200,
        value_parser = value_parser!(u64).range(1..=10_000_000)
    )]
    links: u64,
    /// How many visits, a third of them on the first link
    #[arg(
        long,
        value_name = "N",
        default_value_t = 50_000,
        value_parser = value_parser!(u64).range(..=1_000_000_000)
    )]
    clicks: u64,
    /// Over how many days
    #[arg(
        long,
        value_name = "N",
        default_value_t = 90,
        value_parser = value_parser!(u64).range(1..=3650)
    )]
    days: u64,
    /// How many of the links form a campaign
    #[arg(
        long,
        value_name = "N",
        default_value_t = 6,
        value_parser = value_parser!(u64).range(..=demo::MAX_CHANNELS as u64)
    )]
    channels: u64,
    /// How many of the campaign's clicks convert [default: one for each 200 visits]
    #[arg(long, value_name = "N")]
    conversions: Option<u64>,
}

impl DemoCommand {
    /// Generates the demo data in the owner's own workspace.
    pub(super) async fn run(self, settings: &Settings) -> Result<()> {
        let Self {
            owner,
            links,
            clicks,
            days,
            channels,
            conversions,
        } = self;
        super::with_database(settings, OpenMode::AsItIs, async |duan| {
            let actor = find_user(duan, &owner).await?.actor();
            // `demo::fill` moves the clock to date the data, so it gets an instance of its own
            // with a stopped clock.
            let config = Config {
                clock: Clock::stopped_at(duan.now()),
                ..duan.config.clone()
            };
            let demo_instance = Duan::open(duan.store.clone(), config).await?;
            let size = DemoSize {
                links,
                clicks,
                days,
                channels: channels as usize,
                conversions: conversions.unwrap_or(clicks / VISITS_PER_CONVERSION),
            };
            demo::fill(&demo_instance, actor, size).await?;
            eprintln!("Made up {links} links and {clicks} visits for {owner}.");
            Ok(())
        })
        .await
    }
}
