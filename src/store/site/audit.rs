//! The audit log.

use jiff::Timestamp;

use crate::model::accounts::UserId;
use crate::model::audit::{Action, AuditEntry};
use crate::model::paging::Window;
use crate::store::db::query::query;
use crate::store::{Connection, Result};

pub async fn insert(
    db: &mut Connection,
    now: Timestamp,
    by: Option<UserId>,
    action: Action,
    subject: &str,
    detail: &str,
) -> Result<()> {
    let insert = query(
        "INSERT INTO audit_log (made_at, made_by, action, subject, detail)
         VALUES ($1, (SELECT email FROM users WHERE id = $2), $3, $4, $5)",
    );
    insert
        .bind(now)
        .bind(by.map(|user| user.0))
        .bind(action.name())
        .bind(subject)
        .bind(detail)
        .execute(db)
        .await
        .map(drop)
}

pub async fn page(db: &mut Connection, search: &str, window: Window) -> Result<Vec<AuditEntry>> {
    query(format!(
        "SELECT * FROM audit_log WHERE id <= $1
         AND {}(lower(COALESCE(made_by, '') || ' ' || action || ' ' || subject || ' ' || detail), lower($2)) > 0
         ORDER BY id DESC LIMIT $3",
        db.position()
    ))
    .bind(window.latest).bind(search).bind(Window::ROWS)
    .all(db, |row| {
        Ok(AuditEntry { id: row.get("id")?, made_at: row.time("made_at")?, made_by: row.get("made_by")?, action: row.choice("action")?, subject: row.get("subject")?, detail: row.get("detail")? })
    })
    .await
}

pub async fn delete_before(db: &mut Connection, time: Timestamp) -> Result<()> {
    query("DELETE FROM audit_log WHERE made_at < $1")
        .bind(time)
        .execute(db)
        .await
        .map(drop)
}
