//! Notices about webhooks and shared statistics that are paused, or are about to be.
//!
//! Both give a workspace's data to outsiders, so each has a keeper: the user who is responsible for
//! it. It is paused when its keeper loses access, until an owner takes it over.

use duan_core::accounts::keepers;
use duan_core::model::accounts::{KeeperItem, KeeperItems, Role, Workspace};
use leptos::prelude::*;

use crate::web::routes::href;
use crate::web::text::{self, t};
use crate::web::viewer;

/// The most notices on one page. Further workspaces get theirs once these are dealt with.
const MAX_NOTICES: usize = 3;

/// Names a webhook, or what a shared report is about, in the viewer's language.
pub fn describe_kept(kept: &KeeperItem) -> String {
    match kept {
        KeeperItem::Webhook { address } => t!("kept-webhook", address = address.as_str()),
        KeeperItem::SharedLink { slug } => t!("kept-shared-link", slug = slug.as_str()),
        KeeperItem::SharedTag { tag } => t!("kept-shared-tag", tag = tag.as_str()),
        KeeperItem::SharedCampaign { name } => t!("kept-shared-campaign", name = name.as_str()),
        KeeperItem::SharedWorkspace => t!("kept-shared-workspace"),
    }
}

/// Shows a notice for each workspace that the viewer owns and in which something is paused.
/// The page that it would lead to has none.
#[component]
pub(super) fn PausedNotices() -> impl IntoView {
    let viewer = viewer();
    viewer
        .workspaces
        .iter()
        .filter(|workspace| workspace.has_paused && workspace.role == Role::Owner)
        .filter(|workspace| keepers::paused_route(workspace.id) != viewer.path())
        .take(MAX_NOTICES)
        .map(|workspace| view! { <PausedNotice workspace=workspace.clone() /> })
        .collect_view()
}

/// Says that something in `workspace` is paused, and leads to the page that lists it.
#[component]
fn PausedNotice(workspace: Workspace) -> impl IntoView {
    let notice = t!("paused-notice", workspace = text::workspace(&workspace));
    let url = href(&keepers::paused_route(workspace.id));
    view! {
        <p class="notice warning screen-only">
            {notice}" "<a href=url>{t!("paused-review")}</a>
        </p>
    }
}

/// Lists what will be paused, on a form that takes away a keeper's access. It shows nothing if the
/// user is the keeper of nothing.
#[component]
pub fn PauseWarning(kept: KeeperItems) -> impl IntoView {
    if kept.listed.is_empty() {
        return None;
    }
    let rows = kept
        .listed
        .iter()
        .map(describe_kept)
        .map(|description| view! { <li>{description}</li> })
        .collect_view();
    let count_of_others = (kept.unlisted_count > 0)
        .then(|| view! { <li>{t!("will-pause-more", count = kept.unlisted_count)}</li> });
    Some(view! {
        <div class="notice warning">
            <p>{t!("will-pause")}</p>
            <ul>{rows}{count_of_others}</ul>
        </div>
    })
}
