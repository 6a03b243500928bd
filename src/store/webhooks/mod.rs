//! Queries for the `webhooks` table, which has the URLs to which workspaces have events posted.

pub mod cursors;
pub mod deliveries;

use jiff::Timestamp;

use super::db::query::{Row, Value, query};
use super::{Connection, MAX_ROWS, Result};
use crate::model::accounts::{UserId, WorkspaceId};
use crate::model::links::LinkId;
use crate::model::webhook::{FailingWebhook, Webhook, WebhookId, WebhookStatus};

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
        throttled_until: row.time("throttled_until")?,
    })
}

/// Returns the clause that keeps selected rows from being deleted until the transaction ends.
/// SQLite needs none, since it has only one writer at a time.
fn lock_against_deletion(db: &Connection) -> &'static str {
    if db.is_postgres() {
        " FOR KEY SHARE"
    } else {
        ""
    }
}

/// Lists a workspace's webhooks, in the order of their ids.
pub async fn list(db: &mut Connection, workspace: WorkspaceId) -> Result<Vec<Webhook>> {
    query(
        "SELECT * FROM webhooks
         WHERE workspace_id = $1
         ORDER BY id",
    )
    .bind(workspace.0)
    .all(db, read_webhook)
    .await
}

/// Lists the webhooks of the workspaces that these links belong to.
pub async fn list_for_links(db: &mut Connection, links: &[LinkId]) -> Result<Vec<Webhook>> {
    query(
        "SELECT * FROM webhooks
         WHERE workspace_id IN (SELECT workspace_id FROM links WHERE id IN ",
    )
    .list(links.iter().map(|link| link.0))
    .sql(") ORDER BY id")
    .all(db, read_webhook)
    .await
}

/// Lists the webhooks of these workspaces, and keeps them from being deleted until the transaction
/// ends.
pub async fn list_and_prevent_deletion(
    db: &mut Connection,
    workspaces: &[WorkspaceId],
) -> Result<Vec<Webhook>> {
    let mut webhooks = Vec::new();
    for chunk in workspaces.chunks(MAX_ROWS) {
        let select = query("SELECT * FROM webhooks WHERE workspace_id IN ")
            .list(chunk.iter().map(|workspace| workspace.0))
            .sql(" ORDER BY id")
            .sql(lock_against_deletion(db));
        webhooks.extend(select.all(db, read_webhook).await?);
    }
    Ok(webhooks)
}

/// Reads and locks a webhook. Until the transaction ends, nobody else can change it or claim its
/// messages.
pub async fn lock(db: &mut Connection, id: WebhookId) -> Result<Option<Webhook>> {
    query("SELECT * FROM webhooks WHERE id = $1")
        .sql(db.row_lock_clause())
        .bind(id.0)
        .optional(db, read_webhook)
        .await
}

/// Lists the active webhooks that have a message due, or unsent clicks that are not held back.
pub async fn list_due(db: &mut Connection, now: Timestamp) -> Result<Vec<WebhookId>> {
    // With MIN, each subquery is a single index lookup, however many rows are waiting.
    query(
        "SELECT id FROM webhooks w
         WHERE NOT is_paused AND throttled_until <= $1 AND (
             (SELECT MIN(due_at) FROM deliveries
              WHERE webhook_id = w.id AND due_at IS NOT NULL) <= $1
             OR (clicks_held_until <= $1
                 AND (SELECT MIN(day) FROM click_cursors WHERE webhook_id = w.id) IS NOT NULL))",
    )
    .bind(now)
    .all(db, |row| row.get("id").map(WebhookId))
    .await
}

/// Stores a new, active webhook and returns its id. The id in `webhook` is ignored.
pub async fn insert(db: &mut Connection, webhook: &Webhook) -> Result<WebhookId> {
    query(
        "INSERT INTO webhooks (workspace_id, url, secret, events, created_by)
         VALUES ($1, $2, $3, $4, $5)
         RETURNING id",
    )
    .bind(webhook.workspace.0)
    .bind(webhook.url.as_str())
    .bind(webhook.secret.as_str())
    .bind(Value::json(Some(&webhook.events))?)
    .bind(webhook.created_by.map(|user| user.0))
    .one(db, |row| row.get("id").map(WebhookId))
    .await
}

/// Makes the webhook active, with `keeper` as the user who is responsible for it. Returns `None` if
/// the workspace has no such webhook.
pub async fn resume(
    db: &mut Connection,
    workspace: WorkspaceId,
    id: WebhookId,
    keeper: UserId,
) -> Result<Option<Webhook>> {
    query(
        "UPDATE webhooks
         SET is_paused = FALSE, created_by = $3, is_gone = FALSE, failing_since = NULL, throttled_until = 0
         WHERE id = $1 AND workspace_id = $2
         RETURNING *",
    )
    .bind(id.0)
    .bind(workspace.0)
    .bind(keeper.0)
    .optional(db, read_webhook)
    .await
}

/// Sets the time before which no new message of clicks is queued for the webhook.
pub async fn hold_clicks_until(db: &mut Connection, id: WebhookId, time: Timestamp) -> Result<()> {
    query(
        "UPDATE webhooks
         SET clicks_held_until = $2
         WHERE id = $1",
    )
    .bind(id.0)
    .bind(time)
    .execute(db)
    .await?;
    Ok(())
}

/// Cancels every [`hold_clicks_until`] that would last beyond `time`.
pub async fn end_holds_beyond(db: &mut Connection, time: Timestamp) -> Result<()> {
    query(
        "UPDATE webhooks
         SET clicks_held_until = 0
         WHERE clicks_held_until > $1",
    )
    .bind(time)
    .execute(db)
    .await?;
    Ok(())
}

/// Sets the time before which the webhook is sent nothing.
pub async fn throttle_until(db: &mut Connection, id: WebhookId, time: Timestamp) -> Result<()> {
    query("UPDATE webhooks SET throttled_until = $2 WHERE id = $1")
        .bind(id.0)
        .bind(time)
        .execute(db)
        .await?;
    Ok(())
}

/// Cancels every [`throttle_until`] that would last beyond `time`.
pub async fn end_throttles_beyond(db: &mut Connection, time: Timestamp) -> Result<()> {
    query("UPDATE webhooks SET throttled_until = 0 WHERE throttled_until > $1")
        .bind(time)
        .execute(db)
        .await?;
    Ok(())
}

/// Pauses a webhook whose receiver has said that it is gone.
pub async fn pause_as_gone(db: &mut Connection, id: WebhookId) -> Result<()> {
    query("UPDATE webhooks SET is_paused = TRUE, is_gone = TRUE WHERE id = $1")
        .bind(id.0)
        .execute(db)
        .await?;
    Ok(())
}

/// Notes that an attempt has failed with this result.
pub async fn record_failure(
    db: &mut Connection,
    id: WebhookId,
    result: Option<&str>,
    now: Timestamp,
) -> Result<()> {
    query("UPDATE webhooks SET failing_since = COALESCE(failing_since, $3), last_failure = $2 WHERE id = $1")
        .bind(id.0)
        .bind(result)
        .bind(now)
        .execute(db)
        .await?;
    Ok(())
}

/// Notes that a message has arrived.
pub async fn record_success(db: &mut Connection, id: WebhookId) -> Result<()> {
    query("UPDATE webhooks SET failing_since = NULL WHERE id = $1 AND failing_since IS NOT NULL")
        .bind(id.0)
        .execute(db)
        .await?;
    Ok(())
}

/// Lists up to `limit` webhooks: first those that are active and have failed since `time` or
/// longer, and then those that are gone.
pub async fn list_failing(
    db: &mut Connection,
    time: Timestamp,
    limit: i64,
) -> Result<Vec<FailingWebhook>> {
    query(
        "SELECT id, workspace_id, url, COALESCE(last_failure, '') AS result, is_gone FROM webhooks
         WHERE is_gone OR (NOT is_paused AND failing_since <= $1)
         ORDER BY is_gone, id
         LIMIT $2",
    )
    .bind(time)
    .bind(limit)
    .all(db, |row| {
        Ok(FailingWebhook {
            id: WebhookId(row.get("id")?),
            workspace: WorkspaceId(row.get("workspace_id")?),
            url: row.get("url")?,
            result: row.get("result")?,
            is_gone: row.get("is_gone")?,
        })
    })
    .await
}

/// Deletes a webhook, and with it its deliveries and cursors.
pub async fn delete(db: &mut Connection, id: WebhookId) -> Result<()> {
    query("DELETE FROM webhooks WHERE id = $1")
        .bind(id.0)
        .execute(db)
        .await?;
    Ok(())
}
