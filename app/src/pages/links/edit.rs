//! Editing one link.

use duan_core::links::{self, Link};
use leptos::prelude::*;

use super::OwnLink;
use super::form::{LinkForm, LinkOptions, UrlField};
use crate::components::{BackToLink, Dashboard, FormAlert, Section};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Flash, Form, PageResult};

pub async fn show(OwnLink(viewer, link): OwnLink) -> PageResult {
    let form = LinkForm::of(&link, &viewer);
    viewer.show(move || view! { <EditPage link form /> }).await
}

pub async fn save(OwnLink(viewer, link): OwnLink, Form(form): Form<LinkForm>) -> PageResult {
    let saved = async { links::edit(&viewer.duan, viewer.actor, link.id, form.to_edit(&viewer)?).await };
    match saved.await {
        Ok(link) => Ok(viewer.done(&routes::of_link(routes::LINK, link.id), Flash::Saved)),
        Err(error) => viewer.show_form(Some(error), move || view! { <EditPage link form /> }).await,
    }
}

#[component]
fn EditPage(link: Link, form: LinkForm) -> impl IntoView {
    let id = link.id;
    view! {
        <Dashboard title=t!("edit-link") section=Section::Links>
            <BackToLink id slug=link.slug.clone() />
            <form class="card stack" method="post" action=href(&routes::of_link(routes::EDIT_LINK, id))>
                <h1>{t!("edit-link")}</h1>
                <FormAlert />
                <UrlField label=t!("destination") value=form.url.clone() />
                <LinkOptions form editing=Some(link) />
                <div class="actions">
                    <button class="primary">{t!("save")}</button>
                    <a class="button" href=href(&routes::of_link(routes::LINK, id))>{t!("cancel")}</a>
                </div>
            </form>
        </Dashboard>
    }
}
