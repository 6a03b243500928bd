//! The domains that a workspace's owners add themselves: their list, the proof of a new one, and the
//! page of each.

use std::sync::Arc;

use duan_core::Error;
use duan_core::certificates;
use duan_core::certificates::status::{self, DomainStatus};
use duan_core::model::site::{Domain, DomainId, DomainSettings, hosts};
use duan_core::site::own_domains::{self, Proof};
use leptos::prelude::*;
use serde::Deserialize;

use crate::components::{
    ActionForm, ConfirmedAction, Dashboard, DnsRecord, DnsRecords, DomainStatusCard, Field,
    FormAlert, GetForm, Hidden, Section, fingerprints_field,
};
use crate::pages::domain_form::{
    SettingsValues, merge_settings, render_app_link_fields, render_fallback_url_fields,
    settings_to_form,
};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Fields, Flash, Form, PageResult, PathParameter, Query, SignedIn, viewer};

/// The host that an owner wants to add, as they typed it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NewDomain {
    host: String,
}

/// What the forms on a domain's page ask for.
#[derive(Deserialize)]
#[serde(tag = "intent", rename_all = "kebab-case")]
enum DomainAction {
    Save,
    Check,
    Remove,
}

/// Lists the workspace's domains. If the query names a host, it also shows how to prove it.
pub async fn show_all(viewer: SignedIn, Query(query): Query<NewDomain>) -> PageResult {
    render_list_page(&viewer, query.host, None).await
}

/// Adds a domain if its TXT record is there, and redirects to its page.
pub async fn add(viewer: SignedIn, Form(form): Form<NewDomain>) -> PageResult {
    match own_domains::add(&viewer.duan, viewer.actor, &form.host).await {
        Ok(domain) => Ok(viewer.redirect_with_flash(&domain_route(domain.id), Flash::DomainAdded)),
        Err(error) => render_list_page(&viewer, form.host, Some(error)).await,
    }
}

pub async fn show(viewer: SignedIn, PathParameter(id): PathParameter<DomainId>) -> PageResult {
    let domain = own_domains::find(&viewer.duan, viewer.actor, id)?;
    let form = settings_to_form(without_workspaces(domain.settings.clone()));
    render_domain_page(&viewer, &domain, form, None).await
}

/// Saves the domain's settings, checks the domain, or removes it.
pub async fn submit(
    viewer: SignedIn,
    PathParameter(id): PathParameter<DomainId>,
    mut form: Fields,
) -> PageResult {
    let duan = &viewer.duan;
    let domain = own_domains::find(duan, viewer.actor, id)?;
    match form.parse()? {
        DomainAction::Save => {
            let change = |stored| merge_settings(&mut form, without_workspaces(stored));
            match own_domains::change(duan, viewer.actor, id, change).await {
                Ok(_) => Ok(viewer.redirect_with_flash(&domain_route(id), Flash::Saved)),
                Err(error) => render_domain_page(&viewer, &domain, form, Some(error)).await,
            }
        }
        DomainAction::Check => {
            certificates::retry_soon(duan, &domain).await?;
            Ok(viewer.redirect_with_flash(&domain_route(id), Flash::DomainChecked))
        }
        DomainAction::Remove => {
            own_domains::remove(duan, viewer.actor, id).await?;
            Ok(viewer.redirect_with_flash(routes::DOMAINS, Flash::Done))
        }
    }
}

fn domain_route(id: DomainId) -> String {
    routes::with_id(routes::DOMAIN, id)
}

/// Leaves out the setting for which an owner's form has no field.
fn without_workspaces(settings: DomainSettings) -> DomainSettings {
    DomainSettings {
        workspaces: None,
        ..settings
    }
}

async fn render_list_page(viewer: &SignedIn, host: String, error: Option<Error>) -> PageResult {
    let domains = own_domains::list(&viewer.duan, viewer.actor)?;
    let proof =
        (!host.is_empty()).then(|| own_domains::proof_for(&viewer.duan, viewer.actor, &host));
    let (proof, error) = match proof.transpose() {
        Ok(proof) => (proof, error),
        Err(refusal) => (None, Some(refusal)),
    };
    viewer
        .show_form(error, move || view! { <ListPage domains host proof /> })
        .await
}

#[component]
fn ListPage(domains: Vec<Arc<Domain>>, host: String, proof: Option<Proof>) -> impl IntoView {
    let rows = domains.into_iter().map(|domain| {
        view! {
            <li><a href=href(&domain_route(domain.id))>{hosts::readable(&domain.host)}</a></li>
        }
    });
    let add_form = if viewer().duan.site().policy.workspace_domains {
        view! { <HostForm host /> }.into_any()
    } else if viewer().user.as_ref().is_some_and(|user| user.is_admin) {
        let url = href(routes::ADMIN_DOMAINS);
        view! { <div><a class="button" href=url>{t!("own-domains-to-admin")}</a></div> }.into_any()
    } else {
        view! { <p class="muted">{t!("own-domains-by-admins")}</p> }.into_any()
    };
    view! {
        <Dashboard title=t!("domains") section=Section::Workspace>
            <h1 class="visually-hidden">{t!("domains")}</h1>
            <FormAlert />
            <section class="card stack">
                <p class="muted">{t!("own-domains-intro")}</p>
                <ul class="rows">{rows.collect_view()}</ul>
                {add_form}
            </section>
            {proof.map(|proof| view! { <ProofForm proof /> })}
        </Dashboard>
    }
}

#[component]
fn HostForm(host: String) -> impl IntoView {
    view! {
        <GetForm route=routes::DOMAINS class="field-and-button">
            <Field
                name="host"
                label=t!("new-domain")
                value=host
                hint=t!("new-domain-hint")
                keyboard="url"
                required=true
            />
            <button>{t!("own-domain-next")}</button>
        </GetForm>
    }
}

#[component]
fn ProofForm(proof: Proof) -> impl IntoView {
    let title = t!("own-domain-prove", host = hosts::readable(&proof.host));
    let records = vec![DnsRecord {
        kind: "TXT",
        name: proof.record_name,
        value: proof.record_value,
    }];
    view! {
        <ActionForm route=routes::DOMAINS intent="add" class="card stack">
            <h2>{title}</h2>
            <p class="muted">{t!("own-domain-prove-intro")}</p>
            <DnsRecords records />
            <div>
                <Hidden name="host" value=proof.host />
                <button class="primary">{t!("own-domain-verify")}</button>
            </div>
        </ActionForm>
    }
}

async fn render_domain_page(
    viewer: &SignedIn,
    domain: &Domain,
    form: Fields,
    error: Option<Error>,
) -> PageResult {
    let values = form.parse()?;
    let status = status::check(&viewer.duan, domain).await?;
    let domain = domain.clone();
    viewer
        .show_form(
            error,
            move || view! { <DomainPage domain status form values /> },
        )
        .await
}

#[component]
fn DomainPage(
    domain: Domain,
    status: DomainStatus,
    form: Fields,
    values: SettingsValues,
) -> impl IntoView {
    // This lets each field below show a conflict with a concurrent edit.
    form.provide_conflicts();
    let id = domain.id;
    let host = hosts::readable(&domain.host);
    view! {
        <Dashboard title=host.clone() section=Section::Workspace>
            <h1 class="visually-hidden">{host}</h1>
            <FormAlert />
            <DomainStatusCard domain status route=domain_route(id) />
            <ActionForm route=domain_route(id) intent="save" class="card stack">
                <h2>{t!("domain-settings")}</h2>
                <div class="field-grid">
                    {render_fallback_url_fields(&values)}
                    {render_app_link_fields(&values)}
                </div>
                <div>{fingerprints_field(&form)}<button class="primary">{t!("save")}</button></div>
            </ActionForm>
            <ConfirmedAction
                route=domain_route(id)
                intent="remove"
                label=t!("remove-domain")
                warning=t!("remove-domain-warning")
            />
        </Dashboard>
    }
}
