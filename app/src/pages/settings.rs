//! A user's own settings: language and time zone, password, and API keys.

use axum::Extension;
use duan_core::Error;
use duan_core::accounts::api_keys::{self, ApiKey};
use duan_core::accounts::{self, Preferences, User, logins, users};
use duan_core::front::ClientAddress;
use duan_core::text::Language;
use leptos::prelude::*;
use serde::Deserialize;
use tower_sessions::Session;

use crate::components::{Choice, CopyButton, Dashboard, Field, FormAlert, Hidden, Section, Select};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{Flash, Form, PageResult, SignedIn, viewer};

/// The fields of all of the page's forms. Each handler reads its own.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SettingsForm {
    language: String,
    time_zone: String,
    current_password: String,
    new_password: String,
    name: String,
    key_id: i64,
}

pub async fn show(viewer: SignedIn) -> PageResult {
    page(&viewer, String::new(), None).await
}

pub async fn save_preferences(viewer: SignedIn, Form(form): Form<SettingsForm>) -> PageResult {
    let saved = async {
        let time_zone = Some(accounts::parse_time_zone("time_zone", &form.time_zone)?);
        let preferences = Preferences { language: Language::from_tag(&form.language), time_zone };
        users::set_preferences(&viewer.duan, viewer.user.id, &preferences).await
    };
    answer(&viewer, saved.await.map(|()| Flash::Saved), form).await
}

pub async fn change_password(
    viewer: SignedIn,
    session: Session,
    Extension(client): Extension<ClientAddress>,
    Form(form): Form<SettingsForm>,
) -> PageResult {
    let changed = async {
        let user = accounts::change_password(
            &viewer.duan,
            &viewer.user,
            &form.current_password,
            &form.new_password,
            client,
        );
        logins::begin(&viewer.duan, &session, &user.await?).await
    };
    answer(&viewer, changed.await.map(|()| Flash::PasswordChanged), form).await
}

pub async fn create_key(viewer: SignedIn, Form(form): Form<SettingsForm>) -> PageResult {
    let created = api_keys::create(&viewer.duan, viewer.actor, &form.name).await;
    answer(&viewer, created.map(|key| Flash::KeyCreated { key }), form).await
}

pub async fn revoke_key(viewer: SignedIn, Form(form): Form<SettingsForm>) -> PageResult {
    let revoked = api_keys::revoke(&viewer.duan, viewer.actor, form.key_id).await;
    answer(&viewer, revoked.map(|()| Flash::KeyRevoked), form).await
}

async fn answer(viewer: &SignedIn, outcome: Result<Flash, Error>, form: SettingsForm) -> PageResult {
    match outcome {
        Ok(flash) => Ok(viewer.done(routes::SETTINGS, flash)),
        Err(error) => page(viewer, form.name, Some(error)).await,
    }
}

async fn page(viewer: &SignedIn, key_name: String, error: Option<Error>) -> PageResult {
    let (user, keys) = (viewer.user.clone(), api_keys::list(&viewer.duan, viewer.actor).await?);
    viewer.show_form(error, move || view! { <SettingsPage user keys key_name /> }).await
}

#[component]
fn SettingsPage(user: User, keys: Vec<ApiKey>, key_name: String) -> impl IntoView {
    view! {
        <Dashboard title=t!("settings") section=Section::Settings>
            <header class="stack tight">
                <h1>{t!("settings")}</h1>
                <p class="muted">{t!("signed-in-as", email = user.email.as_str())}</p>
            </header>
            <FormAlert />
            <NewKey />
            <PreferencesSection language=user.preferences.language />
            <PasswordSection />
            <KeysSection keys key_name />
            <BookmarkletSection />
        </Dashboard>
    }
}

#[component]
fn PreferencesSection(language: Option<Language>) -> impl IntoView {
    let mut languages: Vec<Choice> = vec![(String::new(), t!("language-of-browser"))];
    languages
        .extend(Language::ALL.map(|language| (language.tag().to_owned(), language.own_name().to_owned())));
    let language = language.map(Language::tag).unwrap_or_default().to_owned();
    view! {
        <form class="card stack" method="post" action=href(routes::SETTINGS)>
            <h2>{t!("language-and-time")}</h2>
            <div class="field-grid">
                <Select name="language" label=t!("language") choices=languages value=language />
                <Select name="time_zone" label=t!("time-zone") choices=zone_choices() value=text::zone_name() />
            </div>
            <div class="actions"><button>{t!("save")}</button></div>
        </form>
    }
}

/// The zones that are named after a place, with UTC and the viewer's own.
fn zone_choices() -> Vec<Choice> {
    let names = jiff::tz::db().available().map(|name| name.to_string());
    let mut names: Vec<String> =
        names.filter(|name| name.contains('/') && !name.starts_with("Etc/")).collect();
    names.extend(["UTC".to_owned(), text::zone_name()]);
    names.sort();
    names.dedup();
    names.into_iter().map(|name| (name.clone(), name.replace('_', " "))).collect()
}

#[component]
fn PasswordSection() -> impl IntoView {
    view! {
        <form class="card stack" method="post" action=href(routes::PASSWORD)>
            <h2>{t!("password")}</h2>
            <p class="muted">{t!("password-intro")}</p>
            <div class="field-grid">
                <Field
                    name="current_password"
                    label=t!("current-password")
                    kind="password"
                    autocomplete="current-password"
                    required=true
                />
                <Field
                    name="new_password"
                    label=t!("new-password")
                    kind="password"
                    autocomplete="new-password"
                    hint=t!("password-hint")
                    required=true
                />
            </div>
            <div class="actions"><button>{t!("change-password")}</button></div>
        </form>
    }
}

#[component]
fn NewKey() -> impl IntoView {
    let Some(Flash::KeyCreated { key }) = viewer().flash.clone() else { return None };
    Some(view! {
        <div class="notice success stack tight" role="status">
            <p>{t!("key-shown-once")}</p>
            <div class="spread">
                <code class="secret">{key.clone()}</code>
                <CopyButton text=key class="primary" />
            </div>
        </div>
    })
}

#[component]
fn KeysSection(keys: Vec<ApiKey>, key_name: String) -> impl IntoView {
    view! {
        <section class="card stack">
            <div class="spread">
                <h2>{t!("api-keys")}</h2>
                <a href=href(routes::API_DOCS)>{t!("api-docs")}</a>
            </div>
            <p class="muted">{t!("api-keys-intro")}</p>
            <ul class="keys">{keys.into_iter().map(|key| view! { <KeyRow api_key=key /> }).collect_view()}</ul>
            <form class="field-and-button" method="post" action=href(routes::KEYS)>
                <Field name="name" label=t!("key-name") value=key_name />
                <button>{t!("create-key")}</button>
            </form>
        </section>
    }
}

#[component]
fn KeyRow(api_key: ApiKey) -> impl IntoView {
    let ApiKey { id, name, hint, created_at } = api_key;
    view! {
        <li class="spread">
            <div>
                <p>{if name.is_empty() { t!("key-unnamed") } else { name }}</p>
                <p class="hint"><code>{format!("{hint}…")}</code>{format!(" · {}", text::date(created_at))}</p>
            </div>
            <details>
                <summary>{t!("revoke")}</summary>
                <form class="actions" method="post" action=href(routes::REVOKE_KEY)>
                    <Hidden name="key_id" value=id.to_string() />
                    <p>{t!("revoke-warning")}</p>
                    <button class="danger">{t!("revoke-for-good")}</button>
                </form>
            </details>
        </li>
    }
}

#[component]
fn BookmarkletSection() -> impl IntoView {
    let page = format!("{}{}", crate::web::viewer().duan.config.public_url, routes::LINKS);
    let script = format!(
        "javascript:void(open('{page}?'+new URLSearchParams({{url:location.href,title:document.title.slice(0,500)}})))"
    );
    view! {
        <section class="card stack">
            <h2>{t!("bookmarklet")}</h2>
            <p class="muted">{t!("bookmarklet-intro")}</p>
            <div><a class="button" href=script>{t!("bookmarklet-name")}</a></div>
        </section>
    }
}
