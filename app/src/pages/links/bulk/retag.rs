//! Adding tags to the selected links, and removing tags from them.

use duan_core::Error;
use duan_core::model::links::job::BulkChange;
use duan_core::model::links::tags;
use leptos::prelude::*;
use serde::Deserialize;

use super::selection::{Selected, SelectedLinks, SelectionForm};
use crate::components::{Dialog, DialogButtons, FormAlert, KnownTags, PostForm, TagsField};
use crate::web::routes;
use crate::web::text::t;
use crate::web::{Fields, PageResult, Query, SignedIn};

/// Each entry is a tag, or several between commas.
#[derive(Default, Deserialize)]
#[serde(default)]
struct RetagForm {
    tags: Vec<String>,
    remove_tags: Vec<String>,
}

pub async fn show(viewer: SignedIn, Query(selection): Query<SelectionForm>) -> PageResult {
    let viewer = selection.enter_workspace(viewer).await?;
    viewer.actor.check_editor()?;
    render_dialog(&viewer, &selection, RetagForm::default(), None).await
}

/// Changes the links' tags, or shows the form again with the error.
pub async fn submit(viewer: SignedIn, fields: Fields) -> PageResult {
    let selection: SelectionForm = fields.parse()?;
    let form: RetagForm = fields.parse()?;
    let viewer = selection.enter_workspace(viewer).await?;
    let change = BulkChange::Retag {
        add: tags::split(&form.tags.join(",")),
        remove: tags::split(&form.remove_tags.join(",")),
    };
    match super::apply(&viewer, &selection, change, selection.return_route()).await {
        Ok(response) => Ok(response),
        Err(error) => render_dialog(&viewer, &selection, form, Some(error)).await,
    }
}

async fn render_dialog(
    viewer: &SignedIn,
    selection: &SelectionForm,
    form: RetagForm,
    error: Option<Error>,
) -> PageResult {
    let selected = selection.load(viewer).await?;
    let known = KnownTags::load(viewer).await?;
    viewer
        .show_form(error, move || view! { <RetagDialog selected form known /> })
        .await
}

#[component]
fn RetagDialog(selected: Selected, form: RetagForm, known: KnownTags) -> impl IntoView {
    let back = selected.form.return_route().to_owned();
    view! {
        <Dialog title=t!("retag-title", count = selected.count) back=back.clone()>
            <PostForm route=routes::TAG_LINKS class="stack">
                <FormAlert />
                <TagsField
                    name="tags"
                    label=t!("tags-to-add")
                    value=form.tags.join(",")
                    known=known.clone()
                    autofocus=true
                />
                <TagsField
                    name="remove_tags"
                    label=t!("tags-to-remove")
                    placeholder=t!("find-tag")
                    value=form.remove_tags.join(",")
                    known
                />
                <SelectedLinks selected />
                <DialogButtons back><button class="primary">{t!("save")}</button></DialogButtons>
            </PostForm>
        </Dialog>
    }
}
