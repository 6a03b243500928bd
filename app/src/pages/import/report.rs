//! The parts of an import's report, which says what a dry run would do or what an import has done.

use duan_core::model::imports::{ImportReport, Remark, Sample, Source};
use duan_core::model::links::readable_url::readable;
use leptos::prelude::*;

use crate::web::text::{self, t};

/// A list of failed rows or of notes is cut off after this many entries.
const MAX_REMARKS_SHOWN: usize = 1000;

/// The file's format, and the numbers of new, unchanged and failed links.
#[component]
pub fn Summary(report: ImportReport, is_preview: bool) -> impl IntoView {
    let heading = if is_preview {
        t!("import-would")
    } else {
        t!("import-did")
    };
    let format = text::join_with_dots([Some(source_name(report.source)), report.encoding]);
    // A file may include a click log. The preview counts its rows, and the final report counts the
    // clicks that were stored.
    let logged_clicks = if is_preview {
        report.log_rows
    } else {
        report.clicks
    };
    let has_click_log = report.log_rows > 0;
    let history = has_click_log.then(|| {
        view! { <dt>{t!("import-history")}</dt><dd>{text::number(logged_clicks)}</dd> }
    });
    view! {
        <section class="card stack" role="status">
            <h2>{heading}</h2>
            <dl class="particulars">
                <dt>{t!("import-source")}</dt><dd>{format}</dd>
                <dt>{t!("import-new")}</dt><dd>{text::number(report.created)}</dd>
                <dt>{t!("import-unchanged")}</dt><dd>{text::number(report.unchanged)}</dd>
                <dt>{t!("import-failed")}</dt><dd>{text::number(report.failed_count)}</dd>
                {history}
            </dl>
        </section>
    }
}

/// Returns the display name of the product or format that the file came from.
fn source_name(source: Source) -> String {
    match source {
        Source::Sheet => t!("import-sheet"),
        Source::Yourls => source.name().to_uppercase(),
        _ => {
            let (initial, rest) = source.name().split_at(1);
            initial.to_uppercase() + rest
        }
    }
}

/// The file's first links as they were read, so that the user can check the options.
#[component]
pub fn Samples(samples: Vec<Sample>) -> impl IntoView {
    if samples.is_empty() {
        return None;
    }
    let rows = samples.into_iter().map(render_sample).collect_view();
    Some(view! {
        <section class="card stack">
            <h2>{t!("import-samples")}</h2>
            <ul class="rows">{rows}</ul>
        </section>
    })
}

fn render_sample(sample: Sample) -> AnyView {
    let short_url = match &sample.short_url {
        Some(url) => readable(url),
        None => t!("import-new-code"),
    };
    let created_at = text::date_and_time(sample.created_at);
    let clicks = t!(
        "total-clicks",
        count = sample.clicks,
        number = text::number(sample.clicks)
    );
    let details = text::join_with_dots([sample.title, Some(created_at), Some(clicks)]);
    view! {
        <li>
            <p class="short-link">{short_url}</p>
            <p class="one-line" dir="ltr">{readable(&sample.url)}</p>
            <p class="hint">{details}</p>
        </li>
    }
    .into_any()
}

/// The rows that failed, and the notes about rows that were imported with changes.
#[component]
pub fn Remarks(report: ImportReport) -> impl IntoView {
    view! {
        {render_remark_list(t!("import-failed"), report.failed)}
        {render_remark_list(t!("import-notes"), report.notes)}
    }
}

fn render_remark_list(heading: String, remarks: Vec<Remark>) -> Option<AnyView> {
    if remarks.is_empty() {
        return None;
    }
    let is_cut_off = remarks.len() > MAX_REMARKS_SHOWN;
    let cut_off_hint = is_cut_off
        .then(|| view! { <p class="hint">{t!("import-more", count = MAX_REMARKS_SHOWN)}</p> });
    let rows = remarks
        .into_iter()
        .take(MAX_REMARKS_SHOWN)
        .map(render_remark)
        .collect_view();
    let section = view! {
        <section class="card stack">
            <h2>{heading}</h2>
            {cut_off_hint}
            <dl class="particulars remarks" tabindex="0">{rows}</dl>
        </section>
    };
    Some(section.into_any())
}

fn render_remark(remark: Remark) -> impl IntoView {
    view! {
        <dt>{t!("import-row", row = remark.row.to_string())}</dt>
        <dd>{remark.reason}</dd>
    }
}
