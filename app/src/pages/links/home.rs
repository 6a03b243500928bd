//! The home page: the field that shortens a URL, above the list of links.

use duan_core::Error;
use duan_core::model::links::{CreatedLink, ListParameters, Status};
use leptos::prelude::*;

use super::created::{self, CreatedLink};
use super::form::{LinkForm, QuickFields};
use super::list::{LinkList, ListQuery, Listing};
use super::new;
use crate::components::{
    Dashboard, FormAlert, Icon, Menu, MenuLink, PageHeader, PostForm, Section, Symbol,
};
use crate::web::routes::{self, href, href_with_back};
use crate::web::text::{self, t};
use crate::web::{PageResult, Query, SignedIn, viewer};

/// Shows the list, or the form for a new link if the query prefills one, as a bookmarklet's does.
pub async fn show(
    viewer: SignedIn,
    Query(parameters): Query<ListParameters>,
    Query(query): Query<ListQuery>,
    Query(prefill): Query<new::Prefill>,
) -> PageResult {
    if prefill.names_a_link() && viewer.may_edit() {
        return new::show(viewer, Query(prefill)).await;
    }
    render_page(&viewer, parameters, query, LinkForm::default(), None).await
}

/// Shows the page with the URL that could not be shortened, and the error.
pub(super) async fn show_refused(viewer: &SignedIn, form: LinkForm, error: Error) -> PageResult {
    render_page(
        viewer,
        ListParameters::default(),
        ListQuery::default(),
        form,
        Some(error),
    )
    .await
}

async fn render_page(
    viewer: &SignedIn,
    parameters: ListParameters,
    query: ListQuery,
    form: LinkForm,
    error: Option<Error>,
) -> PageResult {
    let mut listing = Listing::load(viewer, parameters, query).await?;
    let error = error.or(listing.search_error.take());
    let created = created::find_just_created(viewer).await?;
    viewer
        .show_form(error, move || view! { <HomePage form created listing /> })
        .await
}

#[component]
fn HomePage(form: LinkForm, created: Option<CreatedLink>, listing: Listing) -> impl IntoView {
    let viewer = viewer();
    let title = if listing.shows_trash() {
        t!("trash")
    } else {
        t!("links")
    };
    // Someone who is searching or paging should not have the focus taken back to the top.
    let autofocus = viewer.current_route() == routes::LINKS;
    let form_or_notice = if viewer.may_edit() {
        view! { <ShortenForm form autofocus /> }.into_any()
    } else {
        view! { <p class="hint">{t!("viewer-notice")}</p> }.into_any()
    };
    let new_link_button = viewer.may_edit().then(|| {
        view! {
            <a class="button" href=href_with_back(routes::NEW_LINK) data-shortcut="c">
                <Icon symbol=Symbol::Plus />
                {t!("new-link")}
            </a>
        }
    });
    let menu = render_menu(&listing);
    let created_notice = created.map(|created| view! { <CreatedLink created /> });
    view! {
        <Dashboard title=title.clone() section=Section::Links>
            <PageHeader title>{new_link_button}{menu}</PageHeader>
            {form_or_notice}
            {created_notice}
            <LinkList listing />
        </Dashboard>
    }
}

#[component]
fn ShortenForm(form: LinkForm, autofocus: bool) -> impl IntoView {
    view! {
        <PostForm route=routes::LINKS id="shorten" class="stack tight" keeps_input=true>
            <FormAlert />
            <QuickFields form autofocus button_label=t!("shorten") />
        </PostForm>
    }
}

/// Renders the menu of what is done to the list as a whole. An export takes the list's filters.
fn render_menu(listing: &Listing) -> AnyView {
    let filters = listing.parameters.without_order();
    let csv_url = href(&routes::with_query(routes::EXPORT_CSV, &filters));
    let json_url = href(&routes::with_query(routes::EXPORT_JSON, &filters));
    let trash_url = href(&routes::with_query(
        routes::LINKS,
        &[("status", Status::Trashed.name())],
    ));
    let trash_label = t!(
        "trash-with-count",
        number = text::number(listing.trashed_count)
    );
    let archive_url = href(&routes::with_query(routes::LINKS, &[("archived", "true")]));
    let replace_route = routes::with_query(
        routes::REPLACE_IN_LINKS,
        &[("matching", listing.matching_with_archived())],
    );
    let may_replace = viewer().may_edit() && !listing.shows_trash();
    let replace_item = may_replace.then(|| {
        view! {
            <MenuLink
                url=href_with_back(&replace_route)
                symbol=Symbol::Replace
                label=t!("replace-in-destinations")
            />
        }
    });
    let editor_items = viewer().may_edit().then(|| {
        view! {
            {replace_item}
            <MenuLink url=href_with_back(routes::JOBS) symbol=Symbol::History label=t!("jobs") />
            <hr />
            <MenuLink url=href(routes::IMPORT) symbol=Symbol::Upload label=t!("import") />
        }
    });
    view! {
        <Menu id="list-menu" symbol=Symbol::More label=t!("more-for-list") class="icon-only">
            <MenuLink url=archive_url symbol=Symbol::Archive label=t!("archived") />
            <MenuLink url=trash_url symbol=Symbol::Delete label=trash_label />
            {editor_items}
            <MenuLink
                url=csv_url
                symbol=Symbol::Download
                label=t!("export-as", format = "CSV")
                is_download=true
            />
            <MenuLink
                url=json_url
                symbol=Symbol::Download
                label=t!("export-as", format = "JSON")
                is_download=true
            />
        </Menu>
    }
    .into_any()
}
