//! Moves a campaign's URL along with its links when text is replaced in their destinations, so that
//! a channel which is added later does not lead to the old site.

use crate::model::accounts::WorkspaceId;
use crate::model::campaigns::{CampaignId, Channel};
use crate::model::links::{LinkContent, Utm};
use crate::{Duan, Result, store};

/// A campaign's link has moved from one page to another. The URLs have no channel's parameters.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PageMove {
    campaign: CampaignId,
    from: String,
    to: String,
}

impl PageMove {
    /// Returns `None` unless the edit gives a campaign's link another web page.
    pub fn of_edit(old: &LinkContent, new: &LinkContent) -> Option<Self> {
        let campaign = new.campaign?;
        let from = page_of(old.destination.as_str());
        let to = page_of(new.destination.as_str());
        (from != to && Utm::applies_to(&to)).then_some(Self { campaign, from, to })
    }

    /// Gives the campaign the new page, if it has the old one and none of its links still does.
    ///
    /// This has a transaction of its own, because a campaign must be locked before its links.
    pub async fn follow(&self, duan: &Duan, workspace: WorkspaceId) -> Result<()> {
        let mut db = duan.store.write().await?;
        let campaign = store::campaigns::lock(&mut db, workspace, self.campaign).await?;
        let Some(mut campaign) = campaign.filter(|campaign| page_of(&campaign.url) == self.from)
        else {
            return Ok(());
        };
        let ids = store::campaigns::link_ids(&mut db, self.campaign).await?;
        for link in store::links::find(&mut db, workspace, &ids).await? {
            if link.trashed_at.is_none() && page_of(link.content.destination.as_str()) == self.from
            {
                return Ok(());
            }
        }
        campaign.url.clone_from(&self.to);
        store::campaigns::update(&mut db, &campaign).await?;
        Ok(db.commit().await?)
    }
}

/// Removes the parameters that each channel sets for itself.
fn page_of(url: &str) -> String {
    Channel::default().utm("").apply_to_url(url)
}
