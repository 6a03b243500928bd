//! The home page: the form that shortens, above the list.

use duan_core::Error;
use duan_core::clicks::stats::{self, Subject};
use duan_core::links::{self, Created, ListParameters, Page};
use leptos::prelude::*;

use super::created::{self, CreatedLink};
use super::form::{LinkForm, LinkOptions, UrlField};
use super::list::{LinkList, Listing};
use crate::components::{Dashboard, FormAlert, Section};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Form, PageResult, Query, SignedIn};

pub async fn show(viewer: SignedIn, Query(parameters): Query<ListParameters>) -> PageResult {
    page(&viewer, parameters, LinkForm::default(), None).await
}

pub async fn shorten(viewer: SignedIn, Form(form): Form<LinkForm>) -> PageResult {
    match created::create(&viewer, &form, routes::LINKS).await {
        Ok(response) => Ok(response),
        Err(error) => page(&viewer, ListParameters::default(), form, Some(error)).await,
    }
}

async fn page(
    viewer: &SignedIn,
    parameters: ListParameters,
    form: LinkForm,
    error: Option<Error>,
) -> PageResult {
    let (duan, actor) = (&viewer.duan, viewer.actor);
    let (page, error) = match parameters.parse() {
        Ok(request) => (links::list(duan, actor, &request).await?, error),
        Err(refusal) if refusal.field() == Some("q") => {
            (Page { links: Vec::new(), next: None }, Some(refusal))
        }
        Err(refusal) => return Err(refusal.into()),
    };
    let listing = Listing {
        sparklines: stats::sparklines(duan, &page.links, &viewer.zone()).await?,
        page,
        tags: links::tag_names(duan, actor).await?,
        totals: stats::totals(duan, &Subject::of_workspace(actor, "")).await?,
        parameters,
    };
    let created = created::just_created(viewer).await?;
    viewer.show_form(error, move || view! { <HomePage form created listing /> }).await
}

#[component]
fn HomePage(form: LinkForm, created: Option<Created>, listing: Listing) -> impl IntoView {
    // Someone who is searching or paging should not have the focus taken back to the top.
    let autofocus = listing.route() == routes::LINKS;
    view! {
        <Dashboard title=t!("links") section=Section::Links here=listing.route()>
            <h1 class="visually-hidden">{t!("links")}</h1>
            <ShortenForm form autofocus />
            {created.map(|created| view! { <CreatedLink created /> })}
            <LinkList listing />
        </Dashboard>
    }
}

#[component]
fn ShortenForm(form: LinkForm, autofocus: bool) -> impl IntoView {
    view! {
        <form class="card stack" method="post" action=href(routes::LINKS)>
            <FormAlert />
            <div class="field-and-button">
                <UrlField label=t!("url-to-shorten") value=form.url.clone() autofocus />
                <button class="primary">{t!("shorten")}</button>
            </div>
            <details open=form.has_options()>
                <summary>{t!("options")}</summary>
                <LinkOptions form=form.clone() editing=None />
            </details>
        </form>
    }
}
