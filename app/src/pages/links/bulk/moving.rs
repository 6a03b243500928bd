//! Moving the selected links to another workspace.

use duan_core::Error;
use duan_core::model::accounts::{Role, Workspace};
use duan_core::model::links::Link;
use duan_core::model::links::job::BulkChange;
use leptos::prelude::*;
use serde::Deserialize;

use super::selection::{Selected, SelectedLinks, SelectionForm};
use crate::components::{Choice, Dialog, DialogButtons, FormAlert, PostForm, Select};
use crate::web::routes;
use crate::web::text::{self, t};
use crate::web::{Fields, PageResult, Query, SignedIn, Viewer, viewer};

#[derive(Default, Deserialize)]
#[serde(default)]
struct MoveForm {
    /// The id of the workspace to which the links go.
    workspace: String,
}

pub async fn show(viewer: SignedIn, Query(selection): Query<SelectionForm>) -> PageResult {
    let viewer = selection.enter_workspace(viewer).await?;
    viewer.actor.check_owner()?;
    render_dialog(&viewer, &selection, MoveForm::default(), None).await
}

/// Moves the links, or shows the form again with the error.
pub async fn submit(viewer: SignedIn, fields: Fields) -> PageResult {
    let selection: SelectionForm = fields.parse()?;
    let form: MoveForm = fields.parse()?;
    let viewer = selection.enter_workspace(viewer).await?;
    let change = BulkChange::Move {
        to: form.workspace.parse()?,
    };
    match super::apply(&viewer, &selection, change, selection.return_route()).await {
        Ok(response) => Ok(response),
        Err(error) => render_dialog(&viewer, &selection, form, Some(error)).await,
    }
}

async fn render_dialog(
    viewer: &SignedIn,
    selection: &SelectionForm,
    form: MoveForm,
    error: Option<Error>,
) -> PageResult {
    let selected = selection.load(viewer).await?;
    viewer
        .show_form(error, move || view! { <MoveDialog selected form /> })
        .await
}

/// Returns the workspaces to which the viewer may move links from the current one. They must own the
/// current one, and be at least an editor in the other.
fn targets(viewer: &Viewer) -> impl Iterator<Item = &Workspace> {
    let is_owner = viewer.has_role(Role::Owner);
    let current_id = viewer.workspace_id();
    let is_target = move |workspace: &&Workspace| {
        Some(workspace.id) != current_id && workspace.role >= Role::Editor
    };
    viewer
        .workspaces
        .iter()
        .filter(move |workspace| is_owner && is_target(workspace))
}

pub fn may_move(viewer: &Viewer) -> bool {
    targets(viewer).next().is_some()
}

#[component]
fn MoveDialog(selected: Selected, form: MoveForm) -> impl IntoView {
    let back = selected.form.return_route().to_owned();
    let choices = targets(&viewer())
        .map(|workspace| Choice::new(&workspace.id.to_string(), text::workspace(workspace)))
        .collect();
    let has_results =
        |link: &Link| link.content.campaign.is_some() || link.content.options.track_conversions;
    // Of the links that match a filter, only the first few are known.
    let may_have_results =
        selected.links.iter().any(has_results) || selected.count > selected.links.len();
    let warning =
        may_have_results.then(|| view! { <p class="notice warning">{t!("move-warning")}</p> });
    view! {
        <Dialog title=t!("move-title", count = selected.count) back=back.clone()>
            <PostForm route=routes::MOVE_LINKS class="stack">
                <FormAlert />
                <Select
                    name="workspace"
                    label=t!("move-to")
                    choices
                    value=form.workspace
                    hint=t!("move-hint")
                />
                {warning}
                <SelectedLinks selected />
                <DialogButtons back><button class="primary">{t!("move")}</button></DialogButtons>
            </PostForm>
        </Dialog>
    }
}
