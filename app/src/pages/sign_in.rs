//! Setting up the first account, signing in and signing out.

use axum::Extension;
use duan_core::Error;
use duan_core::accounts::{self, User, logins, setup, users};
use duan_core::front::ClientAddress;
use duan_islands::TimeZoneField;
use leptos::prelude::*;
use serde::Deserialize;
use tower_sessions::Session;

use crate::components::{Doorway, Field, FormAlert, Hidden};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Form, PageResult, Query, Viewer};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Credentials {
    email: String,
    password: String,
    /// As the browser tells it.
    time_zone: String,
    /// The route to go on to.
    next: String,
    /// Of the set-up link.
    token: String,
}

pub async fn show_login(viewer: Viewer, Query(query): Query<Credentials>) -> PageResult {
    if viewer.user.is_some() {
        return Ok(viewer.go_to(routes::within_dashboard(&query.next)));
    }
    login_page(&viewer, query, None).await
}

pub async fn sign_in(
    viewer: Viewer,
    session: Session,
    Extension(client): Extension<ClientAddress>,
    Form(form): Form<Credentials>,
) -> PageResult {
    match accounts::check_password(&viewer.duan, &form.email, &form.password, client).await {
        Ok(user) => welcome(&viewer, &session, user, &form).await,
        Err(error) => login_page(&viewer, form, Some(error)).await,
    }
}

pub async fn sign_out(viewer: Viewer, session: Session) -> PageResult {
    logins::end(&session).await?;
    Ok(viewer.go_to(routes::LOGIN))
}

pub async fn show_setup(viewer: Viewer, Query(query): Query<Credentials>) -> PageResult {
    setup::check_token(&viewer.duan, &query.token).await?;
    viewer.show(move || view! { <SetupPage form=query /> }).await
}

pub async fn set_up(viewer: Viewer, session: Session, Form(form): Form<Credentials>) -> PageResult {
    match setup::create_first_admin(&viewer.duan, &form.token, &form.email, &form.password).await {
        Ok(user) => welcome(&viewer, &session, user, &form).await,
        Err(error) => viewer.show_form(Some(error), move || view! { <SetupPage form /> }).await,
    }
}

/// Begins the login. A user who has no time zone yet gets their browser's.
async fn welcome(viewer: &Viewer, session: &Session, mut user: User, form: &Credentials) -> PageResult {
    if user.preferences.time_zone.is_none()
        && let Ok(zone) = accounts::parse_time_zone("time_zone", &form.time_zone)
    {
        user.preferences.time_zone = Some(zone);
        users::set_preferences(&viewer.duan, user.id, &user.preferences).await?;
    }
    logins::begin(&viewer.duan, session, &user).await?;
    Ok(viewer.go_to(routes::within_dashboard(&form.next)))
}

async fn login_page(viewer: &Viewer, form: Credentials, error: Option<Error>) -> PageResult {
    let needs_setup = setup::is_needed(&viewer.duan).await?;
    viewer.show_form(error, move || view! { <LoginPage form needs_setup /> }).await
}

#[component]
fn LoginPage(form: Credentials, needs_setup: bool) -> impl IntoView {
    view! {
        <Doorway title=t!("sign-in")>
            {needs_setup.then(|| view! { <p class="notice">{t!("setup-needed")}</p> })}
            <form class="stack" method="post" action=href(routes::LOGIN)>
                <FormAlert />
                <EmailField value=form.email />
                <Field name="password" label=t!("password") kind="password" autocomplete="current-password" required=true />
                <Hidden name="next" value=form.next />
                <TimeZoneField />
                <button class="primary">{t!("sign-in")}</button>
            </form>
        </Doorway>
    }
}

#[component]
fn SetupPage(form: Credentials) -> impl IntoView {
    view! {
        <Doorway title=t!("setup-title")>
            <p class="muted">{t!("setup-intro")}</p>
            <form class="stack" method="post" action=href(routes::SETUP)>
                <FormAlert />
                <EmailField value=form.email />
                <Field
                    name="password"
                    label=t!("password")
                    kind="password"
                    autocomplete="new-password"
                    hint=t!("password-hint")
                    required=true
                />
                <Hidden name="token" value=form.token />
                <TimeZoneField />
                <button class="primary">{t!("setup-submit")}</button>
            </form>
        </Doorway>
    }
}

/// Plain text, because browsers refuse or rewrite addresses in other scripts in an email field.
#[component]
fn EmailField(value: String) -> impl IntoView {
    view! { <Field name="email" label=t!("email") value autocomplete="username" keyboard="email" required=true autofocus=true /> }
}
