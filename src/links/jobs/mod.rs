//! Jobs, which change any number of links in the background, a batch at a time.
//!
//! A job records its progress after each batch. If its node stops, another goes on from there, and
//! may repeat one batch. That is safe, because each task leaves alone what it has changed already.

mod batch;

use std::sync::Arc;
use std::time::Duration;

use jiff::SignedDuration;
use tokio::time::{sleep, timeout};
use tracing::Instrument;

use super::bulk::check_change;
use crate::i18n::Language;
use crate::model::accounts::Actor;
use crate::model::links::Horizon;
use crate::model::links::job::{
    BulkChange, Job, JobId, JobStage, Progress, Replacement, Selection, Task,
};
use crate::model::links::link::TRASH_DURATION;
use crate::model::paging::{IdWindow, Paged};
use crate::model::secret;
use crate::runtime::leases;
use crate::store::links::ids;
use crate::store::links::jobs::{self, Hold};
use crate::{Duan, Error, Result, message};

/// Whoever starts a job waits this long for it, so that a short one needs no page of progress.
const QUICK_JOB_DURATION: Duration = Duration::from_secs(1);
/// A job that has made no progress for this long is taken over.
const HOLD_DURATION: SignedDuration = SignedDuration::from_secs(30);
const RESUME_INTERVAL: Duration = Duration::from_secs(15);
const CLEANUP_INTERVAL: SignedDuration = SignedDuration::from_hours(24);
const MAX_RUNNING_IN_WORKSPACE: i64 = 3;

/// Returns the horizon of a list that is about to be read.
pub async fn horizon(duan: &Duan) -> Result<Horizon> {
    Ok(Horizon {
        newest_link: ids::highest(&mut duan.store.read().await?).await?,
        seen_at: duan.now(),
    })
}

/// Starts a job that changes the links. Returns it as it is after a moment.
pub async fn change(
    duan: &Arc<Duan>,
    actor: Actor,
    language: Language,
    links: Selection,
    change: BulkChange,
) -> Result<Job> {
    check_change(duan, actor, &change).await?;
    let total = super::count(duan, actor, &links.request(1)?).await?;
    start(
        duan,
        actor,
        language,
        Task::Change { change, links },
        total as usize,
        None,
    )
    .await
}

/// Starts a job that replaces text in the links' destinations. Returns it as it is after a moment.
pub async fn replace(
    duan: &Arc<Duan>,
    actor: Actor,
    language: Language,
    links: Selection,
    replacement: Replacement,
) -> Result<Job> {
    actor.check_editor()?;
    super::replace::check(&replacement)?;
    let total = super::count(duan, actor, &links.request(1)?).await?;
    let task = Task::Replace {
        replacement,
        id: secret::random_token()?,
        links,
    };
    start(duan, actor, language, task, total as usize, None).await
}

/// Starts the replacement that a dry run has previewed. Returns it as it is after a moment.
///
/// A preview can be confirmed once.
pub async fn confirm(duan: &Arc<Duan>, actor: Actor, language: Language, id: JobId) -> Result<Job> {
    let Job {
        mut task, progress, ..
    } = find(duan, actor, id).await?;
    match &mut task {
        Task::Replace { replacement, .. } if replacement.is_dry_run => {
            replacement.is_dry_run = false
        }
        _ => return Err(Error::not_found()),
    }
    start(duan, actor, language, task, progress.total, Some(id)).await
}

/// Starts a job that undoes an earlier one. Returns it as it is after a moment.
pub async fn undo(duan: &Arc<Duan>, actor: Actor, language: Language, id: JobId) -> Result<Job> {
    let earlier = find(duan, actor, id).await?;
    let task = earlier
        .undo_task()
        .ok_or_else(|| Error::conflict(message!("job-cannot-be-undone")))?;
    start(
        duan,
        actor,
        language,
        task,
        earlier.progress.changed,
        Some(id),
    )
    .await
}

pub async fn find(duan: &Duan, actor: Actor, id: JobId) -> Result<Job> {
    actor.check_editor()?;
    let mut db = duan.store.read().await?;
    let job = jobs::find(&mut db, actor.workspace, id).await?;
    job.ok_or_else(Error::not_found)
}

/// Returns a page of the workspace's jobs other than previews, newest first.
pub async fn list(duan: &Duan, actor: Actor, cursor: &str) -> Result<Paged<Job>> {
    actor.check_editor()?;
    let mut db = duan.store.read().await?;
    Ok(jobs::page(&mut db, actor.workspace, IdWindow::from_cursor(cursor)?).await?)
}

/// Ends a job after its current batch. What it has changed stays so.
pub async fn stop(duan: &Duan, actor: Actor, id: JobId) -> Result<()> {
    find(duan, actor, id).await?;
    let mut db = duan.store.write().await?;
    jobs::stop(&mut db, actor.workspace, id).await?;
    Ok(db.commit().await?)
}

async fn start(
    duan: &Arc<Duan>,
    actor: Actor,
    language: Language,
    task: Task,
    total: usize,
    predecessor: Option<JobId>,
) -> Result<Job> {
    let progress = Progress {
        total,
        ..Progress::default()
    };
    let mut db = duan.store.write().await?;
    if jobs::count_running(&mut db, actor.workspace).await? >= MAX_RUNNING_IN_WORKSPACE {
        let reason = message!("too-many-jobs", limit = MAX_RUNNING_IN_WORKSPACE);
        return Err(Error::conflict(reason));
    }
    if let Some(predecessor) = predecessor
        && !jobs::claim_succession(&mut db, predecessor).await?
    {
        return Err(Error::conflict(message!("job-done-already")));
    }
    let id = jobs::insert(&mut db, actor, &task, &progress, language, duan.now()).await?;
    db.commit().await?;

    let worker = duan.clone();
    let work = tokio::spawn(async move { run(&worker, id).await }.in_current_span());
    let _ = timeout(QUICK_JOB_DURATION, work).await;
    find(duan, actor, id).await
}

/// Works on a job until it ends. After a failure, the job is resumed once its hold has run out.
async fn run(duan: &Duan, id: JobId) {
    if let Err(error) = try_run(duan, id).await {
        tracing::warn!(job = id.0, %error, "a change to many links was interrupted");
    }
}

async fn try_run(duan: &Duan, id: JobId) -> Result<()> {
    let holder = fastrand::i64(1..);
    let new_hold = || Hold {
        holder,
        until: duan.now() + HOLD_DURATION,
    };
    let mut db = duan.store.write().await?;
    let claimed = jobs::claim(&mut db, id, new_hold(), duan.now()).await?;
    db.commit().await?;
    let Some(mut job) = claimed else {
        return Ok(());
    };
    while job.stage == JobStage::Running && !duan.stopping.is_cancelled() {
        // The job is saved after a failure too, so that one which keeps failing can be stopped.
        let outcome = batch::run_next(duan, &mut job).await;
        let mut db = duan.store.write().await?;
        let Some(stage) = jobs::save(&mut db, &job, new_hold()).await? else {
            return Ok(());
        };
        job.stage = stage;
        db.commit().await?;
        outcome?;
    }
    Ok(())
}

/// Finishes the jobs that other nodes, or an earlier run of this one, have left.
pub async fn resume_abandoned(duan: &Duan) -> Result<()> {
    let abandoned = jobs::abandoned(&mut duan.store.read().await?, duan.now()).await?;
    for id in abandoned {
        run(duan, id).await;
    }
    Ok(())
}

/// Resumes abandoned jobs at regular intervals, for as long as the server runs.
pub async fn resume_regularly(duan: Arc<Duan>) {
    loop {
        if let Err(error) = resume_abandoned(&duan).await {
            tracing::debug!(%error, "cannot look for abandoned changes to links");
        }
        sleep(RESUME_INTERVAL).await;
    }
}

/// Forgets jobs once the links that they moved to the trash are gone, for as long as the server runs.
pub async fn delete_old_regularly(duan: Arc<Duan>) {
    let delete_old = || async {
        let mut db = duan.store.write().await?;
        jobs::delete_created_before(&mut db, duan.now() - TRASH_DURATION).await?;
        Ok(db.commit().await?)
    };
    leases::run_regularly(&duan, "link jobs", CLEANUP_INTERVAL, delete_old).await
}
