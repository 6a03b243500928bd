//! Acting on a selection of links. Links that were ticked change together or not at all, within the
//! request. All that match a filter are changed by a job, whose page shows its progress.

pub mod assign;
pub mod delete;
pub mod export;
pub mod job;
pub mod moving;
pub mod replace;
pub mod retag;
pub mod selection;

use axum::response::Response;
use duan_core::model::campaigns::MAX_LINKS;
use duan_core::model::links::LinkId;
use duan_core::model::links::job::{BulkAction, BulkChange, Selection};
use duan_core::{Error, Result, links, message};
use selection::SelectionForm;

use crate::web::{Changed, Flash, Form, PageResult, Query, SignedIn, Undo, routes};

/// The flash cookie carries the ids for the undo button, and this many are sure to fit in it. More
/// ticked links are changed by a job, which has an undo of its own.
const MAX_UNDO_IDS: usize = 200;

/// Does an action that needs no further input.
pub async fn act(
    viewer: SignedIn,
    Form(form): Form<SelectionForm>,
    action: BulkAction,
) -> PageResult {
    let viewer = form.enter_workspace(viewer).await?;
    Ok(apply(
        &viewer,
        &form,
        BulkChange::Action(action),
        form.return_route(),
    )
    .await?)
}

/// Leads to the statistics that compare the selected links.
pub async fn compare(viewer: SignedIn, Query(form): Query<SelectionForm>) -> PageResult {
    let viewer = form.enter_workspace(viewer).await?;
    let selected = form.load_up_to(&viewer, MAX_LINKS).await?;
    if selected.count > MAX_LINKS {
        return Err(Error::conflict(message!("too-many-links", limit = MAX_LINKS)).into());
    }
    let ids: Vec<LinkId> = selected.links.iter().map(|link| link.id).collect();
    Ok(viewer.redirect_to(&routes::with_compared_links(routes::STATS, &ids)))
}

/// Changes the selected links. It leads to `back` with what was done, or first to a job's progress.
async fn apply(
    viewer: &SignedIn,
    form: &SelectionForm,
    change: BulkChange,
    back: &str,
) -> Result<Response> {
    let duan = &viewer.duan;
    let ids = match form.selection()? {
        Selection::Links(ids) if ids.len() <= MAX_UNDO_IDS => ids,
        selection => {
            let job =
                links::jobs::change(duan, viewer.actor, viewer.language, selection, change).await?;
            return Ok(job::respond(viewer, &job, back));
        }
    };
    let changed = links::change_many(duan, viewer.actor, &ids, &change).await?;
    let undo = match change {
        BulkChange::Action(action) if !changed.is_empty() => {
            action.reverse().map(|action| Undo::Action {
                action,
                ids: changed.iter().map(|id| id.0).collect(),
            })
        }
        _ => None,
    };
    let flash = Flash::Changed {
        what: Changed::by_change(&change),
        count: changed.len(),
        undo,
    };
    Ok(viewer.redirect_with_flash(back, flash))
}
