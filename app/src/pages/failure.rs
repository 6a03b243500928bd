//! The dashboard's error page, for a request that failed and has no form to show the error in.

use axum::http::StatusCode;
use leptos::prelude::*;

use crate::components::{Dashboard, Section};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{FormError, viewer};

/// Shows the error that the renderer has put into the context.
#[component]
pub fn FailurePage(status: StatusCode) -> impl IntoView {
    let title = if status == StatusCode::NOT_FOUND {
        t!("failure-not-found")
    } else {
        t!("failure-title")
    };
    let message = use_context::<FormError>().map(|error| match error.field {
        Some(field) => format!("{field}: {}", error.text),
        None => error.text,
    });
    // Someone who is not signed in, such as a client who was sent shared statistics, has no links.
    let is_signed_in = viewer().user.is_some();
    let links_button = is_signed_in
        .then(|| view! { <a class="button" href=href(routes::LINKS)>{t!("to-links")}</a> });
    view! {
        <Dashboard title=title.clone() section=Section::Other>
            <div class="card empty">
                <h1>{title}</h1>
                <p data-failure>{message}</p>
                {links_button}
            </div>
        </Dashboard>
    }
}
