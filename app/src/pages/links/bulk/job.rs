//! The dialogs of the jobs that change many links: one job's progress or outcome, and the latest jobs.

use axum::http::{HeaderValue, header};
use axum::response::Response;
use duan_core::links::jobs;
use duan_core::model::links::job::{Failure, Job, JobId, JobStage, Replacement, Sample, Task};
use duan_core::model::links::readable_url::readable;
use duan_core::model::paging::Paged;
use leptos::prelude::*;
use serde::Deserialize;

use super::replace::ReplaceForm;
use super::selection::SelectionForm;
use crate::components::{ActionForm, Dialog, Hidden, NextPage, describe_change};
use crate::pages::links::Back;
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{Changed, Fields, Flash, PageResult, PathParameter, Query, SignedIn, Undo};

const REFRESH_SECONDS: u32 = 1;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Intent {
    Stop,
    Undo,
    /// Makes the replacement that the job has previewed.
    Confirm,
}

#[derive(Deserialize)]
struct JobForm {
    intent: Intent,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ListQuery {
    cursor: String,
}

/// Responds to the form that has started a job. If that has ended with nothing to look at, it leads to
/// `back` with a toast, and otherwise to the job's page.
pub(super) fn respond(viewer: &SignedIn, job: &Job, back: &str) -> Response {
    let has_succeeded = job.stage == JobStage::Done && job.progress.failed_count == 0;
    if !has_succeeded || job.task.is_preview() {
        return viewer.redirect_to(&job_route(job.id, back));
    }
    let flash = Flash::Changed {
        what: Changed::by_task(&job.task),
        count: job.progress.changed,
        undo: job.undo_task().map(|_| Undo::Job(job.id)),
    };
    viewer.redirect_with_flash(back, flash)
}

fn job_route(id: JobId, back: &str) -> String {
    routes::with_back(&routes::with_id(routes::JOB, id), back)
}

/// Shows a job. While it runs, the page loads itself again.
pub async fn show(
    viewer: SignedIn,
    PathParameter(id): PathParameter<JobId>,
    Query(back): Query<Back>,
) -> PageResult {
    let job = jobs::find(&viewer.duan, viewer.actor, id).await?;
    let is_running = job.stage == JobStage::Running;
    let back = back.or(routes::LINKS);
    let mut response = viewer
        .show(move || view! { <JobDialog job back /> })
        .await?;
    if is_running {
        response
            .headers_mut()
            .insert(header::REFRESH, HeaderValue::from(REFRESH_SECONDS));
    }
    Ok(response)
}

pub async fn submit(
    viewer: SignedIn,
    PathParameter(id): PathParameter<JobId>,
    fields: Fields,
) -> PageResult {
    let duan = &viewer.duan;
    let actor = viewer.actor;
    let back = fields.parse::<Back>()?.or(routes::LINKS);
    let job = match fields.parse::<JobForm>()?.intent {
        Intent::Stop => {
            jobs::stop(duan, actor, id).await?;
            return Ok(viewer.redirect_to(&job_route(id, &back)));
        }
        Intent::Undo => jobs::undo(duan, actor, viewer.language, id).await?,
        Intent::Confirm => jobs::confirm(duan, actor, viewer.language, id).await?,
    };
    Ok(respond(&viewer, &job, &back))
}

/// Lists the workspace's latest jobs, apart from previews.
pub async fn show_all(
    viewer: SignedIn,
    Query(back): Query<Back>,
    Query(query): Query<ListQuery>,
) -> PageResult {
    let page = jobs::list(&viewer.duan, viewer.actor, &query.cursor).await?;
    let back = back.or(routes::LINKS);
    viewer
        .show(move || view! { <JobsDialog page back /> })
        .await
}

#[component]
fn JobsDialog(page: Paged<Job>, back: String) -> impl IntoView {
    let jobs = page.items;
    let route = routes::with_back(routes::JOBS, &back);
    let render_row = |job: &Job| {
        let detail = text::join_with_dots([
            Some(text::date_and_time(job.created_at)),
            describe_replacement(&job.task),
            job.has_successor.then(|| t!("job-undone")),
        ]);
        view! {
            <li>
                <a href=href(&job_route(job.id, &back))>{describe_outcome(job)}</a>
                <p class="hint one-line">{detail}</p>
            </li>
        }
    };
    let rows = jobs.iter().map(render_row).collect_view();
    let intro = if jobs.is_empty() {
        t!("jobs-empty")
    } else {
        t!("jobs-intro")
    };
    view! {
        <Dialog title=t!("jobs") back>
            <div class="stack">
                <p class="muted">{intro}</p>
                <ul class="rows">{rows}</ul>
                <NextPage route cursor=page.next />
            </div>
        </Dialog>
    }
}

#[component]
fn JobDialog(job: Job, back: String) -> impl IntoView {
    let progress = &job.progress;
    let is_running = job.stage == JobStage::Running;
    let title = match job.stage {
        _ if job.task.is_preview() => t!("job-preview"),
        JobStage::Running => t!("job-running"),
        JobStage::Done => t!("job-done"),
        JobStage::Stopped => t!("job-stopped"),
    };
    let bar = is_running.then(|| {
        let total = progress.total.max(progress.done);
        view! { <progress value=progress.done max=total.max(1) aria-labelledby="job-outcome"></progress> }
    });
    let background_hint = (is_running && !job.task.is_preview())
        .then(|| view! { <p class="hint">{t!("job-goes-on")}</p> });
    let replacement = describe_replacement(&job.task).map(|text| view! { <code>{text}</code> });
    let refusal = progress
        .refusal
        .clone()
        .map(|text| view! { <p class="notice danger">{text}</p> });
    let outcome = describe_outcome(&job);
    let failures = render_failures(&progress.failed, progress.failed_count);
    let samples = render_samples(&progress.samples);
    let buttons = render_buttons(&job, &back);
    let is_wide = matches!(job.task, Task::Replace { .. } | Task::UndoReplace { .. });
    view! {
        <Dialog title back is_wide>
            <div class="stack">
                {replacement}
                <p id="job-outcome" role="status">{outcome}</p>
                {bar}
                {background_hint}
                {refusal}
                {failures}
                {samples}
                <footer class="actions">{buttons}</footer>
            </div>
        </Dialog>
    }
}

fn describe_outcome(job: &Job) -> String {
    let progress = &job.progress;
    let done = text::number(progress.done as i64);
    match job.stage {
        JobStage::Running => {
            let total = text::number(progress.total.max(progress.done) as i64);
            t!("job-progress", done = done, total = total)
        }
        _ if job.task.is_preview() => t!(
            "replace-would-change",
            count = progress.changed,
            total = done
        ),
        _ => describe_change(Changed::by_task(&job.task), progress.changed),
    }
}

fn describe_replacement(task: &Task) -> Option<String> {
    let Task::Replace { replacement, .. } = task else {
        return None;
    };
    let Replacement { find, replace, .. } = replacement;
    Some(format!("{find} → {replace}"))
}

fn render_failures(failures: &[Failure], count: usize) -> Option<AnyView> {
    let render_failure = |failure: &Failure| {
        let url = href(&routes::with_link_id(routes::LINK, failure.link));
        view! { <li><a class="in-text" href=url>{t!("job-open-link")}</a>" "{failure.reason.clone()}</li> }
    };
    let rows = failures.iter().map(render_failure).collect_view();
    let notice = view! {
        <div class="notice warning"><p>{t!("job-failed", count = count)}</p><ul>{rows}</ul></div>
    };
    (count > 0).then(|| notice.into_any())
}

/// Renders a table of destinations, each as it was beside what it becomes.
fn render_samples(samples: &[Sample]) -> Option<AnyView> {
    let render_sample = |sample: &Sample| {
        let short_link = sample
            .short_url
            .split_once("://")
            .map_or("", |(_, rest)| rest);
        let from = readable(&sample.from);
        let to = readable(&sample.to);
        view! {
            <tr>
                <th scope="row">{readable(short_link)}</th>
                <td><del>{mark_difference(&from, &to)}</del></td>
                <td><ins>{mark_difference(&to, &from)}</ins></td>
            </tr>
        }
    };
    // A side of a split is often the link's own destination too.
    let mut samples: Vec<&Sample> = samples.iter().collect();
    samples.dedup_by_key(|sample| (sample.link, sample.from.clone()));
    let rows = samples.iter().copied().map(render_sample).collect_view();
    let table = view! {
        <table class="samples">
            <caption class="hint">{t!("replace-samples", count = samples.len())}</caption>
            <thead>
                <tr>
                    <th scope="col">{t!("short-link")}</th>
                    <th scope="col">{t!("replace-before")}</th>
                    <th scope="col">{t!("replace-after")}</th>
                </tr>
            </thead>
            <tbody>{rows}</tbody>
        </table>
    };
    (!samples.is_empty()).then(|| table.into_any())
}

/// Renders `text`, and marks what lies between the start and the end that it shares with `other`.
fn mark_difference(text: &str, other: &str) -> AnyView {
    let (start, rest) = text.split_at(shared_bytes(text.chars(), other.chars()));
    let other_rest = &other[start.len()..];
    let end_length = shared_bytes(rest.chars().rev(), other_rest.chars().rev());
    let (difference, end) = rest.split_at(rest.len() - end_length);
    [start, difference, end]
        .into_iter()
        .enumerate()
        .filter(|(_, part)| !part.is_empty())
        .map(|(position, part)| match position {
            1 => view! { <mark>{part.to_owned()}</mark> }.into_any(),
            _ => part.to_owned().into_any(),
        })
        .collect_view()
        .into_any()
}

/// Returns the length in bytes of the characters with which both sequences begin.
fn shared_bytes(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    one.zip(other)
        .take_while(|(left, right)| left == right)
        .map(|(character, _)| character.len_utf8())
        .sum()
}

fn render_buttons(job: &Job, back: &str) -> Vec<AnyView> {
    let post_button = |intent: &'static str, class: &'static str, label: String| {
        let back = back.to_owned();
        view! {
            <ActionForm route=routes::with_id(routes::JOB, job.id) intent>
                <Hidden name="back" value=back />
                <button id=intent class=class>{label}</button>
            </ActionForm>
        }
        .into_any()
    };
    let close = view! { <a class="button" href=href(back) data-close>{t!("close")}</a> }.into_any();
    match &job.task {
        _ if job.stage == JobStage::Running => vec![close, post_button("stop", "", t!("job-stop"))],
        Task::Replace {
            replacement, links, ..
        } if replacement.is_dry_run => {
            let form = ReplaceForm {
                find: replacement.find.clone(),
                replace: replacement.replace.clone(),
            };
            let route = routes::with_query(
                routes::REPLACE_IN_LINKS,
                &SelectionForm::from_selection(links),
            );
            let url = href(&routes::with_back(&routes::with_query(&route, &form), back));
            let mut buttons = vec![
                view! { <a class="button" href=url>{t!("replace-change-text")}</a> }.into_any(),
            ];
            if job.stage == JobStage::Done && job.progress.changed > 0 && !job.has_successor {
                let label = t!("replace-confirm", count = job.progress.changed);
                buttons.push(post_button("confirm", "primary", label));
            }
            buttons
        }
        _ if job.undo_task().is_some() => vec![post_button("undo", "", t!("undo")), close],
        _ => vec![close],
    }
}
