//! Letting a link into a campaign.

use crate::model::campaigns::{CampaignId, MAX_LINKS};
use crate::model::links::{Link, LinkContent};
use crate::store::{self, Connection};
use crate::{Error, Result, message};

/// Puts a link into a campaign, or into none. A newcomer starts to track conversions if the campaign does.
pub(super) fn join(content: &mut LinkContent, campaign: Option<CampaignId>, campaign_tracks: bool) {
    if content.campaign != campaign {
        content.campaign = campaign;
        content.options.track_conversions |= campaign_tracks;
    }
}

/// Checks the campaign of a link that is not stored as a member of it yet.
pub(super) async fn admit(db: &mut Connection, link: &Link) -> Result<()> {
    let Some(id) = link.content.campaign else {
        return Ok(());
    };
    let campaign = store::campaigns::lock(db, link.workspace, id).await?;
    campaign.ok_or_else(|| Error::invalid("campaign", message!("campaign-unknown")))?;
    if store::campaigns::link_ids(db, id).await?.len() >= MAX_LINKS {
        return Err(Error::invalid(
            "campaign",
            message!("campaign-full", limit = MAX_LINKS),
        ));
    }
    Ok(())
}
