//! From a long address to its QR code in one step.

use leptos::prelude::*;

use super::ReachWarning;
use crate::components::{Dashboard, FormAlert, Hidden, Section};
use crate::pages::links::created;
use crate::pages::links::form::{LinkForm, UrlField};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Fields, PageResult, Query, SignedIn};

pub async fn show(viewer: SignedIn, Query(query): Query<Vec<(String, String)>>) -> PageResult {
    let url = Fields::from(query).get("url").to_owned();
    viewer.show(move || view! { <StartPage url /> }).await
}

pub async fn shorten(viewer: SignedIn, fields: Fields) -> PageResult {
    let form = LinkForm::from(fields);
    match created::create(&viewer, &form, routes::LINK_QR).await {
        Ok(response) => Ok(response),
        Err(error) => {
            viewer.show_form(Some(error), move || view! { <StartPage url=form.value("url") /> }).await
        }
    }
}

#[component]
fn StartPage(url: String) -> impl IntoView {
    view! {
        <Dashboard title=t!("qr-code") section=Section::Qr>
            <form class="card stack" method="post" action=href(routes::QR)>
                <h1>{t!("qr-start-title")}</h1>
                <p class="muted">{t!("qr-start-intro")}</p>
                <FormAlert />
                <Hidden name="fetch_title" value="true" />
                <div class="field-and-button">
                    <UrlField label=t!("url-to-shorten") value=url autofocus=true />
                    <button class="primary">{t!("qr-make")}</button>
                </div>
            </form>
            <ReachWarning />
        </Dashboard>
    }
}
