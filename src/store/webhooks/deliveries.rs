//! The queue of messages for webhooks, which is also their log.

use jiff::Timestamp;

use crate::model::paging::Window;
use crate::model::webhook::{Delivery, Event, WebhookId};
use crate::store::db::query::{Row, insert_rows, query};
use crate::store::{Connection, Result};

/// The `due_at` of a new message, which is due whatever any clock says.
pub const AT_ONCE: Timestamp = Timestamp::UNIX_EPOCH;

pub struct NewMessage {
    pub id: String,
    pub event: Event,
    pub made_at: Timestamp,
    pub body: String,
    /// How many clicks the message holds, if its event is `clicks`.
    pub clicks: Option<i64>,
    /// `None` puts the message into the log without queuing it.
    pub due_at: Option<Timestamp>,
    pub result: Option<&'static str>,
}

/// A message that this process is to send.
pub struct Claimed {
    pub delivery: Delivery,
    pub body: String,
}

/// Clicks and link events are claimed apart, so that a backlog of one does not hold up the other.
#[derive(Clone, Copy)]
pub enum Lane {
    Clicks,
    Links,
}

fn read_delivery(row: &Row) -> Result<Delivery> {
    let made_at = row.time("made_at")?;
    let due_at = row.optional_time("due_at")?;
    Ok(Delivery {
        number: row.get("id")?,
        id: row.get("message_id")?,
        event: row.choice("event")?,
        made_at,
        clicks: row.get("clicks")?,
        attempts: row.get("attempts")?,
        next_attempt_at: due_at.map(|due_at| if due_at == AT_ONCE { made_at } else { due_at }),
        delivered: row.get("has_arrived")?,
        last_result: row.get("last_result")?,
    })
}

/// Stores nothing if the webhook has been deleted.
pub async fn insert(db: &mut Connection, hook: WebhookId, messages: &[NewMessage]) -> Result<()> {
    // Keeps it from being deleted until the transaction ends, which would fail the change that is announced.
    let locking = if db.is_postgres() {
        " FOR KEY SHARE"
    } else {
        ""
    };
    if !query("SELECT 1 FROM webhooks WHERE id = $1")
        .sql(locking)
        .bind(hook.0)
        .any(db)
        .await?
    {
        return Ok(());
    }
    let rows = messages.iter().map(|message| {
        [
            hook.0.into(),
            message.id.as_str().into(),
            message.event.name().into(),
            message.made_at.into(),
            message.body.as_str().into(),
            message.clicks.into(),
            message.due_at.into(),
            message.result.into(),
        ]
    });
    insert_rows(
        db,
        "INSERT INTO deliveries (webhook_id, message_id, event, made_at, body, clicks, due_at, last_result)",
        rows.collect(),
        "",
    )
    .await
}

/// How many messages of clicks have neither arrived nor been given up.
pub async fn waiting_click_messages(db: &mut Connection, hook: WebhookId) -> Result<i64> {
    query(
        "SELECT COUNT(*) AS waiting FROM deliveries
         WHERE webhook_id = $1 AND due_at IS NOT NULL AND event = 'clicks'",
    )
    .bind(hook.0)
    .one(db, |row| row.get("waiting"))
    .await
}

/// Whether a message of clicks is due at once, as one is that was claimed and given back.
pub async fn has_untried_clicks(db: &mut Connection, hook: WebhookId) -> Result<bool> {
    query("SELECT 1 FROM deliveries WHERE webhook_id = $1 AND due_at = $2 AND event = 'clicks' LIMIT 1")
        .bind(hook.0)
        .bind(AT_ONCE)
        .any(db)
        .await
}

/// Takes some messages that are due, and keeps other processes from them until `lease_ends`.
/// The webhook must be locked.
pub async fn claim(
    db: &mut Connection,
    hook: WebhookId,
    lane: Lane,
    now: Timestamp,
    lease_ends: Timestamp,
    limit: i64,
) -> Result<Vec<Claimed>> {
    let in_lane = match lane {
        Lane::Clicks => "event = 'clicks'",
        Lane::Links => "event <> 'clicks'",
    };
    let mut claimed = query(format!(
        "UPDATE deliveries SET due_at = $3, tried_at = $2
         WHERE id IN (SELECT id FROM deliveries
                      WHERE webhook_id = $1 AND due_at <= $2 AND {in_lane}
                      ORDER BY due_at, id LIMIT $4)
         RETURNING *"
    ))
    .bind(hook.0)
    .bind(now)
    .bind(lease_ends)
    .bind(limit)
    .all(db, |row| {
        Ok(Claimed {
            delivery: read_delivery(row)?,
            body: row.get("body")?,
        })
    })
    .await?;
    claimed.sort_by_key(|message| message.delivery.number);
    Ok(claimed)
}

/// Gives back a message that was claimed and not tried.
pub async fn release(db: &mut Connection, delivery: &Delivery) -> Result<()> {
    let update = query("UPDATE deliveries SET due_at = $2 WHERE id = $1 AND due_at IS NOT NULL");
    update
        .bind(delivery.number)
        .bind(AT_ONCE)
        .execute(db)
        .await
        .map(drop)
}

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
    .await
    .map(drop)
}

/// Makes the waiting messages due that were last claimed, tried or made at a time after `time`.
pub async fn make_due_if_scheduled_after(db: &mut Connection, time: Timestamp) -> Result<()> {
    query(
        "UPDATE deliveries SET due_at = $2 WHERE due_at > $1 AND COALESCE(tried_at, made_at) > $1",
    )
    .bind(time)
    .bind(AT_ONCE)
    .execute(db)
    .await
    .map(drop)
}

pub async fn page(db: &mut Connection, hook: WebhookId, window: Window) -> Result<Vec<Delivery>> {
    query(
        "SELECT id, message_id, event, made_at, clicks, attempts, due_at, has_arrived, last_result
         FROM deliveries
         WHERE webhook_id = $1 AND id <= $2 ORDER BY id DESC LIMIT $3",
    )
    .bind(hook.0)
    .bind(window.latest)
    .bind(Window::ROWS)
    .all(db, read_delivery)
    .await
}

/// A message's age counts from its last attempt, since it may have waited for weeks in a pause.
pub async fn delete_ended_before(db: &mut Connection, time: Timestamp) -> Result<()> {
    query("DELETE FROM deliveries WHERE due_at IS NULL AND COALESCE(tried_at, made_at) < $1")
        .bind(time)
        .execute(db)
        .await
        .map(drop)
}
