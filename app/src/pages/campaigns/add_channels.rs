//! The dialog that makes links for further channels of a campaign.

use duan_core::model::campaigns::{Campaign, Channel};
use duan_core::model::links::readable_url::readable;
use duan_core::{Error, campaigns};
use leptos::prelude::*;

use super::ViewerAndCampaign;
use super::channel_fields::{ChannelChoice, Offer};
use crate::components::{Dialog, DialogButtons, FormAlert, PostForm, Section};
use crate::web::text::t;
use crate::web::{Fields, Flash, PageResult, SignedIn, routes};

pub async fn show(ViewerAndCampaign(viewer, campaign): ViewerAndCampaign) -> PageResult {
    viewer.actor.check_editor()?;
    render_dialog(&viewer, campaign, ChannelChoice::default(), None).await
}

pub async fn submit(
    ViewerAndCampaign(viewer, campaign): ViewerAndCampaign,
    fields: Fields,
) -> PageResult {
    viewer.actor.check_editor()?;
    let choice = ChannelChoice::read(&fields)?;
    if !fields.get("intent").is_empty() {
        return render_dialog(&viewer, campaign, choice, None).await;
    }
    match campaigns::add_channels(
        &viewer.duan,
        viewer.actor,
        campaign.id,
        choice.to_request(&viewer),
    )
    .await
    {
        Ok(links) => {
            let route = routes::with_id(routes::CAMPAIGN_LINKS, campaign.id);
            Ok(viewer.redirect_with_flash(&route, Flash::ChannelsAdded(links.len())))
        }
        // The form has no field for the campaign's URL, which the site's policy may have come to refuse.
        Err(error) if error.field() == Some("url") => {
            render_dialog(
                &viewer,
                campaign,
                choice,
                Some(error.with_field("channels")),
            )
            .await
        }
        Err(error) => {
            let error = choice.place_error(error);
            render_dialog(&viewer, campaign, choice, Some(error)).await
        }
    }
}

async fn render_dialog(
    viewer: &SignedIn,
    campaign: Campaign,
    choice: ChannelChoice,
    error: Option<Error>,
) -> PageResult {
    let links = campaigns::find_with_links(&viewer.duan, viewer.actor, campaign.id)
        .await?
        .links;
    let offer = Offer::load(viewer, Channel::of_links(&links)).await?;
    let dialog = move || {
        let back = routes::with_id(routes::CAMPAIGN_LINKS, campaign.id);
        view! {
            <Dialog title=t!("add-channels") section=Section::Campaigns back=back.clone() is_wide=true>
                <PostForm
                    route=routes::with_id(routes::ADD_CHANNELS, campaign.id)
                    class="stack"
                    has_preview=true
                >
                    // The Enter key presses a form's first button. This hidden one makes it save.
                    <button hidden></button>
                    <FormAlert />
                    <p class="muted few-lines">{t!("add-channels-intro", url = readable(&campaign.url))}</p>
                    {choice.render(&offer)}
                    <DialogButtons back><button class="primary">{t!("make-links")}</button></DialogButtons>
                </PostForm>
            </Dialog>
        }
    };
    viewer.show_form(error, dialog).await
}
