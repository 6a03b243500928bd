//! The demo's campaign: its channels, and the conversions of their clicks.

use fastrand::Rng;

use crate::campaigns::{self, NewCampaign};
use crate::links::LinkPatch;
use crate::model::accounts::Actor;
use crate::model::campaigns::{Campaign, Channel, PRESETS};
use crate::model::clicks::Dimension;
use crate::model::clicks::batch::{ClickBatch, EnrichedClick, Interner};
use crate::model::conversions::{Conversion, ConversionId, Money};
use crate::model::time;
use crate::{Duan, Result};

/// The presets with which the campaign begins. Any further channels are the other presets.
const FIRST_SOURCES: [&str; 6] = [
    "newsletter",
    "linkedin",
    "wechat",
    "instagram",
    "poster",
    "x",
];
const MAX_DELAY_SECONDS: i64 = 3600;
const PRICES_IN_CENTS: [i64; 4] = [1900, 2900, 4900, 9900];
const PURCHASE_ONE_IN: u8 = 3;

pub const MAX_CHANNELS: usize = PRESETS.len();

pub(super) struct DemoCampaign {
    campaign: Campaign,
    pub channels: Vec<Channel>,
}

impl DemoCampaign {
    /// Creates the campaign, as yet without links.
    pub async fn create(duan: &Duan, actor: Actor, channel_count: usize) -> Result<Self> {
        let request = NewCampaign {
            name: "Demo: spring launch".to_owned(),
            url: "https://example.com/demo/spring".to_owned(),
            tracks_conversions: Some(true),
            ..NewCampaign::default()
        };
        let mut channels: Vec<Channel> = PRESETS.iter().map(|preset| preset.channel()).collect();
        let rank = |channel: &Channel| {
            FIRST_SOURCES
                .iter()
                .position(|source| *source == channel.source)
        };
        channels.sort_by_key(|channel| rank(channel).unwrap_or(FIRST_SOURCES.len()));
        channels.truncate(channel_count);
        Ok(Self {
            campaign: campaigns::create(duan, actor, request).await?.campaign,
            channels,
        })
    }

    /// Makes the patch of a new link that of the channel at this position.
    pub fn join(&self, position: usize, patch: &mut LinkPatch) {
        patch.campaign = Some(Some(self.campaign.id));
        patch.utm = self.channels[position].utm(&self.campaign.utm_campaign);
    }

    /// Gives a person's click the UTM values of the channel at this position.
    pub fn mark(&self, position: usize, click: &mut EnrichedClick, interner: &mut Interner) {
        let channel = &self.channels[position];
        let values = [
            &channel.source,
            &channel.medium,
            &self.campaign.utm_campaign,
        ];
        for (dimension, value) in Dimension::UTM.into_iter().zip(values) {
            click.values[dimension as usize] = interner.intern(value);
        }
        click.is_scan = channel.medium == "print";
    }
}

/// Makes up `count` conversions of the batch's campaign clicks, none of them after the second `end`.
pub(super) fn random_conversions(
    random: &mut Rng,
    batch: &ClickBatch,
    count: u64,
    end: i64,
) -> Result<Vec<Conversion>> {
    let is_in_campaign =
        |click: &&EnrichedClick| click.values[Dimension::UtmSource as usize] != Interner::NONE;
    let mut clicks: Vec<&EnrichedClick> = batch.clicks.iter().filter(is_in_campaign).collect();
    // Each link converts at one of three rates, so that the channels differ.
    clicks.sort_by_cached_key(|click| random.u32(..1_000_000) * (1 + click.link.0 as u32 % 3));
    let mut conversions = Vec::new();
    for click in clicks.into_iter().take(count as usize) {
        let is_purchase = random.u8(..PURCHASE_ONE_IN) == 0;
        let price = random.choice(PRICES_IN_CENTS).filter(|_| is_purchase);
        conversions.push(Conversion {
            id: ConversionId(random.i64(0..)),
            link: click.link,
            click: random.i64(..),
            clicked_at: time::from_second(click.second),
            happened_at: time::from_second(
                end.min(click.second + random.i64(0..MAX_DELAY_SECONDS)),
            ),
            event: if is_purchase { "purchase" } else { "sign-up" }.to_owned(),
            money: Money::parse(price, price.map(|_| "EUR"))?,
            external_id: None,
            test_visitor: None,
            values: click
                .values
                .map(|symbol| batch.interner.text(symbol).to_owned()),
        });
    }
    Ok(conversions)
}
