//! The page that shortens a URL and leads straight to the new link's QR code.

use leptos::prelude::*;

use super::LocalUrlWarning;
use crate::components::{Dashboard, FormAlert, Hidden, PostForm, Section};
use crate::pages::links::created;
use crate::pages::links::form::{LinkForm, UrlField, WorkspaceAndDomainFields};
use crate::web::routes;
use crate::web::text::t;
use crate::web::{Fields, PageResult, QueryFields, SignedIn};

/// Shows the form. The query string may prefill it.
pub async fn show(viewer: SignedIn, QueryFields(query): QueryFields) -> PageResult {
    viewer.actor.check_editor()?;
    let form = LinkForm::prefilled(&query);
    viewer.show(move || view! { <StartPage form /> }).await
}

/// Creates the link and redirects to its QR code, or shows the form again with the error.
pub async fn shorten(mut viewer: SignedIn, fields: Fields) -> PageResult {
    let form = LinkForm::from(fields);
    match created::create_and_redirect(&mut viewer, &form, routes::LINK_QR).await {
        Ok(response) => Ok(response),
        Err(error) => {
            viewer
                .show_form(Some(error), move || view! { <StartPage form /> })
                .await
        }
    }
}

#[component]
fn StartPage(form: LinkForm) -> impl IntoView {
    view! {
        <Dashboard title=t!("qr-code") section=Section::Qr>
            <PostForm route=routes::QR class="card stack">
                <h1>{t!("qr-start-title")}</h1>
                <p class="muted">{t!("qr-start-intro")}</p>
                <FormAlert />
                <Hidden name="fetch_title" value="true" />
                <div class="field-and-button">
                    <UrlField label=t!("url-to-shorten") value=form.value("url") autofocus=true />
                    <button class="primary">{t!("qr-make")}</button>
                </div>
                <WorkspaceAndDomainFields domain=form.value("domain") />
            </PostForm>
            <LocalUrlWarning />
        </Dashboard>
    }
}
