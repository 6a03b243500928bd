//! Adding tags to the selected links, and removing tags from them.

use duan_core::model::links::{Link, tags};
use duan_core::{Error, links};
use leptos::prelude::*;

use super::selection::{ConfirmOrCancel, SelectedLinks, SelectionForm};
use crate::components::{Dashboard, Field, FormAlert, PostForm, Section};
use crate::web::routes;
use crate::web::text::t;
use crate::web::{Flash, Form, PageResult, Query, SignedIn};

/// Shows the form that asks which tags to add and which to remove.
pub async fn show(viewer: SignedIn, Query(form): Query<SelectionForm>) -> PageResult {
    let viewer = form.enter_workspace(viewer).await?;
    viewer.actor.check_editor()?;
    render_page(&viewer, form, None).await
}

/// Changes the links' tags, or shows the form again with the error.
pub async fn submit(viewer: SignedIn, Form(form): Form<SelectionForm>) -> PageResult {
    let viewer = form.enter_workspace(viewer).await?;
    let to_add = tags::split(&form.tags);
    let to_remove = tags::split(&form.remove_tags);
    match links::retag(&viewer.duan, viewer.actor, &form.ids(), &to_add, &to_remove).await {
        Ok(selection) => {
            let count = selection.changed.len();
            Ok(viewer.redirect_with_flash(form.return_route(), Flash::Tagged { count }))
        }
        Err(error) => render_page(&viewer, form, Some(error)).await,
    }
}

async fn render_page(viewer: &SignedIn, form: SelectionForm, error: Option<Error>) -> PageResult {
    let links = form.load_links(viewer).await?;
    viewer
        .show_form(error, move || view! { <RetagPage links form /> })
        .await
}

#[component]
fn RetagPage(links: Vec<Link>, form: SelectionForm) -> impl IntoView {
    let return_route = form.return_route().to_owned();
    view! {
        <Dashboard title=t!("edit-tags") section=Section::Links>
            <PostForm route=routes::TAG_LINKS class="card stack">
                <h1>{t!("retag-title", count = links.len())}</h1>
                <FormAlert />
                <SelectedLinks links />
                <div class="field-grid">
                    <Field
                        name="tags"
                        label=t!("tags-to-add")
                        value=form.tags
                        hint=t!("tags-hint")
                        autofocus=true
                    />
                    <Field name="remove_tags" label=t!("tags-to-remove") value=form.remove_tags />
                </div>
                <ConfirmOrCancel label=t!("save") class="primary" return_route />
            </PostForm>
        </Dashboard>
    }
}
