//! How far each import from the dashboard has come.

use jiff::Timestamp;

use crate::model::accounts::{Actor, UserId, WorkspaceId};
use crate::model::imports::{ImportId, ImportJob, ImportOptions, Outcome, Stage};
use crate::store::db::query::{Value, query};
use crate::store::{Connection, Result};

/// It takes the place of the user's earlier ones, but not of one that is importing.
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
    query("INSERT INTO imports (user_id, workspace_id, file_name, stage, options, touched_at) VALUES ($1, $2, $3, 'checking', '{}', $4) RETURNING id")
        .bind(actor.user.0).bind(actor.workspace.0).bind(file_name).bind(now).one(db, |row| row.get("id").map(ImportId)).await
}

pub async fn find(db: &mut Connection, user: UserId, id: ImportId) -> Result<Option<ImportJob>> {
    query("SELECT * FROM imports WHERE id = $1 AND user_id = $2")
        .bind(id.0)
        .bind(user.0)
        .optional(db, |row| {
            Ok(ImportJob {
                id,
                workspace: WorkspaceId(row.get("workspace_id")?),
                file_name: row.get("file_name")?,
                stage: row.choice("stage")?,
                options: row.json("options")?.unwrap_or_default(),
                outcome: row.json("outcome")?.unwrap_or_default(),
                done: row.get("done")?,
                total: row.get("total")?,
                touched_at: row.time("touched_at")?,
            })
        })
        .await
}

pub async fn stage(db: &mut Connection, id: ImportId) -> Result<Option<Stage>> {
    query("SELECT stage FROM imports WHERE id = $1")
        .bind(id.0)
        .optional(db, |row| row.choice("stage"))
        .await
}

/// Only a job that is ready takes an order.
pub async fn order(
    db: &mut Connection,
    id: ImportId,
    stage: Stage,
    options: &ImportOptions,
) -> Result<()> {
    let update = query(
        "UPDATE imports SET stage = $2, options = $3, done = 0, total = 0 WHERE id = $1 AND stage = 'ready'",
    );
    update
        .bind(id.0)
        .bind(stage.name())
        .bind(Value::json(Some(options))?)
        .execute(db)
        .await
        .map(drop)
}

/// False if the job is gone.
pub async fn touch(
    db: &mut Connection,
    id: ImportId,
    now: Timestamp,
    [done, total]: [i64; 2],
) -> Result<bool> {
    let update = query("UPDATE imports SET touched_at = $2, done = $3, total = $4 WHERE id = $1");
    Ok(update
        .bind(id.0)
        .bind(now)
        .bind(done)
        .bind(total)
        .execute(db)
        .await?
        == 1)
}

pub async fn finish_stage(
    db: &mut Connection,
    id: ImportId,
    next: Stage,
    outcome: &Outcome,
) -> Result<()> {
    let update = query("UPDATE imports SET stage = $2, outcome = $3 WHERE id = $1");
    update
        .bind(id.0)
        .bind(next.name())
        .bind(Value::json(Some(outcome))?)
        .execute(db)
        .await
        .map(drop)
}

pub async fn delete(db: &mut Connection, user: UserId, id: ImportId) -> Result<()> {
    query("DELETE FROM imports WHERE id = $1 AND user_id = $2")
        .bind(id.0)
        .bind(user.0)
        .execute(db)
        .await
        .map(drop)
}

pub async fn delete_before(db: &mut Connection, time: Timestamp) -> Result<()> {
    query("DELETE FROM imports WHERE touched_at < $1")
        .bind(time)
        .execute(db)
        .await
        .map(drop)
}
