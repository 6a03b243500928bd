//! The first page of the workspace's settings: its name, the defaults of its links, the periodic check for
//! broken destinations, and the viewer's weekly summary.

use duan_core::Error;
use duan_core::campaigns::weekly;
use duan_core::links::{defaults, health};
use duan_core::model::accounts::{Role, Workspace};
use leptos::prelude::*;
use serde::Deserialize;

use crate::components::{
    ActionForm, Choice, ConfirmedAction, Dashboard, FormAlert, PostForm, Section, Select,
};
use crate::pages::qr::workspace_style::WorkspaceStyleRow;
use crate::pages::workspaces::edits::render_name_field;
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Fields, Flash, Form, PageResult, SignedIn, viewer};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct DomainForm {
    /// A host, or nothing for the site's default domain.
    default_domain: String,
}

/// The form of a button that turns something on or off.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SwitchForm {
    intent: String,
}

impl SwitchForm {
    pub fn is_on(&self) -> bool {
        self.intent == "on"
    }
}

pub async fn show(viewer: SignedIn) -> PageResult {
    render_page(&viewer, None, None).await
}

pub async fn set_domain(viewer: SignedIn, Form(form): Form<DomainForm>) -> PageResult {
    let host = Some(form.default_domain.as_str()).filter(|host| !host.is_empty());
    respond_to_form(
        &viewer,
        defaults::set_domain(&viewer.duan, viewer.actor, host).await,
    )
    .await
}

/// Turns the check for broken destinations on or off for the current workspace.
pub async fn set_link_checks(viewer: SignedIn, Form(form): Form<SwitchForm>) -> PageResult {
    respond_to_form(
        &viewer,
        health::set_checking(&viewer.duan, viewer.actor, form.is_on()).await,
    )
    .await
}

pub async fn set_weekly_summary(viewer: SignedIn, Form(form): Form<SwitchForm>) -> PageResult {
    respond_to_form(
        &viewer,
        weekly::set_subscribed(&viewer.duan, viewer.actor, form.is_on()).await,
    )
    .await
}

async fn respond_to_form(viewer: &SignedIn, result: Result<(), Error>) -> PageResult {
    match result {
        Ok(()) => Ok(viewer.redirect_with_flash(routes::WORKSPACE_SETTINGS, Flash::Saved)),
        Err(error) => render_page(viewer, None, Some(error)).await,
    }
}

/// Shows the page. `typed_name` is the form that renames the workspace, if that was refused.
pub async fn render_page(
    viewer: &SignedIn,
    typed_name: Option<Fields>,
    error: Option<Error>,
) -> PageResult {
    let is_subscribed = weekly::is_subscribed(&viewer.duan, viewer.actor).await?;
    viewer
        .show_form(
            error,
            move || view! { <WorkspacePage typed_name is_subscribed /> },
        )
        .await
}

#[component]
fn WorkspacePage(typed_name: Option<Fields>, is_subscribed: bool) -> impl IntoView {
    let owner_sections = if viewer().has_role(Role::Owner) {
        view! { <DefaultDomain /><LinkChecks /> }.into_any()
    } else {
        view! { <p class="muted">{t!("workspace-owners-only")}</p> }.into_any()
    };
    view! {
        <Dashboard title=t!("workspace-settings") section=Section::Workspace>
            <h1 class="visually-hidden">{t!("workspace-settings")}</h1>
            <FormAlert />
            <RenameForm typed_name />
            <section class="card"><WorkspaceStyleRow /></section>
            {owner_sections}
            <WeeklySummary is_subscribed />
            <section class="card spread">
                <div class="grow">
                    <h2>{t!("workspaces")}</h2>
                    <p class="muted">{t!("workspaces-advice")}</p>
                </div>
                <a class="button" href=href(routes::WORKSPACES)>{t!("manage-workspaces")}</a>
            </section>
            <DeleteForm />
        </Dashboard>
    }
}

/// Returns the current workspace if it is a team that the viewer owns.
fn owned_team() -> Option<Workspace> {
    let is_owned_team =
        |workspace: &Workspace| workspace.name.is_some() && workspace.role == Role::Owner;
    viewer().workspace.clone().filter(is_owned_team)
}

#[component]
fn RenameForm(typed_name: Option<Fields>) -> impl IntoView {
    let team = owned_team()?;
    let name_field = render_name_field(&team.name?, typed_name);
    Some(view! {
        <ActionForm
            route=routes::with_id(routes::WORKSPACE, team.id)
            intent="rename"
            class="card field-and-button"
        >
            {name_field}
            <button>{t!("rename")}</button>
        </ActionForm>
    })
}

#[component]
fn DeleteForm() -> impl IntoView {
    let route = routes::with_id(routes::WORKSPACE, owned_team()?.id);
    Some(view! {
        <ConfirmedAction
            route
            intent="delete"
            label=t!("delete-workspace")
            warning=t!("delete-workspace-warning")
        />
    })
}

/// The choice of the domain for new links, if the workspace may use more than one.
#[component]
fn DefaultDomain() -> impl IntoView {
    let viewer = viewer();
    let workspace = viewer.workspace.as_ref()?;
    let choices: Vec<Choice> = viewer
        .duan
        .site()
        .domains_open_to(workspace.id)
        .map(|domain| {
            Choice::new(
                &domain.host_unless_default().unwrap_or_default(),
                domain.url.display_prefix(),
            )
        })
        .collect();
    let value = workspace.default_domain.clone().unwrap_or_default();
    choices
        .iter()
        .any(|choice| !choice.value.is_empty())
        .then(|| {
            view! {
                <PostForm route=routes::WORKSPACE_SETTINGS class="card field-and-button">
                    <Select
                        name="default_domain"
                        label=t!("workspace-domain")
                        choices
                        value
                        hint=t!("workspace-domain-hint")
                    />
                    <button>{t!("save")}</button>
                </PostForm>
            }
        })
}

#[component]
fn LinkChecks() -> impl IntoView {
    let is_on = viewer()
        .workspace
        .as_ref()
        .is_some_and(|workspace| workspace.check_links);
    let (status, button_label) = if is_on {
        (t!("link-checks-are-on"), t!("link-checks-stop"))
    } else {
        (t!("link-checks-are-off"), t!("link-checks-start"))
    };
    view! { <SwitchCard route=routes::LINK_CHECKS is_on status intro=t!("link-checks-intro") button_label /> }
}

/// The viewer's own choice of a weekly mail, if the site can send mail.
#[component]
fn WeeklySummary(is_subscribed: bool) -> impl IntoView {
    let (status, button_label) = if is_subscribed {
        (t!("weekly-is-on"), t!("weekly-stop"))
    } else {
        (t!("weekly-summary"), t!("weekly-start"))
    };
    viewer().duan.config.mail.is_some().then(|| {
        view! {
            <SwitchCard
                route=routes::WEEKLY_SUMMARY
                is_on=is_subscribed
                status
                intro=t!("weekly-intro")
                button_label
            />
        }
    })
}

#[component]
fn SwitchCard(
    route: &'static str,
    is_on: bool,
    status: String,
    intro: String,
    button_label: String,
) -> impl IntoView {
    let intent = if is_on { "off" } else { "on" };
    view! {
        <section class="card spread">
            <div class="grow">
                <h2>{status}</h2>
                <p class="muted">{intro}</p>
            </div>
            <ActionForm route intent>
                <button>{button_label}</button>
            </ActionForm>
        </section>
    }
}
