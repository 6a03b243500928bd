//! Letting a link into a campaign.

use crate::model::campaigns::MAX_LINKS;
use crate::model::links::Link;
use crate::store::{self, Connection};
use crate::{Error, Result, message};

/// Checks the campaign of a link that is not stored as a member of it yet. If the campaign tracks
/// conversions, the link starts to.
pub(super) async fn admit(db: &mut Connection, link: &mut Link) -> Result<()> {
    let Some(id) = link.content.campaign else {
        return Ok(());
    };
    let campaign = store::campaigns::lock(db, link.workspace, id).await?;
    let campaign =
        campaign.ok_or_else(|| Error::invalid("campaign", message!("campaign-unknown")))?;
    if store::campaigns::link_ids(db, id).await?.len() >= MAX_LINKS {
        return Err(Error::invalid(
            "campaign",
            message!("campaign-full", limit = MAX_LINKS),
        ));
    }
    link.content.options.track_conversions |= campaign.tracks_conversions;
    Ok(())
}
