//! Queries for the `deliveries` table, which is both the queue and the log of webhook messages.
//!
//! A message is in the queue while it has a `due_at`. Once it has been delivered or given up,
//! `due_at` is null, and the row remains as a log entry.

use jiff::Timestamp;

use super::lock_against_deletion;
use crate::model::paging::IdWindow;
use crate::model::webhook::{Delivery, Event, WebhookId};
use crate::store::db::query::{Row, insert_rows, query};
use crate::store::{Connection, Result};

/// The `due_at` of a message that is to be sent at once. It is due even on a node whose clock is
/// wrong.
pub const DUE_IMMEDIATELY: Timestamp = Timestamp::UNIX_EPOCH;

/// A message to insert.
pub struct NewMessage {
    /// The value of the `webhook-id` header.
    pub id: String,
    pub event: Event,
    pub made_at: Timestamp,
    pub body: String,
    /// How many clicks the message holds, if its event is `clicks`.
    pub clicks: Option<i64>,
    /// `None` puts the message into the log without queuing it.
    pub due_at: Option<Timestamp>,
    /// The result that the log shows, for a message that is never sent.
    pub result: Option<&'static str>,
}

/// A message that this process has claimed, and is to send.
pub struct ClaimedMessage {
    pub delivery: Delivery,
    pub body: String,
}

/// The two kinds of message. They are claimed separately, so that a backlog of one kind does not
/// hold up the other.
#[derive(Clone, Copy)]
pub enum MessageKind {
    Clicks,
    LinkEvent,
}

fn read_delivery(row: &Row) -> Result<Delivery> {
    let made_at = row.time("made_at")?;
    let next_attempt_at = match row.optional_time("due_at")? {
        Some(due_at) if due_at == DUE_IMMEDIATELY => Some(made_at),
        due_at => due_at,
    };
    Ok(Delivery {
        number: row.get("id")?,
        id: row.get("message_id")?,
        event: row.parse("event")?,
        made_at,
        clicks: row.get("clicks")?,
        attempts: row.get("attempts")?,
        next_attempt_at,
        delivered: row.get("has_arrived")?,
        last_result: row.get("last_result")?,
    })
}

/// Stores messages for a webhook, or does nothing if the webhook has been deleted.
pub async fn insert(
    db: &mut Connection,
    webhook: WebhookId,
    messages: &[NewMessage],
) -> Result<()> {
    // If the webhook were deleted after this check, the insert would fail, and with it the change
    // to a link that shares its transaction. The lock prevents that.
    let webhook_exists = query("SELECT 1 FROM webhooks WHERE id = $1")
        .sql(lock_against_deletion(db))
        .bind(webhook.0)
        .any(db)
        .await?;
    if !webhook_exists {
        return Ok(());
    }
    let rows = messages.iter().map(|message| {
        [
            webhook.0.into(),
            message.id.as_str().into(),
            message.event.name().into(),
            message.made_at.into(),
            message.body.as_str().into(),
            message.clicks.into(),
            message.due_at.into(),
            message.result.into(),
        ]
    });
    let statement = "INSERT INTO deliveries
        (webhook_id, message_id, event, made_at, body, clicks, due_at, last_result)";
    let on_conflict = "";
    insert_rows(db, statement, rows.collect(), on_conflict).await
}

/// Counts the webhook's messages of clicks that have been neither delivered nor given up.
pub async fn count_waiting_click_messages(db: &mut Connection, webhook: WebhookId) -> Result<i64> {
    query(
        "SELECT COUNT(*) AS waiting FROM deliveries
         WHERE webhook_id = $1 AND due_at IS NOT NULL AND event = 'clicks'",
    )
    .bind(webhook.0)
    .one(db, |row| row.get("waiting"))
    .await
}

/// Whether the webhook has a message of clicks that is due immediately, such as one that was
/// claimed and then released without an attempt.
pub async fn has_untried_clicks(db: &mut Connection, webhook: WebhookId) -> Result<bool> {
    query(
        "SELECT 1 FROM deliveries
         WHERE webhook_id = $1 AND due_at = $2 AND event = 'clicks'
         LIMIT 1",
    )
    .bind(webhook.0)
    .bind(DUE_IMMEDIATELY)
    .any(db)
    .await
}

/// Claims up to `limit` due messages, and returns them oldest first. They become due again at
/// `lease_ends`, which keeps other processes from sending them until then. The caller must have
/// locked the webhook.
pub async fn claim(
    db: &mut Connection,
    webhook: WebhookId,
    kind: MessageKind,
    now: Timestamp,
    lease_ends: Timestamp,
    limit: i64,
) -> Result<Vec<ClaimedMessage>> {
    let is_of_kind = match kind {
        MessageKind::Clicks => "event = 'clicks'",
        MessageKind::LinkEvent => "event <> 'clicks'",
    };
    let mut claimed = query(format!(
        "UPDATE deliveries
         SET due_at = $3, tried_at = $2
         WHERE id IN (SELECT id FROM deliveries
                      WHERE webhook_id = $1 AND due_at <= $2 AND {is_of_kind}
                      ORDER BY due_at, id
                      LIMIT $4)
         RETURNING *"
    ))
    .bind(webhook.0)
    .bind(now)
    .bind(lease_ends)
    .bind(limit)
    .all(db, |row| {
        Ok(ClaimedMessage {
            delivery: read_delivery(row)?,
            body: row.get("body")?,
        })
    })
    .await?;
    claimed.sort_by_key(|message| message.delivery.number);
    Ok(claimed)
}

/// Makes a message due again that was claimed but not attempted.
pub async fn release(db: &mut Connection, delivery: &Delivery) -> Result<()> {
    query(
        "UPDATE deliveries
         SET due_at = $2
         WHERE id = $1 AND due_at IS NOT NULL",
    )
    .bind(delivery.number)
    .bind(DUE_IMMEDIATELY)
    .execute(db)
    .await?;
    Ok(())
}

/// Stores the outcome of an attempt. The body of a delivered message is erased.
pub async fn record_attempt(
    db: &mut Connection,
    delivery: &Delivery,
    now: Timestamp,
) -> Result<()> {
    query(
        "UPDATE deliveries
         SET attempts = $2, due_at = $3, has_arrived = $4, last_result = $5, tried_at = $6,
             body = CASE WHEN $4 THEN '' ELSE body END
         WHERE id = $1",
    )
    .bind(delivery.number)
    .bind(delivery.attempts)
    .bind(delivery.next_attempt_at)
    .bind(delivery.delivered)
    .bind(delivery.last_result.as_deref())
    .bind(now)
    .execute(db)
    .await?;
    Ok(())
}

/// Makes waiting messages due immediately if they were last claimed, attempted or created after
/// `time`. With a `time` in the future, this undoes the scheduling by a clock that ran fast.
pub async fn make_due_if_scheduled_after(db: &mut Connection, time: Timestamp) -> Result<()> {
    query(
        "UPDATE deliveries
         SET due_at = $2
         WHERE due_at > $1 AND COALESCE(tried_at, made_at) > $1",
    )
    .bind(time)
    .bind(DUE_IMMEDIATELY)
    .execute(db)
    .await?;
    Ok(())
}

/// Reads one page of the webhook's deliveries, newest first.
pub async fn page(
    db: &mut Connection,
    webhook: WebhookId,
    window: IdWindow,
) -> Result<Vec<Delivery>> {
    query(
        "SELECT id, message_id, event, made_at, clicks, attempts, due_at, has_arrived, last_result
         FROM deliveries
         WHERE webhook_id = $1 AND id <= $2
         ORDER BY id DESC
         LIMIT $3",
    )
    .bind(webhook.0)
    .bind(window.max_id)
    .bind(IdWindow::ROWS)
    .all(db, read_delivery)
    .await
}

/// Deletes the messages that were delivered or given up before `time`. A message's age counts from
/// its last attempt, since it may have waited for weeks while its webhook was paused.
pub async fn delete_ended_before(db: &mut Connection, time: Timestamp) -> Result<()> {
    query(
        "DELETE FROM deliveries
         WHERE due_at IS NULL AND COALESCE(tried_at, made_at) < $1",
    )
    .bind(time)
    .execute(db)
    .await?;
    Ok(())
}
