//! The addresses to which workspaces have events sent.

pub mod cursors;
pub mod deliveries;

use jiff::Timestamp;

use super::db::query::{Row, Value, query};
use super::{Connection, MAX_ROWS, Result};
use crate::model::accounts::{UserId, WorkspaceId};
use crate::model::links::LinkId;
use crate::model::webhook::{Webhook, WebhookId, WebhookStatus};

fn read_webhook(row: &Row) -> Result<Webhook> {
    let is_paused: bool = row.get("is_paused")?;
    Ok(Webhook {
        id: WebhookId(row.get("id")?),
        workspace: WorkspaceId(row.get("workspace_id")?),
        url: row.get("url")?,
        events: row.json("events")?.unwrap_or_default(),
        created_by: row.get::<Option<i64>>("created_by")?.map(UserId),
        status: if is_paused {
            WebhookStatus::Paused
        } else {
            WebhookStatus::Active
        },
        secret: row.get("secret")?,
        clicks_held_until: row.time("clicks_held_until")?,
    })
}

pub async fn of(db: &mut Connection, workspace: WorkspaceId) -> Result<Vec<Webhook>> {
    query("SELECT * FROM webhooks WHERE workspace_id = $1 ORDER BY id")
        .bind(workspace.0)
        .all(db, read_webhook)
        .await
}

/// The webhooks of the workspaces that hold these links.
pub async fn of_links(db: &mut Connection, links: &[LinkId]) -> Result<Vec<Webhook>> {
    query(
        "SELECT * FROM webhooks WHERE workspace_id IN (SELECT workspace_id FROM links WHERE id IN ",
    )
    .list(links.iter().map(|link| link.0))
    .sql(") ORDER BY id")
    .all(db, read_webhook)
    .await
}

/// The webhooks of these workspaces, which cannot be deleted until the transaction ends.
pub async fn hold_all_of(db: &mut Connection, workspaces: &[WorkspaceId]) -> Result<Vec<Webhook>> {
    let locking = if db.is_postgres() {
        " FOR KEY SHARE"
    } else {
        ""
    };
    let mut hooks = Vec::new();
    for chunk in workspaces.chunks(MAX_ROWS) {
        let select = query("SELECT * FROM webhooks WHERE workspace_id IN ")
            .list(chunk.iter().map(|workspace| workspace.0))
            .sql(" ORDER BY id")
            .sql(locking);
        hooks.extend(select.all(db, read_webhook).await?);
    }
    Ok(hooks)
}

/// Reads the webhook, which no one else can change or send to until the transaction ends.
pub async fn lock(db: &mut Connection, id: WebhookId) -> Result<Option<Webhook>> {
    query("SELECT * FROM webhooks WHERE id = $1")
        .sql(db.lock_rows())
        .bind(id.0)
        .optional(db, read_webhook)
        .await
}

/// The active webhooks for which a message is due, or clicks wait.
pub async fn with_something_due(db: &mut Connection, now: Timestamp) -> Result<Vec<WebhookId>> {
    // With MIN each subquery is one look into an index, however much waits.
    query(
        "SELECT id FROM webhooks w
         WHERE NOT is_paused AND (
             (SELECT MIN(due_at) FROM deliveries WHERE webhook_id = w.id AND due_at IS NOT NULL) <= $1
             OR (clicks_held_until <= $1
                 AND (SELECT MIN(day) FROM click_cursors WHERE webhook_id = w.id) IS NOT NULL))",
    )
    .bind(now)
    .all(db, |row| row.get("id").map(WebhookId))
    .await
}

/// Stores a new, active webhook. The id in `hook` is ignored.
pub async fn insert(db: &mut Connection, hook: &Webhook) -> Result<WebhookId> {
    query(
        "INSERT INTO webhooks (workspace_id, url, secret, events, created_by)
         VALUES ($1, $2, $3, $4, $5) RETURNING id",
    )
    .bind(hook.workspace.0)
    .bind(hook.url.as_str())
    .bind(hook.secret.as_str())
    .bind(Value::json(Some(&hook.events))?)
    .bind(hook.created_by.map(|user| user.0))
    .one(db, |row| row.get("id").map(WebhookId))
    .await
}

/// Makes the webhook active under a new keeper. `None` if the workspace has no such webhook.
pub async fn resume(
    db: &mut Connection,
    workspace: WorkspaceId,
    id: WebhookId,
    keeper: UserId,
) -> Result<Option<Webhook>> {
    query(
        "UPDATE webhooks SET is_paused = FALSE, created_by = $3
         WHERE id = $1 AND workspace_id = $2 RETURNING *",
    )
    .bind(id.0)
    .bind(workspace.0)
    .bind(keeper.0)
    .optional(db, read_webhook)
    .await
}

pub async fn hold_clicks_until(db: &mut Connection, id: WebhookId, time: Timestamp) -> Result<()> {
    let update = query("UPDATE webhooks SET clicks_held_until = $2 WHERE id = $1");
    update.bind(id.0).bind(time).execute(db).await.map(drop)
}

/// Ends every hold on clicks that would last beyond `time`.
pub async fn end_holds_beyond(db: &mut Connection, time: Timestamp) -> Result<()> {
    let update = query("UPDATE webhooks SET clicks_held_until = 0 WHERE clicks_held_until > $1");
    update.bind(time).execute(db).await.map(drop)
}

pub async fn delete(db: &mut Connection, id: WebhookId) -> Result<()> {
    query("DELETE FROM webhooks WHERE id = $1")
        .bind(id.0)
        .execute(db)
        .await
        .map(drop)
}
