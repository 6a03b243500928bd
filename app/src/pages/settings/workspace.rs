//! The section of the settings page for the current workspace's background services: webhooks, and
//! the periodic check for broken destinations.

use duan_core::links::health;
use duan_core::model::accounts::Role;
use leptos::prelude::*;

use super::respond_to_form;
use crate::components::ActionForm;
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{Fields, Flash, PageResult, SignedIn, viewer};

/// Turns the check for broken destinations on or off for the current workspace.
pub async fn set_link_checks(viewer: SignedIn, form: Fields) -> PageResult {
    let is_on = form.intent() == "on";
    let result = health::set_checking(&viewer.duan, viewer.actor, is_on).await;
    respond_to_form(&viewer, result.map(|()| Flash::Saved), form).await
}

/// The list of the workspace's services. It renders nothing unless the user owns the workspace.
#[component]
pub fn WorkspaceSection() -> impl IntoView {
    let viewer = viewer();
    let workspace = viewer.workspace.as_ref()?;
    if workspace.role != Role::Owner {
        return None;
    }
    Some(view! {
        <section class="card stack">
            <h2>{t!("workspace-services", workspace = text::workspace(workspace))}</h2>
            <ul class="rows">
                <WebhooksRow />
                <LinkChecksRow is_on=workspace.check_links />
            </ul>
        </section>
    })
}

#[component]
fn WebhooksRow() -> impl IntoView {
    view! {
        <li class="spread">
            <div class="grow">
                <p>{t!("webhooks")}</p>
                <p class="hint">{t!("webhooks-intro")}</p>
            </div>
            <a class="button" href=href(routes::WEBHOOKS)>{t!("manage-webhooks")}</a>
        </li>
    }
}

#[component]
fn LinkChecksRow(is_on: bool) -> impl IntoView {
    let intent = if is_on { "off" } else { "on" };
    let status = if is_on {
        t!("link-checks-are-on")
    } else {
        t!("link-checks-are-off")
    };
    let button_label = if is_on {
        t!("link-checks-stop")
    } else {
        t!("link-checks-start")
    };
    view! {
        <li class="spread">
            <div class="grow">
                <p>{status}</p>
                <p class="hint">{t!("link-checks-intro")}</p>
            </div>
            <ActionForm route=routes::LINK_CHECKS intent>
                <button>{button_label}</button>
            </ActionForm>
        </li>
    }
}
