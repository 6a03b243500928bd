//! The admin's list of the domains that short links can be on, and the settings page of each.

use duan_core::Error;
use duan_core::accounts::workspaces;
use duan_core::certificates::status::DomainStatus;
use duan_core::certificates::{self, status};
use duan_core::model::accounts::{WorkspaceId, WorkspaceListing};
use duan_core::model::paging::{PageRequest, Paged};
use duan_core::model::site::{Domain, DomainId, DomainSettings, hosts};
use duan_core::site::domains;
use leptos::prelude::*;
use serde::Deserialize;

use super::AsAdmin;
use crate::components::{
    ActionForm, Checkbox, CheckboxGroup, Choice, ConfirmedAction, DomainStatusCard, Field, Hidden,
    fingerprints_field,
};
use crate::pages::domain_form::{
    SettingsValues, merge_settings, render_app_link_fields, render_fallback_url_fields,
    settings_to_form,
};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Fields, Flash, Form, PageResult, PathParameter};

/// The form that adds a domain.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NewDomainForm {
    host: String,
}

/// What the forms on a domain's page ask for.
#[derive(Deserialize)]
#[serde(tag = "intent", rename_all = "kebab-case")]
enum DomainAction {
    Save(SearchFields),
    Check,
    Remove,
}

/// The fields of the settings form that search for workspaces.
#[derive(Default, Deserialize)]
#[serde(default)]
struct SearchFields {
    button: Button,
    q: String,
    /// The text that was last searched for.
    searched: String,
}

/// The button with which the settings form was posted.
#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Button {
    Search,
    /// The Enter key presses this hidden button in every field.
    Enter,
    #[default]
    #[serde(other)]
    Save,
}

impl SearchFields {
    /// Returns whether the form was posted to search for workspaces, and not to be saved.
    fn is_search(&self) -> bool {
        match self.button {
            Button::Search => true,
            Button::Enter => self.q != self.searched,
            Button::Save => false,
        }
    }
}

/// Lists the domains.
pub async fn show_all(admin: AsAdmin) -> PageResult {
    render_list_page(&admin, String::new(), None).await
}

/// Adds a domain with the default settings, and redirects to its settings page.
pub async fn add(admin: AsAdmin, Form(form): Form<NewDomainForm>) -> PageResult {
    let settings = DomainSettings::default();
    match domains::add(admin.duan(), admin.proof, &form.host, settings).await {
        Ok(domain) => Ok(admin
            .viewer
            .redirect_with_flash(&domain_route(domain.id), Flash::DomainAdded)),
        Err(error) => render_list_page(&admin, form.host, Some(error)).await,
    }
}

fn domain_route(id: DomainId) -> String {
    routes::with_id(routes::ADMIN_DOMAIN, id)
}

/// Renders the list of domains. `host` is what the admin typed into a rejected form.
async fn render_list_page(admin: &AsAdmin, host: String, error: Option<Error>) -> PageResult {
    let site = admin.duan().site();
    let page = move || {
        let rows = site.domains.iter().map(|domain| render_row(domain));
        view! {
            <section class="card stack">
                <ul class="rows">{rows.collect_view()}</ul>
                <AddDomainForm host />
            </section>
        }
    };
    admin.render_tab(routes::ADMIN_DOMAINS, error, page).await
}

fn render_row(domain: &Domain) -> AnyView {
    let default_badge = domain
        .is_default
        .then(|| view! { <span class="badge plain">{t!("default-domain")}</span> });
    let availability = match &domain.settings.workspaces {
        Some(allowed) => t!("open-to-some", count = allowed.len()),
        None => t!("open-to-all"),
    };
    view! {
        <li class="spread">
            <div class="link-heading">
                <a href=href(&domain_route(domain.id))>{hosts::readable(&domain.host)}</a>
                {default_badge}
            </div>
            <p class="hint">{availability}</p>
        </li>
    }
    .into_any()
}

#[component]
fn AddDomainForm(host: String) -> impl IntoView {
    view! {
        <ActionForm route=routes::ADMIN_DOMAINS intent="add" class="field-and-button">
            <Field
                name="host"
                label=t!("new-domain")
                value=host
                hint=t!("new-domain-hint")
                keyboard="url"
                required=true
            />
            <button class="primary">{t!("add-domain")}</button>
        </ActionForm>
    }
}

/// Shows the settings of one domain.
pub async fn show(admin: AsAdmin, PathParameter(id): PathParameter<DomainId>) -> PageResult {
    let domain = domains::find(admin.duan(), admin.proof, id)?;
    let form = settings_to_form(domain.settings.clone());
    render_settings_page(&admin, id, form, None).await
}

/// Saves the domain's settings, searches for workspaces without saving, checks the domain, or removes it.
pub async fn submit(
    admin: AsAdmin,
    PathParameter(id): PathParameter<DomainId>,
    mut form: Fields,
) -> PageResult {
    match form.parse() {
        Ok(DomainAction::Save(search)) if search.is_search() => {
            render_settings_page(&admin, id, form, None).await
        }
        Ok(DomainAction::Save(_)) => {
            let change = |stored| merge_settings(&mut form, stored);
            match domains::change(admin.duan(), admin.proof, id, change).await {
                Ok(_) => Ok(admin
                    .viewer
                    .redirect_with_flash(&domain_route(id), Flash::Saved)),
                Err(error) => render_settings_page(&admin, id, form, Some(error)).await,
            }
        }
        Ok(DomainAction::Check) => {
            let domain = domains::find(admin.duan(), admin.proof, id)?;
            certificates::retry_soon(admin.duan(), &domain).await?;
            Ok(admin
                .viewer
                .redirect_with_flash(&domain_route(id), Flash::DomainChecked))
        }
        Ok(DomainAction::Remove) => {
            domains::remove(admin.duan(), admin.proof, id).await?;
            Ok(admin
                .viewer
                .redirect_with_flash(routes::ADMIN_DOMAINS, Flash::Done))
        }
        Err(error) => render_settings_page(&admin, id, form, Some(error)).await,
    }
}

async fn render_settings_page(
    admin: &AsAdmin,
    id: DomainId,
    form: Fields,
    error: Option<Error>,
) -> PageResult {
    let domain = domains::find(admin.duan(), admin.proof, id)?;
    let values = form.parse()?;
    let workspaces = load_workspace_choices(admin, &values).await?;
    let status = status::check(admin.duan(), &domain).await?;
    let domain = Domain::clone(&domain);
    let page = move || view! { <DomainPage domain status workspaces form values /> };
    admin.render_tab(routes::ADMIN_DOMAINS, error, page).await
}

/// Loads the workspaces that get a checkbox: those that are checked in the form, and then the first
/// page of the others that match the form's search.
async fn load_workspace_choices(
    admin: &AsAdmin,
    values: &SettingsValues,
) -> Result<Paged<WorkspaceListing>, Error> {
    let checked_ids: Vec<WorkspaceId> = values
        .workspaces
        .iter()
        .filter_map(|id| id.parse().ok())
        .collect();
    let mut items = workspaces::find(admin.duan(), admin.proof, &checked_ids).await?;
    let first_page = PageRequest::from_cursor("")?;
    let found = workspaces::search(admin.duan(), admin.proof, &values.q, first_page).await?;
    for workspace in found.items {
        if !checked_ids.contains(&workspace.id) {
            items.push(workspace);
        }
    }
    Ok(Paged {
        items,
        next: found.next,
    })
}

#[component]
fn DomainPage(
    domain: Domain,
    status: DomainStatus,
    workspaces: Paged<WorkspaceListing>,
    form: Fields,
    values: SettingsValues,
) -> impl IntoView {
    // This lets each field below show a conflict with a concurrent edit.
    form.provide_conflicts();
    let id = domain.id;
    // The Enter key presses a form's first button, which would otherwise be the search button.
    let enter_button = view! { <button hidden name="button" value="enter"></button> };
    let remove_form = (!domain.is_default).then(|| view! { <RemoveDomainForm id /> });
    view! {
        <DomainStatusCard domain status route=domain_route(id) />
        <ActionForm route=domain_route(id) intent="save" class="card stack">
            {enter_button}
            <h2>{t!("domain-settings")}</h2>
            <div class="field-grid">
                {render_fallback_url_fields(&values)}
                {render_app_link_fields(&values)}
                {render_workspace_limit(id, workspaces, &values)}
            </div>
            <div>{fingerprints_field(&form)}<button class="primary">{t!("save")}</button></div>
        </ActionForm>
        {remove_form}
    }
}

/// Renders the checkboxes that limit the domain to some workspaces.
fn render_workspace_limit(
    id: DomainId,
    workspaces: Paged<WorkspaceListing>,
    values: &SettingsValues,
) -> AnyView {
    let has_more = workspaces.next.is_some();
    let needs_search = has_more || !values.q.trim().is_empty();
    let search = needs_search
        .then(|| view! { <WorkspaceSearch id search_text=values.q.clone() has_more /> });
    let choices = workspaces.items.into_iter().map(workspace_choice).collect();
    view! {
        <div id="workspaces" class="wide stack limited">
            <Checkbox
                name="is_limited"
                label=t!("only-chosen")
                checked=values.is_limited
                hint=t!("only-chosen-hint")
            />
            <CheckboxGroup
                name="workspaces".to_owned()
                label=t!("workspaces")
                choices
                chosen=values.workspaces.clone()
            />
            {search}
        </div>
    }
    .into_any()
}

fn workspace_choice(workspace: WorkspaceListing) -> Choice {
    let label = match workspace.name {
        Some(name) => format!("{name} ({})", workspace.owner_email),
        // A personal workspace has no name.
        None => workspace.owner_email,
    };
    Choice {
        value: workspace.id.to_string(),
        label,
    }
}

/// A search box inside the settings form. Its button shows the form again as it was typed, with
/// the matching workspaces, and saves nothing.
#[component]
fn WorkspaceSearch(id: DomainId, search_text: String, has_more: bool) -> impl IntoView {
    let action = format!("{}#workspaces", routes::action(&domain_route(id)));
    let more_hint = has_more.then(|| view! { <p class="hint">{t!("more-workspaces")}</p> });
    view! {
        <div class="workspace-search stack tight">
            {more_hint}
            <Hidden name="searched" value=search_text.clone() />
            <div class="field-and-button">
                <Field name="q" label=t!("find-workspace") value=search_text kind="search" />
                <button name="button" value="search" formaction=action formnovalidate>
                    {t!("search")}
                </button>
            </div>
        </div>
    }
}

#[component]
fn RemoveDomainForm(id: DomainId) -> impl IntoView {
    view! {
        <ConfirmedAction
            route=domain_route(id)
            intent="remove"
            label=t!("remove-domain")
            warning=t!("remove-domain-warning")
        />
    }
}
