//! The page of one import job. Depending on the job's stage, it shows the progress, the preview
//! that the dry run produced, or the final report.

use axum::http::{HeaderValue, header};
use duan_core::model::imports::{ImportId, ImportJob, Stage};
use duan_core::transfer::import::jobs;
use leptos::prelude::*;

use super::options::{OptionsSection, parse_options};
use super::report::{Remarks, Samples, Summary};
use crate::components::{ActionForm, Dashboard, PostForm, Section};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{Fields, PageResult, PathParameter, SignedIn, viewer};

/// While the job is running, the browser reloads the page at this interval.
const REFRESH_SECONDS: u32 = 1;

/// Shows the job at its current stage, in the workspace that it imports into.
pub async fn show(mut viewer: SignedIn, PathParameter(id): PathParameter<ImportId>) -> PageResult {
    let job = jobs::find(&viewer.duan, viewer.actor, id).await?;
    viewer.enter_workspace(job.workspace).await?;
    let is_running = matches!(job.stage, Stage::Checking | Stage::Importing)
        && !job.is_abandoned(viewer.duan.now());
    let mut response = viewer.show(move || view! { <JobPage job /> }).await?;
    if is_running {
        let interval = HeaderValue::from(REFRESH_SECONDS);
        response.headers_mut().insert(header::REFRESH, interval);
    }
    Ok(response)
}

/// Cancels the job, repeats its dry run with the form's options, or starts the real import.
pub async fn submit(
    viewer: SignedIn,
    PathParameter(id): PathParameter<ImportId>,
    form: Fields,
) -> PageResult {
    let duan = &viewer.duan;
    let actor = viewer.actor;
    if form.intent() == "cancel" {
        jobs::cancel(duan, actor, id).await?;
        return Ok(viewer.redirect_to(routes::IMPORT));
    }
    let job = jobs::find(duan, actor, id).await?;
    let options = parse_options(&job, &form)?;
    // Nothing is imported that was not previewed, so changed options lead to another dry run.
    let next_stage = if form.intent() == "import" && options == job.options {
        Stage::Importing
    } else {
        Stage::Checking
    };
    jobs::request_stage(duan, actor, id, next_stage, &options).await?;
    Ok(viewer.redirect_to(&job_route(id)))
}

fn job_route(id: ImportId) -> String {
    routes::with_id(routes::IMPORT_JOB, id)
}

#[component]
fn JobPage(job: ImportJob) -> impl IntoView {
    view! {
        <Dashboard title=t!("import") section=Section::Links>
            <header class="stack tight">
                <h1>{t!("import")}</h1>
                <p class="muted">{job.file_name.clone()}</p>
            </header>
            {render_stage(job)}
        </Dashboard>
    }
}

fn render_stage(job: ImportJob) -> AnyView {
    if job.is_abandoned(viewer().duan.now()) {
        return render_expired_notice();
    }
    match job.stage {
        Stage::Checking => render_progress(&job, t!("import-checking")),
        Stage::Importing => render_progress(&job, t!("import-running")),
        Stage::Ready => render_preview(job),
        Stage::Finished => render_final_report(job),
    }
}

/// Says that the uploaded file is gone, because the job waited too long or its process ended.
fn render_expired_notice() -> AnyView {
    view! {
        <p class="notice warning">{t!("import-lapsed")}</p>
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
fn render_preview(job: ImportJob) -> AnyView {
    let route = job_route(job.id);
    let report = job.outcome.report.clone();
    let error = render_error(&job);
    let can_import = job.outcome.error.is_none();
    let summary = can_import.then(|| {
        view! {
            <Summary report=report.clone() is_preview=true />
            <Samples samples=report.samples.clone() />
        }
    });
    let import_button = can_import.then(|| {
        view! { <button class="primary" name="intent" value="import">{t!("import-now")}</button> }
    });
    view! {
        {error}
        {summary}
        <Remarks report />
        <PostForm route class="stack">
            <OptionsSection job />
            <div class="actions">
                {import_button}
                <button name="intent" value="check">{t!("import-check-again")}</button>
                <button class="quiet" name="intent" value="cancel">{t!("cancel")}</button>
            </div>
        </PostForm>
    }
    .into_any()
}

fn render_final_report(job: ImportJob) -> AnyView {
    view! {
        {render_error(&job)}
        <Summary report=job.outcome.report.clone() is_preview=false />
        <div class="actions">
            <a class="button" href=href(routes::LINKS)>{t!("show-all")}</a>
            <a class="button" href=href(routes::IMPORT)>{t!("import-another")}</a>
        </div>
        <Remarks report=job.outcome.report />
    }
    .into_any()
}
