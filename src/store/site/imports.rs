//! The state and progress of the import jobs that users start from the dashboard.

use jiff::Timestamp;

use crate::model::accounts::{Actor, UserId, WorkspaceId};
use crate::model::imports::{ImportId, ImportJob, ImportOptions, JobOutcome, Stage};
use crate::store::db::query::{Value, query};
use crate::store::{Connection, Result};

/// Creates a job in the stage `checking`. It replaces the user's earlier jobs, except for any that
/// is importing.
pub async fn insert(
    db: &mut Connection,
    actor: Actor,
    file_name: &str,
    now: Timestamp,
) -> Result<ImportId> {
    query("DELETE FROM imports WHERE user_id = $1 AND stage <> 'importing'")
        .bind(actor.user.0)
        .execute(db)
        .await?;
    query(
        "INSERT INTO imports (user_id, workspace_id, file_name, stage, options, touched_at)
         VALUES ($1, $2, $3, 'checking', '{}', $4)
         RETURNING id",
    )
    .bind(actor.user.0)
    .bind(actor.workspace.0)
    .bind(file_name)
    .bind(now)
    .one(db, |row| row.get("id").map(ImportId))
    .await
}

/// Returns a job, provided that it belongs to the user.
pub async fn find(db: &mut Connection, user: UserId, id: ImportId) -> Result<Option<ImportJob>> {
    query("SELECT * FROM imports WHERE id = $1 AND user_id = $2")
        .bind(id.0)
        .bind(user.0)
        .optional(db, |row| {
            Ok(ImportJob {
                id,
                workspace: WorkspaceId(row.get("workspace_id")?),
                file_name: row.get("file_name")?,
                stage: row.parse("stage")?,
                options: row.json("options")?.unwrap_or_default(),
                outcome: row.json("outcome")?.unwrap_or_default(),
                done: row.get("done")?,
                total: row.get("total")?,
                touched_at: row.time("touched_at")?,
            })
        })
        .await
}

/// Returns a job's stage, or `None` if the job has been deleted.
pub async fn stage(db: &mut Connection, id: ImportId) -> Result<Option<Stage>> {
    query("SELECT stage FROM imports WHERE id = $1")
        .bind(id.0)
        .optional(db, |row| row.parse("stage"))
        .await
}

/// Moves a job on to `stage` with the options that the user chose, and resets its progress. It does
/// nothing unless the job is in the stage `ready`.
pub async fn start_stage(
    db: &mut Connection,
    id: ImportId,
    stage: Stage,
    options: &ImportOptions,
) -> Result<()> {
    query(
        "UPDATE imports
         SET stage = $2, options = $3, done = 0, total = 0
         WHERE id = $1 AND stage = 'ready'",
    )
    .bind(id.0)
    .bind(stage.name())
    .bind(Value::json(Some(options))?)
    .execute(db)
    .await?;
    Ok(())
}

/// Stores a job's progress, and that it was still alive at `now`. Returns false if the job has been
/// deleted.
pub async fn update_progress(
    db: &mut Connection,
    id: ImportId,
    now: Timestamp,
    done: i64,
    total: i64,
) -> Result<bool> {
    let updated = query("UPDATE imports SET touched_at = $2, done = $3, total = $4 WHERE id = $1")
        .bind(id.0)
        .bind(now)
        .bind(done)
        .bind(total)
        .execute(db)
        .await?;
    Ok(updated == 1)
}

/// Stores the outcome of a job's current stage, and moves the job on to `next`.
pub async fn finish_stage(
    db: &mut Connection,
    id: ImportId,
    next: Stage,
    outcome: &JobOutcome,
) -> Result<()> {
    query("UPDATE imports SET stage = $2, outcome = $3 WHERE id = $1")
        .bind(id.0)
        .bind(next.name())
        .bind(Value::json(Some(outcome))?)
        .execute(db)
        .await?;
    Ok(())
}

/// Deletes a job, provided that it belongs to the user.
pub async fn delete(db: &mut Connection, user: UserId, id: ImportId) -> Result<()> {
    query("DELETE FROM imports WHERE id = $1 AND user_id = $2")
        .bind(id.0)
        .bind(user.0)
        .execute(db)
        .await?;
    Ok(())
}

/// Deletes the jobs that were last alive before `time`.
pub async fn delete_before(db: &mut Connection, time: Timestamp) -> Result<()> {
    query("DELETE FROM imports WHERE touched_at < $1")
        .bind(time)
        .execute(db)
        .await?;
    Ok(())
}
