//! Resetting a forgotten password: requesting a link by email, and the page that the link opens.

use axum::Extension;
use duan_core::Error;
use duan_core::accounts::password_resets;
use duan_core::http::client_address::ClientAddress;
use leptos::prelude::*;
use serde::Deserialize;

use super::{MailQuery, NewPasswordForm, TokenQuery, sign_in_user};
use crate::components::{AuthLayout, EmailField, FormAlert, Hidden, NewPassword, PostForm};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Form, PageResult, Query, Viewer};

/// The form that requests a reset link.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RequestForm {
    email: String,
}

/// Shows the form that requests a reset link, or with `sent=true` the confirmation after it.
pub async fn show_request(viewer: Viewer, Query(query): Query<MailQuery>) -> PageResult {
    password_resets::check_self_service(&viewer.duan)?;
    if query.sent {
        return viewer.show(MailSentPage).await;
    }
    let page = || view! { <RequestPage email=String::new() /> };
    viewer.show(page).await
}

/// Requests a reset link for the email address in the form.
pub async fn submit_request(
    viewer: Viewer,
    Extension(client): Extension<ClientAddress>,
    Form(RequestForm { email }): Form<RequestForm>,
) -> PageResult {
    match password_resets::request(&viewer.duan, &email, client, viewer.language).await {
        Ok(()) => Ok(viewer.redirect_to(&routes::with_query(routes::FORGOT, &[("sent", true)]))),
        Err(error) => {
            let page = move || view! { <RequestPage email /> };
            viewer.show_form(Some(error), page).await
        }
    }
}

/// Shows the form for a new password, if the link's token is valid.
pub async fn show(viewer: Viewer, Query(query): Query<TokenQuery>) -> PageResult {
    render_reset_page(&viewer, query.token, None).await
}

/// Sets the new password, and signs the user in.
pub async fn submit(viewer: Viewer, Form(form): Form<NewPasswordForm>) -> PageResult {
    match password_resets::redeem(&viewer.duan, &form.token, &form.password).await {
        Ok(user) => Ok(sign_in_user(&viewer, user, "reset link", &form.step).await?),
        Err(error) => render_reset_page(&viewer, form.token, Some(error)).await,
    }
}

async fn render_reset_page(viewer: &Viewer, token: String, error: Option<Error>) -> PageResult {
    let user = password_resets::find_user(&viewer.duan, &token).await?;
    let page = move || view! { <ResetPage email=user.email token /> };
    viewer.show_form(error, page).await
}

#[component]
fn RequestPage(email: String) -> impl IntoView {
    view! {
        <AuthLayout title=t!("forgot-password")>
            <PostForm route=routes::FORGOT class="stack">
                <FormAlert />
                <EmailField value=email />
                <button class="primary">{t!("send-reset")}</button>
            </PostForm>
            <p class="hint"><a href=href(routes::LOGIN)>{t!("sign-in")}</a></p>
        </AuthLayout>
    }
}

#[component]
fn MailSentPage() -> impl IntoView {
    view! { <AuthLayout title=t!("check-mail")><p>{t!("reset-sent")}</p></AuthLayout> }
}

#[component]
fn ResetPage(email: String, token: String) -> impl IntoView {
    view! {
        <AuthLayout title=t!("change-password")>
            <p class="muted">{email.clone()}</p>
            <PostForm route=routes::RESET class="stack">
                <FormAlert />
                // Password managers save the new password under this user name.
                <input hidden name="username" autocomplete="username" value=email />
                <NewPassword label=t!("new-password") />
                <Hidden name="token" value=token />
                <button class="primary">{t!("change-password")}</button>
            </PostForm>
        </AuthLayout>
    }
}
