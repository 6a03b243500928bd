//! The addresses to which workspaces have events sent.

use jiff::Timestamp;

use super::query::{Query, Value, query};
use super::{Connection, Result};
use crate::accounts::WorkspaceId;
use crate::links::LinkId;
use crate::webhooks::{Webhook, WebhookId};

async fn read(db: &mut Connection, select: Query) -> Result<Vec<Webhook>> {
    select
        .all(db, |row| {
            Ok(Webhook {
                id: WebhookId(row.get("id")?),
                workspace: WorkspaceId(row.get("workspace_id")?),
                url: row.get("url")?,
                secret: row.get("secret")?,
                events: row.json("events")?.unwrap_or_default(),
                expiries_until: row.time("expiries_until")?,
            })
        })
        .await
}

/// A workspace's, or with `None` all.
pub async fn of(db: &mut Connection, workspace: Option<WorkspaceId>) -> Result<Vec<Webhook>> {
    match workspace {
        Some(workspace) => {
            read(db, query("SELECT * FROM webhooks WHERE workspace_id = $1 ORDER BY id").bind(workspace.0))
                .await
        }
        None => read(db, query("SELECT * FROM webhooks")).await,
    }
}

pub async fn with_due_deliveries(db: &mut Connection, now: Timestamp) -> Result<Vec<Webhook>> {
    let select = query(
        "SELECT * FROM webhooks w WHERE (SELECT MIN(due_at) FROM deliveries WHERE webhook_id = w.id AND due_at IS NOT NULL) <= $1",
    );
    read(db, select.bind(now)).await
}

/// Its own id is ignored.
pub async fn insert(db: &mut Connection, hook: &Webhook) -> Result<WebhookId> {
    query("INSERT INTO webhooks (workspace_id, url, secret, events, expiries_until) VALUES ($1, $2, $3, $4, $5) RETURNING id")
        .bind(hook.workspace.0).bind(hook.url.as_str()).bind(hook.secret.as_str()).bind(Value::json(Some(&hook.events))?).bind(hook.expiries_until)
        .one(db, |row| row.get("id").map(WebhookId)).await
}

pub async fn delete(db: &mut Connection, id: WebhookId) -> Result<()> {
    query("DELETE FROM webhooks WHERE id = $1").bind(id.0).execute(db).await.map(drop)
}

/// The links that ran out since its mark. One that an edit ended, or that came ended, is not among them.
pub async fn run_out(db: &mut Connection, hook: &Webhook, until: Timestamp) -> Result<Vec<LinkId>> {
    query(
        "SELECT id FROM links WHERE expires_at > $1 AND expires_at <= $2 AND +workspace_id = $3
         AND COALESCE(changed_at, created_at) < expires_at",
    )
    .bind(hook.expiries_until)
    .bind(until)
    .bind(hook.workspace.0)
    .all(db, |row| row.get("id").map(LinkId))
    .await
}

/// False if another process has moved the mark meanwhile.
pub async fn move_mark(db: &mut Connection, hook: &Webhook, until: Timestamp) -> Result<bool> {
    let update = query("UPDATE webhooks SET expiries_until = $3 WHERE id = $1 AND expiries_until = $2");
    Ok(update.bind(hook.id.0).bind(hook.expiries_until).bind(until).execute(db).await? == 1)
}
