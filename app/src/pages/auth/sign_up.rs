//! Signing up without an invitation, on a site whose policy allows that.
//!
//! If the server can send mail, the form asks only for an email address, and the password is chosen
//! later through a mailed link. Otherwise the form asks for both, and creates the account at once.

use axum::Extension;
use duan_core::accounts::sign_up;
use duan_core::http::client_address::ClientAddress;
use duan_islands::TimeZoneField;
use leptos::prelude::*;

use super::oidc::ProviderButton;
use super::{CredentialsForm, MailQuery, sign_in_user};
use crate::components::{AuthLayout, EmailField, FormAlert, NewPassword, PostForm};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Form, PageResult, Query, Viewer, viewer};

/// Shows the sign-up form, or with `sent=true` the confirmation that a link was mailed.
pub async fn show(viewer: Viewer, Query(query): Query<MailQuery>) -> PageResult {
    sign_up::check_open(&viewer.duan)?;
    if query.sent {
        return viewer.show(MailSentPage).await;
    }
    let page = || view! { <SignUpPage email=String::new() /> };
    viewer.show(page).await
}

/// Creates the account and signs it in, or mails the link that will create it.
pub async fn submit(
    viewer: Viewer,
    Extension(client): Extension<ClientAddress>,
    Form(form): Form<CredentialsForm>,
) -> PageResult {
    let CredentialsForm {
        email,
        password,
        step,
    } = form;
    match sign_up::sign_up(&viewer.duan, &email, &password, client, viewer.language).await {
        Ok(Some(user)) => Ok(sign_in_user(&viewer, user, "password", &step).await?),
        Ok(None) => Ok(viewer.redirect_to(&routes::with_query(routes::SIGN_UP, &[("sent", true)]))),
        Err(error) => {
            let page = move || view! { <SignUpPage email /> };
            viewer.show_form(Some(error), page).await
        }
    }
}

#[component]
fn SignUpPage(email: String) -> impl IntoView {
    let sends_mail = viewer().duan.config.mail.is_some();
    let password_field = (!sends_mail).then(|| view! { <NewPassword label=t!("password") /> });
    view! {
        <AuthLayout title=t!("sign-up")>
            <PostForm route=routes::SIGN_UP class="stack">
                <FormAlert />
                <EmailField value=email />
                {password_field}
                <TimeZoneField />
                <button class="primary">{t!("sign-up")}</button>
            </PostForm>
            <ProviderButton next="" />
            <p class="hint"><a href=href(routes::LOGIN)>{t!("sign-in")}</a></p>
        </AuthLayout>
    }
}

#[component]
fn MailSentPage() -> impl IntoView {
    view! { <AuthLayout title=t!("check-mail")><p>{t!("sign-up-sent")}</p></AuthLayout> }
}
