//! The second step of signing in, in which a user with two-factor authentication enters a code.

use duan_core::Error;
use duan_core::accounts::sessions;
use leptos::prelude::*;
use serde::Deserialize;

use super::resume::PendingFormField;
use super::{StepFields, redirect_after_step};
use crate::components::{AuthLayout, Field, FormAlert, Hidden, PostForm};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Form, PageResult, Query, Viewer};

/// The form with a code from the authenticator app, or a recovery code.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CodeForm {
    code: String,
    #[serde(flatten)]
    step: StepFields,
}

/// Asks for the code, or redirects to the sign-in page if the first step has not been passed.
pub async fn show(viewer: Viewer, Query(step): Query<StepFields>) -> PageResult {
    let awaiting_code = sessions::pending_sign_in(&viewer.duan, &viewer.session).await?;
    if awaiting_code.is_none() {
        return Ok(viewer.redirect_to(routes::LOGIN));
    }
    render_page(&viewer, step.next, None, None).await
}

/// Checks the code, and signs the user in if it is right.
pub async fn submit(viewer: Viewer, Form(form): Form<CodeForm>) -> PageResult {
    let client_info = viewer.client_info.clone();
    let CodeForm { code, step } = form;
    match sessions::sign_in_with_code(&viewer.duan, &viewer.session, &code, client_info).await {
        Ok(()) => {
            let next_route = routes::safe_return_route(&step.next);
            Ok(redirect_after_step(&viewer, &step, next_route))
        }
        Err(error) => {
            let pending_form = step.pending_form();
            render_page(&viewer, step.next, pending_form, Some(error)).await
        }
    }
}

/// Renders the form for the code. `next` is the route to open after signing in, and `pending_form`
/// is an encoded [`crate::web::PendingForm`] that waits to be sent.
pub(super) async fn render_page(
    viewer: &Viewer,
    next: String,
    pending_form: Option<String>,
    error: Option<Error>,
) -> PageResult {
    let page = move || view! { <CodePage next pending_form /> };
    viewer.show_form(error, page).await
}

#[component]
fn CodePage(next: String, pending_form: Option<String>) -> impl IntoView {
    view! {
        <AuthLayout title=t!("two-factor")>
            <PostForm route=routes::LOGIN_CODE class="stack">
                <FormAlert />
                <Field
                    name="code"
                    label=t!("code")
                    hint=t!("code-hint")
                    autocomplete="one-time-code"
                    keyboard="text"
                    required=true
                    autofocus=true
                />
                <Hidden name="next" value=next />
                <PendingFormField pending_form />
                <button class="primary">{t!("sign-in")}</button>
            </PostForm>
            <p class="hint"><a href=href(routes::LOGIN)>{t!("start-again")}</a></p>
        </AuthLayout>
    }
}
