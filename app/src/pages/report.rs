//! The public form with which anyone can report an abusive short link to the site's admins.

use axum::Extension;
use duan_core::admin::reports::{self, NewReport};
use duan_core::http::client_address::ClientAddress;
use duan_core::model::abuse::Reason;
use leptos::prelude::*;
use serde::Deserialize;

use crate::components::{AuthLayout, Field, FormAlert, PostForm, Select, TextArea, choices};
use crate::web::routes;
use crate::web::text::{self, t};
use crate::web::{Form, PageResult, Query, Viewer};

/// The query parameters of the page.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ReportQuery {
    /// The form starts with this short link.
    link: String,
    /// Whether a report has just been sent.
    sent: bool,
}

/// Shows the form, prefilled with the query's `link`. After a report it shows thanks instead.
pub async fn show(viewer: Viewer, Query(query): Query<ReportQuery>) -> PageResult {
    if query.sent {
        return viewer.show(|| view! { <ThanksPage /> }).await;
    }
    let form = NewReport {
        link: query.link,
        ..NewReport::default()
    };
    viewer.show(move || view! { <ReportPage form /> }).await
}

/// Stores the report and redirects to the thanks, or shows the form again with the error.
pub async fn submit(
    viewer: Viewer,
    Extension(client): Extension<ClientAddress>,
    Form(form): Form<NewReport>,
) -> PageResult {
    match reports::submit(&viewer.duan, client, &form).await {
        Ok(()) => {
            let thanks_route = routes::with_query(routes::REPORT, &[("sent", true)]);
            Ok(viewer.redirect_to(&thanks_route))
        }
        Err(error) => {
            viewer
                .show_form(Some(error), move || view! { <ReportPage form /> })
                .await
        }
    }
}

/// Names the reason for a report in the viewer's language.
pub fn reason_label(reason: Reason) -> String {
    text::translate(&text::report_reason_message(reason))
}

#[component]
fn ReportPage(form: NewReport) -> impl IntoView {
    let reasons = choices(Reason::ALL, Reason::name, reason_label);
    view! {
        <AuthLayout title=t!("report-a-link")>
            <PostForm route=routes::REPORT class="stack">
                <FormAlert />
                <Field
                    name="link"
                    label=t!("short-link")
                    value=form.link
                    keyboard="url"
                    required=true
                    autofocus=true
                />
                <Select name="reason" label=t!("reason") choices=reasons value=form.reason />
                <TextArea
                    name="details"
                    label=t!("report-details")
                    value=form.details
                    hint=t!("optional")
                />
                <Field
                    name="email"
                    label=t!("email")
                    value=form.email
                    hint=t!("report-email-hint")
                    keyboard="email"
                    autocomplete="email"
                />
                <button class="primary">{t!("report-send")}</button>
            </PostForm>
        </AuthLayout>
    }
}

#[component]
fn ThanksPage() -> impl IntoView {
    view! {
        <AuthLayout title=t!("report-thanks")>
            <p>{t!("report-sent")}</p>
        </AuthLayout>
    }
}
