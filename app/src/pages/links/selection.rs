//! What all bulk actions on selected links share, and those that act at once and offer an undo.

use duan_core::links::{self, BulkOutcome};
use duan_core::model::error::RefusalKind;
use duan_core::model::links::{Link, LinkId};
use duan_core::{Error, Result, message};
use leptos::prelude::*;
use serde::Deserialize;

use crate::components::{Hidden, ShortLink};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Flash, Form, PageResult, ReversibleAction, SignedIn};

/// The flash cookie carries the ids for the undo button, and this many are sure to fit in it.
const MAX_UNDO_IDS: usize = 200;

/// The fields of a bulk action, from a query string or a posted form.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct SelectionForm {
    /// The ids of the selected links.
    id: Vec<i64>,
    /// The route to return to. It is untrusted, so it is read through [`Self::return_route`].
    back: String,
    /// The tags to add, when retagging.
    pub tags: String,
    /// The tags to remove, when retagging.
    pub remove_tags: String,
    /// The id of the target workspace, when moving.
    pub workspace: String,
}

impl SelectionForm {
    /// The ids of the selected links.
    pub fn ids(&self) -> Vec<LinkId> {
        self.id.iter().copied().map(LinkId).collect()
    }

    /// The route of the page on which the links were selected. It never leaves the dashboard.
    pub fn return_route(&self) -> &str {
        routes::safe_return_route(&self.back)
    }

    /// Returns the viewer, acting in the workspace of the selected links.
    ///
    /// It fails if any of the links has been deleted or moved out of that workspace.
    pub async fn enter_workspace(&self, mut viewer: SignedIn) -> Result<SignedIn> {
        let ids = self.ids();
        let Some(&first_id) = ids.first() else {
            return Ok(viewer);
        };
        // If the request's URL names no workspace, the first link decides which one is meant.
        if !viewer.names_workspace() {
            viewer.enter_workspace_of_link(first_id).await?;
        }

        let found = links::find_many(&viewer.duan, viewer.actor, &ids).await?;
        let all_found = ids.iter().all(|id| found.iter().any(|link| link.id == *id));
        if all_found {
            return Ok(viewer);
        }
        let kind = if found.is_empty() {
            RefusalKind::NotFound
        } else {
            RefusalKind::Conflict
        };
        Err(Error::refused(kind, message!("selection-changed")))
    }

    /// Loads the selected links. It fails with "not found" if there are none.
    pub async fn load_links(&self, viewer: &SignedIn) -> Result<Vec<Link>> {
        let links = links::find_many(&viewer.duan, viewer.actor, &self.ids()).await?;
        if links.is_empty() {
            Err(Error::not_found())
        } else {
            Ok(links)
        }
    }
}

pub async fn expire(viewer: SignedIn, Form(form): Form<SelectionForm>) -> PageResult {
    act(viewer, &form, ReversibleAction::Expire).await
}

pub async fn reactivate(viewer: SignedIn, Form(form): Form<SelectionForm>) -> PageResult {
    act(viewer, &form, ReversibleAction::Reactivate).await
}

pub async fn archive(viewer: SignedIn, Form(form): Form<SelectionForm>) -> PageResult {
    act(viewer, &form, ReversibleAction::Archive).await
}

pub async fn unarchive(viewer: SignedIn, Form(form): Form<SelectionForm>) -> PageResult {
    act(viewer, &form, ReversibleAction::Unarchive).await
}

pub async fn trash(viewer: SignedIn, Form(form): Form<SelectionForm>) -> PageResult {
    act(viewer, &form, ReversibleAction::Trash).await
}

pub async fn restore(viewer: SignedIn, Form(form): Form<SelectionForm>) -> PageResult {
    act(viewer, &form, ReversibleAction::Restore).await
}

/// Acts on the selected links, and returns to the previous page with an offer to undo that.
async fn act(viewer: SignedIn, form: &SelectionForm, action: ReversibleAction) -> PageResult {
    let viewer = form.enter_workspace(viewer).await?;
    let duan = &viewer.duan;
    let actor = viewer.actor;
    let ids = form.ids();
    let outcome = match action {
        ReversibleAction::Expire => links::expire(duan, actor, &ids).await?,
        ReversibleAction::Reactivate => links::reactivate(duan, actor, &ids).await?,
        ReversibleAction::Archive => links::set_archived(duan, actor, &ids, true).await?,
        ReversibleAction::Unarchive => links::set_archived(duan, actor, &ids, false).await?,
        ReversibleAction::Trash => links::trash::put(duan, actor, &ids).await?,
        ReversibleAction::Restore => links::trash::restore(duan, actor, &ids).await?,
    };
    let flash = Flash::Reversible {
        action,
        count: outcome.changed.len(),
        undo: undo_ids(&outcome),
    };
    Ok(viewer.redirect_with_flash(form.return_route(), flash))
}

/// The ids of the links that were changed, or none if they are too many to offer an undo.
fn undo_ids(selection: &BulkOutcome) -> Vec<i64> {
    if selection.changed.len() > MAX_UNDO_IDS {
        return Vec::new();
    }
    selection.changed.iter().map(|id| id.0).collect()
}

/// Lists the links inside a form that acts on them, with their ids in hidden fields.
#[component]
pub fn SelectedLinks(links: Vec<Link>) -> impl IntoView {
    let render_item = |link: Link| {
        view! {
            <li>
                <Hidden name="id" value=link.id.to_string() />
                <ShortLink host=link.host slug=link.slug />
                <span class="muted">{link.content.title}</span>
            </li>
        }
    };
    let items = links.into_iter().map(render_item).collect_view();
    view! { <ul class="selected-links">{items}</ul> }
}

/// The submit button of a bulk action, and a cancel button that leads to `return_route`.
#[component]
pub fn ConfirmOrCancel(label: String, class: &'static str, return_route: String) -> impl IntoView {
    let cancel_url = href(&return_route);
    view! {
        <div class="actions">
            <Hidden name="back" value=return_route />
            <button class=class>{label}</button>
            <a class="button" href=cancel_url>{t!("cancel")}</a>
        </div>
    }
}
