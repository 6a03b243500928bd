//! The bar under the list of links, with the actions on those that are selected.

use duan_core::model::links::job::BulkAction;
use leptos::prelude::*;

use super::Listing;
use super::listing;
use crate::components::{Icon, Symbol, action_route};
use crate::pages::links::bulk::moving;
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::viewer;

/// Renders the bar, which the stylesheet shows while a row is ticked.
///
/// The Enter key presses a form's first button, so that one must only open a page.
pub(super) fn render_selection_bar(listing: &Listing) -> AnyView {
    let buttons = if listing.shows_trash() {
        trash_buttons()
    } else {
        list_buttons(listing)
    };
    view! {
        <div class="selection-bar" role="group" aria-label=t!("selected")>
            <span class="selection-count">{t!("selected")}</span>
            {render_all_matching(listing)}
            <div class="selection-buttons">{buttons}</div>
        </div>
    }
    .into_any()
}

/// Renders the checkbox that extends the selection beyond this page, if there are other pages.
fn render_all_matching(listing: &Listing) -> Option<AnyView> {
    if listing.page.next.is_none() && listing.parameters.cursor.is_empty() {
        return None;
    }
    let label = match listing.match_count {
        Some(count) => t!("select-all-matching", number = text::number(count)),
        None => t!("select-all-uncounted"),
    };
    // With other filters it is another checkbox, which is not ticked.
    let key = listing::encode(&listing.parameters, None);
    let checkbox = view! {
        <div data-key=key>
            <label id="all-matching" class="check" data-live=listing.match_count.is_some()>
                <input type="checkbox" name="matching" value=listing.matching() data-selects="matching" />
                <span>{label}</span>
            </label>
        </div>
    };
    Some(checkbox.into_any())
}

fn list_buttons(listing: &Listing) -> Vec<AnyView> {
    let qr_codes = page_button(routes::QR_SELECTION, Symbol::Qr, t!("qr-codes"));
    let export = page_button(routes::EXPORT_LINKS, Symbol::Download, t!("export"));
    let compare = page_button(routes::COMPARE_LINKS, Symbol::Chart, t!("compare"));
    if !viewer().may_edit() {
        return vec![qr_codes, export, compare];
    }
    let now = viewer().duan.now();
    let links = &listing.page.links;
    let mut buttons = vec![
        page_button(routes::TAG_LINKS, Symbol::Tag, t!("tag-verb")),
        page_button(routes::ASSIGN_LINKS, Symbol::Campaign, t!("campaign")),
        compare,
        post_button(BulkAction::Expire, Symbol::Expire, t!("expire")),
    ];
    if links.iter().any(|link| link.has_expired(now)) {
        buttons.push(post_button(
            BulkAction::Reactivate,
            Symbol::Reactivate,
            t!("bring-back"),
        ));
    }
    if listing.parameters.archived != "true" {
        buttons.push(post_button(
            BulkAction::Archive,
            Symbol::Archive,
            t!("archive"),
        ));
    }
    if links.iter().any(|link| link.content.is_archived) {
        buttons.push(post_button(
            BulkAction::Unarchive,
            Symbol::Archive,
            t!("unarchive"),
        ));
    }
    if moving::may_move(&viewer()) {
        buttons.push(page_button(routes::MOVE_LINKS, Symbol::Move, t!("move")));
    }
    buttons.extend([
        page_button(routes::REPLACE_IN_LINKS, Symbol::Replace, t!("replace")),
        qr_codes,
        export,
        post_button(BulkAction::Trash, Symbol::Delete, t!("delete")),
    ]);
    buttons
}

fn trash_buttons() -> Vec<AnyView> {
    if !viewer().may_edit() {
        return Vec::new();
    }
    vec![
        page_button(routes::DELETE_LINKS, Symbol::Delete, t!("delete-for-good")),
        post_button(
            BulkAction::Restore,
            Symbol::Reactivate,
            t!("restore-from-trash"),
        ),
    ]
}

/// Renders a button that opens the page at `route` for the selected links.
fn page_button(route: &'static str, symbol: Symbol, label: String) -> AnyView {
    render_button("get", href(route), route, symbol, label)
}

/// Renders a button that changes the selected links at once.
fn post_button(action: BulkAction, symbol: Symbol, label: String) -> AnyView {
    let route = action_route(action);
    render_button("post", routes::action(route), route, symbol, label)
}

fn render_button(
    method: &'static str,
    url: String,
    key: &'static str,
    symbol: Symbol,
    label: String,
) -> AnyView {
    view! {
        <button class="quiet" formmethod=method formaction=url data-key=key>
            <Icon symbol />
            {label}
        </button>
    }
    .into_any()
}
