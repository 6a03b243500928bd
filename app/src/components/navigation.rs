//! The navigation in the top bar: the workspace switcher, a tab for each section, and signing out.

use duan_core::model::accounts::Workspace;
use leptos::prelude::*;

use super::{ActionForm, PostForm};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::viewer;

/// The part of the dashboard that a page belongs to, whose tab is marked as current.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Links,
    Statistics,
    Qr,
    Settings,
    Admin,
    /// The page belongs to none of the tabs.
    Other,
}

/// The navigation for a signed-in user. It leaves out the tabs that the user may not use.
#[component]
pub(super) fn Navigation(section: Section) -> impl IntoView {
    let tab = |target: Section, route: &str, label: String| {
        let aria_current = (target == section).then_some("page");
        view! { <a href=href(route) aria-current=aria_current>{label}</a> }
    };
    let is_admin = viewer().user.as_ref().is_some_and(|user| user.is_admin);
    let may_edit = viewer().may_edit();
    let qr_tab = may_edit.then(|| tab(Section::Qr, routes::QR, t!("qr-code")));
    let admin_tab = is_admin.then(|| tab(Section::Admin, routes::ADMIN, t!("admin")));
    view! {
        <WorkspaceSwitcher />
        <nav>
            {tab(Section::Links, routes::LINKS, t!("links"))}
            {tab(Section::Statistics, routes::STATS, t!("statistics"))}
            {qr_tab}
            {tab(Section::Settings, routes::SETTINGS, t!("settings"))}
            {admin_tab}
        </nav>
        <PostForm route=routes::LOGOUT>
            <button class="quiet">{t!("sign-out")}</button>
        </PostForm>
    }
}

/// A button with the current workspace's name, which opens a list of all the user's workspaces.
#[component]
fn WorkspaceSwitcher() -> impl IntoView {
    let viewer = viewer();
    let current = viewer.workspace.as_ref()?;
    let current_name = text::workspace(current);
    let entries = viewer
        .workspaces
        .iter()
        .map(|workspace| {
            let is_current = workspace.id == current.id;
            view! { <SwitcherEntry workspace=workspace.clone() is_current /> }
        })
        .collect_view();
    Some(view! {
        <button class="switcher" popovertarget="switcher" title=t!("switch-workspace")>
            <span class="one-line">{current_name}</span>
        </button>
        <div id="switcher" popover="auto">
            {entries}
            <a href=href(routes::WORKSPACES)>{t!("manage-workspaces")}</a>
        </div>
    })
}

/// A form with one button, which switches to `workspace`.
#[component]
fn SwitcherEntry(workspace: Workspace, is_current: bool) -> impl IntoView {
    let id = workspace.id.to_string();
    let name = text::workspace(&workspace);
    let aria_current = is_current.then_some("true");
    view! {
        <ActionForm route=routes::WORKSPACES intent="switch" subject=id class="">
            <button aria-current=aria_current>
                <span class="one-line">{name}</span>
            </button>
        </ActionForm>
    }
}
