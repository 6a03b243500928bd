//! The admin area: the extractor that admits only admins, and the parts that its pages share.

pub mod audit;
pub mod domains;
pub mod links;
pub mod overview;
pub mod policy;
pub mod reports;
pub mod user;
pub mod users;
mod verdict;

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use duan_core::model::accounts::Admin;
use duan_core::{Duan, Error, admin};
use leptos::prelude::*;

use crate::components::{
    Dashboard, FieldMessage, FormAlert, GetForm, NextPage, SearchField, Section,
};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{PageError, PageResult, SignedIn};

/// Extracts the signed-in user, and refuses the request unless that user is an admin.
pub struct AsAdmin {
    viewer: SignedIn,
    /// Admin operations take this value as proof that the permission was checked.
    proof: Admin,
}

impl<S: Sync> FromRequestParts<S> for AsAdmin {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Response> {
        let viewer = SignedIn::from_request_parts(parts, state).await?;
        match Admin::from_actor(viewer.actor) {
            Ok(proof) => Ok(Self { viewer, proof }),
            Err(error) => Err(PageError::from(error).into_response()),
        }
    }
}

impl AsAdmin {
    /// Returns the application's shared state.
    fn duan(&self) -> &Arc<Duan> {
        &self.viewer.duan
    }

    /// Renders `content` beneath the admin area's tabs, and marks the tab that leads to
    /// `tab_route` as current. `error` says why a form on the page was just rejected.
    async fn render_tab<V: IntoView + 'static>(
        &self,
        tab_route: &'static str,
        error: Option<Error>,
        content: impl FnOnce() -> V + Send + 'static,
    ) -> PageResult {
        let open_reports = admin::reports::count_open(self.duan(), self.proof).await?;
        let content: Children = Box::new(move || content().into_any());
        let page = move || render_layout(tab_route, open_reports, content);
        self.viewer.show_form(error, page).await
    }
}

struct Tab {
    route: &'static str,
    label: String,
}

/// Renders the frame of an admin page, which takes its title from the current tab.
fn render_layout(current_route: &'static str, open_reports: i64, content: Children) -> AnyView {
    let tabs = [
        (routes::ADMIN, t!("overview")),
        (routes::ADMIN_USERS, t!("users")),
        (routes::ADMIN_LINKS, t!("all-links")),
        (routes::ADMIN_REPORTS, t!("reports")),
        (routes::ADMIN_DOMAINS, t!("domains")),
        (routes::ADMIN_POLICY, t!("policy")),
        (routes::ADMIN_AUDIT, t!("audit-log")),
    ]
    .map(|(route, label)| Tab { route, label });
    let current_tab = tabs.iter().find(|tab| tab.route == current_route);
    let title = current_tab.map(|tab| tab.label.clone()).unwrap_or_default();
    let tab_links = tabs.map(|tab| render_tab_link(tab, current_route, open_reports));
    view! {
        <Dashboard title=title.clone() section=Section::Admin>
            <p class="section-title">{t!("admin")}</p>
            <h1 class="visually-hidden">{title}</h1>
            <nav class="tabs" aria-label=t!("admin")>{tab_links}</nav>
            <FormAlert />
            {content()}
        </Dashboard>
    }
    .into_any()
}

/// Renders the link to a tab. The tab for abuse reports also shows how many are open.
fn render_tab_link(tab: Tab, current_route: &str, open_reports: i64) -> AnyView {
    let has_badge = tab.route == routes::ADMIN_REPORTS && open_reports > 0;
    let badge = has_badge.then(|| view! { " "<span class="badge ended">{open_reports}</span> });
    let aria_current = (tab.route == current_route).then_some("page");
    view! { <a href=href(tab.route) aria-current=aria_current>{tab.label}{badge}</a> }.into_any()
}

/// A search box that updates the page's [`Results`] as the user types.
#[component]
fn SearchForm(
    route: &'static str,
    search_text: String,
    /// The children are further filters, shown beside the search box.
    #[prop(optional)]
    children: Option<Children>,
) -> impl IntoView {
    view! {
        <GetForm route class="filters" role="search" is_filter=true>
            <SearchField value=search_text />
            {children.map(|filters| filters())}
            <button class="without-script">{t!("apply")}</button>
        </GetForm>
        <FieldMessage name="q" hint=None />
    }
}

/// One page of a list, with a link to the next page.
#[component]
fn Results(
    rows: Vec<AnyView>,
    /// The list's route includes its filters, so that the next page keeps them.
    route: String,
    next_cursor: Option<String>,
    empty_text: String,
) -> impl IntoView {
    let list = if rows.is_empty() {
        view! { <p class="card empty muted" role="status">{empty_text}</p> }.into_any()
    } else {
        view! { <ul class="card rows">{rows}</ul> }.into_any()
    };
    view! {
        <div id="results" class="stack">
            {list}
            <NextPage route cursor=next_cursor />
        </div>
    }
}
