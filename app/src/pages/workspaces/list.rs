//! The list of a user's workspaces, where they switch to one, create one or accept an invitation.

use axum::response::Response;
use duan_core::Error;
use duan_core::accounts::{invitations, workspaces};
use duan_core::model::accounts::{Invitation, Workspace};
use leptos::prelude::*;
use serde::Deserialize;

use crate::components::{ActionForm, Dashboard, Field, FormAlert, Section};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{Fields, Flash, PageResult, SignedIn, viewer};

/// What the forms on the page ask for.
#[derive(Deserialize)]
#[serde(tag = "intent", rename_all = "kebab-case")]
enum WorkspacesAction {
    /// `subject` is the id of the workspace to switch to.
    Switch {
        #[serde(default)]
        subject: String,
    },
    Create {
        #[serde(default)]
        name: String,
    },
    /// `subject` is the id of the invitation to accept.
    Accept {
        #[serde(default)]
        subject: String,
    },
}

/// Lists the user's workspaces, and the invitations that wait for them.
pub async fn show(viewer: SignedIn) -> PageResult {
    render_page(&viewer, String::new(), None).await
}

/// Handles every form on the page. The form's `intent` names the action.
pub async fn submit(mut viewer: SignedIn, form: Fields) -> PageResult {
    let mut typed_name = String::new();
    let result = match form.parse() {
        Ok(WorkspacesAction::Switch { subject }) => switch_workspace(&mut viewer, &subject).await,
        Ok(WorkspacesAction::Create { name }) => {
            typed_name = name;
            create_workspace(&mut viewer, &typed_name).await
        }
        Ok(WorkspacesAction::Accept { subject }) => accept_invitation(&viewer, &subject).await,
        Err(error) => Err(error),
    };
    match result {
        Ok(response) => Ok(response),
        Err(error) => render_page(&viewer, typed_name, Some(error)).await,
    }
}

/// Switches to the workspace with this id, and redirects to its links.
async fn switch_workspace(viewer: &mut SignedIn, id: &str) -> Result<Response, Error> {
    viewer.switch_to(id.parse()?).await?;
    Ok(viewer.redirect_to(routes::LINKS))
}

/// Creates a workspace, switches to it, and redirects to its team page.
async fn create_workspace(viewer: &mut SignedIn, name: &str) -> Result<Response, Error> {
    let workspace = workspaces::create(&viewer.duan, viewer.actor, name).await?;
    viewer.switch_to(workspace.id).await?;
    Ok(viewer.redirect_with_flash(
        &routes::with_id(routes::WORKSPACE, workspace.id),
        Flash::WorkspaceCreated(workspace.name.unwrap_or_default()),
    ))
}

/// Accepts the invitation with this id, if it is addressed to this user.
async fn accept_invitation(viewer: &SignedIn, id: &str) -> Result<Response, Error> {
    let id = id.parse()?;
    let pending = invitations::pending_for_user(&viewer.duan, &viewer.user).await?;
    let invitation = pending
        .into_iter()
        .find(|invitation| invitation.id == id)
        .ok_or_else(Error::not_found)?;
    invitations::accept(&viewer.duan, &viewer.user, &invitation).await?;
    Ok(viewer.redirect_with_flash(routes::WORKSPACES, Flash::Done))
}

/// Renders the page. `name` is what the user typed into a rejected form for a new workspace.
async fn render_page(viewer: &SignedIn, name: String, error: Option<Error>) -> PageResult {
    let invitations = invitations::pending_for_user(&viewer.duan, &viewer.user).await?;
    let page = move || view! { <WorkspacesPage invitations name /> };
    viewer.show_form(error, page).await
}

#[component]
fn WorkspacesPage(invitations: Vec<Invitation>, name: String) -> impl IntoView {
    let invitation_forms = invitations
        .into_iter()
        .map(render_invitation)
        .collect_view();
    let rows = viewer().workspaces.iter().map(render_row).collect_view();
    view! {
        <Dashboard title=t!("workspaces") section=Section::Other>
            <h1>{t!("workspaces")}</h1>
            <FormAlert />
            {invitation_forms}
            <section class="card stack">
                <p class="muted">{t!("workspaces-intro")}</p>
                <ul class="rows">{rows}</ul>
                <ActionForm route=routes::WORKSPACES intent="create" class="field-and-button">
                    <Field name="name" label=t!("workspace-new-name") value=name required=true />
                    <button>{t!("create-workspace")}</button>
                </ActionForm>
            </section>
        </Dashboard>
    }
}

/// Renders an invitation to the user, with the button that accepts it.
fn render_invitation(invitation: Invitation) -> AnyView {
    let role = match invitation.terms.membership {
        Some(membership) => text::role(membership.role),
        // Only an invitation to open an account names no workspace, and none is listed here.
        None => String::new(),
    };
    let description = t!(
        "join-team",
        email = invitation.terms.email,
        team = invitation.workspace_name.unwrap_or_default(),
        role = role
    );
    let subject = invitation.id.to_string();
    view! {
        <ActionForm route=routes::WORKSPACES intent="accept" subject class="notice spread">
            <p>{description}</p>
            <button class="primary">{t!("join")}</button>
        </ActionForm>
    }
    .into_any()
}

fn render_row(workspace: &Workspace) -> AnyView {
    let role = text::role(workspace.role);
    let link_count = t!(
        "total-links",
        count = workspace.links,
        number = text::number(workspace.links)
    );
    // A personal workspace has no name and no other members.
    let is_team = workspace.name.is_some();
    let members_link = is_team.then(|| {
        let url = href(&routes::with_id(routes::WORKSPACE, workspace.id));
        view! { <a class="button" href=url>{t!("members")}</a> }
    });
    view! {
        <li class="spread">
            <div>
                <p>{text::workspace(workspace)}</p>
                <p class="hint">{format!("{role} · {link_count}")}</p>
            </div>
            <ActionForm route=routes::WORKSPACES intent="switch" subject=workspace.id.to_string()>
                {members_link}
                <button>{t!("open")}</button>
            </ActionForm>
        </li>
    }
    .into_any()
}
