//! The section of the settings page for the YOURLS signature token.
//!
//! YOURLS is another link shortener, whose API Duan also serves. Its clients sign their requests
//! with this token.

use axum::Extension;
use duan_core::accounts::yourls;
use duan_core::http::client_address::ClientAddress;
use duan_core::model::accounts::{Role, WorkspaceId};
use leptos::prelude::*;
use serde::Deserialize;

use super::keys::{KeyForm, respond_to_form};
use crate::components::{ActionForm, ConfirmedAction, Field};
use crate::web::text::{self, t};
use crate::web::{Flash, Form, PageResult, SignedIn, routes, viewer};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TokenForm {
    intent: String,
    token: String,
}

/// Removes the user's token, or replaces it with the typed one, or sets whether URLs may repeat.
/// An empty field generates a token.
pub async fn submit(
    viewer: SignedIn,
    Extension(client): Extension<ClientAddress>,
    Form(form): Form<TokenForm>,
) -> PageResult {
    let result = match form.intent.as_str() {
        "remove" => yourls::remove_token(&viewer.duan, viewer.actor)
            .await
            .map(|()| Flash::Done),
        intent @ ("unique-urls" | "repeated-urls") => {
            yourls::set_unique_urls(&viewer.duan, viewer.actor, intent == "unique-urls")
                .await
                .map(|()| Flash::Saved)
        }
        _ => yourls::set_token(&viewer.duan, viewer.actor, &form.token, client)
            .await
            .map(Flash::YourlsToken),
    };
    respond_to_form(&viewer, result, KeyForm::default()).await
}

/// The API's URL, and the forms that set and remove the token.
#[component]
pub fn YourlsSection(
    /// The user's token acts in this workspace. `None` means that the user has no token.
    token_workspace: Option<WorkspaceId>,
) -> impl IntoView {
    let viewer = viewer();
    let current_token = viewer
        .workspaces
        .iter()
        .find(|workspace| Some(workspace.id) == token_workspace)
        .map(|workspace| view! { <CurrentToken workspace_name=text::workspace(workspace) /> });
    let api_url = format!("{}/yourls-api.php", viewer.duan.config.public_url);
    view! {
        <section class="card stack">
            <h2>{t!("yourls-api")}</h2>
            <p class="muted">{t!("yourls-intro", address = api_url)}</p>
            {current_token}
            <ActionForm route=routes::YOURLS_TOKEN intent="set" class="field-and-button">
                <Field
                    name="token"
                    label=t!("yourls-token")
                    hint=t!("yourls-token-hint")
                    keyboard="url"
                />
                <button>{t!("yourls-set-token")}</button>
            </ActionForm>
            <UniqueUrls />
        </section>
    }
}

/// The line that says in which workspace the token acts, with the form that removes it.
#[component]
fn CurrentToken(workspace_name: String) -> impl IntoView {
    view! {
        <div class="spread">
            <p>{t!("yourls-token-set", workspace = workspace_name)}</p>
            <ConfirmedAction
                route=routes::YOURLS_TOKEN
                intent="remove"
                label=t!("remove")
                warning=t!("yourls-token-warning")
            />
        </div>
    }
}

/// An owner's choice of whether clients may make several links to one URL in the current workspace.
#[component]
fn UniqueUrls() -> impl IntoView {
    let viewer = viewer();
    let workspace = viewer
        .workspace
        .as_ref()
        .filter(|workspace| workspace.role == Role::Owner)?;
    let name = text::workspace(workspace);
    let (status, intent, label) = if workspace.yourls_unique_urls {
        (
            t!("yourls-urls-unique", workspace = name),
            "repeated-urls",
            t!("yourls-allow-repeats"),
        )
    } else {
        (
            t!("yourls-urls-repeat", workspace = name),
            "unique-urls",
            t!("yourls-refuse-repeats"),
        )
    };
    Some(view! {
        <div class="spread">
            <p class="grow">{status}</p>
            <ActionForm route=routes::YOURLS_TOKEN intent><button>{label}</button></ActionForm>
        </div>
    })
}
