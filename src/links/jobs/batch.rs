//! Does one batch of a job's task.

use crate::i18n::Language;
use crate::links::edit::RefusedLink;
use crate::links::list::list_for_change;
use crate::links::matching::BATCH_SIZE;
use crate::links::replace::{self, MAX_SAMPLES, ReplaceSummary};
use crate::links::{change_many, find_many};
use crate::model::accounts::Actor;
use crate::model::links::job::{
    BulkChange, Failure, Job, JobId, JobStage, Progress, Sample, Selection, Task,
};
use crate::model::links::{Cursor, Link, LinkId, Sort};
use crate::store::links::jobs;
use crate::{Duan, Error, Result, message, store};

const MAX_LISTED_FAILURES: usize = 20;

/// What one batch has done.
#[derive(Default)]
struct Outcome {
    done: usize,
    changed: usize,
    refused: Vec<RefusedLink>,
    samples: Vec<Sample>,
    /// Where the next batch begins, or `None` after the last.
    next: Option<String>,
}

/// The next links of a selection.
struct Batch {
    links: Vec<Link>,
    /// The links that are left out.
    refused: Vec<RefusedLink>,
    next: Option<String>,
}

impl Batch {
    /// Adds what was left out, and where to go on, to the outcome for the batch's links.
    fn complete(self, mut outcome: Outcome) -> Outcome {
        outcome.done += self.refused.len();
        outcome.refused.extend(self.refused);
        outcome.next = self.next;
        outcome
    }
}

/// Does the job's next batch, and updates its stage and progress.
pub(super) async fn run_next(duan: &Duan, job: &mut Job) -> Result<()> {
    let outcome = match run_task(duan, job).await {
        Ok(outcome) => outcome,
        Err(refusal) if refusal.is_refusal() => {
            job.stage = JobStage::Stopped;
            job.progress.refusal = Some(refusal.log_and_describe(job.language));
            return Ok(());
        }
        Err(error) => return Err(error),
    };
    if outcome.next.is_none() {
        job.stage = JobStage::Done;
    }
    record(&mut job.progress, outcome, job.language);
    Ok(())
}

async fn run_task(duan: &Duan, job: &Job) -> Result<Outcome> {
    let actor = current_actor(duan, job).await?;
    let cursor = &job.progress.cursor;
    match &job.task {
        Task::Change { change, links } => {
            let batch = next_batch(duan, actor, job, links).await?;
            let outcome = change_revertibly(duan, actor, job.id, &batch.links, change).await?;
            Ok(batch.complete(outcome))
        }
        Task::Revert {
            action,
            job: undone,
        } => {
            let mut db = duan.store.read().await?;
            let after = cursor.parse().unwrap_or(0);
            let Some(batch) = jobs::next_changes(&mut db, *undone, after).await? else {
                return Ok(Outcome::default());
            };
            drop(db);
            let remaining = find_many(duan, actor, &batch.links).await?;
            let change = BulkChange::Action(*action);
            let mut outcome = change_revertibly(duan, actor, job.id, &remaining, &change).await?;
            outcome.next = Some(batch.position.to_string());
            Ok(outcome)
        }
        Task::Replace {
            replacement,
            id,
            links,
        } => {
            let batch = next_batch(duan, actor, job, links).await?;
            let mut summary = ReplaceSummary::default();
            replace::replace_in(duan, actor, &batch.links, replacement, id, &mut summary).await?;
            Ok(batch.complete(Outcome::of_replacing(summary, None)))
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

/// Reads the next of the selected links.
///
/// A link that has changed since the user saw the list may not have been in it, so it is refused.
async fn next_batch(duan: &Duan, actor: Actor, job: &Job, selection: &Selection) -> Result<Batch> {
    let mut request = selection.request(BATCH_SIZE)?;
    request.cursor = Cursor::parse(&job.progress.cursor, Sort::Created);
    let page = list_for_change(duan, actor, &request).await?;
    let mut changed_since = Vec::new();
    if let Some(horizon) = request.horizon {
        let ids: Vec<LinkId> = page.links.iter().map(|link| link.id).collect();
        let mut db = duan.store.read().await?;
        changed_since = jobs::changed_by_others(&mut db, job, &ids, horizon.seen_at).await?;
    }
    let mut batch = Batch {
        links: Vec::new(),
        refused: Vec::new(),
        next: page.next.map(|cursor| cursor.to_string()),
    };
    for link in page.links {
        if changed_since.contains(&link.id) {
            let reason = Error::conflict(message!("changed-since-listed", slug = link.slug));
            batch.refused.push(RefusedLink {
                id: link.id,
                reason,
            });
        } else {
            batch.links.push(link);
        }
    }
    Ok(batch)
}

/// Changes the links, and records which ones an undo has to change back.
///
/// The record is written first, and corrected afterwards. A crash between the two would otherwise
/// leave changed links that no undo knows of.
async fn change_revertibly(
    duan: &Duan,
    actor: Actor,
    job: JobId,
    links: &[Link],
    change: &BulkChange,
) -> Result<Outcome> {
    let expected: Vec<LinkId> = match change {
        BulkChange::Action(action) if action.reverse().is_some() => links
            .iter()
            .filter(|link| action.would_change(link, duan.now()))
            .map(|link| link.id)
            .collect(),
        _ => Vec::new(),
    };
    if !expected.is_empty() {
        let mut db = duan.store.write().await?;
        jobs::add_changes(&mut db, job, &expected).await?;
        db.commit().await?;
    }
    let ids: Vec<LinkId> = links.iter().map(|link| link.id).collect();
    let Changed { changed, refused } = change_what_can_be(duan, actor, &ids, change).await?;
    if !expected.is_empty() && changed.len() != expected.len() {
        let mut db = duan.store.write().await?;
        jobs::correct_changes(&mut db, job, &changed).await?;
        db.commit().await?;
    }
    Ok(Outcome {
        done: ids.len(),
        changed: changed.len(),
        refused,
        ..Outcome::default()
    })
}

struct Changed {
    changed: Vec<LinkId>,
    refused: Vec<RefusedLink>,
}

/// Changes the links together, or one by one if that is refused, so that no link holds up the rest.
async fn change_what_can_be(
    duan: &Duan,
    actor: Actor,
    ids: &[LinkId],
    change: &BulkChange,
) -> Result<Changed> {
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
    Ok(Changed { changed, refused })
}

impl Outcome {
    fn of_replacing(summary: ReplaceSummary, next: Option<String>) -> Self {
        Self {
            done: summary.matches.matched,
            changed: summary.changed,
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
