//! Moving the selected links to another workspace.

use duan_core::model::accounts::Role;
use duan_core::model::links::Link;
use duan_core::{Error, links};
use leptos::prelude::*;

use super::selection::{ConfirmOrCancel, SelectedLinks, SelectionForm};
use crate::components::{Choice, Dashboard, FormAlert, PostForm, Section, Select};
use crate::web::routes;
use crate::web::text::{self, t};
use crate::web::{Flash, Form, PageResult, Query, SignedIn, viewer};

/// Shows the form that asks for the target workspace.
pub async fn show(viewer: SignedIn, Query(form): Query<SelectionForm>) -> PageResult {
    let viewer = form.enter_workspace(viewer).await?;
    viewer.actor.check_owner()?;
    render_page(&viewer, form, None).await
}

/// Moves the links, or shows the form again with the error.
pub async fn submit(viewer: SignedIn, Form(form): Form<SelectionForm>) -> PageResult {
    let viewer = form.enter_workspace(viewer).await?;
    let target = form.workspace.parse()?;
    match links::move_to(&viewer.duan, viewer.actor, &form.ids(), target).await {
        Ok(count) => Ok(viewer.redirect_with_flash(form.return_route(), Flash::Moved { count })),
        Err(error) => render_page(&viewer, form, Some(error)).await,
    }
}

async fn render_page(viewer: &SignedIn, form: SelectionForm, error: Option<Error>) -> PageResult {
    let links = form.load_links(viewer).await?;
    viewer
        .show_form(error, move || view! { <MovePage links form /> })
        .await
}

/// The workspaces to which the viewer may move links from the current one.
///
/// The viewer must own the current workspace, and be at least an editor in the target.
pub fn target_workspaces() -> Vec<Choice> {
    let viewer = viewer();
    if !viewer.has_role(Role::Owner) {
        return Vec::new();
    }
    let current_id = viewer.workspace_id();
    viewer
        .workspaces
        .iter()
        .filter(|workspace| Some(workspace.id) != current_id && workspace.role >= Role::Editor)
        .map(|workspace| Choice {
            value: workspace.id.to_string(),
            label: text::workspace(workspace),
        })
        .collect()
}

#[component]
fn MovePage(links: Vec<Link>, form: SelectionForm) -> impl IntoView {
    let return_route = form.return_route().to_owned();
    view! {
        <Dashboard title=t!("move") section=Section::Links>
            <PostForm route=routes::MOVE_LINKS class="card stack">
                <h1>{t!("move-title", count = links.len())}</h1>
                <FormAlert />
                <SelectedLinks links />
                <div class="wide">
                    <Select
                        name="workspace"
                        label=t!("move-to")
                        choices=target_workspaces()
                        value=form.workspace
                        hint=t!("move-hint")
                    />
                </div>
                <ConfirmOrCancel label=t!("move") class="primary" return_route />
            </PostForm>
        </Dashboard>
    }
}
