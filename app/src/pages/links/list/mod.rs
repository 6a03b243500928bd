//! The list of links on the home page, with its filters, selection and paging.

mod filters;
pub(super) mod listing;
mod row;
mod selection_bar;

use duan_core::model::links::Status;
use duan_core::model::links::filter;
use duan_core::model::links::link::TRASH_DAYS;
pub use filters::status_choices;
use leptos::prelude::*;
pub use listing::{ListQuery, Listing};

use self::filters::render_filters;
use self::row::RowRenderer;
use self::selection_bar::render_selection_bar;
use super::menu::SharedLinkMenu;
use crate::components::{Hidden, Icon, LiveSwitch, PostForm, Symbol, WorkspaceField};
use crate::pages::stats::endpoints;
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::viewer;

/// The filters and the list, or a placeholder if the workspace has no links at all.
#[component]
pub fn LinkList(listing: Listing) -> impl IntoView {
    if listing.totals.links == 0 && listing.trashed_count == 0 {
        return view! { <NoLinksYet /> }.into_any();
    }
    let trash_intro = listing
        .shows_trash()
        .then(|| view! { <p class="hint">{t!("trash-intro", days = TRASH_DAYS)}</p> });
    let results = if listing.page.links.is_empty() {
        render_nothing_found(&listing)
    } else {
        render_results(&listing)
    };
    view! {
        {render_filters(&listing)}
        {trash_intro}
        {results}
        {render_paging(&listing)}
    }
    .into_any()
}

#[component]
fn NoLinksYet() -> impl IntoView {
    let advice = viewer().may_edit().then(|| {
        view! {
            <p>{t!("no-links-advice")}</p>
            <a class="button" href=href(routes::IMPORT)><Icon symbol=Symbol::Upload />{t!("import")}</a>
        }
    });
    view! {
        <div class="card empty">
            <Icon symbol=Symbol::Link />
            <h2>{t!("no-links")}</h2>
            {advice}
        </div>
    }
}

/// Renders the rows within the form of the selection, each of whose buttons names its own route.
fn render_results(listing: &Listing) -> AnyView {
    let header = render_header(listing);
    let renderer = RowRenderer::new(listing);
    let rows: Vec<AnyView> = listing
        .page
        .links
        .iter()
        .map(|link| renderer.render(link))
        .collect();
    let selection_bar = render_selection_bar(listing);
    let class = if listing.members.is_empty() {
        "link-list"
    } else {
        "link-list with-makers"
    };
    view! {
        <PostForm route=routes::EXPIRE_LINKS id="selection" class keeps_input=true>
            <Hidden name="back" value=viewer().current_route() />
            <WorkspaceField />
            {header}
            <ul id="results">{rows}</ul>
            {selection_bar}
        </PostForm>
        <SharedLinkMenu />
    }
    .into_any()
}

/// Renders the select-all checkbox, the number of links, and the names of the columns.
fn render_header(listing: &Listing) -> AnyView {
    let events_url = href(&format!("{}/live", routes::STATS));
    let maker =
        (!listing.members.is_empty()).then(|| view! { <span class="maker">{t!("maker")}</span> });
    view! {
        <div class="list-head">
            <label class="check">
                <input class="needs-script" type="checkbox" aria-label=t!("select-all") data-selects="page" />
            </label>
            {render_count(listing)}
            {maker}
            <span class="created-on">{t!("created")}</span>
            <span class="last-click">{t!("last-click")}</span>
            <span class="link-count">{t!("clicks")}</span>
            <LiveSwitch events_url totals=endpoints::totals_json(listing.totals) />
        </div>
    }
    .into_any()
}

/// Renders how many links match. If they have not been counted, it is a link that has them counted,
/// which the browser follows by itself.
fn render_count(listing: &Listing) -> AnyView {
    let Some(count) = listing.match_count else {
        let url = href(&routes::with_query(
            &viewer().current_route(),
            &[("count", "true")],
        ));
        return view! { <p id="totals"><a href=url data-load>{t!("count-matches")}</a></p> }
            .into_any();
    };
    let number = text::number(count);
    let summary = if listing.is_filtered {
        t!("matching-links", count = count, number = number)
    } else {
        let clicks = listing.totals.counts.clicks;
        let link_total = t!("total-links", count = count, number = number);
        let click_total = t!(
            "total-clicks",
            count = clicks,
            number = text::number(clicks)
        );
        // The clicks are those of archived links too.
        let has_all_links = count == listing.totals.links;
        text::join_with_dots([Some(link_total), has_all_links.then_some(click_total)])
    };
    view! { <p id="totals" data-live>{summary}</p> }.into_any()
}

fn render_nothing_found(listing: &Listing) -> AnyView {
    let hides_archived = listing.parameters.archived.is_empty() && !listing.shows_trash();
    let look_in_archive = hides_archived.then(|| {
        let url = listing.url_with(|parameters| parameters.archived = filter::ANY.to_owned());
        view! { <a href=url>{t!("look-in-archive")}</a> }
    });
    let look_in_trash = (listing.trashed_count > 0 && !listing.shows_trash()).then(|| {
        let url =
            listing.url_with(|parameters| parameters.status = Status::Trashed.name().to_owned());
        view! { <a href=url>{t!("look-in-trash")}</a> }
    });
    let is_trash_empty = listing.shows_trash() && listing.trashed_count == 0;
    let heading = if is_trash_empty {
        t!("trash-empty")
    } else if listing.is_filtered {
        t!("nothing-found")
    } else {
        t!("all-put-away")
    };
    let show_all = listing
        .is_filtered
        .then(|| view! { <a class="button" href=href(routes::LINKS)>{t!("show-all")}</a> });
    view! {
        <div class="card empty" role="status">
            <Icon symbol=Symbol::Search />
            <h2>{heading}</h2>
            {show_all}
            {look_in_archive}
            {look_in_trash}
        </div>
    }
    .into_any()
}

/// Renders the buttons that lead to the pages before and after this one.
fn render_paging(listing: &Listing) -> AnyView {
    let cursor = &listing.parameters.cursor;
    let previous = (!cursor.is_empty()).then(|| {
        let first_url = listing.url_with(|_| {});
        let url = routes::with_query(&first_url, &[("before", cursor)]);
        view! {
            <a class="button quiet" href=first_url rel="prev">{t!("first-page")}</a>
            <a class="button" href=url rel="prev"><Icon symbol=Symbol::Left />{t!("previous-page")}</a>
        }
    });
    let next = listing.page.next.map(|cursor| {
        let url = listing.url_with(|parameters| parameters.cursor = cursor.to_string());
        view! { <a class="button" href=url rel="next">{t!("next-page")}<Icon symbol=Symbol::Right /></a> }
    });
    view! { <div class="paging">{previous}{next}</div> }.into_any()
}
