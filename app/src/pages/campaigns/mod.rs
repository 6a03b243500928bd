//! The pages on which campaigns are made, compared and shared.

pub mod add_channels;
mod channel_fields;
pub mod edit;
pub mod frame;
pub mod links;
pub mod list;
pub mod new;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use duan_core::campaigns;
use duan_core::model::campaigns::{Campaign, CampaignId};

use crate::components::Choice;
use crate::web::{PageError, SignedIn};

/// Extracts the signed-in viewer, and the campaign of their workspace whose id is in the path.
pub struct ViewerAndCampaign(pub SignedIn, pub Campaign);

impl<S: Send + Sync> FromRequestParts<S> for ViewerAndCampaign {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Response> {
        let viewer = SignedIn::from_request_parts(parts, state).await?;
        let find = async {
            let id = CampaignId::from_request_parts(parts, state).await?;
            campaigns::find(&viewer.duan, viewer.actor, id).await
        };
        match find.await {
            Ok(campaign) => Ok(Self(viewer, campaign)),
            Err(error) => Err(PageError::from(error).into_response()),
        }
    }
}

/// Makes the option of a select that chooses this campaign.
pub fn to_choice(campaign: &Campaign) -> Choice {
    Choice::new(&campaign.id.to_string(), campaign.name.clone())
}

/// Reads the value of a select of campaigns, which is empty for none.
pub fn read_choice(value: &str) -> duan_core::Result<Option<CampaignId>> {
    (!value.is_empty()).then(|| value.parse()).transpose()
}
