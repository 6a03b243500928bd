//! Putting the selected links into a campaign, or taking them out of theirs.

use duan_core::model::campaigns::{Campaign, MAX_LINKS};
use duan_core::model::links::job::BulkChange;
use duan_core::{Error, campaigns, message};
use leptos::prelude::*;

use super::selection::{Selected, SelectedLinks, SelectionForm};
use crate::components::{Choice, Dialog, DialogButtons, FormAlert, PostForm, Select};
use crate::pages::campaigns::{read_choice, to_choice};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Fields, PageResult, Query, SignedIn};

pub async fn show(viewer: SignedIn, Query(selection): Query<SelectionForm>) -> PageResult {
    let viewer = selection.enter_workspace(viewer).await?;
    viewer.actor.check_editor()?;
    render_dialog(&viewer, &selection, None, None).await
}

pub async fn submit(viewer: SignedIn, fields: Fields) -> PageResult {
    let selection: SelectionForm = fields.parse()?;
    let viewer = selection.enter_workspace(viewer).await?;
    viewer.actor.check_editor()?;
    let campaign = read_choice(fields.get("campaign"))?;
    // A job would fill the campaign with some of the links, and then fail.
    let outcome = if campaign.is_some() && selection.load(&viewer).await?.count > MAX_LINKS {
        Err(Error::invalid(
            "campaign",
            message!("campaign-full", limit = MAX_LINKS),
        ))
    } else {
        super::apply(
            &viewer,
            &selection,
            BulkChange::Campaign(campaign),
            selection.return_route(),
        )
        .await
    };
    match outcome {
        Ok(response) => Ok(response),
        Err(error) => {
            render_dialog(
                &viewer,
                &selection,
                Some(fields.value("campaign")),
                Some(error),
            )
            .await
        }
    }
}

async fn render_dialog(
    viewer: &SignedIn,
    selection: &SelectionForm,
    chosen: Option<String>,
    error: Option<Error>,
) -> PageResult {
    let selected = selection.load(viewer).await?;
    let campaigns = campaigns::newest(&viewer.duan, viewer.actor).await?;
    viewer
        .show_form(
            error,
            move || view! { <AssignDialog selected campaigns chosen /> },
        )
        .await
}

#[component]
fn AssignDialog(
    selected: Selected,
    campaigns: Vec<Campaign>,
    chosen: Option<String>,
) -> impl IntoView {
    let back = selected.form.return_route().to_owned();
    let mut choices: Vec<Choice> = campaigns.iter().map(to_choice).collect();
    choices.push(Choice::new("", t!("none")));
    let value = chosen.unwrap_or_else(|| choices[0].value.clone());
    let advice = campaigns.is_empty().then(|| {
        view! {
            <p class="notice">
                {t!("no-campaigns")}
                " · "
                <a href=href(routes::NEW_CAMPAIGN)>{t!("new-campaign")}</a>
            </p>
        }
    });
    view! {
        <Dialog title=t!("assign-title", count = selected.count) back=back.clone()>
            <PostForm route=routes::ASSIGN_LINKS class="stack">
                <FormAlert />
                {advice}
                <Select name="campaign" label=t!("campaign") choices value hint=t!("campaign-join-hint") />
                <SelectedLinks selected />
                <DialogButtons back><button class="primary">{t!("save")}</button></DialogButtons>
            </PostForm>
        </Dialog>
    }
}
