//! The summary of a dry run or an import: how many rows had each outcome, and what was left out.

use std::sync::Arc;

use duan_core::model::imports::{ImportJob, ImportReport, Incomplete, Source, Stage};
use duan_core::model::site::hosts;
use leptos::prelude::*;

use crate::web::text::{self, t};
use crate::web::viewer;

/// A list of names, such as those of ignored columns, is cut off after this many.
const MAX_NAMES_SHOWN: usize = 40;

/// The numbers of new, updated, unchanged and failed links, and what was read from the file.
#[component]
pub fn Summary(job: Arc<ImportJob>) -> impl IntoView {
    let report = &job.outcome.report;
    let heading = if job.stage == Stage::Finished {
        t!("import-did")
    } else {
        t!("import-would")
    };
    let format = text::join_with_dots([Some(source_name(report.source)), report.encoding.clone()]);
    view! {
        <section class="card stack import-summary" role="status">
            <h2>{heading}</h2>
            <dl class="import-counts">
                <Count label=t!("import-new") count=report.created />
                <Count label=t!("import-updated") count=report.updated />
                <Count label=t!("import-unchanged") count=report.unchanged />
                <Count label=t!("import-failed") count=report.failed_count is_problem=true />
            </dl>
            {report.incomplete.map(render_incomplete_warning)}
            <dl class="particulars">
                <Fact label=t!("import-source") value=Some(format) />
                <Fact label=t!("import-history") value=logged_clicks(&job) />
                <Fact label=t!("import-sheets") value=sheets_read(report) />
                <Fact label=t!("import-ignored-sheets") value=list(&report.ignored_sheets) />
                <Fact label=t!("import-ignored-columns") value=list(&report.ignored_columns) />
                <Fact label=t!("import-other-hosts") value=describe_other_hosts(&job) />
            </dl>
        </section>
    }
}

#[component]
fn Count(label: String, count: i64, #[prop(optional)] is_problem: bool) -> impl IntoView {
    let class = match count {
        0 => Some("muted"),
        _ if is_problem => Some("problem"),
        _ => None,
    };
    view! { <div><dt>{label}</dt><dd class=class>{text::number(count)}</dd></div> }
}

/// A term and its value, or nothing if there is no value.
#[component]
fn Fact(label: String, value: Option<String>) -> impl IntoView {
    value.map(|value| view! { <dt>{label}</dt><dd>{value}</dd> })
}

fn render_incomplete_warning(incomplete: Incomplete) -> impl IntoView {
    let warning = match incomplete.of {
        Some(total) => t!(
            "import-incomplete",
            has = text::number(incomplete.has),
            total = text::number(total)
        ),
        None => t!("import-incomplete-unknown"),
    };
    view! { <p class="notice warning">{warning}</p> }
}

/// Counts the entries of the file's click log, if it has one. The preview counts its rows, and the
/// final report counts the clicks that were stored.
fn logged_clicks(job: &ImportJob) -> Option<String> {
    let report = &job.outcome.report;
    let count = if job.stage == Stage::Finished {
        report.clicks
    } else {
        report.log_rows
    };
    (report.log_rows > 0).then(|| text::number(count))
}

/// Lists the sheets that were read, unless the file has only one.
fn sheets_read(report: &ImportReport) -> Option<String> {
    let has_several = report.sheets.len() + report.ignored_sheets.len() > 1;
    list(&report.sheets).filter(|_| has_several)
}

/// Says where the slugs go whose short links have a host that is not this server's.
fn describe_other_hosts(job: &ImportJob) -> Option<String> {
    let other_hosts = job.outcome.report.other_hosts.iter();
    let other_hosts: Vec<String> = other_hosts.map(|host| hosts::readable(host)).collect();
    let hosts = list(&other_hosts)?;
    let default_host = viewer().duan.config.public_url.host().to_owned();
    let domain = hosts::readable(job.options.domain.as_ref().unwrap_or(&default_host));
    Some(t!("import-other-hosts-go", hosts = hosts, domain = domain))
}

/// Joins names into one line, or returns `None` if there are none.
fn list(names: &[String]) -> Option<String> {
    if names.is_empty() {
        return None;
    }
    let (shown, omitted) = names.split_at(names.len().min(MAX_NAMES_SHOWN));
    let line = shown.join(", ");
    if omitted.is_empty() {
        return Some(line);
    }
    Some(t!("import-and-more", names = line, number = omitted.len()))
}

/// Returns the display name of the product or format that the file came from.
fn source_name(source: Source) -> String {
    match source {
        Source::Sheet => t!("import-sheet"),
        Source::Redirects => t!("import-redirects"),
        Source::Yourls => source.name().to_uppercase(),
        Source::Golink => source.name().to_owned(),
        _ => {
            let (initial, rest) = source.name().split_at(1);
            initial.to_uppercase() + rest
        }
    }
}
