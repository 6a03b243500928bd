//! The page that creates the first admin account of a new installation. It needs the setup token.

use duan_core::accounts::setup;
use duan_islands::TimeZoneField;
use leptos::prelude::*;
use serde::Deserialize;

use super::{StepFields, sign_in_user};
use crate::components::{AuthLayout, EmailField, FormAlert, Hidden, NewPassword, PostForm};
use crate::web::routes;
use crate::web::text::t;
use crate::web::{Form, PageResult, Query, Viewer};

/// The form for the first account. The query of the set-up link fills it in.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SetupForm {
    token: String,
    email: String,
    password: String,
    #[serde(flatten)]
    step: StepFields,
}

/// Shows the form, if the query holds a valid setup token.
pub async fn show(viewer: Viewer, Query(query): Query<SetupForm>) -> PageResult {
    setup::check_token(&viewer.duan, &query.token).await?;
    let page = move || view! { <SetupPage form=query /> };
    viewer.show(page).await
}

/// Creates the first admin, and signs them in.
pub async fn submit(viewer: Viewer, Form(form): Form<SetupForm>) -> PageResult {
    match setup::create_first_admin(&viewer.duan, &form.token, &form.email, &form.password).await {
        Ok(user) => Ok(sign_in_user(&viewer, user, "password", &form.step).await?),
        Err(error) => {
            let page = move || view! { <SetupPage form /> };
            viewer.show_form(Some(error), page).await
        }
    }
}

#[component]
fn SetupPage(form: SetupForm) -> impl IntoView {
    view! {
        <AuthLayout title=t!("setup-title")>
            <p class="muted">{t!("setup-intro")}</p>
            <PostForm route=routes::SETUP class="stack">
                <FormAlert />
                <EmailField value=form.email />
                <NewPassword label=t!("password") />
                <Hidden name="token" value=form.token />
                <TimeZoneField />
                <button class="primary">{t!("setup-submit")}</button>
            </PostForm>
        </AuthLayout>
    }
}
