//! The admin's form for the site's policy: who gets an account, where links may lead, and quotas.

use std::collections::BTreeSet;

use duan_core::model::site::{Policy, SignUp, hosts};
use duan_core::site::policy;
use duan_core::{Error, message};
use leptos::prelude::*;
use serde::Deserialize;

use super::AsAdmin;
use crate::components::{
    Checkbox, Field, Hidden, PostForm, Select, TextArea, choices, fingerprints_field,
};
use crate::web::form_values;
use crate::web::merge::{Input, ListFormat};
use crate::web::routes;
use crate::web::text::t;
use crate::web::{Fields, Flash, PageResult, viewer};

/// The format of a list with one entry on each line.
const LINE_LIST: ListFormat = ListFormat {
    split: split_entries,
    separator: "\n",
    empty_allows_all: false,
};
/// The format of a list of what is allowed, which allows everything while it is empty.
const ALLOW_LIST: ListFormat = ListFormat {
    empty_allows_all: true,
    ..LINE_LIST
};
/// The format of a list that fits on one line.
const COMMA_LIST: ListFormat = ListFormat {
    separator: ", ",
    ..LINE_LIST
};

/// These inputs are merged with concurrent edits when the form is saved.
const INPUTS: &[Input] = &[
    Input::value("sign_up"),
    Input::list("mail_domains", ALLOW_LIST),
    Input::checkbox("provider_sign_up"),
    Input::checkbox("require_two_factor"),
    Input::checkbox("workspace_domains"),
    Input::list("schemes", COMMA_LIST),
    Input::list("blocked_hosts", LINE_LIST),
    Input::list("allowed_hosts", ALLOW_LIST),
    Input::value("max_links"),
    Input::value("links_per_hour"),
    Input::value("api_calls_per_minute"),
];

/// The values of the form, as they were typed.
#[derive(Default, Deserialize)]
#[serde(default)]
struct PolicyValues {
    sign_up: String,
    mail_domains: String,
    #[serde(deserialize_with = "form_values::checkbox")]
    provider_sign_up: bool,
    #[serde(deserialize_with = "form_values::checkbox")]
    require_two_factor: bool,
    #[serde(deserialize_with = "form_values::checkbox")]
    workspace_domains: bool,
    schemes: String,
    blocked_hosts: String,
    allowed_hosts: String,
    max_links: String,
    links_per_hour: String,
    api_calls_per_minute: String,
}

/// Shows the form with the current policy.
pub async fn show(admin: AsAdmin) -> PageResult {
    let form = policy_to_form(&admin.duan().site().policy);
    render_page(&admin, form, None).await
}

/// Saves what the admin changed in the form, and keeps what others changed in the meantime.
pub async fn submit(admin: AsAdmin, mut form: Fields) -> PageResult {
    let change = |stored: Policy| {
        form.merge(&policy_to_form(&stored), INPUTS)?;
        parse_policy(&form.parse()?)
    };
    match policy::change(admin.duan(), admin.proof, change).await {
        Ok(_) => Ok(admin
            .viewer
            .redirect_with_flash(routes::ADMIN_POLICY, Flash::Saved)),
        Err(error) => render_page(&admin, form, Some(error)).await,
    }
}

async fn render_page(admin: &AsAdmin, form: Fields, error: Option<Error>) -> PageResult {
    let values = form.parse()?;
    let page = move || view! { <PolicyForm form values /> };
    admin.render_tab(routes::ADMIN_POLICY, error, page).await
}

/// Fills the form with a stored policy.
fn policy_to_form(policy: &Policy) -> Fields {
    let mut form = Fields::default();
    let schemes: Vec<&str> = policy.schemes.iter().map(String::as_str).collect();
    form.push("sign_up", policy.sign_up.name());
    form.push("provider_sign_up", policy.provider_sign_up);
    form.push("require_two_factor", policy.require_two_factor);
    form.push("workspace_domains", policy.workspace_domains);
    form.push("schemes", schemes.join(", "));
    form.push("mail_domains", format_hosts(&policy.mail_domains));
    form.push("blocked_hosts", format_hosts(&policy.blocked_hosts));
    form.push("allowed_hosts", format_hosts(&policy.allowed_hosts));
    form.push("max_links", format_limit(policy.max_links));
    form.push("links_per_hour", format_limit(policy.links_per_hour));
    form.push(
        "api_calls_per_minute",
        format_limit(policy.api_calls_per_minute),
    );
    form.record_fingerprints(INPUTS);
    form
}

fn format_hosts(list: &BTreeSet<String>) -> String {
    let entries: Vec<String> = list.iter().map(|host| hosts::readable(host)).collect();
    entries.join("\n")
}

fn format_limit(limit: Option<i64>) -> String {
    limit.map(|limit| limit.to_string()).unwrap_or_default()
}

fn parse_policy(values: &PolicyValues) -> Result<Policy, Error> {
    Ok(Policy {
        sign_up: values.sign_up.parse()?,
        mail_domains: parse_list(&values.mail_domains),
        provider_sign_up: values.provider_sign_up,
        require_two_factor: values.require_two_factor,
        workspace_domains: values.workspace_domains,
        schemes: parse_list(&values.schemes),
        blocked_hosts: parse_list(&values.blocked_hosts),
        allowed_hosts: parse_list(&values.allowed_hosts),
        max_links: parse_limit("max_links", &values.max_links)?,
        links_per_hour: parse_limit("links_per_hour", &values.links_per_hour)?,
        api_calls_per_minute: parse_limit("api_calls_per_minute", &values.api_calls_per_minute)?,
    })
}

fn parse_list(typed: &str) -> BTreeSet<String> {
    split_entries(typed).into_iter().collect()
}

/// Splits a typed list at line breaks, commas and blanks, and skips lines that start with `#`.
fn split_entries(typed: &str) -> Vec<String> {
    typed
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .flat_map(|line| line.split([',', '，', ' ', '\t']))
        .filter(|entry| !entry.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Reads the number in the field `name`. An empty field means that there is no limit.
fn parse_limit(name: &str, typed: &str) -> Result<Option<i64>, Error> {
    if typed.trim().is_empty() {
        return Ok(None);
    }
    match typed.trim().parse() {
        Ok(limit) => Ok(Some(limit)),
        Err(_) => Err(Error::invalid(name, message!("number-format"))),
    }
}

#[component]
fn PolicyForm(form: Fields, values: PolicyValues) -> impl IntoView {
    // This lets each field below show a conflict with a concurrent edit.
    form.provide_conflicts();
    view! {
        <PostForm route=routes::ADMIN_POLICY class="stack">
            {render_accounts_section(&values)}
            {render_destinations_section(&values)}
            {render_limits_section(&values)}
            <div>{fingerprints_field(&form)}<button class="primary">{t!("save")}</button></div>
        </PostForm>
    }
}

fn render_accounts_section(values: &PolicyValues) -> AnyView {
    let sign_up_hint = match viewer().duan.config.mail {
        Some(_) => t!("sign-up-hint"),
        None => t!("sign-up-hint-no-mail"),
    };
    view! {
        <section class="card field-grid">
            <h2 class="wide">{t!("accounts")}</h2>
            <Select
                name="sign_up"
                label=t!("who-gets-accounts")
                choices=choices(SignUp::ALL, SignUp::name, sign_up_label)
                value=values.sign_up.clone()
                hint=sign_up_hint
            />
            <TextArea
                name="mail_domains"
                label=t!("mail-domains")
                value=values.mail_domains.clone()
                hint=t!("mail-domains-hint")
            />
            <Checkbox
                name="require_two_factor"
                label=t!("require-two-factor")
                checked=values.require_two_factor
                hint=t!("require-two-factor-hint")
            />
            <Checkbox
                name="workspace_domains"
                label=t!("workspace-domains")
                checked=values.workspace_domains
                hint=t!("workspace-domains-hint")
            />
            {render_provider_sign_up(values)}
        </section>
    }
    .into_any()
}

fn sign_up_label(sign_up: SignUp) -> String {
    match sign_up {
        SignUp::Closed => t!("sign-up-by-admins"),
        SignUp::Invitation => t!("sign-up-by-owners"),
        SignUp::Open => t!("sign-up-open"),
    }
}

/// Renders the checkbox that gives an account to anyone whom the OpenID provider has verified.
fn render_provider_sign_up(values: &PolicyValues) -> AnyView {
    let name = "provider_sign_up";
    if viewer().duan.config.provider.is_none() {
        // Without a provider the checkbox is not shown. A hidden field carries the setting, since
        // a missing field would be read as unchecked.
        return view! { <Hidden name value=values.provider_sign_up.to_string() /> }.into_any();
    }
    view! {
        <Checkbox
            name
            label=t!("provider-sign-up")
            checked=values.provider_sign_up
            hint=t!("provider-sign-up-hint")
        />
    }
    .into_any()
}

fn render_destinations_section(values: &PolicyValues) -> AnyView {
    view! {
        <section class="card field-grid">
            <h2 class="wide">{t!("destinations")}</h2>
            <TextArea
                name="blocked_hosts"
                label=t!("blocked-hosts")
                value=values.blocked_hosts.clone()
                hint=t!("blocked-hosts-hint")
            />
            <TextArea
                name="allowed_hosts"
                label=t!("allowed-hosts")
                value=values.allowed_hosts.clone()
                hint=t!("allowed-hosts-hint")
            />
            <div class="wide">
                <Field
                    name="schemes"
                    label=t!("schemes")
                    value=values.schemes.clone()
                    hint=t!("schemes-hint")
                    keyboard="url"
                />
            </div>
        </section>
    }
    .into_any()
}

fn render_limits_section(values: &PolicyValues) -> AnyView {
    view! {
        <section class="card field-grid">
            <div class="wide stack tight">
                <h2>{t!("limits")}</h2>
                <p class="muted">{t!("limits-intro")}</p>
            </div>
            {render_limit_field("max_links", &values.max_links, t!("max-links"))}
            {render_limit_field("links_per_hour", &values.links_per_hour, t!("links-per-hour"))}
            {render_limit_field(
                "api_calls_per_minute",
                &values.api_calls_per_minute,
                t!("api-calls-per-minute"),
            )}
        </section>
    }
    .into_any()
}

fn render_limit_field(name: &'static str, typed: &str, label: String) -> AnyView {
    view! { <Field name label value=typed.to_owned() keyboard="numeric" /> }.into_any()
}
