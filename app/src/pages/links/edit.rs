//! Editing and duplicating one link.
//!
//! Someone else may change the link while the form is open. Saving merges their changes with the
//! form's, and shows the form again if both changed the same value.

use duan_core::Result;
use duan_core::links::{self, history};
use duan_core::model::links::LinkId;
use serde::Deserialize;

use super::builder::{self, Posted};
use super::form::LinkForm;
use super::{Back, ViewerAndLink};
use crate::web::merge::{SaveAttempt, retry_while_stale};
use crate::web::{Fields, Flash, Form, PageResult, Query, SignedIn, routes};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct EditQuery {
    back: String,
    /// The id of the group of options to open.
    open: String,
}

/// Shows the form with the link's stored values.
pub async fn show(
    ViewerAndLink(viewer, link): ViewerAndLink,
    Query(query): Query<EditQuery>,
) -> PageResult {
    viewer.actor.check_editor()?;
    let form = LinkForm {
        back: query.back,
        intent: query.open,
        ..LinkForm::from_link(&link, &viewer)
    };
    builder::render(&viewer, Some(link), form, None).await
}

/// Saves the form. Any button but the save button only changes the form and shows it again.
pub async fn submit(ViewerAndLink(viewer, link): ViewerAndLink, fields: Fields) -> PageResult {
    match builder::read(&viewer, fields, Some(&link)).await? {
        Posted::Save(form) => save(&viewer, link.id, form).await,
        Posted::ShowAgain(form, error) => builder::render(&viewer, Some(link), form, error).await,
    }
}

/// Saves the form and leads back to where it was opened, or shows the form again with the error.
async fn save(viewer: &SignedIn, id: LinkId, form: LinkForm) -> PageResult {
    let attempt = move |mut form: LinkForm| async move {
        let outcome = merge_and_save(viewer, id, &mut form).await;
        SaveAttempt { form, outcome }
    };
    let SaveAttempt { form, outcome } = retry_while_stale(form, attempt).await;
    match outcome {
        Ok(()) => {
            let back = routes::return_route_or(&form.back, &routes::with_link_id(routes::LINK, id));
            Ok(viewer.redirect_with_flash(&back, Flash::Saved))
        }
        Err(error) => {
            let link = links::find(&viewer.duan, viewer.actor, id).await?;
            builder::render(viewer, Some(link), form, Some(error)).await
        }
    }
}

/// Makes one attempt at saving. It fails as stale if the link changes after it is read here.
async fn merge_and_save(viewer: &SignedIn, id: LinkId, form: &mut LinkForm) -> Result<()> {
    let link = links::find(&viewer.duan, viewer.actor, id).await?;

    // A new link's title is often fetched from its destination while the form is open. A typed
    // title replaces such a title without a conflict.
    if !form.title.trim().is_empty() && !history::has_edited_title(&viewer.duan, &link).await? {
        form.overrule_title(&link, viewer);
    }
    form.merge_stored_changes(&link, viewer)?;

    let edit = form.to_edit(&link, viewer)?;
    links::edit(&viewer.duan, viewer.actor, id, edit).await?;
    Ok(())
}

/// Creates a copy of the link, and shows it.
pub async fn duplicate(
    ViewerAndLink(viewer, link): ViewerAndLink,
    Form(back): Form<Back>,
) -> PageResult {
    let copy = links::duplicate(&viewer.duan, viewer.actor, link.id).await?;
    // The list shows the copy as it does any new link. From the original's page the way leads to the copy's.
    let back = back.or("");
    if back.split('?').next() == Some(routes::LINKS) {
        let flash = Flash::Created {
            id: copy.id.0,
            reused: false,
        };
        return Ok(viewer.redirect_with_flash(&back, flash));
    }
    let route = routes::with_link_id(routes::LINK, copy.id);
    Ok(viewer.redirect_with_flash(&route, Flash::Duplicated))
}
