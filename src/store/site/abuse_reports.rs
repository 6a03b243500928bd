//! Reports of abuse.

use crate::model::abuse::{AbuseReport, Outcome, ReportId};
use crate::model::links::LinkId;
use crate::model::paging::Window;
use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// The report's own id is ignored.
pub async fn insert(db: &mut Connection, report: &AbuseReport) -> Result<()> {
    query("INSERT INTO reports (link_id, short_url, destinations, reason, details, email, made_at) VALUES ($1, $2, $3, $4, $5, $6, $7)")
        .bind(report.link.map(|link| link.0)).bind(report.short_url.as_str()).bind(report.destinations.join("\n").as_str()).bind(report.reason.name())
        .bind(report.details.as_deref()).bind(report.email.as_deref()).bind(report.made_at)
        .execute(db).await.map(drop)
}

/// All open reports, or only those about the same link and destinations as `like`.
pub async fn count_open(db: &mut Connection, like: Option<&AbuseReport>) -> Result<i64> {
    let mut count = query("SELECT COUNT(*) AS reports FROM reports WHERE outcome IS NULL");
    if let Some(report) = like {
        count = count
            .sql(" AND link_id = ")
            .value(report.link.map(|link| link.0));
        count = count
            .sql(" AND destinations = ")
            .value(report.destinations.join("\n").as_str());
    }
    count.one(db, |row| row.get("reports")).await
}

pub async fn page(db: &mut Connection, are_open: bool, window: Window) -> Result<Vec<AbuseReport>> {
    query("SELECT * FROM reports WHERE id <= $1 AND outcome IS ")
        .sql(if are_open { "NULL" } else { "NOT NULL" })
        .sql(" ORDER BY id DESC LIMIT $2")
        .bind(window.latest)
        .bind(Window::ROWS)
        .all(db, |row| {
            Ok(AbuseReport {
                id: ReportId(row.get("id")?),
                link: row.get::<Option<i64>>("link_id")?.map(LinkId),
                short_url: row.get("short_url")?,
                destinations: row
                    .get::<String>("destinations")?
                    .lines()
                    .map(str::to_owned)
                    .collect(),
                reason: row.choice("reason")?,
                details: row.get("details")?,
                email: row.get("email")?,
                made_at: row.time("made_at")?,
                outcome: (!are_open).then(|| row.choice("outcome")).transpose()?,
            })
        })
        .await
}

pub async fn close(db: &mut Connection, id: ReportId, outcome: Outcome) -> Result<()> {
    query("UPDATE reports SET outcome = $2 WHERE id = $1")
        .bind(id.0)
        .bind(outcome.name())
        .execute(db)
        .await
        .map(drop)
}

pub async fn close_about(db: &mut Connection, links: &[LinkId], outcome: Outcome) -> Result<()> {
    let update = query("UPDATE reports SET outcome = $1 WHERE outcome IS NULL AND link_id IN ")
        .bind(outcome.name());
    update
        .list(links.iter().map(|link| link.0))
        .execute(db)
        .await
        .map(drop)
}
