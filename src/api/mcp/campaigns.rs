//! The tools that make and list campaigns.

use std::sync::Arc;

use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::tool::{Effect, ToolCall, reply};
use crate::campaigns::{self, CampaignLinks, NewCampaign, NewChannel, NewChannels};
use crate::model::accounts::Actor;
use crate::model::campaigns::Channel;
use crate::model::links::Link;
use crate::{Duan, Result};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Create {
    name: String,
    /// The web page to which every channel leads.
    url: String,
    channels: Vec<WantedChannel>,
    /// Adds a click id to each visit, against which the site can report sign-ups and sales.
    track_conversions: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(inline)]
struct WantedChannel {
    /// Its `utm_source`, such as `newsletter`, `instagram`, `wechat` or `poster`.
    source: String,
    /// Its `utm_medium`. A well-known source has a default.
    medium: Option<String>,
    /// Tells apart two links of one source.
    content: Option<String>,
    /// Generated unless given.
    slug: Option<String>,
}

impl ToolCall for Create {
    const NAME: &str = "create_campaign";
    const DESCRIPTION: &str = "Create a campaign: one short link with UTM values for each channel \
        on which a page is shared, so that they can be compared.";
    const EFFECT: Effect = Effect::Adds;

    async fn run(self, duan: &Arc<Duan>, actor: Actor) -> Result<CallToolResult> {
        let to_channel = |wanted: WantedChannel| NewChannel {
            channel: Channel {
                source: wanted.source,
                medium: wanted.medium.unwrap_or_default(),
                content: wanted.content.unwrap_or_default(),
            },
            slug: wanted.slug,
        };
        let request = NewCampaign {
            name: self.name,
            url: self.url,
            tracks_conversions: self.track_conversions,
            channels: NewChannels {
                channels: self.channels.into_iter().map(to_channel).collect(),
                ..NewChannels::default()
            },
            ..NewCampaign::default()
        };
        let CampaignLinks { campaign, links } = campaigns::create(duan, actor, request).await?;
        let to_json = |link: &Link| {
            json!({
                "title": link.content.title,
                "short_url": duan.short_url(link),
                "url": link.content.destination.as_str(),
            })
        };
        let links: Vec<Value> = links.iter().map(to_json).collect();
        Ok(reply(
            json!({"id": campaign.id, "name": campaign.name, "links": links}),
        ))
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct List {
    /// The `next` of the page before.
    cursor: String,
}

impl ToolCall for List {
    const NAME: &str = "list_campaigns";
    const DESCRIPTION: &str = "List campaigns, newest first. Give one's id to get_statistics for \
        its channels and their links.";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, duan: &Arc<Duan>, actor: Actor) -> Result<CallToolResult> {
        let page = campaigns::list(duan, actor, &self.cursor)
            .await?
            .map(|summary| {
                let campaign = summary.campaign;
                json!({
                    "id": campaign.id,
                    "name": campaign.name,
                    "url": campaign.url,
                    "links": summary.links,
                    "clicks": summary.clicks,
                })
            });
        Ok(reply(json!({"campaigns": page.items, "next": page.next})))
    }
}
