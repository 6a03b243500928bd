//! The queue of messages for webhooks, which is also their log.

use jiff::Timestamp;

use super::query::{Row, insert_rows, query};
use super::{Connection, Result};
use crate::paging::Window;
use crate::webhooks::{Delivery, Event, WebhookId};

fn read_delivery(row: &Row) -> Result<Delivery> {
    Ok(Delivery {
        number: row.get("id")?,
        id: row.get("message_id")?,
        event: row.choice("event")?,
        made_at: row.time("made_at")?,
        attempts: row.get("attempts")?,
        next_attempt_at: row.optional_time("due_at")?,
        delivered: row.get("has_arrived")?,
        last_result: row.get("last_result")?,
    })
}

/// Each message is an id and a body.
pub async fn insert(
    db: &mut Connection,
    hook: WebhookId,
    event: Event,
    due_at: Option<Timestamp>,
    now: Timestamp,
    messages: &[(String, String)],
) -> Result<()> {
    // Keeps it from being deleted until the transaction ends, which would fail the change that is announced.
    let locking = if db.is_postgres() { " FOR KEY SHARE" } else { "" };
    if !query("SELECT 1 FROM webhooks WHERE id = $1").sql(locking).bind(hook.0).any(db).await? {
        return Ok(());
    }
    let rows = messages.iter().map(|(id, body)| {
        [
            hook.0.into(),
            id.as_str().into(),
            event.name().into(),
            now.into(),
            due_at.into(),
            body.as_str().into(),
        ]
    });
    insert_rows(
        db,
        "INSERT INTO deliveries (webhook_id, message_id, event, made_at, due_at, body)",
        rows.collect(),
        "",
    )
    .await
}

pub async fn has_more_waiting(db: &mut Connection, hook: WebhookId, than: i64) -> Result<bool> {
    query("SELECT 1 FROM deliveries WHERE webhook_id = $1 AND due_at IS NOT NULL LIMIT 1 OFFSET $2")
        .bind(hook.0)
        .bind(than)
        .any(db)
        .await
}

/// Takes some that are due, with their bodies, and keeps other processes from them until `lease_ends`.
pub async fn claim(
    db: &mut Connection,
    hook: WebhookId,
    now: Timestamp,
    lease_ends: Timestamp,
    limit: i64,
) -> Result<Vec<(Delivery, String)>> {
    let update = query(
        "UPDATE deliveries SET due_at = $3 WHERE due_at <= $2 AND id IN
         (SELECT id FROM deliveries WHERE webhook_id = $1 AND due_at <= $2 ORDER BY due_at, id LIMIT $4) RETURNING *",
    );
    let update = update.bind(hook.0).bind(now).bind(lease_ends).bind(limit);
    let mut claimed = update.all(db, |row| Ok((read_delivery(row)?, row.get("body")?))).await?;
    claimed.sort_by_key(|(delivery, _)| delivery.number);
    Ok(claimed)
}

pub async fn update(db: &mut Connection, delivery: &Delivery) -> Result<()> {
    query(
        "UPDATE deliveries SET attempts = $2, due_at = $3, has_arrived = $4, last_result = $5,
         body = CASE WHEN $4 THEN '' ELSE body END WHERE id = $1",
    )
    .bind(delivery.number)
    .bind(delivery.attempts)
    .bind(delivery.next_attempt_at)
    .bind(delivery.delivered)
    .bind(delivery.last_result.as_deref())
    .execute(db)
    .await
    .map(drop)
}

pub async fn page(db: &mut Connection, hook: WebhookId, window: Window) -> Result<Vec<Delivery>> {
    query(
        "SELECT id, message_id, event, made_at, attempts, due_at, has_arrived, last_result FROM deliveries
         WHERE webhook_id = $1 AND id <= $2 ORDER BY id DESC LIMIT $3",
    )
    .bind(hook.0)
    .bind(window.latest)
    .bind(Window::ROWS)
    .all(db, read_delivery)
    .await
}

pub async fn delete_ended_before(db: &mut Connection, time: Timestamp) -> Result<()> {
    query("DELETE FROM deliveries WHERE due_at IS NULL AND made_at < $1")
        .bind(time)
        .execute(db)
        .await
        .map(drop)
}
