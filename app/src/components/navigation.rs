//! The side bar, which on a phone becomes a bar at the top and one at the bottom, and the tabs of the
//! settings.

use duan_core::model::accounts::{Role, Workspace};
use leptos::prelude::*;

use super::{ActionForm, Icon, Menu, MenuLink, PostForm, Symbol, Tab, Tabs};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{assets, viewer};

/// The part of the dashboard that a page belongs to, whose entry is marked as current.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Links,
    Campaigns,
    Statistics,
    Qr,
    Tags,
    /// The settings of the current workspace.
    Workspace,
    /// The user's own settings.
    Account,
    Admin,
    /// The page belongs to none of the entries.
    Other,
}

impl Section {
    /// Whether its pages use the whole width. The others are mostly forms and text.
    pub(super) fn is_wide(self) -> bool {
        matches!(
            self,
            Self::Links | Self::Campaigns | Self::Statistics | Self::Qr | Self::Admin
        )
    }
}

/// The navigation for a signed-in user. It leaves out what the user may not use.
#[component]
pub(super) fn SideBar(section: Section) -> impl IntoView {
    let entry = |target: Section, route: &str, symbol: Symbol, label: String| {
        let aria_current = (target == section).then_some("page");
        view! { <a href=href(route) aria-current=aria_current><Icon symbol />{label}</a> }
    };
    let is_admin = viewer().user.as_ref().is_some_and(|user| user.is_admin);
    let admin_entry =
        is_admin.then(|| entry(Section::Admin, routes::ADMIN, Symbol::Admin, t!("admin")));
    view! {
        <header class="side-bar screen-only">
            <a class="skip button" href="#main">{t!("skip-to-content")}</a>
            <WorkspaceSwitcher />
            <a class="find" href=href(routes::SEARCH) data-palette>
                <Icon symbol=Symbol::Search />
                <span>{t!("go-to")}</span>
                <kbd class="needs-script" aria-hidden="true">"Ctrl K"</kbd>
            </a>
            <nav aria-label=t!("navigation")>
                {entry(Section::Links, routes::LINKS, Symbol::Link, t!("links"))}
                {entry(Section::Campaigns, routes::CAMPAIGNS, Symbol::Campaign, t!("campaigns"))}
                {entry(Section::Statistics, routes::STATS, Symbol::Chart, t!("statistics"))}
                {entry(Section::Qr, routes::QR, Symbol::Qr, t!("qr-codes"))}
                {entry(Section::Tags, routes::TAGS, Symbol::Tag, t!("tags"))}
                {entry(Section::Workspace, routes::WORKSPACE_SETTINGS, Symbol::Settings, t!("workspace"))}
                {admin_entry}
            </nav>
            <AccountMenu />
        </header>
    }
}

/// A button with the current workspace's name, which opens a list of all the user's workspaces.
#[component]
fn WorkspaceSwitcher() -> impl IntoView {
    let viewer = viewer();
    let current = viewer.workspace.as_ref()?;
    let entries = viewer
        .workspaces
        .iter()
        .map(|workspace| {
            let is_current = workspace.id == current.id;
            view! { <SwitcherEntry workspace=workspace.clone() is_current /> }
        })
        .collect_view();
    let logo_url = href(&assets::ICON.route());
    Some(view! {
        <button class="switcher quiet" popovertarget="switcher" title=t!("switch-workspace")>
            <img src=logo_url alt="" width="22" height="22" />
            <span class="one-line">{text::workspace(current)}</span>
            <Icon symbol=Symbol::Expand />
        </button>
        <div id="switcher" class="menu" popover="auto">
            {entries}
            <hr />
            <MenuLink url=href(routes::WORKSPACES) symbol=Symbol::Plus label=t!("manage-workspaces") />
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
            <button aria-current=aria_current data-reload>
                <span class="one-line">{name}</span>
            </button>
        </ActionForm>
    }
}

#[component]
fn AccountMenu() -> impl IntoView {
    let email = viewer().user.as_ref()?.email.clone();
    let shortcuts_url = routes::href_with_back(routes::SHORTCUTS);
    Some(view! {
        <Menu id="account-menu" symbol=Symbol::Account label=email class="account quiet">
            <MenuLink url=href(routes::SETTINGS) symbol=Symbol::Account label=t!("account-settings") />
            <MenuLink url=href(routes::KEYS) symbol=Symbol::Key label=t!("api-keys") />
            <MenuLink url=href(routes::API_DOCS) symbol=Symbol::Manual label=t!("api-docs") />
            <MenuLink url=shortcuts_url symbol=Symbol::Keyboard label=t!("shortcuts") shortcut="?" />
            <hr />
            <PostForm route=routes::LOGOUT>
                <button data-reload><Icon symbol=Symbol::SignOut />{t!("sign-out")}</button>
            </PostForm>
        </Menu>
    })
}

/// The name and the tabs of the account's or the workspace's settings. Other sections have none.
#[component]
pub(super) fn SettingsTabs(section: Section) -> impl IntoView {
    let (title, tabs) = match section {
        Section::Account => (t!("account-settings"), account_tabs()),
        Section::Workspace => {
            let viewer = viewer();
            let workspace = viewer.workspace.as_ref()?;
            (text::workspace(workspace), workspace_tabs(workspace))
        }
        _ => return None,
    };
    Some(view! {
        <p class="section-title">{title.clone()}</p>
        <Tabs label=title tabs />
    })
}

fn account_tabs() -> Vec<Tab> {
    let shows_keys = [routes::KEYS, routes::YOURLS_TOKEN]
        .iter()
        .any(|route| viewer().path().starts_with(route));
    vec![
        Tab::new(routes::SETTINGS, t!("general"), !shows_keys),
        Tab::new(routes::KEYS, t!("keys-and-tools"), shows_keys),
    ]
}

fn workspace_tabs(workspace: &Workspace) -> Vec<Tab> {
    let viewer = viewer();
    let tab = |route: &str, label: String| Tab::new(route, label, viewer.path().starts_with(route));
    let mut tabs = vec![tab(routes::WORKSPACE_SETTINGS, t!("general"))];
    if workspace.name.is_some() {
        tabs.push(tab(
            &routes::with_id(routes::WORKSPACE, workspace.id),
            t!("members"),
        ));
    }
    tabs.push(tab(routes::CONVERSIONS, t!("conversions")));
    if workspace.role == Role::Owner {
        tabs.push(tab(routes::WEBHOOKS, t!("webhooks")));
        let site = viewer.duan.site();
        let has_own_domain = site
            .domains
            .iter()
            .any(|domain| domain.added_by_workspace == Some(workspace.id));
        if site.policy.workspace_domains || has_own_domain {
            tabs.push(tab(routes::DOMAINS, t!("domains")));
        }
    }
    tabs
}
