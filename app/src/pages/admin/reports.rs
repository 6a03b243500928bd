//! The admin's queue of abuse reports, which visitors file about short links.

use duan_core::Error;
use duan_core::admin::links::{self, LinkWithOwner};
use duan_core::admin::reports::{self, Verdict};
use duan_core::model::abuse::{AbuseReport, Outcome};
use leptos::prelude::*;

use super::links::render_link_summary;
use super::{AsAdmin, Results};
use crate::components::{ActionForm, ConfirmedAction, Hidden};
use crate::pages::report::reason_label;
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{Fields, Flash, PageResult, QueryFields, viewer};

/// Lists the open reports, or the closed ones if the query has `status=closed`.
pub async fn show(admin: AsAdmin, QueryFields(query): QueryFields) -> PageResult {
    render_page(&admin, query, None).await
}

/// Closes a report. The form's `subject` is the report's id, and its `intent` is the outcome.
pub async fn submit(admin: AsAdmin, form: Fields) -> PageResult {
    let id = form.get("subject").parse()?;
    let outcome = form.intent().parse()?;
    let verdict = Verdict {
        outcome,
        reason: form.value("reason"),
        host: form.non_blank("host"),
    };
    match reports::close(admin.duan(), admin.proof, id, verdict).await {
        Ok(AbuseReport { short_url, .. }) => {
            let flash = Flash::ReportClosed { short_url, outcome };
            Ok(admin
                .viewer
                .redirect_with_flash(routes::ADMIN_REPORTS, flash))
        }
        // The fields of these forms are hidden, so the error is shown at the top of the page.
        Err(error) => render_page(&admin, form, Some(error.without_field())).await,
    }
}

async fn render_page(admin: &AsAdmin, query: Fields, error: Option<Error>) -> PageResult {
    let shows_open = query.get("status") != "closed";
    let queue = reports::page(admin.duan(), admin.proof, shows_open, query.get("cursor")).await?;
    let link_ids = queue.items.iter().filter_map(|report| report.link);
    let link_ids: Vec<_> = link_ids.collect();
    let reported_links = links::find_many(admin.duan(), admin.proof, &link_ids).await?;
    let page = move || {
        let rows = queue
            .items
            .into_iter()
            .map(|report| render_row(report, &reported_links))
            .collect();
        view! {
            <QueueHeader shows_open />
            <Results
                rows
                route=queue_route(shows_open)
                next_cursor=queue.next
                empty_text=t!("no-reports")
            />
        }
    };
    admin.render_tab(routes::ADMIN_REPORTS, error, page).await
}

/// Returns the route that lists either the open reports or the closed ones.
fn queue_route(shows_open: bool) -> String {
    let status = if shows_open { "" } else { "closed" };
    routes::with_query(routes::ADMIN_REPORTS, &[("status", status)])
}

/// The queue's introduction, with the button that switches between open and closed reports.
#[component]
fn QueueHeader(shows_open: bool) -> impl IntoView {
    let switch_url = href(&queue_route(!shows_open));
    let switch_label = if shows_open {
        t!("show-closed")
    } else {
        t!("show-open")
    };
    view! {
        <div class="spread">
            <p class="muted">
                {t!("reports-intro")}
                " "
                <a class="in-text" href=href(routes::REPORT)>{t!("report-a-link")}</a>
            </p>
            <a class="button" href=switch_url>{switch_label}</a>
        </div>
    }
}

/// Renders a report with its link, which is missing from `reported_links` if it was deleted.
fn render_row(report: AbuseReport, reported_links: &[LinkWithOwner]) -> AnyView {
    let link = reported_links
        .iter()
        .find(|owned| Some(owned.link.id) == report.link);
    let link_summary = link.map(render_link_summary);
    // The summary shows only the link's current main destination. If the link led anywhere else
    // when it was reported, the admin needs to see that too.
    let summary_shows_all =
        link.is_some_and(|owned| report.destinations == [owned.link.content.destination.as_str()]);
    let destinations = (!summary_shows_all).then(|| render_reported_destinations(&report));
    let actions_or_outcome = match report.outcome {
        None => render_actions(&report),
        Some(outcome) => render_outcome(outcome),
    };
    let time_and_reporter =
        text::join_with_dots([Some(text::date_and_time(report.made_at)), report.email]);
    view! {
        <li class="stack report">
            <div>
                <h2>
                    {reason_label(report.reason)}
                    " "
                    <span class="hint">{time_and_reporter}</span>
                </h2>
                <p>{report.details}</p>
            </div>
            <div>{link_summary}</div>
            {destinations}
            {actions_or_outcome}
        </li>
    }
    .into_any()
}

/// Lists every URL that the link could lead to at the time of the report.
fn render_reported_destinations(report: &AbuseReport) -> AnyView {
    let lines = report
        .destinations
        .iter()
        .map(|url| view! { <p class="one-line" dir="ltr">{url.clone()}</p> })
        .collect_view();
    view! {
        <div class="notice warning">
            <p>{t!("reported-destinations", link = report.short_url.as_str())}</p>
            {lines}
        </div>
    }
    .into_any()
}

fn render_outcome(outcome: Outcome) -> AnyView {
    let label = match outcome {
        Outcome::Dismissed => t!("dismissed"),
        Outcome::Disabled => t!("status-disabled"),
        Outcome::Blocked => t!("host-blocked"),
    };
    view! { <div><span class="badge tag">{label}</span></div> }.into_any()
}

/// Renders the ways to close an open report: disable the link, dismiss the report, or block a host.
fn render_actions(report: &AbuseReport) -> AnyView {
    let link_exists = report.link.is_some();
    let disable_form = link_exists.then(|| render_disable_form(report));
    let block_forms = report
        .hosts(&viewer().duan)
        .into_iter()
        .map(|host| render_block_form(report, host))
        .collect_view();
    let subject = report.id.to_string();
    view! {
        <div class="actions">
            {disable_form}
            <ActionForm route=routes::ADMIN_REPORTS intent=Outcome::Dismissed.name() subject>
                <button>{t!("dismiss")}</button>
            </ActionForm>
            {block_forms}
        </div>
    }
    .into_any()
}

fn render_disable_form(report: &AbuseReport) -> AnyView {
    let subject = report.id.to_string();
    let reason = reason_label(report.reason);
    view! {
        <ActionForm route=routes::ADMIN_REPORTS intent=Outcome::Disabled.name() subject>
            <Hidden name="reason" value=reason />
            <button class="danger">{t!("disable")}</button>
        </ActionForm>
    }
    .into_any()
}

fn render_block_form(report: &AbuseReport, host: String) -> AnyView {
    let subject = report.id.to_string();
    let reason = reason_label(report.reason);
    let label = t!("block-host", host = host.as_str());
    let warning = t!("block-host-warning", host = host.as_str());
    view! {
        <ConfirmedAction
            route=routes::ADMIN_REPORTS
            intent=Outcome::Blocked.name()
            subject
            label
            warning
        >
            <Hidden name="host" value=host />
            <Hidden name="reason" value=reason />
        </ConfirmedAction>
    }
    .into_any()
}
