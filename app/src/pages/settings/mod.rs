//! The settings of the account and of the workspace, and the first page of the account's. Most of
//! its sections have a module of their own.

pub mod domains;
pub mod keys;
mod preferences;
pub mod provider;
mod recipes;
pub mod sessions;
pub mod shortcuts;
pub mod two_factor;
pub mod workspace;
pub mod yourls;

use axum::Extension;
use duan_core::Error;
use duan_core::accounts;
use duan_core::http::client_address::ClientAddress;
use leptos::prelude::*;
use serde::Deserialize;

use self::preferences::PreferencesSection;
use self::provider::ProviderSection;
use self::sessions::SessionsSection;
use self::two_factor::TwoFactorSection;
use crate::components::{Dashboard, Field, FormAlert, NewPassword, PostForm, Section};
use crate::web::routes;
use crate::web::text::t;
use crate::web::{Fields, Flash, PageResult, SignedIn};

#[derive(Default, Deserialize)]
#[serde(default)]
struct PasswordForm {
    current_password: String,
    new_password: String,
}

/// Shows the settings page.
pub async fn show(viewer: SignedIn) -> PageResult {
    render_page(&viewer, Fields::default(), None).await
}

/// Saves the user's language and time zone.
pub async fn save_preferences(viewer: SignedIn, mut form: Fields) -> PageResult {
    let result = preferences::save(&viewer, &mut form).await;
    respond_to_form(&viewer, result.map(|()| Flash::Saved), form).await
}

/// Changes the user's password, which signs them out everywhere else.
pub async fn change_password(
    viewer: SignedIn,
    Extension(client): Extension<ClientAddress>,
    form: Fields,
) -> PageResult {
    let result = save_password(&viewer, client, &form).await;
    respond_to_form(&viewer, result.map(|()| Flash::PasswordChanged), form).await
}

async fn save_password(
    viewer: &SignedIn,
    client: ClientAddress,
    form: &Fields,
) -> Result<(), Error> {
    let duan = &viewer.duan;
    let PasswordForm {
        current_password,
        new_password,
    } = form.parse()?;
    let user =
        accounts::change_password(duan, &viewer.user, &current_password, &new_password, client)
            .await?;
    // The change has ended all of the user's sessions, so this browser needs a new one.
    accounts::sessions::begin(duan, &viewer.session, &user, viewer.client_info.clone()).await
}

/// Responds to one of the page's forms. Success redirects to the page with a flash message, and
/// failure shows the page with the error and what was typed.
async fn respond_to_form(
    viewer: &SignedIn,
    result: Result<Flash, Error>,
    form: Fields,
) -> PageResult {
    match result {
        Ok(flash) => Ok(viewer.redirect_with_flash(routes::SETTINGS, flash)),
        Err(error) => render_page(viewer, form, Some(error)).await,
    }
}

/// Renders the page. `form` is whichever of its forms was just rejected, or else empty.
async fn render_page(viewer: &SignedIn, form: Fields, error: Option<Error>) -> PageResult {
    let user = viewer.user.clone();
    let sessions = accounts::sessions::list(&viewer.duan, &viewer.session, &user).await?;
    let is_linked = match &viewer.duan.config.provider {
        Some(provider) => provider.is_linked(&viewer.duan, &user).await?,
        None => false,
    };
    let page = move || {
        let password_section = user.has_password.then(PasswordSection);
        view! {
            <Dashboard title=t!("account-settings") section=Section::Account>
                <h1 class="visually-hidden">{t!("account-settings")}</h1>
                <p class="muted">{t!("signed-in-as", email = user.email.as_str())}</p>
                <FormAlert />
                <PreferencesSection stored=user.preferences rejected_form=form />
                {password_section}
                <ProviderSection is_linked has_password=user.has_password />
                <TwoFactorSection is_on=user.has_two_factor />
                <SessionsSection sessions />
            </Dashboard>
        }
    };
    viewer.show_form(error, page).await
}

#[component]
fn PasswordSection() -> impl IntoView {
    view! {
        <PostForm route=routes::PASSWORD class="card stack">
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
                <NewPassword name="new_password" label=t!("new-password") />
            </div>
            <div class="actions"><button>{t!("change-password")}</button></div>
        </PostForm>
    }
}
