//! Deleting the selected links for good, after a confirmation page that warns of the consequences.

use duan_core::links;
use duan_core::model::links::Link;
use leptos::prelude::*;

use super::selection::{ConfirmOrCancel, SelectedLinks, SelectionForm};
use crate::components::{Dashboard, PostForm, Section};
use crate::web::routes;
use crate::web::text::t;
use crate::web::{Flash, Form, PageResult, Query, SignedIn};

/// Shows the confirmation page.
pub async fn show(viewer: SignedIn, Query(form): Query<SelectionForm>) -> PageResult {
    let viewer = form.enter_workspace(viewer).await?;
    viewer.actor.check_editor()?;
    let links = form.load_links(&viewer).await?;
    let return_route = form.return_route().to_owned();
    viewer
        .show(move || view! { <DeletePage links return_route /> })
        .await
}

/// Deletes the selected links, and redirects to the list of links.
pub async fn submit(viewer: SignedIn, Form(form): Form<SelectionForm>) -> PageResult {
    let viewer = form.enter_workspace(viewer).await?;
    let count = links::delete(&viewer.duan, viewer.actor, &form.ids()).await?;

    // A user who came from the list returns to it with its filters. Any other page may be that of
    // a link that is gone.
    let return_path = form.return_route().split('?').next();
    let next_route = if return_path == Some(routes::LINKS) {
        form.return_route()
    } else {
        routes::LINKS
    };
    Ok(viewer.redirect_with_flash(next_route, Flash::Deleted { count }))
}

#[component]
fn DeletePage(links: Vec<Link>, return_route: String) -> impl IntoView {
    view! {
        <Dashboard title=t!("delete") section=Section::Links>
            <PostForm route=routes::DELETE_LINKS class="card stack">
                <h1>{t!("delete-title", count = links.len())}</h1>
                <SelectedLinks links />
                <p>{t!("delete-warning")}</p>
                <ConfirmOrCancel label=t!("delete-for-good") class="danger" return_route />
            </PostForm>
        </Dashboard>
    }
}
