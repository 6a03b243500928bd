//! The admin's list of all users' links, and the page that disables or enables one.

use duan_core::Error;
use duan_core::admin::links::{self, LinkWithOwner};
use duan_core::model::links::LinkId;
use leptos::prelude::*;
use serde::Deserialize;

use super::{AsAdmin, Results, SearchForm};
use crate::components::{
    ActionForm, DestinationLine, Field, Hidden, Select, ShortLink, StatusBadge,
};
use crate::pages::links::list::status_choices;
use crate::pages::links::settings_summary::{DisabledNotice, LinkSettings};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{Fields, Flash, PageResult, PathParameter, Query};

/// What the form on a link's page asks for.
#[derive(Deserialize)]
#[serde(tag = "intent", rename_all = "kebab-case")]
enum LinkAction {
    Disable {
        #[serde(default)]
        reason: String,
    },
    Enable,
}

/// Lists the links of all workspaces that match the search.
pub async fn show_all(admin: AsAdmin, Query(search): Query<links::Search>) -> PageResult {
    let found = links::page(admin.duan(), admin.proof, &search).await?;
    let filters = links::Search {
        cursor: String::new(),
        ..search
    };
    let route = routes::with_query(routes::ADMIN_LINKS, &filters);
    let page = move || {
        let rows = found.items.iter().map(render_row).collect();
        view! {
            <LinkSearch filters />
            <Results rows route next_cursor=found.next empty_text=t!("nothing-matches") />
        }
    };
    admin.render_tab(routes::ADMIN_LINKS, None, page).await
}

#[component]
fn LinkSearch(filters: links::Search) -> impl IntoView {
    let status = filters.status;
    let user = filters.user;
    view! {
        <SearchForm route=routes::ADMIN_LINKS search_text=filters.q>
            <Select name="status" label=t!("status") choices=status_choices() value=status />
            <Hidden name="user" value=user />
        </SearchForm>
    }
}

fn render_row(owned: &LinkWithOwner) -> AnyView {
    view! { <li>{render_link_summary(owned)}</li> }.into_any()
}

/// Shows one link, whichever workspace it is in.
pub async fn show(admin: AsAdmin, PathParameter(id): PathParameter<LinkId>) -> PageResult {
    render_link_page(&admin, id, String::new(), None).await
}

/// Disables or enables the link, as the form's `intent` says.
pub async fn submit(
    admin: AsAdmin,
    PathParameter(id): PathParameter<LinkId>,
    form: Fields,
) -> PageResult {
    let mut typed_reason = String::new();
    let result = match form.parse() {
        Ok(LinkAction::Disable { reason }) => {
            typed_reason = reason;
            links::disable(admin.duan(), admin.proof, id, &typed_reason).await
        }
        Ok(LinkAction::Enable) => links::enable(admin.duan(), admin.proof, id).await,
        Err(error) => Err(error),
    };
    match result {
        Ok(_) => Ok(admin
            .viewer
            .redirect_with_flash(&link_route(id), Flash::Done)),
        Err(error) => render_link_page(&admin, id, typed_reason, Some(error)).await,
    }
}

fn link_route(id: LinkId) -> String {
    routes::with_id(routes::ADMIN_LINK, id)
}

/// Renders the page of one link. `reason` is what the admin typed into a rejected form.
async fn render_link_page(
    admin: &AsAdmin,
    id: LinkId,
    reason: String,
    error: Option<Error>,
) -> PageResult {
    let owned = links::find(admin.duan(), admin.proof, id).await?;
    let page = move || {
        let form = match owned.link.disabled_reason {
            Some(_) => render_enable_form(id),
            None => render_disable_form(id, reason),
        };
        view! {
            <div class="card">{render_link_summary(&owned)}</div>
            <DisabledNotice link=owned.link.clone() />
            {form}
            <LinkSettings link=owned.link />
        }
    };
    admin.render_tab(routes::ADMIN_LINKS, error, page).await
}

fn render_enable_form(id: LinkId) -> AnyView {
    view! {
        <ActionForm route=link_route(id) intent="enable"><button>{t!("enable")}</button></ActionForm>
    }
        .into_any()
}

fn render_disable_form(id: LinkId, reason: String) -> AnyView {
    view! {
        <ActionForm route=link_route(id) intent="disable" class="card field-and-button">
            <Field
                name="reason"
                label=t!("reason")
                value=reason
                hint=t!("disable-hint")
                required=true
            />
            <button class="danger">{t!("disable")}</button>
        </ActionForm>
    }
    .into_any()
}

/// Renders a link as admins see it: its short URL, title and destination, and whose it is.
pub(super) fn render_link_summary(owned: &LinkWithOwner) -> AnyView {
    let link = &owned.link;
    let title = link.content.title.clone();
    let title = title.map(|title| view! { <bdi class="one-line">{title}</bdi> });
    let creator = owned.created_by.clone().map(|email| {
        let url = href(&routes::with_id(routes::ADMIN_USER, link.created_by));
        view! { <a class="in-text" href=url>{email}</a>" · " }
    });
    let workspace = owned.workspace.as_ref();
    let workspace_name = workspace.and_then(|workspace| workspace.name.clone());
    let created_on = text::date(link.created_at);
    let clicks = t!(
        "total-clicks",
        count = link.counts.clicks,
        number = text::number(link.counts.clicks)
    );
    let details = text::join_with_dots([workspace_name, Some(created_on), Some(clicks)]);
    view! {
        <div class="link-heading">
            <a href=href(&link_route(link.id))>
                <ShortLink host=link.host.clone() slug=link.slug.clone() />
            </a>
            <StatusBadge link=link.clone() />
            {title}
        </div>
        <div class="spread owned-link">
            <DestinationLine destination=link.content.destination.clone() />
            <p class="hint">{creator}{details}</p>
        </div>
    }
    .into_any()
}
