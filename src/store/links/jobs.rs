//! SQL for the jobs that change many links, and for the links that they have changed.
//!
//! A running job is *held* by the task that works on it, which renews its hold with every batch.

use jiff::Timestamp;

use crate::i18n::Language;
use crate::model::accounts::{Actor, UserId, WorkspaceId};
use crate::model::links::LinkId;
use crate::model::links::job::{Job, JobId, JobStage, Progress, Task};
use crate::model::paging::{IdWindow, Paged};
use crate::store::db::query::{Row, Value, query};
use crate::store::{Connection, Result};

/// A task's claim on a job.
#[derive(Clone, Copy)]
pub struct Hold {
    pub holder: i64,
    pub until: Timestamp,
}

/// The links that one batch of a job has changed.
pub struct ChangedBatch {
    pub position: i64,
    pub links: Vec<LinkId>,
}

/// Stores a running job that nobody holds.
pub async fn insert(
    db: &mut Connection,
    actor: Actor,
    task: &Task,
    progress: &Progress,
    language: Language,
    now: Timestamp,
) -> Result<JobId> {
    query(
        "INSERT INTO link_jobs
             (workspace_id, user_id, stage, task, progress, language, held_until, created_at, is_preview)
         VALUES ($1, $2, 'running', $3, $4, $5, $6, $6, $7)
         RETURNING id",
    )
    .bind(actor.workspace.0)
    .bind(actor.user.0)
    .bind(Value::json(Some(task))?)
    .bind(Value::json(Some(progress))?)
    .bind(language.tag())
    .bind(now)
    .bind(task.is_preview())
    .one(db, |row| row.get("id").map(JobId))
    .await
}

pub async fn find(db: &mut Connection, workspace: WorkspaceId, id: JobId) -> Result<Option<Job>> {
    query("SELECT * FROM link_jobs WHERE id = $1 AND workspace_id = $2")
        .bind(id.0)
        .bind(workspace.0)
        .optional(db, read_job)
        .await
}

/// Returns a page of the workspace's jobs other than previews, newest first.
pub async fn page(
    db: &mut Connection,
    workspace: WorkspaceId,
    window: IdWindow,
) -> Result<Paged<Job>> {
    let jobs = query(
        "SELECT * FROM link_jobs
         WHERE workspace_id = $1 AND id <= $2 AND NOT is_preview
         ORDER BY id DESC
         LIMIT $3",
    )
    .bind(workspace.0)
    .bind(window.max_id)
    .bind(IdWindow::ROWS)
    .all(db, read_job)
    .await?;
    Ok(Paged::from_rows(jobs, |job| job.id.0))
}

pub async fn count_running(db: &mut Connection, workspace: WorkspaceId) -> Result<i64> {
    query("SELECT COUNT(*) AS jobs FROM link_jobs WHERE workspace_id = $1 AND stage = 'running'")
        .bind(workspace.0)
        .one(db, |row| row.get("jobs"))
        .await
}

/// Lists the running jobs that nobody holds.
pub async fn abandoned(db: &mut Connection, now: Timestamp) -> Result<Vec<JobId>> {
    query("SELECT id FROM link_jobs WHERE stage = 'running' AND held_until <= $1")
        .bind(now)
        .all(db, |row| row.get("id").map(JobId))
        .await
}

/// Takes hold of a running job and returns it, unless another task holds it.
pub async fn claim(
    db: &mut Connection,
    id: JobId,
    hold: Hold,
    now: Timestamp,
) -> Result<Option<Job>> {
    query(
        "UPDATE link_jobs SET holder = $2, held_until = $3
         WHERE id = $1 AND stage = 'running' AND held_until <= $4
         RETURNING *",
    )
    .bind(id.0)
    .bind(hold.holder)
    .bind(hold.until)
    .bind(now)
    .optional(db, read_job)
    .await
}

/// Stores the job's progress and renews the hold. A job that a user wants stopped ends here. Returns the
/// stage that it then has, or `None` if another task has taken it over.
pub async fn save(db: &mut Connection, job: &Job, hold: Hold) -> Result<Option<JobStage>> {
    query(
        "UPDATE link_jobs
         SET progress = $2, held_until = $3,
             stage = CASE WHEN is_stop_wanted AND $4 = 'running' THEN 'stopped' ELSE $4 END
         WHERE id = $1 AND holder = $5
         RETURNING stage",
    )
    .bind(job.id.0)
    .bind(Value::json(Some(&job.progress))?)
    .bind(hold.until)
    .bind(job.stage.name())
    .bind(hold.holder)
    .optional(db, |row| row.parse("stage"))
    .await
}

pub async fn stop(db: &mut Connection, workspace: WorkspaceId, id: JobId) -> Result<()> {
    query(
        "UPDATE link_jobs SET is_stop_wanted = TRUE
         WHERE id = $1 AND workspace_id = $2 AND stage = 'running'",
    )
    .bind(id.0)
    .bind(workspace.0)
    .execute(db)
    .await?;
    Ok(())
}

/// Notes that a job is undone or confirmed. Returns false if it was so already.
pub async fn claim_succession(db: &mut Connection, id: JobId) -> Result<bool> {
    query("UPDATE link_jobs SET has_successor = TRUE WHERE id = $1 AND NOT has_successor RETURNING id")
        .bind(id.0)
        .any(db)
        .await
}

/// Records links as changed by the job, after all that it has recorded before.
pub async fn add_changes(db: &mut Connection, job: JobId, links: &[LinkId]) -> Result<()> {
    query(
        "INSERT INTO link_job_changes (job_id, position, link_ids)
         SELECT $1, COALESCE(MAX(position), 0) + 1, $2 FROM link_job_changes WHERE job_id = $1",
    )
    .bind(job.0)
    .bind(Value::json(Some(&links))?)
    .execute(db)
    .await?;
    Ok(())
}

/// Replaces the links that [`add_changes`] has recorded last.
pub async fn correct_changes(db: &mut Connection, job: JobId, links: &[LinkId]) -> Result<()> {
    query(
        "UPDATE link_job_changes SET link_ids = $2
         WHERE job_id = $1
           AND position = (SELECT MAX(position) FROM link_job_changes WHERE job_id = $1)",
    )
    .bind(job.0)
    .bind(Value::json(Some(&links))?)
    .execute(db)
    .await?;
    Ok(())
}

/// Returns those of the links that were edited, moved or restored after `time`. An edit that the
/// job's user has made since the job began does not count, because it may be the job's own.
pub async fn changed_by_others(
    db: &mut Connection,
    job: &Job,
    links: &[LinkId],
    time: Timestamp,
) -> Result<Vec<LinkId>> {
    query(
        "SELECT id FROM links l
         WHERE changed_at > $1
           AND NOT EXISTS (
               SELECT 1 FROM link_edits WHERE link_id = l.id AND made_by = $2 AND made_at >= $3
           )
           AND id IN ",
    )
    .bind(time)
    .bind(job.user.0)
    .bind(job.created_at)
    .list(links.iter().map(|link| link.0))
    .all(db, |row| row.get("id").map(LinkId))
    .await
}

/// Returns the job's first batch of changes after the position `after`.
pub async fn next_changes(
    db: &mut Connection,
    job: JobId,
    after: i64,
) -> Result<Option<ChangedBatch>> {
    query(
        "SELECT position, link_ids FROM link_job_changes
         WHERE job_id = $1 AND position > $2
         ORDER BY position
         LIMIT 1",
    )
    .bind(job.0)
    .bind(after)
    .optional(db, |row| {
        Ok(ChangedBatch {
            position: row.get("position")?,
            links: row.json("link_ids")?.unwrap_or_default(),
        })
    })
    .await
}

pub async fn delete_created_before(db: &mut Connection, time: Timestamp) -> Result<()> {
    query("DELETE FROM link_jobs WHERE created_at < $1")
        .bind(time)
        .execute(db)
        .await?;
    Ok(())
}

fn read_job(row: &Row) -> Result<Job> {
    let language: String = row.get("language")?;
    Ok(Job {
        id: JobId(row.get("id")?),
        workspace: WorkspaceId(row.get("workspace_id")?),
        user: UserId(row.get("user_id")?),
        stage: row.parse("stage")?,
        task: row.json("task")?.ok_or(sqlx::Error::RowNotFound)?,
        progress: row.json("progress")?.unwrap_or_default(),
        has_successor: row.get("has_successor")?,
        language: Language::from_tag(&language).unwrap_or_default(),
        created_at: row.time("created_at")?,
    })
}
