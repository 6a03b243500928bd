//! The page that creates the first admin account of a new installation. It needs the setup token.

use duan_core::accounts::setup;
use duan_islands::TimeZoneField;
use leptos::prelude::*;

use super::sign_in_user;
use crate::components::{AuthLayout, EmailField, FormAlert, Hidden, NewPassword, PostForm};
use crate::web::routes;
use crate::web::text::t;
use crate::web::{Fields, PageResult, QueryFields, Viewer};

/// Shows the form, if the query holds a valid setup token.
pub async fn show(viewer: Viewer, QueryFields(query): QueryFields) -> PageResult {
    setup::check_token(&viewer.duan, query.get("token")).await?;
    let page = move || view! { <SetupPage form=query /> };
    viewer.show(page).await
}

/// Creates the first admin, and signs them in.
pub async fn submit(viewer: Viewer, form: Fields) -> PageResult {
    let token = form.get("token");
    let email = form.get("email");
    let password = form.get("password");
    match setup::create_first_admin(&viewer.duan, token, email, password).await {
        Ok(user) => Ok(sign_in_user(&viewer, user, "password", &form).await?),
        Err(error) => {
            let page = move || view! { <SetupPage form /> };
            viewer.show_form(Some(error), page).await
        }
    }
}

#[component]
fn SetupPage(form: Fields) -> impl IntoView {
    view! {
        <AuthLayout title=t!("setup-title")>
            <p class="muted">{t!("setup-intro")}</p>
            <PostForm route=routes::SETUP class="stack">
                <FormAlert />
                <EmailField value=form.value("email") />
                <NewPassword label=t!("password") />
                <Hidden name="token" value=form.value("token") />
                <TimeZoneField />
                <button class="primary">{t!("setup-submit")}</button>
            </PostForm>
        </AuthLayout>
    }
}
