//! The home page: the form that shortens a URL, above the list of links.

use duan_core::model::links::{CreatedLink, ListParameters, Page, Status};
use duan_core::{Error, links, stats};
use leptos::prelude::*;

use super::created::{self, CreatedLink};
use super::form::{AdvancedSections, BasicFields, LinkForm, UrlField, WorkspaceAndDomainFields};
use super::list::{LinkList, Listing};
use crate::components::{Dashboard, FormAlert, PostForm, Section};
use crate::web::routes;
use crate::web::text::t;
use crate::web::{Fields, PageResult, QueryFields, SignedIn, viewer};

/// The `intent` of the button that creates the link and then opens its edit page.
const SHORTEN_AND_EDIT: &str = "edit";

/// Shows the page. The query string filters the list, and may prefill the form.
pub async fn show(viewer: SignedIn, QueryFields(query): QueryFields) -> PageResult {
    render_page(&viewer, query.parse()?, LinkForm::prefilled(&query), None).await
}

/// Creates a link from the posted form, or shows the form again with the error.
pub async fn shorten(mut viewer: SignedIn, fields: Fields) -> PageResult {
    let mut form = LinkForm::from(fields);
    let mut next_route = routes::LINKS;
    if form.intent() == SHORTEN_AND_EDIT {
        // An existing link to the same URL is not reused, because the card or rule that the user
        // is about to add must not change a link that was shared before.
        form.set("separate", true);
        next_route = routes::EDIT_LINK;
    }
    match created::create_and_redirect(&mut viewer, &form, next_route).await {
        Ok(response) => Ok(response),
        Err(error) => render_page(&viewer, ListParameters::default(), form, Some(error)).await,
    }
}

async fn render_page(
    viewer: &SignedIn,
    parameters: ListParameters,
    form: LinkForm,
    mut error: Option<Error>,
) -> PageResult {
    let page = match parameters.parse() {
        Ok(mut request) => {
            // The list hides archived links unless it is asked for them. The trash shows all it has.
            if request.status == Some(Status::Trashed) {
                request.is_archived = None;
            } else if parameters.archived.is_empty() {
                request.is_archived = Some(false);
            }
            links::list(&viewer.duan, viewer.actor, &request).await?
        }
        // An invalid search text is reported beside the search field, above an empty list.
        Err(search_error) if search_error.field() == Some("q") => {
            error = Some(search_error);
            Page {
                links: Vec::new(),
                next: None,
            }
        }
        Err(other_error) => return Err(other_error.into()),
    };
    let listing = Listing {
        sparklines: stats::sparklines(&viewer.duan, &page.links, &viewer.time_zone()).await?,
        page,
        tags: links::tag_names(&viewer.duan, viewer.actor).await?,
        totals: stats::workspace_totals(&viewer.duan, viewer.actor).await?,
        trashed_count: links::trash::count(&viewer.duan, viewer.actor).await?,
        parameters,
    };
    let created = created::find_just_created(viewer).await?;
    viewer
        .show_form(error, move || view! { <HomePage form created listing /> })
        .await
}

#[component]
fn HomePage(form: LinkForm, created: Option<CreatedLink>, listing: Listing) -> impl IntoView {
    // Someone who is searching or paging should not have the focus taken back to the top.
    let autofocus = listing.route() == routes::LINKS;
    let form_or_notice = if viewer().may_edit() {
        view! { <ShortenForm form autofocus /> }.into_any()
    } else {
        view! { <p class="notice">{t!("viewer-notice")}</p> }.into_any()
    };
    let created_notice = created.map(|created| view! { <CreatedLink created /> });
    view! {
        <Dashboard title=t!("links") section=Section::Links here=listing.route()>
            <h1 class="visually-hidden">{t!("links")}</h1>
            {form_or_notice}
            {created_notice}
            <LinkList listing />
        </Dashboard>
    }
}

#[component]
fn ShortenForm(form: LinkForm, autofocus: bool) -> impl IntoView {
    view! {
        <PostForm route=routes::LINKS class="card stack">
            <FormAlert />
            <div class="field-and-button">
                <UrlField label=t!("url-to-shorten") value=form.value("url") autofocus />
                <button class="primary">{t!("shorten")}</button>
            </div>
            <WorkspaceAndDomainFields domain=form.value("domain") />
            <details open=form.has_options()>
                <summary>{t!("options")}</summary>
                <div class="stack">
                    <BasicFields form=form.clone() stored_link=None />
                    <div>
                        <AdvancedSections form=form.clone() stored_link=None edited_link=None />
                    </div>
                    <div>
                        <button name="intent" value=SHORTEN_AND_EDIT>
                            {t!("shorten-and-edit")}
                        </button>
                    </div>
                </div>
            </details>
        </PostForm>
    }
}
