//! Resuming a pending form: one that could not be processed when it was posted, usually because
//! its author's session had ended.
//!
//! What the author typed is encoded as a [`PendingForm`], and travels in a hidden field through the
//! sign-in pages. Once the same user has signed in, a page shows it and offers to send it again.

use duan_core::accounts::sessions;
use duan_core::{Error, message};
use leptos::prelude::*;

use super::sign_in::{self, SignInQuery};
use super::{StepFields, two_factor};
use crate::components::{AuthLayout, FormAlert, Hidden, PostForm};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Form, FormError, PageResult, PendingForm, Viewer, malformed_form_error};

/// The summary shows this many characters of each value. The form that is sent holds all of it.
const SUMMARY_CHARACTERS: usize = 200;

/// Shows the sign-in page in response to a form whose author is not signed in. `pending_form` is
/// `None` if the form could not be preserved, as when it is too large.
pub async fn ask_to_sign_in(viewer: &Viewer, pending_form: Option<&PendingForm>) -> PageResult {
    let reason = if viewer.user.is_some() {
        message!("form-of-another-user")
    } else if pending_form.is_some() {
        message!("login-ended")
    } else {
        message!("login-ended-unkept")
    };
    let error = Error::forbidden(reason);
    let encoded = pending_form.map(PendingForm::encode);
    sign_in::render_page(viewer, SignInQuery::default(), encoded, Some(error)).await
}

/// Shows why a form could not be processed, and offers to send the same input again.
pub async fn offer_retry(viewer: &Viewer, pending_form: PendingForm, error: Error) -> PageResult {
    let page = move || view! { <ConfirmPage pending_form /> };
    viewer.show_form(Some(error), page).await
}

/// Shows the next step for a posted pending form: the confirmation if its author is signed in, or
/// else the step of signing in that is still missing.
///
/// This changes nothing. Only the author can send the form, by pressing the confirmation's button.
pub async fn show_next_step(viewer: Viewer, Form(step): Form<StepFields>) -> PageResult {
    let pending_form = PendingForm::decode(&step.kept).ok_or_else(malformed_form_error)?;
    if let Some(user) = &viewer.user
        && user.id.to_string() == pending_form.author
    {
        let page = move || view! { <ConfirmPage pending_form /> };
        return viewer.show(page).await;
    }
    let awaiting_code = sessions::pending_sign_in(&viewer.duan, &viewer.session).await?;
    if awaiting_code.is_some() {
        return two_factor::render_page(&viewer, String::new(), Some(pending_form.encode()), None)
            .await;
    }
    ask_to_sign_in(&viewer, Some(&pending_form)).await
}

/// The hidden field that carries an encoded pending form, if any, through a step of signing in.
#[component]
pub fn PendingFormField(pending_form: Option<String>) -> impl IntoView {
    pending_form.map(|value| view! { <Hidden name=PendingForm::FIELD value /> })
}

/// The button that resumes this tab's pending form after its author has signed in in another tab,
/// as they do through the OpenID provider.
#[component]
pub fn ResumeButton(pending_form: String) -> impl IntoView {
    view! {
        <PostForm route=routes::RESUME class="spread">
            <p class="hint">{t!("resume-hint")}</p>
            <Hidden name=PendingForm::FIELD value=pending_form />
            <button>{t!("resume")}</button>
        </PostForm>
    }
}

/// The page that summarises a pending form, with a button that posts it to its original route.
#[component]
fn ConfirmPage(pending_form: PendingForm) -> impl IntoView {
    let shows_error = FormError::message_for(None).is_some();
    let intro = (!shows_error).then(|| view! { <p>{t!("kept-intro")}</p> });
    let route = pending_form.route().to_owned();
    let summary: Vec<AnyView> = pending_form.typed_texts().map(render_summary_row).collect();
    let hidden_inputs = pending_form
        .fields
        .into_iter()
        .map(|(name, value)| view! { <input type="hidden" name=name value=value /> })
        .collect_view();
    view! {
        <AuthLayout title=t!("kept-title")>
            <PostForm route class="stack">
                <FormAlert />
                {intro}
                {hidden_inputs}
                <div class="actions">
                    <button class="primary">{t!("kept-send")}</button>
                    <a class="button" href=href(routes::LINKS)>{t!("kept-discard")}</a>
                </div>
                <ul class="rows">{summary}</ul>
            </PostForm>
        </AuthLayout>
    }
}

fn render_summary_row(text: &str) -> AnyView {
    let beginning: String = text.chars().take(SUMMARY_CHARACTERS).collect();
    view! { <li><p class="few-lines">{beginning}</p></li> }.into_any()
}
