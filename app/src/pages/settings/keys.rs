//! The section of the settings page where a user creates and revokes API keys.

use duan_core::Error;
use duan_core::accounts::{api_keys, workspaces};
use duan_core::model::accounts::{Access, ApiKey, NewKey};
use jiff::SignedDuration;
use leptos::prelude::*;

use super::respond_to_form;
use crate::components::{Choice, Field, Hidden, PostForm, Select, choices};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{Fields, Flash, PageResult, SignedIn, malformed_form_error, viewer};

/// A key that expires lasts for one of these numbers of days.
const LIFETIME_DAYS: [i64; 4] = [7, 30, 90, 365];
const HOURS_PER_DAY: i64 = 24;

/// Creates a key. Its secret is shown only once, in the flash message.
pub async fn create(viewer: SignedIn, form: Fields) -> PageResult {
    let result = create_key(&viewer, &form).await;
    respond_to_form(&viewer, result.map(|key| Flash::KeyCreated { key }), form).await
}

/// Creates a key for the form's workspace, or else for the current one, and returns its secret.
async fn create_key(viewer: &SignedIn, form: &Fields) -> Result<String, Error> {
    let actor = match form.non_blank("workspace") {
        Some(id) => workspaces::enter_from_input(&viewer.duan, viewer.actor, id.parse()?).await?,
        None => {
            viewer.check_workspace()?;
            viewer.actor
        }
    };
    let expires_at = match form.non_blank("days") {
        Some(days) => {
            let lifetime = parse_lifetime(&days)?;
            Some(viewer.duan.now() + lifetime)
        }
        None => None,
    };
    let access = match form.non_blank("access") {
        Some(name) => name.parse()?,
        None => Access::Write,
    };
    let new_key = NewKey {
        name: form.value("name"),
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
pub async fn revoke(viewer: SignedIn, form: Fields) -> PageResult {
    let key_id = form.get("key_id").parse().unwrap_or_default();
    let result = api_keys::revoke(&viewer.duan, viewer.actor, key_id).await;
    respond_to_form(&viewer, result.map(|()| Flash::KeyRevoked), form).await
}

/// The user's keys, and the form for a new one. `form` holds the input of a rejected form, if any.
#[component]
pub fn ApiKeysSection(keys: Vec<ApiKey>, form: Fields) -> impl IntoView {
    let rows = keys.into_iter().map(render_row).collect_view();
    view! {
        <section class="card stack">
            <div class="spread">
                <h2>{t!("api-keys")}</h2>
                <a href=href(routes::API_DOCS)>{t!("api-docs")}</a>
            </div>
            <p class="muted">{t!("api-keys-intro")}</p>
            <ul class="rows keys">{rows}</ul>
            <NewKeyForm form />
        </section>
    }
}

#[component]
fn NewKeyForm(form: Fields) -> impl IntoView {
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
    let workspace = form.non_blank("workspace").or(current_workspace);
    let access_levels = choices(Access::ALL, Access::name, access_label);
    let access = form
        .non_blank("access")
        .unwrap_or_else(|| Access::Write.name().to_owned());
    view! {
        <PostForm route=routes::KEYS class="stack">
            <div class="field-grid">
                <Field name="name" label=t!("key-name") value=form.value("name") />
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
                    value=form.value("days")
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
            <details>
                <summary>{t!("revoke")}</summary>
                <PostForm route=routes::REVOKE_KEY class="actions">
                    <Hidden name="key_id" value=key_id />
                    <p>{t!("revoke-warning")}</p>
                    <button class="danger">{t!("revoke-for-good")}</button>
                </PostForm>
            </details>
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
        Some(time) => Some(t!("expires-on", date = text::date(time))),
        None => None,
    };
    let last_use = match key.last_used_at {
        Some(time) => t!("last-used", time = text::date_and_time(time)),
        None => t!("never-used"),
    };
    text::join_with_dots([workspace, Some(access), expiry, Some(last_use)])
}
