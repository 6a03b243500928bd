//! The operations on campaigns. Its submodules record conversions, and mail weekly summaries.

pub mod conversions;
pub mod weekly;

use crate::i18n::Language;
use crate::links::{self, ChannelLink, LinkPatch, NewLink, TargetCampaign};
use crate::model::accounts::Actor;
use crate::model::campaigns::{
    self, Campaign, CampaignId, CampaignSummary, Channel, KnownValues, MAX_LINKS, channel,
};
use crate::model::clicks::Subject;
use crate::model::links::{Destination, Link, Utm};
use crate::model::paging::{IdWindow, Paged};
use crate::model::webhook::Event;
use crate::{Duan, Error, Result, message, store, webhooks};

/// Forms offer this many of a workspace's newest campaigns.
const MAX_OFFERED_CAMPAIGNS: i64 = 1000;
const MAX_OFFERED_CHANNELS: i64 = 24;

/// A request for a new campaign, as the user gave it.
#[derive(Clone, Default)]
pub struct NewCampaign {
    pub name: String,
    pub url: String,
    /// If this is blank, it is made from the name.
    pub utm_campaign: String,
    /// `None` means the workspace's default.
    pub tracks_conversions: Option<bool>,
    pub channels: NewChannels,
}

/// The channels that are to get links.
#[derive(Clone, Default)]
pub struct NewChannels {
    pub channels: Vec<NewChannel>,
    /// The host of the short links. `None` means the workspace's default domain.
    pub domain: Option<String>,
    /// The language of the links' titles.
    pub language: Language,
}

#[derive(Clone, Default)]
pub struct NewChannel {
    pub channel: Channel,
    /// Without one, a code is generated.
    pub slug: Option<String>,
}

/// Changes to a campaign. A field that is `None` stays as it is.
#[derive(Default)]
pub struct CampaignEdit {
    pub name: Option<String>,
    /// Where further channels lead. Existing links stay as they are.
    pub url: Option<String>,
    /// This is set on all of the campaign's links too.
    pub tracks_conversions: Option<bool>,
}

/// A campaign with its links, in order of id.
#[derive(Clone)]
pub struct CampaignLinks {
    pub campaign: Campaign,
    pub links: Vec<Link>,
}

/// Creates a campaign with a link for each channel, or nothing at all.
pub async fn create(duan: &Duan, actor: Actor, request: NewCampaign) -> Result<CampaignLinks> {
    actor.check_editor()?;
    let url = parse_url(duan, &request.url)?;
    let name = campaigns::parse_name(&request.name)?;
    let utm_campaign = match channel::parse_value("utm_campaign", &request.utm_campaign)? {
        typed if typed.is_empty() => campaigns::utm_campaign_for(&name),
        typed => typed,
    };
    let tracks_conversions = match request.tracks_conversions {
        Some(is_on) => is_on,
        None => {
            store::accounts::workspaces::tracks_conversions(
                &mut duan.store.read().await?,
                actor.workspace,
            )
            .await?
        }
    };
    let mut campaign = Campaign {
        id: CampaignId(0),
        workspace: actor.workspace,
        name,
        url,
        utm_campaign,
        tracks_conversions,
        created_at: duan.now(),
    };
    let requests = plan_links(&campaign, &[], request.channels)?;
    let created =
        links::create_channel_links(duan, actor, TargetCampaign::New(&campaign), requests).await?;
    campaign.id = created.campaign;
    Ok(CampaignLinks {
        campaign,
        links: created.links,
    })
}

/// Adds a link for each channel, or for none. Returns the new links.
pub async fn add_channels(
    duan: &Duan,
    actor: Actor,
    id: CampaignId,
    channels: NewChannels,
) -> Result<Vec<Link>> {
    let CampaignLinks { campaign, links } = find_with_links(duan, actor, id).await?;
    actor.check_editor()?;
    if channels.channels.is_empty() {
        return Err(Error::invalid("channels", message!("channels-missing")));
    }
    let requests = plan_links(&campaign, &links, channels)?;
    let created =
        links::create_channel_links(duan, actor, TargetCampaign::Stored(id), requests).await?;
    Ok(created.links)
}

fn plan_links(
    campaign: &Campaign,
    existing: &[Link],
    request: NewChannels,
) -> Result<Vec<ChannelLink>> {
    if existing.len() + request.channels.len() > MAX_LINKS {
        return Err(Error::invalid(
            "channels",
            message!("campaign-full", limit = MAX_LINKS),
        ));
    }
    let mut taken = Channel::of_links(existing);
    let mut planned = Vec::new();
    for (index, NewChannel { channel, slug }) in request.channels.into_iter().enumerate() {
        let field = format!("channels[{index}]");
        let channel = Channel::parse(&field, &channel)?;
        let name = channel.name(request.language);
        if taken.contains(&channel) {
            return Err(channel.repeated_error(index, request.language));
        }
        taken.push(channel.clone());
        let link = NewLink {
            url: campaign.url.clone(),
            domain: request.domain.clone(),
            slug,
            patch: LinkPatch {
                title: Some(Some(format!("{} · {name}", campaign.name))),
                track_conversions: Some(campaign.tracks_conversions),
                utm: channel.utm(&campaign.utm_campaign),
                ..LinkPatch::default()
            },
            separate: true,
            ..NewLink::default()
        };
        planned.push(ChannelLink { channel, link });
    }
    Ok(planned)
}

/// Accepts a web page only, since a mail program or an app would mistake UTM parameters for its own.
fn parse_url(duan: &Duan, typed: &str) -> Result<String> {
    let url = Destination::parse(typed)?.as_str().to_owned();
    if !Utm::applies_to(&url) {
        return Err(Error::invalid("url", message!("campaign-needs-web-url")));
    }
    duan.site().policy.check_host("url", &url)?;
    Ok(url)
}

pub async fn find(duan: &Duan, actor: Actor, id: CampaignId) -> Result<Campaign> {
    let campaign =
        store::campaigns::find(&mut duan.store.read().await?, actor.workspace, id).await?;
    campaign.ok_or_else(Error::not_found)
}

/// Finds a campaign with all of its links, even those in the trash.
pub async fn find_with_links(duan: &Duan, actor: Actor, id: CampaignId) -> Result<CampaignLinks> {
    let campaign = find(duan, actor, id).await?;
    let mut db = duan.store.read().await?;
    let ids = store::campaigns::link_ids(&mut db, id).await?;
    let links = store::links::find(&mut db, actor.workspace, &ids).await?;
    Ok(CampaignLinks { campaign, links })
}

/// Returns a page of the workspace's campaigns, newest first.
pub async fn list(duan: &Duan, actor: Actor, cursor: &str) -> Result<Paged<CampaignSummary>> {
    let window = IdWindow::from_cursor(cursor)?;
    let mut db = duan.store.read().await?;
    let mut summaries = Vec::new();
    for campaign in store::campaigns::list(&mut db, actor.workspace, window, IdWindow::ROWS).await?
    {
        let totals =
            store::clicks::totals::for_subject(&mut db, &Subject::of_campaign(&campaign)).await?;
        summaries.push(CampaignSummary {
            campaign,
            links: totals.links,
            clicks: totals.counts.clicks,
        });
    }
    Ok(Paged::from_rows(summaries, |summary| summary.campaign.id.0))
}

/// Returns the campaigns that a form offers to join, newest first.
pub async fn newest(duan: &Duan, actor: Actor) -> Result<Vec<Campaign>> {
    let window = IdWindow::from_cursor("")?;
    let mut db = duan.store.read().await?;
    Ok(store::campaigns::list(&mut db, actor.workspace, window, MAX_OFFERED_CAMPAIGNS).await?)
}

/// Changes a campaign. `change` gets it as it is stored, while nobody else can change it.
pub async fn edit(
    duan: &Duan,
    actor: Actor,
    id: CampaignId,
    change: impl FnOnce(&Campaign) -> Result<CampaignEdit>,
) -> Result<()> {
    let mut db = duan.store.write().await?;
    let mut campaign = store::campaigns::lock(&mut db, actor.workspace, id)
        .await?
        .ok_or_else(Error::not_found)?;
    actor.check_editor()?;
    let edit = change(&campaign)?;
    if let Some(name) = edit.name {
        campaign.name = campaigns::parse_name(&name)?;
    }
    if let Some(url) = edit.url.filter(|url| *url != campaign.url) {
        campaign.url = parse_url(duan, &url)?;
    }
    campaign.tracks_conversions = edit
        .tracks_conversions
        .unwrap_or(campaign.tracks_conversions);
    store::campaigns::update(&mut db, &campaign).await?;
    let Some(is_on) = edit.tracks_conversions else {
        return Ok(db.commit().await?);
    };
    let ids = store::campaigns::link_ids(&mut db, id).await?;
    links::commit_with_tracking(duan, db, actor, &ids, is_on).await
}

/// Deletes a campaign and its shared report. Its links stay as they are, with their statistics.
pub async fn delete(duan: &Duan, actor: Actor, id: CampaignId) -> Result<()> {
    let mut db = duan.store.write().await?;
    store::campaigns::lock(&mut db, actor.workspace, id)
        .await?
        .ok_or_else(Error::not_found)?;
    actor.check_editor()?;
    let ids = store::campaigns::link_ids(&mut db, id).await?;
    store::campaigns::release_links(&mut db, id).await?;
    webhooks::queue_link_events(duan, &mut db, Some(actor.workspace), Event::Changed, &ids).await?;
    store::campaigns::delete(&mut db, id).await?;
    Ok(db.commit().await?)
}

/// Returns the channels beyond the presets that the workspace has used, the last used first.
pub async fn own_channels(duan: &Duan, actor: Actor) -> Result<Vec<Channel>> {
    let mut db = duan.store.read().await?;
    Ok(store::campaigns::own_channels(&mut db, actor.workspace, MAX_OFFERED_CHANNELS).await?)
}

/// Collects the UTM values of the workspace's newest links, its campaigns and its own channels.
pub async fn known_values(duan: &Duan, actor: Actor) -> Result<KnownValues> {
    let urls =
        store::campaigns::recent_utm_urls(&mut duan.store.read().await?, actor.workspace).await?;
    let mut known = KnownValues::default();
    for url in urls.lines() {
        known.add(&Utm::from_url(url));
    }
    for campaign in newest(duan, actor).await? {
        known.add(&Channel::default().utm(&campaign.utm_campaign));
    }
    for channel in own_channels(duan, actor).await? {
        known.add(&channel.utm(""));
    }
    Ok(known)
}
