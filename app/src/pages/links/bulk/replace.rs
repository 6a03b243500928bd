//! The dialog that asks what to replace in the selected links' destinations. It starts a dry run,
//! whose [page](super::job) is the preview.

use axum::response::Response;
use duan_core::model::links::job::Replacement;
use duan_core::{Error, Result, links};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use super::selection::{Selected, SelectedLinks, SelectionForm};
use crate::components::{Dialog, DialogButtons, Field, FormAlert, PostForm};
use crate::web::routes;
use crate::web::text::t;
use crate::web::{Fields, PageResult, Query, SignedIn};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ReplaceForm {
    pub find: String,
    pub replace: String,
}

pub async fn show(
    viewer: SignedIn,
    Query(selection): Query<SelectionForm>,
    Query(form): Query<ReplaceForm>,
) -> PageResult {
    let viewer = selection.enter_workspace(viewer).await?;
    viewer.actor.check_editor()?;
    render_dialog(&viewer, &selection, form, None).await
}

pub async fn submit(viewer: SignedIn, fields: Fields) -> PageResult {
    let selection: SelectionForm = fields.parse()?;
    let form: ReplaceForm = fields.parse()?;
    let viewer = selection.enter_workspace(viewer).await?;
    match start_dry_run(&viewer, &selection, &form).await {
        Ok(response) => Ok(response),
        Err(error) => render_dialog(&viewer, &selection, form, Some(error)).await,
    }
}

async fn start_dry_run(
    viewer: &SignedIn,
    selection: &SelectionForm,
    form: &ReplaceForm,
) -> Result<Response> {
    // A URL has no spaces, but one that is pasted often comes with them.
    let replacement = Replacement {
        find: form.find.trim().to_owned(),
        replace: form.replace.trim().to_owned(),
        is_dry_run: true,
    };
    let links = selection.selection()?;
    let job = links::jobs::replace(
        &viewer.duan,
        viewer.actor,
        viewer.language,
        links,
        replacement,
    )
    .await?;
    Ok(super::job::respond(viewer, &job, selection.return_route()))
}

async fn render_dialog(
    viewer: &SignedIn,
    selection: &SelectionForm,
    form: ReplaceForm,
    error: Option<Error>,
) -> PageResult {
    let selected = selection.load(viewer).await?;
    viewer
        .show_form(error, move || view! { <ReplaceDialog selected form /> })
        .await
}

#[component]
fn ReplaceDialog(selected: Selected, form: ReplaceForm) -> impl IntoView {
    let back = selected.form.return_route().to_owned();
    view! {
        <Dialog title=t!("replace-title", count = selected.count) back=back.clone()>
            <PostForm route=routes::REPLACE_IN_LINKS class="stack">
                <p class="muted">{t!("replace-intro")}</p>
                <FormAlert />
                <Field
                    name="find"
                    label=t!("replace-find")
                    value=form.find
                    placeholder="https://old.example.com/".to_owned()
                    keyboard="url"
                    required=true
                    autofocus=true
                />
                <Field
                    name="replace"
                    label=t!("replace-with")
                    value=form.replace
                    placeholder="https://example.com/".to_owned()
                    keyboard="url"
                />
                <SelectedLinks selected />
                <DialogButtons back><button class="primary">{t!("replace-preview")}</button></DialogButtons>
            </PostForm>
        </Dialog>
    }
}
