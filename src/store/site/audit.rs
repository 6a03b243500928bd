//! The audit log, which records who did what and when.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::model::accounts::UserId;
use crate::model::audit::{Action, AuditEntry, SearchTerm};
use crate::model::paging::IdWindow;
use crate::store::db::query::{Row, query};
use crate::store::{Connection, Result};

/// Adds an entry. It names the acting user by their email address, which outlives the account.
/// `user` is `None` for the command line and for anyone who is not signed in.
pub async fn insert(
    db: &mut Connection,
    now: Timestamp,
    user: Option<UserId>,
    action: Action,
    subject: &str,
    detail: &str,
) -> Result<()> {
    query(
        "INSERT INTO audit_log (made_at, made_by, action, subject, detail)
         VALUES ($1, (SELECT email FROM users WHERE id = $2), $3, $4, $5)",
    )
    .bind(now)
    .bind(user.map(|user| user.0))
    .bind(action.name())
    .bind(subject)
    .bind(detail)
    .execute(db)
    .await?;
    Ok(())
}

/// Returns the id of each subject's latest entry with this action.
pub async fn latest_id_by_subject(
    db: &mut Connection,
    action: Action,
) -> Result<BTreeMap<String, i64>> {
    let rows =
        query("SELECT subject, MAX(id) AS id FROM audit_log WHERE action = $1 GROUP BY subject")
            .bind(action.name())
            .all(db, |row| Ok((row.get("subject")?, row.get("id")?)))
            .await?;
    Ok(rows.into_iter().collect())
}

/// Returns the rows for a page of the entries that match all of the terms, newest first.
pub async fn page(
    db: &mut Connection,
    terms: &[SearchTerm],
    window: IdWindow,
) -> Result<Vec<AuditEntry>> {
    let find_substring = db.strpos_function();
    let entry_text = "COALESCE(made_by, '') || ' ' || action || ' ' || subject || ' ' || detail";
    let mut select = query("SELECT * FROM audit_log WHERE id <= ").value(window.max_id);
    for term in terms {
        select = select.sql(" AND (FALSE");
        for spelling in &term.spellings {
            select = select
                .sql(&format!(" OR {find_substring}(lower({entry_text}), lower("))
                .value(spelling.as_str())
                .sql(")) > 0");
        }
        for entries in &term.labelled {
            select = select
                .sql(" OR (action = ")
                .value(entries.action.name())
                .sql(&format!(" AND {find_substring}(detail, "))
                .value(entries.detail.as_str())
                .sql(") > 0)");
        }
        select = select.sql(")");
    }
    select
        .sql(" ORDER BY id DESC LIMIT ")
        .value(IdWindow::ROWS)
        .all(db, read_entry)
        .await
}

/// Deletes the entries that were made before `time`.
pub async fn delete_before(db: &mut Connection, time: Timestamp) -> Result<()> {
    query("DELETE FROM audit_log WHERE made_at < $1")
        .bind(time)
        .execute(db)
        .await?;
    Ok(())
}

fn read_entry(row: &Row) -> Result<AuditEntry> {
    Ok(AuditEntry {
        id: row.get("id")?,
        made_at: row.time("made_at")?,
        made_by: row.get("made_by")?,
        action: row.parse("action")?,
        subject: row.get("subject")?,
        detail: row.get("detail")?,
    })
}
