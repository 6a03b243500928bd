//! The page where a user creates and revokes API keys, and finds the other ways to make links from outside.

use duan_core::Error;
use duan_core::accounts::{self, api_keys, workspaces};
use duan_core::model::accounts::{Access, ApiKey, NewKey};
use jiff::SignedDuration;
use leptos::prelude::*;
use serde::Deserialize;

use super::recipes::Recipes;
use super::yourls::YourlsSection;
use crate::components::{
    Choice, ConfirmedAction, Dashboard, Field, FormAlert, Hidden, PostForm, Section, Select,
    choices,
};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{Flash, Form, PageResult, SignedIn, malformed_form_error, viewer};

/// A key that expires lasts for one of these numbers of days.
const LIFETIME_DAYS: [i64; 4] = [7, 30, 90, 365];
const HOURS_PER_DAY: i64 = 24;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct KeyForm {
    name: String,
    workspace: String,
    access: String,
    /// After how many days the key expires. It is empty for never.
    days: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RevokeForm {
    key_id: i64,
}

pub async fn show(viewer: SignedIn) -> PageResult {
    render_page(&viewer, KeyForm::default(), None).await
}

/// Responds to one of the page's forms. Success leads to the page with a flash message, and failure
/// shows the page with the error and what was typed.
pub(super) async fn respond_to_form(
    viewer: &SignedIn,
    result: Result<Flash, Error>,
    form: KeyForm,
) -> PageResult {
    match result {
        Ok(flash) => Ok(viewer.redirect_with_flash(routes::KEYS, flash)),
        Err(error) => render_page(viewer, form, Some(error)).await,
    }
}

async fn render_page(viewer: &SignedIn, form: KeyForm, error: Option<Error>) -> PageResult {
    let keys = api_keys::list(&viewer.duan, viewer.actor).await?;
    let token_workspace = accounts::yourls::token_workspace(&viewer.duan, viewer.actor).await?;
    let new_key = match &viewer.flash {
        Some(Flash::KeyCreated { key }) => Some(key.clone()),
        _ => None,
    };
    let page = move || {
        let recipes = new_key.map(|secret| render_recipes(secret, &keys));
        view! {
            <Dashboard title=t!("keys-and-tools") section=Section::Account>
                <h1 class="visually-hidden">{t!("keys-and-tools")}</h1>
                <FormAlert />
                {recipes}
                <ApiKeysSection keys form />
                <YourlsSection token_workspace />
                <BookmarkletSection />
            </Dashboard>
        }
    };
    viewer.show_form(error, page).await
}

fn render_recipes(secret: String, keys: &[ApiKey]) -> AnyView {
    let stored = keys
        .iter()
        .filter(|key| secret.starts_with(&key.hint))
        .max_by_key(|key| key.id);
    let may_write = stored.is_none_or(|key| key.access != Access::Read);
    view! { <Recipes secret may_write /> }.into_any()
}

/// Creates a key. Its secret is shown only once, in the flash message.
pub async fn create(viewer: SignedIn, Form(form): Form<KeyForm>) -> PageResult {
    let result = create_key(&viewer, &form).await;
    respond_to_form(&viewer, result.map(|key| Flash::KeyCreated { key }), form).await
}

/// Creates a key for the form's workspace, or else for the current one, and returns its secret.
async fn create_key(viewer: &SignedIn, form: &KeyForm) -> Result<String, Error> {
    let actor = if form.workspace.is_empty() {
        viewer.check_workspace()?;
        viewer.actor
    } else {
        workspaces::enter_from_input(&viewer.duan, viewer.actor, form.workspace.parse()?).await?
    };
    let expires_at = match form.days.as_str() {
        "" => None,
        days => Some(viewer.duan.now() + parse_lifetime(days)?),
    };
    let access = match form.access.as_str() {
        "" => Access::Write,
        name => name.parse()?,
    };
    let new_key = NewKey {
        name: form.name.clone(),
        access,
        expires_at,
    };
    api_keys::create(&viewer.duan, actor, new_key).await
}

/// Reads a number of days, which must be one of those that the form offers.
fn parse_lifetime(typed: &str) -> Result<SignedDuration, Error> {
    let days = LIFETIME_DAYS
        .into_iter()
        .find(|days| days.to_string() == typed)
        .ok_or_else(malformed_form_error)?;
    Ok(SignedDuration::from_hours(HOURS_PER_DAY * days))
}

/// Revokes the key that the form's `key_id` names.
pub async fn revoke(viewer: SignedIn, Form(RevokeForm { key_id }): Form<RevokeForm>) -> PageResult {
    let result = api_keys::revoke(&viewer.duan, viewer.actor, key_id).await;
    respond_to_form(
        &viewer,
        result.map(|()| Flash::KeyRevoked),
        KeyForm::default(),
    )
    .await
}

/// The user's keys, and the form for a new one. `form` holds the input of a rejected form, if any.
#[component]
fn ApiKeysSection(keys: Vec<ApiKey>, form: KeyForm) -> impl IntoView {
    let rows = keys.into_iter().map(render_row).collect_view();
    view! {
        <section class="card stack">
            <div class="spread">
                <h2>{t!("api-keys")}</h2>
                <a href=href(routes::API_DOCS)>{t!("api-docs")}</a>
            </div>
            <p class="muted">{t!("api-keys-intro")}</p>
            <ul class="rows">{rows}</ul>
            <NewKeyForm form />
        </section>
    }
}

#[component]
fn NewKeyForm(form: KeyForm) -> impl IntoView {
    let viewer = viewer();
    let workspaces = viewer
        .workspaces
        .iter()
        .map(|workspace| Choice {
            value: workspace.id.to_string(),
            label: text::workspace(workspace),
        })
        .collect();
    let current_workspace = viewer.workspace_id().map(|id| id.to_string());
    let workspace = Some(form.workspace)
        .filter(|id| !id.is_empty())
        .or(current_workspace);
    let access_levels = choices(Access::ALL, Access::name, access_label);
    let access = Some(form.access)
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| Access::Write.name().to_owned());
    view! {
        <PostForm route=routes::KEYS class="stack">
            <div class="field-grid">
                <Field name="name" label=t!("key-name") value=form.name />
                <Select
                    name="workspace"
                    label=t!("workspace")
                    choices=workspaces
                    value=workspace.unwrap_or_default()
                />
                <Select name="access" label=t!("key-access") choices=access_levels value=access />
                <Select
                    name="days"
                    label=t!("expiry")
                    choices=lifetime_choices()
                    value=form.days
                />
            </div>
            <div><button>{t!("create-key")}</button></div>
        </PostForm>
    }
}

fn lifetime_choices() -> Vec<Choice> {
    let mut choices = vec![Choice::new("", t!("expiry-never"))];
    for days in LIFETIME_DAYS {
        choices.push(Choice::new(
            &days.to_string(),
            t!("expiry-in-days", count = days),
        ));
    }
    choices
}

fn access_label(access: Access) -> String {
    match access {
        Access::Read => t!("access-read"),
        Access::Write => t!("access-write"),
        Access::Full => t!("access-full"),
    }
}

fn render_row(key: ApiKey) -> AnyView {
    let description = describe_key(&key);
    let key_prefix = format!("{}…", key.hint);
    let key_id = key.id.to_string();
    let name = if key.name.is_empty() {
        t!("key-unnamed")
    } else {
        key.name
    };
    view! {
        <li class="spread">
            <div>
                <p title=text::date(key.created_at)>{name}</p>
                <p class="hint"><code>{key_prefix}</code>" · "{description}</p>
            </div>
            <ConfirmedAction
                route=routes::REVOKE_KEY
                intent="revoke"
                subject=key_id.clone()
                label=t!("revoke")
                warning=t!("revoke-warning")
            >
                <Hidden name="key_id" value=key_id />
            </ConfirmedAction>
        </li>
    }
    .into_any()
}

/// Gives the key's workspace, access level, expiry and last use in one line.
fn describe_key(key: &ApiKey) -> String {
    let viewer = viewer();
    let workspace = viewer
        .workspaces
        .iter()
        .find(|workspace| workspace.id == key.workspace)
        .map(text::workspace);
    let access = access_label(key.access);
    let expiry = match key.expires_at {
        Some(time) if time <= viewer.duan.now() => Some(t!("status-expired")),
        Some(time) => Some(t!("expires-on", date = text::date_before(time))),
        None => None,
    };
    let last_use = match key.last_used_at {
        Some(time) => t!("last-used", time = text::date_and_time(time)),
        None => t!("never-used"),
    };
    text::join_with_dots([workspace, Some(access), expiry, Some(last_use)])
}

/// A link for the bookmarks bar. It opens the form for a new short link, filled in with the URL and
/// title of whichever page the user is on.
#[component]
fn BookmarkletSection() -> impl IntoView {
    let form_url = format!("{}{}", viewer().duan.config.public_url, routes::LINKS);
    let query = "new URLSearchParams({url:location.href,title:document.title.slice(0,500)})";
    let script = format!("javascript:void(open('{form_url}?'+{query}))");
    view! {
        <section class="card stack">
            <h2>{t!("bookmarklet")}</h2>
            <p class="muted">{t!("bookmarklet-intro")}</p>
            <div><a class="button" href=script>{t!("bookmarklet-name")}</a></div>
        </section>
    }
}
