//! Does one batch of a job's task.

use crate::i18n::Language;
use crate::links::edit::RefusedLink;
use crate::links::list::list_for_change;
use crate::links::matching::BATCH_SIZE;
use crate::links::replace::{self, MAX_SAMPLES, ReplaceSummary};
use crate::links::{change_many, find_many};
use crate::model::accounts::Actor;
use crate::model::links::job::{
    BulkChange, Failure, Job, JobStage, Progress, Sample, Selection, Task,
};
use crate::model::links::{Cursor, LinkId, Page, Sort};
use crate::{Duan, Error, Result, message, store};

const MAX_LISTED_FAILURES: usize = 20;

/// What one batch has done.
#[derive(Default)]
struct Outcome {
    done: usize,
    changed: usize,
    /// The links that have changed, if the job is undone by changing those back.
    revertible: Vec<LinkId>,
    refused: Vec<RefusedLink>,
    samples: Vec<Sample>,
    /// Where the next batch begins, or `None` after the last.
    next: Option<String>,
}

/// Does the job's next batch, and updates its stage and progress. Returns the links that undoing the
/// job has to change back.
pub(super) async fn run_next(duan: &Duan, job: &mut Job) -> Result<Vec<LinkId>> {
    let mut outcome = match run_task(duan, job).await {
        Ok(outcome) => outcome,
        Err(refusal) if refusal.is_refusal() => {
            job.stage = JobStage::Stopped;
            job.progress.refusal = Some(refusal.log_and_describe(job.language));
            return Ok(Vec::new());
        }
        Err(error) => return Err(error),
    };
    if outcome.next.is_none() {
        job.stage = JobStage::Done;
    }
    let revertible = std::mem::take(&mut outcome.revertible);
    record(&mut job.progress, outcome, job.language);
    Ok(revertible)
}

async fn run_task(duan: &Duan, job: &Job) -> Result<Outcome> {
    let actor = current_actor(duan, job).await?;
    let cursor = &job.progress.cursor;
    match &job.task {
        Task::Change { change, links } => {
            let page = next_page(duan, actor, links, cursor).await?;
            let ids: Vec<LinkId> = page.links.iter().map(|link| link.id).collect();
            let mut outcome = change_what_can_be(duan, actor, &ids, change).await?;
            outcome.next = page.next.map(|cursor| cursor.to_string());
            Ok(outcome)
        }
        Task::Revert { action, job } => {
            let mut db = duan.store.read().await?;
            let after = cursor.parse().unwrap_or(0);
            let Some(batch) = store::links::jobs::next_changes(&mut db, *job, after).await? else {
                return Ok(Outcome::default());
            };
            drop(db);
            let remaining = find_many(duan, actor, &batch.links).await?;
            let ids: Vec<LinkId> = remaining.iter().map(|link| link.id).collect();
            let change = BulkChange::Action(*action);
            let mut outcome = change_what_can_be(duan, actor, &ids, &change).await?;
            outcome.next = Some(batch.position.to_string());
            Ok(outcome)
        }
        Task::Replace {
            replacement,
            id,
            links,
        } => {
            let page = next_page(duan, actor, links, cursor).await?;
            let mut summary = ReplaceSummary::default();
            replace::replace_in(duan, actor, &page.links, replacement, id, &mut summary).await?;
            let next = page.next.map(|cursor| cursor.to_string());
            Ok(Outcome::of_replacing(summary, next))
        }
        Task::UndoReplace { id } => {
            let after = cursor.parse().unwrap_or(0);
            let mut summary = ReplaceSummary::default();
            let last_edit = replace::undo_next(duan, actor, id, after, &mut summary).await?;
            let next = last_edit.map(|edit| edit.to_string());
            Ok(Outcome::of_replacing(summary, next))
        }
    }
}

/// Returns the job's user with the role that they have now. It fails if they may no longer edit.
async fn current_actor(duan: &Duan, job: &Job) -> Result<Actor> {
    let mut db = duan.store.read().await?;
    let member = store::accounts::members::find(&mut db, job.workspace, job.user).await?;
    let Some(member) = member.filter(|member| !member.suspended) else {
        return Err(Error::forbidden(message!("editors-only")));
    };
    let actor = Actor {
        user: job.user,
        workspace: job.workspace,
        role: member.role,
        is_admin: false,
        is_confined_to_workspace: false,
    };
    actor.check_editor()?;
    Ok(actor)
}

async fn next_page(duan: &Duan, actor: Actor, links: &Selection, cursor: &str) -> Result<Page> {
    let mut request = links.request(BATCH_SIZE)?;
    request.cursor = Cursor::parse(cursor, Sort::Created);
    list_for_change(duan, actor, &request).await
}

/// Changes the links together, or one by one if that is refused, so that no link holds up the rest.
async fn change_what_can_be(
    duan: &Duan,
    actor: Actor,
    ids: &[LinkId],
    change: &BulkChange,
) -> Result<Outcome> {
    let mut changed = Vec::new();
    let mut refused = Vec::new();
    if !ids.is_empty() {
        match change_many(duan, actor, ids, change).await {
            Err(error) if error.is_refusal() => {
                for &id in ids {
                    match change_many(duan, actor, &[id], change).await {
                        Err(reason) if reason.is_refusal() => {
                            refused.push(RefusedLink { id, reason })
                        }
                        outcome => changed.extend(outcome?),
                    }
                }
            }
            outcome => changed = outcome?,
        }
    }
    let is_revertible = matches!(change, BulkChange::Action(action) if action.reverse().is_some());
    Ok(Outcome {
        done: ids.len(),
        changed: changed.len(),
        revertible: if is_revertible { changed } else { Vec::new() },
        refused,
        ..Outcome::default()
    })
}

impl Outcome {
    fn of_replacing(summary: ReplaceSummary, next: Option<String>) -> Self {
        Self {
            done: summary.matches.matched,
            changed: summary.changed,
            revertible: Vec::new(),
            refused: summary.matches.failed,
            samples: summary.samples,
            next,
        }
    }
}

fn record(progress: &mut Progress, outcome: Outcome, language: Language) {
    progress.cursor = outcome.next.unwrap_or_default();
    progress.done += outcome.done;
    progress.changed += outcome.changed;
    progress.failed_count += outcome.refused.len();
    let failures = outcome.refused.iter().map(|refused| Failure {
        link: refused.id,
        reason: refused.reason.log_and_describe(language),
    });
    progress.failed.extend(failures);
    progress.failed.truncate(MAX_LISTED_FAILURES);
    progress.samples.extend(outcome.samples);
    progress.samples.truncate(MAX_SAMPLES);
}
