//! Creating the links of a campaign's channels, all of them or none.

use super::defaults::Defaults;
use super::draft::{Draft, NewLink};
use super::insert::{Attempt, AttemptResult, insert_in_savepoint, lock_domains, register_inserted};
use super::quota::Quota;
use crate::cache::Changes;
use crate::i18n::Language;
use crate::model::accounts::Actor;
use crate::model::campaigns::{Campaign, CampaignId, Channel};
use crate::model::links::Link;
use crate::store::Connection;
use crate::{Duan, Error, Result, store};

/// The link that a channel is to get.
pub(crate) struct ChannelLink {
    pub channel: Channel,
    pub link: NewLink,
}

/// The campaign that the links go into.
#[derive(Clone, Copy)]
pub(crate) enum TargetCampaign<'a> {
    /// It is stored along with the links.
    New(&'a Campaign),
    Stored(CampaignId),
}

/// The outcome of [`create_channel_links`].
pub(crate) struct CreatedChannels {
    pub campaign: CampaignId,
    pub links: Vec<Link>,
}

/// Creates the links in one transaction. An error about one's slug names `channels[index].slug`.
pub(crate) async fn create_channel_links(
    duan: &Duan,
    actor: Actor,
    target: TargetCampaign<'_>,
    requests: Vec<ChannelLink>,
) -> Result<CreatedChannels> {
    actor.check_editor()?;
    let site = duan.site();
    let defaults = Defaults::load(duan, &site, actor.workspace).await?;
    let mut drafts = Vec::new();
    let mut channels = Vec::new();
    for (index, ChannelLink { channel, link }) in requests.into_iter().enumerate() {
        let draft = Draft::validate(duan, &site, actor.workspace, &defaults, index, link).await;
        drafts.push(draft.map_err(|error| name_channel(error, index))?);
        channels.push(channel);
    }

    // The loop runs again if a generated code was taken, or a concurrent request used the quota.
    loop {
        let quota = Quota::for_actor(duan, actor);
        if let Some(allowance) = quota.load_allowance(duan).await?
            && allowance.remaining < drafts.len() as i64
        {
            return Err(allowance.refusal);
        }
        let mut attempts = Vec::new();
        for draft in drafts {
            attempts.push(Attempt::new(duan, &site, actor, draft).await?);
        }
        duan.links.issuer.link_ids.advance_to_clock(duan).await?;
        if let Some(created) =
            try_insert(duan, actor, &quota, target, &channels, &mut attempts).await?
        {
            return Ok(created);
        }
        drafts = attempts.into_iter().map(|attempt| attempt.draft).collect();
    }
}

/// Runs the transaction. Returns `None` if it was rolled back and is to be tried again.
async fn try_insert(
    duan: &Duan,
    actor: Actor,
    quota: &Quota,
    target: TargetCampaign<'_>,
    channels: &[Channel],
    attempts: &mut [Attempt],
) -> Result<Option<CreatedChannels>> {
    let site = duan.site();
    let mut db = duan.store.write().await?;
    store::links::lock_slugs(&mut db).await?;
    lock_domains(&mut db, attempts).await?;
    let campaign = match target {
        TargetCampaign::New(campaign) => store::campaigns::insert(&mut db, campaign).await?,
        TargetCampaign::Stored(id) => {
            check_still_missing(&mut db, actor, id, channels).await?;
            id
        }
    };

    let mut changes = Changes::default();
    let mut links = Vec::new();
    for attempt in attempts.iter_mut() {
        attempt.link.content.campaign = Some(campaign);
        match insert_in_savepoint(&site, &mut db, attempt, &mut changes).await? {
            AttemptResult::Inserted(link) => links.push(link),
            AttemptResult::Refused(error) => return Err(name_channel(error, attempt.draft.index)),
            AttemptResult::Reused(_) | AttemptResult::Retry => return Ok(None),
        }
    }
    let results: Vec<_> = links.iter().cloned().map(AttemptResult::Inserted).collect();
    let count = register_inserted(duan, &mut db, actor, attempts, &results).await?;
    if !quota.try_consume(&mut db, count).await? {
        return Ok(None);
    }
    for channel in channels
        .iter()
        .filter(|channel| !channel.is_preset() || !channel.content.is_empty())
    {
        store::campaigns::remember_channel(&mut db, actor.workspace, channel, duan.now()).await?;
    }
    changes.commit(duan, db).await?;
    Ok(Some(CreatedChannels { campaign, links }))
}

/// Locks the campaign, and fails if a concurrent request has given it one of the channels.
async fn check_still_missing(
    db: &mut Connection,
    actor: Actor,
    id: CampaignId,
    channels: &[Channel],
) -> Result<()> {
    store::campaigns::lock(db, actor.workspace, id)
        .await?
        .ok_or_else(Error::not_found)?;
    let ids = store::campaigns::link_ids(db, id).await?;
    let taken = Channel::of_links(&store::links::find(db, actor.workspace, &ids).await?);
    match channels.iter().position(|channel| taken.contains(channel)) {
        Some(index) => Err(channels[index].repeated_error(index, Language::default())),
        None => Ok(()),
    }
}

fn name_channel(error: Error, index: usize) -> Error {
    match error.field() {
        Some("slug") => error.with_field(&format!("channels[{index}].slug")),
        Some("campaign") => error.with_field("channels"),
        _ => error,
    }
}
