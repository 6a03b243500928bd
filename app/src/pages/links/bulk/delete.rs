//! Deleting the selected links for good, after a dialog that warns of the consequences.

use duan_core::model::links::job::{BulkAction, BulkChange};
use leptos::prelude::*;

use super::selection::{Selected, SelectedLinks, SelectionForm};
use crate::components::{Dialog, DialogButtons, PostForm};
use crate::web::routes;
use crate::web::text::t;
use crate::web::{Form, PageResult, Query, SignedIn};

pub async fn show(viewer: SignedIn, Query(form): Query<SelectionForm>) -> PageResult {
    let viewer = form.enter_workspace(viewer).await?;
    viewer.actor.check_editor()?;
    let selected = form.load(&viewer).await?;
    viewer
        .show(move || view! { <DeleteDialog selected /> })
        .await
}

/// Deletes the selected links, and leads to the list of links.
pub async fn submit(viewer: SignedIn, Form(form): Form<SelectionForm>) -> PageResult {
    let viewer = form.enter_workspace(viewer).await?;
    // A user who came from the list returns to it with its filters. Any other page may be that of
    // a link that is gone.
    let return_path = form.return_route().split('?').next();
    let back = if return_path == Some(routes::LINKS) {
        form.return_route()
    } else {
        routes::LINKS
    };
    Ok(super::apply(&viewer, &form, BulkChange::Action(BulkAction::Delete), back).await?)
}

#[component]
fn DeleteDialog(selected: Selected) -> impl IntoView {
    let back = selected.form.return_route().to_owned();
    view! {
        <Dialog title=t!("delete-title", count = selected.count) back=back.clone()>
            <PostForm route=routes::DELETE_LINKS class="stack">
                <SelectedLinks selected />
                <p>{t!("delete-warning")}</p>
                <DialogButtons back><button class="danger">{t!("delete-for-good")}</button></DialogButtons>
            </PostForm>
        </Dialog>
    }
}
