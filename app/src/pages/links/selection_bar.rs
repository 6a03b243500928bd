//! The bar under the list of links, with the actions on those that are selected.

use leptos::prelude::*;

use super::moving;
use crate::components::{Icon, Symbol};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::viewer;

/// The bulk actions, which the stylesheet shows while a row is ticked.
///
/// The Enter key presses a form's first button, so that one must only open a page.
#[component]
pub fn SelectionBar(shows_archive: bool) -> impl IntoView {
    let may_edit = viewer().may_edit();
    let may_move = !moving::target_workspaces().is_empty();

    let edit_tags = may_edit.then(|| page_button(routes::TAG_LINKS, Symbol::Tag, t!("edit-tags")));
    let qr_codes = page_button(routes::QR_SELECTION, Symbol::Qr, t!("qr-codes"));
    let expire = may_edit.then(|| post_button(routes::EXPIRE_LINKS, Symbol::Expire, t!("expire")));
    let reactivate = may_edit.then(|| {
        let label = t!("bring-back");
        post_button(routes::REACTIVATE_LINKS, Symbol::Reactivate, label)
    });
    let move_links = may_move.then(|| page_button(routes::MOVE_LINKS, Symbol::Move, t!("move")));
    let delete = may_edit.then(|| post_button(routes::TRASH_LINKS, Symbol::Delete, t!("delete")));
    let archive =
        may_edit.then(|| post_button(routes::ARCHIVE_LINKS, Symbol::Archive, t!("archive")));
    let unarchive = (may_edit && shows_archive)
        .then(|| post_button(routes::UNARCHIVE_LINKS, Symbol::Archive, t!("unarchive")));
    view! {
        <div class="selection-bar actions" role="group" aria-label=t!("selected")>
            <span class="selection-count">{t!("selected")}</span>
            {edit_tags}
            {qr_codes}
            {expire}
            {reactivate}
            {archive}
            {unarchive}
            {move_links}
            {delete}
        </div>
    }
}

/// The bulk actions on links in the trash. Its first button, too, only opens a page.
#[component]
pub fn TrashSelectionBar() -> impl IntoView {
    let delete = page_button(routes::DELETE_LINKS, Symbol::Delete, t!("delete-for-good"));
    let restore = post_button(
        routes::RESTORE_LINKS,
        Symbol::Reactivate,
        t!("restore-from-trash"),
    );
    viewer().may_edit().then(|| {
        view! {
            <div class="selection-bar actions" role="group" aria-label=t!("selected")>
                <span class="selection-count">{t!("selected")}</span>
                {delete}
                {restore}
            </div>
        }
    })
}

/// A button that opens the page at `route` for the selected links.
fn page_button(route: &str, symbol: Symbol, label: String) -> AnyView {
    let url = href(route);
    view! { <button formmethod="get" formaction=url><Icon symbol />{label}</button> }.into_any()
}

/// A button that posts the selected links to `route`, which changes them at once.
fn post_button(route: &str, symbol: Symbol, label: String) -> AnyView {
    let url = routes::action(route);
    view! { <button formmethod="post" formaction=url><Icon symbol />{label}</button> }.into_any()
}
