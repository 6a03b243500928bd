//! The list of links on the home page, with its filters, bulk actions and paging.

use std::collections::HashMap;

use duan_core::model::clicks::Totals;
use duan_core::model::links::link::TRASH_DAYS;
use duan_core::model::links::{Link, LinkId, ListParameters, Page, Sort, Status, filter};
use duan_core::stats::SPARKLINE_DAYS;
use duan_islands::{LiveSearch, LiveStats, SelectAll};
use leptos::prelude::*;

use super::export::FooterLinks;
use super::row::{LinkActionsForm, LinkRow};
use super::selection_bar::{SelectionBar, TrashSelectionBar};
use crate::components::{
    Choice, Field, GetForm, Hidden, PostForm, Select, TagSelect, WorkspaceField,
};
use crate::pages::stats::endpoints;
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::viewer;

/// The data for one page of the list.
pub struct Listing {
    /// The filters, order and cursor, as they came in the query string.
    pub parameters: ListParameters,
    pub page: Page,
    /// The workspace's tags, which the tag filter offers.
    pub tags: Vec<String>,
    /// The totals of the whole workspace, whatever the filters.
    pub totals: Totals,
    /// How many links are in the workspace's trash.
    pub trashed_count: i64,
    /// Each link's clicks on each of the last days.
    pub sparklines: HashMap<LinkId, [i64; SPARKLINE_DAYS]>,
}

impl Listing {
    /// The route of this page of the list, with its filters and cursor.
    pub fn route(&self) -> String {
        routes::with_query(routes::LINKS, &self.parameters)
    }

    fn shows_trash(&self) -> bool {
        self.parameters.status == Status::Trashed.name()
    }

    /// The URL of the page that starts at `cursor`, with the same filters.
    fn page_url(&self, cursor: String) -> String {
        let parameters = ListParameters {
            cursor,
            ..self.parameters.clone()
        };
        href(&routes::with_query(routes::LINKS, &parameters))
    }
}

/// The filters and the list, or a placeholder if the workspace has no links at all.
#[component]
pub fn LinkList(listing: Listing) -> impl IntoView {
    if listing.totals.links == 0 && listing.trashed_count == 0 {
        return view! { <NoLinksYet /> }.into_any();
    }
    view! {
        <Filters parameters=listing.parameters.clone() tags=listing.tags.clone() />
        <section class="link-list">
            <ListHeader totals=listing.totals />
            <Results listing />
        </section>
    }
    .into_any()
}

#[component]
fn NoLinksYet() -> impl IntoView {
    let advice = viewer().may_edit().then(|| {
        view! {
            <p>{t!("no-links-advice")}</p>
            <a class="button" href=href(routes::IMPORT)>{t!("import")}</a>
        }
    });
    view! {
        <div class="card empty">
            <h2>{t!("no-links")}</h2>
            {advice}
        </div>
    }
}

/// The select-all checkbox and the workspace's totals, which update as clicks come in.
#[component]
fn ListHeader(totals: Totals) -> impl IntoView {
    let links = totals.links;
    let clicks = totals.counts.clicks;
    let link_total = t!("total-links", count = links, number = text::number(links));
    let click_total = t!(
        "total-clicks",
        count = clicks,
        number = text::number(clicks)
    );
    let summary = format!("{link_total} · {click_total}");
    let feed_url = href(&format!("{}/live", routes::STATS));
    view! {
        <div class="list-head">
            <SelectAll label=t!("select-all") />
            <p id="totals" class="muted" data-live>{summary}</p>
            <LiveStats source=feed_url totals=endpoints::totals_json(totals) label=t!("live") />
        </div>
    }
}

/// The options of a filter by link status. The first one matches any status.
pub fn status_choices() -> Vec<Choice> {
    vec![
        Choice::new("", t!("any-status")),
        Choice::new(Status::Active.name(), t!("status-active")),
        Choice::new(Status::Scheduled.name(), t!("status-scheduled")),
        Choice::new(Status::Expired.name(), t!("status-expired")),
        Choice::new(Status::UsedUp.name(), t!("status-used-up")),
        Choice::new(Status::Disabled.name(), t!("status-disabled")),
        Choice::new(Status::Trashed.name(), t!("status-trashed")),
    ]
}

/// The form that searches, filters and sorts the list.
#[component]
fn Filters(parameters: ListParameters, tags: Vec<String>) -> impl IntoView {
    let other_filters = render_filters_without_controls(&parameters);
    let ListParameters {
        q: search_text,
        tag: chosen_tags,
        status,
        archived,
        sort,
        broken,
        external_id,
        ..
    } = parameters;

    // Few users need the filter by external id, so it only shows while it is in use.
    let external_id_filter = (!external_id.is_empty())
        .then(|| view! { <Field name="external_id" label=t!("external-id") value=external_id /> });
    let chosen = chosen_tags.into_iter().next().unwrap_or_default();
    let archive_choices = vec![
        Choice::new("", t!("not-archived")),
        Choice::new("true", t!("archived")),
        Choice::new(filter::ANY, t!("archived-or-not")),
    ];
    let sort_choices = vec![
        Choice::new(Sort::Created.name(), t!("sort-created")),
        Choice::new(Sort::Clicks.name(), t!("sort-clicks")),
        Choice::new(Sort::LastClicked.name(), t!("sort-last-clicked")),
    ];
    view! {
        <LiveSearch>
            <GetForm route=routes::LINKS class="filters" role="search">
                <Field
                    name="q"
                    label=t!("search")
                    value=search_text
                    kind="search"
                    placeholder=t!("search")
                />
                <TagSelect tags chosen />
                <Select name="status" label=t!("status") choices=status_choices() value=status />
                <Select name="archived" label=t!("archive") choices=archive_choices value=archived />
                <BrokenLinksFilter value=broken />
                {external_id_filter}
                {other_filters}
                <Select name="sort" label=t!("sort") choices=sort_choices value=sort />
                <button class="without-script">{t!("apply")}</button>
            </GetForm>
        </LiveSearch>
    }
}

/// Renders hidden fields for the filters that only an address can set, so that a search keeps them.
fn render_filters_without_controls(parameters: &ListParameters) -> AnyView {
    let further_tags = parameters.tag.iter().skip(1).map(|tag| ("tag", tag));
    let others = [
        ("domain", &parameters.domain),
        ("created_by", &parameters.created_by),
        ("clicked", &parameters.clicked),
    ];
    further_tags
        .chain(others)
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| view! { <Hidden name value=value.clone() /> })
        .collect_view()
        .into_any()
}

/// The filter for broken links. It shows if the workspace checks its links, or while it is in use.
#[component]
fn BrokenLinksFilter(value: String) -> impl IntoView {
    let checks_links = viewer()
        .workspace
        .as_ref()
        .is_some_and(|workspace| workspace.check_links);
    if !checks_links && value.is_empty() {
        return None;
    }
    let choices = vec![
        Choice::new("", t!("any-health")),
        Choice::new("true", t!("broken")),
    ];
    Some(view! { <Select name="broken" label=t!("link-checks") choices value /> })
}

/// The rows and what is below them. Searching as you type replaces this part of the page.
#[component]
fn Results(listing: Listing) -> impl IntoView {
    let return_route = listing.route();
    let paging = render_paging(&listing);
    let nothing_found = listing
        .page
        .links
        .is_empty()
        .then(|| render_nothing_found(&listing));
    let trash_intro = listing.shows_trash().then(|| {
        view! { <p class="trash-intro hint">{t!("trash-intro", days = TRASH_DAYS)}</p> }
    });
    let selection_bar = if listing.shows_trash() {
        TrashSelectionBar().into_any()
    } else {
        let shows_archive = !matches!(listing.parameters.archived.as_str(), "" | "false");
        view! { <SelectionBar shows_archive /> }.into_any()
    };
    let render_row = |link: Link| {
        let daily_clicks = listing.sparklines.get(&link.id).copied();
        view! { <LinkRow link daily_clicks /> }
    };
    let links = listing.page.links;
    let rows = links.into_iter().map(render_row).collect_view();
    // Forms cannot nest, so there are two. The first is empty, and the buttons of single rows post
    // it. The second holds the selection, and each of its buttons names a route of its own.
    view! {
        <div id="results">
            {trash_intro}
            <LinkActionsForm return_route=return_route.clone() />
            <PostForm route=routes::EXPIRE_LINKS>
                <Hidden name="back" value=return_route />
                <WorkspaceField />
                <ul>{rows}</ul>
                {selection_bar}
            </PostForm>
            {nothing_found}
            {paging}
            <FooterLinks parameters=listing.parameters trashed_count=listing.trashed_count />
        </div>
    }
}

fn render_nothing_found(listing: &Listing) -> AnyView {
    let hides_archived = listing.parameters.archived.is_empty() && !listing.shows_trash();
    let look_in_archive = hides_archived.then(|| {
        let parameters = ListParameters {
            archived: filter::ANY.to_owned(),
            cursor: String::new(),
            ..listing.parameters.clone()
        };
        let url = href(&routes::with_query(routes::LINKS, &parameters));
        view! { <a href=url>{t!("look-in-archive")}</a> }
    });
    view! {
        <div class="empty" role="status">
            <h2>{t!("nothing-found")}</h2>
            <a class="button" href=href(routes::LINKS)>{t!("show-all")}</a>
            {look_in_archive}
        </div>
    }
    .into_any()
}

/// Renders the buttons that lead to the first page and to the next one.
fn render_paging(listing: &Listing) -> AnyView {
    let is_later_page = !listing.parameters.cursor.is_empty();
    let first_page = is_later_page.then(|| {
        let url = listing.page_url(String::new());
        view! { <a class="button" href=url>{t!("first-page")}</a> }
    });
    let next_page = listing.page.next.map(|cursor| {
        let url = listing.page_url(cursor.to_string());
        view! { <a class="button" rel="next" href=url>{t!("next-page")}</a> }
    });
    view! { <div class="paging">{first_page}{next_page}</div> }.into_any()
}
