//! The dialogs that change and delete a campaign.

use duan_core::Error;
use duan_core::campaigns::{self, CampaignEdit};
use duan_core::model::campaigns::{Campaign, CampaignId};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use super::ViewerAndCampaign;
use crate::components::{
    Checkbox, Dialog, DialogButtons, Field, FormAlert, PostForm, Section, fingerprints_field,
};
use crate::pages::links::Back;
use crate::web::merge::Input;
use crate::web::text::t;
use crate::web::{Checked, Fields, Flash, PageResult, Query, SignedIn, routes};

const INPUTS: &[Input] = &[
    Input::value("name"),
    Input::value("url"),
    Input::checkbox("track_conversions"),
];

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct EditForm {
    name: String,
    url: String,
    track_conversions: Checked,
}

fn to_form(campaign: &Campaign) -> Fields {
    let mut form = Fields::from_struct(&EditForm {
        name: campaign.name.clone(),
        url: campaign.url.clone(),
        track_conversions: Checked(campaign.tracks_conversions),
    });
    form.record_fingerprints(INPUTS);
    form
}

pub async fn show(
    ViewerAndCampaign(viewer, campaign): ViewerAndCampaign,
    Query(back): Query<Back>,
) -> PageResult {
    viewer.actor.check_editor()?;
    let back = back.or(&routes::with_id(routes::CAMPAIGN, campaign.id));
    render_dialog(&viewer, campaign.id, to_form(&campaign), back, None).await
}

/// Saves what the user has changed, and keeps what someone else has changed meanwhile.
pub async fn submit(
    ViewerAndCampaign(viewer, campaign): ViewerAndCampaign,
    mut fields: Fields,
) -> PageResult {
    viewer.actor.check_editor()?;
    let back = fields
        .parse::<Back>()?
        .or(&routes::with_id(routes::CAMPAIGN, campaign.id));
    let change = |stored: &Campaign| {
        fields.merge(&to_form(stored), INPUTS)?;
        let form: EditForm = fields.parse()?;
        Ok(CampaignEdit {
            name: Some(form.name),
            url: Some(form.url),
            // Only a change reaches the links, so that a rename leaves their own settings alone.
            tracks_conversions: Some(form.track_conversions.0)
                .filter(|is_on| *is_on != stored.tracks_conversions),
        })
    };
    match campaigns::edit(&viewer.duan, viewer.actor, campaign.id, change).await {
        Ok(()) => Ok(viewer.redirect_with_flash(&back, Flash::Saved)),
        Err(error) => render_dialog(&viewer, campaign.id, fields, back, Some(error)).await,
    }
}

async fn render_dialog(
    viewer: &SignedIn,
    id: CampaignId,
    fields: Fields,
    back: String,
    error: Option<Error>,
) -> PageResult {
    let form: EditForm = fields.parse()?;
    let dialog = move || {
        fields.provide_conflicts();
        view! {
            <Dialog title=t!("edit-campaign") section=Section::Campaigns back=back.clone()>
                <PostForm route=routes::with_id(routes::EDIT_CAMPAIGN, id) class="stack">
                    <FormAlert />
                    <Field
                        name="name"
                        label=t!("campaign-name")
                        value=form.name
                        hint=t!("campaign-rename-hint")
                        required=true
                        autofocus=true
                    />
                    <Field
                        name="url"
                        label=t!("campaign-url")
                        value=form.url
                        hint=t!("campaign-url-hint")
                        keyboard="url"
                        required=true
                    />
                    <Checkbox
                        name="track_conversions"
                        label=t!("track-conversions")
                        checked=form.track_conversions.0
                        hint=t!("campaign-tracking-hint")
                    />
                    {fingerprints_field(&fields)}
                    <DialogButtons back><button class="primary">{t!("save")}</button></DialogButtons>
                </PostForm>
            </Dialog>
        }
    };
    viewer.show_form(error, dialog).await
}

pub async fn confirm_deleting(
    ViewerAndCampaign(viewer, campaign): ViewerAndCampaign,
    Query(back): Query<Back>,
) -> PageResult {
    viewer.actor.check_editor()?;
    let back = back.or(&routes::with_id(routes::CAMPAIGN, campaign.id));
    let dialog = move || {
        view! {
            <Dialog title=t!("delete-campaign") section=Section::Campaigns back=back.clone()>
                <PostForm route=routes::with_id(routes::DELETE_CAMPAIGN, campaign.id) class="stack">
                    <p>{t!("delete-campaign-warning", name = campaign.name.as_str())}</p>
                    <DialogButtons back>
                        <button class="danger">{t!("delete-campaign")}</button>
                    </DialogButtons>
                </PostForm>
            </Dialog>
        }
    };
    viewer.show(dialog).await
}

pub async fn delete(ViewerAndCampaign(viewer, campaign): ViewerAndCampaign) -> PageResult {
    campaigns::delete(&viewer.duan, viewer.actor, campaign.id).await?;
    Ok(viewer.redirect_with_flash(routes::CAMPAIGNS, Flash::CampaignDeleted(campaign.name)))
}
