//! Signing in with a password, and signing out.

use axum::Extension;
use axum::response::Response;
use duan_core::Error;
use duan_core::accounts::{self, password_resets, sessions, setup, sign_up};
use duan_core::http::client_address::ClientAddress;
use duan_islands::TimeZoneField;
use leptos::prelude::*;
use serde::Deserialize;

use super::oidc::ProviderButton;
use super::resume::{PendingFormField, ResumeButton};
use super::{CredentialsForm, sign_in_user};
use crate::components::{AuthLayout, EmailField, Field, FormAlert, Hidden, PostForm};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Form, PageResult, Query, Viewer, viewer};

/// The values with which the sign-in form starts.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SignInQuery {
    pub(super) email: String,
    /// The browser opens this route after signing in.
    pub(super) next: String,
}

/// Shows the sign-in form. A user who is already signed in goes straight to the route in `next`.
pub async fn show(viewer: Viewer, Query(query): Query<SignInQuery>) -> PageResult {
    if viewer.user.is_some() {
        return Ok(viewer.redirect_to(routes::safe_return_route(&query.next)));
    }
    render_page(&viewer, query, None, None).await
}

/// Signs the user in, or shows the form again with the reason why that failed.
pub async fn submit(
    viewer: Viewer,
    Extension(client): Extension<ClientAddress>,
    Form(form): Form<CredentialsForm>,
) -> PageResult {
    match sign_in_with_password(&viewer, client, &form).await {
        Ok(response) => Ok(response),
        Err(error) => {
            let pending_form = form.step.pending_form();
            let prefilled = SignInQuery {
                email: form.email,
                next: form.step.next,
            };
            render_page(&viewer, prefilled, pending_form, Some(error)).await
        }
    }
}

async fn sign_in_with_password(
    viewer: &Viewer,
    client: ClientAddress,
    form: &CredentialsForm,
) -> Result<Response, Error> {
    let user = accounts::check_password(&viewer.duan, &form.email, &form.password, client).await?;
    sign_in_user(viewer, user, "password", &form.step).await
}

/// Ends the session, and redirects to the sign-in page.
pub async fn sign_out(viewer: Viewer) -> PageResult {
    sessions::end(&viewer.session).await?;
    Ok(viewer.redirect_to(routes::LOGIN))
}

/// Renders the sign-in page. `pending_form` is an encoded [`crate::web::PendingForm`]: a form that
/// was posted after its session had ended, and that can be sent again after signing in.
pub(super) async fn render_page(
    viewer: &Viewer,
    prefilled: SignInQuery,
    pending_form: Option<String>,
    error: Option<Error>,
) -> PageResult {
    let needs_setup = setup::is_needed(&viewer.duan).await?;
    let page = move || view! { <SignInPage prefilled pending_form needs_setup /> };
    viewer.show_form(error, page).await
}

#[component]
fn SignInPage(
    prefilled: SignInQuery,
    pending_form: Option<String>,
    needs_setup: bool,
) -> impl IntoView {
    let setup_notice = needs_setup.then(|| view! { <p class="notice">{t!("setup-needed")}</p> });
    // Leaving this tab for the OpenID provider would lose the pending form.
    let in_new_tab = pending_form.is_some();
    let resume_button = pending_form
        .clone()
        .map(|pending_form| view! { <ResumeButton pending_form /> });
    view! {
        <AuthLayout title=t!("sign-in")>
            {setup_notice}
            <PasswordForm email=prefilled.email next=prefilled.next.clone() pending_form />
            <ProviderButton next=prefilled.next in_new_tab />
            {resume_button}
            <FooterLinks />
        </AuthLayout>
    }
}

#[component]
fn PasswordForm(email: String, next: String, pending_form: Option<String>) -> impl IntoView {
    view! {
        <PostForm route=routes::LOGIN class="stack">
            <FormAlert />
            <EmailField value=email />
            <Field
                name="password"
                label=t!("password")
                kind="password"
                autocomplete="current-password"
                required=true
            />
            <Hidden name="next" value=next />
            <PendingFormField pending_form />
            <TimeZoneField />
            <button class="primary">{t!("sign-in")}</button>
        </PostForm>
    }
}

/// The links to the other pages that need no session, as far as the site offers them.
#[component]
fn FooterLinks() -> impl IntoView {
    let duan = &viewer().duan;
    let offers_reset = password_resets::check_self_service(duan).is_ok();
    let offers_sign_up = sign_up::check_open(duan).is_ok();
    let reset_link =
        offers_reset.then(|| view! { <a href=href(routes::FORGOT)>{t!("forgot-password")}</a> });
    let sign_up_link =
        offers_sign_up.then(|| view! { <a href=href(routes::SIGN_UP)>{t!("sign-up")}</a> });
    view! {
        <p class="spread hint">
            {reset_link}
            {sign_up_link}
            <a href=href(routes::REPORT)>{t!("report-a-link")}</a>
        </p>
    }
}
