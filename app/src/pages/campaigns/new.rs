//! The dialog that makes a campaign with a link for each of its channels.

use duan_core::campaigns::{self, NewCampaign};
use duan_core::model::campaigns::{Campaign, Channel, utm_campaign_for};
use duan_core::{Error, message};
use leptos::prelude::*;
use serde::Deserialize;

use super::channel_fields::{ChannelChoice, Offer};
use crate::components::{
    Checkbox, Dialog, DialogButtons, Field, FormAlert, PostForm, Section, UtmField,
};
use crate::web::text::t;
use crate::web::{Checked, Fields, Flash, PageResult, SignedIn, routes};

#[derive(Default, Deserialize)]
#[serde(default)]
struct CampaignForm {
    /// Which button was pressed. The one that saves posts nothing here.
    intent: String,
    name: String,
    url: String,
    utm_campaign: String,
    track_conversions: Checked,
}

pub async fn show(viewer: SignedIn) -> PageResult {
    viewer.actor.check_editor()?;
    let form = CampaignForm {
        track_conversions: Checked(viewer.tracks_conversions()),
        ..CampaignForm::default()
    };
    render_dialog(&viewer, form, ChannelChoice::default(), None).await
}

/// Makes the campaign and leads to its links, or shows the form again.
pub async fn submit(viewer: SignedIn, fields: Fields) -> PageResult {
    viewer.actor.check_editor()?;
    let form: CampaignForm = fields.parse()?;
    let choice = ChannelChoice::read(&fields)?;
    if !form.intent.is_empty() {
        return render_dialog(&viewer, form, choice, None).await;
    }
    // Two campaigns of one name could not be told apart where a link is to join one.
    let is_same_name =
        |campaign: &Campaign| campaign.name.to_lowercase() == form.name.trim().to_lowercase();
    if campaigns::newest(&viewer.duan, viewer.actor)
        .await?
        .iter()
        .any(is_same_name)
    {
        let error = Error::invalid("name", message!("campaign-name-taken"));
        return render_dialog(&viewer, form, choice, Some(error)).await;
    }
    let request = NewCampaign {
        name: form.name.clone(),
        url: form.url.clone(),
        utm_campaign: form.utm_campaign.clone(),
        tracks_conversions: Some(form.track_conversions.0),
        channels: choice.to_request(&viewer),
    };
    match campaigns::create(&viewer.duan, viewer.actor, request).await {
        Ok(created) => {
            let route = routes::with_id(routes::CAMPAIGN_LINKS, created.campaign.id);
            Ok(viewer.redirect_with_flash(&route, Flash::ChannelsAdded(created.links.len())))
        }
        Err(error) => {
            let error = choice.place_error(error);
            render_dialog(&viewer, form, choice, Some(error)).await
        }
    }
}

async fn render_dialog(
    viewer: &SignedIn,
    form: CampaignForm,
    choice: ChannelChoice,
    error: Option<Error>,
) -> PageResult {
    let offer = Offer::load(viewer, Vec::new()).await?;
    viewer
        .show_form(error, move || view! { <NewDialog form choice offer /> })
        .await
}

#[component]
fn NewDialog(form: CampaignForm, choice: ChannelChoice, offer: Offer) -> impl IntoView {
    let utm_campaign = match Channel::spell(&form.utm_campaign) {
        typed if typed.is_empty() => utm_campaign_for(&form.name),
        typed => typed,
    };
    let near_miss = offer
        .known
        .near_miss("utm_campaign", &utm_campaign)
        .map(str::to_owned);
    view! {
        <Dialog title=t!("new-campaign") section=Section::Campaigns back=routes::CAMPAIGNS is_wide=true>
            <PostForm route=routes::NEW_CAMPAIGN class="stack" has_preview=true>
                // The Enter key presses a form's first button. This hidden one makes it save.
                <button hidden></button>
                <FormAlert />
                <div class="channel-row">
                    <Field
                        name="url"
                        label=t!("destination")
                        value=form.url
                        placeholder="https://example.com/".to_owned()
                        keyboard="url"
                        required=true
                        autofocus=true
                    />
                    <Field name="name" label=t!("campaign-name") value=form.name required=true />
                    <UtmField
                        name="utm_campaign"
                        parameter="utm_campaign"
                        label=t!("campaign-utm")
                        value=form.utm_campaign
                        near_miss
                        hint=t!("campaign-utm-hint")
                    />
                </div>
                {choice.render(&offer)}
                <Checkbox
                    name="track_conversions"
                    label=t!("track-conversions")
                    checked=form.track_conversions.0
                    hint=t!("track-conversions-hint")
                />
                <DialogButtons back=routes::CAMPAIGNS>
                    <button class="primary">{t!("create-campaign")}</button>
                </DialogButtons>
            </PostForm>
        </Dialog>
    }
}
