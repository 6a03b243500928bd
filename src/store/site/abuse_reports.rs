//! The reports in which visitors flag a link as abusive. A report is open until it has an outcome.

use crate::model::abuse::{AbuseReport, Outcome, ReportId};
use crate::model::links::LinkId;
use crate::model::paging::IdWindow;
use crate::store::db::query::{Row, query};
use crate::store::{Connection, Result};

/// Stores a new, open report. The database assigns its id, so `report.id` is ignored.
pub async fn insert(db: &mut Connection, report: &AbuseReport) -> Result<()> {
    query(
        "INSERT INTO reports (link_id, short_url, destinations, reason, details, email, made_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7)",
    )
    .bind(report.link.map(|link| link.0))
    .bind(report.short_url.as_str())
    .bind(report.destinations.join("\n").as_str())
    .bind(report.reason.name())
    .bind(report.details.as_deref())
    .bind(report.email.as_deref())
    .bind(report.made_at)
    .execute(db)
    .await?;
    Ok(())
}

/// Counts all open reports, or only those about the same link and destinations as `similar_to`.
pub async fn count_open(db: &mut Connection, similar_to: Option<&AbuseReport>) -> Result<i64> {
    let mut select = query("SELECT COUNT(*) AS reports FROM reports WHERE outcome IS NULL");
    if let Some(report) = similar_to {
        select = select
            .sql(" AND link_id = ")
            .value(report.link.map(|link| link.0))
            .sql(" AND destinations = ")
            .value(report.destinations.join("\n").as_str());
    }
    select.one(db, |row| row.get("reports")).await
}

/// Returns the rows for a page of either the open or the closed reports, newest first.
pub async fn page(
    db: &mut Connection,
    are_open: bool,
    window: IdWindow,
) -> Result<Vec<AbuseReport>> {
    let outcome_test = if are_open { "IS NULL" } else { "IS NOT NULL" };
    query(format!(
        "SELECT *
         FROM reports
         WHERE id <= $1 AND outcome {outcome_test}
         ORDER BY id DESC
         LIMIT $2"
    ))
    .bind(window.max_id)
    .bind(IdWindow::ROWS)
    .all(db, read_report)
    .await
}

/// Returns the report with this id, whether it is open or closed.
pub async fn find(db: &mut Connection, id: ReportId) -> Result<Option<AbuseReport>> {
    query("SELECT * FROM reports WHERE id = $1")
        .bind(id.0)
        .optional(db, read_report)
        .await
}

/// Closes a report by giving it an outcome.
pub async fn close(db: &mut Connection, id: ReportId, outcome: Outcome) -> Result<()> {
    query("UPDATE reports SET outcome = $2 WHERE id = $1")
        .bind(id.0)
        .bind(outcome.name())
        .execute(db)
        .await?;
    Ok(())
}

/// Closes all open reports about any of the links.
pub async fn close_for_links(
    db: &mut Connection,
    links: &[LinkId],
    outcome: Outcome,
) -> Result<()> {
    query("UPDATE reports SET outcome = $1 WHERE outcome IS NULL AND link_id IN ")
        .bind(outcome.name())
        .list(links.iter().map(|link| link.0))
        .execute(db)
        .await?;
    Ok(())
}

fn read_report(row: &Row) -> Result<AbuseReport> {
    let destinations: String = row.get("destinations")?;
    let outcome = match row.get::<Option<String>>("outcome")? {
        Some(_) => Some(row.parse("outcome")?),
        None => None,
    };
    Ok(AbuseReport {
        id: ReportId(row.get("id")?),
        link: row.get::<Option<i64>>("link_id")?.map(LinkId),
        short_url: row.get("short_url")?,
        destinations: destinations.lines().map(str::to_owned).collect(),
        reason: row.parse("reason")?,
        details: row.get("details")?,
        email: row.get("email")?,
        made_at: row.time("made_at")?,
        outcome,
    })
}
