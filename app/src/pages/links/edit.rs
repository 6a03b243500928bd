//! The page for editing one link.
//!
//! Someone else may change the link while the form is open. Saving merges their changes with the
//! form's, and shows the form again if both changed the same value.

use axum::response::IntoResponse;
use duan_core::links::{self, history};
use duan_core::model::links::{Link, LinkId};
use duan_core::{Error, Result, images};
use duan_islands::LiveForm;
use leptos::prelude::*;

use super::ViewerAndLink;
use super::form::card::{COPY_FETCHED_CARD, CardSection};
use super::form::routing::{self, RoutingSection};
use super::form::{AdvancedSections, BasicFields, LinkForm, UrlField};
use crate::components::{BackToLink, Dashboard, FormAlert, PostForm, Section};
use crate::web::merge::{Input, SaveAttempt, retry_while_stale};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Fields, Flash, PageResult, QueryFields, SignedIn};

/// The form's `intent` field says which button was pressed. The save button posts none.
const SAVE: &str = "";

/// Shows the form with the link's stored values.
pub async fn show(ViewerAndLink(viewer, link): ViewerAndLink) -> PageResult {
    viewer.actor.check_editor()?;
    let form = LinkForm::from_link(&link, &viewer);
    render_page(&viewer, link, form, None).await
}

/// Saves the form. Any button but the save button only changes the form and shows it again.
pub async fn submit(ViewerAndLink(viewer, link): ViewerAndLink, mut fields: Fields) -> PageResult {
    viewer.actor.check_editor()?;
    routing::apply_row_button(&mut fields);
    let mut form = LinkForm::from(fields);
    if let Err(error) = form.store_upload(&viewer, "preview.image").await {
        return render_page(&viewer, link, form, Some(error)).await;
    }
    match form.intent() {
        SAVE => return save(&viewer, link.id, form).await,
        COPY_FETCHED_CARD => form.write_card(link.fetched_card.clone().unwrap_or_default()),
        _ => {}
    }
    render_page(&viewer, link, form, None).await
}

/// Saves the form and redirects to the link's page, or shows the form again with the error.
async fn save(viewer: &SignedIn, id: LinkId, form: LinkForm) -> PageResult {
    let attempt = move |mut form: LinkForm| async move {
        let outcome = merge_and_save(viewer, id, &mut form).await;
        SaveAttempt { form, outcome }
    };
    let SaveAttempt { form, outcome } = retry_while_stale(form, attempt).await;
    match outcome {
        Ok(()) => {
            Ok(viewer.redirect_with_flash(&routes::with_link_id(routes::LINK, id), Flash::Saved))
        }
        Err(error) => {
            let link = links::find(&viewer.duan, viewer.actor, id).await?;
            render_page(viewer, link, form, Some(error)).await
        }
    }
}

/// Makes one attempt at saving. It fails as stale if the link changes after it is read here.
async fn merge_and_save(viewer: &SignedIn, id: LinkId, form: &mut LinkForm) -> Result<()> {
    let link = links::find(&viewer.duan, viewer.actor, id).await?;

    // A new link's title is often fetched from its destination while the form is open. A typed
    // title replaces such a title without a conflict.
    if form.non_blank("title").is_some() && !history::has_edited_title(&viewer.duan, &link).await? {
        form.ignore_conflict(&LinkForm::from_link(&link, viewer), Input::value("title"));
    }
    form.merge_stored_changes(&link, viewer)?;

    let edit = form.to_edit(&link, viewer)?;
    links::edit(&viewer.duan, viewer.actor, id, edit).await?;
    Ok(())
}

/// Creates a copy of the link, and opens that for editing.
pub async fn duplicate(ViewerAndLink(viewer, link): ViewerAndLink) -> PageResult {
    let copy = links::duplicate(&viewer.duan, viewer.actor, link.id).await?;
    let route = routes::with_link_id(routes::EDIT_LINK, copy.id);
    Ok(viewer.redirect_with_flash(&route, Flash::Duplicated))
}

/// Proxies the image of a preview card, since pages may only load images from their own origin.
pub async fn proxy_image(viewer: SignedIn, QueryFields(query): QueryFields) -> PageResult {
    viewer.actor.check_editor()?;
    let image = images::fetch(&viewer.duan, query.get("url")).await?;
    Ok(image.into_response())
}

async fn render_page(
    viewer: &SignedIn,
    link: Link,
    form: LinkForm,
    error: Option<Error>,
) -> PageResult {
    let dry_run = dry_run_edit(viewer, link.clone(), form.clone())
        .await
        .map_err(|error| error.log_and_describe(viewer.language));
    viewer
        .show_form(error, move || view! { <EditPage link form dry_run /> })
        .await
}

/// Returns the link as saving the form would leave it, without storing anything.
async fn dry_run_edit(viewer: &SignedIn, link: Link, mut form: LinkForm) -> Result<Link> {
    // A merge conflict is ignored: it leaves the typed value in the form, which is the one to
    // preview.
    let _ = form.merge_stored_changes(&link, viewer);
    let edit = form.to_edit(&link, viewer)?;
    links::preview_edit(&viewer.duan, link, edit).await
}

/// `link` is the stored link. `dry_run` is the link as the form would leave it, or the message of
/// the error that saving would give.
#[component]
fn EditPage(link: Link, form: LinkForm, dry_run: Result<Link, String>) -> impl IntoView {
    form.provide_conflicts();
    view! {
        <Dashboard title=t!("edit-link") section=Section::Links>
            <BackToLink id=link.id host=link.host.clone() slug=link.slug.clone() />
            <LiveForm>
                <EditForm link form dry_run />
            </LiveForm>
        </Dashboard>
    }
}

#[component]
fn EditForm(link: Link, form: LinkForm, dry_run: Result<Link, String>) -> impl IntoView {
    let route = routes::with_link_id(routes::EDIT_LINK, link.id);
    let cancel_url = href(&routes::with_link_id(routes::LINK, link.id));
    let has_split = !form.rows("split").is_empty();
    let split_warning =
        has_split.then(|| view! { <p class="notice warning">{t!("split-replaces")}</p> });
    let edited_link = dry_run.clone().ok();
    view! {
        <PostForm route class="card stack" multipart=true>
            // The Enter key presses a form's first button. This hidden one makes it save.
            <button hidden></button>
            <h1>{t!("edit-link")}</h1>
            <FormAlert />
            <UrlField label=t!("destination") value=form.value("url") />
            {split_warning}
            <BasicFields form=form.clone() stored_link=Some(link.clone()) />
            <div>
                <CardSection form=form.clone() fetched_card=link.fetched_card.clone() />
                <AdvancedSections form=form.clone() stored_link=Some(link) edited_link />
                <RoutingSection form dry_run />
            </div>
            <div class="actions save-bar">
                <button class="primary">{t!("save")}</button>
                <a class="button" href=cancel_url>{t!("cancel")}</a>
            </div>
        </PostForm>
    }
}
