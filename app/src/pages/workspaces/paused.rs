//! The list of a workspace's paused webhooks and shared statistics.
//!
//! Each webhook and share has a keeper: the member who is responsible for it. It pauses when its
//! keeper loses access. On this page an owner either takes it over or deletes it.

use duan_core::accounts::keepers;
use duan_core::model::accounts::{KeeperItem, PausedItem, WorkspaceId};
use duan_core::model::paging::Paged;
use duan_core::stats::shares;
use duan_core::webhooks;
use leptos::prelude::*;
use serde::Deserialize;

use crate::components::{ActionForm, ConfirmedAction, Dashboard, NextPage, Section, describe_kept};
use crate::web::text::t;
use crate::web::{Flash, Form, PageResult, PathParameter, Query, SignedIn};

/// The query parameters of the page.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PausedQuery {
    cursor: String,
}

/// What each form of the page posts.
#[derive(Deserialize)]
pub struct PausedForm {
    intent: Intent,
    /// A webhook's id or a share's token.
    #[serde(default)]
    subject: String,
}

/// What is to be done with the form's subject.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Intent {
    KeepWebhook,
    DeleteWebhook,
    KeepShare,
    DeleteShare,
}

/// Switches to the workspace, and lists what is paused in it.
pub async fn show(
    mut viewer: SignedIn,
    PathParameter(id): PathParameter<WorkspaceId>,
    Query(query): Query<PausedQuery>,
) -> PageResult {
    viewer.switch_to(id).await?;
    let paused = keepers::list_paused(&viewer.duan, viewer.actor, &query.cursor).await?;
    let route = keepers::paused_route(id);
    let page = move || view! { <PausedPage route paused /> };
    viewer.show(page).await
}

/// Resumes or deletes one item.
pub async fn submit(
    mut viewer: SignedIn,
    PathParameter(id): PathParameter<WorkspaceId>,
    Form(form): Form<PausedForm>,
) -> PageResult {
    viewer.switch_to(id).await?;
    let duan = &viewer.duan;
    let actor = viewer.actor;
    let subject = form.subject.as_str();
    match form.intent {
        Intent::KeepWebhook => {
            webhooks::resume(duan, actor, subject.parse()?).await?;
        }
        Intent::DeleteWebhook => webhooks::remove(duan, actor, subject.parse()?).await?,
        Intent::KeepShare => shares::resume(duan, actor, subject).await?,
        Intent::DeleteShare => shares::revoke_by_token(duan, actor, subject).await?,
    }
    Ok(viewer.redirect_with_flash(&keepers::paused_route(id), Flash::Done))
}

#[component]
fn PausedPage(route: String, paused: Paged<PausedItem>) -> impl IntoView {
    let Paged { items, next } = paused;
    let empty_notice = items
        .is_empty()
        .then(|| view! { <p class="muted">{t!("nothing-paused")}</p> });
    let rows = items
        .into_iter()
        .map(|item| render_row(&route, item))
        .collect_view();
    view! {
        <Dashboard title=t!("paused-title") section=Section::Other>
            <h1>{t!("paused-title")}</h1>
            <p class="muted">{t!("paused-intro")}</p>
            <section class="card stack">
                {empty_notice}
                <ul class="rows">{rows}</ul>
            </section>
            <NextPage route cursor=next />
        </Dashboard>
    }
}

/// The parts of a row's two forms that differ between a webhook and a share.
struct RowActions {
    keep_intent: &'static str,
    delete_intent: &'static str,
    delete_warning: String,
}

fn render_row(route: &str, item: PausedItem) -> AnyView {
    let actions = match item.item {
        KeeperItem::Webhook { .. } => RowActions {
            keep_intent: "keep-webhook",
            delete_intent: "delete-webhook",
            delete_warning: t!("remove-webhook-warning"),
        },
        _ => RowActions {
            keep_intent: "keep-share",
            delete_intent: "delete-share",
            delete_warning: t!("paused-share-delete-warning"),
        },
    };
    let cause = match &item.former_keeper {
        _ if item.is_gone => t!("paused-gone"),
        Some(email) => t!("paused-kept-by", email = email.as_str()),
        None => t!("paused-kept-by-deleted"),
    };
    view! {
        <li class="spread">
            <div class="grow">
                <p class="few-lines">{describe_kept(&item.item)}</p>
                <p class="hint">{cause}</p>
            </div>
            <ConfirmedAction
                route=route.to_owned()
                intent=actions.delete_intent
                subject=item.handle.clone()
                label=t!("delete")
                warning=actions.delete_warning
            />
            <ActionForm route=route.to_owned() intent=actions.keep_intent subject=item.handle>
                <button>{t!("paused-keep")}</button>
            </ActionForm>
        </li>
    }
    .into_any()
}
