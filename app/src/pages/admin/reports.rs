//! The admin's queue of abuse reports, which visitors file about short links.

use duan_core::Error;
use duan_core::admin::links::{self, LinkWithOwner};
use duan_core::admin::reports::{self, Verdict};
use duan_core::model::abuse::{AbuseReport, Outcome, ReportId};
use duan_core::model::links::readable_url::readable;
use duan_core::model::site::hosts;
use leptos::prelude::*;
use serde::Deserialize;

use super::links::render_link_summary;
use super::verdict::{RejectedVerdict, VerdictForm, render_verdict_forms};
use super::{AsAdmin, Results};
use crate::pages::report::reason_label;
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{Flash, Form, PageResult, Query};

/// The query parameters of the page.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct QueueQuery {
    /// The page lists the closed reports if this is `closed`, and otherwise the open ones.
    status: String,
    cursor: String,
    /// The report whose link has just been disabled. It stays at the top of the open reports, so
    /// that the admin can go on to block its host.
    disabled: Option<ReportId>,
}

/// Lists the open reports, or the closed ones.
pub async fn show(admin: AsAdmin, Query(query): Query<QueueQuery>) -> PageResult {
    render_page(&admin, query, None, None).await
}

/// Closes a report with the form's verdict.
pub async fn submit(admin: AsAdmin, Form(form): Form<VerdictForm>) -> PageResult {
    let id = form.subject.parse()?;
    let outcome = form.outcome()?;
    let verdict = Verdict {
        outcome,
        reason: form.reason.clone(),
        host: form.host.clone(),
    };
    let report = match reports::close(admin.duan(), admin.proof, id, verdict).await {
        Ok(report) => report,
        Err(error) => return show_refusal(&admin, id, form, error).await,
    };
    let route = match outcome {
        Outcome::Disabled => routes::with_query(routes::ADMIN_REPORTS, &[("disabled", id)]),
        Outcome::Dismissed | Outcome::Blocked => routes::ADMIN_REPORTS.to_owned(),
    };
    let short_url = readable(&report.short_url);
    let flash = match form.host {
        Some(host) => Flash::HostBlocked(hosts::readable(&host)),
        None => Flash::ReportClosed { short_url, outcome },
    };
    Ok(admin.viewer.redirect_with_flash(&route, flash))
}

/// Shows the queue with the error: at the typed reason if it is about that, or else at the top.
async fn show_refusal(
    admin: &AsAdmin,
    id: ReportId,
    form: VerdictForm,
    error: Error,
) -> PageResult {
    if error.field() != Some("reason") {
        return render_page(
            admin,
            QueueQuery::default(),
            None,
            Some(error.without_field()),
        )
        .await;
    }
    // A cursor is the id with which a page starts, so the report is in view wherever it was.
    let query = QueueQuery {
        cursor: id.to_string(),
        ..QueueQuery::default()
    };
    let rejected = RejectedVerdict { report: id, form };
    render_page(admin, query, Some(rejected), Some(error)).await
}

async fn render_page(
    admin: &AsAdmin,
    query: QueueQuery,
    rejected: Option<RejectedVerdict>,
    error: Option<Error>,
) -> PageResult {
    let shows_open = query.status != "closed";
    let mut queue = reports::page(admin.duan(), admin.proof, shows_open, &query.cursor).await?;
    if shows_open && let Some(id) = query.disabled {
        let report = reports::find(admin.duan(), admin.proof, id).await?;
        if report.outcome == Some(Outcome::Disabled) {
            queue.items.insert(0, report);
        }
    }
    let link_ids = queue.items.iter().filter_map(|report| report.link);
    let link_ids: Vec<_> = link_ids.collect();
    let reported_links = links::find_many(admin.duan(), admin.proof, &link_ids).await?;
    let page = move || {
        let rows = queue
            .items
            .into_iter()
            .map(|report| render_row(report, &reported_links, rejected.as_ref()))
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
fn render_row(
    report: AbuseReport,
    reported_links: &[LinkWithOwner],
    rejected: Option<&RejectedVerdict>,
) -> AnyView {
    let link = reported_links
        .iter()
        .find(|owned| Some(owned.link.id) == report.link);
    let link_summary = link.map(render_link_summary);
    // The summary shows only the link's current main destination. If the link led anywhere else
    // when it was reported, the admin needs to see that too.
    let summary_shows_all =
        link.is_some_and(|owned| report.destinations == [owned.link.content.destination.as_str()]);
    let destinations = (!summary_shows_all).then(|| render_reported_destinations(&report));
    // The summary of a disabled link says so itself.
    let is_disabled = link.is_some_and(|owned| owned.link.disabled_reason.is_some());
    let outcome = report
        .outcome
        .filter(|outcome| !(is_disabled && *outcome == Outcome::Disabled))
        .map(render_outcome);
    let verdict_forms = render_verdict_forms(&report, rejected);
    let time_and_reporter =
        text::join_with_dots([Some(text::date_and_time(report.made_at)), report.email]);
    view! {
        <li class="stack report">
            <div>
                <h2>
                    {reason_label(report.reason)}
                    " "
                    <span class="hint">{time_and_reporter}</span>
                    " "
                    {outcome}
                </h2>
                <p>{report.details}</p>
            </div>
            <div>{link_summary}</div>
            {destinations}
            {verdict_forms}
        </li>
    }
    .into_any()
}

/// Lists every URL that the link could lead to at the time of the report.
fn render_reported_destinations(report: &AbuseReport) -> AnyView {
    let lines = report
        .destinations
        .iter()
        .map(|url| view! { <p class="one-line" dir="ltr">{readable(url)}</p> })
        .collect_view();
    view! {
        <div class="notice warning">
            <p>{t!("reported-destinations", link = readable(&report.short_url))}</p>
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
    view! { <span class="badge plain">{label}</span> }.into_any()
}
