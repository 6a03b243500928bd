//! SQL for the members who get a weekly summary of a workspace by mail.

use jiff::Timestamp;

use crate::model::accounts::{Actor, UserId, WorkspaceId};
use crate::store::db::query::query;
use crate::store::{Connection, Result};

pub struct Subscription {
    pub workspace: WorkspaceId,
    pub user: UserId,
    /// The secret in the link that stops the mails.
    pub token: String,
    /// When the last mail was due, or when the user asked for them.
    pub sent_at: Timestamp,
}

pub async fn insert(db: &mut Connection, actor: Actor, token: &str, now: Timestamp) -> Result<()> {
    query(
        "INSERT INTO weekly_summaries (workspace_id, user_id, token, sent_at) VALUES ($1, $2, $3, $4)
         ON CONFLICT DO NOTHING",
    )
    .bind(actor.workspace.0)
    .bind(actor.user.0)
    .bind(token)
    .bind(now)
    .execute(db)
    .await?;
    Ok(())
}

pub async fn find_token(db: &mut Connection, actor: Actor) -> Result<Option<String>> {
    query("SELECT token FROM weekly_summaries WHERE workspace_id = $1 AND user_id = $2")
        .bind(actor.workspace.0)
        .bind(actor.user.0)
        .optional(db, |row| row.get("token"))
        .await
}

pub async fn delete(db: &mut Connection, token: &str) -> Result<()> {
    query("DELETE FROM weekly_summaries WHERE token = $1")
        .bind(token)
        .execute(db)
        .await?;
    Ok(())
}

/// Returns the next subscriptions, in order of token, whose users still have access.
pub async fn page(db: &mut Connection, after_token: &str, limit: i64) -> Result<Vec<Subscription>> {
    query(
        "SELECT s.* FROM weekly_summaries s
         JOIN members m ON m.workspace_id = s.workspace_id AND m.user_id = s.user_id
         JOIN users u ON u.id = s.user_id
         WHERE s.token > $1 AND NOT u.is_suspended
         ORDER BY s.token
         LIMIT $2",
    )
    .bind(after_token)
    .bind(limit)
    .all(db, |row| {
        Ok(Subscription {
            workspace: WorkspaceId(row.get("workspace_id")?),
            user: UserId(row.get("user_id")?),
            token: row.get("token")?,
            sent_at: row.time("sent_at")?,
        })
    })
    .await
}

/// Changes `sent_at`, and returns false if it was not `from`.
pub async fn replace_sent_at(
    db: &mut Connection,
    token: &str,
    from: Timestamp,
    to: Timestamp,
) -> Result<bool> {
    let updated =
        query("UPDATE weekly_summaries SET sent_at = $3 WHERE token = $1 AND sent_at = $2")
            .bind(token)
            .bind(from)
            .bind(to)
            .execute(db)
            .await?;
    Ok(updated == 1)
}
