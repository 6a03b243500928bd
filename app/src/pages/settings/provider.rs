//! The section of the account's settings that links it to an identity at the OpenID Connect provider.

use axum::Extension;
use duan_core::Error;
use duan_core::accounts::oidc::{Callback, Provider, SignInAttempt};
use duan_core::http::client_address::ClientAddress;
use leptos::prelude::*;
use serde::Deserialize;

use super::respond_to_form;
use crate::components::{ActionForm, ConfirmedAction, Dashboard, Field, Section};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Fields, Flash, Form, PageResult, SignedIn, viewer};

/// The session holds the attempt to link under this key. Unlike a cookie, that proves that the user
/// has confirmed their password.
const ATTEMPT_KEY: &str = "provider_linking";

#[derive(Deserialize)]
#[serde(tag = "intent", rename_all = "kebab-case")]
pub enum ProviderForm {
    Link {
        #[serde(default)]
        provider_password: String,
    },
    Unlink,
}

/// Begins to link an identity, or removes the link.
pub async fn submit(
    viewer: SignedIn,
    Extension(client): Extension<ClientAddress>,
    Form(form): Form<ProviderForm>,
) -> PageResult {
    let duan = &viewer.duan;
    let provider = duan.config.provider.as_ref().ok_or_else(Error::not_found)?;
    let ProviderForm::Link { provider_password } = form else {
        let result = provider.unlink(duan, &viewer.user).await;
        return respond_to_form(&viewer, result.map(|()| Flash::Done), Fields::default()).await;
    };
    let started = match provider
        .begin_linking(duan, &viewer.user, &provider_password, client)
        .await
    {
        Ok(started) => started,
        Err(error) => return respond_to_form(&viewer, Err(error), Fields::default()).await,
    };
    viewer
        .session
        .insert(ATTEMPT_KEY, started.attempt)
        .await
        .map_err(Error::from)?;
    let name = provider.name.clone();
    viewer
        .show(move || view! { <ContinuePage name url=started.provider_url /> })
        .await
}

/// Takes the attempt to link out of the session, if `callback` answers it.
pub async fn take_linking_attempt(
    viewer: &SignedIn,
    callback: &Callback,
) -> Result<Option<SignInAttempt>, Error> {
    let attempt: Option<SignInAttempt> = viewer.session.get(ATTEMPT_KEY).await?;
    let attempt = attempt.filter(|attempt| attempt.is_answered_by(callback));
    if attempt.is_some() {
        viewer.session.remove_value(ATTEMPT_KEY).await?;
    }
    Ok(attempt)
}

/// Links the identity that the provider has signed in, and returns to the settings.
pub async fn finish_linking(
    viewer: &SignedIn,
    provider: &Provider,
    attempt: SignInAttempt,
    callback: &Callback,
) -> PageResult {
    match provider
        .finish_linking(&viewer.duan, &viewer.user, attempt, callback)
        .await
    {
        // A browser that comes from another site would not send the cookie of a flash message.
        Ok(()) => Ok(viewer.redirect_to(&format!("{}#provider", routes::SETTINGS))),
        Err(error) => respond_to_form(viewer, Err(error), Fields::default()).await,
    }
}

/// The way on to the provider. It is a link, because the content security policy lets no form lead
/// to another site.
#[component]
fn ContinuePage(name: String, url: String) -> impl IntoView {
    let title = t!("provider-link", provider = name.as_str());
    view! {
        <Dashboard title=title.clone() section=Section::Account>
            <section class="card stack">
                <h1>{title}</h1>
                <p class="muted">{t!("provider-continue-intro", provider = name.as_str())}</p>
                <div class="actions">
                    <a class="button primary" href=url>{t!("provider-continue", provider = name.as_str())}</a>
                    <a class="button" href=href(routes::SETTINGS)>{t!("cancel")}</a>
                </div>
            </section>
        </Dashboard>
    }
}

/// Renders nothing if no provider is configured.
#[component]
pub fn ProviderSection(is_linked: bool, has_password: bool) -> impl IntoView {
    let name = viewer().duan.config.provider.as_ref()?.name.clone();
    let status = if is_linked {
        t!("provider-is-linked", provider = name.as_str())
    } else {
        t!("provider-link-intro", provider = name.as_str())
    };
    let form = has_password.then(|| {
        if is_linked {
            render_unlink_form()
        } else {
            render_link_form(&name)
        }
    });
    Some(view! {
        <section id="provider" class="card stack">
            <h2>{t!("provider")}</h2>
            <p class="muted">{status}</p>
            {form}
        </section>
    })
}

fn render_link_form(name: &str) -> AnyView {
    let label = t!("provider-link", provider = name);
    view! {
        <ActionForm route=routes::PROVIDER intent="link" class="field-and-button">
            <Field
                name="provider_password"
                label=t!("provider-password")
                kind="password"
                autocomplete="current-password"
                required=true
            />
            <button>{label}</button>
        </ActionForm>
    }
    .into_any()
}

fn render_unlink_form() -> AnyView {
    view! {
        <div>
            <ConfirmedAction
                route=routes::PROVIDER
                intent="unlink"
                label=t!("provider-unlink")
                warning=t!("provider-unlink-warning")
            />
        </div>
    }
    .into_any()
}
