//! The page of one import job. Depending on the job's stage, it shows the progress, the preview
//! that the dry run produced, or the final report.

use std::sync::Arc;

use axum::http::{HeaderValue, header};
use duan_core::model::imports::{ImportId, ImportJob, Stage};
use duan_core::transfer::import::jobs;
use leptos::prelude::*;
use serde::Deserialize;

use super::form::{Intent, PreviewFields};
use super::job_route;
use super::options::{OptionFields, parse_options};
use super::rows::{RowPage, Rows};
use super::summary::Summary;
use super::update::UpdateChoice;
use crate::components::{ActionForm, Dashboard, Hidden, PostForm, Section};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{Fields, PageResult, PathParameter, Query, SignedIn, viewer};

/// While the job is running, the browser reloads the page at this interval.
const REFRESH_SECONDS: u32 = 1;

/// The query parameters of a job's page.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct JobParameters {
    /// How many rows come before the first that is listed.
    offset: usize,
    /// Whether the user has just sent the form of an older preview, which was ignored.
    outdated: bool,
}

/// Shows the job at its current stage, in the workspace that it imports into.
pub async fn show(
    mut viewer: SignedIn,
    PathParameter(id): PathParameter<ImportId>,
    Query(query): Query<JobParameters>,
) -> PageResult {
    let job = jobs::find(&viewer.duan, viewer.actor, id).await?;
    viewer.enter_workspace(job.workspace).await?;
    let is_running = job.is_running() && !job.is_abandoned(viewer.duan.now());
    let page = RowPage::load(&viewer.duan, &job, query.offset).await?;
    let job = Arc::new(job);
    let mut response = viewer
        .show(move || view! { <JobPage job page was_form_outdated=query.outdated /> })
        .await?;
    if is_running {
        let interval = HeaderValue::from(REFRESH_SECONDS);
        response.headers_mut().insert(header::REFRESH, interval);
    }
    Ok(response)
}

/// Responds with the rows that failed in the job's latest run, as a file to mend.
pub async fn download_failed_rows(
    mut viewer: SignedIn,
    PathParameter(id): PathParameter<ImportId>,
) -> PageResult {
    let job = jobs::find(&viewer.duan, viewer.actor, id).await?;
    viewer.enter_workspace(job.workspace).await?;
    Ok(jobs::download_failed_rows(viewer.duan.clone(), &job)?)
}

/// Cancels the job, repeats its dry run with the form's options, or starts the real import.
pub async fn submit(
    viewer: SignedIn,
    PathParameter(id): PathParameter<ImportId>,
    fields: Fields,
) -> PageResult {
    let duan = &viewer.duan;
    let form: PreviewFields = fields.parse()?;
    if form.intent == Intent::Cancel {
        jobs::cancel(duan, viewer.actor, id).await?;
        return Ok(viewer.redirect_to(routes::IMPORT));
    }
    let job = jobs::find(duan, viewer.actor, id).await?;
    let outdated_route = routes::with_query(&job_route(id), &[("outdated", true)]);
    // Another tab, or the Back button, can still show a preview that a later one has replaced.
    if form
        .run
        .as_ref()
        .is_some_and(|run| *run != job.run.to_string())
    {
        return Ok(viewer.redirect_to(&outdated_route));
    }

    let options = parse_options(&job, &form, &fields)?;
    // Nothing is imported that was not previewed, so changed options lead to another dry run.
    let was_previewed = options == job.options && job.outcome.error.is_none();
    let next_stage = if form.intent == Intent::Import && was_previewed {
        Stage::Importing
    } else {
        Stage::Checking
    };
    if jobs::request_stage(duan, &job, next_stage, &options).await? {
        Ok(viewer.redirect_to(&job_route(id)))
    } else {
        Ok(viewer.redirect_to(&outdated_route))
    }
}

#[component]
fn JobPage(job: Arc<ImportJob>, page: RowPage, was_form_outdated: bool) -> impl IntoView {
    let file_name = job.file_name.clone();
    view! {
        <Dashboard title=t!("import") section=Section::Links>
            <header class="stack tight">
                <h1>{t!("import")}</h1>
                <p class="muted">{file_name}</p>
            </header>
            {render_stage(job, page, was_form_outdated)}
        </Dashboard>
    }
}

fn render_stage(job: Arc<ImportJob>, page: RowPage, was_form_outdated: bool) -> AnyView {
    if job.is_abandoned(viewer().duan.now()) {
        return render_lost_file_notice(job.stage);
    }
    match job.stage {
        Stage::Checking => render_progress(&job, t!("import-checking")),
        Stage::Importing => render_progress(&job, t!("import-running")),
        Stage::Ready => render_preview(job, page, was_form_outdated),
        Stage::Finished => render_final_report(job, page),
    }
}

/// Says that the uploaded file is gone, because the job waited too long or its process ended.
fn render_lost_file_notice(stage: Stage) -> AnyView {
    let explanation = if stage == Stage::Importing {
        t!("import-lapsed")
    } else {
        t!("import-preview-lapsed")
    };
    view! {
        <p class="notice warning">{explanation}</p>
        <div><a class="button" href=href(routes::IMPORT)>{t!("import-another")}</a></div>
    }
    .into_any()
}

/// Renders a progress bar, which is indeterminate until the number of rows is known.
fn render_progress(job: &ImportJob, label: String) -> AnyView {
    let is_total_known = job.total > 0;
    let total = is_total_known.then_some(job.total);
    let done = is_total_known.then_some(job.done);
    let row_count = is_total_known.then(|| {
        t!(
            "import-rows-done",
            done = text::number(job.done),
            total = text::number(job.total)
        )
    });
    view! {
        <section class="card stack">
            <label for="progress">{label}" "{row_count}</label>
            <progress id="progress" max=total value=done></progress>
            <p class="hint">{t!("import-goes-on")}</p>
            <ActionForm route=job_route(job.id) intent="cancel">
                <button>{t!("import-stop")}</button>
            </ActionForm>
        </section>
    }
    .into_any()
}

/// Renders the error that stopped the job, if there is one.
fn render_error(job: &ImportJob) -> Option<AnyView> {
    let reason = job.outcome.error.as_ref()?.message.clone();
    Some(view! { <p class="notice danger" role="alert">{reason}</p> }.into_any())
}

/// Renders what the dry run found, with the form that changes the options or starts the import.
fn render_preview(job: Arc<ImportJob>, page: RowPage, was_form_outdated: bool) -> AnyView {
    let outdated_notice = was_form_outdated
        .then(|| view! { <p class="notice warning" role="alert">{t!("import-outdated")}</p> });
    let error = render_error(&job);
    let can_import = job.outcome.error.is_none();
    let summary = can_import.then(|| view! { <Summary job=job.clone() /> });
    let rows = can_import.then(|| view! { <Rows job=job.clone() page /> });
    view! {
        {outdated_notice}
        {error}
        {summary}
        <PreviewForm job can_import />
        {rows}
    }
    .into_any()
}

/// The form that changes the options or starts the import. It comes before the rows, so that it is
/// in the same place however many there are.
#[component]
fn PreviewForm(job: Arc<ImportJob>, can_import: bool) -> impl IntoView {
    let route = job_route(job.id);
    let import_button = can_import.then(|| {
        view! { <button class="primary" name="intent" value="import">{t!("import-now")}</button> }
    });
    view! {
        <PostForm route class="card stack import-options">
            <Hidden name="run" value=job.run.to_string() />
            <UpdateChoice job=job.clone() />
            <OptionFields job />
            <div class="actions">
                {import_button}
                <button name="intent" value="check">{t!("import-check-again")}</button>
                <button class="quiet" name="intent" value="cancel">{t!("cancel")}</button>
            </div>
        </PostForm>
    }
}

fn render_final_report(job: Arc<ImportJob>, page: RowPage) -> AnyView {
    view! {
        {render_error(&job)}
        <Summary job=job.clone() />
        <div class="actions">
            <a class="button" href=href(routes::LINKS)>{t!("show-all")}</a>
            <a class="button" href=href(routes::IMPORT)>{t!("import-another")}</a>
        </div>
        <Rows job page />
    }
    .into_any()
}
